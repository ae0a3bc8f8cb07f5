// Telling the structure formats apart, and what is the same for all of them.
#include <potentia/io/elements.hpp>
#include <potentia/io/structure_formats.hpp>

#include <algorithm>

namespace potentia {
namespace detail::io {
namespace {

StructureFile read_any_format(TextFile& file, std::int64_t frame) {
  file.seek(file.text().find_first_not_of(blanks));
  if (to_integer(trimmed(file.line()))) return read_xyz(file, frame);
  if (starts_with(trimmed(file.line()), "ITEM:")) return read_lammps_dump(file, frame);
  file.seek(0);
  StructureFile result = read_lammps_data(file);
  if (frame != 0 && frame != -1) fail(file.path(), ": there is no frame ", frame, "; a data file has only frame 0");
  return result;
}

void settle_velocity_unit(const TextFile& file, std::optional<VelocityUnit> given, StructureFile& result) {
  using Is = StructureFile::VelocityUnitIs;
  std::vector<Vec3>& velocities = result.structure.velocities;
  double fastest = 0;
  for (const Vec3& velocity : velocities) fastest = std::max(fastest, norm(velocity));
  const auto warn = [&](const char* text) { result.velocity_warnings.push_back(file.path() + ": " + text); };
  constexpr double nearly_at_rest = 0.2;  // in angstrom/ps: the speed of copper atoms at 1 K
  const double given_unit = given == VelocityUnit::angstrom_per_fs ? 1000 : 1;
  if (result.velocity_unit_is == Is::stated) {
    if (given && std::abs(given_unit / result.stated_velocity_unit - 1) > 1e-9)
      warn("the file states the unit of its velocities, so that is used, and not the one given");
  } else if (given) {
    if (!std::isfinite(given_unit * fastest)) fail(file.path(), ": a velocity is past the range of a double");
    for (Vec3& velocity : velocities) velocity = scaled(velocity, given_unit);
  } else if (fastest > 0 && (result.velocity_unit_is == Is::unknown || fastest < nearly_at_rest)) {
    warn(
        "the file does not state the unit of its velocities. They are taken as angstrom/ps, but GPUMD, libAtoms and "
        "LAMMPS's real units mean angstrom/fs; --velocity-unit A/ps or A/fs settles it");
  }
}

/// Without a potential to go by: type numbers seldom skip more than one value, and atomic numbers nearly always do.
void guess_meaning_of_numbers(const TextFile& file, StructureFile& result) {
  const std::vector<std::int64_t>& numbers = result.species_numbers;
  if (numbers.empty()) return;
  const auto [least, most] = std::minmax_element(numbers.begin(), numbers.end());
  if (*least > 0 && *most > static_cast<std::int64_t>(numbers.size()) + 1 && *most <= heaviest_element)
    result.warnings.push_back(
        concatenate(file.path(), ": the species ", joined(numbers), " are taken as atomic numbers"));
  else
    result.number_types();
}

/// Masses by element stay right when the caller adds, removes or changes atoms.
void keep_masses_by_element(Structure& structure) {
  std::map<std::string, double> masses;
  for (std::size_t i = 0; i < structure.masses.size(); ++i) {
    const std::string& name = structure.type_names[structure.types[i]];
    if (name.empty() || masses.try_emplace(name, structure.masses[i]).first->second != structure.masses[i]) return;
  }
  structure.element_masses = masses;
  structure.masses = {};
}

}  // namespace

void StructureFile::leave_out_column(std::string_view name) {
  const std::string lower = lower_case(name);
  const bool is_lammps_result = starts_with(lower, "c_") || starts_with(lower, "f_") || starts_with(lower, "v_");
  if (!is_lammps_result &&
      !is_one_of(lower, "force forces fx fy fz energy energies stress stresses virial virials proc"))
    unused_columns.emplace_back(name);
}

void StructureFile::number_types() {
  const auto [least, most] = std::minmax_element(species_numbers.begin(), species_numbers.end());
  const std::int64_t first = *least == 0 ? 0 : 1;
  for (int& type : structure.types) type = static_cast<int>(species_numbers[type] - first);
  structure.type_names.assign(*most - first + 1, "");
  structure.types_are_numbered = true;
  species_numbers.clear();
}

void check_mass_column(const TextFile& file, StructureFile& result) {
  std::vector<double>& masses = result.structure.masses;
  const auto bad = std::find_if(masses.begin(), masses.end(), [](double m) { return !(m > 0 && std::isfinite(m)); });
  if (bad == masses.end()) return;
  if (std::any_of(masses.begin(), masses.end(), [](double mass) { return mass != 0; }))
    fail(file.path(), ": atom ", bad - masses.begin(), " (counted from 0) has the mass ", *bad,
         ", expected more than zero");
  masses.clear();
  result.dynamics_warnings.push_back(file.path() + ": all of the file's masses are zero, so they are not used");
}

StructureFile read_structure_file(TextFile& file, const StructureOptions& options) {
  StructureFile result = read_any_format(file, options.frame);
  settle_velocity_unit(file, options.velocity_unit, result);
  return result;
}

}  // namespace detail::io

Structure read_structure(const std::string& path, const StructureOptions& options, const WarningHandler& warn) {
  using namespace detail;
  using namespace detail::io;
  TextFile file(path);
  StructureFile result = read_structure_file(file, options);
  guess_meaning_of_numbers(file, result);
  keep_masses_by_element(result.structure);
  if (!result.unused_columns.empty())
    result.warnings.push_back(concatenate(path, ": these columns are not read: ", joined(result.unused_columns)));
  for (const Warnings* warnings : {&result.warnings, &result.dynamics_warnings, &result.velocity_warnings})
    pass_on(*warnings, warn);
  return std::move(result.structure);
}

}  // namespace potentia
