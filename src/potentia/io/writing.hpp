// The writers of structures, and what they share.
#pragma once

#include <potentia/io/structure_file.hpp>

#include <charconv>

namespace potentia::detail::io {

/// Further results in a frame of extended XYZ. The reader passes over them.
struct FrameResults {
  struct Entry {
    std::string name;
    std::size_t width;
    std::vector<double> values;
  };
  std::vector<Entry> keys;     ///< For the comment line.
  std::vector<Entry> columns;  ///< With `width` values for each atom.
};

/// A frame in two parts, so that several processes can each write the rows of a share of the atoms.
struct FrameText {
  std::string comment, rows;
};
/// `mask_has_axes` gives move_mask three columns, not one.
FrameText frame_text(const Structure& structure, bool mask_has_axes, const FrameResults& results = {});
/// Whether some atom is fixed along only some axes.
bool needs_mask_with_axes(const Structure& structure);

/// The structure's columns that have a value for each atom. Throws if one of them, or a key, would not read back.
std::vector<const AtomColumn*> columns_to_write(const Structure& structure);
/// Its part of Properties, as in ":group:I:1".
inline std::string property_of(const AtomColumn& column) {
  return concatenate(':', column.name, ':', column.kind, ':', column.width);
}

/// What LAMMPS has no place for goes into comments, from which Potentia reads it back. `type_masses` serve where the
/// structure has no masses for its atoms.
std::string lammps_data_text(const Structure& structure, std::vector<double> type_masses);
/// How LAMMPS will find the system changed in such a file. Throws if Potentia could not read the system back.
Warnings lammps_data_changes(const Structure& structure);
/// How the title of such a file starts, and each of the comments under it.
inline constexpr std::string_view own_data_title = "Written by Potentia:", own_data_comment = "#|";

/// The cell as given if it has a volume. Otherwise its open axes are unit vectors at right angles to the others.
inline Mat3 box_of(const Cell& cell) { return spans_space(cell.vectors) ? cell.vectors : periodic_frame(cell); }

/// Moves positions into a cell along its periodic axes.
class Wrapper {
 public:
  Wrapper(const Cell& cell, const Vec3& origin)
      : box_(box_of(cell)), inverse_(dual(box_)), origin_(origin), periodic_(cell.periodic) {}

  /// Returns the lattice vectors that it took off.
  Vec3 wrap(Vec3& position) const {
    Vec3 image = project(inverse_, combine({1, -1, 0}, {position, origin_, {}}));
    for (int c = 0; c < 3; ++c) image[c] = periodic_[c] ? std::floor(image[c]) : 0;
    position = combine({1, -1, 0}, {position, combine(image, box_), {}});
    return image;
  }

 private:
  Mat3 box_, inverse_;
  Vec3 origin_;
  std::array<bool, 3> periodic_;
};

/// After a blank, in the fewest digits that read back exactly.
template <class Number>
void append_number(std::string& text, Number value) {
  char digits[32];
  text += ' ';
  text.append(digits, std::to_chars(digits, digits + sizeof(digits), value).ptr);
}

inline void append_vector(std::string& text, const Vec3& vector) {
  for (const double value : vector) append_number(text, value);
}

}  // namespace potentia::detail::io
