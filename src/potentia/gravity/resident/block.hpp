// A block is a set of targets that get their field at one time. Its sum is cut into items: a group of targets against a
// slice of the sources. So a few targets fill the machine as well as many.
#pragma once

#include <potentia/core/warp.hpp>
#include <potentia/gravity/resident/moving_sources.hpp>

namespace potentia::detail::gravity {

struct BlockSize {
  int count;
  double time;
};

/// The targets are `points`, or else the sources that `listed` names.
struct Block {
  BlockSize size;
  const MovingPoint* points = nullptr;
  const int* listed = nullptr;
  /// If this is set, a kernel has chosen the block, and `size` holds bounds: the most targets, and the last time at
  /// which there is anything to do.
  const BlockSize* chosen = nullptr;
  double source_share = 1;  // 2 if the targets add no Plummer softening of their own

  KOKKOS_FORCEINLINE_FUNCTION BlockSize actual_size() const {
    if (chosen == nullptr) return size;
    const BlockSize next = *chosen;
    return {next.time <= size.time ? next.count : 0, next.time};
  }

  KOKKOS_FORCEINLINE_FUNCTION MovingPoint target(const MovingSources& sources, int slot, double time) const {
    return points != nullptr ? points[slot] : sources.predicted(sources.load(listed[slot]), time);
  }
};

/// How a block is cut. It depends on the numbers of targets and sources alone, so a target's place in its block does
/// not change its sum.
struct BlockPlan {
  BlockSize size;
  int group;  // targets in an item
  int groups, slices, tiles;

  KOKKOS_FUNCTION int items() const { return groups * slices; }
  /// A slice is a run of whole tiles of sources.
  KOKKOS_FUNCTION int first_tile(int slice) const { return static_cast<int>(Index{slice} * tiles / slices); }
};

/// What some sources do to one target, in scaled units.
struct alignas(16) SliceSum {
  double value[with_jerk] = {};
  double nearest_r2 = DBL_MAX;
  int nearest = -1;  // a label

  KOKKOS_FORCEINLINE_FUNCTION bool has_nearest() const { return nearest_r2 < DBL_MAX; }

  KOKKOS_FORCEINLINE_FUNCTION void meet(double r2, int label) {
    if (r2 < nearest_r2 || (r2 == nearest_r2 && label < nearest)) nearest_r2 = r2, nearest = label;
  }

  KOKKOS_FORCEINLINE_FUNCTION void merge(const SliceSum& other) {
    for (int k = 0; k < with_jerk; ++k) value[k] += other.value[k];
    meet(other.nearest_r2, other.nearest);
  }

  /// Leaves the total of each run of `lanes` lanes in its first lane. Runs are rounded up to a power of two.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void merge_lanes(int lane, int lanes) {
    for (int bit = 1; bit < lesser(lanes, warp_size<Exec>); bit *= 2) {
      for (double& part : value) part += Warp<Exec>::from(lane ^ bit, part);
      const double r2 = Warp<Exec>::from(lane ^ bit, nearest_r2);
      meet(r2, Warp<Exec>::from(lane ^ bit, nearest));
    }
  }
};

/// A target's field, in the caller's units.
struct TargetField {
  double potential, acceleration[3], jerk[3];
  double distance;  // of the nearest source, or infinity
  int nearest;      // its label, or -1
};

/// What the sum of a block leaves for the kernel that follows it.
struct BlockResult {
  BlockPlan* plan;
  SliceSum* partials;  // [target][slice]
  PairUnits units;

  /// A whole warp calls this, and its first lane gets the result.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION TargetField total(int lane, int slot, int slices) const {
    SliceSum sum;
    for (int s = lane; s < slices; s += warp_size<Exec>) sum.merge(partials[Index{slot} * slices + s]);
    sum.merge_lanes<Exec>(lane, slices);
    TargetField field{units.factors[0].times(-sum.value[0]), {}, {}, HUGE_VAL, sum.nearest};
    if (sum.has_nearest()) field.distance = sqrt(sum.nearest_r2) / units.per_length;
    for (int c = 0; c < 3; ++c) {
      field.acceleration[c] = units.factors[1].times(sum.value[1 + c]);
      field.jerk[c] = units.factors[2].times(sum.value[4 + c]);
    }
    return field;
  }
};

/// The arguments of the kernels that sum a block.
struct BlockTask {
  MovingSources sources;
  Block block;
  BlockResult result;
};

}  // namespace potentia::detail::gravity
