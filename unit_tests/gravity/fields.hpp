// What the tests of gravity share.
#pragma once

#include <potentia/gravity.hpp>
#include <support/mass_models.hpp>

#include <numeric>

#include "testing.hpp"

namespace potentia::test {

inline constexpr auto fast = GravityPrecision::fast;
inline constexpr auto precise = GravityPrecision::double_precision;

struct Fields {
  Values potential, acceleration, jerk;
};

template <class Exec>
struct OnDevice {
  RowMajor<Exec, double, 1> mass, softening;
  RowMajor<Exec, double, 2> position, velocity;

  explicit OnDevice(const Cluster& cluster, const Values& lengths = {})
      : mass(upload<Exec>(cluster.masses)),
        softening(upload<Exec>(lengths)),
        position(upload<Exec>(cluster.positions)),
        velocity(upload<Exec>(cluster.velocities)) {}

  typename Gravity<Exec>::Particles particles() const {
    if (softening.size() > 0) return {mass, position, velocity, softening};
    return {mass, position, velocity};
  }
};

/// Runs a sum that fills the first `outputs` of potential, acceleration and jerk.
template <class Exec, class Sum>
Fields fields_from(std::size_t n, int outputs, const Sum& sum) {
  const auto potential = poisoned<Exec>(n);
  const auto acceleration = poisoned<Exec>(n, 3), jerk = poisoned<Exec>(n, 3);
  typename Gravity<Exec>::Field out{potential};
  if (outputs > 1) out.acceleration = acceleration;
  if (outputs > 2) out.jerk = jerk;
  sum(out);
  return {download(potential), outputs > 1 ? download(acceleration) : Values{},
          outputs > 2 ? download(jerk) : Values{}};
}

template <class Exec>
Fields fields_of(const Cluster& cluster, const GravityOptions& options, int outputs = 3, const Values& softening = {}) {
  const OnDevice<Exec> data(cluster, softening);
  Gravity<Exec> gravity(options);
  return fields_from<Exec>(cluster.masses.size(), outputs,
                           [&](const auto& out) { gravity.field(Exec(), data.particles(), out); });
}

inline std::vector<int> everyone(std::size_t n) {
  std::vector<int> indices(n);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

inline GravityOptions with_kernel(GravityKernel kernel, GravityOptions options = {}) {
  options.kernel = kernel;
  return options;
}

inline GravityOptions by_multipoles(double tolerance, GravityOptions options = {}) {
  options.method = GravityMethod::fmm;
  options.tolerance = tolerance;
  return options;
}

/// Enough particles for the multipole method to be chosen, at a tolerance of 1e-3.
template <class Exec>
inline constexpr int enough_for_a_tree = detail::on_host<Exec> ? 5000 : 50000;

/// The promise of the multipole method, for the fields that were found.
inline void expect_tolerance(const Fields& found, const Fields& exact, double tolerance) {
  const ErrorSpread potential = relative_errors(found.potential, exact.potential, 1);
  EXPECT_LE(potential.rms, tolerance);
  EXPECT_LE(potential.percentile_99, 4 * tolerance);
  if (found.acceleration.empty()) return;
  const ErrorSpread acceleration = relative_errors(found.acceleration, exact.acceleration, 3);
  EXPECT_LE(acceleration.rms, tolerance);
  EXPECT_LE(acceleration.percentile_99, 4 * tolerance);
}

}  // namespace potentia::test
