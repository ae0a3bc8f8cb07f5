// Which frames a run writes, and where in its file they go. Every call is collective.
#pragma once

#include <cli/state_writer.hpp>
#include <cli/trajectory_scan.hpp>

namespace potentia::cli {

class Trajectory {
 public:
  /// Refuses a file that would replace an input, and looks at what the file holds. It changes no file yet.
  Trajectory(const MdArguments& arguments, const RunStart& start, const StateWriter& writer);

  /// A run goes on after the frames that lead up to its start. Any others are set aside, unless it will write the same
  /// ones again. Returns whether it has taken any out of the file, on rank 0.
  bool open();
  bool wants_frame(std::int64_t step) const;
  void write(Snapshot snapshot);
  /// A checkpoint must not reach the disk before the frames that precede it.
  void sync();

 private:
  bool clear_the_way();

  const MdArguments& arguments_;
  const RunStart& start_;
  const StateWriter& writer_;
  RunRecord record_;
  OlderFrames older_;               // on rank 0
  std::optional<OutputFile> file_;  // the same
  bool wants_first_frame_ = true;
};

}  // namespace potentia::cli
