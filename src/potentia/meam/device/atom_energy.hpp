// One atom's energy and its gradient on a device. Each lane of the atom's group takes one open pair at a time.
#pragma once

#include <potentia/meam/device/exact_sums.hpp>
#include <potentia/meam/device/near_atoms.hpp>
#include <potentia/meam/embed.hpp>

namespace potentia::detail::meam {

/// The code for per-atom virials is there only with `SharesVirial`, since it costs registers.
template <class Exec, class Real, bool SharesVirial>
struct GroupEnergy {
  const Group<Exec>& group;
  const PassData<Real>& data;
  const ExactSums& sums;
  const GroupNearAtoms<Exec, Real>& near;
  int own_slot;  // negative if the group has no atom

  KOKKOS_FORCEINLINE_FUNCTION void evaluate() const {
    Moments<Real> moments;
    const Real pair_energy = sum_moments(moments);
    const double energy = embed(data.tables.embeddings[near.own_element], data.tables.rules, moments);
    const bool tallies = data.extras != Extras::none, stores = own_slot >= 0 && group.lane() == 0;
    if (tallies) {
      const double total = energy + group.sum(pair_energy);
      if (stores) data.tallies[own_slot][0] = total;
    }

    Real force[3] = {}, virial[6] = {};
    for (int pair = group.lane(); pair < near.pair_count; pair += lanes_per_atom)
      differentiate(pair, moments, force, virial);
    for (Real& component : force) component = group.sum(component);
    if (stores) add(own_slot, 0, force);
    if (!tallies) return;
    POTENTIA_UNROLL_ALL
    for (int k = 0; k < 6; ++k) {
      const Real total = group.sum(virial[k]);
      if (stores) data.tallies[own_slot][1 + k] = total;
    }
  }

  using Atom = typename NearAtomArrays<Real>::Atom;
  using Source = typename KernelTables<Real>::Source;

  template <int N, class T>
  KOKKOS_FORCEINLINE_FUNCTION void add(int slot, int first, const T (&terms)[N]) const {
    if (!sums.add(slot, first, terms)) data.note(Faults::bad_force, slot);
  }

  KOKKOS_FORCEINLINE_FUNCTION Screen<Real> screen(const Atom& j, const Atom& k) const {
    const KernelTables<Real>& tables = data.tables;
    const Packet<Real, 4> ramp = tables.ramps[tables.pair(tables.pair(near.own_element, j.element), k.element)];
    return {j.d, k.d, ramp.value};
  }

  KOKKOS_FORCEINLINE_FUNCTION Bond<Real> bond_to(const Atom& j, const Source& source, Real screening) const {
    const KernelTables<Real>& tables = data.tables;
    Bond<Real> bond;
    bond.aim(j.d);
    Real place;
    const Packet<Real, 4> cubic = tables.cubics_of(near.own_element, j.element)[tables.grid.locate(bond.r, place)];
    bond.evaluate(screening, tables.cutoff, source.amplitude.value, source.decay.value, cubic.value, place,
                  tables.grid.per_step);
    return bond;
  }

  /// Returns this lane's part of the pair energy.
  KOKKOS_FORCEINLINE_FUNCTION Real sum_moments(Moments<Real>& moments) const {
    Real pair_energy = 0;
    for (int pair = group.lane(); pair < near.pair_count; pair += lanes_per_atom) {
      const Atom j = near.atoms[near.pairs[pair]];
      Real screening = 1;
      near.for_each_suspect(near.pairs[pair], [&](const Atom k) { screening *= screen(j, k).factor; });
      near.screening[pair] = screening;
      const Source source = data.tables.sources[j.element];
      const Bond<Real> bond = bond_to(j, source, screening);
      bond.add_moments(moments.of);
      if (data.tables.averages_weights()) bond.add_weights(source.t.value, moments.weights);
      pair_energy += bond.pair_energy;
    }
    POTENTIA_UNROLL_ALL
    for (Real& moment : moments.of) moment = group.sum(moment);
    if (data.tables.averages_weights()) {
      POTENTIA_UNROLL_ALL
      for (Real& weight : moments.weights) weight = group.sum(weight);
    }
    return pair_energy;
  }

  /// Adds the forces on the pair's neighbour and screeners to their sums, and their reaction to `force`.
  KOKKOS_FORCEINLINE_FUNCTION void differentiate(int pair, const Moments<Real>& slopes, Real (&force)[3],
                                                 Real (&virial)[6]) const {
    const auto push = [&](const Atom& atom, const Real(&gradient)[3]) {
      const Real on_atom[3] = {-gradient[0], -gradient[1], -gradient[2]};
      add(atom.slot, 0, on_atom);
      for (int v = 0; v < 3; ++v) force[v] += gradient[v];
      if (data.extras != Extras::none) add_products(virial, Real(1), atom.d, on_atom);
    };
    const Atom j = near.atoms[near.pairs[pair]];
    const Source source = data.tables.sources[j.element];
    Real by_density = slopes.of[0], g[3];
    if (data.tables.averages_weights()) by_density += through_weights(slopes.weights, source.t.value);
    const Real scale = bond_to(j, source, near.screening[pair]).gradient(slopes.of, by_density, source.decay.value, g);

    const bool shares = SharesVirial && data.extras == Extras::virials;
    double shared[6] = {};  // by this atom and j
    if (shares) add_pair_share(shared, j.d, g);
    near.for_each_suspect(near.pairs[pair], [&](const Atom k) {
      const Screen<Real> springs = screen(j, k);
      const Real ij = scale * springs.ij, ik = scale * springs.ik, jk = scale * springs.jk;
      Real d_jk[3], at_k[3];
      for (int v = 0; v < 3; ++v) {
        d_jk[v] = k.d[v] - j.d[v];
        at_k[v] = ik * k.d[v] + jk * d_jk[v];
        g[v] += ij * j.d[v] - jk * d_jk[v];
      }
      push(k, at_k);
      if (!shares) return;
      double triangle[6] = {};
      add_triangle_share(triangle, k.d, ik, d_jk, jk);
      add(k.slot, virial_at, triangle);
      add_products(shared, ij / -2, j.d, j.d);
      for (int c = 0; c < 6; ++c) shared[c] += triangle[c];
    });
    push(j, g);
    if (shares) add(own_slot, virial_at, shared), add(j.slot, virial_at, shared);
  }
};

}  // namespace potentia::detail::meam
