// The radial tables F(q), and the type tables made from them at a k-point.
#pragma once

#include <potentia/projectors.hpp>
#include <potentia/projectors/spin_orbit.hpp>

namespace potentia::detail::projectors {

template <class Exec>
struct ProjectorTablesState {
  double largest_q = 0;
  std::vector<SpeciesRows> species;
  std::vector<TypeRow> host_rows;
  Buffer<Exec, TypeRow> rows{"potentia::projectors::type_rows"};
  Buffer<Exec, CouplingRow> couplings{"potentia::projectors::couplings"};
  TransformTable<Exec> radial;
};

/// Which function of q a type table holds.
struct TableKind {
  enum { value, gradient, strain } kind = value;
  int mu = 0, nu = 0;
};

template <class Real>
struct BuildTypeTable {
  Span<const TypeRow> rows;
  TableSplines splines;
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
    const auto place = splines.place(size);
    const double radial = size > 0 || row.l == 0 ? splines.value(row.function, place) : 0;

    double result = harmonic.value * radial;
    int quarter_turns = row.l;  // powers of -i
    if (wanted.kind == TableKind::gradient) {
      result *= q[wanted.mu];
      ++quarter_turns;
    } else if (wanted.kind == TableKind::strain) {
      const double slope = splines.slope(row.function, place);
      result = (wanted.mu == wanted.nu ? -result / 2 : 0) -
               q[wanted.mu] * (slope * along_nu * harmonic.value + radial * inverse * harmonic.slope);
    }
    const auto magnitude = static_cast<Real>(((quarter_turns + 1) & 2 ? -1 : 1) * prefactor * row.norm * result);
    table(flat) = quarter_turns & 1 ? Kokkos::complex<Real>(0, magnitude) : Kokkos::complex<Real>(magnitude, 0);
  }
};

}  // namespace potentia::detail::projectors
