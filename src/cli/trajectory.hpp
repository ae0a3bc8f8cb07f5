// Which frames a run writes, and where in its file they go. Every call is collective.
#pragma once

#include <cli/eam_system.hpp>
#include <cli/output_file.hpp>

namespace potentia::cli {

class Trajectory {
 public:
  /// Refuses a file that would replace an input or the final state. It changes no file yet.
  Trajectory(const MdArguments& arguments, const EamSystem& start, std::int64_t atoms);

  /// A run from step 0 replaces its trajectory. A later one goes on after the frames up to its first step.
  void open();
  bool wants_frame(std::int64_t step) const;

  std::optional<OutputFile> file;  ///< On rank 0, once it is open.

 private:
  const MdArguments& arguments_;
  std::int64_t atoms_, first_step_;
  bool wants_first_frame_ = true;
};

}  // namespace potentia::cli
