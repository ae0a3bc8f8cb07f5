// Spline integrals as dot products.
//
// With the moments M_k = integral of t^k r^m over a segment, the integral of f g r^m is the sum over segments and p of
// (sum over q of M_{p+q} f_q) g_p. The bracket is f "folded"; the kernels hold folded rows and stream the other side.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/core/simd.hpp>

namespace potentia::detail::radial {

/// Coefficients without gaps, [function][4][point].
struct Cubics {
  Span<const double> values;
  Index points;
  KOKKOS_FORCEINLINE_FUNCTION const double* row(Index function, int p) const {
    return values.data() + (4 * function + p) * points;
  }
};

/// Row `function` is that function, folded.
struct FoldedFunctions {
  Span<const double> moments;  // [7][point], zero at the last point
  Cubics f;

  struct Row {
    const double* moments;
    const double* f;
    Index points;
    KOKKOS_FORCEINLINE_FUNCTION double operator()(int p, Index i) const {
      const double* m = moments + p * points + i;
      return m[0] * f[i] + m[points] * f[points + i] + m[2 * points] * f[2 * points + i] +
             m[3 * points] * f[3 * points + i];
    }
    KOKKOS_FORCEINLINE_FUNCTION void get(Index i, double& a, double& b, double& c, double& d) const {
      a = (*this)(0, i), b = (*this)(1, i), c = (*this)(2, i), d = (*this)(3, i);
    }
  };
  KOKKOS_FORCEINLINE_FUNCTION Row row(Index function) const { return {moments.data(), f.row(function, 0), f.points}; }
};

/// The row of a pair (i, j) is what multiplies V's coefficients in <u_i | u_j V cut after t^3>.
struct FoldedProducts {
  FoldedFunctions u;
  Span<const Packet<int, 2>> pairs;

  struct Row {
    FoldedFunctions::Row left;
    const double* right;
    KOKKOS_FORCEINLINE_FUNCTION void get(Index i, double& a, double& b, double& c, double& d) const {
      const double f0 = left(0, i), f1 = left(1, i), f2 = left(2, i), f3 = left(3, i);
      const Index n = left.points;
      const double u0 = right[i], u1 = right[n + i], u2 = right[2 * n + i], u3 = right[3 * n + i];
      a = f0 * u0 + f1 * u1 + f2 * u2 + f3 * u3;
      b = f1 * u0 + f2 * u1 + f3 * u2;
      c = f2 * u0 + f3 * u1;
      d = f3 * u0;
    }
  };
  KOKKOS_FORCEINLINE_FUNCTION Row row(Index pair) const { return {u.row(pairs(pair)[0]), u.f.row(pairs(pair)[1], 0)}; }
};

/// How a device cuts the grid into blocks, and a block over vector lanes. All the streamed functions' parts in one
/// block should fit the last-level cache, since the teams of a block run together.
template <class Exec>
struct RadialBlock {
  static constexpr int points = 128;
  static constexpr int lanes = warp_size<Exec>;
  static constexpr int threads = 4;
  static constexpr int per_lane = points / lanes;
};

/// Writes the folded rows out, for a matrix product.
template <class Exec, class Rows>
struct StoreFolded {
  static constexpr int run = vector_form<Exec> ? 1024 : 1;
  Rows rows;
  Span<double> folded;
  Index points;

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index runs = ceil_div(points, run);
    const Index begin = flat % runs * run;
    const Index n = points;
    const auto row = rows.row(flat / runs);
    double* to = folded.data() + 4 * n * (flat / runs);
    if constexpr (vector_form<Exec>) {
      const Index end = lesser(begin + run, n);
      POTENTIA_SIMD
      for (Index i = begin; i < end; ++i) row.get(i, to[i], to[n + i], to[2 * n + i], to[3 * n + i]);
    } else {
      row.get(begin, to[begin], to[n + begin], to[2 * n + begin], to[3 * n + begin]);
    }
  }
};

/// List entries [begin, end) that share one held row.
struct PairGroup {
  int held, begin, end;
};

/// On a device, a thread of a team folds one block of one row, and reduces its product with each partner over the
/// vector lanes.
template <class Exec, class Rows>
struct BlockProducts {
  using Block = RadialBlock<Exec>;
  Rows rows;
  Cubics streamed;
  Span<const PairGroup> groups;
  Span<const int> partners;  // per entry
  Span<double> partial;      // [block][entry]

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Index teams_per_block = ceil_div(length(groups), Block::threads);
    const Index block = team.league_rank() / teams_per_block;
    const Index index = team.league_rank() % teams_per_block * Block::threads + team.team_rank();
    if (index >= length(groups)) return;
    const PairGroup group = groups(index);
    const Index n = streamed.points;
    const Index begin = block * Block::points;
    const int count = static_cast<int>(lesser<Index>(Block::points, n - 1 - begin));
    // The loops have a fixed length, which keeps `held` in registers, and test each point instead.
    constexpr int steps = Block::per_lane;
    const auto lanes = Kokkos::ThreadVectorRange(team, Block::lanes);

    double held[4][Block::per_lane];
    const auto row = rows.row(group.held);
    Kokkos::parallel_for(lanes, [&](int lane) {
      POTENTIA_SIMD
      for (int k = 0; k < steps; ++k) {
        const int i = k * Block::lanes + lane;
        if (i < count) row.get(begin + i, held[0][k], held[1][k], held[2][k], held[3][k]);
      }
    });

    for (int entry = group.begin; entry < group.end; ++entry) {
      const double* g = streamed.row(partners(entry), 0) + begin;
      double dot = 0;
      Kokkos::parallel_reduce(
          lanes,
          [&](int lane, double& total) {
            POTENTIA_UNROLL(4)
            for (int k = 0; k < steps; ++k)
              if (const Index i = k * Block::lanes + lane; i < count)
                total += (held[0][k] * g[i] + held[1][k] * g[n + i]) +
                         (held[2][k] * g[2 * n + i] + held[3][k] * g[3 * n + i]);
          },
          dot);
      Kokkos::single(Kokkos::PerThread(team), [&] { partial(block * length(partners) + entry) = dot; });
    }
  }
};

/// Adds up each entry's blocks, and puts the sum where the caller listed it.
struct SumBlocks {
  Span<const double> partial;
  Span<const int> places;
  Array<double*> result;

  KOKKOS_FUNCTION void operator()(Index entry) const {
    double sum = 0;
    for (Index i = entry; i < length(partial); i += length(places)) sum += partial(i);
    result(places(entry)) = sum;
  }
};

struct PickProducts {
  Span<const double> products;
  Span<const Index> offsets;
  Array<double*> result;
  KOKKOS_FUNCTION void operator()(Index entry) const { result(entry) = products(offsets(entry)); }
};

/// Copies products[held][streamed] to the caller's result[f][g].
struct CopyProducts {
  Span<const double> products;
  Index f_stride, g_stride;
  Array<double**> result;
  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index f = flat / length(result, 1);
    const Index g = flat % length(result, 1);
    result(f, g) = products(f * f_stride + g * g_stride);
  }
};

struct PackCubics {
  Array<const double***> from;
  Span<double> to;
  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index row = flat / length(from, 2);
    to(flat) = from(row / 4, row % 4, flat % length(from, 2));
  }
};

}  // namespace potentia::detail::radial
