#include <potentia/mpi/transfer.hpp>

#include <random>

#include "eam/evaluate.hpp"
#include "mpi/shares.hpp"

namespace potentia::test {
namespace {

void check_divided(const EamPotential& potential, const Structure& structure, const EamResults& expected) {
  for (const EamPrecision precision : {full, EamPrecision::mixed}) {
    const auto found = mpi::evaluate_eam(MPI_COMM_WORLD, Exec(), potential, share_of(structure), precision);
    // The other ranks' rows are filled in, so that the tolerances are those of the whole arrays.
    const auto whole = [&](Values all, const Values& own, std::size_t width) {
      EXPECT_EQ(own.size(), share_of(all, width).size());
      std::copy(own.begin(), own.end(), all.begin() + first_of(structure.positions.size(), rank()) * width);
      return all;
    };
    check_results({whole(expected.forces, flat(found.forces), 3),
                   whole(expected.energies, found.energies, 1),
                   whole(expected.virials, flat(found.virials), 6),
                   {found.totals.energy},
                   Values(found.totals.virial.begin(), found.totals.virial.end())},
                  expected, precision);
  }
}

Values thermo_values(const Thermo& row) { return {static_cast<double>(row.step), row.pe, row.ke, row.temp, row.press}; }

TEST(DividedEam, MatchesLammps) {
  POTENTIA_NEEDS_REFERENCE();
  for_each_case("eam", [](const Case& c) {
    check_divided(c.potential(), read_structure(c.path("structure.extxyz")),
                  {c.numbers("/forces"), c.numbers("/energies"), c.numbers("/virials"), c.numbers("/energy"),
                   c.numbers("/virial")});
  });
}

TEST(DividedEam, MatchesOneProcessInRandomCells) {
  const EamPotential plain = TightBinding().tabulate({"Cu", "Ni"}), angular = with_angular_terms(plain);
  std::mt19937 random(5);
  for (int trial = 0; trial < 32; ++trial) {
    SCOPED_TRACE(trial);
    // From cells far thinner than the cutoff to ones with an interior; sheared, open, left-handed or mostly vacuum.
    const int cells = std::array{1, 2, 3, 8}[trial / 8];
    Structure structure = fcc(cells, 3.7, {"Cu", "Ni"});
    rattle(structure, 0.15, trial);
    Mat3& cell = structure.cell.vectors;
    cell[1][0] = 3.7 * (random() % 3), cell[2][1] = -3.7 * (random() % 2);
    if (random() % 3 == 0) cell[2][2] *= 6;
    if (random() % 2 == 0) cell[0] = detail::scaled(cell[0], -1);
    for (int c = 0; c < 3; ++c) {
      structure.cell.periodic[c] = (trial >> c & 1) == 0;
      for (Vec3& x : structure.positions)
        if (structure.cell.periodic[c]) x = detail::combine({1, random() % 5 - 2.0, 0}, {x, cell[c], {}});
    }
    check_divided(plain, structure, Evaluator<Exec>(plain, structure, full)());
    if (trial % 3 == 0) check_divided(angular, structure, Evaluator<Exec>(angular, structure, full)());
  }
  check_divided(plain, {}, {{}, {}, {}, {0}, Values(6)});
}

TEST(DividedEam, AnErrorOnOneRankIsThrownOnAllAndNamesTheAtom) {
  const EamPotential potential = TightBinding().tabulate();
  const auto refuses_with = [&](const std::function<void(Structure&)>& change, const std::string& part) {
    Structure structure = fcc(4, 3.6);
    change(structure);
    return refuses([&] { mpi::evaluate_eam(MPI_COMM_WORLD, Exec(), potential, share_of(structure)); }, part);
  };
  EXPECT_TRUE(
      refuses_with([](Structure& s) { s.positions[251] = s.positions[250]; }, "atom 250 lies at the same place"));
  EXPECT_TRUE(refuses_with([](Structure& s) { s.positions[200][1] = NAN; }, "position of atom 200 is not finite"));
  EXPECT_TRUE(refuses_with([](Structure& s) { s.types[255] = 1; }, "type of atom 255"));
  EXPECT_TRUE(refuses_with([](Structure& s) { s.cell.vectors[0][0] = 1e-9; }, "too thin"));
  EXPECT_TRUE(refuses_with(
      [](Structure& s) {
        s.cell.vectors = {{{0.5, 0, 0}, {0, 0.5, 0}, {0, 0, 0.5}}};
      },
      "too many atoms"));
  if (ranks() > 1) {
    EXPECT_TRUE(refuses_with([](Structure& s) { s.cell.vectors[0][0] += rank(); }, "the ranks differ in the cell"));
    EamPotential own = potential;
    own.elements[0].embedding[3] += rank();
    EXPECT_TRUE(refuses([&] { mpi::evaluate_eam(MPI_COMM_WORLD, Exec(), own, {}); }, "differ in the potential"));
  }
  EXPECT_TRUE(refuses([&] { mpi::evaluate_eam(MPI_COMM_NULL, Exec(), potential, {}); }, "MPI_COMM_NULL"));
}

TEST(DividedDynamics, FollowsLammps) {
  POTENTIA_NEEDS_REFERENCE();
  const Case c("eam", "md", "thermo.json");
  mpi::Dynamics run(MPI_COMM_WORLD, Exec(), c.potential(), share_of(read_structure(c.path("start.data"))),
                    {c.number("/dt")});
  for (int row = 0; row <= 10; ++row) {
    Values expected;
    for (const char* key : {"step", "pe", "ke", "temp", "press"})
      expected.push_back(c.number(detail::concatenate("/thermo/", row, "/", key)));
    EXPECT_TRUE(within(thermo_values(run.advance(Exec(), row == 0 ? 0 : 10)), expected, 1e-9, expected));
  }
}

TEST(DividedDynamics, FollowsOneProcessWithItsRandomNumbers) {
  const EamPotential potential = TightBinding().tabulate({"Cu", "Ni"});
  Structure start = fcc(8, 3.65, {"Cu", "Ni"});
  start.cell.vectors[2][0] = 3.65;
  const DynamicsOptions options{0.004, 0.5, full, 2500, Langevin{2000, 0.2}, 9};
  Dynamics<Exec> alone(Exec(), potential, start, options);
  mpi::Dynamics divided(MPI_COMM_WORLD, Exec(), potential, share_of(start), options);
  for (const int steps : {0, 1, 24}) {
    const Values expected = thermo_values(alone.advance(Exec(), steps));
    EXPECT_TRUE(within(thermo_values(divided.advance(Exec(), steps)), expected, 1e-10, row_maxima(expected, 1)));
    const Structure found = divided.state(Exec()), wanted = share_of(alone.state(Exec()));
    EXPECT_EQ(found.types, wanted.types);
    EXPECT_TRUE(within(flat(found.positions), flat(wanted.positions), 1e-10));
    EXPECT_TRUE(within(flat(found.velocities), flat(wanted.velocities), 1e-9));
  }
  EXPECT_EQ(divided.list_builds(), alone.list_builds());
  EXPECT_GT(divided.list_builds(), 3);
}

TEST(DividedDynamics, MassesAndFixedAtomsTravelAlongInASkewedCell) {
  const EamPotential potential = with_angular_terms(TightBinding().tabulate({"Cu", "Ni"}));
  Structure upright = fcc(4, 3.7, {"Cu", "Ni"});
  rattle(upright, 0.1, 1);
  for (int i = 0; i < 256; ++i) {
    upright.masses.push_back(20 + i % 7 + (i < 200 ? 0 : 40));
    upright.fixed.push_back({i % 5 == 0, i % 10 == 0, false});
  }
  Structure skewed = upright;
  skewed.cell.vectors[1][0] = 90 * 14.8, skewed.cell.vectors[2][1] = -70 * 14.8;
  const DynamicsOptions options{0.002, 0.3, full, 3000, Langevin{3000, 0.1}};
  Dynamics<Exec> alone(Exec(), potential, upright, options);
  mpi::Dynamics divided(MPI_COMM_WORLD, Exec(), potential, share_of(skewed), options);
  const Values expected = thermo_values(alone.advance(Exec(), 40));
  EXPECT_TRUE(within(thermo_values(divided.advance(Exec(), 40)), expected, 1e-8, row_maxima(expected, 1)));
  const Structure found = divided.state(Exec()), own = share_of(upright);
  EXPECT_TRUE(within(flat(found.positions), flat(share_of(alone.state(Exec())).positions), 1e-8));
  EXPECT_EQ(std::tie(found.masses, found.fixed, found.types), std::tie(own.masses, own.fixed, own.types));
  for (std::size_t i = 0; i < own.fixed.size(); ++i)
    EXPECT_EQ(found.positions[i][0] == own.positions[i][0], own.fixed[i][0]);
}

TEST(DividedDynamics, AFindingKeepsItsAtomWhenAtomsChangeRank) {
  EamPotential potential = TightBinding().tabulate();
  potential.rho_max = 1e-6;  // so any neighbour takes an atom past the table
  for (std::vector<double>* table : {&potential.elements[0].embedding, &potential.elements[0].pair[0]})
    table->assign(table->size(), 0);
  // Atoms 3 and 4 meet and part, and then all four leave the brick that they started in.
  Structure start{{}, {"Cu"}, std::vector<int>(5), {{150, 0, 0}, {0, 40, 0}, {0, -40, 0}, {0, -5, 0}, {1, 5, 0}},
                  {}, {}};
  start.velocities = {{250, 0, 0}, {250, 0, 0}, {250, 0, 0}, {250, 30, 0}, {250, -30, 0}};
  mpi::Dynamics run(MPI_COMM_WORLD, Exec(), potential, share_of(start), {0.002});
  EXPECT_FALSE(run.status().atom_past_table);
  run.advance(Exec(), 300);
  EXPECT_EQ(run.status().atom_past_table, 3);
}

TEST(Transfers, GetRoomBeyondWhatWasReserved) {
  detail::mpi::Communicator comm(MPI_COMM_WORLD);
  detail::mpi::Transfer<Exec> staged(comm, false);
  staged.reserve(Exec(), 8, 8);
  constexpr Index count = 100000;
  const int next = (rank() + 1) % ranks(), previous = (rank() + ranks() - 1) % ranks();
  const auto from = upload<Exec>(Values(count, rank())), to = upload<Exec>(Values(count, -1));
  staged.start(Exec(), {{{next, 0, count}}, {{previous, 0, count}}}, from.data(), to.data());
  staged.finish(Exec());
  EXPECT_EQ(download(to), Values(count, previous));
}

TEST(DividedDynamics, AHotLiquidKeepsEveryAtom) {
  const EamPotential potential = TightBinding().tabulate({"Cu", "Ni"});
  const Structure start = fcc(4, 3.9, {"Cu", "Ni"});
  mpi::Dynamics run(MPI_COMM_WORLD, Exec(), potential, share_of(start), {0.003, 1, full, 8000});
  const Thermo first = run.advance(Exec(), 0), last = run.advance(Exec(), 2000);
  EXPECT_NEAR(last.pe + last.ke, first.pe + first.ke, 256 * 2e-3);
  const Structure end = run.state(Exec()), own = share_of(start);
  EXPECT_EQ(end.types, own.types);
  double square = 0;
  for (std::size_t i = 0; i < own.positions.size(); ++i)
    square += std::pow(detail::norm(detail::combine({1, -1, 0}, {end.positions[i], own.positions[i], {}})), 2);
  MPI_Allreduce(MPI_IN_PLACE, &square, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_GT(std::sqrt(square / 256), 15.6 / 4);  // so many atoms have changed rank
  EXPECT_NEAR(mpi::evaluate_eam(MPI_COMM_WORLD, Exec(), potential, end).totals.energy, last.pe, 1e-9);
}

TEST(DividedDynamics, StopsOnAllRanksWithTheStepAndAtomOfABlowUp) {
  const Structure collision{
      {}, {"Cu"}, {0, 0, 0}, {{-50, 0, 0}, {0, 0, 0}, {6.1, 0, 0}}, {{0, 0, 0}, {0, 0, 0}, {-300, 0, 0}}, {}};
  mpi::Dynamics run(MPI_COMM_WORLD, Exec(), TightBinding().tabulate(), share_of(collision), {0.01});
  if (ranks() > 1) {
    EXPECT_TRUE(refuses([&] { run.advance(Exec(), rank()); }, "the ranks differ in the steps"));
  }
  EXPECT_TRUE(refuses([&] { run.advance(Exec(), 100); }, "blew up at step 3: atom 1"));
  EXPECT_TRUE(refuses([&] { run.advance(Exec(), 1); }, "has blown up"));
}

}  // namespace
}  // namespace potentia::test
