// MEAM on several ranks, against one process. It leaves forces and virials on ghosts, which go back to their owners.
#include <atomic>

#include "md/structures.hpp"
#include "mpi/shares.hpp"

namespace potentia::test {
namespace {

/// This rank's forces, energies and virials, and the totals.
Values values_of(const ForceResults& results, bool is_whole) {
  Values all(results.totals.virial.begin(), results.totals.virial.end());
  all.push_back(results.totals.energy);
  for (const auto& [values, width] :
       {std::pair{flat(results.forces), 3}, std::pair{results.energies, 1}, std::pair{flat(results.virials), 6}}) {
    const Values own = is_whole ? share_of(values, width) : values;
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

// In the smaller cells an atom has several ghosts on one rank, and on its own.
TEST(DividedMeam, MatchesOneProcess) {
  const MeamPotential potential = made_up_meam({"Cu", "Ni"});
  for (const auto& [cells, is_slab] : {std::pair{1, false}, std::pair{2, true}, std::pair{3, false}}) {
    SCOPED_TRACE(cells);
    Structure structure = alloy_with_vacancy(cells, 0.15);
    structure.cell.vectors[1][0] = 3.7;
    structure.cell.periodic[2] = !is_slab;
    const Values expected = values_of(Dynamics(Exec(), potential, structure, {}).results(Exec()), true);
    const auto evaluate = [&](ForcePrecision precision) {
      return values_of(mpi::evaluate(MPI_COMM_WORLD, Exec(), potential, share_of(structure), precision), false);
    };
    EXPECT_TRUE(within(evaluate(ForcePrecision::double_precision), expected, 1e-10));
    EXPECT_TRUE(within(evaluate(ForcePrecision::mixed), expected, 1e-5 * largest(expected)));
  }
  EXPECT_EQ(mpi::evaluate(MPI_COMM_WORLD, Exec(), potential, {}).totals.energy, 0);
}

// The rod is long enough for its bricks to have interiors.
TEST(DividedMeam, FollowsOneProcessAndRepeatsItsBits) {
  const MeamPotential potential = made_up_meam({"Cu", "Ni"});
  const Structure unit = fcc(1, 3.6, {"Cu", "Ni"});
  Structure rod{unit.cell, unit.type_names, {}, {}, {}, {}};
  rod.cell.vectors[0][0] *= 12;
  for (int i = 0; i < 48; ++i) {
    rod.types.push_back(i % 3 == 0 ? 1 : 0);
    rod.positions.push_back(unit.positions[i % 4]);
    rod.positions.back()[0] += 3.6 * std::floor(i / 4.0);
  }
  const DynamicsOptions options{0.002, 0.2, ForcePrecision::double_precision, 2000, Langevin{2000}, 9, Barostat{1e4}};
  Dynamics alone(Exec(), potential, rod, options);
  alone.advance(Exec(), 12);
  std::vector<Values> ends;
  for (int rerun = 0; rerun < 2; ++rerun) {
    mpi::Dynamics divided(MPI_COMM_WORLD, Exec(), potential, share_of(rod), options);
    divided.advance(Exec(), 12);
    EXPECT_GT(divided.list_builds(), 2);
    EXPECT_LT(divided.list_builds(), 12);
    EXPECT_TRUE(within(motion_of(divided.state(Exec())), motion_of(share_of(alone.state(Exec()))), 1e-10));
    ends.push_back(values_of(divided.results(Exec()), false));
  }
  EXPECT_EQ(ends[0], ends[1]);
  EXPECT_TRUE(within(ends[0], values_of(alone.results(Exec()), true), 1e-8));
}

TEST(DividedMeam, ASteadyStepAllocatesNothing) {
  mpi::Dynamics run(MPI_COMM_WORLD, Exec(), made_up_meam(), share_of(fcc(2, 3.6)), {0.001, 1, {}, 300});
  run.advance(Exec(), 2);
  static std::atomic<std::uint64_t> bytes = 0;
  Kokkos::Tools::Experimental::set_allocate_data_callback(
      [](Kokkos::Tools::SpaceHandle, const char*, const void*, std::uint64_t size) { bytes += size; });
  run.advance(Exec(), 2);
  Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
  EXPECT_EQ(bytes, 0U);
}

TEST(DividedMeam, TheMinimiserFindsTheReferenceCrystal) {
  Structure crystal = fcc(1, 3.7);
  rattle(crystal, 0.05, 1);
  mpi::Relaxation run(MPI_COMM_WORLD, Exec(), made_up_meam(), share_of(crystal), {1e-5, CellFreedom::iso});
  EXPECT_NEAR(run.converge(Exec()).energy, 4 * -3.5, 1e-8);
}

TEST(DividedMeam, AnErrorOnOneRankIsThrownOnAll) {
  MeamPotential potential = made_up_meam();
  Structure crystal = fcc(2, 3.6);
  crystal.positions[20] = crystal.positions[9];
  const auto evaluate = [&] { mpi::evaluate(MPI_COMM_WORLD, Exec(), potential, share_of(crystal)); };
  EXPECT_TRUE(refuses(evaluate, "atom 9 lies at the same place"));
  potential.screening.at({0, 0, 0}).c_min += 0.01 * rank();
  if (ranks() > 1) {
    EXPECT_TRUE(refuses(evaluate, "differ in the potential"));
  }
}

}  // namespace
}  // namespace potentia::test
