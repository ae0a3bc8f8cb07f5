// The near field of a leaf: the source nodes that were too near for M2L. Each target gets them by M2P, which evaluates
// a node's multipole series at the target, or by P2P, which sums pair by pair.
#pragma once

#include <potentia/gravity/exact_pairs.hpp>
#include <potentia/gravity/multipole/float_pairs.hpp>
#include <potentia/gravity/multipole/tuning.hpp>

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

struct NearCounts {
  Index coincident;  // pairs
  float work;        // for each target, in pairs
};

template <class Exec, class Mode>
class NearField {
  using Law = typename Mode::Law;
  using Series = typename Mode::Series;
  static constexpr int per_lane = vector_form<Exec> ? 8 : 1, exact_room = vector_form<Exec> ? 64 : warp_size<Exec>;
  static_assert(vector_form<Exec> || Work<Exec>::m2p <= JoinedRanges<Exec>::limit);

 public:
  struct Scratch {
    typename FloatP2P<Exec, Mode>::Scratch floats;
    ExactSource exact[exact_room];
    LeafSums sums;
  };

  KOKKOS_FORCEINLINE_FUNCTION NearField(const Warp<Exec>& warp, const SourceTree<Series>& sources,
                                        const TargetTree& targets, int index, const Group& group, Scratch& scratch)
      : warp_(warp),
        sources_(sources),
        targets_(targets),
        leaf_(targets.nodes(index)),
        home_(index),
        group_(group),
        scratch_(scratch),
        floats_(warp, group, targets.points, leaf_, targets.with_force, scratch.floats, scratch.sums) {}

  /// Adds the listed nodes to the sums in scratch.
  /// Each lane walks through one listed node and judges what it meets. The whole warp then does the sums.
  KOKKOS_FORCEINLINE_FUNCTION NearCounts run(const int* list, int count) {
    float work = 0;
    for (int first = 0; first < count; first += warp_.size) {
      int at = list[lesser(first + warp_.lane(), count - 1)];
      const int end = first + warp_.lane() < count ? sources_.nodes(at).next : at;
      for (bool goes_on = true; goes_on;) {
        const int index = greater(at, 0);
        const Node node = sources_.nodes(index);
        const Way judged = judge(index, node), way = at != end ? judged : Way::none;
        const auto ranges = [&](Way wanted) POTENTIA_INLINE_LAMBDA {
          return JoinedRanges<Exec>(warp_, {node.begin, way == wanted ? node.count : 0});
        };
        if (warp_.ballot(way == Way::p2p_doubles) != 0) {
          if (leaf_.count == 1)
            p2p_on_only_target(ranges(Way::p2p_doubles));
          else
            p2p_in_double(ranges(Way::p2p_doubles));
        }
        warp_.for_each_vote(way == Way::p2p_point,
                            [&](int lane) POTENTIA_INLINE_LAMBDA { p2p_from_point(warp_.from(lane, at)); });
        bool opens = way == Way::open;
        warp_.for_each_vote(way == Way::m2p, [&](int lane) POTENTIA_INLINE_LAMBDA {
          if (!m2p(warp_.from(lane, at)) && lane == warp_.lane()) opens = true;
        });
        work += static_cast<float>(opens ? 0 : work_of(way, node.count));
        if (at != end) at = opens ? node.first_child : node.next;
        goes_on = warp_.ballot(at != end) != 0;
        floats_.add(sources_.points, ranges(Way::p2p_floats), !goes_on && first + warp_.size >= count);
      }
    }
    if (leaf_.count == 1) {
      for (int k = 0; k < with_acceleration; ++k) {
        const double total = warp_.sum(only_sum_[k][0]);
        if (warp_.lane() == 0) scratch_.sums[k][0] += total;
      }
    }
    return {warp_.sum(coincident_), warp_.sum(work)};
  }

 private:
  enum class Way { none, p2p_floats, p2p_doubles, p2p_point, m2p, open };

  KOKKOS_FORCEINLINE_FUNCTION static int work_of(Way way, int sources) {
    if (way == Way::m2p) return Work<Exec>::m2p;
    return way == Way::p2p_floats ? sources : way == Way::p2p_doubles ? Work<Exec>::pair_in_double * sources : 0;
  }

  /// A node that has come without its particles acts through its series. If it has no children either, its sender has
  /// made sure that every target accepts that series.
  KOKKOS_FORCEINLINE_FUNCTION Way judge(int index, const Node& node) const {
    const Cell cell = sources_.cells(index), home = targets_.cells(home_);
    const double mass = sources_.multipoles(index).mass;
    double gap[3];
    for (int c = 0; c < 3; ++c) gap[c] = greater(greater(cell.low[c] - home.high[c], home.low[c] - cell.high[c]), 0.0);
    // Without an early return, a device reads the node, the cell and the mass together.
    const bool suits_floats = floats_.suit(home, cell, mass, gap);
    const Way as_leaf = suits_floats ? Way::p2p_floats : Way::p2p_doubles;
    const Way if_small = suits_floats ? Way::p2p_floats : Way::open;
    const bool is_bare = node.count == 0, suits_series = is_bare || node.count >= Work<Exec>::m2p;
    const Way as_branch = cell.is_point() ? Way::p2p_point : suits_series ? Way::m2p : if_small;
    return !(mass > 0) ? Way::none : node.children > 0 || is_bare ? as_branch : as_leaf;
  }

  /// Evaluates a node's series at each target, if the criterion accepts it for all of them.
  KOKKOS_FORCEINLINE_FUNCTION bool m2p(int index) {
    const Multipole& source = sources_.multipoles(index);
    float stored[Series::moments];
    sources_.moments.load(index, stored);
    Interaction e{};
    const auto accepts = [&](int t) POTENTIA_INLINE_LAMBDA {
      return is_accepted<Law>(group_.member(targets_.points, leaf_.begin + t), source, e);
    };
    for (int first = 0; first < leaf_.count; first += warp_.size)
      if (warp_.ballot(!accepts(lesser(first + warp_.lane(), leaf_.count - 1))) != 0) return false;
    for (int t = warp_.lane(); t < leaf_.count; t += warp_.size) {
      if (leaf_.count > warp_.size) accepts(t);
      float moment[Series::moments];
      unroll<Series::moments>([&](auto i) POTENTIA_INLINE_LAMBDA { moment[i.value] = stored[i.value]; });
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
  KOKKOS_FORCEINLINE_FUNCTION void p2p_from_point(int index) {
    const Node& node = sources_.nodes(index);
    const Cell& cell = sources_.cells(index);
    const Multipole& source = sources_.multipoles(index);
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
        if (targets_.counts_pairs(slot)) coincident_ += Index{source.massive} - (own > 0 ? 1 : 0);
        continue;
      }
      double sum[with_acceleration][1] = {};
      add_pair<Law>(sum, 0, source.mass - own, s2, dx, dy, dz);
      for (int k = 0; k < with_acceleration; ++k) scratch_.sums[k][t] += sum[k][0];
    }
    warp_.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION ExactSource source_at(int slot) const {
    const Points& from = sources_.points;
    return {{from.x[0][slot], from.x[1][slot], from.x[2][slot]}, from.masses[slot], from.soft(slot), from.index(slot)};
  }

  /// The last target fills the places that are left.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION ExactPairs<with_acceleration, N> targets_from(int first) const {
    ExactPairs<with_acceleration, N> exact;
    for (int t = 0; t < N; ++t) {
      const int slot = leaf_.begin + lesser(first + t, leaf_.count - 1);
      for (int c = 0; c < 3; ++c) exact.x[c][t] = targets_.points.x[c][slot];
      exact.soft[t] = targets_.points.soft(slot);
      exact.row[t] = targets_.row(slot);
    }
    return exact;
  }

  /// With the guards for a target that is one of the sources, or lies on one.
  KOKKOS_FORCEINLINE_FUNCTION void p2p_in_double(const JoinedRanges<Exec>& ranges) {
    const int count = ranges.count();
    for (int done = 0; done < count; done += exact_room) {
      int staged = 0;
      for (int j = done; j < lesser(done + exact_room, count); j += warp_.size) {
        const ExactSource source = source_at(ranges.slot(lesser(j + warp_.lane(), count - 1)));
        const bool counts = j + warp_.lane() < count && source.mass > 0;
        const int place = warp_.place(counts, staged);
        if (counts) scratch_.exact[place] = source;
      }
      warp_.barrier();
      for (int first = warp_.lane() * per_lane; first < leaf_.count; first += warp_.size * per_lane) {
        double sum[with_acceleration][per_lane] = {};
        Index hits[per_lane] = {};
        targets_from<per_lane>(first).template add<Law, true>(scratch_.exact, staged, sum, hits);
        for (int t = 0; t < per_lane && first + t < leaf_.count; ++t) {
          for (int k = 0; k < with_acceleration; ++k) scratch_.sums[k][first + t] += sum[k][t];
          if (hits[t] > 0 && targets_.counts_pairs(leaf_.begin + first + t)) coincident_ += hits[t];
        }
      }
      warp_.barrier();
    }
  }

  /// The same for a leaf of one target, with sources in each lane.
  KOKKOS_FORCEINLINE_FUNCTION void p2p_on_only_target(const JoinedRanges<Exec>& ranges) {
    constexpr int ahead = vector_form<Exec> ? 1 : 4;  // sources in flight for each lane
    const auto target = targets_from<1>(0);
    Index hits[1] = {};
    POTENTIA_UNROLL(1)
    for (int done = 0; done < ranges.count(); done += ahead * warp_.size) {
      ExactSource some[ahead];
      POTENTIA_UNROLL_ALL
      for (int k = 0; k < ahead; ++k) {
        const int j = done + k * warp_.size + warp_.lane();
        some[k] = source_at(ranges.slot(lesser(j, ranges.count() - 1)));
        // A source that does not count passes for the target itself, which is skipped.
        if (j >= ranges.count() || !(some[k].mass > 0)) some[k].row = target.row[0];
      }
      POTENTIA_UNROLL_ALL
      for (const ExactSource& source : some) target.template add<Law, true>(&source, 1, only_sum_, hits);
    }
    if (hits[0] > 0 && targets_.counts_pairs(leaf_.begin)) coincident_ += hits[0];
  }

  const Warp<Exec> warp_;
  const SourceTree<Series>& sources_;
  const TargetTree& targets_;
  const Node leaf_;
  const int home_;
  const Group& group_;
  Scratch& scratch_;
  FloatP2P<Exec, Mode> floats_;
  double only_sum_[with_acceleration][1] = {};
  Index coincident_ = 0;
};

}  // namespace potentia::detail::gravity
