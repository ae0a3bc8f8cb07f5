// Gravity's prepared sources through the C interface, with host and device pointers.
#include "c/statuses.hpp"
#include "testing.hpp"

namespace potentia::test {
namespace {

/// Arrays are in TypeParam's memory.
POTENTIA_SUITE(CSources);

std::pair<int, Index> status_of_sources(potentia_sources* sources) {
  std::pair<int, Index> status{-1, -1};
  EXPECT_OK(potentia_sources_status(sources, &status.first, &status.second));
  return status;
}

TYPED_TEST(CSources, ServeEveryKindOfTargetAfterTheirArraysHaveChanged) {
  // With these softenings the two bodies have s = 5.
  const auto mass = upload<TypeParam>(Values{2, 3}), softening = upload<TypeParam>(Values{3, 3});
  const auto x = upload<TypeParam>(Values{0, 0, 0, 0, 4, 0}), v = upload<TypeParam>(Values{0, 0, 0, 1, 0, 0});
  potentia_sources* s = nullptr;
  EXPECT_OK(potentia_sources_create(&s, 2, 9, POTENTIA_KERNEL_PLUMMER, 0, POTENTIA_METHOD_DIRECT, 0));
  EXPECT_OK(potentia_sources_prepare(s, 2, mass.data(), x.data(), v.data(), softening.data()));
  for (const auto& array : {mass, softening, x, v}) Kokkos::deep_copy(array, NAN);

  const auto potential = poisoned<TypeParam>(2), one = poisoned<TypeParam>(1), vector = poisoned<TypeParam>(3);
  double alone = 0, with_field = 0;
  EXPECT_OK(potentia_sources_field(s, 2, nullptr, nullptr, nullptr, nullptr, &alone));
  EXPECT_OK(potentia_sources_field(s, 2, nullptr, potential.data(), nullptr, nullptr, &with_field));
  EXPECT_TRUE(within({alone, with_field}, {-2.4, -2.4}, 1e-14));
  EXPECT_TRUE(within(download(potential), {-1.2, -0.8}, 1e-14));

  const auto second = upload<TypeParam>(std::vector<int>{1});
  EXPECT_OK(potentia_sources_field(s, 1, second.data(), nullptr, vector.data(), nullptr, nullptr));
  EXPECT_TRUE(within(download(vector), {0, -16.0 / 125, 0}, 1e-14));

  const auto origin = upload<TypeParam>(Values{0, 0, 0}), three = upload<TypeParam>(Values{3});
  EXPECT_OK(
      potentia_sources_field_at(s, 1, origin.data(), origin.data(), three.data(), one.data(), nullptr, vector.data()));
  EXPECT_TRUE(within(download(one), {-4.0 / 3 - 1.2}, 1e-14));
  EXPECT_TRUE(within(download(vector), {6.0 / 125, 0, 0}, 1e-14));
  EXPECT_OK(potentia_destroy(s));
}

TYPED_TEST(CSources, TheSplineSoftensAPairAtOnePlaceAndNoSofteningLeavesItOut) {
  const auto mass = upload<TypeParam>(Values{1, 1}), x = upload<TypeParam>(Values(6, 1.0));
  const auto none = upload<TypeParam>(Values{0, 0});
  potentia_sources* s = nullptr;
  EXPECT_OK(potentia_sources_create(&s, 1, 2, POTENTIA_KERNEL_SPLINE, 0, POTENTIA_METHOD_FMM, 1e-3));
  for (const bool softened : {true, false}) {
    double energy = NAN;
    EXPECT_OK(potentia_sources_prepare(s, 2, mass.data(), x.data(), nullptr, softened ? nullptr : none.data()));
    EXPECT_OK(potentia_sources_field(s, 2, nullptr, nullptr, nullptr, nullptr, &energy));
    EXPECT_NEAR(energy, softened ? -2.8 / 2 : 0, 1e-14);
    EXPECT_EQ(status_of_sources(s), (std::pair<int, Index>(POTENTIA_METHOD_DIRECT, softened ? 0 : 1)));
  }
  EXPECT_OK(potentia_destroy(s));
}

TYPED_TEST(CSources, TheMultipoleMethodHoldsItsTolerance) {
  constexpr Index n = 100000, samples = 100;
  constexpr double tolerance = 1e-4;
  const Cluster cluster = plummer(n);
  const auto mass = upload<TypeParam>(cluster.masses);
  const auto x = upload<TypeParam>(cluster.positions);
  const auto potential = poisoned<TypeParam>(n);
  potentia_sources* s = nullptr;
  EXPECT_OK(potentia_sources_create(&s, 1, 0, POTENTIA_KERNEL_PLUMMER, 0, POTENTIA_METHOD_FMM, tolerance));
  EXPECT_OK(potentia_sources_prepare(s, n, mass.data(), x.data(), nullptr, nullptr));
  EXPECT_OK(potentia_sources_field(s, n, nullptr, potential.data(), nullptr, nullptr, nullptr));
  EXPECT_EQ(status_of_sources(s).first, POTENTIA_METHOD_FMM);
  const Values found = download(potential);
  double squares = 0;
  for (Index i = 0; i < n; i += n / samples) squares += std::pow(found[i] / direct_potential(cluster, i) - 1, 2);
  EXPECT_LE(std::sqrt(squares / samples), tolerance);
  EXPECT_OK(potentia_destroy(s));
}

TYPED_TEST(CSources, GiveTheRegularForceAndAsMuchOfEachListAsFits) {
  // Three stars in a row, of which the last moves sideways. The first two are the targets.
  const auto mass = upload<TypeParam>(Values{2, 3, 8}), x = upload<TypeParam>(Values{0, 0, 0, 1, 0, 0, 2, 0, 0});
  const auto v = upload<TypeParam>(Values{0, 0, 0, 0, 0, 0, 0, 1, 0}), step = upload<TypeParam>(Values{0, 0});
  const auto radius2 = upload<TypeParam>(Values{0.4, 0.6});
  const auto potential = poisoned<TypeParam>(2), jerk = poisoned<TypeParam>(6);
  potentia_sources* s = nullptr;
  EXPECT_OK(potentia_sources_create(&s, 1, 0, POTENTIA_KERNEL_PLUMMER, 0, POTENTIA_METHOD_DIRECT, 0));
  EXPECT_OK(potentia_sources_prepare(s, 3, mass.data(), x.data(), v.data(), nullptr));
  const auto ask = [&](Index count, int by_mass, Index width, int* lists) {
    return potentia_sources_regular_field(s, count, x.data(), v.data(), radius2.data(), step.data(), by_mass,
                                          potential.data(), nullptr, jerk.data(), width, lists);
  };
  const auto lists = upload<TypeParam>(std::vector<int>(6, -1));
  EXPECT_OK(ask(2, 0, 3, lists.data()));
  EXPECT_EQ(download(lists), (std::vector<int>{1, 0, -1, 1, 1, -1}));
  EXPECT_TRUE(within(download(potential), {-7, -10}, 1e-14));
  EXPECT_TRUE(within(download(jerk), {0, 1, 0, 0, 8, 0}, 1e-14));
  EXPECT_OK(ask(2, 1, 3, lists.data()));
  EXPECT_EQ(download(lists), (std::vector<int>{2, 0, 1, 3, 0, 1}));
  EXPECT_TRUE(within(download(potential), {-4, 0}, 1e-14));
  EXPECT_OK(ask(2, 0, 1, lists.data()));
  EXPECT_EQ(download(lists), (std::vector<int>{1, 1, 1, 3, 0, 1}));
  EXPECT_OK(ask(0, 0, 3, nullptr));
  EXPECT_TRUE(is_refused(ask(2, 0, 3, nullptr), "lists is null"));
  EXPECT_TRUE(is_refused(ask(2, 0, 0, lists.data()), "needs one for the count"));
  EXPECT_OK(potentia_destroy(s));
}

TYPED_TEST(CSources, RefuseBadArgumentsAndKeepNoParticlesAfterAFailure) {
  const auto mass = upload<TypeParam>(Values{2, 3, -1}), x = upload<TypeParam>(Values{0, 0, 0, 0, 4, 0, 1, 1, 1});
  const auto out = poisoned<TypeParam>(6);
  const auto targets = upload<TypeParam>(std::vector<int>{0, 2});
  potentia_sources* s = nullptr;
  EXPECT_TRUE(is_refused(potentia_sources_create(&s, 1, 0, 2, 0, 0, 0), "the kernel is 2"));
  EXPECT_TRUE(is_refused(potentia_sources_create(&s, 1, 0, 0, 2, 0, 0), "the precision is 2"));
  EXPECT_TRUE(is_refused(potentia_sources_create(&s, 1, 0, 0, 0, 2, 0), "the method is 2"));
  EXPECT_TRUE(is_refused(potentia_sources_create(&s, 1, 0, 0, 0, POTENTIA_METHOD_FMM, 0.5), "the tolerance is 0.5"));
  EXPECT_OK(potentia_sources_create(&s, 1, 0, 0, 0, 0, 0));
  double energy = NAN;
  const auto field = [&](Index count, const int* listed, double* jerk, double* total) {
    return potentia_sources_field(s, count, listed, out.data(), nullptr, jerk, total);
  };
  for (const double* bad : std::initializer_list<const double*>{mass.data(), nullptr}) {
    EXPECT_OK(potentia_sources_prepare(s, 2, mass.data(), x.data(), nullptr, nullptr));
    EXPECT_TRUE(is_refused(field(3, nullptr, nullptr, nullptr), "a count of 2"));
    EXPECT_TRUE(is_refused(field(1, targets.data(), nullptr, &energy), "the energy needs null targets"));
    EXPECT_TRUE(is_refused(field(2, targets.data(), nullptr, nullptr), "target 1: its index"));
    EXPECT_TRUE(is_refused(field(2, nullptr, out.data(), nullptr), "the jerk needs velocities"));
    EXPECT_TRUE(is_refused(potentia_sources_prepare(s, 3, bad, x.data(), nullptr, nullptr), "mass is n"));
    EXPECT_OK(field(0, nullptr, nullptr, &energy));
    EXPECT_EQ(energy, 0);
  }
  EXPECT_TRUE(is_refused(potentia_sources_field_at(s, 1, nullptr, nullptr, nullptr, out.data(), nullptr, nullptr),
                         "position is null"));
  EXPECT_OK(potentia_destroy(s));
  EXPECT_TRUE(is_refused(potentia_sources_status(s, nullptr, nullptr), "destroyed"));
}

}  // namespace
}  // namespace potentia::test
