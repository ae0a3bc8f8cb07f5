// The kernels that find each atom's brick, and move atoms between ranks.
#pragma once

#include <potentia/mpi/md/bricks.hpp>

namespace potentia::detail::mpi::domains {

/// What moves with an atom, beside the drivers' fields. Its true position is x plus `image` lattice vectors.
struct AtomState {
  double x[3];
  Index id;
  int image[3], type;
};

/// A rank's atoms, as flat arrays.
struct LocalAtoms {
  Span<double> x;
  Span<Index> ids;
  Span<int> images, types;

  KOKKOS_FUNCTION AtomState load(Index i) const {
    AtomState atom{{}, ids(i), {}, types(i)};
    for (int c = 0; c < 3; ++c) atom.x[c] = x(3 * i + c), atom.image[c] = images(3 * i + c);
    return atom;
  }
  KOKKOS_FUNCTION void store(Index i, const AtomState& atom) const {
    ids(i) = atom.id, types(i) = atom.type;
    for (int c = 0; c < 3; ++c) x(3 * i + c) = atom.x[c], images(3 * i + c) = atom.image[c];
  }
};

struct NumberAtoms {
  Span<Index> ids;
  Index first;
  KOKKOS_FUNCTION void operator()(Index i) const { ids(i) = first + i; }
};

/// An atom's zone is one of these two within this rank's brick, or else the rank that it leaves for.
inline constexpr int interior_zone = -2, boundary_zone = -1;

/// Wraps each atom into the cell along the divided axes, and finds its zone.
struct FindZones {
  Chart chart;
  Region brick, interior;
  Span<const Cut> cuts;
  int rank;
  LocalAtoms atoms;
  Span<int> zones;

  KOKKOS_FUNCTION void operator()(Index i) const {
    double *x = &atoms.x(3 * i), f[3];
    chart.place(x, f);
    if (!brick.holds(f)) {
      int cells[3];
      for (int c = 0; c < 3; ++c) {
        cells[c] = chart.wraps[c] ? static_cast<int>(floor(f[c])) : 0;
        f[c] -= cells[c];
        atoms.images(3 * i + c) += cells[c];
      }
      for (int v = 0; v < 3; ++v) x[v] -= chart.cell.combine(cells, v);
      zones(i) = owner_of(f, cuts.data(), static_cast<int>(length(cuts)));
      if (zones(i) != rank) return;
    }
    zones(i) = interior.holds(f) ? interior_zone : boundary_zone;
  }
};

struct IsLeaving {
  Span<const int> zones;
  KOKKOS_FUNCTION bool operator()(Index /*group*/, Index i) const { return zones(i) >= 0; }
};

struct Leaver {
  int rank, atom;
};

struct ListLeavers {
  Span<const int> atoms, zones;
  Span<Leaver> leavers;
  KOKKOS_FUNCTION void operator()(Index k) const { leavers(k) = {zones(atoms(k)), atoms(k)}; }
};

/// It also lists the atoms' places in their new order, for their fields.
struct PackLeavers {
  Span<const Leaver> leavers;
  LocalAtoms atoms;
  Span<int> chosen;
  Span<AtomState> packed;
  KOKKOS_FUNCTION void operator()(Index k) const { packed(k) = atoms.load(chosen(k) = leavers(k).atom); }
};

/// Group 0 has the atoms of the brick's interior, and group 1 its others. The arrivals count on after the rank's atoms.
struct IsStaying {
  Span<const int> zones;
  Span<const AtomState> arrivals;
  Chart chart;
  Region interior;

  KOKKOS_FUNCTION bool operator()(Index group, Index i) const {
    if (i < length(zones)) return zones(i) == (group == 0 ? interior_zone : boundary_zone);
    double f[3];
    chart.place(arrivals(i - length(zones)).x, f);
    return interior.holds(f) == (group == 0);
  }
};

struct GatherAtoms {
  Span<const int> chosen;
  Index owned;  // the items from here on are arrivals
  LocalAtoms atoms;
  Span<const AtomState> arrivals;
  LocalAtoms gathered;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Index i = chosen(k);
    gathered.store(k, i < owned ? atoms.load(i) : arrivals(i - owned));
  }
};

/// Copies one carried field of the chosen atoms, three words at a time. On the way between ranks, all of an atom's
/// fields lie side by side in one row.
struct GatherField {
  Span<const int> chosen;
  Index owned;
  int width;
  const std::uint32_t *own, *arrivals;
  int arrivals_stride;
  std::uint32_t* gathered;
  int gathered_stride;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Index i = chosen(k);
    const std::uint32_t* from = i < owned ? own + i * width : arrivals + (i - owned) * arrivals_stride;
    std::uint32_t* to = gathered + k * gathered_stride;
    for (int word = 0; word < width; word += 3)
      for (int c = 0; c < 3; ++c) to[word + c] = from[word + c];
  }
};

}  // namespace potentia::detail::mpi::domains
