// LAMMPS's interpolation: a local cubic Hermite scheme, with four coefficients for each interval.
#pragma once

#include <potentia/core/simd.hpp>

#include <vector>

namespace potentia::detail {

/// The coefficients of 1, s, s^2 and s^3 in one interval, where s runs from 0 to 1.
using Cubic = Packet<double, 4>;

inline std::vector<Cubic> hermite_cubics(const std::vector<double>& y) {
  const std::size_t n = y.size();
  const auto slope = [&](std::size_t k) {
    if (k == 0) return y[1] - y[0];
    if (k == n - 1) return y[k] - y[k - 1];
    if (k == 1 || k == n - 2) return (y[k + 1] - y[k - 1]) / 2;
    return (8 * (y[k + 1] - y[k - 1]) - (y[k + 2] - y[k - 2])) / 12;
  };
  std::vector<Cubic> cubics(n - 1);
  for (std::size_t k = 0; k + 1 < n; ++k) {
    const double rise = y[k + 1] - y[k];
    cubics[k] = {{y[k], slope(k), 3 * rise - 2 * slope(k) - slope(k + 1), slope(k) + slope(k + 1) - 2 * rise}};
  }
  return cubics;
}

/// Past the table's end s stays at 1: the value is flat there, but the derivative keeps the last slope.
template <class Real>
struct TableGrid {
  Real per_step;
  Real last;  // the last interval
  int intervals;

  TableGrid() = default;
  TableGrid(double step, std::size_t points)
      : per_step(static_cast<Real>(1 / step)),
        last(static_cast<Real>(points - 2)),
        intervals(static_cast<int>(points - 1)) {}

  /// The interval of x >= 0, which is a Real or a vector of them. A NaN lands in the last interval.
  template <class V>
  KOKKOS_FORCEINLINE_FUNCTION auto locate(V x, V& s) const {
    const V u = x * per_step;
    const auto k = convert<int>(lesser(u, V(last)));
    s = lesser(u - convert<Real>(k), V(1));
    return k;
  }
};

/// Returns the cubic's value, and gives its slope per step.
template <class Coefficients, class V>
KOKKOS_FORCEINLINE_FUNCTION V evaluate_cubic(const Coefficients& c, V s, V& slope) {
  const V linear = c[3] * s + c[2], quadratic = linear * s + c[1];
  slope = (c[3] * s + linear) * s + quadratic;
  return quadratic * s + c[0];
}

}  // namespace potentia::detail
