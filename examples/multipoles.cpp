// A thin spherical shell of unit mass and radius, by the fast multipole method.
#include <potentia/gravity.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  constexpr int n = 200000;
  const Kokkos::View<double*> mass("mass", n), potential("potential", 1);
  const Kokkos::View<double*[3]> position("position", n), acceleration("acceleration", n), centre("centre", 1);
  Kokkos::deep_copy(mass, 1.0 / n);
  Kokkos::parallel_for(
      "Fibonacci spiral", n, KOKKOS_LAMBDA(int i) {
        const double z = (2.0 * i + 1) / n - 1, ring = sqrt(1 - z * z), angle = 2.399963229728653 * i;
        position(i, 0) = ring * cos(angle);
        position(i, 1) = ring * sin(angle);
        position(i, 2) = z;
      });

  potentia::GravityOptions options;
  options.method = potentia::GravityMethod::fmm;
  options.tolerance = 1e-4;
  potentia::GravitySources sources(options);
  sources.prepare(exec, {mass, position});
  const double energy = sources.energy_and_field(exec, {{}, acceleration});
  sources.field_at(exec, {centre}, {potential});

  printf("W = %.2f, potential at the centre %.3f\n", energy,
         Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), potential)(0));
}
