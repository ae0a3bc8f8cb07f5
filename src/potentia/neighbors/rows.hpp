// The one description of a full neighbour list that kernels read, whoever built it.
#pragma once

#include <potentia/core/math.hpp>

namespace potentia::detail::neighbors {

/// Vector lanes that share one atom's neighbours. Lanes that read neighbours in a run hit the same cache lines, and
/// small systems still fill a device.
template <class Exec>
inline constexpr int lanes_per_atom = on_host<Exec> ? 1 : 4;

/// Atoms whose rows are interleaved in a NeighborList, so that a warp reads one cache line at a time.
template <class Exec>
inline constexpr int atoms_per_warp = warp_size<Exec> / lanes_per_atom<Exec>;

using Positions = EitherArray<const double**, const float**>;

/// Entry m of lane l is neighbour m * lanes + l.
struct NeighborRow {
  const int* first;
  int count;  // negative if the list contradicts itself
  Index step, lane_stride;
};

/// Rows and entries count "slots". In a host code's list these are its atoms. A NeighborList sorts the atoms into
/// slots, and an entry's bits outside slot_mask name a periodic image.
struct NeighborRows {
  enum Kind { padded, compressed, sorted } kind = padded;
  Index rows = 0, owned = 0;
  Span<const int> entries;
  Array<const int*> counts;
  EitherArray<const std::int64_t*, const int*> offsets;
  Index capacity = 0, row_stride = 0, entry_stride = 1;

  std::uint32_t slot_mask = ~0U;
  int image_shift = 0;
  Span<const Packet<double, 4>> images;
  Span<const int> atom_of_slot;

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION static Index sorted_start(Index slot, Index capacity) {
    constexpr int group = atoms_per_warp<Exec>;
    return slot / group * group * capacity + slot % group * lanes_per_atom<Exec>;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION NeighborRow row(Index slot) const {
    constexpr int lanes = lanes_per_atom<Exec>;
    if (kind == sorted)
      return {entries.data() + sorted_start<Exec>(slot, capacity), counts(slot), lanes * atoms_per_warp<Exec>, 1};
    const Index begin = kind == padded ? 0 : offsets(slot);
    const Index end = kind == padded ? counts(slot) : offsets(slot + 1);
    if (begin < 0 || end < begin || end > capacity || end - begin > INT32_MAX) return {nullptr, -1, 0, 0};
    return {entries.data() + slot * row_stride + begin * entry_stride, static_cast<int>(end - begin),
            lanes * entry_stride, entry_stride};
  }

  KOKKOS_FORCEINLINE_FUNCTION Index atom(Index slot) const { return kind == sorted ? atom_of_slot(slot) : slot; }
};

/// How a NeighborList maps the caller's atoms to its slots. It is empty for a host code's list.
struct AtomSlots {
  Span<const int> slot_of_atom;
  Span<const int> wraps;  // [atom][3]: the lattice vectors that lie between the cell and the atom
  Matrix cell;
  double cutoff = 0;

  KOKKOS_FUNCTION Index slot(Index atom) const { return length(slot_of_atom) > 0 ? slot_of_atom(atom) : atom; }
  KOKKOS_FUNCTION double wrapped(const Positions& x, Index atom, int v) const {
    return x(atom, v) - (length(wraps) > 0 ? cell.combine(&wraps(3 * atom), v) : 0);
  }
};

}  // namespace potentia::detail::neighbors
