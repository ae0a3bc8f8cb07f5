// Launches the stencil in the lane form.
#pragma once

#include <potentia/grid/marching_stencil.hpp>

namespace potentia::detail::grid {

template <class Exec>
class DeviceStencil {
 public:
  DeviceStencil(const Exec& exec, const Layout& layout, const Laplacian& laplacian)
      : layout_(layout), laplacian_(laplacian), wanted_teams_(on_host<Exec> ? 4 : 6 * multiprocessors(exec)) {
    std::vector<Diagonal> diagonals;
    for (const auto& [step, weight] : laplacian.directions) {
      if (std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]) == 1)
        axis_weights_[step[1] + 2 * step[2]] = weight;
      else
        diagonals.push_back({{step[0], step[1], step[2]}, weight});
    }
    diagonals_.assign(exec, diagonals);
  }

  /// How many partial sums each band has.
  int pieces(int slots) const {
    int teams = 0;
    with_shape([&](auto shape) { teams = tiling(shape, slots).teams(); });
    return teams;
  }

  /// Whether the kernel can count the places in one of their planes.
  template <class Real>
  bool can_reach(const Bands<Real>& bands) const {
    return bands.place(0, layout_.n[1] + Tile<1>::height, layout_.n[2] + Tile<1>::width) < INT32_MAX;
  }

  /// The input must be a workspace if the product needs ghosts.
  void apply(const Exec& exec, LocalProduct<double> product) const {
    const auto [s, c] = product.combination;
    const bool has_h = product.combination.has_h();
    if (!has_h) product.kinetic = 0;
    with_shape([&, s = s, c = c](auto shape) {
      using Shape = decltype(shape);
      using Kernel = MarchingStencil<Exec, Shape>;
      const Complex outer = has_h ? c : Complex(1), own = Complex(s) / outer - product.kinetic * laplacian_.centre();
      const Span<const Diagonal> diagonals(diagonals_.data(), product.kinetic != 0 ? diagonals_.size() : 0);
      Kernel kernel{layout_,
                    tiling(shape, product.block.slots()),
                    product,
                    {},
                    {},
                    {},
                    diagonals,
                    {own.real(), own.imag()},
                    has_h ? 1.0 : 0.0,
                    {outer.real(), outer.imag()}};
      for (int axis = 0; axis < 3; ++axis) {
        kernel.reach[axis] = product.kinetic != 0 ? layout_.ghosts[axis] : 0;
        for (int k = 0; k < Shape::radius; ++k) {
          kernel.coefficients[k] = -product.kinetic * laplacian_.coefficients[k + 1];
          kernel.weight[axis][k] = axis_weights_[axis] * kernel.coefficients[k];
        }
      }
      for_each_team<Shape::threads, 1, Shape::resident>("potentia::grid::stencil", exec,
                                                        Index{product.block.slots()} * kernel.tiling.teams(), kernel,
                                                        scratch_bytes<typename Kernel::Scratch>);
    });
  }

 private:
  template <int Radius = 1, class Use>
  void with_shape(const Use& use) const {
    if (laplacian_.radius == Radius) use(Tile<Radius>());
    if constexpr (Radius < max_radius) with_shape<Radius + 1>(use);
  }

  /// x is cut only as far as is needed to fill the device, since each cut reads 2 radius planes again.
  template <class Shape>
  Tiling tiling(Shape /*shape*/, int slots) const {
    const int* const n = layout_.n;
    const Index high = ceil_div(n[1], Shape::height), wide = ceil_div(n[2], Shape::width);
    const Index planes =
        greater(ceil_div(n[0], ceil_div(wanted_teams_, slots * high * wide)), Index{2} * Shape::radius);
    return {{int(ceil_div(n[0], planes)), int(high), int(wide)}, int(planes)};
  }

  Layout layout_;
  Laplacian laplacian_;
  Index wanted_teams_;
  double axis_weights_[3] = {};
  Buffer<Exec, Diagonal> diagonals_{"potentia::grid::stencil"};
};

}  // namespace potentia::detail::grid
