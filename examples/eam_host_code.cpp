// The two EAM passes as an MD code calls them, with its own ghosts and list: here a periodic chain of atoms.
#include <potentia/eam.hpp>

#include <cmath>
#include <cstdio>

/// F = -rho^2, f = (4 - r)^2 and no pair term.
potentia::EamPotential toy_potential() {
  potentia::EamElement element{"X", 1, {}, {{}}, {std::vector<double>(401, 0.0)}};
  for (int k = 0; k <= 400; ++k) {
    element.embedding.push_back(-std::pow(0.01 * k, 2));
    element.density[0].push_back(std::pow(4 - 0.01 * k, 2));
  }
  return {{element}, 0.01, 0.01, 4, 4};
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  constexpr int owned = 100, left = owned, right = owned + 1;  // a ghost at each end
  const Kokkos::View<double*[3]> x("x", owned + 2), forces("forces", owned);
  const Kokkos::View<int*> types("types", owned + 2), counts("counts", owned), senders("senders", 2),
      ghosts("ghosts", 2);
  const Kokkos::View<int**> table("neighbors", owned, 8);
  const Kokkos::View<double*> message("message", 2);
  Kokkos::deep_copy(types, 1);
  Kokkos::parallel_for(
      "build_chain", owned, KOKKOS_LAMBDA(int i) {
        x(i, 0) = 3.0 * i;
        counts(i) = 2;
        table(i, 0) = i == 0 ? left : i - 1;
        table(i, 1) = i == owned - 1 ? right : i + 1;
        if (i > 0) return;
        x(left, 0) = -3, senders(0) = owned - 1, ghosts(0) = left;
        x(right, 0) = 3.0 * owned, senders(1) = 0, ghosts(1) = right;
      });

  potentia::Eam eam(exec, toy_potential(), {"", "X"});  // types count from 1 in this code
  eam.densities(exec, x, types, potentia::Neighbors<>::padded(counts, table));
  eam.pack(exec, senders, message);
  // A parallel code would wait for `exec` here, and send the message to the ghosts' rank.
  eam.unpack(exec, ghosts, message);
  potentia::Eam<>::Outputs outputs{forces};
  outputs.energy = outputs.virial = true;
  const potentia::EamTotals totals = eam.forces(exec, outputs);
  std::printf("per atom: energy %.4f eV, virial %.4f eV\n", totals.energy / owned, totals.virial[0] / owned);
}
