// The lanes of a warp that share one atom. Every lane of the warp must reach each call, so loops that hold one run
// until no lane of the warp has work left.
#pragma once

#include <potentia/core/warp.hpp>

namespace potentia::detail::meam {

/// A metal's atom has 12 to 24 open pairs. More lanes would leave many idle, and fewer would need more scratch for a
/// warp.
inline constexpr int lanes_per_atom = 8;

/// One lane's view of the lanes that share its atom.
template <class Exec>
struct Group {
  static constexpr int per_warp = device_warp_size / lanes_per_atom;
  Warp<Exec> warp;

  KOKKOS_FORCEINLINE_FUNCTION int lane() const { return warp.lane() % lanes_per_atom; }
  KOKKOS_FORCEINLINE_FUNCTION int number() const { return warp.lane() / lanes_per_atom; }
  KOKKOS_FORCEINLINE_FUNCTION static bool any_in_warp(bool vote) { return Warp<Exec>::ballot(vote) != 0; }

  /// Gives the group's lanes that vote consecutive places, from `end` on, and moves `end` past them.
  KOKKOS_FORCEINLINE_FUNCTION int place(bool vote, int& end) const {
    using Mask = typename Warp<Exec>::Mask;
    const Mask votes = warp.ballot(vote) & (~Mask{0} >> (8 * sizeof(Mask) - lanes_per_atom))
                                               << number() * lanes_per_atom;
    const int first = end;
    end += warp.count(votes);
    return first + warp.before(votes);
  }

  /// The same for lanes that each need any number of places.
  KOKKOS_FORCEINLINE_FUNCTION int places(int needed, int& end) const {
    int so_far = needed;
    POTENTIA_UNROLL_ALL
    for (int step = 1; step < lanes_per_atom; step *= 2) {
      const int before = from(lane() - step, so_far);
      if (lane() >= step) so_far += before;
    }
    const int first = end + so_far - needed;
    end += from(lanes_per_atom - 1, so_far);
    return first;
  }

  /// The value that another lane of the group holds. Lanes count round.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T from(int other, T value) const {
    return warp.from(number() * lanes_per_atom + (other & (lanes_per_atom - 1)), value);
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T sum(T value) const {
    return warp.template sum<lanes_per_atom>(value);
  }

  /// Lanes with one key stand side by side. The last of them gets the product of their values, and returns true.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION bool multiply_run(int key, T& value) const {
    POTENTIA_UNROLL_ALL
    for (int step = 1; step < lanes_per_atom; step *= 2) {
      const T before = from(lane() - step, value);
      if (from(lane() - step, key) == key && lane() >= step) value *= before;
    }
    return from(lane() + 1, key) != key || lane() == lanes_per_atom - 1;
  }
};

}  // namespace potentia::detail::meam
