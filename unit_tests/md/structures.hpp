// What the tests of the drivers share.
#pragma once

#include "testing.hpp"

namespace potentia::test {

/// Each position and periodic vector, as a row, times the matrix.
inline Structure strained(Structure s, const Mat3& matrix) {
  for (int c = 0; c < 3; ++c)
    if (s.cell.periodic[c]) s.cell.vectors[c] = detail::combine(s.cell.vectors[c], matrix);
  for (Vec3& position : s.positions) position = detail::combine(position, matrix);
  return s;
}

/// All that a driver changes, in one list.
inline Values motion_of(const Structure& s) {
  std::vector<Vec3> rows = s.positions;
  rows.insert(rows.end(), s.velocities.begin(), s.velocities.end());
  rows.insert(rows.end(), {s.cell.vectors[0], s.cell.vectors[1], s.cell.vectors[2], s.origin});
  return flat(rows);
}

/// A rattled copper-nickel crystal that lacks its last atom.
inline Structure alloy_with_vacancy(int cells, double sigma) {
  Structure s = fcc(cells, 3.7, {"Cu", "Ni"});
  s.types.pop_back(), s.positions.pop_back();
  rattle(s, sigma, 2);
  return s;
}

}  // namespace potentia::test
