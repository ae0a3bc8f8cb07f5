// The textbook loop for acceleration and jerk, as a peer: a thread per target, and all sources through scratch.
#pragma once

#include "harness.hpp"

namespace potentia::bench {

template <class Real>
struct PlainTiled {
  static constexpr int threads = detail::on_host<Exec> ? 1 : 128;
  static constexpr int tile = 128;
  using Tile = detail::Packet<Real, 8>[tile];
  RowMajor<Exec, double, 1> mass;
  RowMajor<Exec, double, 2> x, v, acceleration, jerk;
  RowMajor<Exec, int, 1> targets;

  KOKKOS_FUNCTION detail::Packet<Real, 8> load(Index i) const {
    return {
        {Real(x(i, 0)), Real(x(i, 1)), Real(x(i, 2)), Real(v(i, 0)), Real(v(i, 1)), Real(v(i, 2)), Real(mass(i)), 0}};
  }

  KOKKOS_FUNCTION void operator()(const detail::Team<Exec>& team) const {
    auto& sources = detail::team_scratch<Tile>(team);
    const Index target = Index{team.league_rank()} * threads + team.team_rank();
    const auto own = load(targets(detail::lesser(target, detail::length(targets) - 1)));
    double total[6] = {};
    for (Index begin = 0; begin < detail::length(mass); begin += tile) {
      for (int j = team.team_rank(); j < tile; j += threads) sources[j] = load(begin + j);
      team.team_barrier();
      Real sum[6] = {};
      POTENTIA_UNROLL(8)
      for (const auto& source : sources) {
        Real d[6];
        for (int c = 0; c < 6; ++c) d[c] = source[c] - own[c];
        const Real r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
#if POTENTIA_DEVICE_CODE
        const Real inverse = r2 > 0 ? rsqrt(r2) : 0;
#else
        const Real inverse = r2 > 0 ? 1 / std::sqrt(r2) : 0;
#endif
        const Real mass_over_r3 = source[6] * inverse * (inverse * inverse);
        const Real rate = -3 * (inverse * inverse) * (d[0] * d[3] + d[1] * d[4] + d[2] * d[5]);
        for (int c = 0; c < 3; ++c)
          sum[c] += mass_over_r3 * d[c], sum[3 + c] += mass_over_r3 * (d[3 + c] + rate * d[c]);
      }
      for (int c = 0; c < 6; ++c) total[c] += sum[c];
      team.team_barrier();
    }
    if (target >= detail::length(targets)) return;
    for (int c = 0; c < 3; ++c) acceleration(target, c) = total[c], jerk(target, c) = total[3 + c];
  }

  /// The number of sources must be a multiple of the tile.
  void run() const {
    detail::for_each_team<threads>("plain_tiled", Exec(), detail::ceil_div(detail::length(targets), threads), *this,
                                   detail::scratch_bytes<Tile>);
  }
};

}  // namespace potentia::bench
