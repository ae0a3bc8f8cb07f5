#include <support/regular_force.hpp>

#include <algorithm>
#include <cmath>

namespace potentia::support {

using detail::combine;
using detail::dot;

NeighborSpheres plummer_spheres(const Cluster& cluster, int count, double step) {
  NeighborSpheres spheres{{cluster.positions.begin(), cluster.positions.begin() + count},
                          {cluster.velocities.begin(), cluster.velocities.begin() + count},
                          {},
                          std::vector<double>(count, step)};
  const auto n = static_cast<double>(cluster.masses.size());
  for (const Vec3& x : spheres.positions) {
    const double s2 = 1 + dot(x, x);
    spheres.radius2.push_back(std::min(std::pow(100 * std::pow(s2, 2.5) / n, 2.0 / 3), s2 / 4));
  }
  return spheres;
}

double RegularForce::error_of(double found_potential, const double* found_acceleration,
                              const double* found_jerk) const {
  const auto miss = [](const double* a, const Vec3& b) { return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]); };
  const double misses[] = {std::abs(found_potential - potential), miss(found_acceleration, acceleration),
                           miss(found_jerk, jerk)};
  double error = 0;
  for (int kind = 0; kind < 3; ++kind) {
    if (std::isnan(misses[kind])) return NAN;
    if (misses[kind] > 0) error = std::max(error, misses[kind] / magnitudes[kind]);
  }
  return error;
}

RegularForce direct_regular_force(const Cluster& sources, const NeighborSpheres& targets, std::size_t target) {
  RegularForce result;
  for (std::size_t j = 0; j < sources.masses.size(); ++j) {
    const Vec3 d = combine({1, -1, 0}, {sources.positions[j], targets.positions[target], {}});
    const Vec3 u = combine({1, -1, 0}, {sources.velocities[j], targets.velocities[target], {}});
    const Vec3 later = combine({1, targets.steps[target], 0}, {d, u, {}});
    const double mass = sources.masses[j], r2 = dot(d, d);
    if (std::min(r2, dot(later, later)) < targets.radius2[target] * (targets.by_mass ? mass : 1)) {
      result.neighbors.push_back(static_cast<int>(j));
    } else if (r2 > 0) {
      const double r = std::sqrt(r2), m_over_r3 = mass / r2 / r;
      const Vec3 change = combine({1, -3 * dot(d, u) / r2, 0}, {u, d, {}});
      result.potential -= mass / r;
      for (int c = 0; c < 3; ++c) result.acceleration[c] += m_over_r3 * d[c], result.jerk[c] += m_over_r3 * change[c];
      result.magnitudes[0] += mass / r;
      result.magnitudes[1] += m_over_r3 * r;
      result.magnitudes[2] += m_over_r3 * std::sqrt(dot(change, change));
    }
  }
  return result;
}

}  // namespace potentia::support
