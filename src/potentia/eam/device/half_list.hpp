// The two passes over a host code's half list on a device. Both atoms of a pair are updated with atomic additions,
// so this is slower than a full list, and its last bits vary from run to run.
#pragma once

#include <potentia/eam/pass_data.hpp>

namespace potentia::detail::eam {

template <class Model, class Real>
struct HalfListPass {
  PassData<false, Model, Real> data;

  /// Calls visit(other, terms, d) for each of the atom's entries that is within the cutoff.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_pair(Index atom, const Visit& visit) const {
    const NeighborRow row = data.rows.template row<false>(atom);
    const Quad<Real> own = data.sites.quad(atom, 0);
    if (row.count < 0) data.note(Faults::bad_neighbor, atom);
    for (int k = 0; k < row.count; ++k) {
      const std::uint32_t entry = row.first[k * row.lane_stride], other = data.slot_of(entry);
      if (other != entry) data.note(Faults::bad_neighbor, atom);
      const Quad<Real> d = data.coordinates.difference(data.sites.quad(other, 0), own);
      const Real r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
      if (r2 == 0) data.note(Faults::coincident, lesser<Index>(atom, other));
      if (!(r2 < data.tables.cutoff2)) continue;
      const int a = data.element(atom), b = data.element(other);
      auto terms = data.tables.template terms<Model, true>(r2, a, b);
      if (r2 < data.zbl.outer2)
        data.zbl_between(a, b).add(r2, terms.value[pair_energy], terms.slope_over_r[pair_energy]);
      visit(other, terms, d);
    }
  }
};

template <class Model, class Real>
struct HalfListDensities : HalfListPass<Model, Real> {
  using ModelSums = typename Model::template Sums<Real>;

  KOKKOS_FORCEINLINE_FUNCTION void add(Index atom, const ModelSums& sums) const {
    for (int k = 0; k < Model::width; ++k)
      Kokkos::atomic_add(this->data.sums_of(atom) + k, reinterpret_cast<const Real*>(&sums)[k]);
  }

  KOKKOS_FUNCTION void operator()(Index atom) const {
    ModelSums own{};
    this->for_each_pair(atom, [&](Index other, const auto& terms, const Quad<Real>& d) {
      own += Model::sums_from(terms, terms.value[density_received], d);
      add(other, Model::sums_from(terms, terms.value[density_given], -d));
    });
    add(atom, own);
  }
};

template <class Model, class Real>
struct HalfListForces : HalfListPass<Model, Real> {
  Tally kind;

  KOKKOS_FORCEINLINE_FUNCTION void add(Index atom, int quad, const Quad<Real>& values) const {
    for (int v = 0; v < 4; ++v)
      if (quad < tally_quads(kind) && (v < 3 || (quad == 0 && kind != forces_only)))
        Kokkos::atomic_add(this->data.tallies + (atom * tally_quads(kind) + quad) * 4 + v, values[v]);
  }

  KOKKOS_FUNCTION void operator()(Index atom) const {
    Quad<Real> own[record_quads<Model>], record[record_quads<Model>], total[tally_quads(with_virial)] = {};
    this->data.embedded.load(atom, own);
    this->for_each_pair(atom, [&](Index other, const auto& terms, const Quad<Real>& d) {
      this->data.embedded.load(other, record);
      const PairTally<with_virial, Real> pair(Model::force(terms, d, own, record), terms.value[pair_energy], d);
      for (int q = 0; q < tally_quads(with_virial); ++q) {
        total[q] += pair.quads[q];
        add(other, q, pair.for_other(q));
      }
    });
    for (int q = 0; q < tally_quads(with_virial); ++q) add(atom, q, total[q]);
  }
};

}  // namespace potentia::detail::eam
