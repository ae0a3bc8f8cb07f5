// The file of --final for md and relax. Every call is collective.
#pragma once

#include <cli/checkpoints.hpp>
#include <cli/state_writer.hpp>

namespace potentia::cli {

class FinalState : public Checkpoints {
 public:
  /// Refuses a file that would replace an input. It changes no file yet.
  FinalState(const RunArguments& arguments, const RunStart& start, const StateWriter& writer);

  /// From here on it counts the time to a checkpoint. Frames, or a state that lies ahead of the run's start, are set
  /// aside when the file is first replaced. With `at_once` that happens now, as it has for their trajectory.
  void begin(bool at_once = false);

  /// Replaces the file only once all is on the disk. A name that ends in .gz is compressed.
  void write(const std::function<Snapshot()>& take_snapshot, const RunRecord& record);
  /// Whether the file already holds the run's end, so that writing would only change its rounding.
  bool is_complete_at(std::int64_t step, std::int64_t relaxation_steps) const;

 private:
  void write_data_file(Snapshot& snapshot, const RunRecord& record, bool packs);
  void retire_checkpoint(const std::string& path);

  const RunArguments& arguments_;
  const RunStart& start_;
  const StateWriter& writer_;
};

}  // namespace potentia::cli
