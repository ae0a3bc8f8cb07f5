#include <cfenv>

#include "gravity/fields.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(DirectSum);

/// The formulas, term by term, with the sums of the terms' magnitudes.
struct Expected {
  Fields sum, magnitude;

  Expected(const Cluster& c, const std::vector<int>& targets, const Values& softening, double G) {
    for (const int i : targets) {
      long double total[7] = {}, size[2] = {};
      for (std::size_t j = 0; j < c.masses.size(); ++j) {
        const Vec3 d = detail::combine({1, -1, 0}, {c.positions[j], c.positions[i], {}});
        const Vec3 u = detail::combine({1, -1, 0}, {c.velocities[j], c.velocities[i], {}});
        const double s2 = detail::dot(d, d) + (softening[i] * softening[i] + softening[j] * softening[j]) / 2;
        if (static_cast<int>(j) == i || s2 == 0) continue;
        const double potential = G * c.masses[j] / std::sqrt(s2);
        const Vec3 a = detail::scaled(d, potential / s2);
        const Vec3 jerk = detail::combine({potential / s2, -3 * detail::dot(d, u) / s2, 0}, {u, a, {}});
        total[0] -= potential;
        for (int v = 0; v < 3; ++v) total[1 + v] += a[v], total[4 + v] += jerk[v];
        size[0] += std::sqrt(detail::dot(a, a)), size[1] += std::sqrt(detail::dot(jerk, jerk));
      }
      sum.potential.push_back(static_cast<double>(total[0]));
      sum.acceleration.insert(sum.acceleration.end(), total + 1, total + 4);
      sum.jerk.insert(sum.jerk.end(), total + 4, total + 7);
      magnitude.acceleration.insert(magnitude.acceleration.end(), 3, static_cast<double>(size[0]));
      magnitude.jerk.insert(magnitude.jerk.end(), 3, static_cast<double>(size[1]));
    }
  }

  /// The vectors' bounds are on their norms, so each component gets 1 / sqrt(3) of them.
  void check(const Fields& found, GravityPrecision precision) const {
    const double vector_tolerance = (precision == fast ? 1e-5 : 1e-11) / std::sqrt(3);
    const auto scale = [&](Values Fields::*vectors) {
      return precision == fast ? magnitude.*vectors : row_norms(sum.*vectors, 3);
    };
    EXPECT_TRUE(within(found.potential, sum.potential, precision == fast ? 5e-7 : 1e-13, sum.potential));
    for (const auto vectors : {&Fields::acceleration, &Fields::jerk})
      EXPECT_TRUE((found.*vectors).empty() || within(found.*vectors, sum.*vectors, vector_tolerance, scale(vectors)));
  }
};

TYPED_TEST(DirectSum, MatchesTheReferenceSums) {
  POTENTIA_NEEDS_REFERENCE();
  for_each_case("gravity", [](const Case& c) {
    const ParticleTable table = read_particles(c.path("particles.txt"));
    const Cluster cluster{table.masses, table.positions, table.velocities};
    const std::size_t n = table.masses.size();
    Expected expected(cluster, everyone(n), Values(n, c.number("/softening")), c.number("/G"));
    expected.sum = {c.npy("potential").values, c.npy("acceleration").values, c.npy("jerk").values};
    const double energy = c.number("/potential_energy");
    const bool is_plummer = c.words("/note")[0] == "Equal-mass Plummer sphere.";
    for (const GravityPrecision precision : {precise, fast}) {
      const GravityOptions options{c.number("/G"), c.number("/softening"), precision};
      for (int outputs = 1; outputs <= 3; ++outputs)
        expected.check(fields_of<TypeParam>(cluster, options, outputs), precision);
      EXPECT_NEAR(Gravity<TypeParam>(options).energy(TypeParam(), OnDevice<TypeParam>(cluster).particles()), energy,
                  (precision == precise ? 1e-13
                   : is_plummer         ? 2e-8
                                        : 5e-7) *
                      std::abs(energy));
    }
  });
}

TYPED_TEST(DirectSum, TwoBodiesHaveTheirClosedForm) {
  const Cluster pair{{2, 3}, {{0, 0, 0}, {3, 0, 0}}, {{0, 0, 0}, {1, 2, 0}}};
  const Fields found = fields_of<TypeParam>(pair, {10, 4});
  EXPECT_TRUE(within(found.potential, {-6, -4}, 1e-14));
  EXPECT_TRUE(within(found.acceleration, {0.72, 0, 0, -0.48, 0, 0}, 1e-15));
  EXPECT_TRUE(within(found.jerk, {-0.0192, 0.48, 0, 0.0128, -0.32, 0}, 1e-15));
  EXPECT_NEAR(Gravity<TypeParam>({10, 4}).energy(TypeParam(), OnDevice<TypeParam>(pair).particles()), -12, 1e-14);
}

/// Large enough for tiles that are far apart on every back end.
TYPED_TEST(DirectSum, HoldsItsAccuracyWithHardBinariesTracersAndOwnSoftening) {
  constexpr std::size_t n = 6001;
  Cluster cluster = hard_clusters(n);
  Values softening(n, 0.0);
  for (std::size_t i = 2; i < n; i += 7) cluster.masses[i] = 0, softening[i + 1 < n ? i + 1 : i] = 0.01;
  const OnDevice<TypeParam> data(cluster, softening);
  const Expected expected(cluster, everyone(n), softening, 2);
  const double energy =
      std::inner_product(cluster.masses.begin(), cluster.masses.end(), expected.sum.potential.begin(), 0.0) / 2;
  for (const GravityPrecision precision : {precise, fast}) {
    Gravity<TypeParam> gravity({2, 0, precision});
    for (int outputs = 1; outputs <= 3; ++outputs) {
      const Fields found = fields_from<TypeParam>(
          n, outputs, [&](const auto& out) { gravity.field(TypeParam(), data.particles(), out); });
      expected.check(found, precision);
      EXPECT_EQ(bool(within(found.potential, expected.sum.potential, 1e-12, expected.sum.potential)),
                precision == precise)
          << "fast must use floats";
    }
    EXPECT_NEAR(gravity.energy(TypeParam(), data.particles()), energy,
                (precision == fast ? 5e-7 : 1e-13) * std::abs(energy));
  }
}

TYPED_TEST(DirectSum, ListedAndSeparateTargetsInAnyRatio) {
  constexpr std::size_t n = 1500;
  Cluster cluster = plummer(n);
  for (std::size_t i = 0; i < n; i += 3) cluster.masses[i] = 0;
  const OnDevice<TypeParam> data(cluster);
  for (const std::size_t count : {0, 1, 33, 4500})
    for (const GravityPrecision precision : {precise, fast}) {
      std::vector<int> indices(count);
      Cluster points;
      for (std::size_t i = 0; i < count; ++i) {
        indices[i] = static_cast<int>((7 * i + 1) % n);
        points.positions.push_back(cluster.positions[indices[i]]);
        points.velocities.push_back(cluster.velocities[indices[i]]);
      }
      // With softening, only the index can tell a target from its own source.
      Gravity<TypeParam> softened({1, 0.05, precision}), bare({1, 0, precision});
      const auto list = upload<TypeParam>(indices);
      Expected(cluster, indices, Values(n, 0.05), 1)
          .check(fields_from<TypeParam>(
                     count, 3, [&](const auto& out) { softened.field_on(TypeParam(), data.particles(), list, out); }),
                 precision);
      const OnDevice<TypeParam> targets(points);
      Expected(cluster, indices, Values(n, 0.0), 1)
          .check(fields_from<TypeParam>(
                     count, 3,
                     [&](const auto& out) {
                       bare.field_at(TypeParam(), data.particles(), {targets.position, targets.velocity}, out);
                     }),
                 precision);
    }
}

TYPED_TEST(DirectSum, ScalesExactlyWithTheUnitsAndRaisesNoException) {
  Cluster cluster = plummer(4200);
  cluster.positions[7] = cluster.positions[8];
  for (const GravityPrecision precision : {precise, fast}) {
    const Fields unit = fields_of<TypeParam>(cluster, {1, 0, precision});
    for (const int exponent : {-600, 600}) {
      Cluster scaled = cluster;
      for (double& mass : scaled.masses) mass = std::ldexp(mass, exponent);
      for (auto* vectors : {&scaled.positions, &scaled.velocities})
        for (Vec3& vector : *vectors) vector = detail::scaled(vector, std::ldexp(1, exponent));
      std::feclearexcept(FE_ALL_EXCEPT);
      const Fields found = fields_of<TypeParam>(scaled, {std::ldexp(1, exponent), 0, precision});
      Gravity<TypeParam>({std::ldexp(1, -exponent), 0, precision})
          .energy(TypeParam(), OnDevice<TypeParam>(scaled).particles());
      EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), 0);
      EXPECT_EQ(found.acceleration, unit.acceleration);
      EXPECT_EQ(found.jerk, unit.jerk);
    }
  }
}

TYPED_TEST(DirectSum, AccelerationAndJerkAreDerivatives) {
  for (const int seed : {1, 2, 3, 4, 5, 6}) {
    const Cluster cluster = plummer(200, seed);
    const auto options = seed <= 3 ? GravityOptions{1.5, 0.05} : with_kernel(GravityKernel::spline, {1.5, 0.5});
    constexpr double h = 1e-6;
    const auto drifted = [&](double time) {
      Cluster moved = cluster;
      for (int i = 0; i < 200; ++i)
        moved.positions[i] = detail::combine({1, time, 0}, {cluster.positions[i], cluster.velocities[i], {}});
      return fields_of<TypeParam>(moved, options);
    };
    const Fields before = drifted(-h), now = drifted(0), after = drifted(h);
    Values jerk;
    double power = 0, loss = 0;
    for (int k = 0; k < 600; ++k) {
      jerk.push_back((after.acceleration[k] - before.acceleration[k]) / (2 * h));
      power += cluster.masses[k / 3] * now.acceleration[k] * cluster.velocities[k / 3][k % 3];
    }
    for (int i = 0; i < 200; ++i) loss += cluster.masses[i] * (before.potential[i] - after.potential[i]) / (4 * h);
    EXPECT_TRUE(within(jerk, now.jerk, 1e-8 * largest(now.jerk)));
    EXPECT_NEAR(loss, power, 1e-9);
  }
}

TYPED_TEST(DirectSum, IsInvariantUnderRotationTranslationAndPermutation) {
  for (const int seed : {1, 2, 3}) {
    const Cluster cluster = plummer(700, seed);
    const double c = std::cos(seed), s = std::sin(seed);
    const auto turned = [&](const Vec3& v) { return Vec3{v[2], c * v[0] - s * v[1], s * v[0] + c * v[1]}; };
    const Fields first = fields_of<TypeParam>(cluster, {}, 2);
    Cluster moved = cluster;
    Fields expected;
    for (int i = 0; i < 700; ++i) {
      const Index from = (i * 13 + seed) % 700;
      moved.masses[i] = cluster.masses[from];
      moved.positions[i] = detail::combine({1, 1, 0}, {turned(cluster.positions[from]), {3, -2, 1}, {}});
      expected.potential.push_back(first.potential[from]);
      const double* a = &first.acceleration[3 * from];
      for (const double component : turned({a[0], a[1], a[2]})) expected.acceleration.push_back(component);
    }
    const Fields found = fields_of<TypeParam>(moved, {}, 2);
    EXPECT_TRUE(within(found.potential, expected.potential, 1e-13));
    EXPECT_TRUE(within(found.acceleration, expected.acceleration, 1e-11));
  }
}

TYPED_TEST(DirectSum, CountsCoincidentPairs) {
  Cluster cluster = plummer(700);
  cluster.positions[5] = cluster.positions[600] = cluster.positions[699];
  cluster.positions[0] = cluster.positions[1];
  const OnDevice<TypeParam> data(cluster);
  Gravity<TypeParam> gravity, softened({1, 0.1});
  gravity.energy(TypeParam(), data.particles());
  EXPECT_EQ(gravity.coincident_pairs(TypeParam()), 4);
  fields_from<TypeParam>(700, 1, [&](const auto& out) { gravity.field(TypeParam(), data.particles(), out); });
  EXPECT_EQ(gravity.coincident_pairs(TypeParam()), 8);
  softened.energy(TypeParam(), data.particles());
  EXPECT_EQ(softened.coincident_pairs(TypeParam()), 0);
}

TEST(LongSum, ReportsItsProgressAndKeepsItsResult) {
  const OnDevice<Host> data(plummer(64000));
  Values fractions;
  Gravity<Host> reporting({1, 0, fast, [&](double fraction) { fractions.push_back(fraction); }});
  EXPECT_EQ(reporting.energy(Host(), data.particles()), Gravity<Host>({1, 0, fast}).energy(Host(), data.particles()));
  ASSERT_FALSE(fractions.empty());
  EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end()) && fractions.front() > 0 && fractions.back() < 1);
  // On each thread, a launch has at most 2e8 pairs.
  EXPECT_GE(2e8 * Host().concurrency() * (fractions.size() + 1), 64000.0 * 64000);
}

TYPED_TEST(DirectSum, RefusesBadRowsAndAcceptsEmptyInput) {
  const Cluster good = plummer(50);
  const auto sum_with = [&](const auto& spoil) {
    Cluster cluster = good;
    spoil(cluster);
    fields_of<TypeParam>(cluster, {});
  };
  EXPECT_TRUE(refuses([&] { sum_with([](Cluster& c) { c.positions[31][1] = c.positions[40][0] = NAN; }); },
                      "particle 31: its position"));
  EXPECT_TRUE(refuses([&] { sum_with([](Cluster& c) { c.masses[3] = -1; }); }, "particle 3: its mass"));
  EXPECT_TRUE(
      refuses([&] { sum_with([](Cluster& c) { c.velocities[49][2] = INFINITY; }); }, "particle 49: its velocity"));
  EXPECT_TRUE(
      refuses([&] { sum_with([](Cluster& c) { c.masses.pop_back(); }); }, "mass has extents (49), expected (50)"));
  EXPECT_TRUE(refuses([] { Gravity<TypeParam>({1, -1}); }, "softening"));
  EXPECT_TRUE(refuses(
      [&] {
        Gravity<TypeParam>().field_on(TypeParam(), OnDevice<TypeParam>(good).particles(),
                                      upload<TypeParam>(std::vector{0, 50}), {});
      },
      "target 1: its index"));
  EXPECT_EQ(Gravity<TypeParam>().energy(TypeParam(), OnDevice<TypeParam>(Cluster{}).particles()), 0);
  EXPECT_EQ(fields_of<TypeParam>({Values(50, 0.0), good.positions, good.velocities}, {}).potential, Values(50, 0.0));
}

}  // namespace
}  // namespace potentia::test
