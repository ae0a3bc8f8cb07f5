// A stable radix sort of up to 2^31 - 1 items, by keys of any number of 32-bit words.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/core/warp.hpp>

namespace potentia::detail {

/// An entry holds an item's number in its lower half. This puts one word of the item's key into the upper half.
template <class Key>
struct TakeWord {
  Key key;
  int word;
  bool is_first;
  Span<std::uint64_t> entries;

  KOKKOS_FUNCTION void operator()(Index place) const {
    const auto item = static_cast<std::uint32_t>(is_first ? place : entries(place));
    entries(place) = std::uint64_t{key(item, word)} << 32 | item;
  }
};

/// One pass orders the entries by one byte of the word. Each warp counts a tile of them, and later moves it.
struct RadixPass {
  static constexpr int digits = 256;
  using Counts = int[digits];

  Span<const std::uint64_t> from;
  Span<std::uint64_t> to;
  Span<int> table;  // [digit][tile]: first the counts, then the first places
  Index tile_size, tiles;
  int shift;

  KOKKOS_FUNCTION int digit_of(std::uint64_t entry) const { return static_cast<int>(entry >> shift) & (digits - 1); }
  /// The word's last pass leaves only the item's number.
  KOKKOS_FUNCTION void store(Index place, std::uint64_t entry) const {
    to(place) = shift < 56 ? entry : entry & 0xffffffff;
  }

  /// The lanes that hold an entry with this digit.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION static auto lanes_with(const Warp<Exec>& warp, int digit, bool present) {
    auto lanes = warp.ballot(present);
    if constexpr (!vector_form<Exec>)
      for (int bit = 1; bit < digits; bit *= 2) {
        const auto set = warp.ballot((digit & bit) != 0);
        lanes &= (digit & bit) != 0 ? set : ~set;
      }
    return lanes;
  }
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
      if constexpr (vector_form<Exec>)
        ++counts[digit_of(from(i))];
      else
        increment_in_scratch(counts[digit_of(from(i))]);
    }
    warp.barrier();
    for (int d = warp.lane(); d < digits; d += warp.size) table(d * tiles + tile) = counts[d];
  }
};

template <class Exec>
struct MoveByDigit : RadixPass {
  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    constexpr int ahead = vector_form<Exec> ? 1 : 8;  // loads in flight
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
        const auto alike = lanes_with(warp, digit, present);
        const int place = next[digit], rank = warp.before(alike);
        warp.barrier();
        if (present) store(place + rank, entries[k]);
        if (present && rank == 0) next[digit] = place + warp.count(alike);
        warp.barrier();
      }
    }
  }
};

/// A whole pass in one launch, for so few entries that a device would spend its time on launching. Each team counts all
/// the entries for itself, and then each of its threads moves one.
template <class Exec>
struct CountAndMove : RadixPass {
  static constexpr int threads = 1024, most_entries = 1 << 17;
  /// The entries fall into stretches: those before the team's, those of each of its warps, and the rest.
  static constexpr int lanes = warp_size<Exec>, stretches = threads / lanes + 2;
  struct Scratch {
    Counts counts[stretches];          // of each stretch, and later of all the stretches before it
    Counts smaller;                    // the entries with a smaller digit, within a group of `lanes` digits
    int group_counts[digits / lanes];  // the entries of each such group
  };

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Warp<Exec> warp(team);
    const int n = static_cast<int>(length(from)), thread = team.team_rank(), first = team.league_rank() * threads;
    const std::uint64_t own = from(lesser(first + thread, n - 1));
    Scratch& scratch = team_scratch<Scratch>(team);
    for (int k = thread; k < stretches * digits; k += threads) scratch.counts[k / digits][k % digits] = 0;
    team.team_barrier();
    count(scratch, thread, first, n);
    team.team_barrier();
    if (thread < digits) accumulate(scratch, warp, thread);
    team.team_barrier();

    const bool present = first + thread < n;
    const int digit = digit_of(own);
    int place = scratch.smaller[digit] + scratch.counts[1 + thread / lanes][digit];
    place += warp.before(lanes_with(warp, digit, present));
    for (int group = 0; group < digit / lanes; ++group) place += scratch.group_counts[group];
    if (present) store(place, own);
  }

  KOKKOS_FORCEINLINE_FUNCTION void count(Scratch& scratch, int thread, int first, int n) const {
    constexpr int ahead = 16;  // loads in flight
    for (int i = thread; i < n; i += ahead * threads) {
      int found[ahead];
      POTENTIA_UNROLL_ALL
      for (int k = 0; k < ahead; ++k) found[k] = digit_of(from(lesser(i + k * threads, n - 1)));
      POTENTIA_UNROLL_ALL
      for (int k = 0; k < ahead; ++k) {
        const int at = i + k * threads;
        const int stretch = at < first ? 0 : at < first + threads ? 1 + thread / lanes : stretches - 1;
        if (at < n) increment_in_scratch(scratch.counts[stretch][found[k]]);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void accumulate(Scratch& scratch, const Warp<Exec>& warp, int digit) {
    int total = 0, group_count = 0;
    for (Counts& counts : scratch.counts) {
      const int here = counts[digit];
      counts[digit] = total;
      total += here;
    }
    static_assert(most_entries < 1 << 18);
    scratch.smaller[digit] = warp.template places<18>(total, group_count);
    if (warp.lane() == 0) scratch.group_counts[digit / lanes] = group_count;
  }
};

/// It owns its workspace, so that a repeated sort allocates nothing, which Kokkos::sort cannot promise.
template <class Exec>
class RadixSort {
 public:
  /// Fills `order` with the numbers 0 to length(order) - 1, sorted by their keys.
  /// key(item, w) gives word w of an item's key, and word 0 is the most significant.
  template <class Key>
  void operator()(const Exec& exec, const Span<std::uint64_t>& order, int words, const Key& key) {
    const Index n = length(order);
    if (n > INT32_MAX) fail("potentia: cannot sort ", n, " items; the limit is ", INT32_MAX);
    if (n == 0) return;
    const Span<std::uint64_t> sides[] = {order, spare_.resize(exec, n)};
    for (int word = words - 1; word >= 0; --word) {
      for_each("potentia::sort::keys", exec, n, TakeWord<Key>{key, word, word == words - 1, order});
      for (int byte = 0; byte < 4; ++byte) sort_by_byte(exec, sides[byte % 2], sides[1 - byte % 2], 32 + 8 * byte);
    }
  }

 private:
  void sort_by_byte(const Exec& exec, const Span<std::uint64_t>& from, const Span<std::uint64_t>& to, int shift) {
    const Index n = length(from);
    if constexpr (!vector_form<Exec>) {
      using Kernel = CountAndMove<Exec>;
      if (n <= Kernel::most_entries)
        return for_each_team<Kernel::threads>("potentia::sort::count_and_move", exec, ceil_div(n, Kernel::threads),
                                              Kernel{{from, to, {}, 0, 0, shift}},
                                              scratch_bytes<typename Kernel::Scratch>);
    }
    const Index tile_size = vector_form<Exec> ? greater<Index>(16384, ceil_div(n, 256))
                                              : 256 * greater<Index>(3, ceil_div(n, Index{256} * 4096));
    const Index tiles = ceil_div(n, tile_size);
    const RadixPass pass{from, to, table_.resize(exec, RadixPass::digits * tiles), tile_size, tiles, shift};
    constexpr std::size_t scratch = scratch_bytes<RadixPass::Counts>;
    for_each_warp("potentia::sort::count", exec, tiles, CountDigits<Exec>{pass}, scratch);
    exclusive_scan("potentia::sort::scan", exec, *table_);
    for_each_warp("potentia::sort::move", exec, tiles, MoveByDigit<Exec>{pass}, scratch);
  }

  Buffer<Exec, std::uint64_t> spare_{"potentia::sort::space"};
  Buffer<Exec, int> table_{"potentia::sort::digits"};
};

}  // namespace potentia::detail
