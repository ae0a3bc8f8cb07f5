#include <cli/trajectory_scan.hpp>

#include <cli/output_file.hpp>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <limits>
#include <set>

namespace potentia::cli {
namespace {

using namespace detail::io;

/// Whether the frame at the stream's place leads up to the start. Where both name their history, atoms may have changed
/// places in between. Otherwise each atom must still have its element.
bool leads_to_start(std::istream& in, const RunStart& start) {
  std::string line;
  std::getline(in, line), std::getline(in, line);
  const std::optional<RunRecord> record = RunRecord::parse(read_keys_of(line).run_settings);
  const bool have_histories = record && start.inherits_history;
  if (have_histories && record->history != start.record.history) return false;

  const Structure& s = start.system.structure;
  std::vector<std::string> names;
  for (const std::string& name : s.type_names) names.push_back(lower_case(name));
  std::set<std::string> in_frame, in_start;
  for (std::int64_t atom = 0; atom < start.atoms && std::getline(in, line); ++atom) {
    const std::string_view row = trimmed(line);
    const std::string found = lower_case(row.substr(0, row.find_first_of(blanks)));
    const std::string& own = names[s.types[atom % static_cast<std::int64_t>(s.types.size())]];
    if (!have_histories && found != own) return false;
    in_frame.insert(found), in_start.insert(own);
  }
  return in_frame == in_start;
}

bool will_be_written(const StructureFile& frame, const MdArguments& arguments, const RunRecord& run) {
  const std::optional<RunRecord> record = RunRecord::parse(frame.run_settings);
  const std::int64_t step = frame.structure.step;
  return record && record->other_run_than(run).empty() && step <= run.first_step + arguments.steps &&
         (step % arguments.every == 0 || step == run.first_step);
}

}  // namespace

OlderFrames scan_trajectory(const MdArguments& arguments, const RunStart& start) {
  const std::string& path = arguments.trajectory;
  OlderFrames frames;
  if (std::error_code ignored; is_stream(path) || !std::filesystem::exists(path, ignored)) return frames;
  frames.bytes = static_cast<std::int64_t>(std::filesystem::file_size(path));
  // A run from step 0 keeps nothing, so it need not read the file.
  frames.are_of_other_run = start.step == 0 && !arguments.resume;
  if (frames.are_of_other_run) return frames;

  std::ifstream in(path, std::ios::binary);
  if (!in) detail::fail(path, ": cannot read the trajectory to append to it: ", std::strerror(errno));
  const std::string count = std::to_string(start.atoms);
  std::int64_t last_kept = 0, all = 0;
  frames.will_be_repeated = arguments.resume;
  for (std::string line; std::getline(in, line);) {
    const std::string_view first = trimmed(line);
    if (first.empty()) continue;
    const std::int64_t begin = in.eof() ? 0 : std::int64_t{in.tellg()} - static_cast<std::int64_t>(line.size()) - 1;
    // A file system may leave zeros at the end of a file after a crash.
    if (in.eof() ? !starts_with(count, first.substr(0, first.find('\0'))) : first != count)
      return {frames.bytes, frames.bytes, 0, -1, 0, true, true};
    std::getline(in, line);
    for (std::int64_t i = 0; i < start.atoms && in.good(); ++i)
      in.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    frames.ends_torn = !in.good();
    if (frames.ends_torn) break;
    ++all;
    frames.whole_bytes = in.tellg();
    if (const StructureFile frame = read_keys_of(line); frame.structure.step > start.step || start.step == 0) {
      ++frames.others;
      frames.will_be_repeated = frames.will_be_repeated && will_be_written(frame, arguments, start.record);
    } else {
      frames.kept_bytes = frames.whole_bytes, frames.kept_step = frame.structure.step;
      frames.others = 0, frames.will_be_repeated = arguments.resume;
      last_kept = begin;
    }
  }
  in.clear();
  if (frames.kept_bytes == 0 || start.appends_to_input || leads_to_start(in.seekg(last_kept), start)) return frames;
  return {frames.bytes, frames.whole_bytes, 0, -1, all, true};
}

}  // namespace potentia::cli
