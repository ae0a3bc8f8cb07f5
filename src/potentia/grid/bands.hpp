// How the kernels see a block of bands, in the caller's memory or in a workspace, and their complex arithmetic.
#pragma once

#include <potentia/core/simd.hpp>

namespace potentia::detail::grid {

using Complex = Kokkos::complex<double>;

/// One complex number, as its two parts.
template <class Real>
using Point = Simd<Real, 2>;

/// The complex numbers that a thread works on at once: a register of them in the vector form, and one in the lane form.
template <class Exec, class Real>
using Points = Simd<Real, vector_form<Exec> ? simd_width<Real> : 2>;

/// Multiplies vectors of complex numbers by one complex number.
template <class V>
struct Factor {
  V real, signed_imaginary;

  KOKKOS_FORCEINLINE_FUNCTION Factor(double re, double im)
      : real(static_cast<LaneOf<V>>(re)), signed_imaginary(static_cast<LaneOf<V>>(im) * alternating_signs<V>()) {}
  KOKKOS_FORCEINLINE_FUNCTION explicit Factor(const Complex& z) : Factor(z.real(), z.imag()) {}

  KOKKOS_FORCEINLINE_FUNCTION V operator*(const V& v) const { return real * v + signed_imaginary * swap_pairs(v); }
  /// sum + factor v
  KOKKOS_FORCEINLINE_FUNCTION V added_to(const V& sum, const V& v) const {
    return sum + real * v + signed_imaginary * swap_pairs(v);
  }
};

/// Sums a b over complex numbers, with no conjugation.
template <class V>
struct Bilinear {
  V same = 0, crossed = 0;

  KOKKOS_FORCEINLINE_FUNCTION void add(const V& a, const V& b) {
    same += a * b;
    crossed += a * swap_pairs(b);
  }
  KOKKOS_FORCEINLINE_FUNCTION double real() const {
    return -sum_of_lanes(convert<double>(same * alternating_signs<V>()));
  }
  KOKKOS_FORCEINLINE_FUNCTION double imag() const { return sum_of_lanes(convert<double>(crossed)); }
  /// Where a and b are the same, the sum of |a|^2.
  KOKKOS_FORCEINLINE_FUNCTION double squared_norm() const { return sum_of_lanes(convert<double>(same)); }
};

/// Loads and stores for addresses that are aligned in the lane form.
template <class V>
KOKKOS_FORCEINLINE_FUNCTION V load_points(const LaneOf<V>* from) {
  if constexpr (sizeof(V) == 2 * sizeof(double) && std::is_same_v<LaneOf<V>, double> && POTENTIA_DEVICE_CODE)
    return *reinterpret_cast<const V*>(from);
  else
    return V::load(from);
}
template <class V>
KOKKOS_FORCEINLINE_FUNCTION void store_points(LaneOf<V>* to, const V& value) {
  if constexpr (sizeof(V) == 2 * sizeof(double) && std::is_same_v<LaneOf<V>, double> && POTENTIA_DEVICE_CODE)
    *reinterpret_cast<V*>(to) = value;
  else
    value.store(to);
}

/// One complex band, or two real ones that stand for its two parts. Places and strides count reals.
template <class Real>
struct Band {
  using Value = Point<std::remove_const_t<Real>>;
  Real* data;
  Index part;      // from the real part to the imaginary one
  bool is_packed;  // whether the two parts move as one

  KOKKOS_FORCEINLINE_FUNCTION Value load(Index place) const {
    if (is_packed) return load_points<Value>(data + place);
    Value value = data[place];
    value.set(1, data[place + part]);
    return value;
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(Index place, const Value& value) const {
    if (is_packed) return store_points(data + place, value);
    data[place + part] = value[1];
    data[place] = value[0];
  }
};

/// A block of them. The kernels call each one a slot. A real operator acts on the two parts separately, so real bands
/// need no kernels of their own.
template <class Real>
struct Bands {
  Real* data = nullptr;
  Index slot_stride = 0, stride[3] = {}, part = 1;
  bool is_packed = true;
  Index single = -1;  // the slot of a last real band, which is its own second part

  KOKKOS_FORCEINLINE_FUNCTION Band<Real> operator[](Index slot) const {
    return {data + slot * slot_stride, slot == single ? 0 : part, is_packed};
  }
  KOKKOS_FORCEINLINE_FUNCTION Index place(int x, int y, int z) const {
    return x * stride[0] + y * stride[1] + z * stride[2];
  }

  /// The slots from `first` on.
  Bands from(Index first) const {
    return {
        data + first * slot_stride, slot_stride, {stride[0], stride[1], stride[2]}, part, is_packed, single - first};
  }
  /// With another point as (0, 0, 0).
  Bands moved(const std::array<int, 3>& to) const {
    Bands result = *this;
    result.data += place(to[0], to[1], to[2]);
    return result;
  }
  Bands<const Real> as_const() const {
    return {data, slot_stride, {stride[0], stride[1], stride[2]}, part, is_packed, single};
  }
};

template <class T>
auto bands_of(const Array<T****>& array) {
  using Real = std::conditional_t<std::is_const_v<T>, const double, double>;
  constexpr Index parts = sizeof(T) / sizeof(double);
  const auto stride = [&](int d) { return parts * static_cast<Index>(array.stride(d)); };
  Bands<Real> bands{reinterpret_cast<Real*>(array.data()), stride(0), {stride(1), stride(2), stride(3)}};
  bands.is_packed = parts == 2 && reinterpret_cast<std::uintptr_t>(bands.data) % sizeof(Point<double>) == 0;
  if (parts == 1) {
    bands.part = stride(0);
    bands.slot_stride = 2 * stride(0);
    if (length(array) % 2 == 1) bands.single = length(array) / 2;
  }
  return bands;
}

/// The slots that a kernel works on. A two-sided solve gives each band a second slot, for the transposed operator.
struct Block {
  int bands = 0;
  bool is_two_sided = false;
  const int* is_running = nullptr;  // for each band; null if all are

  KOKKOS_FORCEINLINE_FUNCTION int slots() const { return is_two_sided ? 2 * bands : bands; }
  KOKKOS_FORCEINLINE_FUNCTION bool is_transposed(int slot) const { return slot >= bands; }
  KOKKOS_FORCEINLINE_FUNCTION int band(int slot) const { return is_transposed(slot) ? slot - bands : slot; }
  KOKKOS_FORCEINLINE_FUNCTION bool skips(int slot) const {
    return is_running != nullptr && is_running[band(slot)] == 0;
  }
  /// The slot whose vector stands on the left in a band's products.
  KOKKOS_FORCEINLINE_FUNCTION int left_of(int band) const { return is_two_sided ? band + bands : band; }
  /// The same block with one slot for each band.
  Block one_sided() const { return {bands, false, is_running}; }

  /// exp(2 pi i turns), or its conjugate for the transposed operator, which is the operator at -k.
  KOKKOS_FORCEINLINE_FUNCTION Complex bloch_phase(int slot, double turns) const {
    double re = 1, im = 0;
    if (turns != 0) unit_phase(is_transposed(slot) ? turns : -turns, re, im);
    return {re, im};
  }
};

}  // namespace potentia::detail::grid
