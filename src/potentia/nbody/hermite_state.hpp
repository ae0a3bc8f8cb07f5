// All that a Hermite run knows, on the host: how it is stored, and how the first steps are chosen.
#pragma once

#include <potentia/nbody/corrector.hpp>
#include <potentia/nbody/integrator.hpp>

#include <algorithm>
#include <numeric>

namespace potentia::detail::nbody {

/// The particles with mass come first, so that tracers cost nothing as sources.
struct HermiteState {
  double start = 0;       // the time at which the run began
  double unit = 1;        // the longest step
  double time_scale = 1;  // from which the floor follows
  double time = 0;        // of the last block, in units of the longest step from the start
  NBodyCounts counts;
  gravity::Extremes extremes;  // at the start; they fix the sum's units
  std::vector<int> rows;       // each particle's place in the caller's order
  int massive = 0;
  std::vector<gravity::Orbit> orbits;
  std::vector<StepMemory> memories;

  /// Each particle as the state gives it, without forces or a step.
  template <class Exec>
  HermiteState(const System<Exec>& system, const NBodyState& state)
      : start(state.time), rows(system.count()), orbits(system.count()), memories(system.count()) {
    std::iota(rows.begin(), rows.end(), 0);
    const auto tracers = std::stable_partition(rows.begin(), rows.end(), [&](int row) { return state.mass[row] > 0; });
    massive = static_cast<int>(tracers - rows.begin());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      gravity::Orbit& o = orbits[i];
      for (int c = 0; c < 3; ++c) o.x[c] = state.position[rows[i]][c], o.v[c] = state.velocity[rows[i]][c];
      o.mass = state.mass[rows[i]], o.softening = system.softening_of(rows[i]), o.label = static_cast<int>(i);
      extremes.include(o);
    }
  }

  /// These two give the layout of NBodyMemory. They call visit(value) for each of its values, in their order.
  template <class Visit>
  void for_run(const Visit& visit) {
    visit(start), visit(unit), visit(time_scale), visit(time), visit(counts.blocks), visit(counts.particle_steps);
    visit(extremes.length), visit(extremes.mass), visit(extremes.speed);
  }
  template <class Visit>
  void for_particle(std::size_t i, const Visit& visit) {
    gravity::Orbit& o = orbits[i];
    visit(o.time), visit(memories[i].level);
    for (double* vector : {o.x, o.v, o.a, o.jerk, memories[i].snap, memories[i].crackle})
      for (int c = 0; c < 3; ++c) visit(vector[c]);
  }
  static constexpr std::size_t per_particle = 20;

  NBodyMemory stored() {
    NBodyMemory memory{0, {}, std::vector<double>(per_particle * rows.size())};
    for_run([&](auto value) { memory.run.push_back(static_cast<double>(value)); });
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::size_t k = per_particle * rows[i];
      for_particle(i, [&](auto value) { memory.particles[k++] = value; });
    }
    return memory;
  }

  void restore(const NBodyMemory& memory) {
    std::size_t k = 0;
    const auto from = [&](const std::vector<double>& values) {
      return [&](auto& value) { value = static_cast<std::decay_t<decltype(value)>>(values.at(k++)); };
    };
    for_run(from(memory.run));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      k = per_particle * rows[i];
      for_particle(i, from(memory.particles));
    }
  }

  double floor(const NBodyOptions& options) const {
    return greater(options.min_dt > 0 ? options.min_dt : 0x1p-32 * pace(options), unit * step_of(step_levels - 1));
  }
  /// An encounter may need very short steps for a moment. A hard binary needs them for ever, which would stall the run.
  /// So the mean step over many blocks has a higher floor.
  double lasting_floor(const NBodyOptions& options) const { return options.min_dt > 0 ? 0 : 0x1p-24 * pace(options); }
  double pace(const NBodyOptions& options) const {
    return options.dt > 0 ? lesser(time_scale, options.dt) : time_scale;
  }

  /// Chooses the unit and each particle's first step. Aarseth's criterion needs a step's history, so the first one is a
  /// small part of the time in which the particle's force changes.
  void choose_first_steps(const std::vector<double>& time_scales, const NBodyOptions& options, bool has_callers_field) {
    std::vector<double> finite;
    std::copy_if(time_scales.begin(), time_scales.end(), std::back_inserter(finite),
                 [](double t) { return t > 0 && is_finite(t); });
    // The upper quartile speaks for the system even if half its stars are in tight binaries, or some have escaped.
    const auto quartile = finite.begin() + static_cast<Index>(3 * finite.size() / 4);
    std::nth_element(finite.begin(), quartile, finite.end());
    const double without_forces = options.dt > 0 ? options.dt : has_callers_field ? 1 : 0x1p100;
    time_scale = finite.empty() ? without_forces : *quartile;
    unit = options.dt > 0 ? options.dt : std::ldexp(1.0, std::ilogb(time_scale) + 20);
    while (unit > 0x1p20 * time_scale) unit /= 2;

    const double share = 0.1 * std::sqrt(options.eta), least = floor(options);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      int& level = memories[i].level = 0;
      // The caller's field may change with time, which only steps can reveal. So they start short, and double.
      const double own = has_callers_field ? 0x1p-16 * lesser(time_scales[i], time_scale) : time_scales[i];
      while (unit * step_of(level) > share * own && unit * step_of(level + 1) >= least) ++level;
    }
  }
};

/// The time in which a particle's nearest neighbour, or the whole field, changes its force. It is 0 for a particle that
/// lies on another without softening.
inline double time_scale_among(const gravity::Orbit& own, const gravity::Orbit* nearest, double distance, double G) {
  double pull = std::sqrt(square_of(own.a)), time = HUGE_VAL;
  if (nearest != nullptr && G != 0) {
    const double s2 = rough_s2(distance, own.softening, nearest->softening);
    if (s2 == 0) return 0;
    const double mutual = std::abs(G) * (own.mass + nearest->mass) / s2;
    time = std::sqrt(std::sqrt(s2) / greater(pull, mutual));
    pull = greater(pull, std::abs(G) * nearest->mass / s2);
  }
  const double jerk = std::sqrt(square_of(own.jerk));
  return pull > 0 && jerk > 0 ? lesser(time, pull / jerk) : time;
}

/// The period over 2 pi of the tidal field along a direction, from the jerk of a point that moves with `direction`.
inline double tidal_time_scale(const double* direction, const double* jerk) {
  const double size2 = square_of(direction), jerk2 = square_of(jerk);
  return size2 > 0 && jerk2 > 0 ? std::sqrt(std::sqrt(size2 / jerk2)) : HUGE_VAL;
}

}  // namespace potentia::detail::nbody
