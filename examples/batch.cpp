// Relaxes eleven copper-nickel alloys at once, with their cells. usage: example_batch POTENTIAL
#include <potentia/batch.hpp>
#include <potentia/io.hpp>

#include <cstdio>
#include <stdexcept>

using namespace potentia;

/// Forty atoms in a row of ten fcc cubes, of which the first few are of nickel and the rest of copper.
Structure layered_alloy(int nickel_cubes) {
  constexpr double a = 3.6;
  Structure alloy;
  alloy.cell = {{{{a, 0, 0}, {0, a, 0}, {0, 0, 10 * a}}}, {true, true, true}};
  alloy.type_names = {"Cu", "Ni"};
  for (int layer = 0; layer < 20; ++layer)
    for (int row = 0; row < 2; ++row) {
      alloy.positions.push_back({row * a / 2, (row + layer) % 2 * a / 2, layer * a / 2});
      alloy.types.push_back(layer < 2 * nickel_cubes ? 1 : 0);
    }
  return alloy;
}

int main(int argc, char** argv) try {
  Kokkos::ScopeGuard guard(argc, argv);
  if (argc != 2) throw std::invalid_argument("usage: example_batch POTENTIAL");
  const Kokkos::DefaultExecutionSpace exec;
  const EamPotential potential = read_eam({argv[1]}, std::nullopt);

  std::vector<Structure> alloys(11);
  for (int k = 0; k <= 10; ++k) alloys[k] = layered_alloy(k);
  const std::vector<Relaxed> results = relax(exec, potential, alloys, {1e-5, CellFreedom::aniso});
  for (const Relaxed& result : results)
    if (result.error.empty()) std::printf("%.3f ", result.report.cell.vectors[0][0]);
  std::printf("angstrom\n");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
