// What one source does to one target. Each law is written once, for scalars and for vectors of them.
#pragma once

#include <potentia/core/simd_host.hpp>

namespace potentia::detail::gravity {

/// What a sum gives, as its number of components: the potential, then the acceleration, then the jerk.
inline constexpr int with_potential = 1, with_acceleration = 4, with_jerk = 7;

/// In scaled units, pairs closer than the root of this count as coincident: 1 / s^3 would overflow.
inline constexpr double smallest_s2 = 0x1p-600;

/// For a point mass m at a distance r, these are m / r, m / r^3 and -3 / r^2.
/// The acceleration is force * d, and the jerk is force * (u + slope * (d.u) * d).
template <class T>
struct PairTerms {
  T potential, force, slope;
};

/// From the inverse of the distance.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION PairTerms<T> point_mass_terms(T mass, T inverse) {
  const T inverse2 = inverse * inverse, potential = mass * inverse;
  return {potential, potential * inverse2, -3 * inverse2};
}

/// A law keeps one number for each particle, its `soft`. It gives a pair's softened distance s2(), and then its
/// terms().
struct Plummer {
  /// Whether the law is Newton's beyond some distance, the root of the pair's larger `soft`.
  static constexpr bool has_reach = false;

  KOKKOS_FORCEINLINE_FUNCTION static double soft(double softening) { return softening * softening / 2; }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T s2(T soft, T other_soft, T dx, T dy, T dz) {
    return (soft + other_soft) + dx * dx + dy * dy + dz * dz;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static PairTerms<T> terms(T mass, T s2, T /*dx*/, T /*dy*/, T /*dz*/) {
    return point_mass_terms(mass, inverse_sqrt(s2));
  }
};

/// Plummer's law without softening: the spline beyond its reach.
struct Newton : Plummer {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T s2(T /*soft*/, T /*other_soft*/, T dx, T dy, T dz) {
    return dx * dx + dy * dy + dz * dz;
  }
};

/// The field of a mass spread by the cubic spline of Monaghan and Lattanzio (1985) over a radius h, as in Gadget.
/// Its s is the larger of r and h.
struct Spline {
  static constexpr bool has_reach = true;

  KOKKOS_FORCEINLINE_FUNCTION static double soft(double softening) { return softening * softening; }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T s2(T soft, T other_soft, T dx, T dy, T dz) {
    const T r2 = dx * dx + dy * dy + dz * dz, h2 = where_below(soft, other_soft, other_soft, soft);
    return where_below(r2, h2, h2, r2);
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static PairTerms<T> terms(T mass, T s2, T dx, T dy, T dz) {
    const T r2 = dx * dx + dy * dy + dz * dz;
    return may_be_below(r2, s2) ? spline_terms(mass, s2, r2) : Newton::terms(mass, s2, dx, dy, dz);
  }

 private:
#if POTENTIA_DEVICE_CODE
  /// Lane by lane: nvcc takes over a minute to compile the polynomials for whole vectors.
  template <class S, int N>
  KOKKOS_FORCEINLINE_FUNCTION static PairTerms<Simd<S, N>> spline_terms(Simd<S, N> mass, Simd<S, N> s2, Simd<S, N> r2) {
    PairTerms<Simd<S, N>> all;
    POTENTIA_UNROLL_ALL
    for (int i = 0; i < N; ++i) {
      const PairTerms<S> one = spline_terms(mass[i], s2[i], r2[i]);
      all.potential.set(i, one.potential), all.force.set(i, one.force), all.slope.set(i, one.slope);
    }
    return all;
  }
#endif

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static PairTerms<T> spline_terms(T mass, T s2, T r2) {
    using S = LaneOf<T>;
    const T inverse = inverse_sqrt(s2), inverse2 = inverse * inverse;
    const T u2 = r2 * inverse2, per_u = inverse_sqrt(u2 + S(0x1p-100)), u = u2 * per_u;
    const T w = where_below(per_u, T(2), per_u, T(2)), w3 = w * w * w;
    // The polynomials reach Newton's values at u = 1 only to some units in the last place.
    const auto piece = [&](T inner, T outer, S newton) {
      return where_below(u2, T(S(0.25)), inner, where_below(u2, T(S(1) - 8 * epsilon_of<S>), outer, T(newton)));
    };
    const T potential =
        piece(S(2.8) - u2 * (S(16. / 3) + u2 * (S(6.4) * u - S(9.6))),
              S(3.2) - S(1. / 15) * w - u2 * (S(32. / 3) + u * (u * (S(9.6) - S(32. / 15) * u) - 16)), 1);
    const T force = piece(S(32. / 3) + u2 * (32 * u - S(38.4)),
                          S(64. / 3) + u * (u * (S(38.4) - S(32. / 3) * u) - 48) - S(1. / 15) * w3, 1);
    const T slope = piece(96 * u - S(76.8), S(76.8) - 48 * w - 32 * u + S(0.2) * w3 * w * w, -3);
    return {mass * inverse * potential, mass * inverse * inverse2 * force, slope / force * inverse2};
  }
};

/// The law that holds for pairs beyond the reach of `Law`.
template <class Law>
using BeyondReach = std::conditional_t<Law::has_reach, Newton, Law>;

/// Adds one pair's terms to column t, where `closing` is d.u. The potential's sign is left for later.
template <int Components, class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void add_terms(T (&sum)[Components][N], int t, const PairTerms<T>& terms, T dx, T dy, T dz,
                                           T ux, T uy, T uz, T closing) {
  sum[0][t] += terms.potential;
  if constexpr (Components >= with_acceleration) {
    sum[1][t] += terms.force * dx;
    sum[2][t] += terms.force * dy;
    sum[3][t] += terms.force * dz;
    if constexpr (Components >= with_jerk) {
      const T rate = terms.slope * closing;
      sum[4][t] += terms.force * (ux + rate * dx);
      sum[5][t] += terms.force * (uy + rate * dy);
      sum[6][t] += terms.force * (uz + rate * dz);
    }
  }
}

template <class Law, int Components, class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void add_pair(T (&sum)[Components][N], int t, T mass, T s2, T dx, T dy, T dz, T ux = 0,
                                          T uy = 0, T uz = 0) {
  add_terms(sum, t, Law::terms(mass, s2, dx, dy, dz), dx, dy, dz, ux, uy, uz, dx * ux + dy * uy + dz * uz);
}

}  // namespace potentia::detail::gravity
