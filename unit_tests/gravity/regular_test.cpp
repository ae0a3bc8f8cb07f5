// The regular force, beside a plain loop in double.
#include <support/regular_force.hpp>

#include <cfenv>

#include "gravity/fields.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(RegularField);

struct RegularResult {
  Fields fields;
  std::vector<int> counts, lists;
};

constexpr int unwritten = -7;

template <class Exec>
RegularResult regular_field_of(GravitySources<Exec>& sources, const NeighborSpheres& targets, int room) {
  const std::size_t n = targets.steps.size();
  const auto position = upload<Exec>(targets.positions), velocity = upload<Exec>(targets.velocities);
  const auto radius2 = upload<Exec>(targets.radius2), step = upload<Exec>(targets.steps);
  const auto counts = upload<Exec>(std::vector<int>(n, unwritten));
  const auto lists = upload<Exec>(std::vector<int>(n * room, unwritten).data(), n, room);
  const Fields fields = fields_from<Exec>(n, 3, [&](const auto& out) {
    sources.regular_field(Exec(), {position, velocity, radius2, step, targets.by_mass}, out, {counts, lists});
  });
  return {fields, download(counts), download(lists)};
}

template <class Exec>
GravitySources<Exec> prepared(const Cluster& cluster, const GravityOptions& options = {1, 0, fast}) {
  GravitySources<Exec> sources(options);
  sources.prepare(Exec(), OnDevice<Exec>(cluster).particles());
  return sources;
}

/// Compares every `stride`-th target. The lists must be equal: their edge is decided in double.
void expect_plain_loop(const RegularResult& found, const Cluster& cluster, const NeighborSpheres& targets,
                       double tolerance, std::size_t stride = 1) {
  const std::size_t room = found.lists.size() / found.counts.size();
  for (std::size_t i = 0; i < targets.steps.size(); i += stride) {
    RegularForce expected = direct_regular_force(cluster, targets, i);
    const Fields& f = found.fields;
    ASSERT_LE(expected.error_of(f.potential[i], &f.acceleration[3 * i], &f.jerk[3 * i]), tolerance) << "target " << i;
    ASSERT_EQ(found.counts[i], static_cast<int>(expected.neighbors.size())) << "target " << i;
    expected.neighbors.resize(room, unwritten);
    ASSERT_TRUE(std::equal(expected.neighbors.begin(), expected.neighbors.end(), found.lists.data() + i * room)) << i;
  }
}

template <class Exec>
void check_regular(const Cluster& cluster, const NeighborSpheres& targets, double tolerance = 1e-5, int room = 550) {
  GravitySources<Exec> sources = prepared<Exec>(cluster);
  expect_plain_loop(regular_field_of(sources, targets, room), cluster, targets, tolerance);
}

/// Gives the targets the places and velocities that the first stars have now.
NeighborSpheres following(const Cluster& cluster, NeighborSpheres targets) {
  std::copy_n(cluster.positions.begin(), targets.steps.size(), targets.positions.begin());
  std::copy_n(cluster.velocities.begin(), targets.steps.size(), targets.velocities.begin());
  return targets;
}

TYPED_TEST(RegularField, SplitsFourStarsAsWorkedByHand) {
  // The target itself, a star that arrives within the step, one on the edge, and one that passes by.
  const Cluster stars{{5, 7, 3, 8},
                      {{{0, 0, 0}}, {{4, 0, 0}}, {{0, 0, 1}}, {{0, 2, 0}}},
                      {{{0, 0, 0}}, {{-7, 0, 0}}, {{0, 0, 0}}, {{3, 1, 0}}}};
  GravitySources<TypeParam> sources = prepared<TypeParam>(stars, {2});
  const RegularResult found = regular_field_of(sources, {{Vec3{}}, {Vec3{}}, {1}, {0.5}}, 3);
  EXPECT_EQ(found.counts, std::vector<int>{2});
  EXPECT_EQ(found.lists, (std::vector<int>{0, 1, unwritten}));
  EXPECT_TRUE(within(found.fields.potential, {-14}, 1e-14));
  EXPECT_TRUE(within(found.fields.acceleration, {0, 4, 6}, 1e-14));
  EXPECT_TRUE(within(found.fields.jerk, {6, -4, 0}, 1e-14));
}

TYPED_TEST(RegularField, MatchesAPlainLoopAtAwkwardSizesInBothPrecisions) {
  for (const auto& [n, count] : {std::pair(1, 1), {63, 5}, {64, 64}, {1025, 33}, {4097, 17}, {70001, 3}}) {
    const Cluster cluster = plummer(n, n);
    const NeighborSpheres targets = plummer_spheres(cluster, count, 1.0 / 64);
    for (const auto precision : {fast, precise}) {
      SCOPED_TRACE(n);
      GravitySources<TypeParam> sources = prepared<TypeParam>(cluster, {1, 0, precision});
      expect_plain_loop(regular_field_of(sources, targets, 550), cluster, targets, precision == fast ? 1e-6 : 1e-13);
    }
  }
}

TYPED_TEST(RegularField, FollowsLongStepsAndSpheresThatGrowWithMass) {
  Cluster cluster = plummer(3000);
  const Values random = random_values(3000, 5);
  for (std::size_t j = 0; j < random.size(); ++j) cluster.masses[j] *= j % 50 == 3 ? 0 : std::pow(30, random[j]);
  for (const bool by_mass : {false, true}) {
    NeighborSpheres targets = plummer_spheres(cluster, 45, 0);
    targets.by_mass = by_mass;
    for (int i = 0; i < 45; ++i) {
      targets.steps[i] = (i % 5 == 0 ? -1 : 1) * std::ldexp(1.0, i / 4 - 8);
      targets.radius2[i] *= by_mass ? 1000 : 1;
    }
    check_regular<TypeParam>(cluster, targets);
  }
}

TYPED_TEST(RegularField, TellsStarsJustInsideTheEdgeFromThoseJustOutside) {
  constexpr int count = 48, each = 20;
  Cluster cluster = plummer(4000);
  NeighborSpheres targets = plummer_spheres(cluster, count, 0);
  const Values random = random_values(std::size_t{3} * count * each, 9);
  for (std::size_t i = 0; i < count; ++i) {
    const double radius = std::pow(0.1, i % 4), step = targets.steps[i] = std::pow(8, i / 4 % 6) / 4096;
    targets.radius2[i] = radius * radius;
    for (std::size_t k = 0; k < each; ++k) {
      // Half of the stars reach the edge only after the step.
      const std::size_t j = count + 4 * (i * each + k);
      const Vec3 way{random[3 * (i * each + k)], random[3 * (i * each + k) + 1], random[3 * (i * each + k) + 2]};
      const double length = radius * (k % 2 == 0 ? 1 - 1e-9 : 1 + 1e-9) / std::sqrt(detail::dot(way, way));
      const Vec3 u = detail::combine({1, -1, 0}, {cluster.velocities[j], targets.velocities[i], {}});
      cluster.positions[j] = detail::combine({1, length, k % 4 < 2 ? 0 : -step}, {targets.positions[i], way, u});
    }
  }
  check_regular<TypeParam>(cluster, targets, 1e-5, 4000);
  targets.by_mass = true;
  for (double& radius2 : targets.radius2) radius2 /= cluster.masses[0];
  check_regular<TypeParam>(cluster, targets, 1e-5, 4000);
}

TYPED_TEST(RegularField, KeepsItsAccuracyFarFromTheOriginAndInAnyUnits) {
  const Cluster original = plummer(2000);
  for (const auto& [length, speed, mass, offset] : {std::array<double, 4>{1.0, 1.0, 1.0, 1e9},
                                                    {3e18, 1e5, 2e39, 1e4},
                                                    {1e-80, 1e-30, 1e-90, 0.0},
                                                    {1e90, 1.0, 1e60, 20.0}}) {
    SCOPED_TRACE(length);
    Cluster cluster = original;
    NeighborSpheres targets = plummer_spheres(cluster, 20, length / speed / 32);
    for (double& radius2 : targets.radius2) radius2 *= length * length;
    for (std::size_t j = 0; j < cluster.masses.size(); ++j) {
      cluster.masses[j] *= mass;
      for (int c = 0; c < 3; ++c) {
        cluster.positions[j][c] = (cluster.positions[j][c] + offset) * length;
        cluster.velocities[j][c] = (cluster.velocities[j][c] - offset) * speed;
      }
    }
    check_regular<TypeParam>(cluster, following(cluster, targets), 1e-6);
  }
}

TYPED_TEST(RegularField, ResolvesDistantClustersAndBinariesOutsideTheSphere) {
  const Cluster cluster = hard_clusters(3000);
  NeighborSpheres targets = plummer_spheres(cluster, 90, 1e-12);
  for (int i = 0; i < 90; ++i) targets.radius2[i] = i % 3 == 0 ? 0.1 : i % 3 == 1 ? 1e-22 : 0;
  check_regular<TypeParam>(cluster, targets);
}

TYPED_TEST(RegularField, TakesGhostsEscapersAndFastCompanionsWithoutAnException) {
  Cluster cluster = plummer(2000);
  const NeighborSpheres targets = plummer_spheres(cluster, 40, 1.0 / 128);
  for (int j = 0; j < 2000; j += 16) cluster.masses[j] = 0, cluster.positions[j][0] = 1e10 + j;
  cluster.positions[1][2] = -1e30, cluster.masses[1] = 1e61;
  cluster.masses[2] = 1e-60;
  // A black hole and its companions, which move as one through the cluster.
  cluster.masses[3] = 1e4;
  for (int j = 3; j < 12; ++j) cluster.velocities[j][1] += 3000;
  cluster.velocities[13][0] = 1e25;
  std::feclearexcept(FE_ALL_EXCEPT);
  GravitySources<Host> on_host = prepared<Host>(cluster);
  regular_field_of(on_host, following(cluster, targets), 0);
  EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), 0);
  check_regular<TypeParam>(cluster, following(cluster, targets));

  for (Vec3& v : cluster.velocities) v = {};
  check_regular<TypeParam>(cluster, targets);
  check_regular<TypeParam>(cluster, following(cluster, targets));
}

TYPED_TEST(RegularField, ListsNeighborsThatAreCloseInIndexAndCountsPastTheRoom) {
  const int n = 20000;
  Cluster line{Values(n, 1), std::vector<Vec3>(n), std::vector<Vec3>(n)};
  for (int j = 0; j < n; ++j) line.positions[j][0] = j;
  const NeighborSpheres targets{{{{8190, 0, 0}}, {{300.5, 0, 0}}, {{1e4, 0, 0}}, {{-5, 0, 0}}, {{19999, 1, 0}}},
                                std::vector<Vec3>(5),
                                {275.0 * 275, 275.0 * 275, 1e300, -1, 276.5 * 276.5 * 4},
                                Values(5, 1)};
  GravitySources<TypeParam> sources = prepared<TypeParam>(line);
  for (const int room : {550, 0, n}) {
    const RegularResult found = regular_field_of(sources, targets, room);
    EXPECT_EQ(found.counts, (std::vector<int>{549, 550, n, 0, 553}));
    expect_plain_loop(found, line, targets, 1e-5);
  }
}

TYPED_TEST(RegularField, WithEmptySpheresIsTheWholeFieldAndFollowsNewParticles) {
  GravitySources<TypeParam> sources({1, 0, fast});
  for (const int n : {900, 300, 1100}) {
    const Cluster cluster = plummer(n, n);
    sources.prepare(TypeParam(), OnDevice<TypeParam>(cluster).particles());
    const NeighborSpheres targets{cluster.positions, cluster.velocities, Values(n), Values(n)};
    const Fields found = regular_field_of(sources, targets, 1).fields;
    EXPECT_EQ(sources.coincident_pairs(TypeParam()), n);
    const Fields whole = fields_from<TypeParam>(n, 3, [&](const auto& out) { sources.field(TypeParam(), out); });
    EXPECT_EQ(sources.coincident_pairs(TypeParam()), 0);
    EXPECT_TRUE(within(found.potential, whole.potential, 1e-6, whole.potential));
    const Fields again = regular_field_of(sources, targets, 1).fields;
    EXPECT_TRUE(again.potential == found.potential && again.acceleration == found.acceleration &&
                again.jerk == found.jerk);
  }
}

TYPED_TEST(RegularField, TakesManyTargetsInBatches) {
  constexpr bool on_host = detail::on_host<TypeParam>;
  const Cluster cluster = plummer(on_host ? 270000 : 1100000);
  const NeighborSpheres targets = plummer_spheres(cluster, on_host ? 67 : 2003, 1.0 / 1024);
  GravitySources<TypeParam> sources = prepared<TypeParam>(cluster);
  expect_plain_loop(regular_field_of(sources, targets, 550), cluster, targets, 1e-6, on_host ? 33 : 143);
}

TYPED_TEST(RegularField, TakesEmptyInputAndRefusesBadInput) {
  using Exec = TypeParam;
  const Cluster cluster = plummer(100);
  NeighborSpheres targets = plummer_spheres(cluster, 9, 0.1);
  GravitySources<Exec> sources({1, 0, fast});
  expect_plain_loop(regular_field_of(sources, targets, 2), {}, targets, 0);
  const OnDevice<Exec> data(cluster);
  const auto refused = [&](const char* cause) {
    return refuses([&] { regular_field_of(sources, targets, 2); }, cause);
  };
  sources.prepare(Exec(), {data.mass, data.position});
  EXPECT_TRUE(refused("need velocities"));
  sources.prepare(Exec(), {data.mass, data.position, data.velocity, data.mass});
  EXPECT_TRUE(refused("no softening"));
  sources.prepare(Exec(), data.particles());
  EXPECT_TRUE(regular_field_of(sources, {}, 2).counts.empty());
  targets.steps[7] = INFINITY, targets.velocities[5][1] = NAN;
  EXPECT_TRUE(refused("target 5: its position, velocity, radius or step is not finite"));
  targets.radius2.pop_back();
  EXPECT_TRUE(refused("radius2 has extents (8), expected (9)"));
}

}  // namespace
}  // namespace potentia::test
