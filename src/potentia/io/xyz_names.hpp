// What the names of extended XYZ's columns and keys mean. An ASE Atoms has the same names in its arrays and its info.
#pragma once

#include <potentia/io/structure_file.hpp>

namespace potentia::detail::io {

struct ColumnMeaning {
  /// A result was computed from the positions, so it no longer holds once the atoms have moved.
  enum Quantity { none, result, position, velocity, momentum, mass, may_move, is_fixed } quantity = none;
  int axis = -1;  ///< If the column holds only one component.

  bool is_used() const { return quantity != none && quantity != result; }
  bool is_flag() const { return quantity == may_move || quantity == is_fixed; }
  /// The width that the column must have. A flag's column that is for no one axis may also have three.
  int width() const { return axis >= 0 || quantity == mass || is_flag() ? 1 : 3; }
  bool fits(std::int64_t found) const { return found == width() || (is_flag() && axis < 0 && found == 3); }
};

ColumnMeaning meaning_of_column(std::string_view name);

/// Puts one atom's values from such a column into the structure. A coordinate is fixed if any column says so.
void store_values(Structure& structure, const ColumnMeaning& meaning, std::size_t atom, const double* values,
                  std::size_t width);

/// A key with its value, or a bare word.
struct CommentItem {
  std::string name;  ///< In lower case.
  std::optional<std::string> value;
  std::string text{};  ///< As it is to be written again; empty if it is not.
};
using CommentItems = std::vector<CommentItem>;

/// The value of the last key with that name.
std::optional<std::string> value_of(const CommentItems& items, std::string_view name);
/// The same, but such keys are then not written again.
std::optional<std::string> take_value(CommentItems& items, std::string_view name);

/// Takes the step, the time, the units and Potentia's own keys, and drops results. A key that cannot stay as it is,
/// such as units=bohr, gets the prefix input_. `where` starts a message, as "file:2: " does.
void take_keys(const std::string& where, CommentItems& items, StructureFile& result);

/// In angstrom, for names such as "bohr" and "Angstrom".
std::optional<double> length_unit_named(std::string_view name);

}  // namespace potentia::detail::io
