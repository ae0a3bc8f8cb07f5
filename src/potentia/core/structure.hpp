#pragma once

#include <potentia/core/cell.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace potentia {

/// Atoms on the host, in angstrom, picoseconds and g/mol. They may lie anywhere, inside the cell or not.
struct Structure {
  Cell cell;
  std::vector<std::string> type_names;  ///< Empty strings where a file does not name its types.
  std::vector<int> types;               ///< Per atom, an index into type_names.
  std::vector<Vec3> positions;
  std::vector<Vec3> velocities;  ///< Empty, or one per atom.
  std::vector<Vec3> momenta;     ///< In g/mol angstrom/ps, from a file that has these in place of velocities.
  std::int64_t step = 0;         ///< Of the run that this is a state of.
  /// Whether the file numbers its types, as LAMMPS data does. If not, they are in order of appearance.
  bool types_are_numbered = false;

  /// An atom has its entry in `masses`, or else its type's name's in `element_masses`, or else the potential's mass.
  std::vector<double> masses{};
  std::map<std::string, double> element_masses{};
  std::vector<std::array<bool, 3>> fixed{};  ///< Empty, or per atom whether each of x, y and z never changes.
  std::vector<std::int64_t> ids{};           ///< A file's labels for its atoms. They count only if each atom has one.
  Vec3 origin{};                             ///< The corner of the cell. It changes no result.
  std::optional<double> time{};              ///< Of the run. Without one, a run takes its own time step times `step`.
};

}  // namespace potentia
