// What one neighbour gives to an atom, and the gradient of the atom's energy that it gets in return.
//
// The partial densities are sums over pairs of neighbours, rho_l^2 = n_l sum of w_j w_k P_l(cos theta_jk), with
// n = 1, 1, 2/3, 2/5. By the addition theorem, each is a sum of squares of 2 l + 1 moments: sums of w_j times a real
// spherical harmonic of the direction to j. V is a real type, or a vector with a neighbour in each lane.
#pragma once

#include <potentia/core/exponential.hpp>
#include <potentia/forces/cubics.hpp>
#include <potentia/meam/screening.hpp>

namespace potentia::detail::meam {

/// The moments of order l are those from l^2 on. The harmonics are the polynomials in Bond::add_moments().
inline constexpr int moment_count = 16;

/// For a weighting that averages t: the sums of t_l rho_0 for l = 1, 2, 3, and then those of t_l^2 rho_0.
inline constexpr int weight_sum_count = 6;

/// The sums over an atom's neighbours, or the derivatives of its energy with respect to them.
template <class T>
struct Moments {
  T of[moment_count] = {};
  T weights[weight_sum_count] = {};
};

template <class V>
struct Bond {
  V u[3], r, inverse_r;  // u points to the neighbour
  /// These include the screening, and `pair_slope` takes it as constant. The atom has half of the pair function.
  V density[4], pair_energy, pair_slope;
  V cutoff_slope;  // of ln S, from the fade at the cutoff

  KOKKOS_FORCEINLINE_FUNCTION void aim(const V* d) {
    const V r2 = dot3(d, d);
    inverse_r = inverse_sqrt(r2);
    r = r2 * inverse_r;
    // The fade at the cutoff is so steep that the last bits of a float count.
    if constexpr (sizeof(LaneOf<V>) == 4) r += 0.5F * inverse_r * (r2 - r * r);
    for (int v = 0; v < 3; ++v) u[v] = d[v] * inverse_r;
  }

  /// `screening` is the product of the third atoms' factors. The densities are amplitude 2^(decay r).
  /// `cubic` is the pair function's in the interval of r, and `place` is where r lies in it.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void evaluate(V screening, const Packet<Real, 4>& cutoff, const V* amplitude,
                                            const V* decay, const V* cubic, V place, Real per_step) {
    const Fade<V> fade(1 - (cutoff[Ramp::end] - r) * cutoff[Ramp::per_width], V(cutoff[Ramp::steepness]));
    const V s = screening * fade.factor, half = Real(0.5) * s;
    cutoff_slope = -fade.log_slope;
    POTENTIA_UNROLL_ON_HOST
    for (int l = 0; l < 4; ++l) density[l] = s * amplitude[l] * power_of_two(decay[l] * r);
    pair_energy = half * evaluate_cubic(cubic, place, pair_slope);
    pair_slope = half * per_step * pair_slope;
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_moments(V (&m)[moment_count]) const {
    const V x = u[0], y = u[1], z = u[2], xx = x * x, yy = y * y, zz = z * z, xy = x * y, saddle = xx - yy;
    const V z2 = density[2] * z, x3 = density[3] * x, y3 = density[3] * y, z3 = density[3] * z;
    m[0] += density[0];
    m[1] += density[1] * x, m[2] += density[1] * y, m[3] += density[1] * z;
    m[4] += density[2] * xy, m[5] += z2 * x, m[6] += z2 * y;
    m[7] += density[2] * saddle, m[8] += density[2] * (3 * zz - 1);
    m[9] += z3 * xy, m[10] += z3 * saddle;
    m[11] += x3 * (xx - 3 * yy), m[12] += y3 * (3 * xx - yy);
    m[13] += x3 * (5 * zz - 1), m[14] += y3 * (5 * zz - 1), m[15] += z3 * (5 * zz - 3);
  }

  /// `t` is the neighbour's t_1, t_2 and t_3.
  KOKKOS_FORCEINLINE_FUNCTION void add_weights(const V* t, V (&sums)[weight_sum_count]) const {
    POTENTIA_UNROLL_ON_HOST
    for (int l = 0; l < 3; ++l) sums[l] += t[l] * density[0], sums[3 + l] += t[l] * t[l] * density[0];
  }

  /// Gives the gradient of the atom's energy at the neighbour, apart from the third atoms' screening. Returns the
  /// derivative with respect to ln S, which that part needs. `c` has the derivatives with respect to the moments, and
  /// `c0` is the one with respect to this neighbour's rho_0.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION V gradient(const Real* c, V c0, const V* decay, V (&g)[3]) const {
    const V x = u[0], y = u[1], z = u[2], zz = z * z, xy = x * y, xz = x * z, yz = y * z, saddle = x * x - y * y;
    // The gradients of each order's sum of c times harmonic. Euler's theorem then gives the sums themselves.
    const V g1[3] = {c[1], c[2], c[3]};
    const V g2[3] = {c[4] * y + c[5] * z + 2 * c[7] * x, c[4] * x + c[6] * z - 2 * c[7] * y,
                     c[5] * x + c[6] * y + 6 * c[8] * z};
    const V g3[3] = {c[9] * yz + 2 * c[10] * xz + 3 * c[11] * saddle + 6 * c[12] * xy + c[13] * (5 * zz - 1),
                     c[9] * xz - 2 * c[10] * yz - 6 * c[11] * xy + 3 * c[12] * saddle + c[14] * (5 * zz - 1),
                     c[9] * xy + c[10] * saddle + 10 * c[13] * xz + 10 * c[14] * yz + 3 * c[15] * (5 * zz - 1)};
    const V outward[3] = {dot3(u, g1), dot3(u, g2), dot3(u, g3)};
    const V energy[4] = {density[0] * c0, density[1] * outward[0], density[2] * (Real(0.5) * outward[1] - c[8]),
                         density[3] * Real(1. / 3) * (outward[2] - 2 * (c[13] * x + c[14] * y + 3 * c[15] * z))};
    const V total = energy[0] + energy[1] + energy[2] + energy[3] + pair_energy;
    constexpr auto ln_2 = Real(0.6931471805599453);
    const V radial = ln_2 * (energy[0] * decay[0] + dot3(energy + 1, decay + 1)) + pair_slope + total * cutoff_slope -
                     inverse_r * dot3(density + 1, outward);
    POTENTIA_UNROLL_ON_HOST
    for (int v = 0; v < 3; ++v)
      g[v] = radial * u[v] + inverse_r * (density[1] * g1[v] + density[2] * g2[v] + density[3] * g3[v]);
    return total;
  }
};

/// What a neighbour's rho_0 does to the energy by way of the atom's averaged weights.
template <class Real, class V>
KOKKOS_FORCEINLINE_FUNCTION V through_weights(const Real (&slopes)[weight_sum_count], const V* t) {
  return t[0] * (slopes[0] + slopes[3] * t[0]) + t[1] * (slopes[1] + slopes[4] * t[1]) +
         t[2] * (slopes[2] + slopes[5] * t[2]);
}

}  // namespace potentia::detail::meam
