// Spherical Bessel functions and real spherical harmonics.
#pragma once

#include <potentia/core/math.hpp>

namespace potentia::detail::projectors {

inline constexpr int largest_l = 6;

/// j_l(x) for x >= 0. The upward recurrence is stable only for x > l; below, the series converges quickly.
KOKKOS_INLINE_FUNCTION double spherical_bessel(int l, double x) {
  if (x < l + 1) {
    double term = 1;
    for (int i = 1; i <= l; ++i) term *= x / (2 * i + 1);
    double sum = term;
    for (int k = 1; fabs(term) > 1e-18 * fabs(sum); ++k) {
      term *= -x * x / (2 * k * (2 * (l + k) + 1));
      sum += term;
    }
    return sum;
  }
  double before = cos(x) / x;
  double current = sin(x) / x;
  for (int i = 0; i < l; ++i) {
    const double next = (2 * i + 1) / x * current - before;
    before = current;
    current = next;
  }
  return current;
}

KOKKOS_INLINE_FUNCTION double spherical_bessel_derivative(int l, double x) {
  const double lower = l > 0 ? l * spherical_bessel(l - 1, x) : 0;
  return (lower - (l + 1) * spherical_bessel(l + 1, x)) / (2 * l + 1);
}

/// A value with its derivative along one direction.
struct Dual {
  double value, slope;
};
KOKKOS_INLINE_FUNCTION Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
KOKKOS_INLINE_FUNCTION Dual operator*(double s, Dual a) { return {s * a.value, s * a.slope}; }
KOKKOS_INLINE_FUNCTION Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.value * b.slope + a.slope * b.value};
}

/// The factor of real_harmonic() in R_lm: SIRIUS's signs, with the Condon-Shortley phase for m > 0.
inline double harmonic_norm(int l, int m) {
  const int order = std::abs(m);
  double square = (2 * l + 1) / (4 * pi) * (m == 0 ? 1 : 2);
  for (int i = l - order + 1; i <= l + order; ++i) square /= i;
  return (m < 0 || m % 2 == 1 ? -1 : 1) * std::sqrt(square);
}

/// The |m|-th derivative of the Legendre polynomial P_l(z), times the real (m >= 0) or imaginary part of
/// (x + iy)^|m|, on the unit sphere.
KOKKOS_INLINE_FUNCTION Dual real_harmonic(int l, int m, Dual x, Dual y, Dual z) {
  const int order = m < 0 ? -m : m;
  Dual re{1, 0}, im{0, 0}, legendre{1, 0}, before{0, 0};
  for (int i = 0; i < order; ++i) {
    const Dual turned = re * x + -1 * (im * y);
    im = re * y + im * x;
    re = turned;
    legendre = (2 * i + 1) * legendre;
  }
  for (int i = order + 1; i <= l; ++i) {
    const Dual next = (1.0 / (i - order)) * ((2 * i - 1) * (z * legendre) + -(i + order - 1) * before);
    before = legendre;
    legendre = next;
  }
  return legendre * (m < 0 ? im : re);
}

}  // namespace potentia::detail::projectors
