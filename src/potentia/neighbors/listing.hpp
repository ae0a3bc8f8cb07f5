#pragma once

namespace potentia {

/// How often a list holds each pair.
enum class PairListing {
  full,  ///< In the rows of both atoms.
  /// Once in the whole system, like LAMMPS's half list with newton on. Ghosts get densities and forces, which the
  /// caller sends to their owners.
  half,
  /// Once if both atoms are owned. A pair with a ghost is listed on both sides, and the ghost gets nothing.
  half_newton_off
};

/// What a NeighborList builds.
enum class ListKind {
  fastest,  ///< For EAM: the host lists each pair once, and a device lists it twice.
  full      ///< Each owned atom's row has all its neighbours. MEAM needs this.
};

}  // namespace potentia
