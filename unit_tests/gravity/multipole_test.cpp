#include <cfenv>

#include "gravity/fields.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(Multipoles);
/// The whole range of tolerances, each against the direct sum of every particle.
POTENTIA_SUITE(LongSumOfMultipoles);

/// Enough particles for the multipole method to be chosen at any tolerance.
template <class Exec>
constexpr int enough_for_any_tolerance = detail::on_host<Exec> ? 24000 : 100000;

template <class Exec>
Fields multipole_fields(const Cluster& cluster, const GravityOptions& options, int outputs = 2,
                        const Values& softening = {}) {
  const OnDevice<Exec> data(cluster, softening);
  Gravity<Exec> gravity(options);
  Fields found = fields_from<Exec>(cluster.masses.size(), outputs,
                                   [&](const auto& out) { gravity.field(Exec(), data.particles(), out); });
  EXPECT_EQ(gravity.method_used(), GravityMethod::fmm);
  return found;
}

/// With the acceleration, and for the potential alone.
template <class Exec>
void check_tolerances(const Cluster& cluster, const Values& tolerances, const GravityOptions& options = {},
                      const Values& softening = {}) {
  const Fields exact = fields_of<Exec>(cluster, options, 2, softening);
  for (const double tolerance : tolerances)
    for (const int outputs : {1, 2}) {
      SCOPED_TRACE(detail::concatenate("tolerance ", tolerance, ", outputs ", outputs));
      expect_tolerance(multipole_fields<Exec>(cluster, by_multipoles(tolerance, options), outputs, softening), exact,
                       tolerance);
    }
}

/// One length for all; one that grows outwards, as a gas's does; and two kinds of particle, mixed.
template <class Exec>
void check_softenings(const Cluster& cluster, const Values& tolerances, double length) {
  Values growing, mixed;
  for (const Vec3& x : cluster.positions) {
    growing.push_back(length * (0.1 + std::sqrt(detail::dot(x, x))));
    mixed.push_back(mixed.size() % 3 == 0 ? length : 0);
  }
  for (const GravityKernel kernel : {GravityKernel::plummer, GravityKernel::spline})
    for (const Values& own : {Values{}, growing, mixed}) {
      SCOPED_TRACE(detail::concatenate("kernel ", int(kernel), ", first softening ", own.empty() ? -1 : own[0]));
      check_tolerances<Exec>(cluster, tolerances, with_kernel(kernel, {1, length}), own);
    }
}

TYPED_TEST(LongSumOfMultipoles, HoldsEveryToleranceOnEveryKindOfSystem) {
  for (const std::string& name : mass_model_names()) {
    SCOPED_TRACE(name);
    check_tolerances<TypeParam>(mass_model(name, enough_for_any_tolerance<TypeParam>, 7),
                                {1e-2, 1e-3, 1e-4, 1e-5, 1e-6});
  }
}

TYPED_TEST(LongSumOfMultipoles, HoldsItsToleranceWithSoftening) {
  for (const char* name : {"hernquist_cusp", "thin_disc", "coincident"}) {
    SCOPED_TRACE(name);
    check_softenings<TypeParam>(mass_model(name, enough_for_any_tolerance<TypeParam>, 8), {1e-2, 1e-4, 1e-6}, 0.03);
  }
}

TYPED_TEST(Multipoles, HoldsTheDefaultToleranceOnEveryKindOfSystem) {
  for (const std::string& name : mass_model_names()) {
    SCOPED_TRACE(name);
    check_tolerances<TypeParam>(mass_model(name, enough_for_a_tree<TypeParam>), {1e-3});
  }
}

TYPED_TEST(Multipoles, HoldsItsToleranceWithASofteningAsLargeAsTheSystem) {
  check_softenings<TypeParam>(mass_model("plummer", enough_for_a_tree<TypeParam>), {1e-3}, 1);
}

TYPED_TEST(Multipoles, HoldsItsToleranceInAnyUnitsAndFarFromTheOrigin) {
  const Cluster unit = mass_model("hernquist_cusp", enough_for_a_tree<TypeParam>);
  struct Units {
    double length, mass, G, offset;
  };
  for (const Units units : {Units{3.086e21, 2e45, 6.674e-8, 0}, {1e-100, 1e-90, 1e50, 0}, {1, 1, 1, 1e10}}) {
    Cluster cluster = unit;
    for (double& mass : cluster.masses) mass *= units.mass;
    for (Vec3& x : cluster.positions) x = detail::combine({units.length, units.offset, 0}, {x, {1, -2, 3}, {}});
    check_tolerances<TypeParam>(cluster, {1e-3}, {units.G});
  }
}

TYPED_TEST(Multipoles, RaisesNoExceptionAndScalesExactly) {
  for (const std::string& name : mass_model_names())
    for (const GravityKernel kernel : {GravityKernel::plummer, GravityKernel::spline}) {
      SCOPED_TRACE(name);
      Cluster cluster = mass_model(name, enough_for_a_tree<TypeParam>);
      const Fields unit = multipole_fields<TypeParam>(cluster, by_multipoles(1e-2, with_kernel(kernel)));
      for (double& mass : cluster.masses) mass *= 0x1p600;
      for (Vec3& x : cluster.positions) x = detail::scaled(x, 0x1p600);
      std::feclearexcept(FE_ALL_EXCEPT);
      const Fields found = multipole_fields<TypeParam>(cluster, by_multipoles(1e-2, with_kernel(kernel, {0x1p600})));
      EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), 0);
      EXPECT_TRUE(found.acceleration == unit.acceleration);
    }
}

TYPED_TEST(Multipoles, ServesListedAndSeparateTargets) {
  constexpr int n = 4 * enough_for_a_tree<TypeParam>;
  const Cluster cluster = mass_model("mass_spectrum", n);
  const OnDevice<TypeParam> data(cluster);
  for (const int count : {n / 10, n / 4}) {
    // A list may repeat itself. The points reach far beyond the particles, and have their own softening.
    std::vector<int> indices(count);
    for (int i = 0; i < count; ++i) indices[i] = 7 * (i % (count - 50)) % n;
    const auto list = upload<TypeParam>(indices);
    const OnDevice<TypeParam> points(mass_model("outliers", count, 2), Values(count, 0.01));
    const auto sums = [&](const GravityOptions& options) {
      Gravity<TypeParam> gravity(options);
      const Fields on = fields_from<TypeParam>(
          count, 2, [&](const auto& out) { gravity.field_on(TypeParam(), data.particles(), list, out); });
      EXPECT_EQ(gravity.method_used(), options.method);
      const Fields at = fields_from<TypeParam>(count, 2, [&](const auto& out) {
        gravity.field_at(TypeParam(), data.particles(), {points.position, {}, points.softening}, out);
      });
      EXPECT_EQ(gravity.method_used(), options.method);
      return std::pair(on, at);
    };
    const auto exact = sums({2, 0.02}), found = sums(by_multipoles(1e-3, {2, 0.02}));
    expect_tolerance(found.first, exact.first, 1e-3);
    expect_tolerance(found.second, exact.second, 1e-3);
  }
}

TYPED_TEST(Multipoles, GivesTheEnergyAndCountsCoincidentPairs) {
  for (const char* name : {"coincident", "black_hole", "mass_spectrum"}) {
    SCOPED_TRACE(name);
    const Cluster cluster = mass_model(name, enough_for_a_tree<TypeParam>);
    const OnDevice<TypeParam> data(cluster);
    Gravity<TypeParam> direct({3}), gravity(by_multipoles(1e-3, {3}));
    const double energy = direct.energy(TypeParam(), data.particles());
    EXPECT_NEAR(gravity.energy(TypeParam(), data.particles()) / energy, 1, 1e-3);
    EXPECT_EQ(gravity.method_used(), GravityMethod::fmm);
    EXPECT_EQ(gravity.coincident_pairs(TypeParam()), direct.coincident_pairs(TypeParam()));

    const Fields found = fields_from<TypeParam>(cluster.masses.size(), 2, [&](const auto& out) {
      EXPECT_NEAR(gravity.energy_and_field(TypeParam(), data.particles(), out) / energy, 1, 1e-3);
      gravity.field(TypeParam(), data.particles(), out);
    });
    const Fields exact = fields_from<TypeParam>(
        cluster.masses.size(), 2, [&](const auto& out) { direct.field(TypeParam(), data.particles(), out); });
    expect_tolerance(found, exact, 1e-3);
    EXPECT_EQ(gravity.coincident_pairs(TypeParam()), direct.coincident_pairs(TypeParam()));
  }
}

TYPED_TEST(Multipoles, TakesAllParticlesAtOnePoint) {
  constexpr std::int64_t n = enough_for_a_tree<TypeParam>;
  const Cluster cluster{Values(n, 1.0), std::vector<Vec3>(n, {1, 2, 3}), std::vector<Vec3>(n)};
  const Fields bare = multipole_fields<TypeParam>(cluster, by_multipoles(1e-3));
  EXPECT_TRUE(bare.potential == Values(n, 0.0) && bare.acceleration == Values(3 * n, 0.0));
  const Fields softened = multipole_fields<TypeParam>(cluster, by_multipoles(1e-3, {1, 0.5}));
  EXPECT_TRUE(within(softened.potential, Values(n, -2.0 * (n - 1)), 1e-13 * n));
  EXPECT_TRUE(softened.acceleration == bare.acceleration);
}

TYPED_TEST(Multipoles, GivesTheSameBitsEachTimeAndWhileItReports) {
  const Cluster cluster = mass_model("distant_clumps", enough_for_a_tree<TypeParam>);
  const Fields first = multipole_fields<TypeParam>(cluster, by_multipoles(1e-3));
  const OnDevice<TypeParam> data(cluster), other(mass_model("cube", 2 * enough_for_a_tree<TypeParam>));
  Gravity<TypeParam> gravity(by_multipoles(1e-3, {1, 0, precise, [](double) {}}));
  for (int turn = 0; turn < 2; ++turn) {
    gravity.energy(TypeParam(), other.particles());
    const Fields again = fields_from<TypeParam>(
        cluster.masses.size(), 2, [&](const auto& out) { gravity.field(TypeParam(), data.particles(), out); });
    EXPECT_TRUE(again.potential == first.potential && again.acceleration == first.acceleration);
  }
}

/// A device queues the levels of a tree by the depth of the last one, and starts with room for too few nodes of a tree
/// whose leaves are small.
TYPED_TEST(Multipoles, GivesTheSameBitsAfterADeeperOrShallowerTree) {
  constexpr int n = enough_for_a_tree<TypeParam>;
  Cluster tufts = mass_model("cube", n);
  for (int i = 0; i < n; ++i) {
    // In each tuft of 100, every particle is half as far from the middle as the one before, down to a tight knot.
    const double distance = 0.01 * std::pow(0.5, std::min(i % 100, 30));
    const Vec3 middle = mass_model("cube", 1, i / 100).positions[0];
    tufts.positions[i] = detail::combine({1, distance, 0}, {middle, tufts.positions[i], {}});
  }
  const Cluster cube = mass_model("cube", n);
  Gravity<TypeParam> gravity(by_multipoles(1e-2));
  for (const Cluster& cluster : {cube, tufts, cube}) {
    const OnDevice<TypeParam> data(cluster);
    const Fields found =
        fields_from<TypeParam>(n, 2, [&](const auto& out) { gravity.field(TypeParam(), data.particles(), out); });
    EXPECT_TRUE(found.acceleration == multipole_fields<TypeParam>(cluster, by_multipoles(1e-2)).acceleration);
    expect_tolerance(found, fields_of<TypeParam>(cluster, {}, 2), 1e-2);
  }
}

TYPED_TEST(Multipoles, LeavesJerksSmallProblemsAndFineTolerancesToTheDirectSum) {
  const auto check = [](int n, double tolerance, int outputs) {
    const Cluster cluster = plummer(n);
    const OnDevice<TypeParam> data(cluster);
    Gravity<TypeParam> gravity(by_multipoles(tolerance, {1, 0, fast}));
    const Fields found =
        fields_from<TypeParam>(n, outputs, [&](const auto& out) { gravity.field(TypeParam(), data.particles(), out); });
    EXPECT_EQ(gravity.method_used(), GravityMethod::direct);
    EXPECT_TRUE(found.acceleration == fields_of<TypeParam>(cluster, {}, outputs).acceleration);
  };
  check(enough_for_a_tree<TypeParam>, 1e-3, 3);
  check(enough_for_a_tree<TypeParam>, 9e-7, 2);
  check(100, 1e-2, 2);
  for (const double tolerance : {0.0, -1e-3, 0.011, double{NAN}})
    EXPECT_TRUE(refuses([&] { Gravity<TypeParam>(by_multipoles(tolerance)); }, "the tolerance is"));
}

}  // namespace
}  // namespace potentia::test
