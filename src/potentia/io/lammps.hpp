// What LAMMPS's data files and dumps have in common: unit styles, image flags and atom ids.
#pragma once

#include <potentia/io/structure_formats.hpp>

namespace potentia::detail::io {

bool is_lammps_unit_style(std::string_view name);
/// Converts what was read from a file in that style to angstrom, ps and g/mol.
void convert_lammps_units(const TextFile& file, std::string_view style, StructureFile& result);

/// The position moved by an image flag's number of cell vectors.
Vec3 shifted_by_image(const TextFile& file, const Vec3& position, std::string_view flag, const Vec3& vector);

/// Sorts the atoms by id, and refuses one that is used twice. `lines` has the line of each atom.
void order_by_id(const TextFile& file, const std::vector<std::int64_t>& lines, Structure& structure);

}  // namespace potentia::detail::io
