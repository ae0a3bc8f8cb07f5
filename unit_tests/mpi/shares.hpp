// Every rank knows the whole problem, gives the library its share, and checks its share of the results.
#pragma once

#include <potentia/mpi.hpp>

#include "testing.hpp"

namespace potentia::test {

#ifdef POTENTIA_HAS_LANES
using Exec = Lanes;
#else
using Exec = Kokkos::DefaultExecutionSpace;
#endif

inline int rank() {
  int value = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &value);
  return value;
}

inline int ranks() {
  int value = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &value);
  return value;
}

/// The shares are of different lengths, and that of rank 1 is empty.
inline std::size_t first_of(std::size_t n, int r) {
  const auto weight = [](std::size_t before) { return before < 2 ? before : before * (before - 1) / 2; };
  return n * weight(r) / weight(ranks());
}

template <class T>
std::vector<T> share_of(const std::vector<T>& all, std::size_t width = 1) {
  const auto at = [&](int r) { return all.begin() + first_of(all.size() / width, r) * width; };
  return {at(rank()), at(rank() + 1)};
}

/// This rank's G-vectors of [row][G], where each has `width` numbers.
inline Values columns_of(const Values& all, std::size_t rows, std::size_t width = 2) {
  Values own;
  const std::size_t length = all.size() / rows;
  for (std::size_t n = 0; n < rows; ++n)
    for (const double value : share_of(Values(all.begin() + n * length, all.begin() + (n + 1) * length), width))
      own.push_back(value);
  return own;
}

inline Structure share_of(const Structure& s) {
  Structure share = s;
  share.types = share_of(s.types), share.positions = share_of(s.positions);
  share.velocities = share_of(s.velocities), share.momenta = share_of(s.momenta);
  share.masses = share_of(s.masses), share.fixed = share_of(s.fixed), share.ids = share_of(s.ids);
  return share;
}

inline Cluster share_of(const Cluster& c) {
  return {share_of(c.masses), share_of(c.positions), share_of(c.velocities)};
}

}  // namespace potentia::test
