// The steps of host loops that vector types cannot express: each in AVX-512 and AVX2, beside its portable form.
#pragma once

#include <potentia/core/simd.hpp>

#if POTENTIA_DEVICE_CODE
#define POTENTIA_X86_BYTES 0
#else
#define POTENTIA_X86_BYTES POTENTIA_VECTOR_BYTES
#endif
#if POTENTIA_X86_BYTES >= 32
// g++ 12 mistakes the deliberately undefined operands of AVX-512 intrinsics for a fault.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#pragma GCC diagnostic ignored "-Wuninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#elif defined(__SSE2__) && !POTENTIA_DEVICE_CODE
#include <emmintrin.h>
#endif

namespace potentia::detail {

/// Integers with as many lanes as a register of Real.
template <class Real>
using Indices = Simd<std::uint32_t, simd_width<Real>>;

/// Converts between a Simd and the type that the intrinsics take.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

/// The bits of the first `count` lanes of N, for any count that is not negative.
template <int N>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t first_lanes(int count) {
  return (1U << lesser(count, N)) - 1;
}

/// Loads `count` values, or a whole vector if there are more, and takes the other lanes from `rest`.
template <int N>
KOKKOS_FORCEINLINE_FUNCTION Simd<std::uint32_t, N> load_first(const int* from, int count, Simd<std::uint32_t, N> rest) {
  using Result [[maybe_unused]] = Simd<std::uint32_t, N>;
#if POTENTIA_X86_BYTES == 64
  if constexpr (N == 16)
    return as<Result>(_mm512_mask_loadu_epi32(as<__m512i>(rest), first_lanes<N>(count), from));
  else
    return as<Result>(_mm256_mask_loadu_epi32(as<__m256i>(rest), first_lanes<N>(count), from));
#elif POTENTIA_X86_BYTES == 32
  if constexpr (N == 8) {
    const __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return as<Result>(_mm256_blendv_epi8(as<__m256i>(rest), _mm256_maskload_epi32(from, mask), mask));
  } else {
    const __m128i mask = _mm_cmpgt_epi32(_mm_set1_epi32(count), _mm_setr_epi32(0, 1, 2, 3));
    return as<Result>(_mm_blendv_epi8(as<__m128i>(rest), _mm_maskload_epi32(from, mask), mask));
  }
#else
  for (int i = 0; i < N; ++i) rest.set(i, i < count ? from[i] : rest[i]);
  return rest;
#endif
}

/// Asks for the cache line at an address, which need not be valid. It does nothing on a device.
KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const void* address) {
#if !POTENTIA_DEVICE_CODE
  __builtin_prefetch(address);
#endif
}

/// Copies doubles into memory that a device reads next. Left in the cores' caches, they would reach it at half the
/// speed. `to` must be aligned to 16 bytes.
inline void copy_past_caches(double* to, const double* from, Index count) {
  Index done = 0;
#if defined(__SSE2__) && !POTENTIA_DEVICE_CODE
  for (; done + 2 <= count; done += 2) _mm_stream_pd(to + done, _mm_loadu_pd(from + done));
  _mm_sfence();
#endif
  std::memcpy(to + done, from + done, (count - done) * sizeof(double));
}

/// Stores a vector at an address that is aligned to its size, without first reading the line into the caches.
/// Call finish_stores_past_caches() before another thread may read it.
template <class Real>
POTENTIA_HOST_INLINE void store_past_caches(Real* to, Simd<Real> value) {
#if POTENTIA_X86_BYTES == 64
  _mm512_stream_pd(reinterpret_cast<double*>(to), as<__m512d>(value));
#elif POTENTIA_X86_BYTES == 32
  _mm256_stream_pd(reinterpret_cast<double*>(to), as<__m256d>(value));
#elif defined(__SSE2__) && !POTENTIA_DEVICE_CODE
  _mm_stream_pd(reinterpret_cast<double*>(to), as<__m128d>(value));
#else
  value.store(to);
#endif
}

inline void finish_stores_past_caches() {
#if defined(__SSE2__) && !POTENTIA_DEVICE_CODE
  _mm_sfence();
#endif
}

/// Loads a vector that several multiply-adds will use. Left to itself, g++ loads it again for each of them.
template <class Real>
POTENTIA_HOST_INLINE Simd<Real> load_once(const Real* from) {
  Simd<Real> value = Simd<Real>::load(from);
#if POTENTIA_X86_BYTES >= 32
  asm("" : "+v"(value.lanes));
#endif
  return value;
}

/// 0, 1, 2 and so on.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Indices<Real> lane_numbers() {
  constexpr std::uint32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return Indices<Real>::load(numbers);
}

/// Lane i of columns[v] becomes value v of the four at record(i).
/// Whole loads and a transposition are several times faster than gather instructions.
template <class Real, class Record>
POTENTIA_HOST_INLINE void gather_columns(const Record& record, Simd<Real> (&columns)[4]) {
  using V [[maybe_unused]] = Simd<Real>;
#if POTENTIA_X86_BYTES == 64
  if constexpr (std::is_same_v<Real, double>) {
    __m512d rows[4];  // of the records (0, 2), (1, 3), (4, 6) and (5, 7)
    for (int k = 0; k < 4; ++k) {
      const int i = k + (k & 2);
      rows[k] = _mm512_mask_broadcast_f64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(record(i))), 0xf0,
                                            _mm256_loadu_pd(record(i + 2)));
    }
    const __m512d even[2] = {_mm512_unpacklo_pd(rows[0], rows[1]), _mm512_unpacklo_pd(rows[2], rows[3])};
    const __m512d odd[2] = {_mm512_unpackhi_pd(rows[0], rows[1]), _mm512_unpackhi_pd(rows[2], rows[3])};
    columns[0] = as<V>(_mm512_shuffle_f64x2(even[0], even[1], 0x88));
    columns[1] = as<V>(_mm512_shuffle_f64x2(odd[0], odd[1], 0x88));
    columns[2] = as<V>(_mm512_shuffle_f64x2(even[0], even[1], 0xdd));
    columns[3] = as<V>(_mm512_shuffle_f64x2(odd[0], odd[1], 0xdd));
  } else {
    __m512 rows[4];
    for (int k = 0; k < 4; ++k) {
      rows[k] = _mm512_castps128_ps512(_mm_loadu_ps(record(k)));
      for (int part = 1; part < 4; ++part)
        rows[k] = _mm512_mask_broadcast_f32x4(rows[k], 0xf << 4 * part, _mm_loadu_ps(record(k + 4 * part)));
    }
    const __m512 low = _mm512_unpacklo_ps(rows[0], rows[1]), next_low = _mm512_unpacklo_ps(rows[2], rows[3]);
    const __m512 high = _mm512_unpackhi_ps(rows[0], rows[1]), next_high = _mm512_unpackhi_ps(rows[2], rows[3]);
    columns[0] = as<V>(_mm512_shuffle_ps(low, next_low, 0x44));
    columns[1] = as<V>(_mm512_shuffle_ps(low, next_low, 0xee));
    columns[2] = as<V>(_mm512_shuffle_ps(high, next_high, 0x44));
    columns[3] = as<V>(_mm512_shuffle_ps(high, next_high, 0xee));
  }
#elif POTENTIA_X86_BYTES == 32
  if constexpr (std::is_same_v<Real, double>) {
    for (int v = 0; v < 4; v += 2) {
      const __m256d even = _mm256_loadu2_m128d(record(2) + v, record(0) + v);
      const __m256d odd = _mm256_loadu2_m128d(record(3) + v, record(1) + v);
      columns[v] = as<V>(_mm256_unpacklo_pd(even, odd));
      columns[v + 1] = as<V>(_mm256_unpackhi_pd(even, odd));
    }
  } else {
    __m256 rows[4];
    for (int k = 0; k < 4; ++k) rows[k] = _mm256_loadu2_m128(record(k + 4), record(k));
    const __m256 low = _mm256_unpacklo_ps(rows[0], rows[1]), next_low = _mm256_unpacklo_ps(rows[2], rows[3]);
    const __m256 high = _mm256_unpackhi_ps(rows[0], rows[1]), next_high = _mm256_unpackhi_ps(rows[2], rows[3]);
    columns[0] = as<V>(_mm256_shuffle_ps(low, next_low, 0x44));
    columns[1] = as<V>(_mm256_shuffle_ps(low, next_low, 0xee));
    columns[2] = as<V>(_mm256_shuffle_ps(high, next_high, 0x44));
    columns[3] = as<V>(_mm256_shuffle_ps(high, next_high, 0xee));
  }
#else
  for (int v = 0; v < 4; ++v) {
    Real column[simd_width<Real>];
    for (int i = 0; i < simd_width<Real>; ++i) column[i] = record(i)[v];
    columns[v] = V::load(column);
  }
#endif
}

/// Bit i tells whether a[i] < b[i], for vectors of reals that fill a register.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t bits_below(Simd<Real> a, Simd<Real> b) {
#if POTENTIA_X86_BYTES == 64
  if constexpr (std::is_same_v<Real, double>)
    return _mm512_cmp_pd_mask(as<__m512d>(a), as<__m512d>(b), _CMP_LT_OQ);
  else
    return _mm512_cmp_ps_mask(as<__m512>(a), as<__m512>(b), _CMP_LT_OQ);
#elif POTENTIA_X86_BYTES == 32
  if constexpr (std::is_same_v<Real, double>)
    return _mm256_movemask_pd(_mm256_cmp_pd(as<__m256d>(a), as<__m256d>(b), _CMP_LT_OQ));
  else
    return _mm256_movemask_ps(_mm256_cmp_ps(as<__m256>(a), as<__m256>(b), _CMP_LT_OQ));
#else
  std::uint32_t bits = 0;
  for (int i = 0; i < simd_width<Real>; ++i) bits |= (a[i] < b[i] ? 1U : 0U) << i;
  return bits;
#endif
}

/// Whether a < b in any lane, for a branch around rare work. A host's scalars always say so, since a branch would keep
/// their loop from being vectorised.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool may_be_below(T a, T b) {
  return !POTENTIA_DEVICE_CODE || a < b;
}
template <class Real, int N>
KOKKOS_FORCEINLINE_FUNCTION bool may_be_below(Simd<Real, N> a, Simd<Real, N> b) {
  if constexpr (N == simd_width<Real>) {
    return bits_below<Real>(a, b) != 0;
  } else {
    int below = 0;
    for (int i = 0; i < N; ++i) below |= int{a[i] < b[i]};
    return below != 0;
  }
}

/// Bit i tells whether a[i] < b[i], for unsigned integers.
template <int N>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t bits_below(Simd<std::uint32_t, N> a, Simd<std::uint32_t, N> b) {
#if POTENTIA_X86_BYTES == 64
  if constexpr (N == 16)
    return _mm512_cmplt_epu32_mask(as<__m512i>(a), as<__m512i>(b));
  else
    return _mm256_cmplt_epu32_mask(as<__m256i>(a), as<__m256i>(b));
#elif POTENTIA_X86_BYTES == 32
  if constexpr (N == 8)
    return _mm256_movemask_ps(as<__m256>(a.lanes < b.lanes));
  else
    return _mm_movemask_ps(as<__m128>(a.lanes < b.lanes));
#else
  std::uint32_t bits = 0;
  for (int i = 0; i < N; ++i) bits |= (a[i] < b[i] ? 1U : 0U) << i;
  return bits;
#endif
}

/// For each choice of lanes, the 32-bit words that they hold, in order. A lane has `Words` words.
template <int Words>
struct ChosenWords {
  std::uint8_t of[256 >> 4 * (Words - 1)][8] = {};
  constexpr ChosenWords() {
    for (int bits = 0; bits < 256 >> 4 * (Words - 1); ++bits)
      for (int word = 0, count = 0; word < 8; ++word)
        if ((bits >> word / Words & 1) != 0) of[bits][count++] = static_cast<std::uint8_t>(word);
  }
};

/// Stores the lanes whose bits are set, one after the other. It may overwrite a whole vector's room.
template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void store_chosen(Simd<T, N> values, std::uint32_t bits, T* to) {
  using V [[maybe_unused]] = Simd<T, N>;
#if POTENTIA_X86_BYTES == 64
  // The forms that compress straight into memory are very slow on AMD's cores.
  if constexpr (sizeof(T) == 8)
    as<V>(_mm512_maskz_compress_pd(bits, as<__m512d>(values))).store(to);
  else if constexpr (N == 16)
    as<V>(_mm512_maskz_compress_epi32(bits, as<__m512i>(values))).store(to);
  else
    as<V>(_mm256_maskz_compress_epi32(bits, as<__m256i>(values))).store(to);
#elif POTENTIA_X86_BYTES == 32
  static constexpr ChosenWords<sizeof(T) / 4> words;
  const __m128i order = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(words.of[bits]));
  if constexpr (sizeof(V) == 32)
    as<V>(_mm256_permutevar8x32_ps(as<__m256>(values), _mm256_cvtepu8_epi32(order))).store(to);
  else
    as<V>(_mm_permutevar_ps(as<__m128>(values), _mm_cvtepu8_epi32(order))).store(to);
#else
  for (int i = 0; i < N; ++i) {
    *to = values[i];
    to += bits >> i & 1;
  }
#endif
}

/// 1/sqrt(x) to at least 11 bits. A zero raises no exception, but its result must not be used.
KOKKOS_FORCEINLINE_FUNCTION Simd<float> rough_inverse_sqrt(Simd<float> x) {
#if POTENTIA_X86_BYTES == 64
  return as<Simd<float>>(_mm512_rsqrt14_ps(as<__m512>(x)));
#elif POTENTIA_X86_BYTES == 32
  return as<Simd<float>>(_mm256_rsqrt_ps(as<__m256>(x)));
#else
  Simd<float> y = x;
  POTENTIA_SIMD
  for (int i = 0; i < simd_width<float>; ++i) y.lanes[i] = inverse_sqrt(x[i]);
  return y;
#endif
}

/// The same, but zero in the lanes where a < b, whose bits it also gives.
KOKKOS_FORCEINLINE_FUNCTION Simd<float> rough_inverse_sqrt_unless_below(Simd<float> x, Simd<float> a, Simd<float> b,
                                                                        std::uint32_t& below) {
#if POTENTIA_X86_BYTES == 64
  const __mmask16 kept = _mm512_cmp_ps_mask(as<__m512>(a), as<__m512>(b), _CMP_NLT_UQ);
  below = _knot_mask16(kept);
  return as<Simd<float>>(_mm512_maskz_rsqrt14_ps(kept, as<__m512>(x)));
#elif POTENTIA_X86_BYTES == 32
  const __m256 dropped = _mm256_cmp_ps(as<__m256>(a), as<__m256>(b), _CMP_LT_OQ);
  below = _mm256_movemask_ps(dropped);
  return as<Simd<float>>(_mm256_andnot_ps(dropped, as<__m256>(rough_inverse_sqrt(x))));
#else
  below = bits_below<float>(a, b);
  return where_below(a, b, Simd<float>(0), rough_inverse_sqrt(x));
#endif
}

/// inverse_sqrt() of each lane, for values in the range of normal floats. The hardware's first guess y leaves
/// e = 1 - x y^2, and the series of (1 - e)^(-1/2) corrects it.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Simd<Real> inverse_sqrt(Simd<Real> x) {
  using V = Simd<Real>;
#if POTENTIA_X86_BYTES == 64
  if constexpr (std::is_same_v<Real, double>) {
    const V y = as<V>(_mm512_rsqrt14_pd(as<__m512d>(x))), e = 1 - x * y * y;
    return y + y * e * (0.5 + e * (0.375 + 0.3125 * e));
  } else {
    const V y = rough_inverse_sqrt(x), e = 1 - x * y * y;
    return y + y * 0.5F * e;
  }
#elif POTENTIA_X86_BYTES == 32
  if constexpr (std::is_same_v<Real, double>) {
    const V y = as<V>(_mm256_cvtps_pd(_mm_rsqrt_ps(_mm256_cvtpd_ps(as<__m256d>(x))))), e = 1 - x * y * y;
    return y + y * e * (0.5 + e * (0.375 + e * (0.3125 + 0.2734375 * e)));
  } else {
    const V y = rough_inverse_sqrt(x), e = 1 - x * y * y;
    return y + y * e * (0.5F + 0.375F * e);
  }
#else
  V y = x;
  POTENTIA_SIMD
  for (int i = 0; i < simd_width<Real>; ++i) y.lanes[i] = inverse_sqrt(x[i]);
  return y;
#endif
}

/// The same for a vector that is not one of the host's registers, as in device code.
template <int N, std::enable_if_t<N != simd_width<float>, int> = 0>
KOKKOS_FORCEINLINE_FUNCTION Simd<float, N> inverse_sqrt(Simd<float, N> x) {
  POTENTIA_UNROLL_ALL
  for (int i = 0; i < N; ++i) x.set(i, inverse_sqrt(x[i]));
  return x;
}

/// inverse_sqrt() as scale * guess * correction, for a sum that applies the scale once. This saves a step for each
/// term.
struct InverseRoot {
  Simd<float> guess, correction = 1;
#if POTENTIA_VECTOR_BYTES == 32
  /// With z = x guess^2, the series to second order is 3/8 ((z - 5/3)^2 + 20/9). The scale makes up for the rounding of
  /// these two constants.
  static constexpr float shift = 5.0F / 3, rest = 20.0F / 9;
  static constexpr double scale = 1 / ((1.0 - shift) * (1.0 - shift) + rest);
#else
  static constexpr double scale = POTENTIA_VECTOR_BYTES == 64 ? 0.5 : 1;
#endif

  KOKKOS_FORCEINLINE_FUNCTION explicit InverseRoot(Simd<float> x) : guess(rough_inverse_sqrt(x)) {
#if POTENTIA_VECTOR_BYTES == 64
    correction = 3 - x * guess * guess;
#elif POTENTIA_VECTOR_BYTES == 32
    const Simd<float> z = x * guess * guess - shift;
    correction = z * z + rest;
#endif
  }
};

/// The sum of term(i) over i < count. Unlike an OpenMP reduction in g++, it keeps its partial sums in registers.
template <class Term>
KOKKOS_FORCEINLINE_FUNCTION auto vector_sum(int count, const Term& term) {
  using Real = decltype(term(0));
  constexpr int width = 2 * simd_width<Real>;  // two registers, whose additions overlap
  Real part[width] = {};
  Index i = 0;
  for (; i + width <= count; i += width) {
    POTENTIA_SIMD
    for (Index k = 0; k < width; ++k) part[k] += term(i + k);
  }
  POTENTIA_UNROLL_ON_HOST
  for (int half = width / 2; half > 0; half /= 2)
    for (int k = 0; k < half; ++k) part[k] += part[k + half];
  for (; i < count; ++i) part[0] += term(i);
  return part[0];
}

#undef POTENTIA_X86_BYTES

}  // namespace potentia::detail
