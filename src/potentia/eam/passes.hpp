// The density pass and the force pass, atom by atom.
#pragma once

#include <potentia/eam/device_pairs.hpp>
#include <potentia/eam/host_pairs.hpp>

namespace potentia::detail::eam {

template <class Exec, class Real, bool Alloy>
struct Pass : PassData<Exec, Real, Alloy> {
  static constexpr int lanes = lanes_per_atom<Exec>;
  static constexpr int threads = on_host<Exec> ? 1 : 128 / lanes;
  static constexpr int atoms_per_thread = on_host<Exec> ? 128 : 1;
  static constexpr int resident = sizeof(Real) == 8 || Alloy ? 8 : 10;
  using Pairs = std::conditional_t<on_host<Exec>, HostPairs<Exec, Real, Alloy>, DevicePairs<Exec, Real, Alloy>>;

  /// For each of the launch's atoms, sums add(pairs, total) over its lanes, and then calls finish(slot, total) on one
  /// of them.
  template <class Total, class Add, class Finish>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_owned(const Team<Exec>& team, const Add& add, const Finish& finish) const {
    const NeighborRows& list = this->rows;
    const Index begin = (Index{team.league_rank()} * threads + team.team_rank()) * atoms_per_thread;
    for (int i = 0; i < atoms_per_thread && begin + i < list.rows; ++i) {
      const Index slot = begin + i;
      if (this->atom_count < list.rows && static_cast<std::uint32_t>(list.atom(slot) - this->first_atom) >=
                                              static_cast<std::uint32_t>(this->atom_count))
        continue;
      const NeighborRow row = list.row<Exec>(slot);
      Total total;
      Kokkos::parallel_reduce(
          Kokkos::ThreadVectorRange(team, lanes),
          [&](int lane, Total& sum) {
            add(Pairs{*this, slot, lane, row}, sum);
          },
          Merge<Total>(total));
      Kokkos::single(Kokkos::PerThread(team), [&] { finish(slot, total); });
    }
  }

  KOKKOS_FUNCTION void note(Faults::Kind kind, Index slot) const { this->faults.note(kind, this->rows.atom(slot)); }
};

template <class Exec, class Real, bool Alloy>
struct DensityPass : Pass<Exec, Real, Alloy> {
  using Pairs = typename Pass<Exec, Real, Alloy>::Pairs;
  using Total = Sums<Real, 1>;
  Embedding embedding;
  Span<double> densities;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    this->template for_each_owned<Total>(
        team,
        [&](const Pairs& pairs, Total& total) {
          const DensitySum<Real> sum = pairs.density();
          total[0] += sum.rho;
          if (pairs.row.count < 0 || sum.highest_slot >= this->atoms.records.size())
            this->note(Faults::bad_neighbor, pairs.slot);
          if (sum.nearest2 == 0) this->note(Faults::coincident, pairs.slot);
        },
        [&](Index slot, const Total& total) {
          const double rho = densities(slot) = total[0];
          double slope;
          embedding(this->element(slot), rho, slope);
          this->atoms.records.at(slot, slope_field) = static_cast<Real>(slope);
          if (rho > embedding.rho_max) this->note(Faults::past_table, slot);
        });
  }
};

template <class Exec, class Real, bool Alloy, int Components>
struct ForcePass : Pass<Exec, Real, Alloy> {
  using Pairs = typename Pass<Exec, Real, Alloy>::Pairs;
  using Total = Sums<Real, Components>;
  static constexpr int resident = Components == with_virial ? 5 : Pass<Exec, Real, Alloy>::resident;
  EitherArray<double**, float**> forces;
  bool add;
  Span<double> tallies;  // [component past the force][slot]

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    this->template for_each_owned<Total>(
        team, [&](const Pairs& pairs, Total& total) { pairs.add_forces(total); },
        [&](Index slot, const Total& total) {
          if (!is_finite(total[0] + total[1] + total[2])) this->note(Faults::bad_force, slot);
          const Index atom = this->rows.atom(slot);
          if (length(forces) > 0)
            for (int v = 0; v < 3; ++v) forces.store(total[v], add, atom, v);
          for (int k = forces_only; k < Components; ++k) tallies((k - forces_only) * this->rows.rows + slot) = total[k];
        });
  }
};

/// Adds the embedding energy, hands out the per-atom values and sums them.
struct CollectTallies {
  using Total = Sums<double, with_virial - forces_only>;
  NeighborRows rows;
  Embedding embedding;
  Span<const std::uint8_t> elements;
  Span<const double> densities, tallies;
  EitherArray<double*, float*> energies;
  EitherArray<double**, float**> virials;
  bool add;

  KOKKOS_FUNCTION void operator()(Index slot, Total& total) const {
    const Index atom = rows.atom(slot);
    if (atom >= rows.owned) return;
    double slope;
    const double energy =
        embedding(length(elements) > 0 ? elements(slot) : 0, densities(slot), slope) + tallies(slot) / 2;
    total[0] += energy;
    if (length(energies) > 0) energies.store(energy, add, atom);
    if (length(tallies) == rows.rows) return;
    for (int k = 0; k < 6; ++k) {
      const double virial = 0 - tallies((1 + k) * rows.rows + slot) / 2;
      total[1 + k] += virial;
      if (length(virials) > 0) virials.store(virial, add, atom, k);
    }
  }
  KOKKOS_FUNCTION void operator()(Index slot) const {
    Total ignored;
    (*this)(slot, ignored);
  }
};

}  // namespace potentia::detail::eam
