// The boxes through which the multipole method exchanges its messages.
#pragma once

#include <potentia/mpi/transfer.hpp>

namespace potentia::detail::mpi {

/// The particles, the trees and the results take turns in the same two boxes, which saves memory.
template <class Exec>
struct Mail : Transfer<Exec> {
  using Transfer<Exec>::Transfer;
  Buffer<Exec, double> outbox{"potentia::mpi::departures"}, inbox{"potentia::mpi::arrivals"};
};

}  // namespace potentia::detail::mpi
