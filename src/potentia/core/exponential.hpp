// The exponential function without a branch or a call, for scalars and vectors.
#pragma once

#include <potentia/core/simd.hpp>

namespace potentia::detail {

/// The largest |x| that power_of_two() takes.
template <class Real>
inline constexpr double largest_exponent = sizeof(Real) == 8 ? 1020 : 124;

/// 2^x, to four units in the last place. A polynomial gives the power of the fraction, and the whole part of x is
/// added to the exponent's bits.
template <class V>
KOKKOS_FORCEINLINE_FUNCTION V power_of_two(V x) {
  using Real = LaneOf<V>;
  constexpr bool is_double = sizeof(Real) == 8;
  using Bits = std::conditional_t<is_double, std::uint64_t, std::uint32_t>;
  constexpr Real rounder = is_double ? 0x1.8p52 : 0x1.8p23;  // adding it leaves the nearest integer in the low bits
  const V shifted = x + rounder, f = x - (shifted - rounder);
  // Both polynomials interpolate (2^f - 1) / f at the Chebyshev points of [-1/2, 1/2].
  V p;
  if constexpr (is_double) {
    p = 1.3215451633221434e-06 + f * (1.0205905413765595e-07 + f * 7.070977866508139e-09);
    p = 0.0013333558200794592 + f * (0.00015403530424776529 + f * (1.5252672924850737e-05 + f * p));
    p = 0.6931471805599462 + f * (0.24022650695910075 + f * (0.05550410866465167 + f * (0.009618129107618665 + f * p)));
  } else {
    p = 0.009618083F + f * (0.0013390863F + f * 0.00015453163F);
    p = 0.6931472F + f * (0.2402265F + f * (0.05550357F + f * p));
  }
  return reinterpret<Real>(reinterpret<Bits>(Real(1) + f * p) + (reinterpret<Bits>(shifted) << (is_double ? 52 : 23)));
}

}  // namespace potentia::detail
