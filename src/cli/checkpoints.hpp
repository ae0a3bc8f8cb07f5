// The file of --final, which is also a run's checkpoint: when it is written, and how it takes an older file's place.
// What it holds is left to each command. Every call is collective.
#pragma once

#include <cli/commands.hpp>
#include <cli/output.hpp>
#include <cli/output_file.hpp>

namespace potentia::cli {

class Checkpoints {
 public:
  /// It changes no file yet.
  Checkpoints(const CheckpointArguments& arguments, bool is_resumed);

  explicit operator bool() const { return !options_.final_state.empty(); }

  /// Refuses a file that cannot be written.
  void open();
  bool is_checkpoint_due() const;
  /// The same on rank 0, and false elsewhere. It is not collective.
  bool is_checkpoint_due_here() const;
  /// The end of a message about a run that has stopped. It says where the run can go on, if anywhere.
  std::string advice() const;

 protected:
  /// From here on it counts the time to a checkpoint. holds(path) says what one of the paths holds that the run must
  /// not destroy, or is null. Such a file is set aside when it is first replaced, or with `at_once` now. The disk keeps
  /// `spare_bytes` free for the state.
  void begin(const std::vector<std::string>& paths, const std::function<const char*(const std::string&)>& holds,
             bool at_once, std::int64_t spare_bytes);
  /// `write_files` calls write_file() for each of the state's files.
  void save(bool is_unfinished, const std::function<void()>& write_files);
  /// Replaces the file only once all is on the disk.
  void write_file(const std::string& path, std::optional<OutputFile>& file, const std::function<void()>& write_text);
  void set_aside_if_ahead(const std::string& path, OutputFile& file);

  bool is_stream_ = false;
  std::optional<OutputFile> file_;  // on rank 0, until it is first written

 private:
  const CheckpointArguments& options_;
  std::optional<SpareRoom> room_;  // on rank 0
  Stopwatch since_last_;
  double last_seconds_ = 0;                          // that writing took
  std::map<std::string, const char*> to_set_aside_;  // on rank 0: paths, and what they hold
  bool is_resumed_, is_saved_;
};

}  // namespace potentia::cli
