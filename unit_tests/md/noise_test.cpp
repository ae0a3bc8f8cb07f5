// Whose noise a run has, and the temperature that it reports under a thermostat.
#include <potentia/md.hpp>
#include <potentia/md/units.hpp>

#include "eam/evaluate.hpp"

#include <numeric>

namespace potentia::test {
namespace {

POTENTIA_SUITE(ThermostatNoise);

/// With so short a damping time, the velocities after one step are the noise alone.
template <class Exec>
Values noise_of(const Structure& start, std::uint64_t seed = 1, std::optional<double> temperature = {}) {
  Dynamics<Exec> run(Exec(), TightBinding().tabulate({"Cu", "Ni"}), start,
                     {1e-9, 1, full, temperature, Langevin{300, 1e-12}, seed});
  run.advance(Exec(), temperature ? 0 : 1);
  return flat(run.state(Exec()).velocities);
}

double correlation(const Values& a, const Values& b) {
  const auto product = [](const Values& x, const Values& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  return product(a, b) / std::sqrt(product(a, a) * product(b, b));
}

constexpr double unrelated = 0.15;  // four standard deviations of the correlation of 768 values

/// Each changes a structure as a Monte Carlo move might.
std::vector<std::function<void(Structure&)>> moves() {
  return {[](Structure& s) { s.positions[17][1] += 0.001; }, [](Structure& s) { s.velocities[200][2] += 0.01; },
          [](Structure& s) { std::swap(s.types[0], *std::find(s.types.begin(), s.types.end(), 1 - s.types[0])); },
          [](Structure& s) { s.cell.vectors[0][0] += 0.01; }};
}

TYPED_TEST(ThermostatNoise, FollowsFromTheSeedAndTheStart) {
  Structure start = fcc(4, 3.6, {"Cu", "Ni"});
  start.velocities.resize(256);
  for (const std::uint64_t seed : {1, 77}) {
    const Values noise = noise_of<TypeParam>(start, seed);
    EXPECT_EQ(noise_of<TypeParam>(start, seed), noise);
    EXPECT_LT(std::abs(correlation(noise_of<TypeParam>(start, seed + 1), noise)), unrelated);
    for (const auto& move : moves()) {
      Structure other = start;
      move(other);
      EXPECT_LT(std::abs(correlation(noise_of<TypeParam>(other, seed), noise)), unrelated);
    }
  }
}

TYPED_TEST(ThermostatNoise, GoesOnOnlyFromTheStatesOwnAtoms) {
  Dynamics<TypeParam> run(TypeParam(), TightBinding().tabulate({"Cu", "Ni"}), fcc(4, 3.6, {"Cu", "Ni"}),
                          {0.002, 1, full, 300, Langevin{300}});
  run.advance(TypeParam(), 5);
  const Structure state = run.state(TypeParam());
  const Values noise = noise_of<TypeParam>(state);

  Structure rounded = state;
  for (auto* vectors : {&rounded.positions, &rounded.velocities})
    for (Vec3& vector : *vectors)
      for (double& value : vector) value = std::round(value * 1e8) / 1e8;
  rounded.positions[3][0] -= 2 * state.cell.vectors[0][0];
  EXPECT_GT(correlation(noise_of<TypeParam>(rounded), noise), 0.999);

  for (const auto& move : moves()) {
    Structure other = state;
    move(other);
    EXPECT_LT(std::abs(correlation(noise_of<TypeParam>(other), noise)), unrelated);
  }
  // Neither a step that is counted again nor new velocities may bring back earlier numbers.
  Structure first = fcc(4, 3.6, {"Cu", "Ni"}), recounted = state;
  recounted.step = 0;
  first.continuation = {state.continuation->noise_key};
  EXPECT_LT(std::abs(correlation(noise_of<TypeParam>(recounted), noise_of<TypeParam>(first))), unrelated);
  EXPECT_LT(std::abs(correlation(noise_of<TypeParam>(state, 1, 300), noise_of<TypeParam>(first, 1, 300))), unrelated);
}

TEST(StoredNoise, IsLeftBehindByAtomsThatTheCallerChanges) {
  const ScratchFile file(
      "2\nProperties=species:S:1:pos:R:3:velo:R:3 pbc=\"F F F\" step=40\nCu 0 0 0 1 2 3\nCu 2.5 0 0 0 0 0\n");
  const auto key_of = [](const Structure& s) {
    return Dynamics<Host>(Host(), TightBinding().tabulate(), s, {}).state(Host()).continuation->noise_key;
  };
  Structure state = read_structure(file.path());
  EXPECT_EQ(key_of(state), 0U);
  state.positions[1][0] = 2.6;
  EXPECT_NE(key_of(state), 0U);
}

// The step is so long that the velocities at its end are 3% too cold.
TEST(ReportedTemperature, IsTheThermostatsAndAgreesWithThePressure) {
  using detail::md::boltzmann;
  const EamPotential potential = TightBinding().tabulate();
  Dynamics<OneThread> run(OneThread(), potential, fcc(3, 3.6), {0.01, 1, full, 600, Langevin{300, 0.02}});
  run.advance(OneThread(), 100);
  double reported = 0, of_state = 0;
  constexpr int samples = 4000;
  for (int i = 0; i < samples; ++i) {
    const Thermo row = run.advance(OneThread(), 2);
    reported += row.temp / samples;
    for (const double v : flat(run.state(OneThread()).velocities))
      of_state += detail::md::ev_per_mass_speed2 * potential.elements[0].mass * v * v / (324 * boltzmann * samples);
  }
  EXPECT_NEAR(reported / 300, 1, 0.005);  // four standard errors
  EXPECT_LT(of_state / 300, 0.98);

  const Thermo row = run.advance(OneThread(), 1);
  const auto virial = run.results(OneThread()).totals.virial;
  EXPECT_NEAR(row.press / detail::md::bar_per_ev_density * row.volume,
              108 * boltzmann * row.temp + (virial[0] + virial[1] + virial[2]) / 3, 1e-10);
}

TYPED_TEST(ThermostatNoise, TheKineticTensorIsTheMeanOverHalfAStepBeforeAndAfter) {
  const EamPotential potential = TightBinding().tabulate();
  Dynamics<TypeParam> run(TypeParam(), potential, fcc(2, 3.6), {0.005, 1, full, 900, Langevin{900}});
  const Thermo row = run.advance(TypeParam(), 20);
  const Structure state = run.state(TypeParam());
  const potentia::EamResults found = run.results(TypeParam());
  const double mass = detail::md::ev_per_mass_speed2 * potential.elements[0].mass;
  Values stress(found.totals.virial.begin(), found.totals.virial.end());
  for (int k = 0; k < 6; ++k) {
    const int a = std::array{0, 1, 2, 0, 0, 1}[k], b = std::array{0, 1, 2, 1, 2, 2}[k];
    for (int i = 0; i < 32; ++i)
      for (const double time : {-0.0025, 0.0025}) {
        const Vec3 v = detail::combine({1, time / mass, 0}, {state.velocities[i], found.forces[i], {}});
        stress[k] += mass * v[a] * v[b] / 2;
      }
    stress[k] *= -detail::md::bar_per_ev_density / row.volume;
  }
  EXPECT_TRUE(within({row.stress.begin(), row.stress.end()}, stress, 1e-12, row_maxima(stress, 6)));
  const DynamicsOptions onward{0.005, 1, full, {}, Langevin{900}};
  EXPECT_NEAR(Dynamics<TypeParam>(TypeParam(), potential, state, onward).advance(TypeParam(), 0).temp, row.temp, 1e-9);
}

}  // namespace
}  // namespace potentia::test
