// A field on slabs of a grid, and the non-local operator on shares of the G-vectors. The rank count changes no result.
#include <potentia/field.hpp>
#include <potentia/mpi.hpp>

#include <cmath>
#include <cstdio>

using Exec = Kokkos::DefaultExecutionSpace;

template <class View>
double sum_over_ranks(const View& view) {
  const auto values = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) sum += Kokkos::complex<double>(values.data()[i]).real();
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

/// The field needs no communication: each rank says where its slab begins.
double field_on_slabs(int rank, int ranks) {
  const int begin = 24 * rank / ranks, end = 24 * (rank + 1) / ranks;
  const Kokkos::View<double***> psi("psi", end - begin, 4, 4), h_psi("h_psi", end - begin, 4, 4);
  Kokkos::deep_copy(psi, 1.0);
  potentia::add_linear_field(Exec(), h_psi, psi, {{0.5, 0, 0}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {begin, 0, 0}});
  return sum_over_ranks(h_psi);
}

/// <beta|V|beta> for one normalised Gaussian projector, which is its D.
double operator_on_shares(int rank, int ranks) {
  potentia::Pseudopotential gaussian{"X", {}, {{}}, {1.5}, {}};
  for (int i = 0; i < 500; ++i) {
    const double r = gaussian.mesh.emplace_back(0.02 * i);
    gaussian.projectors[0].r_beta.push_back(2 * std::pow(M_PI, -0.25) * r * std::exp(-r * r / 2));
  }
  const potentia::ProjectorAtoms atom{{{{12, 0, 0}, {0, 12, 0}, {0, 0, 12}}}, {0}, {{0, 0, 0}}};
  auto sphere = potentia::gk_sphere(atom.cell, {}, 5);
  const std::size_t first = sphere.size() * rank / ranks, size = sphere.size() * (rank + 1) / ranks - first;
  const Kokkos::View<int* [3], Kokkos::LayoutRight, Kokkos::HostSpace> own(sphere[first].data(), size);
  potentia::mpi::Projectors projectors(MPI_COMM_WORLD, Exec(), potentia::ProjectorTables(Exec(), {gaussian}, 5), atom,
                                       {}, Kokkos::create_mirror_view_and_copy(Exec::memory_space(), own));

  const Kokkos::View<Kokkos::complex<double>**> psi("psi", 1, size), v_psi("v_psi", 1, size), result("result", 1, 1);
  projectors.local().values(Exec(), psi);
  projectors.apply(Exec(), psi, v_psi);
  projectors.project(Exec(), v_psi, result);  // whole on every rank
  return sum_over_ranks(result) / ranks;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  {
    const Kokkos::ScopeGuard guard(argc, argv);
    int rank = 0, ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const double field = field_on_slabs(rank, ranks), energy = operator_on_shares(rank, ranks);
    if (rank == 0) std::printf("field %.1f, <V_nl> = %.5f\n", field, energy);
  }
  MPI_Finalize();
}
