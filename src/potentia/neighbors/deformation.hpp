// A list in a cell that changes between builds, as it does under a barostat.
#pragma once

#include <potentia/neighbors.hpp>

namespace potentia::detail::neighbors {

template <class Exec>
struct ListDeformation {
  /// Keeps the list's pairs, and moves their periodic images to those of the new cell. That must be a deformation of
  /// the cell of the last build, and the caller must know that no pair has come from outside the list into the cutoff.
  /// Call neighbors() again afterwards. The next update() builds, in the new cell. Does not wait.
  static void deform(const Exec& exec, NeighborList<Exec>& list, const Cell& cell);
};

}  // namespace potentia::detail::neighbors
