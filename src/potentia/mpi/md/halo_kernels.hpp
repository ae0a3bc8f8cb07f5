// The kernels that make ghosts of atoms, refresh them, and take back what acts on them.
#pragma once

#include <potentia/core/partition_point.hpp>
#include <potentia/mpi/md/migration_kernels.hpp>

namespace potentia::detail::mpi::domains {

/// Here and below, i counts from the first atom after the interior ones.
struct PlaceBoundary {
  Chart chart;
  LocalAtoms atoms;
  Index interior;
  Span<double> places;
  KOKKOS_FUNCTION void operator()(Index i) const { chart.place(&atoms.x(3 * (interior + i)), &places(3 * i)); }
};

/// Whether a link's rank needs an atom as a ghost.
struct IsNeeded {
  Span<const Link> links;
  const double* places;
  KOKKOS_FUNCTION bool operator()(Index link, Index i) const { return links(link).needed.holds(places + 3 * i); }
};

/// Gives the position that an atom's ghost has at the other end of a link.
struct PackPositions {
  Span<const int> senders, link_of;
  Span<const Link> links;
  Matrix lattice;
  Span<const double> x;
  Span<double> packed;

  KOKKOS_FUNCTION double position(Index k, int v) const {
    return x(3 * Index{senders(k)} + v) - lattice.combine(links(link_of(k)).image, v);
  }
  KOKKOS_FUNCTION void operator()(Index k) const {
    for (int v = 0; v < 3; ++v) packed(3 * k + v) = position(k, v);
  }
};

struct NewGhost {
  double x[3];
  Index id;
  int type;
};

/// It also adds `interior` to each of `senders`, which makes it an index of the rank's atoms.
struct PackGhosts {
  PackPositions positions;
  Span<int> senders;
  int interior;
  LocalAtoms atoms;
  Span<NewGhost> packed;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const int atom = senders(k) += interior;
    packed(k) = {{positions.position(k, 0), positions.position(k, 1), positions.position(k, 2)},
                 atoms.ids(atom),
                 atoms.types(atom)};
  }
};

struct UnpackGhosts {
  Span<const NewGhost> packed;
  Index owned;
  LocalAtoms atoms;
  Span<int> ghosts;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Index atom = owned + k;
    for (int v = 0; v < 3; ++v) atoms.x(3 * atom + v) = packed(k).x[v];
    atoms.ids(atom) = packed(k).id;
    atoms.types(atom) = packed(k).type;
    ghosts(k) = static_cast<int>(atom);
  }
};

/// An atom may have a ghost on several links. This chains the places of its copies among all that are sent, in their
/// order, and ends each chain with -1.
struct ChainCopies {
  IsNeeded is_needed;
  Span<const int> senders, link_of;  // sorted by link, and then by atom
  int interior;
  Span<int> first, next;

  KOKKOS_FUNCTION Index place_of(Index link, Index atom) const {
    return partition_point(0, length(senders),
                           [&](Index k) { return link_of(k) < link || (link_of(k) == link && senders(k) < atom); });
  }

  KOKKOS_FUNCTION void operator()(Index i) const {
    int later = -1;
    for (Index link = length(is_needed.links) - 1; link >= 0; --link) {
      if (!is_needed(link, i)) continue;
      const Index place = place_of(link, interior + i);
      next(place) = later;
      later = static_cast<int>(place);
    }
    first(i) = later;
  }
};

/// Adds what has come back from an atom's ghosts to its row, along its chain, so that the order is always the same.
struct AddReturned {
  Span<const int> first, next;
  Span<const double> returned;
  double* rows;
  int width;

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index i = flat / width, column = flat - i * width;
    for (Index place = first(i); place >= 0; place = next(place)) rows[flat] += returned(place * width + column);
  }
};

}  // namespace potentia::detail::mpi::domains
