// The few steps of host loops that compilers vectorise badly: each in AVX2, beside its portable form.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>

#if defined(__AVX2__) && !defined(__CUDA_ARCH__)
#define POTENTIA_AVX2
#include <immintrin.h>
#endif

namespace potentia::detail {

inline constexpr int vector_width = 8;

/// columns[v][i] = records[indices[i]][v] on the host, for a count that is a multiple of vector_width.
/// Whole loads and a transposition are several times faster than the gathers that compilers make of this.
template <class Real, int N>
KOKKOS_FORCEINLINE_FUNCTION void gather_columns(const Packet<Real, 4>* records, const std::uint32_t* indices, int count,
                                                Real (&columns)[4][N]) {
#ifdef POTENTIA_AVX2
  if constexpr (std::is_same_v<Real, double>) {
    for (int i = 0; i < count; i += 4)
      for (int v = 0; v < 4; v += 2) {
        const __m256d even = _mm256_loadu2_m128d(&records[indices[i + 2]][v], &records[indices[i]][v]);
        const __m256d odd = _mm256_loadu2_m128d(&records[indices[i + 3]][v], &records[indices[i + 1]][v]);
        _mm256_storeu_pd(&columns[v][i], _mm256_unpacklo_pd(even, odd));
        _mm256_storeu_pd(&columns[v + 1][i], _mm256_unpackhi_pd(even, odd));
      }
  } else {
    for (int i = 0; i < count; i += 8) {
      __m256 rows[4];
      for (int k = 0; k < 4; ++k)
        rows[k] = _mm256_loadu2_m128(&records[indices[i + k + 4]][0], &records[indices[i + k]][0]);
      const __m256 low = _mm256_unpacklo_ps(rows[0], rows[1]), next_low = _mm256_unpacklo_ps(rows[2], rows[3]);
      const __m256 high = _mm256_unpackhi_ps(rows[0], rows[1]), next_high = _mm256_unpackhi_ps(rows[2], rows[3]);
      _mm256_storeu_ps(&columns[0][i], _mm256_shuffle_ps(low, next_low, 0x44));
      _mm256_storeu_ps(&columns[1][i], _mm256_shuffle_ps(low, next_low, 0xee));
      _mm256_storeu_ps(&columns[2][i], _mm256_shuffle_ps(high, next_high, 0x44));
      _mm256_storeu_ps(&columns[3][i], _mm256_shuffle_ps(high, next_high, 0xee));
    }
  }
#else
  for (int i = 0; i < count; ++i)
    for (int v = 0; v < 4; ++v) columns[v][i] = records[indices[i]][v];
#endif
}

/// Bit i tells whether values[i] < limit, for vector_width values.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t bits_below(const Real* values, Real limit) {
#ifdef POTENTIA_AVX2
  if constexpr (std::is_same_v<Real, double>) {
    const auto four = [&](int i) {
      return _mm256_movemask_pd(_mm256_cmp_pd(_mm256_loadu_pd(values + i), _mm256_set1_pd(limit), _CMP_LT_OQ));
    };
    return four(0) | four(4) << 4;
  } else {
    return _mm256_movemask_ps(_mm256_cmp_ps(_mm256_loadu_ps(values), _mm256_set1_ps(limit), _CMP_LT_OQ));
  }
#else
  std::uint32_t bits = 0;
  for (int i = 0; i < vector_width; ++i) bits |= (values[i] < limit ? 1U : 0U) << i;
  return bits;
#endif
}

/// For each byte, the positions of its set bits.
struct BitPositions {
  std::uint8_t of[256][vector_width] = {};
  constexpr BitPositions() {
    for (int byte = 0; byte < 256; ++byte)
      for (int bit = 0, count = 0; bit < vector_width; ++bit)
        if ((byte >> bit & 1) != 0) of[byte][count++] = static_cast<std::uint8_t>(bit);
  }
};

/// Copies those of vector_width values whose bits are set, and returns their number. It may write vector_width values.
KOKKOS_FORCEINLINE_FUNCTION int compress(const std::uint32_t* from, std::uint32_t bits, std::uint32_t* to) {
#ifdef POTENTIA_AVX2
  static constexpr BitPositions positions;
  const __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(positions.of[bits])));
  const __m256i values = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm256_permutevar8x32_epi32(values, order));
  return __builtin_popcount(bits);
#else
  int count = 0;
  for (; bits != 0; bits &= bits - 1) to[count++] = from[lowest_bit(bits)];
  return count;
#endif
}

/// Replaces each value by its inverse_sqrt().
template <int N>
KOKKOS_FORCEINLINE_FUNCTION void inverse_sqrt_all(float (&values)[N]) {
#ifdef POTENTIA_AVX2
  if constexpr (N % vector_width == 0) {
    float guess[N];
    for (int i = 0; i < N; i += vector_width) _mm256_storeu_ps(guess + i, _mm256_rsqrt_ps(_mm256_loadu_ps(values + i)));
    POTENTIA_SIMD
    for (int i = 0; i < N; ++i) {
      const float y = guess[i], e = 1 - values[i] * y * y;
      values[i] = y + y * e * (0.5F + 0.375F * e);
    }
    return;
  }
#endif
  POTENTIA_SIMD
  for (int i = 0; i < N; ++i) values[i] = inverse_sqrt(values[i]);
}

/// The sum of term(i) over i < count. Unlike an OpenMP reduction in g++, it keeps its partial sums in registers.
template <class Term>
KOKKOS_FORCEINLINE_FUNCTION auto vector_sum(int count, const Term& term) {
  decltype(term(0)) part[vector_width] = {};
  Index i = 0;
  for (; i + vector_width <= count; i += vector_width) {
    POTENTIA_SIMD
    for (Index k = 0; k < vector_width; ++k) part[k] += term(i + k);
  }
  auto sum = ((part[0] + part[4]) + (part[2] + part[6])) + ((part[1] + part[5]) + (part[3] + part[7]));
  for (; i < count; ++i) sum += term(i);
  return sum;
}

}  // namespace potentia::detail
