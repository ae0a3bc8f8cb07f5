// The barostat, ramps, the held centre of mass, and steering.
#include <potentia/md/integrator.hpp>

#include "eam/evaluate.hpp"
#include "md/structures.hpp"

namespace potentia::test {
namespace {

using detail::md::bar_per_ev_density;
using detail::md::boltzmann;

POTENTIA_SUITE(Ensembles);

struct Moments {
  double count = 0, sum = 0, squares = 0;
  void add(double value) { ++count, sum += value, squares += value * value; }
  double mean() const { return sum / count; }
  double variance() const { return squares / count - mean() * mean(); }
};

/// A force field that is no EAM: no forces, and the energy `stiffness` (V - `rest`)^2 / (2 `rest`) of the cell alone.
template <class Exec>
struct ElasticGas final : detail::ForceField<Exec> {
  const detail::md::System<Exec>* const* system;
  double stiffness, rest;
  ElasticGas(const detail::md::System<Exec>* const* its_system, double modulus, double volume)
      : system(its_system), stiffness(modulus), rest(volume) {}

  detail::FieldNeeds needs() const override { return {1}; }
  std::string fingerprint() const override { return {}; }
  void begin(const Exec& exec, PositionsRef<Exec>, ViewRef<Exec, const int*>, const Neighbors<Exec>&,
             const ForceOutputs<Exec>& outputs, const Index*) override {
    const auto forces = (*outputs.forces).wide;
    detail::for_each(
        "zero", exec, forces.size(),
        typename detail::Buffer<Exec, double>::Fill{detail::Span<double>(forces.data(), forces.size()), 0});
  }
  void copy(const Exec&, detail::AtomRange) override {}
  void second_pass(const Exec&, detail::AtomRange) override {}
  ForceTotals finish(const Exec&) override {
    const double volume = *system != nullptr ? detail::md::volume_of((*system)->cell()) : rest;
    const double strain = volume / rest - 1, virial = -stiffness * strain * volume;
    return {stiffness * rest * strain * strain / 2, {virial, virial, virial}};
  }
  ForceStatus check(const Exec&) override { return {}; }
};

/// The volumes of four atoms of that gas, after every tenth step.
template <class Exec>
Moments volumes_of_gas(double stiffness, double temperature, const Barostat& barostat, bool zero_momentum, int steps) {
  const Structure start = fcc(1, 3.6);
  const detail::md::System<Exec>* system = nullptr;
  const auto make_field = [&](const auto&) {
    return std::make_unique<ElasticGas<Exec>>(&system, stiffness, 3.6 * 3.6 * 3.6);
  };
  detail::md::Integrator<Exec> run(std::make_unique<detail::md::Processes<Exec>>(), Exec(), make_field, {{"Cu", 63.5}},
                                   start, {0.002, 1, full, {}, Langevin{temperature}, 3, barostat, zero_momentum});
  system = &run.system();
  run.advance(Exec(), 200);
  Moments volume;
  for (int i = 0; i < steps; i += 10) volume.add(run.advance(Exec(), 10).volume);
  return volume;
}

// So few atoms show the terms of order kT: the volumes of a gas of N free atoms follow V^N exp(-P V / kT).
TEST(LongRunsOfAGas, SamplesTheVolumesOfAnIdealGas) {
  const double pressure = 3e5, unit = boltzmann * 2e4 / (pressure / bar_per_ev_density);
  for (const bool zero_momentum : {false, true}) {
    const Moments volume = volumes_of_gas<OneThread>(0, 2e4, {pressure, CellFreedom::iso, 0.01}, zero_momentum, 200000);
    const double shape = zero_momentum ? 4 : 5;
    EXPECT_NEAR(volume.mean() / unit, shape, 0.15);  // five standard errors
    EXPECT_NEAR(volume.variance() / (unit * unit), shape, 0.6);
  }
}

// The same law holds if only some of the axes are free.
TEST(LongRunsOfAGas, SamplesTheVolumesWithAnAxisHeld) {
  const double pressure = 3e5, unit = boltzmann * 2e4 / (pressure / bar_per_ev_density);
  const Barostat barostat{0, CellFreedom::iso, 0.01, AxisPressures{pressure, std::nullopt, pressure}};
  const Moments volume = volumes_of_gas<OneThread>(0, 2e4, barostat, false, 300000);
  EXPECT_NEAR(volume.mean() / unit, 5, 0.15);
  EXPECT_NEAR(volume.variance() / (unit * unit), 5, 0.6);
}

// A stiff cell, which relaxes by half between two rescalings. A plain Euler step would be off by a third.
TEST(LongRunsOfAGas, GivesAStiffCellItsBulkModulus) {
  const double stiffness = 2.15, rest = 3.6 * 3.6 * 3.6;
  for (const CellFreedom cell : {CellFreedom::iso, CellFreedom::aniso}) {
    const Moments volume =
        volumes_of_gas<OneThread>(stiffness, 1000, {0, cell, 0.02}, false, cell == CellFreedom::iso ? 100000 : 2000);
    EXPECT_NEAR(boltzmann * 1000 * rest / volume.variance() / stiffness, 1, cell == CellFreedom::iso ? 0.06 : 0.4);
  }
}

// As stiff as tungsten gets at 6 Mbar, and more. At the mobility for ordinary pressures the cell would swing.
TEST(LongRunsOfAGas, StaysStableUnderAGreatPressure) {
  const double stiffness = 26, rest = 3.6 * 3.6 * 3.6, pressure = 6e6;
  const Moments volume = volumes_of_gas<OneThread>(stiffness, 1000, {pressure}, false, 50000);
  EXPECT_NEAR(volume.mean() / rest, 1 - pressure / bar_per_ev_density / stiffness, 1e-3);
  EXPECT_NEAR(boltzmann * 1000 * rest / volume.variance() / stiffness, 1, 0.15);
}

TYPED_TEST(Ensembles, AColdBarostatFindsTheRelaxedCellWithOneList) {
  const TightBinding model;
  Dynamics<TypeParam> run(TypeParam(), model.tabulate(), fcc(2, 3.7),
                          {0.004, 1, full, {}, Langevin{0}, 1, Barostat{3e4, CellFreedom::iso, 0.04}});
  const Thermo end = run.advance(TypeParam(), 160);
  const double a = run.cell().vectors[0][0] / 2, step = 1e-4;
  const double slope = (model.fcc_energy(a + step) - model.fcc_energy(a - step)) / (2 * step);
  EXPECT_NEAR(-slope / (3 * a * a / 4) * bar_per_ev_density, 3e4, 1);
  EXPECT_NEAR(end.press, 3e4, 0.1);
  EXPECT_NEAR(end.volume, 8 * a * a * a, 1e-9);
  EXPECT_EQ(run.list_builds(), 1);
}

TYPED_TEST(Ensembles, AColdBarostatMeetsEachAxisPressure) {
  const Structure start = fcc(2, 3.6);
  const Barostat barostat{0, CellFreedom::aniso, 0.02, AxisPressures{-1e4, std::nullopt, 2e4}};
  Dynamics<TypeParam> run(TypeParam(), TightBinding().tabulate(), start,
                          {0.004, 1, full, {}, Langevin{0}, 1, barostat});
  const Thermo end = run.advance(TypeParam(), 400);
  EXPECT_TRUE(within({end.stress[0], end.stress[2]}, {1e4, -2e4}, 1));
  EXPECT_EQ(run.cell().vectors[1], start.cell.vectors[1]);
}

TYPED_TEST(Ensembles, AnisoFreesEachPeriodicAxisAndLeavesOpenOnesAlone) {
  Structure slab = fcc(3, 3.6);
  slab.cell.periodic[2] = false;
  slab.cell.vectors[2] = {1, 0, 20};
  slab = strained(slab, {{{1.03, 0, 0}, {0, 0.98, 0}, {0, 0, 1}}});
  slab.fixed.assign(108, {false, false, true});
  for (const CellFreedom cell : {CellFreedom::iso, CellFreedom::aniso}) {
    Dynamics<TypeParam> run(TypeParam(), TightBinding().tabulate(), slab,
                            {0.004, 1, full, {}, Langevin{0}, 1, Barostat{1e3, cell, 0.02}});
    const Thermo end = run.advance(TypeParam(), 400);
    const Structure now = run.state(TypeParam());
    EXPECT_NEAR(end.stress[0] + end.stress[1], -2e3, 1);
    EXPECT_NEAR(now.cell.vectors[0][0] / now.cell.vectors[1][1], cell == CellFreedom::iso ? 1.03 / 0.98 : 1, 1e-4);
    EXPECT_EQ(now.cell.vectors[2], slab.cell.vectors[2]);
    for (int i = 0; i < 108; ++i) EXPECT_EQ(now.positions[i][2], slab.positions[i][2]);
  }
}

TYPED_TEST(Ensembles, TheSkinChangesOnlyTheRoundingUnderPressure) {
  const EamPotential potential = with_angular_terms(TightBinding().tabulate({"Cu", "Ni"}));
  Structure start = fcc(2, 3.7, {"Cu", "Ni"});
  start.cell.vectors[1][0] = 3 * 7.4 + 3.7;
  const auto end_with = [&](double skin) {
    Dynamics<TypeParam> run(TypeParam(), potential, start,
                            {0.002, skin, full, 900, Langevin{900}, 5, Barostat{1e6, CellFreedom::aniso, 0.05}});
    const Thermo end = run.advance(TypeParam(), 100);
    EXPECT_LT(end.volume, 0.8 * 7.4 * 7.4 * 7.4);
    EXPECT_LE(run.list_builds(), skin > 0 ? 20 : 101);
    return Values{end.pe, end.ke, end.volume};
  };
  EXPECT_TRUE(within(end_with(0.6), end_with(0), 1e-10));
}

TYPED_TEST(Ensembles, AContinuedRunEqualsAnUnbrokenOne) {
  const EamPotential potential = TightBinding().tabulate();
  Structure start = fcc(2, 3.6);
  start.origin = {-3, 1, 2};
  for (const int first_part : {20, 23}) {  // with and without a rescaling right after the break
    DynamicsOptions options{0.004, 1, full, 900, Langevin{500, 0.5}, 7, Barostat{5e3, CellFreedom::aniso, 0.1}, true};
    Dynamics<TypeParam> whole(TypeParam(), potential, start, options), part(TypeParam(), potential, start, options);
    const Thermo expected = whole.advance(TypeParam(), 60);
    part.advance(TypeParam(), first_part);
    const ScratchFile file(to_extxyz(part.state(TypeParam())));
    options.initial_temperature.reset();
    Dynamics<TypeParam> continued(TypeParam(), potential, read_structure(file.path()), options);
    EXPECT_EQ(continued.advance(TypeParam(), 60 - first_part).time, expected.time);
    EXPECT_TRUE(within(motion_of(continued.state(TypeParam())), motion_of(whole.state(TypeParam())), 1e-11));
  }
}

TYPED_TEST(Ensembles, ARampIsAThermostatThatChangesOnEveryStep) {
  const EamPotential potential = TightBinding().tabulate();
  Structure start = fcc(2, 3.6);
  start.step = 1000;
  Dynamics<TypeParam> ramped(TypeParam(), potential, start, {0.002, 1, full, {}, Langevin{3000, 0.05, Ramp{300, 10}}});
  Dynamics<TypeParam> steered(TypeParam(), potential, start, {0.002});
  ramped.advance(TypeParam(), 15);
  for (int step = 1; step <= 15; ++step) {
    steered.set_thermostat(Langevin{std::max(3000.0 - 270 * step, 300.0), 0.05});
    steered.advance(TypeParam(), 1);
  }
  EXPECT_TRUE(within(motion_of(ramped.state(TypeParam())), motion_of(steered.state(TypeParam())), 1e-12));
}

TYPED_TEST(Ensembles, ZeroMomentumHoldsTheCentreOfMassAndTakesItsFreedoms) {
  const EamPotential potential = TightBinding().tabulate();
  Structure start = fcc(2, 3.6);
  for (int i = 0; i < 32; ++i) start.masses.push_back(20 + i), start.velocities.push_back({1, 2, 0.1 * i});
  const auto mean = [&](const std::vector<Vec3>& vectors) {
    Vec3 sum{};
    for (int i = 0; i < 32; ++i) sum = detail::combine({1, start.masses[i] / 1136, 0}, {sum, vectors[i], {}});
    return Values(sum.begin(), sum.end());
  };
  const auto freedoms = [](const Thermo& row) { return 2 * row.ke / (boltzmann * row.temp); };
  DynamicsOptions options{0.004, 1, full, {}, Langevin{900, 0.05}};
  EXPECT_NEAR(freedoms(Dynamics<TypeParam>(TypeParam(), potential, start, options).advance(TypeParam(), 3)), 96, 1e-9);

  options.zero_momentum = true;
  Dynamics<TypeParam> run(TypeParam(), potential, start, options), stepwise(TypeParam(), potential, start, options);
  EXPECT_NEAR(freedoms(run.advance(TypeParam(), 40)), 93, 1e-9);
  const Structure end = run.state(TypeParam());
  EXPECT_TRUE(within(mean(end.positions), mean(start.positions), 1e-13));
  EXPECT_TRUE(within(mean(end.velocities), {0, 0, 0}, 1e-13, {1, 1, 1}));
  for (int step = 0; step < 40; ++step) stepwise.advance(TypeParam(), 1);
  EXPECT_TRUE(within(motion_of(stepwise.state(TypeParam())), motion_of(end), 1e-11));

  start.fixed.resize(32);
  start.fixed[3] = start.fixed[4] = {false, false, true};
  Dynamics<TypeParam> anchored(TypeParam(), potential, start, options);
  EXPECT_NEAR(freedoms(anchored.advance(TypeParam(), 10)), 31 + 31 + 30, 1e-9);
  EXPECT_EQ(anchored.state(TypeParam()).positions[3][2], start.positions[3][2]);
}

TYPED_TEST(Ensembles, RowsAndResultsAreThoseOfTheState) {
  const EamPotential potential = TightBinding().tabulate({"Cu", "Ni"});
  Dynamics<TypeParam> run(TypeParam(), potential, fcc(2, 3.6, {"Cu", "Ni"}), {0.002, 1, full, 900});
  run.advance(TypeParam(), 10);
  run.set_dt(0.001);
  const Mat3 shear{{{1.01, 0, 0}, {0.02, 1, 0}, {0, -0.01, 0.99}}};
  const Structure expected = strained(run.state(TypeParam()), shear);
  run.set_cell(TypeParam(), expected.cell.vectors);
  EXPECT_TRUE(within(motion_of(run.state(TypeParam())), motion_of(expected), 1e-14));
  const Thermo row = run.advance(TypeParam(), 5);
  EXPECT_NEAR(row.time, 0.025, 1e-15);

  const Structure state = run.state(TypeParam());
  const EamResults fresh = Evaluator<TypeParam>(potential, state, full)();
  const potentia::EamResults found = run.results(TypeParam());
  EXPECT_TRUE(within(flat(found.forces), fresh.forces, 1e-11));
  EXPECT_TRUE(within(found.energies, fresh.energies, 1e-12));
  EXPECT_TRUE(within(flat(found.virials), fresh.virials, 1e-11));
  Values stress = fresh.virial;
  for (int k = 0; k < 6; ++k) {
    const int a = std::array{0, 1, 2, 0, 0, 1}[k], b = std::array{0, 1, 2, 1, 2, 2}[k];
    for (int i = 0; i < 32; ++i)
      stress[k] += detail::md::ev_per_mass_speed2 * potential.elements[state.types[i]].mass * state.velocities[i][a] *
                   state.velocities[i][b];
    stress[k] *= -bar_per_ev_density / (7.2 * 7.2 * 7.2 * 1.01 * 0.99);
  }
  EXPECT_TRUE(within({row.stress.begin(), row.stress.end()}, stress, 1e-12, row_maxima(stress, 6)));
}

TYPED_TEST(Ensembles, RefusesWhatCannotBeSampled) {
  const EamPotential potential = TightBinding().tabulate();
  Structure start = fcc(1, 3.6);
  Dynamics<TypeParam> run(TypeParam(), potential, start, {});
  EXPECT_TRUE(refuses([&] { run.set_barostat(Barostat{}); }, "needs a thermostat"));
  run.set_thermostat(Langevin{300});
  EXPECT_TRUE(refuses([&] { run.set_barostat(Barostat{NAN}); }, "pressure is not finite"));
  EXPECT_TRUE(refuses([&] { run.set_barostat(Barostat{0, CellFreedom::full}); }, "iso or aniso"));
  EXPECT_TRUE(refuses([&] { run.set_barostat(Barostat{0, CellFreedom::iso, 0}); }, "damping time is 0"));
  EXPECT_TRUE(refuses([&] { run.set_thermostat(Langevin{300, 1, Ramp{-1, 5}}); }, "ramp's temperature is -1"));
  EXPECT_TRUE(refuses([&] { run.set_dt(-1); }, "dt is -1"));
  EXPECT_TRUE(refuses([&] { run.set_cell(TypeParam(), {}); }, "independent"));
  run.set_barostat(Barostat{-1e6, CellFreedom::iso, 0.01});
  EXPECT_TRUE(refuses([&] { run.set_dt(0.003); }, "at least five steps"));
  EXPECT_TRUE(refuses([&] { run.set_thermostat({}); }, "needs a thermostat"));
  EXPECT_TRUE(refuses([&] { run.advance(TypeParam(), 2000); }, "cannot hold it at this pressure"));

  const DynamicsOptions options{0.001, 1, full, {}, Langevin{300}, 1, Barostat{1}};
  start.cell.periodic[2] = false, start.cell.vectors[2] = {};
  EXPECT_TRUE(refuses([&] { Dynamics<TypeParam>(TypeParam(), potential, start, options); }, "a cell with a volume"));
  start.cell.periodic = {};
  EXPECT_TRUE(refuses([&] { Dynamics<TypeParam>(TypeParam(), potential, start, options); }, "none of its axes"));
}

}  // namespace
}  // namespace potentia::test
