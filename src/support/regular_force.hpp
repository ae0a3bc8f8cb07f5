// The regular force by a plain loop, for the tests and the benchmarks.
#pragma once

#include <support/problems.hpp>

namespace potentia::support {

struct NeighborSpheres {
  std::vector<Vec3> positions, velocities;
  std::vector<double> radius2, steps;
  bool by_mass = false;
};

/// For the first stars of a Plummer sphere of unit radius at the origin. Each sphere holds about 100 stars.
NeighborSpheres plummer_spheres(const Cluster& cluster, int count, double step);

/// For G = 1.
struct RegularForce {
  double potential = 0;
  Vec3 acceleration{}, jerk{};
  double magnitudes[3] = {};  ///< The sums of the terms' magnitudes, for each of the three.
  std::vector<int> neighbors;

  /// The largest error, relative to the terms' magnitudes. A NaN wins.
  double error_of(double found_potential, const double* found_acceleration, const double* found_jerk) const;
};

RegularForce direct_regular_force(const Cluster& sources, const NeighborSpheres& targets, std::size_t target);

}  // namespace potentia::support
