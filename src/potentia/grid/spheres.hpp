// Holds the atoms' projectors and matrices, and adds their part to a product.
#pragma once

#include <potentia/grid/domain.hpp>
#include <potentia/grid/sphere_kernels.hpp>

namespace potentia::detail::grid {

/// Also finds the lowest row with an element that is not finite, or differs from its mirror image.
struct CopyMatrices {
  Array<const double***> from;
  double* to;

  KOKKOS_FUNCTION void operator()(Index row, FirstRow& bad) const {
    const Index width = length(from, 1), atom = row / width, i = row % width;
    double size = 0;
    for (Index j = 0; j < width; ++j) size += fabs(from(atom, i, j)) + fabs(from(atom, j, j));
    for (Index j = 0; j < width; ++j) {
      to[row * width + j] = from(atom, i, j);
      if (!is_finite(size) || !(fabs(from(atom, i, j) - from(atom, j, i)) <= 1e-10 * size)) bad.note(row);
    }
  }
};

template <class Exec>
class Spheres {
 public:
  explicit Spheres(double point_volume) : point_volume_(point_volume) {}

  void set(const Exec& exec, const std::vector<ProjectorSphere>& spheres, const DomainBox& box) {
    const SpherePlan plan = plan_spheres(spheres, box, GroupPart<Exec>::width);
    atoms_ = width_ = 0;  // in case an allocation fails
    first_row_.assign(exec, plan.first_row);
    atom_of_row_.assign(exec, plan.atom_of_row);
    first_patch_.assign(exec, plan.first_patch);
    patches_.assign(exec, plan.patches);
    points_.assign(exec, plan.points);
    values_.assign(exec, plan.values);
    touched_.assign(exec, plan.touched);
    first_contribution_.assign(exec, plan.first_contribution);
    contributions_.assign(exec, plan.contributions);
    const Index atoms = first_row_.size() - 1;
    matrices_.fill(exec, 2 * atoms * plan.width * plan.width, 0);
    wait_for(exec);
    atoms_ = atoms;
    width_ = plan.width;
  }

  /// A refusal leaves the matrices as they were.
  void set_matrices(const Exec& exec, const Array<const double***>& dh, const Array<const double***>& d_overlap) {
    const Index size = matrices_.size() / 2;
    double* const room = new_matrices_.resize(exec, 2 * size).data();
    const auto copy = [&](const char* name, const Array<const double***>& from, double* to) {
      require_shape("GridHamiltonian::set_matrices", name, from, {atoms_, width_, width_});
      const auto bad = reduce<FirstRow>("potentia::grid::matrices", exec, atoms_ * width_, CopyMatrices{from, to});
      if (bad.found())
        fail("potentia::GridHamiltonian::set_matrices: ", name, " of atom ", bad.row / width_,
             " is not finite and symmetric");
    };
    copy("dH", dh, room);
    copy("dO", d_overlap, room + size);
    std::swap(matrices_, new_matrices_);
  }

  /// How many partial sums each band has.
  int pieces() const { return width_ > 0 ? static_cast<int>(patches_.size()) * group_width : 0; }

  /// out += |p> (s dO + c dH) <p|in>. `partials` is as for the stencil.
  template <class Real>
  void add(const Exec& exec, Domain<Exec>& domain, const Vec3& k, const LocalProduct<Real>& product, double* partials) {
    if (width_ == 0) return;
    const Index slots = product.block.slots(), patches = patches_.size(), rows = atom_of_row_.size();
    const SphereData data{product.block,
                          int(patches),
                          int(rows),
                          int(width_),
                          {k[0], k[1], k[2]},
                          point_volume_,
                          patches_.data(),
                          points_.data(),
                          values_.data(),
                          first_row_.data(),
                          atom_of_row_.data(),
                          first_patch_.data(),
                          matrices_.data(),
                          matrices_.data() + matrices_.size() / 2,
                          patch_sums_.resize(exec, slots * patches).data(),
                          projections_.resize(exec, 2 * slots * rows).data(),
                          coefficients_.resize(exec, slots * patches).data()};
    const auto [s, c] = product.combination;
    using Sum = SumPatches<Exec, Real>;
    using Add = AddPatches<Exec, Real>;

    for_each_by_warp("potentia::grid::project", exec, ceil_div(slots, Sum::slots_at_once) * patches,
                     Sum{data, product.in});
    for_each("potentia::grid::join_patches", exec, slots * rows, JoinPatches{data});
    domain.sum(exec, data.projections, 2 * slots * rows);
    for_each("potentia::grid::coefficients", exec, slots * patches * group_width,
             FindCoefficients{data, s, {c.real(), c.imag()}, partials});
    for_each(
        "potentia::grid::add_projectors", exec,
        ceil_div(slots, Add::slots_at_once) * ceil_div(touched_.size(), Add::run),
        Add{data, product.out, touched_.size(), touched_.data(), first_contribution_.data(), contributions_.data()});
  }

 private:
  static constexpr const char* label = "potentia::grid::spheres";
  double point_volume_;
  Index atoms_ = 0, width_ = 0;
  Buffer<Exec, int> first_row_{label}, atom_of_row_{label}, first_patch_{label};
  Buffer<Exec, Patch> patches_{label};
  Buffer<Exec, Coordinates> points_{label}, touched_{label};
  Buffer<Exec, Index> first_contribution_{label};
  Buffer<Exec, Contribution> contributions_{label};
  Buffer<Exec, double> values_{label}, matrices_{label}, new_matrices_{label}, projections_{label};
  Buffer<Exec, GroupOfComplex> patch_sums_{label}, coefficients_{label};
};

}  // namespace potentia::detail::grid
