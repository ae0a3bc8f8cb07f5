// Resident sources against the direct sum on particles that the test predicts itself.
#include <potentia/gravity/resident/within_radius.hpp>

#include <cfenv>

#include "gravity/fields.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(Resident);

template <class Exec>
struct Found {
  Fields fields;
  std::vector<int> nearest;
  Values distance;

  template <class Sum>
  Found(std::size_t n, const Sum& sum) {
    const auto index = upload<Exec>(std::vector<int>(n, -7));
    const auto apart = poisoned<Exec>(n);
    fields = fields_from<Exec>(n, 3, [&](const auto& out) {
      sum(out, typename ResidentSources<Exec>::Nearest{index, apart});
    });
    nearest = download(index), distance = download(apart);
  }
};

template <class Exec>
Found<Exec> found_on(ResidentSources<Exec>& sources, double time, const std::vector<int>& listed) {
  using Front = ResidentSources<Exec>;
  return {listed.size(), [&](const typename Front::Field& out, const typename Front::Nearest& nearest) {
            sources.field_on(Exec(), time, upload<Exec>(listed), out, nearest);
          }};
}

/// The bounds count against the sum of the terms' magnitudes.
template <class Exec>
void expect_direct_sum(const Found<Exec>& found, const Cluster& now, const std::vector<int>& listed,
                       GravityOptions options, const Values& softening = {}) {
  const bool is_fast = options.precision == fast;
  options.precision = precise;
  const Fields exact = fields_of<Host>(now, options, 3, softening);
  for (std::size_t t = 0; t < listed.size(); ++t) {
    const std::size_t i = listed[t];
    double least = HUGE_VAL, pull = 0, change = 0;
    const auto distance_to = [&](std::size_t j) {
      return detail::norm(detail::combine({1, -1, 0}, {now.positions[j], now.positions[i], {}}));
    };
    for (std::size_t j = 0; j < now.masses.size(); ++j) {
      if (j == i) continue;
      const double r = distance_to(j);
      least = detail::lesser(least, r);
      if (r == 0) continue;
      const double term = options.G * now.masses[j] / r / r;
      pull += term, change += term / r * (detail::norm(now.velocities[j]) + detail::norm(now.velocities[i]));
    }
    const double bound = is_fast ? 1e-6 : 1e-12;
    ASSERT_NEAR(found.fields.potential[t], exact.potential[i], bound * std::abs(exact.potential[i])) << i;
    for (int c = 0; c < 3; ++c) {
      ASSERT_NEAR(found.fields.acceleration[3 * t + c], exact.acceleration[3 * i + c], bound * pull) << i;
      ASSERT_NEAR(found.fields.jerk[3 * t + c], exact.jerk[3 * i + c], 4 * bound * change) << i;
    }
    ASSERT_EQ(found.nearest[t] < 0, least == HUGE_VAL) << i;
    if (found.nearest[t] >= 0) {
      // The two stars of a far, hard binary are equally near, as far as floats can tell.
      ASSERT_NEAR(distance_to(found.nearest[t]), least, bound * least) << i;
      ASSERT_NEAR(found.distance[t], least, bound * least) << i;
    }
  }
}

template <class Exec>
void expect_static_sum(const Cluster& cluster, const std::vector<int>& listed, const GravityOptions& options,
                       const Values& softening = {}) {
  const OnDevice<Exec> data(cluster, softening);
  typename ResidentSources<Exec>::Particles particles{data.mass, data.position, data.velocity};
  if (!softening.empty()) particles.softening = data.softening;
  ResidentSources<Exec> sources(options);
  std::feclearexcept(FE_ALL_EXCEPT);
  sources.prepare(Exec(), particles);
  const Found<Exec> found = found_on(sources, 0, listed);
  EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), 0);
  expect_direct_sum(found, cluster, listed, options, softening);
}

TYPED_TEST(Resident, BlocksOfEverySizeGetTheDirectSum) {
  for (const auto& [n, count] :
       {std::pair{1, 1}, {2, 2}, {129, 0}, {129, 9}, {700, 1}, {700, 33}, {700, 700}, {5000, 4}})
    for (const auto precision : {precise, fast}) {
      std::vector<int> listed(count);
      for (int t = 0; t < count; ++t) listed[t] = (n - 1 + 11 * t) % n;
      expect_static_sum<TypeParam>(plummer(n), listed, {2.5, 0.01, precision});
    }
}

TYPED_TEST(Resident, EachParticleMayHaveItsOwnSoftening) {
  Cluster cluster = plummer(200);
  Values softening(200);
  for (int i = 0; i < 200; ++i) softening[i] = 0.1 * (i % 5), cluster.masses[i] *= i % 7;
  for (const auto kernel : {GravityKernel::plummer, GravityKernel::spline})
    for (const auto precision : {precise, fast})
      expect_static_sum<TypeParam>(cluster, everyone(200), with_kernel(kernel, {1, 0, precision}), softening);
}

TYPED_TEST(Resident, HardBinariesCoincidentPairsAndAnyUnitsKeepTheirDigits) {
  for (const double unit : {1.0, 1e-30, 1e25}) {
    Cluster cluster = hard_clusters(300);
    cluster.positions[7] = cluster.positions[150];
    for (int i = 0; i < 300; ++i)
      cluster.positions[i] = detail::scaled(cluster.positions[i], unit), cluster.masses[i] *= unit * unit;
    for (const auto precision : {precise, fast})
      expect_static_sum<TypeParam>(cluster, everyone(300), {1 / unit, 0, precision});
  }
}

TYPED_TEST(Resident, UpdatedParticlesArePredictedFromTheirOwnTimes) {
  const std::vector<int> changed{299, 5, 130};
  // The last acceleration carries its particle far out of the range of floats.
  const std::vector<Vec3> a{{1, 2, 3}, {0, -1, 0}, {1e30, 0, 0}}, jerk{{3, 0, 1}, {2, 2, 2}, {}};
  const Values times{0.25, 0.375, 0.125};
  for (const auto precision : {precise, fast}) {
    Cluster cluster = plummer(300);
    const Cluster few = plummer(3, 2);
    const OnDevice<TypeParam> all(cluster, Values(300, 0.05)), given(few);
    ResidentSources<TypeParam> sources({1, 0, precision});
    sources.prepare(TypeParam(), {all.mass, all.position, all.velocity, {}, {}, {}, all.softening});
    sources.update(TypeParam(), upload<TypeParam>(changed),
                   {given.mass, given.position, given.velocity, upload<TypeParam>(a), upload<TypeParam>(jerk),
                    upload<TypeParam>(times)});
    for (int i = 0; i < 300; ++i)
      cluster.positions[i] = detail::combine({1, 0.5, 0}, {cluster.positions[i], cluster.velocities[i], {}});
    for (int k = 0; k < 3; ++k) {
      const double dt = 0.5 - times[k];
      const Mat3 rates{few.velocities[k], a[k], jerk[k]};
      const Vec3 moved = detail::combine({dt, dt * dt / 2, dt * dt * dt / 6}, rates);
      cluster.masses[changed[k]] = few.masses[k];
      cluster.positions[changed[k]] = detail::combine({1, 1, 0}, {few.positions[k], moved, {}});
      cluster.velocities[changed[k]] = detail::combine({1, dt, dt * dt / 2}, rates);
    }
    const std::vector<int> listed{5, 0, 299, 128};
    expect_direct_sum(found_on(sources, 0.5, listed), cluster, listed, {1, 0.05, precision});
  }
}

TYPED_TEST(Resident, SeparatePointsFeelEverySource) {
  const Cluster cluster = plummer(150);
  Cluster points = plummer(20, 3);
  points.positions[0] = cluster.positions[9], points.positions[1][0] = 1e20;
  const OnDevice<TypeParam> data(cluster, Values(150, 0.1)), at(points);
  ResidentSources<TypeParam> sources;
  sources.prepare(TypeParam(), {data.mass, data.position, data.velocity, {}, {}, {}, data.softening});
  using Front = ResidentSources<TypeParam>;
  const Found<TypeParam> found(20, [&](const typename Front::Field& out, const typename Front::Nearest& nearest) {
    sources.field_at(TypeParam(), 0, {at.position, at.velocity}, out, nearest);
  });
  const Fields exact = fields_from<TypeParam>(20, 3, [&](const auto& out) {
    Gravity<TypeParam>().field_at(TypeParam(), data.particles(), {at.position, at.velocity}, out);
  });
  EXPECT_LT(relative_errors(found.fields.potential, exact.potential, 1).percentile_99, 1e-13);
  EXPECT_LT(relative_errors(found.fields.jerk, exact.jerk, 3).percentile_99, 1e-11);
  EXPECT_EQ(found.nearest[0], 9);
  EXPECT_EQ(found.distance[0], 0);
}

TYPED_TEST(Resident, ListsHoldTheSourcesWithinEachRadius) {
  using namespace detail::gravity;
  // Source j starts at x = j, and has moved on by one at the time of the search.
  constexpr int n = 70;
  Values columns(std::size_t{MovingSources::columns} * n);
  for (int j = 0; j < n; ++j) columns[j] = j, columns[MovingSources::v * n + j] = 1;
  columns[MovingSources::mass * n + 33] = -1;
  const auto values = upload<TypeParam>(columns);
  const auto labels = upload<TypeParam>(everyone(n));
  detail::Buffer<TypeParam, MovingPoint> targets("targets");
  targets.assign(TypeParam(), {{{33, 0, 0}, {}, 0, 32}, {{0, 9, 0}, {}, 0, -1}, {{70, 0, 0}, {}, 0, -1}});
  const LabelLists lists =
      WithinRadius<TypeParam>().find(TypeParam(), {values.data(), labels.data(), n, n}, 1, targets.data(), {4, 4, 1});
  EXPECT_EQ(lists.first, (std::vector<Index>{0, 3, 3, 5}));
  EXPECT_EQ(lists.labels, (std::vector<int>{30, 31, 34, 68, 69}));
}

TYPED_TEST(Resident, ARefusedUpdateChangesNothing) {
  const Cluster cluster = plummer(10);
  Cluster two = plummer(2, 5);
  const OnDevice<TypeParam> data(cluster);
  ResidentSources<TypeParam> sources;
  EXPECT_TRUE(refuses([&] { found_on(sources, 0, {0}); }, "target 0: its index is out of range"));
  sources.prepare(TypeParam(), {data.mass, data.position, data.velocity});
  const auto update = [&](const std::vector<int>& listed) {
    const OnDevice<TypeParam> given(two);
    sources.update(TypeParam(), upload<TypeParam>(listed), {given.mass, given.position, given.velocity});
  };
  EXPECT_TRUE(refuses([&] { update({3, 10}); }, "particle 1: its index is out of range"));
  EXPECT_TRUE(refuses([&] { update({3, 3}); }, "listed twice"));
  EXPECT_TRUE(refuses([&] { update({3}); }, "indices has extents"));
  two.velocities[1][2] = HUGE_VAL;
  EXPECT_TRUE(refuses([&] { update({3, 4}); }, "particle 1: a value is not finite"));
  EXPECT_TRUE(refuses([&] { found_on(sources, NAN, {0}); }, "the time is"));
  expect_direct_sum(found_on(sources, 0, everyone(10)), cluster, everyone(10), {});
  EXPECT_TRUE(refuses([&] { ResidentSources<TypeParam>{by_multipoles(1e-3)}; }, "direct sum only"));
}

}  // namespace
}  // namespace potentia::test
