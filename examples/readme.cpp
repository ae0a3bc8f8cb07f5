#include <potentia/gravity.hpp>

int main(int argc, char** argv) {
  Kokkos::ScopeGuard guard(argc, argv);
  Kokkos::View<double*> mass("mass", 2);
  Kokkos::View<double* [3]> position("position", 2);
  Kokkos::deep_copy(mass, 0.5);
  Kokkos::deep_copy(Kokkos::subview(position, 1, 0), 2.0);
  printf("W = %g\n", potentia::Gravity().energy(Kokkos::DefaultExecutionSpace(), {mass, position}));
}
