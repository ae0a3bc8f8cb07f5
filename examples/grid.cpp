// Propagates a Gaussian in a uniform field, which accelerates it as it would a classical electron.
#include <potentia/grid.hpp>

#include <cstdio>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  constexpr int n = 41;
  const auto coordinate = [](int i) { return 0.4 * (i - 20); };
  using Bands = Kokkos::View<Kokkos::complex<double>****, Kokkos::LayoutRight>;
  const Bands psi("psi", 1, n, n, n), b("b", 1, n, n, n);
  const auto on_host = Kokkos::create_mirror_view(psi);
  for (int i = 0; i < n * n * n; ++i) {
    const double r = std::hypot(coordinate(i / (n * n)), coordinate(i / n % n), coordinate(i % n));
    on_host.data()[i] = std::exp(-r * r / 4);
  }
  Kokkos::deep_copy(psi, on_host);

  potentia::RealSpaceGrid grid;
  grid.shape = {n, n, n};
  grid.grid_vectors = {{{0.4, 0, 0}, {0, 0.4, 0}, {0, 0, 0.4}}};
  potentia::GridHamiltonian hamiltonian(exec, grid);
  hamiltonian.set_field({0, 0, 0.1}, {8, 8, 8});
  const double dt = 0.05;
  for (int step = 0; step < 20; ++step) {
    hamiltonian.apply(exec, -dt / 2, psi, b);
    hamiltonian.solve(exec, dt / 2, psi, b);
  }

  Kokkos::deep_copy(on_host, psi);
  double norm = 0, moment = 0;
  for (int i = 0; i < n * n * n; ++i) {
    const double density = std::pow(Kokkos::abs(on_host.data()[i]), 2);
    norm += density;
    moment += density * coordinate(i % n);
  }
  std::printf("<z> = %.3f\n", moment / norm);
}
