// A list in a cell that changes between builds, for a caller that decides itself when to build.
#pragma once

#include <potentia/neighbors.hpp>
#include <potentia/neighbors/displacements.hpp>

namespace potentia::detail::neighbors {

template <class Exec>
struct ListDeformation {
  /// Keeps the list's pairs, and moves their periodic images to those of the new cell. That must be a deformation of
  /// the cell of the last build, and the caller must know that no pair has come from outside the list into the cutoff.
  /// Call neighbors() again afterwards. Does not wait.
  static void deform(const Exec& exec, NeighborList<Exec>& list, const Cell& cell);
  /// The atoms' largest displacements since the last build, with the cell's strain taken off. Waits.
  static Displacements displacements(const Exec& exec, const NeighborList<Exec>& list, const Positions& x,
                                     const Strain& strain);
};

}  // namespace potentia::detail::neighbors
