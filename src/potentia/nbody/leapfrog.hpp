// Kick-drift-kick leapfrog with one fixed step. A time between two steps is reached by a shorter step on a copy.
#pragma once

#include <potentia/nbody/integrator.hpp>

namespace potentia::detail::nbody {

/// These two kernels take one coordinate of one particle.
struct KickAndDrift {
  const double *x, *v, *a;
  double *next_x, *next_v;
  double dt;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const double midway = v[k] + dt / 2 * a[k];
    next_v[k] = midway, next_x[k] = x[k] + dt * midway;
  }
};

/// Completes the acceleration, and kicks with it.
struct Kick {
  const FieldValue* external;  // or null
  double *a, *v;
  double dt;

  KOKKOS_FUNCTION void operator()(Index k) const {
    if (external != nullptr) a[k] += external[k / 3].acceleration[k % 3];
    v[k] += dt / 2 * a[k];
  }
};

template <class Exec>
class Leapfrog : public Integrator<Exec> {
 public:
  /// The memory is the run's start and its number of steps. Between two steps, it also holds each particle's position
  /// and velocity at the earlier one.
  Leapfrog(const Exec& exec, System<Exec>& system, const NBodyState& share, bool continues)
      : system_(system), dt_(system.options.dt), start_(continues ? system.whole.run_memory.at(0) : system.whole.time) {
    if (continues) steps_ = static_cast<Index>(system.whole.run_memory.at(1));
    const Index n = system.count();
    const bool is_between = continues && system.whole.particle_memory > 0;
    const std::vector<double>& earlier = share.memory.particles;
    if (is_between && static_cast<Index>(earlier.size()) != 6 * n)
      fail("potentia::NBody: a share of ", n, " particles has ", earlier.size(),
           " values in memory.particles, expected 6 for each");
    std::vector<double> rows(3 * n);
    for (Index k = 0; k < 3 * n; ++k) rows[k] = is_between ? earlier[k / 3 * 6 + k % 3] : share.position[k / 3][k % 3];
    now_.x.assign(exec, rows);
    for (Index k = 0; k < 3 * n; ++k)
      rows[k] = is_between ? earlier[k / 3 * 6 + 3 + k % 3] : share.velocity[k / 3][k % 3];
    now_.v.assign(exec, rows);
    now_.a.resize(exec, 3 * n);
    make_room_for_trial(exec);
  }

  bool take_steps(const Exec& exec, double time) override {
    const auto is_due = [&] { return steps_until(time) > 1 - slack(); };
    if (!is_due()) return true;
    if (steps_until(time) > 0x1p50)
      fail("potentia::NBody::advance_to: dt is ", dt_, ", so the time ", time, " would take over 2^50 steps");
    step_into_trial(exec, dt_, time_of(steps_ + 1), true);
    std::swap(now_, trial_);
    ++steps_;
    regroup(exec);
    return !is_due();
  }

  double step_time() const override { return time_of(steps_); }
  NBodyCounts counts() const override { return {steps_, steps_ * system_.whole.count}; }

  PhaseSpace at(const Exec& exec, double time) override {
    if (!is_between_steps(time)) return now_.at(time);
    if (trial_time_ != time) step_into_trial(exec, time - step_time(), time, false);
    trial_time_ = time;
    return trial_.at(time);
  }

  NBodyMemory memory(const Exec& exec, double time) const override {
    NBodyMemory memory{0, {start_, static_cast<double>(steps_)}, {}};
    if (!is_between_steps(time)) return memory;
    Buffer<Exec, double> room("potentia::nbody::share");
    const PhaseSpace share = system_.processes.sent_home(exec, now_.at(step_time()), room);
    memory.particles.resize(6 * share.count);
    for (const int first : {0, 3}) {
      const std::vector<double> rows = copy_to_host(exec, first == 0 ? share.x : share.v, 3 * share.count);
      for (Index k = 0; k < 3 * share.count; ++k) memory.particles[k / 3 * 6 + first + k % 3] = rows[k];
    }
    return memory;
  }

 private:
  /// Rows of three.
  struct Arrays {
    Buffer<Exec, double> x{"potentia::nbody::position"}, v{"potentia::nbody::velocity"};
    Buffer<Exec, double> a{"potentia::nbody::acceleration"};

    PhaseSpace at(double time) const { return {x.data(), v.data(), x.size() / 3, time}; }
  };

  double time_of(Index steps) const { return start_ + static_cast<double>(steps) * dt_; }
  double steps_until(double time) const { return (time - start_) / dt_ - static_cast<double>(steps_); }
  /// A time that rounding has moved by this part of a step still counts as the step's end.
  double slack() const { return lesser(1e-9 + 0x1p-50 * (std::abs(start_) + std::abs(step_time())) / dt_, 1e-3); }
  bool is_between_steps(double time) const { return steps_until(time) > slack(); }

  void make_room_for_trial(const Exec& exec) {
    for (auto* rows : {&trial_.x, &trial_.v, &trial_.a}) rows->resize(exec, 3 * system_.count());
  }

  /// It leaves the run as it was, so an exception from the sum loses nothing.
  void step_into_trial(const Exec& exec, double dt, double time, bool is_part_of_run) {
    const ProfilingRegion region("potentia::nbody::leapfrog_step");
    trial_time_ = NAN;
    if (!has_acceleration_) {
      accelerate(exec, now_, 0, step_time(), true);
      has_acceleration_ = true;
      regroup(exec);
    }
    make_room_for_trial(exec);
    for_each_unless_few(
        "potentia::nbody::kick_drift", exec, 3 * system_.count(),
        KickAndDrift{now_.x.data(), now_.v.data(), now_.a.data(), trial_.x.data(), trial_.v.data(), dt});
    accelerate(exec, trial_, dt, time, is_part_of_run);
  }

  /// It returns on all processes or on none.
  void accelerate(const Exec& exec, const Arrays& arrays, double dt, double time, bool is_part_of_run) {
    const Index n = system_.count();
    system_.processes.field(exec, system_.particles_at(arrays.x.data()), {{}, arrays.a.template as<double**>(n, 3)},
                            is_part_of_run);
    const FieldValue* external = system_.external.at(exec, n, arrays.at(time));
    for_each_unless_few("potentia::nbody::kick", exec, 3 * n, Kick{external, arrays.a.data(), arrays.v.data(), dt});
    system_.processes.agree();
  }

  void regroup(const Exec& exec) {
    Buffer<Exec, double> mass("potentia::nbody::mass"), softening("potentia::nbody::softening");
    system_.processes.regroup(exec, {{now_.x, trial_.x, 3},
                                     {now_.v, trial_.v, 3},
                                     {now_.a, trial_.a, 3},
                                     {system_.mass, mass, 1},
                                     {system_.softening, softening, system_.whole.has_softenings ? 1 : 0}});
  }

  System<Exec>& system_;
  double dt_, start_;
  Index steps_ = 0;
  Arrays now_, trial_;
  bool has_acceleration_ = false;
  double trial_time_ = NAN;
};

}  // namespace potentia::detail::nbody
