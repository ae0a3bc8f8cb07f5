// The periodic images of a cell that a list needs.
#pragma once

#include <potentia/core/error.hpp>
#include <potentia/core/math.hpp>
#include <potentia/neighbors/reduced_cell.hpp>

namespace potentia::detail::neighbors {

/// The images that lie within a range of a cell, counted in its reduced form.
struct ImageLayers {
  static constexpr double most_images = 1 << 18;

  ReducedBasis basis;
  Mat3 frame{};                ///< The vectors that the images are made of.
  std::array<int, 3> reach{};  ///< In images, to each side.

  ImageLayers() = default;
  ImageLayers(const Cell& cell, double range) : basis(cell), frame(periodic_frame(basis.of(cell))) {
    if (!spans_space(frame)) fail("potentia::NeighborList: the periodic cell vectors must be finite and independent");
    const Mat3 inverse = dual(frame);
    Vec3 layers{};
    double images = 1;
    for (int c = 0; c < 3; ++c) {
      if (cell.periodic[c]) layers[c] = std::ceil(range * norm(inverse[c]));
      images *= 2 * layers[c] + 1;
    }
    if (!(images <= most_images))
      fail("potentia::NeighborList: the cell is too thin for a range of ", range, ": that spans ", images,
           " periodic images, and the limit is ", most_images);
    for (int c = 0; c < 3; ++c) reach[c] = static_cast<int>(layers[c]);
  }

  Index count() const { return Index{2 * reach[0] + 1} * (2 * reach[1] + 1) * (2 * reach[2] + 1); }
};

/// The shift of each periodic image, in the order of BinAxis::image_code, with x fastest.
struct ListImages {
  Matrix frame;
  int reach[3];
  Packet<double, 4>* shifts;

  KOKKOS_FUNCTION void operator()(Index index) const {
    int image[3], rest = static_cast<int>(index);
    for (int c = 0; c < 3; ++c) {
      const int count = 2 * reach[c] + 1, code = rest % count;
      image[c] = code <= reach[c] ? code : code - count;
      rest /= count;
    }
    shifts[index] = {{frame.combine(image, 0), frame.combine(image, 1), frame.combine(image, 2), 0}};
  }
};

/// A list's range, with a margin for rounding.
inline double range_of_list(double cutoff, double skin) { return (cutoff + skin) * (1 + 1e-7); }

}  // namespace potentia::detail::neighbors
