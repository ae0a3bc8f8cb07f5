// What the atoms add to a crystal's density and potential on the caller's G-vectors, in hartree atomic units.
//
// A field is f(r) = sum over G of f(G) exp(i G . r), and is real. With S_a = exp(-i G . tau_a), and the harmonics and
// rows of projectors.hpp:
//
//   Q_ij(G) = 4 pi sum over L and M of (-i)^L <R_i R_j R_LM> R_LM(G / |G|) integral of r^2 Q_ij^L(r) j_L(|G| r) dr
//
// Integrals use Quadrature::qe. A strain (mu, nu) adds e r_nu to r_mu. Calls are queued on `exec` and allocate on first
// use only. They do not wait unless they say so.
#pragma once

#include <potentia/projectors.hpp>

namespace potentia {
namespace detail::augmentation {
template <class Exec>
struct AugmentationState;
template <class Exec>
struct AtomicFieldsState;
template <class Exec>
struct RankSum;
}  // namespace detail::augmentation

/// The augmentation charges of ultrasoft and PAW atoms. Q(G) is made for a slab of G-vectors at a time.
/// Fields are [spin][G]. Matrices are [spin][atom][row][row], of which each atom uses the top left corner.
/// With one spin component, the first axis may be left out.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Augmentation {
 public:
  using Complex = Kokkos::complex<double>;

  /// miller[G] holds the caller's G-vectors in any order. Of the options, `spinors` has no effect. Waits.
  Augmentation(const Exec& exec, const std::vector<Pseudopotential>& species, const ProjectorAtoms& atoms,
               detail::Ref<Exec, const int**> miller, const ProjectorOptions& options = {});

  /// Moves the atoms to other fractional positions. Waits.
  void set_positions(const Exec& exec, const std::vector<Vec3>& positions);
  /// The most rows of one atom.
  std::int64_t width() const;

  /// Overwrites density(G) = 1 / volume sum over a, i and j of rho[a][i][j] Q_ij(G) S_a.
  void density(const Exec& exec, StackRef<Exec, const double****> rho, StackRef<Exec, Complex**> density);
  /// Overwrites d[a][i][j] = the species' own D + sum over G of conj(V(G)) Q_ij(G) S_a. One or two components are spin
  /// channels, which each get the species' D. Of four, the charge and the magnetisation, only the first does.
  void d_matrices(const Exec& exec, StackRef<Exec, const Complex**> potential, StackRef<Exec, double****> d);
  /// Overwrites q[atom][i][j] = Q_ij(0). An overlap with this Q conserves the charge that density() gives.
  void q_matrices(const Exec& exec, ViewRef<Exec, double***> q);

  /// Overwrites forces[atom][3] = -dE/dtau, for E = volume sum over spins and G of conj(V(G)) density(G).
  void forces(const Exec& exec, StackRef<Exec, const double****> rho, StackRef<Exec, const Complex**> potential,
              ViewRef<Exec, double**> forces);
  /// dE/dstrain over the volume, at fixed rho and V(G). Only its sum with the projectors' stress is symmetric. Waits.
  Mat3 stress(const Exec& exec, StackRef<Exec, const double****> rho, StackRef<Exec, const Complex**> potential);

 private:
  friend struct detail::augmentation::RankSum<Exec>;
  detail::Owner<detail::augmentation::AugmentationState<Exec>> state_;
};

enum class AtomicField {
  local_potential,  ///< At G = 0 the Coulomb part is left out.
  core_density,     ///< Of the nonlinear core correction; zero for a species without one.
  atomic_density    ///< The valence charge of the free atoms, which is not rescaled.
};

/// The fields that are sums of one spherical function for each atom.
template <class Exec = Kokkos::DefaultExecutionSpace>
class AtomicFields {
 public:
  using Complex = Kokkos::complex<double>;

  /// As for Augmentation. Of the options, only gamma_half_sphere has an effect. Waits.
  AtomicFields(const Exec& exec, const std::vector<Pseudopotential>& species, const ProjectorAtoms& atoms,
               detail::Ref<Exec, const int**> miller, const ProjectorOptions& options = {});

  /// Moves the atoms to other fractional positions. Waits.
  void set_positions(const Exec& exec, const std::vector<Vec3>& positions);

  /// Overwrites values[G].
  void values(const Exec& exec, AtomicField field, ViewRef<Exec, Complex*> values);
  /// Overwrites forces[atom][3] = -dE/dtau, for E = volume sum over G of conj(partner(G)) field(G). The partner of the
  /// local potential is the valence density, and that of the core density is the exchange-correlation potential.
  void forces(const Exec& exec, AtomicField field, ViewRef<Exec, const Complex*> partner,
              ViewRef<Exec, double**> forces);
  /// dE/dstrain over the volume, at a fixed volume times partner(G). Waits.
  Mat3 stress(const Exec& exec, AtomicField field, ViewRef<Exec, const Complex*> partner);

 private:
  friend struct detail::augmentation::RankSum<Exec>;
  detail::Owner<detail::augmentation::AtomicFieldsState<Exec>> state_;
};

}  // namespace potentia
