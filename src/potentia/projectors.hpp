// Plane-wave projectors and the non-local operator, in hartree atomic units. With q = G + k:
//
//   beta(q) = 4 pi / sqrt(volume) (-i)^l R_lm(q / |q|) F(|q|) exp(-i q . tau)
//
// Rows run over atoms, then each species' radial projectors in their own order, then m = -l ... l.
// R_l0 = Y_l0, and for m > 0, R_lm = sqrt(2) Re Y_lm and R_l,-m = (-1)^(m+1) sqrt(2) Im Y_lm, with Condon and
// Shortley's Y_lm. Real is float or double; phases are reduced in double either way.
#pragma once

#include <potentia/core/cell.hpp>
#include <potentia/core/owner.hpp>
#include <potentia/core/stack_ref.hpp>
#include <potentia/projectors/pseudopotential.hpp>
#include <potentia/radial.hpp>

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

namespace potentia {
namespace detail::projectors {
template <class Exec>
struct ProjectorLayoutState;
template <class Exec>
struct ProjectorTablesState;
template <class Exec, class Real>
struct ProjectorsState;
template <class Exec, class Real>
struct SphereDivision;
}  // namespace detail::projectors

/// The Miller indices with |G + k| <= cutoff, by increasing length. The cell's rows are lattice vectors in bohr,
/// and k is fractional.
std::vector<std::array<int, 3>> gk_sphere(const Mat3& cell, const Vec3& k, double cutoff);

/// The bare kernel, for a code with type tables of its own: each atom's rows of the table, times its phase.
template <class Exec = Kokkos::DefaultExecutionSpace>
class ProjectorPhases {
 public:
  /// atoms[atom] = (number of rows, first row in beta, first row in the table). Further columns are ignored. Waits.
  ProjectorPhases(const Exec& exec, detail::Ref<Exec, const int**> atoms);

  /// beta[row][G] = table[row][G] exp(-2 pi i gk[G] . positions[atom]), with gk and positions fractional.
  /// table and beta are both Kokkos::complex of float or of double. Queued on `exec`; does not wait or allocate.
  template <class Table, class Beta>
  void apply(const Exec& exec, const Table& table, ViewRef<Exec, const double**> gk,
             ViewRef<Exec, const double**> positions, const Beta& beta) const {
    using Real = std::conditional_t<std::is_same_v<typename Beta::value_type, Kokkos::complex<float>>, float, double>;
    run<Real>(exec, table, gk, positions, beta);
  }

 private:
  template <class Real>
  void run(const Exec& exec, ViewRef<Exec, const Kokkos::complex<Real>**> table, ViewRef<Exec, const double**> gk,
           ViewRef<Exec, const double**> positions, ViewRef<Exec, Kokkos::complex<Real>**> beta) const;

  detail::Owner<detail::projectors::ProjectorLayoutState<Exec>> state_;
};

/// Each species' F(q) up to a cutoff on |G + k|. It serves every cell and k-point.
template <class Exec = Kokkos::DefaultExecutionSpace>
class ProjectorTables {
 public:
  /// With Quadrature::qe the overlap's Q is the integral of the species' charges, as in pw.x, and not its q.
  /// A species without rab keeps its q, and is integrated through splines. Waits.
  ProjectorTables(const Exec& exec, const std::vector<Pseudopotential>& species, double cutoff,
                  Quadrature quadrature = Quadrature::qe);

 private:
  template <class, class>
  friend class Projectors;
  std::shared_ptr<const detail::projectors::ProjectorTablesState<Exec>> state_;
};

struct ProjectorAtoms {
  Mat3 cell{};                  ///< Lattice vectors in bohr, one a row.
  std::vector<int> species;     ///< Per atom, an index into the tables' species.
  std::vector<Vec3> positions;  ///< Fractional.
};

struct ProjectorOptions {
  /// The most memory that the projectors of one chunk of atoms and their products with the bands may take.
  /// If all atoms fit, beta is kept from call to call.
  std::int64_t workspace_bytes = std::int64_t{1} << 30;
  /// At k = 0, with psi(-G) = conj(psi(G)): the G-vectors hold only one of each G and -G.
  bool gamma_half_sphere = false;
  /// Each band has two spin components, which species with spin-orbit coupling need. Wave functions and projections
  /// then have the rows 2 band + spin, where spin 0 is up along z.
  bool spinors = false;
  /// If set, a long product with the bands or the charges waits now and then to call this. An exception from it ends
  /// the call, and leaves its outputs incomplete. It is for one process, since others would wait for that one.
  std::function<void()> poll{};
};

/// What a row of beta stands for. `projector` counts the radial projectors of the atom's species.
struct RowLabel {
  int atom, projector, l, m;
};

/// The projectors of a set of atoms at one k-point. Wave functions are [band][G], and fastest with G contiguous.
/// Calls are queued on `exec` and allocate on first use only. They do not wait unless they say so.
template <class Exec = Kokkos::DefaultExecutionSpace, class Real = double>
class Projectors {
  static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>,
                "potentia::Projectors: Real must be float or double");

 public:
  using Complex = Kokkos::complex<Real>;
  /// Hermitian matrices [atom][row][row], of which each atom uses the top left corner.
  /// With spinors they go through spin_blocks(), unless they are spin blocks already: [4 atom + 2 s + s'][row][row].
  using Matrices = EitherViewRef<Exec, const Kokkos::complex<double>***, const double***>;
  using SpeciesMatrices =
      Kokkos::View<const double***, Kokkos::LayoutRight, typename Exec::memory_space, detail::Unmanaged>;

  /// miller[G] holds the caller's G-vectors in any order; k is fractional. Waits.
  Projectors(const Exec& exec, const ProjectorTables<Exec>& tables, const ProjectorAtoms& atoms, const Vec3& k,
             detail::Ref<Exec, const int**> miller, const ProjectorOptions& options = {});

  /// Moves to another k-point, keeping the workspace. Waits.
  void set_k_point(const Exec& exec, const Vec3& k, ViewRef<Exec, const int**> miller);
  /// Moves the atoms to other fractional positions. Waits.
  void set_positions(const Exec& exec, const std::vector<Vec3>& positions);

  std::int64_t rows() const;
  std::vector<RowLabel> row_labels() const;
  /// Atom a has the rows from first_rows()[a] up to first_rows()[a + 1].
  const std::vector<std::int64_t>& first_rows() const;
  /// The species' own D and Q, which live as long as this object. They are made on first use, which waits.
  SpeciesMatrices d_matrices(const Exec& exec);
  SpeciesMatrices q_matrices(const Exec& exec);
  /// Overwrites blocks[4 atom + 2 s + s'][row][row] = P (D_0 + D . sigma) P, where P projects each row onto its j, and
  /// is 1 without spin-orbit coupling. d[component][atom][row][row] has D_0 alone, or D_0, D_x, D_y and D_z.
  void spin_blocks(const Exec& exec, StackRef<Exec, const double****> d,
                   ViewRef<Exec, Kokkos::complex<double>***> blocks);

  /// Overwrites beta[row][G].
  void values(const Exec& exec, ViewRef<Exec, Complex**> beta);
  /// The derivative of beta by the atom's Cartesian position along `axis`.
  void gradient(const Exec& exec, int axis, ViewRef<Exec, Complex**> beta);
  /// The derivative of beta by the strain that adds e r_nu to r_mu, at fixed Miller indices and fractional coordinates.
  void strain_derivative(const Exec& exec, int mu, int nu, ViewRef<Exec, Complex**> beta);

  /// Overwrites beta_psi[band][row] = <beta|psi>.
  void project(const Exec& exec, ViewRef<Exec, const Complex**> psi, ViewRef<Exec, Complex**> beta_psi);
  /// Adds beta D beta^H psi to h_psi, which must not overlap psi. D defaults to d_matrices().
  /// With q_matrices() and a copy of psi in h_psi, this gives an ultrasoft S psi.
  void apply(const Exec& exec, ViewRef<Exec, const Complex**> psi, ViewRef<Exec, Complex**> h_psi, Matrices d = {});
  /// Does apply(), and from the same projection overwrites s_psi = psi + beta Q beta^H psi. No two may overlap.
  void apply_h_and_s(const Exec& exec, ViewRef<Exec, const Complex**> psi, ViewRef<Exec, Complex**> h_psi,
                     ViewRef<Exec, Complex**> s_psi, Matrices d = {}, Matrices q = {});
  /// Adds Re sum over n of occupations[n] <psi_n|beta_i> <beta_j|psi_n> to rho[atom][i][j], so that calls sum over
  /// k-points. With spinors rho is [4][atom][i][j]: the charge, and the magnetisation along x, y and z.
  void density_matrix(const Exec& exec, ViewRef<Exec, const Complex**> psi, ViewRef<Exec, const double*> occupations,
                      StackRef<Exec, double****> rho);

  /// The bands of the energy E = sum over n of occupations[n] <psi_n| beta (D - eigenvalues[n] Q) beta^H |psi_n>.
  struct Bands {
    ViewRef<Exec, const Complex**> psi;
    ViewRef<Exec, const double*> occupations;    ///< With the k-point's weight.
    ViewRef<Exec, const double*> eigenvalues{};  ///< Without them Q is left out.
    Matrices d{};                                ///< Defaults to d_matrices().
    Matrices q{};                                ///< Defaults to q_matrices().
  };
  /// Overwrites forces[atom][3] = -dE/dtau, at fixed psi, D and Q.
  void forces(const Exec& exec, const Bands& bands, ViewRef<Exec, double**> forces);
  /// dE/dstrain over the volume. Waits.
  Mat3 stress(const Exec& exec, const Bands& bands);

 private:
  friend struct detail::projectors::SphereDivision<Exec, Real>;
  detail::Owner<detail::projectors::ProjectorsState<Exec, Real>> state_;
};

}  // namespace potentia
