#include <potentia/core/buffer.hpp>
#include <potentia/mpi/divided_gravity.hpp>

#include "gravity/fields.hpp"
#include "mpi/shares.hpp"

namespace potentia::test {
namespace {

constexpr int tree_size = enough_for_a_tree<Exec>;

/// The fields of all shares, end to end.
Fields joined_fields(const Fields& own) {
  detail::mpi::Communicator comm(MPI_COMM_WORLD);
  return {comm.from_all_ranks(own.potential), comm.from_all_ranks(own.acceleration), {}};
}

Fields fields_on_ranks(mpi::Gravity<Exec>& gravity, const Cluster& cluster, int outputs = 2,
                       const Values& softening = {}) {
  const OnDevice<Exec> data(share_of(cluster), share_of(softening));
  return joined_fields(fields_from<Exec>(data.mass.size(), outputs,
                                         [&](const auto& out) { gravity.field(Exec(), data.particles(), out); }));
}

/// The second sum, of the potential alone, is divided by the work of the first.
void check_on_ranks(const Cluster& cluster, const Values& tolerances, const GravityOptions& options = {},
                    const Values& softening = {}) {
  mpi::Gravity<Exec> direct(MPI_COMM_WORLD, options);
  const Fields exact = fields_on_ranks(direct, cluster, 2, softening);
  for (const double tolerance : tolerances) {
    mpi::Gravity<Exec> gravity(MPI_COMM_WORLD, by_multipoles(tolerance, options));
    for (const int outputs : {2, 1}) {
      SCOPED_TRACE(detail::concatenate("tolerance ", tolerance, ", outputs ", outputs));
      expect_tolerance(fields_on_ranks(gravity, cluster, outputs, softening), exact, tolerance);
      EXPECT_EQ(gravity.method_used(), GravityMethod::fmm);
      EXPECT_EQ(gravity.coincident_pairs(), direct.coincident_pairs());
    }
  }
}

void check_softenings_on_ranks(const Cluster& cluster, const Values& tolerances, double length) {
  Values growing;
  for (const Vec3& x : cluster.positions) growing.push_back(length * (0.1 + std::sqrt(detail::dot(x, x))));
  for (const GravityKernel kernel : {GravityKernel::plummer, GravityKernel::spline})
    for (const Values& own : {Values{}, growing}) {
      SCOPED_TRACE(detail::concatenate("kernel ", int(kernel), ", own softenings ", own.size()));
      check_on_ranks(cluster, tolerances, with_kernel(kernel, {2, length}), own);
    }
}

TEST(LongSumOnRanks, HoldsEveryToleranceOnEveryKindOfSystem) {
  for (const std::string& name : mass_model_names()) {
    SCOPED_TRACE(name);
    check_on_ranks(mass_model(name, detail::on_host<Exec> ? 24000 : 100000, 7), {1e-2, 1e-3, 1e-4, 1e-6});
  }
}

TEST(LongSumOnRanks, HoldsItsToleranceWithSoftening) {
  for (const char* name : {"hernquist_cusp", "thin_disc", "coincident"}) {
    SCOPED_TRACE(name);
    check_softenings_on_ranks(mass_model(name, detail::on_host<Exec> ? 24000 : 100000, 8), {1e-2, 1e-5}, 0.03);
  }
}

TEST(DividedMultipoles, HoldTheirToleranceOnHardSystems) {
  for (const char* name : {"outliers", "black_hole", "coincident", "distant_clumps"}) {
    SCOPED_TRACE(name);
    check_on_ranks(mass_model(name, tree_size), {1e-3});
  }
}

TEST(DividedMultipoles, HoldTheirToleranceWithSofteningAndTracers) {
  Cluster cluster = mass_model("plummer", std::int64_t{2} * tree_size);
  // One side has no mass, and so neither have some ranks.
  for (std::size_t i = 0; i < cluster.masses.size(); ++i)
    if (cluster.positions[i][0] < 0) cluster.masses[i] = 0;
  check_softenings_on_ranks(cluster, {1e-2}, 0.1);
}

TEST(DividedMultipoles, GiveTheEnergyInAnyUnits) {
  Cluster cluster = mass_model("coincident", tree_size);
  for (double& mass : cluster.masses) mass *= 2e45;
  for (Vec3& x : cluster.positions) x = detail::scaled(x, 3e21);
  const OnDevice<Exec> data(share_of(cluster));
  mpi::Gravity<Exec> direct(MPI_COMM_WORLD, {6.674e-8}), gravity(MPI_COMM_WORLD, by_multipoles(1e-3, {6.674e-8}));
  const Fields exact = fields_on_ranks(direct, cluster);
  const double energy = direct.energy(Exec(), data.particles());
  EXPECT_NEAR(gravity.energy(Exec(), data.particles()) / energy, 1, 1e-3);
  EXPECT_EQ(gravity.coincident_pairs(), direct.coincident_pairs());
  const Fields found = fields_from<Exec>(data.mass.size(), 2, [&](const auto& out) {
    EXPECT_NEAR(gravity.energy_and_field(Exec(), data.particles(), out) / energy, 1, 1e-3);
  });
  EXPECT_EQ(gravity.method_used(), GravityMethod::fmm);
  expect_tolerance(joined_fields(found), exact, 1e-3);
}

TEST(DividedMultipoles, ShareOutParticlesThatAreAllAtOnePlace) {
  constexpr std::int64_t n = tree_size;
  const Cluster cluster{Values(n, 1.0), std::vector<Vec3>(n, {1, 2, 3}), std::vector<Vec3>(n)};
  mpi::Gravity<Exec> bare(MPI_COMM_WORLD, by_multipoles(1e-3));
  const Fields none = fields_on_ranks(bare, cluster);
  EXPECT_TRUE(none.potential == Values(n, 0.0) && none.acceleration == Values(3 * n, 0.0));
  EXPECT_EQ(bare.coincident_pairs(), n * (n - 1));

  detail::mpi::Communicator comm(MPI_COMM_WORLD);
  detail::mpi::DividedGravity<Exec> softened(comm, by_multipoles(1e-3, {1, 0.5}));
  const OnDevice<Exec> data(share_of(cluster));
  EXPECT_NEAR(softened.sum(Exec(), {"test", true}, data.particles(), {}) / (-1.0 * n * (n - 1)), 1, 1e-12);
  const auto owners = softened.owners();
  const std::vector<int> all = comm.from_all_ranks(detail::copy_to_host(Exec(), owners.data(), detail::length(owners)));
  EXPECT_NEAR(static_cast<double>(std::count(all.begin(), all.end(), rank())) * ranks() / n, 1, 0.1);
}

TEST(DividedMultipoles, GiveFewerParticlesToTheRanksWhoseParticlesCostMore) {
  if (ranks() == 1) GTEST_SKIP() << "one rank has nothing to divide";
  // The curve passes a Plummer sphere first, and then as many tracers far away, which need no pairs.
  Cluster cluster = mass_model("plummer", std::int64_t{2} * tree_size);
  for (int i = 0; i < tree_size; ++i) cluster.masses[i] = 0, cluster.positions[i][0] += 1e6;
  detail::mpi::Communicator comm(MPI_COMM_WORLD);
  detail::mpi::DividedGravity<Exec> gravity(comm, by_multipoles(1e-3));
  const OnDevice<Exec> data(share_of(cluster));
  const auto first_ranks_share = [&](bool learns) {
    gravity.sum(Exec(), {"test", true, learns}, data.particles(), {});
    const std::vector<int> all =
        comm.from_all_ranks(detail::copy_to_host(Exec(), gravity.owners().data(), detail::length(gravity.owners())));
    return static_cast<double>(std::count(all.begin(), all.end(), 0)) * ranks() / (2 * tree_size);
  };
  EXPECT_NEAR(first_ranks_share(false), 1, 0.1);
  EXPECT_NEAR(first_ranks_share(true), 1, 0.1);
  EXPECT_LT(first_ranks_share(true), 0.85);
}

TEST(DividedMultipoles, GiveTheSameBitsAfterTheSameCalls) {
  const Cluster cluster = mass_model("hernquist_cusp", tree_size);
  mpi::Gravity<Exec> one(MPI_COMM_WORLD, by_multipoles(1e-2));
  mpi::Gravity<Exec> other(MPI_COMM_WORLD, by_multipoles(1e-2, {1, 0, precise, [](double) {}}));
  for (int turn = 0; turn < 2; ++turn)
    EXPECT_TRUE(fields_on_ranks(one, cluster).acceleration == fields_on_ranks(other, cluster).acceleration);
}

TEST(DividedMultipoles, LeaveJerksAndSmallProblemsToTheDirectSum) {
  mpi::Gravity<Exec> direct(MPI_COMM_WORLD), gravity(MPI_COMM_WORLD, by_multipoles(1e-3, {1, 0, fast}));
  for (const auto& [n, outputs] : {std::pair(0, 2), {100, 2}, {tree_size, 3}}) {
    const Cluster cluster = plummer(n);
    EXPECT_TRUE(fields_on_ranks(gravity, cluster, outputs).acceleration ==
                fields_on_ranks(direct, cluster, outputs).acceleration);
    EXPECT_EQ(gravity.method_used(), GravityMethod::direct);
  }
}

TEST(DividedMultipoles, ThrowAnErrorOfOneRankOnAllAndThenWorkAgain) {
  Cluster cluster = mass_model("plummer", tree_size);
  const bool is_last = rank() + 1 == ranks();
  double stop_from = 2;
  const auto progress = [&](double done) {
    if (is_last && done >= stop_from) throw Error("stopped by the caller");
  };
  mpi::Gravity<Exec> gravity(MPI_COMM_WORLD, by_multipoles(1e-2, {1, 0, precise, progress}));
  mpi::Gravity<Exec> fresh(MPI_COMM_WORLD, by_multipoles(1e-2));
  // A device reports only on long sums.
  if (detail::on_host<Exec>)
    for (const double from : {0.0, 0.95}) {
      stop_from = from;
      EXPECT_TRUE(refuses([&] { fields_on_ranks(gravity, cluster); }, "stopped by the caller"));
    }
  stop_from = 2;
  Cluster broken = cluster;
  broken.masses.back() = -1;
  EXPECT_TRUE(refuses([&] { fields_on_ranks(gravity, broken); }, "mass is negative"));
  EXPECT_TRUE(fields_on_ranks(gravity, cluster).acceleration == fields_on_ranks(fresh, cluster).acceleration);
  if (ranks() == 1) return;
  EXPECT_TRUE(refuses([&] { mpi::Gravity<Exec>(MPI_COMM_WORLD, by_multipoles(is_last ? 1e-3 : 1e-2)); },
                      "differ in the method or its tolerance"));
}

}  // namespace
}  // namespace potentia::test
