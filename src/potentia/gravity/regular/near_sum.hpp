// The second pass of the regular force: a warp finds one target's near pairs, adds them to the far sums, and writes the
// result.
#pragma once

#include <potentia/gravity/regular/far_sum.hpp>
#include <potentia/gravity/regular/near_pairs.hpp>

namespace potentia::detail::gravity {

/// The positions of set bits, in ascending order.
template <class Exec>
struct BitQueue {
  static constexpr int full = 256, room = full + 32 * warp_size<Exec>;
  int* items;
  int size = 0;

  KOKKOS_FORCEINLINE_FUNCTION bool has_room() const { return size <= full; }

  /// Each lane brings a word, whose bits are numbered from 32 * `number` on. The host starts to fetch the entries of
  /// `table` that they point to, each of `width` values.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void push(const Warp<Exec>& warp, std::uint32_t word, int number, const T* table,
                                        int width) {
    for (int at = warp.template places<6>(count_bits(word), size); word != 0; word &= word - 1) {
      const int item = items[at++] = 32 * number + lowest_bit(word);
      prefetch(table + Index{item} * width);
      if (width > 1) prefetch(table + Index{item + 1} * width - 1);
    }
  }
};

template <class Exec>
struct NearSum {
  SourceRows sources;
  const Frame* frame;
  const Sphere* spheres;  // of this batch
  Index first_target;
  bool by_mass;
  FarResults far;  // without shares, every pair is near
  RegularOutput out;
  std::uint64_t* coincident;

  struct Scratch {
    int words[BitQueue<Exec>::room], sources[BitQueue<Exec>::room];
  };

  /// Goes from the occupied words to their sources through two queues, so that all lanes have work at each stage.
  KOKKOS_FORCEINLINE_FUNCTION void add_marked(const Warp<Exec>& warp, Scratch& scratch, Index target,
                                              NearPairs<Exec>& pairs) const {
    const std::uint32_t *near = far.near + target * far.words, *occupied = far.occupied + target * (far.words / 32);
    const int lane = warp.lane(), groups = far.words / 32;
    for (int g = 0; g < groups;) {
      BitQueue<Exec> words{scratch.words};
      for (; g < groups && words.has_room(); g += warp.size)
        words.push(warp, g + lane < groups ? occupied[g + lane] : 0, g + lane, near, 1);
      warp.barrier();
      for (int w = 0; w < words.size;) {
        BitQueue<Exec> marked{scratch.sources};
        for (; w < words.size && marked.has_room(); w += warp.size) {
          const int word = w + lane < words.size ? words.items[w + lane] : -1;
          marked.push(warp, word >= 0 ? near[word] : 0, word, sources.values, 7);
        }
        warp.barrier();
        while (marked.size > 0 && marked.items[marked.size - 1] >= sources.count) --marked.size;  // the padding
        pairs.add(warp, sources, marked.size, [&](int k) { return marked.items[k]; });
        warp.barrier();
      }
    }
  }

  /// Restores the caller's units.
  KOKKOS_FORCEINLINE_FUNCTION void write(const Warp<Exec>& warp, Index row, const double (&total)[with_jerk]) const {
    const auto restored = [&](double value, int lengths) {
      const int exponent = out.G.exponent + frame->mass.exponent - lengths * frame->length.exponent;
      return Factor{out.G.mantissa, exponent}.times(value);
    };
    if (warp.lane() == 0 && length(out.potential) > 0) out.potential(row) = restored(-total[0], 1);
    // Three lanes write a vector at once, which matters where the arrays are in the host's memory.
    for (int c = warp.lane(); c < 3; c += warp.size) {
      const double acceleration = c == 0 ? total[1] : c == 1 ? total[2] : total[3];
      const double jerk = c == 0 ? total[4] : c == 1 ? total[5] : total[6];
      if (length(out.acceleration) > 0) out.acceleration(row, c) = restored(acceleration, 2);
      if (length(out.jerk) > 0) out.jerk(row, c) = restored(jerk, 3);
    }
  }

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Warp<Exec> warp(team);
    const Index target = team.league_rank(), row = first_target + target, room = length(out.index, 1);
    NearPairs<Exec> pairs(spheres[target], by_mass, *frame, room > 0 ? &out.index(row, 0) : nullptr,
                          out.index.stride(1), room);
    if (far.shares > 0)
      add_marked(warp, team_scratch<Scratch>(team), target, pairs);
    else
      pairs.add(warp, sources, sources.count, [](int j) { return j; });

    double total[with_jerk] = {};
    for (int share = warp.lane(); share < far.shares; share += warp.size) {
      const PartialSum partial = far.partial[target * far.shares + share];
      for (int k = 0; k < with_jerk; ++k) total[k] += k == 0 ? partial[k] : -partial[k];
    }
    POTENTIA_UNROLL_ALL
    for (int k = 0; k < with_jerk; ++k)
      total[k] = warp.sum(total[k] * (k < with_acceleration ? 1 : frame->speed.size) + pairs.sum(k));
    write(warp, row, total);
    if (warp.lane() == 0) out.count(row) = pairs.neighbors;
    if (pairs.coincident > 0) Kokkos::atomic_add(coincident, static_cast<std::uint64_t>(pairs.coincident));
  }
};

}  // namespace potentia::detail::gravity
