// Where md or relax starts: at its input or, with --resume, at its last checkpoint. Every call is collective.
#pragma once

#include <cli/loaded_system.hpp>
#include <cli/run_record.hpp>

namespace potentia::cli {

struct RunStart {
  /// `settings` is the record of the command line alone. Throws if --resume finds the checkpoint of another run.
  RunStart(const RunArguments& arguments, RunRecord settings, setup::Purpose purpose);

  /// This rank's block of the atoms, as the run takes them up. It frees the system's atoms.
  Structure take_share();

  LoadedSystem system;      ///< The input. If the run has written to that, the checkpoint.
  std::vector<int> copies;  ///< Of the system.
  std::int64_t atoms, step;
  RunRecord record;  ///< For a resumed run, that of the checkpoint.
  bool is_resumed = false, appends_to_input = false;
  bool inherits_history = false;  ///< From the input or the checkpoint.

 private:
  std::string checkpoint_;  // if the atoms are yet to be read from it
};

/// The file from which a run resumes. A data file cannot hold all of a state, so it gets a second file beside it.
inline std::string checkpoint_path(const RunArguments& arguments) {
  return arguments.final_state + (arguments.wants_data_file() ? ".resume" : "");
}

}  // namespace potentia::cli
