// The end of a Hermite step (Makino and Aarseth 1992, PASJ 44, 141): the corrector, and the choice of the next step.
#pragma once

#include <potentia/nbody/block_steps.hpp>
#include <potentia/nbody/external_field.hpp>

namespace potentia::detail::nbody {

/// What a particle keeps beside its Orbit. The derivatives of its acceleration hold at its own time.
struct alignas(16) StepMemory {
  double snap[3], crackle[3];
  int level;
};

KOKKOS_FORCEINLINE_FUNCTION double square_of(const double* u) { return u[0] * u[0] + u[1] * u[1] + u[2] * u[2]; }

/// The square of the distance between two particles, softened by the larger of their lengths. It serves estimates.
KOKKOS_FORCEINLINE_FUNCTION double rough_s2(double distance, double softening, double other) {
  return distance * distance + greater(softening, other) * greater(softening, other);
}

struct Corrector {
  gravity::MovingSources particles;
  gravity::BlockResult forces;
  const FieldValue* external;  // by the block's slots, or null
  StepMemory* memories;
  Schedule schedule;
  double G, eta, floor;  // the last in the particles' unit of time

  /// A whole warp calls this.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void correct(const gravity::BlockPlan& plan, int slot, int lane) const {
    const int i = schedule.order[slot];
    gravity::Orbit orbit{};
    StepMemory memory{};
    if (lane == 0) orbit = particles.load(i), memory.level = memories[i].level;
    gravity::TargetField field = forces.total<Exec>(lane, slot, plan.slices);
    if (lane != 0) return;

    double pull2 = neighbours_pull2(field, orbit);
    if (external != nullptr) {
      const FieldValue outside = external[slot];
      for (int c = 0; c < 3; ++c) field.acceleration[c] += outside.acceleration[c], field.jerk[c] += outside.jerk[c];
      pull2 = greater(pull2, square_of(outside.acceleration));
    }
    const double now = plan.size.time, ratio2 = finish_step(orbit, memory, field, pull2);
    memory.level = next_level(memory.level, ratio2, now);
    // Below 2^-52 of the time, a step would not change it.
    if (memory.level == step_levels || step_of(memory.level) < greater(floor, 0x1p-52 * now)) {
      Kokkos::atomic_fetch_min(&schedule.clock->failed, i);
      memory.level = lesser(memory.level, step_levels - 1);
    }
    orbit.time = now;
    schedule.note(slot, i, memory.level);
    particles.store(i, orbit);
    memories[i] = memory;
  }

  KOKKOS_FORCEINLINE_FUNCTION double neighbours_pull2(const gravity::TargetField& field,
                                                      const gravity::Orbit& orbit) const {
    if (field.nearest < 0 || field.distance == 0) return 0;
    using Columns = gravity::MovingSources;
    const double per_s2 = 1 / rough_s2(field.distance, orbit.softening, particles(Columns::softening, field.nearest));
    const double pull = G * particles(Columns::mass, field.nearest) * per_s2;
    return pull * pull * (field.distance * field.distance * per_s2);
  }

  /// Moves the particle to the step's end. Returns the square of Aarseth's step over the one just taken.
  KOKKOS_FORCEINLINE_FUNCTION double finish_step(gravity::Orbit& orbit, StepMemory& memory,
                                                 const gravity::TargetField& field, double pull2) const {
    const double dt = step_of(memory.level) * particles.time_unit, per_dt = 1 / dt;
    double jerk[3], snap[3], crackle[3];  // times the powers of dt that make them accelerations
    for (int c = 0; c < 3; ++c) {
      const double a0 = orbit.a[c], a1 = field.acceleration[c], j0 = dt * orbit.jerk[c], j1 = dt * field.jerk[c];
      const double dv = dt * (0.5 * (a0 + a1) + (1. / 12) * (j0 - j1));
      orbit.x[c] += dt * (orbit.v[c] + (0.5 * dv + (1. / 12) * dt * (a0 - a1)));
      orbit.v[c] += dv;
      orbit.a[c] = a1, orbit.jerk[c] = field.jerk[c];
      jerk[c] = j1;
      snap[c] = 6 * (a0 - a1) + (2 * j0 + 4 * j1);
      crackle[c] = 12 * (a0 - a1) + 6 * (j0 + j1);
      memory.snap[c] = snap[c] * per_dt * per_dt;
      memory.crackle[c] = crackle[c] * per_dt * per_dt * per_dt;
    }
    // Where the forces cancel, as in the middle of a ring, rounding is all that is left of them. It would shrink the
    // step without end, so the acceleration counts as at least 1e-3 of the nearest or the external pull.
    const double a2 = greater(square_of(orbit.a), 1e-6 * pull2), j2 = square_of(jerk), s2 = square_of(snap);
    const double above = eta * (sqrt(a2) * sqrt(s2) + j2), below = sqrt(j2) * sqrt(square_of(crackle)) + s2;
    return above >= 4 * below ? 4 : above / below;
  }
};

/// The vector form: the host closes the block.
template <class Exec>
struct CorrectEach : Corrector {
  KOKKOS_FUNCTION void operator()(Index slot) const { correct<Exec>(*forces.plan, static_cast<int>(slot), 0); }
};

/// The lane form: warps take the block's particles in turn, and the last team to finish closes the block.
template <class Exec>
struct CorrectAndClose : Corrector {
  static constexpr int threads = 256, warps = threads / warp_size<Exec>;
  struct Scratch : Schedule::Scratch {
    bool is_last;
  };

  int teams;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    // The size comes from the sum's own record, since a team may start after another has planned the next block.
    const gravity::BlockPlan plan = *forces.plan;
    const int thread = team.team_rank(), working = lesser((plan.size.count + warps - 1) / warps, teams);
    if (team.league_rank() >= working) return;
    for (int slot = team.league_rank() * warps + thread / warp_size<Exec>; slot < plan.size.count;
         slot += teams * warps)
      correct<Exec>(plan, slot, thread % warp_size<Exec>);

    Scratch& scratch = team_scratch<Scratch>(team);
    team.team_barrier();
    if (working > 1) {
      if (thread == 0) {
        Kokkos::memory_fence();
        scratch.is_last = Kokkos::atomic_fetch_add(&schedule.clock->finished_teams, 1) == working - 1;
        Kokkos::memory_fence();
      }
      team.team_barrier();
      if (!scratch.is_last) return;
    }
    schedule.close(plan.size, thread, threads, scratch, [&] { team.team_barrier(); });
  }
};

/// The block's particles as points for the external field.
struct BlockPoints {
  gravity::MovingSources particles;
  const gravity::BlockPlan* plan;
  const int* order;
  double start;

  KOKKOS_FUNCTION FieldRequest::Header header() const {
    return {plan->size.count, start + plan->size.time * particles.time_unit};
  }
  KOKKOS_FUNCTION Phase operator()(Index slot) const {
    const gravity::MovingPoint p = particles.predicted(particles.load(order[slot]), plan->size.time);
    return {{p.x[0], p.x[1], p.x[2]}, {p.v[0], p.v[1], p.v[2]}};
  }
};

/// Every particle at one time, by the Taylor series of all the derivatives that it has.
struct Synchronise {
  gravity::MovingSources particles;
  const StepMemory* memories;
  const int* rows;
  double time;
  double *x, *v;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const gravity::Orbit o = particles.load(i);
    const StepMemory& m = memories[i];
    const double dt = (time - o.time) * particles.time_unit;
    for (int c = 0; c < 3; ++c) {
      const Index k = Index{3} * rows[i] + c;
      x[k] = o.x[c] +
             dt * (o.v[c] + dt / 2 * (o.a[c] + dt / 3 * (o.jerk[c] + dt / 4 * (m.snap[c] + dt / 5 * m.crackle[c]))));
      v[k] = o.v[c] + dt * (o.a[c] + dt / 2 * (o.jerk[c] + dt / 3 * (m.snap[c] + dt / 4 * m.crackle[c])));
    }
  }
};

}  // namespace potentia::detail::nbody
