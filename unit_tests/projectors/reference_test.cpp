#include <potentia/projectors.hpp>

#include <algorithm>

#include "projectors/crystal.hpp"
#include "testing.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(ProjectorCases);

template <class Exec, class Real>
void check_results(const Case& c, Projectors<Exec, Real>& projectors) {
  using Complex = Kokkos::complex<Real>;
  const double beta_tolerance = sizeof(Real) == 8 ? 1e-12 : 3e-7, product_tolerance = sizeof(Real) == 8 ? 1e-12 : 2e-5;
  const Npy psi = c.npy("psi");
  const std::size_t bands = psi.shape[0], size = psi.shape[1], rows = projectors.rows();
  const auto beta = poisoned<Exec, Complex>(rows, size);
  const auto check_rows = [&](const Values& all, std::size_t part) {
    const Values expected(all.data() + 2 * beta.size() * part, all.data() + 2 * beta.size() * (part + 1));
    EXPECT_TRUE(within(reals_of(beta), expected, beta_tolerance, row_maxima(expected, 2 * size))) << "part " << part;
  };
  projectors.values(Exec(), beta);
  check_rows(c.npy("beta").values, 0);
  for (int i = 0; i < 9 && c.has("beta_strain.npy"); ++i) {
    projectors.gradient(Exec(), i % 3, beta);
    check_rows(c.npy("beta_gradient").values, i % 3);
    projectors.strain_derivative(Exec(), i / 3, i % 3, beta);
    check_rows(c.npy("beta_strain").values, i);
  }

  const auto waves = upload_as<Exec, Complex>(psi.values, bands, size);
  const auto beta_psi = poisoned<Exec, Complex>(bands, rows);
  const auto v_psi = allocate<Exec, Complex>(bands, size);
  projectors.project(Exec(), waves, beta_psi);
  projectors.apply(Exec(), waves, v_psi);
  const Values projections = c.npy("beta_psi").values, applied = c.npy("vnl_psi").values;
  EXPECT_TRUE(within(reals_of(beta_psi), projections, product_tolerance * largest(projections)));
  EXPECT_TRUE(within(reals_of(v_psi), applied, product_tolerance * largest(applied)));
}

TYPED_TEST(ProjectorCases, MatchSirius) {
  POTENTIA_NEEDS_REFERENCE();
  for_each_case("projectors", [](const Case& c) {
    const TypeParam exec;
    const auto [species, atoms, k, miller] = crystal_of(c);
    const auto sphere = gk_sphere(atoms.cell, k, c.number("/gk_cutoff"));
    EXPECT_TRUE(std::is_permutation(sphere.begin(), sphere.end(), miller.begin(), miller.end()));

    const ProjectorTables<TypeParam> tables(exec, species, c.number("/gk_cutoff"), Quadrature::sirius);
    const auto row_bytes = static_cast<Index>(16 * (miller.size() + 6));
    for (const Index workspace : {18 * row_bytes, 1000 * row_bytes}) {
      Projectors<TypeParam, double> in_double(exec, tables, atoms, k, upload<TypeParam>(miller), {workspace});
      Projectors<TypeParam, float> in_float(exec, tables, atoms, k, upload<TypeParam>(miller), {workspace / 2});
      check_results(c, in_double);
      check_results(c, in_float);
    }
  });
}

template <class Exec, class Real>
void check_bare_kernel(const Case& c, double tolerance) {
  const Npy atoms = c.npy("beta_desc"), table = c.npy("beta_gk_t"), expected = c.npy("beta");
  const std::size_t size = table.shape[1];
  const auto beta = poisoned<Exec, Kokkos::complex<Real>>(expected.shape[0], size);
  ProjectorPhases<Exec>(Exec(), upload<Exec>(atoms.integers().data(), atoms.shape[0], 4))
      .apply(Exec(), upload_as<Exec, Kokkos::complex<Real>>(table.values, table.shape[0], size),
             upload<Exec>(c.npy("gkvec").values.data(), size, 3),
             upload<Exec>(c.npy("atom_pos").values.data(), atoms.shape[0], 3), beta);
  EXPECT_TRUE(within(reals_of(beta), expected.values, tolerance, row_maxima(expected.values, 2 * size)));
}

TYPED_TEST(ProjectorCases, TheBareKernelTakesSiriusArrays) {
  POTENTIA_NEEDS_REFERENCE();
  const Case c("projectors", "feoh_triclinic_f");
  check_bare_kernel<TypeParam, double>(c, 1e-12);
  check_bare_kernel<TypeParam, float>(c, 3e-7);
}

}  // namespace
}  // namespace potentia::test
