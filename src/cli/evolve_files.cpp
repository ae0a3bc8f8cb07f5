#include <cli/evolve_files.hpp>

#include <potentia/io/writing.hpp>

#include <filesystem>
#include <utility>

namespace potentia::cli {
namespace {

bool has_ending(const std::string& path, const char* ending) {
  return detail::io::lower_case(std::filesystem::path(path).extension().string()) == ending;
}

void write_state(OutputFile& file, const std::string& path, const setup::NBodySystem& system) {
  const bool packs = has_ending(path, ".gz");
  setup::write_nbody_state(system, [&](std::string_view text) { packs ? write_gzip(file, text) : file.write(text); });
}

bool holds_state(const std::string& path, const setup::NBodySystem& system) {
  std::string older;
  try {
    older = detail::io::read_text(path);
  } catch (const Error&) {
    return false;
  }
  std::string_view rest = older;
  bool is_same = true;
  setup::write_nbody_state(system, [&](std::string_view text) {
    is_same = is_same && detail::io::starts_with(rest, text);
    if (is_same) rest.remove_prefix(text.size());
  });
  return is_same && rest.empty();
}

}  // namespace

Multiples::Multiples(std::optional<double> interval, double from, double until, const char* option)
    : interval_(interval), until_(until) {
  if (!interval) return;
  if (std::max(std::abs(from), std::abs(until)) > 1e12 * *interval)
    detail::fail(option, ' ', *interval, " is too short for a run from time ", from, " to ", until);
  for (number_ = static_cast<std::int64_t>(std::floor(from / *interval)); time() < from;) next();
}

double Multiples::time() const {
  if (!interval_) return INFINITY;
  const double product = static_cast<double>(number_) * *interval_;
  if (std::abs(product - until_) < 1e-9 * *interval_) return until_;
  // An interval such as 2^-20 is exact, and so are its multiples.
  if (int exponent = 0; std::fmod(std::frexp(*interval_, &exponent), 0x1p-24) == 0) return product;
  char digits[32];
  const char* const end = std::to_chars(digits, digits + sizeof(digits), product, std::chars_format::general, 15).ptr;
  return detail::io::to_number({digits, static_cast<std::size_t>(end - digits)}, detail::io::Notation::c)
      .value_or(product);
}

EvolveFiles::EvolveFiles(const EvolveArguments& arguments, const EvolveStart& start)
    : Checkpoints(arguments, start.is_resumed),
      arguments_(arguments),
      start_(start),
      first_time_(start.system.time),
      snapshots_(arguments.every, first_time_, arguments.until, "--every") {
  for (const std::string& path : {arguments.final_state, arguments.snapshots})
    if (has_ending(path, ".npy"))
      detail::fail(path, ": a state is a text table, which numpy.loadtxt opens; give it another ending");
  open();
  if (arguments.snapshots.empty()) return;
  if (is_stream(arguments.snapshots) || arguments.snapshots.back() == '/')
    detail::fail(arguments.snapshots, ": --snapshots needs a file's name, into which it puts a number, as in snap.txt");
  const OutputFile trial(snapshot_path());
}

void EvolveFiles::begin() {
  const auto holds = [&](const std::string& path) -> const char* {
    if (detail::io::outline_of(path).has_more_frames) return "frames";
    const bool is_ahead = detail::io::particles::state_keys_of(path).number("time") > first_time_;
    return is_ahead && !overwrites(path, arguments_.file) ? "a state of a later time" : nullptr;
  };
  // Snapshots may fill the disk, and the state must fit then.
  const std::size_t most_values = 9 * start_.system.table.masses.size() + start_.system.memory.size() + 100;
  Checkpoints::begin({arguments_.final_state}, holds, false,
                     arguments_.snapshots.empty() ? 0 : static_cast<std::int64_t>(25 * most_values));
}

void EvolveFiles::write_final(setup::NBodySystem& system) {
  RunRecord record = start_.record;
  record.options.clear();  // the state has a line for each
  record.is_unfinished = system.time < arguments_.until;
  system.run = record.text();
  const std::string& path = arguments_.final_state;
  save(record.is_unfinished, [&] { write_file(path, file_, [&] { write_state(*file_, path, system); }); });
}

/// The number stands before the ending, also if .gz follows that.
std::string EvolveFiles::snapshot_path() const {
  std::filesystem::path path = arguments_.snapshots;
  std::string ending;
  for (int parts = has_ending(path, ".gz") ? 2 : 1; parts > 0; --parts)
    ending.insert(0, path.extension()), path.replace_extension();
  char number[32];
  std::snprintf(number, sizeof(number), "_%06lld", static_cast<long long>(snapshots_.number()));
  return path.string() + number + ending;
}

void EvolveFiles::write_beside_older(const std::string& path, const setup::NBodySystem& system) {
  std::error_code ignored;
  const bool keeps_older = !arguments_.overwrite && !is_stream(path) && std::filesystem::exists(path, ignored);
  if (keeps_older && holds_state(path, system)) return;
  OutputFile file(path);
  const auto move_older = [&] {
    const std::string name = file.move_aside();
    if (!std::exchange(has_moved_a_file_, true))
      warn(detail::concatenate(path, ": the file exists, so it is moved to ", name, "; so is any further one"));
  };
  if (keeps_older && !file.has_draft()) move_older();
  write_state(file, path, system);
  file.sync();
  if (keeps_older && file.has_draft()) move_older();
  file.publish();
}

void EvolveFiles::write_snapshot(const setup::NBodySystem& system) {
  const std::string path = snapshot_path();
  const bool is_input = overwrites(path, arguments_.file);
  if (overwrites(path, arguments_.final_state) || (is_input && system.time > first_time_))
    throw WriteError(path + ": --snapshots would overwrite this file; give the output a name of its own");
  if (!is_input) write_beside_older(path, system);
  snapshots_.next();
}

std::string EvolveFiles::write_rescue(const setup::NBodySystem& system) {
  std::error_code ignored;
  std::string path = "stopped-state.txt";
  for (int number = 2; std::filesystem::exists(std::filesystem::symlink_status(path, ignored)); ++number)
    path = detail::concatenate("stopped-state-", number, ".txt");
  write_beside_older(path, system);
  return path;
}

}  // namespace potentia::cli
