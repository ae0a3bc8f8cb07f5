// P2P: sums nearby sources on the targets of one leaf, in floats relative to the leaf's centre and radius.
#pragma once

#include <potentia/gravity/multipole/acceptance.hpp>

namespace potentia::detail::gravity {

struct SlotRange {
  int begin, count;
};

/// One range of particles from each lane, numbered as one sequence. With it a warp reads many source nodes at once, and
/// does not wait for memory once for each.
template <class Exec>
class JoinedRanges {
 public:
  /// A lane's range may be empty. In a warp it must have fewer particles than this.
  static constexpr int limit = 1 << 6;
  static_assert(leaf_capacity < limit);

  KOKKOS_FORCEINLINE_FUNCTION JoinedRanges(const Warp<Exec>& warp, SlotRange own) {
    const int first = warp.template places<6>(own.count, count_);
    end_ = first + own.count, shift_ = own.begin - first;
  }

  KOKKOS_FORCEINLINE_FUNCTION int count() const { return count_; }
  /// Every lane must take part.
  KOKKOS_FORCEINLINE_FUNCTION int slot(int number) const {
    int lane = 0;
    POTENTIA_UNROLL_ALL
    for (int step = warp_size<Exec> / 2; step > 0; step /= 2)
      lane += Warp<Exec>::from(lane + step - 1, end_) <= number ? step : 0;
    return number + Warp<Exec>::from(lane, shift_);
  }

 private:
  int count_ = 0, end_, shift_;
};

/// The sums of a leaf's targets, by component.
using LeafSums = double[with_acceleration][leaf_room];

/// Sources gather in scratch until it is full. Each target is then served by `phases` lanes, each of which takes a
/// vector of sources at a time. So few lanes idle, however many targets the leaf has.
template <class Exec, class Mode>
class FloatP2P {
  using Law = typename Mode::Law;
  static constexpr bool own_soft = !std::is_same_v<Mode, CommonPlummer>;
  static constexpr int width = vector_form<Exec> ? simd_width<float> : 4, phases = vector_form<Exec> ? 1 : 4;
  static constexpr int rows = warp_size<Exec> / phases, room = !vector_form<Exec> ? 256 : own_soft ? 768 : 1024;
  using Vector = Simd<float, width>;

 public:
  struct Scratch {
    alignas(64) float source[own_soft ? 5 : 4][room];  // x, y, z, mass and soft
    Packet<float, 4> target[leaf_room];                // x, y, z and soft
  };

  KOKKOS_FORCEINLINE_FUNCTION FloatP2P(const Warp<Exec>& warp, const Group& group, const Points& targets,
                                       const Node& leaf, bool with_force, Scratch& scratch, LeafSums& sums)
      : warp_(warp),
        group_(group),
        count_(leaf.count),
        with_force_(with_force),
        per_length_(1 / group.radius),
        per_mass_(group.per_force_unit * per_length_ * per_length_),
        scratch_(scratch),
        sums_(sums) {
    for (int t = warp.lane(); t < ceil_div(count_, rows) * rows; t += warp.size) {
      const int slot = leaf.begin + lesser(t, count_ - 1);
      // With one softening for all, the target carries the sum of both shares.
      const double soft = (own_soft ? 1 : 2) * targets.soft(slot) * per_length_ * per_length_;
      scratch.target[t] = {{place(targets.x[0][slot], 0), place(targets.x[1][slot], 1), place(targets.x[2][slot], 2),
                            static_cast<float>(lesser(soft, 0x1p60))}};
    }
  }

  /// Whether floats have the range and the digits for the sources of a leaf. `gap` lies between its box and `home`.
  KOKKOS_FORCEINLINE_FUNCTION bool suit(const Cell& home, const Cell& cell, double mass, const double (&gap)[3]) const {
    const double radius = group_.radius, radius2 = radius * radius;
    const double gap2 = gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2];
    if (gap2 < 0x1p-32 * radius2 || mass > 0x1p40 * group_.force_unit * radius2 ||
        gap2 + cell.radius * cell.radius + cell.high[3] + home.high[3] > 0x1p40 * radius2)
      return false;
    // Rounding moves a particle by a part of the radius, which matters most for the nearest and heaviest.
    const double s2 = Law::s2(home.low[3], cell.low[3], gap[0], gap[1], gap[2]), per_s = inverse_sqrt(s2);
    return 0x1p-23 * (cell.heaviest * radius * per_s + mass) <= group_.force_unit * s2;
  }

  /// The sums are complete after the call with `is_last`.
  KOKKOS_FORCEINLINE_FUNCTION void add(const Points& sources, const JoinedRanges<Exec>& ranges, bool is_last) {
    int done = 0;
    do {
      const int taken = lesser(ranges.count() - done, room - staged_);
      if constexpr (vector_form<Exec>)
        stage_in_vectors(sources, ranges.slot(done), taken);
      else
        stage_in_lanes(sources, ranges, done, taken);
      staged_ += taken, done += taken;
      // One call keeps the kernel small, which a device needs for its instruction cache.
      if (staged_ == room || is_last) flush();
    } while (done < ranges.count());
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void flush() {
    if (staged_ == 0) return;
    const int padded = static_cast<int>(ceil_div(staged_, Index{width} * phases)) * width * phases;
    for (int j = staged_ + warp_.lane(); j < padded; j += warp_.size)
      for (int k = 0; k < (own_soft ? 5 : 4); ++k) scratch_.source[k][j] = k < 3 ? 2 : 0;  // far, and massless
    warp_.barrier();
    if (with_force_)
      sum_all<with_acceleration>(padded);
    else
      sum_all<with_potential>(padded);
    warp_.barrier();
    staged_ = 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION float place(double x, int c) const {
    return static_cast<float>((x - group_.centre[c]) * per_length_);
  }

  KOKKOS_FORCEINLINE_FUNCTION void stage(int j, double x, double y, double z, double mass) const {
    scratch_.source[0][j] = place(x, 0);
    scratch_.source[1][j] = place(y, 1);
    scratch_.source[2][j] = place(z, 2);
    scratch_.source[3][j] = static_cast<float>(mass * per_mass_);
  }
  KOKKOS_FORCEINLINE_FUNCTION void stage_soft(int j, double soft) const {
    scratch_.source[own_soft ? 4 : 0][j] = static_cast<float>(soft * per_length_ * per_length_);
  }

  KOKKOS_FORCEINLINE_FUNCTION void stage_in_vectors(const Points& sources, int first, int count) const {
    POTENTIA_SIMD
    for (int j = 0; j < count; ++j)
      stage(staged_ + j, sources.x[0][first + j], sources.x[1][first + j], sources.x[2][first + j],
            sources.masses[first + j]);
    if constexpr (own_soft)
      for (int j = 0; j < count; ++j) stage_soft(staged_ + j, sources.soft(first + j));
  }

  KOKKOS_FORCEINLINE_FUNCTION void stage_in_lanes(const Points& sources, const JoinedRanges<Exec>& ranges, int first,
                                                  int count) const {
    constexpr int ahead = 4;  // sources in flight for each lane
    POTENTIA_UNROLL(1)
    for (int done = 0; done < count; done += ahead * warp_.size) {
      double values[ahead][5];
      POTENTIA_UNROLL_ALL
      for (int k = 0; k < ahead; ++k) {
        const int slot = ranges.slot(first + lesser(done + k * warp_.size + warp_.lane(), count - 1));
        for (int c = 0; c < 3; ++c) values[k][c] = sources.x[c][slot];
        values[k][3] = sources.masses[slot];
        values[k][4] = own_soft ? sources.soft(slot) : 0;
      }
      POTENTIA_UNROLL_ALL
      for (int k = 0; k < ahead; ++k) {
        const int j = done + k * warp_.size + warp_.lane();
        if (j >= count) continue;
        stage(staged_ + j, values[k][0], values[k][1], values[k][2], values[k][3]);
        if constexpr (own_soft) stage_soft(staged_ + j, values[k][4]);
      }
    }
  }

  template <int Components>
  KOKKOS_FORCEINLINE_FUNCTION void sum_all(int padded) const {
    int first = 0;
    for (; first + rows < count_; first += 2 * rows) sum_rows<Components, 2>(first, padded);
    if (first < count_) sum_rows<Components, 1>(first, padded);
  }

  /// Each lane serves N targets.
  template <int Components, int N>
  KOKKOS_FORCEINLINE_FUNCTION void sum_rows(int first, int padded) const {
    const int phase = warp_.lane() % phases;
    first += warp_.lane() / phases;
    Packet<float, 4> target[N];
    Vector sum[Components][N];
    for (int n = 0; n < N; ++n) {
      target[n] = scratch_.target[first + n * rows];
      for (int k = 0; k < Components; ++k) sum[k][n] = 0;
    }
    // Unrolled, the loop is slower: a device's warps then wait for their instructions.
    POTENTIA_UNROLL(1)
    for (int j = phase * width; j < padded; j += phases * width) {
      const auto load = [&](int k)
                            POTENTIA_INLINE_LAMBDA { return *reinterpret_cast<const Vector*>(&scratch_.source[k][j]); };
      const Vector x = load(0), y = load(1), z = load(2), mass = load(3);
      // Adding minus zero changes no value, so the compiler drops it.
      const Vector soft = own_soft ? load(own_soft ? 4 : 0) : Vector(-0.F);
      unroll<N>([&](auto n) POTENTIA_INLINE_LAMBDA {
        const Packet<float, 4>& t = target[n.value];
        const Vector dx = x - t[0], dy = y - t[1], dz = z - t[2];
        add_pair<Law>(sum, n.value, mass, Law::s2(soft, Vector(t[3]), dx, dy, dz), dx, dy, dz);
      });
    }
    for (int n = 0; n < N; ++n)
      for (int k = 0; k < Components; ++k) {
        const float total = warp_.template sum<phases>(sum_of_lanes(sum[k][n]));
        if (phase == 0) sums_[k][first + n * rows] += total * (group_.force_unit * (k == 0 ? group_.radius : 1));
      }
  }

  const Warp<Exec> warp_;
  const Group& group_;
  const int count_;
  const bool with_force_;
  const double per_length_, per_mass_;
  Scratch& scratch_;
  LeafSums& sums_;
  int staged_ = 0;
};

}  // namespace potentia::detail::gravity
