// One atom's energy and its gradient on the host. Each step fills its vectors with triples or with open pairs.
#pragma once

#include <potentia/meam/embed.hpp>
#include <potentia/meam/host/near_atoms.hpp>

namespace potentia::detail::meam {

template <class Real>
class AtomEnergy {
 public:
  NearAtoms<Real> near;
  /// At each near atom. The fourth lane is not used.
  Quad<Real> gradient[NearAtoms<Real>::capacity];

  /// Returns the energy.
  double evaluate(const PassData<Real>& data, Index slot) {
    if (!near.find(data, slot)) return NAN;
    std::fill_n(gradient, near.count, Quad<Real>(0));
    return data.tables.elements > 1 ? steps<true>(data.tables) : steps<false>(data.tables);
  }

  /// Calls add(k, virial) with shares of the virial as LAMMPS tallies them, for a near atom k or, with -1, for this
  /// one.
  template <class Add>
  void share_virial(const Add& add) const {
    for (int pair = 0; pair < near.pair_count; ++pair) {
      const int j = near.pairs[pair];
      const Real d[3] = {near.d[j][0], near.d[j][1], near.d[j][2]};
      const Real g[3] = {direct_[0][pair], direct_[1][pair], direct_[2][pair]};
      double virial[6] = {};
      add_pair_share(virial, d, g);
      add(-1, virial), add(j, virial);
    }
    for_each_spring([&](int j, int k, Real ij, Real ik, Real jk) {
      Real d_j[4], d_k[4], d_jk[4], g[4];
      near.d[j].store(d_j), near.d[k].store(d_k), (near.d[k] - near.d[j]).store(d_jk), (ij * near.d[j]).store(g);
      double side[6] = {}, triangle[6] = {};
      add_pair_share(side, d_j, g);
      add_triangle_share(triangle, d_k, ik, d_jk, jk);
      add(-1, side), add(j, side), add(-1, triangle), add(j, triangle), add(k, triangle);
    });
  }

 private:
  using V = Simd<Real>;
  using Tables = KernelTables<Real>;
  using Record = Packet<Real, 4>;
  static constexpr int width = simd_width<Real>, capacity = NearAtoms<Real>::capacity;

  template <bool Alloy>
  double steps(const Tables& tables) {
    aim<Alloy>(tables);
    screen<Alloy>(tables);
    Moments<Real> moments;
    double energy = sum_moments<Alloy>(tables, moments);
    energy += embed(tables.embeddings[near.own_element], tables.rules, moments);
    differentiate<Alloy>(tables, moments);
    for_each_spring([&](int j, int k, Real ij, Real ik, Real jk) {
      const Quad<Real> d_j = near.d[j], d_k = near.d[k], across = jk * (d_k - d_j);
      gradient[j] += ij * d_j - across;
      gradient[k] += ik * d_k + across;
    });
    return energy;
  }

  /// Gathers record(i) into lane i. With one element, all lanes have the same record.
  template <bool Differs, class Find>
  POTENTIA_HOST_INLINE static void fetch(const Find& record, V (&columns)[4]) {
    if constexpr (Differs)
      gather_columns<Real>([&](int i) { return record(i).value; }, columns);
    else
      for (int v = 0; v < 4; ++v) columns[v] = record(0)[v];
  }

  template <class Which>
  POTENTIA_HOST_INLINE void fetch_vectors(const Which& which, V (&d)[4]) const {
    gather_columns<Real>([&](int i) { return reinterpret_cast<const Real*>(near.d + which(i)); }, d);
  }

  template <bool Alloy>
  POTENTIA_HOST_INLINE void fetch_source(const Tables& tables, int first, Record Tables::Source::*part,
                                         V (&to)[4]) const {
    fetch<Alloy>(
        [&](int i) -> const Record& { return tables.sources[Alloy ? near.element[near.pairs[first + i]] : 0].*part; },
        to);
  }

  /// Finds the open pairs' lengths, and asks for their lines of the tables well before those are needed.
  template <bool Alloy>
  void aim(const Tables& tables) {
    int intervals[capacity];
    for (int first = 0; first < near.pair_count; first += width) {
      V d[4], place;
      fetch_vectors([&](int i) { return near.pairs[first + i]; }, d);
      bonds_[first / width].aim(d);
      tables.grid.locate(bonds_[first / width].r, place).store(intervals + first);
      place.store(places_ + first);
    }
    for (int pair = 0, end = static_cast<int>(ceil_div(near.pair_count, width)) * width; pair < end; ++pair) {
      cubics_[pair] = (Alloy ? tables.cubics_of(near.own_element, near.element[near.pairs[pair]]) : tables.cubics) +
                      intervals[pair];
      prefetch(cubics_[pair]);
    }
  }

  /// Finds each open pair's product of screening factors.
  template <bool Alloy>
  void screen(const Tables& tables) {
    const std::size_t vectors = ceil_div(near.triple_count, width);
    if (screens_.size() < vectors) screens_.resize(2 * vectors);
    const Record* ramps = tables.ramps + Index{tables.pair(near.own_element, 0)} * tables.elements;
    for (std::size_t n = 0; n < vectors; ++n) {
      const Triple* triples = &near.triples[n * width];
      const auto j = [&](int i) { return near.pairs[triples[i].pair]; };
      V d_j[4], d_k[4], ramp[4];
      fetch_vectors(j, d_j);
      fetch_vectors([&](int i) { return triples[i].k; }, d_k);
      fetch<Alloy>(
          [&](int i) -> const Record& {
            return ramps[Alloy ? tables.pair(near.element[j(i)], near.element[triples[i].k]) : 0];
          },
          ramp);
      screens_[n] = Screen<V>(d_j, d_k, ramp);
    }
    for (int first = 0; first < near.pair_count; first += width)
      where_below(convert<Real>(convert<int>(lane_numbers<Real>())), V(Real(near.pair_count - first)), V(1), V(0))
          .store(screening_ + first);
    for (unsigned t = 0; t < unsigned(near.triple_count); ++t)
      screening_[near.triples[t].pair] *= screens_[t / width].factor[t % width];
  }

  /// Returns the atom's half of the pair energies.
  template <bool Alloy>
  double sum_moments(const Tables& tables, Moments<Real>& moments) {
    V pair_energy = 0;
    for (int first = 0; first < near.pair_count; first += width) {
      Bond<V>& bond = bonds_[first / width];
      V amplitude[4], decay[4], cubic[4];
      fetch<true>([&](int i) -> const Record& { return *cubics_[first + i]; }, cubic);
      fetch_source<Alloy>(tables, first, &Tables::Source::amplitude, amplitude);
      fetch_source<Alloy>(tables, first, &Tables::Source::decay, decay);
      bond.evaluate(V::load(screening_ + first), tables.cutoff, amplitude, decay, cubic, V::load(places_ + first),
                    tables.grid.per_step);
      pair_energy += bond.pair_energy;
    }
    Moments<V> sums;
    for (int first = 0; first < near.pair_count; first += width) bonds_[first / width].add_moments(sums.of);
    for (int k = 0; k < moment_count; ++k) moments.of[k] = sum_of_lanes(sums.of[k]);
    if (tables.averages_weights()) {
      for (int first = 0; first < near.pair_count; first += width) {
        V t[4];
        fetch_source<Alloy>(tables, first, &Tables::Source::t, t);
        bonds_[first / width].add_weights(t, sums.weights);
      }
      for (int k = 0; k < weight_sum_count; ++k) moments.weights[k] = sum_of_lanes(sums.weights[k]);
    }
    return sum_of_lanes(pair_energy);
  }

  template <bool Alloy>
  void differentiate(const Tables& tables, const Moments<Real>& slopes) {
    for (int first = 0; first < near.pair_count; first += width) {
      V decay[4], t[4], g[3], by_density = slopes.of[0];
      fetch_source<Alloy>(tables, first, &Tables::Source::decay, decay);
      if (tables.averages_weights()) {
        fetch_source<Alloy>(tables, first, &Tables::Source::t, t);
        by_density += through_weights(slopes.weights, t);
      }
      bonds_[first / width].gradient(slopes.of, by_density, decay, g).store(by_log_screening_ + first);
      for (int v = 0; v < 3; ++v) g[v].store(direct_[v] + first);
    }
    for (int pair = 0; pair < near.pair_count; ++pair)
      gradient[near.pairs[pair]] = {direct_[0][pair], direct_[1][pair], direct_[2][pair], 0};
  }

  /// Calls visit(j, k, ij, ik, jk) with each triple's springs, as Screen defines them, for the energy.
  template <class Visit>
  POTENTIA_HOST_INLINE void for_each_spring(const Visit& visit) const {
    const Triple* triples = near.triples.data();
    const Screen<V>* screens = screens_.data();
    for (unsigned t = 0, end = near.triple_count; t < end; ++t) {
      const Screen<V>& screen = screens[t / width];
      const Real scale = by_log_screening_[triples[t].pair];
      visit(near.pairs[triples[t].pair], triples[t].k, scale * screen.ij[t % width], scale * screen.ik[t % width],
            scale * screen.jk[t % width]);
    }
  }

  std::vector<Screen<V>> screens_;
  // For each open pair. `direct_` is its gradient at constant screening by third atoms.
  const Record* cubics_[capacity];
  Real places_[capacity], screening_[capacity], by_log_screening_[capacity], direct_[3][capacity];
  Bond<V> bonds_[capacity / width];
};

}  // namespace potentia::detail::meam
