// What the benchmarks on ranks share.
#pragma once

#include <mpi.h>
#include <Kokkos_Core.hpp>

#include <cstdio>

inline int rank = 0, ranks = 1;

/// Starts MPI and Kokkos, which takes its own arguments away, and ends them after the work.
template <class Work>
int run_on_ranks(int& argc, char** argv, const Work& work) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    const Kokkos::ScopeGuard guard(argc, argv);
    work();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return 0;
}

template <class Work>
double seconds_for(const Work& work) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  return MPI_Wtime() - start;
}

/// The time that gives the ranks' mean rate.
inline double over_ranks(double seconds) {
  double rate = 1 / seconds;
  MPI_Allreduce(MPI_IN_PLACE, &rate, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return ranks / rate;
}
