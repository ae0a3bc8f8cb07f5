// How far atoms have moved since a list was built.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/neighbors/rows.hpp>
#include <potentia/neighbors/strain.hpp>

namespace potentia::detail::neighbors {

/// The two largest squared distances from where the atoms would be if they had only followed the cell since the last
/// build.
struct Displacements {
  double first = 0, second = 0;
  KOKKOS_FUNCTION void note(double square) {
    second = greater(second, lesser(first, square));
    first = greater(first, square);
  }
  KOKKOS_FUNCTION void note(const double* x, const double* built_at, const Strain& strain) {
    double square = 0;
    for (int v = 0; v < 3; ++v) {
      const double shift = x[v] - strain.moved(built_at, v);
      square += shift * shift;
    }
    note(lesser(square, DBL_MAX));  // a NaN counts as far
  }
  KOKKOS_FUNCTION void merge(const Displacements& other) {
    note(other.first);
    note(other.second);
  }
  /// No pair can have closed in by more than this.
  KOKKOS_FUNCTION double approach() const { return sqrt(first) + sqrt(second); }
};

struct MeasureDisplacements {
  Positions x;
  Span<const double> built_at;
  Strain strain;
  KOKKOS_FUNCTION void operator()(Index atom, Displacements& largest) const {
    const double position[3] = {x(atom, 0), x(atom, 1), x(atom, 2)};
    largest.note(position, &built_at(3 * atom), strain);
  }
};

}  // namespace potentia::detail::neighbors
