#pragma once

#include <potentia/core/cell.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace potentia {

/// A file's column that Potentia only passes on, such as a group or a tag.
struct AtomColumn {
  std::string name;
  char kind = 'R';  ///< As in extended XYZ: R, I, L or S.
  int width = 1;
  std::vector<std::string> values{};  ///< Per atom, `width` words with blanks between them.
};

/// What a state of molecular dynamics needs, beside its atoms, to go on as its run would have. A run ignores it once
/// the atoms, the cell or the step have been changed, and then makes new noise.
struct Continuation {
  enum class Velocities { newtonian, drawn, thermostatted };

  std::uint64_t noise_key = 0;                    ///< With the seed, it chooses the random numbers.
  Velocities velocities = Velocities::newtonian;  ///< What last acted on them, which tells how to take the temperature.
  std::optional<double> fingerprint{};            ///< Of the state. Without one, this holds for any atoms.
};

/// Atoms on the host, in angstrom, picoseconds and g/mol. They may lie anywhere, inside the cell or not.
struct Structure {
  Cell cell;
  std::vector<std::string> type_names;  ///< Empty strings where a file does not name its types.
  std::vector<int> types;               ///< Per atom, an index into type_names.
  std::vector<Vec3> positions;
  std::vector<Vec3> velocities;  ///< Empty, or one per atom.
  std::vector<Vec3> momenta;     ///< In g/mol angstrom/ps, from a file that has these in place of velocities.
  std::int64_t step = 0;         ///< Of the run that this is a state of.
  /// Whether the types' numbers matter, as in LAMMPS data. If not, they are in order of appearance.
  bool types_are_numbered = false;

  /// An atom has its entry in `masses`, or else its type's name's in `element_masses`, or else the potential's mass.
  std::vector<double> masses{};
  std::map<std::string, double> element_masses{};
  std::vector<std::array<bool, 3>> fixed{};  ///< Empty, or per atom whether each of x, y and z never changes.
  std::vector<std::int64_t> ids{};           ///< A file's labels for its atoms. They count only if each atom has one.
  Vec3 origin{};                             ///< The corner of the cell. It changes no result.
  std::optional<double> time{};              ///< Of the run. Without one, a run takes its own time step times `step`.

  /// These two change no result, and go from a file through a run into what is written.
  std::vector<AtomColumn> columns{};  ///< One counts only if it has a value for each atom.
  std::vector<std::string> keys{};    ///< Items of the comment line, such as config="slab 111".

  std::optional<Continuation> continuation{};
};

}  // namespace potentia
