// Each rank has its own G-vectors, so only <beta|psi> crosses ranks: once for each chunk of atoms.
#include <potentia/mpi.hpp>

#include <potentia/mpi/divided_sphere.hpp>
#include <potentia/projectors/division.hpp>

namespace potentia {
namespace detail::mpi {

template <class Exec, class Real>
struct DividedProjectorsState : DividedSphere<Exec, Projectors<Exec, Real>> {
  using Base = DividedSphere<Exec, Projectors<Exec, Real>>;
  using Base::comm, Base::local, Base::transfer;

  explicit DividedProjectorsState(MPI_Comm given) : Base(given, "Projectors") {}

  void divide() {
    const auto agree = [this](Index rows, Index bands) {
      comm.require_same("Projectors", "the number of bands", std::to_string(bands));
      return comm.merged(FirstRow{rows}).row;
    };
    const auto sum = [this](const Exec& exec, Span<Real> values) { transfer.sum(exec, values); };
    detail::projectors::SphereDivision<Exec, Real>{agree, sum}.apply_to(*local);
  }
};

}  // namespace detail::mpi

namespace mpi {

template <class Exec, class Real>
Projectors<Exec, Real>::Projectors(MPI_Comm comm, const Exec& exec, const ProjectorTables<Exec>& tables,
                                   const ProjectorAtoms& atoms, const Vec3& k, detail::Ref<Exec, const int**> miller,
                                   const ProjectorOptions& options)
    : state_(std::in_place, comm) {
  const detail::ProfilingRegion region("potentia::mpi::Projectors");
  auto& s = *state_;
  s.comm.together([&] {
    s.local.emplace(exec, tables, atoms, k, miller, options);
    s.divide();
    s.comm.require_same(
        "Projectors", "the atoms' rows, gamma_half_sphere or spinors",
        detail::concatenate(options.gamma_half_sphere, options.spinors, detail::joined(s.local->first_rows())));
  });
}

template <class Exec, class Real>
void Projectors<Exec, Real>::set_k_point(const Exec& exec, const Vec3& k, ViewRef<Exec, const int**> miller) {
  const detail::ProfilingRegion region("potentia::mpi::Projectors::set_k_point");
  state_->together(exec, [&](Local& part) { part.set_k_point(exec, k, miller); });
}

template <class Exec, class Real>
void Projectors<Exec, Real>::project(const Exec& exec, ViewRef<Exec, const Complex**> psi,
                                     ViewRef<Exec, Complex**> beta_psi) {
  const detail::ProfilingRegion region("potentia::mpi::Projectors::project");
  state_->together(exec, [&](Local& part) { part.project(exec, psi, beta_psi); });
}

template <class Exec, class Real>
void Projectors<Exec, Real>::apply(const Exec& exec, ViewRef<Exec, const Complex**> psi, ViewRef<Exec, Complex**> h_psi,
                                   typename Local::Matrices d) {
  const detail::ProfilingRegion region("potentia::mpi::Projectors::apply");
  state_->together(exec, [&](Local& part) { part.apply(exec, psi, h_psi, d); });
}

template <class Exec, class Real>
void Projectors<Exec, Real>::set_positions(const Exec& exec, const std::vector<Vec3>& positions) {
  const detail::ProfilingRegion region("potentia::mpi::Projectors::set_positions");
  state_->set_positions(exec, positions);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::apply_h_and_s(const Exec& exec, ViewRef<Exec, const Complex**> psi,
                                           ViewRef<Exec, Complex**> h_psi, ViewRef<Exec, Complex**> s_psi,
                                           typename Local::Matrices d, typename Local::Matrices q) {
  const detail::ProfilingRegion region("potentia::mpi::Projectors::apply_h_and_s");
  state_->together(exec, [&](Local& part) { part.apply_h_and_s(exec, psi, h_psi, s_psi, d, q); });
}

template <class Exec, class Real>
void Projectors<Exec, Real>::density_matrix(const Exec& exec, ViewRef<Exec, const Complex**> psi,
                                            ViewRef<Exec, const double*> occupations, StackRef<Exec, double****> rho) {
  const detail::ProfilingRegion region("potentia::mpi::Projectors::density_matrix");
  state_->together(exec, [&](Local& part) { part.density_matrix(exec, psi, occupations, rho); });
}

template <class Exec, class Real>
void Projectors<Exec, Real>::forces(const Exec& exec, const typename Local::Bands& bands,
                                    ViewRef<Exec, double**> forces) {
  const detail::ProfilingRegion region("potentia::mpi::Projectors::forces");
  state_->together(exec, [&](Local& part) { part.forces(exec, bands, forces); });
}

template <class Exec, class Real>
Mat3 Projectors<Exec, Real>::stress(const Exec& exec, const typename Local::Bands& bands) {
  const detail::ProfilingRegion region("potentia::mpi::Projectors::stress");
  Mat3 result{};
  state_->together(exec, [&](Local& part) { result = part.stress(exec, bands); });
  return result;
}

template <class Exec, class Real>
auto Projectors<Exec, Real>::local() -> Local& {
  return *state_->local;
}

#define POTENTIA_DIVIDED_PROJECTORS(Exec) \
  template class Projectors<Exec, float>; \
  template class Projectors<Exec, double>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_DIVIDED_PROJECTORS)

}  // namespace mpi
}  // namespace potentia
