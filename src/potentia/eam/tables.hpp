// LAMMPS's interpolation: a local cubic Hermite scheme, with one aligned record per interval.
#pragma once

#include <potentia/core/math.hpp>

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

  /// For x >= 0. A NaN lands in the last interval.
  KOKKOS_FORCEINLINE_FUNCTION int locate(Real x, Real& s) const {
    const Real u = x * per_step;
    const int k = static_cast<int>(lesser(u, last));
    s = lesser(u - static_cast<Real>(k), Real(1));
    return k;
  }
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real cubic_value(const Packet<Real, 4>& c, Real s) {
  return c[0] + s * (c[1] + s * (c[2] + s * c[3]));
}

/// Per step.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real cubic_slope(const Packet<Real, 4>& c, Real s) {
  return c[1] + s * (2 * c[2] + 3 * s * c[3]);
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

/// The tables in r. A pair's `kind` is its receiving element times the number of elements, plus its giving one.
template <class Real>
struct PairTables {
  Span<const Packet<Real, 4>> density;  // [kind][interval]
  Span<const Packet<Real, 4>> force;    // [kind][interval][density, r phi], so that a pair reads one line
  TableGrid<Real> grid;
  Real cutoff2;
  int elements;

  /// A device reads a record in 16-byte loads. The host's vectoriser wants it gathered value by value.
  KOKKOS_FORCEINLINE_FUNCTION static Packet<Real, 4> load(const Packet<Real, 4>* table, int index) {
#ifdef __CUDA_ARCH__
    return table[index];
#else
    const auto* values = reinterpret_cast<const Real*>(table);
    const int at = 4 * index;
    return {{values[at], values[at + 1], values[at + 2], values[at + 3]}};
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION Real density_at(Real r2, int own, int other) const {
    Real s;
    const int k = grid.locate(r2 * inverse_sqrt(r2), s);
    return cubic_value(load(density.data(), (own * elements + other) * grid.intervals + k), s);
  }

  /// dE/dr over r, for atoms whose F' are own_slope and other_slope. Also sets the pair energy.
  template <bool Alloy>
  KOKKOS_FORCEINLINE_FUNCTION Real force_at(Real r2, int own, int other, Real own_slope, Real other_slope,
                                            Real& phi) const {
    const Real inverse = inverse_sqrt(r2);
    Real s;
    const int k = grid.locate(r2 * inverse, s);
    const int at = 2 * ((own * elements + other) * grid.intervals + k);
    const Real received = cubic_slope(load(force.data(), at), s);
    const auto z = load(force.data(), at + 1);
    Real embedding = (own_slope + other_slope) * received;
    if constexpr (Alloy) {
      const Real given = cubic_slope(load(force.data(), 2 * ((other * elements + own) * grid.intervals + k)), s);
      embedding = own_slope * received + other_slope * given;
    }
    phi = cubic_value(z, s) * inverse;
    return (embedding * grid.per_step + (cubic_slope(z, s) * grid.per_step - phi) * inverse) * inverse;
  }
};

}  // namespace potentia::detail
