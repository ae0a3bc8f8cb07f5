// A run: it drives an integrator to the times that are asked for, and reports on the particles there.
#include <potentia/nbody.hpp>

#include <potentia/nbody/checks.hpp>
#include <potentia/nbody/hermite.hpp>
#include <potentia/nbody/leapfrog.hpp>

namespace potentia {
namespace detail::nbody {

/// The kinetic and the external energy, the momentum, and the angular momentum.
struct SumTotals {
  PhaseSpace particles;
  const double* mass;
  const FieldValue* external;  // or null

  KOKKOS_FUNCTION void operator()(Index i, Sums<double, 8>& sum) const {
    if (mass[i] == 0) return;
    const Phase p = particles(i);
    sum[0] += mass[i] * square_of(p.v) / 2;
    if (external != nullptr) sum[1] += mass[i] * external[i].potential;
    for (int c = 0; c < 3; ++c) {
      sum[2 + c] += mass[i] * p.v[c];
      sum[5 + c] += mass[i] * (p.x[(c + 1) % 3] * p.v[(c + 2) % 3] - p.x[(c + 2) % 3] * p.v[(c + 1) % 3]);
    }
  }
};

struct CopyPhaseSpace {
  PhaseSpace from;
  Array<double**> position, velocity;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Phase p = from(i);
    for (int c = 0; c < 3; ++c) position(i, c) = p.x[c], velocity(i, c) = p.v[c];
  }
};

inline std::vector<Vec3> as_vectors(const std::vector<double>& rows) {
  std::vector<Vec3> vectors(rows.size() / 3);
  for (std::size_t k = 0; k < rows.size(); ++k) vectors[k / 3][k % 3] = rows[k];
  return vectors;
}

template <class Exec>
NBodyState state_of(const Exec& exec, Processes<Exec>& processes, const typename Gravity<Exec>::Particles& given) {
  const ProfilingRegion region("potentia::NBody");
  NBodyState state;
  processes.together([&] {
    const Index n = length(*given.mass);
    if (n == 0 && length(*given.position) == 0) return;
    if (!given.velocity) fail("potentia::NBody: the particles need velocities");
    require_shape("NBody", "position", *given.position, {n, 3});
    require_shape("NBody", "velocity", *given.velocity, {n, 3});
    if (given.softening) require_shape("NBody", "softening", *given.softening, {n});
    state = {to_host(exec, *given.mass), as_vectors(to_host(exec, *given.position)),
             as_vectors(to_host(exec, *given.velocity)), to_host(exec, *given.softening)};
  });
  return state;
}

template <class Exec>
struct Run {
  std::unique_ptr<Processes<Exec>> processes;
  std::optional<System<Exec>> system;
  double time = 0;
  bool is_continued = false;
  std::unique_ptr<Integrator<Exec>> integrator;

  Run(std::unique_ptr<Processes<Exec>> given, const Exec& exec, const NBodyState& share, const NBodyOptions& options,
      const ExternalField<Exec>& field)
      : processes(std::move(given)) {
    processes->together([&] {
      const Whole whole = processes->start(exec, share, options);
      check(options);
      check(share, whole);
      processes->require_same("NBody", "the options or the external field", hash_of_options(options, bool(field)));
      system.emplace(exec, *processes, whole, share, options, field);
      time = whole.time;
      is_continued = !whole.run_memory.empty() && whole.fingerprint == fingerprint(share, whole.run_memory);
      if (options.integrator == NBodyIntegrator::hermite)
        integrator = std::make_unique<Hermite<Exec>>(exec, *system, share, is_continued);
      else
        integrator = std::make_unique<Leapfrog<Exec>>(exec, *system, share, is_continued);
    });
  }

  std::uint64_t fingerprint(const NBodyState& share, const std::vector<double>& run_memory) const {
    return fingerprint_of(*processes, share, time, run_memory, system->options, system->external.has_callers_field());
  }

  /// The share's particles at the run's time. They may lie in `room`.
  PhaseSpace share(const Exec& exec, Buffer<Exec, double>& room) {
    return processes->sent_home(exec, integrator->at(exec, time), room);
  }

  /// Keeps the run's time from falling behind its steps, also if they end with an exception.
  bool take_steps(const Exec& exec, double until) {
    const auto catch_up = [&] { time = lesser(greater(time, integrator->step_time()), until); };
    try {
      const bool is_done = system->whole.count == 0 || integrator->take_steps(exec, until);
      catch_up();
      return is_done;
    } catch (...) {
      catch_up();
      throw;
    }
  }

  /// All processes ask `go_on` after the same steps, whichever clock says that it is time.
  bool advance_to(const Exec& exec, double until, const std::function<bool(double)>& go_on) {
    if (!is_finite(until) || until < time)
      fail("potentia::NBody::advance_to: the time is ", until, ", expected a finite one from ", time,
           " on; to run backwards, reverse the velocities");
    processes->require_same("NBody::advance_to", "the time", bit_cast<std::uint64_t>(until + 0.0));
    const bool asks = processes->any(bool(go_on));
    for (Kokkos::Timer timer; !take_steps(exec, until);) {
      if (!asks || !processes->any(timer.seconds() >= 0.05)) continue;
      wait_for(exec);
      if (processes->any(go_on && !go_on(time))) return false;
      timer.reset();
    }
    wait_for(exec);
    processes->agree();
    time = until;
    return true;
  }
};

}  // namespace detail::nbody

template <class Exec>
NBody<Exec>::NBody(const Exec& exec, const Particles& particles, const NBodyOptions& options,
                   const ExternalField<Exec>& field)
    : NBody(std::make_unique<detail::nbody::OneProcess<Exec>>(), exec, particles, options, field) {}

template <class Exec>
NBody<Exec>::NBody(const Exec& exec, const NBodyState& state, const NBodyOptions& options,
                   const ExternalField<Exec>& field)
    : NBody(std::make_unique<detail::nbody::OneProcess<Exec>>(), exec, state, options, field) {}

template <class Exec>
NBody<Exec>::NBody(std::unique_ptr<detail::nbody::Processes<Exec>>&& processes, const Exec& exec,
                   const Particles& share, const NBodyOptions& options, const ExternalField<Exec>& field)
    : NBody(std::move(processes), exec, detail::nbody::state_of(exec, *processes, share), options, field) {}

template <class Exec>
NBody<Exec>::NBody(std::unique_ptr<detail::nbody::Processes<Exec>>&& processes, const Exec& exec,
                   const NBodyState& share, const NBodyOptions& options, const ExternalField<Exec>& field)
    : run_(detail::ProfilingRegion("potentia::NBody"), std::move(processes), exec, share, options, field) {}

template <class Exec>
bool NBody<Exec>::advance_to(const Exec& exec, double time, const std::function<bool(double)>& go_on) {
  const detail::ProfilingRegion region("potentia::NBody::advance_to");
  bool has_arrived = false;
  run_->processes->together([&] { has_arrived = run_->advance_to(exec, time, go_on); });
  return has_arrived;
}

template <class Exec>
double NBody<Exec>::time() const {
  return run_->time;
}

template <class Exec>
NBodyCounts NBody<Exec>::counts() const {
  return run_->integrator->counts();
}

template <class Exec>
bool NBody<Exec>::is_continued() const {
  return run_->is_continued;
}

template <class Exec>
NBodyState NBody<Exec>::state(const Exec& exec) {
  const detail::ProfilingRegion region("potentia::NBody::state");
  NBodyState state;
  run_->processes->together([&] {
    detail::Buffer<Exec, double> room("potentia::nbody::share");
    const detail::nbody::PhaseSpace now = run_->share(exec, room);
    state = {run_->system->masses, detail::nbody::as_vectors(detail::copy_to_host(exec, now.x, 3 * now.count)),
             detail::nbody::as_vectors(detail::copy_to_host(exec, now.v, 3 * now.count)), run_->system->softenings,
             time()};
    room.release();
    state.memory = run_->integrator->memory(exec, time());
    state.memory.fingerprint = run_->fingerprint(state, state.memory.run);
  });
  return state;
}

template <class Exec>
void NBody<Exec>::copy_state(const Exec& exec, ViewRef<Exec, double**> position, ViewRef<Exec, double**> velocity) {
  const detail::ProfilingRegion region("potentia::NBody::copy_state");
  run_->processes->together([&] {
    const auto n = static_cast<detail::Index>(run_->system->masses.size());
    detail::require_shape("NBody::copy_state", "position", *position, {n, 3});
    detail::require_shape("NBody::copy_state", "velocity", *velocity, {n, 3});
    detail::Buffer<Exec, double> room("potentia::nbody::share");
    detail::for_each("potentia::nbody::copy", exec, n,
                     detail::nbody::CopyPhaseSpace{run_->share(exec, room), *position, *velocity});
    detail::wait_for(exec);
  });
}

template <class Exec>
NBodyTotals NBody<Exec>::totals(const Exec& exec) {
  const detail::ProfilingRegion region("potentia::NBody::totals");
  auto& system = *run_->system;
  NBodyTotals totals;
  system.processes.together([&] {
    const detail::nbody::PhaseSpace now = run_->integrator->at(exec, time());
    const detail::nbody::SumTotals kernel{now, system.mass.data(), system.external.at(exec, now.count, now)};
    const auto sum = system.processes.sum(
        detail::reduce<detail::Sums<double, 8>>("potentia::nbody::totals", exec, now.count, kernel));
    const double potential = system.processes.energy(exec, system.particles_at(now.x));
    totals = {sum[0], potential, sum[1], {sum[2], sum[3], sum[4]}, {sum[5], sum[6], sum[7]}};
  });
  return totals;
}

#define POTENTIA_NBODY(Exec) template class NBody<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_NBODY)

}  // namespace potentia
