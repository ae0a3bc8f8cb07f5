#include <cli/frame_list.hpp>

#include <cli/checkpoints.hpp>
#include <cli/frame_source.hpp>
#include <cli/interrupt.hpp>
#include <cli/loaded_system.hpp>
#include <cli/ranks.hpp>
#include <cli/state_writer.hpp>
#include <cli/supervisor.hpp>
#include <setup/batches.hpp>

#include <cstdarg>
#include <cstdio>
#include <filesystem>

namespace potentia::cli {
namespace {

/// The file of --final, with a frame for each of the input's. It replaces an older one only at the end.
class FinalFrames : public Checkpoints {
 public:
  explicit FinalFrames(const RunArguments& arguments)
      : Checkpoints(arguments, false),
        path_(arguments.final_state),
        packs_(std::filesystem::path(path_).extension() == ".gz") {
    for (const std::string& potential : arguments.potentials)
      refuse_overwriting("--final", path_, "potential", potential);
    refuse_overwriting("--final", path_, "list of frames", arguments.structure);
    open();
    const auto holds = [](const std::string& path) -> const char* {
      const detail::io::FileOutline older = detail::io::outline_of(path);
      return older.has_more_frames ? "frames" : older.step > 0 ? "a state of a later step" : nullptr;
    };
    begin({path_}, holds, false, 0);
  }

  void append(const std::string& frames) {
    if (!file_ || frames.empty()) return;
    has_frames_ = false;  // a failed write takes the earlier ones with it
    packs_ ? write_gzip(*file_, frames) : file_->write(frames);
    has_frames_ = true;
  }

  void publish() {
    if (has_frames_) write_file(path_, file_, [] {});
  }
  bool has_frames() const { return has_frames_; }

 private:
  std::string path_;
  bool packs_, has_frames_ = false;
};

std::string frame_text(Structure& structure, const detail::io::FrameResults& results, std::string error) {
  if (!error.empty()) {
    std::replace_if(
        error.begin(), error.end(), [](unsigned char c) { return c < ' '; }, ' ');
    structure.keys.push_back("potentia_error=" + detail::io::in_quotes(error));
  }
  const detail::io::FrameText frame(structure, detail::io::needs_mask_with_axes(structure), results);
  std::string text = frame.head(static_cast<std::int64_t>(structure.positions.size()));
  for (std::size_t atom = 0; atom < structure.positions.size(); ++atom) frame.append_row(text, atom);
  return text;
}

class ListRun {
 public:
  ListRun(const RunArguments& arguments, const ListCommand& command, bool json)
      : arguments_(arguments), command_(command), json_(json), source_(arguments, command.purpose), final_(arguments) {
    warn_of_idle_output_options(arguments);
  }

  void run() {
    const auto place = [&] { return detail::concatenate("frame ", done_); };
    const auto advice = [&](bool is_saved) {
      return is_saved && final_.has_frames() ? "; " + arguments_.final_state + " holds the frames before it" : "";
    };
    supervise({[&] { take_parts(); }, [&] { final_.publish(); }, place, advice,
               [&](const std::string& error) { end_json(error); }},
              json_);
    try {
      source_.refuse_idle_pairs();
      if (failed_ > 0)
        detail::fail(arguments_.structure, ": ", failed_, " of ", done_, done_ == 1 ? " frame" : " frames",
                     " failed; the first is frame ", first_failed_);
    } catch (const Error& error) {
      end_json(error.what());
      flush_output();
      throw;
    }
    end_json({});
  }

 private:
  struct Interrupted {};

  /// A frame, and what will be printed and written for it.
  struct Entry : Frame {
    std::string printed{}, written{};
  };

  void take_parts() {
    try {
      for (bool has_more = true; has_more;) {
        std::vector<Entry> part;
        std::string unreadable;
        try {
          has_more = read_part(part);
        } catch (const Error& error) {
          unreadable = error.what();
        }
        compute(part);
        put_out(part);
        if (!unreadable.empty()) throw Halt(unreadable);
      }
    } catch (const Interrupted&) {
      progress_.clear();
    } catch (const Error& error) {
      progress_.clear();
      if (done_ == 0) throw;
      throw Halt(detail::cause_of(error));  // the frames so far are sound
    }
  }

  void show_progress(std::int64_t done) {
    if (interrupted()) throw Interrupted{};
    progress_.show_count(command_.name, done, "frames");
  }

  /// Returns whether the file may have more.
  bool read_part(std::vector<Entry>& part) {
    constexpr std::int64_t frame_overhead = 16;  // in atoms
    for (std::int64_t atoms = 0; atoms < command_.part_atoms;) {
      std::optional<Frame> frame = source_.next();
      if (!frame) return false;
      if (frame->error.empty()) admit(*frame);
      atoms += frame_overhead + static_cast<std::int64_t>(frame->structure.positions.size());
      part.push_back({std::move(*frame)});
      show_progress(done_);
    }
    return true;
  }

  void admit(Frame& frame) const {
    Structure& structure = frame.structure;
    try {
      refuse_stresses_without_volume(arguments_, structure.cell);
      if (const std::int64_t atoms = replicated_size(structure, arguments_.replicate);
          command_.require_room && atoms > command_.part_atoms)
        command_.require_room(structure, source_.files().potential(structure.type_names), atoms);
      structure = own_share(std::move(structure), arguments_.replicate);
    } catch (const Error& error) {
      frame.error = detail::cause_of(error);
    }
  }

  void compute(std::vector<Entry>& part) {
    std::vector<Entry*> entries;
    std::vector<Structure> sound;
    for (Entry& entry : part) {
      if (entry.error.empty())
        entries.push_back(&entry), sound.push_back(std::move(entry.structure));
      else
        render(entry, entry.structure, {entry.error}, {});
    }
    const setup::Front once{front.wording, [&](const std::string& warning) { warn_once(warning, {}); }};
    std::int64_t done = done_;
    for (const setup::BatchGroup& group :
         grouping_.groups(source_.files(), sound, setup::force_precisions.at(arguments_.precision), once)) {
      setup::Potential potential = source_.files().potential(group.elements);
      if (arguments_.zbl) setup::settle_zbl(potential, *arguments_.zbl, group.elements, front);
      std::vector<Structure> members;
      for (const std::size_t place : group.members) members.push_back(std::move(sound[place]));
      command_.compute({potential, group.precision, members, [&](std::int64_t more) { show_progress(done + more); },
                        [&](std::size_t k, FrameOutcome outcome) {
                          render(*entries[group.members[k]], members[k], std::move(outcome), group.precision);
                        }});
      done += static_cast<std::int64_t>(members.size());
    }
  }

  void render(Entry& entry, Structure& start, FrameOutcome outcome, ForcePrecision precision) const {
    entry.error = outcome.error;
    if (outcome.atom_past_table) entry.warnings.push_back(setup::past_table_warning(*outcome.atom_past_table));
    const auto number = static_cast<long long>(entry.number);
    if (json_) {
      Json all{{"frame", number}};
      if (outcome.has_values)
        all.update({{"n", start.positions.size()}, {"precision", setup::force_precisions.name_of(precision)}});
      all.update(outcome.has_values ? outcome.values : command_.no_values);
      if (!entry.error.empty()) all["error"] = entry.error;
      if (!entry.warnings.empty()) all["warnings"] = entry.warnings;
      entry.printed = (number > 0 ? "," : "") + json_text(all);
    } else if (outcome.has_values) {
      entry.printed = formatted("%8lld %8zu", number, start.positions.size()) + outcome.row;
    } else {
      entry.printed = formatted("%8lld %8s\n", number, "failed");
    }
    if (!final_) return;
    Structure& state = outcome.has_values ? outcome.state : start;
    wrap_if_wanted(arguments_, state);
    entry.written = frame_text(state, outcome.results, entry.error);
  }

  /// Thousands of frames may have the same warning, or each one of its own.
  void warn_once(const std::string& warning, std::optional<std::int64_t> frame) {
    constexpr std::size_t most = 20;
    if (warnings_.size() > most || !warnings_.insert(warning).second) return;
    progress_.clear();
    if (warnings_.size() > most) return warn("further warnings are left out; with --json each frame lists its own");
    warn(frame ? detail::concatenate("frame ", *frame, ": ", warning) : warning);
  }

  void put_out(const std::vector<Entry>& part) {
    std::string frames;
    for (const Entry& entry : part) frames += entry.written;
    final_.append(frames);
    progress_.clear();
    for (const Entry& entry : part) {
      begin_output();
      std::fputs(entry.printed.c_str(), stdout);
      if (!json_ && (!entry.error.empty() || !entry.warnings.empty())) std::fflush(stdout);
      for (const std::string& warning : entry.warnings) warn_once(warning, entry.number);
      ++done_;
      if (entry.error.empty()) continue;
      if (failed_++ == 0) first_failed_ = entry.number;
      report(detail::concatenate("frame ", entry.number, ": ", entry.error));
    }
    flush_output();
  }

  void begin_output() {
    if (std::exchange(has_begun_, true)) return;
    const char* const style = setup::potential_styles.name_of(source_.files().style()).c_str();
    if (json_)
      std::printf(R"({"style":"%s","frames":[)", style);
    else
      std::printf("%8s %8s%s\n", "frame", "atoms", command_.heading.c_str());
  }

  void end_json(const std::string& error) {
    if (!json_) return;
    begin_output();
    Json rest{{"failed", failed_}};
    if (!error.empty()) rest["error"] = error;
    print_rest_of_json("],", std::move(rest));
  }

  const RunArguments& arguments_;
  const ListCommand& command_;
  bool json_, has_begun_ = false;
  FrameSource source_;
  FinalFrames final_;
  setup::BatchGrouping grouping_;
  Progress progress_;
  std::set<std::string> warnings_;
  std::int64_t done_ = 0, failed_ = 0, first_failed_ = 0;
};

}  // namespace

void run_on_all_frames(const RunArguments& arguments, const ListCommand& command, bool json) {
  if (ranks::count() > 1)
    detail::fail("--frame all runs as one process, whose threads or GPU share the frames; start it without a launcher");
  ListRun(arguments, command, json).run();
}

std::string formatted(const char* format, ...) {
  char text[512];
  std::va_list values;
  va_start(values, format);
  std::vsnprintf(text, sizeof(text), format, values);
  va_end(values);
  return text;
}

}  // namespace potentia::cli
