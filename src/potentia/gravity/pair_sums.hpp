// The inner loops: a thread's targets against one tile of sources in scratch.
#pragma once

#include <potentia/core/simd_host.hpp>
#include <potentia/gravity/bodies.hpp>

namespace potentia::detail::gravity {

/// What a sum gives, as its number of components: the potential, then the acceleration, then the jerk.
inline constexpr int with_potential = 1, with_acceleration = 4, with_jerk = 7;

/// In scaled units, pairs closer than the root of this count as coincident: 1 / s^3 would overflow.
inline constexpr double smallest_s2 = 0x1p-600;

/// Adds one pair's terms to column t. The potential's sign is left for later.
template <int Components, class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void add_pair(T (&sum)[Components][N], int t, T mass, T inverse, T dx, T dy, T dz, T ux,
                                          T uy, T uz) {
  const T potential = mass * inverse;
  sum[0][t] += potential;
  if constexpr (Components >= with_acceleration) {
    const T inverse2 = inverse * inverse;
    const T mass_over_r3 = potential * inverse2;
    sum[1][t] += mass_over_r3 * dx;
    sum[2][t] += mass_over_r3 * dy;
    sum[3][t] += mass_over_r3 * dz;
    if constexpr (Components >= with_jerk) {
      const T rate = -3 * inverse2 * (dx * ux + dy * uy + dz * uz);
      sum[4][t] += mass_over_r3 * (ux + rate * dx);
      sum[5][t] += mass_over_r3 * (uy + rate * dy);
      sum[6][t] += mass_over_r3 * (uz + rate * dz);
    }
  }
}

/// Everything in double.
template <int Components, int N>
struct ExactPairs {
  static constexpr bool moving = Components >= with_jerk;

  struct alignas(16) StillSource {
    double x[3], mass, soft;
    Index row;
  };
  struct MovingSource : StillSource {
    double v[3];
  };
  using Source = std::conditional_t<moving, MovingSource, StillSource>;

  double x[3][N], v[3][N], soft[N];
  Index row[N];  // in the sources, or negative

  KOKKOS_FORCEINLINE_FUNCTION static void stage(const Body& body, Index row, Source& source) {
    for (int c = 0; c < 3; ++c) {
      source.x[c] = body.x[c];
      if constexpr (moving) source.v[c] = body.v[c];
    }
    source.mass = body.mass, source.soft = body.soft, source.row = row;
  }

  /// Guarded leaves out the target itself, and coincident pairs, which it counts. It does so with bit masks, before
  /// the root: a host code may trap on exceptions even in values that are thrown away.
  template <bool Guarded>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Source* sources, int count, double (&sum)[Components][N],
                                       Index (&coincident)[N]) const {
    POTENTIA_UNROLL(4)
    for (int j = 0; j < count; ++j) {
      const Source s = sources[j];
      POTENTIA_SIMD
      for (int t = 0; t < N; ++t) {
        const double dx = s.x[0] - x[0][t], dy = s.x[1] - x[1][t], dz = s.x[2] - x[2][t];
        double s2 = (s.soft + soft[t]) + dx * dx + dy * dy + dz * dz;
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
          add_pair(sum, t, mass, inverse_sqrt(s2), dx, dy, dz, s.v[0] - v[0][t], s.v[1] - v[1][t], s.v[2] - v[2][t]);
        else
          add_pair(sum, t, mass, inverse_sqrt(s2), dx, dy, dz, 0.0, 0.0, 0.0);
      }
    }
  }
};

/// Floats, with positions relative to the centre of the targets' tile. For sources well away from that tile.
template <int Components, int N, int Size>
struct FarPairs {
  static constexpr bool moving = Components >= with_jerk;
  /// For the potential alone, s^2 = (a.a + soft) + (b.b + soft) - 2 a.b saves two operations of eight.
  static constexpr bool expanded = Components == with_potential;

  struct Sources {
    Packet<float, 4> place[Size];  // x, y, z and the part of s^2 that is the source's alone
    alignas(16) float mass[Size];
    Packet<float, 8> velocity[moving ? Size : 1];
  };

  float x[3][N], own[N];
  // Velocities keep their rounding errors as a second float: neighbours in space may differ widely in velocity, so no
  // one frame suits a tile.
  float v[6][N];

  KOKKOS_FORCEINLINE_FUNCTION static Packet<float, 4> relative(const Body& body, const double* centre) {
    Packet<float, 4> place;
    double own = body.soft;
    for (int c = 0; c < 3; ++c) {
      const double offset = body.x[c] - centre[c];
      place[c] = static_cast<float>(offset);
      if (expanded) own += offset * offset;
    }
    place[3] = static_cast<float>(own);
    return place;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Packet<float, 8> split_velocity(const Body& body) {
    Packet<float, 8> parts{};
    for (int c = 0; c < 3; ++c) {
      const double high = bit_cast<double>(bit_cast<std::uint64_t>(body.v[c]) & ~std::uint64_t{0x1fffffff});
      parts[c] = static_cast<float>(high);
      parts[3 + c] = static_cast<float>(body.v[c] - high);
    }
    return parts;
  }

  KOKKOS_FORCEINLINE_FUNCTION void set_target(int t, const Body& body, const double* centre) {
    const auto place = relative(body, centre);
    for (int c = 0; c < 3; ++c) x[c][t] = expanded ? -2 * place[c] : place[c];
    own[t] = place[3];
    if constexpr (moving) {
      const auto parts = split_velocity(body);
      for (int c = 0; c < 6; ++c) v[c][t] = parts[c];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void stage(const Body& body, const double* centre, double relative_mass, int j,
                                                Sources& sources) {
    sources.place[j] = relative(body, centre);
    sources.mass[j] = static_cast<float>(relative_mass);
    if constexpr (moving) sources.velocity[j] = split_velocity(body);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_source(const Sources& sources, int j, float (&sum)[Components][N]) const {
    const auto b = sources.place[j];
    const float mass = sources.mass[j];
    [[maybe_unused]] const auto w = sources.velocity[moving ? j : 0];
    if constexpr (expanded) {
      float s[N];
      POTENTIA_SIMD
      for (int t = 0; t < N; ++t) s[t] = own[t] + b[0] * x[0][t] + b[1] * x[1][t] + b[2] * x[2][t] + b[3];
      inverse_sqrt_all(s);
      POTENTIA_SIMD
      for (int t = 0; t < N; ++t) sum[0][t] += mass * s[t];
    } else {
      POTENTIA_SIMD
      for (int t = 0; t < N; ++t) {
        const float dx = b[0] - x[0][t], dy = b[1] - x[1][t], dz = b[2] - x[2][t];
        const float inverse = inverse_sqrt((b[3] + own[t]) + dx * dx + dy * dy + dz * dz);
        if constexpr (moving)
          add_pair(sum, t, mass, inverse, dx, dy, dz, (w[0] - v[0][t]) + (w[3] - v[3][t]),
                   (w[1] - v[1][t]) + (w[4] - v[4][t]), (w[2] - v[2][t]) + (w[5] - v[5][t]));
        else
          add_pair(sum, t, mass, inverse, dx, dy, dz, 0.F, 0.F, 0.F);
      }
    }
  }

  /// Sums in short runs, so that no term goes through many roundings. Massless sources must fill the last run.
  static constexpr int run = 16;
  KOKKOS_FORCEINLINE_FUNCTION void add(const Sources& sources, int count, float (&sum)[Components][N]) const {
    POTENTIA_UNROLL(1)
    for (int begin = 0; begin < count; begin += run) {
      float part[Components][N] = {};
      POTENTIA_UNROLL(16)
      for (int j = 0; j < run; ++j) add_source(sources, begin + j, part);
      for (int k = 0; k < Components; ++k) {
        POTENTIA_SIMD
        for (int t = 0; t < N; ++t) sum[k][t] += part[k][t];
      }
    }
  }
};

}  // namespace potentia::detail::gravity
