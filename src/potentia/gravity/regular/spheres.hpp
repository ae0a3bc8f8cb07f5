// The targets of the regular force, checked, and in the forms that its two passes need.
#pragma once

#include <potentia/core/alarm.hpp>
#include <potentia/gravity/regular/float_sources.hpp>

namespace potentia::detail::gravity {

struct SphereArrays {
  Array<const double**> position, velocity;
  Array<const double*> radius2, step;
  bool by_mass;
};

/// In the frame's units. A pair is near if its squared distance, now or after the step, is below
/// reach2 + per_mass * the source's mass. That takes in all neighbours, whatever the rounding.
struct alignas(16) FloatSphere {
  float x[3], reach2, v[3], step, per_mass;
  /// Whether the step carries the target across much of the system. If not, a quicker bound replaces the distance after
  /// the step.
  bool sweeps_far;
};

struct Sphere {
  double x[3], v[3], radius2, step;  // as given
  FloatSphere rounded;
};

/// In the frame's units.
KOKKOS_INLINE_FUNCTION double scaled_radius2(const Sphere& s, bool by_mass, const Frame& f) {
  return greater(s.radius2, 0.0) * (by_mass ? f.mass.size : 1) * f.length.inverse * f.length.inverse;
}

KOKKOS_INLINE_FUNCTION FloatSphere rounded_sphere(const Sphere& s, bool by_mass, const Frame& f) {
  constexpr double everything = 0x1p60;
  const double distance = largest_offset(s.x, f.centre) * f.length.inverse;
  const double speed = largest_offset(s.v, f.drift) * f.speed.inverse;
  const double step = s.step * f.speed.size * f.length.inverse;
  FloatSphere r{};
  if (distance > FloatLimits::distance || speed > FloatLimits::target_speed || fabs(step) > FloatLimits::step) {
    r.reach2 = everything;
    return r;
  }
  // A position is rounded by 2^-24 of its distance from the centre. Beyond a tenth of that distance, no term is then
  // off by more than about 5e-6. The path during the step is uncertain too, by the rounding of the velocities.
  const double path_error = 0x1p-20 * step * (speed + 2 * FloatLimits::source_speed);
  const double unresolved2 = distance * distance / 100 + 0x1p-40, path2 = 0x1p10 * path_error * path_error;
  const double widened2 =
      lesser(scaled_radius2(s, by_mass, f) * (1 + 0x1p-8), by_mass ? everything / FloatLimits::lightest : everything);
  for (int c = 0; c < 3; ++c) {
    r.x[c] = static_cast<float>((s.x[c] - f.centre[c]) * f.length.inverse);
    r.v[c] = static_cast<float>((s.v[c] - f.drift[c]) * f.speed.inverse);
  }
  r.reach2 = static_cast<float>(greater(unresolved2, by_mass ? 0 : widened2) + path2);
  r.per_mass = static_cast<float>(by_mass ? widened2 : 0);
  r.step = static_cast<float>(step);
  r.sweeps_far = fabs(step) * (speed + 2) > 0.3 * (distance + 1);
  return r;
}

struct ReadSpheres {
  SphereArrays given;
  const Frame* frame;
  Sphere* spheres;
  Alarm bad_value;
  std::uint64_t* coincident;

  KOKKOS_FUNCTION bool read(Index i, Sphere& s) const {
    for (int c = 0; c < 3; ++c) s.x[c] = given.position(i, c), s.v[c] = given.velocity(i, c);
    s.radius2 = given.radius2(i), s.step = given.step(i);
    return are_finite(s.x[0], s.x[1], s.x[2], s.v[0], s.v[1], s.v[2], s.radius2, s.step);
  }

  KOKKOS_FUNCTION void operator()(Index i) const {
    Sphere s;
    if (!read(i, s)) {
      bad_value.raise();
      s = {};
    }
    s.rounded = rounded_sphere(s, given.by_mass, *frame);
    spheres[i] = s;
    if (i == 0) *coincident = 0;
  }

  /// Finds the row that raised the alarm.
  KOKKOS_FUNCTION void operator()(Index i, FirstRow& first) const {
    Sphere s;
    if (!read(i, s)) first.note(i);
  }
};

}  // namespace potentia::detail::gravity
