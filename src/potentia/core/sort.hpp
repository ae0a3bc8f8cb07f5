// A stable sort by 64-bit keys, in the caller's workspace.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>

#include <algorithm>

namespace potentia::detail {

struct alignas(16) KeyedIndex {
  std::uint64_t key;
  Index index;
  KOKKOS_FUNCTION bool operator<(const KeyedIndex& other) const {
    return key < other.key || (key == other.key && index < other.index);
  }
};

/// Device: each element finds its rank among up to `ways` neighbouring sorted runs.
struct MergeByRank {
  static constexpr Index ways = 4;
  Span<const KeyedIndex> from;
  Span<KeyedIndex> to;
  Index run;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const KeyedIndex own = from(i);
    const Index first = i & ~(ways * run - 1);
    Index below[ways] = {};
    for (Index step = run; step > 0; step /= 2)
      for (int w = 0; w < ways; ++w) {
        const Index probe = first + w * run + below[w] + step - 1;
        if (below[w] + step <= run && probe < length(from) && from(probe) < own) below[w] += step;
      }
    Index rank = first;
    for (const Index count : below) rank += count;
    to(rank) = own;
  }
};

/// Sorts without allocating, which Kokkos::sort cannot do. The result is in `keys` or `spare`.
template <class Exec>
Span<KeyedIndex> sort_by_key(const char* label, const Exec& exec, Span<KeyedIndex> keys, Span<KeyedIndex> spare) {
  const Index n = length(keys);
  if constexpr (on_host<Exec>) {
    constexpr Index first_run = 2048;
    for_each(label, exec, ceil_div(n, first_run),
             [=](Index r) { std::sort(keys.data() + r * first_run, keys.data() + lesser((r + 1) * first_run, n)); });
    for (Index run = first_run; run < n; run *= 2, std::swap(keys, spare))
      for_each(label, exec, ceil_div(n, 2 * run), [=](Index r) {
        const auto start = [&](Index k) { return keys.data() + lesser((2 * r + k) * run, n); };
        std::merge(start(0), start(1), start(1), start(2), spare.data() + 2 * r * run);
      });
  } else {
    for (Index run = 1; run < n; run *= MergeByRank::ways, std::swap(keys, spare))
      for_each(label, exec, n, MergeByRank{keys, spare, run});
  }
  return keys;
}

}  // namespace potentia::detail
