// The inner loop over predicted sources, written once for a lane's scalars and a host's vectors.
// In float, a coordinate is the sum of two floats, so that differences keep nearly the digits of a double.
#pragma once

#include <potentia/gravity/resident/block.hpp>

namespace potentia::detail::gravity {

/// The integer that has as many bits as a float or a double.
template <class Real>
using SameSizeInt = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;

/// A predicted source or a target as the loop takes it, in scaled units.
template <class V>
struct alignas(alignof(V) > 16 ? alignof(V) : 16) Staged {
  using Real = LaneOf<V>;
  static constexpr bool is_split = sizeof(Real) == 4;
  /// Beyond any particle that the units hold.
  static constexpr double far_away = 0x1p40;

  V x[3], mass, v[3], soft;
  V label;  // an integer's bits
  V low[is_split ? 3 : 1];

  KOKKOS_FORCEINLINE_FUNCTION static Staged nothing() {
    return {{Real(far_away), Real(0), Real(0)}, Real(0), {Real(0), Real(0), Real(0)}, Real(0), Real(0), {}};
  }
};

template <class V>
struct HalfPair {
  V d[3], s2;
};

template <class Law, class Real>
struct MovingPairs {
  /// Every pair is softened by at least the first of these, so that no value overflows. Pairs for which that would
  /// show lie within the second. Both are squares.
  static constexpr double least_soft = sizeof(Real) == 4 ? 0x1p-76 : 0x1p-120;
  static constexpr double least_r2 = sizeof(Real) == 4 ? 0x1p-50 : 0x1p-64;

  KOKKOS_FORCEINLINE_FUNCTION static Staged<Real> stage(const MovingPoint& p, double mass, double share,
                                                        const PairUnits& units) {
    Staged<Real> s{};
    for (int c = 0; c < 3; ++c) {
      const double x = p.x[c] * units.per_length;
      s.x[c] = static_cast<Real>(x), s.v[c] = static_cast<Real>(p.v[c] * units.per_speed);
      if constexpr (Staged<Real>::is_split) s.low[c] = static_cast<Real>(x - s.x[c]);
    }
    s.mass = static_cast<Real>(mass * units.per_mass);
    s.soft = static_cast<Real>(share * Law::soft(p.softening * units.per_length));
    s.label = bit_cast<Real>(SameSizeInt<Real>{p.label});
    return s;
  }

  /// A target's `mass` holds the squared distance within which the loop cannot be trusted.
  KOKKOS_FORCEINLINE_FUNCTION static Staged<Real> stage_target(const MovingPoint& p, const PairUnits& units) {
    const bool is_held = units.hold(p, 0);
    Staged<Real> t = stage(is_held ? p : MovingPoint{}, 0, 1, units);
    t.soft = greater(t.soft, Real(least_soft));
    const Real reach =
        Staged<Real>::is_split ? Real(0x1p-50) * (t.x[0] * t.x[0] + t.x[1] * t.x[1] + t.x[2] * t.x[2]) : 0;
    t.mass = is_held ? greater(reach, Real(least_r2)) : Real(0x1p100);
    return t;
  }

  /// One target's sums over a tile of sources.
  template <class V>
  struct Sums {
    static constexpr Real none = Real(0x1p70);  // as a squared distance
    V value[with_jerk][1], nearest_r2, nearest;

    KOKKOS_FORCEINLINE_FUNCTION Sums() : nearest_r2(none), nearest(Real(0)) {
      for (auto& part : value) part[0] = Real(0);
    }

    /// The first half of a pair, which also notes the nearest source. `soft` is the pair's. A source that `is_own`
    /// counts as far away.
    KOKKOS_FORCEINLINE_FUNCTION HalfPair<V> separate(const Staged<V>& t, const Staged<V>& s, const V& soft,
                                                     bool is_own = false) {
      HalfPair<V> p;
      for (int c = 0; c < 3; ++c) {
        p.d[c] = s.x[c] - t.x[c];
        if constexpr (Staged<V>::is_split) p.d[c] += s.low[c] - t.low[c];
      }
      const V r2 = is_own ? V(none) : p.d[0] * p.d[0] + p.d[1] * p.d[1] + p.d[2] * p.d[2];
      nearest = where_below(r2, nearest_r2, s.label, nearest);
      nearest_r2 = lesser(r2, nearest_r2);
      p.s2 = combined(r2, soft);
      return p;
    }

    KOKKOS_FORCEINLINE_FUNCTION void add(const Staged<V>& t, const Staged<V>& s, const V& mass, const HalfPair<V>& p) {
      add_pair<Law>(value, 0, mass, p.s2, p.d[0], p.d[1], p.d[2], s.v[0] - t.v[0], s.v[1] - t.v[1], s.v[2] - t.v[2]);
    }
  };

  /// How the law joins two particles' `soft`, and that with a squared distance.
  template <class V>
  KOKKOS_FORCEINLINE_FUNCTION static V combined(const V& a, const V& b) {
    return Law::has_reach ? greater(a, b) : a + b;
  }

  /// Takes the place of the loop for a tile with a very close pair, or with a particle that the units do not hold.
  KOKKOS_FORCEINLINE_FUNCTION static void add_in_double(const BlockTask& task, int slot, double time, Index first,
                                                        Index end, int step, SliceSum& total) {
    using Exact = MovingPairs<Law, double>;
    const MovingPoint target = task.block.target(task.sources, slot, time);
    const Staged<double> t = Exact::stage(target, 0, 1, task.result.units);
    double sum[with_jerk][1] = {};
    POTENTIA_UNROLL(1)
    for (Index j = first; j < lesser<Index>(end, task.sources.count); j += step) {
      const Orbit source = task.sources.load(j);
      if (source.mass < 0 || source.label == target.label) continue;
      const Staged<double> s =
          Exact::stage(task.sources.predicted(source, time), source.mass, task.block.source_share, task.result.units);
      const double dx = s.x[0] - t.x[0], dy = s.x[1] - t.x[1], dz = s.x[2] - t.x[2];
      const double s2 = Law::s2(s.soft, t.soft, dx, dy, dz);
      total.meet(dx * dx + dy * dy + dz * dz, source.label);
      if (s2 >= smallest_s2)
        add_pair<Law>(sum, 0, s.mass, s2, dx, dy, dz, s.v[0] - t.v[0], s.v[1] - t.v[1], s.v[2] - t.v[2]);
    }
    for (int k = 0; k < with_jerk; ++k) total.value[k] += sum[k][0];
  }

  KOKKOS_FORCEINLINE_FUNCTION static int label_of(Real bits) {
    return static_cast<int>(bit_cast<SameSizeInt<Real>>(bits));
  }
};

}  // namespace potentia::detail::gravity
