// A structure with what else its file tells, for a front that also knows the potential and what the user wants.
#pragma once

#include <potentia/io/text.hpp>

namespace potentia::detail::io {

inline constexpr std::int64_t most_types = 100000;
inline constexpr std::string_view conversion_advice =
    "; ASE converts other formats in one line: ase convert FILE out.extxyz";

struct StructureFile {
  /// Its masses, if the file gives any, are per atom.
  Structure structure;
  std::int64_t frames = 1;  ///< A torn last one counts.
  bool is_last_whole_frame = true;
  bool counts_types = false;       ///< If not, there may be more types than its atoms have.
  bool states_boundaries = false;  ///< If not, any periodic axes are a guess.

  /// Per type, if the species are numbers. The types then have the names that fit atomic numbers.
  std::vector<std::int64_t> species_numbers;
  /// Per type, from a data file's Masses. As in LAMMPS, the potential's masses replace these.
  std::vector<double> listed_masses;
  /// Whether the masses are ASE's standard ones, which a file with momenta implies.
  bool masses_are_standard = false;
  /// Columns that say something about the atoms, and have no place in a Structure.
  std::vector<std::string> unused_columns;

  /// The velocities are in angstrom/ps for sure, by the format's custom, or for all that anyone knows.
  enum class VelocityUnitIs { stated, customary, unknown } velocity_unit_is = VelocityUnitIs::unknown;
  double stated_velocity_unit = 1;  ///< In angstrom/ps.

  Warnings warnings;
  Warnings dynamics_warnings;  ///< These matter only to a run,
  Warnings velocity_warnings;  ///< and these only to one that starts with the file's velocities.

  /// Notes a column, unless it holds what a program computed from the atoms.
  void leave_out_column(std::string_view name);
  /// Takes the species' numbers as type numbers, which leaves the types without names.
  void number_types();
};

StructureFile read_structure_file(TextFile& file, const StructureOptions& options);

/// The `step` on a frame's comment line, or 0.
std::int64_t step_in_comment(std::string_view line);

}  // namespace potentia::detail::io
