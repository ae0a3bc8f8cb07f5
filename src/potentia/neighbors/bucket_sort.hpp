// A counting sort of the atoms into the buckets of their bins, which gives them their slots.
#pragma once

#include <potentia/neighbors/bins.hpp>
#include <potentia/neighbors/limits.hpp>

namespace potentia::detail::neighbors {

struct MeasureBounds {
  Positions x;
  Matrix to_fractional;
  KOKKOS_FUNCTION void operator()(Index atom, Bounds& bounds) const {
    const double position[3] = {x(atom, 0), x(atom, 1), x(atom, 2)};
    double fractional[3];
    for (int c = 0; c < 3; ++c) fractional[c] = to_fractional.dot(c, position);
    bounds.include(fractional, atom);
  }
};

struct CountBuckets {
  Positions x;
  BinGrid grid;
  Span<double> built_at;
  Span<int> wraps, bucket_of, arrival, counts;
  Span<BinRow> row_of;                // may be empty
  Index first_apart;                  // from this atom on, atoms go into a second table of buckets, behind the first
  Span<const std::uint8_t> left_out;  // empty, or a flag for each of those atoms, which sends it to a third table

  KOKKOS_FUNCTION void operator()(Index atom, CountSummary& summary) const {
    const double position[3] = {x(atom, 0), x(atom, 1), x(atom, 2)};
    int bin[3];
    for (int c = 0; c < 3; ++c) {
      const double fractional = grid.to_fractional.dot(c, position);
      const double cells = grid.axis[c].periodic ? floor(fractional) : 0;
      built_at(3 * atom + c) = position[c];
      wraps(3 * atom + c) = static_cast<int>(cells);
      bin[c] = grid.axis[c].bin(fractional - cells);
    }
    const int table = atom < first_apart ? 0 : length(left_out) > 0 && left_out(atom - first_apart) != 0 ? 2 : 1;
    const Index bucket = table * grid.buckets + grid.bucket(bin[0], bin[1], bin[2]);
    bucket_of(atom) = static_cast<int>(bucket);
    if (length(row_of) > 0) row_of(atom) = {bin[1], bin[2]};
    arrival(atom) = Kokkos::atomic_fetch_add(&counts(bucket), 1);
    summary.note(arrival(atom), most_neighbors / 4, atom);
  }
};

struct FillBuckets {
  Span<const int> bucket_of, arrival, starts;
  Span<int> members;
  KOKKOS_FUNCTION void operator()(Index atom) const {
    members(starts(bucket_of(atom)) + arrival(atom)) = static_cast<int>(atom);
  }
};

/// Ranks each bucket's atoms by index, so that the order in which they arrived leaves no trace.
struct AssignSlots {
  Positions x;
  AtomSlots slots;
  Span<const int> bucket_of, starts, members;
  Span<int> slot_of_atom, atom_of_slot;
  Span<double> sorted;  // [3][slot]

  KOKKOS_FUNCTION void operator()(Index atom) const {
    const Index bucket = bucket_of(atom);
    int slot = starts(bucket);
    for (int i = starts(bucket); i < starts(bucket + 1); ++i) slot += members(i) < atom ? 1 : 0;
    slot_of_atom(atom) = slot;
    atom_of_slot(slot) = static_cast<int>(atom);
    double position[3];
    slots.wrap(x, atom, position);
    for (int v = 0; v < 3; ++v) sorted(v * length(members) + slot) = position[v];
  }
};

}  // namespace potentia::detail::neighbors
