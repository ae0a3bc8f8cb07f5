// LAMMPS's interpolation: a local cubic Hermite scheme, with one aligned record per interval.
#pragma once

#include <potentia/eam/records.hpp>

#include <vector>

namespace potentia::detail::eam {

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

  /// For x >= 0. A NaN lands in the last interval.
  KOKKOS_FORCEINLINE_FUNCTION int locate(Real x, Real& s) const {
    const Real u = x * per_step;
    const int k = static_cast<int>(lesser(u, last));
    s = lesser(u - static_cast<Real>(k), Real(1));
    return k;
  }
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real cubic_value(Real c0, Real c1, Real c2, Real c3, Real s) {
  return c0 + s * (c1 + s * (c2 + s * c3));
}
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real cubic_value(const Packet<Real, 4>& c, Real s) {
  return cubic_value(c[0], c[1], c[2], c[3], s);
}

/// Per step.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real cubic_slope(Real c1, Real c2, Real c3, Real s) {
  return c1 + s * (2 * c2 + 3 * s * c3);
}
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real cubic_slope(const Packet<Real, 4>& c, Real s) {
  return cubic_slope(c[1], c[2], c[3], s);
}

/// F, in double at either precision: it is needed once per atom.
struct Embedding {
  Span<const Cubic> cubics;  // [element][interval]
  TableGrid<double> grid;
  double rho_max;

  /// Below zero the first cubic continues.
  KOKKOS_FUNCTION double operator()(int element, double rho, double& slope) const {
    double s = rho * grid.per_step;
    const Cubic c = cubics(element * grid.intervals + (rho < 0 ? 0 : grid.locate(rho, s)));
    slope = cubic_slope(c, s) * grid.per_step;
    return cubic_value(c, s) + (rho > rho_max ? slope * (rho - rho_max) : 0);
  }
};

/// The tables in r.
template <class Exec, class Real>
struct PairTables {
  using Table = Records<Exec, Packet<Real, 4>>;
  Table density, pair;  // [receiver][giver][interval]; the second holds z = r phi
  TableGrid<Real> grid;
  Real cutoff2;
  int elements;

  KOKKOS_FORCEINLINE_FUNCTION int first_interval(int receiver, int giver) const {
    return (receiver * elements + giver) * grid.intervals;
  }

  /// dE/dr over r. `embedding` is the sum of F' f' over both atoms, and it and z_slope are per step of the table.
  KOKKOS_FORCEINLINE_FUNCTION Real pull(Real embedding, Real z_slope, Real phi, Real inverse_r) const {
    return (embedding * grid.per_step + (z_slope * grid.per_step - phi) * inverse_r) * inverse_r;
  }
};

}  // namespace potentia::detail::eam
