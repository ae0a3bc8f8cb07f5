// Molecular dynamics and relaxation through the C interface, against C++, with host and device pointers.
#include <potentia/relax.hpp>

#include "c/statuses.hpp"
#include "md/structures.hpp"

namespace potentia::test {
namespace {

/// Arrays are in TypeParam's memory.
POTENTIA_SUITE(CDrivers);

/// An alloy in which one atom is fixed, and another only along z.
struct CAlloy {
  const ScratchFile library{
      "Ni fcc 12 28 58.7 5 2.7 1.6 5.6 1.6 3.5 4.4 0.9 1 3 2 4 1.1 3\n"
      "Cu fcc 12 29 63.5 5.1 3.9 2.1 5.5 2.3 3.6 3.5 0.9 1 2.6 3.1 2.2 1 3\n"};
  const MeamPotential potential = read_meam(library.path(), {}, {"Ni", "Cu"});
  static constexpr Index n = 31;
  Structure s = alloy_with_vacancy(2, 0.05);
  std::vector<int> fixed = std::vector<int>(3 * n);
  potentia_meam* meam = nullptr;

  CAlloy() {
    const char *listed[] = {"Ni", "Cu"}, *elements[] = {"Cu", "Ni"};
    EXPECT_OK(potentia_meam_read(&meam, library.path().c_str(), nullptr, 2, listed, 2, elements, 0, 1));
    s.fixed.resize(n);
    s.fixed[0] = {true, true, true}, s.fixed[1][2] = true;
    fixed[0] = fixed[1] = fixed[2] = fixed[5] = 1;
  }
};

Values thermo_in_c(potentia_md* md) {
  Values row(13);
  Index step = 0;
  EXPECT_OK(potentia_md_thermo(md, &step, &row[1], &row[2], &row[3], &row[4], &row[5], &row[6], &row[7]));
  row[0] = static_cast<double>(step);
  return row;
}

void expect_thermo_in_c(potentia_md* md, const Thermo& row) {
  Values expected{static_cast<double>(row.step), row.time, row.pe, row.ke, row.temp, row.press, row.volume};
  expected.insert(expected.end(), row.stress.begin(), row.stress.end());
  const Values found = thermo_in_c(md);
  for (std::size_t k = 0; k < found.size(); ++k)
    EXPECT_NEAR(found[k], expected[k], 1e-8 * (1 + std::abs(expected[k]))) << k;
}

TYPED_TEST(CDrivers, ASteeredRunIsThatOfCppAndContinuesWithItsNoise) {
  CAlloy alloy;
  const Index n = CAlloy::n;
  const Kokkos::DefaultExecutionSpace exec;
  alloy.s.masses.assign(n, 60), alloy.s.masses[4] = 20;
  const auto types = upload<TypeParam>(alloy.s.types), fixed = upload<TypeParam>(alloy.fixed);
  const auto x = upload<TypeParam>(flat(alloy.s.positions)), v = upload<TypeParam>(Values(3 * n));
  const auto masses = upload<TypeParam>(alloy.s.masses), forces = upload<TypeParam>(Values(3 * n));
  Mat3 cell = alloy.s.cell.vectors;
  potentia_md* md = nullptr;
  const auto start = [&](const double* velocities, double temperature, const double* memory) {
    return potentia_md_start(md, n, types.data(), x.data(), velocities, temperature, masses.data(), fixed.data(),
                             cell[0].data(), nullptr, memory);
  };
  EXPECT_OK(potentia_md_create(&md, alloy.meam, 0.002, 7, 0));
  EXPECT_OK(potentia_destroy(alloy.meam));
  EXPECT_TRUE(is_refused(potentia_md_advance(md, 1), "start it first"));
  EXPECT_TRUE(is_refused(start(v.data(), 500, nullptr), "but not both"));
  EXPECT_OK(start(nullptr, 500, nullptr));
  Dynamics expected(exec, alloy.potential, alloy.s, {0.002, 1, ForcePrecision::double_precision, 500, {}, 7});
  const auto advance_both = [&] {
    EXPECT_OK(potentia_md_advance(md, 6));
    expect_thermo_in_c(md, expected.advance(exec, 6));
  };
  advance_both();

  const double pressure[3] = {1e4, NAN, -2e3};
  const int held[3] = {0, 1, 0};
  EXPECT_TRUE(is_refused(potentia_md_set_barostat(md, POTENTIA_CELL_ANISO, pressure, held, 0.1), "needs a thermostat"));
  EXPECT_TRUE(is_refused(potentia_md_set_barostat(md, POTENTIA_CELL_FULL, nullptr, nullptr, 0.1), "iso, aniso"));
  EXPECT_TRUE(is_refused(potentia_md_set_dt(md, -1), "dt is -1"));
  EXPECT_OK(potentia_md_set_thermostat(md, 900, 0.05, 300, 6));
  EXPECT_OK(potentia_md_set_barostat(md, POTENTIA_CELL_ANISO, pressure, held, 0.03));
  EXPECT_OK(potentia_md_set_dt(md, 0.003));
  cell[1][1] *= 1.01;
  EXPECT_OK(potentia_md_set_cell(md, cell[0].data()));
  expected.set_thermostat(Langevin{900, 0.05, Ramp{300, 6}});
  expected.set_barostat(Barostat{0, CellFreedom::aniso, 0.03, AxisPressures{1e4, std::nullopt, -2e3}});
  expected.set_dt(0.003);
  expected.set_cell(exec, cell);
  advance_both();

  double memory[POTENTIA_MD_MEMORY_SIZE] = {};
  EXPECT_TRUE(is_refused(potentia_md_memory(md, nullptr), "memory is null"));
  EXPECT_OK(potentia_md_state(md, x.data(), v.data(), cell[0].data()));
  EXPECT_OK(potentia_md_memory(md, memory));
  EXPECT_OK(potentia_md_set_thermostat(md, 300, 0.05, 0, 0));
  EXPECT_OK(start(v.data(), 0, memory));
  advance_both();

  EXPECT_TRUE(is_refused(potentia_md_remove_thermostat(md), "needs a thermostat"));
  EXPECT_OK(potentia_md_remove_barostat(md));
  EXPECT_OK(potentia_md_remove_thermostat(md));
  expected.set_barostat({}), expected.set_thermostat({});
  advance_both();
  EXPECT_OK(potentia_md_results(md, forces.data(), nullptr, nullptr));
  EXPECT_TRUE(within(download(forces), flat(expected.results(exec).forces), 1e-9));

  Structure changed = expected.state(exec);
  changed.types.assign(n, 1), changed.positions[7][0] += 0.2;
  const auto new_types = upload<TypeParam>(changed.types);
  const auto new_x = upload<TypeParam>(flat(changed.positions));
  EXPECT_OK(potentia_md_set_atoms(md, new_types.data(), new_x.data(), nullptr));
  EXPECT_NEAR(thermo_in_c(md)[2], Dynamics(exec, alloy.potential, changed, {}).advance(exec, 0).pe, 1e-9);
  memory[0] = 2;
  EXPECT_TRUE(is_refused(start(v.data(), 0, memory), "the memory is not from"));
  EXPECT_OK(potentia_destroy(md));
}

TYPED_TEST(CDrivers, ARelaxationSaysWhyItFallsShortAndGoesOn) {
  const CAlloy alloy;
  const Index n = CAlloy::n;
  const auto types = upload<TypeParam>(alloy.s.types), fixed = upload<TypeParam>(alloy.fixed);
  const auto x = upload<TypeParam>(flat(alloy.s.positions)), energies = upload<TypeParam>(Values(n));
  Mat3 cell = alloy.s.cell.vectors;
  const double pressure[3] = {1e4, 0, 0};
  const int held[3] = {0, 0, 1};
  potentia_relax* relax = nullptr;
  EXPECT_TRUE(is_refused(potentia_relax_create(&relax, nullptr, 1e-7, 0, nullptr, nullptr), "the handle is null"));
  EXPECT_TRUE(is_refused(potentia_relax_create(&relax, alloy.meam, 1e-7, 4, nullptr, nullptr), "freedom is 4"));
  EXPECT_TRUE(is_refused(potentia_relax_create(&relax, alloy.meam, 1e-7, 0, pressure, nullptr), "a fixed cell"));
  EXPECT_OK(potentia_relax_create(&relax, alloy.meam, 1e-7, POTENTIA_CELL_ANISO, pressure, held));
  EXPECT_TRUE(
      is_refused(potentia_relax_start(relax, n, nullptr, x.data(), nullptr, nullptr, nullptr), "types is null"));
  EXPECT_OK(potentia_relax_start(relax, n, types.data(), x.data(), fixed.data(), cell[0].data(), nullptr));

  int converged = -1, stalled = -1;
  Index steps = 0, builds = 0, past_table = 0;
  double energy = 0, fmax = 0, cell_fmax = 0, stress[6] = {};
  EXPECT_TRUE(is_refused(potentia_relax_converge(relax, 3), "not converged in 3 steps", POTENTIA_NOT_CONVERGED));
  EXPECT_OK(potentia_relax_report(relax, &converged, &stalled, &steps, nullptr, nullptr, nullptr, nullptr));
  EXPECT_EQ(std::tuple(converged, stalled, steps), std::tuple(0, 0, Index{3}));
  EXPECT_OK(potentia_relax_converge(relax, 1000));
  EXPECT_OK(potentia_relax_report(relax, &converged, nullptr, nullptr, &energy, &fmax, &cell_fmax, stress));
  EXPECT_EQ(converged, 1);
  EXPECT_LE(std::max(fmax, cell_fmax), 1e-7);
  EXPECT_NEAR(stress[0], -1e4, 0.01);
  EXPECT_NEAR(stress[1], 0, 0.01);

  const Kokkos::DefaultExecutionSpace exec;
  Relaxation expected(
      exec, alloy.potential, alloy.s,
      {1e-7, CellFreedom::aniso, 0, 1, ForcePrecision::double_precision, AxisPressures{1e4, 0, std::nullopt}});
  EXPECT_NEAR(energy, expected.converge(exec).energy, 1e-7);
  EXPECT_OK(potentia_relax_state(relax, x.data(), cell[0].data()));
  EXPECT_OK(potentia_relax_results(relax, nullptr, energies.data(), nullptr));
  EXPECT_OK(potentia_relax_status(relax, &builds, &past_table));
  EXPECT_EQ(cell[2], alloy.s.cell.vectors[2]);
  EXPECT_TRUE(within(download(x), flat(expected.state(exec).positions), 1e-6));
  EXPECT_TRUE(within(download(energies), expected.results(exec).energies, 1e-6));
  EXPECT_TRUE(builds > 0 && past_table == -1);
  EXPECT_OK(potentia_destroy(relax));
}

TEST(CZbl, TheOverlayActsInThePassesAndInARun) {
  const ScratchFile file("\n\n\n1 Cu\n5 2 5 1 4\n29 63.5\n0 -2 -4 -6 -8\n4 3 2 1 0\n0 0 0 0 0\n");
  const char *path = file.path().c_str(), *element = "Cu";
  const Structure dimer{{}, {"Cu"}, {0, 0}, {{0, 0, 0}, {0.8, 0, 0}}, {}, {}};
  EamPotential potential = read_eam({path}, {}, {});
  add_zbl(potential, 1, 2);
  const Kokkos::DefaultExecutionSpace exec;
  const double expected = Dynamics(exec, potential, dimer, {}).advance(exec, 0).pe;
  EXPECT_GT(expected, 100);

  potentia_eam* eam = nullptr;
  potentia_md* md = nullptr;
  const double* const x = dimer.positions[0].data();
  double energy = 0;
  EXPECT_OK(potentia_eam_read(&eam, 1, &path, 0, 1, &element, 0, 1));
  EXPECT_TRUE(is_refused(potentia_eam_set_zbl(eam, 1, 5), "the potential's cutoff"));
  EXPECT_OK(potentia_eam_set_zbl(eam, 1, 2));
  EXPECT_OK(potentia_eam_densities(eam, 2, 2, x, dimer.types.data(), nullptr, nullptr, nullptr, nullptr));
  EXPECT_OK(potentia_eam_forces(eam, 0, nullptr, nullptr, nullptr, &energy, nullptr, nullptr));
  EXPECT_OK(potentia_md_create(&md, eam, 0.001, 1, 0));
  const int bad_types[2] = {0, 1};
  EXPECT_TRUE(is_refused(
      potentia_md_start(md, 2, bad_types, x, nullptr, 0, nullptr, nullptr, nullptr, nullptr, nullptr), "type"));
  EXPECT_OK(potentia_md_start(md, 2, dimer.types.data(), x, nullptr, 0, nullptr, nullptr, nullptr, nullptr, nullptr));
  EXPECT_TRUE(within({energy, thermo_in_c(md)[2]}, {expected, expected}, 1e-12));
  EXPECT_OK(potentia_destroy(md));
  EXPECT_OK(potentia_destroy(eam));
}

}  // namespace
}  // namespace potentia::test
