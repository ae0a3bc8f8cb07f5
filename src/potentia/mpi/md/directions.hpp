// Which end of each link gets the other's atoms, where a pair is to be computed once.
//
// That end computes all pairs across the link. In a crystal that fills its cell, the lower brick can always be the one.
// At a surface, that would leave the top bricks with too little to do.
#pragma once

#include <potentia/mpi/communicator.hpp>
#include <potentia/mpi/md/bricks.hpp>

#include <map>

namespace potentia::detail::mpi::domains {

class Directions {
 public:
  /// Collective. Gives each rank about half of its links' ghosts. `atoms` has this rank's atoms in range of each link.
  void even_out(Communicator& comm, const std::vector<Link>& links, const std::vector<Index>& atoms);
  /// Whether this rank's atoms go along a link. That may be one which has formed since even_out().
  bool sends(const Link& link) const;

 private:
  std::map<std::array<int, 4>, bool> sends_;  // by rank and image; the other links send downwards
};

}  // namespace potentia::detail::mpi::domains
