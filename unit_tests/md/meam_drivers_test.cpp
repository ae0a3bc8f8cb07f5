// The drivers with MEAM.
#include <potentia/md/units.hpp>
#include <potentia/relax.hpp>

#include "md/structures.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(MeamDrivers);

TYPED_TEST(MeamDrivers, ConserveEnergyWhateverTheSkin) {
  const MeamPotential potential = made_up_meam({"Cu", "Ni"});
  const int steps = std::is_same_v<TypeParam, Host> ? 300 : 20;
  Values ends;
  for (const auto& [skin, precision] :
       {std::pair{0.0, ForcePrecision::double_precision}, std::pair{0.5, ForcePrecision::double_precision},
        std::pair{0.5, ForcePrecision::mixed}}) {
    Dynamics run(TypeParam(), potential, alloy_with_vacancy(2, 0.05), {0.0005, skin, precision, 1500});
    const Thermo start = run.advance(TypeParam(), 0), end = run.advance(TypeParam(), steps);
    EXPECT_GT(std::abs(end.ke - start.ke), 0.05);
    EXPECT_NEAR(end.pe + end.ke, start.pe + start.ke, 31 * 5e-5);
    EXPECT_EQ(run.state(TypeParam()).element_masses.at("Ni"), potential.elements[1].mass);
    ends.push_back(end.pe);
  }
  EXPECT_NEAR(ends[0], ends[1], 1e-8);
}

TYPED_TEST(MeamDrivers, RelaxationFindsTheReferenceCrystal) {
  Structure crystal = fcc(1, 3.7);
  rattle(crystal, 0.05, 1);
  Relaxation run(TypeParam(), made_up_meam(), crystal, {1e-6, CellFreedom::aniso});
  const RelaxReport report = run.converge(TypeParam());
  EXPECT_TRUE(within(run.results(TypeParam()).energies, Values(4, -3.5), 1e-8));
  for (int c = 0; c < 3; ++c) EXPECT_NEAR(report.cell.vectors[c][c], 3.6, 1e-6);
}

// A cold crystal settles where the slope of its Rose curve gives the barostat's pressure.
TEST(MeamDriversOnTheHost, TheBarostatFindsTheRoseCurvesVolume) {
  const MeamPotential potential = made_up_meam();
  const MeamReference& rose = potential.elements[0].reference;
  const double scale = 0.98, a = rose.alpha * (scale - 1), volume = std::pow(3.6 * scale, 3) / 4;
  const double slope = rose.energy * rose.alpha * (a + rose.repuls * a * a * (a - 3)) * std::exp(-a);
  const double pressure = -slope * scale / (3 * volume) * detail::md::bar_per_ev_density;
  DynamicsOptions options{0.002};
  options.thermostat = Langevin{0};
  options.barostat = Barostat{pressure, CellFreedom::iso, 0.02};
  const Thermo end = Dynamics(Host(), potential, fcc(2, 3.6), options).advance(Host(), 200);
  EXPECT_NEAR(end.volume / 32, volume, 1e-5);
  EXPECT_NEAR(end.press, pressure, 1);
}

}  // namespace
}  // namespace potentia::test
