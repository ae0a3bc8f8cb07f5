// The stencil in the vector form. It runs through a piece as one line of values, gaps included, so every neighbour is
// at a fixed distance and one loop serves all radii and cells. Loads bound its speed. Forms that kept neighbours in
// registers along x or y measured slower.
#pragma once

#include <potentia/grid/stencil.hpp>

namespace potentia::detail::grid {

template <class Exec, class Real>
class HostStencil {
  using V = Simd<Real>;
  static constexpr Index width = simd_width<Real>;
  static constexpr int strip = 8;  // vectors that are summed side by side

 public:
  HostStencil(const Exec& exec, const Layout& layout, const Laplacian& laplacian)
      : layout_(layout), centre_(laplacian.centre()) {
    std::vector<Pair> pairs;
    for (const auto& [step, weight] : laplacian.directions)
      for (int k = 1; k <= laplacian.radius; ++k)
        pairs.push_back({Index{2} * k * (step[0] * layout.plane + step[1] * layout.row + step[2]),
                         weight * laplacian.coefficients[k]});
    pairs_.assign(exec, pairs);

    std::vector<Real> is_point(2 * layout.row + strip * width);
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

  /// Two neighbours on opposite sides, and their weight in the Laplacian.
  struct Pair {
    Index distance;
    double weight;
  };

  struct Kernel {
    Layout layout;
    LocalProduct<Real> product;
    const Pair* pairs;
    int pair_count;
    const Real* is_point;  // along a row and on into the next: 1 at points, and 0 in gaps
    double centre;

    KOKKOS_FUNCTION void operator()(Index item) const {
      const auto slot = static_cast<int>(item / layout.pieces);
      const Block& block = product.block;
      if (block.skips(slot)) return;
      const Piece piece = layout.piece(static_cast<int>(item % layout.pieces));

      const Real* const in = product.in[slot].data;
      const Real* const left = product.in[block.left_of(block.band(slot))].data;
      Real* const out = product.out[slot].data;
      const LocalPotential<Real> potential = product.potential;
      const V s = static_cast<Real>(product.combination.s), own_weight = static_cast<Real>(-product.kinetic * centre);
      const Factor<V> c(product.combination.c);
      Real weights[max_directions * max_radius];
      for (int i = 0; i < pair_count; ++i) weights[i] = static_cast<Real>(-product.kinetic * pairs[i].weight);

      Bilinear<V> sum;
      const Index row = 2 * layout.row;
      Index at = 2 * layout.first_of(piece), in_row = 0;
      const Index end = at + piece.rows * row;
      const auto run_strips = [&](auto vectors) POTENTIA_INLINE_LAMBDA {
        constexpr Index count = decltype(vectors)::value;
        for (; at + count * width <= end; at += count * width) {
          V h[count];
          POTENTIA_UNROLL_ON_HOST
          for (Index u = 0, i = at; u < count; ++u, i += width)
            h[u] = (each_twice(V::load(potential.real + i / 2)) + own_weight) * V::load(in + i);
          if (potential.imaginary != nullptr) {
            POTENTIA_UNROLL_ON_HOST
            for (Index u = 0, i = at; u < count; ++u, i += width)
              h[u] += each_twice(V::load(potential.imaginary + i / 2)) * alternating_signs<V>() *
                      swap_pairs(V::load(in + i));
          }
          for (int pair = 0; pair < pair_count; ++pair) {
            const Real *ahead = in + at + pairs[pair].distance, *behind = in + at - pairs[pair].distance;
            const V weight = weights[pair];
            POTENTIA_UNROLL_ON_HOST
            for (Index u = 0; u < count; ++u)
              h[u] += weight * (V::load(ahead + u * width) + V::load(behind + u * width));
          }
          POTENTIA_UNROLL_ON_HOST
          for (Index u = 0, i = at; u < count; ++u, i += width) {
            const V result = c.added_to(s * V::load(in + i), h[u]) * V::load(is_point + in_row + u * width);
            result.store(out + i);
            sum.add(result, V::load(left + i));
          }
          for (in_row += count * width; in_row >= row;) in_row -= row;
        }
      };
      run_strips(std::integral_constant<int, strip>());
      run_strips(std::integral_constant<int, 1>());

      if (product.partials == nullptr || block.is_transposed(slot)) return;
      product.partials[2 * item] = sum.real();
      product.partials[2 * item + 1] = sum.imag();
    }
  };

 private:
  Layout layout_;
  double centre_;
  Buffer<Exec, Pair> pairs_{"potentia::grid::stencil"};
  Buffer<Exec, Real> is_point_{"potentia::grid::stencil"};
};

}  // namespace potentia::detail::grid
