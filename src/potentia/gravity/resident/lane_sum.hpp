// A block's sum in the lane form. A team predicts a tile of sources into scratch. Each thread holds two targets, and
// shares them with `phases` neighbours, which take different sources.
#pragma once

#include <potentia/gravity/resident/moving_pairs.hpp>

namespace potentia::detail::gravity {

/// The launch is the same for every block, since the host may not know its size. Teams take the items in turn.
template <class Exec>
struct LaneLayout {
  static constexpr int threads = 128, tile = threads, per_thread = 2, resident = 3;
  static constexpr int least_group = per_thread * threads / 32, most_group = 128, most_rounds = 8;

  static int teams(const Exec& exec) { return resident * greater(multiprocessors(exec), 1); }

  KOKKOS_FUNCTION static BlockPlan plan(BlockSize size, int sources, int teams) {
    const auto parts = [](int count, int each) { return (count + each - 1) / each; };
    BlockPlan plan{size, least_group, parts(size.count, least_group), 0, greater(parts(sources, tile), 1)};
    if (size.count == 0) return plan;
    while (plan.group < most_group && plan.groups > 1 && Index{plan.groups} * plan.tiles > teams)
      plan.group *= 2, plan.groups = (plan.groups + 1) / 2;
    // The items come to just under a whole number of rounds. With 16 slices, few teams idle in the last one.
    const int rounds = lesser(parts(16 * plan.groups, teams), +most_rounds);
    plan.slices = greater(lesser(rounds * teams / plan.groups, plan.tiles), 1);
    return plan;
  }

  /// Bounds over all blocks of up to `count` targets.
  static Index most_items(Index count, Index sources) {
    return ceil_div(count, least_group) * greater<Index>(ceil_div(sources, tile), 1);
  }
  static Index most_partials(Index count, Index sources, Index teams) {
    return lesser(count * greater<Index>(ceil_div(sources, tile), 1), greater(count, teams * most_rounds * most_group));
  }
};

template <class Exec, class Law, class Real>
struct LaneSum : BlockTask {
  using Layout = LaneLayout<Exec>;
  using Pairs = MovingPairs<Law, Real>;
  static constexpr int tile = Layout::tile, per_thread = Layout::per_thread, warps = Layout::threads / warp_size<Exec>;

  struct Scratch {
    Staged<Real> source[tile];
    int strays[warps];  // whether a warp staged a source that the units do not hold
  };

  int teams, launched;  // the plan's, and those that this launch has

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const BlockPlan plan = Layout::plan(block.actual_size(), sources.count, teams);
    if (team.league_rank() == 0 && team.team_rank() == 0) *result.plan = plan;
    Scratch& scratch = team_scratch<Scratch>(team);
    for (int item = team.league_rank(); item < plan.items(); item += launched)
      sum_item(team, scratch, plan, item % plan.groups, item / plan.groups);
  }

  KOKKOS_FORCEINLINE_FUNCTION void sum_item(const Team<Exec>& team, Scratch& scratch, const BlockPlan& plan, int group,
                                            int slice) const {
    const int thread = team.team_rank(), lane = thread % warp_size<Exec>, count = plan.size.count;
    const int shift = lowest_bit(static_cast<unsigned>(per_thread * Layout::threads / plan.group));
    const int phases = 1 << shift, phase = thread & (phases - 1);
    const int first = group * plan.group + per_thread * (thread >> shift);
    const bool warp_works = group * plan.group + per_thread * ((thread - lane) >> shift) < count;

    Staged<Real> target[per_thread];
    SliceSum total[per_thread];
    POTENTIA_UNROLL_ALL
    for (int t = 0; t < per_thread; ++t)
      target[t] =
          Pairs::stage_target(block.target(sources, lesser(first + t, count - 1), plan.size.time), result.units);

    const int end = plan.first_tile(slice + 1) * tile;
    for (int begin = plan.first_tile(slice) * tile; begin < end; begin += tile) {
      const bool has_strays = stage_tile(team, scratch, begin, plan.size.time);
      if (!warp_works) continue;
      typename Pairs::template Sums<Real> sums[per_thread];
      const Staged<Real>* source = scratch.source + phase;
      POTENTIA_UNROLL(1)
      for (int j = 0; j < tile; j += 4 * phases) {
        POTENTIA_UNROLL(Law::has_reach ? 1 : 4)
        for (int k = 0; k < 4; ++k, source += phases) {
          const Staged<Real> s = *source;
          POTENTIA_UNROLL_ALL
          for (int t = 0; t < per_thread; ++t) {
            const bool is_own = Pairs::label_of(s.label) == Pairs::label_of(target[t].label);
            const auto pair = sums[t].separate(target[t], s, Pairs::combined(s.soft, target[t].soft), is_own);
            sums[t].add(target[t], s, is_own ? 0 : s.mass, pair);
          }
        }
      }
      POTENTIA_UNROLL_ALL
      for (int t = 0; t < per_thread; ++t) {
        if (has_strays || sums[t].nearest_r2 < target[t].mass) {
          Pairs::add_in_double(*this, lesser(first + t, count - 1), plan.size.time, begin + phase, begin + tile, phases,
                               total[t]);
          continue;
        }
        for (int k = 0; k < with_jerk; ++k) total[t].value[k] += sums[t].value[k][0];
        if (sums[t].nearest_r2 < sums[t].none) total[t].meet(sums[t].nearest_r2, Pairs::label_of(sums[t].nearest));
      }
    }

    if (!warp_works) return;
    POTENTIA_UNROLL_ALL
    for (int t = 0; t < per_thread; ++t) {
      total[t].template merge_lanes<Exec>(lane, phases);
      if (phase == 0 && first + t < count) result.partials[Index{first + t} * plan.slices + slice] = total[t];
    }
  }

  /// Returns whether the tile has a source that the units do not hold.
  KOKKOS_FORCEINLINE_FUNCTION bool stage_tile(const Team<Exec>& team, Scratch& scratch, int begin, double time) const {
    const int thread = team.team_rank();
    Staged<Real> staged = Staged<Real>::nothing();
    bool is_stray = false;
    if (begin + thread < sources.count) {
      const Orbit source = sources.load(begin + thread);
      const MovingPoint point = sources.predicted(source, time);
      is_stray = !result.units.hold(point, source.mass);
      if (!is_stray && source.mass >= 0) staged = Pairs::stage(point, source.mass, block.source_share, result.units);
    }
    const bool warp_has_strays = Warp<Exec>::ballot(is_stray) != 0;
    team.team_barrier();
    scratch.source[thread] = staged;
    if (thread % warp_size<Exec> == 0) scratch.strays[thread / warp_size<Exec>] = warp_has_strays ? 1 : 0;
    team.team_barrier();
    int strays = 0;
    for (const int found : scratch.strays) strays |= found;
    return strays != 0;
  }
};

}  // namespace potentia::detail::gravity
