// The atoms' lines of extended XYZ, whose columns the key Properties names.
#pragma once

#include <potentia/io/xyz_names.hpp>

#include <map>

namespace potentia::detail::io {

class XyzColumns {
 public:
  /// Refusals name the file's current line.
  XyzColumns(const TextFile& file, std::string_view properties, const Front& front, StructureFile& result);

  std::size_t width() const { return width_; }
  bool has_species_and_positions() const { return species_ != npos && has_positions_; }
  /// Whether it has a column for what a LAMMPS data file holds in its own way.
  bool names_atoms() const;

  /// The atoms must come in their order, each with at least width() words.
  void read_atom(std::size_t atom, const Words& words);
  /// `type_names` are those of the key with that name.
  void finish(const Words& type_names = {});

 private:
  struct Field {
    std::string name;
    ColumnMeaning meaning;
    std::size_t first, width;
    std::size_t kept_as = npos;  // its place among the structure's columns
  };

  void add(const Field& field, char kind, const Front& front);
  void name_types();
  void number_types_by_column(const Words& type_names);

  const TextFile& file_;
  StructureFile& result_;
  std::vector<Field> fields_;
  std::size_t width_ = 0, species_ = npos, id_ = npos;
  bool has_positions_ = false, species_are_atomic_numbers_ = false;
  std::map<std::string_view, int> type_of_;
};

/// T or F, or a number that is 1 or 0.
std::optional<bool> to_flag(std::string_view word);
bool read_flag(const TextFile& file, std::string_view word, std::string_view what);

}  // namespace potentia::detail::io
