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
  if (options.workspace_bytes < 0) detail::fail("potentia::Projectors: workspace_bytes is ", options.workspace_bytes);
  state_->tables = tables.state_;
  state_->options = options;
  state_->set_atoms(exec, atoms);
  set_k_point(exec, k, miller);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::set_k_point(const Exec& exec, const Vec3& k, ViewRef<Exec, const int**> miller) {
  using namespace detail;
  using namespace detail::projectors;
  auto& s = *state_;
  const Index size = length(*miller);
  require_shape("Projectors", "miller", *miller, {size, 3});
  if (!is_finite(k)) fail("potentia::Projectors: k must be finite");
  if (s.options.gamma_half_sphere && k != Vec3{}) fail("potentia::Projectors: a half sphere needs k = 0");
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
std::int64_t Projectors<Exec, Real>::rows() const {
  return state_->first_rows.back();
}

template <class Exec, class Real>
const std::vector<std::int64_t>& Projectors<Exec, Real>::first_rows() const {
  return state_->first_rows;
}

template <class Exec, class Real>
auto Projectors<Exec, Real>::d_matrices(const Exec& exec) -> SpeciesMatrices {
  return state_->species_matrices(exec, state_->own_d, &detail::projectors::SpeciesRows::d);
}

template <class Exec, class Real>
auto Projectors<Exec, Real>::q_matrices(const Exec& exec) -> SpeciesMatrices {
  return state_->species_matrices(exec, state_->own_q, &detail::projectors::SpeciesRows::q);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::values(const Exec& exec, ViewRef<Exec, Complex**> beta) {
  state_->generate_all(exec, "Projectors::values", {}, *beta);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::gradient(const Exec& exec, int axis, ViewRef<Exec, Complex**> beta) {
  state_->generate_all(exec, "Projectors::gradient", {TableKind::gradient, axis}, *beta);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::strain_derivative(const Exec& exec, int mu, int nu, ViewRef<Exec, Complex**> beta) {
  state_->generate_all(exec, "Projectors::strain_derivative", {TableKind::strain, mu, nu}, *beta);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::project(const Exec& exec, ViewRef<Exec, const Complex**> psi,
                                     ViewRef<Exec, Complex**> beta_psi) {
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
  auto& s = *state_;
  const char* function = "Projectors::apply";
  const auto waves = s.checked(exec, function, *psi);
  detail::require_shape(function, "h_psi", *h_psi, {length(waves), s.size});
  if (waves.size() > 0 && (*psi).data() == (*h_psi).data())
    detail::fail("potentia::", function, ": h_psi must not be psi itself");
  const auto matrices = s.checked(function, "d", d ? d : d_matrices(exec));
  const auto sum = s.contiguous(exec, *h_psi, s.packed_h_psi);
  s.for_each_chunk(exec, function, length(waves), [&](const auto& work) {
    s.project_and_weight(exec, work, waves, matrices);
    if (s.options.gamma_half_sphere)
      s.template add_back<Real>(exec, work, sum);
    else
      s.template add_back<Complex>(exec, work, sum);
  });
  if (sum.data() != (*h_psi).data()) s.copy(exec, sum, *h_psi);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::forces(const Exec& exec, const Bands& bands, ViewRef<Exec, double**> forces) {
  constexpr auto by = TableKind::gradient;
  detail::require_shape("Projectors::forces", "forces", *forces, {state_->atom_count(), 3});
  state_->differentiate(exec, "Projectors::forces", bands, {{by, 0}, {by, 1}, {by, 2}}, -1, *forces);
}

template <class Exec, class Real>
Mat3 Projectors<Exec, Real>::stress(const Exec& exec, const Bands& bands) {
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
