// Time steps, with the thermostat and the barostat, on any system.
#pragma once

#include <potentia/core/hash.hpp>
#include <potentia/md/barostat.hpp>
#include <potentia/md/driver.hpp>
#include <potentia/md/noise_key.hpp>
#include <potentia/md/velocities.hpp>

namespace potentia::detail::md {

/// Between calls the system has its forces and totals for the present positions.
template <class Exec>
class Integrator : public Driver<Exec> {
 public:
  Integrator(std::unique_ptr<Processes<Exec>> processes, const Exec& exec, const MakeField<Exec>& make_field,
             const std::map<std::string, double>& default_masses, const Structure& share,
             const DynamicsOptions& options, const FromCaller<Exec>& own = {})
      : Driver<Exec>("Dynamics", std::move(processes), own.atom_count(share)), step_(share.step) {
    this->collectively([&] {
      this->require_same("the options", options.initial_temperature.value_or(-1), options.seed, options.zero_momentum);
      const Continuation stored = share.continuation.value_or(Continuation{});
      this->require_same("the continuation", !share.continuation, stored.noise_key, static_cast<int>(stored.velocities),
                         !stored.fingerprint, stored.fingerprint.value_or(0));
      require_positive("Dynamics", "the initial temperature", options.initial_temperature.value_or(0), true);
      this->simulation_.emplace("Dynamics", exec, this->processes(), make_field, default_masses, share, options.skin,
                                own);
      set_dt(options.dt);
      if (share.time && *share.time != time()) clock_ = {step_, *share.time};
      set_thermostat(options.thermostat);
      set_barostat(options.barostat);
      start_motion(exec, share, own.atoms, options);
      system().now = {step_, time()};
      runaway_.fill(exec, 1, INT64_MAX);
      system().evaluate(exec, Wanted::totals);
    });
  }

  void set_dt(double dt) {
    this->collectively([&] {
      this->require_same("the options", dt);
      require_positive("Dynamics", "dt", dt);
      if (barostat_) CellRescaling::check_damping(barostat_->settings().damping, dt);
      if (dt_ > 0 && dt != dt_) clock_ = {step_, time()};
      dt_ = dt;
    });
  }

  void set_thermostat(const std::optional<Langevin>& thermostat) {
    this->collectively([&] {
      const Langevin bath = thermostat.value_or(Langevin{});
      const Ramp ramp = bath.ramp.value_or(Ramp{bath.temperature});
      this->require_same("the options", !thermostat, bath.temperature, bath.damping, ramp.temperature, ramp.steps);
      require_positive("Dynamics", "the thermostat's temperature", bath.temperature, true);
      require_positive("Dynamics", "the thermostat's damping time", bath.damping);
      require_positive("Dynamics", "the ramp's temperature", ramp.temperature, true);
      require_positive("Dynamics", "the ramp's number of steps", static_cast<double>(ramp.steps), true);
      if (barostat_ && !thermostat) fail("potentia::Dynamics: the barostat needs a thermostat");
      thermostat_ = thermostat;
      ramp_start_ = step_;
    });
  }

  void set_barostat(const std::optional<Barostat>& barostat) {
    this->collectively([&] {
      const Barostat wanted = barostat.value_or(Barostat{});
      this->require_same("the options", !barostat, wanted.pressure, static_cast<int>(wanted.cell), wanted.damping,
                         described(wanted.axis_pressures));
      if (!barostat) return barostat_.reset();
      CellRescaling::check_damping(wanted.damping, dt_);
      if (!thermostat_) fail("potentia::Dynamics: the barostat needs a thermostat");
      if (wanted.cell != CellFreedom::iso && wanted.cell != CellFreedom::aniso)
        fail("potentia::Dynamics: the barostat must be iso or aniso");
      barostat_ = CellRescaling(wanted, system().cell(), this->simulation_->atom_count());
    });
  }

  void set_cell(const Exec& exec, const Mat3& vectors) {
    this->collectively([&] {
      const Cell cell{vectors, system().cell().periodic};
      this->require_same("the cell", hash_of(std::vector{vectors}));
      if (!is_finite(vectors) || !spans_space(periodic_frame(cell)))
        fail("potentia::Dynamics::set_cell: the vectors must be finite, and the periodic ones independent");
      if (barostat_) barostat_ = CellRescaling(barostat_->settings(), cell, this->simulation_->atom_count());
      this->fatally("set_cell", [&] {
        deform(exec, vectors);
        system().evaluate(exec, Wanted::totals);
      });
    });
  }

  void set_atoms(const Exec& exec, const AtomViews<Exec>& views) {
    Driver<Exec>::set_atoms(exec, views);
    this->collectively([&] {
      CallerAtoms<Exec>& atoms = this->simulation_->caller_atoms(exec);
      if (views.velocities) {
        atoms.take_velocities(exec, views, velocities());
        last_acted_ = Acted::newtonian;  // as at a start, they count as they are
      }
      if (center_) center_ = velocities_->hold_center(exec, {});
      wait_for(exec);
    });
  }

  Span<double> velocities() const { return velocities_->atoms().v; }

  void copy_stresses(const Exec& exec, const EitherArray<double**, float**>& stresses) {
    this->on_one_process("copy_stresses", [&](const char* function) {
      require_shape(function, "stresses", stresses, {system().atoms.count, 6});
      this->update_results("copy_stresses", exec, true);
      for_each("potentia::md::atom_stresses", exec, system().atoms.count,
               AtomStresses{kick_for(0), system().virials(), stresses});
      wait_for(exec);
    });
  }

  Thermo advance(const Exec& exec, Index steps) {
    Thermo row{};
    this->collectively([&] {
      this->check_steps(steps);
      this->renew_added_forces("advance", exec);
      this->fatally("advance", [&] { take_steps(exec, steps); });
      row = finish_step(exec, steps > 0);
    });
    return row;
  }

  Structure state(const Exec& exec) const {
    Structure now;
    this->collectively([&] {
      now = this->simulation_->state(exec);
      now.velocities = velocities_->in_first_order(exec);
      now.step = step_;
      now.continuation = {noise_key_, last_acted_, signatures_of(*this->simulation_, now, true).fingerprint()};
    });
    now.time = time();
    now.element_masses.clear();
    const std::vector<double>& masses = this->simulation_->element_masses();
    for (std::size_t type = 0; type < masses.size(); ++type)
      if (!std::isnan(masses[type]) && (!now.type_names[type].empty() || !system().has_field()))
        now.element_masses[now.type_names[type]] = masses[type];
    return now;
  }

  using Driver<Exec>::system;

 private:
  using Acted = Continuation::Velocities;

  double time() const { return clock_.time + static_cast<double>(step_ - clock_.step) * dt_; }

  /// The thermostat's kT in the step that leads to `step`.
  double thermal_energy(Index step) const {
    if (!thermostat_) return 0;
    const Ramp ramp = thermostat_->ramp.value_or(Ramp{thermostat_->temperature});
    if (step - ramp_start_ >= ramp.steps) return boltzmann * ramp.temperature;
    const double progress = static_cast<double>(step - ramp_start_) / static_cast<double>(ramp.steps);
    return boltzmann * (thermostat_->temperature + progress * (ramp.temperature - thermostat_->temperature));
  }

  /// New velocities have no total momentum until the thermostat or a force from outside has acted.
  Vec3 freedoms() const {
    const bool is_isolated = !thermostat_ && system().conserves_momentum();
    return velocities_->freedoms(is_isolated || center_ || last_acted_ == Acted::drawn);
  }

  void start_motion(const Exec& exec, const Structure& share, const AtomViews<Exec>* views,
                    const DynamicsOptions& options) {
    Simulation<Exec>& simulation = *this->simulation_;
    velocities_.emplace(exec, simulation);
    const bool draws = options.initial_temperature.has_value();
    if (views != nullptr && !draws) simulation.caller_atoms(exec).take_velocities(exec, *views, velocities());
    const Continuation start = views != nullptr ? continuation_for(exec, simulation, share, velocities(), draws)
                                                : continuation_for(simulation, share, draws);
    noise_key_ = start.noise_key;
    seed_ = options.seed ^ noise_key_;
    last_acted_ = options.initial_temperature ? Acted::drawn : start.velocities;
    if (options.initial_temperature)
      velocities_->draw(exec, *options.initial_temperature, seed_);
    else if (!share.velocities.empty() || !share.momenta.empty())
      velocities_->take(exec, share);
    if (options.zero_momentum) center_ = velocities_->hold_center(exec, {});
  }

  void deform(const Exec& exec, const Mat3& vectors) {
    const Strain strain = system().deform(exec, vectors);
    if (center_) center_ = strain.moved(*center_);
  }

  bool rescales_after(Index step) const { return barostat_ && step % barostat_->interval(dt_) == 0; }

  void take_steps(const Exec& exec, Index steps) {
    const double retained = thermostat_ ? std::exp(-dt_ / thermostat_->damping) : 1;
    // A force from outside depends on where the centre of mass is, so then that is held on every step.
    const bool holds_center = center_ && !system().conserves_momentum();
    Index last_look = step_;
    for (Index i = 1; i <= steps; ++i) {
      const ProfilingRegion region("potentia::md::step");
      const Index step = ++step_;
      last_acted_ = thermostat_ ? Acted::thermostatted : Acted::newtonian;
      const auto take_step = [&] {
        if (rescales_after(step - 1))
          deform(exec, barostat_->next_vectors(system().cell(), system().totals().virial, freedoms(),
                                               thermal_energy(step), dt_, seed_, step - 1));
        for_each("potentia::md::move", exec, 3 * system().atoms.count,
                 Move{velocities_->atoms(), i == 1 ? dt_ / 2 : dt_, dt_, longest_move(), retained, thermal_energy(step),
                      Noise(seed_, step), step - last_look, *runaway_});
        if (holds_center) velocities_->hold_center(exec, center_);
        system().now = {step, time()};
        system().evaluate(exec, i == steps ? Wanted::totals : rescales_after(step) ? Wanted::virial : Wanted::forces);
      };
      try {
        this->processes().sharing_errors(take_step);
      } catch (const OutOfMemory&) {
        throw;
      } catch (const Error& error) {
        if (!system().has_unchecked_forces()) stop_if_runaway(exec, last_look);
        fail("the run blew up at step ", step, ": ", cause_of(error));
      }
      // A runaway atom stays where it was, so looking now and then is enough.
      if (i % 32 != 0 && i != steps) continue;
      stop_if_runaway(exec, last_look);
      last_look = step;
    }
  }

  double longest_move() const { return system().reach() / 2; }

  void stop_if_runaway(const Exec& exec, Index last_look) {
    Reduction own;
    own.first.note(runaway_.to_host(exec)[0]);
    const FirstRow code = this->processes().merged(own).first;
    if (code.found())
      fail("the run blew up at step ", last_look + (code.row >> Move::atom_bits), ": atom ",
           code.row & ((Index{1} << Move::atom_bits) - 1), " (counted from 0) would move over ", longest_move(),
           " angstrom, or its force is not finite. Look for overlapping atoms, or shorten the time step");
  }

  Kick kick_for(double time) const {
    return {velocities_->atoms(), time, thermostat_ && last_acted_ == Acted::thermostatted ? dt_ / 2 : 0};
  }

  /// Returns the sum of m v v.
  Kick::Total kick(const Exec& exec, double time) {
    return this->processes().sum(reduce<Kick::Total>("potentia::md::kick", exec, system().atoms.count, kick_for(time)));
  }

  Thermo finish_step(const Exec& exec, bool has_moved) {
    const ProfilingRegion region("potentia::md::thermo");
    Kick::Total kinetic = kick(exec, has_moved ? dt_ / 2 : 0);
    // All atoms have the same friction, and no inner force depends on where the centre of mass is. So it moves on its
    // own, and stopping it once gives the same atoms as stopping it on every step.
    if (center_ && has_moved) {
      velocities_->hold_center(exec, center_);
      kinetic = kick(exec, 0);
    }
    Virial virial = system().totals().virial;
    for (int k = 0; k < 6; ++k) virial[k] += kinetic[k];
    const double twice_kinetic = kinetic[0] + kinetic[1] + kinetic[2], count = dot(freedoms(), {1, 1, 1});
    const double volume = volume_of(system().cell());
    const auto stress = stress_of(virial, volume);
    return {step_,
            system().totals().energy,
            twice_kinetic / 2,
            count > 0 ? twice_kinetic / (count * boltzmann) : 0,
            (0 - stress[0] - stress[1] - stress[2]) / 3,
            time(),
            volume,
            stress};
  }

  /// The time at a step since which dt has not changed.
  struct Clock {
    Index step = 0;
    double time = 0;
  };

  std::uint64_t noise_key_ = 0;
  std::uint64_t seed_ = 0;  // the user's, combined with that key
  Index step_, ramp_start_ = 0;
  double dt_ = 0;
  Clock clock_;
  std::optional<Langevin> thermostat_;
  std::optional<CellRescaling> barostat_;
  std::optional<Velocities<Exec>> velocities_;
  std::optional<Vec3> center_;  // at which the centre of mass is held
  Acted last_acted_ = Acted::newtonian;
  Buffer<Exec, Index> runaway_{"potentia::md::runaway"};
};

}  // namespace potentia::detail::md
