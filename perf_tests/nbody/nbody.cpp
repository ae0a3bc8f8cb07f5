// Whole Hermite runs, whole leapfrog steps, and one block of an integrator that keeps its sources resident.
#include <potentia/nbody.hpp>
#include <support/mass_models.hpp>

#include <numeric>

#include "harness.hpp"

namespace potentia::bench {
namespace {

struct HermiteRow {
  int n;
  double until;
  double peers_steps;  // the particle steps that phi-GPU takes, of which a run must take 90%
  double most_error;
};

/// From the particles on the host to the last block, the first forces included.
void hermite_run(benchmark::State& state, const HermiteRow& row, GravityPrecision precision) {
  const Cluster cluster = plummer_in_equilibrium(row.n);
  const NBodyState start{cluster.masses, cluster.positions, cluster.velocities};
  const NBodyOptions options{{1, 1e-4, precision}, NBodyIntegrator::hermite, 0.0225, 1. / 16};
  const double seconds = time_calls(state, row.n > 20000 ? 1 : 5, [&] {
    NBody<Exec> run(Exec(), start, options);
    run.advance_to(Exec(), row.until);
  });

  NBody<Exec> run(Exec(), start, options);
  const double before = run.totals(Exec()).energy();
  run.advance_to(Exec(), row.until);
  const auto steps = static_cast<double>(run.counts().particle_steps);
  state.counters["blocks"] = static_cast<double>(run.counts().blocks);
  state.counters["particle_steps"] = steps;
  state.counters["pairs/s"] = steps * row.n / seconds;
  require_small(state, std::abs(run.totals(Exec()).energy() / before - 1), row.most_error);
  if (steps < 0.9 * row.peers_steps) state.SkipWithError("the run took too few particle steps");
}

/// The error is that of the acceleration which the first step gives particles at rest. The steps are so short that
/// the sphere stays that of the fmm rows. With longer ones, its unsoftened pairs would fling stars far out.
void leapfrog_step(benchmark::State& state, int n, double tolerance, double most_error) {
  constexpr int checked = 4096;
  constexpr double dt = 1e-7;
  const Cluster cluster = mass_model("plummer", n);
  NBodyOptions options{{}, NBodyIntegrator::leapfrog, 0.02, dt};
  options.gravity.method = GravityMethod::fmm;
  options.gravity.tolerance = tolerance;
  NBody<Exec> run(Exec(), {cluster.masses, cluster.positions, std::vector<Vec3>(n)}, options);
  run.advance_to(Exec(), dt);
  const std::vector<Vec3> velocity = run.state(Exec()).velocity;
  std::vector<double> found(std::size_t{3} * checked);
  for (std::size_t k = 0; k < found.size(); ++k) found[k] = velocity[k / 3][k % 3] / dt;
  Vec3 momentum{};
  double speeds = 0;
  for (const Vec3& v : velocity) momentum = detail::combine({1, 1, 0}, {momentum, v, {}}), speeds += detail::norm(v);
  state.counters["net_force"] = detail::norm(momentum) / speeds;
  std::vector<int> sample(checked);
  std::iota(sample.begin(), sample.end(), 0);
  const auto exact = allocate<Exec, double>(checked, 3);
  Gravity<Exec>().field_on(Exec(), {upload<Exec>(cluster.masses), upload<Exec>(cluster.positions)},
                           upload<Exec>(sample), {{}, exact});

  time_calls(state, detail::on_host<Exec> ? 3 : 21, [&] { run.advance_to(Exec(), run.time() + dt); });
  require_small(state, relative_errors(found, download(exact), 3).rms, most_error);
}

/// Replaces a few particles, and sums the field on them.
void resident_block(benchmark::State& state, int count, int n) {
  const Cluster cluster = plummer_in_equilibrium(n);
  const auto mass = upload<Exec>(cluster.masses);
  const auto position = upload<Exec>(cluster.positions), velocity = upload<Exec>(cluster.velocities);
  std::vector<int> listed(count);
  std::iota(listed.begin(), listed.end(), 0);
  const auto indices = upload<Exec>(listed);
  const Kokkos::pair<int, int> few(0, count);
  const auto acceleration = allocate<Exec, double>(count, 3), jerk = allocate<Exec, double>(count, 3);
  const auto exact = allocate<Exec, double>(count, 3);
  ResidentSources<Exec> sources({1, 1e-4});
  sources.prepare(Exec(), {mass, position, velocity});
  time_calls(state, 1001, [&] {
    sources.update(Exec(), indices,
                   {Kokkos::subview(mass, few), Kokkos::subview(position, few, Kokkos::ALL),
                    Kokkos::subview(velocity, few, Kokkos::ALL)});
    sources.field_on(Exec(), 0, indices, {{}, acceleration, jerk});
  });
  Gravity<Exec>({1, 1e-4}).field_on(Exec(), {mass, position}, indices, {{}, exact});
  require_small(state, relative_errors(download(acceleration), download(exact), 3).rms, 1e-12);
}

}  // namespace

void add_nbody() {
  using detail::concatenate;
  for (const HermiteRow& row : {HermiteRow{1024, 1, 171926, 1e-6}, HermiteRow{16384, 0.25, 1164820, 1e-6},
                                HermiteRow{131072, 0.125, 6911166, 5e-6}}) {
    const bool is_large = detail::on_host<Exec> && row.n > 1024;
    add(concatenate(is_large ? "large" : "nbody", "/hermite_", row.n), hermite_run, row, GravityPrecision::fast);
    if (row.n < 100000)
      add(concatenate(is_large ? "large" : "nbody", "/hermite_double_", row.n), hermite_run, row,
          GravityPrecision::double_precision);
  }
  add("nbody/leapfrog_1048576", leapfrog_step, 1 << 20, 1e-3, 3e-4);
  add("nbody/leapfrog_131072", leapfrog_step, 1 << 17, 1e-3, 1e-3);
  add("nbody/resident_4x16384", resident_block, 4, 16384);
}

}  // namespace potentia::bench
