// A program that exports a Kokkos of its own, and leaves a handle of the C library behind.
#include <potentia.h>

#include <Kokkos_Core.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Kokkos::View<double*> mass("mass", 2), position("position", 6);
  Kokkos::deep_copy(mass, 1.0);
  Kokkos::deep_copy(Kokkos::subview(position, 5), 4.0);
  potentia_gravity* gravity = nullptr;
  double energy = 0;
  potentia_gravity_create(&gravity, 1, 0, POTENTIA_PRECISION_DOUBLE);
  potentia_gravity_energy(gravity, 2, mass.data(), position.data(), &energy);
  Kokkos::deep_copy(mass, energy);
  return std::abs(energy + 0.25) < 1e-15 ? 0 : 1;
}
