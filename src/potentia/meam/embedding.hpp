// From an atom's partial densities to its embedding energy, after Baskes, Phys. Rev. B 46, 2727 (1992):
//
//   Gamma = sum over l = 1 to 3 of t_l (rho_l / rho_0)^2,   rho = rho_0 G(Gamma) / background,   F = A Ec rho ln rho.
#pragma once

#include <potentia/core/math.hpp>

namespace potentia::detail::meam {

/// LAMMPS's ialloy, in its order: how an atom's weights t_l follow from its neighbours' t and densities rho_0.
enum class Weighting {
  mean,    // sum of t rho_0, over the sum of rho_0
  dynamo,  // sum of t rho_0, over the sum of t^2 rho_0; each neighbour's angular densities are also multiplied by its t
  own      // the atom's own t
};

/// What holds for all elements.
struct EmbeddingRules {
  Weighting weighting;
  bool is_linear_below_zero;  // emb_lin_neg
  double smoothing;           // gsmooth_factor
};

/// What holds for one element.
struct EmbeddingTerms {
  double strength;  // A Ec
  double t[3];      // with augt1 applied
  int ibar;         // chooses G
  double background;
  /// Set for mixture_ref_t = 1 with ibar > 0. The background is then multiplied by G(sum of t_l shape[l]), with the
  /// atom's present weights. `shape` has the reference lattice's shape factors over Z^2.
  bool mixes_background;
  double shape[3];
};

struct ValueAndSlope {
  double value, slope;
};

/// G(Gamma), for an ibar of 0, 1, 3, 4 or -5.
KOKKOS_INLINE_FUNCTION ValueAndSlope angular_factor(double gamma, int ibar, double smoothing) {
  if (ibar == 3) {
    const double g = 2 / (1 + exp(-gamma));
    return {g, g * (1 - g / 2)};
  }
  if (ibar == 1) {
    const double g = exp(gamma / 2);
    return {g, g / 2};
  }
  // Just above Gamma = -1, the root gives way to a power law that never reaches zero.
  const double joint = -smoothing / (smoothing + 1);
  if (ibar != -5 && gamma < joint) {
    const double g = sqrt(exp(smoothing * log(joint / gamma)) / (smoothing + 1));
    return {g, -smoothing * g / (2 * gamma)};
  }
  const double root = sqrt(fabs(1 + gamma));
  return {gamma < -1 ? -root : root, 0.5 / root};
}

/// F of a density that is already divided by the background.
KOKKOS_INLINE_FUNCTION ValueAndSlope embedding_energy(double rho, double strength, bool is_linear_below_zero) {
  if (rho > 0) {
    const double logarithm = log(rho);
    return {strength * rho * logarithm, strength * (1 + logarithm)};
  }
  const double slope = is_linear_below_zero ? -strength : 0;
  return {slope * rho, slope};
}

}  // namespace potentia::detail::meam
