// How much a third atom k screens the pair i-j.
//
// k lies on the ellipse x^2 + y^2 / C = (r_ij / 2)^2 through i and j. With the vectors d_j and d_k from atom i, and
//
//   R = d_j . d_j,   K = d_k . d_k,   p = d_j . d_k,   that ellipse has   C = (K R - p^2) / (p (R - p)).
//
// k lets through nothing below C_min, everything above C_max, and f(y) = (1 - y^4)^2 in between, where y falls from 1
// to 0. The pair's S is the product of these factors, and of one more that fades out towards the cutoff.
// V is a real type, or a vector of one.
#pragma once

#include <potentia/core/simd.hpp>

namespace potentia::detail::meam {

template <class V>
KOKKOS_FORCEINLINE_FUNCTION V dot3(const V* a, const V* b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/// 1 / x for x > 0, to a few units in the last place. A device's own division takes three times as long.
template <class V>
KOKKOS_FORCEINLINE_FUNCTION V inverse_of_positive(V x) {
  if constexpr (POTENTIA_DEVICE_CODE && std::is_floating_point_v<V>) {
    const V root = inverse_sqrt(x), guess = root * root;
    return sizeof(V) == 8 ? guess : guess + guess * (1 - x * guess);
  } else {
    return 1 / x;
  }
}

/// The stretch of C or r over which a factor fades. As four values it can be gathered like any other record.
struct Ramp {
  enum { end, per_width, steepness };  // the last is 8 / width

  template <class Real>
  static Packet<Real, 4> make(double from, double to) {
    return {{Real(to), Real(1 / (to - from)), Real(8 / (to - from)), 0}};
  }
};

/// f(y), and the magnitude of the slope of ln f along the ramp's own variable.
template <class V>
struct Fade {
  V factor, log_slope;

  KOKKOS_FORCEINLINE_FUNCTION Fade(V y, V steepness) {
    y = lesser(greater(y, V(0)), V(1));
    const V y2 = y * y, root = (1 - y) * (1 + y) * (1 + y2);
    factor = root * root;
    log_slope = steepness * y2 * y * inverse_of_positive(greater(root, V(epsilon_of<LaneOf<V>>)));
  }
};

/// One screening atom's factor, and the gradient of its logarithm as three springs along the triangle's sides:
/// it is ij d_j - jk d_jk at atom j, and ik d_k + jk d_jk at atom k, where d_jk = d_k - d_j.
template <class V>
struct Screen {
  V factor, ij, ik, jk;

  Screen() = default;

  KOKKOS_FORCEINLINE_FUNCTION Screen(const V* d_j, const V* d_k, const V* ramp) {
    const V r2 = dot3(d_j, d_j), k2 = dot3(d_k, d_k), p = dot3(d_j, d_k);
    // These floors make C large for an atom that is not between i and j, even if it is in line with them.
    const V inverse = inverse_of_positive(greater(p * (r2 - p), V(1e-15)));
    const V c = lesser(greater(k2 * r2 - p * p, V(1e-13)) * inverse, ramp[Ramp::end]);
    const Fade<V> fade((ramp[Ramp::end] - c) * ramp[Ramp::per_width], ramp[Ramp::steepness]);
    const V scale = fade.log_slope * inverse;
    factor = fade.factor;
    jk = scale * (2 * p + c * (r2 - 2 * p));
    ij = 2 * scale * (k2 - c * p) - jk;
    ik = 2 * scale * r2 - jk;
  }
};

/// Sorts the atoms k around a pair with a few operations in float: most screen it not at all, and one that screens it
/// fully ends its work. The margin keeps the sieve on the safe side of both limits, so it changes no result.
/// F is float, or a vector with a pair in each lane.
template <class F>
class Sieve {
 public:
  using Bits = decltype(reinterpret<std::uint32_t>(F()));
  static constexpr int bits_per_word = 32;

  /// The atoms that may screen partly. The one that was tested last is in bit 0. Atom j itself counts among them.
  Bits suspects = 0;

  KOKKOS_FORCEINLINE_FUNCTION Sieve(F x, F y, F z, F r2, float c_max)
      : d_{x, y, z}, inverse_r2_(inverse_of_positive(greater(r2, F(1e-30F)))), c_max_(c_max) {}

  /// `k2` is K less the margin.
  KOKKOS_FORCEINLINE_FUNCTION void test(F x, F y, F z, F k2, F c_min) {
    const F p = d_[0] * x + d_[1] * y + d_[2] * z, along = p * inverse_r2_;
    const F above = k2 - p * along, below = p - p * along;  // C is their ratio
    suspects = (suspects << 1) | (reinterpret<std::uint32_t>(above - c_max_ * below) >> 31);
    deepest_ = lesser(above - c_min * below, deepest_);
  }

  /// Negative if an atom surely screens the pair fully.
  KOKKOS_FORCEINLINE_FUNCTION F clearance(float margin) const { return deepest_ + 2 * margin; }

 private:
  F d_[3], inverse_r2_, c_max_, deepest_ = 0;
};

}  // namespace potentia::detail::meam
