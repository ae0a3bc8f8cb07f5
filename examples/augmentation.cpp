// One ultrasoft atom in a box: its local potential, the D that this screens, and the charge that a projector adds.
// usage: example_augmentation ULTRASOFT.UPF
#include <potentia/augmentation.hpp>
#include <potentia/io.hpp>

#include <cstdio>

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard guard(argc, argv);
  if (argc != 2) throw potentia::Error("usage: example_augmentation ULTRASOFT.UPF");
  const Kokkos::DefaultExecutionSpace exec;
  const std::vector<potentia::Pseudopotential> species{potentia::read_upf(argv[1])};
  const potentia::ProjectorAtoms atom{{{{10, 0, 0}, {0, 10, 0}, {0, 0, 10}}}, {0}, {{0, 0, 0}}};

  auto sphere = potentia::gk_sphere(atom.cell, {0, 0, 0}, 12);
  const Kokkos::View<int* [3], Kokkos::LayoutRight, Kokkos::HostSpace> on_host(sphere[0].data(), sphere.size());
  const auto miller = Kokkos::create_mirror_view_and_copy(Kokkos::DefaultExecutionSpace::memory_space(), on_host);
  potentia::AtomicFields fields(exec, species, atom, miller);
  potentia::Augmentation augmentation(exec, species, atom, miller);
  if (species[0].charges.empty()) throw potentia::Error("the file is neither ultrasoft nor PAW");

  const Kokkos::View<Kokkos::complex<double>*> potential("potential", sphere.size()), density("density", sphere.size());
  const auto rows = augmentation.width();
  const Kokkos::View<double***> d("d", 1, rows, rows), rho("rho", 1, rows, rows);
  Kokkos::deep_copy(Kokkos::subview(rho, 0, 0, 0), 1.0);
  fields.values(exec, potentia::AtomicField::local_potential, potential);
  augmentation.d_matrices(exec, potential, d);
  augmentation.density(exec, rho, density);

  const auto screened = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), d);
  const auto added = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), density);
  std::printf("D_00 = %.6f hartree, screened %.6f\n", species[0].d[0], screened(0, 0, 0));
  std::printf("charge %.6f, the file's Q_00 %.6f\n", 1000 * added(0).real(), species[0].q[0]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
