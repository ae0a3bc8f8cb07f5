// What a run refuses, and whether a stored memory belongs to it.
#pragma once

#include <potentia/core/fingerprint.hpp>
#include <potentia/core/math.hpp>
#include <potentia/nbody.hpp>

namespace potentia::detail::nbody {

inline const NBodyOptions& checked(const NBodyOptions& options) {
  const bool is_hermite = options.integrator == NBodyIntegrator::hermite;
  const auto refuse = [](const auto&... parts) { fail("potentia::NBody: ", parts...); };
  if (!is_finite(options.eta) || options.eta <= 0 || options.eta > 1)
    refuse("eta is ", options.eta, ", expected more than 0 and at most 1");
  if (!is_finite(options.dt) || options.dt < 0) refuse("dt is ", options.dt, ", expected a finite time above 0");
  if (!is_finite(options.min_dt) || options.min_dt < 0)
    refuse("min_dt is ", options.min_dt, ", expected a finite time above 0");
  if (!is_hermite && options.dt == 0) refuse("leapfrog needs a step, dt");
  if (is_hermite && options.dt > 0 && options.min_dt > options.dt)
    refuse("min_dt is ", options.min_dt, ", which is above the longest step, ", options.dt);
  if (is_hermite && options.gravity.method != GravityMethod::direct)
    refuse("Hermite needs jerks, which only the direct sum gives; the multipole method goes with leapfrog");
  return options;
}

inline const NBodyState& checked(const NBodyState& state) {
  const std::size_t n = state.mass.size();
  if (n > 1000000000) fail("potentia::NBody: there are ", n, " particles; the limit is 1000000000");
  const auto require_count = [&](const char* name, std::size_t found) {
    if (found != n) fail("potentia::NBody: there are ", n, " masses, but ", found, " ", name);
  };
  require_count("positions", state.position.size());
  require_count("velocities", state.velocity.size());
  if (!state.softening.empty()) require_count("softening lengths", state.softening.size());
  if (!is_finite(state.time)) fail("potentia::NBody: the time is ", state.time, ", expected a finite number");
  for (std::size_t i = 0; i < n; ++i) {
    const auto require = [&](bool holds, const char* cause) {
      if (!holds) fail("potentia::NBody: particle ", i, ": its ", cause);
    };
    const Vec3 &x = state.position[i], &v = state.velocity[i];
    const double softening = state.softening.empty() ? 0 : state.softening[i];
    require(is_finite(state.mass[i]) && state.mass[i] >= 0, "mass is negative or not finite");
    require(are_finite(x[0], x[1], x[2]), "position is not finite");
    require(are_finite(v[0], v[1], v[2]), "velocity is not finite");
    require(is_finite(softening) && softening >= 0, "softening is negative or not finite");
  }
  return state;
}

/// Covers the memory, the particles, and every option that changes their paths. States store it, so it must never
/// change.
inline std::uint64_t fingerprint_of(const NBodyState& state, const NBodyOptions& options, bool has_callers_field) {
  std::uint64_t hash = has_callers_field ? 1 : 0;
  const auto add = [&](double value) { hash = mixed_in(hash, value == 0 ? 0 : bit_cast<std::uint64_t>(value)); };
  const auto add_all = [&](const auto& values) {
    for (const double value : values) add(value);
  };
  const GravityOptions& gravity = options.gravity;
  const bool is_hermite = options.integrator == NBodyIntegrator::hermite, is_fmm = gravity.method == GravityMethod::fmm;
  add(is_hermite ? options.eta : 0), add(options.dt), add(gravity.G), add(static_cast<int>(gravity.kernel));
  add(is_fmm ? gravity.tolerance : static_cast<int>(gravity.precision));
  for (const ExternalPotential& potential : options.external)
    add(static_cast<int>(potential.model)), add_all(potential.parameters), add_all(potential.centre);
  add(state.time);
  for (std::size_t i = 0; i < state.mass.size(); ++i) {
    add(state.mass[i]), add_all(state.position[i]), add_all(state.velocity[i]);
    add(state.softening.empty() ? gravity.softening : state.softening[i]);
  }
  add_all(state.memory.run), add_all(state.memory.particles);
  return hash;
}

}  // namespace potentia::detail::nbody
