// All that a structure file says, and what it leaves in doubt. src/setup makes a Structure for a run of it.
#pragma once

#include <potentia/io/front.hpp>
#include <potentia/io/text.hpp>

namespace potentia::detail::io {

inline constexpr std::int64_t most_types = 100000;
inline constexpr double angstrom_per_bohr = 0.529177210903;
/// ASE's unit of speed, sqrt(eV/amu), in angstrom/ps.
inline constexpr double ase_speed = 98.22694788464063;
inline Vec3 ase_momentum(const Vec3& velocity, double mass) { return scaled(velocity, mass / ase_speed); }

inline constexpr std::string_view conversion_advice =
    "; ASE converts other formats in one line: ase convert FILE out.extxyz";

/// In angstrom, angstrom/ps, ps and g/mol. Each is absent unless the file states it.
struct FileUnits {
  std::optional<double> length{}, speed{}, time{}, mass{};
};

struct StructureFile {
  std::string path;
  /// With the numbers as the file has them. Any masses are per atom, and any momenta are in ASE's units.
  Structure structure;
  FileUnits units;
  bool is_own = false;      ///< Whether Potentia wrote it.
  std::int64_t frames = 1;  ///< A torn last one counts.
  std::int64_t frame = 0;   ///< Which of them this is.
  bool is_last_whole_frame = true;
  std::string run_settings;  ///< Of the command that wrote it.

  enum class Format { xyz, lammps_data, lammps_dump } format = Format::xyz;
  bool states_boundaries = false;  ///< If not, its cell is periodic along all axes.
  /// Empty, or per atom the cell vectors between its place in the cell and its unwrapped one.
  std::vector<Vec3> images;
  bool positions_are_unwrapped = false;

  /// Per type, if the species are numbers. The types then have the names that fit atomic numbers.
  std::vector<std::int64_t> species_numbers;
  std::vector<double> listed_masses;   ///< Per type, from a data file's Masses.
  std::vector<double> implied_masses;  ///< Per atom: those that ASE means where it gives none.
  std::optional<double> lammps_time;   ///< In the time unit of LAMMPS's unit style.
  bool last_column_is_unnamed = false;
  std::vector<std::string> skipped_sections;

  /// Each is empty, or says where and why the file leaves that in doubt.
  std::string cell_doubt, length_doubt, clock_doubt;
  Warnings warnings, mass_warnings;
};

/// One frame of a file, not yet parsed, and what only the rest of the file tells.
struct StructureText {
  std::string path, text;
  std::int64_t first_line = 1, frames = 1;
  bool is_last_whole_frame = true;
  std::string lammps_units{}, warning{};  ///< Either may be empty.
  std::int64_t frame = 0;
};

/// Reading takes two steps, so that one process can pass the text on to others. Of the options they take `frame` and
/// `properties`.
StructureText read_structure_text(const std::string& path, const StructureOptions& options, const Front& front);
StructureFile parse_structure(StructureText text, const StructureOptions& options, const Front& front);

/// The step, the continuation and the run's settings that a frame's comment line holds.
StructureFile read_keys_of(std::string_view comment);

/// What can be told of a file without holding its atoms.
struct FileOutline {
  std::int64_t step = 0;     ///< Of the first frame.
  std::string run_settings;  ///< The same.
  bool has_more_frames = false;
};
/// A file that is no structure has the outline of one frame at step 0.
FileOutline outline_of(const std::string& path);

/// Calls visit(vector) for each of a structure's arrays that is empty or has an entry for each atom.
template <class Visit>
void for_each_atom_array(Structure& s, const Visit& visit) {
  visit(s.types), visit(s.positions), visit(s.velocities), visit(s.momenta);
  visit(s.masses), visit(s.fixed), visit(s.ids);
  for (AtomColumn& column : s.columns) visit(column.values);
}

}  // namespace potentia::detail::io
