#include <cli/final_state.hpp>

#include <cli/ranks.hpp>

#include <filesystem>

namespace potentia::cli {

FinalState::FinalState(const RunArguments& arguments, const RunStart& start, const StateWriter& writer)
    : Checkpoints(arguments, start.is_resumed), arguments_(arguments), start_(start), writer_(writer) {
  if (!*this) return;
  for (const std::string& path : {arguments.final_state, checkpoint_path(arguments)}) {
    for (const std::string& potential : arguments.potentials)
      refuse_overwriting("--final", path, "potential", potential);
    if (!is_stream(arguments.trajectory)) refuse_overwriting("--final", path, "trajectory", arguments.trajectory);
    if (start.system.frames > 1) refuse_overwriting("--final", path, "trajectory", arguments.structure);
    if (!start.system.skipped_sections.empty())
      refuse_overwriting("--final", path, "data file, and lose the sections that are not read", arguments.structure);
  }
}

void FinalState::begin(bool at_once) {
  const auto holds = [&](const std::string& path) -> const char* {
    if (overwrites(path, arguments_.structure)) return nullptr;
    const detail::io::FileOutline older = detail::io::outline_of(path);
    if (older.has_more_frames) return "frames";
    return older.step > start_.step ? "a state of a later step" : nullptr;
  };
  // A trajectory may fill the disk, and the state must fit then.
  const bool needs_room = !arguments_.trajectory.empty() && !is_stream(arguments_.trajectory);
  Checkpoints::begin({arguments_.final_state, checkpoint_path(arguments_)}, holds, at_once,
                     needs_room ? writer_.frame_bytes() * (arguments_.wants_data_file() ? 2 : 1) : 0);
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
  const bool packs = std::filesystem::path(arguments_.final_state).extension() == ".gz";
  save(record.is_unfinished, [&] {
    Snapshot snapshot = take_snapshot();
    if (arguments_.wants_data_file()) return write_data_file(snapshot, record, packs);
    wrap_if_wanted(arguments_, snapshot.share);
    write_file(arguments_.final_state, file_, [&] { writer_.write_frame(file_, snapshot, record, packs); });
  });
}

bool FinalState::is_complete_at(std::int64_t step, std::int64_t relaxation_steps) const {
  return start_.is_resumed && !start_.record.is_unfinished && !arguments_.wants_data_file() && step == start_.step &&
         relaxation_steps == start_.record.relaxation_steps;
}

}  // namespace potentia::cli
