// The regular force on the first of 100 stars in a row, whose sphere holds two of the others.
#include <potentia/gravity.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  constexpr int n = 100, targets = 1, room = 50;
  const Kokkos::View<double*> mass("mass", n), radius2("radius2", targets), step("step", targets);
  const Kokkos::View<double*[3]> position("position", n), velocity("velocity", n);
  const Kokkos::View<double*[3]> x("x", targets), v("v", targets), acceleration("a", targets), jerk("jerk", targets);
  Kokkos::deep_copy(mass, 1);
  Kokkos::parallel_for(
      "row", n, KOKKOS_LAMBDA(int i) { position(i, 0) = i; });
  Kokkos::deep_copy(radius2, 2.5 * 2.5);

  potentia::GravitySources sources({1, 0, potentia::GravityPrecision::fast});
  const Kokkos::View<int*> count("count", targets);
  const Kokkos::View<int**> index("index", targets, room);
  sources.prepare(exec, {mass, position, velocity});
  sources.regular_field(exec, {x, v, radius2, step}, {{}, acceleration, jerk}, {count, index});

  printf("%d in the sphere, a = %.4f\n", Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), count)(0),
         Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), acceleration)(0, 0));
}
