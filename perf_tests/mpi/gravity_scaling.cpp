// Weak scaling of the multipole method on a Plummer sphere, beside an independent run on each rank. They take turns,
// since a machine's speed drifts. usage: mpirun -n P potentia_gravity_scaling [PARTICLES_A_RANK [ROUNDS]]
#include <potentia/mpi.hpp>
#include <support/mass_models.hpp>
#include <support/transfer.hpp>

#include <sys/resource.h>

#include <cstdio>

#include "timing.hpp"

namespace {

using namespace potentia;
using Exec = Kokkos::DefaultExecutionSpace;

constexpr double tolerance = 1e-3;

GravityOptions multipoles() {
  GravityOptions options;
  options.method = GravityMethod::fmm;
  options.tolerance = tolerance;
  return options;
}

/// The most memory that any rank has had on the host, in MB.
double peak_memory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  double peak = 1024e-6 * static_cast<double>(usage.ru_maxrss);
  MPI_Allreduce(MPI_IN_PLACE, &peak, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return peak;
}

/// Each rank draws its share from the whole sphere, so nearly all particles travel in every call.
support::Cluster share_of_sphere(support::Cluster cluster) {
  for (double& mass : cluster.masses) mass /= ranks;
  return cluster;
}

void report(const char* name, int rounds, double divided, double alone) {
  divided = over_ranks(divided), alone = over_ranks(alone);
  if (rank == 0)
    std::printf("ranks %d  %s  ms %.2f  independent %.2f  share of their rate %.1f%%\n", ranks, name,
                1e3 * divided / rounds, 1e3 * alone / rounds, 100 * alone / divided);
}

/// The rms relative error of the accelerations, on rank 0's first particles.
double error_of(const Gravity<Exec>::Particles& particles, const support::Cluster& share,
                const std::vector<double>& found) {
  const int count = static_cast<int>(std::min<std::size_t>(512, share.masses.size()));
  std::vector<Vec3> points(share.positions.begin(), share.positions.begin() + count);
  MPI_Bcast(points.data(), 3 * count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  const auto part = support::upload<Exec>(points);
  Gravity<Exec>().field_at(Exec(), particles, {support::upload<Exec>(points)}, {{}, part});
  std::vector<double> exact = support::download(part);
  MPI_Allreduce(MPI_IN_PLACE, exact.data(), 3 * count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return support::relative_errors({found.begin(), found.begin() + std::ptrdiff_t{3} * count}, exact, 3).rms;
}

void measure_sums(std::int64_t count, int rounds) {
  const support::Cluster share = share_of_sphere(support::plummer(count, 1 + rank));
  const auto mass = support::upload<Exec>(share.masses), potential = support::upload<Exec>(share.masses);
  const auto position = support::upload<Exec>(share.positions), acceleration = support::upload<Exec>(share.positions);
  const Gravity<Exec>::Particles particles{mass, position};
  mpi::Gravity<Exec> divided(MPI_COMM_WORLD, multipoles());
  Gravity<Exec> alone(multipoles());
  const auto time_of = [&](auto& gravity) {
    return seconds_for([&] { gravity.field(Exec(), particles, {potential, acceleration}), Exec().fence(); });
  };

  const double first = over_ranks(time_of(divided));
  for (int warm_up = 0; warm_up < 2; ++warm_up) time_of(divided);
  const double memory = peak_memory(), error = error_of(particles, share, support::download(acceleration));
  if (rank == 0 && !(error < tolerance)) detail::fail("wrong result: the error is ", error);
  if (rank == 0)
    std::printf("ranks %d  first call, ms %.2f  error %.1e  peak MB a rank %.0f\n", ranks, 1e3 * first, error, memory);
  time_of(alone);
  double seconds[2] = {};
  for (int round = 0; round < rounds; ++round) seconds[0] += time_of(divided), seconds[1] += time_of(alone);
  report("field", rounds, seconds[0], seconds[1]);
}

/// The particles stay on the ranks that sum them, so few travel in a step.
void measure_leapfrog(std::int64_t count, int rounds) {
  const support::Cluster own = support::plummer_in_equilibrium(count, 1 + rank), share = share_of_sphere(own);
  NBodyOptions options{multipoles(), NBodyIntegrator::leapfrog};
  options.gravity.softening = 0.01;
  options.dt = 1.0 / 128;
  mpi::NBody<Exec> divided(MPI_COMM_WORLD, Exec(), NBodyState{share.masses, share.positions, share.velocities},
                           options);
  NBody<Exec> alone(Exec(), NBodyState{own.masses, own.positions, own.velocities}, options);
  const auto step = [&](NBody<Exec>& run) {
    return seconds_for([&] { run.advance_to(Exec(), run.time() + options.dt); });
  };

  const double energy = divided.totals(Exec()).energy();
  for (int warm_up = 0; warm_up < 3; ++warm_up) step(divided), step(alone);
  double seconds[2] = {};
  for (int round = 0; round < rounds; ++round) seconds[0] += step(divided), seconds[1] += step(alone);
  const double drift = divided.totals(Exec()).energy() / energy - 1;
  if (!(std::abs(drift) < tolerance)) detail::fail("wrong result: the energy changed by ", drift, " of itself");
  report("leapfrog step", rounds, seconds[0], seconds[1]);
}

}  // namespace

int main(int argc, char** argv) {
  return run_on_ranks(argc, argv, [&] {
    const std::int64_t count = argc > 1 ? std::stoll(argv[1]) : 250000;
    const int rounds = argc > 2 ? std::stoi(argv[2]) : 10;
    measure_sums(count, rounds);
    measure_leapfrog(count, rounds);
  });
}
