// Tells when a relaxation's energy can fall no further, although a force remains.
//
// That happens at a kink of the energy, as where a pair sits at a cutoff at which the force jumps. The steps then
// shrink to nothing, or go to and fro across the kink. Rounding has the same effect on a force that is small enough.
#pragma once

#include <potentia/core/math.hpp>

namespace potentia::detail::md {

class StallWatch {
 public:
  struct Step {
    double work;        ///< Of the mean force, in eV. It is negative uphill.
    double force2;      ///< The sum of the squares of all forces after it.
    double residual;    ///< The largest of those forces.
    double compliance;  ///< The inverse stiffness along it, in A^2/eV.
    double length;      ///< Its longest move, in angstrom.
  };

  KOKKOS_FUNCTION bool is_seen_after(const Step& step) {
    Window& w = window_;
    w.work += step.work, w.force2 += step.force2, w.uphill += step.work < 0 ? 1 : 0;
    w.residual = lesser(step.residual, w.residual), w.length = greater(step.length, w.length);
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
  static constexpr double metal_compliance = 0.1;
  /// A longer step, in angstrom, shows that atoms are changing places. The force may then well grow for a time.
  static constexpr double long_step = 0.02;

  static constexpr double negligible_energy = 1e-6;

  KOKKOS_FUNCTION bool is_closing_in() const { return radius_ < DBL_MAX; }

  struct Window {
    double work = 0, force2 = 0, residual = DBL_MAX, length = 0;
    int steps = 0, uphill = 0;
  };

  KOKKOS_FUNCTION bool is_stuck(const Window& w) {
    const bool is_converging = w.residual < residual_ / 2, is_settled = w.length < long_step;
    if (is_converging || !is_settled) residual_ = w.residual;
    // The share that the steps gained of what their forces promised. In glasses and long wires it stays above 0.3 with
    // a smooth EAM, and above 0.07 with MEAM; and under 4 steps of a window go uphill, but for a single window.
    const double yield = w.work / (compliance_ * w.force2);
    rough_windows_ = !is_converging && yield < 0.2 && w.uphill >= 4 ? rough_windows_ + 1 : 0;
    return is_settled ? !is_converging && (yield < 0.01 || rough_windows_ >= 2) : rough_windows_ >= 10;
  }

  Window window_;
  double radius_ = DBL_MAX;
  double residual_ = DBL_MAX;  // which the force must halve
  double compliance_ = 0;      // the largest so far, or a metal atom's if that is less
  int rough_windows_ = 0;      // in a row
};

}  // namespace potentia::detail::md
