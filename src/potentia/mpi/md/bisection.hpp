// Cuts space in two, again and again, until each rank has a brick with its share of the work.
#pragma once

#include <potentia/mpi/communicator.hpp>
#include <potentia/mpi/md/bricks.hpp>

namespace potentia::detail::mpi::domains {

/// An atom, and the work that it stands for. That is a whole number, so that sums do not depend on their order.
struct Sample {
  double x[3];
  double work;
};

/// Collective. Each rank gives some samples, from anywhere; the ranks exchange only histograms of them.
/// The seams and the axes of `before`, which may be empty, stay unless others are clearly better.
Bricks bisect(Communicator& comm, const Cell& cell, double range, const std::vector<Sample>& samples,
              const Bricks& before);

}  // namespace potentia::detail::mpi::domains
