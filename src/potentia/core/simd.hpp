// Short vectors with the arithmetic of scalars, so that one formula serves both. On the host they are the compiler's
// vector types, which become AVX-512, AVX2, SSE or NEON. In device code they are plain arrays, and the compiler drops
// the lanes that nothing reads.
#pragma once

#include <potentia/core/math.hpp>

#include <utility>

namespace potentia::detail {

#if defined(__AVX512F__) && defined(__AVX512VL__) && defined(__AVX512DQ__)
#define POTENTIA_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define POTENTIA_VECTOR_BYTES 32
#else
#define POTENTIA_VECTOR_BYTES 16
#endif

/// How many values of T fill one of the host's vector registers.
template <class T>
inline constexpr int simd_width = POTENTIA_VECTOR_BYTES / sizeof(T);

/// A lane-by-lane expression, of which `whole` is the form for the compiler's vector types.
#if POTENTIA_DEVICE_CODE
#define POTENTIA_LANES(result, whole, lane_i) \
  POTENTIA_SIMD                               \
  for (int i = 0; i < N; ++i) (result).lanes[i] = (lane_i)
#else
#define POTENTIA_LANES(result, whole, lane_i) (result).lanes = (whole)
#endif

template <class T, int N>
struct NativeVector {
#if POTENTIA_DEVICE_CODE
  using type = T[N];
#else
  typedef T type __attribute__((vector_size(N * sizeof(T))));
#endif
};

template <class T, int N = simd_width<T>>
struct alignas(N * sizeof(T)) Simd {
  using Native = typename NativeVector<T, N>::type;
  Native lanes;

  Simd() = default;
  /// The same value in every lane.
  KOKKOS_FORCEINLINE_FUNCTION Simd(T value) { POTENTIA_LANES(*this, value - Native{}, value); }
  KOKKOS_FORCEINLINE_FUNCTION Simd(T a, T b, T c, T d) : lanes{a, b, c, d} {}

  /// The address need not be aligned.
  KOKKOS_FORCEINLINE_FUNCTION static Simd load(const T* from) {
    Simd result;
    POTENTIA_LANES(result, reinterpret_cast<const Unaligned*>(from)->lanes, from[i]);
    return result;
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(T* to) const {
    POTENTIA_LANES(*reinterpret_cast<Unaligned*>(to), lanes, lanes[i]);
  }

  KOKKOS_FORCEINLINE_FUNCTION T operator[](int i) const { return lanes[i]; }
  KOKKOS_FORCEINLINE_FUNCTION void set(int i, T value) { lanes[i] = value; }

#define POTENTIA_OPERATOR(op)                                                         \
  KOKKOS_FORCEINLINE_FUNCTION friend Simd operator op(const Simd& a, const Simd& b) { \
    Simd result;                                                                      \
    POTENTIA_LANES(result, a.lanes op b.lanes, a.lanes[i] op b.lanes[i]);             \
    return result;                                                                    \
  }
  POTENTIA_OPERATOR(+)
  POTENTIA_OPERATOR(-)
  POTENTIA_OPERATOR(*)
  POTENTIA_OPERATOR(/)
  POTENTIA_OPERATOR(&)
  POTENTIA_OPERATOR(|)
#undef POTENTIA_OPERATOR

  KOKKOS_FORCEINLINE_FUNCTION Simd operator>>(int bits) const {
    Simd result;
    POTENTIA_LANES(result, lanes >> bits, lanes[i] >> bits);
    return result;
  }
  KOKKOS_FORCEINLINE_FUNCTION Simd operator<<(int bits) const {
    Simd result;
    POTENTIA_LANES(result, lanes << bits, lanes[i] << bits);
    return result;
  }
  KOKKOS_FORCEINLINE_FUNCTION Simd& operator+=(const Simd& other) { return *this = *this + other; }
  KOKKOS_FORCEINLINE_FUNCTION Simd operator-() const {
    Simd result;
    POTENTIA_LANES(result, -lanes, -lanes[i]);
    return result;
  }

 private:
  struct __attribute__((packed)) Unaligned {
    Native lanes;
  };
};

template <class T>
struct LaneType {
  using type = T;
};
template <class T, int N>
struct LaneType<Simd<T, N>> {
  using type = T;
};
/// The type of one lane of a vector, or a scalar type itself.
template <class T>
using LaneOf = typename LaneType<T>::type;

/// A vector in space, whose fourth lane is spare.
template <class T>
using Quad = Simd<T, 4>;

/// Like their scalar forms, both give b where either is NaN.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Simd<T, N> lesser(Simd<T, N> a, Simd<T, N> b) {
  POTENTIA_LANES(a, a.lanes < b.lanes ? a.lanes : b.lanes, lesser(a[i], b[i]));
  return a;
}
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Simd<T, N> greater(Simd<T, N> a, Simd<T, N> b) {
  POTENTIA_LANES(a, a.lanes > b.lanes ? a.lanes : b.lanes, greater(a[i], b[i]));
  return a;
}

/// `below` where a < b, and `otherwise` elsewhere. In the form for a scalar double, neither a nor b may be negative.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Simd<T, N> where_below(Simd<T, N> a, Simd<T, N> b, Simd<T, N> below, Simd<T, N> otherwise) {
  POTENTIA_LANES(a, a.lanes < b.lanes ? below.lanes : otherwise.lanes, a[i] < b[i] ? below[i] : otherwise[i]);
  return a;
}
KOKKOS_FORCEINLINE_FUNCTION float where_below(float a, float b, float below, float otherwise) {
  return a < b ? below : otherwise;
}
KOKKOS_FORCEINLINE_FUNCTION double where_below(double a, double b, double below, double otherwise) {
#if POTENTIA_DEVICE_CODE
  return a < b ? below : otherwise;
#else
  // With masks, since g++ does not vectorise a choice between values whose arithmetic could trap.
  const Index mask = -static_cast<Index>(bit_cast<Index>(a) < bit_cast<Index>(b));
  return bit_cast<double>((bit_cast<Index>(below) & mask) | (bit_cast<Index>(otherwise) & ~mask));
#endif
}

/// A static_cast of a scalar, or of each lane.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To convert(From value) {
  return static_cast<To>(value);
}
template <class To, class From, int N>
KOKKOS_FORCEINLINE_FUNCTION Simd<To, N> convert(Simd<From, N> value) {
  using Result = Simd<To, N>;
  Result result;
  POTENTIA_LANES(result, __builtin_convertvector(value.lanes, typename Result::Native), static_cast<To>(value[i]));
  return result;
}

/// A bit_cast of a scalar, or of each lane.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To reinterpret(From value) {
  return bit_cast<To>(value);
}
template <class To, class From, int N>
KOKKOS_FORCEINLINE_FUNCTION Simd<To, N> reinterpret(Simd<From, N> value) {
  using Result = Simd<To, N>;
  Result result;
  POTENTIA_LANES(result, reinterpret_cast<typename Result::Native>(value.lanes), bit_cast<To>(value[i]));
  return result;
}

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION T sum_of_lanes(const Simd<T, N>& v) {
  if constexpr (N == 2) {
    return v[0] + v[1];
  } else {
    using Half = Simd<T, N / 2>;
    T values[N];
    v.store(values);
    return sum_of_lanes(Half::load(values) + Half::load(values + N / 2));
  }
}

/// The vector whose lane i is lane(i). A compiler makes one shuffle of it, where it can.
template <class V, class Lane, int... I>
KOKKOS_FORCEINLINE_FUNCTION V from_lanes(const Lane& lane, std::integer_sequence<int, I...> /*numbers*/) {
  V result;
#if POTENTIA_DEVICE_CODE
  ((result.lanes[I] = lane(I)), ...);
#else
  result.lanes = typename V::Native{lane(I)...};
#endif
  return result;
}
template <class V, class Lane>
KOKKOS_FORCEINLINE_FUNCTION V from_lanes(const Lane& lane) {
  return from_lanes<V>(lane, std::make_integer_sequence<int, sizeof(V) / sizeof(LaneOf<V>)>());
}

/// The lanes from `First` on, of a followed by b.
template <int First, class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Simd<T, N> window(const Simd<T, N>& a, const Simd<T, N>& b) {
  return from_lanes<Simd<T, N>>(
      [&](int i) POTENTIA_INLINE_LAMBDA { return First + i < N ? a[(First + i) % N] : b[(First + i) % N]; });
}

/// These three serve vectors of complex numbers, whose parts alternate. This one swaps each number's parts.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Simd<T, N> swap_pairs(const Simd<T, N>& v) {
  return from_lanes<Simd<T, N>>([&](int i) POTENTIA_INLINE_LAMBDA { return v[i ^ 1]; });
}
/// -1, 1, -1, 1 and so on.
template <class V>
KOKKOS_FORCEINLINE_FUNCTION V alternating_signs() {
  return from_lanes<V>([](int i) POTENTIA_INLINE_LAMBDA { return LaneOf<V>(i % 2 == 0 ? -1 : 1); });
}
/// The first half of the lanes, each twice.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Simd<T, N> each_twice(const Simd<T, N>& v) {
  return from_lanes<Simd<T, N>>([&](int i) POTENTIA_INLINE_LAMBDA { return v[i / 2]; });
}

/// The lanes A, B, C and D of q.
template <int A, int B, int C, int D, class T>
KOKKOS_FORCEINLINE_FUNCTION Quad<T> swizzle(const Quad<T>& q) {
  return {q[A], q[B], q[C], q[D]};
}

/// The sum of the first three lanes, in each of them.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Quad<T> sum_of_three(const Quad<T>& q) {
#if POTENTIA_DEVICE_CODE
  return q[0] + q[1] + q[2];
#else
  return q + swizzle<1, 2, 0, 3>(q) + swizzle<2, 0, 1, 3>(q);
#endif
}

#undef POTENTIA_LANES

}  // namespace potentia::detail
