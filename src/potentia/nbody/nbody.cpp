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
NBodyState state_of(const Exec& exec, const typename Gravity<Exec>::Particles& given) {
  const ProfilingRegion region("potentia::NBody");
  const Index n = length(*given.mass);
  if (!given.velocity) fail("potentia::NBody: the particles need velocities");
  require_shape("NBody", "position", *given.position, {n, 3});
  require_shape("NBody", "velocity", *given.velocity, {n, 3});
  if (given.softening) require_shape("NBody", "softening", *given.softening, {n});
  return {to_host(exec, *given.mass), as_vectors(to_host(exec, *given.position)),
          as_vectors(to_host(exec, *given.velocity)), to_host(exec, *given.softening)};
}

template <class Exec>
struct Run {
  System<Exec> system;
  double time;
  bool is_continued;
  std::unique_ptr<Integrator<Exec>> integrator;

  Run(const Exec& exec, const NBodyState& state, const NBodyOptions& options, const ExternalField<Exec>& field)
      : system(exec, checked(state), checked(options), field),
        time(state.time),
        is_continued(!state.memory.run.empty() && state.memory.fingerprint == fingerprint(state)) {
    if (options.integrator == NBodyIntegrator::hermite)
      integrator = std::make_unique<Hermite<Exec>>(exec, system, state, is_continued);
    else
      integrator = std::make_unique<Leapfrog<Exec>>(exec, system, state, is_continued);
  }

  std::uint64_t fingerprint(const NBodyState& state) const {
    return fingerprint_of(state, system.options, system.external.has_callers_field());
  }

  /// Keeps the run's time from falling behind its steps, also if they end with an exception.
  bool take_steps(const Exec& exec, double until) {
    const auto catch_up = [&] { time = lesser(greater(time, integrator->step_time()), until); };
    try {
      const bool is_done = system.count() == 0 || integrator->take_steps(exec, until);
      catch_up();
      return is_done;
    } catch (...) {
      catch_up();
      throw;
    }
  }
};

}  // namespace detail::nbody

template <class Exec>
NBody<Exec>::NBody(const Exec& exec, const Particles& particles, const NBodyOptions& options,
                   const ExternalField<Exec>& field)
    : NBody(exec, detail::nbody::state_of(exec, particles), options, field) {}

template <class Exec>
NBody<Exec>::NBody(const Exec& exec, const NBodyState& state, const NBodyOptions& options,
                   const ExternalField<Exec>& field)
    : run_(detail::ProfilingRegion("potentia::NBody"), exec, state, options, field) {}

template <class Exec>
bool NBody<Exec>::advance_to(const Exec& exec, double time, const std::function<bool(double)>& go_on) {
  const detail::ProfilingRegion region("potentia::NBody::advance_to");
  if (!detail::is_finite(time) || time < run_->time)
    detail::fail("potentia::NBody::advance_to: the time is ", time, ", expected a finite one from ", run_->time,
                 " on; to run backwards, reverse the velocities");
  for (Kokkos::Timer timer; !run_->take_steps(exec, time);) {
    if (!go_on || timer.seconds() < 0.05) continue;
    detail::wait_for(exec);
    if (!go_on(run_->time)) return false;
    timer.reset();
  }
  detail::wait_for(exec);
  run_->time = time;
  return true;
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
  const detail::nbody::PhaseSpace now = run_->integrator->at(exec, time());
  NBodyState state{run_->system.masses,
                   detail::nbody::as_vectors(detail::copy_to_host(exec, now.x, 3 * now.count)),
                   detail::nbody::as_vectors(detail::copy_to_host(exec, now.v, 3 * now.count)),
                   run_->system.softenings,
                   time(),
                   run_->integrator->memory(exec, time())};
  state.memory.fingerprint = run_->fingerprint(state);
  return state;
}

template <class Exec>
void NBody<Exec>::copy_state(const Exec& exec, ViewRef<Exec, double**> position, ViewRef<Exec, double**> velocity) {
  const detail::ProfilingRegion region("potentia::NBody::copy_state");
  const detail::Index n = run_->system.count();
  detail::require_shape("NBody::copy_state", "position", *position, {n, 3});
  detail::require_shape("NBody::copy_state", "velocity", *velocity, {n, 3});
  detail::for_each("potentia::nbody::copy", exec, n,
                   detail::nbody::CopyPhaseSpace{run_->integrator->at(exec, time()), *position, *velocity});
  detail::wait_for(exec);
}

template <class Exec>
NBodyTotals NBody<Exec>::totals(const Exec& exec) {
  const detail::ProfilingRegion region("potentia::NBody::totals");
  auto& system = run_->system;
  const detail::nbody::PhaseSpace now = run_->integrator->at(exec, time());
  const detail::nbody::SumTotals kernel{now, system.mass.data(), system.external.at(exec, now.count, now)};
  const auto sum = detail::reduce<detail::Sums<double, 8>>("potentia::nbody::totals", exec, now.count, kernel);
  const double potential = system.gravity.energy(exec, system.particles_at(now.x));
  return {sum[0], potential, sum[1], {sum[2], sum[3], sum[4]}, {sum[5], sum[6], sum[7]}};
}

#define POTENTIA_NBODY(Exec) template class NBody<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_NBODY)

}  // namespace potentia
