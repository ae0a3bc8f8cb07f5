// What the tests of N-body runs share.
#pragma once

#include <potentia/nbody.hpp>

#include "gravity/fields.hpp"

namespace potentia::test {

inline NBodyOptions by_hermite(double eta = 0.02, const GravityOptions& gravity = {}) {
  return {gravity, NBodyIntegrator::hermite, eta};
}

inline NBodyOptions by_leapfrog(double dt, const GravityOptions& gravity = {}) {
  return {gravity, NBodyIntegrator::leapfrog, 0.02, dt};
}

inline NBodyState at_start(const Cluster& cluster) { return {cluster.masses, cluster.positions, cluster.velocities}; }

template <class Exec>
NBodyState evolved(const NBodyState& start, const NBodyOptions& options, double time,
                   const ExternalField<Exec>& field = {}) {
  NBody<Exec> run(Exec(), start, options, field);
  EXPECT_TRUE(run.advance_to(Exec(), time));
  return run.state(Exec());
}

inline double distance(const Vec3& a, const Vec3& b) { return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]); }

inline double largest_distance(const std::vector<Vec3>& a, const std::vector<Vec3>& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = detail::greater(largest, distance(a[i], b[i]));
  return largest;
}

/// Masses of 3/4 and 1/4 on an orbit with a unit semi-major axis and the period 2 pi, by Kepler's equation.
inline NBodyState kepler_orbit(double e, double time) {
  const double mean = detail::pi + time;  // from the apocentre
  double anomaly = mean;
  for (int k = 0; k < 50; ++k) anomaly -= (anomaly - e * std::sin(anomaly) - mean) / (1 - e * std::cos(anomaly));
  const double minor = std::sqrt(1 - e * e), rate = 1 / (1 - e * std::cos(anomaly));
  const Vec3 x{std::cos(anomaly) - e, 0.6 * minor * std::sin(anomaly), 0.8 * minor * std::sin(anomaly)};
  const Vec3 v =
      detail::scaled({-std::sin(anomaly), 0.6 * minor * std::cos(anomaly), 0.8 * minor * std::cos(anomaly)}, rate);
  return {{0.75, 0.25},
          {detail::scaled(x, -0.25), detail::scaled(x, 0.75)},
          {detail::scaled(v, -0.25), detail::scaled(v, 0.75)}};
}

}  // namespace potentia::test
