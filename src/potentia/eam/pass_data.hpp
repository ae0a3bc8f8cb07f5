// What the density and force passes share, on the host and on a device.
#pragma once

#include <potentia/eam/atoms.hpp>
#include <potentia/eam/tables.hpp>

namespace potentia::detail::eam {

/// What the force pass sums, as its number of components: the force, then the energy, then the virial.
inline constexpr int forces_only = 3, with_energy = 4, with_virial = 10;

/// The density pass leaves a mask of the entries within the cutoff, so that the force pass skips the skin. The mask
/// covers an atom's first 128 neighbours; later ones are always tested.
inline constexpr int mask_words = 4, mask_bits = 32;

/// One pair's term of component k. The energy and virial are left doubled, and the virial with the wrong sign.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real pair_term(int k, Real g, Real phi, Real x, Real y, Real z) {
  const Real terms[with_virial] = {g * x,     g * y,     g * z,     phi,       g * x * x,
                                   g * y * y, g * z * z, g * x * y, g * x * z, g * y * z};
  return terms[k];
}

template <class Real>
struct DensitySum {
  Real rho = 0;
  Real nearest2 = 1;               // zero if two atoms coincide
  std::uint32_t highest_slot = 0;  // that the row names
};

template <class Exec, class Real, bool Alloy>
struct PassData {
  NeighborRows rows;
  AtomCopy<Exec, Real> atoms;
  PairTables<Exec, Real> tables;
  Span<std::uint32_t> masks;
  Faults faults;
  int first_atom, atom_count;  // the owned atoms that this launch works on

  KOKKOS_FORCEINLINE_FUNCTION int element(Index slot) const { return Alloy ? atoms.elements(slot) : 0; }

  /// An entry that is out of range becomes the last slot; check() then throws.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t slot_of(std::uint32_t entry) const {
    return lesser(entry & rows.slot_mask, static_cast<std::uint32_t>(atoms.records.size() - 1));
  }
};

}  // namespace potentia::detail::eam
