// The radial tables F(q), and the type tables made from them at a k-point.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/projectors.hpp>
#include <potentia/projectors/special_functions.hpp>
#include <potentia/radial.hpp>

namespace potentia::detail::projectors {

/// One row of the type table.
struct TypeRow {
  int function;  // counted over all species
  int l, m;
  double norm;
};

struct SpeciesRows {
  int first, count;          // in the type table
  std::vector<double> d, q;  // [row][row]
};

template <class Exec>
struct ProjectorTablesState {
  double largest_q = 0;
  Index functions = 0;
  std::vector<SpeciesRows> species;
  Buffer<Exec, TypeRow> rows{"potentia::projectors::type_rows"};
  Buffer<Exec, double> q{"potentia::projectors::q_grid"};
  Buffer<Exec, double> splines{"potentia::projectors::radial_tables"};  // every F, then every dF/dq

  Array<const double***> coefficients() const { return splines.template as<double***>(2 * functions, 4, q.size()); }
};

/// Which function of q a type table holds.
struct TableKind {
  enum { value, gradient, strain } kind = value;
  int mu = 0, nu = 0;
};

template <class Real>
struct BuildTypeTable {
  Span<const TypeRow> rows;
  Span<const double> grid;
  Array<const double***> splines;
  Array<const double**> gk;
  Matrix reciprocal;  // with the 2 pi
  double prefactor;
  TableKind wanted;
  Span<Kokkos::complex<Real>> table;  // [row][G]

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const TypeRow row = rows(flat / length(gk));
    const Index g = flat % length(gk);
    const double fractional[3] = {gk(g, 0), gk(g, 1), gk(g, 2)};
    const double q[3] = {reciprocal.combine(fractional, 0), reciprocal.combine(fractional, 1),
                         reciprocal.combine(fractional, 2)};
    const double size = sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2]);
    const double inverse = size > 0 ? 1 / size : 0;
    const double along_nu = q[wanted.nu] * inverse;
    // Each component carries its derivative along the sphere, towards the axis nu.
    const auto unit = [&](int v) { return Dual{q[v] * inverse, (v == wanted.nu ? 1 : 0) - q[v] * inverse * along_nu}; };
    const Dual harmonic = real_harmonic(row.l, row.m, unit(0), unit(1), unit(2));
    const double radial = size > 0 || row.l == 0 ? evaluate_spline(grid, splines, row.function, size).value : 0;

    double result = harmonic.value * radial;
    int quarter_turns = row.l;  // powers of -i
    if (wanted.kind == TableKind::gradient) {
      result *= q[wanted.mu];
      ++quarter_turns;
    } else if (wanted.kind == TableKind::strain) {
      const double slope = evaluate_spline(grid, splines, length(splines) / 2 + row.function, size).value;
      result = (wanted.mu == wanted.nu ? -result / 2 : 0) -
               q[wanted.mu] * (slope * along_nu * harmonic.value + radial * inverse * harmonic.slope);
    }
    const auto magnitude = static_cast<Real>(((quarter_turns + 1) & 2 ? -1 : 1) * prefactor * row.norm * result);
    table(flat) = quarter_turns & 1 ? Kokkos::complex<Real>(0, magnitude) : Kokkos::complex<Real>(magnitude, 0);
  }
};

}  // namespace potentia::detail::projectors
