// The second line of an extended XYZ frame: key=value pairs, among them the cell and the columns.
#pragma once

#include <potentia/io/structure_file.hpp>

namespace potentia::detail::io {

/// Where each quantity starts in an atom's line, or npos. The defaults are plain XYZ.
struct XyzColumns {
  std::size_t count = 4, species = 0, position = 1;
  std::size_t velocity = npos, momentum = npos, mass = npos, id = npos, move_mask = npos;
  bool are_declared = false, species_are_atomic_numbers = false, mask_has_axes = false;
};

/// Takes the cell, origin, step and time from the current line.
XyzColumns read_xyz_comment(const TextFile& file, StructureFile& result);

bool read_flag(const TextFile& file, std::string_view word, std::string_view what);

}  // namespace potentia::detail::io
