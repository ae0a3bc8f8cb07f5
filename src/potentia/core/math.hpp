// Scalar arithmetic for kernels. The host forms have no branch or call, so that loops over them vectorise.
#pragma once

#include <potentia/core/backend.hpp>
#include <potentia/core/cell.hpp>
#include <potentia/core/view_ref.hpp>

#include <cmath>
#include <cstdint>
#include <cstring>

namespace potentia::detail {

/// Both give b if either is NaN.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T lesser(T a, T b) {
  return a < b ? a : b;
}
template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T greater(T a, T b) {
  return a > b ? a : b;
}

KOKKOS_FORCEINLINE_FUNCTION constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

/// Raises no floating-point exception, whatever x is.
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(double x) { return (bit_cast<std::uint64_t>(x) >> 52 & 0x7ff) != 0x7ff; }

/// The same for several values, without a branch for each.
template <class... Doubles>
KOKKOS_FORCEINLINE_FUNCTION bool are_finite(Doubles... x) {
  // Only an exponent of all ones carries into the sign.
  constexpr std::uint64_t one = std::uint64_t{1} << 52;
  return (((bit_cast<std::uint64_t>(x) & 0x7ff * one) + one) | ...) >> 63 == 0;
}

template <class Real>
inline constexpr Real epsilon_of = sizeof(Real) == 4 ? 0x1p-23 : 0x1p-52;

/// SplitMix64's finaliser.
KOKKOS_INLINE_FUNCTION std::uint64_t scramble(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/// 1/sqrt(x) for a normal x > 0, to about two units in the last place.
/// A first guess y leaves e = 1 - x y^2, and the series of (1 - e)^(-1/2) corrects it.
KOKKOS_FORCEINLINE_FUNCTION double inverse_sqrt(double x) {
#if POTENTIA_DEVICE_CODE
  const double y = device_inverse_sqrt(x);
  const double e = 1 - x * y * y;
  return y + y * e * (0.5 + 0.375 * e);
#else
  // Halving the exponent's bits guesses within 3.5%. Multiplications beat the divider, which is not pipelined.
  double y = bit_cast<double>(0x5fe6eb50c7b537a9 - (bit_cast<std::uint64_t>(x) >> 1));
  const double t = x * y * y;
  y *= 1.8763241063260674 + t * (-1.2515513080404568 + 0.3752280540045695 * t);  // within 3e-5 now
  const double e = 1 - x * y * y;
  return y + y * e * (0.5 + e * (0.375 + 0.3125 * e));
#endif
}

KOKKOS_FORCEINLINE_FUNCTION float inverse_sqrt(float x) {
#if POTENTIA_DEVICE_CODE
  return device_inverse_sqrt(x);
#else
  // The series' coefficients are refitted to the range of e, which leaves 2.4e-8 and no bias to speak of.
  const float y = bit_cast<float>(0x5f375a86U - (bit_cast<std::uint32_t>(x) >> 1));
  const float e = 1 - x * y * y;
  return y * (1 + e * (0.49999832F + e * (0.37500182F + e * (0.31393836F + e * 0.2737968F))));
#endif
}

/// Splits an angle into whole quarter turns, in the low bits of `quadrant`, and a rest x of at most pi / 4.
KOKKOS_FORCEINLINE_FUNCTION void split_turns(double turns, std::uint64_t& quadrant, double& x) {
  constexpr double rounder = 0x1.8p52;  // adding it leaves the nearest integer in the low bits
  const double shifted = 4 * turns + rounder;
  quadrant = bit_cast<std::uint64_t>(shifted);
  x = (4 * turns - (shifted - rounder)) * (pi / 2);
}

/// exp(-i angle), for the two parts of split_turns().
KOKKOS_FORCEINLINE_FUNCTION void phase_of_split(std::uint64_t quadrant, double x, double& re, double& im) {
  // The Taylor series in Estrin's order, whose chains of dependent steps are short.
  const double y = -x * x, y2 = y * y, y4 = y2 * y2;
  const double sine_low = (1. / 6 + y * (1. / 120)) + y2 * (1. / 5040 + y * (1. / 362880));
  const double sine_high = (1. / 39916800 + y * (1. / 6227020800)) + y2 * (1. / 1307674368000);
  const double cosine_low = (1. / 2 + y * (1. / 24)) + y2 * (1. / 720 + y * (1. / 40320));
  const double cosine_high =
      (1. / 3628800 + y * (1. / 479001600)) + y2 * (1. / 87178291200 + y * (1. / 20922789888000));
  const double sine = x + x * y * (sine_low + y4 * sine_high);
  const double cosine = 1 + y * (cosine_low + y4 * cosine_high);
  const auto s = bit_cast<std::uint64_t>(sine);
  const auto c = bit_cast<std::uint64_t>(cosine);
  const std::uint64_t swap = (s ^ c) & -(quadrant & 1);
  re = bit_cast<double>(c ^ swap ^ ((quadrant + 1) >> 1 << 63));
  im = -bit_cast<double>(s ^ swap ^ (quadrant >> 1 << 63));
}

/// exp(-2 pi i turns), to rounding for |turns| < 2^49. A host is faster with each half in a loop of its own, since more
/// of the shorter chains of dependent steps then overlap.
KOKKOS_FORCEINLINE_FUNCTION void unit_phase(double turns, double& re, double& im) {
  std::uint64_t quadrant;
  double x;
  split_turns(turns, quadrant, x);
  phase_of_split(quadrant, x, re, im);
}

/// N values that a device moves in 16-byte accesses.
template <class T, int N>
struct alignas(N * sizeof(T)) Packet {
  T value[N];
  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int i) { return value[i]; }
  KOKKOS_FORCEINLINE_FUNCTION const T& operator[](int i) const { return value[i]; }
};

/// A Mat3 that device code can read.
struct Matrix {
  double row[3][3] = {};
  Matrix() = default;
  explicit Matrix(const Mat3& m) {
    for (int c = 0; c < 3; ++c)
      for (int v = 0; v < 3; ++v) row[c][v] = m[c][v];
  }
  Mat3 rows() const {
    Mat3 m{};
    for (int c = 0; c < 3; ++c) m[c] = {row[c][0], row[c][1], row[c][2]};
    return m;
  }
  KOKKOS_FUNCTION double determinant() const {
    double sum = 0;
    for (int v = 0; v < 3; ++v)
      sum += row[0][v] * (row[1][(v + 1) % 3] * row[2][(v + 2) % 3] - row[1][(v + 2) % 3] * row[2][(v + 1) % 3]);
    return sum;
  }
  /// Component v of the sum of weights[c] times row c.
  template <class T>
  KOKKOS_FUNCTION double combine(const T* weights, int v) const {
    return weights[0] * row[0][v] + weights[1] * row[1][v] + weights[2] * row[2][v];
  }
  KOKKOS_FUNCTION double dot(int c, const double* x) const {
    return row[c][0] * x[0] + row[c][1] * x[1] + row[c][2] * x[2];
  }
};

/// The real type beneath a real or complex one.
template <class T>
struct RealOf {
  using type = T;
};
template <class T>
struct RealOf<Kokkos::complex<T>> {
  using type = T;
};

}  // namespace potentia::detail
