// One band's scalars in the solver, and the rules by which it stops.
#pragma once

#include <potentia/grid.hpp>
#include <potentia/grid/bands.hpp>

namespace potentia::detail::grid {

enum class Progress : int {
  running,
  needs_residual,  // a new cycle must start from the true residual
  converged,
  out_of_iterations,
  broke_down,
  not_finite,
  vanishing_right_side
};

/// v^T v and |v|^2.
struct Squares {
  double re, im, norm;

  KOKKOS_FUNCTION double size() const { return hypot(re, im); }
  /// CSCG cannot go on from such a vector. A plane wave is one.
  KOKKOS_FUNCTION bool is_isotropic() const { return size() < 1e-6 * norm; }
};

/// The same for all bands.
struct StoppingRule {
  SolverOptions options;
  /// A cycle ends when |r| has fallen to this share of its peak.
  double cycle_reduction;
  /// Rounding moves the updated residual away from the true one by at most this, times its peak and A's condition.
  double drift;
  double norm;  // of the identity and the kinetic term: A's condition, as far as it is known beforehand
  /// A cycle has stalled if |r| does not halve in so many iterations. That follows an r^T r that came close to zero.
  int patience;
};

struct BandState {
  Progress progress = Progress::needs_residual;
  int iterations = 0;
  bool has_step = false;  // whether this cycle has a direction and its alpha
  double rho[2] = {}, alpha[2] = {}, beta[2] = {};
  double scale = 1;                          // of this cycle's vectors: a power of two
  double rho_goal = 0, norm_goal = 0;        // for |r^T r| and |r|^2
  double allowed = 0, peak = 0;              // tolerance^2 |b|^2, and this cycle's largest |r|^2
  double least_step = 1, greatest_step = 1;  // of |alpha|, whose range shows the condition of A
  double mark = 0;                           // the |r|^2 that counts as the next halving
  int waited = 0, stalls = 0;                // the iterations since the last halving, and how often they were too many

  KOKKOS_FUNCTION bool has_failed() const { return progress > Progress::converged; }

  /// A two-sided cycle measures r by its norm alone.
  void start_cycle(const Squares& r, const Squares& b, bool is_two_sided, const SolverOptions& options) {
    has_step = false;
    if (!are_finite(r.norm, b.norm)) return stop(Progress::not_finite);
    if (b.norm <= options.eps) return stop(Progress::vanishing_right_side);

    // |r| near 2^40 keeps the squares of floats far from both overflow and underflow.
    scale = r.norm > 0 ? std::ldexp(1.0, 40 - std::ilogb(r.norm) / 2) : 1;
    const auto scaled = [&](double square) { return square * scale * scale; };
    const double tolerance_squared = options.tolerance * options.tolerance;
    allowed = tolerance_squared * scaled(b.norm);
    rho_goal = is_two_sided ? HUGE_VAL : tolerance_squared * scaled(b.size());
    norm_goal = is_two_sided ? allowed : 100 * allowed;
    peak = scaled(r.norm);
    mark = peak / 4;
    waited = 0;
    least_step = greatest_step = 1;
    set(rho, is_two_sided ? Complex(peak) : Complex(scaled(r.re), scaled(r.im)));
    if (peak == 0 || meets_goal({rho[0], rho[1], peak})) return stop(Progress::converged);
    progress = iterations < options.max_iterations ? Progress::running : Progress::out_of_iterations;
  }

  /// Takes p^T A p.
  KOKKOS_FUNCTION void find_alpha(const Complex& curvature) {
    const Complex step = get(rho) / curvature;
    const double size = Kokkos::abs(step);
    least_step = lesser(size, least_step);
    greatest_step = greater(size, greatest_step);
    has_step = size < 1e30;  // and not NaN
    if (has_step) return set(alpha, step);
    stop(are_finite(curvature.real(), curvature.imag()) ? Progress::broke_down : Progress::not_finite);
  }

  /// Takes the new residual.
  KOKKOS_FUNCTION void finish_iteration(const Squares& r, const StoppingRule& rule) {
    ++iterations;
    if (!are_finite(r.norm, r.size())) return stop(Progress::broke_down);
    peak = greater(peak, r.norm);
    if (r.norm == 0 || meets_goal(r)) {
      const double drift = rule.drift * greatest_step * greater(rule.norm, 1 / least_step);
      return stop(drift * drift * peak <= allowed ? Progress::converged : Progress::needs_residual);
    }
    if (iterations >= rule.options.max_iterations) return stop(Progress::out_of_iterations);
    if (r.norm < rule.cycle_reduction * rule.cycle_reduction * peak || r.is_isotropic())
      return stop(Progress::needs_residual);
    if (has_stalled(r.norm, rule.patience)) return stop(Progress::needs_residual);
    set(beta, Complex(r.re, r.im) / get(rho));
    set(rho, {r.re, r.im});
  }

  KOKKOS_FUNCTION static Complex get(const double (&z)[2]) { return {z[0], z[1]}; }

 private:
  KOKKOS_FUNCTION static void set(double (&z)[2], const Complex& value) {
    z[0] = value.real();
    z[1] = value.imag();
  }
  /// Each stall doubles the patience, so a system that is merely slow still converges.
  KOKKOS_FUNCTION bool has_stalled(double norm, int patience) {
    if (norm < mark) {
      mark = norm / 4;
      waited = 0;
    }
    if ((++waited >> stalls) <= patience) return false;
    ++stalls;
    return true;
  }
  KOKKOS_FUNCTION void stop(Progress reason) { progress = reason; }
  KOKKOS_FUNCTION bool meets_goal(const Squares& r) const { return r.size() < rho_goal && r.norm < norm_goal; }
};

}  // namespace potentia::detail::grid
