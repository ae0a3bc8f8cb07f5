// A team holds one tile of targets in its threads' registers, and passes a share of the sources through scratch.
#pragma once

#include <potentia/gravity/direct/host_far_potentials.hpp>
#include <potentia/gravity/direct/ordering.hpp>
#include <potentia/gravity/exact_pairs.hpp>
#include <potentia/gravity/request.hpp>

namespace potentia::detail::gravity {

/// Many targets are Tiled: both sides are sorted into compact tiles of one size, whose boxes tell which loop a pair of
/// tiles needs. A few targets do not repay a sort; they go in small groups, in double, with every pair guarded.
template <class Exec, int Components, bool Tiled>
struct TeamShape {
  static constexpr int targets = vector_form<Exec> ? (Tiled ? 64 : 8) : (Tiled ? 256 : warp_size<Exec>);
  /// On a device. With 64 lanes, two targets with their jerks do not fit a thread's registers.
  static constexpr int tiled_per_thread = Components == with_potential                       ? 4
                                          : Components == with_jerk && warp_size<Exec> == 64 ? 1
                                                                                             : 2;
  static constexpr int per_thread = vector_form<Exec> ? targets : Tiled ? tiled_per_thread : 1;
  static constexpr int threads = targets / per_thread;
  static constexpr int sources = Tiled ? targets : 64;
};

struct SumArguments {
  Bodies targets;
  Order target_order, source_order;
  Span<const Body> sources;
  Span<const Tile> target_tiles, source_tiles;
  bool targets_are_sources;
  bool fast;
  bool energy;   // visit each pair of tiles once, and leave one number per team
  Index shares;  // teams per tile of targets
  Index first_team;
  Span<double> partial;  // [share][component][target], or [team] for the energy
  Span<std::uint64_t> coincident;
};

enum class Separation { touching, apart, far };

/// Beyond two radii, floats lose at most a factor of three to cancellation, and 2^-60 keeps 1 / s^3 in their range.
KOKKOS_INLINE_FUNCTION double far_distance2(const Tile& target) { return greater(4 * target.radius2, 0x1p-60); }

/// The errors of floats average out over many sources, but not if one outweighs all the rest.
KOKKOS_INLINE_FUNCTION bool dominates(const Tile& source, const Tile& target) {
  return 3 * source.heaviest > source.mass && source.heaviest > target.mass;
}

KOKKOS_INLINE_FUNCTION Separation separation(const Tile& target, const Tile& source) {
  double from_centre2 = 0;
  bool apart = false;
  for (int c = 0; c < 3; ++c) {
    const double gap = greater(fabs(source.centre[c] - target.centre[c]) - source.half[c], 0.0);
    from_centre2 += gap * gap;
    apart = apart || gap > target.half[c];
  }
  return from_centre2 >= far_distance2(target) ? Separation::far : apart ? Separation::apart : Separation::touching;
}

/// Whether some pair of the two tiles may lie within the spline's radius.
KOKKOS_INLINE_FUNCTION bool within_reach(const Tile& a, const Tile& b) {
  double gap2 = 0;
  for (int c = 0; c < 3; ++c) {
    const double gap = greater(fabs(a.centre[c] - b.centre[c]) - a.half[c] - b.half[c], 0.0);
    gap2 += gap * gap;
  }
  return gap2 < greater(a.softest, b.softest);
}

/// Some of a tile's sources: all of them, or on the host those listed.
struct SourceSet {
  Index tile, begin;
  int count;
  const std::uint8_t* listed = nullptr;
  KOKKOS_FORCEINLINE_FUNCTION Index operator[](int j) const { return begin + (listed != nullptr ? listed[j] : j); }
};

template <class Exec, class Law, int Components, bool Tiled>
struct TileSum : SumArguments {
  using Shape = TeamShape<Exec, Components, Tiled>;
  static constexpr int n = Shape::per_thread;
  using Exact = ExactPairs<Components, n>;
  static constexpr bool in_vectors = vector_form<Exec> && Tiled && Components == with_potential;
  using Far = std::conditional_t<in_vectors, HostFarPotentials<Law, n>, FarPairs<Law, Components, n, Shape::sources>>;
  using Totals = double[Components][n];
  /// Teams on a multiprocessor: at most 128 registers a thread, or 168 for the jerk.
  static constexpr int resident = greater((Components == with_jerk ? 384 : 512) / Shape::threads, 1);

  union Scratch {
    typename Exact::Source exact[Shape::sources];
    typename Far::Sources far;
  };

  KOKKOS_FORCEINLINE_FUNCTION static Index slot(const Team<Exec>& team, Index tile, int t) {
    return tile * Shape::targets + t * Shape::threads + team.team_rank();
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void accumulate(Totals& totals, double weight, const T (&sum)[Components][n]) {
    for (int k = 0; k < Components; ++k) {
      POTENTIA_SIMD
      for (int t = 0; t < n; ++t) totals[k][t] += weight * sum[k][t];
    }
  }

  /// For the energy, the smaller of two tiles is the target, since more sources are far from it.
  KOKKOS_FORCEINLINE_FUNCTION bool skips(Index tile, Index other) const {
    const double own = target_tiles(tile).radius2, radius2 = source_tiles(other).radius2;
    return energy && (radius2 < own || (radius2 == own && other < tile));
  }

  /// The sources that a team takes after those of the tile `other`, or else the last ones.
  KOKKOS_FORCEINLINE_FUNCTION const Body* upcoming(Index tile, Index other) const {
    const Index last = length(source_tiles) - 1;
    do other += shares;
    while (other < last && skips(tile, other));
    return &sources(greater<Index>(lesser(other * Shape::sources, length(sources) - Shape::sources), 0));
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_far(const Team<Exec>& team, Scratch& scratch, const Far& far, Index tile,
                                           const SourceSet& set, Totals& totals) const {
    const double* centre = target_tiles(tile).centre;
    // Masses relative to the tile's heaviest are in range, and exact if all are equal.
    const double heaviest = greater(source_tiles(set.tile).heaviest, DBL_MIN);
    const double per_heaviest = 1 / heaviest;
    const int padded = (set.count + Far::run - 1) / Far::run * Far::run;
    if constexpr (in_vectors) {
      Far::stage([&](int j) -> const Body& { return sources(set[j]); }, set.count, centre, per_heaviest, scratch.far);
    } else {
      for (int j = team.team_rank(); j < padded; j += Shape::threads) {
        const Body& body = sources(set[lesser(j, set.count - 1)]);
        Far::stage(body, centre, j < set.count ? body.mass * per_heaviest : 0, j, scratch.far);
      }
    }
    team.team_barrier();
    float sum[Components][n] = {};
    if constexpr (in_vectors)
      far.add(scratch.far, padded, upcoming(tile, set.tile), sum);
    else
      far.add(scratch.far, padded, sum);
    accumulate(totals, in_vectors ? heaviest * InverseRoot::scale : heaviest, sum);
    team.team_barrier();
  }

  /// Returns the number of coincident pairs.
  KOKKOS_FORCEINLINE_FUNCTION Index add_exact(const Team<Exec>& team, Scratch& scratch, const Exact& exact, Index tile,
                                              const SourceSet& set, bool guarded, Totals& totals) const {
    const int count = set.count;
    for (int j = team.team_rank(); j < count; j += Shape::threads)
      Exact::stage(sources(set[j]), source_order(set[j]), scratch.exact[j]);
    team.team_barrier();
    Totals sum = {};
    Index hits[n] = {};
    Index found = 0;
    if (!Tiled || guarded) {
      exact.template add<Law, true>(scratch.exact, count, sum, hits);
      for (int t = 0; t < n; ++t) found += slot(team, tile, t) < target_order.count ? hits[t] : 0;
    } else {
      exact.template add<BeyondReach<Law>, false>(scratch.exact, count, sum, hits);
    }
    // For the energy, a tile meets its own pairs twice and all others once. Its pairs are counted in halves.
    accumulate(totals, energy && set.tile == tile ? 0.5 : 1.0, sum);
    team.team_barrier();
    return energy && set.tile != tile ? 2 * found : found;
  }

  /// Moves the sources near a tile from `distant` to `near`. Most of a nearby tile's sources are still far enough for
  /// floats, and a single thread can tell them apart at little cost.
  template <class Lists>
  KOKKOS_FORCEINLINE_FUNCTION void keep_near(const Tile& home, Lists& lists, SourceSet& distant,
                                             SourceSet& near) const {
    int counts[2] = {0, 0};
    for (int j = 0; j < distant.count; ++j) {
      const Body& body = sources(distant.begin + j);
      double r2 = 0;
      for (int c = 0; c < 3; ++c) r2 += (body.x[c] - home.centre[c]) * (body.x[c] - home.centre[c]);
      const int side = r2 >= far_distance2(home) ? 1 : 0;
      lists[side][counts[side]++] = static_cast<std::uint8_t>(j);
    }
    near = {near.tile, near.begin, counts[0], lists[0]};
    distant = {near.tile, near.begin, counts[1], lists[1]};
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const Team<Exec>& team, Index rank, const Totals& totals) const {
    const Index tile = rank / shares;
    double own = 0;
    POTENTIA_UNROLL(4)
    for (int t = 0; t < n; ++t) {
      const Index i = slot(team, tile, t);
      if (i >= target_order.count) continue;
      if (energy)
        own += sources(i).mass * totals[0][t];
      else
        for (int k = 0; k < Components; ++k)
          partial((rank % shares * Components + k) * target_order.count + i) = totals[k][t];
    }
    if (Components == with_potential && Tiled && energy) {
      double total = 0;
      Kokkos::parallel_reduce(
          Kokkos::TeamThreadRange(team, Shape::threads), [&](int, double& sum) { sum += own; }, total);
      if (team.team_rank() == 0) partial(rank) = total;
    }
  }

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Index rank = first_team + team.league_rank();
    const Index tile = rank / shares;
    Scratch& scratch = team_scratch<Scratch>(team);

    Exact exact;
    Far far;
    POTENTIA_UNROLL(4)
    for (int t = 0; t < n; ++t) {
      const Index i = target_order(lesser(slot(team, tile, t), target_order.count - 1));
      const Body body = targets(i);
      for (int c = 0; c < 3; ++c) exact.x[c][t] = body.x[c], exact.v[c][t] = body.v[c];
      exact.soft[t] = body.soft;
      exact.row[t] = targets_are_sources ? targets.row(i) : -1;
      if constexpr (Tiled) far.set_target(t, body, target_tiles(tile).centre);
    }

    Totals totals = {};
    Index found = 0;
    for (Index other = rank % shares; other * Shape::sources < length(sources); other += shares) {
      SourceSet set{other, other * Shape::sources, 0};
      set.count = static_cast<int>(lesser<Index>(Shape::sources, length(sources) - set.begin));
      Separation how = Separation::touching;
      [[maybe_unused]] std::uint8_t lists[2][vector_form<Exec> ? Shape::sources : 1];
      if constexpr (Tiled) {
        if (skips(tile, other)) continue;
        const Tile& home = target_tiles(tile);
        const bool softened = Law::has_reach && within_reach(home, source_tiles(other));
        if (!softened) how = separation(home, source_tiles(other));
        if (fast && !softened && (vector_form<Exec> || how == Separation::far) &&
            !dominates(source_tiles(other), home)) {
          SourceSet distant = set;
          set.count = 0;
          if constexpr (vector_form<Exec>)
            if (how != Separation::far) keep_near(home, lists, distant, set);
          add_far(team, scratch, far, tile, distant, totals);
          if (set.count == 0) continue;
        }
      }
      found += add_exact(team, scratch, exact, tile, set, how == Separation::touching, totals);
    }
    if (found > 0) Kokkos::atomic_add(&coincident(0), static_cast<std::uint64_t>(found));
    store(team, rank, totals);
  }
};

/// Adds up each target's shares, restores the units and the caller's order.
template <class Exec, int Components>
struct CollectField {
  static constexpr int lanes = warp_size<Exec>;
  static constexpr int threads = vector_form<Exec> ? 1 : 4;
  static constexpr int per_thread = vector_form<Exec> ? 256 : 1;
  Span<const double> partial;
  Order order;
  Index shares;
  Output out;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    using Total = Sums<double, Components>;
    const Index begin = (Index{team.league_rank()} * threads + team.team_rank()) * per_thread;
    for (Index i = begin; i < lesser(begin + per_thread, order.count); ++i) {
      Total total;
      Kokkos::parallel_reduce(
          Kokkos::ThreadVectorRange(team, shares),
          [&](Index share, Total& sum) {
            for (int k = 0; k < Components; ++k) sum[k] += partial((share * Components + k) * order.count + i);
          },
          Merge<Total>(total));
      Kokkos::single(Kokkos::PerThread(team), [&] { out.write(order(i), total.value); });
    }
  }
};

struct CollectEnergy {
  Span<const double> partial;
  KOKKOS_FUNCTION void operator()(Index team, Sums<double, 1>& sum) const { sum[0] += partial(team); }
};

}  // namespace potentia::detail::gravity
