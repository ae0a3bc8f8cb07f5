// Adds a field along z to two bands on a padded grid.
#include <potentia/field.hpp>

#include <cstdio>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<double****> psi("psi", 2, 8, 8, 10), h_psi("h_psi", 2, 8, 8, 10);
  Kokkos::deep_copy(psi, 1.0);

  potentia::LinearField field;
  field.strength = {0, 0, 0.01};
  field.grid_vectors = {{{0.25, 0, 0}, {0, 0.25, 0}, {0, 0, 0.25}}};
  field.begin = {0, 0, 8};  // this subdomain starts at the ninth plane
  const auto active = [](const auto& array) {
    return Kokkos::subview(array, Kokkos::ALL, Kokkos::ALL, Kokkos::ALL, std::pair(0, 8));
  };
  potentia::add_linear_field(exec, active(h_psi), active(psi), field);

  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), h_psi);
  std::printf("last plane %.4f, padding %.4f\n", result(1, 0, 0, 7), result(1, 0, 0, 8));
}
