// The field of resident sources on a block of targets, with each target's nearest source.
#pragma once

#include <potentia/gravity/resident/block.hpp>

namespace potentia::detail::gravity {

/// Calls deliver(slot, field) for each target, with a warp for each.
template <class Exec, class Deliver>
struct DeliverBlock {
  static constexpr int warps = 4;
  BlockResult result;
  Deliver deliver;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    finish(team.league_rank() * warps + team.team_rank() / warp_size<Exec>, Warp<Exec>(team).lane());
  }
  KOKKOS_FUNCTION void operator()(Index slot) const { finish(static_cast<int>(slot), 0); }

  KOKKOS_FORCEINLINE_FUNCTION void finish(int slot, int lane) const {
    if (slot >= result.plan->size.count) return;
    const TargetField field = result.total<Exec>(lane, slot, result.plan->slices);
    if (lane == 0) deliver(slot, field);
  }
};

/// The simplest `deliver`.
struct KeepField {
  TargetField* fields;
  KOKKOS_FUNCTION void operator()(int slot, const TargetField& field) const { fields[slot] = field; }
};

template <class Exec>
class BlockSum {
 public:
  explicit BlockSum(const GravityOptions& options)
      : is_spline_(options.kernel == GravityKernel::spline), is_fast_(options.precision == GravityPrecision::fast) {}

  /// Queues the sum. The result holds until the next call.
  BlockResult start(const Exec& exec, const MovingSources& sources, const PairUnits& units, const Block& block);

  /// Queues the sum of a block whose size the host knows, and then deliver(slot, field) for each target.
  template <class Deliver>
  void run(const Exec& exec, const MovingSources& sources, const PairUnits& units, const Block& block,
           const Deliver& deliver) {
    const int count = block.size.count;
    if (count == 0) return;
    const BlockResult result = start(exec, sources, units, block);
    using Kernel = DeliverBlock<Exec, Deliver>;
    const char* label = "potentia::gravity::resident::deliver";
    if constexpr (vector_form<Exec>)
      for_each_unless_few(label, exec, count, Kernel{result, deliver});
    else
      for_each_team<Kernel::warps * warp_size<Exec>>(label, exec, ceil_div(count, Kernel::warps),
                                                     Kernel{result, deliver});
  }

 private:
  template <class Law, class Real>
  BlockResult launch(const Exec& exec, BlockTask task);

  bool is_spline_, is_fast_;
  Buffer<Exec, BlockPlan> plan_{"potentia::gravity::block_plan"};
  Buffer<Exec, SliceSum> partials_{"potentia::gravity::partial_sums"};
};

}  // namespace potentia::detail::gravity
