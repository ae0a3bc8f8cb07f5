#include <potentia/projectors.hpp>

#include <numeric>

#include "testing.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(Spinors);

using Wave = Kokkos::complex<double>;

/// A species with both j of p and f, and one without spin-orbit coupling. The atoms have 21, 4 and 21 rows.
template <class Exec>
struct HeavyCrystal {
  static constexpr std::size_t bands = 3, width = 21;
  ProjectorAtoms atoms{
      {{{6, 0.3, 0}, {-0.5, 6.5, 0.2}, {0.4, 0, 7}}}, {0, 1, 0}, {{0.1, 0.2, 0.3}, {0.6, -0.4, 1.2}, {0.9, 0.1, 0.7}}};
  Vec3 k{0.1, -0.2, 0.3};
  RowMajor<Exec, int, 2> miller = upload<Exec>(gk_sphere(atoms.cell, k, 3));
  std::size_t size = miller.extent(0);
  Values numbers = random_values(4 * bands * size, 1), occupations{1, 0.7, 0.2}, eigenvalues{-0.4, 0.9, 0.1};
  RowMajor<Exec, Wave, 2> psi = upload_as<Exec, Wave>(numbers, 2 * bands, size);
  ProjectorTables<Exec> tables{Exec(), {heavy(), gaussian_ultrasoft({0, 1}, 0.7)}, 3, Quadrature::qe};

  static Pseudopotential heavy() {
    Pseudopotential species = gaussian_ultrasoft({0, 1, 1, 3, 3}, 0.7);
    const double js[] = {0.5, 0.5, 1.5, 2.5, 3.5};
    for (int i = 0; i < 5; ++i) species.projectors[i].j = js[i];
    return species;
  }
  /// The workspace holds one atom at a time.
  Projectors<Exec> projectors(const ProjectorAtoms& moved) const {
    return {Exec(), tables, moved, k, miller, {static_cast<Index>(16 * width * (size + 4 * bands)), false, true}};
  }
  /// The sum over bands of weights[n] <psi_n|result_n>.
  double expectation(const Values& weights, const Values& result) const {
    double sum = 0;
    for (std::size_t i = 0; i < result.size(); ++i) sum += weights[i / (4 * size)] * numbers[i] * result[i];
    return sum;
  }
};

TYPED_TEST(Spinors, EachProjectorKeepsThe2JPlus1StatesOfItsJ) {
  const HeavyCrystal<TypeParam> c;
  constexpr std::size_t n = HeavyCrystal<TypeParam>::width;
  Values identity(3 * n * n);
  for (std::size_t i = 0; i < 3 * n; ++i) identity[i * n + i % n] = 1;
  const auto view = poisoned<TypeParam, Wave>(12, n, n);
  auto projectors = c.projectors(c.atoms);
  projectors.spin_blocks(TypeParam(), upload<TypeParam>(identity.data(), 3, n, n), view);
  const std::vector<Wave> blocks = download(view);
  const auto p = [&](std::size_t a, std::size_t b) { return blocks[((a / n * 2 + b / n) * n + a % n) * n + b % n]; };
  Values traces(5);
  for (std::size_t a = 0; a < 2 * n; ++a) {
    traces[projectors.row_labels()[a % n].projector] += p(a, a).real();
    for (std::size_t b = 0; b < 2 * n; ++b) {
      Wave square = 0;
      for (std::size_t between = 0; between < 2 * n; ++between) square += p(a, between) * Kokkos::conj(p(b, between));
      ASSERT_LT(Kokkos::abs(square - p(a, b)), 1e-14);
    }
  }
  EXPECT_TRUE(within(traces, {2, 2, 4, 6, 8}, 1e-14));
  // The p rows are -y, z and -x. For j = 3/2, P = (2 + L.sigma) / 3, and L_z x = i y.
  EXPECT_LT(Kokkos::abs(p(4, 6) - Wave(0, 1. / 3)), 1e-15);
}

TYPED_TEST(Spinors, TheDensityMatrixTimesDIsTheEnergyOfItsSpinBlocks) {
  const TypeParam exec;
  const HeavyCrystal<TypeParam> c;
  constexpr std::size_t n = HeavyCrystal<TypeParam>::width;
  Values d = random_values(12 * n * n, 2);
  for (std::size_t e = 0; e < d.size(); ++e) d[e] = d[e / (n * n) * n * n + e % n * n + e / n % n];
  const auto blocks = poisoned<TypeParam, Wave>(12, n, n);
  const auto rho = allocate<TypeParam, double>(4, 3, n, n);
  const auto v_psi = allocate<TypeParam, Wave>(2 * c.bands, c.size);
  auto projectors = c.projectors(c.atoms);
  projectors.spin_blocks(exec, upload<TypeParam>(d.data(), 4, 3, n, n), blocks);
  projectors.apply(exec, c.psi, v_psi, blocks);
  for (int twice = 0; twice < 2; ++twice) projectors.density_matrix(exec, c.psi, upload<TypeParam>(c.occupations), rho);
  EXPECT_NEAR(std::inner_product(d.begin(), d.end(), download(rho).begin(), 0.0),
              2 * c.expectation(c.occupations, reals_of(v_psi)), 1e-11);
}

TYPED_TEST(Spinors, WithoutCouplingEachSpinIsAScalarBand) {
  const TypeParam exec;
  const HeavyCrystal<TypeParam> c;
  const ProjectorAtoms light{c.atoms.cell, {1}, {c.atoms.positions[0]}};
  const auto found = allocate<TypeParam, Wave>(2 * c.bands, c.size),
             expected = allocate<TypeParam, Wave>(2 * c.bands, c.size);
  c.projectors(light).apply(exec, c.psi, found);
  Projectors<TypeParam>(exec, c.tables, light, c.k, c.miller).apply(exec, c.psi, expected);
  EXPECT_TRUE(within(reals_of(found), reals_of(expected), 1e-14));
}

TYPED_TEST(Spinors, UltrasoftForcesAndStressAreDerivativesOfTheEnergy) {
  const TypeParam exec;
  const HeavyCrystal<TypeParam> c;
  Values weighted_levels(c.bands);
  for (std::size_t b = 0; b < c.bands; ++b) weighted_levels[b] = c.occupations[b] * c.eigenvalues[b];
  const auto slope = [&](const std::function<void(ProjectorAtoms&, double)>& change) {
    double sum = 0;
    for (const double h : {1e-5, -1e-5}) {
      ProjectorAtoms moved = c.atoms;
      change(moved, h);
      const auto v_psi = allocate<TypeParam, Wave>(2 * c.bands, c.size),
                 s_psi = poisoned<TypeParam, Wave>(2 * c.bands, c.size);
      c.projectors(moved).apply_h_and_s(exec, c.psi, v_psi, s_psi);
      sum +=
          (c.expectation(c.occupations, reals_of(v_psi)) - c.expectation(weighted_levels, reals_of(s_psi))) / (2 * h);
    }
    return sum;
  };
  auto projectors = c.projectors(c.atoms);
  const auto weights = upload<TypeParam>(c.occupations), levels = upload<TypeParam>(c.eigenvalues);
  const auto force_view = poisoned<TypeParam>(3, 3);
  projectors.forces(exec, {c.psi, weights, levels}, force_view);
  const Mat3 stress = projectors.stress(exec, {c.psi, weights, levels});
  const Values forces = download(force_view);
  for (int i = 0; i < 3; ++i)
    for (int v = 0; v < 3; ++v) {
      const auto move = [&](ProjectorAtoms& atoms, double h) {
        for (int axis = 0; axis < 3; ++axis) atoms.positions[i][axis] += h * detail::dual(c.atoms.cell)[axis][v];
      };
      const auto strain = [&](ProjectorAtoms& atoms, double h) {
        for (Vec3& vector : atoms.cell) vector[i] += h * vector[v];
      };
      EXPECT_NEAR(forces[3 * i + v], -slope(move), 1e-7 * largest(forces));
      EXPECT_NEAR(stress[i][v] * detail::determinant(c.atoms.cell), slope(strain), 1e-6 * largest(forces));
    }
}

TYPED_TEST(Spinors, AreRequiredWithCouplingAndComeInPairs) {
  const TypeParam exec;
  const HeavyCrystal<TypeParam> c;
  EXPECT_TRUE(refuses([&] { Projectors<TypeParam>(exec, c.tables, c.atoms, c.k, c.miller); }, "spin-orbit coupling"));
  EXPECT_TRUE(refuses(
      [&] {
        Projectors<TypeParam>(exec, c.tables, c.atoms, {}, c.miller, {1 << 20, true, true});
      },
      "spinors need the whole sphere"));
  const auto odd = allocate<TypeParam, Wave>(3, c.size);
  EXPECT_TRUE(refuses([&] { c.projectors(c.atoms).project(exec, odd, allocate<TypeParam, Wave>(3, 46)); },
                      "two for each band"));
  Pseudopotential wrong = c.heavy();
  wrong.projectors[1].j = 2.5;
  EXPECT_TRUE(refuses([&] { ProjectorTables<TypeParam>(exec, {wrong}, 3); }, "l = 1 and j = 2.5"));
}

}  // namespace
}  // namespace potentia::test
