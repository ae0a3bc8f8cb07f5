// Takes rows in Exec's memory to the ranks that are named for them.
#pragma once

#include <potentia/core/sort.hpp>
#include <potentia/mpi/transfer.hpp>

namespace potentia::detail::mpi {

template <class RankOf>
struct RankAsKey {
  RankOf rank_of;
  KOKKOS_FUNCTION std::uint32_t operator()(Index row, int /*word*/) const { return rank_of(row); }
};

/// Notes where each rank's rows end in the order. A rank without rows is left out.
template <class RankOf>
struct FindEndsOfRanks {
  RankOf rank_of;
  Span<const std::uint64_t> order;
  Span<Index> ends;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const int rank = rank_of(static_cast<Index>(order(k)));
    if (k + 1 == length(order) || rank_of(static_cast<Index>(order(k + 1))) != rank) ends(rank) = k + 1;
  }
};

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

/// Rows arrive in the order of their senders, and then in their own. All calls but arrivals() are collective.
template <class Exec>
class Shuffle {
 public:
  /// Row i is to go to rank_of(i), which runs in Exec.
  template <class RankOf>
  Shuffle(const Exec& exec, Communicator& comm, Index rows, const RankOf& rank_of) : comm_(comm), transfer_(comm) {
    RadixSort<Exec> sort;
    sort(exec, order_.resize(exec, rows), 1, RankAsKey<RankOf>{rank_of});
    Buffer<Exec, Index> ends("potentia::mpi::ends_of_ranks");
    for_each("potentia::mpi::find_ends_of_ranks", exec, rows,
             FindEndsOfRanks<RankOf>{rank_of, *order_, ends.fill(exec, comm.size(), 0)});
    std::vector<Index> counts = ends.to_host(exec);
    Index before = 0;
    for (Index& count : counts)
      if (count > 0) count -= std::exchange(before, count);
    route_ = comm.route(counts);
  }

  Index arrivals() const { return route_.received(); }

  /// Makes `to` the arrivals' rows of `width` values. Waits.
  template <class T>
  void move(const Exec& exec, const T* from, Buffer<Exec, T>& to, int width) {
    const std::size_t bytes = width * sizeof(T);
    T* const sorted = reinterpret_cast<T*>(sorted_.resize(exec, static_cast<Index>(order_.size() * bytes)).data());
    for_each("potentia::mpi::gather_in_order", exec, order_.size(), GatherInOrder<T>{*order_, from, sorted, width});
    to.resize(exec, arrivals() * width);
    transfer_.reserve(exec, route_.sent() * bytes, route_.received() * bytes);
    comm_.agree();
    transfer_.start(exec, route_, sorted, to.data(), width);
    transfer_.finish(exec);
    wait_for(exec);
  }

 private:
  Communicator& comm_;
  Transfer<Exec> transfer_;
  Route route_;
  Buffer<Exec, std::uint64_t> order_{"potentia::mpi::order_of_ranks"};
  Buffer<Exec, char> sorted_{"potentia::mpi::sorted_rows"};
};

}  // namespace potentia::detail::mpi
