// The caller's particles, checked, and scaled so that their lengths, masses and speeds are at most one.
#pragma once

#include <potentia/core/bounding_box.hpp>
#include <potentia/core/launch.hpp>
#include <potentia/gravity/pair_law.hpp>

#include <cfloat>

namespace potentia::detail::gravity {

/// A particle in scaled units. `soft` is its softening in the form that the pair law keeps.
struct alignas(16) Body {
  double x[3], mass, v[3], soft;
};

/// The exponents of the powers of two that scale lengths, masses and speeds to at most one. Such scaling is exact,
/// and keeps every intermediate in range whatever the caller's units.
struct Scales {
  int length, mass, speed;
  bool operator==(const Scales& other) const {
    return length == other.length && mass == other.mass && speed == other.speed;
  }
};

/// Arrays that are not given are empty.
struct Bodies {
  Array<const double*> mass, softening;
  Array<const double**> position, velocity;
  Array<const int*> indices;
  bool listed = false;  // whether `indices` picks the rows
  bool spline = false;  // or Plummer's law
  double common_softening = 0;
  double plummer_share = 1;  // 2 for sources whose targets add no softening of their own
  double per_length = 1, per_mass = 1, per_speed = 1;

  KOKKOS_FUNCTION Index count() const { return listed ? length(indices) : length(position); }
  KOKKOS_FUNCTION Index row(Index i) const { return listed ? indices(i) : i; }
  KOKKOS_FUNCTION double mass_of(Index row) const { return length(mass) > 0 ? mass(row) : 0; }
  KOKKOS_FUNCTION double softening_of(Index row) const {
    return length(softening) > 0 ? softening(row) : common_softening;
  }
  KOKKOS_FUNCTION double soft(double softening) const {
    return spline ? Spline::soft(softening * per_length) : plummer_share * Plummer::soft(softening * per_length);
  }

  KOKKOS_FUNCTION Body operator()(Index i) const {
    const Index r = row(i);
    Body body{{}, mass_of(r) * per_mass, {}, soft(softening_of(r))};
    for (int c = 0; c < 3; ++c) {
      body.x[c] = position(r, c) * per_length;
      if (length(velocity) > 0) body.v[c] = velocity(r, c) * per_speed;
    }
    return body;
  }

  void scale(const Scales& scales) {
    per_length = std::ldexp(1.0, -scales.length);
    per_mass = std::ldexp(1.0, -scales.mass);
    per_speed = std::ldexp(1.0, -scales.speed);
  }
};

struct InputSummary {
  enum Fault { bad_mass, bad_position, bad_velocity, bad_softening, bad_index, faults };

  BoundingBox box;
  double length = 0, mass = 0, speed = 0;  // the largest magnitudes
  Index massive = 0;
  FirstRow fault;  // faults * row + its kind

  KOKKOS_FUNCTION void merge(const InputSummary& other) {
    box.merge(other.box);
    length = greater(length, other.length);
    mass = greater(mass, other.mass);
    speed = greater(speed, other.speed);
    massive += other.massive;
    fault.merge(other.fault);
  }

  Scales scales() const {
    const auto exponent = [](double x) { return x > 0 ? lesser(greater(std::ilogb(x) + 1, -1022), 1022) : 0; };
    return {exponent(length), exponent(mass), exponent(speed)};
  }
};

struct CheckBodies {
  Bodies bodies;

  KOKKOS_FUNCTION void operator()(Index i, InputSummary& summary) const {
    const auto check = [&](double value, bool is_signed, InputSummary::Fault fault, double& largest) {
      if (!is_finite(value) || (!is_signed && value < 0))
        summary.fault.note(InputSummary::faults * i + fault);
      else
        largest = greater(largest, fabs(value));
    };
    const Index row = bodies.row(i);
    if (row < 0 || row >= length(bodies.position)) {
      summary.fault.note(InputSummary::faults * i + InputSummary::bad_index);
      return;
    }
    check(bodies.mass_of(row), false, InputSummary::bad_mass, summary.mass);
    check(bodies.softening_of(row), false, InputSummary::bad_softening, summary.length);
    const double x[3] = {bodies.position(row, 0), bodies.position(row, 1), bodies.position(row, 2)};
    for (int c = 0; c < 3; ++c) {
      check(x[c], true, InputSummary::bad_position, summary.length);
      if (length(bodies.velocity) > 0) check(bodies.velocity(row, c), true, InputSummary::bad_velocity, summary.speed);
    }
    if (summary.fault.found()) return;
    summary.box.include(x);
    summary.massive += bodies.mass_of(row) > 0 ? 1 : 0;
  }
};

}  // namespace potentia::detail::gravity
