// A warp, whose lanes vote and exchange values. In the vector form it has one lane, so one kernel can serve both forms.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>

namespace potentia::detail {

/// For kernels that for_each_warp() launches, or teams of whole warps. Every lane must reach each call.
template <class Exec>
struct Warp {
  static constexpr int size = warp_size<Exec>;
  using Mask = std::conditional_t<(size > 32), std::uint64_t, std::uint32_t>;

  int rank;

  KOKKOS_FORCEINLINE_FUNCTION explicit Warp(const Team<Exec>& team) : rank(team.team_rank() & (size - 1)) {}
  KOKKOS_FORCEINLINE_FUNCTION int lane() const { return size > 1 ? rank : 0; }

  KOKKOS_FORCEINLINE_FUNCTION static Mask ballot(bool vote) {
    if constexpr (size > 1) return static_cast<Mask>(WarpInstructions<Exec>::ballot(vote));
    return vote ? 1 : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION static int count(Mask lanes) {
    if constexpr (size > 32)
      return count_bits(static_cast<std::uint32_t>(lanes)) + count_bits(static_cast<std::uint32_t>(lanes >> 32));
    else
      return size > 1 ? count_bits(lanes) : static_cast<int>(lanes);
  }

  /// How many of `lanes` come before this one.
  KOKKOS_FORCEINLINE_FUNCTION int before(Mask lanes) const { return count(lanes & ((Mask{1} << lane()) - 1)); }

  /// Gives the lanes that vote consecutive places, from `end` on, and moves `end` past them.
  KOKKOS_FORCEINLINE_FUNCTION int place(bool vote, int& end) const {
    const Mask lanes = ballot(vote);
    const int first = end;
    end += count(lanes);
    return first + before(lanes);
  }

  /// The same for lanes that each need fewer than 2^Bits places.
  template <int Bits = 4>
  KOKKOS_FORCEINLINE_FUNCTION int places(int needed, int& end) const {
    int first = end;
    if constexpr (size == 1) {
      end += needed;
    } else {
      for (int bit = 0; bit < Bits; ++bit) {
        const Mask lanes = ballot((needed >> bit & 1) != 0);
        first += before(lanes) << bit;
        end += count(lanes) << bit;
      }
    }
    return first;
  }

  /// The value that another lane holds.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T from([[maybe_unused]] int other, T value) {
    if constexpr (size > 1) return WarpInstructions<Exec>::shuffle(value, other);
    return value;
  }

  /// Calls visit(lane) in all lanes, for each lane that votes.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_vote(bool vote, const Visit& visit) {
    for (Mask lanes = ballot(vote); lanes != 0; lanes &= lanes - 1) visit(lowest_bit(lanes));
  }

  /// The sum over each group of `Group` neighbouring lanes, in each of them.
  template <int Group = size, class T>
  KOKKOS_FORCEINLINE_FUNCTION T sum(T value) const {
    POTENTIA_UNROLL_ALL
    for (int bit = 1; bit < Group; bit *= 2) value += from(lane() ^ bit, value);
    return value;
  }

  KOKKOS_FORCEINLINE_FUNCTION static void barrier() {
    if constexpr (size > 1) WarpInstructions<Exec>::barrier();
  }
};

/// Asks the compiler to leave registers for `Resident` warps on a multiprocessor. The bounds name them as one team,
/// since Kokkos refuses to launch where the scratch of as many teams as the bounds name would not fit.
template <int Resident = 1, class Exec, class Functor>
void for_each_warp(const char* label, const Exec& exec, Index warps, const Functor& functor, std::size_t scratch) {
  for_each_team<warp_size<Exec>, 1, 1, ResidentTeams<Resident * warp_size<Exec>, 1>>(label, exec, warps, functor,
                                                                                     scratch);
}

}  // namespace potentia::detail
