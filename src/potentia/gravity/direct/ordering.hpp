// Orders particles along a Hilbert curve, with the massless ones last, and cuts that order into compact tiles.
#pragma once

#include <potentia/core/sort.hpp>
#include <potentia/gravity/bodies.hpp>

namespace potentia::detail::gravity {

/// The distance along a Hilbert curve through a cube of 2^21 cells a side (Skilling, AIP Conf. Proc. 707, 381).
KOKKOS_INLINE_FUNCTION std::uint64_t hilbert_key(std::uint32_t (&cell)[3]) {
  constexpr int bits = 21;
  for (int bit = bits - 1; bit > 0; --bit) {
    const std::uint32_t below = (1U << bit) - 1;
    for (int c = 0; c < 3; ++c) {
      const std::uint32_t set = -(cell[c] >> bit & 1);
      const std::uint32_t exchange = (cell[0] ^ cell[c]) & below & ~set;
      cell[0] ^= (below & set) | exchange;
      cell[c] ^= exchange;
    }
  }
  std::uint64_t key = 0;
  for (int bit = bits - 1; bit >= 0; --bit)
    key = key << 3 | (cell[0] >> bit & 1) << 2 | (cell[1] >> bit & 1) << 1 | (cell[2] >> bit & 1);
  for (int shift = 1; shift < 64; shift *= 2) key ^= key >> shift;  // undoes the Gray code
  return key;
}

KOKKOS_INLINE_FUNCTION std::uint32_t word_of(std::uint64_t key, int word) {
  return static_cast<std::uint32_t>(word == 0 ? key >> 32 : key);
}

/// The two words of a particle's key. The top bit marks the massless.
struct HilbertWords {
  Bodies bodies;
  double low[3], cells_per_length;

  KOKKOS_FUNCTION std::uint64_t whole(Index i) const {
    const Index row = bodies.row(i);
    std::uint32_t cell[3];
    for (int c = 0; c < 3; ++c)
      cell[c] = static_cast<std::uint32_t>((bodies.position(row, c) * bodies.per_length - low[c]) * cells_per_length);
    return hilbert_key(cell) | (bodies.mass_of(row) > 0 ? 0 : std::uint64_t{1} << 63);
  }
  KOKKOS_FUNCTION std::uint32_t operator()(Index i, int word) const { return word_of(whole(i), word); }
};

/// A key costs a host more than its sorting does, so a host computes each one once, and keeps it.
struct KeptWords {
  HilbertWords source;
  Span<std::uint64_t> keys;
  KOKKOS_FUNCTION void operator()(Index i) const { keys(i) = source.whole(i); }
  KOKKOS_FUNCTION std::uint32_t operator()(Index i, int word) const { return word_of(keys(i), word); }
};

/// A scan that lists the particles with mass, in the caller's order.
struct ListMassive {
  Bodies bodies;
  Span<std::uint64_t> items;
  KOKKOS_FUNCTION void operator()(Index i, Index& before, bool is_final) const {
    if (!(bodies.mass_of(i) > 0)) return;
    if (is_final) items(before) = i;
    ++before;
  }
};

/// A list of particles: the first `count` of `items`, or the caller's own order if that is empty.
struct Order {
  Span<const std::uint64_t> items;
  Index count;
  KOKKOS_FUNCTION Index operator()(Index i) const { return length(items) > 0 ? static_cast<Index>(items(i)) : i; }
};

struct Tile {
  double centre[3], half[3];  // of the bounding box
  double radius2;             // from the centre to the farthest particle
  double mass, heaviest, softest;
};

/// One team of vector lanes per tile.
template <class Exec>
struct MeasureTiles {
  static constexpr int lanes = warp_size<Exec>;
  Bodies bodies;
  Order order;
  int size;
  Span<Tile> tiles;

  struct Contents {
    BoundingBox box;
    double mass = 0, heaviest = 0, softest = 0;
    KOKKOS_FUNCTION void merge(const Contents& other) {
      box.merge(other.box);
      mass += other.mass;
      heaviest = greater(heaviest, other.heaviest);
      softest = greater(softest, other.softest);
    }
  };

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Index begin = Index{team.league_rank()} * size;
    const auto members = Kokkos::ThreadVectorRange(team, lesser<Index>(size, order.count - begin));
    Contents all;
    Kokkos::parallel_reduce(
        members,
        [&](Index i, Contents& contents) {
          const Body body = bodies(order(begin + i));
          contents.box.include(body.x);
          contents.mass += body.mass;
          contents.heaviest = greater(contents.heaviest, body.mass);
          contents.softest = greater(contents.softest, body.soft);
        },
        Merge<Contents>(all));
    Tile tile{{}, {}, 0, all.mass, all.heaviest, all.softest};
    for (int c = 0; c < 3; ++c) {
      tile.centre[c] = (all.box.high[c] + all.box.low[c]) / 2;
      // The margin covers the rounding of the centre, so that boxes which touch never seem apart.
      tile.half[c] = (all.box.high[c] - all.box.low[c]) / 2 + 0x1p-48;
    }
    Kokkos::parallel_reduce(
        members,
        [&](Index i, double& largest) {
          const Body body = bodies(order(begin + i));
          double r2 = 0;
          for (int c = 0; c < 3; ++c) r2 += (body.x[c] - tile.centre[c]) * (body.x[c] - tile.centre[c]);
          largest = greater(largest, r2);
        },
        Kokkos::Max<double>(tile.radius2));
    Kokkos::single(Kokkos::PerThread(team), [&] { tiles(team.league_rank()) = tile; });
  }
};

struct PackSources {
  Bodies bodies;
  Order order;
  Span<Body> packed;
  KOKKOS_FUNCTION void operator()(Index i) const { packed(i) = bodies(order(i)); }
};

/// The workspace that orders one set of particles.
template <class Exec>
class Ordering {
 public:
  Order along_curve(const Exec& exec, const Bodies& bodies, const BoundingBox& box) {
    const ProfilingRegion region("potentia::gravity::sort");
    const Index n = bodies.count();
    HilbertWords key{bodies, {}, 0};
    double edge = 0x1p-60;
    for (int c = 0; c < 3; ++c) {
      key.low[c] = box.low[c] * bodies.per_length;
      edge = greater(edge, box.high[c] * bodies.per_length - key.low[c]);
    }
    key.cells_per_length = (0x1p21 - 1) / edge;
    if constexpr (vector_form<Exec>) {
      const KeptWords kept{key, keys_.resize(exec, n)};
      for_each("potentia::gravity::keys", exec, n, kept);
      sort_(exec, items_.resize(exec, n), 2, kept);
    } else {
      sort_(exec, items_.resize(exec, n), 2, key);
    }
    return {*items_, n};
  }

  Order massive_only(const Exec& exec, const Bodies& bodies, Index massive) {
    if (massive == bodies.count()) return {{}, massive};
    Kokkos::parallel_scan("potentia::gravity::list_massive", range_of(exec, bodies.count()),
                          ListMassive{bodies, items_.resize(exec, bodies.count())});
    return {*items_, massive};
  }

 private:
  Buffer<Exec, std::uint64_t> items_{"potentia::gravity::order"}, keys_{"potentia::gravity::keys"};
  RadixSort<Exec> sort_;
};

}  // namespace potentia::detail::gravity
