// A block's sum in the vector form. A thread predicts a tile of sources into its cache, and passes each of its targets
// over the tile.
#pragma once

#include <potentia/gravity/resident/source_tile.hpp>

#include <algorithm>

namespace potentia::detail::gravity {

struct VectorLayout {
  static constexpr int most_group = 256;

  /// It makes about 64 items, whatever the number of threads, so that this number does not change the sums.
  static BlockPlan plan(BlockSize size, int sources) {
    constexpr int items = 64;
    const int tiles = greater(static_cast<int>(ceil_div(sources, host_tile)), 1);
    const int group = static_cast<int>(std::clamp<Index>(Index{size.count} * tiles / 8, 32, most_group));
    const int groups = static_cast<int>(ceil_div(size.count, group));
    const int even_group = groups > 0 ? static_cast<int>(ceil_div(size.count, groups)) : 1;
    return {size, even_group, groups, std::clamp(items / greater(groups, 1), 1, tiles), tiles};
  }
};

template <class Law, class Real>
struct VectorSum : BlockTask {
  using Pairs = MovingPairs<Law, Real>;

  BlockPlan plan;

  KOKKOS_FUNCTION void operator()([[maybe_unused]] Index item) const {
#if !POTENTIA_DEVICE_CODE
    sum_item(static_cast<int>(item) % plan.groups, static_cast<int>(item) / plan.groups);
#endif
  }

#if !POTENTIA_DEVICE_CODE
  void sum_item(int group, int slice) const {
    const int first = group * plan.group, count = lesser(plan.group, plan.size.count - first);
    const auto total = [&](int t) -> SliceSum& { return result.partials[Index{first + t} * plan.slices + slice]; };
    Staged<Real> targets[VectorLayout::most_group];
    for (int t = 0; t < count; ++t) {
      targets[t] = Pairs::stage_target(block.target(sources, first + t, plan.size.time), result.units);
      total(t) = {};
    }

    SourceTile<Law, Real> tile;
    const int end = lesser(plan.first_tile(slice + 1) * host_tile, sources.count);
    for (int begin = plan.first_tile(slice) * host_tile; begin < end; begin += host_tile) {
      const bool is_held = tile.predict(*this, plan.size.time, begin);
      for (int t = 0; t < count; ++t)
        if (!is_held || !tile.add_to(targets[t], total(t)))
          Pairs::add_in_double(*this, first + t, plan.size.time, begin, begin + host_tile, 1, total(t));
    }
  }
#endif
};

}  // namespace potentia::detail::gravity
