// From what a structure file says to a structure in angstrom, ps and g/mol. The steps come in this order.
#pragma once

#include <potentia/io/structure_file.hpp>
#include <setup/front.hpp>

namespace potentia::setup {

using detail::io::StructureFile;

/// What a front will do with the atoms. A doubt is refused only where it matters.
struct Purpose {
  enum Kind { evaluation, relaxation, dynamics } kind = evaluation;
  bool writes_state = false;      ///< A relaxation then passes the masses and velocities on.
  bool draws_velocities = false;  ///< Dynamics then need none.
  bool writes_data_file = false;  ///< LAMMPS's format cannot pass velocities on without their unit.

  bool needs_masses() const { return kind == dynamics || (kind == relaxation && writes_state); }
  bool needs_velocities() const { return kind == dynamics && !draws_velocities; }
};

/// Lengths, the cell, the periodic axes and image flags.
void settle_geometry(StructureFile& file, const StructureOptions& options, const Front& front);

/// What numeric species mean, the names' letter case, and the option `types`. `elements` are those that the atoms may
/// be, if that is known.
void settle_types(StructureFile& file, const StructureOptions& options, const Names& elements, const Front& front);

/// Velocities or momenta, fixed atoms, the step and the time.
void settle_motion(StructureFile& file, const StructureOptions& options, const Purpose& purpose, const Front& front);

/// `given` has masses by element or by type number. `defaults` are the potential's, if that is known. Afterwards the
/// structure has masses, unless the potential's hold.
void settle_masses(StructureFile& file, const MassByName& given, const MassByName& defaults, const Purpose& purpose,
                   const Front& front);

/// Gives what the file's reader has to say, and names the sections that it skipped.
inline void warn_of_file(const StructureFile& file, const Front& front) {
  front.warn_of(file.warnings);
  if (!file.skipped_sections.empty())
    front.warn(
        detail::concatenate(file.path, ": these sections are not used: ", detail::joined(file.skipped_sections)));
}

/// If the structure has masses.
void turn_momenta_into_velocities(Structure& structure);

std::vector<bool> types_with_atoms(const Structure& structure);

}  // namespace potentia::setup
