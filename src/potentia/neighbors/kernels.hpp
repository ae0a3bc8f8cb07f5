// A counting sort of the atoms into buckets, and the search through them.
#pragma once

#include <potentia/core/host_vectors.hpp>
#include <potentia/neighbors/bins.hpp>

namespace potentia::detail::neighbors {

inline constexpr int most_neighbors = 8192;

/// The neighbours of each of so many atoms if they filled the cell evenly; 0 unless it is periodic all round.
inline double mean_neighbors(const Cell& cell, Index atoms, double range) {
  if (cell.periodic != std::array{true, true, true}) return 0;
  return static_cast<double>(atoms) / std::abs(determinant(cell.vectors)) * 4 / 3 * pi * range * range * range;
}

/// The two largest squared distances from where the atoms were at the last build.
struct Displacements {
  double first = 0, second = 0;
  KOKKOS_FUNCTION void note(double square) {
    second = greater(second, lesser(first, square));
    first = greater(first, square);
  }
  KOKKOS_FUNCTION void merge(const Displacements& other) {
    note(other.first);
    note(other.second);
  }
  /// Whether no pair can have closed in by more than the skin.
  bool fit_in(double skin) const { return std::sqrt(first) + std::sqrt(second) <= skin; }
};

struct MeasureDisplacements {
  Positions x;
  Span<const double> built_at;
  KOKKOS_FUNCTION void operator()(Index atom, Displacements& largest) const {
    double square = 0;
    for (int v = 0; v < 3; ++v) square += (x(atom, v) - built_at(3 * atom + v)) * (x(atom, v) - built_at(3 * atom + v));
    largest.note(lesser(square, DBL_MAX));  // a NaN counts as far
  }
};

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

struct CountSummary {
  Index largest = 0, total = 0;
  FirstRow crowded;
  KOKKOS_FUNCTION void note(Index count, Index limit, Index atom) {
    largest = greater(largest, count);
    total += count;
    if (count > limit) crowded.note(atom);
  }
  KOKKOS_FUNCTION void merge(const CountSummary& other) {
    largest = greater(largest, other.largest);
    total += other.total;
    crowded.merge(other.crowded);
  }
};

struct CountBuckets {
  Positions x;
  BinGrid grid;
  Span<double> built_at;
  Span<int> wraps, bucket_of, arrival, counts;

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
    const Index bucket = grid.bucket(bin[0], bin[1], bin[2]);
    bucket_of(atom) = static_cast<int>(bucket);
    arrival(atom) = Kokkos::atomic_fetch_add(&counts(bucket), 1);
    summary.note(arrival(atom), most_neighbors / 4, atom);
  }
};

/// A scan that turns counts into starts, in place.
struct StartBuckets {
  Span<int> counts;
  KOKKOS_FUNCTION void operator()(Index bucket, int& before, bool is_final) const {
    const int count = counts(bucket);
    if (is_final) counts(bucket) = before;
    before += count;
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
    for (int v = 0; v < 3; ++v) sorted(v * length(members) + slot) = slots.wrapped(x, atom, v);
  }
};

/// Writes one row. It counts on past the capacity, so that the caller learns how much room is needed.
template <class Exec>
struct RowWriter {
  static constexpr int width = lanes_per_atom<Exec>;
  int* first;
  int capacity;
  int count = 0;
  Packet<int, width> pending{};

  /// A device gathers entries in registers, and stores them 16 bytes at a time.
  KOKKOS_FORCEINLINE_FUNCTION void push(int entry) {
    for (int i = 1; i < width; ++i) pending[i - 1] = pending[i];
    pending[width - 1] = entry;
    const int begin = ++count - width;
    if (count % width == 0 && count <= capacity)
      *reinterpret_cast<Packet<int, width>*>(first + begin * atoms_per_warp<Exec>) = pending;
  }

  KOKKOS_FORCEINLINE_FUNCTION int finish() {
    const int written = count;
    while (count % width != 0) push(0);
    return written;
  }
};

template <class Exec>
struct FindNeighbors {
  static constexpr int threads = on_host<Exec> ? 1 : 128, atoms_per_thread = on_host<Exec> ? 128 : 1;
  static constexpr int run =
      on_host<Exec> ? vector_width : 4;  // candidates at a time; `sorted` has this many spare values
  BinGrid grid;
  Span<const double> sorted;
  Span<const int> starts, atom_of_slot;
  Span<const Packet<double, 4>> images;
  int image_shift, capacity;
  Index owned;
  double range2;
  Span<int> entries, counts;

  /// Tests the slots [begin, end) but `self` against a point.
  KOKKOS_FORCEINLINE_FUNCTION void test(int begin, int end, int self, const double* at, std::uint32_t image,
                                        RowWriter<Exec>& row) const {
    const double* __restrict__ x = sorted.data();
    const double* __restrict__ y = x + length(counts);
    const double* __restrict__ z = y + length(counts);
    const double x0 = at[0], y0 = at[1], z0 = at[2];
    const auto distance2 = [=](Index j) {
      return (x[j] - x0) * (x[j] - x0) + (y[j] - y0) * (y[j] - y0) + (z[j] - z0) * (z[j] - z0);
    };
    // A mask of hits comes first: a branch per candidate would be mispredicted, or taken by some lane every time.
    for (; begin < end; begin += 64) {
      const int count = lesser(end - begin, 64);
      std::uint64_t hits = 0;
      for (int k = 0; k < count; k += run) {
        const Index first = begin + k;
        double r2[run];
        POTENTIA_SIMD
        for (Index i = 0; i < run; ++i) r2[i] = distance2(first + i);
        std::uint32_t bits = 0;
        if constexpr (on_host<Exec>)
          bits = bits_below(r2, range2);
        else
          for (int i = 0; i < run; ++i) bits |= r2[i] < range2 ? 1U << i : 0;
        hits |= std::uint64_t{bits} << k;
      }
      hits &= ~std::uint64_t{0} >> (64 - count);
      if (self >= begin && self - begin < 64) hits &= ~(std::uint64_t{1} << (self - begin));
      for (; hits != 0; hits &= hits - 1) row.push(static_cast<int>(image | (begin + lowest_bit(hits))));
    }
  }

  /// Searches the bins [first, last] of the row (y, z), which is in the image whose code starts with `outer`.
  KOKKOS_FORCEINLINE_FUNCTION void search_row(int slot, const double* position, int first, int last, int y, int z,
                                              int outer, RowWriter<Exec>& row) const {
    const BinAxis& along = grid.axis[0];
    while (first <= last && row.count <= most_neighbors) {
      const int image = along.image(first);
      const int x = first - image * along.bins;
      const Index bucket = grid.bucket(x, y, z);
      const int run = static_cast<int>(lesser<Index>(lesser(last - first + 1, along.bins - x), grid.buckets - bucket));
      const std::uint32_t code = outer * along.image_count() + along.image_code(image);
      const auto shift = images(code);
      const double at[3] = {position[0] - shift[0], position[1] - shift[1], position[2] - shift[2]};
      test(starts(bucket), starts(bucket + run), code == 0 ? slot : -1, at, code << image_shift, row);
      first += run;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void find(Index slot) const {
    RowWriter<Exec> row{entries.data() + NeighborRows::sorted_start<Exec>(slot, capacity), capacity};
    if (atom_of_slot(slot) < owned) {
      const double position[3] = {sorted(slot), sorted(length(counts) + slot), sorted(2 * length(counts) + slot)};
      int first[3], last[3];
      for (int c = 0; c < 3; ++c) grid.axis[c].search(grid.to_fractional.dot(c, position), first[c], last[c]);
      const BinAxis& across = grid.axis[1];
      const BinAxis& up = grid.axis[2];
      for (int z = first[2]; z <= last[2]; ++z)
        for (int y = first[1]; y <= last[1]; ++y) {
          const int y_image = across.image(y);
          const int z_image = up.image(z);
          search_row(static_cast<int>(slot), position, first[0], last[0], y - y_image * across.bins,
                     z - z_image * up.bins, up.image_code(z_image) * across.image_count() + across.image_code(y_image),
                     row);
        }
    }
    counts(slot) = row.finish();
  }

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Index begin = (Index{team.league_rank()} * threads + team.team_rank()) * atoms_per_thread;
    for (int i = 0; i < atoms_per_thread && begin + i < length(counts); ++i) find(begin + i);
  }
};

struct SummariseRows {
  Span<const int> counts, atom_of_slot;
  KOKKOS_FUNCTION void operator()(Index slot, CountSummary& summary) const {
    summary.note(counts(slot), most_neighbors, atom_of_slot(slot));
  }
};

}  // namespace potentia::detail::neighbors
