// Each rank has its own G-vectors, so a field needs no other rank. Only the sums over G cross ranks.
#include <potentia/mpi.hpp>

#include <potentia/augmentation/rank_sum.hpp>
#include <potentia/mpi/divided_sphere.hpp>

namespace potentia {
namespace detail::mpi {

/// Local is an Augmentation or AtomicFields.
template <class Exec, class Local>
struct DividedSphereState : DividedSphere<Exec, Local> {
  using Base = DividedSphere<Exec, Local>;
  using Base::comm, Base::local, Base::name, Base::transfer;

  DividedSphereState(MPI_Comm given, const char* owner, const Exec& exec, const std::vector<Pseudopotential>& species,
                     const ProjectorAtoms& atoms, const ViewRef<Exec, const int**>& miller,
                     const ProjectorOptions& options)
      : Base(given, owner) {
    const auto sum = [this](const Exec& on, Span<double> values) {
      comm.require_same(name, "the number of spin components or charges", std::to_string(values.size()));
      transfer.sum(on, values);
    };
    comm.together([&] {
      augmentation::RankSum<Exec>{sum}.apply_to(local.emplace(exec, species, atoms, miller, options));
      comm.require_same(name, "the atoms or gamma_half_sphere",
                        concatenate(options.gamma_half_sphere, hash_of(atoms.species), ' ', hash_of(atoms.positions)));
    });
  }
};

}  // namespace detail::mpi

namespace mpi {

template <class Exec>
Augmentation<Exec>::Augmentation(MPI_Comm comm, const Exec& exec, const std::vector<Pseudopotential>& species,
                                 const ProjectorAtoms& atoms, detail::Ref<Exec, const int**> miller,
                                 const ProjectorOptions& options)
    : state_(detail::ProfilingRegion("potentia::mpi::Augmentation"), comm, "Augmentation", exec, species, atoms, miller,
             options) {}

template <class Exec>
void Augmentation<Exec>::set_positions(const Exec& exec, const std::vector<Vec3>& positions) {
  const detail::ProfilingRegion region("potentia::mpi::Augmentation::set_positions");
  state_->set_positions(exec, positions);
}

template <class Exec>
void Augmentation<Exec>::density(const Exec& exec, StackRef<Exec, const double****> rho,
                                 StackRef<Exec, Complex**> density) {
  const detail::ProfilingRegion region("potentia::mpi::Augmentation::density");
  state_->together(exec, [&](Local& part) { part.density(exec, rho, density); });
}

template <class Exec>
void Augmentation<Exec>::d_matrices(const Exec& exec, StackRef<Exec, const Complex**> potential,
                                    StackRef<Exec, double****> d) {
  const detail::ProfilingRegion region("potentia::mpi::Augmentation::d_matrices");
  state_->together(exec, [&](Local& part) { part.d_matrices(exec, potential, d); });
}

template <class Exec>
void Augmentation<Exec>::forces(const Exec& exec, StackRef<Exec, const double****> rho,
                                StackRef<Exec, const Complex**> potential, ViewRef<Exec, double**> forces) {
  const detail::ProfilingRegion region("potentia::mpi::Augmentation::forces");
  state_->together(exec, [&](Local& part) { part.forces(exec, rho, potential, forces); });
}

template <class Exec>
Mat3 Augmentation<Exec>::stress(const Exec& exec, StackRef<Exec, const double****> rho,
                                StackRef<Exec, const Complex**> potential) {
  const detail::ProfilingRegion region("potentia::mpi::Augmentation::stress");
  Mat3 result{};
  state_->together(exec, [&](Local& part) { result = part.stress(exec, rho, potential); });
  return result;
}

template <class Exec>
auto Augmentation<Exec>::local() -> Local& {
  return *state_->local;
}

template <class Exec>
AtomicFields<Exec>::AtomicFields(MPI_Comm comm, const Exec& exec, const std::vector<Pseudopotential>& species,
                                 const ProjectorAtoms& atoms, detail::Ref<Exec, const int**> miller,
                                 const ProjectorOptions& options)
    : state_(detail::ProfilingRegion("potentia::mpi::AtomicFields"), comm, "AtomicFields", exec, species, atoms, miller,
             options) {}

template <class Exec>
void AtomicFields<Exec>::set_positions(const Exec& exec, const std::vector<Vec3>& positions) {
  const detail::ProfilingRegion region("potentia::mpi::AtomicFields::set_positions");
  state_->set_positions(exec, positions);
}

template <class Exec>
void AtomicFields<Exec>::values(const Exec& exec, AtomicField field, ViewRef<Exec, Complex*> values) {
  const detail::ProfilingRegion region("potentia::mpi::AtomicFields::values");
  state_->together(exec, [&](Local& part) { part.values(exec, field, values); });
}

template <class Exec>
void AtomicFields<Exec>::forces(const Exec& exec, AtomicField field, ViewRef<Exec, const Complex*> partner,
                                ViewRef<Exec, double**> forces) {
  const detail::ProfilingRegion region("potentia::mpi::AtomicFields::forces");
  state_->together(exec, [&](Local& part) { part.forces(exec, field, partner, forces); });
}

template <class Exec>
Mat3 AtomicFields<Exec>::stress(const Exec& exec, AtomicField field, ViewRef<Exec, const Complex*> partner) {
  const detail::ProfilingRegion region("potentia::mpi::AtomicFields::stress");
  Mat3 result{};
  state_->together(exec, [&](Local& part) { result = part.stress(exec, field, partner); });
  return result;
}

#define POTENTIA_DIVIDED_AUGMENTATION(Exec) \
  template class Augmentation<Exec>;        \
  template class AtomicFields<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_DIVIDED_AUGMENTATION)

}  // namespace mpi
}  // namespace potentia
