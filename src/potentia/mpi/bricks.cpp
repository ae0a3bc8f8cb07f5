#include <potentia/mpi/bricks.hpp>

#include <algorithm>

namespace potentia::detail::mpi {
namespace {

std::array<int, 3> best_grid(const Vec3& thickness, double range, int ranks) {
  std::array<int, 3> best{};
  double least = INFINITY;
  for (int x = 1; x <= ranks; ++x)
    for (int y = 1; ranks % x == 0 && x * y <= ranks; ++y) {
      if (ranks / x % y != 0) continue;
      const std::array<int, 3> parts{x, y, ranks / x / y};
      double volume = 1;
      for (int c = 0; c < 3; ++c) volume *= 1 + (parts[c] > 1 ? 2 * range * parts[c] / (thickness[c] + range) : 0);
      if (volume < least * (1 - 1e-9)) least = volume, best = parts;
    }
  return best;
}

/// Parts are numbered on through the periodic images.
int image_of(const BrickAxis& axis, int part) {
  return axis.wraps ? static_cast<int>(std::floor(1.0 * part / axis.parts)) : 0;
}

double lower_face(const BrickAxis& axis, int part) {
  const int image = image_of(axis, part), inside = part - image * axis.parts;
  if (inside > 0 && inside < axis.parts) return image + axis.low + inside * axis.width;
  return axis.wraps ? image : inside == 0 ? -DBL_MAX : DBL_MAX;
}

/// The parts along one axis that come within `reach` of part `own`, which is among them.
std::vector<int> parts_in_reach(const BrickAxis& axis, int own, double reach) {
  std::vector<int> parts{own};
  for (int part = own + 1;
       (axis.wraps || part < axis.parts) && lower_face(axis, part) - reach <= lower_face(axis, own + 1); ++part)
    parts.push_back(part);
  for (int part = own - 1; (axis.wraps || part >= 0) && lower_face(axis, part + 1) + reach >= lower_face(axis, own);
       --part)
    parts.push_back(part);
  return parts;
}

Region grown_brick(const Bricks& bricks, const std::array<int, 3>& part, const Vec3& margin) {
  Region region;
  for (int c = 0; c < 3; ++c) {
    region.low[c] = lower_face(bricks.axis[c], part[c]) - margin[c];
    region.high[c] = lower_face(bricks.axis[c], part[c] + 1) + margin[c];
  }
  return region;
}

Link link_to(const Bricks& bricks, const std::array<int, 3>& part, const Vec3& reach) {
  Link link{grown_brick(bricks, part, reach), {}, 0};
  int inside[3];
  for (int c = 0; c < 3; ++c) {
    link.image[c] = image_of(bricks.axis[c], part[c]);
    inside[c] = part[c] - link.image[c] * bricks.axis[c].parts;
  }
  link.rank = bricks.rank(inside);
  return link;
}

/// The range in fractional coordinates, with a margin for rounding.
Vec3 reach_of(const Mat3& to_fractional, double range) {
  return scaled({norm(to_fractional[0]), norm(to_fractional[1]), norm(to_fractional[2])}, range * (1 + 1e-6));
}

}  // namespace

Bounds wrapped_bounds(const Cell& cell, const std::vector<Vec3>& positions, Index first_id) {
  const Mat3 inverse = dual(periodic_frame(cell));
  Bounds bounds;
  for (std::size_t atom = 0; atom < positions.size(); ++atom) {
    Vec3 fractional = project(inverse, positions[atom]);
    for (int c = 0; c < 3; ++c)
      if (cell.periodic[c] && std::abs(fractional[c]) < Bounds::limit) fractional[c] -= std::floor(fractional[c]);
    bounds.include(fractional.data(), first_id + static_cast<Index>(atom));
  }
  return bounds;
}

std::array<BrickAxis, 3> choose_grid(const Cell& cell, const Bounds& occupied, double range, int ranks) {
  const Mat3 inverse = dual(periodic_frame(cell));
  const Vec3 reach = reach_of(inverse, range);
  Vec3 low{}, extent{}, thickness{};
  for (int c = 0; c < 3; ++c) {
    extent[c] = greater(occupied.high[c] - occupied.low[c], reach[c]);
    low[c] = lesser(occupied.low[c], Bounds::limit);  // the box is empty without atoms
    if (cell.periodic[c] && extent[c] + reach[c] >= 1) extent[c] = 1;
    if (cell.periodic[c]) low[c] = lesser(low[c], 1 - extent[c]);
    thickness[c] = extent[c] / norm(inverse[c]);
  }

  const std::array<int, 3> parts = best_grid(thickness, range, ranks);
  std::array<BrickAxis, 3> grid{};
  for (int c = 0; c < 3; ++c) grid[c] = {parts[c], cell.periodic[c] && parts[c] > 1, low[c], extent[c] / parts[c]};
  return grid;
}

Decomposition decompose(const Cell& cell, const std::array<BrickAxis, 3>& grid, double range, int rank) {
  const Mat3 frame = periodic_frame(cell), inverse = dual(frame);
  const Vec3 reach = reach_of(inverse, range);
  const int row = rank / grid[0].parts;
  const std::array<int, 3> own{rank % grid[0].parts, row % grid[1].parts, row / grid[1].parts};
  Decomposition result{{Matrix(frame), Matrix(inverse), {grid[0], grid[1], grid[2]}}, {}, {}};
  std::vector<int> near[3];
  for (int c = 0; c < 3; ++c) near[c] = parts_in_reach(grid[c], own[c], reach[c]);
  result.interior = grown_brick(result.bricks, own, scaled(reach, -1));
  for (const int z : near[2])
    for (const int y : near[1])
      for (const int x : near[0])
        if (const std::array<int, 3> part{x, y, z}; part != own)
          result.links.push_back(link_to(result.bricks, part, reach));
  std::stable_sort(result.links.begin(), result.links.end(),
                   [](const Link& a, const Link& b) { return a.rank < b.rank; });
  return result;
}

}  // namespace potentia::detail::mpi
