// What LAMMPS's data files and dumps have in common: unit styles, image flags and atom ids.
#pragma once

#include <potentia/io/structure_formats.hpp>

namespace potentia::detail::io {

/// Those of a unit style, unless it is lj or unknown.
std::optional<FileUnits> lammps_units(std::string_view style);
void take_lammps_units(const TextFile& file, std::string_view style, StructureFile& result);

inline Vec3 read_image_flags(const TextFile& file, const std::array<std::string_view, 3>& words) {
  const auto flag = [&](int c) {
    return static_cast<double>(file.integer(words[c], "an image flag", INT32_MIN, INT32_MAX));
  };
  return {flag(0), flag(1), flag(2)};
}

/// Sorts the atoms by id, and refuses one that is used twice. `lines` has the line of each atom.
void order_by_id(const TextFile& file, const std::vector<std::int64_t>& lines, StructureFile& result);

}  // namespace potentia::detail::io
