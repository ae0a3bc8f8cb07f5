// The file of --final, which is also the run's checkpoint. Every call is collective.
#pragma once

#include <cli/output.hpp>
#include <cli/state_writer.hpp>

namespace potentia::cli {

class FinalState {
 public:
  /// Refuses a file that would replace an input. It changes no file yet.
  FinalState(const RunArguments& arguments, const RunStart& start, const StateWriter& writer);

  explicit operator bool() const { return !arguments_.final_state.empty(); }

  /// Refuses a file that cannot be written.
  void open();
  /// From here on it counts the time to a checkpoint. Frames, or a state that lies ahead of the run's start, are set
  /// aside when the file is first replaced. With `at_once` that happens now, as it has for their trajectory.
  void begin(bool at_once = false);

  bool is_checkpoint_due() const;
  /// Replaces the file only once all is on the disk. A name that ends in .gz is compressed.
  void write(const std::function<Snapshot()>& take_snapshot, const RunRecord& record);
  /// Whether the file already holds the run's end, so that writing would only change its rounding.
  bool is_complete_at(std::int64_t step, std::int64_t relaxation_steps) const;

  /// The end of a message about a run that has stopped. It says where the run can go on, if anywhere.
  std::string advice() const;

 private:
  void set_aside_if_ahead(const std::string& path, OutputFile& file);
  void write_data_file(Snapshot& snapshot, const RunRecord& record, bool packs);
  void retire_checkpoint(const std::string& path);
  void write_file(const std::string& path, std::optional<OutputFile>& file, const std::function<void()>& write_text);

  const RunArguments& arguments_;
  const RunStart& start_;
  const StateWriter& writer_;
  bool is_stream_ = false;
  std::optional<OutputFile> file_;  // on rank 0, until it is first written
  std::optional<SpareRoom> room_;   // on rank 0
  Stopwatch since_last_;
  double last_seconds_ = 0;                          // that writing took
  std::map<std::string, const char*> to_set_aside_;  // on rank 0: paths, and what they hold
  bool is_saved_;
};

}  // namespace potentia::cli
