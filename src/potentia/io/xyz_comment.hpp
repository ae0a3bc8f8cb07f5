// The second line of an XYZ frame: key=value pairs, among them the cell and the columns; or free text.
#pragma once

#include <potentia/io/xyz_names.hpp>

namespace potentia::detail::io {

CommentItems comment_items(std::string_view line);

/// What the comment says about the lines that follow it.
struct XyzComment {
  std::optional<std::string> properties;
  std::string type_names;
};

/// Takes all that the current line says, and keeps in the structure's keys what is only to be passed on.
XyzComment read_xyz_comment(const TextFile& file, StructureFile& result);

/// For a comment without Lattice or pbc. It takes i-PI's cell, and notes if the writer has left a cell out.
/// Returns whether the text is a program's own, which would not hold for an output.
bool read_free_text(const TextFile& file, StructureFile& result);

}  // namespace potentia::detail::io
