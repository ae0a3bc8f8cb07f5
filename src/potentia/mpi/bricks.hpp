// A grid of bricks in fractional coordinates, one for each rank, and the neighbours that need a brick's atoms.
#pragma once

#include <potentia/neighbors/bins.hpp>

#include <vector>

namespace potentia::detail::mpi {

using neighbors::Bounds;

/// A box in fractional coordinates.
struct Region {
  double low[3] = {-DBL_MAX, -DBL_MAX, -DBL_MAX};
  double high[3] = {DBL_MAX, DBL_MAX, DBL_MAX};

  KOKKOS_FUNCTION bool holds(const double* f) const {
    return (f[0] >= low[0]) & (f[0] <= high[0]) & (f[1] >= low[1]) & (f[1] <= high[1]) & (f[2] >= low[2]) &
           (f[2] <= high[2]);
  }
};

/// The atoms in `needed` are ghosts on `rank`, once they are moved back by `image` lattice vectors.
struct Link {
  Region needed;
  int image[3];
  int rank;
};

/// The outermost parts reach to the cell's faces or, on an open axis, without end.
struct BrickAxis {
  int parts;
  bool wraps;  // periodic and divided: on an undivided axis the neighbour list sees to the images
  double low, width;

  KOKKOS_FUNCTION int part(double fractional) const {
    return static_cast<int>(lesser(greater((fractional - low) / width, 0.0), parts - 1.0));
  }
};

struct Bricks {
  Matrix cell, to_fractional;
  BrickAxis axis[3];

  KOKKOS_FUNCTION int rank(const int* part) const {
    return part[0] + axis[0].parts * (part[1] + axis[1].parts * part[2]);
  }
};

struct Decomposition {
  Bricks bricks;
  Region interior;          ///< Of this rank's brick: no ghost is in range of an atom there.
  std::vector<Link> links;  ///< By rank.
};

/// The fractional range of some atoms, once they are wrapped into the cell.
Bounds wrapped_bounds(const Cell& cell, const std::vector<Vec3>& positions, Index first_id);

/// The grid with the least volume of bricks and halos, over the space that the atoms occupy.
std::array<BrickAxis, 3> choose_grid(const Cell& cell, const Bounds& occupied, double range, int ranks);

/// One rank's place in that grid. The cell may have deformed since the grid was chosen.
Decomposition decompose(const Cell& cell, const std::array<BrickAxis, 3>& grid, double range, int rank);

}  // namespace potentia::detail::mpi
