// How far atoms have moved since a list was built.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/neighbors/rows.hpp>

namespace potentia::detail::neighbors {

/// The two largest squared distances from where the atoms were at the last build.
struct Displacements {
  double first = 0, second = 0;
  KOKKOS_FUNCTION void note(double square) {
    second = greater(second, lesser(first, square));
    first = greater(first, square);
  }
  KOKKOS_FUNCTION void merge(const Displacements& other) {
    note(other.first);
    note(other.second);
  }
  /// Whether no pair can have closed in by more than the skin.
  bool fit_in(double skin) const { return std::sqrt(first) + std::sqrt(second) <= skin; }
};

struct MeasureDisplacements {
  Positions x;
  Span<const double> built_at;
  KOKKOS_FUNCTION void operator()(Index atom, Displacements& largest) const {
    double square = 0;
    for (int v = 0; v < 3; ++v) square += (x(atom, v) - built_at(3 * atom + v)) * (x(atom, v) - built_at(3 * atom + v));
    largest.note(lesser(square, DBL_MAX));  // a NaN counts as far
  }
};

}  // namespace potentia::detail::neighbors
