// The tables in r and in rho, as kernels read them.
#pragma once

#include <potentia/eam/pair_model.hpp>
#include <potentia/eam/potential.hpp>
#include <potentia/forces/cubics.hpp>

#include <vector>

namespace potentia::detail::eam {

/// One kind of table in r, such as &EamElement::pair.
using TableMember = std::vector<std::vector<double>> EamElement::*;

/// One function's entries in PairTerms, for one pair or a vector of them. The pair energy's table holds r phi.
template <class Coefficients, class V>
KOKKOS_FORCEINLINE_FUNCTION void evaluate_term(int function, const Coefficients& c, V s, V inverse_r, V per_step,
                                               V& value, V& slope_over_r) {
  V slope;
  value = evaluate_cubic(c, s, slope);
  if (function == pair_energy) {
    value = value * inverse_r;
    slope_over_r = (slope * per_step - value) * (inverse_r * inverse_r);
  } else {
    slope_over_r = slope * (per_step * inverse_r);
  }
}

/// F, in double at either precision: it is needed once per atom.
struct Embedding {
  Span<const Cubic> cubics;  // [element][interval]
  TableGrid<double> grid;
  double rho_max;

  /// Below zero the first cubic continues.
  KOKKOS_FORCEINLINE_FUNCTION double operator()(int element, double rho, double& slope) const {
    double s = rho * grid.per_step;
    const Cubic c = cubics(element * grid.intervals + (rho < 0 ? 0 : grid.locate(rho, s)));
    const double value = evaluate_cubic(c, s, slope);
    slope *= grid.per_step;
    return value;
  }
};

/// A model's tables in r. A row holds the cubics of one interval for one receiving and one giving element.
/// Their memory is counted in pieces of 16 bytes, which is what a device loads at a time.
template <class Real>
struct RadialTables {
  static constexpr int per_piece = 16 / sizeof(Real), pieces_per_cubic = 4 / per_piece;
  using Piece = Packet<Real, per_piece>;

  const Piece* pieces;
  std::uint32_t row_stride, table_stride, half_stride;  // the last is between the two pieces of a cubic of doubles
  TableGrid<Real> grid;
  Real cutoff2;
  int elements;

  KOKKOS_FORCEINLINE_FUNCTION int first_row(int receiver, int giver) const {
    return (receiver * elements + giver) * grid.intervals;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t piece_of(std::uint32_t row, int table, int half) const {
    return row * row_stride + (table * table_stride + half * half_stride);
  }

  KOKKOS_FORCEINLINE_FUNCTION Packet<Real, 4> cubic(std::uint32_t row, int table) const {
    const Piece first = (pieces + piece_of(0, table, 0))[row * row_stride];
    const Piece last = (pieces + piece_of(0, table, pieces_per_cubic - 1))[row * row_stride];
    return {{first[0], first[1], last[per_piece - 2], last[per_piece - 1]}};
  }

  /// The terms of one pair. The compiler drops the loads for those that the caller does not read.
  template <class Model, bool Alloy>
  KOKKOS_FORCEINLINE_FUNCTION PairTerms<Real, function_count<Model>> terms(Real r2, int own, int other) const {
    const Real inverse_r = inverse_sqrt(r2);
    Real s;
    const int k = grid.locate(r2 * inverse_r, s);
    PairTerms<Real, function_count<Model>> t;
    POTENTIA_UNROLL_ALL
    for (int f = 0; f < function_count<Model>; ++f) {
      const int row = !Alloy ? k : k + (f == density_given ? first_row(other, own) : first_row(own, other));
      evaluate_term(f, cubic(row, greater(f - 1, 0)), s, inverse_r, grid.per_step, t.value[f], t.slope_over_r[f]);
    }
    return t;
  }
};

}  // namespace potentia::detail::eam
