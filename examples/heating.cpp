// Relaxes a crystal with its cell, and heats it at zero pressure. usage: example_heating STRUCTURE POTENTIAL
#include <potentia/io.hpp>
#include <potentia/relax.hpp>

#include <cstdio>
#include <stdexcept>

int main(int argc, char** argv) try {
  using namespace potentia;
  Kokkos::ScopeGuard guard(argc, argv);
  if (argc != 3) throw std::invalid_argument("usage: example_heating STRUCTURE POTENTIAL");
  const Kokkos::DefaultExecutionSpace exec;
  const EamPotential potential = read_eam({argv[2]}, std::nullopt);
  Structure crystal = read_structure(argv[1]);
  if (crystal.types_are_numbered) crystal.type_names = {potential.elements[0].name};

  Relaxation relaxation(exec, potential, crystal, {1e-6, CellFreedom::iso});
  const RelaxReport cold = relaxation.converge(exec);

  DynamicsOptions options;
  options.dt = 0.005;
  options.thermostat = Langevin{0, 0.1, Ramp{800, 500}};
  options.barostat = Barostat{0};
  Dynamics run(exec, potential, relaxation.state(exec), options);
  run.advance(exec, 1000);
  double volume = 0;
  for (int sample = 0; sample < 20; ++sample) volume += run.advance(exec, 50).volume / 20;

  const auto atoms = static_cast<double>(crystal.positions.size());
  std::printf("%.4f eV an atom at rest; %.1f cubic angstrom an atom at 800 K\n", cold.energy / atoms, volume / atoms);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
