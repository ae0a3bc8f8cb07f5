// The vector half of the host's traversal. It takes a few rows at a time, keeps the entries within the cutoff, and
// evaluates their tables in one run of full vectors.
#pragma once

#include <potentia/core/simd_host.hpp>
#include <potentia/eam/pass_data.hpp>

#include <utility>

namespace potentia::detail::eam {

/// A row, or a piece of a long one. Its pairs end at `end`, and start where those of the row before end.
struct NearRow {
  std::uint32_t slot;
  std::uint16_t end;
  std::uint16_t is_plain;  // no entry has image bits or lies outside the part's own slots
};

/// Where each function's values and slopes lie, as arrays over the pairs.
template <class Model, class Real>
struct TermColumns {
  static constexpr int functions = function_count<Model>;
  Real* value[functions];
  Real* slope_over_r[functions];

  POTENTIA_HOST_INLINE PairTerms<Real, functions> operator[](Index pair) const {
    PairTerms<Real, functions> terms;
    POTENTIA_UNROLL_ON_HOST
    for (int f = 0; f < functions; ++f) terms.value[f] = value[f][pair], terms.slope_over_r[f] = slope_over_r[f][pair];
    return terms;
  }
};

/// The pairs within the cutoff of a few consecutive rows.
template <class Model, class Real>
struct PairBlock {
  const NearRow* rows;
  int row_count;
  const std::uint32_t* entries;
  TermColumns<Model, Real> terms;
  const char* upcoming;  // memory that the next block will use
  Index upcoming_per_row;
};

/// The next entry of a list that is to be read.
struct Cursor {
  Index row;
  int entry;
};

template <class Model, class Real>
class NearPairs {
 public:
  static constexpr int width = simd_width<Real>;
  /// How many entries a block examines. With so few, all its arrays stay in the first-level cache.
  static constexpr int capacity = 512, most_rows = 48;

  /// A row is plain if its entries are all from `first` up to `end`.
  NearPairs(const PassData<true, Model, Real>& data, Index first, Index end)
      : data_(data), first_(first), span_(lesser(end, data.sites.size) - first) {}

  int count = 0, row_count = 0;
  NearRow rows[most_rows];
  alignas(64) std::uint32_t entries[capacity + width];

  int padded_count() const { return (count + width - 1) / width * width; }

  /// Starts a new block at the cursor, and moves that on. Measuring and choosing are loops of their own, so that no
  /// load in the first waits for the address of a store in the second.
  __attribute__((noinline)) void select(Cursor& at, Index end_row) {
    if (data_.tables.elements > 1) {
      take_rows<true>(at, end_row);
      keep_near<true>();
    } else {
      take_rows<false>(at, end_row);
      keep_near<false>();
    }
  }

  /// Fills the columns up to padded_count(). With one element the density given is the one received, and is skipped.
  __attribute__((noinline)) void evaluate(const TermColumns<Model, Real>& terms) {
    if (data_.tables.elements > 1) {
      locate<true>();
      interpolate<density_given>(terms);
    } else {
      locate<false>();
      interpolate<density_received>(terms);
    }
    if (has_close_) add_zbl(terms);
  }

 private:
  static constexpr int list_prefetch = 256;  // entries ahead
  using V = Simd<Real>;
  using I = Indices<Real>;

  const int* contiguous(const int* from, Index step, int taken) {
    if (step == 1) return from;
    for (int k = 0; k < taken; ++k) gathered_[k] = from[k * step];
    return gathered_;
  }

  /// Takes rows from the list, each padded to whole vectors, and measures their distances.
  template <bool Alloy>
  POTENTIA_HOST_INLINE void take_rows(Cursor& cursor, Index end_row) {
    const NeighborRows& list = data_.rows;
    Cursor at = cursor;
    int batches = 0, taken_rows = 0;
    while (at.row < end_row && taken_rows < most_rows) {
      const auto slot = static_cast<std::uint32_t>(at.row);
      const NeighborRow row = list.template row<true>(slot);
      if (row.count < 0) data_.note(Faults::bad_neighbor, slot);
      const int left = row.count - at.entry, room = capacity - batches * width;
      if (left > room && batches > 0) break;
      const int taken = lesser(left, room);
      if (taken > 0) {
        const bool is_plain =
            copy_entries(slot, contiguous(row.first + at.entry * row.step, row.step, taken), taken, batches * width);
        const int first_batch = std::exchange(batches, batches + (taken + width - 1) / width);
        if (list.has_images(slot))
          measure<Alloy, true>(slot, first_batch, batches);
        else
          measure<Alloy, false>(slot, first_batch, batches);
        near_[batches - 1] &= first_lanes<width>(taken - (batches - 1 - first_batch) * width);
        rows[taken_rows++] = {slot, static_cast<std::uint16_t>(batches - 1), is_plain};
      }
      at = taken < left ? Cursor{at.row, at.entry + taken} : Cursor{at.row + 1, 0};
    }
    cursor = at, batch_count_ = batches, row_count = taken_rows;
  }

  /// Returns whether the row is plain. In a host code's row, an entry that is out of range becomes the last slot.
  POTENTIA_HOST_INLINE bool copy_entries(std::uint32_t slot, const int* from, int count, Index to) {
    using Entries = Indices<float>;  // a whole register of them
    constexpr int step = simd_width<float>;
    const Entries first = first_;
    Entries farthest = 0;  // from the first slot; entries below it wrap round to high values
    for (int k = 0; k < count; k += step) {
      prefetch(from + k + list_prefetch);
      const Entries entry = load_first(from + k, count - k, Entries(slot));
      farthest = greater(farthest, entry - first);
      entry.store(candidates_ + to + k);
    }
    const bool is_plain = bits_below(farthest, Entries(span_)) == first_lanes<step>(step);
    if (!is_plain && data_.rows.kind != NeighborRows::sorted) mend_range(slot, candidates_ + to, count);
    return is_plain;
  }

  void mend_range(std::uint32_t slot, std::uint32_t* row, int count) const {
    const auto last = static_cast<std::uint32_t>(data_.sites.size - 1);
    if (std::all_of(row, row + count, [&](std::uint32_t entry) { return entry <= last; })) return;
    data_.note(Faults::bad_neighbor, slot);
    for (int k = 0; k < count; ++k) row[k] = lesser(row[k], last);
  }

  template <bool Alloy, bool HasImages>
  POTENTIA_HOST_INLINE void measure(std::uint32_t slot, Index first_batch, Index end_batch) {
    const auto sites = data_.sites, images = data_.images;
    const Coordinates<Real> coordinates = data_.coordinates;
    const V cutoff2 = data_.tables.cutoff2, own_element = sites.at(slot, 3) * 256;
    const V own[3] = {sites.at(slot, 0), sites.at(slot, 1), sites.at(slot, 2)};
    const std::uint32_t slot_mask = HasImages ? data_.rows.slot_mask : ~0U;
    const int image_shift = data_.rows.image_shift;
    for (Index b = first_batch; b < end_batch; ++b) {
      const Index k = b * width;
      V d[4];
      gather_columns<Real>([&](int i) { return &sites.at(candidates_[k + i] & slot_mask, 0); }, d);
      if constexpr (HasImages) {
        V shift[4];
        gather_columns<Real>([&](int i) { return &images.at(candidates_[k + i] >> image_shift, 0); }, shift);
        for (int v = 0; v < 3; ++v) d[v] = coordinates.sum(d[v], shift[v]);
      }
      for (int v = 0; v < 3; ++v) d[v] = coordinates.difference(d[v], own[v]);
      const V r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
      r2.store(s_ + k);
      if constexpr (Alloy) (own_element + d[3]).store(inverse_r_ + k);
      near_[b] = static_cast<std::uint16_t>(bits_below(r2, cutoff2));
    }
  }

  template <bool Alloy>
  POTENTIA_HOST_INLINE void keep_near() {
    Index kept = 0;
    for (Index b = 0, end = batch_count_; b < end; ++b) {
      const std::uint32_t near = near_[b];
      store_chosen(I::load(candidates_ + b * width), near, entries + kept);
      store_chosen(V::load(s_ + b * width), near, r2_ + kept);
      if constexpr (Alloy) store_chosen(V::load(inverse_r_ + b * width), near, element_pairs_ + kept);
      kept += count_bits(near);
      ends_[b] = static_cast<std::uint16_t>(kept);
    }
    for (int r = 0; r < row_count; ++r) rows[r].end = ends_[rows[r].end];
    count = static_cast<int>(kept);
  }

  /// Two loops of their own, since the processor overlaps short chains of operations better than long ones.
  template <bool Alloy>
  POTENTIA_HOST_INLINE void locate() {
    const RadialTables<Real> tables = data_.tables;
    V(tables.cutoff2).store(r2_ + count);
    V(0).store(element_pairs_ + count);
    V nearest2 = tables.cutoff2;
    for (int k = 0, end = count; k < end; k += width) {
      const V r2 = V::load(r2_ + k), inverse_r = inverse_sqrt(r2);
      nearest2 = lesser(r2, nearest2);
      inverse_r.store(inverse_r_ + k);
    }
    for (int k = 0, end = count; k < end; k += width) {
      V s;
      const I interval = reinterpret<std::uint32_t>(tables.grid.locate(V::load(r2_ + k) * V::load(inverse_r_ + k), s));
      s.store(s_ + k);
      constexpr std::uint32_t row_length = 4 * table_count<Model>;
      if constexpr (Alloy) {
        const I both = reinterpret<std::uint32_t>(convert<int>(V::load(element_pairs_ + k)));
        const I own = both >> 8, other = both & 255;
        (((own * tables.elements + other) * tables.grid.intervals + interval) * row_length).store(received_ + k);
        (((other * tables.elements + own) * tables.grid.intervals + interval) * row_length).store(given_ + k);
      } else {
        (interval * row_length).store(received_ + k);
      }
    }
    if (bits_below(nearest2, V(FLT_MIN)) != 0) note_coincident();
    has_close_ = bits_below(nearest2, V(data_.zbl.outer2)) != 0;
  }

  template <int FirstFunction>
  POTENTIA_HOST_INLINE void interpolate(const TermColumns<Model, Real> terms) const {
    const Real* table = reinterpret_cast<const Real*>(data_.tables.pieces);
    const V per_step = data_.tables.grid.per_step;
    for (Index k = 0, end = count; k < end; k += width) {
      const V s = V::load(s_ + k), inverse_r = V::load(inverse_r_ + k);
      POTENTIA_UNROLL_ON_HOST
      for (int f = FirstFunction; f < function_count<Model>; ++f) {
        const std::uint32_t* rows_at = (f == density_given ? given_ : received_) + k;
        const Real* cubics = table + 4 * greater(f - 1, 0);
        V c[4], value, slope_over_r;
        gather_columns<Real>([&](int i) { return cubics + rows_at[i]; }, c);
        evaluate_term(f, c, s, inverse_r, per_step, value, slope_over_r);
        value.store(terms.value[f] + k);
        slope_over_r.store(terms.slope_over_r[f] + k);
      }
    }
  }

  __attribute__((noinline)) void add_zbl(const TermColumns<Model, Real>& terms) const {
    for (int k = 0; k < count; ++k) {
      if (!(r2_[k] < data_.zbl.outer2)) continue;
      const int both = data_.tables.elements > 1 ? static_cast<int>(element_pairs_[k]) : 0;
      data_.zbl_between(both >> 8, both & 255)
          .add(r2_[k], terms.value[pair_energy][k], terms.slope_over_r[pair_energy][k]);
    }
  }

  __attribute__((noinline)) void note_coincident() const {
    for (int row = 0, k = 0; row < row_count; ++row)
      for (; k < rows[row].end; ++k) {
        if (r2_[k] >= FLT_MIN) continue;
        data_.note(Faults::coincident, rows[row].slot);
        data_.note(Faults::coincident, data_.slot_of(entries[k]));
      }
  }

  const PassData<true, Model, Real>& data_;
  std::uint32_t first_, span_;
  bool has_close_ = false;                                                   // a pair within ZBL's reach
  alignas(64) Real r2_[capacity + width], element_pairs_[capacity + width];  // 256 times the own element + the other
  alignas(64) Real s_[capacity], inverse_r_[capacity];
  alignas(64) std::uint32_t received_[capacity], given_[capacity];  // where the pairs' rows start in the tables
  alignas(64) std::uint32_t candidates_[capacity + width];
  int gathered_[capacity], batch_count_ = 0;
  std::uint16_t near_[capacity / width], ends_[capacity / width];
};

}  // namespace potentia::detail::eam
