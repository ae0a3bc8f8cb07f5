#include <cli/eam_system.hpp>

#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <algorithm>

namespace potentia::cli {

using detail::fail;
using detail::joined;

EamSystem load_system(const EamArguments& arguments) {
  EamSystem system{read_structure(arguments.structure), {}, arguments.style};
  std::vector<std::string>& names = system.structure.type_names;
  const std::vector<std::string>& given = arguments.types;
  if (!given.empty()) {
    // Where the file's own names are all among the given ones, mapping by position could only swap elements.
    const auto is_given = [&](const std::string& name) {
      return std::find(given.begin(), given.end(), name) != given.end();
    };
    const bool by_name = !system.structure.types_are_numbered && std::all_of(names.begin(), names.end(), is_given);
    if (!by_name && given.size() != names.size())
      fail(arguments.structure, ": the file has ", names.size(), " atom types, but --types names ", given.size());
    if (!by_name) names = given;
  }
  if (system.style.empty()) system.style = name_of(detect_eam_style(arguments.potentials[0]), eam_styles);
  system.potential = read_eam(arguments.potentials, eam_styles.at(system.style), names);

  std::vector<std::string> elements;
  for (const EamElement& element : system.potential.elements) elements.push_back(element.name);
  if (names.size() == 1 && names[0].empty() && elements.size() == 1) names = elements;
  std::vector<bool> has_atoms(names.size());
  for (const int type : system.structure.types) has_atoms[type] = true;
  for (std::size_t type = 0; type < names.size(); ++type) {
    if (std::find(elements.begin(), elements.end(), names[type]) != elements.end()) continue;
    if (!has_atoms[type])
      names[type].clear();
    else if (names[type].empty())
      fail(arguments.structure, ": atom type ", type + 1, " has no name; name the types with --types, from ",
           joined(elements));
    else
      fail(arguments.structure, ": the element '", names[type], "' is not in ", joined(arguments.potentials),
           ", which has ", joined(elements), " (--types renames the types)");
  }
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
  const auto n = static_cast<std::int64_t>(structure.positions.size());
  Structure share{structure.cell, structure.type_names, {}, {}, {}, {}, structure.step};
  for (int c = 0; c < 3; ++c) share.cell.vectors[c] = detail::scaled(structure.cell.vectors[c], copies[c]);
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
