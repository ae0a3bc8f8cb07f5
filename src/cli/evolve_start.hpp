// Where evolve starts: at its input or, with --resume, at its last checkpoint.
#pragma once

#include <cli/run_record.hpp>
#include <setup/nbody_system.hpp>

namespace potentia::cli {

struct EvolveStart {
  /// Throws if --resume finds the checkpoint of another run, or if the run would go backwards. Collective.
  explicit EvolveStart(const EvolveArguments& arguments);

  setup::NBodySystem system;  ///< This rank's share.
  std::size_t particles = 0;  ///< Of all ranks.
  std::string path;           ///< Of the file that the system is from.
  RunRecord record;
  bool is_resumed = false;
};

}  // namespace potentia::cli
