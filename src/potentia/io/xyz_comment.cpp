#include <potentia/io/xyz_comment.hpp>

#include <potentia/io/structure_formats.hpp>

#include <algorithm>
#include <map>

namespace potentia::detail::io {
namespace {

using Pairs = std::map<std::string, std::string_view>;

constexpr std::string_view list_separators = " \t[],";

/// Takes a word, or whatever stands in quotes or brackets, off the front.
std::string_view take_item(std::string_view& rest) {
  const std::size_t kind = rest.empty() ? npos : std::string_view("\"'{[").find(rest[0]);
  std::size_t begin = 0;
  std::size_t end = std::min(rest.find_first_of(" \t\r="), rest.size());
  if (kind != npos) {
    int depth = 1;
    std::size_t i = 1;
    for (; i < rest.size(); ++i) {
      if (rest[i] == '\\')
        ++i;
      else if (rest[i] == "\"'}]"[kind] && --depth == 0)
        break;
      else if (kind >= 2 && rest[i] == rest[0])
        ++depth;
    }
    if (i < rest.size()) begin = 1, end = i;
  }
  const std::string_view item = rest.substr(begin, end - begin);
  rest = trimmed(rest.substr(end + begin));
  return item;
}

bool starts_with_key(std::string_view text) {
  take_item(text);
  return starts_with(text, "=");
}

/// The keys are in lower case. Free text has no pairs.
Pairs read_pairs(std::string_view line) {
  Pairs pairs;
  for (std::string_view rest = trimmed(line); !rest.empty();) {
    const std::string key = lower_case(take_item(rest));
    if (!starts_with(rest, "=")) continue;
    const bool has_gap = rest.find_first_of(blanks) == 1;
    rest = trimmed(rest.substr(1));
    // Blanks may stand around the '='. But in "note= pbc=..." the note is empty.
    pairs[key] = has_gap && starts_with_key(rest) ? std::string_view() : take_item(rest);
  }
  return pairs;
}

std::optional<std::string_view> value_of(const Pairs& pairs, const char* key) {
  const auto pair = pairs.find(key);
  return pair == pairs.end() ? std::nullopt : std::optional(pair->second);
}

XyzColumns read_columns(const TextFile& file, std::string_view properties, StructureFile& result) {
  const Words parts = split(properties, ":");
  if (parts.size() % 3 != 0) file.fail("Properties must be name:type:count triples, not ", quote(properties));
  XyzColumns columns{0, npos, npos};
  columns.are_declared = true;
  std::size_t element = npos, atomic_number = npos, type = npos;
  for (std::size_t i = 0; i < parts.size(); i += 3) {
    const std::string name = lower_case(parts[i]);
    const auto width = file.integer(parts[i + 2], "a width in Properties", 1, 1000000);
    const auto claims = [&](std::string_view names, std::size_t& column, int expected) {
      if (!is_one_of(name, names)) return false;
      if (width != expected) file.fail("Properties gives ", name, " ", width, " columns, expected ", expected);
      const bool yields = column != npos && name == "mass";  // to ASE's masses
      if (column != npos)
        result.warnings.push_back(file.message("Properties has ", name, " after another column with that meaning; the ",
                                               yields ? "first" : "second", " is used"));
      if (!yields) column = columns.count;
      return true;
    };
    if (name == "move_mask") columns.mask_has_axes = width == 3;
    const bool is_used = claims("species", columns.species, 1) || claims("pos positions", columns.position, 3) ||
                         claims("velo vel velocity velocities", columns.velocity, 3) ||
                         claims("momenta", columns.momentum, 3) || claims("mass masses", columns.mass, 1) ||
                         claims("move_mask", columns.move_mask, columns.mask_has_axes ? 3 : 1) ||
                         claims("element", element, 1) || claims("z", atomic_number, 1) ||
                         (width == 1 && claims("type", type, 1)) ||
                         (width == 1 && parts[i + 1] == "I" && claims("id", columns.id, 1));
    if (!is_used) result.leave_out_column(parts[i]);
    columns.count += width;
  }
  for (const std::size_t substitute : {element, atomic_number, type})
    if (columns.species == npos) columns.species = substitute;
  if (columns.species == npos || columns.position == npos) file.fail("Properties needs species and pos columns");
  if (type != npos && type != columns.species) result.leave_out_column("type");
  columns.species_are_atomic_numbers = columns.species == atomic_number;
  return columns;
}

void read_cell(const TextFile& file, const Pairs& pairs, StructureFile& result) {
  const auto list = [&](const char* key, const char* name, std::size_t size) {
    const auto value = value_of(pairs, key);
    Words words = split(value.value_or(""), list_separators);
    if (value && words.size() != size)
      file.fail(name, " has ", words.size(), " values, expected ", size, " in quotes",
                size == 9 ? ", with decimal points" : "");
    return words;
  };
  Cell& cell = result.structure.cell;
  if (const Words words = list("lattice", "Lattice", 9); !words.empty()) {
    for (std::size_t c = 0; c < 3; ++c) cell.vectors[c] = read_vector(file, words, 3 * c, "Lattice");
    cell.periodic = {true, true, true};
  }
  if (const Words words = list("pbc", "pbc", 3); !words.empty()) {
    for (int c = 0; c < 3; ++c) cell.periodic[c] = read_flag(file, words[c], "pbc");
    result.states_boundaries = true;
  }
  if (!spans_space(periodic_frame(cell))) file.fail("the periodic axes need independent vectors in Lattice");
  // Some files use this key for where the structure came from.
  const Words origin = split(value_of(pairs, "origin").value_or(""), list_separators);
  const auto is_number = [](std::string_view word) { return to_number(word, Notation::fortran).has_value(); };
  if (origin.size() == 3 && std::all_of(origin.begin(), origin.end(), is_number))
    result.structure.origin = read_vector(file, origin, 0, "Origin");
}

/// to_extxyz() starts its columns in this way, and ends the line with pbc and step. ASE puts pbc last.
bool is_written_by_potentia(std::string_view line, const Pairs& pairs) {
  const Words words = split(line);
  const std::size_t n = words.size();
  return starts_with(value_of(pairs, "properties").value_or(""), "species:S:1:pos:R:3:velo:R:3") && n >= 5 &&
         starts_with(words[n - 5], "Properties=") && starts_with(words[n - 4], "pbc=\"") &&
         starts_with(words[n - 1], "step=");
}

}  // namespace

bool read_flag(const TextFile& file, std::string_view word, std::string_view what) {
  const std::string flag = lower_case(word);
  const bool is_set = flag == "t" || flag == "true" || flag == "1";
  if (!is_set && flag != "f" && flag != "false" && flag != "0")
    file.fail(what, ": ", quote(word), " is neither T nor F");
  return is_set;
}

std::int64_t step_in_comment(std::string_view line) {
  return to_step(value_of(read_pairs(line), "step").value_or("")).value_or(0);
}

XyzColumns read_xyz_comment(const TextFile& file, StructureFile& result) {
  const Pairs pairs = read_pairs(file.line());
  const auto properties = value_of(pairs, "properties");
  const XyzColumns columns = properties ? read_columns(file, *properties, result) : XyzColumns{};
  read_cell(file, pairs, result);
  if (const auto step = value_of(pairs, "step")) {
    result.structure.step = to_step(*step).value_or(0);
    if (!to_step(*step))
      result.dynamics_warnings.push_back(file.message("step is ", quote(*step), ", not a count, so it is taken as 0"));
  }
  if (const auto time = value_of(pairs, "time_ps")) {
    if (const auto number = to_number(*time, Notation::fortran); number && std::isfinite(*number))
      result.structure.time = number;
    else
      result.dynamics_warnings.push_back(
          file.message("time_ps is ", quote(*time), ", not a number, so it is not used"));
  }
  for (const char* key : {"unit", "units"})
    if (const auto unit = value_of(pairs, key);
        unit && !unit->empty() && !is_one_of(lower_case(*unit), "a ang angstrom angstroms metal"))
      result.warnings.push_back(file.message(key, " is ", quote(*unit), ", but lengths are taken as angstrom"));
  if (is_written_by_potentia(file.line(), pairs)) result.velocity_unit_is = StructureFile::VelocityUnitIs::stated;
  return columns;
}

}  // namespace potentia::detail::io
