// What the states and frames of md and relax say about the run that wrote them, in the key potentia_run; and
// the states of evolve, in the key run. It decides whether --resume goes on from a file.
#pragma once

#include <cli/commands.hpp>

namespace potentia::cli {

struct RunRecord {
  /// The settings of a command, with nothing yet about its start.
  explicit RunRecord(const MdArguments& arguments);
  explicit RunRecord(const RelaxArguments& arguments);
  explicit RunRecord(const setup::NBodySettings& settings);  ///< Of evolve.
  /// Nothing if the text is empty or damaged.
  static std::optional<RunRecord> parse(std::string_view text);
  std::string text() const;

  /// These two say in words how this run is not the wanted one, and are empty if it is. The first looks only at the
  /// command line, and the second also at what the input files hold.
  std::string other_options_than(const RunRecord& wanted) const;
  std::string other_run_than(const RunRecord& wanted) const;
  /// Whether this run goes on from the file, whose record is `stored`. If not, it throws unless the file is an earlier
  /// state, which the run may replace. `is_ahead` says that the file is none for sure.
  bool resumes_from(const std::string& path, const std::optional<RunRecord>& stored, bool is_ahead) const;

  std::string command;
  std::map<std::string, std::string> options;  ///< Those that change the atoms' path, by name.
  std::string potential;                       ///< A checksum of its files.
  std::optional<double> start;                 ///< The input's fingerprint, unless the run writes to its input.
  std::int64_t first_step = 0;
  /// Is made by a run from step 0, and handed on to all runs that continue it. They may share a trajectory.
  std::string history;

  // Only a final state has these.
  std::int64_t relaxation_steps = 0;
  bool is_unfinished = false;

 private:
  RunRecord() = default;
  RunRecord(std::string name, const RunArguments& arguments);
};

/// Refuses a --final that cannot be read back.
void require_resumable(const std::string& final_state);
[[noreturn]] void refuse_checkpoint(const std::string& path, const std::string& cause);

}  // namespace potentia::cli
