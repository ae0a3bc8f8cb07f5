// GridHamiltonian checks its arguments, and hands them to the operator and the solver.
#include <potentia/grid.hpp>

#include <potentia/grid/solver.hpp>

namespace potentia {
namespace detail::grid {

template <class Exec>
struct State {
  Operator<Exec> a;
  Solver<Exec> solver{a};

  State(const Exec& exec, const RealSpaceGrid& grid, const GridDomain& domain) : a(exec, grid, domain) {}

  template <class First, class Second>
  void require_bands(const char* function, const char* first_name, const First& first, const char* second_name,
                     const Second& second) const {
    const int* const n = a.layout.n;
    require_shape(function, first_name, first, {length(first), n[0], n[1], n[2]});
    require_shape(function, second_name, second, {length(first), n[0], n[1], n[2]});
  }

  void apply(const char* function, const Exec& exec, const Combination& combination,
             const EitherArray<const Complex****, const double****>& psi,
             const EitherArray<Complex****, double****>& out) {
    require_bands(function, "psi", psi, "out", out);
    if (psi.is_narrow != out.is_narrow) fail("potentia::", function, ": psi and out must both be real or both complex");
    if (psi.is_narrow && combination.has_h() && a.potential.is_complex())
      fail("potentia::", function, ": the potential is complex, so the bands must be too");
    if (psi.is_narrow && !a.is_symmetric())
      fail("potentia::", function, ": the Bloch phases of this k-point are complex, so the bands must be too");
    if (length(psi) == 0) return;
    if (psi.is_narrow)
      a.apply(exec, combination, bands_of(psi.narrow), bands_of(out.narrow), ceil_div(length(psi), 2));
    else
      a.apply(exec, combination, bands_of(psi.wide), bands_of(out.wide), length(psi));
  }
};

/// S + i t H. The lane form divides by t, and a smaller one than this changes no double.
inline Combination crank_nicolson(const char* function, double t) {
  if (!std::isfinite(t)) fail("potentia::", function, ": t must be finite");
  return {1, {0, std::abs(t) < 1e-100 ? 0 : t}};
}

}  // namespace detail::grid

template <class Exec>
GridHamiltonian<Exec>::GridHamiltonian(const Exec& exec, const RealSpaceGrid& grid)
    : GridHamiltonian(exec, grid, {{}, grid.shape}) {}

template <class Exec>
GridHamiltonian<Exec>::GridHamiltonian(const Exec& exec, const RealSpaceGrid& grid, const GridDomain& domain)
    : state_(detail::ProfilingRegion("potentia::GridHamiltonian"), exec, grid, domain) {}

template <class Exec>
void GridHamiltonian<Exec>::set_k_point(const Vec3& k) {
  if (!detail::is_finite(k)) detail::fail("potentia::GridHamiltonian::set_k_point: k must be finite");
  for (int c = 0; c < 3; ++c) state_->a.k[c] = state_->a.domain.periodic()[c] ? std::remainder(k[c], 1.0) : 0;
}

template <class Exec>
void GridHamiltonian<Exec>::set_kinetic_factor(double factor) {
  if (!std::isfinite(factor)) detail::fail("potentia::GridHamiltonian::set_kinetic_factor: the factor must be finite");
  state_->a.kinetic = factor;
}

template <class Exec>
void GridHamiltonian<Exec>::set_potential(const Exec& exec,
                                          EitherViewRef<Exec, const Complex***, const double***> potential) {
  const detail::ProfilingRegion region("potentia::GridHamiltonian::set_potential");
  state_->a.potential.set(exec, potential);
}

template <class Exec>
void GridHamiltonian<Exec>::set_field(const Vec3& strength, const Vec3& origin) {
  state_->a.potential.set_field(strength, origin);
}

template <class Exec>
void GridHamiltonian<Exec>::set_projectors(const Exec& exec, const std::vector<ProjectorSphere>& atoms) {
  const detail::ProfilingRegion region("potentia::GridHamiltonian::set_projectors");
  const auto& domain = state_->a.domain;
  const int* const n = state_->a.layout.n;
  state_->a.spheres.set(exec, atoms, {domain.whole_shape(), domain.begin(), {n[0], n[1], n[2]}, domain.periodic()});
}

template <class Exec>
void GridHamiltonian<Exec>::set_matrices(const Exec& exec, ViewRef<Exec, const double***> dh,
                                         ViewRef<Exec, const double***> d_overlap) {
  const detail::ProfilingRegion region("potentia::GridHamiltonian::set_matrices");
  state_->a.spheres.set_matrices(exec, *dh, *d_overlap);
}

template <class Exec>
void GridHamiltonian<Exec>::apply_h(const Exec& exec, Input psi, Output out) {
  const detail::ProfilingRegion region("potentia::GridHamiltonian::apply_h");
  state_->apply("GridHamiltonian::apply_h", exec, {0, 1}, *psi, *out);
}

template <class Exec>
void GridHamiltonian<Exec>::apply_s(const Exec& exec, Input psi, Output out) {
  const detail::ProfilingRegion region("potentia::GridHamiltonian::apply_s");
  state_->apply("GridHamiltonian::apply_s", exec, {1, 0}, *psi, *out);
}

template <class Exec>
void GridHamiltonian<Exec>::apply(const Exec& exec, double t, ViewRef<Exec, const Complex****> psi,
                                  ViewRef<Exec, Complex****> out) {
  const detail::ProfilingRegion region("potentia::GridHamiltonian::apply");
  const char* const function = "GridHamiltonian::apply";
  state_->apply(function, exec, detail::grid::crank_nicolson(function, t), {*psi, {}}, {*out, {}});
}

template <class Exec>
int GridHamiltonian<Exec>::solve(const Exec& exec, double t, ViewRef<Exec, Complex****> x,
                                 ViewRef<Exec, const Complex****> b, const SolverOptions& options) {
  using namespace detail;
  const ProfilingRegion region("potentia::GridHamiltonian::solve");
  const char* const function = "GridHamiltonian::solve";
  state_->require_bands(function, "x", *x, "b", *b);
  if (!(options.tolerance > 0 && std::isfinite(options.tolerance)))
    fail("potentia::", function, ": the tolerance is ", options.tolerance, ", expected a finite number above 0");
  if (options.max_iterations < 1)
    fail("potentia::", function, ": max_iterations is ", options.max_iterations, ", expected at least 1");
  if (!(options.eps >= 0)) fail("potentia::", function, ": eps is ", options.eps, ", expected at least 0");
  const grid::Combination combination = grid::crank_nicolson(function, t);
  if (length(*x) == 0) return 0;
  if ((*x).data() == (*b).data()) fail("potentia::", function, ": x and b are the same array");
  return state_->solver.solve(exec, combination, grid::bands_of(*x), grid::bands_of(*b), length(*x), options);
}

#define POTENTIA_GRID(Exec) template class GridHamiltonian<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_GRID)

}  // namespace potentia
