// What the plane-wave classes share when each rank has its own G-vectors.
#pragma once

#include <potentia/mpi/transfer.hpp>

#include <optional>

namespace potentia::detail::mpi {

/// Local is the class that does this rank's part. `name` is the one that errors give.
template <class Exec, class Local>
struct DividedSphere {
  Communicator comm;
  Transfer<Exec> transfer{comm};
  std::optional<Local> local;
  const char* name;

  DividedSphere(MPI_Comm given, const char* owner) : comm(given), name(owner) {}

  template <class Work>
  void together(const Exec& exec, const Work& work) {
    comm.together([&] {
      work(*local);
      wait_for(exec);
    });
  }

  void set_positions(const Exec& exec, const std::vector<Vec3>& positions) {
    comm.require_same(name, "the positions", std::to_string(hash_of(positions)));
    together(exec, [&](Local& part) { part.set_positions(exec, positions); });
  }
};

}  // namespace potentia::detail::mpi
