// The energy of a copper structure with a MEAM potential.
// usage: example_meam STRUCTURE LIBRARY PARAMETERS
#include <potentia/io.hpp>
#include <potentia/meam.hpp>

#include <cstdio>

template <class Data>
using HostArray = Kokkos::View<Data, Kokkos::LayoutRight, Kokkos::HostSpace>;

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard guard(argc, argv);
  if (argc != 4) throw potentia::Error("usage: example_meam STRUCTURE LIBRARY PARAMETERS");
  const Kokkos::DefaultExecutionSpace exec;
  potentia::Structure atoms = potentia::read_structure(argv[1]);

  const std::size_t n = atoms.types.size();
  const Kokkos::DefaultExecutionSpace::memory_space memory;
  const auto x = Kokkos::create_mirror_view_and_copy(memory, HostArray<double* [3]>(atoms.positions.at(0).data(), n));
  const auto types = Kokkos::create_mirror_view_and_copy(memory, HostArray<int*>(atoms.types.data(), n));
  const Kokkos::View<double* [3]> forces("forces", n);

  const potentia::MeamPotential potential = potentia::read_meam(argv[2], argv[3], {"Cu"});
  potentia::Meam meam(exec, potential, atoms.type_names);
  potentia::NeighborList list(atoms.cell, meam.reach(), 0, potentia::ListKind::full);
  list.update(exec, x);
  potentia::Meam<>::Outputs outputs{forces};
  outputs.energy = true;
  std::printf("E = %.6f eV\n", meam.compute(exec, x, types, list.neighbors(), outputs).energy);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
