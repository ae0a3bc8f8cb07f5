#include <potentia/md.hpp>

#include "eam/evaluate.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(MolecularDynamics);

TYPED_TEST(MolecularDynamics, FollowsLammpsWhateverTheSkin) {
  POTENTIA_NEEDS_REFERENCE();
  const Case c("eam", "md", "thermo.json");
  for (const double skin : {0.0, 1.0}) {
    Dynamics<TypeParam> run(TypeParam(), c.potential(), read_structure(c.path("start.data")), {c.number("/dt"), skin});
    for (int row = 0; row <= 10; ++row) {
      const Thermo found = run.advance(TypeParam(), row == 0 ? 0 : 10);
      Values expected;
      for (const char* key : {"step", "pe", "ke", "temp", "press"})
        expected.push_back(c.number(detail::concatenate("/thermo/", row, "/", key)));
      EXPECT_TRUE(within({static_cast<double>(found.step), found.pe, found.ke, found.temp, found.press}, expected, 1e-9,
                         expected));
    }
  }
}

TYPED_TEST(MolecularDynamics, StartsAtItsTemperatureAndConservesEnergyAndMomentum) {
  const EamPotential potential = TightBinding().tabulate({"Cu", "Ni"});
  for (const EamPrecision precision : {full, mixed}) {
    Dynamics<TypeParam> run(TypeParam(), potential, fcc(3, 3.6, {"Ni", "Cu"}), {0.001, 0.4, precision, 2000});
    const Thermo start = run.advance(TypeParam(), 0), end = run.advance(TypeParam(), 300);
    EXPECT_NEAR(start.temp, 2000, 1e-9);
    EXPECT_NEAR(end.pe + end.ke, start.pe + start.ke, 108 * 5e-5);
    EXPECT_GT(run.list_builds(), 3);
    const Structure state = run.state(TypeParam());
    Vec3 momentum{};
    for (std::size_t i = 0; i < state.types.size(); ++i)
      momentum =
          detail::combine({1, potential.elements[1 - state.types[i]].mass, 0}, {momentum, state.velocities[i], {}});
    EXPECT_LT(detail::norm(momentum), precision == full ? 1e-9 : 1e-1);
  }
}

TYPED_TEST(MolecularDynamics, ConservesEnergyWithAngularTerms) {
  const EamPotential potential = with_angular_terms(TightBinding().tabulate({"Cu", "Ni"}));
  for (const EamPrecision precision : {full, mixed}) {
    Dynamics<TypeParam> run(TypeParam(), potential, fcc(4, 3.6, {"Ni", "Cu"}), {0.001, 0.4, precision, 2000});
    const Thermo start = run.advance(TypeParam(), 0), end = run.advance(TypeParam(), 100);
    EXPECT_NEAR(end.pe + end.ke, start.pe + start.ke, 256 * 5e-5);
    EXPECT_LT(end.temp, 1500);
  }
}

TYPED_TEST(MolecularDynamics, TheThermostatHoldsItsTemperature) {
  Dynamics<TypeParam> run(TypeParam(), TightBinding().tabulate(), fcc(3, 3.6),
                          {0.004, 1, full, {}, Langevin{600, 0.02}});
  run.advance(TypeParam(), 100);
  double sum = 0;
  for (int i = 0; i < 60; ++i) sum += run.advance(TypeParam(), 10).temp;
  EXPECT_NEAR(sum / 60, 600, 25);  // four standard errors
}

TYPED_TEST(MolecularDynamics, ContinuesFromAWrittenState) {
  const EamPotential potential = TightBinding().tabulate();
  DynamicsOptions options{0.004, 1, full, 900, Langevin{500, 0.5}, 7};
  Dynamics<TypeParam> whole(TypeParam(), potential, fcc(2, 3.6), options);
  whole.advance(TypeParam(), 20);
  const ScratchFile file(to_extxyz(whole.state(TypeParam())));
  options.initial_temperature.reset();
  Dynamics<TypeParam> continued(TypeParam(), potential, read_structure(file.path()), options);
  EXPECT_EQ(continued.advance(TypeParam(), 20).step, 40);
  whole.advance(TypeParam(), 20);
  EXPECT_TRUE(within(flat(continued.state(TypeParam()).positions), flat(whole.state(TypeParam()).positions), 1e-12));
}

TYPED_TEST(MolecularDynamics, EachAtomMovesWithItsOwnMass) {
  Structure dimer{{}, {"Cu"}, {0, 0}, {{0, 0, 0}, {2.2, 0, 0}}, {}, {}};
  dimer.masses = {10, 30};
  Dynamics<TypeParam> run(TypeParam(), TightBinding().tabulate(), dimer, {0.0005});
  const double ke = run.advance(TypeParam(), 10).ke;
  const Structure end = run.state(TypeParam());
  const double light = end.velocities[0][0], heavy = end.velocities[1][0];
  EXPECT_NEAR(light / heavy, -3, 1e-12);
  EXPECT_NEAR(ke / (1.0364269e-4 * (10 * light * light + 30 * heavy * heavy) / 2), 1, 1e-12);
  EXPECT_EQ(std::tie(end.masses, end.types, end.type_names), std::tie(dimer.masses, dimer.types, dimer.type_names));
  dimer.masses[1] = 0;
  EXPECT_TRUE(refuses([&] { Dynamics<TypeParam>(TypeParam(), TightBinding().tabulate(), dimer, {}); }, "the mass 0"));
}

TYPED_TEST(MolecularDynamics, AStateStillTakesFewerAtomsAndOtherElements) {
  const EamPotential potential = TightBinding().tabulate({"Cu", "Ni"});
  Structure state = Dynamics<TypeParam>(TypeParam(), potential, fcc(2, 3.6), {0.001, 1, full, 300}).state(TypeParam());
  state.types.pop_back(), state.positions.pop_back(), state.velocities.pop_back();
  state.type_names = {"Ni"};
  const Structure bare{state.cell, state.type_names, state.types, state.positions, state.velocities, {}};
  const auto ke = [&](const Structure& s) {
    return Dynamics<TypeParam>(TypeParam(), potential, s, {}).advance(TypeParam(), 0).ke;
  };
  EXPECT_EQ(ke(state), ke(bare));
}

TYPED_TEST(MolecularDynamics, FixedCoordinatesStayAndHaveNoDegreesOfFreedom) {
  Structure start = fcc(3, 3.6, {"Cu", "Ni"});
  start.fixed.resize(108);
  for (int i = 0; i < 20; ++i) start.fixed[i] = {true, false, i < 8};
  for (const std::optional<Langevin> bath : {std::optional<Langevin>(), std::optional(Langevin{900, 0.05})}) {
    Dynamics<TypeParam> run(TypeParam(), TightBinding().tabulate({"Cu", "Ni"}), start, {0.001, 1, full, 900, bath});
    const Thermo first = run.advance(TypeParam(), 0), last = run.advance(TypeParam(), 100);
    EXPECT_NEAR(first.temp, 900, 1e-9);
    EXPECT_NEAR(first.ke, (324 - 20 - 1 - 8) * 8.617343e-5 * 900 / 2, 1e-10);
    EXPECT_TRUE(bath || std::abs(last.pe + last.ke - first.pe - first.ke) < 108 * 5e-5);
    const Structure end = run.state(TypeParam());
    for (int i = 0; i < 108; ++i)
      for (int c = 0; c < 3; ++c) EXPECT_EQ(end.positions[i][c] == start.positions[i][c], start.fixed[i][c]);
  }
}

TYPED_TEST(MolecularDynamics, StopsWithTheStepAndAtomOfABlowUp) {
  const EamPotential potential = TightBinding().tabulate();
  // The third atom lands next to the second in step 2, and is thrown off in step 3.
  const Structure collision{
      {}, {"Cu"}, {0, 0, 0}, {{-50, 0, 0}, {0, 0, 0}, {6.1, 0, 0}}, {{0, 0, 0}, {0, 0, 0}, {-300, 0, 0}}, {}};
  Dynamics<TypeParam> run(TypeParam(), potential, collision, {0.01});
  EXPECT_TRUE(refuses([&] { run.advance(TypeParam(), 100); }, "blew up at step 3: atom 1"));
  EXPECT_TRUE(refuses([&] { run.advance(TypeParam(), 1); }, "has blown up"));
  EXPECT_TRUE(refuses([&] { Dynamics<TypeParam>(TypeParam(), potential, collision, {0}); }, "dt is 0"));
  EXPECT_EQ(Dynamics<TypeParam>(TypeParam(), potential, {}, {}).advance(TypeParam(), 3).ke, 0);
}

}  // namespace
}  // namespace potentia::test
