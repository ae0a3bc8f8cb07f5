// How strong the field is in each target node. Errors are allowed in proportion to that, as in Dehnen (2014),
// Comput. Astrophys. Cosmol. 1, 1.
#pragma once

#include <potentia/gravity/multipole/moments.hpp>

namespace potentia::detail::gravity {

/// The sizes of a potential and an acceleration, or of their errors.
struct alignas(16) Strength {
  double potential, acceleration;
};

/// The error that each source node may cause. `allowance` is its share of the strength.
KOKKOS_INLINE_FUNCTION Strength budget_of(Strength strength, Strength allowance, bool with_force) {
  return {allowance.potential * strength.potential,
          with_force ? allowance.acceleration * strength.acceleration : 0x1p700};
}

/// A target's sums: the potential without its sign, and the acceleration.
using FieldSum = Packet<double, 4>;

/// The length of a vector whose square might overflow.
KOKKOS_INLINE_FUNCTION double magnitude(double x, double y, double z) {
  const double largest = greater(fabs(x), greater(fabs(y), fabs(z)));
  const double scale = largest > 0x1p400 ? 0x1p-500 : largest < 0x1p-400 ? 0x1p500 : 1;
  x *= scale, y *= scale, z *= scale;
  return sqrt(x * x + y * y + z * z) * (largest > 0x1p400 ? 0x1p500 : largest < 0x1p-400 ? 0x1p-500 : 1);
}

/// The sizes that a target's errors are relative to: those of its own potential and acceleration, with a floor.
struct ErrorScale {
  double least_acceleration;

  KOKKOS_FUNCTION Strength operator()(const FieldSum& sum) const {
    return {greater(fabs(sum[0]), DBL_MIN),
            greater(magnitude(sum[1], sum[2], sum[3]), greater(least_acceleration, DBL_MIN))};
  }
};

/// (a / b)^2 for a positive b, but at most 2^24.
KOKKOS_INLINE_FUNCTION double ratio2(double a, double b) {
  const double ratio = lesser(a, 0x1p12 * b) / b;
  return ratio * ratio;
}

/// A branch takes the least of its children.
struct WeakestChild {
  Span<Strength> strengths;

  KOKKOS_FUNCTION void branch(int index, const Node& node) const {
    Strength least = strengths(node.first_child);
    for (int k = 1; k < node.children; ++k) {
      const Strength child = strengths(node.first_child + k);
      least = {lesser(least.potential, child.potential), lesser(least.acceleration, child.acceleration)};
    }
    strengths(index) = least;
  }
};

/// Whether the guess opens a source node. Both lengths are squared.
KOKKOS_INLINE_FUNCTION bool is_too_near_to_guess(double radius2, double distance2) { return radius2 > 0.8 * distance2; }

/// A first guess, from a coarse sum of point masses at the middle of each leaf. One warp takes one leaf.
template <class Exec>
struct GuessStrength {
  /// The source nodes that are still to be tried. Above `crowded` of them one lane works alone, which adds at most
  /// seven for each level of the tree.
  static constexpr int crowded = 256, room = crowded + 7 * (warp_size<Exec> + most_levels);
  using Pending = int[room];

  Span<const Node> target_nodes;
  Span<const Cell> targets;
  Span<const Node> nodes;
  Span<const Multipole> multipoles;
  int grafted_root;  // as in Forest
  bool spline;
  Span<Strength> strengths;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const int index = team.league_rank();
    if (target_nodes(index).children > 0) return;
    const Warp<Exec> warp(team);
    const Cell cell = targets(index);
    Pending& list = team_scratch<Pending>(team);
    if (warp.lane() == 0) list[0] = 0, list[1] = grafted_root;
    double potential = 0, acceleration[3] = {}, force_sizes = 0;
    for (int pending = grafted_root > 0 ? 2 : 1; pending > 0;) {
      warp.barrier();
      const int taken = pending > crowded ? 1 : lesser(pending, warp.size);
      pending -= taken;
      const int at = list[pending + lesser(warp.lane(), taken - 1)];
      warp.barrier();
      const int first_child = nodes(at).first_child, children = nodes(at).children;
      const Multipole& source = multipoles(at);
      double d[3], r2 = 0;
      for (int c = 0; c < 3; ++c) d[c] = source.centre[c] - cell.centre(c), r2 += d[c] * d[c];
      const double size2 = source.radius * source.radius;
      const double s2 = r2 + cell.radius * cell.radius +
                        (spline ? greater(source.soft, cell.high[3]) / 4 : source.soft + cell.high[3]);
      const bool counts = warp.lane() < taken && source.mass > 0;
      const bool divides = children > 0 && source.radius > smallest_radius;
      const int opened = counts && divides && is_too_near_to_guess(size2, s2) ? children : 0;
      const int first = warp.places(opened, pending);
      for (int k = 0; k < opened; ++k) list[first + k] = first_child + k;
      // The leaf's own mass is left out, since a heavy particle does not feel itself.
      if (!counts || opened > 0 || (r2 <= size2 && !divides)) continue;
      const double inverse = inverse_sqrt(s2), term = source.mass * inverse;
      potential += term;
      force_sizes += term * inverse;
      for (int c = 0; c < 3; ++c) acceleration[c] += term * inverse * (inverse * d[c]);
    }
    potential = warp.sum(potential), force_sizes = warp.sum(force_sizes);
    for (double& component : acceleration) component = warp.sum(component);
    // The sum is too coarse to tell how well the forces cancel.
    const double force = greater(magnitude(acceleration[0], acceleration[1], acceleration[2]), 0.03 * force_sizes);
    if (warp.lane() == 0) strengths(index) = {potential, force};
  }
};

/// Corrects each leaf's assumed strength from a finished sum. It is lowered until (assumed / true)^2 has a mean of at
/// most one over the leaf's targets.
struct CorrectStrength : WeakestChild {
  Span<const FieldSum> sums;
  ErrorScale error_scale;

  KOKKOS_FUNCTION void leaf(int index, const Node& node) const {
    Strength least = strengths(index), spread{0, 0};
    for (int slot = node.begin; slot < node.begin + node.count; ++slot) {
      const Strength own = error_scale(sums(slot));
      least = {lesser(least.potential, own.potential), lesser(least.acceleration, own.acceleration)};
    }
    for (int slot = node.begin; slot < node.begin + node.count; ++slot) {
      const Strength own = error_scale(sums(slot));
      spread.potential += ratio2(least.potential, own.potential) / node.count;
      spread.acceleration += ratio2(least.acceleration, own.acceleration) / node.count;
    }
    const auto lower = [&](double& strength, double weakest, double mean2) {
      strength = lesser(strength, weakest / sqrt(greater(mean2, 1.0 / node.count)));
    };
    lower(strengths(index).potential, least.potential, spread.potential);
    lower(strengths(index).acceleration, least.acceleration, spread.acceleration);
  }
};

}  // namespace potentia::detail::gravity
