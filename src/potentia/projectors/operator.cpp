#include <potentia/projectors/state.hpp>

namespace potentia {

using detail::Index;
using detail::length;
using detail::projectors::TableKind;

template <class Exec, class Real>
Projectors<Exec, Real>::Projectors(const Exec& exec, const ProjectorTables<Exec>& tables, const ProjectorAtoms& atoms,
                                   const Vec3& k, detail::Ref<Exec, const int**> miller,
                                   const ProjectorOptions& options)
    : state_(std::in_place) {
  const detail::ProfilingRegion region("potentia::Projectors");
  if (options.workspace_bytes < 0) detail::fail("potentia::Projectors: workspace_bytes is ", options.workspace_bytes);
  if (options.spinors && options.gamma_half_sphere)
    detail::fail("potentia::Projectors: spinors need the whole sphere of G-vectors");
  state_->tables = tables.state_;
  state_->options = options;
  state_->set_atoms(exec, atoms);
  set_k_point(exec, k, miller);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::set_k_point(const Exec& exec, const Vec3& k, ViewRef<Exec, const int**> miller) {
  const detail::ProfilingRegion region("potentia::Projectors::set_k_point");
  using namespace detail;
  using namespace detail::projectors;
  auto& s = *state_;
  const Index size = length(*miller);
  require_shape("Projectors", "miller", *miller, {size, 3});
  if (!is_finite(k)) fail("potentia::Projectors: k must be finite");
  if (s.options.gamma_half_sphere && k != Vec3{}) fail("potentia::Projectors: a half sphere needs k = 0");
  if (s.options.gamma_half_sphere) check_half_sphere(exec, "Projectors", *miller);
  s.holds_beta = false;
  s.size = 0;  // until the G-vectors have passed
  const AddKPoint add{*miller,
                      {k[0], k[1], k[2]},
                      s.reciprocal,
                      s.tables->largest_q,
                      row_major(s.gk.resize(exec, 3 * size).data(), size, 3)};
  const auto survey = reduce<AddKPoint::Survey>("potentia::projectors::add_k", exec, size, add);
  if (survey.too_long.found())
    fail("potentia::Projectors: G-vector ", survey.too_long.row,
         " lies past the tables, which end at |G + k| = ", s.tables->largest_q);
  s.size = size;
  s.origin = survey.origin.found() ? survey.origin.row : -1;
  s.table(exec, {}, true);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::set_positions(const Exec& exec, const std::vector<Vec3>& positions) {
  const detail::ProfilingRegion region("potentia::Projectors::set_positions");
  state_->set_positions(exec, positions);
  state_->holds_beta = false;
}

template <class Exec, class Real>
std::vector<RowLabel> Projectors<Exec, Real>::row_labels() const {
  return state_->row_labels();
}

template <class Exec, class Real>
std::int64_t Projectors<Exec, Real>::rows() const {
  return state_->first_rows.back();
}

template <class Exec, class Real>
const std::vector<std::int64_t>& Projectors<Exec, Real>::first_rows() const {
  return state_->first_rows;
}

template <class Exec, class Real>
auto Projectors<Exec, Real>::d_matrices(const Exec& exec) -> SpeciesMatrices {
  const detail::ProfilingRegion region("potentia::Projectors::d_matrices");
  return state_->species_matrices(exec, state_->d);
}

template <class Exec, class Real>
auto Projectors<Exec, Real>::q_matrices(const Exec& exec) -> SpeciesMatrices {
  const detail::ProfilingRegion region("potentia::Projectors::q_matrices");
  return state_->species_matrices(exec, state_->q);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::spin_blocks(const Exec& exec, StackRef<Exec, const double****> d,
                                         ViewRef<Exec, Kokkos::complex<double>***> blocks) {
  const detail::ProfilingRegion region("potentia::Projectors::spin_blocks");
  state_->spin_blocks(exec, *d, *blocks);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::values(const Exec& exec, ViewRef<Exec, Complex**> beta) {
  const detail::ProfilingRegion region("potentia::Projectors::values");
  state_->generate_all(exec, "Projectors::values", {}, *beta);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::gradient(const Exec& exec, int axis, ViewRef<Exec, Complex**> beta) {
  const detail::ProfilingRegion region("potentia::Projectors::gradient");
  state_->generate_all(exec, "Projectors::gradient", {TableKind::gradient, axis}, *beta);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::strain_derivative(const Exec& exec, int mu, int nu, ViewRef<Exec, Complex**> beta) {
  const detail::ProfilingRegion region("potentia::Projectors::strain_derivative");
  state_->generate_all(exec, "Projectors::strain_derivative", {TableKind::strain, mu, nu}, *beta);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::project(const Exec& exec, ViewRef<Exec, const Complex**> psi,
                                     ViewRef<Exec, Complex**> beta_psi) {
  const detail::ProfilingRegion region("potentia::Projectors::project");
  auto& s = *state_;
  const char* function = "Projectors::project";
  const Index bands = length(*psi);
  detail::require_shape(function, "beta_psi", *beta_psi, {bands, rows()});
  const auto waves = s.checked(exec, function, *psi);
  s.for_each_chunk(exec, function, bands, [&](const auto& work) {
    s.project(exec, {}, work, waves);
    detail::for_each("potentia::projectors::store", exec, work.rows * bands,
                     detail::projectors::StoreProjections<Real>{work.projections, work.first_row, *beta_psi});
  });
}

template <class Exec, class Real>
void Projectors<Exec, Real>::apply(const Exec& exec, ViewRef<Exec, const Complex**> psi, ViewRef<Exec, Complex**> h_psi,
                                   Matrices d) {
  const detail::ProfilingRegion region("potentia::Projectors::apply");
  auto& s = *state_;
  const char* function = "Projectors::apply";
  const auto waves = s.checked(exec, function, *psi);
  s.check_output(function, "h_psi", *h_psi, *psi);
  const auto matrices = s.matrices(exec, function, s.d, d);
  const auto sum = s.contiguous(exec, *h_psi, s.packed_h_psi);
  s.for_each_chunk(exec, function, length(waves), [&](const auto& work) {
    s.project(exec, {}, work, waves);
    s.add_back(exec, work, matrices, sum);
  });
  if (sum.data() != (*h_psi).data()) s.copy(exec, sum, *h_psi);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::apply_h_and_s(const Exec& exec, ViewRef<Exec, const Complex**> psi,
                                           ViewRef<Exec, Complex**> h_psi, ViewRef<Exec, Complex**> s_psi, Matrices d,
                                           Matrices q) {
  const detail::ProfilingRegion region("potentia::Projectors::apply_h_and_s");
  auto& s = *state_;
  const char* function = "Projectors::apply_h_and_s";
  const auto waves = s.checked(exec, function, *psi);
  s.check_output(function, "h_psi", *h_psi, *psi);
  s.check_output(function, "s_psi", *s_psi, *psi);
  if (waves.size() > 0 && (*h_psi).data() == (*s_psi).data())
    detail::fail("potentia::", function, ": s_psi must not be h_psi itself");
  const auto with_d = s.matrices(exec, function, s.d, d), with_q = s.matrices(exec, function, s.q, q);
  const auto h_sum = s.contiguous(exec, *h_psi, s.packed_h_psi), s_sum = s.contiguous(exec, *s_psi, s.packed_s_psi);
  s.copy(exec, waves, s_sum);
  s.for_each_chunk(exec, function, length(waves), [&](const auto& work) {
    s.project(exec, {}, work, waves);
    s.add_back(exec, work, with_d, h_sum);
    if (q || s.has_overlap) s.add_back(exec, work, with_q, s_sum);
  });
  if (h_sum.data() != (*h_psi).data()) s.copy(exec, h_sum, *h_psi);
  if (s_sum.data() != (*s_psi).data()) s.copy(exec, s_sum, *s_psi);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::density_matrix(const Exec& exec, ViewRef<Exec, const Complex**> psi,
                                            ViewRef<Exec, const double*> occupations, StackRef<Exec, double****> rho) {
  const detail::ProfilingRegion region("potentia::Projectors::density_matrix");
  using namespace detail;
  using namespace detail::projectors;
  auto& s = *state_;
  const char* function = "Projectors::density_matrix";
  const auto waves = s.checked(exec, function, *psi);
  const Index components = s.options.spinors ? 4 : 1;
  require_shape(function, "occupations", *occupations, {length(waves) / s.spins()});
  require_shape(function, "rho", *rho,
                {components, s.atom_count(), greater(s.widest, length(*rho, 2)), greater(s.widest, length(*rho, 3))});
  s.for_each_chunk(exec, function, length(waves), [&](const auto& work) {
    s.project(exec, {}, work, waves);
    if (s.options.spinors)
      for_each("potentia::projectors::couple_spins", exec, work.rows * length(waves),
               CoupleSpins<Real>{s.couplings(), *s.atom_of_row, work.first_row, work.projections, work.weighted});
    for_each("potentia::projectors::density_matrix", exec, components * work.atoms * s.widest * s.widest,
             AddDensityMatrix<Real>{s.options.spinors ? work.weighted : work.projections, s.atoms_of(work),
                                    work.first_atom, work.first_row, s.widest, s.spins(), *occupations, *rho});
  });
}

template <class Exec, class Real>
void Projectors<Exec, Real>::forces(const Exec& exec, const Bands& bands, ViewRef<Exec, double**> forces) {
  const detail::ProfilingRegion region("potentia::Projectors::forces");
  constexpr auto by = TableKind::gradient;
  detail::require_shape("Projectors::forces", "forces", *forces, {state_->atom_count(), 3});
  state_->differentiate(exec, "Projectors::forces", bands, {{by, 0}, {by, 1}, {by, 2}}, -1, *forces);
}

template <class Exec, class Real>
Mat3 Projectors<Exec, Real>::stress(const Exec& exec, const Bands& bands) {
  const detail::ProfilingRegion region("potentia::Projectors::stress");
  constexpr auto by = TableKind::strain;
  auto& s = *state_;
  const auto per_atom = detail::row_major(s.atom_stresses.resize(exec, 9 * s.atom_count()).data(), s.atom_count(), 9);
  s.differentiate(
      exec, "Projectors::stress", bands,
      {{by, 0, 0}, {by, 0, 1}, {by, 0, 2}, {by, 1, 0}, {by, 1, 1}, {by, 1, 2}, {by, 2, 0}, {by, 2, 1}, {by, 2, 2}},
      1 / s.volume, per_atom);
  const std::vector<double> parts = s.atom_stresses.to_host(exec);
  Mat3 total{};
  for (std::size_t i = 0; i < parts.size(); ++i) total[i % 9 / 3][i % 3] += parts[i];
  return total;
}

template <class Exec, class Real>
void detail::projectors::SphereDivision<Exec, Real>::apply_to(Projectors<Exec, Real>& projectors) const {
  projectors.state_->division = *this;
}

#define POTENTIA_PROJECTORS(Exec)                                   \
  template struct detail::projectors::SphereDivision<Exec, float>;  \
  template struct detail::projectors::SphereDivision<Exec, double>; \
  template class Projectors<Exec, float>;                           \
  template class Projectors<Exec, double>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_PROJECTORS)

}  // namespace potentia
