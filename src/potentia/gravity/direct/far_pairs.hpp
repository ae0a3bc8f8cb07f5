// The inner loop in float: a thread's targets against one tile of sources in scratch.
#pragma once

#include <potentia/gravity/bodies.hpp>

namespace potentia::detail::gravity {

/// Floats, with positions relative to the centre of the targets' tile. For sources well away from that tile,
/// and beyond the reach of a law that has one.
template <class Law, int Components, int N, int Size>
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
    double own = Law::has_reach ? 0 : body.soft;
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
    POTENTIA_SIMD
    for (int t = 0; t < N; ++t) {
      if constexpr (expanded) {
        sum[0][t] += mass * inverse_sqrt(own[t] + b[0] * x[0][t] + b[1] * x[1][t] + b[2] * x[2][t] + b[3]);
      } else {
        const float dx = b[0] - x[0][t], dy = b[1] - x[1][t], dz = b[2] - x[2][t];
        const float s2 = Plummer::s2(b[3], own[t], dx, dy, dz);
        if constexpr (moving)
          add_pair<Plummer>(sum, t, mass, s2, dx, dy, dz, (w[0] - v[0][t]) + (w[3] - v[3][t]),
                            (w[1] - v[1][t]) + (w[4] - v[4][t]), (w[2] - v[2][t]) + (w[5] - v[5][t]));
        else
          add_pair<Plummer>(sum, t, mass, s2, dx, dy, dz);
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
