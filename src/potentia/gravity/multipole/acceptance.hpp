// The acceptance criterion: whether a source node's multipole series is good enough for a group of targets.
#pragma once

#include <potentia/gravity/multipole/strength.hpp>

namespace potentia::detail::gravity {

/// The targets of a node, or a single one.
struct Group {
  double centre[4], radius;
  double softest;
  Strength budget;  // the error that each source node may cause
  /// Sums in float count in units of the budget, which keeps them in range.
  double force_unit, per_force_unit, per_potential_unit;

  KOKKOS_FUNCTION Group(const Cell& cell, Strength allowed)
      : centre{cell.centre(0), cell.centre(1), cell.centre(2), cell.centre(3)},
        radius(cell.radius),
        softest(cell.high[3]),
        budget{greater(allowed.potential, 0x1p-700), greater(allowed.acceleration, 0x1p-700)},
        force_unit(lesser(budget.acceleration, budget.potential / radius)),
        per_force_unit(1 / force_unit),
        per_potential_unit(1 / budget.potential) {}

  KOKKOS_FUNCTION Group member(const Points& points, int slot) const {
    Group one = *this;
    for (int c = 0; c < 3; ++c) one.centre[c] = points.x[c][slot];
    one.centre[3] = one.softest = points.soft(slot);
    one.radius = 0;
    return one;
  }
};

/// An accepted source node and its group of targets, in units of their softened distance s. M2L and M2P start from it.
struct Interaction {
  static constexpr int fields = 7;
  float direction[3];  // from the source to the group
  float group_radius, source_radius;
  float potential, force;  // m / s and m / s^2, in the group's units
};

/// Whether the error of the series is within the group's budget. If so, it fills in the interaction.
template <class Law>
KOKKOS_FORCEINLINE_FUNCTION bool is_accepted(const Group& group, const Multipole& source, Interaction& interaction) {
  constexpr int order = Multipole::order;
  double d[3], r2 = 0;
  for (int c = 0; c < 3; ++c) d[c] = source.offset(group.centre[c], c), r2 += d[c] * d[c];
  const double radii = group.radius + source.radius;
  if (r2 <= 1.1 * radii * radii + 0x1p-200) return false;
  const double s2 = Law::has_reach ? r2 : r2 + group.centre[3] + source.soft;
#if POTENTIA_DEVICE_CODE
  const double per_s = inverse_sqrt(s2), s = s2 * per_s;
#else
  const double s = sqrt(s2), per_s = 1 / s;
#endif
  if (Law::has_reach && (s - radii) * (s - radii) < greater(group.softest, source.soft)) return false;

  // The first terms left out are at most sum over n of (order choose n) |M_n| radius^(order - n) / s^order of the
  // potential, and order + 1 times that of the force. Later terms and the rounding of floats add to it.
  const auto t = static_cast<float>(group.radius * per_s), u = static_cast<float>(source.radius * per_s);
  float omitted = t, u_power = u;
  unroll<order - 1>([&](auto i) POTENTIA_INLINE_LAMBDA {
    constexpr int n = POTENTIA_CONSTANT(i) + 2, choose = factorial(order) / (factorial(n) * factorial(order - n));
    u_power *= u;
    omitted = omitted * t + choose * source.norm[n - 2] * u_power;
  });
  const double error = (omitted + 0x1p-22F) * source.mass * per_s, margin = 1 - t - u;
  if (error > margin * lesser(group.budget.potential, group.budget.acceleration * s * (1.0 / (order + 1))))
    return false;

  const double potential = source.mass * per_s;
  interaction = {{static_cast<float>(d[0] * per_s), static_cast<float>(d[1] * per_s), static_cast<float>(d[2] * per_s)},
                 t,
                 u,
                 static_cast<float>(potential * group.per_potential_unit),
                 static_cast<float>(potential * per_s * group.per_force_unit)};
  return true;
}

/// The source tree with its moments.
template <class Series>
struct SourceTree : TreeView {
  Span<const Multipole> multipoles;
  MomentTable<Series> moments;
  int grafted_root;  // as in Forest
};

}  // namespace potentia::detail::gravity
