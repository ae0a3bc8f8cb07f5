// Sorts the atoms' projectors for the kernels, on the host.
#pragma once

#include <potentia/core/math.hpp>
#include <potentia/grid.hpp>

namespace potentia::detail::grid {

/// Projectors are stored and summed in groups of this many, with zeros to fill an atom's last group.
inline constexpr int group_width = 8;
using Coordinates = Packet<int, 4>;

/// One group of an atom's projectors, on the part of its sphere that lies in one periodic image of the domain.
struct Patch {
  Index first_point, first_value;
  int points;
  int atom, first_projector;
  int image[3];  // in periods
};

/// What one patch adds to one point.
struct Contribution {
  Index value;  // of its first part
  int patch, points;
};

struct SpherePlan {
  int width = 0;                  // the most projectors of an atom
  std::vector<int> first_row{0};  // of each atom in the list of all projectors, and their number
  std::vector<int> atom_of_row;
  std::vector<int> first_patch{0};  // of each atom, and their number
  std::vector<Patch> patches;
  std::vector<Coordinates> points;  // an atom's groups share them
  std::vector<double> values;       // [patch][part of the group][point][projector]
  // The same by point, so that overlapping spheres add in a fixed order.
  std::vector<Coordinates> touched;
  std::vector<Index> first_contribution;
  std::vector<Contribution> contributions;
};

/// The grid's shape and periodic axes, and the domain in it.
struct DomainBox {
  std::array<Index, 3> whole, begin, shape;
  std::array<bool, 3> periodic;
};

/// A group is cut into parts of `part_width` projectors, which a thread loads at once. Places in `values` count parts.
SpherePlan plan_spheres(const std::vector<ProjectorSphere>& atoms, const DomainBox& box, int part_width);

}  // namespace potentia::detail::grid
