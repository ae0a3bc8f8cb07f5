// The downward pass. One warp takes one target node. It applies M2L to the source nodes that were too near for its
// parent, and adds the parent's local series by L2L. A branch then stores its series and near nodes for its children.
// A leaf evaluates the series at its targets (L2P), and adds the near field. Each sum has a fixed order.
#pragma once

#include <potentia/gravity/multipole/far_field.hpp>
#include <potentia/gravity/multipole/near_field.hpp>

namespace potentia::detail::gravity {

template <class Exec, class Mode>
struct DownwardPass {
  using Series = typename Mode::Series;
  using Far = FarField<Exec, Mode>;
  using Near = NearField<Exec, Mode>;
  using Local = double[Series::locals];
  /// Warps on a multiprocessor, which leaves each thread 168 registers, or 255 for four coordinates. With 64 lanes the
  /// kernel needs a whole SIMD unit's registers, and a compute unit has scratch for hardly more than these four warps.
  static constexpr int resident = warp_size<Exec> == 64 ? 4 : Series::axes == 3 ? 12 : 8;
  static_assert(leaf_room % warp_size<Exec> == 0, "l2p() writes whole warps of sums");

  struct Scratch {
    Local local;
    union {
      typename Far::Queue queue;
      typename Near::Scratch near;
    };
  };

  SourceTree<Series> sources;
  TargetTree targets;
  Span<const Strength> strengths;
  Strength allowance;  // the budget as a share of the strength
  double opening;      // as in Tuning
  int list_room;
  Span<int> lists;      // [branch][1 + list_room]: the count, and then the nodes
  Span<double> locals;  // [branch][term], in units of the branch's radius
  Span<FieldSum> sums;
  std::uint64_t* coincident;  // or null
  float* work;                // or null: what each node cost, in pairs
  bool on_branches;
  int first;  // the first branch, or the first node counted from the last

  void launch(const char* label, const Exec& exec, Index nodes) const;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    // The deepest leaves cost most, so they start first.
    const int turn = first + team.league_rank();
    const int index = on_branches ? targets.branches(turn) : static_cast<int>(length(targets.nodes)) - 1 - turn;
    const Node node = targets.nodes(index);
    if (!on_branches && node.children > 0) return;
    const Warp<Exec> warp(team);
    Scratch& scratch = team_scratch<Scratch>(team);
    int* const list = static_cast<int*>(team.team_shmem().get_shmem(sizeof(int) * list_room));
    const Group group(targets.cells(index), budget_of(strengths(index), allowance, targets.with_force));

    const int pending = take_parent_list(warp, node, list);
    const double least_opened = greater(opening * group.radius, smallest_radius);
    const int kept =
        Far(warp, sources, group, scratch.queue).run(list, list_room, pending, least_opened, scratch.local);
    if (work != nullptr && warp.lane() == 0) work[index] = static_cast<float>(scratch.queue.work);
    if (node.parent >= 0) l2l(warp, node.parent, group, scratch.local);
    const int* const near = list + list_room - kept;
    if (on_branches)
      store_for_children(warp, node, scratch.local, near, kept);
    else
      finish_leaf(warp, index, node, group, scratch, near, kept);
  }

  KOKKOS_FORCEINLINE_FUNCTION int take_parent_list(const Warp<Exec>& warp, const Node& node, int* list) const {
    int count = sources.grafted_root > 0 ? 2 : 1;
    if (node.parent >= 0) {
      const int* stored = &lists(Index{targets.nodes(node.parent).branch} * (1 + list_room));
      count = stored[0];
      for (int i = warp.lane(); i < count; i += warp.size) list[i] = stored[1 + i];
    } else if (warp.lane() == 0) {
      list[0] = 0, list[1] = sources.grafted_root;
    }
    warp.barrier();
    return count;
  }

  /// A series in units of `radius` around `centre`, moved to x.
  KOKKOS_FORCEINLINE_FUNCTION static void move_series(const double* series, const double (&centre)[4],
                                                      double per_radius, const double (&x)[4], Local& moved) {
    double d[4];
    for (int c = 0; c < 4; ++c) d[c] = (x[c] - centre[c]) * per_radius;
    d[3] *= per_radius / 2;
    unroll<Series::locals>([&](auto i) POTENTIA_INLINE_LAMBDA { moved[i.value] = series[i.value]; });
    Series::l2l(moved, d);
  }

  KOKKOS_FORCEINLINE_FUNCTION void l2l(const Warp<Exec>& warp, int parent, const Group& group, Local& local) const {
    if (warp.lane() == 0) {
      const Cell& cell = targets.cells(parent);
      const double centre[4] = {cell.centre(0), cell.centre(1), cell.centre(2), cell.centre(3)};
      Local moved;
      move_series(&locals(Index{targets.nodes(parent).branch} * Series::locals), centre, 1 / cell.radius, group.centre,
                  moved);
      Series::rescale(moved, group.radius / cell.radius);
      unroll<Series::locals>([&](auto i) POTENTIA_INLINE_LAMBDA { local[i.value] += moved[i.value]; });
    }
    warp.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void store_for_children(const Warp<Exec>& warp, const Node& node, const Local& local,
                                                      const int* near, int count) const {
    int* stored = &lists(Index{node.branch} * (1 + list_room));
    if (warp.lane() == 0) stored[0] = count;
    for (int i = warp.lane(); i < count; i += warp.size) stored[1 + i] = near[i];
    for (int i = warp.lane(); i < Series::locals; i += warp.size)
      locals(Index{node.branch} * Series::locals + i) = local[i];
  }

  /// Around a target, the series' first terms are the potential and the acceleration.
  KOKKOS_FORCEINLINE_FUNCTION void l2p(const Warp<Exec>& warp, const Node& node, const Group& group, const Local& local,
                                       LeafSums& total) const {
    const double per_radius = 1 / group.radius;
    for (int t = warp.lane(); t < ceil_div(node.count, warp.size) * warp.size; t += warp.size) {
      Local moved;
      move_series(local, group.centre, per_radius,
                  group.member(targets.points, node.begin + lesser(t, node.count - 1)).centre, moved);
      for (int k = 0; k < with_acceleration; ++k) total[k][t] = k == 0 ? moved[0] : moved[k] * per_radius;
    }
    warp.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish_leaf(const Warp<Exec>& warp, int index, const Node& node, const Group& group,
                                               Scratch& scratch, const int* near, int count) const {
    LeafSums& total = scratch.near.sums;
    l2p(warp, node, group, scratch.local, total);
    const NearCounts counts = Near(warp, sources, targets, index, group, scratch.near).run(near, count);
    const Index found = counts.coincident;
    warp.barrier();
    if (work != nullptr && warp.lane() == 0)
      work[index] += (counts.work + Work<Exec>::particle) * static_cast<float>(node.count);
    if (warp.lane() == 0 && found > 0 && coincident != nullptr)
      Kokkos::atomic_add(coincident, static_cast<std::uint64_t>(found));
    for (int t = warp.lane(); t < node.count; t += warp.size)
      sums(node.begin + t) = {{total[0][t], total[1][t], total[2][t], total[3][t]}};
  }
};

template <class Exec, class Mode>
void DownwardPass<Exec, Mode>::launch(const char* label, const Exec& exec, Index nodes) const {
  static_assert(!vector_form<Exec> || scratch_bytes<Scratch> + sizeof(int) * longest_near_list + 16 <= 32 << 10,
                "Kokkos 5 gives a host's team at most 32 KB of scratch");
  for_each_warp<resident>(label, exec, nodes, *this, scratch_bytes<Scratch> + sizeof(int) * list_room + 16);
}

// The kernel is slow to compile, so each mode has a source file of its own, in modes/.
#define POTENTIA_DESCENT(Exec, Mode) \
  template void DownwardPass<Exec, Mode>::launch(const char*, const Exec&, Index) const
#define POTENTIA_DESCENT_ELSEWHERE(Exec)        \
  extern POTENTIA_DESCENT(Exec, CommonPlummer); \
  extern POTENTIA_DESCENT(Exec, OwnPlummer);    \
  extern POTENTIA_DESCENT(Exec, AnySpline);
POTENTIA_FOR_EACH_SPACE(POTENTIA_DESCENT_ELSEWHERE)

}  // namespace potentia::detail::gravity
