// The host's inner loop in float for potentials alone. It has so few operations that staging the sources would cost as
// much as the sum, so both are written in whole vectors.
#pragma once

#include <potentia/gravity/direct/far_pairs.hpp>

namespace potentia::detail::gravity {

/// Stands in for FarPairs, with the same expanded form of s^2.
template <class Law, int N>
struct HostFarPotentials : FarPairs<Law, with_potential, N, N> {
  using V = Simd<float>;
  using FarPairs<Law, with_potential, N, N>::run;
  /// A source meets this many vectors of targets at a time, whose sums stay in registers.
  static constexpr int together = 4, lanes = simd_width<float>;

  struct Sources {
    float place[4][N], mass[N];
  };

  /// Stages body_of(j) for each j below `count`, and copies of the last without mass up to the end of its run.
  template <class BodyOf>
  KOKKOS_FORCEINLINE_FUNCTION static void stage([[maybe_unused]] const BodyOf& body_of, [[maybe_unused]] int count,
                                                [[maybe_unused]] const double* centre, [[maybe_unused]] double per_mass,
                                                [[maybe_unused]] Sources& sources) {
#if !POTENTIA_DEVICE_CODE
    const int padded = (count + run - 1) / run * run;
    for (int first = 0; first < padded; first += simd_width<double>) {
      const Body* bodies[simd_width<double>];
      Simd<double> columns[4], own = 0;
      for (int lane = 0; lane < simd_width<double>; ++lane) {
        bodies[lane] = &body_of(lesser(first + lane, count - 1));
        if constexpr (!Law::has_reach) own.set(lane, bodies[lane]->soft);
      }
      gather_columns<double>([&](int lane) { return reinterpret_cast<const double*>(bodies[lane]); }, columns);
      for (int c = 0; c < 3; ++c) {
        const Simd<double> offset = columns[c] - centre[c];
        own += offset * offset;
        convert<float>(offset).store(sources.place[c] + first);
      }
      convert<float>(own).store(sources.place[3] + first);
      convert<float>(columns[3] * per_mass).store(sources.mass + first);
    }
    for (int j = count; j < padded; ++j) sources.mass[j] = 0;
#endif
  }

  /// The sums lack the factor InverseRoot::scale. Meanwhile the bodies from `upcoming` on come into the cache.
  KOKKOS_FORCEINLINE_FUNCTION void add(const Sources& sources, int count, const Body* upcoming,
                                       float (&sum)[1][N]) const {
    for (int first = 0; first < N; first += together * lanes)
      for (int begin = 0; begin < count; begin += run) {
        V part[together];
        for (V& p : part) p = 0;
        for (int j = begin; j < begin + run; ++j) {
          prefetch(upcoming + j);
          POTENTIA_UNROLL_ON_HOST
          for (int k = 0; k < together; ++k) {
            const int t = first + k * lanes;
            V s2 = V::load(this->own + t) + sources.place[3][j];
            for (int c = 0; c < 3; ++c) s2 += sources.place[c][j] * V::load(this->x[c] + t);
            const InverseRoot root(s2);
            part[k] += sources.mass[j] * root.guess * root.correction;
          }
        }
        for (int k = 0; k < together; ++k) {
          float* const to = &sum[0][first + k * lanes];
          (V::load(to) + part[k]).store(to);
        }
      }
  }
};

}  // namespace potentia::detail::gravity
