#include "gravity/fields.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(PreparedSources);

TYPED_TEST(PreparedSources, GiveWhatSingleCallsGiveAndKeepTheirOwnCopy) {
  using Exec = TypeParam;
  constexpr int n = enough_for_a_tree<Exec>;
  const Cluster cluster = plummer(n);
  const OnDevice<Exec> data(cluster, Values(n, 0.01)), points(plummer(n, 2));
  const auto list = upload<Exec>(everyone(n));
  for (const GravityOptions& options : {GravityOptions{2, 0, fast}, by_multipoles(1e-3, {2})}) {
    GravitySources<Exec> sources(options);
    Gravity<Exec> gravity(options);
    const OnDevice<Exec> lent(cluster, Values(n, 0.01));
    sources.prepare(Exec(), lent.particles());
    Kokkos::deep_copy(lent.position, 0);
    Kokkos::deep_copy(lent.mass, 0);
    Kokkos::deep_copy(lent.softening, 0);
    const auto expect_same = [&](const auto& prepared, const auto& single) {
      const Fields found = fields_from<Exec>(n, 2, prepared), expected = fields_from<Exec>(n, 2, single);
      EXPECT_EQ(sources.method_used(), options.method);
      EXPECT_TRUE(found.potential == expected.potential && found.acceleration == expected.acceleration);
    };
    expect_same([&](const auto& out) { sources.field_at(Exec(), {points.position}, out); },
                [&](const auto& out) { gravity.field_at(Exec(), data.particles(), {points.position}, out); });
    expect_same([&](const auto& out) { sources.field(Exec(), out); },
                [&](const auto& out) { gravity.field(Exec(), data.particles(), out); });
    expect_same([&](const auto& out) { sources.field_on(Exec(), list, out); },
                [&](const auto& out) { gravity.field_on(Exec(), data.particles(), list, out); });
    EXPECT_EQ(sources.energy(Exec()), gravity.energy(Exec(), data.particles()));

    sources.prepare(Exec(), points.particles());
    EXPECT_EQ(sources.energy(Exec()), gravity.energy(Exec(), points.particles()));
  }
}

TYPED_TEST(PreparedSources, AreEmptyAtFirstAndAfterARefusal) {
  using Exec = TypeParam;
  Cluster cluster = plummer(50);
  GravitySources<Exec> sources;
  EXPECT_EQ(sources.energy(Exec()), 0);
  const OnDevice<Exec> data(cluster);
  sources.prepare(Exec(), {data.mass, data.position});
  EXPECT_LT(sources.energy(Exec()), 0);
  EXPECT_TRUE(refuses([&] { fields_from<Exec>(50, 3, [&](const auto& out) { sources.field(Exec(), out); }); },
                      "the jerk needs velocities"));
  cluster.masses[4] = -1;
  EXPECT_TRUE(refuses([&] { sources.prepare(Exec(), OnDevice<Exec>(cluster).particles()); }, "particle 4: its mass"));
  EXPECT_EQ(
      fields_from<Exec>(50, 1, [&](const auto& out) { sources.field_at(Exec(), {data.position}, out); }).potential,
      Values(50, 0.0));
}

TYPED_TEST(PreparedSources, APointWithoutSofteningFeelsEachSourcesOwn) {
  using Exec = TypeParam;
  constexpr int n = enough_for_a_tree<Exec>;
  const Cluster cluster = plummer(n), probes = plummer(n, 2);
  Values lengths = random_values(n, 3);
  for (double& length : lengths) length = 0.3 * std::abs(length);
  const OnDevice<Exec> data(cluster, lengths), alike(cluster, Values(n, 0.2)), bare(cluster), points(probes);
  const auto at_points = [&](const GravityOptions& options, const OnDevice<Exec>& from) {
    GravitySources<Exec> sources(options);
    sources.prepare(Exec(), from.particles());
    const double energy = sources.energy(Exec());
    const Fields found =
        fields_from<Exec>(n, 2, [&](const auto& out) { sources.field_at(Exec(), {points.position}, out); });
    EXPECT_EQ(sources.energy(Exec()), energy);
    return found;
  };

  // The common softening is that of sources without their own, so it plays no part here.
  const Fields exact = at_points({1, 7}, data);
  for (int i = 0; i < n; i += n / 10) {
    double potential = 0;
    for (int j = 0; j < n; ++j) {
      const Vec3 d = detail::combine({1, -1, 0}, {cluster.positions[j], probes.positions[i], {}});
      potential -= cluster.masses[j] / std::sqrt(detail::dot(d, d) + lengths[j] * lengths[j]);
    }
    EXPECT_NEAR(exact.potential[i], potential, -1e-12 * potential);
  }
  expect_tolerance(at_points(by_multipoles(1e-3), data), exact, 1e-3);
  for (const GravityKernel kernel : {GravityKernel::plummer, GravityKernel::spline})
    EXPECT_TRUE(within(at_points(with_kernel(kernel), alike).potential,
                       at_points(with_kernel(kernel, {1, 0.2}), bare).potential, 1e-12));
}

}  // namespace
}  // namespace potentia::test
