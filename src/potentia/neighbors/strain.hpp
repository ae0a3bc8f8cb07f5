// The strain that takes one cell to another, and what it leaves of a list's skin.
#pragma once

#include <potentia/core/math.hpp>

namespace potentia::detail::neighbors {

/// The linear map x -> x + x gradient that takes the periodic vectors of one cell to those of another. It keeps
/// distances along the open directions.
struct Strain {
  Matrix gradient;

  Strain() = default;
  /// The cells have the same periodic axes. For equal cells the map is exactly the identity.
  Strain(const Cell& from, const Cell& to) {
    if (from.vectors == to.vectors) return;
    const Mat3 before = periodic_frame(from), after = periodic_frame(to), inverse = dual(before);
    for (int c = 0; c < 3; ++c)
      for (int i = 0; i < 3; ++i)
        for (int j = 0; j < 3; ++j) gradient.row[i][j] += inverse[c][i] * (after[c][j] - before[c][j]);
  }

  /// Component v of the image of x.
  KOKKOS_FUNCTION double moved(const double* x, int v) const { return x[v] + gradient.combine(x, v); }
  KOKKOS_FUNCTION void apply(double* x) const {
    const double before[3] = {x[0], x[1], x[2]};
    for (int v = 0; v < 3; ++v) x[v] = moved(before, v);
  }
  Vec3 moved(const Vec3& x) const { return {moved(x.data(), 0), moved(x.data(), 1), moved(x.data(), 2)}; }

  /// This strain, and then `next`.
  KOKKOS_FUNCTION Strain followed_by(const Strain& next) const {
    Strain both;
    for (int i = 0; i < 3; ++i)
      for (int v = 0; v < 3; ++v) both.gradient.row[i][v] = next.gradient.row[i][v] + next.moved(gradient.row[i], v);
    return both;
  }

  /// No length grows by a larger factor.
  double most_stretch() const {
    double square = 0;
    for (const auto& row : gradient.row) square += row[0] * row[0] + row[1] * row[1] + row[2] * row[2];
    return 1 + std::sqrt(square);
  }

  /// What is left of a list's skin under this strain. A pair that the list left out may close in by that much more
  /// before it is within the cutoff. The result is negative if the list must be built anew in any case.
  KOKKOS_FUNCTION double skin_left(double cutoff, double skin) const {
    Matrix axes = gradient;
    for (int i = 0; i < 3; ++i) axes.row[i][i] += 1;
    // Gershgorin's discs bound the factors by which a squared length can change.
    double least = DBL_MAX, most = 0, sum = 0;
    for (int i = 0; i < 3; ++i) {
      const double center = axes.dot(i, axes.row[i]);
      const double radius = fabs(axes.dot((i + 1) % 3, axes.row[i])) + fabs(axes.dot((i + 2) % 3, axes.row[i]));
      least = lesser(least, center - radius);
      most = greater(most, center + radius);
      sum += center;
    }
    // A far larger cell deserves a shorter list, and mixed precision limits the distance of a listed pair.
    if (!(is_finite(sum) && least > 0 && most < 2)) return -1;
    return skin + (sqrt(least) - 1) * (cutoff + skin);
  }
};

}  // namespace potentia::detail::neighbors
