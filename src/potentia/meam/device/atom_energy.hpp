// One atom's energy and its gradient on a device. Each lane of the atom's group takes a triple or an open pair at a
// time.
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
  GroupNearAtoms<Exec, Real>& near;
  int own_slot;  // negative if the group has no atom

  KOKKOS_FORCEINLINE_FUNCTION void evaluate() const {
    screen_pairs();
    Moments<Real> moments;
    const Real pair_energy = sum_moments(moments);
    const double energy = embed(data.tables.embeddings[near.own_element], data.tables.rules, moments);
    const bool tallies = data.extras != Extras::none, stores = own_slot >= 0 && group.lane() == 0;
    if (tallies) {
      const double total = energy + group.sum(pair_energy);
      if (stores) data.tallies[own_slot][0] = total;
    }

    Reaction own;
    for (int pair = group.lane(); pair < near.pair_count; pair += lanes_per_atom) push_neighbor(pair, moments, own);
    group.warp.barrier();
    near.for_each_triple(group, [&](int pair, int j, int k) {
      if (pair >= 0) push_triangle(near.screening[pair], near.atoms[j], near.atoms[k], own);
    });
    for (Real& component : own.force) component = group.sum(component);
    if (stores) add(own_slot, 0, own.force);
    if (!tallies) return;
    POTENTIA_UNROLL_ALL
    for (int k = 0; k < 6; ++k) {
      const Real total = group.sum(own.virial[k]);
      if (stores) data.tallies[own_slot][1 + k] = total;
    }
  }

  /// This lane's part of what the atom itself gets.
  struct Reaction {
    Real force[3] = {}, virial[6] = {};
  };
  using Atom = typename NearAtomArrays<Real>::Atom;
  using Source = typename KernelTables<Real>::Source;

  template <int N, class T>
  KOKKOS_FORCEINLINE_FUNCTION void add(int slot, int first, const T (&terms)[N]) const {
    if (!sums.add(slot, first, terms)) data.note(Faults::bad_force, slot);
  }

  KOKKOS_FORCEINLINE_FUNCTION Screen<Real> screen(const Atom j, const Atom k) const {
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

  KOKKOS_FORCEINLINE_FUNCTION void screen_pairs() const {
    near.for_each_triple(group, [&](int pair, int j, int k) {
      Real factor = pair >= 0 ? screen(near.atoms[j], near.atoms[k]).factor : 1;
      if (group.multiply_run(pair, factor) && pair >= 0) near.screening[pair] *= factor;
      group.warp.barrier();
    });
  }

  /// Returns this lane's part of the pair energy.
  KOKKOS_FORCEINLINE_FUNCTION Real sum_moments(Moments<Real>& moments) const {
    Real pair_energy = near.met_coincident ? Real(NAN) : 0;
    for (int pair = group.lane(); pair < near.pair_count; pair += lanes_per_atom) {
      const Atom j = near.atoms[near.pairs[pair]];
      const Source source = data.tables.sources[j.element];
      const Bond<Real> bond = bond_to(j, source, near.screening[pair]);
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

  KOKKOS_FORCEINLINE_FUNCTION bool shares_virial() const { return SharesVirial && data.extras == Extras::virials; }

  /// Takes a gradient off a near atom's force.
  KOKKOS_FORCEINLINE_FUNCTION void push(const Atom& atom, const Real (&gradient)[3], Reaction& own) const {
    const Real force[3] = {-gradient[0], -gradient[1], -gradient[2]};
    add(atom.slot, 0, force);
    for (int v = 0; v < 3; ++v) own.force[v] += gradient[v];
    if (data.extras != Extras::none) add_products(own.virial, Real(1), atom.d, force);
  }

  /// Replaces the pair's screening by the energy's derivative with respect to its logarithm.
  KOKKOS_FORCEINLINE_FUNCTION void push_neighbor(int pair, const Moments<Real>& slopes, Reaction& own) const {
    const Atom j = near.atoms[near.pairs[pair]];
    const Source source = data.tables.sources[j.element];
    Real by_density = slopes.of[0], g[3];
    if (data.tables.averages_weights()) by_density += through_weights(slopes.weights, source.t.value);
    near.screening[pair] =
        bond_to(j, source, near.screening[pair]).gradient(slopes.of, by_density, source.decay.value, g);
    push(j, g, own);
    if (!shares_virial()) return;
    double share[6] = {};
    add_pair_share(share, j.d, g);
    add(own_slot, virial_at, share), add(j.slot, virial_at, share);
  }

  KOKKOS_FORCEINLINE_FUNCTION void push_triangle(Real by_log_screening, const Atom j, const Atom k,
                                                 Reaction& own) const {
    const Screen<Real> springs = screen(j, k);
    const Real ij = by_log_screening * springs.ij, ik = by_log_screening * springs.ik,
               jk = by_log_screening * springs.jk;
    Real d_jk[3], at_j[3], at_k[3];
    for (int v = 0; v < 3; ++v) {
      d_jk[v] = k.d[v] - j.d[v];
      at_j[v] = ij * j.d[v] - jk * d_jk[v];
      at_k[v] = ik * k.d[v] + jk * d_jk[v];
    }
    push(j, at_j, own), push(k, at_k, own);
    if (!shares_virial()) return;
    double share[6] = {};
    add_triangle_share(share, k.d, ik, d_jk, jk);
    add(k.slot, virial_at, share);
    add_products(share, ij / -2, j.d, j.d);
    add(own_slot, virial_at, share), add(j.slot, virial_at, share);
  }
};

}  // namespace potentia::detail::meam
