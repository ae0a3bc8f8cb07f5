#include <potentia/io/particles/state_file.hpp>

#include <potentia/io/line_stream.hpp>
#include <potentia/io/particles/cells.hpp>
#include <potentia/io/writing.hpp>

#include <algorithm>
#include <iomanip>

namespace potentia::detail::io::particles {
namespace {

constexpr const char* state_format_key = "potentia_state";
constexpr int latest_state_format = 1;
constexpr std::string_view memory_mark = "#|";

/// Both are empty unless the line is "# key: value". A spreadsheet pads it with separators.
std::pair<std::string_view, std::string_view> key_and_value(std::string_view line) {
  const std::size_t colon = line.find(':');
  if (!is_comment(line) || colon == npos) return {};
  const std::size_t mark = line.find('#');
  line = line.substr(0, line.find_last_not_of(" \t\r,;") + 1);
  return {trimmed(line.substr(mark + 1, colon - mark - 1)), trimmed(line.substr(colon + 1))};
}

}  // namespace

void StateKeys::see(std::string_view line) {
  const auto [key, value] = key_and_value(line);
  if (!key.empty() && (*this || key == state_format_key)) values_.emplace(key, value);
}

std::optional<std::string> StateKeys::text(const std::string& key) const {
  if (values_.count(key) > 1) fail(path_, ": the state gives its ", key, " twice");
  const auto found = values_.find(key);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> StateKeys::number(const std::string& key) const {
  const std::optional<std::string> word = text(key);
  if (!word) return {};
  const std::optional<double> value = to_number(*word, Notation::fortran);
  if (!value || !std::isfinite(*value))
    fail(path_, ": the state's ", key, " is ", quote(*word), ", expected a finite number");
  return value;
}

StateKeys state_keys_of(const std::string& path) {
  StateKeys keys(path);
  try {
    for (LineStream lines(path); lines.next_line() && !is_filled(lines.line());) keys.see(lines.line());
  } catch (const Error&) {
    return StateKeys(path);
  }
  return keys;
}

std::size_t common_memory_size(const std::vector<double>& memory) {
  constexpr std::size_t head = 3;
  return memory.size() >= head && memory[2] >= 0 && memory[2] < 0x1p32 ? head + static_cast<std::size_t>(memory[2])
                                                                       : head;
}

StateReader::StateReader(PagedText& file, const StateKeys& keys) : file_(file) {
  if (const auto format = keys.text(state_format_key); to_integer(format.value_or("")) != latest_state_format)
    fail(file.path(), ": the state has the format ", quote(format.value_or("")),
         ", but this release reads formats up to ", latest_state_format);
  announced_ = keys.number("particles");
  const std::string remarks = keys.text("remarks").value_or("");
  for (const std::string_view name : split(remarks))
    in_remarks_.push_back(name == "id" ? &ParticleLabels::ids : &ParticleLabels::names);
}

/// Returns whether the current line holds memory. is_kept(place) chooses among its values.
template <class IsKept>
bool StateReader::read_memory_line(const IsKept& is_kept) {
  const std::string_view line = trimmed(file_.line());
  if (!starts_with(line, memory_mark)) return false;
  split(line.substr(memory_mark.size()), words_, " \t,;");
  for (const std::string_view word : words_) {
    if (!is_kept(values_seen_++)) continue;
    std::uint64_t bits = 0;  // the run's fingerprint finds a word that is no number
    std::from_chars(word.data(), word.data() + word.size(), bits, 16);
    std::memcpy(&memory_.emplace_back(), &bits, sizeof(bits));
  }
  return true;
}

void StateReader::see_gap() {
  if (values_seen_ == 0) memory_start_ = file_.mark();
  const bool is_alone = file_.shares().count == 1;
  if (read_memory_line([&](std::size_t place) { return is_alone || place < common_memory_size(memory_); })) return;
  const std::string_view key = key_and_value(trimmed(file_.line())).first;
  has_ended_ |= key == "memory";
  if (key == state_format_key) file_.fail("a second state starts here; give each a file of its own");
}

void StateReader::see_row(std::size_t rows, ParticleLabels& labels) const {
  if (in_remarks_.empty()) return;
  const std::string_view line = file_.line();
  std::istringstream remark(std::string(line.substr(std::min(without_remark(line).size() + 1, line.size()))));
  for (const auto column : in_remarks_) {
    std::string label;
    remark >> std::quoted(label);
    if ((labels.*column).size() < rows) (labels.*column).push_back(std::move(label));  // unless a column has given one
  }
}

bool StateReader::is_cut_short(std::int64_t rows) const {
  return !has_ended_ && (static_cast<double>(rows) < announced_ || file_.line_is_unfinished());
}

/// Only the number of all values tells which are a process's own, so several processes read them a second time.
std::vector<double> StateReader::take_memory(std::size_t all_rows, std::size_t kept_rows) {
  const std::size_t common = memory_.size(), others = values_seen_ - common;
  if (others == 0) return std::move(memory_);
  if (all_rows == 0 || others % all_rows != 0) return {};
  const std::size_t width = others / all_rows, first = common + width * file_.shares().counts(kept_rows).before;
  values_seen_ = 0;
  file_.go_to(memory_start_);
  do {
    read_memory_line([&](std::size_t place) { return place >= first && place < first + width * kept_rows; });
  } while (file_.next_line());
  return std::move(memory_);
}

void write_state_file(const std::vector<std::pair<std::string, std::string>>& keys, const ParticleTable& table,
                      const ParticleLabels& labels, const std::vector<double>& memory, const Shares& shares,
                      const TextSink& write) {
  constexpr std::size_t values_in_line = 7;
  // Only numbers stand in columns, so that numpy.loadtxt opens every state.
  const auto is_plain_number = [](const std::string& id) { return to_number(id, Notation::c).has_value(); };
  const bool has_id_remarks = shares.any(!std::all_of(labels.ids.begin(), labels.ids.end(), is_plain_number));
  const bool has_id_column = !labels.ids.empty() && !has_id_remarks, has_names = !labels.names.empty();

  // Rank 0 has a row if any process has, so it knows the columns.
  std::string head = concatenate("# ", state_format_key, ": ", latest_state_format,
                                 "\n# particles: ", shares.counts(table.masses.size()).all, '\n');
  for (const auto& [key, value] : keys) head += concatenate("# ", key, ": ", value, '\n');
  if (has_id_remarks || has_names)
    head += concatenate("# remarks:", has_id_remarks ? " id" : "", has_names ? " name" : "", '\n');
  head += concatenate("# m x y z vx vy vz", table.softenings.empty() ? "" : " eps", has_id_column ? " id" : "", '\n');

  const auto append_row = [&](std::string& text, std::size_t i) {
    text += number_text(table.masses[i]);
    append_vector(text, table.positions[i]);
    append_vector(text, table.velocities[i]);
    if (!table.softenings.empty()) append_number(text, table.softenings[i]);
    if (has_id_column) text += ' ' + labels.ids[i];
    if (has_id_remarks || has_names) text += " #";
    if (has_id_remarks) text += ' ' + in_quotes(labels.ids[i]);
    if (has_names) text += ' ' + in_quotes(labels.names[i]);
    text += '\n';
  };
  shares.write_rows(head, table.masses.size(), append_row, write);

  const std::size_t skipped = shares.rank == 0 ? 0 : std::min(common_memory_size(memory), memory.size());
  const std::size_t before = shares.counts(memory.size() - skipped).before;
  const auto append_value = [&](std::string& text, std::size_t i) {
    if ((before + i) % values_in_line == 0) text.append("\n").append(memory_mark);
    text.append(" ").append(hexadecimal(bits_in(memory[skipped + i])));
  };
  shares.write_rows("# memory:", memory.size() - skipped, append_value, write);
  if (shares.rank == 0) write("\n");
}

}  // namespace potentia::detail::io::particles
