// The limit on the neighbours of an atom, and the counts that are held against it.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>

namespace potentia::detail::neighbors {

inline constexpr int most_neighbors = 8192;

/// The number of neighbours that an atom would have if all atoms filled the cell evenly. It is 0 if any axis is open.
inline double mean_neighbors(const Cell& cell, Index atoms, double range) {
  if (cell.periodic != std::array{true, true, true}) return 0;
  return static_cast<double>(atoms) / std::abs(determinant(cell.vectors)) * 4 / 3 * pi * range * range * range;
}

struct CountSummary {
  Index largest = 0, total = 0;
  FirstRow crowded;
  KOKKOS_FUNCTION void note(Index count, Index limit, Index atom) {
    largest = greater(largest, count);
    total += count;
    if (count > limit) crowded.note(atom);
  }
  KOKKOS_FUNCTION void merge(const CountSummary& other) {
    largest = greater(largest, other.largest);
    total += other.total;
    crowded.merge(other.crowded);
  }
};

}  // namespace potentia::detail::neighbors
