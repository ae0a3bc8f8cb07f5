// Processes that each hold a run of a table's rows, in the order of their ranks. By default there is one.
#pragma once

#include <potentia/core/error.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>

namespace potentia::detail::io {

using TextSink = std::function<void(std::string_view)>;

/// Every call but block_of() is collective, and so is every function that takes or holds one of these.
struct Shares {
  using TextSource = std::function<std::string_view()>;

  int rank = 0, count = 1;
  /// Gives every process the bytes of one.
  void (*broadcast)(void* bytes, std::size_t size, int from) = [](void*, std::size_t, int) {};
  /// Each process calls next() for parts of its bytes, until one is empty. Rank 0 calls take() with all, in order.
  void (*stream)(const TextSource& next, const TextSink& take) = [](const TextSource& next, const TextSink& take) {
    for (std::string_view part; !(part = next()).empty();) take(part);
  };

  /// This process's run of n rows. Lower ranks have the longer runs.
  struct Block {
    std::int64_t first, end;
  };
  Block block_of(std::int64_t n) const {
    const auto first = [&](std::int64_t r) { return n / count * r + std::min(r, n % count); };
    return {first(rank), first(rank + 1)};
  }

  /// One process after the other calls update(state), which must not throw. So the result has the bits of one loop
  /// over all rows.
  template <class State, class Update>
  State in_turn(State state, const Update& update) const {
    static_assert(std::is_trivially_copyable_v<State>);
    for (int turn = 0; turn < count; ++turn) {
      if (turn == rank) update(state);
      broadcast(&state, sizeof(state), turn);
    }
    return state;
  }
  bool any(bool holds) const {
    return in_turn(false, [&](bool& so_far) { so_far = so_far || holds; });
  }
  /// Of each process's number of items: the sum over the lower ranks, and over all.
  struct Counts {
    std::size_t before, all;
  };
  Counts counts(std::size_t own) const {
    std::size_t before = 0;
    const std::size_t all = in_turn(std::size_t{0}, [&](std::size_t& sum) { before = sum, sum += own; });
    return {before, all};
  }

  /// If the work, which is not collective, throws an Error on some processes, all throw that of the lowest rank.
  void together(const std::function<void()>& work) const {
    if (count == 1) return work();
    std::string failure;
    try {
      work();
    } catch (const Error& error) {
      failure = error.what();
    }
    struct First {
      std::size_t size, rank;
    };
    const First first = in_turn(First{}, [&](First& found) {
      if (found.size == 0) found = {failure.size(), static_cast<std::size_t>(rank)};
    });
    if (first.size == 0) return;
    failure.resize(first.size);
    broadcast(failure.data(), first.size, static_cast<int>(first.rank));
    throw Error(failure);
  }

  /// Hands rank 0's `write` its head, and then the text that append_row(text, row) makes of each process's rows, a part
  /// at a time. With several processes `write` must not throw.
  template <class AppendRow>
  void write_rows(std::string head, std::size_t rows, const AppendRow& append_row, const TextSink& write) const {
    constexpr std::size_t part_bytes = 1 << 21;
    std::string part;
    std::size_t row = 0;
    if (rank > 0) head.clear();
    const auto next_part = [&] {
      part.assign(head), head.clear();
      while (row < rows && part.size() < part_bytes) append_row(part, row++);
      return std::string_view(part);
    };
    stream(next_part, write);
  }
};

}  // namespace potentia::detail::io
