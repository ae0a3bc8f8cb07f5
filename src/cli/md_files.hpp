// The trajectory and the final state of a run. Every call is collective, and rank 0 writes.
#pragma once

#include <cli/eam_system.hpp>
#include <cli/output_file.hpp>

namespace potentia::cli {

class MdFiles {
 public:
  /// Refuses outputs that would replace an input or each other. It changes no file yet.
  MdFiles(const MdArguments& arguments, const EamSystem& start, std::int64_t atoms);

  /// A run from step 0 replaces its trajectory. A later one goes on after the frames up to its first step.
  void open();

  bool wants_frame(std::int64_t step) const;
  /// These two take this rank's share of the atoms.
  void write_frame(const Structure& share) { write(trajectory_, share); }
  void write_final_state(const Structure& share) { write(final_state_, share); }

 private:
  void write(std::optional<OutputFile>& file, const Structure& share) const;

  const MdArguments& arguments_;
  std::int64_t atoms_, first_step_;
  bool mask_has_axes_, wants_first_frame_ = true;
  std::optional<OutputFile> trajectory_, final_state_;
};

}  // namespace potentia::cli
