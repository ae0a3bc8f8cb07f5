// Time steps, for atoms that are all here or divided among processes.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/md.hpp>
#include <potentia/md/kernels.hpp>
#include <potentia/md/kinds.hpp>

#include <algorithm>

namespace potentia::detail::md {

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
  /// `kinds` are those of `start`, over all processes.
  template <class... Extra>
  Integrator(const Exec& exec, const EamPotential& potential, const Structure& start, const DynamicsOptions& options,
             const AtomKinds& kinds, Extra&... extra)
      : Integrator(kinds.with_kinds_for_types(start), exec, potential, start, options, kinds, extra...) {}

  Thermo advance(const Exec& exec, Index steps) {
    if (steps < 0 || steps > INT32_MAX)
      fail("potentia::Dynamics::advance: steps is ", steps, ", expected 0 to ", INT32_MAX);
    if (failed_) fail("potentia::Dynamics::advance: the run has blown up");
    failed_ = true;
    take_steps(exec, steps);
    failed_ = false;
    const double twice_kinetic = system.merged(reduce<Sums<double, 1>>(
        "potentia::md::kick", exec, 3 * system.atoms.count, Kick{atoms(), steps > 0 ? options_.dt / 2 : 0}))[0];
    const double volume = std::abs(determinant(record_.cell.vectors));
    const auto& virial = system.totals.virial;
    return {record_.step, system.totals.energy, twice_kinetic / 2,
            freedoms_ > 0 ? twice_kinetic / (freedoms_ * boltzmann) : 0,
            volume > 0 ? (twice_kinetic + virial[0] + virial[1] + virial[2]) / (3 * volume) * bar_per_ev_density : NAN};
  }

  /// All of the state but the positions and velocities.
  const Structure& without_motion() const { return record_; }

  System system;

 private:
  template <class... Extra>
  Integrator(const std::optional<Structure>& start_by_kinds, const Exec& exec, const EamPotential& potential,
             const Structure& start, const DynamicsOptions& options, const AtomKinds& kinds, Extra&... extra)
      : system(exec, potential, start_by_kinds ? *start_by_kinds : start, options.precision, options.skin, extra...),
        options_(options),
        longest_move_(potential.cutoff / 2),
        record_{start.cell, start.type_names, start.types, {},          {},        {},          start.step,
                false,      start.masses,     {},          start.fixed, start.ids, start.origin} {
    check_options(options);
    for (std::size_t type = 0; type < start.type_names.size(); ++type)
      if (!start.type_names[type].empty()) record_.element_masses[start.type_names[type]] = kinds.type_masses()[type];
    std::vector<double> responses;
    for (const AtomKind& kind : kinds.all())
      for (const bool is_fixed : kind.fixed) responses.push_back(is_fixed ? 0 : 1 / (ev_per_mass_speed2 * kind.mass));
    per_inertia_.assign(exec, responses);
    runaway_.fill(exec, 1, INT64_MAX);
    count_freedoms(start);
    if (options.initial_temperature)
      draw_velocities(exec, *options.initial_temperature);
    else if (!start.velocities.empty() || !start.momenta.empty())
      take_velocities(exec, start, kinds);
    system.find_forces(exec, true);
  }

  Atoms atoms() const {
    const AtomArrays<Exec>& a = system.atoms;
    return {a.flat(a.x), a.flat(a.v), a.flat(a.f), *a.types, *per_inertia_, *a.ids};
  }

  /// Along an axis on which no atom is fixed, the total momentum is conserved, and takes one degree of freedom.
  void count_freedoms(const Structure& start) {
    Sums<double, 3> fixed;
    for (const auto& axes : start.fixed)
      for (int c = 0; c < 3; ++c) fixed[c] += axes[c] ? 1 : 0;
    fixed = system.merged(fixed);
    for (int c = 0; c < 3; ++c) {
      keeps_momentum_[c] = fixed[c] == 0;
      freedoms_ += static_cast<double>(system.total) - (keeps_momentum_[c] ? 1 : fixed[c]);
    }
  }

  void draw_velocities(const Exec& exec, double temperature) {
    using Draw = DrawVelocities;
    if (freedoms_ <= 0) return;
    const Index count = system.atoms.count;
    const auto sum = system.merged(
        reduce<Draw::Total>("potentia::md::draw_velocities", exec, count, Draw{atoms(), Noise(options_.seed, -1)}));
    Vec3 drift{};
    double mass = 0;  // of all atoms, if there is any drift
    for (int c = 0; c < 3; ++c) {
      if (!keeps_momentum_[c]) continue;
      mass = sum[Draw::mass + c];
      drift[c] = sum[Draw::momentum + c] * (1 / mass);
    }
    const double twice_kinetic = sum[Draw::twice_kinetic] - mass * dot(drift, drift);
    const double scale = std::sqrt(freedoms_ * boltzmann * temperature / twice_kinetic);
    for_each("potentia::md::rescale_velocities", exec, count,
             RescaleVelocities{atoms().v, {drift[0], drift[1], drift[2]}, scale});
  }

  void take_velocities(const Exec& exec, const Structure& start, const AtomKinds& kinds) {
    std::vector<Vec3> velocities(start.positions.size());
    for (std::size_t i = 0; i < velocities.size(); ++i) {
      const AtomKind kind = kinds.kind_in(start, i);
      velocities[i] = start.velocities.empty() ? scaled(start.momenta[i], 1 / kind.mass) : start.velocities[i];
      for (int c = 0; c < 3; ++c)
        if (kind.fixed[c]) velocities[i][c] = 0;
    }
    system.atoms.v.assign(exec, velocities);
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
    Index last_look = record_.step;
    for (Index i = 1; i <= steps; ++i) {
      const Index step = ++record_.step;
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
  Structure record_;  // all of the state but the positions and velocities
  double freedoms_ = 0;
  std::array<bool, 3> keeps_momentum_{};
  bool failed_ = false;
  Buffer<Exec, double> per_inertia_{"potentia::md::inverse_masses"};
  Buffer<Exec, Index> runaway_{"potentia::md::runaway"};
};

}  // namespace potentia::detail::md
