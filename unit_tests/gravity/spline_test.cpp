#include "gravity/fields.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(SplineKernel);

/// The integral of u^power times the density of a unit mass of radius 1, over shells from `inner` to `outer`.
double shell_integral(double inner, double outer, int power) {
  const auto integrand = [&](double u) {
    return 32 * std::pow(u, 2 + power) * (u < 0.5 ? 1 - 6 * u * u * (1 - u) : 2 * std::pow(1 - u, 3));
  };
  // Gauss's rule of three points is exact for each of the two pieces.
  const auto piece = [&](double a, double b) {
    const double middle = (a + b) / 2, step = (b - a) / 2 * std::sqrt(0.6);
    return a < b ? (b - a) / 18 * (5 * integrand(middle - step) + 8 * integrand(middle) + 5 * integrand(middle + step))
                 : 0;
  };
  return piece(inner, std::min(outer, 0.5)) + piece(std::max(inner, 0.5), std::min(outer, 1.0));
}

TYPED_TEST(SplineKernel, IsTheFieldOfTheSplinesDensity) {
  constexpr double h = 0.3, mass = 2;
  Cluster cluster{{mass}, {{0, 0, 0}}, {}};
  Fields expected{{0}, {0, 0, 0}, {}};
  for (int i = 0; i <= 64; ++i) {
    const double u = i / 32.0, r = u * h, enclosed = mass * shell_integral(0, u, 0);
    cluster.masses.push_back(0);
    cluster.positions.push_back({0, r, 0});
    expected.potential.push_back(-(i > 0 ? enclosed / r : 0) - mass * shell_integral(u, 1, -1) / h);
    expected.acceleration.insert(expected.acceleration.end(), {0, i > 0 ? -enclosed / (r * r) : 0, 0});
  }
  cluster.velocities.resize(cluster.masses.size());
  const Fields found = fields_of<TypeParam>(cluster, with_kernel(GravityKernel::spline, {1, h}), 2);
  EXPECT_TRUE(within(found.potential, expected.potential, 1e-13, expected.potential));
  EXPECT_TRUE(within(found.acceleration, expected.acceleration, 1e-13, expected.acceleration));
  EXPECT_NEAR(found.potential[1], -2.8 * mass / h, 1e-13);
}

TYPED_TEST(SplineKernel, APairTakesItsLargerSoftening) {
  const Cluster pair{{2, 3}, {{0, 0, 0}, {0.3, 0.1, 0}}, {{0, 0, 0}, {1, 2, 0}}};
  const Fields own = fields_of<TypeParam>(pair, with_kernel(GravityKernel::spline), 3, {0.1, 0.8});
  const Fields common = fields_of<TypeParam>(pair, with_kernel(GravityKernel::spline, {1, 0.8}));
  EXPECT_EQ(own.potential, common.potential);
  EXPECT_EQ(own.acceleration, common.acceleration);
  EXPECT_EQ(own.jerk, common.jerk);
}

TYPED_TEST(SplineKernel, IsNewtonsLawWithoutSoftening) {
  const Cluster cluster = plummer(300);
  const Fields found = fields_of<TypeParam>(cluster, with_kernel(GravityKernel::spline));
  const Fields newton = fields_of<TypeParam>(cluster, {});
  EXPECT_TRUE(within(found.potential, newton.potential, 1e-13, newton.potential));
  EXPECT_TRUE(within(found.acceleration, newton.acceleration, 1e-11, row_norms(newton.acceleration, 3)));
  EXPECT_TRUE(within(found.jerk, newton.jerk, 1e-11, row_norms(newton.jerk, 3)));
}

TYPED_TEST(SplineKernel, FastKeepsItsAccuracy) {
  constexpr std::size_t n = 6001;
  const Cluster cluster = plummer(n);
  Values softening = random_values(n, 3);
  for (double& h : softening) h = std::max(0.0, 0.4 * h);
  for (const Values& own : {softening, Values{}}) {
    const GravityOptions exactly = with_kernel(GravityKernel::spline, {1, 0.2});
    const GravityOptions quickly = with_kernel(GravityKernel::spline, {1, 0.2, fast});
    const Fields exact = fields_of<TypeParam>(cluster, exactly, 2, own);
    const Fields found = fields_of<TypeParam>(cluster, quickly, 2, own);
    EXPECT_TRUE(within(found.potential, exact.potential, 5e-7, exact.potential));
    EXPECT_LT(relative_errors(found.acceleration, exact.acceleration, 3).percentile_99, 1e-5);
    const double energy =
        std::inner_product(cluster.masses.begin(), cluster.masses.end(), exact.potential.begin(), 0.0) / 2;
    const OnDevice<TypeParam> data(cluster, own);
    EXPECT_NEAR(Gravity<TypeParam>(exactly).energy(TypeParam(), data.particles()) / energy, 1, 1e-13);
    EXPECT_NEAR(Gravity<TypeParam>(quickly).energy(TypeParam(), data.particles()) / energy, 1, 5e-7);
  }
}

}  // namespace
}  // namespace potentia::test
