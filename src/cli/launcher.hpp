// What the environment tells of the program that started this one: mpirun, mpiexec or srun.
#pragma once

namespace potentia::cli {

inline constexpr const char* task_farm_advice = "; for a run of its own on each, add --no-mpi";

bool launcher_offers_mpi();

/// Throws if the launcher started more processes than MPI has ranks. Each would do the whole run, and write the same
/// files. `cause` says how that comes about.
void require_one_job(int ranks, const char* cause);

}  // namespace potentia::cli
