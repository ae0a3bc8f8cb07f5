// Presses a sphere into a copper slab that lives in the program's own Views. usage: example_indenter POTENTIAL
#include <potentia/io.hpp>
#include <potentia/md.hpp>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

using namespace potentia;
using Exec = Kokkos::DefaultExecutionSpace;
using Atoms = Kokkos::RangePolicy<Exec>;
using Vectors = Kokkos::View<double* [3], Kokkos::LayoutLeft>;

/// A sphere that moves down the z axis. An atom that is within it by h has the energy stiffness h^3 / 3.
struct Indenter : ForceField<Exec> {
  double radius = 10, stiffness = 10, start = 0, speed = 0.25;  // in angstrom, eV and ps

  bool conserves_momentum() const override { return false; }
  void compute(const Exec& exec, const FieldAtoms<Exec>& atoms, const FieldSums<Exec>& sums) override {
    const double height = start - speed * atoms.time, r = radius, k = stiffness;
    Kokkos::parallel_for(
        "indenter", Atoms(exec, 0, atoms.count), KOKKOS_LAMBDA(int i) {
          const Separation way = atoms.separation(i, 0, 0, height);
          const double h = r - way.r;
          if (h > 0) sums.add_central(i, way, k * h * h * h / 3, -k * h * h);
        });
  }
};

constexpr int cells = 6, layers = 8, per_layer = 2 * cells * cells, count = layers * per_layer;
constexpr double spacing = 3.615 / 2;

Vectors fcc_slab(const Exec& exec) {
  const Vectors x("positions", count);
  Kokkos::parallel_for(
      "slab", Atoms(exec, 0, count), KOKKOS_LAMBDA(int i) {
        const int layer = i / per_layer, row = i % per_layer / cells;
        x(i, 0) = (2 * (i % cells) + (row + layer + 1) % 2) * spacing;
        x(i, 1) = row * spacing;
        x(i, 2) = layer * spacing;
      });
  return x;
}

/// The atoms' forces on each other cancel, so what is left is the indenter's.
double load(const Exec& exec, const Vectors& forces) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "load", Atoms(exec, 0, count), KOKKOS_LAMBDA(int i, double& part) { part -= forces(i, 2); }, sum);
  return sum;
}

int main(int argc, char** argv) try {
  Kokkos::ScopeGuard guard(argc, argv);
  if (argc != 2) throw std::invalid_argument("usage: example_indenter POTENTIAL");
  const Exec exec;
  const Vectors positions = fcc_slab(exec), forces("forces", count);

  Structure setting;
  setting.cell = {{{{2 * cells * spacing, 0, 0}, {0, 2 * cells * spacing, 0}, {0, 0, 0}}}, {true, true, false}};
  setting.type_names = {"Cu"};
  setting.fixed.resize(count);
  std::fill_n(setting.fixed.begin(), per_layer, std::array{true, true, true});

  DynamicsOptions options;
  options.dt = 0.01;
  options.thermostat = Langevin{0, 0.2};
  Indenter indenter;
  indenter.start = (layers - 1) * spacing + indenter.radius;
  Dynamics run(exec, read_eam({argv[1]}, std::nullopt), {positions}, setting, options);
  run.add_force(indenter);

  for (int row = 0; row < 4; ++row) {
    const Thermo now = run.advance(exec, 100);
    run.copy_results(exec, {forces});
    std::printf("depth %.2f angstrom, load %.1f eV/angstrom\n", indenter.speed * now.time, load(exec, forces));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
