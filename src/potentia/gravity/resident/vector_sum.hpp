// A block's sum in the vector form. A thread predicts a tile of sources into its cache, and passes each of its targets
// over the tile, with a source in each lane.
#pragma once

#include <potentia/gravity/resident/moving_pairs.hpp>

#include <algorithm>

namespace potentia::detail::gravity {

struct VectorLayout {
  static constexpr int tile = 512, most_group = 128;

  /// It makes about 64 items, whatever the number of threads, so that this number does not change the sums.
  static BlockPlan plan(BlockSize size, int sources) {
    constexpr int items = 64;
    const int tiles = greater(static_cast<int>(ceil_div(sources, tile)), 1);
    const int group = Index{size.count} * tiles < Index{items} * 32 ? 32 : most_group;
    const int groups = static_cast<int>(ceil_div(size.count, group));
    const int even_group = groups > 0 ? static_cast<int>(ceil_div(size.count, groups)) : 1;
    return {size, even_group, groups, std::clamp(items / greater(groups, 1), 1, tiles), tiles};
  }
};

template <class Law, class Real>
struct VectorSum : BlockTask {
  using Pairs = MovingPairs<Law, Real>;
  using V = Simd<Real>;
  static constexpr int tile = VectorLayout::tile, width = simd_width<Real>;

  BlockPlan plan;

  KOKKOS_FUNCTION void operator()([[maybe_unused]] Index item) const {
#if !POTENTIA_DEVICE_CODE
    sum_item(static_cast<int>(item) % plan.groups, static_cast<int>(item) / plan.groups);
#endif
  }

#if !POTENTIA_DEVICE_CODE
  void sum_item(int group, int slice) const {
    const int first = group * plan.group, count = lesser(plan.group, plan.size.count - first);
    const auto total = [&](int t) -> PartialSum& { return result.partials[Index{first + t} * plan.slices + slice]; };
    Staged<Real> targets[VectorLayout::most_group];
    for (int t = 0; t < count; ++t) {
      targets[t] = Pairs::stage_target(block.target(sources, first + t, plan.size.time), result.units);
      total(t) = {};
    }

    Staged<V> staged[tile / width];
    const int end = lesser(plan.first_tile(slice + 1) * tile, sources.count);
    for (int begin = plan.first_tile(slice) * tile; begin < end; begin += tile) {
      const int vectors = static_cast<int>(ceil_div(lesser(+tile, end - begin), width));
      bool is_held = true;
      for (int k = 0; k < vectors && is_held; ++k) is_held = stage(begin + k * width, staged[k]);
      for (int t = 0; t < count; ++t)
        if (!is_held || !add_tile(targets[t], staged, vectors, total(t)))
          Pairs::add_in_double(*this, first + t, plan.size.time, begin, begin + tile, 1, total(t));
    }
  }

  /// Predicts one vector of sources. Returns whether the units hold them all.
  bool stage(int first, Staged<V>& to) const {
    using D = Simd<double>;
    constexpr int part = simd_width<double>;
    const PairUnits& units = result.units;
    for (int done = 0; done < width; done += part) {
      const auto column = [&](int c) POTENTIA_INLINE_LAMBDA { return D::load(&sources(c, first + done)); };
      const auto put = [&](V& vector, D values) POTENTIA_INLINE_LAMBDA {
        convert<Real>(values).store(reinterpret_cast<Real*>(&vector) + done);
      };
      // A place past the last source counts as empty. Empty places have no mass, and lie far away.
      const D places = from_lanes<D>([](int i) POTENTIA_INLINE_LAMBDA { return static_cast<double>(i); });
      const D mass = where_below(places, D(sources.count - first - done), column(MovingSources::mass), D(-1));
      const auto unless_empty = [&](D value, double otherwise)
                                    POTENTIA_INLINE_LAMBDA { return where_below(mass, D(0), D(otherwise), value); };
      const D dt = (plan.size.time - column(MovingSources::time)) * sources.time_unit;
      const D softening = unless_empty(column(MovingSources::softening) * units.per_length, 0);
      D x[3], v[3], length = softening, speed = 0;
      for (int c = 0; c < 3; ++c) {
        MovingSources::predict(column(MovingSources::x + c), column(MovingSources::v + c), column(MovingSources::a + c),
                               column(MovingSources::jerk + c), dt, x[c], v[c]);
        x[c] = unless_empty(x[c] * units.per_length, 0), v[c] = unless_empty(v[c] * units.per_speed, 0);
        length = greater(length, greater(x[c], -x[c])), speed = greater(speed, greater(v[c], -v[c]));
      }
      const D excess = greater(greater(length * (1 / PairUnits::most_length), speed * (1 / PairUnits::most_speed)),
                               mass * (units.per_mass / PairUnits::most_mass));
      if (bits_below<double>(D(1), excess) != 0) return false;

      x[0] = unless_empty(x[0], Staged<V>::far_away);
      for (int c = 0; c < 3; ++c) {
        if constexpr (Staged<V>::is_split) {
          // Cutting the bits, unlike rounding to float and back, is a step that no compiler may drop.
          const D high = reinterpret<double>(reinterpret<Index>(x[c]) & Simd<Index>(-(Index{1} << 29)));
          put(to.x[c], high), put(to.low[c], x[c] - high);
        } else {
          put(to.x[c], x[c]);
        }
        put(to.v[c], v[c]);
      }
      put(to.mass, unless_empty(mass * units.per_mass, 0));
      put(to.soft, softening * softening * (block.source_share * Law::soft(1)));
    }
    to.label = reinterpret<Real>(convert<SameSizeInt<Real>>(Simd<int, width>::load(sources.labels + first)));
    return true;
  }

  /// Adds nothing, and returns false, if a source is too close for the loop.
  static bool add_tile(const Staged<Real>& one, const Staged<V>* staged, int vectors, PartialSum& total) {
    Staged<V> target;
    for (int c = 0; c < 3; ++c) {
      target.x[c] = one.x[c], target.v[c] = one.v[c];
      if constexpr (Staged<V>::is_split) target.low[c] = one.low[c];
    }
    target.soft = one.soft;
    target.label = reinterpret<Real>(Simd<SameSizeInt<Real>>(Pairs::label_of(one.label)));
    typename Pairs::template Sums<V> sums;
    for (int k = 0; k < vectors; ++k) sums.add(target, staged[k]);

    if (bits_below<Real>(sums.nearest_r2, one.mass) != 0) return false;
    for (int k = 0; k < with_jerk; ++k) total.value[k] += sum_of_lanes(sums.value[k][0]);
    const auto so_far = static_cast<Real>(lesser<double>(total.nearest_r2, sums.none));
    for (std::uint32_t nearer = bits_below<Real>(sums.nearest_r2, so_far); nearer != 0; nearer &= nearer - 1)
      total.meet(sums.nearest_r2[lowest_bit(nearer)], Pairs::label_of(sums.nearest[lowest_bit(nearer)]));
    return true;
  }
#endif
};

}  // namespace potentia::detail::gravity
