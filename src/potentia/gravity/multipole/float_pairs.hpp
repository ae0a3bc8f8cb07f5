// P2P: sums nearby sources on the targets of one leaf, in floats relative to the leaf's centre and radius.
#pragma once

#include <potentia/gravity/multipole/acceptance.hpp>

namespace potentia::detail::gravity {

struct SlotRange {
  int begin, count;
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
  static constexpr int rows = warp_size<Exec> / phases, room = vector_form<Exec> ? 1024 : 256;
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

  KOKKOS_FORCEINLINE_FUNCTION void add(const Points& sources, SlotRange leaf) {
    for (int done = 0; done < leaf.count;) {
      const int taken = lesser(leaf.count - done, room - staged_), first = leaf.begin + done;
      if constexpr (vector_form<Exec>) {
        POTENTIA_SIMD
        for (int j = 0; j < taken; ++j) stage(sources, first + j, staged_ + j);
      } else {
        POTENTIA_UNROLL(1)
        for (int j = warp_.lane(); j < taken; j += warp_.size) stage(sources, first + j, staged_ + j);
      }
      if constexpr (own_soft)
        for (int j = warp_.lane(); j < taken; j += warp_.size)
          scratch_.source[4][staged_ + j] = static_cast<float>(sources.soft(first + j) * per_length_ * per_length_);
      staged_ += taken, done += taken;
      if (staged_ == room) flush();
    }
  }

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

 private:
  KOKKOS_FORCEINLINE_FUNCTION float place(double x, int c) const {
    return static_cast<float>((x - group_.centre[c]) * per_length_);
  }

  KOKKOS_FORCEINLINE_FUNCTION void stage(const Points& sources, int slot, int j) const {
    scratch_.source[0][j] = place(sources.x[0][slot], 0);
    scratch_.source[1][j] = place(sources.x[1][slot], 1);
    scratch_.source[2][j] = place(sources.x[2][slot], 2);
    scratch_.source[3][j] = static_cast<float>(sources.masses[slot] * per_mass_);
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
    [[maybe_unused]] constexpr int unrolled = Law::has_reach ? 1 : 2;
    POTENTIA_UNROLL(unrolled)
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
