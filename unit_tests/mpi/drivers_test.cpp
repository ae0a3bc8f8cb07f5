// The barostat and the minimiser on several ranks, against one process.
#include "eam/evaluate.hpp"
#include "md/own_fields.hpp"
#include "md/structures.hpp"
#include "mpi/shares.hpp"

namespace potentia::test {
namespace {

/// Skewed, with atoms outside the cell. A slab also has fixed atoms.
Structure awkward_alloy(bool is_slab) {
  Structure s = alloy_with_vacancy(4, 0.15);
  s.cell.vectors[1][0] = 2 * 14.8 + 3.7;
  s.cell.periodic[2] = !is_slab;
  for (int i = 0; i < 255; ++i) {
    s.positions[i][0] += 14.8 * (i % 3 - 1);
    if (is_slab) s.fixed.push_back({false, false, s.positions[i][2] < 1});
  }
  return s;
}

TEST(DividedDrivers, TheBarostatFollowsOneProcess) {
  const EamPotential plain = TightBinding().tabulate({"Cu", "Ni"}), angular = with_angular_terms(plain);
  for (const bool is_slab : {false, true}) {
    const EamPotential& potential = is_slab ? plain : angular;
    const Structure start = awkward_alloy(is_slab);
    const Barostat barostat{is_slab ? 3e4 : 6e5, is_slab ? CellFreedom::aniso : CellFreedom::iso, 0.03};
    const DynamicsOptions options{0.002, 0.4, full, 2000, Langevin{2000, 0.1, Ramp{900, 40}}, 9, barostat, true};
    Dynamics<Exec> alone(Exec(), potential, start, options);
    mpi::Dynamics divided(MPI_COMM_WORLD, Exec(), potential, share_of(start), options);
    for (const int steps : {1, 30, 9}) {
      const Thermo expected = alone.advance(Exec(), steps), found = divided.advance(Exec(), steps);
      const Values row{expected.pe, expected.ke, expected.temp, expected.volume};
      const Values stress(expected.stress.begin(), expected.stress.end());
      EXPECT_TRUE(within({found.pe, found.ke, found.temp, found.volume}, row, 1e-11, row_maxima(row, 1)));
      EXPECT_TRUE(within({found.stress.begin(), found.stress.end()}, stress, 1e-11, row_maxima(stress, 6)));
      EXPECT_TRUE(within(motion_of(divided.state(Exec())), motion_of(share_of(alone.state(Exec()))), 1e-10));
      const Mat3 sheared = strained(alone.state(Exec()), {{{1.02, 0, 0}, {0.02, 1, 0}, {0, 0, 1}}}).cell.vectors;
      alone.set_cell(Exec(), sheared), divided.set_cell(Exec(), sheared);
      EXPECT_TRUE(within(flat(divided.results(Exec()).forces), flat(share_of(alone.results(Exec()).forces)), 1e-8));
    }
    EXPECT_EQ(divided.list_builds(), alone.list_builds());
    EXPECT_GT(divided.list_builds(), 3);
  }
}

// The thin skin makes the atoms change rank while they carry a history.
TEST(DividedDrivers, TheMinimiserFollowsOneProcess) {
  const EamPotential plain = TightBinding().tabulate({"Cu", "Ni"}), angular = with_angular_terms(plain);
  for (const bool is_slab : {false, true}) {
    const EamPotential& potential = is_slab ? plain : angular;
    const Structure start = awkward_alloy(is_slab);
    const RelaxOptions options{1e-7, CellFreedom::full, 1e4, 0.05};
    Relaxation<Exec> alone(Exec(), potential, start, options);
    mpi::Relaxation divided(MPI_COMM_WORLD, Exec(), potential, share_of(start), options);
    EXPECT_NEAR(divided.advance(Exec(), 15).energy, alone.advance(Exec(), 15).energy, 1e-5);
    EXPECT_TRUE(within(motion_of(divided.state(Exec())), motion_of(share_of(alone.state(Exec()))), 1e-6));
    EXPECT_GT(divided.list_builds(), 5);
    EXPECT_NEAR(divided.converge(Exec()).energy, alone.converge(Exec()).energy, 1e-7);
  }
}

TEST(DividedDrivers, RefuseViewsAndOwnForces) {
  const Structure share = share_of(fcc(2, 3.6));
  mpi::Dynamics run(MPI_COMM_WORLD, Exec(), TightBinding().tabulate(), share, {});
  const auto rows = upload<Exec>(share.positions);
  Trap<Exec> trap;
  EXPECT_TRUE(refuses([&] { run.set_atoms(Exec(), {rows}); }, "mpi::Dynamics::set_atoms: atoms move between"));
  EXPECT_TRUE(refuses([&] { run.copy_state(Exec(), {rows}); }, "only for a run on one process"));
  EXPECT_TRUE(refuses([&] { run.copy_results(Exec(), {rows}); }, "only for a run on one process"));
  EXPECT_TRUE(refuses([&] { run.add_force(trap); }, "only for a run on one process"));
  EXPECT_EQ(run.advance(Exec(), 2).step, 2);
}

TEST(DividedDrivers, RanksMustSteerAlike) {
  if (ranks() == 1) GTEST_SKIP() << "one rank always agrees with itself";
  const EamPotential potential = TightBinding().tabulate();
  const Structure share = share_of(fcc(2, 3.6));
  mpi::Dynamics run(MPI_COMM_WORLD, Exec(), potential, share, {0.001, 1, full, {}, Langevin{300}});
  EXPECT_TRUE(refuses([&] { run.set_barostat(Barostat{1.0 * rank()}); }, "the ranks differ in the options"));
  EXPECT_TRUE(refuses([&] { run.set_dt(1.0 + rank()); }, "the ranks differ in the options"));
  EXPECT_TRUE(
      refuses([&] { run.set_cell(Exec(), fcc(2, 3.6 + rank()).cell.vectors); }, "the ranks differ in the cell"));
  EXPECT_EQ(run.advance(Exec(), 2).time, 0.002);
  EXPECT_TRUE(refuses([&] { mpi::Relaxation(MPI_COMM_WORLD, Exec(), potential, share, {1.0 + rank()}); },
                      "differ in the options"));
}

}  // namespace
}  // namespace potentia::test
