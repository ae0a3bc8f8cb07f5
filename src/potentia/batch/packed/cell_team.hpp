// The threads that share one cell of a batch.
#pragma once

#include <potentia/core/warp.hpp>

namespace potentia::detail::batch {

/// One thread makes a cell's decisions while the others wait. With small teams, more cells do that at once.
inline constexpr int threads_per_cell = 64;

template <class Exec>
class CellTeam {
 public:
  static constexpr int warps = threads_per_cell / Warp<Exec>::size;

  KOKKOS_FORCEINLINE_FUNCTION explicit CellTeam(const Team<Exec>& team) : team_(team) {}

  KOKKOS_FORCEINLINE_FUNCTION bool is_leader() const { return team_.team_rank() == 0; }
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const { team_.team_barrier(); }

  /// Shares out visit(i) for i from `first` on.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(Index first, int count, const Visit& visit) const {
    for (int i = team_.team_rank(); i < count; i += threads_per_cell) visit(first + i);
  }

  /// As reduce(), for a Value that holds only doubles. The leader may read the result, which lies in `scratch`. The
  /// order of the sum depends only on `count`.
  template <class Value, class Add>
  KOKKOS_FORCEINLINE_FUNCTION const Value& reduce(Index first, int count, Value (&scratch)[warps],
                                                  const Add& add) const {
    constexpr int lanes = Warp<Exec>::size, width = sizeof(Value) / sizeof(double);
    const Warp<Exec> warp(team_);
    const int number = team_.team_rank() / lanes;
    if (number == 0 || number * lanes < count) {
      Value own;
      for_each(first, count, [&](Index i) { add(i, own); });
      POTENTIA_UNROLL(1)
      for (int bit = 1; bit < lanes && bit < count; bit *= 2) {
        Value other = own;
        auto* values = reinterpret_cast<double*>(&other);
        POTENTIA_UNROLL_ALL
        for (int k = 0; k < width; ++k) values[k] = warp.from(warp.lane() ^ bit, values[k]);
        own.merge(other);
      }
      if (warp.lane() == 0) scratch[number] = own;
    }
    barrier();
    if (is_leader())
      for (int w = 1; w < warps && w * lanes < count; ++w) scratch[0].merge(scratch[w]);
    return scratch[0];
  }

  /// Copies a struct whose size is a multiple of eight bytes.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void copy(T& to, const T& from) const {
    using Word [[gnu::may_alias]] = std::uint64_t;
    for_each(0, sizeof(T) / sizeof(Word),
             [&](Index i) { reinterpret_cast<Word*>(&to)[i] = reinterpret_cast<const Word*>(&from)[i]; });
  }

 private:
  const Team<Exec>& team_;
};

}  // namespace potentia::detail::batch
