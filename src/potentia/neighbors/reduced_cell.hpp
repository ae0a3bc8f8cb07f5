// Minkowski reduction: the shortest vectors that span the same lattice.
#pragma once

#include <potentia/core/cell.hpp>

#include <algorithm>

namespace potentia::detail::neighbors {

/// Shortens `vector` by the nearest whole multiples of a and b, which must be reduced against each other. b may be
/// zero. Returns whether it got shorter.
inline bool shorten(Vec3& vector, const Vec3& a, const Vec3& b) {
  const Vec3 normal = cross(a, b);
  const double area2 = dot(normal, normal);
  const double along_b = area2 > 0 ? dot(cross(a, vector), normal) / area2 : 0;
  const Vec3 original = vector;
  for (const double of_b : {std::floor(along_b), std::ceil(along_b)}) {
    const Vec3 rest = combine({1, -of_b, 0}, {original, b, {}});
    const Vec3 candidate = combine({1, -std::round(dot(rest, a) / dot(a, a)), 0}, {rest, a, {}});
    if (norm(candidate) < norm(vector) * (1 - 1e-9)) vector = candidate;
  }
  return vector != original;
}

/// The same periodic system in a cell that is nearly upright. A search through a skewed cell would visit many images
/// that are out of range. A cell that would gain little, or is not valid, comes back as it is.
inline Cell reduced_cell(const Cell& cell) {
  if (!spans_space(periodic_frame(cell))) return cell;
  Cell reduced = cell;
  std::vector<Vec3*> vectors;
  for (int c = 0; c < 3; ++c)
    if (cell.periodic[c]) vectors.push_back(&reduced.vectors[c]);
  for (bool changed = vectors.size() > 1; changed;) {
    std::sort(vectors.begin(), vectors.end(), [](const Vec3* a, const Vec3* b) { return norm(*a) < norm(*b); });
    changed = shorten(*vectors[1], *vectors[0], {}) ||
              (vectors.size() == 3 && shorten(*vectors[2], *vectors[0], *vectors[1]));
  }
  double gain = 1;
  for (int c = 0; c < 3; ++c)
    if (cell.periodic[c]) gain *= norm(cell.vectors[c]) / norm(reduced.vectors[c]);
  return gain > 1.05 ? reduced : cell;
}

/// The whole multiples of a cell's vectors that make its reduced cell. They stay the same while the cell deforms.
class ReducedBasis {
 public:
  ReducedBasis() = default;
  explicit ReducedBasis(const Cell& cell) {
    const Mat3 reduced = reduced_cell(cell).vectors;
    if (reduced == cell.vectors || !spans_space(periodic_frame(cell))) return;
    const Mat3 inverse = dual(periodic_frame(cell));
    for (int c = 0; c < 3; ++c)
      for (int k = 0; k < 3; ++k) multiples_[c][k] = std::round(dot(reduced[c], inverse[k]));
  }

  /// The reduced form of a deformation of the first cell. The vectors of open axes are zero.
  Cell of(Cell cell) const {
    for (int c = 0; c < 3; ++c)
      if (!cell.periodic[c]) cell.vectors[c] = {};
    Cell reduced = cell;
    for (int c = 0; c < 3; ++c)
      if (cell.periodic[c]) reduced.vectors[c] = combine(multiples_[c], cell.vectors);
    return reduced;
  }

 private:
  Mat3 multiples_{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
};

}  // namespace potentia::detail::neighbors
