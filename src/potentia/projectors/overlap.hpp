// The overlap's Q as pw.x has it: the integrals of the augmentation charges, which are Q(G = 0).
#pragma once

#include <potentia/core/simpson.hpp>
#include <potentia/projectors/pseudopotential.hpp>

#include <algorithm>

namespace potentia::detail::projectors {

/// The points over which Quantum ESPRESSO integrates the species' projectors and charges.
inline std::size_t projector_points(const Pseudopotential& species) {
  std::size_t points = species.projector_points;
  if (points == 0) {
    for (const RadialProjector& projector : species.projectors) points = std::max(points, projector.r_beta.size());
    for (const RadialCharge& charge : species.charges) points = std::max(points, charge.r2_q.size());
  }
  return std::min(std::max<std::size_t>(points, 4), species.mesh.size());
}

/// Shaped like the species' q. The species needs rab, at least four points, and charges whose indices are in range.
inline std::vector<double> charge_integrals(const Pseudopotential& species) {
  std::vector<double> mesh = species.mesh;
  mesh.resize(projector_points(species));
  const std::vector<double> weights = simpson_weights(mesh, species.rab, 0);
  const std::size_t n = species.projectors.size();
  std::vector<double> q(n * n);
  for (const auto& [first, second, l, r2_q] : species.charges) {
    if (l > 0) continue;
    double sum = 0;
    for (std::size_t i = 0; i < std::min(weights.size(), r2_q.size()); ++i) sum += weights[i] * r2_q[i];
    q[first * n + second] = q[second * n + first] = sum;
  }
  return q;
}

}  // namespace potentia::detail::projectors
