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

StateReader::StateReader(const TextFile& file, const StateKeys& keys) : file_(file) {
  if (const auto format = keys.text(state_format_key); to_integer(format.value_or("")) != latest_state_format)
    fail(file.path(), ": the state has the format ", quote(format.value_or("")),
         ", but this release reads formats up to ", latest_state_format);
  announced_ = keys.number("particles");
  const std::string remarks = keys.text("remarks").value_or("");
  for (const std::string_view name : split(remarks))
    in_remarks_.push_back(name == "id" ? &ParticleLabels::ids : &ParticleLabels::names);
}

void StateReader::see_gap() {
  const std::string_view line = trimmed(file_.line());
  if (starts_with(line, memory_mark)) {
    split(line.substr(memory_mark.size()), words_, " \t,;");
    for (const std::string_view word : words_) {
      std::uint64_t bits = 0;  // the run's fingerprint finds a word that is no number
      std::from_chars(word.data(), word.data() + word.size(), bits, 16);
      std::memcpy(&memory_.emplace_back(), &bits, sizeof(bits));
    }
    return;
  }
  const std::string_view key = key_and_value(line).first;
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

bool StateReader::is_cut_short(std::size_t rows) const {
  return !has_ended_ && (static_cast<double>(rows) < announced_ || file_.text().back() != '\n');
}

void write_state_file(const std::vector<std::pair<std::string, std::string>>& keys, const ParticleTable& table,
                      const ParticleLabels& labels, const std::vector<double>& memory, const TextSink& write) {
  constexpr std::size_t part_size = 1 << 20, values_in_line = 7;
  // Only numbers stand in columns, so that numpy.loadtxt opens every state.
  const auto is_plain_number = [](const std::string& id) { return to_number(id, Notation::c).has_value(); };
  const bool has_id_column = !labels.ids.empty() && std::all_of(labels.ids.begin(), labels.ids.end(), is_plain_number);
  const bool has_id_remarks = !labels.ids.empty() && !has_id_column, has_names = !labels.names.empty();

  std::string text;
  const auto end_line = [&] {
    text += '\n';
    if (text.size() >= part_size) write(text), text.clear();
  };
  text += concatenate("# ", state_format_key, ": ", latest_state_format, "\n# particles: ", table.masses.size(), '\n');
  for (const auto& [key, value] : keys) text += concatenate("# ", key, ": ", value, '\n');
  if (has_id_remarks || has_names)
    text += concatenate("# remarks:", has_id_remarks ? " id" : "", has_names ? " name" : "", '\n');
  text += concatenate("# m x y z vx vy vz", table.softenings.empty() ? "" : " eps", has_id_column ? " id" : "", '\n');

  for (std::size_t i = 0; i < table.masses.size(); ++i) {
    text += number_text(table.masses[i]);
    append_vector(text, table.positions[i]);
    append_vector(text, table.velocities[i]);
    if (!table.softenings.empty()) append_number(text, table.softenings[i]);
    if (has_id_column) text += ' ' + labels.ids[i];
    if (has_id_remarks || has_names) text += " #";
    if (has_id_remarks) text += ' ' + in_quotes(labels.ids[i]);
    if (has_names) text += ' ' + in_quotes(labels.names[i]);
    end_line();
  }

  text += "# memory:";
  for (std::size_t i = 0; i < memory.size(); ++i) {
    if (i % values_in_line == 0) end_line(), text += memory_mark;
    text.append(" ").append(hexadecimal(bits_in(memory[i])));
  }
  write(text += '\n');
}

}  // namespace potentia::detail::io::particles
