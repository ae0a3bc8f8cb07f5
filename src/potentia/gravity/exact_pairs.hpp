// The inner loop in double: a thread's targets against sources in scratch.
#pragma once

#include <potentia/gravity/bodies.hpp>

namespace potentia::detail::gravity {

struct alignas(16) ExactSource {
  double x[3], mass, soft;
  Index row;
};
struct MovingSource : ExactSource {
  double v[3];
};

template <int Components, int N>
struct ExactPairs {
  static constexpr bool moving = Components >= with_jerk;

  using Source = std::conditional_t<moving, MovingSource, ExactSource>;

  double x[3][N], v[3][N], soft[N];
  Index row[N];  // in the sources, or negative

  KOKKOS_FORCEINLINE_FUNCTION static void stage(const Body& body, Index row, Source& source) {
    for (int c = 0; c < 3; ++c) {
      source.x[c] = body.x[c];
      if constexpr (moving) source.v[c] = body.v[c];
    }
    source.mass = body.mass, source.soft = body.soft, source.row = row;
  }

  /// With Guarded, it skips the target itself, and it skips and counts coincident pairs. It masks them before taking
  /// the root, because a host code may trap on an exception even in a value that is thrown away.
  template <class Law, bool Guarded>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Source* sources, int count, double (&sum)[Components][N],
                                       Index (&coincident)[N]) const {
    // Unrolled, the spline makes a kernel so large that nvcc stops inlining.
    [[maybe_unused]] constexpr int unrolled = Law::has_reach ? 1 : 4;
    POTENTIA_UNROLL(unrolled)
    for (int j = 0; j < count; ++j) {
      const Source s = sources[j];
      POTENTIA_SIMD
      for (int t = 0; t < N; ++t) {
        const double dx = s.x[0] - x[0][t], dy = s.x[1] - x[1][t], dz = s.x[2] - x[2][t];
        double s2 = Law::s2(s.soft, soft[t], dx, dy, dz);
        double mass = s.mass;
        if constexpr (Guarded) {
          const auto bits = bit_cast<Index>(s2);
          const Index other = -static_cast<Index>(s.row != row[t]);
          const Index apart = -static_cast<Index>(bits >= bit_cast<Index>(smallest_s2));
          coincident[t] -= other & ~apart;
          s2 = bit_cast<double>(bits | (~apart & bit_cast<Index>(1.0)));
          mass = bit_cast<double>(bit_cast<Index>(mass) & other & apart);
        }
        if constexpr (moving)
          add_pair<Law>(sum, t, mass, s2, dx, dy, dz, s.v[0] - v[0][t], s.v[1] - v[1][t], s.v[2] - v[2][t]);
        else
          add_pair<Law>(sum, t, mass, s2, dx, dy, dz);
      }
    }
  }
};

}  // namespace potentia::detail::gravity
