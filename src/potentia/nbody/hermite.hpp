// The fourth-order Hermite integrator with block steps. A block takes two launches: one predicts and sums, and the
// other corrects and plans the next block. In the lane form the host queues many blocks without waiting for any.
#pragma once

#include <potentia/gravity/resident/block_sum.hpp>
#include <potentia/nbody/hermite_state.hpp>

namespace potentia::detail::nbody {

struct StoreEachOrbit {
  const gravity::Orbit* orbits;
  gravity::MovingSources particles;
  KOKKOS_FUNCTION void operator()(Index i) const { particles.store(i, orbits[i]); }
};

struct LoadEachOrbit {
  gravity::MovingSources particles;
  gravity::Orbit* orbits;
  KOKKOS_FUNCTION void operator()(Index i) const { orbits[i] = particles.load(i); }
};

/// The particles at their own positions. They move with their velocities, or along their accelerations.
struct StartingPoints {
  gravity::MovingSources particles;
  Index count;
  double time;
  bool along_acceleration;

  KOKKOS_FUNCTION FieldRequest::Header header() const { return {count, time}; }
  KOKKOS_FUNCTION Phase operator()(Index i) const {
    const gravity::Orbit o = particles.load(i);
    Phase point{};
    for (int c = 0; c < 3; ++c) point.x[c] = o.x[c], point.v[c] = along_acceleration ? o.a[c] : o.v[c];
    return point;
  }
};

template <class Exec>
class Hermite : public Integrator<Exec> {
 public:
  Hermite(const Exec& exec, System<Exec>& system, const NBodyState& given, bool continues)
      : system_(system), state_(system, given), sum_(system.options.gravity) {
    const ProfilingRegion region("potentia::nbody::hermite_start");
    columns_.reset(exec, count());
    particles_ = *columns_;
    particles_.count = state_.massive;
    rows_.assign(exec, state_.rows);
    if (continues) state_.restore(given.memory);
    units_ = state_.extremes.units(system.options.gravity.G);
    upload_orbits(exec);
    const int failed = continues ? Clock::nobody : start_afresh(exec);
    particles_.time_unit = state_.unit;
    floor_ = state_.floor(system.options);
    memories_.assign(exec, state_.memories);
    start_schedule(exec, failed);
  }

  bool take_steps(const Exec& exec, double time) override {
    const ProfilingRegion region("potentia::nbody::hermite_blocks");
    const double until = (time - state_.start) / state_.unit;
    const auto is_due = [&] { return seen().next.count > 0 && seen().next.time <= until; };
    if (seen().failed != Clock::nobody && time > step_time()) throw_for_failure(exec);
    // So far ahead, the usual step would be lost in the time's rounding. The run could never arrive.
    if (time - state_.start > 0x1p48 * lesser(state_.time_scale, state_.unit))
      throw_short_step(exec, shortest_stepper(exec), 0x1p-48 * (time - state_.start));
    if (!is_due()) return true;
    require_headway(exec);

    // A batch grows while it is short. On a device, the blocks at its end may find nothing to do.
    constexpr double long_batch = 0.02;  // seconds
    const Kokkos::Timer timer;
    for (int k = 0; k < batch_; ++k) {
      queue_block(exec, until);
      if (vector_form<Exec> && (!is_due() || timer.seconds() > long_batch)) break;
    }
    if constexpr (!on_host<Exec>)
      copy_bytes<PinnedSpace, typename Exec::memory_space>(exec, seen_.data(), clock_.data(), sizeof(Clock));
    wait_for(exec);
    batch_ = timer.seconds() < long_batch ? lesser(2 * batch_, 64) : greater(batch_ / 2, 1);
    if (seen().failed != Clock::nobody) throw_for_failure(exec);
    return !is_due();
  }

  double step_time() const override { return state_.start + seen().time * state_.unit; }
  NBodyCounts counts() const override { return {seen().blocks, seen().particle_steps}; }

  PhaseSpace at(const Exec& exec, double time) override {
    double* const x = synchronised_.resize(exec, Index{6} * count()).data();
    double* const v = x + Index{3} * count();
    for_each("potentia::nbody::synchronise", exec, count(),
             Synchronise{particles_, memories_.data(), rows_.data(), (time - state_.start) / state_.unit, x, v});
    return {x, v, count(), time};
  }

  NBodyMemory memory(const Exec& exec, double /*time*/) const override {
    HermiteState now = state_;
    now.time = seen().time, now.counts = counts();
    for_each("potentia::nbody::load", exec, count(), LoadEachOrbit{particles_, orbits_.data()});
    now.orbits = orbits_.to_host(exec), now.memories = memories_.to_host(exec);
    return now.stored();
  }

 private:
  int count() const { return static_cast<int>(state_.rows.size()); }
  /// The clock as the host last saw it.
  const Clock& seen() const { return on_host<Exec> ? *clock_.data() : *seen_.data(); }

  void upload_orbits(const Exec& exec) {
    for_each("potentia::nbody::store", exec, count(),
             StoreEachOrbit{orbits_.assign(exec, state_.orbits).data(), particles_});
  }

  /// Waits.
  std::vector<gravity::TargetField> field_on(const Exec& exec, const std::vector<int>& listed, double time) {
    Buffer<Exec, int> targets("potentia::nbody::targets");
    Buffer<Exec, gravity::TargetField> fields("potentia::nbody::fields");
    const int n = static_cast<int>(listed.size());
    sum_.run(exec, particles_, units_, {{n, time}, nullptr, targets.assign(exec, listed).data()},
             gravity::KeepField{fields.resize(exec, n).data()});
    return fields.to_host(exec);
  }

  /// Empty without an external field. Waits.
  std::vector<FieldValue> external_at_start(const Exec& exec, bool along_acceleration) {
    const StartingPoints points{particles_, count(), state_.start, along_acceleration};
    const FieldValue* values = system_.external.at(exec, count(), points);
    return copy_to_host(exec, values, values != nullptr ? count() : 0);
  }

  /// Finds the first forces and steps. Returns a particle that can take no step, or nobody.
  int start_afresh(const Exec& exec) {
    std::vector<int> all(count());
    std::iota(all.begin(), all.end(), 0);
    const std::vector<gravity::TargetField> fields = field_on(exec, all, 0);
    const std::vector<FieldValue> external = external_at_start(exec, false);
    std::vector<double> time_scales(count());
    for (const int i : all) {
      gravity::Orbit& o = state_.orbits[i];
      const FieldValue outside = external.empty() ? FieldValue{} : external[i];
      for (int c = 0; c < 3; ++c) {
        o.a[c] = fields[i].acceleration[c] + outside.acceleration[c], o.jerk[c] = fields[i].jerk[c] + outside.jerk[c];
        if (!are_finite(o.a[c], o.jerk[c]))
          fail("potentia::NBody: particle ", state_.rows[i], ": its acceleration or jerk is not finite");
      }
      const gravity::Orbit* nearest = fields[i].nearest >= 0 ? &state_.orbits[fields[i].nearest] : nullptr;
      time_scales[i] = lesser(time_scale_among(o, nearest, fields[i].distance, system_.options.gravity.G),
                              tidal_time_scale(o.v, outside.jerk));
    }
    upload_orbits(exec);
    // A particle at rest has no jerk, so the field is also probed along its acceleration.
    const std::vector<FieldValue> probed = external_at_start(exec, true);
    for (std::size_t i = 0; i < probed.size(); ++i)
      time_scales[i] = lesser(time_scales[i], tidal_time_scale(state_.orbits[i].a, probed[i].jerk));
    state_.choose_first_steps(time_scales, system_.options, system_.external.has_callers_field());
    const auto stuck = std::find(time_scales.begin(), time_scales.end(), 0.0);
    return stuck != time_scales.end() ? static_cast<int>(stuck - time_scales.begin()) : Clock::nobody;
  }

  void start_schedule(const Exec& exec, int failed) {
    Clock clock{{}, 0, state_.counts.blocks, state_.counts.particle_steps, failed, 0, {}, {}};
    for (int i = 0; i < count(); ++i) {
      const int level = state_.memories[i].level;
      ++clock.population[level];
      if (state_.unit * step_of(level) < floor_ || step_of(level) < 0x1p-52 * state_.time)
        clock.failed = lesser(clock.failed, i);
    }
    int places[step_levels];
    clock.plan(state_.time, clock.population, places, clock.failed != Clock::nobody);
    std::vector<int> order(count());
    for (int i = 0; i < count(); ++i) order[places[state_.memories[i].level]++] = i;
    schedule_ = {clock_.assign(exec, {clock}).data(), order_.assign(exec, order).data(),
                 moves_.resize(exec, count()).data()};
    seen_.resize(exec, 1)(0) = stretch_start_ = clock;
  }

  void queue_block(const Exec& exec, double until) {
    const gravity::BlockResult forces =
        sum_.start(exec, particles_, units_, {{count(), until}, nullptr, schedule_.order, &schedule_.clock->next});
    const int most = vector_form<Exec> ? seen().next.count : count();
    const FieldValue* external =
        system_.external.at(exec, most, BlockPoints{particles_, forces.plan, schedule_.order, state_.start});
    const NBodyOptions& options = system_.options;
    const Corrector corrector{
        particles_,          forces, external, memories_.data(), schedule_, options.gravity.G, options.eta,
        floor_ / state_.unit};
    const char* label = "potentia::nbody::correct";
    if constexpr (vector_form<Exec>) {
      for_each_unless_few(label, exec, most, CorrectEach<Exec>{corrector});
      Schedule::Scratch scratch;
      schedule_.close(forces.plan->size, 0, 1, scratch, NoBarrier{});
    } else {
      using Kernel = CorrectAndClose<Exec>;
      const int teams =
          static_cast<int>(lesser<Index>(ceil_div(most, Kernel::warps), 2 * greater(multiprocessors(exec), 1)));
      for_each_team<Kernel::threads, 1, 2>(label, exec, teams, Kernel{corrector, teams},
                                           scratch_bytes<typename Kernel::Scratch>);
    }
  }

  int shortest_stepper(const Exec& exec) const { return copy_to_host(exec, schedule_.order, 1)[0]; }

  /// Holds the mean step of each long stretch of blocks against the lasting floor.
  void require_headway(const Exec& exec) {
    const Index blocks = seen().blocks - stretch_start_.blocks;
    if (blocks < 1 << 17) return;
    const double mean_step = (seen().time - stretch_start_.time) * state_.unit / static_cast<double>(blocks);
    const double floor = state_.lasting_floor(system_.options);
    if (mean_step < floor) throw_short_step(exec, shortest_stepper(exec), floor);
    stretch_start_ = seen();
  }

  [[noreturn]] void throw_for_failure(const Exec& exec) {
    throw_short_step(exec, seen().failed, greater(floor_, 0x1p-52 * seen().time * state_.unit));
  }

  [[noreturn]] void throw_short_step(const Exec& exec, int particle, double floor) {
    const gravity::TargetField field = field_on(exec, {particle}, seen().time)[0];
    const int row = state_.rows[particle], other = field.nearest >= 0 ? state_.rows[field.nearest] : -1;
    const std::string pair = other < 0 ? "" : concatenate("; particle ", other, " is ", field.distance, " away");
    throw StepTooShort(
        concatenate("potentia::NBody: at time ", step_time(), ", particle ", row, " needs a step below ", floor, pair,
                    ". There is no regularisation: soften the pair, or give a lower min_dt"),
        row, other, field.distance, floor);
  }

  System<Exec>& system_;
  HermiteState state_;  // as it was when this object was made
  gravity::SourceColumns<Exec> columns_;
  gravity::MovingSources particles_{};
  gravity::PairUnits units_;
  gravity::BlockSum<Exec> sum_;
  Schedule schedule_{};
  Clock stretch_start_{};
  double floor_ = 0;
  int batch_ = 1;
  Buffer<Exec, Clock> clock_{"potentia::nbody::clock"};
  Buffer<Exec, Clock, HostVisibleSpace<Exec>> seen_{"potentia::nbody::clock"};
  Buffer<Exec, int> order_{"potentia::nbody::order"}, rows_{"potentia::nbody::rows"};
  Buffer<Exec, Move> moves_{"potentia::nbody::moves"};
  Buffer<Exec, StepMemory> memories_{"potentia::nbody::step_memories"};
  Buffer<Exec, gravity::Orbit> orbits_{"potentia::nbody::orbits"};
  Buffer<Exec, double> synchronised_{"potentia::nbody::synchronised"};
};

}  // namespace potentia::detail::nbody
