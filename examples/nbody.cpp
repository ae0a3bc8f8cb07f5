// A binary star on a circular orbit in a galaxy, with a second, made-up field that the caller supplies.
#include <potentia/nbody.hpp>

/// A uniform pull along z.
struct Lift {
  KOKKOS_FUNCTION potentia::FieldValue operator()(double /*time*/, const double* x, const double* /*v*/) const {
    return {-0.02 * x[2], {0, 0, 0.02}, {}};
  }
};

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  const potentia::NBodyState binary{{0.5, 0.5}, {{99.5, 0, 0}, {100.5, 0, 0}}, {{0, 1.5, 0}, {0, 2.5, 0}}};
  potentia::NBodyOptions options;  // Hermite, with G = 1
  options.external = {potentia::ExternalPotential::logarithmic(2)};
  potentia::NBody<> run(exec, binary, options, Lift());
  const double before = run.totals(exec).energy();
  run.advance_to(exec, 10);
  const potentia::NBodyState end = run.state(exec);

  printf("z = %.2f, energy %.4f before and %.4f after\n", (end.position[0][2] + end.position[1][2]) / 2, before,
         run.totals(exec).energy());
}
