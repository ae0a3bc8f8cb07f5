// Leapfrog on ranks, against one process.
#include "mpi/shares.hpp"
#include "nbody/runs.hpp"

#include <potentia/mpi/communicator.hpp>

namespace potentia::test {

struct GrowingLift {
  KOKKOS_FUNCTION FieldValue operator()(double time, const double* x, const double* /*v*/) const {
    return {-time * x[2], {0, 0, time}};
  }
};

namespace {

/// The particles from `first` up to `end`, with their part of the memory.
NBodyState part_of(const NBodyState& all, std::size_t first, std::size_t end) {
  const auto cut = [&](const auto& values) {
    const std::size_t width = values.size() / all.mass.size();
    return std::decay_t<decltype(values)>(values.begin() + first * width, values.begin() + end * width);
  };
  return {cut(all.mass),      cut(all.position), cut(all.velocity),
          cut(all.softening), all.time,          {all.memory.fingerprint, all.memory.run, cut(all.memory.particles)}};
}

NBodyState own_part(const NBodyState& all) {
  return part_of(all, first_of(all.mass.size(), rank()), first_of(all.mass.size(), rank() + 1));
}

NBodyState joined_parts(const NBodyState& own, MPI_Comm given = MPI_COMM_WORLD) {
  detail::mpi::Communicator comm(given);
  return {comm.from_all_ranks(own.mass),
          comm.from_all_ranks(own.position),
          comm.from_all_ranks(own.velocity),
          comm.from_all_ranks(own.softening),
          own.time,
          {own.memory.fingerprint, own.memory.run, comm.from_all_ranks(own.memory.particles)}};
}

NBodyState varied_cluster(std::size_t n) {
  NBodyState start = at_start(plummer(n));
  for (std::size_t i = 0; i < n; ++i) {
    if (i % 7 == 0) start.mass[i] = 0;
    start.softening.push_back(0.02 + 0.01 * static_cast<double>(i % 3));
  }
  start.time = 0.5;
  return start;
}

void expect_near(const NBodyState& found, const NBodyState& expected, double tolerance) {
  ASSERT_EQ(found.mass, expected.mass);
  EXPECT_EQ(found.softening, expected.softening);
  EXPECT_EQ(found.time, expected.time);
  EXPECT_EQ(found.memory.run, expected.memory.run);
  EXPECT_LE(largest_distance(found.position, expected.position), tolerance);
  EXPECT_LE(largest_distance(found.velocity, expected.velocity), tolerance);
  EXPECT_TRUE(within(found.memory.particles, expected.memory.particles, tolerance,
                     Values(expected.memory.particles.size(), 1)));
}

void expect_near(const NBodyTotals& found, const NBodyTotals& expected, double tolerance) {
  EXPECT_NEAR(found.kinetic, expected.kinetic, tolerance);
  EXPECT_NEAR(found.potential, expected.potential, tolerance);
  EXPECT_NEAR(found.external, expected.external, tolerance);
  EXPECT_LE(distance(found.momentum, expected.momentum), tolerance);
  EXPECT_LE(distance(found.angular_momentum, expected.angular_momentum), tolerance);
}

TEST(DividedLeapfrog, MatchesOneProcess) {
  const NBodyState start = varied_cluster(100);
  NBodyOptions options = by_leapfrog(0.01, {1.5});
  options.external = {ExternalPotential::hernquist(1, 1)};
  NBody<Exec> alone(Exec(), start, options, GrowingLift());
  mpi::NBody<Exec> divided(MPI_COMM_WORLD, Exec(), own_part(start), options, GrowingLift());
  for (const double time : {0.5, 0.53, 0.5567}) {
    alone.advance_to(Exec(), time), divided.advance_to(Exec(), time);
    const NBodyState state = divided.state(Exec());
    expect_near(state, own_part(alone.state(Exec())), 1e-13);
    expect_near(divided.totals(Exec()), alone.totals(Exec()), 1e-13);
    EXPECT_EQ(divided.counts().particle_steps, alone.counts().particle_steps);
    const auto x = poisoned<Exec>(state.mass.size(), 3), v = poisoned<Exec>(state.mass.size(), 3);
    divided.copy_state(Exec(), x, v);
    EXPECT_EQ(download(x), download(upload<Exec>(state.position)));
    EXPECT_EQ(download(v), download(upload<Exec>(state.velocity)));
  }
}

TEST(DividedLeapfrog, TheManualsRunTurnsACircularBinary) {
  const Exec exec;
  const double rate = std::pow(1 + 0.01 * 0.01, -0.75);  // of two softened stars, one unit apart
  const NBodyState binary{{0.5, 0.5}, {{0.5, 0, 0}, {-0.5, 0, 0}}, {{0, rate / 2, 0}, {0, -rate / 2, 0}}};
  NBodyState share = own_part(binary);

  potentia::NBodyOptions options;
  options.integrator = potentia::NBodyIntegrator::leapfrog, options.dt = 0.01;
  options.gravity.method = potentia::GravityMethod::fmm, options.gravity.softening = 0.01;
  potentia::mpi::NBody run(MPI_COMM_WORLD, exec, share, options);
  run.advance_to(exec, 0.1);
  const double energy = run.totals(exec).energy();  // of the whole system
  share = run.state(exec);                          // the same particles, in the same order

  EXPECT_NEAR(energy, rate * rate / 8 - 0.25 / std::hypot(1, 0.01), 1e-9);
  EXPECT_LE(distance(joined_parts(share).position[0], {std::cos(0.1 * rate) / 2, std::sin(0.1 * rate) / 2, 0}), 2e-6);
}

TEST(DividedLeapfrog, TakesViewsAndSofteningsFromSomeRanksOnly) {
  const Cluster cluster = plummer(60);
  NBodyState start = at_start(cluster);
  start.softening.assign(first_of(60, ranks() - 1), 0.1);
  start.softening.resize(60, 0.03);
  const bool is_last = rank() + 1 == ranks();
  const OnDevice<Exec> own(share_of(cluster), share_of(start.softening));
  NBody<Exec>::Particles particles{own.mass, own.position, own.velocity};
  if (is_last) particles.softening = own.softening;
  if (own.mass.size() == 0) particles = {};
  mpi::NBody<Exec> run(MPI_COMM_WORLD, Exec(), particles, by_leapfrog(0.01, {1, 0.1}));
  run.advance_to(Exec(), 0.02);
  const NBodyState expected = own_part(evolved<Exec>(start, by_leapfrog(0.01), 0.02));
  EXPECT_LE(largest_distance(run.state(Exec()).velocity, expected.velocity), 1e-13);
}

/// A state goes from one process to all ranks, then to each half of them, and back to one process.
void check_continuing(const NBodyState& start, const NBodyOptions& options, double tolerance) {
  const double dt = options.dt;
  NBodyState stored = evolved<Exec>(start, options, start.time + 0.3 * dt);
  const auto go_on = [&](MPI_Comm comm, const NBodyState& share, double steps) {
    mpi::NBody<Exec> run(comm, Exec(), share, options);
    EXPECT_TRUE(run.is_continued());
    run.advance_to(Exec(), start.time + steps * dt);
    return joined_parts(run.state(Exec()), comm);
  };
  stored = go_on(MPI_COMM_WORLD, own_part(stored), 1.6);

  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank() % 2, rank(), &half);
  const std::size_t n = start.mass.size(), parts = (ranks() + 1 - rank() % 2) / 2, own = rank() / 2;
  stored = go_on(half, part_of(stored, n * own / parts, n * (own + 1) / parts), 2);
  MPI_Comm_free(&half);

  NBody<Exec> alone(Exec(), stored, options);
  EXPECT_TRUE(alone.is_continued());
  EXPECT_EQ(alone.counts().blocks, 2);
  expect_near(stored, evolved<Exec>(start, options, stored.time), tolerance);
}

TEST(DividedLeapfrog, ContinuesOnAnotherNumberOfRanks) {
  check_continuing(varied_cluster(100), by_leapfrog(0.01), 1e-13);
}

TEST(DividedLeapfrog, TakesAStateFromOneRankAndIgnoresAnEditedOne) {
  const NBodyOptions options = by_leapfrog(0.01);
  NBodyState stored = evolved<Exec>(varied_cluster(50), options, 0.5123);
  mpi::NBody<Exec> run(MPI_COMM_WORLD, Exec(), rank() + 1 == ranks() ? stored : NBodyState(), options);
  EXPECT_TRUE(run.is_continued());
  EXPECT_EQ(run.time(), 0.5123);
  stored.velocity[49][2] += 1e-12;
  EXPECT_FALSE(mpi::NBody<Exec>(MPI_COMM_WORLD, Exec(), own_part(stored), options).is_continued());
}

void check_that_output_changes_nothing(const NBodyState& start, const NBodyOptions& options) {
  mpi::NBody<Exec> plain(MPI_COMM_WORLD, Exec(), own_part(start), options);
  mpi::NBody<Exec> watched(MPI_COMM_WORLD, Exec(), own_part(start), options);
  for (const double steps : {0.0, 0.4, 1.0, 2.0}) {
    watched.advance_to(Exec(), start.time + steps * options.dt);
    watched.totals(Exec()), watched.state(Exec());
  }
  plain.advance_to(Exec(), watched.time());
  expect_near(watched.state(Exec()), plain.state(Exec()), 0);
}

TEST(DividedLeapfrog, OutputChangesNothing) {
  check_that_output_changes_nothing(varied_cluster(100), by_leapfrog(0.01));
}

TEST(DividedLeapfrog, AllRanksPauseOrThrowWhereOneDoes) {
  const NBodyState start = at_start(plummer(10));
  const NBodyOptions options = by_leapfrog(1e-4, {1, 0.1});
  mpi::NBody<Exec> run(MPI_COMM_WORLD, Exec(), own_part(start), options);
  const bool is_last = rank() + 1 == ranks();
  std::function<bool(double)> go_on;
  if (is_last) go_on = [](double) { return false; };
  EXPECT_FALSE(run.advance_to(Exec(), 1e6, go_on));
  EXPECT_TRUE(refuses([&] { run.advance_to(Exec(), 1e6, [&](double) { return is_last ? throw 1 : true; }); },
                      "an exception that is not a std::exception"));
  const std::int64_t steps = run.counts().blocks;
  EXPECT_EQ(detail::mpi::Communicator(MPI_COMM_WORLD).from_each_rank(steps), std::vector<Index>(ranks(), steps));
  EXPECT_EQ(run.time(), 1e-4 * static_cast<double>(steps));
  EXPECT_TRUE(run.advance_to(Exec(), run.time() + 1e-4));
}

TEST(DividedLeapfrog, RunsWithFewerParticlesThanRanksOrNone) {
  const NBodyState pair = kepler_orbit(0.3, 0);
  mpi::NBody<Exec> run(MPI_COMM_WORLD, Exec(), own_part(pair), by_leapfrog(0.01));
  run.advance_to(Exec(), 0.025);
  expect_near(run.state(Exec()), own_part(evolved<Exec>(pair, by_leapfrog(0.01), 0.025)), 1e-14);

  mpi::NBody<Exec> empty(MPI_COMM_WORLD, Exec(), NBodyState(), by_leapfrog(0.01));
  EXPECT_TRUE(empty.advance_to(Exec(), 0.025));
  EXPECT_EQ(empty.totals(Exec()).energy(), 0);
  EXPECT_EQ(empty.state(Exec()).time, 0.025);
}

void check_all_at_one_place(std::size_t n, const NBodyOptions& options) {
  const NBodyState start{Values(n, 1), std::vector<Vec3>(n, {1, 2, 3}), std::vector<Vec3>(n, {0, 0, 1})};
  mpi::NBody<Exec> run(MPI_COMM_WORLD, Exec(), own_part(start), options);
  run.advance_to(Exec(), options.dt);
  const NBodyState end = run.state(Exec());
  EXPECT_EQ(end.position, std::vector<Vec3>(end.mass.size(), {1, 2, 3 + options.dt}));
  EXPECT_EQ(end.velocity, own_part(start).velocity);
}

TEST(DividedLeapfrog, AllParticlesMayLieAtOnePlace) {
  check_all_at_one_place(100, by_leapfrog(0.25));
  check_all_at_one_place(100, by_leapfrog(0.25, {1, 0.1}));
}

// The multipole method moves the particles between the ranks. In these runs, its errors move none by 1e-4.
constexpr int many_particles = 5 * enough_for_a_tree<Exec> / 4;

NBodyOptions by_leapfrog_on_trees() { return by_leapfrog(0.02, by_multipoles(1e-3)); }

/// How often the particles move to other ranks during the work.
int regroupings_in(const std::function<void()>& work) {
  static int count;
  count = 0;
  Kokkos::Tools::Experimental::set_push_region_callback(
      [](const char* name) { count += std::string_view(name) == "potentia::mpi::regroup_particles" ? 1 : 0; });
  work();
  Kokkos::Tools::Experimental::set_push_region_callback(nullptr);
  return count;
}

TEST(LeapfrogOnTrees, MovesTheParticlesAndMatchesTheDirectSum) {
  const NBodyState share = own_part(varied_cluster(many_particles));
  NBodyOptions options = by_leapfrog_on_trees();
  options.external = {ExternalPotential::hernquist(1, 1)};
  mpi::NBody<Exec> run(MPI_COMM_WORLD, Exec(), share, options);
  run.advance_to(Exec(), 0.51);
  NBodyState state;
  EXPECT_EQ(regroupings_in([&] { state = run.state(Exec()); }), ranks() > 1 ? 1 : 0);
  EXPECT_TRUE(mpi::NBody<Exec>(MPI_COMM_WORLD, Exec(), state, options).is_continued());
  options.gravity.method = GravityMethod::direct;
  mpi::NBody<Exec> direct(MPI_COMM_WORLD, Exec(), share, options);
  direct.advance_to(Exec(), 0.51);
  expect_near(state, direct.state(Exec()), 1e-4);
  expect_near(run.totals(Exec()), direct.totals(Exec()), 1e-4);
}

TEST(LongSumOnRanks, LeapfrogContinuesOnOtherRanksAndOutputChangesNothing) {
  check_continuing(varied_cluster(many_particles), by_leapfrog_on_trees(), 1e-4);
  check_that_output_changes_nothing(varied_cluster(many_particles), by_leapfrog_on_trees());
}

TEST(LongSumOnRanks, LeapfrogSeldomMovesItsParticles) {
  const NBodyState share = at_start(share_of(plummer(std::int64_t{8} * many_particles)));
  mpi::NBody<Exec> run(MPI_COMM_WORLD, Exec(), share, by_leapfrog(1e-3, by_multipoles(1e-3, {1, 0.01})));
  run.advance_to(Exec(), 4e-3);
  const int moves = regroupings_in([&] { run.advance_to(Exec(), 16e-3); });
  EXPECT_LE(moves, 4);
}

TEST(LeapfrogOnTrees, AllParticlesMayLieAtOnePlace) { check_all_at_one_place(many_particles, by_leapfrog_on_trees()); }

TEST(LeapfrogOnTrees, AnErrorLosesNothingAndNamesAParticleThatHasMoved) {
  NBodyState start = at_start(plummer(many_particles));
  start.velocity[17][0] = 1e308;
  mpi::NBody<Exec> run(MPI_COMM_WORLD, Exec(), rank() == 0 ? start : NBodyState(), by_leapfrog(4, by_multipoles(1e-2)));
  EXPECT_TRUE(refuses([&] { run.advance_to(Exec(), 4); }, "particle 17: its position is not finite"));
  expect_near(joined_parts(run.state(Exec())), NBody<Exec>(Exec(), start, by_leapfrog(4)).state(Exec()), 0);
}

TEST(DividedLeapfrog, RefusesOnAllRanksAndNamesAParticleInTheWholeSystem) {
  const auto is_refused = [](const NBodyState& share, const NBodyOptions& options, double time, const char* cause) {
    return refuses([&] { mpi::NBody<Exec>(MPI_COMM_WORLD, Exec(), share, options).advance_to(Exec(), time); }, cause);
  };
  NBodyState start = at_start(plummer(50));
  const NBodyOptions options = by_leapfrog(4);
  EXPECT_TRUE(is_refused(own_part(start), by_hermite(), 4, "Hermite runs on one process only"));
  if (ranks() > 1) {
    EXPECT_TRUE(is_refused(own_part(start), by_leapfrog(1 + rank()), 4, "the ranks differ in the options"));
    EXPECT_TRUE(is_refused(own_part(start), options, 4 + rank(), "the ranks differ in the time"));
    NBodyState late = start;
    late.time = rank();
    EXPECT_TRUE(is_refused(late, options, 20, "the ranks differ in the state's time"));
    const NBodyState stored = evolved<Exec>(start, options, 1);
    NBodyState badly_cut = own_part(stored);
    badly_cut.memory.particles = rank() == 1 ? stored.memory.particles : Values();
    EXPECT_TRUE(is_refused(badly_cut, options, 4, "values in memory.particles, expected 6 for each"));
  }
  start.velocity[49][0] = 1e308;
  EXPECT_TRUE(is_refused(own_part(start), options, 4, "particle 49: its position is not finite"));
  start.mass[49] = -1;
  EXPECT_TRUE(is_refused(own_part(start), options, 4, "particle 49: its mass is negative"));
}

}  // namespace
}  // namespace potentia::test
