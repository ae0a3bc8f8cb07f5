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
  Leapfrog(const Exec& exec, System<Exec>& system, const NBodyState& state, bool continues)
      : system_(system), dt_(system.options.dt), start_(continues ? state.memory.run.at(0) : state.time) {
    if (continues) steps_ = static_cast<Index>(state.memory.run.at(1));
    const Index n = system.count();
    const bool is_between = continues && !state.memory.particles.empty();
    std::vector<double> values(6 * n);
    for (Index i = 0; i < n; ++i)
      for (int c = 0; c < 3; ++c) {
        values[3 * i + c] = is_between ? state.memory.particles.at(6 * i + c) : state.position[i][c];
        values[3 * (n + i) + c] = is_between ? state.memory.particles.at(6 * i + 3 + c) : state.velocity[i][c];
      }
    double* const data = storage_.resize(exec, 18 * n).data();
    now_ = {data, data + 3 * n, data + 6 * n};
    trial_ = {data + 9 * n, data + 12 * n, data + 15 * n};
    copy_bytes<typename Exec::memory_space, Kokkos::HostSpace>(exec, data, values.data(),
                                                               values.size() * sizeof(double));
    wait_for(exec);
  }

  bool take_steps(const Exec& exec, double time) override {
    const auto is_due = [&] { return steps_until(time) > 1 - slack(); };
    if (!is_due()) return true;
    if (steps_until(time) > 0x1p50)
      fail("potentia::NBody::advance_to: dt is ", dt_, ", so the time ", time, " would take over 2^50 steps");
    step_into_trial(exec, dt_, time_of(steps_ + 1));
    std::swap(now_, trial_);
    ++steps_;
    return !is_due();
  }

  double step_time() const override { return time_of(steps_); }
  NBodyCounts counts() const override { return {steps_, steps_ * system_.count()}; }

  PhaseSpace at(const Exec& exec, double time) override {
    if (!is_between_steps(time)) return {now_.x, now_.v, system_.count(), time};
    if (trial_time_ != time) step_into_trial(exec, time - step_time(), time);
    trial_time_ = time;
    return {trial_.x, trial_.v, system_.count(), time};
  }

  NBodyMemory memory(const Exec& exec, double time) const override {
    NBodyMemory memory{0, {start_, static_cast<double>(steps_)}, {}};
    if (!is_between_steps(time)) return memory;
    const Index n = system_.count();
    const std::vector<double> values = copy_to_host(exec, now_.x, 6 * n);
    for (Index i = 0; i < n; ++i)
      for (const Index first : {3 * i, 3 * (n + i)})
        memory.particles.insert(memory.particles.end(), &values[first], &values[first] + 3);
    return memory;
  }

 private:
  /// Rows of three. The velocities follow the positions.
  struct Arrays {
    double *x, *v, *a;
  };

  double time_of(Index steps) const { return start_ + static_cast<double>(steps) * dt_; }
  double steps_until(double time) const { return (time - start_) / dt_ - static_cast<double>(steps_); }
  /// A time that rounding has moved by this part of a step still counts as the step's end.
  double slack() const { return lesser(1e-9 + 0x1p-50 * (std::abs(start_) + std::abs(step_time())) / dt_, 1e-3); }
  bool is_between_steps(double time) const { return steps_until(time) > slack(); }

  /// It leaves the run as it was, so an exception from the sum loses nothing.
  void step_into_trial(const Exec& exec, double dt, double time) {
    const ProfilingRegion region("potentia::nbody::leapfrog_step");
    trial_time_ = NAN;
    if (!has_acceleration_) accelerate(exec, now_, 0, step_time());
    has_acceleration_ = true;
    for_each_unless_few("potentia::nbody::kick_drift", exec, 3 * system_.count(),
                        KickAndDrift{now_.x, now_.v, now_.a, trial_.x, trial_.v, dt});
    accelerate(exec, trial_, dt, time);
  }

  void accelerate(const Exec& exec, const Arrays& arrays, double dt, double time) {
    using Rows = Kokkos::View<double**, Kokkos::LayoutRight, typename Exec::memory_space, Unmanaged>;
    const Index n = system_.count();
    system_.gravity.field(exec, system_.particles_at(arrays.x), {{}, Rows(arrays.a, n, 3)});
    const FieldValue* external = system_.external.at(exec, n, PhaseSpace{arrays.x, arrays.v, n, time});
    for_each_unless_few("potentia::nbody::kick", exec, 3 * n, Kick{external, arrays.a, arrays.v, dt});
  }

  System<Exec>& system_;
  double dt_, start_;
  Index steps_ = 0;
  Arrays now_{}, trial_{};
  bool has_acceleration_ = false;
  double trial_time_ = NAN;
  Buffer<Exec, double> storage_{"potentia::nbody::leapfrog"};
};

}  // namespace potentia::detail::nbody
