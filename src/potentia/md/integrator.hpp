// Time steps, for atoms that are all here or divided among processes.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/md.hpp>
#include <potentia/md/kernels.hpp>

#include <algorithm>

namespace potentia::detail {

/// The first `count` atoms are moved here. Positions and types may go on with ghosts.
template <class Exec>
struct AtomArrays {
  Index count = 0;
  Buffer<Exec, Vec3> x{"potentia::md::positions"};
  Buffer<Exec, Vec3> v{"potentia::md::velocities"};
  Buffer<Exec, Vec3> f{"potentia::md::forces"};
  Buffer<Exec, int> types{"potentia::md::types"};
  Buffer<Exec, Index> ids{"potentia::md::ids"};  // empty if an atom's place is its number

  static Span<double> flat(const Buffer<Exec, Vec3>& buffer) {
    return Span<double>(reinterpret_cast<double*>(buffer.data()), 3 * buffer.size());
  }
  static Array<double**> rows(const Buffer<Exec, Vec3>& buffer) {
    return row_major(flat(buffer).data(), buffer.size(), 3);
  }

  /// Atoms are named in messages from `first_id` on. Velocities start at zero.
  void load(const Exec& exec, const Structure& start, Index first_id = 0) {
    const std::size_t n = start.positions.size();
    const auto require = [](bool holds, const auto&... cause) {
      if (!holds) fail("potentia::Dynamics: ", cause...);
    };
    require(start.types.size() == n, start.types.size(), " types for ", n, " positions");
    for (const auto* vectors : {&start.velocities, &start.momenta}) {
      require(vectors->empty() || vectors->size() == n, vectors->size(), " velocities or momenta for ", n,
              " positions");
      for (std::size_t i = 0; i < vectors->size(); ++i)
        require(is_finite((*vectors)[i]), "the velocity of atom ", first_id + i, " is not finite");
    }
    for (std::size_t i = 0; i < n; ++i)
      require(start.types[i] >= 0 && start.types[i] < static_cast<int>(start.type_names.size()), "the type of atom ",
              first_id + i, " is out of range");
    count = static_cast<Index>(n);
    types.assign(exec, start.types);
    x.assign(exec, start.positions);
    v.fill(exec, count, Vec3{});
    f.resize(exec, count);
  }
};

inline void check_options(const DynamicsOptions& options) {
  const auto in_range = [](const char* name, double value, bool may_be_zero) {
    if (!(is_finite(value) && (value > 0 || (may_be_zero && value == 0))))
      fail("potentia::Dynamics: ", name, " is ", value,
           may_be_zero ? ", expected zero or more" : ", expected more than zero");
  };
  in_range("dt", options.dt, false);
  in_range("the initial temperature", options.initial_temperature.value_or(0), true);
  in_range("the thermostat's temperature", options.thermostat.value_or(Langevin{}).temperature, true);
  in_range("the thermostat's damping time", options.thermostat.value_or(Langevin{}).damping, false);
}

/// A System has the members `atoms`, `total` (the number of all atoms), `totals`, `status` and `builds`, and:
///
///   void find_forces(exec, with_totals);   which may reorder the atoms
///   Value merged(Value);                   over all processes
template <class Exec, class System>
class Integrator {
 public:
  template <class... Extra>
  Integrator(const Exec& exec, const EamPotential& potential, const Structure& start, const DynamicsOptions& options,
             Extra&... extra)
      : system(exec, potential, start, options.precision, options.skin, extra...),
        options_(options),
        longest_move_(potential.cutoff / 2),
        empty_{start.cell, start.type_names, {}, {}, {}, {}, start.step} {
    check_options(options);
    std::vector<double> masses, responses;
    for (const std::string& name : start.type_names) {
      const auto element = std::find_if(potential.elements.begin(), potential.elements.end(),
                                        [&](const EamElement& candidate) { return candidate.name == name; });
      masses.push_back(name.empty() ? 1 : element->mass);
      if (!(is_finite(masses.back()) && masses.back() > 0))
        fail("potentia::Dynamics: the potential gives ", name, " the mass ", masses.back());
      responses.push_back(1 / (ev_per_mass_speed2 * masses.back()));
    }
    per_inertia_.assign(exec, responses);
    runaway_.fill(exec, 1, INT64_MAX);
    set_velocities(exec, start, masses);
    system.find_forces(exec, true);
  }

  Thermo advance(const Exec& exec, Index steps) {
    if (steps < 0 || steps > INT32_MAX)
      fail("potentia::Dynamics::advance: steps is ", steps, ", expected 0 to ", INT32_MAX);
    if (failed_) fail("potentia::Dynamics::advance: the run has blown up");
    failed_ = true;
    take_steps(exec, steps);
    failed_ = false;
    const double twice_kinetic = system.merged(reduce<Sums<double, 1>>(
        "potentia::md::kick", exec, 3 * system.atoms.count, Kick{atoms(), steps > 0 ? options_.dt / 2 : 0}))[0];
    const double volume = std::abs(determinant(empty_.cell.vectors));
    const auto& virial = system.totals.virial;
    return {empty_.step, system.totals.energy, twice_kinetic / 2,
            system.total > 1 ? twice_kinetic / (freedoms() * boltzmann) : 0,
            volume > 0 ? (twice_kinetic + virial[0] + virial[1] + virial[2]) / (3 * volume) * bar_per_ev_density : NAN};
  }

  /// The cell, the type names and the step.
  const Structure& without_atoms() const { return empty_; }

  System system;

 private:
  Atoms atoms() const {
    const AtomArrays<Exec>& a = system.atoms;
    return {a.flat(a.x), a.flat(a.v), a.flat(a.f), *a.types, *per_inertia_, *a.ids};
  }
  double freedoms() const { return 3 * static_cast<double>(system.total) - 3; }

  void set_velocities(const Exec& exec, const Structure& start, const std::vector<double>& masses) {
    const Index count = system.atoms.count;
    if (options_.initial_temperature) {
      if (system.total < 2) return;
      const auto sum = system.merged(reduce<DrawVelocities::Total>("potentia::md::draw_velocities", exec, count,
                                                                   DrawVelocities{atoms(), Noise(options_.seed, -1)}));
      const Vec3 drift = scaled({sum[0], sum[1], sum[2]}, 1 / sum[3]);
      const double twice_kinetic = sum[4] - sum[3] * dot(drift, drift);
      const double scale = std::sqrt(freedoms() * boltzmann * *options_.initial_temperature / twice_kinetic);
      for_each("potentia::md::rescale_velocities", exec, count,
               RescaleVelocities{atoms().v, {drift[0], drift[1], drift[2]}, scale});
    } else if (!start.velocities.empty()) {
      system.atoms.v.assign(exec, start.velocities);
    } else if (!start.momenta.empty()) {
      std::vector<Vec3> velocities(count);
      for (Index i = 0; i < count; ++i) velocities[i] = scaled(start.momenta[i], 1 / masses[start.types[i]]);
      system.atoms.v.assign(exec, velocities);
    }
  }

  void stop_if_runaway(const Exec& exec, Index last_look) {
    const FirstRow code = system.merged(FirstRow{runaway_.to_host(exec)[0]});
    if (code.found())
      fail("the run blew up at step ", last_look + (code.row >> Move::atom_bits), ": atom ",
           code.row & ((Index{1} << Move::atom_bits) - 1), " (counted from 0) would move over ", longest_move_,
           " angstrom, or its force is not finite. Look for overlapping atoms, or shorten the time step");
  }

  void take_steps(const Exec& exec, Index steps) {
    const Langevin bath = options_.thermostat.value_or(Langevin{});
    const double dt = options_.dt;
    const double retained = options_.thermostat ? std::exp(-dt / bath.damping) : 1;
    Index last_look = empty_.step;
    for (Index i = 1; i <= steps; ++i) {
      const Index step = ++empty_.step;
      for_each("potentia::md::move", exec, 3 * system.atoms.count,
               Move{atoms(), i == 1 ? dt / 2 : dt, dt, longest_move_, retained, boltzmann * bath.temperature,
                    Noise(options_.seed, step), step - last_look, *runaway_});
      try {
        system.find_forces(exec, i == steps);
      } catch (const OutOfMemory&) {
        throw;
      } catch (const Error& error) {
        stop_if_runaway(exec, last_look);
        fail("the run blew up at step ", step, ": ", cause_of(error));
      }
      // A runaway atom stays where it was, so looking now and then is enough.
      if (i % 32 != 0 && i != steps) continue;
      stop_if_runaway(exec, last_look);
      last_look = step;
    }
  }

  DynamicsOptions options_;
  double longest_move_;
  Structure empty_;
  bool failed_ = false;
  Buffer<Exec, double> per_inertia_{"potentia::md::inverse_masses"};
  Buffer<Exec, Index> runaway_{"potentia::md::runaway"};
};

}  // namespace potentia::detail
