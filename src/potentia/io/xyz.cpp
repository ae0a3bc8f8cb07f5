// Reads extended XYZ, as ASE, OVITO, GPUMD and LAMMPS write it.
#include <potentia/io/elements.hpp>
#include <potentia/io/structure_formats.hpp>
#include <potentia/io/xyz_comment.hpp>

#include <algorithm>
#include <map>

namespace potentia::detail::io {
namespace {

std::int64_t atom_count(const TextFile& file) {
  return file.integer(trimmed(file.line()), "the atom count that starts a frame", 0, INT32_MAX);
}

bool skip_xyz_frame(TextFile& file) {
  const std::int64_t count = atom_count(file);
  bool is_whole = file.next_line();
  for (std::int64_t i = 0; i < count && is_whole; ++i) is_whole = file.next_filled_line();
  return is_whole;
}

void read_atom(const TextFile& file, const Words& words, const XyzColumns& columns, Structure& frame) {
  frame.positions.push_back(read_vector(file, words, columns.position, "a position"));
  if (columns.velocity != npos) frame.velocities.push_back(read_vector(file, words, columns.velocity, "a velocity"));
  if (columns.momentum != npos) frame.momenta.push_back(read_vector(file, words, columns.momentum, "a momentum"));
  if (columns.mass != npos) frame.masses.push_back(file.finite_number(words[columns.mass], "a mass"));
  if (columns.id != npos) frame.ids.push_back(file.integer(words[columns.id], "the atom id", INT64_MIN, INT64_MAX));
  if (columns.move_mask == npos) return;
  std::array<bool, 3>& fixed = frame.fixed.emplace_back();
  for (int c = 0; c < 3; ++c)
    fixed[c] = !read_flag(file, words[columns.move_mask + (columns.mask_has_axes ? c : 0)], "move_mask");
}

/// A number gets the symbol that it has as an atomic number. Whether it is a type number is settled later.
void name_types(const Words& species, const XyzColumns& columns, StructureFile& result) {
  for (const std::string_view word : species) {
    const auto number = to_integer(word);
    result.structure.type_names.push_back(number ? element_symbol(*number) : std::string(word));
    const auto type = starts_with(word, "Type_") ? to_integer(word.substr(5)) : number;  // as OVITO names them
    if (type >= 0 && type <= most_types) result.species_numbers.push_back(*type);
  }
  if (columns.species_are_atomic_numbers || result.species_numbers.size() != species.size())
    result.species_numbers.clear();
}

/// ASE writes masses only if they are not its standard ones.
void add_standard_masses(StructureFile& result) {
  Structure& frame = result.structure;
  std::vector<double> of_type;
  for (const std::string& name : frame.type_names) {
    const auto mass = standard_mass(name);
    if (!mass) return;
    of_type.push_back(*mass);
  }
  for (const int type : frame.types) frame.masses.push_back(of_type[type]);
  result.masses_are_standard = true;
}

/// Leaves either velocities or momenta. ASE changes only the momenta, and carries a velocity column along as it was. So
/// the velocities, which hold a state's exact bits, are kept only if the momenta say the same.
void choose_motion(const TextFile& file, StructureFile& result, LastNumber& last_number) {
  Structure& frame = result.structure;
  const bool is_own = result.velocity_unit_is == StructureFile::VelocityUnitIs::stated;
  result.velocity_unit_is = StructureFile::VelocityUnitIs::stated;
  if (frame.masses.empty() && result.species_numbers.empty()) add_standard_masses(result);
  if (!frame.velocities.empty()) {
    bool same = !frame.masses.empty(), alike = same;
    for (std::size_t i = 0; i < frame.masses.size(); ++i) {
      const Vec3 expected = ase_momentum(frame.velocities[i], frame.masses[i]);
      const bool atom_is_same = frame.momenta[i] == expected;
      if (is_own && same && i + 1 == frame.masses.size())
        last_number = atom_is_same ? LastNumber::whole : LastNumber::cut;
      same &= atom_is_same;
      // ASE writes eight decimals.
      alike &= norm(combine({1, -1, 0}, {frame.momenta[i], expected, {}})) <= 1e-5 * norm(expected) + 1e-6;
    }
    (same ? frame.momenta : frame.velocities) = {};
    if (!alike)
      result.velocity_warnings.push_back(file.path() +
                                         ": the velocities and the momenta disagree; the momenta are used");
  }
  for (Vec3& momentum : frame.momenta) {
    momentum = scaled(momentum, ase_speed);
    if (!is_finite(momentum)) fail(file.path(), ": a momentum is past the range of a double");
  }
}

StructureFile read_xyz_frame(TextFile& file, LastNumber& last_number) {
  const std::int64_t count = atom_count(file);
  file.require_line("the comment line");
  StructureFile result;
  Structure& frame = result.structure;
  const XyzColumns columns = read_xyz_comment(file, result);

  std::map<std::string_view, int> type_of;
  Words words, species;
  bool has_unnamed_columns = false;
  for (std::int64_t i = 0; i < count; ++i) {
    if (!file.next_words(words)) file.fail("the file ends after ", i, " of ", count, " atoms");
    if (words.size() < columns.count || (columns.are_declared && words.size() > columns.count))
      file.fail("atom ", i + 1, " of ", count, " has ", words.size(), " columns, expected ", columns.count);
    has_unnamed_columns |= words.size() > columns.count;
    const auto [type, is_new] = type_of.try_emplace(words[columns.species], static_cast<int>(type_of.size()));
    if (is_new) species.push_back(type->first);
    frame.types.push_back(type->second);
    read_atom(file, words, columns, frame);
  }

  name_types(species, columns, result);
  check_mass_column(file, result);
  last_number = LastNumber::unknown;
  if (!frame.momenta.empty()) choose_motion(file, result, last_number);
  if (std::all_of(frame.fixed.begin(), frame.fixed.end(), [](const auto& axes) { return axes == decltype(axes){}; }))
    frame.fixed = {};
  if (has_unnamed_columns)
    result.dynamics_warnings.push_back(file.path() +
                                       ": the columns after x, y and z are not used, since no Properties names them");
  return result;
}

}  // namespace

StructureFile read_xyz(TextFile& file, std::int64_t frame) {
  const auto skip = [&] { return skip_xyz_frame(file); };
  const auto read = [&](LastNumber& last_number) { return read_xyz_frame(file, last_number); };
  return read_chosen_frame(file, frame, {skip, read});
}

}  // namespace potentia::detail::io
