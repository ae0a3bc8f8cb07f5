// A tile of predicted sources in a host thread's cache, with a source in each lane of its vectors.
#pragma once

#include <potentia/gravity/resident/moving_pairs.hpp>

namespace potentia::detail::gravity {

inline constexpr int host_tile = 1024;

#if !POTENTIA_DEVICE_CODE
template <class Law, class Real>
class SourceTile {
  using Pairs = MovingPairs<Law, Real>;
  using V = Simd<Real>;
  static constexpr int width = simd_width<Real>;

 public:
  /// Takes the sources from `begin` on. Returns whether the units hold them all, without which add_to() may not follow.
  bool predict(const BlockTask& task, double time, int begin) {
    count_ = lesser(host_tile, task.sources.count - begin);
    vectors_ = static_cast<int>(ceil_div(count_, width));
    labels_ = task.sources.labels + begin;
    int lowest = INT32_MAX, highest = INT32_MIN;
    for (int j = 0; j < count_; ++j) lowest = lesser(lowest, labels_[j]), highest = greater(highest, labels_[j]);
    lowest_label_ = lowest, highest_label_ = highest;
    target_soft_ = -1;
    for (int k = 0; k < vectors_; ++k)
      if (!stage(task, time, begin + k * width, staged_[k])) return false;
    return true;
  }

  /// Adds nothing, and returns false, if the tile must be summed in double for this target.
  bool add_to(const Staged<Real>& target, SliceSum& total) {
    const int label = Pairs::label_of(target.label);
    int matches = 0, own = 0;
    if (label >= lowest_label_ && label <= highest_label_) {
      POTENTIA_SIMD_SUM(matches, own)
      for (int j = 0; j < count_; ++j) matches += labels_[j] == label ? 1 : 0, own += labels_[j] == label ? j : 0;
    }
    if (matches != 1) return matches == 0 && add_all(target, total);

    // The target's own source steps aside, which saves the loop a test for each pair.
    Staged<V>& vector = staged_[own / width];
    const V x = vector.x[0], mass = vector.mass;
    vector.x[0].set(own % width, Staged<V>::far_away), vector.mass.set(own % width, 0);
    const bool is_added = add_all(target, total);
    vector.x[0] = x, vector.mass = mass;
    return is_added;
  }

 private:
  /// Predicts one vector of sources. Returns whether the units hold them all.
  static bool stage(const BlockTask& task, double time, int first, Staged<V>& to) {
    using D = Simd<double>;
    constexpr int part = simd_width<double>;
    const MovingSources& sources = task.sources;
    const PairUnits& units = task.result.units;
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
      const D dt = (time - column(MovingSources::time)) * sources.time_unit;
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
      put(to.soft, softening * softening * (task.block.source_share * Law::soft(1)));
    }
    to.label = reinterpret<Real>(convert<SameSizeInt<Real>>(Simd<int, width>::load(sources.labels + first)));
    return true;
  }

  bool add_all(const Staged<Real>& one, SliceSum& total) {
    if (one.soft != target_soft_)
      for (int k = 0; k < vectors_; ++k) pair_soft_[k] = Pairs::combined(staged_[k].soft, V(one.soft));
    target_soft_ = one.soft;
    Staged<V> target;
    for (int c = 0; c < 3; ++c) {
      target.x[c] = one.x[c], target.v[c] = one.v[c];
      if constexpr (Staged<V>::is_split) target.low[c] = one.low[c];
    }

    typename Pairs::template Sums<V> sums;
    const auto separate = [&](int k)
                              POTENTIA_INLINE_LAMBDA { return sums.separate(target, staged_[k], pair_soft_[k]); };
    // A pair is one long chain of dependent steps. Taking a run of them half by half lets a core overlap the chains.
    constexpr int run = 8;
    int first = 0;
    for (; !Law::has_reach && first + run <= vectors_; first += run) {
      HalfPair<V> pairs[run];
      POTENTIA_UNROLL_ON_HOST
      for (int k = 0; k < run; ++k) pairs[k] = separate(first + k);
      POTENTIA_UNROLL_ON_HOST
      for (int k = 0; k < run; ++k) sums.add(target, staged_[first + k], staged_[first + k].mass, pairs[k]);
    }
    for (int k = first; k < vectors_; ++k) sums.add(target, staged_[k], staged_[k].mass, separate(k));

    if (bits_below<Real>(sums.nearest_r2, one.mass) != 0) return false;
    for (int k = 0; k < with_jerk; ++k) total.value[k] += sum_of_lanes(sums.value[k][0]);
    const auto so_far = static_cast<Real>(lesser<double>(total.nearest_r2, sums.none));
    for (std::uint32_t nearer = bits_below<Real>(sums.nearest_r2, so_far); nearer != 0; nearer &= nearer - 1)
      total.meet(sums.nearest_r2[lowest_bit(nearer)], Pairs::label_of(sums.nearest[lowest_bit(nearer)]));
    return true;
  }

  Staged<V> staged_[host_tile / width];
  V pair_soft_[host_tile / width];  // for a target with target_soft_
  Real target_soft_;
  const int* labels_;
  int count_, vectors_, lowest_label_, highest_label_;
};
#endif

}  // namespace potentia::detail::gravity
