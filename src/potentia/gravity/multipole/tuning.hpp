// The numbers that set the multipole method's speed. None of them decides whether a sum passes its audit.
#pragma once

#include <potentia/gravity/multipole/tree.hpp>

namespace potentia::detail::gravity {

inline constexpr int longest_near_list = 2048;

/// What the parts of a sum cost, in pairs of floats. Ranks divide the particles by these counts, since times would
/// make the results differ from run to run.
template <class Exec>
struct Work {
  static constexpr int pair_in_double = 4;
  static constexpr int m2l = vector_form<Exec> ? 100 : 50;
  /// On one target. So from this many particles on, a node's series is cheaper than its pairs.
  static constexpr int m2p = vector_form<Exec> ? 256 : 64;
  static constexpr int particle = 600;  // sorting it, its moments and L2P
};

template <class Exec>
struct Tuning {
  double tolerance;

  /// Here most of the time goes into pairs.
  bool is_fine() const { return tolerance < 1e-4; }

  /// Smaller leaves have fewer near pairs, and give a device more warps to fill it with.
  int leaf_size(Index particles) const {
    return is_fine() || (!on_host<Exec> && particles < 1 << 18) ? 32 : leaf_capacity;
  }

  /// The places for a node's near source nodes.
  int list_room() const { return tolerance >= 5e-5 ? 1024 : longest_near_list; }

  /// A source node that is too near is opened if its radius is above this many of the target node's. Smaller ones are
  /// left to the target's children, or its particles. Opening those would cost accuracy: each part passes the criterion
  /// alone, but the local series cuts off the same terms of all parts, so that their errors add up in step.
  double branch_opening() const { return opens_early() ? 1 : 1.5; }
  double leaf_opening() const { return opens_early() ? 0.8 : 1.1 * std::pow(greater(1e-5 / tolerance, 1.0), 0.09); }

  /// The share of the field's strength that each source node's error may reach, in units of the passing error. It is
  /// fitted so that a Plummer sphere passes at once. A finer tolerance means more nodes, whose errors add up, so each
  /// gets a smaller share.
  double allowance() const { return lesser(3.3 * std::pow(tolerance / 3e-4, is_fine() ? 0.28 : 0.46), 7.0); }

 private:
  /// A host gains more time by it than the accuracy is worth.
  bool opens_early() const { return vector_form<Exec> && !is_fine(); }
};

}  // namespace potentia::detail::gravity
