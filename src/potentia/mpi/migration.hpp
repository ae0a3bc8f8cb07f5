// The kernels that move atoms between ranks, make ghosts of them, and take back what acts on those.
#pragma once

#include <potentia/mpi/bricks.hpp>

namespace potentia::detail::mpi {

/// What moves with an atom, beside the drivers' fields. Its true position is x plus `image` lattice vectors.
struct AtomState {
  double x[3];
  Index id;
  int image[3], type, rank;
};

/// What a ghost has beside its position.
struct GhostLabel {
  Index id;
  int type;
};

/// A rank's atoms, as flat arrays, and after them those that have just arrived.
struct LocalAtoms {
  Span<double> x;
  Span<Index> ids;
  Span<int> images, types, ranks;
  Span<const AtomState> arrivals;

  KOKKOS_FUNCTION AtomState operator()(Index i) const {
    if (i >= length(ranks)) return arrivals(i - length(ranks));
    AtomState atom{{}, ids(i), {}, types(i), ranks(i)};
    for (int c = 0; c < 3; ++c) atom.x[c] = x(3 * i + c), atom.image[c] = images(3 * i + c);
    return atom;
  }
};

struct NumberAtoms {
  Span<Index> ids;
  Index first;
  KOKKOS_FUNCTION void operator()(Index i) const { ids(i) = first + i; }
};

/// Wraps each atom into the cell along the divided axes, and finds the rank that it belongs to.
struct FindOwners {
  Bricks bricks;
  LocalAtoms atoms;

  KOKKOS_FUNCTION void operator()(Index i) const {
    double* x = &atoms.x(3 * i);
    int cells[3], part[3];
    for (int c = 0; c < 3; ++c) {
      const double fractional = bricks.to_fractional.dot(c, x);
      cells[c] = bricks.axis[c].wraps ? static_cast<int>(floor(fractional)) : 0;
      part[c] = bricks.axis[c].part(fractional - cells[c]);
      atoms.images(3 * i + c) += cells[c];
    }
    for (int v = 0; v < 3; ++v) x[v] -= bricks.cell.combine(cells, v);
    atoms.ranks(i) = bricks.rank(part);
  }
};

struct IsLeaving {
  Span<const int> ranks;
  int rank;
  KOKKOS_FUNCTION bool operator()(Index /*group*/, Index i) const { return ranks(i) != rank; }
};

/// Group 0 has the atoms of the brick's interior, and group 1 its others.
struct IsStaying {
  LocalAtoms atoms;
  Matrix to_fractional;
  Region interior;
  int rank;

  KOKKOS_FUNCTION bool operator()(Index group, Index i) const {
    const Index arrival = i - length(atoms.ranks);
    if (arrival < 0 && atoms.ranks(i) != rank) return false;
    const double* x = arrival < 0 ? &atoms.x(3 * i) : atoms.arrivals(arrival).x;
    const double f[3] = {to_fractional.dot(0, x), to_fractional.dot(1, x), to_fractional.dot(2, x)};
    return interior.holds(f) == (group == 0);
  }
};

/// `fractions` may be empty.
struct GatherAtoms {
  LocalAtoms atoms;
  Span<const int> chosen;
  Matrix to_fractional;
  Span<AtomState> gathered;
  Span<double> fractions;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const AtomState atom = gathered(k) = atoms(chosen(k));
    for (int c = 0; c < 3 && length(fractions) > 0; ++c) fractions(3 * k + c) = to_fractional.dot(c, atom.x);
  }
};

/// Copies one carried field of the chosen atoms, word by word. On the way between ranks, all of an atom's fields lie
/// side by side in one row.
struct GatherField {
  Span<const int> chosen;
  Index owned;  // the items from here on are arrivals
  int width;
  const std::uint32_t *own, *arrivals;
  int arrivals_stride;
  std::uint32_t* gathered;
  int gathered_stride;

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index k = flat / width, word = flat - k * width, i = chosen(k);
    gathered[k * gathered_stride + word] =
        i < owned ? own[i * width + word] : arrivals[(i - owned) * arrivals_stride + word];
  }
};

struct ScatterAtoms {
  Span<const AtomState> gathered;
  LocalAtoms atoms;
  Span<double> built_at;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const AtomState atom = gathered(i);
    atoms.ids(i) = atom.id;
    atoms.types(i) = atom.type;
    for (int c = 0; c < 3; ++c) {
      built_at(3 * i + c) = atoms.x(3 * i + c) = atom.x[c];
      atoms.images(3 * i + c) = atom.image[c];
    }
  }
};

/// Whether a link's rank needs an atom as a ghost. i counts from the first atom after the interior ones.
struct IsNeeded {
  Span<const Link> links;
  const double* fractions;
  KOKKOS_FUNCTION bool operator()(Index link, Index i) const { return links(link).needed.holds(fractions + 3 * i); }
};

/// Packs each ghost's label. It also adds `interior` to each of `senders`, which makes it an index of the rank's atoms.
struct PackLabels {
  Span<int> senders;
  int interior;
  LocalAtoms atoms;
  Span<GhostLabel> labels;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const int atom = senders(k) += interior;
    labels(k) = {atoms.ids(atom), atoms.types(atom)};
  }
};

struct UnpackLabels {
  Span<const GhostLabel> labels;
  LocalAtoms atoms;
  Span<int> ghosts;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Index atom = length(atoms.ranks) + k;
    atoms.ids(atom) = labels(k).id;
    atoms.types(atom) = labels(k).type;
    ghosts(k) = static_cast<int>(atom);
  }
};

struct PackPositions {
  Span<const int> senders, link_of;
  Span<const Link> links;
  Matrix lattice;
  Span<const double> x;
  Span<double> packed;

  KOKKOS_FUNCTION void operator()(Index k) const {
    for (int v = 0; v < 3; ++v)
      packed(3 * k + v) = x(3 * Index{senders(k)} + v) - lattice.combine(links(link_of(k)).image, v);
  }
};

/// An atom may have a ghost on several links. This chains the places of its copies among all that are sent, in their
/// order, and ends each chain with -1. i counts from the first atom after the interior ones.
struct ChainCopies {
  IsNeeded is_needed;
  Span<const int> senders, link_of;  // sorted by link, and then by atom
  int interior;
  Span<int> first, next;

  KOKKOS_FUNCTION Index place_of(Index link, Index atom) const {
    Index low = 0, high = length(senders) - 1;
    while (low < high) {
      const Index middle = (low + high) / 2;
      if (link_of(middle) < link || (link_of(middle) == link && senders(middle) < atom))
        low = middle + 1;
      else
        high = middle;
    }
    return low;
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

}  // namespace potentia::detail::mpi
