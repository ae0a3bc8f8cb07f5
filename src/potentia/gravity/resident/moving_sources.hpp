// Sources that stay in an execution space's memory. Each has a time of its own, from which a Taylor series predicts it.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/gravity.hpp>
#include <potentia/gravity/request.hpp>

namespace potentia::detail::gravity {

/// One source, in the caller's units.
struct Orbit {
  double x[3], v[3], a[3], jerk[3];
  double time;
  double mass;  // negative for a place that holds no source
  double softening;
  int label;  // a target does not feel the sources that have its own label

  KOKKOS_FUNCTION static Orbit absent() { return {{}, {}, {}, {}, 0, -1, 0, -1}; }

  KOKKOS_FUNCTION bool is_valid() const {
    bool all_finite = are_finite(time, mass, softening);
    for (int c = 0; c < 3; ++c) all_finite = all_finite && are_finite(x[c], v[c], a[c], jerk[c]);
    return all_finite && mass >= 0 && softening >= 0;
  }
};

/// A target, or a source as it is predicted.
struct MovingPoint {
  double x[3], v[3], softening;
  int label;
};

/// What kernels see of the sources: a column for each of their values.
struct MovingSources {
  enum Column { x = 0, v = 3, a = 6, jerk = 9, time = 12, mass, softening, columns };

  double* values;
  int* labels;
  Index stride;
  int count;             // of those that make the field; more may follow them
  double time_unit = 1;  // of their times, and of a block's

  KOKKOS_FORCEINLINE_FUNCTION double& operator()(int column, Index i) const { return values[column * stride + i]; }

  KOKKOS_FORCEINLINE_FUNCTION Orbit load(Index i) const {
    const MovingSources& at = *this;
    Orbit s{{}, {}, {}, {}, at(time, i), at(mass, i), at(softening, i), labels[i]};
    for (int c = 0; c < 3; ++c)
      s.x[c] = at(x + c, i), s.v[c] = at(v + c, i), s.a[c] = at(a + c, i), s.jerk[c] = at(jerk + c, i);
    return s;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, const Orbit& s) const {
    const MovingSources& at = *this;
    for (int c = 0; c < 3; ++c)
      at(x + c, i) = s.x[c], at(v + c, i) = s.v[c], at(a + c, i) = s.a[c], at(jerk + c, i) = s.jerk[c];
    at(time, i) = s.time, at(mass, i) = s.mass, at(softening, i) = s.softening, labels[i] = s.label;
  }

  KOKKOS_FORCEINLINE_FUNCTION MovingPoint predicted(const Orbit& s, double now) const {
    MovingPoint point{{}, {}, s.softening, s.label};
    for (int c = 0; c < 3; ++c)
      predict(s.x[c], s.v[c], s.a[c], s.jerk[c], (now - s.time) * time_unit, point.x[c], point.v[c]);
    return point;
  }

  /// One coordinate after a time dt, for scalars and vectors.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void predict(T x0, T v0, T a0, T jerk0, T dt, T& x1, T& v1) {
    x1 = x0 + dt * (v0 + (0.5 * dt) * (a0 + ((1. / 3) * dt) * jerk0));
    v1 = v0 + dt * (a0 + (0.5 * dt) * jerk0);
  }
};

/// Owns the columns. A vector's load may run past the last source, so they are padded with empty places.
template <class Exec>
class SourceColumns {
 public:
  /// Makes `count` empty places.
  void reset(const Exec& exec, Index count) {
    if (count > most) fail("potentia: there are ", count, " particles; the limit for resident sources is ", most);
    // An odd number of cache lines keeps the columns from sharing the cache's sets.
    const Index stride = ceil_div(count, 16) * 16 + 8;
    view_ = {values_.resize(exec, MovingSources::columns * stride).data(), labels_.resize(exec, stride).data(), stride,
             static_cast<int>(count)};
    for_each("potentia::gravity::resident::clear", exec, stride, Clear{view_});
  }

  const MovingSources& operator*() const { return view_; }

  struct Clear {
    MovingSources sources;
    KOKKOS_FUNCTION void operator()(Index i) const { sources.store(i, Orbit::absent()); }
  };

 private:
  static constexpr Index most = 2000000000;

  MovingSources view_{};
  Buffer<Exec, double> values_{"potentia::gravity::resident_sources"};
  Buffer<Exec, int> labels_{"potentia::gravity::resident_labels"};
};

/// The powers of two that bring the particles into the range of floats, with room to move. A particle that leaves the
/// range is summed in double, so the units decide the speed and never the accuracy.
struct PairUnits {
  static constexpr double most_length = 0x1p30, most_mass = 0x1p4, most_speed = 1;

  double per_length = 1, per_mass = 1, per_speed = 1;
  Factor factors[3];  // from scaled sums to the potential, the acceleration and the jerk

  PairUnits() = default;
  /// From the largest coordinate or softening, mass, and component of a velocity.
  PairUnits(double G, double length, double mass, double speed) {
    InputSummary largest;
    largest.length = length, largest.mass = mass, largest.speed = speed;
    Scales scales = largest.scales();
    // Particles at rest will fall, and reach about this speed.
    const int falling = G != 0 ? (std::ilogb(G) + scales.mass - scales.length) / 2 + 8 : 0;
    scales.speed = lesser(greater(speed > 0 ? greater(scales.speed, falling) : falling, -1000) + 12, 1022);
    scales.length = greater(scales.length - 10, -1022);
    per_length = std::ldexp(1.0, -scales.length);
    per_mass = std::ldexp(1.0, -scales.mass);
    per_speed = std::ldexp(1.0, -scales.speed);
    factors[0] = factor_of(G, scales, 1, 1);
    factors[1] = factor_of(G, scales, 1, 2);
    factors[2] = factor_of(G, scales, 1, 3, 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool hold(const MovingPoint& p, double mass) const {
    double length = p.softening, speed = 0;
    for (int c = 0; c < 3; ++c) length = greater(length, fabs(p.x[c])), speed = greater(speed, fabs(p.v[c]));
    return length * per_length < most_length && speed * per_speed < most_speed && mass * per_mass < most_mass;
  }
};

/// The largest values that PairUnits needs, for reduce() or a loop on the host.
struct Extremes {
  double length = 0, mass = 0, speed = 0;

  KOKKOS_FUNCTION void include(const Orbit& s) {
    length = greater(length, s.softening), mass = greater(mass, s.mass);
    for (int c = 0; c < 3; ++c) length = greater(length, fabs(s.x[c])), speed = greater(speed, fabs(s.v[c]));
  }
  KOKKOS_FUNCTION void merge(const Extremes& other) {
    length = greater(length, other.length), mass = greater(mass, other.mass), speed = greater(speed, other.speed);
  }
  PairUnits units(double G) const { return {G, length, mass, speed}; }
};

}  // namespace potentia::detail::gravity
