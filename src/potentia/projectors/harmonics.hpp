// Real spherical harmonics.
#pragma once

#include <potentia/core/math.hpp>

namespace potentia::detail::projectors {

inline constexpr int largest_l = 6;

/// A value with its derivative along one direction. T is a double, or a vector of them.
template <class T>
struct DualOf {
  T value, slope;
  KOKKOS_FORCEINLINE_FUNCTION friend DualOf operator+(DualOf a, DualOf b) {
    return {a.value + b.value, a.slope + b.slope};
  }
  KOKKOS_FORCEINLINE_FUNCTION friend DualOf operator*(double s, DualOf a) { return {s * a.value, s * a.slope}; }
  KOKKOS_FORCEINLINE_FUNCTION friend DualOf operator*(DualOf a, DualOf b) {
    return {a.value * b.value, a.value * b.slope + a.slope * b.value};
  }
};
using Dual = DualOf<double>;

/// The factor of real_harmonic() in R_lm: SIRIUS's signs, with the Condon-Shortley phase for m > 0.
inline double harmonic_norm(int l, int m) {
  const int order = std::abs(m);
  double square = (2 * l + 1) / (4 * pi) * (m == 0 ? 1 : 2);
  for (int i = l - order + 1; i <= l + order; ++i) square /= i;
  return (m < 0 || m % 2 == 1 ? -1 : 1) * std::sqrt(square);
}

/// The |m|-th derivative of the Legendre polynomial P_l(z), times the real (m >= 0) or imaginary part of
/// (x + iy)^|m|, on the unit sphere.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION DualOf<T> real_harmonic(int l, int m, DualOf<T> x, DualOf<T> y, DualOf<T> z) {
  const int order = m < 0 ? -m : m;
  DualOf<T> re{1, 0}, im{0, 0}, legendre{1, 0}, before{0, 0};
  for (int i = 0; i < order; ++i) {
    const DualOf<T> turned = re * x + -1 * (im * y);
    im = re * y + im * x;
    re = turned;
    legendre = (2 * i + 1) * legendre;
  }
  for (int i = order + 1; i <= l; ++i) {
    const DualOf<T> next = (1.0 / (i - order)) * ((2 * i - 1) * (z * legendre) + -(i + order - 1) * before);
    before = legendre;
    legendre = next;
  }
  return legendre * (m < 0 ? im : re);
}

}  // namespace potentia::detail::projectors
