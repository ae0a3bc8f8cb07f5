#include <potentia/gravity.hpp>

#include "dropin.hpp"
#include "gravity/plain_tiled.hpp"
#include "memory_meter.hpp"

namespace potentia::bench {
namespace {

constexpr auto fast = GravityPrecision::fast;
constexpr auto precise = GravityPrecision::double_precision;

double tolerance_of(GravityPrecision precision) { return precision == fast ? 5e-7 : 1e-13; }

template <class T>
auto on_host(T* data, std::size_t size) {
  return Kokkos::View<T*, Kokkos::HostSpace, detail::Unmanaged>(data, size);
}

double sampled_error(const Cluster& cluster, const std::vector<double>& potentials) {
  double error = 0;
  for (const Index i : sample_offsets(potentials.size(), 8))
    error = worse(error, std::abs(potentials[i] / direct_potential(cluster, i) - 1));
  return error;
}

struct DirectVector {
  Vec3 sum{};
  double magnitudes = 0;
};

/// One particle's acceleration and jerk, by a plain loop.
std::array<DirectVector, 2> direct_vectors(const Cluster& cluster, Index i) {
  std::array<DirectVector, 2> result;
  for (Index j = 0; j < static_cast<Index>(cluster.masses.size()); ++j) {
    if (j == i) continue;
    const Vec3 d = detail::combine({1, -1, 0}, {cluster.positions[j], cluster.positions[i], {}});
    const Vec3 u = detail::combine({1, -1, 0}, {cluster.velocities[j], cluster.velocities[i], {}});
    const double r2 = detail::dot(d, d), m_over_r3 = cluster.masses[j] / (r2 * std::sqrt(r2));
    const Vec3 terms[] = {detail::scaled(d, m_over_r3),
                          detail::combine({m_over_r3, -3 * m_over_r3 * detail::dot(d, u) / r2, 0}, {u, d, {}})};
    for (int kind = 0; kind < 2; ++kind) {
      for (int v = 0; v < 3; ++v) result[kind].sum[v] += terms[kind][v];
      result[kind].magnitudes += std::sqrt(detail::dot(terms[kind], terms[kind]));
    }
  }
  return result;
}

void through_gpupot(benchmark::State& state, int n) {
  const Cluster cluster = plummer(n);
  std::vector<std::array<double, 4>> stars(n);
  std::vector<double*> rows(n);
  for (int i = 0; i < n; ++i) {
    stars[i] = {cluster.masses[i], cluster.positions[i][0], cluster.positions[i][1], cluster.positions[i][2]};
    rows[i] = stars[i].data();
  }
  double energy = 0;
  if constexpr (has_drop_ins) time_calls(state, n > 200000 ? 3 : 11, [&] { gpupot(n, rows.data(), &energy); });
  const double expected =
      Gravity<Exec>().energy(Exec(), {upload<Exec>(cluster.masses), upload<Exec>(cluster.positions)});
  require_small(state, std::abs(energy / expected - 1), tolerance_of(fast));
}

/// The whole call from host arrays: copy, sort, sum and result.
void from_host(benchmark::State& state, int n, GravityPrecision precision, bool per_particle) {
  const Cluster cluster = plummer(n);
  const auto mass = allocate<Exec, double>(n);
  const auto flat_position = allocate<Exec, double>(3 * n);
  const auto potential = allocate<Exec, double>(n);
  const RowMajor<Exec, double, 2> position(flat_position.data(), n, 3);
  std::vector<double> potentials(n);
  double energy = 0;
  Gravity<Exec> gravity({1, 0, precision});
  const double seconds = time_calls(state, n > 200000 ? 3 : 11, [&] {
    Kokkos::deep_copy(Exec(), mass, on_host(cluster.masses.data(), n));
    Kokkos::deep_copy(Exec(), flat_position, on_host(cluster.positions[0].data(), flat_position.size()));
    if (per_particle) {
      gravity.field(Exec(), {mass, position}, {potential});
      Kokkos::deep_copy(Exec(), on_host(potentials.data(), n), potential);
    } else {
      energy = gravity.energy(Exec(), {mass, position});
    }
  });
  state.counters["G N^2/s"] = 1e-9 * n * n / seconds;
  if (per_particle) return require_small(state, sampled_error(cluster, potentials), tolerance_of(precision));

  Gravity<Exec>().field(Exec(), {mass, position}, {potential});
  potentials = download(potential);
  long double expected = 0;
  for (int i = 0; i < n; ++i) expected += cluster.masses[i] * potentials[i] / 2;
  require_small(state, worse(sampled_error(cluster, potentials), std::abs(energy / static_cast<double>(expected) - 1)),
                precision == fast ? 2e-8 : 1e-13);
}

/// Acceleration and jerk on some of n particles that are on the device already.
template <class Real>
void hermite(benchmark::State& state, int n, int count, bool peer) {
  const Cluster cluster = plummer(n);
  std::vector<int> picked(count);
  for (int i = 0; i < count; ++i) picked[i] = i * (n / count);
  const PlainTiled<Real> plain{upload<Exec>(cluster.masses),     upload<Exec>(cluster.positions),
                               upload<Exec>(cluster.velocities), allocate<Exec, double>(count, 3),
                               allocate<Exec, double>(count, 3), upload<Exec>(picked)};
  Gravity<Exec> gravity({1, 0, sizeof(Real) == 4 ? fast : precise});
  const Gravity<Exec>::Particles particles{plain.mass, plain.x, plain.v};
  Gravity<Exec>::Field out;
  out.acceleration = plain.acceleration, out.jerk = plain.jerk;
  const double seconds = time_calls(state, count == n ? 1 : 5, [&] {
    if (peer)
      plain.run();
    else
      gravity.field_on(Exec(), particles, plain.targets, out);
  });
  state.counters["G pairs/s"] = 1e-9 * n * count / seconds;

  const DirectVector expected = direct_vectors(cluster, picked.back())[1];
  require_small(state, std::abs(element(plain.jerk, 3 * count - 1) - expected.sum[2]) / expected.magnitudes,
                sizeof(Real) == 4 ? 1e-5 : 1e-11);
}

/// fast against double, particle by particle, on the hardest mix.
void accuracy(benchmark::State& state, int n) {
  const Cluster cluster = hard_clusters(n);
  const auto mass = upload<Exec>(cluster.masses);
  const auto position = upload<Exec>(cluster.positions), velocity = upload<Exec>(cluster.velocities);
  const auto potential = allocate<Exec, double>(n);
  const auto acceleration = allocate<Exec, double>(n, 3), jerk = allocate<Exec, double>(n, 3);
  const Gravity<Exec>::Particles particles{mass, position, velocity};
  Gravity<Exec>().field(Exec(), particles, {potential, acceleration, jerk});
  const std::vector<double> exact = download(potential), exact_vectors[] = {download(acceleration), download(jerk)};
  Gravity<Exec> gravity({1, 0, fast});
  double error = sampled_error(cluster, exact);
  const auto check_potentials = [&] {
    const std::vector<double> found = download(potential);
    for (int i = 0; i < n; ++i) error = worse(error, std::abs(found[i] / exact[i] - 1));
  };
  time_calls(state, 1, [&] { gravity.field(Exec(), particles, {potential}); });
  check_potentials();
  gravity.field(Exec(), particles, {potential, acceleration, jerk});
  check_potentials();
  state.counters["potential_error"] = error;

  // A vector's norm is at most the sum of its terms' magnitudes, so that costly sum is needed only where the norm is
  // small.
  const std::vector<double> found[] = {download(acceleration), download(jerk)};
  double vector_error = 0;
  for (int kind = 0; kind < 2; ++kind)
    for (Index i = 0; i < n; ++i) {
      const double* a = &found[kind][3 * i];
      const double* b = &exact_vectors[kind][3 * i];
      const double miss = std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
      double scale = std::hypot(b[0], b[1], b[2]);
      if (miss > 1e-5 * scale) scale = direct_vectors(cluster, i)[kind].magnitudes;
      vector_error = worse(vector_error, miss / scale);
    }
  state.counters["vector_error"] = vector_error;
  require_small(state, worse(error / 5e-7, vector_error / 1e-5), 1);
}

/// All potentials, with the workspace that the call took.
void memory(benchmark::State& state, int n) {
  const Cluster cluster = plummer(n);
  const auto mass = upload<Exec>(cluster.masses);
  const auto position = upload<Exec>(cluster.positions);
  const auto potential = allocate<Exec, double>(n);
  const MemoryMeter meter;
  Gravity<Exec> gravity({1, 0, fast});
  while (state.KeepRunning())
    state.SetIterationTime(seconds_for([&] { gravity.field(Exec(), {mass, position}, {potential}); }));
  state.counters["bytes/particle"] = MemoryMeter::peak_bytes() / n;
  require_small(state, sampled_error(cluster, download(potential)), 5e-7);
}

}  // namespace

void add_gravity() {
  using detail::concatenate;
  constexpr int million = 1 << 20;
  const std::string group = detail::on_host<Exec> ? "large/" : "gravity/";
  for (const int n : {16384, 32768, 131072, million})
    add(concatenate(n < million ? "gravity/" : group, "energy_fast_", n), from_host, n, fast, false);
  for (const int n : {16384, 131072, million})
    if (has_drop_ins && (n < million || !detail::on_host<Exec>))
      add(concatenate("dropin/gpupot_", n), through_gpupot, n);
  add("gravity/energy_double_32768", from_host, 32768, precise, false);
  add(group + "potential_fast_1048576", from_host, million, fast, true);
  add(group + "energy_double_1048576", from_host, million, precise, false);
  add(group + "hard_clusters_fast_1048576", accuracy, million);
  add("large/gravity_memory_10000000", memory, 10000000);

  const int sources = detail::on_host<Exec> ? 16384 : million;
  for (const int count : {32, 1024, sources})
    for (const bool peer : {false, true}) {
      const std::string name = concatenate(peer ? "peer/plain_" : "gravity/", "jerk_", count, "_of_", sources);
      add(name + "_double", hermite<double>, sources, count, peer);
      add(name + "_fast", hermite<float>, sources, count, peer);
    }
}

}  // namespace potentia::bench
