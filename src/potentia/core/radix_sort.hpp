// A stable sort of up to 2^31 64-bit entries by their upper halves, in linear time.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/core/warp.hpp>

namespace potentia::detail {

/// One pass orders the entries by one byte. Each warp has a tile of them.
struct RadixPass {
  static constexpr int digits = 256;
  using Counts = int[digits];

  Span<const std::uint64_t> from;
  Span<std::uint64_t> to;
  Span<int> table;  // [digit][tile]: first the counts, then the first places
  Index tile_size, tiles;
  int shift;

  KOKKOS_FUNCTION int digit_of(std::uint64_t entry) const { return static_cast<int>(entry >> shift) & (digits - 1); }
};

template <class Exec>
struct CountDigits : RadixPass {
  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Warp<Exec> warp(team);
    const Index tile = team.league_rank(), end = lesser((tile + 1) * tile_size, length(from));
    Counts& counts = team_scratch<Counts>(team);
    for (int d = warp.lane(); d < digits; d += warp.size) counts[d] = 0;
    warp.barrier();
    POTENTIA_UNROLL(8)
    for (Index i = tile * tile_size + warp.lane(); i < end; i += warp.size) {
      if constexpr (on_host<Exec>)
        ++counts[digit_of(from(i))];
      else
        Kokkos::atomic_add(&counts[digit_of(from(i))], 1);
    }
    warp.barrier();
    for (int d = warp.lane(); d < digits; d += warp.size) table(d * tiles + tile) = counts[d];
  }
};

/// A scan that turns counts into the sums of the counts before them.
template <class T>
struct CountsToPlaces {
  Span<T> values;
  KOKKOS_FUNCTION void operator()(Index i, T& before, bool is_final) const {
    const T count = values(i);
    if (is_final) values(i) = before;
    before += count;
  }
};

template <class Exec>
struct MoveByDigit : RadixPass {
  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    constexpr int ahead = on_host<Exec> ? 1 : 8;  // loads in flight
    const Warp<Exec> warp(team);
    const Index tile = team.league_rank(), end = lesser((tile + 1) * tile_size, length(from));
    Counts& next = team_scratch<Counts>(team);
    for (int d = warp.lane(); d < digits; d += warp.size) next[d] = table(d * tiles + tile);
    warp.barrier();
    for (Index first = tile * tile_size; first < end; first += Index{ahead} * warp.size) {
      std::uint64_t entries[ahead];
      for (int k = 0; k < ahead; ++k) entries[k] = from(lesser(first + k * warp.size + warp.lane(), end - 1));
      POTENTIA_UNROLL_ALL
      for (int k = 0; k < ahead; ++k) {
        const bool present = first + k * warp.size + warp.lane() < end;
        const int digit = digit_of(entries[k]);
        auto alike = warp.ballot(present);
        if constexpr (!on_host<Exec>)
          for (int bit = 1; bit < digits; bit *= 2) {
            const auto set = warp.ballot((digit & bit) != 0);
            alike &= (digit & bit) != 0 ? set : ~set;
          }
        const int place = next[digit], rank = warp.before(alike);
        warp.barrier();
        if (present) to(place + rank) = entries[k];
        if (present && rank == 0) next[digit] = place + warp.count(alike);
        warp.barrier();
      }
    }
  }
};

template <class Exec>
class RadixSort {
 public:
  void operator()(const Exec& exec, const Span<std::uint64_t>& entries) {
    const Index n = length(entries);
    if (n == 0) return;
    const Index tile_size = on_host<Exec> ? greater<Index>(16384, ceil_div(n, 256))
                                          : 256 * greater<Index>(3, ceil_div(n, Index{256} * 4096));
    const Index tiles = ceil_div(n, tile_size);
    const Span<std::uint64_t> sides[] = {entries, spare_.resize(exec, n)};
    table_.resize(exec, RadixPass::digits * tiles);
    constexpr std::size_t scratch = scratch_bytes<RadixPass::Counts>;
    for (int byte = 0; byte < 4; ++byte) {
      const RadixPass pass{sides[byte % 2], sides[1 - byte % 2], *table_, tile_size, tiles, 32 + 8 * byte};
      for_each_warp("potentia::sort::count", exec, tiles, CountDigits<Exec>{pass}, scratch);
      Kokkos::parallel_scan("potentia::sort::scan", range_of(exec, table_.size()), CountsToPlaces<int>{*table_});
      for_each_warp("potentia::sort::move", exec, tiles, MoveByDigit<Exec>{pass}, scratch);
    }
  }

 private:
  Buffer<Exec, std::uint64_t> spare_{"potentia::sort::space"};
  Buffer<Exec, int> table_{"potentia::sort::digits"};
};

}  // namespace potentia::detail
