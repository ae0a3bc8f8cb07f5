// The finite-difference Laplacian on any cell, as a sum of second derivatives along directions of the grid.
#pragma once

#include <potentia/grid.hpp>

namespace potentia::detail::grid {

inline constexpr int max_radius = 6;
inline constexpr int max_directions = 13;  // to the 26 neighbours of a point

struct Laplacian {
  int radius = 0;
  /// A second derivative is the sum of coefficients[|k|] f(k), for k from -radius to radius.
  std::array<double, max_radius + 1> coefficients{};
  /// They differ from each other, and the first index of a step that is not zero is 1.
  std::vector<StencilDirection> directions;

  /// Checks the grid's vectors, radius and directions.
  explicit Laplacian(const RealSpaceGrid& grid);

  /// The weight of a point itself.
  double centre() const;
  /// No eigenvalue is larger in size.
  double bound() const;
};

}  // namespace potentia::detail::grid
