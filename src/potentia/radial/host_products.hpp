// A list's dot products on the host. One product loads two values for each multiply-add, and the second-level cache
// cannot feed that. So rows with the same partners form a tile, which takes several partners at a time.
#pragma once

#include <potentia/core/simd_host.hpp>
#include <potentia/radial/kernels.hpp>

#include <algorithm>
#include <vector>

namespace potentia::detail::radial {

inline constexpr int tile_rows = 3;

/// Reorders the groups so that those with the same partners are neighbours. Returns where each tile starts, and the
/// end.
inline std::vector<int> form_tiles(std::vector<PairGroup>& groups, const std::vector<int>& partners) {
  const auto before = [at = partners.begin()](const PairGroup& a, const PairGroup& b) {
    return std::lexicographical_compare(at + a.begin, at + a.end, at + b.begin, at + b.end);
  };
  std::stable_sort(groups.begin(), groups.end(), before);
  std::vector<int> starts;
  for (int g = 0; g < static_cast<int>(groups.size()); ++g)
    if (g == 0 || g - starts.back() == tile_rows || before(groups[g - 1], groups[g])) starts.push_back(g);
  starts.push_back(static_cast<int>(groups.size()));
  return starts;
}

/// Runs over [block][tile]: folds one block of the tile's rows, and multiplies it with each partner's.
template <class Rows>
struct TileProducts {
  // Functions come from memory, which gives long runs far faster than short ones. Products are made from a few
  // functions, so for them it matters more that the partners' blocks stay in the cache.
  static constexpr int points = std::is_same_v<Rows, FoldedFunctions> ? 1544 : 256;
  using Folded = double[tile_rows][4][points];
  Rows rows;
  Cubics streamed;
  Span<const PairGroup> groups;
  Span<const int> tile_starts;
  Span<const int> partners;  // per entry
  Span<double> partial;      // [block][entry]

  /// The products of the Held rows with the Partners that come from `first` on in the tile's list.
  template <int Held, int Partners>
  void multiply(const Folded& held, const PairGroup* tile, int first, Index block, int count) const {
    using V = Simd<double>;
    constexpr int width = simd_width<double>;
    const double* g[Partners];
    for (int k = 0; k < Partners; ++k) g[k] = streamed.row(partners(tile->begin + first + k), 0) + block * points;
    V sums[Held][Partners] = {};
    const int whole = count / width * width;
    for (int p = 0; p < 4; ++p)
      for (Index i = 0, at = p * streamed.points; i < whole; i += width) {
        V own[Held];
        POTENTIA_UNROLL_ON_HOST
        for (int h = 0; h < Held; ++h) own[h] = load_once(held[h][p] + i);
        POTENTIA_UNROLL_ON_HOST
        for (int k = 0; k < Partners; ++k) {
          const V value = load_once(g[k] + at + i);
          POTENTIA_UNROLL_ON_HOST
          for (int h = 0; h < Held; ++h) sums[h][k] += own[h] * value;
        }
      }
    POTENTIA_UNROLL_ON_HOST
    for (int h = 0; h < Held; ++h) {
      POTENTIA_UNROLL_ON_HOST
      for (int k = 0; k < Partners; ++k) {
        double sum = sum_of_lanes(sums[h][k]);
        for (int i = whole; i < count; ++i)
          for (int p = 0; p < 4; ++p) sum += held[h][p][i] * g[k][p * streamed.points + i];
        partial(block * length(partners) + tile[h].begin + first + k) = sum;
      }
    }
  }

  template <int Held>
  void multiply_all(const Folded& held, const PairGroup* tile, Index block, int count) const {
    const int entries = tile->end - tile->begin;
    int first = 0;
    for (; first + 3 <= entries; first += 3) multiply<Held, 3>(held, tile, first, block, count);
    if (entries - first == 2) multiply<Held, 2>(held, tile, first, block, count);
    if (entries - first == 1) multiply<Held, 1>(held, tile, first, block, count);
  }

  void operator()(Index flat) const {
    const Index tiles = length(tile_starts) - 1, block = flat / tiles, begin = block * points;
    const PairGroup* tile = &groups(tile_starts(flat % tiles));
    const int size = tile_starts(flat % tiles + 1) - tile_starts(flat % tiles);
    const int count = static_cast<int>(lesser<Index>(points, streamed.points - 1 - begin));
    alignas(64) Folded held;
    for (int h = 0; h < size; ++h) {
      const auto row = rows.row(tile[h].held);
      POTENTIA_SIMD
      for (int i = 0; i < count; ++i) row.get(begin + i, held[h][0][i], held[h][1][i], held[h][2][i], held[h][3][i]);
    }
    if (size == 3) multiply_all<3>(held, tile, block, count);
    if (size == 2) multiply_all<2>(held, tile, block, count);
    if (size == 1) multiply_all<1>(held, tile, block, count);
  }
};

}  // namespace potentia::detail::radial
