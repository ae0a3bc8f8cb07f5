// A brick of space for each rank, in fractional coordinates, and the links between bricks that are in range.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>

#include <vector>

namespace potentia::detail::mpi::domains {

/// 2^64 over the golden ratio. Its multiples are spread evenly.
inline constexpr std::uint64_t golden_step = 0x9E3779B97F4A7C15;

/// The high bits, as a number in [0, 1).
KOKKOS_INLINE_FUNCTION double as_share(std::uint64_t bits) {
  return static_cast<double>(static_cast<Index>(bits >> 11)) * 0x1p-53;
}

/// Gives each atom the place that decides on its brick: its fractional coordinates, counted from `origin`, and blurred
/// by a tiny amount that follows from its position's bits. So a cut can divide the atoms of one lattice plane.
struct Chart {
  Matrix cell, to_fractional;
  double origin[3] = {}, blur[3] = {};
  bool wraps[3] = {};  // periodic and divided: on an undivided axis the neighbour list sees to the images

  KOKKOS_FUNCTION void place(const double* x, double* f) const {
    std::uint64_t bits = 0;
    for (int v = 0; v < 3; ++v) bits = ((bits ^ bits >> 29) + bit_cast<std::uint64_t>(x[v] + 0.0)) * golden_step;
    const double share = as_share((bits ^ bits >> 32) * golden_step) - 0.5;
    for (int c = 0; c < 3; ++c) f[c] = to_fractional.dot(c, x) - origin[c] + share * blur[c];
  }
};

struct Cut {
  int axis = 0;
  double at = 0;
};

/// A box of places.
struct Region {
  static constexpr double endless = 1e300;
  double low[3] = {-endless, -endless, -endless};
  double high[3] = {endless, endless, endless};

  KOKKOS_FUNCTION bool holds(const double* f) const {
    return (f[0] >= low[0]) & (f[0] < high[0]) & (f[1] >= low[1]) & (f[1] < high[1]) & (f[2] >= low[2]) &
           (f[2] < high[2]);
  }
  Region side(const Cut& cut, bool upper) const {
    Region part = *this;
    (upper ? part.low : part.high)[cut.axis] = cut.at;
    return part;
  }
};

/// The ranks [first, end), which share a box. Its cut gives what lies below it to the lower half of them.
struct RankRange {
  int first, end;
  KOKKOS_FUNCTION int size() const { return end - first; }
  KOKKOS_FUNCTION int middle() const { return first + size() / 2; }
  KOKKOS_FUNCTION RankRange half(bool upper) const { return {upper ? middle() : first, upper ? end : middle()}; }
};

/// `cuts` has an entry for each rank. That of a range's middle() is the range's cut.
KOKKOS_INLINE_FUNCTION int owner_of(const double* f, const Cut* cuts, int ranks) {
  RankRange range{0, ranks};
  while (range.size() > 1) {
    const Cut cut = cuts[range.middle()];
    range = range.half((cut.axis == 0 ? f[0] : cut.axis == 1 ? f[1] : f[2]) >= cut.at);
  }
  return range.first;
}

/// The division of space, which is the same on all ranks. It deforms with the cell.
struct Bricks {
  Vec3 origin{}, blur{};
  std::array<bool, 3> wraps{};
  std::vector<Cut> cuts;
  std::vector<int> axes;  ///< Of the first cut, of the two cuts after it, and so on.

  Chart chart(const Cell& cell) const;
};

/// The atoms in `needed` are in range of the brick of `rank`, once they are moved back by `image` lattice vectors.
struct Link {
  Region needed;
  int image[3];
  int rank;
  bool is_below;  ///< Whether that brick lies below this one. Exactly one end of a link says so.
};

/// One rank's view of the bricks.
struct Surroundings {
  Chart chart;
  Region brick;
  Region interior;             ///< No other brick is in range of an atom there.
  std::vector<Link> links;     ///< By rank. The other rank has each link too, with the opposite image.
  std::vector<int> neighbors;  ///< The links' ranks, once each.
};

/// The range in fractional coordinates, with a margin for rounding.
Vec3 reach_of(const Cell& cell, double range);

/// The cell may have deformed since the bricks were cut.
Surroundings surroundings(const Bricks& bricks, const Cell& cell, double range, int rank);

}  // namespace potentia::detail::mpi::domains
