// Builds the list that the host uses, which is half or full.
//
// In a half list, the atom whose row of bins comes first holds a pair's entry; within one row of bins, the atom in the
// lower image or slot does. An owned atom holds all its pairs with ghosts. Those have the last slots, buckets of their
// own and no rows. In a full list, ghosts lie among the other atoms and have empty rows.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/core/simd_host.hpp>
#include <potentia/neighbors/ghost_rows.hpp>

#include <algorithm>

namespace potentia::detail::neighbors {

struct HostListSummary {
  CountSummary rows;
  Index largest_group = 0, with_ghosts = 0;  // entries
  KOKKOS_FUNCTION void merge(const HostListSummary& other) {
    rows.merge(other.rows);
    largest_group = greater(largest_group, other.largest_group);
    with_ghosts += other.with_ghosts;
  }
};

/// Rows differ widely in length, so a group of them is packed into one stretch of `capacity` entries. A group counts
/// on past that, so that the caller learns how much room is needed.
struct FindPackedRows {
  using V = Simd<double>;
  using I = Indices<double>;
  static constexpr int rows_per_group = 128, width = simd_width<double>;
  static_assert(width <= Search::spare);

  Search search;
  Span<const BinRow> row_of;
  Index capacity;
  std::uint32_t* entries;  // [group][capacity + width]
  NeighborRows::Packed* rows;
  Index row_count;
  bool is_full;

  struct Writer {
    std::uint32_t* first;
    Index count = 0, with_ghosts = 0;
  };

  /// Returns whether any of the slots [begin, end) is within range of the point.
  KOKKOS_FORCEINLINE_FUNCTION bool test(int begin, int end, const double* at, std::uint32_t image_bits,
                                        Writer& out) const {
    const double *x = search.coordinates(0), *y = search.coordinates(1), *z = search.coordinates(2);
    const V x0 = at[0], y0 = at[1], z0 = at[2], range2 = search.range2;
    std::uint32_t any = 0;
    for (Index j = begin; j < end; j += width) {
      const V dx = V::load(x + j) - x0, dy = V::load(y + j) - y0, dz = V::load(z + j) - z0;
      const int left = static_cast<int>(end - j);
      const std::uint32_t hits = bits_below(dx * dx + dy * dy + dz * dz, range2) & first_lanes<width>(left);
      store_chosen(lane_numbers<double>() + (image_bits | static_cast<std::uint32_t>(j)), hits,
                   out.first + lesser(out.count, capacity));
      out.count += count_bits(hits);
      any |= hits;
    }
    return any != 0;
  }

  BinRow home_of(int slot) const { return row_of(search.atom_of_slot(slot)); }

  KOKKOS_FORCEINLINE_FUNCTION void find_half_row(int slot, const Search::Surroundings& s, BinRow home,
                                                 Writer& out) const {
    const Index before = out.count;
    bool has_images = false;
    for (int z = home.z; z <= s.last[2]; ++z)
      for (int y = z == home.z ? home.y : s.first[1]; y <= s.last[1] && out.count - before <= most_neighbors; ++y) {
        const bool is_home = z == home.z && y == home.y;
        search.for_each_run(s, is_home ? greater(s.first[0], 0) : s.first[0], y, z,
                            [&](int begin, int end, const double* at, std::uint32_t code) {
                              if (is_home && code == 0) begin = greater(begin, slot + 1);
                              has_images |= test(begin, end, at, code << search.image_shift, out) & (code != 0);
                              return out.count - before <= most_neighbors;
                            });
      }
    rows[slot] = {out.first - entries + before, static_cast<int>(out.count - before), has_images};
  }

  /// Appends to the row that was written last.
  KOKKOS_FORCEINLINE_FUNCTION void add_ghosts(NeighborRows::Packed& row, const Search& ghosts,
                                              const GhostRows& ghost_rows, const Search::Surroundings& s,
                                              Writer& out) const {
    const Index before = out.count, limit = before - row.count + most_neighbors;
    bool has_images = row.has_images;
    for (int z = s.first[2]; z <= s.last[2]; ++z)
      for (int y = s.first[1]; y <= s.last[1] && out.count <= limit; ++y) {
        if (!ghost_rows.may_hold(y, z)) continue;
        ghosts.for_each_run(s, s.first[0], y, z, [&](int begin, int end, const double* at, std::uint32_t code) {
          has_images |= test(begin, end, at, code << search.image_shift, out) & (code != 0);
          return out.count <= limit;
        });
      }
    out.with_ghosts += out.count - before;
    row.count += static_cast<int>(out.count - before);
    row.has_images = has_images;
  }

  KOKKOS_FORCEINLINE_FUNCTION void find_full_row(int slot, Writer& out) const {
    const Index before = out.count;
    bool has_images = false;
    const auto test_run = [&](int begin, int end, const double* at, std::uint32_t code) {
      if (code == 0 && begin <= slot && slot < end) {
        test(begin, slot, at, 0, out);
        begin = slot + 1;
      }
      has_images |= test(begin, end, at, code << search.image_shift, out) & (code != 0);
      return out.count - before <= most_neighbors;
    };
    if (search.atom_of_slot(slot) < search.owned) {
      const Search::Surroundings s = search.around(slot);
      for (int z = s.first[2]; z <= s.last[2]; ++z)
        for (int y = s.first[1]; y <= s.last[1] && out.count - before <= most_neighbors; ++y)
          search.for_each_run(s, s.first[0], y, z, test_run);
    }
    rows[slot] = {out.first - entries + before, static_cast<int>(out.count - before), has_images};
  }

  /// Each kind of list has a loop of its own, so that one without ghosts pays nothing for them.
  template <class FindRow>
  __attribute__((noinline, flatten)) void find_group(Index group, HostListSummary& summary,
                                                     const FindRow& find_row) const {
    const FindPackedRows local = *this;  // which the stores of entries cannot alias
    Writer out{entries + group * (capacity + width)};
    for (Index slot = group * rows_per_group; slot < lesser((group + 1) * rows_per_group, row_count); ++slot) {
      find_row(local, static_cast<int>(slot), out);
      summary.rows.note(rows[slot].count, most_neighbors, search.atom_of_slot(slot));
    }
    summary.largest_group = greater(summary.largest_group, out.count);
    summary.with_ghosts += out.with_ghosts;
  }

  void operator()(Index group, HostListSummary& summary) const {
    if (is_full)
      return find_group(group, summary, [](const auto& self, int slot, Writer& out) { self.find_full_row(slot, out); });
    if (row_count == search.slots())
      return find_group(group, summary, [](const auto& self, int slot, Writer& out) {
        self.find_half_row(slot, self.search.around(slot), self.home_of(slot), out);
      });
    const Search ghosts = search.among_ghosts();
    GhostRows ghost_rows;
    find_group(group, summary, [&](const auto& self, int slot, Writer& out) {
      const Search::Surroundings s = self.search.around(slot);
      const BinRow home = self.home_of(slot);
      self.find_half_row(slot, s, home, out);
      ghost_rows.cover(ghosts, s, home);
      if (ghost_rows.any()) self.add_ghosts(self.rows[slot], ghosts, ghost_rows, s, out);
    });
  }
};

template <class Exec>
class HostList {
 public:
  bool is_full = false;

  /// Counts as a full list would. Stops early if an atom is crowded.
  CountSummary build(const Exec& exec, const Search& search, Span<const BinRow> row_of) {
    const Index rows = is_full ? search.slots() : search.owned, groups = ceil_div(rows, FindPackedRows::rows_per_group);
    // A small list gets room for usual rows at once, which saves finding them twice.
    if (capacity_ == 0 && groups <= 4) capacity_ = lesser<Index>(rows, FindPackedRows::rows_per_group) * 64;
    while (true) {
      entries_.resize(exec, groups * (capacity_ + FindPackedRows::width));
      auto summary = reduce<HostListSummary>(
          "potentia::neighbors::find", exec, groups,
          FindPackedRows{search, row_of, capacity_, reinterpret_cast<std::uint32_t*>(entries_.data()),
                         rows_.resize(exec, rows).data(), rows, is_full});
      if (summary.rows.crowded.found()) return summary.rows;
      if (summary.largest_group <= capacity_) {
        if (is_full) return summary.rows;
        if (summary.rows.largest > longest_safe_row) find_crowded(exec, search, summary.rows.crowded);
        summary.rows.total = 2 * summary.rows.total - summary.with_ghosts;
        return summary.rows;
      }
      capacity_ = summary.largest_group + summary.largest_group / 8;
    }
  }

  void describe(NeighborRows& rows) const {
    rows.listing = is_full ? PairListing::full : PairListing::half_newton_off;
    rows.entries = *entries_;
    rows.packed = rows_.data();
  }

 private:
  /// If no row is longer than this, no atom is past the limit. The reason: 21 balls of half the range cover an atom's
  /// surroundings. An atom past the limit has a 21st of its neighbours in one such ball. Those are all neighbours of
  /// each other, so one of them has a long row.
  static constexpr int longest_safe_row = most_neighbors / 21 - 1;

  /// Counts each atom's neighbours, including those whose rows hold the pair.
  void find_crowded(const Exec& exec, const Search& search, FirstRow& crowded) {
    const Span<int> counts = full_counts_.resize(exec, search.slots());
    std::fill_n(counts.data(), search.slots(), 0);
    for (Index slot = 0; slot < search.owned; ++slot) {
      const NeighborRows::Packed& row = rows_.data()[slot];
      counts(slot) += row.count;
      for (int k = 0; k < row.count; ++k) ++counts(entries_.data()[row.first + k] & ((1U << search.image_shift) - 1));
    }
    for (Index slot = 0; slot < search.slots(); ++slot)
      if (counts(slot) > most_neighbors) crowded.note(search.atom_of_slot(slot));
  }

  Index capacity_ = 0;
  Buffer<Exec, NeighborRows::Packed> rows_{"potentia::neighbors::rows"};
  Buffer<Exec, int> entries_{"potentia::neighbors::entries"};
  Buffer<Exec, int> full_counts_{"potentia::neighbors::counts"};
};

}  // namespace potentia::detail::neighbors
