// The entry points of gpupot and of SIRIUS.
#include "dropin/entry_point.hpp"

namespace potentia::test {
namespace {

using Splines = void(const int*, int, int, const double*, const double*, const double*, const double*, double*);
using Beta = void(int, int, const int*, const void*, const double*, const double*, void*);

/// Arrays are in TypeParam's memory.
POTENTIA_SUITE(SiriusDropIn);

TEST(GpupotDropIn, KeepsEachHostsArgumentsAndSigns) {
  const int n = 5000;
  const Cluster cluster = hard_clusters(n);
  Values expected(n);
  std::vector<Values> stars;
  std::vector<double*> rows;
  double energy = 0;
  for (int i = 0; i < n; ++i) {
    expected[i] = -direct_potential(cluster, i);
    energy -= cluster.masses[i] * expected[i] / 2;
    const Vec3& x = cluster.positions[i];
    rows.push_back(stars.emplace_back(Values{cluster.masses[i], x[0], x[1], x[2], NAN}).data());
  }

  auto* const mcluster = entry_point<void(int, double**, double*)>("mcluster", "gpupot");
  double found = NAN;
  mcluster(n, rows.data(), &found);
  EXPECT_NEAR(found / energy, 1, 5e-7);
  mcluster(0, nullptr, &found);
  EXPECT_EQ(found, 0);

  const double *m = cluster.masses.data(), *x = cluster.positions[0].data();
  Values pot(n, NAN);
  entry_point<void(const int*, const double*, const double*, double*)>("nbody6", "gpupot_")(&n, m, x, pot.data());
  EXPECT_TRUE(within(pot, expected, 5e-7, expected));

  auto* const divided =
      entry_point<void(const int*, const int*, const int*, const int*, const double*, const double*, double*)>(
          "nbody6pp", "gpupot_");
  for (const auto& [start, count] : {std::pair(1, n), std::pair(n - 6, 7), std::pair(300, 4500), std::pair(n + 1, 0)}) {
    const int rank = 3;
    pot.assign(count + 8, -1);
    divided(&rank, &start, &count, &n, m, x, pot.data());
    Values part(expected.begin() + start - 1, expected.begin() + start - 1 + count);
    part.resize(count + 8, -1);  // nothing is written past the end
    EXPECT_TRUE(within(pot, part, 5e-7, row_maxima(part, 1))) << start;
  }
}

TYPED_TEST(SiriusDropIn, SplineProductsFollowAListAndGridThatChangeInPlace) {
  auto* const integrate = entry_point<Splines>("sirius", "spline_inner_product_gpu_v3");
  // Two segments, which need not meet, and the functions 1 and t. Segments of no width make the problem large enough
  // for a plan on a GPU.
  for (const int points : {3, detail::on_host<Kokkos::DefaultExecutionSpace> ? 50 : 4000}) {
    const int count = points;
    Values cubics(Index{8} * points), starts(points), widths(points - 1);
    for (const int i : {0, 1}) cubics[i] = cubics[5 * points + i] = widths[i] = 1;
    const auto f = upload<TypeParam>(cubics), x = upload<TypeParam>(starts), dx = upload<TypeParam>(widths);
    const auto result = poisoned<TypeParam>(count);
    const auto pairs = allocate<TypeParam, int>(2 * count);
    const auto check = [&](double second_start, int last_index, double others, double last) {
      Kokkos::deep_copy(Kokkos::subview(x, 1), second_start);
      Kokkos::deep_copy(Kokkos::subview(pairs, 2 * count - 1), last_index);
      integrate(pairs.data(), count, points, x.data(), dx.data(), f.data(), f.data(), result.data());
      Values expected(count, others);
      expected.back() = last;
      EXPECT_TRUE(within(download(result), expected, 1e-13));
    };
    for (int round = 0; round < 2; ++round) {
      check(2, 1, 20.0 / 3, 23.0 / 6);
      check(1, 1, 8.0 / 3, 5.0 / 3);
      check(1, 0, 8.0 / 3, 8.0 / 3);
    }
  }
}

TYPED_TEST(SiriusDropIn, SplineProductsMatchSirius) {
  POTENTIA_NEEDS_REFERENCE();
  const Case c("radial", "lapw_small");
  const Values x = c.npy("x").values, expected = c.npy("pairs_sirius").values;
  Values dx;
  for (std::size_t i = 1; i < x.size(); ++i) dx.push_back(x[i] - x[i - 1]);
  const auto result = poisoned<TypeParam>(expected.size());
  entry_point<Splines>("sirius", "spline_inner_product_gpu_v3")(
      upload<TypeParam>(c.npy("pairs").integers()).data(), static_cast<int>(expected.size()),
      static_cast<int>(x.size()), upload<TypeParam>(x).data(), upload<TypeParam>(dx).data(),
      upload<TypeParam>(c.npy("f_coef").values).data(), upload<TypeParam>(c.npy("g_coef").values).data(),
      result.data());
  EXPECT_TRUE(within(download(result), expected, 1e-13, c.npy("pairs_scale").values));
}

template <class Exec, class Real>
void check_beta(const char* name, double tolerance) {
  using Complex = Kokkos::complex<Real>;
  // Two atoms that leave row 1 of the output alone. Atoms without rows make the problem large enough for a GPU's tiles.
  for (const int atoms : {3, detail::on_host<Kokkos::DefaultExecutionSpace> ? 9 : 13000000}) {
    std::vector<int> rows{1, 2, 0, 7, 0, 9, 9, 8, 1, 0, 1, 9};
    Values places{0.25, 0.25, 0, 0, 0, 0, 0.5, 0.125, 0};
    rows.resize(Index{4} * atoms), places.resize(Index{3} * atoms);
    const auto descriptions = upload<Exec>(rows);
    const auto gk = upload<Exec>(Values{1, 0, 0, 0, 2, 0}), positions = upload<Exec>(places);
    const auto table = upload_as<Exec, Complex>({1, 0, 2, 0, 3, 0, 0, 4}, 4),
               beta = upload_as<Exec, Complex>(Values(12, 9), 6);
    entry_point<Beta>("sirius", name)(atoms, 2, descriptions.data(), table.data(), gk.data(), positions.data(),
                                      beta.data());
    EXPECT_TRUE(within(reals_of(beta), {-3, 0, 4, 0, 9, 9, 9, 9, 0, -1, -2, 0}, tolerance));
  }
}

TYPED_TEST(SiriusDropIn, BetaIsTheTypeTableTimesThePhase) {
  check_beta<TypeParam, float>("create_beta_gk_gpu_float", 1e-6);
  check_beta<TypeParam, double>("create_beta_gk_gpu_double", 1e-14);
}

}  // namespace
}  // namespace potentia::test
