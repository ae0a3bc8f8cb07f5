// The overlaps of hydrogen's 1s and 2s functions.
#include <potentia/radial.hpp>

#include <cmath>
#include <cstdio>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  constexpr int points = 1500;
  const Kokkos::View<double*> r("r", points);
  const Kokkos::View<double**> values("values", 2, points), overlaps("overlaps", 2, 2);
  Kokkos::parallel_for(
      "sample", points, KOKKOS_LAMBDA(int i) {
        r(i) = 1e-6 * exp(0.012 * i);
        values(0, i) = 2 * exp(-r(i));
        values(1, i) = (2 - r(i)) * exp(-r(i) / 2) / sqrt(8.0);
      });

  const Kokkos::View<double***, Kokkos::LayoutRight> splines("splines", 2, 4, points);
  const potentia::RadialGrid grid(exec, r);
  grid.spline(exec, values, splines);
  potentia::InnerProducts(exec, grid, 2).all(exec, splines, splines, overlaps);

  const auto s = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), overlaps);
  std::printf("<1s|1s> = %.6f, |<1s|2s>| = %.6f, <2s|2s> = %.6f\n", s(0, 0), std::abs(s(0, 1)), s(1, 1));
}
