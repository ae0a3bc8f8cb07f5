// What the pass over the atoms works on, in either form.
//
// An atom's energy depends only on the vectors to the atoms within reach. The pass takes one atom at a time, finds that
// energy's gradient at each of them, and subtracts it from that atom's force. The atom itself gets the sum.
#pragma once

#include <potentia/forces/faults.hpp>
#include <potentia/meam/table_storage.hpp>
#include <potentia/neighbors/rows.hpp>

namespace potentia::detail::meam {

using neighbors::NeighborRow;
using neighbors::NeighborRows;

/// A position, and the element as a number.
using Site = Packet<double, 4>;

/// What the pass gives beside the forces.
enum class Extras { none, totals, virials };

/// An atom's energy, and the virial of that energy. Only their sum over the atoms is LAMMPS's virial.
using EnergyAndVirial = Sums<double, 7>;

/// A slot's sums are its force, a spare value and, if they are wanted, its virial and two spare values.
inline constexpr int virial_at = 4;
KOKKOS_FORCEINLINE_FUNCTION constexpr int sums_width(Extras extras) { return extras == Extras::virials ? 12 : 4; }

/// Adds `scale` times the products of a and b to a virial.
template <class T, class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_products(T* virial, Real scale, const Real* a, const Real* b) {
  const Real x = scale * a[0], y = scale * a[1], z = scale * a[2];
  virial[0] += x * b[0], virial[1] += y * b[1], virial[2] += z * b[2];
  virial[3] += x * b[1], virial[4] += x * b[2], virial[5] += y * b[2];
}

/// LAMMPS gives a pair's two atoms half each of the virial along their side, symmetrised.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_pair_share(double* virial, const Real* d, const Real* gradient) {
  add_products(virial, Real(-0.25), d, gradient);
  add_products(virial, Real(-0.25), gradient, d);
}

/// The virial of a screening triangle's two other sides goes to its three atoms in thirds.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_triangle_share(double* virial, const Real* d_k, Real ik, const Real* d_jk,
                                                    Real jk) {
  add_products(virial, ik / -3, d_k, d_k);
  add_products(virial, jk / -3, d_jk, d_jk);
}

/// An open pair, by its place among those, and a near atom that may screen it partly.
struct alignas(4) Triple {
  std::uint16_t pair, k;
};

/// Two atoms are at one place if the square of their distance is below this.
inline constexpr float coincident_r2 = 1e-24F;

/// Arrays are indexed by the list's slots.
template <class Real>
struct PassData {
  NeighborRows rows;
  Span<const Site> sites;
  KernelTables<Real> tables;
  Extras extras;
  EnergyAndVirial* tallies;  // set for the owned atoms, unless there are no extras
  Faults faults;

  KOKKOS_FORCEINLINE_FUNCTION bool is_owned(Index slot) const {
    return rows.owned == rows.rows || rows.atom(slot) < rows.owned;
  }
  KOKKOS_FUNCTION void note(Faults::Kind kind, Index slot) const { faults.note(kind, rows.atom(slot)); }
};

}  // namespace potentia::detail::meam
