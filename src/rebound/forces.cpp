#include <rebound/forces.hpp>

#include <runtime/arguments.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace potentia::rebound {
namespace {

using runtime::Index;
using runtime::queue;

/// The sums between all particles but particle 0, with G = 1. REBOUND tells nobody when it frees a simulation, so all
/// simulations share one workspace, and none owns memory here.
class Sums : public runtime::Resource {
 public:
  /// Returns the accelerations as [particle][3]. That of particle 0 is zero.
  std::vector<double>& compute(const Simulation& simulation, const GravityOptions& options) {
    choose(options, std::abs(simulation.softening()));
    const auto n = static_cast<Index>(simulation.N()) - 1;
    const auto active = static_cast<Index>(std::clamp<std::size_t>(simulation.N_active(), 1, simulation.N())) - 1;
    const Particle* const particles = simulation.particles() + 1;
    mass_.resize(n);
    position_.resize(3 * n);
    acceleration_.assign(3 * (n + 1), 0);
    if (active == 0) return acceleration_;

    for (Index i = 0; i < n; ++i) {
      mass_[i] = i < active ? particles[i].mass : 0;
      std::copy_n(particles[i].position.data(), 3, &position_[3 * i]);
    }
    runtime::Arguments a(staging_);
    gravity_->field(queue(), {a.in("mass", mass_.data(), n), a.in("position", position_.data(), n, 3)},
                    {{}, a.out("acceleration", &acceleration_[3], n, 3)});
    a.finish();
    if (active < n && simulation.testparticle_type() != 0) add_pull_of_test_particles(particles, active, n);
    return acceleration_;
  }

 private:
  void choose(GravityOptions options, double softening) {
    if (gravity_ && options.method == options_.method && options.tolerance == options_.tolerance &&
        options.precision == options_.precision && softening == options_.softening)
      return;
    options.softening = softening;
    gravity_.emplace(options);
    options_ = options;
  }

  void add_pull_of_test_particles(const Particle* particles, Index active, Index n) {
    for (Index i = active; i < n; ++i) mass_[i] = particles[i].mass;
    pull_.resize(3 * active);
    runtime::Arguments a(staging_);
    gravity_->field_at(
        queue(), {a.in("mass", &mass_[active], n - active), a.in("position", &position_[3 * active], n - active, 3)},
        {a.in("position", position_.data(), active, 3)}, {{}, a.out("acceleration", pull_.data(), active, 3)});
    a.finish();
    for (Index k = 0; k < 3 * active; ++k) acceleration_[3 + k] += pull_[k];
  }

  GravityOptions options_;
  std::optional<Gravity<runtime::Exec>> gravity_;
  runtime::Staging staging_;
  std::vector<double> mass_, position_, acceleration_, pull_;
};

/// Particle 0 is the star of a planetary system. Wisdom-Holman integrators leave out some of its pairs, or subtract its
/// Kepler term from the result, which must then be exact. So its pairs are summed apart, in double, by every method.
void add_pairs_of_particle_0(const Simulation& simulation, std::vector<double>& acceleration) {
  const int ignored = simulation.gravity_ignore_terms();
  if (ignored == ignores_particle_0 || !simulation.is_active(0)) return;
  const Particle* const particles = simulation.particles();
  const double softening2 = simulation.softening() * simulation.softening();
  for (std::size_t i = ignored == ignores_pair_0_1 ? 2 : 1; i < simulation.N(); ++i) {
    double d[3];
    for (int c = 0; c < 3; ++c) d[c] = particles[i].position[c] - particles[0].position[c];
    const double s2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + softening2;
    if (s2 == 0) continue;
    const double inverse_cube = 1 / (s2 * std::sqrt(s2));
    const double mass = simulation.acts_on_active(i) ? particles[i].mass : 0;
    for (int c = 0; c < 3; ++c) {
      acceleration[c] += mass * inverse_cube * d[c];
      acceleration[3 * i + c] -= particles[0].mass * inverse_cube * d[c];
    }
  }
}

}  // namespace

void set_accelerations(const Simulation& simulation, const GravityOptions& options) {
  if (simulation.N() == 0) return;
  std::vector<double>& acceleration = runtime::workspace<Sums>().compute(simulation, options);
  add_pairs_of_particle_0(simulation, acceleration);
  for (std::size_t i = 0; i < simulation.N(); ++i)
    for (int c = 0; c < 3; ++c) {
      const double value = simulation.G() * acceleration[3 * i + c];
      if (!std::isfinite(value)) detail::fail("in these units the acceleration of particle ", i, " overflows a double");
      simulation.particles()[i].acceleration[c] = value;
    }
}

}  // namespace potentia::rebound
