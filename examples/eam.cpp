// The energy of a structure, with Potentia's readers and neighbour list.
// usage: example_eam STRUCTURE POTENTIAL
#include <potentia/eam.hpp>
#include <potentia/io.hpp>

#include <cstdio>

template <class Data>
using HostArray = Kokkos::View<Data, Kokkos::LayoutRight, Kokkos::HostSpace>;

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard guard(argc, argv);
  if (argc != 3) throw potentia::Error("usage: example_eam STRUCTURE POTENTIAL");
  const Kokkos::DefaultExecutionSpace exec;
  potentia::Structure atoms = potentia::read_structure(argv[1]);
  const potentia::EamPotential potential = potentia::read_eam({argv[2]}, potentia::detect_eam_style(argv[2]));

  const std::size_t n = atoms.types.size();
  const Kokkos::DefaultExecutionSpace::memory_space memory;
  const auto x = Kokkos::create_mirror_view_and_copy(memory, HostArray<double* [3]>(atoms.positions.at(0).data(), n));
  const auto types = Kokkos::create_mirror_view_and_copy(memory, HostArray<int*>(atoms.types.data(), n));
  const Kokkos::View<double* [3]> forces("forces", n);

  potentia::Eam eam(exec, potential, atoms.type_names);
  potentia::NeighborList list(atoms.cell, eam.cutoff());
  list.update(exec, x);
  potentia::Eam<>::Outputs outputs{forces};
  outputs.energy = true;
  std::printf("E = %.6f eV\n", eam.compute(exec, x, types, list.neighbors(), outputs).energy);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
