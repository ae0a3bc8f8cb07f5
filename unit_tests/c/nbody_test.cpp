// N-body runs through the C interface, with host and device pointers.
#include "c/statuses.hpp"
#include "testing.hpp"

namespace potentia::test {
namespace {

/// Arrays are in TypeParam's memory.
POTENTIA_SUITE(CNBody);

potentia_nbody* new_nbody(int integrator, double dt) {
  potentia_nbody* run = nullptr;
  EXPECT_OK(potentia_nbody_create(&run, 2, 0, POTENTIA_KERNEL_PLUMMER, POTENTIA_PRECISION_DOUBLE,
                                  POTENTIA_METHOD_DIRECT, 0, integrator, 1e-3, dt, 0));
  return run;
}

/// With G = 2 these go round a circle at an angular velocity of 1.
const Values binary_mass{2, 2}, binary_x{1, 0, 0, -1, 0, 0}, binary_v{0, 1, 0, 0, -1, 0};

TYPED_TEST(CNBody, BothIntegratorsFollowACircleAndContinueExactly) {
  for (const int integrator : {POTENTIA_INTEGRATOR_HERMITE, POTENTIA_INTEGRATOR_LEAPFROG}) {
    const auto mass = upload<TypeParam>(binary_mass), x = upload<TypeParam>(binary_x), v = upload<TypeParam>(binary_v);
    potentia_nbody *whole = new_nbody(integrator, 0.003), *continued = new_nbody(integrator, 0.003);
    EXPECT_OK(potentia_nbody_start(whole, 2, mass.data(), x.data(), v.data(), nullptr, 1, 0, nullptr));
    EXPECT_OK(potentia_nbody_advance_to(whole, 1.4, nullptr, nullptr));
    EXPECT_OK(potentia_nbody_state(whole, x.data(), v.data()));
    Index size = 0;
    EXPECT_OK(potentia_nbody_memory(whole, 0, nullptr, &size));
    Values memory(size);
    EXPECT_TRUE(is_refused(potentia_nbody_memory(whole, size - 1, memory.data(), nullptr), "there is room for"));
    EXPECT_OK(potentia_nbody_memory(whole, size, memory.data(), nullptr));
    for (const double time : {1.3, 1.4}) {
      int is_continued = -1;
      EXPECT_OK(
          potentia_nbody_start(continued, 2, mass.data(), x.data(), v.data(), nullptr, time, size, memory.data()));
      EXPECT_OK(potentia_nbody_status(continued, nullptr, nullptr, nullptr, &is_continued));
      EXPECT_EQ(is_continued, time == 1.4 ? 1 : 0);
    }

    std::vector<Values> ends;
    for (potentia_nbody* run : {whole, continued}) {
      EXPECT_OK(potentia_nbody_advance_to(run, 2, nullptr, nullptr));
      EXPECT_OK(potentia_nbody_state(run, x.data(), v.data()));
      ends.push_back(download(x));
      Values totals(10);
      EXPECT_OK(potentia_nbody_totals(run, totals.data(), &totals[1], &totals[4], &totals[7]));
      EXPECT_TRUE(within(totals, {-2, 2, -4, 0, 0, 0, 0, 0, 0, 4}, 1e-5));
      EXPECT_OK(potentia_destroy(run));
    }
    EXPECT_TRUE(within(ends[0], {std::cos(1), std::sin(1), 0, -std::cos(1), -std::sin(1), 0}, 1e-5));
    EXPECT_EQ(ends[0], ends[1]);
  }
}

TEST(CNBodyRun, EachExternalModelHasItsPotential) {
  // The particle is at R = 3 and z = 4 from the centre.
  const double centre[3] = {1, 1, 1}, x[3] = {4, 1, 5}, v[3] = {}, mass = 1;
  const std::pair<Values, double> models[] = {{{5}, -2},
                                              {{13, 12}, -2},
                                              {{3, 1}, -1},
                                              {{5, 5}, -2 * std::log(2)},
                                              {{7, 1, 3}, -14 / std::sqrt(45)},
                                              {{2, 1, 2}, 2 * std::log(14)}};
  for (int model = POTENTIA_EXTERNAL_POINT_MASS; model <= POTENTIA_EXTERNAL_LOGARITHMIC; ++model) {
    potentia_nbody* run = new_nbody(POTENTIA_INTEGRATOR_HERMITE, 0);
    double energy = 0;
    EXPECT_OK(potentia_nbody_add_external(run, model, models[model].first.data(), centre));
    EXPECT_OK(potentia_nbody_start(run, 1, &mass, x, v, nullptr, 0, 0, nullptr));
    EXPECT_OK(potentia_nbody_totals(run, &energy, nullptr, nullptr, nullptr));
    EXPECT_NEAR(energy, models[model].second, 1e-14) << model;
    EXPECT_TRUE(is_refused(potentia_nbody_add_external(run, model, x, nullptr), "has started"));
    EXPECT_OK(potentia_destroy(run));
  }
}

TEST(CNBodyRun, ItPausesAndNamesAPairThatFallsTogether) {
  potentia_nbody* run = new_nbody(POTENTIA_INTEGRATOR_HERMITE, 0);
  EXPECT_TRUE(is_refused(potentia_nbody_advance_to(run, 1, nullptr, nullptr), "potentia_nbody_start"));
  EXPECT_TRUE(is_refused(potentia_nbody_add_external(run, 6, binary_x.data(), nullptr), "the model is 6"));
  EXPECT_TRUE(
      is_refused(potentia_nbody_start(run, 2, binary_mass.data(), binary_x.data(), nullptr, nullptr, 0, 0, nullptr),
                 "velocity is null"));

  EXPECT_OK(potentia_nbody_start(run, 2, binary_mass.data(), binary_x.data(), binary_v.data(), nullptr, 0, 0, nullptr));
  double seen = 0, time = -1, distance = 1;
  const auto pause = [](void* context, double reached) { return *static_cast<double*>(context) = reached, 0; };
  EXPECT_OK(potentia_nbody_advance_to(run, 1e9, pause, &seen));
  EXPECT_OK(potentia_nbody_status(run, &time, nullptr, nullptr, nullptr));
  EXPECT_EQ(time, seen);
  Index pair[2] = {};
  EXPECT_TRUE(is_refused(potentia_nbody_close_pair(run, pair, nullptr), "did not end"));

  const Values at_rest(6);
  EXPECT_OK(potentia_nbody_start(run, 2, binary_mass.data(), binary_x.data(), at_rest.data(), nullptr, 0, 0, nullptr));
  EXPECT_TRUE(is_refused(potentia_nbody_advance_to(run, 9, nullptr, nullptr), "needs a step", POTENTIA_STEP_TOO_SHORT));
  EXPECT_OK(potentia_nbody_close_pair(run, pair, &distance));
  EXPECT_OK(potentia_nbody_status(run, &time, nullptr, nullptr, nullptr));
  EXPECT_EQ(pair[0] + pair[1], 1);
  EXPECT_LT(distance, 1e-3);
  EXPECT_NEAR(time, std::acos(-1) / std::sqrt(8), 1e-5);  // the time of free fall
  EXPECT_OK(potentia_destroy(run));
}

}  // namespace
}  // namespace potentia::test
