#include <cli/launcher.hpp>

#include <potentia/io/text.hpp>

#include <algorithm>
#include <cstdlib>

namespace potentia::cli {
namespace {

std::optional<std::int64_t> variable(const char* name) {
  const char* const text = std::getenv(name);
  return text != nullptr ? detail::io::to_integer(text) : std::nullopt;
}

/// The number of processes that were started together, as far as this one can tell.
std::int64_t launched_processes() {
  // An MPI's own launcher comes first, since it may run inside a Slurm step of another size.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"})
    if (const auto size = variable(name)) return *size;
  // Only one task of `srun --pty` has the terminal. A batch script has SLURM_NTASKS too, but is task 0 of no step.
  if (const auto tasks = variable("SLURM_STEP_NUM_TASKS")) return variable("SLURM_PTY_PORT") ? 1 : *tasks;
  if (variable("SLURM_PROCID") > 0 || (variable("SLURM_STEP_ID") >= 0 && variable("SLURM_STEP_ID") < 1 << 30))
    return variable("SLURM_NTASKS").value_or(1);
  return 1 + std::max(variable("PMIX_RANK").value_or(0), variable("PMI_RANK").value_or(0));
}

}  // namespace

bool launcher_offers_mpi() { return variable("OMPI_COMM_WORLD_SIZE") || variable("PMIX_RANK") || variable("PMI_RANK"); }

void require_one_job(int ranks, const char* cause) {
  if (const std::int64_t launched = launched_processes(); launched > ranks)
    detail::fail("the launcher started ", launched, " processes, but ", cause,
                 ", so they would all do the same run and write the same files", task_farm_advice);
}

}  // namespace potentia::cli
