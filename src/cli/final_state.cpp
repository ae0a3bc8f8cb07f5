#include <cli/final_state.hpp>

#include <cli/ranks.hpp>

#include <filesystem>
#include <set>

namespace potentia::cli {

FinalState::FinalState(const RunArguments& arguments, const RunStart& start, const StateWriter& writer)
    : arguments_(arguments), start_(start), writer_(writer), is_saved_(start.is_resumed) {
  if (!*this) return;
  is_stream_ = ranks::from_first(is_stream(arguments.final_state));
  if (is_stream_ && arguments.checkpoint) warn("--checkpoint has no effect, since --final is no regular file");
  for (const std::string& path : {arguments.final_state, checkpoint_path(arguments)}) {
    for (const std::string& potential : arguments.potentials)
      refuse_overwriting("--final", path, "potential", potential);
    if (!is_stream(arguments.trajectory)) refuse_overwriting("--final", path, "trajectory", arguments.trajectory);
    if (start.system.frames > 1) refuse_overwriting("--final", path, "trajectory", arguments.structure);
    if (!start.system.skipped_sections.empty())
      refuse_overwriting("--final", path, "data file, and lose the sections that are not read", arguments.structure);
  }
}

void FinalState::open() {
  if (*this) ranks::on_first([&] { file_.emplace(arguments_.final_state); });
}

void FinalState::begin(bool at_once) {
  if (!*this || is_stream_) return;
  ranks::on_first([&] {
    for (const std::string& path : std::set{arguments_.final_state, checkpoint_path(arguments_)}) {
      if (start_.is_resumed || arguments_.overwrite || overwrites(path, arguments_.structure)) continue;
      const detail::io::FileOutline older = detail::io::outline_of(path);
      if (!older.has_more_frames && older.step <= start_.step) continue;
      to_set_aside_[path] = older.has_more_frames ? "frames" : "a state of a later step";
      // A file that is overwritten in place cannot wait.
      if (OutputFile file(path); at_once || !file.has_draft()) set_aside_if_ahead(path, file);
    }
    // A trajectory may fill the disk, and the state must fit then.
    if (!arguments_.trajectory.empty() && !is_stream(arguments_.trajectory))
      room_.emplace(arguments_.final_state, writer_.frame_bytes() * (arguments_.wants_data_file() ? 2 : 1));
  });
  since_last_ = {};
}

void FinalState::set_aside_if_ahead(const std::string& path, OutputFile& file) {
  const auto older = to_set_aside_.find(path);
  if (std::error_code ignored; older == to_set_aside_.end() || !std::filesystem::exists(path, ignored)) return;
  warn(detail::concatenate(path, ": it holds ", older->second, ", so it is moved to ", file.move_aside()));
  to_set_aside_.erase(older);
}

bool FinalState::is_checkpoint_due() const {
  if (!*this || is_stream_) return false;
  constexpr double usual_seconds = 600, most_share = 0.01;
  const double interval = arguments_.checkpoint.value_or(std::max(usual_seconds, last_seconds_ / most_share));
  return ranks::from_first(since_last_.seconds() >= interval);
}

void FinalState::write_file(const std::string& path, std::optional<OutputFile>& file,
                            const std::function<void()>& write_text) {
  try {
    ranks::on_first<WriteError>([&] {
      if (!file) file.emplace(path);
    });
    write_text();
    ranks::on_first<WriteError>([&] { file->sync(), set_aside_if_ahead(path, *file), file->publish(); });
  } catch (const WriteError&) {
    file.reset();
    throw;
  }
  file.reset();
}

/// The file beside a data file would otherwise take a later --resume back to an earlier step.
void FinalState::retire_checkpoint(const std::string& path) {
  if (detail::io::outline_of(path).run_settings.empty() || overwrites(path, arguments_.structure)) return;
  OutputFile file(path);
  set_aside_if_ahead(path, file);
  std::error_code ignored;
  std::filesystem::remove(path, ignored);
}

void FinalState::write_data_file(Snapshot& snapshot, const RunRecord& record, bool packs) {
  const std::string checkpoint = checkpoint_path(arguments_);
  std::optional<OutputFile> beside;
  const auto write_checkpoint = [&] {
    write_file(checkpoint, beside, [&] { writer_.write_frame(beside, snapshot, record, packs); });
  };
  // A run that will be resumed needs the checkpoint first, since the data file may replace its input.
  if (arguments_.resume) write_checkpoint();
  write_file(arguments_.final_state, file_, [&] { writer_.write_data(file_, snapshot, record, packs); });
  if (arguments_.resume || is_stream_) return;
  if (record.is_unfinished)
    write_checkpoint();
  else
    ranks::on_first<WriteError>([&] { retire_checkpoint(checkpoint); });
}

void FinalState::write(const std::function<Snapshot()>& take_snapshot, const RunRecord& record) {
  const Stopwatch clock;
  Snapshot snapshot = take_snapshot();
  const bool packs = std::filesystem::path(arguments_.final_state).extension() == ".gz";
  if (room_) room_->release();
  if (arguments_.wants_data_file()) {
    write_data_file(snapshot, record, packs);
  } else {
    writer_.wrap_if_wanted(snapshot.share);
    write_file(arguments_.final_state, file_, [&] { writer_.write_frame(file_, snapshot, record, packs); });
  }
  if (room_ && record.is_unfinished) room_->reserve();
  is_saved_ = true;
  last_seconds_ = clock.seconds();
  since_last_ = {};
}

bool FinalState::is_complete_at(std::int64_t step, std::int64_t relaxation_steps) const {
  return start_.is_resumed && !start_.record.is_unfinished && !arguments_.wants_data_file() && step == start_.step &&
         relaxation_steps == start_.record.relaxation_steps;
}

std::string FinalState::advice() const {
  if (!is_saved_ || is_stream_) return {};
  return detail::concatenate("; repeat the command", arguments_.resume ? "" : " with --resume", ", or continue from ",
                             arguments_.final_state);
}

}  // namespace potentia::cli
