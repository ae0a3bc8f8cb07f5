// s S + c H on a block of bands: ghosts, the stencil with the potential, and the projectors.
#pragma once

#include <potentia/grid/device_stencil.hpp>
#include <potentia/grid/host_stencil.hpp>
#include <potentia/grid/potential.hpp>
#include <potentia/grid/spheres.hpp>

namespace potentia::detail::grid {

/// Partial sums, [band][piece][value], that a kernel has left to be added up.
struct Partials {
  const double* data = nullptr;
  int pieces = 0;
};

/// Those of in^T out.
struct ProductSums {
  Partials local, spheres;
};

template <class Exec>
class Operator {
  struct HostStencils : std::tuple<HostStencil<Exec, float>, HostStencil<Exec, double>> {
    HostStencils(const Exec& exec, const Layout& layout, const Laplacian& laplacian)
        : HostStencils::tuple({exec, layout, laplacian}, {exec, layout, laplacian}) {}
  };

 public:
  Laplacian laplacian;
  Domain<Exec> domain;
  Layout layout;
  Potential<Exec> potential;
  Spheres<Exec> spheres;
  Vec3 k{};
  double kinetic = 0.5;

  Operator(const Exec& exec, const RealSpaceGrid& grid, const GridDomain& part)
      : laplacian(grid),
        domain(grid, part),
        layout(domain.shape(), domain.has_ghosts(), grid.radius, vector_form<Exec>),
        potential(exec, layout, {{}, grid.grid_vectors, part.begin}),
        spheres(std::abs(determinant(grid.grid_vectors))),
        stencils_(exec, layout, laplacian) {}

  /// Whether all Bloch phases are real, so that the operator is symmetric.
  bool is_symmetric() const {
    for (int c = 0; c < 3; ++c)
      if (domain.periodic()[c] && 2 * k[c] != std::round(2 * k[c])) return false;
    return true;
  }

  /// How many bands to take at once, if each needs that many bytes for a point. It is the same on all domains.
  /// A host's block should stay in the cache, and a device's only has to fill it.
  int block_size(const Exec& exec, Index bands, double bytes_per_point) const {
    // Domains may differ in their numbers of threads. Their larger blocks save messages.
    const double room = !on_host<Exec> ? 4e9 : (domain.is_divided() ? 12e6 : 3e6 * exec.concurrency());
    const double most = std::clamp(room / (bytes_per_point * domain.mean_points()), 1.0, 1024.0);
    return static_cast<int>(ceil_div(bands, ceil_div(bands, static_cast<Index>(most))));
  }

  /// For workspaces. It fills the input's ghosts. A two-sided block gets no sums.
  template <class Real>
  ProductSums apply_and_sum(const Exec& exec, const Combination& combination, const Bands<Real>& in,
                            const Bands<Real>& out, const Block& block) {
    const int local = stencil<Real>().pieces(block.slots());
    double *partials = nullptr, *of_spheres = nullptr;
    if (!block.is_two_sided) {
      partials = partials_.resize(exec, Index{2} * block.bands * (local + spheres.pieces())).data();
      of_spheres = partials + Index{2} * block.bands * local;
    }
    if (needs_ghosts(combination)) domain.fill_ghosts(exec, in, block, k);
    multiply<Real>(exec, {in.as_const(), out, block, combination, {}, kinetic, partials}, of_spheres);
    return {{partials, local}, {of_spheres, spheres.pieces()}};
  }

  /// For the caller's bands. The vector form copies them through workspaces, which stay in the cache.
  void apply(const Exec& exec, const Combination& combination, const Bands<const double>& in, const Bands<double>& out,
             Index slots) {
    const bool is_direct = can_reach(out);
    const int size = block_size(exec, slots, 32);
    for (Index first = 0; first < slots; first += size) {
      const Block block{static_cast<int>(lesser<Index>(size, slots - first))};
      const Bands<double> to = is_direct ? out.from(first) : result_.get(exec, layout, size);
      apply_to_block(exec, combination, in.from(first), to, block);
      if (!is_direct) copy_box(exec, to.as_const(), out.from(first), domain.shape(), block);
    }
  }

  /// From the caller's bands into a workspace, or into bands that the stencil can reach.
  void apply_to_block(const Exec& exec, const Combination& combination, Bands<const double> in,
                      const Bands<double>& out, const Block& block) {
    if (needs_ghosts(combination) || !can_reach(in) || in.data == out.data) {
      const Bands<double> copy = input_.get(exec, layout, block.slots());
      copy_box(exec, in, copy, domain.shape(), block);
      if (needs_ghosts(combination)) domain.fill_ghosts(exec, copy, block, k);
      in = copy.as_const();
    }
    multiply<double>(exec, {in, out, block, combination, {}, kinetic, nullptr}, nullptr);
  }

 private:
  bool needs_ghosts(const Combination& combination) const {
    return layout.has_ghosts() && combination.has_h() && kinetic != 0;
  }

  template <class Real>
  bool can_reach([[maybe_unused]] const Bands<Real>& bands) const {
    if constexpr (vector_form<Exec>)
      return false;
    else
      return stencils_.can_reach(bands);
  }

  template <class Real>
  const auto& stencil() const {
    if constexpr (vector_form<Exec>)
      return std::get<HostStencil<Exec, Real>>(stencils_);
    else
      return stencils_;
  }

  template <class Real>
  void multiply(const Exec& exec, LocalProduct<Real> product, double* sphere_partials) {
    product.potential = potential.template get<Real>(exec);
    stencil<Real>().apply(exec, product);
    spheres.add(exec, domain, k, product, sphere_partials);
  }

  std::conditional_t<vector_form<Exec>, HostStencils, DeviceStencil<Exec>> stencils_;
  Workspace<Exec, double> input_{"potentia::grid::input"}, result_{"potentia::grid::result"};
  Buffer<Exec, double> partials_{"potentia::grid::partials"};
};

}  // namespace potentia::detail::grid
