// The writers of structures, and what they share.
#pragma once

#include <potentia/io/structure_file.hpp>

#include <charconv>

namespace potentia::detail::io {

/// Further results in a frame of extended XYZ. The reader passes over them.
struct FrameResults {
  struct Key {
    std::string name;
    std::vector<double> values;
  };
  struct Column {
    std::string name;
    int width;
    std::function<double(std::size_t atom, int k)> value;
  };
  std::vector<Key> keys;
  std::vector<Column> columns;
};

/// The text of a frame, a few atoms at a time. Several processes can each give the rows of a share of the atoms.
class FrameText {
 public:
  /// `mask_has_axes` gives move_mask three columns, not one. The structure must outlive this.
  FrameText(const Structure& structure, bool mask_has_axes, FrameResults results = {});

  /// The two lines above the rows of so many atoms.
  std::string head(std::int64_t atoms) const;
  void append_row(std::string& text, std::size_t atom) const;

 private:
  const Structure& s_;
  FrameResults results_;
  std::vector<const AtomColumn*> others_;
  std::vector<double> type_masses_;
  int mask_width_;
  bool has_velocities_, has_ids_, has_masses_, has_momenta_, has_types_;
};
/// Whether some atom is fixed along only some axes.
bool needs_mask_with_axes(const Structure& structure);

/// The structure's columns that have a value for each atom. Throws if one of them, or a key, would not read back.
std::vector<const AtomColumn*> columns_to_write(const Structure& structure);
/// Its part of Properties, as in ":group:I:1".
inline std::string property_of(const AtomColumn& column) {
  return concatenate(':', column.name, ':', column.kind, ':', column.width);
}

/// How the title of a data file that Potentia wrote starts, and each of the comments under it.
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

/// The same digits, without the blank.
inline std::string number_text(double value) {
  std::string text;
  append_number(text, value);
  return text.substr(1);
}

inline std::string hexadecimal(std::uint64_t value) {
  char digits[16];
  return {digits, std::to_chars(digits, digits + sizeof(digits), value, 16).ptr};
}

inline void append_vector(std::string& text, const Vec3& vector) {
  for (const double value : vector) append_number(text, value);
}

}  // namespace potentia::detail::io
