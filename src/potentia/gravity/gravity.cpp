// Turns each public call into a request, and hands it to a traversal.
#include <potentia/gravity.hpp>

#include <potentia/gravity/direct/direct_sum.hpp>
#include <potentia/gravity/multipole/multipole_sum.hpp>
#include <potentia/gravity/regular/regular_sum.hpp>
#include <potentia/gravity/sources.hpp>

namespace potentia {
namespace detail::gravity {

template <class Exec>
struct GravityState {
  using Targets = typename Gravity<Exec>::Targets;
  using Field = typename Gravity<Exec>::Field;

  GravityOptions options;
  Sources<Exec> sources{options};
  DirectSum<Exec> direct{options};
  MultipoleSum<Exec> multipoles{options};
  RegularSum<Exec> regular{options};
  GravityMethod used = GravityMethod::direct;
  bool was_regular = false;

  GravityState(const char* name, GravityOptions given) : options(std::move(given)) { check_options(name, options); }

  /// Checks the outputs, chooses the method, and scales.
  Request request(const Exec& exec, const char* function, const Checked& targets, TargetKind kind, const Field& out) {
    const Index n = targets.bodies.count();
    check_outputs(function, out, n);
    const Checked& particles = sources.particles(exec);
    if (out.jerk && length(particles.bodies.velocity) < particles.bodies.count())
      fail("potentia::", function, ": the jerk needs velocities");

    const bool by_multipoles = options.method == GravityMethod::fmm && !out.jerk &&
                               multipoles.pays(particles.summary.massive, n, sources.is_copy());
    used = by_multipoles ? GravityMethod::fmm : GravityMethod::direct;
    was_regular = false;

    InputSummary both = particles.summary;
    both.merge(targets.summary);
    Scales scales = both.scales();
    // A tree need not be rebuilt for points that lie beyond its particles, unless they are very far out.
    const int own_length = particles.summary.scales().length;
    if (by_multipoles && scales.length <= own_length + 60) scales.length = own_length;
    Request r{particles, targets, {sources.generation(), scales}, kind, {}};
    r.sources.bodies.scale(scales);
    r.targets.bodies.scale(scales);
    r.out = {*out.potential,
             *out.acceleration,
             *out.jerk,
             {factor_of(options.G, scales, 1, 1), factor_of(options.G, scales, 1, 2),
              factor_of(options.G, scales, 1, 3, 1)}};
    return r;
  }

  /// Returns false if the direct sum must take the request.
  bool tries_multipoles(const Exec& exec, const Request& r, bool with_energy) {
    if (used == GravityMethod::fmm && !multipoles.field(exec, r, with_energy)) used = GravityMethod::direct;
    return used == GravityMethod::fmm;
  }

  void sum(const Exec& exec, const Request& r) {
    if (!tries_multipoles(exec, r, false)) direct.field(exec, r);
  }

  double energy_and_field(const Exec& exec, const char* function, const Field& out) {
    const Request r = request(exec, function, sources.particles(exec), TargetKind::all, out);
    const Factor unit = factor_of(options.G, r.stamp.scales, 2, 1);
    if (tries_multipoles(exec, r, true)) return unit.times(-multipoles.pair_sum(exec));
    if (r.out.components() > 0) direct.field(exec, r);
    return unit.times(-direct.pair_sum(exec, r));
  }

  void field(const Exec& exec, const char* function, const Field& out) {
    sum(exec, request(exec, function, sources.particles(exec), TargetKind::all, out));
  }

  void field_on(const Exec& exec, const char* function, const Array<const int*>& indices, const Field& out) {
    Bodies listed = sources.bodies();
    listed.indices = indices;
    listed.listed = true;
    sum(exec, request(exec, function, checked(exec, function, "target", listed), TargetKind::listed, out));
  }

  void field_at(const Exec& exec, const char* function, const Targets& targets, const Field& out) {
    Bodies points = points_of(function, options, targets, bool(out.jerk));
    const bool sources_alone_soften = !targets.softening && length(sources.bodies().softening) > 0;
    if (sources_alone_soften) points.common_softening = 0;
    Request r = request(exec, function, checked(exec, function, "target", points), TargetKind::separate, out);
    if (sources_alone_soften && !points.spline) r.sources.bodies.plummer_share = r.stamp.plummer_share = 2;
    sum(exec, r);
  }

  void regular_field(const Exec& exec, const char* function, const typename GravitySources<Exec>::Spheres& targets,
                     const Field& out, const typename GravitySources<Exec>::Neighbors& neighbors) {
    const Bodies& particles = sources.bodies();
    if (options.softening > 0 || length(particles.softening) > 0)
      fail("potentia::", function, ": the regular force has no softening, but the particles do");
    if (length(particles.velocity) < particles.count()) fail("potentia::", function, ": the particles need velocities");
    if (particles.count() > most_regular_sources)
      fail("potentia::", function, ": there are ", particles.count(), " particles; the limit is ",
           most_regular_sources);
    const Index n = length(*targets.position);
    require_shape(function, "position", *targets.position, {n, 3});
    require_shape(function, "velocity", *targets.velocity, {n, 3});
    require_shape(function, "radius2", *targets.radius2, {n});
    require_shape(function, "step", *targets.step, {n});
    require_shape(function, "count", *neighbors.count, {n});
    if (neighbors.index) require_shape(function, "index", *neighbors.index, {n, length(*neighbors.index, 1)});
    check_outputs(function, out, n);
    used = GravityMethod::direct;
    was_regular = true;
    regular.field(exec, function, {particles.mass.data(), static_cast<int>(particles.count())}, sources.generation(),
                  {*targets.position, *targets.velocity, *targets.radius2, *targets.step, targets.by_mass},
                  {*out.potential, *out.acceleration, *out.jerk, *neighbors.count, *neighbors.index,
                   factor_of(options.G, {}, 0, 0)});
  }

  Index coincident_pairs(const Exec& exec) const {
    if (was_regular) return regular.coincident_pairs(exec);
    return used == GravityMethod::fmm ? multipoles.coincident_pairs(exec) : direct.coincident_pairs(exec);
  }
};

}  // namespace detail::gravity

template <class Exec>
Gravity<Exec>::Gravity(const GravityOptions& options) : state_(std::in_place, "Gravity", options) {}

template <class Exec>
double Gravity<Exec>::energy(const Exec& exec, const Particles& particles) {
  const detail::ProfilingRegion region("potentia::Gravity::energy");
  const char* function = "Gravity::energy";
  state_->sources.borrow(exec, function, particles, false);
  return state_->energy_and_field(exec, function, {});
}

template <class Exec>
double Gravity<Exec>::energy_and_field(const Exec& exec, const Particles& particles, const Field& out) {
  const detail::ProfilingRegion region("potentia::Gravity::energy_and_field");
  const char* function = "Gravity::energy_and_field";
  state_->sources.borrow(exec, function, particles, bool(out.jerk));
  return state_->energy_and_field(exec, function, out);
}

template <class Exec>
void Gravity<Exec>::field(const Exec& exec, const Particles& particles, const Field& out) {
  const detail::ProfilingRegion region("potentia::Gravity::field");
  const char* function = "Gravity::field";
  state_->sources.borrow(exec, function, particles, bool(out.jerk));
  state_->field(exec, function, out);
}

template <class Exec>
void Gravity<Exec>::field_on(const Exec& exec, const Particles& particles, ViewRef<Exec, const int*> indices,
                             const Field& out) {
  const detail::ProfilingRegion region("potentia::Gravity::field_on");
  const char* function = "Gravity::field_on";
  state_->sources.borrow(exec, function, particles, bool(out.jerk));
  state_->field_on(exec, function, *indices, out);
}

template <class Exec>
void Gravity<Exec>::field_at(const Exec& exec, const Particles& sources, const Targets& targets, const Field& out) {
  const detail::ProfilingRegion region("potentia::Gravity::field_at");
  const char* function = "Gravity::field_at";
  state_->sources.borrow(exec, function, sources, bool(out.jerk));
  state_->field_at(exec, function, targets, out);
}

template <class Exec>
std::int64_t Gravity<Exec>::coincident_pairs(const Exec& exec) const {
  const detail::ProfilingRegion region("potentia::Gravity::coincident_pairs");
  return state_->coincident_pairs(exec);
}

template <class Exec>
GravityMethod Gravity<Exec>::method_used() const {
  return state_->used;
}

template <class Exec>
GravitySources<Exec>::GravitySources(const GravityOptions& options)
    : state_(std::in_place, "GravitySources", options) {}

template <class Exec>
void GravitySources<Exec>::prepare(const Exec& exec, const Particles& particles) {
  const detail::ProfilingRegion region("potentia::GravitySources::prepare");
  state_->sources.copy(exec, "GravitySources::prepare", particles);
}

template <class Exec>
double GravitySources<Exec>::energy(const Exec& exec) {
  const detail::ProfilingRegion region("potentia::GravitySources::energy");
  return state_->energy_and_field(exec, "GravitySources::energy", {});
}

template <class Exec>
double GravitySources<Exec>::energy_and_field(const Exec& exec, const Field& out) {
  const detail::ProfilingRegion region("potentia::GravitySources::energy_and_field");
  return state_->energy_and_field(exec, "GravitySources::energy_and_field", out);
}

template <class Exec>
void GravitySources<Exec>::field(const Exec& exec, const Field& out) {
  const detail::ProfilingRegion region("potentia::GravitySources::field");
  state_->field(exec, "GravitySources::field", out);
}

template <class Exec>
void GravitySources<Exec>::field_on(const Exec& exec, ViewRef<Exec, const int*> indices, const Field& out) {
  const detail::ProfilingRegion region("potentia::GravitySources::field_on");
  state_->field_on(exec, "GravitySources::field_on", *indices, out);
}

template <class Exec>
void GravitySources<Exec>::field_at(const Exec& exec, const Targets& targets, const Field& out) {
  const detail::ProfilingRegion region("potentia::GravitySources::field_at");
  state_->field_at(exec, "GravitySources::field_at", targets, out);
}

template <class Exec>
void GravitySources<Exec>::regular_field(const Exec& exec, const Spheres& targets, const Field& out,
                                         const Neighbors& neighbors) {
  const detail::ProfilingRegion region("potentia::GravitySources::regular_field");
  state_->regular_field(exec, "GravitySources::regular_field", targets, out, neighbors);
}

template <class Exec>
std::int64_t GravitySources<Exec>::coincident_pairs(const Exec& exec) const {
  const detail::ProfilingRegion region("potentia::GravitySources::coincident_pairs");
  return state_->coincident_pairs(exec);
}

template <class Exec>
GravityMethod GravitySources<Exec>::method_used() const {
  return state_->used;
}

#define POTENTIA_GRAVITY(Exec)  \
  template class Gravity<Exec>; \
  template class GravitySources<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_GRAVITY)

}  // namespace potentia
