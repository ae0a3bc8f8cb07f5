// What a run refuses, and whether a stored memory belongs to it.
#pragma once

#include <potentia/core/fingerprint.hpp>
#include <potentia/core/math.hpp>
#include <potentia/nbody/processes.hpp>

namespace potentia::detail::nbody {

inline void check(const NBodyOptions& options) {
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
}

inline void check(const NBodyState& state, const Whole& whole) {
  const std::size_t n = state.mass.size();
  if (n > 1000000000) fail("potentia::NBody: there are ", n, " particles; the limit is 1000000000");
  const auto require_count = [&](const char* name, std::size_t found) {
    if (found != n) fail("potentia::NBody: there are ", n, " masses, but ", found, " ", name);
  };
  require_count("positions", state.position.size());
  require_count("velocities", state.velocity.size());
  if (!state.softening.empty()) require_count("softening lengths", state.softening.size());
  if (!is_finite(whole.time)) fail("potentia::NBody: the time is ", whole.time, ", expected a finite number");
  for (std::size_t i = 0; i < n; ++i) {
    const auto require = [&](bool holds, const char* cause) {
      if (!holds) fail("potentia::NBody: particle ", whole.first + i, ": its ", cause);
    };
    const Vec3 &x = state.position[i], &v = state.velocity[i];
    const double softening = state.softening.empty() ? 0 : state.softening[i];
    require(is_finite(state.mass[i]) && state.mass[i] >= 0, "mass is negative or not finite");
    require(are_finite(x[0], x[1], x[2]), "position is not finite");
    require(are_finite(v[0], v[1], v[2]), "velocity is not finite");
    require(is_finite(softening) && softening >= 0, "softening is negative or not finite");
  }
}

/// States store what it gives, so it must never change.
struct RunningHash {
  std::uint64_t value;

  void add(double number) { value = mixed_in(value, number == 0 ? 0 : bit_cast<std::uint64_t>(number)); }
  template <class Numbers>
  void add_all(const Numbers& numbers) {
    for (const double number : numbers) add(number);
  }
};

/// Covers every option that changes the particles' paths, but for the softening.
inline std::uint64_t hash_of_options(const NBodyOptions& options, bool has_callers_field) {
  RunningHash hash{has_callers_field ? 1U : 0U};
  const GravityOptions& gravity = options.gravity;
  const bool is_hermite = options.integrator == NBodyIntegrator::hermite, is_fmm = gravity.method == GravityMethod::fmm;
  hash.add(is_hermite ? options.eta : 0), hash.add(options.dt), hash.add(gravity.G);
  hash.add(static_cast<int>(gravity.kernel));
  hash.add(is_fmm ? gravity.tolerance : static_cast<int>(gravity.precision));
  for (const ExternalPotential& potential : options.external)
    hash.add(static_cast<int>(potential.model)), hash.add_all(potential.parameters), hash.add_all(potential.centre);
  return hash.value;
}

/// Covers the options, the particles and the memory. It passes through the shares in their order, so it is the same
/// however they are cut. `time` and `run_memory` stand for the share's.
template <class Exec>
std::uint64_t fingerprint_of(Processes<Exec>& processes, const NBodyState& share, double time,
                             const std::vector<double>& run_memory, const NBodyOptions& options,
                             bool has_callers_field) {
  RunningHash all{hash_of_options(options, has_callers_field)};
  all.add(time);
  all.value = processes.in_turn(all.value, [&](std::uint64_t before) {
    RunningHash hash{before};
    for (std::size_t i = 0; i < share.mass.size(); ++i) {
      hash.add(share.mass[i]), hash.add_all(share.position[i]), hash.add_all(share.velocity[i]);
      hash.add(share.softening.empty() ? options.gravity.softening : share.softening[i]);
    }
    return hash.value;
  });
  all.add_all(run_memory);
  return processes.in_turn(all.value, [&](std::uint64_t before) {
    RunningHash hash{before};
    hash.add_all(share.memory.particles);
    return hash.value;
  });
}

}  // namespace potentia::detail::nbody
