// Forces, MD, relaxation, gravity, leapfrog, projectors and augmentation, divided among the ranks of a communicator.
//
// Every call here is collective and waits, unless it says otherwise. An error on one rank is thrown on all of them.
// Objects work on a duplicate of the communicator, and must be destroyed before MPI ends.
#pragma once

#include <potentia/augmentation.hpp>
#include <potentia/gravity.hpp>
#include <potentia/md.hpp>
#include <potentia/nbody.hpp>
#include <potentia/projectors.hpp>
#include <potentia/relax.hpp>

#include <mpi.h>

#include <array>
#include <memory>
#include <vector>

namespace potentia {
namespace detail::mpi {
template <class Exec>
struct GravityOnRanks;
template <class Exec, class Real>
struct DividedProjectorsState;
template <class Exec, class Local>
struct DividedSphereState;
}  // namespace detail::mpi

namespace mpi {

// A share is a Structure with the whole system's cell, type names and step, and any number of its atoms, from anywhere
// in the cell. The atoms are numbered through the shares in the order of the ranks. Results come back by shares.

/// All that a potential gives, for one structure.
template <class Exec>
ForceResults evaluate(MPI_Comm comm, const Exec& exec, const PotentialRef<Exec>& potential, const Structure& share,
                      ForcePrecision precision = ForcePrecision::double_precision);
/// The same, under EAM's name.
template <class Exec>
ForceResults evaluate_eam(MPI_Comm comm, const Exec& exec, const EamPotential& potential, const Structure& share,
                          ForcePrecision precision = ForcePrecision::double_precision) {
  return evaluate(comm, exec, potential, share, precision);
}

/// A rank's part of a run, when the neighbour list was last built.
struct Load {
  std::int64_t atoms = 0, ghosts = 0;
  std::int64_t pairs = 0;  ///< The entries of its list.
  double work = 0;         ///< What those three cost, in visits to a neighbour.
  // These two are the same on all ranks.
  double imbalance = 1;         ///< The busiest rank's work over the mean.
  std::int64_t rebalances = 0;  ///< How often the bricks have been cut anew.
};

/// The part that Dynamics and Relaxation share.
class Balanced {
 public:
  /// Not collective.
  Load load() const { return *load_; }

 protected:
  std::shared_ptr<Load> load_ = std::make_shared<Load>();
};

/// potentia::Dynamics, with a brick of space for each rank. The rank count changes the results only by rounding.
/// advance() reports on the whole system. state() and results() give the atoms of this rank's share, in their first
/// order, wherever they are now. cell(), status() and list_builds() are the same on all ranks, and not collective.
/// The calls that take Views or a ForceField are refused, since atoms move between the ranks.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Dynamics : public Balanced, public potentia::Dynamics<Exec> {
 public:
  Dynamics(MPI_Comm comm, const Exec& exec, const PotentialRef<Exec>& potential, const Structure& share,
           const DynamicsOptions& options);
};

/// potentia::Relaxation, divided in the same way.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Relaxation : public Balanced, public potentia::Relaxation<Exec> {
 public:
  Relaxation(MPI_Comm comm, const Exec& exec, const PotentialRef<Exec>& potential, const Structure& share,
             const RelaxOptions& options = {});
};

/// potentia::Gravity, for particles of which each rank holds some, from anywhere in space. The multipole method keeps
/// its tolerance over all ranks' particles. It divides them by the work that the last call measured, so two calls may
/// differ within that tolerance.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Gravity {
 public:
  using Particles = typename potentia::Gravity<Exec>::Particles;
  using Field = typename potentia::Gravity<Exec>::Field;

  explicit Gravity(MPI_Comm comm, const GravityOptions& options = {});

  /// Of all ranks' particles.
  double energy(const Exec& exec, const Particles& own);
  double energy_and_field(const Exec& exec, const Particles& own, const Field& out);
  /// The field of all ranks' particles on this rank's.
  void field(const Exec& exec, const Particles& own, const Field& out);
  /// These two describe the last sum, over all ranks. Not collective.
  std::int64_t coincident_pairs() const;
  GravityMethod method_used() const;

 private:
  detail::Owner<detail::mpi::GravityOnRanks<Exec>> state_;
};

/// potentia::NBody with leapfrog, for particles of which each rank gives some. They are numbered through the shares in
/// the order of the ranks. state() and copy_state() give this rank's share, in its first order, wherever it is now.
/// totals() is of the whole system. So are time(), counts() and is_continued(), which are not collective.
/// If `go_on` returns false on one rank, all ranks pause at the same step.
///
/// The shares of a state all have its time, `memory.fingerprint` and `memory.run`, and each has its own particles' part
/// of `memory.particles`. Joined in order they are the state of one process, which may be cut anew for other ranks.
template <class Exec = Kokkos::DefaultExecutionSpace>
class NBody : public potentia::NBody<Exec> {
 public:
  using Particles = typename potentia::NBody<Exec>::Particles;

  NBody(MPI_Comm comm, const Exec& exec, const Particles& share, const NBodyOptions& options,
        const ExternalField<Exec>& field = {});
  NBody(MPI_Comm comm, const Exec& exec, const NBodyState& share, const NBodyOptions& options,
        const ExternalField<Exec>& field = {});
};

/// potentia::Projectors, for G-vectors of which each rank holds some. All ranks give the same atoms, bands and
/// matrices; wave functions have this rank's G-vectors. Projections, density matrices, forces and stress are whole on
/// every rank.
template <class Exec = Kokkos::DefaultExecutionSpace, class Real = double>
class Projectors {
 public:
  using Local = potentia::Projectors<Exec, Real>;
  using Complex = typename Local::Complex;

  Projectors(MPI_Comm comm, const Exec& exec, const ProjectorTables<Exec>& tables, const ProjectorAtoms& atoms,
             const Vec3& k, detail::Ref<Exec, const int**> miller, const ProjectorOptions& options = {});

  void set_k_point(const Exec& exec, const Vec3& k, ViewRef<Exec, const int**> miller);
  void set_positions(const Exec& exec, const std::vector<Vec3>& positions);
  void project(const Exec& exec, ViewRef<Exec, const Complex**> psi, ViewRef<Exec, Complex**> beta_psi);
  void apply(const Exec& exec, ViewRef<Exec, const Complex**> psi, ViewRef<Exec, Complex**> h_psi,
             typename Local::Matrices d = {});
  void apply_h_and_s(const Exec& exec, ViewRef<Exec, const Complex**> psi, ViewRef<Exec, Complex**> h_psi,
                     ViewRef<Exec, Complex**> s_psi, typename Local::Matrices d = {}, typename Local::Matrices q = {});
  void density_matrix(const Exec& exec, ViewRef<Exec, const Complex**> psi, ViewRef<Exec, const double*> occupations,
                      StackRef<Exec, double****> rho);
  void forces(const Exec& exec, const typename Local::Bands& bands, ViewRef<Exec, double**> forces);
  Mat3 stress(const Exec& exec, const typename Local::Bands& bands);

  /// For what needs no other rank: rows, matrices, and beta and its derivatives on this rank's G-vectors.
  /// For the calls above use this class, which shares their errors.
  Local& local();

 private:
  detail::Owner<detail::mpi::DividedProjectorsState<Exec, Real>> state_;
};

/// potentia::Augmentation, for G-vectors of which each rank holds some. All ranks give the same atoms and matrices;
/// fields have this rank's G-vectors. D, forces and stress are whole on every rank.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Augmentation {
 public:
  using Local = potentia::Augmentation<Exec>;
  using Complex = typename Local::Complex;

  Augmentation(MPI_Comm comm, const Exec& exec, const std::vector<Pseudopotential>& species,
               const ProjectorAtoms& atoms, detail::Ref<Exec, const int**> miller,
               const ProjectorOptions& options = {});

  void set_positions(const Exec& exec, const std::vector<Vec3>& positions);
  void density(const Exec& exec, StackRef<Exec, const double****> rho, StackRef<Exec, Complex**> density);
  void d_matrices(const Exec& exec, StackRef<Exec, const Complex**> potential, StackRef<Exec, double****> d);
  void forces(const Exec& exec, StackRef<Exec, const double****> rho, StackRef<Exec, const Complex**> potential,
              ViewRef<Exec, double**> forces);
  Mat3 stress(const Exec& exec, StackRef<Exec, const double****> rho, StackRef<Exec, const Complex**> potential);

  /// For what needs no other rank: width() and q_matrices().
  Local& local();

 private:
  detail::Owner<detail::mpi::DividedSphereState<Exec, Local>> state_;
};

/// potentia::AtomicFields, divided in the same way.
template <class Exec = Kokkos::DefaultExecutionSpace>
class AtomicFields {
 public:
  using Local = potentia::AtomicFields<Exec>;
  using Complex = typename Local::Complex;

  AtomicFields(MPI_Comm comm, const Exec& exec, const std::vector<Pseudopotential>& species,
               const ProjectorAtoms& atoms, detail::Ref<Exec, const int**> miller,
               const ProjectorOptions& options = {});

  void set_positions(const Exec& exec, const std::vector<Vec3>& positions);
  void values(const Exec& exec, AtomicField field, ViewRef<Exec, Complex*> values);
  void forces(const Exec& exec, AtomicField field, ViewRef<Exec, const Complex*> partner,
              ViewRef<Exec, double**> forces);
  Mat3 stress(const Exec& exec, AtomicField field, ViewRef<Exec, const Complex*> partner);

 private:
  detail::Owner<detail::mpi::DividedSphereState<Exec, Local>> state_;
};

}  // namespace mpi
}  // namespace potentia
