// The seam between a potential's formula and the loops over a neighbour list.
//
// A pair model says what a neighbour adds to an atom's sums, what energy the sums stand for, and which force acts
// between two atoms. A traversal finds the pairs, looks up their tables, and calls the model. A model has:
//
//   tables          the members of EamElement that hold its functions of r, starting with density and pair
//   values_in_force a bit for each function whose value, and not only its slope, enters force()
//   width           the number of sums of an atom, and of the values that its ghosts need
//   density_at      which of the sums is the density
//   Sums<Real>      the sums, with +=. They are its first `width` values, and Sums{} is zero.
//   sums_from(terms, density, d)          what a neighbour at d adds, if it gives that density
//   embed(embedding, element, sums, out)  returns the atom's own energy, and writes the values that force() reads
//   force(terms, d, own, other)           the force on an atom from the one at d. Both come as records: the
//                                         position, and then the values from embed(), in groups of four.
#pragma once

#include <potentia/core/simd.hpp>

namespace potentia::detail::eam {

/// The functions of r that every model has. An atom gives one density to its neighbour and receives another.
/// Function f comes from the model's table f - 1.
enum Function { density_given, density_received, pair_energy, first_further_function };

template <class Model>
inline constexpr int table_count = static_cast<int>(sizeof(Model::tables) / sizeof(Model::tables[0]));
template <class Model>
inline constexpr int function_count = table_count<Model> + 1;

/// The functions at one pair's distance r.
template <class Real, int Functions>
struct PairTerms {
  Real value[Functions];
  Real slope_over_r[Functions];
};

/// The groups of four values in a record for force().
template <class Model>
inline constexpr int record_quads = (3 + Model::width + 3) / 4;

/// The values of Real that an atom's sums take up in memory.
template <class Model, class Real>
inline constexpr int sums_stride = sizeof(typename Model::template Sums<Real>) / sizeof(Real);

/// What the force pass sums for each atom: the force, then the pair energy, then the virial.
enum Tally { forces_only = 3, with_energy = 4, with_virial = 10 };

/// In memory a tally is one or three quads: force and energy; xx, yy, zz; and xy, xz, yz.
KOKKOS_FORCEINLINE_FUNCTION constexpr int tally_quads(int tally) { return tally == with_virial ? 3 : 1; }
KOKKOS_FORCEINLINE_FUNCTION constexpr int place_in_tally(int component) { return component + (component >= 7 ? 1 : 0); }

/// One pair's share of a tally. It holds the whole pair's energy and d times the force. Whoever sums the tallies halves
/// both, and flips the sign of the second to get the virial.
template <int Kind, class Real>
struct PairTally {
  Quad<Real> quads[tally_quads(Kind)];

  KOKKOS_FORCEINLINE_FUNCTION PairTally(const Quad<Real>& force, Real energy, const Quad<Real>& d) {
    // Not by set(): g++ would take that through memory, and the stall costs more than the rest of the pair.
    quads[0] = Kind >= with_energy ? Quad<Real>(force[0], force[1], force[2], energy) : force;
    if constexpr (Kind == with_virial) {
      quads[1] = d * force;
      quads[2] = swizzle<0, 0, 1, 1>(d) * swizzle<1, 2, 2, 2>(force);
    }
  }

  /// The other atom gets the opposite force, and the same of all else.
  KOKKOS_FORCEINLINE_FUNCTION Quad<Real> for_other(int quad) const {
    if (quad > 0) return quads[quad];
    return Kind == forces_only ? -quads[0] : quads[0] * Quad<Real>(-1, -1, -1, 1);
  }
};

}  // namespace potentia::detail::eam
