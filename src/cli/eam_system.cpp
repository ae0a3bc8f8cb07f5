#include <cli/eam_system.hpp>

#include <cli/boundaries.hpp>
#include <cli/inputs.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>
#include <potentia/io/eam_files.hpp>

#include <algorithm>

namespace potentia::cli {

using detail::concatenate;
using detail::fail;
using detail::joined;

namespace {

using Names = std::vector<std::string>;

bool contains(const Names& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool contains_all(const Names& names, const Names& wanted) {
  return std::all_of(wanted.begin(), wanted.end(), [&](const std::string& name) { return contains(names, name); });
}

/// Numeric species are type numbers, unless they make sense only as atomic numbers.
void settle_numeric_species(detail::io::StructureFile& file, const EamArguments& arguments, const Names& elements) {
  const std::vector<std::int64_t>& numbers = file.species_numbers;
  if (numbers.empty()) return;
  const Names &symbols = file.structure.type_names, &given = arguments.types;
  const auto [least, most] = std::minmax_element(numbers.begin(), numbers.end());
  const auto named = static_cast<std::int64_t>(given.size());
  const bool are_atomic = given.empty() ? contains_all(elements, symbols)
                                        : *most > named && (*least > named || contains_all(given, symbols));
  if (!are_atomic) return file.number_types();
  warn(concatenate(arguments.structure, ": the species ", joined(numbers), " are taken as the atomic numbers of ",
                   joined(symbols), "; for type numbers, name every type with --types"));
}

void rename_types(detail::io::StructureFile& file, const EamArguments& arguments, const Names& elements) {
  Names& names = file.structure.type_names;
  const Names& given = arguments.types;
  const bool by_number = file.structure.types_are_numbered;
  // Where the file's own names are all among the given ones, mapping by position could only swap elements.
  if (given.empty() || (!by_number && contains_all(given, names))) return;
  const bool may_name_more = by_number && !file.counts_types;
  if (given.size() < names.size() || (given.size() > names.size() && !may_name_more))
    fail(arguments.structure, ": the file has ", names.size(), " atom types, but --types names ", given.size());
  for (std::size_t type = 0; type < names.size(); ++type)
    if (names[type] != given[type] && (by_number ? contains(elements, names[type]) : names.size() > 1))
      warn(concatenate(arguments.structure, ": --types turns ", names[type], " into ", given[type],
                       by_number ? "" : ", by the order in which the species appear"));
  names = given;
}

void match_elements(Structure& structure, const EamArguments& arguments, const Names& elements) {
  Names& names = structure.type_names;
  if (names.size() == 1 && names[0].empty() && elements.size() == 1) names = elements;
  const std::vector<bool> has_atoms = types_with_atoms(structure);
  for (std::size_t type = 0; type < names.size(); ++type) {
    if (contains(elements, names[type])) continue;
    if (!has_atoms[type])
      names[type].clear();
    else if (names[type].empty())
      fail(arguments.structure, ": atom type ", type + 1, " has no name; name the types with --types, from ",
           joined(elements));
    else
      fail(arguments.structure, ": the element '", names[type], "' is not in ", joined(arguments.potentials),
           ", which has ", joined(elements), " (--types renames the types)");
  }
}

/// What each copy adds to the ids: as in LAMMPS, the largest one.
std::int64_t id_offset(const std::vector<std::int64_t>& ids, std::int64_t copies) {
  if (ids.empty() || copies == 1) return 0;
  const auto [least, most] = std::minmax_element(ids.begin(), ids.end());
  if (std::max(-1.0 * *least, 1.0 * *most) * static_cast<double>(copies) > 0x1p60)
    fail("--replicate: the atom ids are too large to number the copies");
  return *most + std::max<std::int64_t>(1 - *least, 0);
}

}  // namespace

std::vector<bool> types_with_atoms(const Structure& structure) {
  std::vector<bool> has_atoms(structure.type_names.size());
  for (const int type : structure.types) has_atoms[type] = true;
  return has_atoms;
}

EamSystem load_system(const EamArguments& arguments) {
  EamSystem system{read_structure_input(arguments, read_on_all_ranks), {}, {}};
  const detail::io::EamFiles files(
      arguments.potentials, arguments.style.empty() ? std::nullopt : std::optional(eam_styles.at(arguments.style)),
      read_on_all_ranks);
  warn_of(files.warnings());
  const Names elements = files.element_names();
  settle_numeric_species(system, arguments, elements);
  rename_types(system, arguments, elements);
  match_elements(system.structure, arguments, elements);
  system.potential = files.potential(system.structure.type_names);
  system.style = name_of(files.style(), eam_styles);
  if (arguments.precision == "mixed") {
    const auto warning = mixed_precision_warning(system.potential, system.structure.type_names);
    if (warning) warn(concatenate(joined(arguments.potentials), ": ", *warning));
    system.precision = warning ? EamPrecision::double_precision : EamPrecision::mixed;
  }
  settle_boundaries(system, arguments);
  return system;
}

std::int64_t replicated_size(const Structure& structure, const std::vector<int>& copies) {
  const double most_atoms = 0x1p27 * ranks::count();
  const double atoms = 1.0 * copies[0] * copies[1] * copies[2] * static_cast<double>(structure.positions.size());
  if (atoms > most_atoms)
    fail("--replicate gives ", atoms, " atoms; the limit is ", static_cast<std::int64_t>(most_atoms));
  for (int c = 0; c < 3; ++c)
    if (copies[c] > 1 && !structure.cell.periodic[c])
      fail("--replicate: axis ", c + 1, " of the structure is not periodic");
  return static_cast<std::int64_t>(atoms);
}

Structure own_share(const Structure& structure, const std::vector<int>& copies) {
  const auto [first, end] = ranks::block_of(replicated_size(structure, copies));
  const std::int64_t offset = id_offset(structure.ids, std::int64_t{copies[0]} * copies[1] * copies[2]);
  const auto n = static_cast<std::int64_t>(structure.positions.size());
  Structure share{structure.cell, structure.type_names, {}, {}, {}, {}, structure.step};
  for (int c = 0; c < 3; ++c) share.cell.vectors[c] = detail::scaled(structure.cell.vectors[c], copies[c]);
  share.origin = structure.origin;
  share.time = structure.time;
  share.positions.reserve(end - first);
  for (std::int64_t id = first; id < end; ++id) {
    const std::int64_t atom = id % n, copy = id / n, row = copy / copies[0], layer = row / copies[1];
    const Vec3 cells{static_cast<double>(copy % copies[0]), static_cast<double>(row % copies[1]),
                     static_cast<double>(layer)};
    const Vec3 shift = detail::combine(cells, structure.cell.vectors);
    const Vec3& p = structure.positions[atom];
    share.positions.push_back({p[0] + shift[0], p[1] + shift[1], p[2] + shift[2]});
    share.types.push_back(structure.types[atom]);
    if (!structure.velocities.empty()) share.velocities.push_back(structure.velocities[atom]);
    if (!structure.momenta.empty()) share.momenta.push_back(structure.momenta[atom]);
    if (!structure.masses.empty()) share.masses.push_back(structure.masses[atom]);
    if (!structure.fixed.empty()) share.fixed.push_back(structure.fixed[atom]);
    if (!structure.ids.empty()) share.ids.push_back(structure.ids[atom] + copy * offset);
  }
  return share;
}

void warn_past_table(std::optional<std::int64_t> atom) {
  if (atom)
    warn(
        detail::concatenate("the density at atom ", *atom,
                            " (counted from 0) is past the end of the embedding table, so its energy is extrapolated"));
}

}  // namespace potentia::cli
