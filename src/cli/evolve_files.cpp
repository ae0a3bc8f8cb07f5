#include <cli/evolve_files.hpp>

#include <cli/joint_output.hpp>
#include <potentia/io/writing.hpp>

#include <filesystem>
#include <utility>

namespace potentia::cli {
namespace {

bool has_ending(const std::string& path, const char* ending) {
  return detail::io::lower_case(std::filesystem::path(path).extension().string()) == ending;
}

void write_state(std::optional<OutputFile>& file, const std::string& path, const setup::NBodySystem& system) {
  write_jointly(file, has_ending(path, ".gz"), [&](const TextSink& write) { setup::write_nbody_state(system, write); });
}

/// Compares a file with a text that comes in parts. A file that cannot be read differs.
class FileComparison {
 public:
  explicit FileComparison(std::string path) : path_(std::move(path)) {}

  void see(std::string_view text) {
    while (is_same_ && !text.empty()) {
      const std::size_t common = std::min(unread().size(), text.size());
      is_same_ = common > 0 && text.substr(0, common) == block_.substr(0, common);
      text.remove_prefix(common), block_.remove_prefix(common);
    }
  }
  bool is_same() {
    const bool has_ended = unread().empty();
    return has_ended && is_same_;
  }

 private:
  std::string_view unread() {
    try {
      if (!file_) file_.emplace(path_);
      if (block_.empty()) block_ = file_->next_block();
    } catch (const Error&) {
      is_same_ = false;
    }
    return block_;
  }

  std::string path_;
  std::optional<detail::io::ByteStream> file_;
  std::string_view block_;
  bool is_same_ = true;
};

bool holds_state(const std::string& path, const setup::NBodySystem& system) {
  FileComparison older(path);
  setup::write_nbody_state(system, [&](std::string_view text) { older.see(text); });
  return ranks::from_first(ranks::rank() == 0 && older.is_same());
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
  ranks::on_first([&] {
    if (is_stream(arguments.snapshots) || arguments.snapshots.back() == '/')
      detail::fail(arguments.snapshots,
                   ": --snapshots needs a file's name, into which it puts a number, as in snap.txt");
    const OutputFile trial(snapshot_path());
  });
}

void EvolveFiles::begin() {
  const auto holds = [&](const std::string& path) -> const char* {
    if (detail::io::outline_of(path).has_more_frames) return "frames";
    const bool is_ahead = detail::io::particles::state_keys_of(path).number("time") > first_time_;
    return is_ahead && !overwrites(path, arguments_.file) ? "a state of a later time" : nullptr;
  };
  // Snapshots may fill the disk, and the state must fit then.
  const std::size_t most_values = 9 * start_.particles + ranks::shares().counts(start_.system.memory.size()).all + 100;
  Checkpoints::begin({arguments_.final_state}, holds, false,
                     arguments_.snapshots.empty() ? 0 : static_cast<std::int64_t>(25 * most_values));
}

void EvolveFiles::write_final(setup::NBodySystem& system) {
  RunRecord record = start_.record;
  record.options.clear();  // the state has a line for each
  record.is_unfinished = system.time < arguments_.until;
  system.run = record.text();
  const std::string& path = arguments_.final_state;
  save(record.is_unfinished, [&] { write_file(path, file_, [&] { write_state(file_, path, system); }); });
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

/// Whether the run wrote this file before it went back to its checkpoint. On other ranks or threads, it comes to the
/// same time with other rounding. The first energy, with all its digits, tells one run from another. For rank 0 alone.
bool EvolveFiles::is_own_snapshot(const std::string& path, const setup::NBodySystem& system) const {
  if (!start_.is_resumed || !system.first_energy) return false;
  try {
    const auto keys = detail::io::particles::state_keys_of(path);
    return keys.number("first_energy") == system.first_energy && keys.number("time") == system.time &&
           keys.number("particles") == static_cast<double>(start_.particles) &&
           setup::recorded_settings(keys) == system.settings;
  } catch (const Error&) {
    return false;
  }
}

void EvolveFiles::write_beside_older(const std::string& path, const setup::NBodySystem& system) {
  std::error_code ignored;
  const bool has_older =
      ranks::from_first(!arguments_.overwrite && !is_stream(path) && std::filesystem::exists(path, ignored));
  if (has_older && holds_state(path, system)) return;
  std::optional<OutputFile> file;
  bool keeps_older = false;
  const auto move_older = [&] {
    const std::string name = file->move_aside();
    if (!std::exchange(has_moved_a_file_, true))
      warn(detail::concatenate(path, ": the file exists, so it is moved to ", name, "; so is any further one"));
  };
  ranks::on_first<WriteError>([&] {
    keeps_older = has_older && !is_own_snapshot(path, system);
    file.emplace(path);
    if (keeps_older && !file->has_draft()) move_older();
  });
  write_state(file, path, system);
  ranks::on_first<WriteError>([&] {
    file->sync();
    if (keeps_older && file->has_draft()) move_older();
    file->publish();
  });
}

void EvolveFiles::write_snapshot(const setup::NBodySystem& system) {
  const std::string path = snapshot_path();
  const bool is_input = ranks::from_first(overwrites(path, arguments_.file));
  if (ranks::from_first(overwrites(path, arguments_.final_state)) || (is_input && system.time > first_time_))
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
