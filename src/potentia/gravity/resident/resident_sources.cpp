// ResidentSources: checks the caller's arrays, stores the particles, and turns each call into a block.
#include <potentia/gravity.hpp>

#include <potentia/gravity/resident/block_sum.hpp>
#include <potentia/gravity/sources.hpp>

namespace potentia {
namespace detail::gravity {

/// The caller's arrays for prepare() or update(). Those that are not given are empty.
struct GivenOrbits {
  Bodies bodies;
  Array<const double**> acceleration, jerk;
  Array<const double*> time;
  Array<const int*> places;  // for update()

  KOKKOS_FUNCTION Index place(Index i) const { return length(places) > 0 ? places(i) : i; }

  KOKKOS_FUNCTION Orbit operator()(Index i) const {
    Orbit orbit{{}, {}, {}, {}, length(time) > 0 ? time(i) : 0, bodies.mass(i), bodies.softening_of(i), 0};
    orbit.label = static_cast<int>(place(i));
    for (int c = 0; c < 3; ++c) {
      orbit.x[c] = bodies.position(i, c), orbit.v[c] = bodies.velocity(i, c);
      if (length(acceleration) > 0) orbit.a[c] = acceleration(i, c);
      if (length(jerk) > 0) orbit.jerk[c] = jerk(i, c);
    }
    return orbit;
  }
};

/// What a check found, in the host's memory. Each holds one more than a row, or zero.
struct Refusals {
  volatile int bad_value, bad_index, repeated_index, out_of_units;
};

struct CheckOrbits {
  GivenOrbits given;
  PairUnits units;
  Span<Index> last_update;  // of each particle, for update()
  Index update;
  Refusals* found;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const int mark = static_cast<int>(i) + 1;
    const Orbit o = given(i);
    if (!o.is_valid())
      found->bad_value = mark;
    else if (!units.hold({{o.x[0], o.x[1], o.x[2]}, {o.v[0], o.v[1], o.v[2]}, o.softening, 0}, o.mass))
      found->out_of_units = mark;
    if (length(given.places) == 0) return;
    if (o.label < 0 || o.label >= length(last_update))
      found->bad_index = mark;
    else if (Kokkos::atomic_exchange(&last_update(o.label), update) == update)
      found->repeated_index = mark;
  }
};

struct StoreOrbits {
  GivenOrbits given;
  MovingSources sources;
  bool keeps_softening;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Orbit orbit = given(i);
    if (keeps_softening) orbit.softening = sources(MovingSources::softening, orbit.label);
    sources.store(orbit.label, orbit);
  }
};

struct MeasureOrbits {
  MovingSources sources;
  KOKKOS_FUNCTION void operator()(Index i, Extremes& extremes) const { extremes.include(sources.load(i)); }
};

/// Turns the caller's list or points into the block's targets. One that is refused becomes a point at the origin.
struct GatherTargets {
  Bodies given;
  MovingSources sources;
  double time;
  Span<MovingPoint> points;
  Refusals* found;

  KOKKOS_FUNCTION void operator()(Index i) const {
    MovingPoint p{{}, {}, 0, -1};
    if (!given.listed) {
      p.softening = given.softening_of(i);
      bool is_valid = is_finite(p.softening) && p.softening >= 0;
      for (int c = 0; c < 3; ++c) {
        p.x[c] = given.position(i, c), p.v[c] = length(given.velocity) > 0 ? given.velocity(i, c) : 0;
        is_valid = is_valid && are_finite(p.x[c], p.v[c]);
      }
      if (!is_valid) found->bad_value = static_cast<int>(i) + 1, p = {};
    } else if (given.indices(i) < 0 || given.indices(i) >= sources.count) {
      found->bad_index = static_cast<int>(i) + 1;
    } else {
      p = sources.predicted(sources.load(given.indices(i)), time);
    }
    points(i) = p;
  }
};

struct WriteTargetField {
  Array<double*> potential, distance;
  Array<double**> acceleration, jerk;
  Array<int*> nearest;

  KOKKOS_FUNCTION void operator()(int slot, const TargetField& field) const {
    if (length(potential) > 0) potential(slot) = field.potential;
    for (int c = 0; c < 3; ++c) {
      if (length(acceleration) > 0) acceleration(slot, c) = field.acceleration[c];
      if (length(jerk) > 0) jerk(slot, c) = field.jerk[c];
    }
    if (length(nearest) > 0) nearest(slot) = field.nearest;
    if (length(distance) > 0) distance(slot) = field.distance;
  }
};

template <class Exec>
struct ResidentState {
  using Front = ResidentSources<Exec>;

  GravityOptions options;
  SourceColumns<Exec> columns;
  PairUnits units;
  bool has_own_softening = false;
  BlockSum<Exec> sum{options};
  Index updates = 0;
  Buffer<Exec, Index> last_update{"potentia::gravity::last_update"};
  Buffer<Exec, MovingPoint> points{"potentia::gravity::block_targets"};
  Buffer<Exec, Refusals, HostVisibleSpace<Exec>> refusals{"potentia::gravity::refusals"};

  explicit ResidentState(GravityOptions given) : options(std::move(given)) {
    check_options("ResidentSources", options);
    if (options.method != GravityMethod::direct) fail("potentia::ResidentSources: it takes the direct sum only");
  }

  Refusals* no_refusals(const Exec& exec) { return new (refusals.resize(exec, 1).data()) Refusals{}; }

  /// Waits.
  void throw_refusals(const Exec& exec, const char* function, const char* noun) const {
    wait_for(exec);
    const auto refuse = [&](int mark, const char* cause) {
      if (mark > 0) fail("potentia::", function, ": ", noun, " ", mark - 1, ": ", cause);
    };
    refuse(refusals.data()->bad_value, "a value is not finite, or a mass or softening is negative");
    refuse(refusals.data()->bad_index, "its index is out of range");
    refuse(refusals.data()->repeated_index, "its index is listed twice");
  }

  GivenOrbits orbits_of(const char* function, const typename Front::Particles& given) const {
    if (!given.velocity) fail("potentia::", function, ": the particles need velocities");
    GivenOrbits orbits{points_of(function, options, given, true), *given.acceleration, *given.jerk, *given.time, {}};
    const Index n = orbits.bodies.count();
    require_shape(function, "mass", *given.mass, {n});
    orbits.bodies.mass = *given.mass;
    if (given.acceleration) require_shape(function, "acceleration", *given.acceleration, {n, 3});
    if (given.jerk) require_shape(function, "jerk", *given.jerk, {n, 3});
    if (given.time) require_shape(function, "time", *given.time, {n});
    return orbits;
  }

  /// Returns whether the units hold all of them.
  bool check(const Exec& exec, const char* function, const GivenOrbits& given) {
    for_each_unless_few("potentia::gravity::resident::check", exec, given.bodies.count(),
                        CheckOrbits{given, units, *last_update, ++updates, no_refusals(exec)});
    throw_refusals(exec, function, "particle");
    return refusals.data()->out_of_units == 0;
  }

  void store(const Exec& exec, const GivenOrbits& given, bool keeps_softening, bool changes_units) {
    for_each_unless_few("potentia::gravity::resident::store", exec, given.bodies.count(),
                        StoreOrbits{given, *columns, keeps_softening});
    has_own_softening = has_own_softening || length(given.bodies.softening) > 0;
    if (changes_units)
      units = reduce<Extremes>("potentia::gravity::resident::measure", exec, (*columns).count, MeasureOrbits{*columns})
                  .units(options.G);
    wait_for(exec);
  }

  void field(const Exec& exec, const char* function, double time, const Bodies& targets, double source_share,
             const typename Front::Field& out, const typename Front::Nearest& nearest) {
    const Index n = targets.count();
    if (!is_finite(time)) fail("potentia::", function, ": the time is ", time, ", expected a finite number");
    if (n > INT32_MAX / 2) fail("potentia::", function, ": there are ", n, " targets; the limit is ", INT32_MAX / 2);
    check_outputs(function, out, n);
    if (nearest.index) require_shape(function, "index", *nearest.index, {n});
    if (nearest.distance) require_shape(function, "distance", *nearest.distance, {n});
    for_each_unless_few("potentia::gravity::resident::targets", exec, n,
                        GatherTargets{targets, *columns, time, points.resize(exec, n), no_refusals(exec)});
    sum.run(exec, *columns, units, {{static_cast<int>(n), time}, points.data(), nullptr, nullptr, source_share},
            WriteTargetField{*out.potential, *nearest.distance, *out.acceleration, *out.jerk, *nearest.index});
    throw_refusals(exec, function, "target");
  }
};

}  // namespace detail::gravity

template <class Exec>
ResidentSources<Exec>::ResidentSources(const GravityOptions& options) : state_(std::in_place, options) {}

template <class Exec>
void ResidentSources<Exec>::prepare(const Exec& exec, const Particles& particles) {
  const detail::ProfilingRegion region("potentia::ResidentSources::prepare");
  const char* function = "ResidentSources::prepare";
  const auto given = state_->orbits_of(function, particles);
  state_->check(exec, function, given);
  state_->columns.reset(exec, given.bodies.count());
  state_->last_update.fill(exec, given.bodies.count(), 0);
  state_->has_own_softening = false;
  state_->store(exec, given, false, true);
}

template <class Exec>
void ResidentSources<Exec>::update(const Exec& exec, ViewRef<Exec, const int*> indices, const Particles& particles) {
  const detail::ProfilingRegion region("potentia::ResidentSources::update");
  const char* function = "ResidentSources::update";
  auto given = state_->orbits_of(function, particles);
  detail::require_shape(function, "indices", *indices, {given.bodies.count()});
  given.places = *indices;
  const bool is_held = state_->check(exec, function, given);
  state_->store(exec, given, !particles.softening, !is_held);
}

template <class Exec>
void ResidentSources<Exec>::field_on(const Exec& exec, double time, ViewRef<Exec, const int*> indices, const Field& out,
                                     const Nearest& nearest) {
  const detail::ProfilingRegion region("potentia::ResidentSources::field_on");
  detail::gravity::Bodies listed;
  listed.indices = *indices;
  listed.listed = true;
  state_->field(exec, "ResidentSources::field_on", time, listed, 1, out, nearest);
}

template <class Exec>
void ResidentSources<Exec>::field_at(const Exec& exec, double time, const Targets& targets, const Field& out,
                                     const Nearest& nearest) {
  const detail::ProfilingRegion region("potentia::ResidentSources::field_at");
  const char* function = "ResidentSources::field_at";
  auto points = detail::gravity::points_of(function, state_->options, targets, bool(out.jerk));
  const bool sources_alone_soften = !targets.softening && state_->has_own_softening;
  if (sources_alone_soften) points.common_softening = 0;
  state_->field(exec, function, time, points, sources_alone_soften && !points.spline ? 2 : 1, out, nearest);
}

#define POTENTIA_RESIDENT_SOURCES(Exec) template class ResidentSources<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_RESIDENT_SOURCES)

}  // namespace potentia
