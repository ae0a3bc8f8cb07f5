// Checks the caller's arrays, and holds the sources that the traversals share.
#pragma once

#include <potentia/core/alarm.hpp>
#include <potentia/gravity.hpp>
#include <potentia/gravity/request.hpp>

namespace potentia::detail::gravity {

inline void check_options(const char* name, const GravityOptions& options) {
  if (!is_finite(options.G)) fail("potentia::", name, ": G is ", options.G, ", expected a finite number");
  if (!is_finite(options.softening) || options.softening < 0)
    fail("potentia::", name, ": the softening is ", options.softening, ", expected a finite length");
  if (!is_finite(options.tolerance) || options.tolerance <= 0 || options.tolerance > 1e-2)
    fail("potentia::", name, ": the tolerance is ", options.tolerance, ", expected more than 0 and at most 0.01");
}

template <class Field>
void check_outputs(const char* function, const Field& out, Index n) {
  if (out.potential) require_shape(function, "potential", *out.potential, {n});
  if (out.acceleration) require_shape(function, "acceleration", *out.acceleration, {n, 3});
  if (out.jerk) require_shape(function, "jerk", *out.jerk, {n, 3});
}

/// The part that Particles and Targets have in common.
template <class Given>
Bodies points_of(const char* function, const GravityOptions& options, const Given& given, bool moving) {
  const Index n = length(*given.position);
  require_shape(function, "position", *given.position, {n, 3});
  if (given.softening) require_shape(function, "softening", *given.softening, {n});
  if (moving && !given.velocity) fail("potentia::", function, ": the jerk needs velocities");
  if (given.velocity) require_shape(function, "velocity", *given.velocity, {n, 3});
  Bodies bodies;
  bodies.position = *given.position;
  bodies.softening = *given.softening;
  if (moving) bodies.velocity = *given.velocity;
  bodies.common_softening = options.softening;
  bodies.spline = options.kernel == GravityKernel::spline;
  return bodies;
}

/// Waits.
template <class Exec>
Checked checked(const Exec& exec, const char* function, const char* noun, const Bodies& bodies) {
  const auto result = reduce<InputSummary>("potentia::gravity::survey", exec, bodies.count(), CheckBodies{bodies});
  constexpr const char* causes[] = {"mass is negative or not finite", "position is not finite",
                                    "velocity is not finite", "softening is negative or not finite",
                                    "index is out of range"};
  if (result.fault.found())
    fail("potentia::", function, ": ", noun, " ", result.fault.row / InputSummary::faults, ": its ",
         causes[result.fault.row % InputSummary::faults]);
  return {bodies, result};
}

/// Copies particles into rows of mass and position, and then velocity and softening if they have them.
struct CopyParticles {
  Bodies from;
  int width;
  Span<double> rows;
  Alarm bad_value;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const bool moving = length(from.velocity) > 0, softened = length(from.softening) > 0;
    const double mass = from.mass(i), softening = softened ? from.softening(i) : 0;
    double x[3], v[3] = {};
    for (int c = 0; c < 3; ++c) x[c] = from.position(i, c);
    if (moving)
      for (int c = 0; c < 3; ++c) v[c] = from.velocity(i, c);

    double* row = &rows(i * width);
    row[0] = mass;
    for (int c = 0; c < 3; ++c) row[1 + c] = x[c];
    if (moving)
      for (int c = 0; c < 3; ++c) row[4 + c] = v[c];
    if (softened) row[width - 1] = softening;
    if (!are_finite(mass, softening, x[0], x[1], x[2], v[0], v[1], v[2]) || mass < 0 || softening < 0)
      bad_value.raise();
  }
};

template <class Exec>
class Sources {
 public:
  using Particles = typename Gravity<Exec>::Particles;

  explicit Sources(const GravityOptions& options) : options_(options) {}

  /// Refers to the caller's arrays, for the length of one call.
  void borrow(const Exec& exec, const char* function, const Particles& given, bool moving) {
    clear();
    particles_ = checked(exec, function, "particle", bodies_of(function, given, moving));
  }

  /// Keeps a copy. Waits for it.
  void copy(const Exec& exec, const char* function, const Particles& given) {
    clear();
    Bodies b = bodies_of(function, given, bool(given.velocity));
    const Index n = b.count();
    if (n == 0) return;
    const int width = 4 + (given.velocity ? 3 : 0) + (given.softening ? 1 : 0);
    for_each("potentia::gravity::copy", exec, n,
             CopyParticles{b, width, rows_.resize(exec, n * width), bad_value_.lowered(exec)});
    if (bad_value_.is_raised(exec)) checked(exec, function, "particle", b);
    const Kokkos::LayoutStride column(n, width), triple(n, width, 3, 1);
    b.mass = Array<const double*>(rows_.data(), column);
    b.position = Array<const double**>(rows_.data() + 1, triple);
    if (given.velocity) b.velocity = Array<const double**>(rows_.data() + 4, triple);
    if (given.softening) b.softening = Array<const double*>(rows_.data() + width - 1, column);
    particles_.bodies = b;
    lacks_summary_ = true;
  }

  const Bodies& bodies() const { return particles_.bodies; }
  /// A copy gets its summary on first use, since the regular force needs none. That waits.
  const Checked& particles(const Exec& exec) {
    if (lacks_summary_) particles_ = checked(exec, "GravitySources", "particle", bodies());
    lacks_summary_ = false;
    return particles_;
  }
  bool is_copy() const { return rows_.size() > 0; }
  /// Changes whenever the particles do.
  Index generation() const { return generation_; }

 private:
  Bodies bodies_of(const char* function, const Particles& given, bool moving) const {
    Bodies bodies = points_of(function, options_, given, moving);
    require_shape(function, "mass", *given.mass, {bodies.count()});
    bodies.mass = *given.mass;
    return bodies;
  }

  void clear() {
    particles_ = {};
    lacks_summary_ = false;
    ++generation_;
  }

  const GravityOptions& options_;
  Checked particles_;
  bool lacks_summary_ = false;
  Index generation_ = 0;
  HostAlarm<Exec> bad_value_;
  Buffer<Exec, double> rows_{"potentia::gravity::particles"};
};

}  // namespace potentia::detail::gravity
