// What every kernel of the two passes works on.
#pragma once

#include <potentia/eam/records.hpp>
#include <potentia/eam/tables.hpp>
#include <potentia/eam/zbl.hpp>
#include <potentia/forces/faults.hpp>
#include <potentia/forces/force_field.hpp>
#include <potentia/neighbors/rows.hpp>

namespace potentia::detail::eam {

using neighbors::AtomSlots;
using neighbors::NeighborRow;
using neighbors::NeighborRows;

/// Arrays are indexed by the list's slots. The density pass reads `sites` and writes `embedded`, and the force pass
/// reads `embedded`. So no kernel writes a record that another of its threads may be loading.
template <bool VectorForm, class Model, class Real>
struct PassData {
  static constexpr int quads = record_quads<Model>;
  using Sums = typename Model::template Sums<Real>;

  NeighborRows rows;
  Coordinates<Real> coordinates;
  Records<VectorForm, Real, 1> sites;         // the position and the element
  Records<VectorForm, Real, quads> embedded;  // the position and the values from Model::embed
  Records<true, Real, 1> images;              // the list's shifts, encoded
  Span<std::uint8_t> elements;                // empty if there is only one
  Real* sums;                                 // [slot][sums_stride]
  Real* tallies;                              // [slot][4 * tally_quads]
  RadialTables<Real> tables;
  Embedding embedding;
  Faults faults;
  ZblTerms<Real> zbl;

  KOKKOS_FORCEINLINE_FUNCTION int element(Index slot) const { return length(elements) > 0 ? elements(slot) : 0; }
  KOKKOS_FORCEINLINE_FUNCTION Real* sums_of(Index slot) const { return sums + slot * sums_stride<Model, Real>; }
  KOKKOS_FUNCTION const SwitchedZbl& zbl_between(int a, int b) const { return zbl.pairs[a * tables.elements + b]; }
  KOKKOS_FUNCTION void note(Faults::Kind kind, Index slot) const { faults.note(kind, rows.atom(slot)); }

  /// An entry that is out of range becomes the last slot; check() then throws.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t slot_of(std::uint32_t entry) const {
    return lesser(entry & rows.slot_mask, static_cast<std::uint32_t>(sites.size - 1));
  }

  /// Returns an atom's own energy, and gives the values for its record.
  KOKKOS_FORCEINLINE_FUNCTION double own_energy(Index slot, const Real* its_sums, double (&out)[Model::width]) const {
    double wide[Model::width];
    for (int k = 0; k < Model::width; ++k) wide[k] = its_sums[k];
    return Model::embed(embedding, element(slot), wide, out);
  }

  /// Writes an atom's record for the force pass, once its sums are complete.
  KOKKOS_FORCEINLINE_FUNCTION void embed(Index slot, const Quad<Real>& site, const Real* its_sums) const {
    double values[Model::width];
    own_energy(slot, its_sums, values);
    Real record[4 * quads] = {site[0], site[1], site[2]};
    for (int k = 0; k < Model::width; ++k) record[3 + k] = static_cast<Real>(values[k]);
    embedded.store(slot, record);
    if (its_sums[Model::density_at] > embedding.rho_max) note(Faults::past_table, slot);
  }
};

}  // namespace potentia::detail::eam
