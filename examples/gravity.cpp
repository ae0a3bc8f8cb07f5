// The energy of a binary, and the acceleration of its first star.
#include <potentia/gravity.hpp>

#include <cstdio>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<double*> mass("mass", 2);
  const Kokkos::View<double*[3]> position("position", 2), acceleration("acceleration", 2);
  Kokkos::deep_copy(mass, 0.5);
  Kokkos::deep_copy(Kokkos::subview(position, 1, 0), 2.0);

  potentia::Gravity gravity;  // G = 1, no softening, double precision
  const double energy = gravity.energy(exec, {mass, position});
  gravity.field(exec, {mass, position}, {{}, acceleration});

  const auto a = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), acceleration);
  std::printf("W = %.4f, a = %.4f\n", energy, a(0, 0));
}
