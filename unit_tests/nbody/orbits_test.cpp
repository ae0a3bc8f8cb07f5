// Both integrators on problems with known answers, and what ends a run.
#include <cfenv>

#include "nbody/runs.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(Orbits);

template <class Exec>
double kepler_error(const NBodyOptions& options, double time) {
  return largest_distance(evolved<Exec>(kepler_orbit(0.5, 0), options, time).position,
                          kepler_orbit(0.5, time).position);
}

TYPED_TEST(Orbits, HermitesErrorFallsAsTheFourthPowerOfTheStep) {
  // A quarter of eta halves the steps. The time is no step's end.
  const double coarse = kepler_error<TypeParam>(by_hermite(0.008), 7.3);
  const double fine = kepler_error<TypeParam>(by_hermite(0.002), 7.3);
  EXPECT_LT(coarse, 2e-5);
  EXPECT_NEAR(std::log2(coarse / fine), 4, 0.4);
}

TYPED_TEST(Orbits, LeapfrogsErrorFallsAsTheSquareOfTheStep) {
  const double coarse = kepler_error<TypeParam>(by_leapfrog(0.04), 4.01);
  EXPECT_LT(coarse, 1e-2);
  EXPECT_NEAR(std::log2(coarse / kepler_error<TypeParam>(by_leapfrog(0.02), 4.01)), 2, 0.05);
}

/// Chenciner and Montgomery (2000). The third body starts without acceleration.
TYPED_TEST(Orbits, TheFigureOfEightCloses) {
  const Vec3 x{0.97000436, -0.24308753, 0}, v{-0.93240737, -0.86473146, 0}, half = detail::scaled(v, -0.5);
  const NBodyState start{{1, 1, 1}, {x, detail::scaled(x, -1), {}}, {half, half, v}};
  for (const auto precision : {precise, fast}) {
    const NBodyState end = evolved<TypeParam>(start, by_hermite(0.002, {1, 0, precision}), 6.32591398);
    EXPECT_LT(largest_distance(end.position, start.position), 5e-6);
    EXPECT_LT(largest_distance(end.velocity, start.velocity), 5e-6);
  }
}

/// Szebehely and Peters (1967): the masses 4 and 5 first pass within 1e-2 of each other at t = 1.879.
TYPED_TEST(Orbits, ThePythagoreanProblemReachesItsFirstEncounter) {
  const NBodyState start{{3, 4, 5}, {{1, 3, 0}, {-2, -1, 0}, {1, -1, 0}}, std::vector<Vec3>(3)};
  NBody<TypeParam> run(TypeParam(), start, by_hermite(0.002));
  double nearest = 1, when = 0;
  for (double time = 1.878; time < 1.881; time += 1e-5) {
    run.advance_to(TypeParam(), time);
    const NBodyState now = run.state(TypeParam());
    const double apart = distance(now.position[1], now.position[2]);
    if (apart < nearest) nearest = apart, when = time;
  }
  EXPECT_NEAR(when, 1.879, 5e-4);
  EXPECT_NEAR(nearest, 1e-2, 5e-4);
  const NBodyTotals totals = run.totals(TypeParam());
  EXPECT_NEAR(totals.energy(), -769.0 / 60, 1e-4);
  EXPECT_LT(detail::norm(totals.momentum) + detail::norm(totals.angular_momentum), 1e-5);
}

double half_mass_radius(const NBodyState& state) {
  Values radii;
  for (const Vec3& x : state.position) radii.push_back(detail::norm(x));
  std::sort(radii.begin(), radii.end());
  return radii[radii.size() / 2];
}

TYPED_TEST(Orbits, APlummerSphereStaysInEquilibrium) {
  constexpr bool is_emulated = detail::on_host<TypeParam> && !detail::vector_form<TypeParam>;
  const NBodyState start = at_start(plummer_in_equilibrium(is_emulated ? 300 : 1000));
  for (const NBodyOptions& options :
       {by_hermite(0.02, {1, 0.02, fast}), by_hermite(0.02, with_kernel(GravityKernel::spline, {1, 0.05})),
        by_leapfrog(1. / 128, {1, 0.02})}) {
    NBody<TypeParam> run(TypeParam(), start, options);
    const NBodyTotals before = run.totals(TypeParam());
    run.advance_to(TypeParam(), is_emulated ? 0.1 : 2);
    const NBodyTotals after = run.totals(TypeParam());
    EXPECT_NEAR(before.energy(), -0.25, 0.04);
    EXPECT_NEAR(after.energy() / before.energy(), 1, options.integrator == NBodyIntegrator::hermite ? 5e-6 : 1e-4);
    EXPECT_NEAR(after.kinetic / after.potential, -0.5, 0.06);
    EXPECT_NEAR(half_mass_radius(run.state(TypeParam())) / half_mass_radius(start), 1, 0.1);
    EXPECT_LT(distance(after.momentum, before.momentum), 1e-6);
    EXPECT_LT(distance(after.angular_momentum, before.angular_momentum), 1e-6);
  }
}

TYPED_TEST(Orbits, TheIntegratorsAgreeWithTracersAndOwnSoftening) {
  NBodyState start = at_start(plummer_in_equilibrium(40));
  for (int i = 0; i < 40; ++i) start.mass[i] *= i % 3, start.softening.push_back(0.1 + 0.01 * i);
  for (const auto kernel : {GravityKernel::plummer, GravityKernel::spline}) {
    const NBodyState hermite = evolved<TypeParam>(start, by_hermite(0.005, with_kernel(kernel)), 0.25);
    const NBodyState leapfrog = evolved<TypeParam>(start, by_leapfrog(1. / 256, with_kernel(kernel)), 0.25);
    EXPECT_LT(largest_distance(hermite.position, leapfrog.position), 2e-5);
    EXPECT_EQ(hermite.mass, start.mass);
    EXPECT_EQ(hermite.softening, start.softening);
  }
}

TYPED_TEST(Orbits, LeapfrogOnMultipolesFollowsTheDirectSum) {
  const NBodyState start = at_start(plummer_in_equilibrium(enough_for_a_tree<TypeParam>));
  const double dt = 0.01;
  const NBodyState tree = evolved<TypeParam>(start, by_leapfrog(dt, by_multipoles(1e-3, {1, 0.02})), dt);
  const NBodyState direct = evolved<Host>(start, by_leapfrog(dt, {1, 0.02}), dt);
  const double miss = largest_distance(tree.velocity, direct.velocity);
  EXPECT_GT(miss, 1e-9);
  EXPECT_LT(miss, 5e-3 * dt);
}

TYPED_TEST(Orbits, UnitsDoNotMatter) {
  const double length = 1.5e13, mass = 2e33, G = 6.674e-8, speed = std::sqrt(G * mass / length);
  NBodyState start = kepler_orbit(0.5, 0);
  for (int i = 0; i < 2; ++i) {
    start.mass[i] *= mass;
    start.position[i] = detail::scaled(start.position[i], length);
    start.velocity[i] = detail::scaled(start.velocity[i], speed);
  }
  std::feclearexcept(FE_ALL_EXCEPT);
  const NBodyState end = evolved<TypeParam>(start, by_hermite(0.008, {G, 0, fast}), 4 * length / speed);
  EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), 0);
  EXPECT_LT(distance(detail::scaled(end.position[1], 1 / length), kepler_orbit(0.5, 4).position[1]), 2e-5);
}

TYPED_TEST(Orbits, ABodyWhoseForcesCancelKeepsALongStep) {
  NBodyState ring{{1}, {{}}, {{}}};
  for (int k = 0; k < 7; ++k) {
    const double angle = 2 * detail::pi * k / 7;
    ring.mass.push_back(1e-3);
    ring.position.push_back({std::cos(angle), std::sin(angle), 0});
    ring.velocity.push_back({-std::sin(angle), std::cos(angle), 0});
  }
  for (const auto precision : {precise, fast}) {
    NBody<TypeParam> run(TypeParam(), ring, by_hermite(0.02, {1, 0, precision}));
    run.advance_to(TypeParam(), 3);
    EXPECT_LT(run.counts().blocks, 100);
  }
}

TYPED_TEST(Orbits, NoneOrOneParticleIsValid) {
  for (const NBodyOptions& options : {by_hermite(), by_leapfrog(0.25)}) {
    EXPECT_EQ(evolved<TypeParam>({}, options, 1).time, 1);
    const NBodyState end = evolved<TypeParam>({{2}, {{1, 0, 0}}, {{0, 3, 0}}}, options, 1.125);
    EXPECT_EQ(end.position[0], (Vec3{1, 3.375, 0}));
  }
}

TYPED_TEST(Orbits, ACollisionEndsTheRunWithThePairAndAState) {
  const NBodyState start{{0, 0.5, 1e-9, 0.5}, {{0, 9, 0}, {-0.5, 0, 0}, {90, 0, 0}, {0.5, 0, 0}}, std::vector<Vec3>(4)};
  NBodyOptions options = by_hermite();
  NBody<TypeParam> run(TypeParam(), start, options);
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      run.advance_to(TypeParam(), 2);
      FAIL();
    } catch (const StepTooShort& error) {
      EXPECT_EQ(error.particle, 1);
      EXPECT_EQ(error.neighbor, 3);
      EXPECT_LT(error.distance, 1e-3);
    }
  }
  const NBodyState last = run.state(TypeParam());
  EXPECT_NEAR(last.time, detail::pi / std::sqrt(8), 1e-5);  // the time of free fall
  EXPECT_LT(distance(last.position[1], last.position[3]), 1e-3);
  EXPECT_THROW(evolved<TypeParam>(last, options, 2), StepTooShort);
  options.min_dt = 1e-3;
  EXPECT_THROW(evolved<TypeParam>(kepler_orbit(0.99, 0), options, 4), StepTooShort);
  EXPECT_THROW(evolved<TypeParam>({{1, 1}, {{}, {}}, {{}, {1, 0, 0}}}, by_hermite(), 1), StepTooShort);
}

/// On the host only, since it takes some 300,000 blocks.
TEST(HardBinary, EndsTheRunThoughEachStepIsAboveTheFloor) {
  const double apart = 1e-5, speed = std::sqrt(0.25 / apart), soon = 2e5 * 1.9e-9;
  const NBodyState triple{{1, 0.5, 0.5}, {{0, 2, 0}, {}, {apart, 0, 0}}, {{1, 0, 0}, {0, -speed, 0}, {0, speed, 0}}};
  NBodyOptions options = by_hermite(0.01);
  try {
    evolved<Host>(triple, options, 1);
    FAIL();
  } catch (const StepTooShort& error) {
    EXPECT_EQ(error.particle + error.neighbor, 3);
  }
  options.min_dt = 1e-12;
  NBody<Host> run(Host(), triple, options);
  run.advance_to(Host(), soon);
  EXPECT_GT(run.counts().blocks, 150000);
}

TYPED_TEST(Orbits, ATimeThatNoStepsCouldReachIsRefusedAtOnce) {
  EXPECT_THROW(evolved<TypeParam>(kepler_orbit(0, 0), by_hermite(), 1e20), StepTooShort);
  EXPECT_TRUE(refuses([] { evolved<TypeParam>(kepler_orbit(0, 0), by_leapfrog(1e-20), 1); }, "over 2^50 steps"));
  EXPECT_EQ(evolved<TypeParam>({{1}, {{}}, {{1, 0, 0}}}, by_hermite(), 1e20).position[0][0], 1e20);
}

TYPED_TEST(Orbits, BadInputIsRefusedByName) {
  const NBodyState good = kepler_orbit(0, 0);
  const auto is_refused = [](const NBodyState& state, const NBodyOptions& options, const char* cause) {
    EXPECT_TRUE(refuses([&] { evolved<TypeParam>(state, options, 1); }, cause));
  };
  is_refused(good, by_leapfrog(0), "leapfrog needs a step");
  is_refused(good, by_leapfrog(-1), "dt is -1");
  is_refused(good, by_hermite(0), "eta is 0");
  is_refused(good, by_hermite(0.02, by_multipoles(1e-3)), "Hermite needs jerks");
  is_refused({{1, -1}, good.position, good.velocity}, by_hermite(), "particle 1: its mass");
  is_refused({good.mass, good.position, {{}, {NAN, 0, 0}}}, by_leapfrog(1), "particle 1: its velocity");
  is_refused({good.mass, good.position, {}}, by_hermite(), "2 masses, but 0 velocities");
  is_refused({good.mass, good.position, good.velocity, {}, 2}, by_hermite(), "from 2 on");
}

}  // namespace
}  // namespace potentia::test
