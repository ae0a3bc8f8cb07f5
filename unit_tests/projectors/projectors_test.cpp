#include <potentia/projectors.hpp>
#include <potentia/projectors/direct.hpp>

#include "testing.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(NonLocal);

using Complex = Kokkos::complex<double>;
using Number = std::complex<double>;
using Miller = std::vector<std::array<int, 3>>;
using detail::pi;

constexpr double cutoff = 4, sigma = 0.7;
const Vec3 k_point{0.1, -0.2, 0.3};
/// Atom 1 has no projectors. The atoms have 7, 0, 12 and 7 rows.
const ProjectorAtoms crystal{{{{6, 0.3, 0}, {-0.5, 6.5, 0.2}, {0.4, 0, 7}}},
                             {0, 1, 2, 0},
                             {{0.1, 0.2, 0.3}, {0, 0, 0}, {0.6, -0.4, 1.2}, {0.9, 0.1, 0.7}}};

template <class Exec>
ProjectorTables<Exec> crystal_tables() {
  return {Exec(), {gaussian_projectors({1, 0, 1}, sigma), {}, gaussian_projectors({3, 2}, sigma)}, cutoff};
}

template <class View>
std::vector<Number> numbers_of(const View& view) {
  const Values reals = reals_of(view);
  std::vector<Number> numbers;
  for (std::size_t i = 0; i < reals.size(); i += 2) numbers.emplace_back(reals[i], reals[i + 1]);
  return numbers;
}

/// exp(-2 pi i gk[g] . positions[atom])
Number phase_of(const Values& gk, int g, const Values& positions, int atom) {
  double turns = 0;
  for (int c = 0; c < 3; ++c) turns += gk[3 * g + c] * positions[3 * atom + c];
  return std::polar(1.0, -2 * pi * turns);
}

template <class Exec, class Real>
void check_phases(int size, bool column_major, double tolerance) {
  using T = Kokkos::complex<Real>;
  const std::vector<std::array<int, 3>> atoms{{2, 3, 1}, {0, 0, 0}, {3, 0, 0}};
  Values gk = random_values(std::size_t{3} * size, 1);
  for (double& g : gk) g = std::round(45 * g) + 0.25;
  const Values positions = random_values(9, 2);
  const auto table = upload_as<Exec, T>(random_values(std::size_t{6} * size, 3), 3, size);
  const auto beta = column_major ? poisoned<Exec, T>(size, 5) : poisoned<Exec, T>(5, size);
  const ProjectorPhases<Exec> phases(Exec(), upload<Exec>(atoms));
  const auto run = [&](const auto& out) {
    phases.apply(Exec(), table, upload<Exec>(gk.data(), size, 3), upload<Exec>(positions.data(), 3, 3), out);
  };
  column_major ? run(transposed(beta)) : run(beta);
  const auto found = numbers_of(beta), values = numbers_of(table);
  for (int a = 0; a < 3; ++a)
    for (int r = 0; r < atoms[a][0]; ++r)
      for (int g = 0; g < size; ++g) {
        const int row = atoms[a][1] + r;
        const Number expected = values[(atoms[a][2] + r) * size + g] * phase_of(gk, g, positions, a);
        ASSERT_LE(std::abs(found[column_major ? 5 * g + row : row * size + g] - expected), tolerance)
            << row << ", " << g;
      }
}

TYPED_TEST(NonLocal, PhasesHoldTheirAccuracyAtLargeIndicesAndOddLengths) {
  for (const int size : {1, 255, 512, 2051})
    for (const bool column_major : {false, true}) {
      check_phases<TypeParam, double>(size, column_major, 1e-12);
      check_phases<TypeParam, float>(size, column_major, 3e-7);
    }
  // The host stores a beta of this size past its caches.
  check_phases<TypeParam, double>(420001, false, 1e-12);
  check_phases<TypeParam, float>(840001, false, 3e-7);
}

// The SIRIUS drop-in takes this way for a small beta. Seven rows are more than it loads at once.
TYPED_TEST(NonLocal, DirectPhasesFromSiriussDescriptionsAreTheTableTimesThePhase) {
  constexpr int size = 37;
  const std::vector<std::array<int, 4>> atoms{{7, 2, 1, 0}, {0, -1, -1, 0}, {2, 0, 0, 0}};
  const Values gk = random_values(std::size_t{3} * size, 1), positions = random_values(9, 2);
  const auto table = upload_as<TypeParam, Complex>(random_values(std::size_t{16} * size, 3), 8, size);
  const auto beta = poisoned<TypeParam, Complex>(9, size);
  const auto descriptions = upload<TypeParam>(atoms);
  const auto k = upload<TypeParam>(gk), x = upload<TypeParam>(positions);
  detail::for_each("direct", TypeParam(), Index{3} * size,
                   detail::projectors::DirectPhases<double>{descriptions.data(), table.data(), k.data(), x.data(),
                                                            beta.data(), size});
  const auto found = numbers_of(beta), values = numbers_of(table);
  for (int a = 0; a < 3; ++a)
    for (int r = 0; r < atoms[a][0]; ++r)
      for (int g = 0; g < size; ++g) {
        const Number expected = values[(atoms[a][2] + r) * size + g] * phase_of(gk, g, positions, a);
        ASSERT_LE(std::abs(found[(atoms[a][1] + r) * size + g] - expected), 1e-14) << a << ", " << r << ", " << g;
      }
}

/// The addition theorem holds for any signs and order of the harmonics: sum over m of |beta|^2 is known in closed form.
TYPED_TEST(NonLocal, GaussianProjectorsHaveTheirClosedFormUpToTheLargestL) {
  const ProjectorAtoms atom{crystal.cell, {0}, {{0.3, 0.1, 0.2}}};
  const Miller miller = gk_sphere(atom.cell, {}, cutoff);
  const ProjectorTables<TypeParam> tables(TypeParam(), {gaussian_projectors({0, 1, 2, 3, 4, 5, 6}, sigma)}, cutoff);
  const auto beta = poisoned<TypeParam, Complex>(49, miller.size());
  Projectors<TypeParam>(TypeParam(), tables, atom, {}, upload<TypeParam>(miller)).values(TypeParam(), beta);
  const auto found = numbers_of(beta);
  for (int l = 0; l <= 6; ++l)
    for (std::size_t g = 0; g < miller.size(); ++g) {
      const double q = 2 * pi *
                       detail::norm(detail::combine({1.0 * miller[g][0], 1.0 * miller[g][1], 1.0 * miller[g][2]},
                                                    detail::dual(atom.cell)));
      double sum = 0;
      for (int row = l * l; row < (l + 1) * (l + 1); ++row) sum += std::norm(found[row * miller.size() + g]);
      ASSERT_NEAR(std::sqrt(sum * detail::determinant(atom.cell) / (4 * pi * (2 * l + 1))),
                  gaussian_transform(l, sigma, q), 1e-7)
          << l << ", " << q;
    }
}

TYPED_TEST(NonLocal, AddsBetaDBetaPsiForTheCallersMatricesInAnyLayoutAndChunking) {
  const TypeParam exec;
  const Miller miller = gk_sphere(crystal.cell, k_point, cutoff);
  const auto tables = crystal_tables<TypeParam>();
  const auto size = static_cast<Index>(miller.size());
  for (const Index bands : {1, 70}) {
    const auto psi = upload_as<TypeParam, Complex>(random_values(2 * bands * size, 1), size, bands);
    const auto d = upload_as<TypeParam, Complex>(random_values(std::size_t{2} * 4 * 13 * 13, 2), 4, 13, 13);
    for (const Index rows : {12, 100}) {
      Projectors<TypeParam> projectors(exec, tables, crystal, {}, allocate<TypeParam, int>(0, 3),
                                       {16 * rows * (size + 2 * bands)});
      projectors.set_k_point(exec, k_point, upload<TypeParam>(miller));
      ASSERT_EQ(projectors.first_rows(), (std::vector<Index>{0, 7, 7, 19, 26}));
      const auto beta_view = poisoned<TypeParam, Complex>(26, size);
      projectors.values(exec, beta_view);
      const auto h_psi = upload_as<TypeParam, Complex>(random_values(2 * bands * size, 3), size, bands);
      auto expected = numbers_of(h_psi);
      projectors.apply(exec, transposed(psi), transposed(h_psi), d);

      const auto beta = numbers_of(beta_view), waves = numbers_of(psi), matrices = numbers_of(d),
                 found = numbers_of(h_psi);
      const auto& first = projectors.first_rows();
      for (Index n = 0; n < bands; ++n)
        for (Index a = 0; a < 4; ++a)
          for (Index j = first[a]; j < first[a + 1]; ++j) {
            Number overlap = 0;
            for (Index g = 0; g < size; ++g) overlap += std::conj(beta[j * size + g]) * waves[g * bands + n];
            for (Index i = first[a]; i < first[a + 1]; ++i)
              for (Index g = 0; g < size; ++g)
                expected[g * bands + n] +=
                    beta[i * size + g] * matrices[(a * 13 + i - first[a]) * 13 + j - first[a]] * overlap;
          }
      for (std::size_t i = 0; i < found.size(); ++i) ASSERT_LE(std::abs(found[i] - expected[i]), 1e-13) << i;
    }
  }
}

TYPED_TEST(NonLocal, AHalfSphereGivesTheWholeSpheresResults) {
  const TypeParam exec;
  Miller half;
  for (const auto& g : gk_sphere(crystal.cell, {}, cutoff))
    if (g >= std::array<int, 3>{}) half.insert(half.begin(), g);  // G = 0 comes last
  Values waves = random_values(2 * half.size(), 1);
  waves.back() = 0;
  Miller whole = half;
  Values whole_waves = waves;
  for (std::size_t i = 0; i + 1 < half.size(); ++i) {
    whole.push_back({-half[i][0], -half[i][1], -half[i][2]});
    whole_waves.insert(whole_waves.end(), {waves[2 * i], -waves[2 * i + 1]});
  }
  const auto tables = crystal_tables<TypeParam>();
  const auto results = [&](const Miller& miller, const Values& values, bool is_half) {
    Projectors<TypeParam> projectors(exec, tables, crystal, {}, upload<TypeParam>(miller), {1 << 20, is_half});
    const auto psi = upload_as<TypeParam, Complex>(values, 1, miller.size());
    const auto occupations = upload<TypeParam>(Values{2});
    const auto beta_psi = poisoned<TypeParam, Complex>(1, 26);
    const auto v_psi = allocate<TypeParam, Complex>(1, miller.size());
    const auto forces = poisoned<TypeParam>(4, 3);
    projectors.project(exec, psi, beta_psi);
    projectors.apply(exec, psi, v_psi);
    projectors.forces(exec, {psi, occupations}, forces);
    Values all = reals_of(v_psi);
    all.resize(waves.size());
    for (const Values& more : {reals_of(beta_psi), download(forces)}) all.insert(all.end(), more.begin(), more.end());
    for (const Vec3& row : projectors.stress(exec, {psi, occupations})) all.insert(all.end(), row.begin(), row.end());
    return all;
  };
  EXPECT_TRUE(within(results(half, waves, true), results(whole, whole_waves, false), 1e-12));
}

TYPED_TEST(NonLocal, SlabsOfGVectorsGiveTheSameResult) {
  constexpr Index bands = 256;
  Miller miller;
  for (const auto& g : gk_sphere(crystal.cell, {}, 11.5))
    if (g >= std::array<int, 3>{}) miller.insert(miller.begin(), g);
  const auto size = static_cast<Index>(miller.size());
  const auto tables = crystal_tables<TypeParam>();
  const ProjectorAtoms atoms{crystal.cell, {0, 0}, {crystal.positions[0], crystal.positions[3]}};
  const auto psi = upload_as<TypeParam, Complex>(random_values(2 * bands * size, 1), bands, size);
  for (const bool is_half : {false, true}) {
    const auto applied = [&](Index workspace) {
      const auto v_psi = allocate<TypeParam, Complex>(bands, size);
      Projectors<TypeParam>(TypeParam(), tables, atoms, {}, upload<TypeParam>(miller), {workspace, is_half})
          .apply(TypeParam(), psi, v_psi);
      return reals_of(v_psi);
    };
    // The first leaves too little for one atom with all its G-vectors.
    EXPECT_TRUE(within(applied(Index{16} * 5 * size), applied(1 << 30), 1e-13));
  }
}

TYPED_TEST(NonLocal, UltrasoftForcesAndStressAreDerivativesOfTheEnergy) {
  const TypeParam exec;
  const auto miller = upload<TypeParam>(gk_sphere(crystal.cell, k_point, cutoff));
  const std::size_t size = miller.extent(0);
  const auto tables = crystal_tables<TypeParam>();
  const auto psi = upload_as<TypeParam, Complex>(random_values(4 * size, 1), 2, size);
  const Values occupations{2, 0.7}, eigenvalues{-0.4, 0.9};
  const auto energy = [&](const ProjectorAtoms& atoms) {
    Projectors<TypeParam> moved(exec, tables, atoms, k_point, miller);
    const auto d_psi = allocate<TypeParam, Complex>(2, size), q_psi = allocate<TypeParam, Complex>(2, size);
    moved.apply(exec, psi, d_psi);
    moved.apply(exec, psi, q_psi, moved.q_matrices(exec));
    const Values waves = reals_of(psi), with_d = reals_of(d_psi), with_q = reals_of(q_psi);
    double sum = 0;
    for (std::size_t i = 0; i < waves.size(); ++i)
      sum += occupations[i / (2 * size)] * waves[i] * (with_d[i] - eigenvalues[i / (2 * size)] * with_q[i]);
    return sum;
  };
  const auto slope = [&](const auto& change) {
    constexpr double step = 1e-5;
    ProjectorAtoms plus = crystal, minus = crystal;
    change(plus, step);
    change(minus, -step);
    return (energy(plus) - energy(minus)) / (2 * step);
  };

  Projectors<TypeParam> projectors(exec, tables, crystal, k_point, miller, {Index{16} * 13 * static_cast<Index>(size)});
  const auto weights = upload<TypeParam>(occupations), levels = upload<TypeParam>(eigenvalues);
  const auto force_view = poisoned<TypeParam>(4, 3);
  projectors.forces(exec, {psi, weights, levels}, force_view);
  const Mat3 stress = projectors.stress(exec, {psi, weights, levels});
  const Values forces = download(force_view);
  for (int v = 0; v < 3; ++v) {
    for (int a = 0; a < 4; ++a)
      EXPECT_NEAR(forces[3 * a + v], -slope([&](ProjectorAtoms& atoms, double h) {
                    for (int c = 0; c < 3; ++c) atoms.positions[a][c] += h * detail::dual(crystal.cell)[c][v];
                  }),
                  1e-8 * largest(forces));
    // dF/dq has its own table, which differs from the slope of F's spline by a few parts in a million.
    for (int mu = 0; mu < 3; ++mu)
      EXPECT_NEAR(stress[mu][v] * detail::determinant(crystal.cell), slope([&](ProjectorAtoms& atoms, double h) {
                    for (Vec3& vector : atoms.cell) vector[mu] += h * vector[v];
                  }),
                  1e-5 * largest(forces));
  }
}

TYPED_TEST(NonLocal, KeptBetaFollowsEveryChange) {
  const TypeParam exec;
  const auto tables = crystal_tables<TypeParam>();
  const auto miller = upload<TypeParam>(gk_sphere(crystal.cell, k_point, cutoff));
  const std::size_t size = miller.extent(0);
  ProjectorAtoms atoms = crystal;
  Vec3 k = k_point;
  Projectors<TypeParam> kept(exec, tables, atoms, k, miller);
  // It also shows that one projection gives what two calls do.
  const auto check = [&](std::size_t bands) {
    const Values values = random_values(2 * bands * size, bands);
    const auto copy = [&] { return upload_as<TypeParam, Complex>(values, bands, size); };
    const auto psi = copy(), h_psi = copy(), expected_h = copy(), expected_s = copy();
    const auto s_psi = poisoned<TypeParam, Complex>(bands, size);
    kept.apply_h_and_s(exec, psi, h_psi, s_psi);
    Projectors<TypeParam> fresh(exec, tables, atoms, k, miller, {static_cast<Index>(size * 16 * 13)});
    fresh.apply(exec, psi, expected_h);
    fresh.apply(exec, psi, expected_s, fresh.q_matrices(exec));
    EXPECT_TRUE(within(reals_of(h_psi), reals_of(expected_h), 1e-13));
    EXPECT_TRUE(within(reals_of(s_psi), reals_of(expected_s), 1e-13));
  };
  for (const std::size_t bands : {1, 1, 5, 2}) check(bands);
  kept.stress(exec, {allocate<TypeParam, Complex>(1, size), upload<TypeParam>(Values{1})});
  check(2);
  atoms.positions[2][0] += 0.1;
  kept.set_positions(exec, atoms.positions);
  check(2);
  k[1] += 0.1;
  kept.set_k_point(exec, k, miller);
  check(2);
  EXPECT_TRUE(refuses([&] { kept.set_positions(exec, {}); }, "4 species for 0 positions"));
}

/// R_lm is a positive multiple of s P_l^|m|(cos theta) times cos(m phi) or sin(|m| phi), where P has no phase of its
/// own. The sign s is (-1)^m for m >= 0, and -1 for m < 0. Near the pole, and at a small phi, all else is positive.
TYPED_TEST(NonLocal, TheHarmonicsHaveTheStatedSignsForEveryL) {
  const ProjectorAtoms atom{{{{200, 0, 0}, {0, 200, 0}, {0, 0, 200}}}, {0}, {{0, 0, 0}}};
  const ProjectorTables<TypeParam> tables(TypeParam(), {gaussian_projectors({0, 1, 2, 3, 4, 5, 6}, sigma)}, cutoff);
  Projectors<TypeParam> projectors(TypeParam(), tables, atom, {}, upload<TypeParam>(Miller{{9, 1, 60}}));
  const auto beta = poisoned<TypeParam, Complex>(49, 1);
  projectors.values(TypeParam(), beta);
  const auto found = numbers_of(beta);
  const std::vector<RowLabel> labels = projectors.row_labels();
  for (int row = 0; row < 49; ++row) {
    const auto [owner, projector, l, m] = labels[row];
    EXPECT_EQ((std::array{owner, projector, l * (l + 1) + m}), (std::array{0, l, row}));
    EXPECT_GT((m < 0 || m % 2 == 1 ? -1 : 1) * (found[row] * std::pow(Number(0, 1), l)).real(), 0) << l << ", " << m;
  }
}

TYPED_TEST(NonLocal, RefusesBadArgumentsAndAcceptsEmptyOnes) {
  const TypeParam exec;
  const auto tables = crystal_tables<TypeParam>();
  const auto apply = [&](const ProjectorAtoms& atoms, const Miller& miller, const ProjectorOptions& options,
                         int bands = 1) {
    Projectors<TypeParam>(exec, tables, atoms, k_point, upload<TypeParam>(miller), options)
        .apply(exec, allocate<TypeParam, Complex>(bands, miller.size()),
               allocate<TypeParam, Complex>(bands, miller.size()));
    exec.fence();
  };
  EXPECT_TRUE(refuses([&] { apply(crystal, {{0, 0, 0}, {99, 0, 0}}, {}); }, "G-vector 1 lies past the tables"));
  EXPECT_TRUE(refuses([&] { apply(crystal, {{0, 0, 0}}, {100}); }, "one atom needs a workspace of 576 bytes"));
  EXPECT_TRUE(refuses([&] { apply(crystal, {{0, 0, 0}}, {1000, true}); }, "k = 0"));
  EXPECT_TRUE(refuses([&] { apply({crystal.cell, {3}, {{0, 0, 0}}}, {}, {}); }, "atom 0 has species 3"));
  EXPECT_TRUE(refuses([&] { apply({{}, {}, {}}, {}, {}); }, "independent"));
  EXPECT_TRUE(refuses([&] { gk_sphere(crystal.cell, {}, 1e4); }, "the limit is"));
  EXPECT_TRUE(refuses(
      [&] {
        ProjectorPhases<TypeParam>(exec, upload<TypeParam>(Miller{{2, 0, 0}, {2, 1, 0}}));
      },
      "share row 1"));
  EXPECT_NO_THROW(apply(crystal, {}, {}));
  EXPECT_NO_THROW(apply(crystal, {{0, 0, 0}}, {}, 0));
  EXPECT_NO_THROW(apply({crystal.cell, {1}, {{0, 0, 0}}}, {{0, 0, 0}}, {}));
  EXPECT_NO_THROW(apply({crystal.cell, {}, {}}, {{0, 0, 0}}, {}));
}

}  // namespace
}  // namespace potentia::test
