// The external models against their formulas and finite differences, and runs in them.
#include <potentia/nbody/models.hpp>

#include "nbody/runs.hpp"

namespace potentia::test {

/// A spring, and a pull along z that grows with time.
struct DrivenSpring {
  KOKKOS_FUNCTION FieldValue operator()(double time, const double* x, const double* v) const {
    return {(x[0] * x[0] + x[1] * x[1]) / 2 - time * x[2], {-x[0], -x[1], time}, {-v[0], -v[1], 1}};
  }
};

/// It starts with no jerk and no tide, so nothing at the start tells how fast it changes.
struct Shaking {
  KOKKOS_FUNCTION FieldValue operator()(double time, const double* /*x*/, const double* /*v*/) const {
    return {0, {cos(20 * time), 0, 0}, {-20 * sin(20 * time), 0, 0}};
  }
};

namespace {

POTENTIA_SUITE(External);

using E = ExternalPotential;

FieldValue field_of(const E& potential, const Vec3& x, const Vec3& v = {}) {
  FieldValue value;
  detail::nbody::Model(potential, 2).add_to(value, x.data(), v.data());
  return value;
}

TEST(ExternalModels, FollowTheirFormulasAndDerivatives) {
  const double r = 1.3;  // of the offset (0.3, 0.4, 1.2)
  const std::pair<E, double> cases[] = {{E::point_mass(3), -6 / r},
                                        {E::plummer(3, 0.7), -6 / std::hypot(r, 0.7)},
                                        {E::hernquist(3, 0.7), -3},
                                        {E::nfw(3, 0.7), -6 * std::log(2 / 0.7) / r},
                                        {E::nfw(3, 140), -6 * std::log(1 + r / 140) / r},
                                        {E::miyamoto_nagai(3, 0.7, 0.5), -6 / std::hypot(0.5, 2)},
                                        {E::logarithmic(3, 0.7, 0.8), 4.5 * std::log(0.49 + 0.25 + 2.25)}};
  const Vec3 x{1.3, -1.6, 1.7}, v{0.3, -0.7, 0.5};
  const double h = 1e-4;
  const auto moved = [&](const Vec3& along, double by) { return detail::combine({1, by, 0}, {x, along, {}}); };
  for (auto [model, potential] : cases) {
    model.centre = {1, -2, 0.5};
    const FieldValue value = field_of(model, x, v);
    const double size = std::abs(value.acceleration[2]);
    EXPECT_NEAR(value.potential / potential, 1, 1e-13);
    for (int c = 0; c < 3; ++c) {
      Vec3 axis{};
      axis[c] = 1;
      const double slope = field_of(model, moved(axis, h)).potential - field_of(model, moved(axis, -h)).potential;
      EXPECT_NEAR(value.acceleration[c], -slope / (2 * h), 1e-7 * size);
      const double change =
          field_of(model, moved(v, h)).acceleration[c] - field_of(model, moved(v, -h)).acceleration[c];
      EXPECT_NEAR(value.jerk[c], change / (2 * h), 1e-7 * size);
    }
    const FieldValue central = field_of(model, model.centre, v);
    EXPECT_TRUE(detail::are_finite(central.potential, central.jerk[0], central.jerk[2]));
    EXPECT_EQ(central.acceleration[0], 0);
  }
  EXPECT_TRUE(refuses([&] { field_of(E::nfw(1, 0), x); }, "scale length above 0"));
  EXPECT_TRUE(refuses([&] { field_of(E::plummer(-1, 1), x); }, "negative"));
  EXPECT_TRUE(refuses([&] { field_of(E::logarithmic(NAN), x); }, "not finite"));
}

TYPED_TEST(External, ATracerCirclesInASumOfModels) {
  const double speed = std::sqrt(2 * 0.5 / 2 + 0.7 * 0.7), turned = speed / 2 * 3;
  for (NBodyOptions options : {by_hermite(0.002, {2}), by_leapfrog(0.01, {2})}) {
    options.external = {E::point_mass(0.5), E::logarithmic(0.7)};
    const NBodyState end = evolved<TypeParam>({{0}, {{2, 0, 0}}, {{0, speed, 0}}}, options, 3);
    EXPECT_LT(distance(end.position[0], {2 * std::cos(turned), 2 * std::sin(turned), 0}), 2e-5);
  }
}

TYPED_TEST(External, AClusterInAGalaxyKeepsItsEnergyAndSpin) {
  NBodyState start = at_start(plummer_in_equilibrium(20));
  for (int i = 0; i < 20; ++i) start.position[i][0] += 4, start.velocity[i][1] += 3;
  NBodyOptions options = by_hermite(0.005, {1, 0.05});
  options.external = {E::hernquist(5, 0.5), E::miyamoto_nagai(30, 3, 0.3), E::nfw(200, 16)};
  NBody<TypeParam> run(TypeParam(), start, options);
  const NBodyTotals before = run.totals(TypeParam());
  run.advance_to(TypeParam(), 0.5);
  const NBodyTotals after = run.totals(TypeParam());
  EXPECT_GT(std::abs(after.external - before.external), 1e-2);
  EXPECT_NEAR(after.energy(), before.energy(), 1e-6);
  EXPECT_NEAR(after.angular_momentum[2], before.angular_momentum[2], 1e-6);
}

/// It starts at rest, where the spring gives no jerk.
TYPED_TEST(External, TheCallersFunctorGetsTheTimeAndThePoint) {
  for (const NBodyOptions& options : {by_hermite(0.002), by_leapfrog(0.004)}) {
    const NBodyState end = evolved<TypeParam>({{1}, {{1, 0, 0}}, {{}}, {}, 1}, options, 3, DrivenSpring{});
    EXPECT_LT(distance(end.position[0], {std::cos(2), 0, 2 + 8.0 / 6}), 2e-5);
  }
}

TYPED_TEST(External, HermiteFindsThePaceOfAFieldThatChangesWithTime) {
  const NBodyState end = evolved<TypeParam>({{1}, {{}}, {{}}}, by_hermite(), 0.5, Shaking{});
  EXPECT_NEAR(400 * end.position[0][0], 1 - std::cos(10), 1e-5);
}

TYPED_TEST(External, AFallFromRestTakesItsTime) {
  NBodyOptions options = by_hermite(0.002);
  options.external = {E::point_mass(1)};
  // It reaches half its distance at (1/2 + pi/4) / sqrt(2).
  const NBodyState end = evolved<TypeParam>({{0}, {{1, 0, 0}}, {{}}}, options, (0.5 + detail::pi / 4) / std::sqrt(2));
  EXPECT_NEAR(end.position[0][0], 0.5, 1e-6);
}

}  // namespace
}  // namespace potentia::test
