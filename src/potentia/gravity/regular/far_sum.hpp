// The first pass of the regular force: sums the far pairs in floats, and marks the near ones.
#pragma once

#include <potentia/gravity/pair_law.hpp>
#include <potentia/gravity/regular/regular_sum.hpp>

namespace potentia::detail::gravity {

/// What the first pass leaves for a batch of targets. It splits the sources into shares of whole blocks.
struct FarResults {
  std::uint32_t* near;      // [target][word]: a bit for each source. Only the occupied words need be written.
  std::uint32_t* occupied;  // [target][word / 32]: a bit for each word of `near` that is not zero
  PartialSum* partial;      // [target][share]
  int words, shares;
};

struct FarArguments {
  const float* floats;
  const std::uint32_t* outliers;
  const Sphere* spheres;
  int targets, blocks, blocks_per_share;
  FarResults out;
};

/// One target and one source, or a vector of sources. Here d and u are the target's less the source's, which lets a
/// host subtract straight from memory. So the vector sums come out negated.
template <class Real>
struct FarPair {
  Real d[3], u[3], r2, closing;

  /// The source has x, y, z, mass and the velocity.
  KOKKOS_FORCEINLINE_FUNCTION FarPair(const FloatSphere& target, const Real* source) {
    for (int c = 0; c < 3; ++c) d[c] = target.x[c] - source[c], u[c] = target.v[c] - source[4 + c];
    r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    closing = d[0] * u[0] + d[1] * u[1] + d[2] * u[2];
  }

  /// The squared distance after the step, or a bound below it that leaves out (step u)^2.
  template <bool SweepsFar>
  KOKKOS_FORCEINLINE_FUNCTION Real later2(float step) const {
    if constexpr (SweepsFar) {
      const Real x = d[0] + step * u[0], y = d[1] + step * u[1], z = d[2] + step * u[2];
      return x * x + y * y + z * z;
    } else {
      return r2 + (2 * step) * closing;
    }
  }
};

template <bool ByMass, class Real>
KOKKOS_FORCEINLINE_FUNCTION Real reach2_of(const FloatSphere& target, Real mass) {
  if constexpr (ByMass) return target.reach2 + target.per_mass * mass;
  return target.reach2;
}

/// A warp holds a few targets in registers, and its lanes read different sources. So any number of targets fills the
/// device. The warps of a team read the same sources, and share them through the cache.
template <class Exec, bool ByMass>
struct DeviceFarSum : FarArguments {
  using Layout = FloatLayout<Exec>;
  using Quarter = Packet<float, 4>;
  static constexpr int per_warp = 4, threads = 128, resident = 3;
  static constexpr int per_team = per_warp * threads / Layout::lanes;

  /// Sums one block, and leaves in near[t] the lane's word.
  template <bool SweepsFar>
  KOKKOS_FORCEINLINE_FUNCTION static void add_block(const FloatSphere (&own)[per_warp], const Quarter* next,
                                                    float (&sum)[with_jerk][per_warp],
                                                    std::uint32_t (&near)[per_warp]) {
    Quarter place = next[0], motion = next[Layout::lanes];
    POTENTIA_UNROLL(4)
    for (int turn = 0; turn < 32; ++turn) {
      const float source[] = {place[0], place[1], place[2], place[3], motion[0], motion[1], motion[2]};
      next += 2 * Layout::lanes;  // the array has one spare turn for this read-ahead
      place = next[0], motion = next[Layout::lanes];
      POTENTIA_UNROLL_ALL
      for (int t = 0; t < per_warp; ++t) {
        const FarPair<float> pair(own[t], source);
        const bool is_near = fminf(pair.r2, pair.later2<SweepsFar>(own[t].step)) < reach2_of<ByMass>(own[t], source[3]);
        if (is_near) near[t] |= 1U << turn;
        add_terms(sum, t, point_mass_terms(source[3], is_near ? 0.0F : inverse_sqrt(pair.r2)), pair.d[0], pair.d[1],
                  pair.d[2], pair.u[0], pair.u[1], pair.u[2], pair.closing);
      }
    }
  }

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Warp<Exec> warp(team);
    const int groups = (targets + per_team - 1) / per_team, share = team.league_rank() / groups;
    const int first = team.league_rank() % groups * per_team + team.team_rank() / warp.size * per_warp;
    if (first >= targets) return;
    FloatSphere own[per_warp];
    bool sweeps_far = false;
    POTENTIA_UNROLL_ALL
    for (int t = 0; t < per_warp; ++t) {
      own[t] = spheres[lesser(first + t, targets - 1)].rounded;
      sweeps_far = sweeps_far || own[t].sweeps_far;
    }

    float sum[with_jerk][per_warp] = {};
    POTENTIA_UNROLL(1)
    for (int block = share * blocks_per_share; block < lesser((share + 1) * blocks_per_share, blocks); ++block) {
      const int word = block * Layout::lanes + warp.lane();
      const auto* sources = reinterpret_cast<const Quarter*>(floats + Layout::place(32 * word, 0));
      std::uint32_t near[per_warp];
      for (std::uint32_t& bits : near) bits = outliers[word];
      if (sweeps_far)
        add_block<true>(own, sources, sum, near);
      else
        add_block<false>(own, sources, sum, near);
      POTENTIA_UNROLL_ALL
      for (int t = 0; t < per_warp; ++t) {
        const Index at = Index{first + t} * out.words + word;
        const auto occupied = warp.ballot(near[t] != 0);
        if (first + t >= targets) continue;
        if (near[t] != 0) out.near[at] = near[t];
        if (word % 32 == 0) out.occupied[at / 32] = static_cast<std::uint32_t>(occupied >> warp.lane());
      }
    }
    POTENTIA_UNROLL_ALL
    for (int t = 0; t < per_warp; ++t) {
      PartialSum total{};
      POTENTIA_UNROLL_ALL
      for (int k = 0; k < with_jerk; ++k) total[k] = warp.sum(sum[k][t]);
      if (warp.lane() == 0 && first + t < targets) out.partial[Index{first + t} * out.shares + share] = total;
    }
  }
};

/// A thread takes a few targets past a run of sources that stays in its first cache, one target at a time.
template <class Exec, bool ByMass>
struct HostFarSum : FarArguments {
  using Layout = FloatLayout<Exec>;
  using V = Simd<float>;
  static constexpr int per_team = 16, threads = 1, resident = 1;
  static constexpr int run = 512, vectors = run / Layout::lanes;

  /// What the first of two loops leaves for the second. A single loop would run out of registers, and its chain of
  /// dependent steps would stall the core.
  struct Measured {
    V twice_inverse, closing;  // 2 / r, and 3/4 of d.u
  };

  template <bool SweepsFar>
  KOKKOS_FORCEINLINE_FUNCTION static void measure(const FloatSphere target, const V* sources,
                                                  Measured (&pairs)[vectors], std::uint32_t* near) {
    std::conditional_t<Layout::lanes == 16, std::uint16_t, std::uint8_t> bits[vectors];
    for (int k = 0; k < vectors; ++k, sources += Layout::values) {
      const FarPair<V> pair(target, sources);
      const V nearest2 = lesser(pair.r2, pair.later2<SweepsFar>(target.step));
      std::uint32_t below = 0;
      const V guess = rough_inverse_sqrt_unless_below(pair.r2, nearest2, reach2_of<ByMass>(target, sources[3]), below);
      bits[k] = below;
      pairs[k] = {guess * (3 - pair.r2 * guess * guess), 0.75F * pair.closing};  // one step of Newton's method
    }
    if constexpr (Layout::lanes == 4)  // two vectors fill a byte
      for (int k = 0; k < vectors; k += 2) bits[k / 2] = bits[k] | bits[k + 1] << 4;
    memcpy(near, bits, run / 8);
  }

  /// The potential comes out twice too large, and the vectors eight times. The target's own velocity joins the jerk
  /// only at the end.
  KOKKOS_FORCEINLINE_FUNCTION static void add(const FloatSphere target, const V* sources,
                                              const Measured (&pairs)[vectors], V (&total)[with_jerk]) {
    V sum[with_jerk][1], forces = 0;
    for (auto& s : sum) s[0] = 0;
    for (int k = 0; k < vectors; ++k, sources += Layout::values) {
      const V inverse = pairs[k].twice_inverse;
      PairTerms<V> terms = point_mass_terms(sources[3], inverse);
      terms.slope = -(inverse * inverse);
      forces += terms.force;
      add_terms(sum, 0, terms, target.x[0] - sources[0], target.x[1] - sources[1], target.x[2] - sources[2],
                -sources[4], -sources[5], -sources[6], pairs[k].closing);
    }
    for (int c = 0; c < 3; ++c) sum[4 + c][0] += target.v[c] * forces;
    for (int k = 0; k < with_jerk; ++k) total[k] += sum[k][0];
  }

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const int groups = (targets + per_team - 1) / per_team, share = team.league_rank() / groups;
    const int first = team.league_rank() % groups * per_team, count = lesser(per_team, targets - first);
    const int begin = share * blocks_per_share * Layout::block;
    const int end = lesser((share + 1) * blocks_per_share, blocks) * Layout::block;
    V totals[per_team][with_jerk];
    for (int t = 0; t < count; ++t)
      for (V& total : totals[t]) total = 0;
    for (int j = begin; j < end; j += run) {
      const auto* sources = reinterpret_cast<const V*>(floats + Layout::place(j, 0));
      for (int t = 0; t < count; ++t) {
        const FloatSphere& target = spheres[first + t].rounded;
        std::uint32_t* near = out.near + Index{first + t} * out.words + j / 32;
        Measured pairs[vectors];
        if (target.sweeps_far)
          measure<true>(target, sources, pairs, near);
        else
          measure<false>(target, sources, pairs, near);
        add(target, sources, pairs, totals[t]);
      }
    }
    for (int t = 0; t < count; ++t) {
      const Index row = Index{first + t} * out.words;
      for (int word = begin / 32; word < end / 32; word += 32) {
        using Words = Indices<float>;
        std::uint32_t occupied = 0;
        for (int k = 0; k < 32; k += Layout::lanes) {
          const Words near = Words::load(out.near + row + word + k) | Words::load(outliers + word + k);
          near.store(out.near + row + word + k);
          occupied |= bits_below(Words(0), near) << k;
        }
        out.occupied[(row + word) / 32] = occupied;
      }
      PartialSum& partial = out.partial[Index{first + t} * out.shares + share];
      for (int k = 0; k < with_jerk; ++k) partial[k] = sum_of_lanes(totals[t][k]) * (k == 0 ? 0.5F : 0.125F);
    }
  }
};

template <class Exec, bool ByMass>
using FarSum = std::conditional_t<vector_form<Exec>, HostFarSum<Exec, ByMass>, DeviceFarSum<Exec, ByMass>>;

}  // namespace potentia::detail::gravity
