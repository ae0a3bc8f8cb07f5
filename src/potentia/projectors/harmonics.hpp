// Real spherical harmonics.
#pragma once

#include <potentia/core/math.hpp>

namespace potentia::detail::projectors {

inline constexpr int largest_l = 6;

/// A value with its derivative along one direction.
struct Dual {
  double value, slope;
};
KOKKOS_FORCEINLINE_FUNCTION Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
KOKKOS_FORCEINLINE_FUNCTION Dual operator*(double s, Dual a) { return {s * a.value, s * a.slope}; }
KOKKOS_FORCEINLINE_FUNCTION Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.value * b.slope + a.slope * b.value};
}

/// Gives a derivative of the Legendre polynomial P_l(z), of the given order, from those of P_l-1 and P_l-2.
struct LegendreStep {
  double of_last, of_before;
  KOKKOS_FORCEINLINE_FUNCTION LegendreStep(int l, int order)
      : of_last((2.0 * l - 1) / (l - order)), of_before((1.0 - l - order) / (l - order)) {}
  KOKKOS_FORCEINLINE_FUNCTION Dual operator()(Dual z, Dual last, Dual before) const {
    return of_last * (z * last) + of_before * before;
  }
};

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
    const Dual next = LegendreStep(i, order)(z, legendre, before);
    before = legendre;
    legendre = next;
  }
  return legendre * (m < 0 ? im : re);
}

}  // namespace potentia::detail::projectors
