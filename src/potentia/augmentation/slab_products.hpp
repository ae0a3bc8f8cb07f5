// Matrix products for one host thread, whose slab lies in its own caches. At this size BLAS spends a quarter of its
// time on packing the matrices, and its threads pass them from core to core.
#pragma once

#include <potentia/core/gemm.hpp>
#include <potentia/core/simd_host.hpp>

namespace potentia::detail::augmentation {

/// Without 256-bit vectors BLAS is faster, since it chooses its instructions at run time.
template <class Exec>
inline constexpr bool has_slab_products = simd_width<double> >= 4 && vector_form<Exec>;

/// Calls tile(first, size) to cover `count` items with tiles of Size, and then smaller ones. The size is a type.
template <int Size, class Tile>
POTENTIA_HOST_INLINE void for_each_tile(Index count, const Tile& tile, Index first = 0) {
  for (; first + Size <= count; first += Size) tile(first, std::integral_constant<int, Size>());
  if constexpr (Size > 1) for_each_tile<Size / 2>(count, tile, first);
}

/// Two vectors of rows, and Width columns, of c = a b.
template <int Width>
void product_tile(const Columns<const double>& a, const Columns<const double>& b, const Columns<double>& c, Index row,
                  Index column) {
  using V = Simd<double>;
  constexpr int lanes = simd_width<double>;
  V upper[Width] = {}, lower[Width] = {};
  const double *left = a.data + row, *right = b.data + column * b.leading;
  for (Index k = 0; k < a.columns; ++k, left += a.leading) {
    const V first = load_once(left), second = load_once(left + lanes);
    POTENTIA_UNROLL_ON_HOST
    for (int j = 0; j < Width; ++j) {
      const V factor = right[j * b.leading + k];
      upper[j] += first * factor;
      lower[j] += second * factor;
    }
  }
  double* to = c.data + column * c.leading + row;
  const Index leading = c.leading;
  POTENTIA_UNROLL_ON_HOST
  for (int j = 0; j < Width; ++j) {
    upper[j].store(to + j * leading);
    lower[j].store(to + j * leading + lanes);
  }
}

/// c = a b. The columns of a and c must be padded to a whole pair of vectors.
inline void slab_product(const Columns<const double>& a, const Columns<const double>& b, const Columns<double>& c) {
  for (Index row = 0; row < c.rows; row += Index{2} * simd_width<double>)
    for_each_tile<6>(c.columns,
                     [&](Index column, auto width) { product_tile<decltype(width)::value>(a, b, c, row, column); });
}

/// Height rows and Width columns of c += a^T b.
template <int Height, int Width>
void adjoint_tile(const Columns<const double>& a, const Columns<const double>& b, const Columns<double>& c, Index row,
                  Index column) {
  using V = Simd<double>;
  constexpr int lanes = simd_width<double>;
  V sums[Width][Height] = {};
  const double *left = a.data + row * a.leading, *right = b.data + column * b.leading;
  const Index whole = a.rows / lanes * lanes;
  for (Index k = 0; k < whole; k += lanes) {
    V held[Width];
    POTENTIA_UNROLL_ON_HOST
    for (int j = 0; j < Width; ++j) held[j] = load_once(right + j * b.leading + k);
    POTENTIA_UNROLL_ON_HOST
    for (int i = 0; i < Height; ++i) {
      const V value = load_once(left + i * a.leading + k);
      POTENTIA_UNROLL_ON_HOST
      for (int j = 0; j < Width; ++j) sums[j][i] += held[j] * value;
    }
  }
  double* to = c.data + column * c.leading + row;
  POTENTIA_UNROLL_ON_HOST
  for (int j = 0; j < Width; ++j) {
    POTENTIA_UNROLL_ON_HOST
    for (int i = 0; i < Height; ++i) to[j * c.leading + i] += sum_of_lanes(sums[j][i]);
  }
  for (Index k = whole; k < a.rows; ++k)
    for (int j = 0; j < Width; ++j)
      for (int i = 0; i < Height; ++i) to[j * c.leading + i] += left[i * a.leading + k] * right[j * b.leading + k];
}

/// c += a^T b.
inline void add_slab_adjoint(const Columns<const double>& a, const Columns<const double>& b, const Columns<double>& c) {
  for_each_tile<4>(c.rows, [&](Index row, auto height) {
    for_each_tile<3>(c.columns, [&](Index column, auto width) {
      adjoint_tile<decltype(height)::value, decltype(width)::value>(a, b, c, row, column);
    });
  });
}

}  // namespace potentia::detail::augmentation
