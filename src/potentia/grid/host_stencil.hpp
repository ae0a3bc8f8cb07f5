// The stencil in the vector form. It runs through a piece as one line of values, gaps included, so every neighbour is
// at a fixed distance and one loop serves all radii and cells. Loads bound its speed, so the nearest neighbours along z
// come from shuffles. Forms that kept neighbours in registers along x or y measured slower.
#pragma once

#include <potentia/grid/stencil.hpp>

namespace potentia::detail::grid {

/// Two neighbours on opposite sides, and their weight in the Laplacian. The distance counts reals.
struct NeighborPair {
  Index distance;
  double weight;
};

/// One thread's work on one piece.
template <class Real>
struct StencilLine {
  using V = Simd<Real>;
  static constexpr int width = simd_width<Real>;
  static constexpr int strip = 8;                            // vectors that are summed side by side
  static constexpr int shuffled = lesser(3, width / 2 - 1);  // the reach along z that shuffles serve

  const Real* in;
  Real* out;
  LocalPotential<Real> potential;
  const Real* is_point;  // along a row and on into the next: 1 at points, and 0 in gaps
  Real s, own_weight, z_weights[3] = {};
  Factor<V> c;
  int pairs = 0;
  Index distances[max_directions * max_radius];
  Real weights[max_directions * max_radius];

  /// Returns in^T out over the reals from `at` to `end`, which are whole rows.
  KOKKOS_FORCEINLINE_FUNCTION Bilinear<V> run(Index at, Index end, Index row) const {
    Bilinear<V> sum;
    Index in_row = 0;
    const auto run_strips = [&](auto vectors) POTENTIA_INLINE_LAMBDA {
      constexpr int count = decltype(vectors)::value;
      for (constexpr Index step = Index{count} * width; at + step <= end; at += step) {
        V h[count];
        start(at, h);
        add_pairs(at, h);
        finish(at, in_row, h, sum);
        for (in_row += step; in_row >= row;) in_row -= row;
      }
    };
    run_strips(std::integral_constant<int, strip>());
    run_strips(std::integral_constant<int, 1>());
    return sum;
  }

  /// The potential, and the terms of a point itself and of its nearest neighbours along z.
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void start(Index at, V (&h)[Count]) const {
    const Real *const own = in + at, *const real = potential.real + (at >> 1);
    V before = V::load(own - width), psi = V::load(own);
    POTENTIA_UNROLL_ON_HOST
    for (Index u = 0; u < Count; ++u) {
      const V after = V::load(own + (u + 1) * width);
      h[u] = (each_twice(V::load(real + u * width / 2)) + own_weight) * psi;
      if constexpr (shuffled >= 1) h[u] += z_weights[0] * (window<2>(psi, after) + window<width - 2>(before, psi));
      if constexpr (shuffled >= 2) h[u] += z_weights[1] * (window<4>(psi, after) + window<width - 4>(before, psi));
      if constexpr (shuffled >= 3) h[u] += z_weights[2] * (window<6>(psi, after) + window<width - 6>(before, psi));
      before = psi;
      psi = after;
    }
    if (potential.imaginary == nullptr) return;
    const Real* const imaginary = potential.imaginary + (at >> 1);
    POTENTIA_UNROLL_ON_HOST
    for (Index u = 0; u < Count; ++u)
      h[u] += each_twice(V::load(imaginary + u * width / 2)) * alternating_signs<V>() *
              swap_pairs(V::load(own + u * width));
  }

  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void add_pairs(Index at, V (&h)[Count]) const {
    for (int pair = 0; pair < pairs; ++pair) {
      const Real *const ahead = in + at + distances[pair], *const behind = in + at - distances[pair];
      const V weight = weights[pair];
      POTENTIA_UNROLL_ON_HOST
      for (Index u = 0; u < Count; ++u) h[u] += weight * (V::load(ahead + u * width) + V::load(behind + u * width));
    }
  }

  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void finish(Index at, Index in_row, const V (&h)[Count], Bilinear<V>& sum) const {
    const Real *const own = in + at, *const mask = is_point + in_row;
    Real* const to = out + at;
    const V overlap = s;
    const Factor<V> factor = c;
    POTENTIA_UNROLL_ON_HOST
    for (Index u = 0; u < Count; ++u) {
      const V psi = V::load(own + u * width);
      const V result = factor.added_to(overlap * psi, h[u]) * V::load(mask + u * width);
      result.store(to + u * width);
      sum.add(psi, result);
    }
  }
};

template <class Exec, class Real>
class HostStencil {
  using Line = StencilLine<Real>;

 public:
  HostStencil(const Exec& exec, const Layout& layout, const Laplacian& laplacian)
      : layout_(layout), centre_(laplacian.centre()) {
    std::vector<NeighborPair> pairs;
    for (const auto& [step, weight] : laplacian.directions)
      for (int k = 1; k <= laplacian.radius; ++k)
        pairs.push_back({Index{2} * k * (step[0] * layout.plane + step[1] * layout.row + step[2]),
                         weight * laplacian.coefficients[k]});
    pairs_.assign(exec, pairs);

    std::vector<Real> is_point(2 * layout.row + Line::strip * Line::width);
    for (std::size_t i = 0; i < is_point.size(); ++i) is_point[i] = Index(i) / 2 % layout.row < layout.n[2] ? 1 : 0;
    is_point_.assign(exec, is_point);
  }

  /// How many partial sums each band has.
  int pieces(int /*slots*/) const { return layout_.pieces; }

  /// Both blocks must be workspaces.
  void apply(const Exec& exec, const LocalProduct<Real>& product) const {
    const int pairs = product.kinetic != 0 && product.combination.has_h() ? static_cast<int>(pairs_.size()) : 0;
    for_each("potentia::grid::stencil", exec, Index{product.block.slots()} * layout_.pieces,
             Kernel{layout_, product, pairs_.data(), pairs, is_point_.data(), centre_});
  }

  struct Kernel {
    Layout layout;
    LocalProduct<Real> product;
    const NeighborPair* pairs;
    int pair_count;
    const Real* is_point;
    double centre;

    KOKKOS_FUNCTION void operator()(Index item) const {
      const auto slot = static_cast<int>(item / layout.pieces);
      if (product.block.skips(slot)) return;
      Line line{product.in[slot].data,
                product.out[slot].data,
                product.potential,
                is_point,
                static_cast<Real>(product.combination.s),
                static_cast<Real>(-product.kinetic * centre),
                {},
                Factor<Simd<Real>>(product.combination.c),
                0,
                {},
                {}};
      for (int i = 0; i < pair_count; ++i) {
        const auto weight = static_cast<Real>(-product.kinetic * pairs[i].weight);
        const Index points = pairs[i].distance / 2;
        if (points >= 1 && points <= Line::shuffled) {
          line.z_weights[points - 1] += weight;
        } else {
          line.distances[line.pairs] = pairs[i].distance;
          line.weights[line.pairs++] = weight;
        }
      }

      const Piece piece = layout.piece(static_cast<int>(item % layout.pieces));
      const Index first = 2 * layout.first_of(piece), row = 2 * layout.row;
      const auto sum = line.run(first, first + piece.rows * row, row);
      if (product.partials == nullptr) return;
      product.partials[2 * item] = sum.real();
      product.partials[2 * item + 1] = sum.imag();
    }
  };

 private:
  Layout layout_;
  double centre_;
  Buffer<Exec, NeighborPair> pairs_{"potentia::grid::stencil"};
  Buffer<Exec, Real> is_point_{"potentia::grid::stencil"};
};

}  // namespace potentia::detail::grid
