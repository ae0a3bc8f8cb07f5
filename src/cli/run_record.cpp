#include <cli/run_record.hpp>

#include <cli/output.hpp>
#include <cli/output_file.hpp>
#include <potentia/core/fingerprint.hpp>
#include <potentia/io/writing.hpp>

namespace potentia::cli {
namespace {

using detail::concatenate;
using detail::io::number_text;

/// The options that say how to read the structure. It is empty without any.
std::string reading_options(const RunArguments& arguments) {
  const StructureOptions& o = arguments.reading;
  std::string text = o.properties;
  if (o.frame != -1) text += concatenate(" frame ", o.frame);
  if (o.velocity_unit) text += concatenate(" velocities ", static_cast<int>(*o.velocity_unit));
  if (o.length_unit) text += concatenate(" lengths ", static_cast<int>(*o.length_unit));
  if (o.first_step) text += concatenate(" step ", *o.first_step);
  for (int c = 0; c < 3 && o.pbc; ++c) text += (*o.pbc)[c] ? " T" : " F";
  for (int c = 0; c < 3 && o.lattice; ++c) detail::io::append_vector(text, (*o.lattice)[c]);
  for (const std::string& type : o.types) text += ' ' + type;
  for (const auto& [name, mass] : arguments.masses) text += concatenate(' ', name, '=', number_text(mass));
  return text;
}

/// As --pressure takes it.
std::string pressure_text(const setup::CellControl& control) {
  if (!control.axis_pressures) return number_text(control.pressure);
  std::string text;
  for (const std::optional<double>& along : *control.axis_pressures)
    text += (text.empty() ? "" : ",") + (along ? number_text(*along) : "fixed");
  return text;
}

}  // namespace

RunRecord::RunRecord(std::string name, const RunArguments& arguments) : command(std::move(name)) {
  const std::vector<int>& copies = arguments.replicate;
  if (copies != std::vector{1, 1, 1}) options["replicate"] = concatenate(copies[0], ',', copies[1], ',', copies[2]);
  if (arguments.precision != "double") options["precision"] = arguments.precision;
  for (const std::string& name : arguments.elements) {
    std::string& list = options["elements"];
    list += (list.empty() ? "" : ",") + name;
  }
  if (const auto& zbl = arguments.zbl) options["zbl"] = number_text((*zbl)[0]) + ',' + number_text((*zbl)[1]);
  if (const std::string reading = reading_options(arguments); !reading.empty())
    options["reading"] = detail::io::hexadecimal(detail::hash_of_text(reading));
}

RunRecord::RunRecord(const MdArguments& arguments) : RunRecord("md", arguments) {
  options["dt"] = number_text(arguments.dt);
  if (arguments.temperature || arguments.langevin) options["seed"] = std::to_string(arguments.seed);
  if (arguments.temperature) options["temperature"] = number_text(*arguments.temperature);
  if (arguments.zero_momentum) options["zero-momentum"] = "";
  if (!arguments.langevin) return;
  options["langevin"] =
      number_text(*arguments.langevin) + (arguments.ramp_to ? ':' + number_text(*arguments.ramp_to) : "");
  options["damping"] = number_text(arguments.damping.value_or(MdArguments::usual_damping));
  if (arguments.ramp_to) options["steps"] = std::to_string(arguments.steps);
  if (!arguments.has_barostat()) return;
  const setup::CellControl control = setup::barostat_cell(arguments.pressure, arguments.barostat);
  options["pressure"] = pressure_text(control);
  options["barostat"] = setup::barostats.name_of(control.cell);
  options["barostat-damping"] = number_text(arguments.barostat_damping.value_or(MdArguments::usual_damping));
}

RunRecord::RunRecord(const RelaxArguments& arguments) : RunRecord("relax", arguments) {
  const setup::CellControl control = setup::relaxation_cell(arguments.pressure, arguments.cell, front);
  options["cell"] = setup::cell_freedoms.name_of(control.cell);
  if (options["cell"] != "fixed") options["pressure"] = pressure_text(control);
}

RunRecord::RunRecord(const setup::NBodySettings& settings) : command("evolve") {
  for (const auto& [name, value] : settings) options[front.option(name).substr(2)] = value;
}

std::string RunRecord::text() const {
  std::string line = command;
  for (const auto& [name, value] : options) line += concatenate(' ', name, value.empty() ? "" : ":", value);
  if (command != "evolve") line += concatenate(" potential:", potential, " history:", history, " first:", first_step);
  if (start) line += " start:" + number_text(*start);
  if (relaxation_steps > 0) line += concatenate(" done:", relaxation_steps);
  return is_unfinished ? line + " unfinished" : line;
}

std::optional<RunRecord> RunRecord::parse(std::string_view text) {
  using namespace detail::io;
  const Words words = split(text);
  if (words.empty()) return {};
  RunRecord record;
  record.command = words[0];
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::size_t colon = words[i].find(':');
    record.options.emplace(words[i].substr(0, colon), colon == npos ? "" : words[i].substr(colon + 1));
  }
  const auto take = [&](const char* name, const char* otherwise) {
    auto entry = record.options.extract(name);
    return entry ? std::move(entry.mapped()) : otherwise;
  };
  record.potential = take("potential", "");
  record.history = take("history", "");
  record.start = to_number(take("start", ""), Notation::c);
  record.is_unfinished = record.options.erase("unfinished") > 0;
  record.first_step = to_integer(take("first", record.command == "evolve" ? "0" : "")).value_or(-1);
  record.relaxation_steps = to_integer(take("done", "0")).value_or(-1);
  const auto is_count = [](std::int64_t steps) { return steps >= 0 && steps <= INT64_MAX / 2; };
  const bool is_hexadecimal = record.history.find_first_not_of("0123456789abcdef") == npos;
  if (!is_count(record.first_step) || !is_count(record.relaxation_steps) || !is_hexadecimal) return {};
  return record;
}

std::string RunRecord::other_options_than(const RunRecord& wanted) const {
  if (command != wanted.command) return "of " + command;
  for (const auto* some : {&options, &wanted.options})
    for (const auto& entry : *some) {
      const std::string& name = entry.first;
      const auto own = options.find(name), other = wanted.options.find(name);
      if (own != options.end() && other != wanted.options.end() && own->second == other->second) continue;
      if (name == "reading") return "with other options for reading the structure, such as --types or --mass";
      if (own == options.end()) return "without --" + name;
      return concatenate("with --", name, own->second.empty() ? "" : " ", own->second);
    }
  return {};
}

std::string RunRecord::other_run_than(const RunRecord& wanted) const {
  if (std::string other = other_options_than(wanted); !other.empty()) return other;
  if (potential != wanted.potential) return "with another potential";
  const bool has_same_start =
      start && wanted.start ? detail::are_same_atoms(*start, *wanted.start) : !start && !wanted.start;
  if (has_same_start && first_step == wanted.first_step) return {};
  return command == "evolve" ? "from other particles" : "from another structure";
}

bool RunRecord::resumes_from(const std::string& path, const std::optional<RunRecord>& stored, bool is_ahead) const {
  const std::string other = stored ? stored->other_run_than(*this) : "";
  if (stored && other.empty()) return true;
  if (is_ahead || (stored && stored->is_unfinished))
    refuse_checkpoint(path, stored ? "it is from a run " + other : "it is no checkpoint");
  return false;
}

void require_resumable(const std::string& final_state) {
  if (is_stream(final_state)) detail::fail(final_state, ": --resume needs a regular file for --final, to read it back");
}

void refuse_checkpoint(const std::string& path, const std::string& cause) {
  detail::fail(path, ": cannot resume, since ", cause,
               ". Repeat that run's command, give --final another name, or leave out --resume to start anew");
}

}  // namespace potentia::cli
