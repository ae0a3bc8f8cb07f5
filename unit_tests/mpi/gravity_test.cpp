#include "mpi/shares.hpp"

namespace potentia::test {
namespace {

struct Sums {
  double energy;
  Values potential, acceleration, jerk;
};

template <class Summer>
Sums sums_of(Summer& gravity, const Cluster& cluster, const Values& softening = {}) {
  const auto mass = upload<Exec>(cluster.masses), eps = upload<Exec>(softening),
             potential = poisoned<Exec>(mass.size());
  const auto x = upload<Exec>(cluster.positions), v = upload<Exec>(cluster.velocities);
  const auto acceleration = poisoned<Exec>(mass.size(), 3), jerk = poisoned<Exec>(mass.size(), 3);
  Gravity<Exec>::Particles particles{mass, x, v};
  if (!softening.empty()) particles.softening = eps;
  gravity.field(Exec(), particles, {potential, acceleration, jerk});
  return {gravity.energy(Exec(), particles), download(potential), download(acceleration), download(jerk)};
}

/// The accuracy of fast accelerations is relative to their terms, and is tested on one process.
void check_divided(const Cluster& cluster, GravityOptions options, const Sums& expected, const Values& softening = {}) {
  for (const auto precision : {GravityPrecision::double_precision, GravityPrecision::fast}) {
    options.precision = precision;
    mpi::Gravity<Exec> gravity(MPI_COMM_WORLD, options);
    const Sums found = sums_of(gravity, share_of(cluster), share_of(softening));
    const double tolerance = precision == GravityPrecision::fast ? 5e-7 : 1e-13;
    EXPECT_NEAR(found.energy, expected.energy, tolerance * std::abs(expected.energy));
    const Values potential = share_of(expected.potential);
    EXPECT_TRUE(within(found.potential, potential, tolerance, row_maxima(potential, 1)));
    if (precision == GravityPrecision::fast) continue;
    const Values acceleration = share_of(expected.acceleration, 3), jerk = share_of(expected.jerk, 3);
    EXPECT_TRUE(within(found.acceleration, acceleration, 1e-11, row_norms(acceleration, 3)));
    EXPECT_TRUE(within(found.jerk, jerk, 1e-11, row_norms(jerk, 3)));
  }
}

TEST(Ring, MatchesTheReferenceSums) {
  POTENTIA_NEEDS_REFERENCE();
  for_each_case("gravity", [](const Case& c) {
    const ParticleTable table = read_particles(c.path("particles.txt"));
    check_divided(
        {table.masses, table.positions, table.velocities}, {c.number("/G"), c.number("/softening")},
        {c.number("/potential_energy"), c.npy("potential").values, c.npy("acceleration").values, c.npy("jerk").values});
  });
}

TEST(Ring, MatchesOneProcessWithTracersAndOwnSoftening) {
  Cluster cluster = hard_clusters(3000);
  Values softening = random_values(3000, 2);
  for (std::size_t i = 0; i < 3000; ++i) {
    if (i % 7 == 0) cluster.masses[i] = 0;
    softening[i] = std::max(0.0, 0.01 * softening[i]);
  }
  for (const GravityKernel kernel : {GravityKernel::plummer, GravityKernel::spline}) {
    GravityOptions options{2.5};
    options.kernel = kernel;
    Gravity<Exec> alone(options);
    check_divided(cluster, options, sums_of(alone, cluster, softening), softening);
  }
}

TEST(Ring, CountsCoincidentPairsAcrossRanks) {
  Cluster cluster = plummer(100);
  for (const int i : {30, 60, 99}) cluster.positions[i] = cluster.positions[0];
  cluster.masses[60] = 0;
  mpi::Gravity<Exec> gravity(MPI_COMM_WORLD);
  sums_of(gravity, share_of(cluster));
  EXPECT_EQ(gravity.coincident_pairs(), 3);
}

TEST(Ring, AnErrorOnOneRankIsThrownOnAll) {
  Cluster cluster = plummer(100);
  mpi::Gravity<Exec> gravity(MPI_COMM_WORLD);
  const double energy = sums_of(gravity, share_of(cluster)).energy;
  cluster.positions[99][0] = INFINITY;
  EXPECT_TRUE(refuses([&] { sums_of(gravity, share_of(cluster)); }, "position is not finite"));
  EXPECT_EQ(sums_of(gravity, share_of(plummer(100))).energy, energy);
  EXPECT_TRUE(refuses(
      [] {
        mpi::Gravity<Exec>(MPI_COMM_WORLD, {1, rank() + 1 == ranks() ? -1.0 : 0});
      },
      "the softening is -1"));
}

}  // namespace
}  // namespace potentia::test
