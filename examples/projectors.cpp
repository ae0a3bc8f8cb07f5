// The non-local operator of silicon at the Gamma point, and its expectation value in the first plane waves.
// usage: example_projectors Si.UPF
#include <potentia/io.hpp>
#include <potentia/projectors.hpp>

#include <cstdio>

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard guard(argc, argv);
  if (argc != 2) throw potentia::Error("usage: example_projectors Si.UPF");
  const Kokkos::DefaultExecutionSpace exec;
  constexpr double half = 10.26 / 2, cutoff = 5;
  const potentia::ProjectorAtoms silicon{
      {{{0, half, half}, {half, 0, half}, {half, half, 0}}}, {0, 0}, {{0, 0, 0}, {0.25, 0.25, 0.25}}};
  const potentia::Vec3 k{0, 0, 0};

  auto sphere = potentia::gk_sphere(silicon.cell, k, cutoff);
  const Kokkos::View<int* [3], Kokkos::LayoutRight, Kokkos::HostSpace> on_host(sphere[0].data(), sphere.size());
  const auto miller = Kokkos::create_mirror_view_and_copy(Kokkos::DefaultExecutionSpace::memory_space(), on_host);
  const potentia::ProjectorTables tables(exec, {potentia::read_upf(argv[1])}, cutoff);
  potentia::Projectors projectors(exec, tables, silicon, k, miller);

  constexpr int bands = 10;
  using Waves = Kokkos::View<Kokkos::complex<double>**, Kokkos::LayoutRight>;
  const Waves psi("psi", bands, sphere.size()), v_psi("v_psi", bands, sphere.size());
  Kokkos::parallel_for(
      "plane_waves", bands, KOKKOS_LAMBDA(int n) { psi(n, n) = 1; });
  projectors.apply(exec, psi, v_psi);

  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), v_psi);
  for (int n = 0; n < bands; ++n)
    std::printf("G = (%2d %2d %2d)  <V_nl> = %.6f hartree\n", sphere[n][0], sphere[n][1], sphere[n][2],
                result(n, n).real());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
