// Builds the full list that a device uses, with one thread for each row.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/neighbors/search.hpp>

namespace potentia::detail::neighbors {

/// Writes one row. It counts on past the capacity, so that the caller learns how much room is needed.
struct RowWriter {
  static constexpr int width = device_lanes_per_atom;
  int* first;
  int capacity;
  int count = 0;
  Packet<int, width> pending{};

  /// It gathers entries in registers, and stores them 16 bytes at a time.
  KOKKOS_FORCEINLINE_FUNCTION void push(int entry) {
    for (int i = 1; i < width; ++i) pending[i - 1] = pending[i];
    pending[width - 1] = entry;
    const int begin = ++count - width;
    if (count % width == 0 && count <= capacity)
      *reinterpret_cast<Packet<int, width>*>(first + Index{begin} * atoms_per_warp) = pending;
  }

  KOKKOS_FORCEINLINE_FUNCTION int finish() {
    const int written = count;
    while (count % width != 0) push(0);
    return written;
  }
};

struct FindFullRows {
  static constexpr int threads = 128, batch = 4;
  Search search;
  int capacity;
  Span<int> entries, counts;

  /// Tests the slots [begin, end) but `self` against a point.
  KOKKOS_FORCEINLINE_FUNCTION void test(int begin, int end, int self, const double* at, std::uint32_t image_bits,
                                        RowWriter& row) const {
    const double* __restrict__ x = search.coordinates(0);
    const double* __restrict__ y = search.coordinates(1);
    const double* __restrict__ z = search.coordinates(2);
    const double x0 = at[0], y0 = at[1], z0 = at[2];
    // A mask of hits comes first: a branch for each candidate would be taken by some lane every time.
    for (; begin < end; begin += 64) {
      const int count = lesser(end - begin, 64);
      std::uint64_t hits = 0;
      for (int k = 0; k < count; k += batch) {
        std::uint32_t bits = 0;
        POTENTIA_UNROLL_ALL
        for (int i = 0; i < batch; ++i) {
          const Index j = Index{begin + k} + i;
          const double r2 = (x[j] - x0) * (x[j] - x0) + (y[j] - y0) * (y[j] - y0) + (z[j] - z0) * (z[j] - z0);
          bits |= r2 < search.range2 ? 1U << i : 0;
        }
        hits |= std::uint64_t{bits} << k;
      }
      hits &= ~std::uint64_t{0} >> (64 - count);
      if (self >= begin && self - begin < 64) hits &= ~(std::uint64_t{1} << (self - begin));
      for (; hits != 0; hits &= hits - 1) row.push(static_cast<int>(image_bits | (begin + lowest_bit(hits))));
    }
  }

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const Index slot = Index{team.league_rank()} * threads + team.team_rank();
    if (slot >= search.slots()) return;
    RowWriter row{entries.data() + NeighborRows::interleaved_start(slot, capacity), capacity};
    if (search.atom_of_slot(slot) < search.owned) {
      const Search::Surroundings s = search.around(slot);
      for (int z = s.first[2]; z <= s.last[2]; ++z)
        for (int y = s.first[1]; y <= s.last[1] && row.count <= most_neighbors; ++y)
          search.for_each_run(s, s.first[0], y, z, [&](int begin, int end, const double* at, std::uint32_t code) {
            test(begin, end, code == 0 ? static_cast<int>(slot) : -1, at, code << search.image_shift, row);
            return row.count <= most_neighbors;
          });
    }
    counts(slot) = row.finish();
  }
};

struct SummariseRows {
  Span<const int> counts, atom_of_slot;
  KOKKOS_FUNCTION void operator()(Index slot, CountSummary& summary) const {
    summary.note(counts(slot), most_neighbors, atom_of_slot(slot));
  }
};

template <class Exec>
class DeviceList {
 public:
  /// Stops early if an atom is crowded.
  CountSummary build(const Exec& exec, const Search& search, Span<const BinRow> /*row_of*/) {
    const Index slots = search.slots(), padded_slots = ceil_div(slots, atoms_per_warp) * atoms_per_warp;
    while (true) {
      // Rows of no capacity still start within the array.
      entries_.resize(exec, greater(padded_slots * capacity_, Index{atoms_per_warp} * RowWriter::width));
      for_each_team<FindFullRows::threads, 1, 8>(
          "potentia::neighbors::find", exec, ceil_div(slots, FindFullRows::threads),
          FindFullRows{search, capacity_, *entries_, counts_.resize(exec, slots)});
      const auto summary =
          reduce<CountSummary>("potentia::neighbors::tally", exec, slots, SummariseRows{*counts_, search.atom_of_slot});
      if (summary.crowded.found() || summary.largest <= capacity_) return summary;
      capacity_ = static_cast<int>(ceil_div(summary.largest + summary.largest / 8, 8) * 8);
    }
  }

  void describe(NeighborRows& rows) const {
    rows.entries = *entries_;
    rows.counts = *counts_;
    rows.capacity = capacity_;
  }

 private:
  int capacity_ = 0;
  Buffer<Exec, int> counts_{"potentia::neighbors::counts"};
  Buffer<Exec, int> entries_{"potentia::neighbors::entries"};
};

}  // namespace potentia::detail::neighbors
