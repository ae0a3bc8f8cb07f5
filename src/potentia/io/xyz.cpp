// Reads extended XYZ, as ASE, OVITO, GPUMD, Atomsk and LAMMPS write it.
#include <potentia/io/elements.hpp>
#include <potentia/io/structure_formats.hpp>
#include <potentia/io/xyz_columns.hpp>
#include <potentia/io/xyz_comment.hpp>

#include <algorithm>

namespace potentia::detail::io {
namespace {

std::int64_t atom_count(const TextPlace& place, std::string_view line) {
  return place.integer(trimmed(line), "the atom count that starts a frame", 0, INT32_MAX);
}

/// What follows x, y and z in a plain file. If the atoms have different numbers of words, each gets one of them all.
void keep_unnamed_columns(std::vector<std::string> values, StructureFile& result) {
  const auto blanks_in = [](const std::string& value) { return std::count(value.begin(), value.end(), ' '); };
  const auto gaps = blanks_in(values[0]);
  const bool is_regular = std::all_of(values.begin(), values.end(), [&](const std::string& value) {
    return !value.empty() && blanks_in(value) == gaps;
  });
  for (std::size_t i = 0; i < values.size() && !is_regular; ++i) {
    std::replace(values[i].begin(), values[i].end(), ' ', ',');
    if (values[i].empty()) values[i] = "-";
  }
  infer_kind(result.structure.columns.emplace_back(
      AtomColumn{"extra", 'S', is_regular ? static_cast<int>(gaps) + 1 : 1, std::move(values)}));
  result.last_column_is_unnamed = true;
}

/// ASE writes masses only if they are not its standard ones.
void imply_standard_masses(StructureFile& result) {
  std::vector<std::optional<double>> of_type;
  for (const std::string& name : result.structure.type_names)
    of_type.push_back(standard_mass(as_symbol(name).value_or("")));
  const std::vector<int>& types = result.structure.types;
  if (!std::all_of(types.begin(), types.end(), [&](int type) { return of_type[type].has_value(); })) return;
  for (const int type : types) result.implied_masses.push_back(of_type[type].value_or(0));
}

}  // namespace

bool skip_xyz_frame(LineStream& lines, FrameHead& head) {
  const std::int64_t count = atom_count(lines, lines.line());
  bool is_whole = lines.next_line();
  if (is_whole) head.xyz_comment = lines.line();
  for (std::int64_t i = 0; i < count && is_whole; ++i) is_whole = lines.next_filled_line();
  return is_whole;
}

/// In Potentia's frames the last number is a momentum, which follows from the velocity before it.
LastNumber last_number_of(const StructureFile& frame) {
  const Structure& s = frame.structure;
  if (!frame.is_own || s.velocities.empty() || s.momenta.empty() || s.masses.empty()) return LastNumber::unknown;
  std::size_t i = 0;
  while (i < s.masses.size() && s.momenta[i] == ase_momentum(s.velocities[i], s.masses[i])) ++i;
  return i == s.masses.size() ? LastNumber::whole : i + 1 == s.masses.size() ? LastNumber::cut : LastNumber::unknown;
}

StructureFile read_xyz(TextFile& file, const std::string& given_properties, const Front& front) {
  const std::int64_t count = atom_count(file, file.line());
  file.require_line("the comment line");
  StructureFile result;
  XyzComment comment = read_xyz_comment(file, result);
  if (!given_properties.empty()) comment.properties = given_properties;
  const bool are_declared = comment.properties.has_value();
  XyzColumns columns(file, comment.properties.value_or("species:S:1:pos:R:3"), front, result);
  if (!columns.has_species_and_positions()) file.fail("Properties needs species and pos columns");

  Words words;
  std::vector<std::string> unnamed;
  for (std::int64_t i = 0; i < count; ++i) {
    if (!file.next_words(words)) file.fail("the file ends after ", i, " of ", count, " atoms");
    // A '#' starts a remark, unless it is part of a label that Properties counts.
    if (are_declared && file.line().find('#') != npos && split(file.line()).size() == columns.width())
      split(file.line(), words);
    if (words.size() < columns.width() || (are_declared && words.size() > columns.width()))
      file.fail("atom ", i + 1, " of ", count, " has ", words.size(), " columns, expected ", columns.width());
    columns.read_atom(i, words);
    if (words.size() == columns.width()) continue;
    unnamed.resize(i);
    unnamed.push_back(with_blanks(&words[columns.width()], words.data() + words.size()));
  }

  columns.finish(split(comment.type_names));
  if (!unnamed.empty()) unnamed.resize(count), keep_unnamed_columns(std::move(unnamed), result);
  check_mass_column(file, result);
  if (!result.structure.momenta.empty() && result.species_numbers.empty()) imply_standard_masses(result);
  return result;
}

}  // namespace potentia::detail::io
