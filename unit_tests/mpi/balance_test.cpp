// Uneven systems on several ranks: the load, and the results against one process.
#include <potentia/neighbors.hpp>

#include "md/structures.hpp"
#include "mpi/shares.hpp"

namespace {
int all_to_all_calls = 0;
}

// MPI lets a program stand between its callers and its functions.
int MPI_Alltoall(const void* from, int sent, MPI_Datatype sent_type, void* to, int received, MPI_Datatype received_type,
                 MPI_Comm comm) {
  ++all_to_all_calls;
  return PMPI_Alltoall(from, sent, sent_type, to, received, received_type, comm);
}

namespace potentia::test {
namespace {

using detail::combine, detail::norm;

constexpr double copper_cell = 3.6;

/// It reaches three shells of neighbours.
EamPotential short_ranged_copper() {
  TightBinding model;
  model.fade_start = 4.5, model.cutoff = 4.9;
  return model.tabulate({"Cu"}, 200);
}

/// The sites of a perfect lattice at which `holds` is true. It sees coordinates from -1 to 1, which span that many
/// cells.
Structure carved(int cells, const std::function<bool(const Vec3&)>& holds) {
  Structure s = fcc(cells, copper_cell);
  const double half = cells * copper_cell / 2;
  std::vector<Vec3> kept;
  for (const Vec3& site : s.positions) {
    const Vec3 at = combine({1, -half, 0}, {site, {1, 1, 1}, {}});
    if (holds(detail::scaled(at, 1 / half))) kept.push_back(at);
  }
  s.positions = kept;
  s.types.resize(kept.size());
  return s;
}

/// Its centre is the cell's corner, so it straddles all faces.
Structure sphere_in_vacuum(int cells) {
  Structure s = carved(cells, [](const Vec3& x) { return norm(x) < 1; });
  for (Vec3& vector : s.cell.vectors) vector = detail::scaled(vector, 3);
  return s;
}

/// Each has a few hundred atoms for each rank.
std::map<std::string, Structure> uneven_systems() {
  const auto cells = [](double filled) { return static_cast<int>(std::cbrt(60 * ranks() / filled)) + 1; };
  std::map<std::string, Structure> all;
  all["sphere"] = all["open sphere"] = all["sphere in a sheared cell"] = sphere_in_vacuum(cells(0.52));
  all["open sphere"].cell = {};
  all["open sphere"].positions[0][1] = 1e7;  // an atom that has evaporated
  Mat3& sheared = all["sphere in a sheared cell"].cell.vectors;
  sheared[1][0] = 0.4 * sheared[0][0], sheared[2][1] = -0.3 * sheared[0][0];
  all["slab"] = carved(cells(0.25), [](const Vec3& x) { return std::abs(x[2] - 0.3) < 0.25; });
  all["wire"] = carved(cells(0.1), [](const Vec3& x) { return std::hypot(x[0], x[2]) < 0.36; });
  all["wire"].cell.periodic[0] = false;
  all["crack"] = carved(cells(0.75), [](const Vec3& x) { return std::abs(x[1]) > 0.5 - 0.5 * x[0] - 0.25; });
  all["two particles"] = carved(cells(0.08), [](const Vec3& x) {
    return norm({x[0] + 0.5, x[1] + 0.5, x[2] + 0.5}) < 0.5 || norm({x[0] - 0.6, x[1] - 0.5, x[2] - 0.4}) < 0.3;
  });
  // The gas has half of the atoms and next to none of the pairs.
  Structure& mixed = all["sphere in a gas"] = sphere_in_vacuum(cells(0.8));
  for (const Vec3& x : std::vector(mixed.positions))
    mixed.positions.push_back({2.5 * x[0], 2.5 * x[1], 2.5 * x[2] + 2 * mixed.cell.vectors[2][2] / 3});
  mixed.types.resize(mixed.positions.size());
  mixed.cell.periodic[2] = false;
  return all;
}

double over_ranks(double value, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
  return value;
}
double total_of(std::int64_t count) { return over_ranks(static_cast<double>(count), MPI_SUM); }

void expect_even(const mpi::Load& load) {
  EXPECT_NEAR(load.imbalance, over_ranks(load.work, MPI_MAX) * ranks() / over_ranks(load.work, MPI_SUM), 1e-12);
  EXPECT_LE(load.imbalance, 1.15);
}

TEST(Balance, UnevenSystemsLoadTheRanksEvenly) {
  const EamPotential potential = short_ranged_copper();
  for (const auto& [name, structure] : uneven_systems()) {
    SCOPED_TRACE(name);
    const DynamicsOptions options{0.002, 0.5};
    mpi::Dynamics divided(MPI_COMM_WORLD, Exec(), potential, share_of(structure), options);
    const mpi::Load load = divided.load();
    expect_even(load);
    EXPECT_EQ(total_of(load.atoms), structure.positions.size());

    // On the host each pair is in one list once. A device lists it at both ends.
    NeighborList<Exec> list(structure.cell, potential.cutoff, options.skin);
    list.update(Exec(), upload<Exec>(structure.positions));
    EXPECT_EQ(total_of(load.pairs), list.size() / (detail::vector_form<Exec> ? 2 : 1));

    const ForceResults found = divided.results(Exec());
    const ForceResults expected = Dynamics<Exec>(Exec(), potential, structure, options).results(Exec());
    EXPECT_TRUE(within(flat(found.forces), flat(share_of(expected.forces)), 1e-10));
    EXPECT_TRUE(within(found.energies, share_of(expected.energies), 1e-10));
  }
}

// The sphere flies through more than a brick's width, and across the cell's faces.
TEST(Balance, FollowsADriftAndRepeatsItsBits) {
  const EamPotential potential = short_ranged_copper();
  Structure start = sphere_in_vacuum(static_cast<int>(std::cbrt(100 * ranks())) + 1);
  start.velocities.assign(start.positions.size(), {350, -300, 250});
  const DynamicsOptions options{0.005, 1, {}, {}, Langevin{300, 5}, 3};
  Dynamics<Exec> alone(Exec(), potential, start, options);
  alone.advance(Exec(), 12);
  Values ends[2];
  for (Values& end : ends) {
    mpi::Dynamics divided(MPI_COMM_WORLD, Exec(), potential, share_of(start), options);
    for (int part = 0; part < 3; ++part) {
      divided.advance(Exec(), 4);
      expect_even(divided.load());
    }
    EXPECT_EQ(divided.load().rebalances > 3, ranks() > 1);
    end = motion_of(divided.state(Exec()));
  }
  EXPECT_EQ(ends[0], ends[1]);
  EXPECT_TRUE(within(ends[0], motion_of(share_of(alone.state(Exec()))), 1e-9));
}

TEST(Balance, ACrystalKeepsItsBricksAndTalksOnlyToNeighbours) {
  Structure rod = fcc(4, copper_cell);
  const std::vector<Vec3> block = share_of(rod.positions);
  rod.positions.clear();
  for (int copy = 0; copy < ranks(); ++copy)
    for (const Vec3& x : block) rod.positions.push_back({x[0], x[1] + copy * 4 * copper_cell, x[2]});
  rod.types.resize(rod.positions.size());
  rod.cell.vectors[1][1] *= ranks();
  mpi::Dynamics run(MPI_COMM_WORLD, Exec(), short_ranged_copper(), rod, {0.005, 0.1, {}, 300});
  // The bricks are cubes. A lattice plane has 32 atoms, and at most three planes are in range of a face.
  const int faces = ranks() == 1 ? 0 : detail::vector_form<Exec> ? 1 : 2;
  EXPECT_NEAR(run.load().atoms, 256, 2);
  EXPECT_LE(run.load().ghosts, faces * 3 * 32);
  const int before = all_to_all_calls;
  run.advance(Exec(), 12);
  EXPECT_GT(run.list_builds(), 3);
  EXPECT_EQ(run.load().rebalances, 0);
  EXPECT_EQ(all_to_all_calls, before);
  EXPECT_GT(before, 0);
}

TEST(Balance, FewerAtomsThanRanksAndAllAtOnePlace) {
  const EamPotential potential = short_ranged_copper();
  for (const bool is_periodic : {false, true})
    for (const int atoms : {1, 2}) {
      Structure few = fcc(1, copper_cell);
      few.positions.resize(atoms), few.types.resize(atoms);
      few.velocities.assign(atoms, {100, 50, 0});
      few.cell.periodic.fill(is_periodic);
      Dynamics<Exec> alone(Exec(), potential, few, {0.005});
      mpi::Dynamics divided(MPI_COMM_WORLD, Exec(), potential, share_of(few), {0.005});
      EXPECT_NEAR(divided.advance(Exec(), 10).pe, alone.advance(Exec(), 10).pe, 1e-10);
      EXPECT_TRUE(within(motion_of(divided.state(Exec())), motion_of(share_of(alone.state(Exec()))), 1e-10));
    }
  Structure heap = fcc(3, copper_cell);
  heap.positions.assign(heap.positions.size(), {1, 2, 3});
  const auto start = [&] { mpi::Dynamics(MPI_COMM_WORLD, Exec(), potential, share_of(heap), {}); };
  EXPECT_TRUE(refuses(start, "lies at the same place"));
}

/// Has the last rank fail at each launch in turn, within the first steps of a run. Returns the number of launches.
template <class Start>
int fail_at_each_launch(const Start& start) {
  namespace tools = Kokkos::Tools::Experimental;
  static int launches_left = 0;
  const auto watch = [](Kokkos::Tools::beginFunction hook) {
    tools::set_begin_parallel_for_callback(hook);
    tools::set_begin_parallel_reduce_callback(hook);
    tools::set_begin_parallel_scan_callback(hook);
  };
  int faults = 0;
  for (bool has_failed = true; has_failed; faults += has_failed ? 1 : 0) {
    auto run = start();
    launches_left = rank() == ranks() - 1 ? faults : INT32_MAX;
    watch([](const char*, std::uint32_t, std::uint64_t*) {
      if (launches_left-- == 0) throw std::runtime_error("a made-up fault");
    });
    std::string message;
    try {
      run.advance(Exec(), 2);
    } catch (const Error& error) {
      message = error.what();
    }
    watch(nullptr);
    has_failed = over_ranks(launches_left, MPI_MIN) < 0;
    EXPECT_EQ(message.find("a made-up fault") != std::string::npos, has_failed) << faults << ": " << message;
  }
  return faults;
}

// The second step of MD rebuilds the list, and cuts new bricks.
TEST(Balance, AFaultAtAnyLaunchEndsAllRanks) {
  const EamPotential potential = short_ranged_copper();
  Structure share = share_of(sphere_in_vacuum(3));
  share.velocities.assign(share.positions.size(), {200, 200, 200});
  EXPECT_GT(fail_at_each_launch([&] {
              return mpi::Dynamics(MPI_COMM_WORLD, Exec(), potential, share, {0.005, 4});
            }),
            20);
  EXPECT_GT(fail_at_each_launch([&] { return mpi::Relaxation(MPI_COMM_WORLD, Exec(), potential, share); }), 10);
}

}  // namespace
}  // namespace potentia::test
