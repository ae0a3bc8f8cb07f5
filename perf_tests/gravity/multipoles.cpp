// The multipole method: potentials and accelerations of particles on the device, with the sort and the tree.
#include <potentia/gravity.hpp>
#include <support/mass_models.hpp>

#include <numeric>

#include "harness.hpp"
#include "memory_meter.hpp"

namespace potentia::bench {
namespace {

/// The models are in random order, so their first particles are a fair sample for the error.
void multipoles(benchmark::State& state, const std::string& model, int n, double tolerance) {
  constexpr int checked = 4096;
  const Cluster cluster = mass_model(model, n);
  const auto mass = upload<Exec>(cluster.masses);
  const auto position = upload<Exec>(cluster.positions);
  const auto potential = allocate<Exec, double>(mass.size()), exact_potential = allocate<Exec, double>(checked);
  const auto acceleration = allocate<Exec, double>(mass.size(), 3);
  const auto exact_acceleration = allocate<Exec, double>(checked, 3);
  std::vector<int> sample(checked);
  std::iota(sample.begin(), sample.end(), 0);
  Gravity<Exec>().field_on(Exec(), {mass, position}, upload<Exec>(sample), {exact_potential, exact_acceleration});

  GravityOptions options;
  options.method = GravityMethod::fmm;
  options.tolerance = tolerance;
  Gravity<Exec> gravity(options);
  const auto sum = [&] { gravity.field(Exec(), {mass, position}, {potential, acceleration}); };
  {
    const MemoryMeter meter;
    sum();
    state.counters["bytes/particle"] = MemoryMeter::peak_bytes() / n;
  }
  state.counters["ns/particle"] = 1e9 * time_calls(state, detail::on_host<Exec> || n > 1 << 20 ? 5 : 21, sum) / n;

  const auto errors = [](const auto& found, const auto& exact, int width) {
    const Kokkos::View<const double*, Exec::memory_space, detail::Unmanaged> first(found.data(), exact.size());
    return relative_errors(download(first), download(exact), width);
  };
  const ErrorSpread spread = errors(acceleration, exact_acceleration, 3);
  state.counters["percentile_99"] = spread.percentile_99;
  require_small(state, worse(spread.rms, errors(potential, exact_potential, 1).rms), tolerance);
}

}  // namespace

void add_multipoles() {
  using detail::concatenate;
  constexpr int million = 1 << 20;
  const std::string group = detail::on_host<Exec> ? "large/fmm_" : "fmm/";
  add("fmm/plummer_1048576", multipoles, "plummer", million, 3e-4);
  add("fmm/plummer_fine_1048576", multipoles, "plummer", million, 8e-5);
  add("fmm/cube_1048576", multipoles, "cube", million, 4.7e-4);
  add("nbody/fmm_precise_1048576", multipoles, "plummer", million, 1e-6);
  add(group + "plummer_16777216", multipoles, "plummer", 16 * million, 3e-4);
  add("large/fmm_plummer_100000000", multipoles, "plummer", 100000000, 3e-4);
  add("fmm/plummer_300000", multipoles, "plummer", 300000, 1.6e-3);

  const int n = detail::on_host<Exec> ? 300000 : million;
  for (const char* model : {"plummer", "cube"})
    for (int digits = 2; digits <= 6; ++digits)
      add(concatenate("tolerance/", model, "_", n, "_1e-", digits), multipoles, model, n, std::pow(10, -digits));
  for (const std::string& model : mass_model_names())
    add(concatenate("systems/", model, "_", n), multipoles, model, n, 1e-3);
}

}  // namespace potentia::bench
