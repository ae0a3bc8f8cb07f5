// How threads add to the results of each other's atoms without atomics, and with the same bits on every run.
//
// The rows are cut into one part for each thread. A part adds straight to the results of its own slots. For other
// slots it takes a private copy of their page from a pool, which lies behind the slots in the same array. After the
// pass the copies are added to the originals, in the order of the parts.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>

#include <algorithm>

namespace potentia::detail {

struct Partition {
  static constexpr std::uint32_t page_size = 64;  // in slots
  static constexpr int not_copied = -1;

  Index parts, rows, rows_per_part;  // the last is a whole number of pages
  Index pages, pool_pages;
  int* page_table;  // [part][page]: the page to which the part adds instead
  int* taken;       // from the pool; more than it has if it ran out

  Partition(Index threads, Index rows_, Index slots)
      : rows(rows_),
        rows_per_part(greater<Index>(ceil_div(rows, threads * page_size), 2) * page_size),
        pages(ceil_div(slots, page_size)) {
    parts = greater<Index>(ceil_div(rows, rows_per_part), 1);
  }

  /// The slots and the pool.
  Index places() const { return (pages + pool_pages) * page_size; }

  /// Adds the copies of one page to it, in an array with `width` values for each slot.
  template <class Real>
  void add_copies(Index page, Real* results, Index width) const {
    const Index values = page_size * width;
    for (Index part = 0; part < parts; ++part) {
      const Index copy = page_table[part * pages + page];
      if (copy < pages) continue;
      POTENTIA_SIMD
      for (Index k = 0; k < values; ++k) results[page * values + k] += results[copy * values + k];
    }
  }
};

/// One thread's share. The last part also has the slots that have no row.
class Part {
 public:
  static constexpr std::uint32_t page_size = Partition::page_size;

  Part(const Partition& all, Index part)
      : first(part * all.rows_per_part),
        end_row(lesser(first + all.rows_per_part, all.rows)),
        end_slot(part + 1 < all.parts ? end_row : all.pages * page_size),
        all_(all),
        table_(all.page_table + part * all.pages) {}

  const Index first, end_row, end_slot;

  void drop_copies() const {
    for (Index page = 0; page < all_.pages; ++page)
      table_[page] = page * page_size >= first && page * page_size < end_slot ? page : Partition::not_copied;
  }

  /// Zeroes all that the part adds to, in an array with `width` values for each slot.
  template <class Real>
  void clear(Real* results, Index width) const {
    for (Index page = 0; page < all_.pages; ++page)
      if (table_[page] != Partition::not_copied) clear_page(results, width, table_[page]);
  }

  /// Gives the slot's page a zeroed copy, unless it has one or is the part's own.
  template <class Real>
  void reserve(std::uint32_t slot, Real* results, Index width) const {
    int& page = table_[slot / page_size];
    if (page != Partition::not_copied) return;
    const int copy = Kokkos::atomic_fetch_add(all_.taken, 1);
    // If the pool has run out, the pass will be repeated. Until then one of the part's own pages takes the writes.
    page = static_cast<int>(copy < all_.pool_pages ? all_.pages + copy : first / page_size);
    clear_page(results, width, page);
  }

  /// Where the part adds for a slot that it has reserved.
  Index place(std::uint32_t slot) const { return Index{table_[slot / page_size]} * page_size + slot % page_size; }

 private:
  template <class Real>
  static void clear_page(Real* results, Index width, Index page) {
    std::fill_n(results + page * page_size * width, page_size * width, Real(0));
  }

  const Partition& all_;
  int* table_;
};

}  // namespace potentia::detail
