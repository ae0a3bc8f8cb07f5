// Takes rows in Exec's memory to the ranks that are named for them.
#pragma once

#include <potentia/mpi/grouping.hpp>
#include <potentia/mpi/transfer.hpp>

namespace potentia::detail::mpi {

template <class T>
struct GatherInOrder {
  Span<const std::uint64_t> order;
  const T* from;
  T* to;
  int width;

  KOKKOS_FUNCTION void operator()(Index k) const {
    for (int c = 0; c < width; ++c) to[k * width + c] = from[order(k) * width + c];
  }
};

/// Rows arrive in the order of their senders, and then in their own. Both calls are collective.
template <class Exec>
class Shuffle {
 public:
  /// Row i is to go to rank_of(i), which runs in Exec.
  template <class RankOf>
  Shuffle(const Exec& exec, Communicator& comm, Index rows, const RankOf& rank_of) : transfer_(comm) {
    std::vector<Index> counts = grouping_.sort(exec, rows, comm.size(), rank_of);
    std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
    counts.erase(counts.begin());
    route_ = comm.route(counts);
  }

  /// Makes `to` the arrivals' rows of `width` values. Waits.
  template <class T>
  void move(const Exec& exec, const T* from, Buffer<Exec, T>& to, int width) {
    const Index rows = route_.sent();
    T* const sorted = reinterpret_cast<T*>(sorted_.resize(exec, rows * width * Index{sizeof(T)}).data());
    for_each("potentia::mpi::gather_in_order", exec, rows, GatherInOrder<T>{grouping_.order(), from, sorted, width});
    transfer_.exchange(exec, route_, sorted, to.resize(exec, route_.received() * width).data(), width);
    wait_for(exec);
  }

 private:
  Transfer<Exec> transfer_;
  Grouping<Exec> grouping_;
  Route route_;
  Buffer<Exec, char> sorted_{"potentia::mpi::sorted_rows"};
};

}  // namespace potentia::detail::mpi
