// The one description of a neighbour list that kernels read, whoever built it. docs/contributing.md draws its layout.
#pragma once

#include <potentia/core/math.hpp>
#include <potentia/neighbors/listing.hpp>

namespace potentia::detail::neighbors {

/// On a device, this many lanes share one atom's neighbours. Lanes that read neighbours in a run hit the same cache
/// lines, and small systems still fill the device.
inline constexpr int device_lanes_per_atom = 4;

/// A NeighborList on a device interleaves the rows of this many atoms, so that a warp reads one cache line at a time.
inline constexpr int atoms_per_warp = device_warp_size / device_lanes_per_atom;

using Positions = EitherArray<const double**, const float**>;

/// Entry m of lane l is neighbour m * lanes + l. It lies at first[m * step + l * lane_stride]. The host has one lane.
struct NeighborRow {
  const int* first;
  int count;  // negative if the list contradicts itself
  Index step, lane_stride;
};

/// Rows and entries count "slots". In a host code's list these are its atoms. A NeighborList sorts the atoms into
/// slots, and an entry's bits outside slot_mask name a periodic image.
struct NeighborRows {
  enum Kind { padded, compressed, sorted } kind = padded;
  PairListing listing = PairListing::full;
  Index rows = 0, owned = 0;
  Span<const int> entries;
  Array<const int*> counts;
  EitherArray<const std::int64_t*, const int*> offsets;
  Index capacity = 0, row_stride = 0, entry_stride = 1;

  std::uint32_t slot_mask = ~0U;
  int image_shift = 0;
  Span<const Packet<double, 4>> images;
  Span<const int> atom_of_slot;
  /// In a device's list of many cells, each cell has images of its own. This is [slot]: where they start.
  const std::uint32_t* first_image = nullptr;

  /// A NeighborList's row on the host.
  struct Packed {
    Index first;
    int count;
    bool has_images;
  };
  const Packed* packed = nullptr;

  /// Where a NeighborList's row starts on a device.
  KOKKOS_FORCEINLINE_FUNCTION static Index interleaved_start(Index slot, Index capacity) {
    return slot / atoms_per_warp * atoms_per_warp * capacity + slot % atoms_per_warp * device_lanes_per_atom;
  }

  template <bool VectorForm>
  KOKKOS_FORCEINLINE_FUNCTION NeighborRow row(Index slot) const {
    if (kind == sorted) {
      if constexpr (VectorForm) return {entries.data() + packed[slot].first, packed[slot].count, 1, 1};
      return {entries.data() + interleaved_start(slot, capacity), counts(slot), device_warp_size, 1};
    }
    const Index begin = kind == padded ? 0 : offsets(slot);
    const Index end = kind == padded ? counts(slot) : offsets(slot + 1);
    if (begin < 0 || end < begin || end > capacity || end - begin > INT32_MAX) return {nullptr, -1, 0, 0};
    return {entries.data() + slot * row_stride + begin * entry_stride, static_cast<int>(end - begin),
            (VectorForm ? 1 : device_lanes_per_atom) * entry_stride, entry_stride};
  }

  /// On a device, the place in `images` of an entry in this slot's row.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t image_of(std::uint32_t entry, Index slot) const {
    return (entry >> image_shift) + (first_image != nullptr ? first_image[slot] : 0);
  }

  /// On the host, whether any of a row's entries has image bits.
  bool has_images(Index slot) const { return kind == sorted && packed[slot].has_images; }

  KOKKOS_FORCEINLINE_FUNCTION Index atom(Index slot) const { return kind == sorted ? atom_of_slot(slot) : slot; }
};

/// A list of many cells keeps the faults of each apart, so that one cell's do not stop the others.
struct FaultsByCell {
  Index* lowest = nullptr;  // [cell][kind], as in Faults
  const int* cell_of_atom = nullptr;
};

/// How a NeighborList maps the caller's atoms to its slots. It is empty for a host code's list.
struct AtomSlots {
  Span<const int> slot_of_atom;
  Span<const int> wraps;  // [atom][3]: the lattice vectors that lie between the cell and the atom
  Matrix cell;
  double cutoff = 0;
  ListKind kind = ListKind::fastest;  // that the caller asked for
  FaultsByCell faults{};

  KOKKOS_FUNCTION Index slot(Index atom) const { return length(slot_of_atom) > 0 ? slot_of_atom(atom) : atom; }

  /// The atom's position, moved into the cell as it was at the last build.
  KOKKOS_FORCEINLINE_FUNCTION void wrap(const Positions& x, Index atom, double (&position)[3]) const {
    for (int v = 0; v < 3; ++v) position[v] = x(atom, v);
    if (length(wraps) == 0) return;
    const int* cells = &wraps(3 * atom);
    if ((cells[0] | cells[1] | cells[2]) != 0)
      for (int v = 0; v < 3; ++v) position[v] -= cell.combine(cells, v);
  }
};

}  // namespace potentia::detail::neighbors
