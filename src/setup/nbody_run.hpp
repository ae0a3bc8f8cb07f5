// Between the setup layer's plain data and the types of the N-body module. Unlike the rest of the layer it needs
// Kokkos, so only fronts include it.
#pragma once

#include <potentia/nbody.hpp>
#include <setup/nbody_system.hpp>

#include <algorithm>

namespace potentia::setup {

inline ExternalPotential external_potential(const ExternalTerm& term) {
  const auto& [first, second, third] = term.parameters;
  return {static_cast<ExternalPotential::Model>(term.model), {first, second, third}, term.centre};
}

/// Takes completed settings.
inline NBodyOptions nbody_options(const NBodySettings& settings) {
  NBodyOptions options;
  const auto take_number = [&](const char* name, double& value) {
    if (settings.count(name) > 0) value = number_in(settings, name);
  };
  const auto take_choice = [&](const auto& choices, auto& value) {
    if (settings.count(choices.option) > 0) value = choices.at(settings.at(choices.option));
  };
  take_number("G", options.gravity.G);
  take_number("softening", options.gravity.softening);
  take_number("tolerance", options.gravity.tolerance);
  take_number("eta", options.eta);
  take_number("dt", options.dt);
  take_number("min_dt", options.min_dt);
  take_choice(gravity_kernels, options.gravity.kernel);
  take_choice(gravity_methods, options.gravity.method);
  take_choice(gravity_precisions, options.gravity.precision);
  take_choice(nbody_integrators, options.integrator);
  for (const ExternalTerm& term : external_terms(settings.count("external") > 0 ? settings.at("external") : ""))
    options.external.push_back(external_potential(term));
  return options;
}

/// As one list: the fingerprint's two halves, the length of `run`, and then `run` and `particles`. States store this.
inline std::vector<double> flat_memory(const NBodyMemory& memory) {
  std::vector<double> flat{static_cast<double>(memory.fingerprint >> 32),
                           static_cast<double>(memory.fingerprint & 0xffffffff),
                           static_cast<double>(memory.run.size())};
  flat.insert(flat.end(), memory.run.begin(), memory.run.end());
  flat.insert(flat.end(), memory.particles.begin(), memory.particles.end());
  return flat;
}

/// Any other list gives a memory that no run takes up.
inline NBodyMemory memory_from(const std::vector<double>& flat) {
  const auto is_count = [](double value) { return value >= 0 && value < 0x1p32; };
  if (flat.size() < 3 || !std::all_of(flat.begin(), flat.begin() + 3, is_count) ||
      flat[2] > static_cast<double>(flat.size() - 3))
    return {};
  const auto run = flat.begin() + 3, particles = run + static_cast<std::ptrdiff_t>(flat[2]);
  return {static_cast<std::uint64_t>(flat[0]) << 32 | static_cast<std::uint64_t>(flat[1]),
          {run, particles},
          {particles, flat.end()}};
}

inline NBodyState nbody_state(const NBodySystem& system) {
  const ParticleTable& table = system.table;
  return {table.masses, table.positions, table.velocities, table.softenings, system.time, memory_from(system.memory)};
}

/// Takes from the state what a run changes.
inline void move_to_state(NBodySystem& system, NBodyState state) {
  system.table.positions = std::move(state.position);
  system.table.velocities = std::move(state.velocity);
  system.time = state.time;
  system.memory = flat_memory(state.memory);
}

/// With the particles' names, and the options as the front's users type them.
inline std::string short_step_message(const StepTooShort& error, const NBodySystem& system, const Front& front) {
  using detail::concatenate;
  const bool has_labels = !system.labels.ids.empty() || !system.labels.names.empty();
  return concatenate(
      system.name_of(error.particle), has_labels ? "" : " (counted from 0)", " needs a step below the floor of ",
      error.floor,
      error.neighbor < 0 ? ""
                         : concatenate(", at a distance of ", error.distance, " from ", system.name_of(error.neighbor)),
      "; close pairs are not regularised, so they need ", front.option("softening"), " or a smaller ",
      front.option("min_dt"),
      system.settings.count("external") > 0 ? ". An external field with a singular centre can do this too" : "");
}

}  // namespace potentia::setup
