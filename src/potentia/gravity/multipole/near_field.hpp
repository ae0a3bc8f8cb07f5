// Sums the source nodes that were too near for a leaf's local series, target by target.
#pragma once

#include <potentia/gravity/exact_pairs.hpp>
#include <potentia/gravity/multipole/float_pairs.hpp>

namespace potentia::detail::gravity {

/// The target tree, and how its points relate to the sources.
struct TargetTree : TreeView {
  Array<const int*> rows;  // for a list, the source that each target is
  TargetKind kind;
  bool with_force;
  bool with_energy;  // then only targets with mass count their coincident pairs

  /// The target's row among the sources, or -1.
  KOKKOS_FUNCTION Index row(int slot) const {
    if (kind == TargetKind::separate) return -1;
    return kind == TargetKind::listed ? rows(points.index(slot)) : points.index(slot);
  }
  KOKKOS_FUNCTION bool counts_pairs(int slot) const { return !with_energy || points.mass(slot) > 0; }
};

template <class Exec, class Mode>
class NearField {
  using Law = typename Mode::Law;
  using Series = typename Mode::Series;
  static constexpr int per_lane = on_host<Exec> ? 8 : 1, exact_room = on_host<Exec> ? 64 : warp_size<Exec>;
  using Exact = ExactPairs<with_acceleration, per_lane>;
  /// From this many particles on, a node's series is cheaper than its pairs.
  static constexpr int fewest_for_series = on_host<Exec> ? 256 : 64;

 public:
  struct Scratch {
    typename FloatPairs<Exec, Mode>::Scratch floats;
    typename Exact::Source exact[exact_room];
    LeafSums<Exec> sums;
  };

  KOKKOS_FORCEINLINE_FUNCTION NearField(const Warp<Exec>& warp, const SourceTree<Series>& sources,
                                        const TargetTree& targets, int index, const Group& group, Scratch& scratch)
      : warp_(warp),
        sources_(sources),
        targets_(targets),
        leaf_(targets.nodes(index)),
        home_(targets.cells(index)),
        group_(group),
        scratch_(scratch),
        floats_(warp, group, targets.points, leaf_, targets.with_force, scratch.floats, scratch.sums) {}

  /// Adds the listed nodes to the sums in scratch. Returns this lane's count of coincident pairs.
  KOKKOS_FORCEINLINE_FUNCTION Index run(const int* list, int count) {
    for (int i = 0; i < count; ++i) {
      const int end = sources_.nodes(list[i]).next;
      for (int at = list[i]; at != end;) {
        const Node node = sources_.nodes(at);
        at = add_whole(at, node) ? node.next : node.first_child;
      }
    }
    floats_.flush();
    return coincident_;
  }

 private:
  /// Returns false if the node's children must be added instead.
  KOKKOS_FORCEINLINE_FUNCTION bool add_whole(int index, const Node& node) {
    const Cell cell = sources_.cells(index);
    const Multipole& source = sources_.multipoles(index);
    if (!(source.mass > 0)) return true;
    if (node.children > 0) {
      if (!cell.is_point()) return node.count >= fewest_for_series && add_series(index, source);
      add_point(node, cell, source);
      return true;
    }
    double gap[3];
    for (int c = 0; c < 3; ++c) gap[c] = greater(greater(cell.low[c] - home_.high[c], home_.low[c] - cell.high[c]), 0.0);
    if (floats_.suit(home_, cell, source.mass, gap))
      floats_.add(sources_.points, node,
                  gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2] < greater(cell.high[3], home_.high[3]));
    else
      add_exactly(node);
    return true;
  }

  /// Evaluates a node's series at each target, if it will do for all of them.
  KOKKOS_FORCEINLINE_FUNCTION bool add_series(int index, const Multipole& source) {
    Encounter e{};
    const auto will_do = [&](int t) POTENTIA_INLINE_LAMBDA {
      return series_will_do<Law>(group_.member(targets_.points, leaf_.begin + t), source, e);
    };
    for (int first = 0; first < leaf_.count; first += warp_.size)
      if (warp_.ballot(!will_do(lesser(first + warp_.lane(), leaf_.count - 1))) != 0) return false;
    for (int t = warp_.lane(); t < leaf_.count; t += warp_.size) {
      will_do(t);
      float moment[Series::moments];
      sources_.moments.load(index, moment);
      Series::rescale(moment, e.source_radius);
      const typename Series::template Derivatives<float> derivatives(e.direction);
      unroll<with_acceleration>([&](auto k) POTENTIA_INLINE_LAMBDA {
        const double weight = k.value == 0 ? e.potential * group_.budget.potential : e.force * group_.force_unit;
        scratch_.sums[k.value][t] += weight * derivatives.template local<POTENTIA_CONSTANT(k)>(moment);
      });
    }
    warp_.barrier();
    return true;
  }

  /// Particles at one place, with one softening, act as a single mass. The sort is stable, so their rows ascend.
  KOKKOS_FORCEINLINE_FUNCTION void add_point(const Node& node, const Cell& cell, const Multipole& source) {
    const Points& points = targets_.points;
    const Index first_row = sources_.points.index(node.begin);
    const Index last_row = sources_.points.index(node.begin + node.count - 1);
    for (int t = warp_.lane(); t < leaf_.count; t += warp_.size) {
      const int slot = leaf_.begin + t;
      const double dx = cell.low[0] - points.x[0][slot], dy = cell.low[1] - points.x[1][slot];
      const double dz = cell.low[2] - points.x[2][slot], s2 = Law::s2(cell.low[3], points.soft(slot), dx, dy, dz);
      const Index row = targets_.row(slot);
      const bool is_member = dx == 0 && dy == 0 && dz == 0 && row >= first_row && row <= last_row;
      const double own = is_member ? points.mass(slot) : 0;
      if (s2 < smallest_s2) {
        if (targets_.counts_pairs(slot)) coincident_ += source.massive - (own > 0 ? 1 : 0);
        continue;
      }
      double sum[with_acceleration][1] = {};
      add_pair(sum, 0, Law::pull(source.mass - own, s2, dx, dy, dz), dx, dy, dz);
      for (int k = 0; k < with_acceleration; ++k) scratch_.sums[k][t] += sum[k][0];
    }
    warp_.barrier();
  }

  /// In double, and with the guards for a target that is one of the sources or lies on one.
  KOKKOS_FORCEINLINE_FUNCTION void add_exactly(const Node& node) {
    const Points& from = sources_.points;
    for (int done = 0; done < node.count; done += exact_room) {
      int staged = 0;
      for (int j = done; j < lesser(done + exact_room, node.count); j += warp_.size) {
        const int slot = node.begin + lesser(j + warp_.lane(), node.count - 1);
        const bool counts = j + warp_.lane() < node.count && from.masses[slot] > 0;
        const int place = warp_.place(counts, staged);
        if (counts)
          scratch_.exact[place] = {
              {from.x[0][slot], from.x[1][slot], from.x[2][slot]}, from.masses[slot], from.soft(slot), from.index(slot)};
      }
      warp_.barrier();
      for (int first = warp_.lane() * per_lane; first < leaf_.count; first += warp_.size * per_lane)
        sum_staged(first, staged);
      warp_.barrier();
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void sum_staged(int first, int staged) {
    const int count = lesser(per_lane, leaf_.count - first);
    Exact exact;
    for (int t = 0; t < per_lane; ++t) {
      const int slot = leaf_.begin + first + lesser(t, count - 1);
      for (int c = 0; c < 3; ++c) exact.x[c][t] = targets_.points.x[c][slot];
      exact.soft[t] = targets_.points.soft(slot);
      exact.row[t] = targets_.row(slot);
    }
    double sum[with_acceleration][per_lane] = {};
    Index hits[per_lane] = {};
    exact.template add<Law, true>(scratch_.exact, staged, sum, hits);
    for (int t = 0; t < per_lane; ++t) {
      if (t >= count) break;
      for (int k = 0; k < with_acceleration; ++k) scratch_.sums[k][first + t] += sum[k][t];
      if (hits[t] > 0 && targets_.counts_pairs(leaf_.begin + first + t)) coincident_ += hits[t];
    }
  }

  const Warp<Exec> warp_;
  const SourceTree<Series>& sources_;
  const TargetTree& targets_;
  const Node leaf_;
  const Cell home_;
  const Group& group_;
  Scratch& scratch_;
  FloatPairs<Exec, Mode> floats_;
  Index coincident_ = 0;
};

}  // namespace potentia::detail::gravity
