// The walk through the bins around an atom, which the lists of the host and of a device share.
#pragma once

#include <potentia/neighbors/bins.hpp>
#include <potentia/neighbors/limits.hpp>

namespace potentia::detail::neighbors {

struct Search {
  /// `sorted` has this many spare values, so that a whole vector of candidates can always be loaded.
  static constexpr int spare = 8;

  BinGrid grid;
  Span<const double> sorted;  // [3][slot]
  Span<const int> starts, atom_of_slot;
  Span<const Packet<double, 4>> images;
  int image_shift;
  Index owned;
  double range2;

  KOKKOS_FORCEINLINE_FUNCTION Index slots() const { return length(atom_of_slot); }
  KOKKOS_FORCEINLINE_FUNCTION const double* coordinates(int v) const { return sorted.data() + v * slots(); }

  /// The same search in the second table of buckets, if the ghosts have one.
  Search among_ghosts() const {
    Search ghosts = *this;
    ghosts.starts = Span<const int>(starts.data() + grid.buckets, grid.buckets + 1);
    return ghosts;
  }

  /// An atom's position, and the bins [first, last] along each axis that are within its range.
  struct Surroundings {
    double position[3];
    int first[3], last[3];
  };

  KOKKOS_FORCEINLINE_FUNCTION Surroundings around(Index slot) const {
    Surroundings s{{coordinates(0)[slot], coordinates(1)[slot], coordinates(2)[slot]}, {}, {}};
    for (int c = 0; c < 3; ++c) grid.axis[c].search(grid.to_fractional.dot(c, s.position), s.first[c], s.last[c]);
    return s;
  }

  /// Cuts the bins of the row (y, z) from `first` on into runs of slots that lie in one image. For each it calls
  /// test(begin, end, at, image_code), where `at` is the atom's position less that image's shift. It stops early if
  /// that returns false.
  template <class Test>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_run(const Surroundings& s, int first, int y, int z,
                                                const Test& test) const {
    const BinAxis &along = grid.axis[0], &across = grid.axis[1], &up = grid.axis[2];
    const int y_image = across.image(y), z_image = up.image(z);
    const int row_code = up.image_code(z_image) * across.image_count() + across.image_code(y_image);
    for (bool goes_on = true; goes_on && first <= s.last[0];) {
      const int image = along.image(first);
      const int x = first - image * along.bins;
      const Index bucket = grid.bucket(x, y - y_image * across.bins, z - z_image * up.bins);
      const int bins =
          static_cast<int>(lesser<Index>(lesser(s.last[0] - first + 1, along.bins - x), grid.buckets - bucket));
      const std::uint32_t code = row_code * along.image_count() + along.image_code(image);
      const auto shift = images(code);
      const double at[3] = {s.position[0] - shift[0], s.position[1] - shift[1], s.position[2] - shift[2]};
      goes_on = test(starts(bucket), starts(bucket + bins), at, code);
      first += bins;
    }
  }
};

}  // namespace potentia::detail::neighbors
