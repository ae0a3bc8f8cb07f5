// Which rows of bins around an atom hold any ghosts. Most atoms have none near, and then need no search for them.
#pragma once

#include <potentia/neighbors/search.hpp>

namespace potentia::detail::neighbors {

/// Looks at a box of bins that is a little larger than one atom needs. So the answer serves the next slots too.
class GhostRows {
 public:
  /// Makes the other calls valid for these surroundings, of an atom in the row `home`.
  KOKKOS_FORCEINLINE_FUNCTION void cover(const Search& ghosts, const Search::Surroundings& s, BinRow home) {
    bool is_inside = true;
    for (int c = 0; c < 3; ++c) is_inside &= (s.first[c] >= box_.first[c]) & (s.last[c] <= box_.last[c]);
    if (!is_inside) look(ghosts, s, home);
  }

  KOKKOS_FUNCTION bool any() const { return occupied_ != 0; }
  KOKKOS_FUNCTION bool may_hold(int y, int z) const { return (occupied_ & bit_of(y, z)) != 0; }

 private:
  static constexpr int bins_ahead = 4;

  /// In a thin cell there can be more rows than bits. Those share the last.
  KOKKOS_FUNCTION std::uint32_t bit_of(int y, int z) const {
    return 1U << lesser((z - box_.first[2]) * (box_.last[1] - box_.first[1] + 1) + y - box_.first[1], 31);
  }

  KOKKOS_FUNCTION __attribute__((noinline)) void look(const Search& ghosts, const Search::Surroundings& s,
                                                      BinRow home) {
    const int first[3] = {s.first[0] - 1, home.y - 1, home.z - 1};
    const int last[3] = {s.last[0] + bins_ahead, home.y + 1, home.z + 1};
    for (int c = 0; c < 3; ++c) {
      box_.first[c] = greater(lesser(first[c], s.first[c]), ghosts.grid.axis[c].lowest());
      box_.last[c] = lesser(greater(last[c], s.last[c]), ghosts.grid.axis[c].highest());
    }
    occupied_ = 0;
    for (int z = box_.first[2]; z <= box_.last[2]; ++z)
      for (int y = box_.first[1]; y <= box_.last[1]; ++y)
        ghosts.for_each_run(box_, box_.first[0], y, z, [&](int begin, int end, const double*, std::uint32_t) {
          if (begin < end) occupied_ |= bit_of(y, z);
          return begin == end;
        });
  }

  Search::Surroundings box_{{}, {INT32_MAX, 0, 0}, {}};  // which holds no atom's surroundings
  std::uint32_t occupied_ = 0;
};

}  // namespace potentia::detail::neighbors
