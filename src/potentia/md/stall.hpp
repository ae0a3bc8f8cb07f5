// Tells when a relaxation's energy can fall no further, although a force remains.
//
// That happens at a kink of the energy, as where a pair sits at a cutoff at which the force jumps. The steps then
// shrink to nothing, or go to and fro across the kink. Rounding has the same effect on a force that is small enough.
#pragma once

#include <potentia/core/math.hpp>

namespace potentia::detail::md {

/// It judges the steps in windows of twenty.
class StallWatch {
 public:
  struct Step {
    double work;  ///< Of the mean force, in eV. It is negative uphill.
    /// Sums of squares over all coordinates: of the force after it, of the step, and of the window's steps added up.
    double force2, step2, travel2;
    double residual;    ///< The largest force.
    double length;      ///< The longest move, in angstrom.
    double compliance;  ///< The inverse stiffness along it, in A^2/eV.
  };

  KOKKOS_FUNCTION bool starts_window() const { return window_.steps == 0; }

  KOKKOS_FUNCTION bool is_seen_after(const Step& step) {
    Window& w = window_;
    w.work += step.work, w.force2 += step.force2, w.step2 += step.step2, w.travel2 = step.travel2;
    w.least_residual = lesser(step.residual, w.least_residual);
    w.largest_residual = greater(step.residual, w.largest_residual);
    w.length = greater(step.length, w.length);
    compliance_ = greater(compliance_, lesser(step.compliance, metal_compliance));
    if (is_closing_in()) {
      radius_ *= 0.7;
    } else if (++w.steps == steps_per_window) {
      if (is_stuck(w)) radius_ = w.length;
      w = {};
    }
    return is_closing_in() && radius_ * step.residual < negligible_energy;
  }

  /// Once the search is stuck, its steps must shrink, so that it ends on the kink and not beside it.
  KOKKOS_FUNCTION double widest_radius() const { return radius_; }

 private:
  static constexpr int steps_per_window = 20;
  static constexpr double metal_compliance = 0.1, negligible_energy = 1e-6;
  /// A longer step, in angstrom, shows that atoms are changing places. The force may then well grow for a time.
  static constexpr double long_step = 0.02;

  struct Window {
    double work = 0, force2 = 0, step2 = 0, travel2 = 0, least_residual = DBL_MAX, largest_residual = 0, length = 0;
    int steps = 0;
  };

  KOKKOS_FUNCTION bool is_closing_in() const { return radius_ < DBL_MAX; }

  KOKKOS_FUNCTION bool is_stuck(const Window& w) {
    const bool is_converging = w.least_residual < residual_ / 2, is_settled = w.length < long_step;
    if (is_converging || !is_settled) residual_ = w.least_residual;
    // With a smooth potential, short steps gain a tenth or more of what their forces promise. They also lead further
    // than a random walk would, whose travel2 equals its step2.
    const bool gains_nothing = is_settled && w.work < 0.01 * compliance_ * w.force2;
    const bool leads_nowhere = w.travel2 < 0.5 * w.step2;
    const bool leaves_saddle = w.largest_residual > 10 * last_largest_;
    last_largest_ = w.largest_residual;
    const bool is_poor = (gains_nothing || leads_nowhere) && !is_converging && !leaves_saddle;
    poor_ = poor_ << 1 | (is_poor ? 1 : 0);
    settled_ = settled_ << 1 | (is_settled ? 1 : 0);
    // The last two windows, or else six of the last eight.
    return (poor_ & settled_ & 0x3) == 0x3 || (is_poor && count_bits(poor_ & 0xff) >= 6);
  }

  Window window_;
  double radius_ = DBL_MAX;
  double residual_ = DBL_MAX;             // which the force must halve
  double last_largest_ = 0;               // the largest residual of the last window
  double compliance_ = 0;                 // the largest so far, or a metal atom's if that is less
  std::uint32_t poor_ = 0, settled_ = 0;  // a bit for each window, with the last one lowest
};

}  // namespace potentia::detail::md
