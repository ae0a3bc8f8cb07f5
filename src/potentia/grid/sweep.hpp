// Passes over a block of bands, with sums in a fixed order. A pass is written once for both forms.
#pragma once

#include <potentia/core/warp.hpp>
#include <potentia/grid/layout.hpp>

namespace potentia::detail::grid {

/// One thread's share of a piece.
template <class Exec>
struct Share {
  static constexpr int threads = vector_form<Exec> ? 1 : 256;
  const Layout& layout;
  Piece piece;
  int rank;

  /// Calls visit(x, y, z) for each point.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_point(const Visit& visit) const {
    const int nz = layout.n[2];
    if constexpr (vector_form<Exec>) {
      for (int y = piece.first_row; y < piece.first_row + piece.rows; ++y)
        for (int z = 0; z < nz; ++z) visit(piece.x, y, z);
    } else {
      for (int i = rank; i < piece.rows * nz; i += threads) visit(piece.x, piece.first_row + i / nz, i % nz);
    }
  }

  /// Calls visit(place) for each vector V of a workspace's rows, gaps included. The place counts reals.
  template <class V, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_vector(const Visit& visit) const {
    constexpr Index width = sizeof(V) / sizeof(LaneOf<V>);
    const Index first = 2 * layout.first_of(piece), end = first + 2 * layout.row * piece.rows;
    for (Index place = first + rank * width; place < end; place += threads * width) visit(place);
  }
};

/// A team's scratch for adding up N values of each thread.
template <class Exec, int Threads, int N>
struct TeamTotals {
  static constexpr int warps = Threads / warp_size<Exec>;
  double of_warp[warps][N];

  KOKKOS_FORCEINLINE_FUNCTION void write(const Team<Exec>& team, const Sums<double, N>& own, double* to) {
    const Warp<Exec> warp(team);
    const int rank = team.team_rank();
    POTENTIA_UNROLL_ALL
    for (int k = 0; k < N; ++k) {
      const double sum = warp.sum(own[k]);
      if (warp.lane() == 0) of_warp[rank / warp.size][k] = sum;
    }
    team.team_barrier();
    if (rank >= N) return;
    double total = 0;
    for (int w = 0; w < warps; ++w) total += of_warp[w][rank];
    to[rank] = total;
  }
};

/// Runs kernel(slot, share) on every piece. A kernel with `sums` above 0 returns that many, and they go into
/// partials[slot][piece][sum].
template <class Exec, class Kernel>
struct Sweep {
  static constexpr int sums = Kernel::sums;
  using Own = Sums<double, greater(sums, 1)>;
  using Totals = TeamTotals<Exec, Share<Exec>::threads, greater(sums, 1)>;
  Layout layout;
  Block block;
  Kernel kernel;
  double* partials;

  template <class Keep>
  KOKKOS_FORCEINLINE_FUNCTION void run(int item, int rank, [[maybe_unused]] const Keep& keep) const {
    const int slot = item / layout.pieces;
    if (block.skips(slot)) return;
    const Share<Exec> share{layout, layout.piece(item % layout.pieces), rank};
    if constexpr (sums > 0)
      keep(kernel(slot, share), partials + Index{item} * sums);
    else
      kernel(slot, share);
  }

  KOKKOS_FUNCTION void operator()(Index item) const {
    run(static_cast<int>(item), 0, [](const Own& own, double* to) {
      for (int k = 0; k < sums; ++k) to[k] = own[k];
    });
  }
  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    run(team.league_rank(), team.team_rank(),
        [&](const Own& own, double* to) { team_scratch<Totals>(team).write(team, own, to); });
  }
};

/// `Resident` is as for for_each_team().
template <int Resident = 4, class Exec, class Kernel>
void sweep(const char* label, const Exec& exec, const Layout& layout, const Block& block, const Kernel& kernel,
           double* partials = nullptr) {
  using Pass = Sweep<Exec, Kernel>;
  const Pass pass{layout, block, kernel, partials};
  const Index items = Index{block.slots()} * layout.pieces;
  if constexpr (vector_form<Exec>)
    for_each(label, exec, items, pass);
  else
    for_each_team<Share<Exec>::threads, 1, Resident>(label, exec, items, pass,
                                                     Pass::sums > 0 ? scratch_bytes<typename Pass::Totals> : 0);
}

/// Runs work(item, warp) with one warp for each item. Neighbouring items share a team, and so a cache.
template <class Exec, class Work>
struct ByWarps {
  static constexpr int warps = vector_form<Exec> ? 1 : 4;
  Index items;
  Work work;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Index item = Index{team.league_rank()} * warps + team.team_rank() / warp_size<Exec>;
    if (item < items) work(item, Warp<Exec>(team));
  }
};

template <class Exec, class Work>
void for_each_by_warp(const char* label, const Exec& exec, Index items, const Work& work) {
  using Kernel = ByWarps<Exec, Work>;
  for_each_team<Kernel::warps * warp_size<Exec>, 1, 2>(label, exec, ceil_div(items, Kernel::warps),
                                                       Kernel{items, work});
}

}  // namespace potentia::detail::grid
