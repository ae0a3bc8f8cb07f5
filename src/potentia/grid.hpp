// A Hamiltonian on a real-space grid, and the Crank-Nicolson system of time propagation. In hartree atomic units:
//
//   H = -1/2 Laplacian + V(r) + E . (r - origin) + sum over atoms of |p_i> dH_ij <p_j|
//   S = 1 + sum over atoms of |p_i> dO_ij <p_j|
//
// <p|psi> is the sum of p psi over the points, times the volume of one point.
#pragma once

#include <potentia/core/cell.hpp>
#include <potentia/core/owner.hpp>
#include <potentia/core/view_ref.hpp>

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

namespace potentia {
namespace detail::grid {
template <class Exec>
struct State;
}

/// One term of the Laplacian: `weight` times the second derivative by the index along `step`.
struct StencilDirection {
  std::array<int, 3> step{};  ///< Each is -1, 0 or 1.
  double weight = 0;
};

/// The point (i0, i1, i2) lies at r = sum over c of i_c grid_vectors[c].
struct RealSpaceGrid {
  std::array<std::int64_t, 3> shape{};
  Mat3 grid_vectors{};             ///< Row c is the step from a point to the next along axis c.
  std::array<bool, 3> periodic{};  ///< Beyond the ends of the other axes, psi is zero.
  int radius = 3;                  ///< The stencil's reach, 1 to 6. Its error is of order 2 radius.
  /// For a code with its own stencil on skewed cells. By default the shortest directions that suffice are taken.
  std::vector<StencilDirection> directions{};
};

/// The layers that a domain swaps with its two neighbours along one axis: `count` doubles each, in host memory.
/// Where an open axis ends, both pointers of that side are null.
struct GridFaces {
  int axis = 0;
  std::int64_t count = 0;
  const double *to_lower = nullptr, *to_upper = nullptr;
  double *from_lower = nullptr, *from_upper = nullptr;
};

/// One process's part of a grid that is cut along its axes. All processes then make the same calls in the same order,
/// in the same kind of execution space.
struct GridDomain {
  std::array<std::int64_t, 3> begin{}, shape{};
  /// Sends and receives the faces, across a periodic boundary too. Potentia applies the Bloch phases.
  std::function<void(const GridFaces&)> exchange{};
  /// Replaces each of `count` values in host memory by its sum over the domains. All must get the same bits.
  std::function<void(double* values, std::int64_t count)> sum{};
};

/// One atom's projectors. Its points are indices into the whole grid. Beyond a periodic boundary they continue past the
/// shape, or below zero. Points beyond an open boundary or in another domain are ignored.
struct ProjectorSphere {
  int projectors = 0;
  std::vector<std::array<int, 3>> points{};
  std::vector<double> values{};  ///< [point][projector]
};

/// A band has converged when its residual r has |r^T r| < tolerance^2 |b^T b|, and |r| < 10 tolerance |b|.
struct SolverOptions {
  double tolerance = 1e-8;
  int max_iterations = 1000;
  double eps = 1e-15;  ///< The solve fails if a band's |b|^2 is at most this.
};

/// Thrown by a solve that runs out of iterations or breaks down.
class ConvergenceError : public Error {
 public:
  using Error::Error;
};

/// Bands are [band][x][y][z] in any layout, on the points of the domain. The setters wait. A product is only queued on
/// `exec`, unless it has to exchange values with other domains. A repeated product or solve allocates nothing.
template <class Exec = Kokkos::DefaultExecutionSpace>
class GridHamiltonian {
 public:
  using Complex = Kokkos::complex<double>;
  /// Real bands need a real potential, and k = 0 or 1/2 along each periodic axis. Input and output must be of one type.
  /// They may be the same View, but must not overlap otherwise.
  using Input = EitherViewRef<Exec, const Complex****, const double****>;
  using Output = EitherViewRef<Exec, Complex****, double****>;

  /// H starts as the kinetic energy alone, and S as 1.
  GridHamiltonian(const Exec& exec, const RealSpaceGrid& grid);
  GridHamiltonian(const Exec& exec, const RealSpaceGrid& grid, const GridDomain& domain);

  /// One period along axis c multiplies psi by exp(2 pi i k[c]).
  void set_k_point(const Vec3& k);
  /// Makes the kinetic term -factor times the Laplacian. It starts at 1/2. A kick has none.
  void set_kinetic_factor(double factor);
  /// Copies V[x][y][z], which is real or complex. Without it, V is zero.
  void set_potential(const Exec& exec, EitherViewRef<Exec, const Complex***, const double***> potential = {});
  /// A uniform field, as for add_linear_field(). Its terms within the spheres belong into dH.
  void set_field(const Vec3& strength, const Vec3& origin = {});
  /// Copies the projectors, and sets dH and dO to zero. Every domain lists all atoms.
  void set_projectors(const Exec& exec, const std::vector<ProjectorSphere>& atoms);
  /// Copies the symmetric matrices [atom][i][j], whose width is the most projectors that an atom has.
  void set_matrices(const Exec& exec, ViewRef<Exec, const double***> dh, ViewRef<Exec, const double***> d_overlap);

  /// out = H psi
  void apply_h(const Exec& exec, Input psi, Output out);
  /// out = S psi
  void apply_s(const Exec& exec, Input psi, Output out);
  /// out = (S + i t H) psi
  void apply(const Exec& exec, double t, ViewRef<Exec, const Complex****> psi, ViewRef<Exec, Complex****> out);

  /// Solves (S + i t H) x = b, from the guess in x, which must not overlap b. Waits.
  /// Returns the most iterations that a band took. After a ConvergenceError, x holds unfinished values.
  int solve(const Exec& exec, double t, ViewRef<Exec, Complex****> x, ViewRef<Exec, const Complex****> b,
            const SolverOptions& options = {});

 private:
  detail::Owner<detail::grid::State<Exec>> state_;
};

}  // namespace potentia
