// An atom's embedding energy as a function of its moments, with its derivatives. This is in double in either precision.
#pragma once

#include <potentia/meam/bond.hpp>
#include <potentia/meam/embedding.hpp>

namespace potentia::detail::meam {

/// Returns the energy, and replaces each sum by the energy's derivative with respect to it.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION double embed(const EmbeddingTerms& atom, const EmbeddingRules& rules, Moments<Real>& m) {
  // The addition theorem's factors for the harmonics of Bond::add_moments(), times n_l.
  constexpr double norm[moment_count] = {1, 1, 1, 1, 2, 2, 2, 0.5, 1. / 6, 6, 1.5, 0.25, 0.25, 0.15, 0.15, 0.1};
  const double rho0 = m.of[0];
  if (!(rho0 > 1e-30)) {
    m = {};
    return 0;
  }
  const double inverse = inverse_of_positive(rho0);
  double t[3], per_sum[3] = {}, share[3] = {};  // share[l - 1] is (rho_l / rho_0)^2
  POTENTIA_UNROLL_ON_HOST
  for (int l = 0; l < 3; ++l) {
    t[l] = atom.t[l];
    if (rules.weighting != Weighting::own) {
      const double sum = rules.weighting == Weighting::mean ? rho0 : m.weights[3 + l];
      per_sum[l] = sum > 1e-20 ? inverse_of_positive(sum) : 0;
      t[l] = m.weights[l] * per_sum[l];
    }
    POTENTIA_UNROLL_ON_HOST
    for (int k = (l + 1) * (l + 1); k < (l + 2) * (l + 2); ++k) share[l] += norm[k] * m.of[k] * m.of[k];
    share[l] *= inverse * inverse;
  }

  const double gamma = dot3(t, share);
  const ValueAndSlope g = angular_factor(gamma, atom.ibar, rules.smoothing);
  double per_background = 1 / atom.background, background_slope = 0;
  if (atom.mixes_background) {
    const ValueAndSlope reference = angular_factor(dot3(t, atom.shape), atom.ibar, rules.smoothing);
    per_background /= reference.value;
    background_slope = reference.slope / reference.value;
  }
  const double rho = rho0 * g.value * per_background;
  const ValueAndSlope f = embedding_energy(rho, atom.strength, rules.is_linear_below_zero);

  const double by_gamma = f.slope * per_background * rho0 * g.slope;
  double by_rho0 = f.slope * per_background * g.value - 2 * by_gamma * gamma * inverse;
  POTENTIA_UNROLL_ON_HOST
  for (int l = 0; l < 3; ++l) {
    const double by_moment = 2 * by_gamma * inverse * inverse * t[l];
    POTENTIA_UNROLL_ON_HOST
    for (int k = (l + 1) * (l + 1); k < (l + 2) * (l + 2); ++k) m.of[k] = Real(by_moment * norm[k] * m.of[k]);
    if (rules.weighting == Weighting::own) continue;
    const double by_sum = (by_gamma * share[l] - f.slope * rho * background_slope * atom.shape[l]) * per_sum[l];
    m.weights[l] = Real(by_sum);
    m.weights[3 + l] = rules.weighting == Weighting::dynamo ? Real(-by_sum * t[l]) : 0;
    if (rules.weighting == Weighting::mean) by_rho0 -= by_sum * t[l];
  }
  m.of[0] = Real(by_rho0);
  return f.value;
}

}  // namespace potentia::detail::meam
