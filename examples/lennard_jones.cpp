// Relaxes an argon crystal and its cell with a force field of the program's own.
#include <potentia/relax.hpp>

#include <cstdio>

using namespace potentia;
using Exec = Kokkos::DefaultExecutionSpace;

struct LennardJones : ForceField<Exec> {
  double epsilon = 0.0104, sigma = 3.4;  // in eV and angstrom

  double cutoff() const override { return 8 * sigma; }
  bool conserves_momentum() const override { return true; }
  void compute(const Exec& exec, const FieldAtoms<Exec>& atoms, const FieldSums<Exec>& sums) override {
    const double e = epsilon, s = sigma;
    Kokkos::parallel_for(
        "pairs", Kokkos::RangePolicy<Exec>(exec, 0, atoms.count), KOKKOS_LAMBDA(int i) {
          for (const Neighbor& other : atoms.neighbors(i)) {
            const double q = s / other.r, q6 = q * q * q * q * q * q;
            sums.add_pair(i, other, 4 * e * q6 * (q6 - 1), -24 * e * q6 * (2 * q6 - 1) / other.r);
          }
        });
  }
};

int main(int argc, char** argv) try {
  Kokkos::ScopeGuard guard(argc, argv);
  const Exec exec;
  Structure crystal;
  crystal.cell = {{{{0, 2.6, 2.6}, {2.6, 0, 2.6}, {2.6, 2.6, 0}}}, {true, true, true}};
  crystal.type_names = {"Ar"};
  crystal.types = {0};
  crystal.positions = {{0, 0, 0}};

  LennardJones argon;
  const RelaxReport end = Relaxation(exec, argon, crystal, {1e-6, CellFreedom::iso}).converge(exec);
  // Without a cutoff, the lattice sums give 1.542 and -8.610.
  std::printf("a = %.2f sigma, E = %.1f epsilon\n", 2 * end.cell.vectors[0][1] / argon.sigma,
              end.energy / argon.epsilon);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
