// All that stands above a table's rows: titles, comments, the columns' names and their units.
#pragma once

#include <potentia/io/particles/cells.hpp>
#include <potentia/io/particles/columns.hpp>

namespace potentia::detail::io::particles {

struct Header {
  char separator = list_separator;  ///< Of the rows.
  std::vector<Column> columns;      ///< Empty if the table does not name them.
  Places places{0, 1, 2, 3, 4, 5, 6};
  std::int64_t names_line = 0;
  bool has_units_line = false;
  bool is_from_amuse = false, is_from_mcluster = false;
  /// A comment or title that speaks of units, in a table that does not label its columns with them.
  std::int64_t remark_on_units = 0;

  /// Whether a row has a cell for each column. Either may end with empty cells.
  bool fits(const Words& cells) const;
  /// Whether a comment could also be a particle whose first cell is a name such as "#3".
  bool may_be_a_row(std::string_view comment) const;
};

inline constexpr const char* commented_row =
    "this line starts with '#', so it is no particle; put such a name in quotes";

/// Leaves the first line of numbers as the current one.
Header read_header(TextFile& file, Warnings& warnings);

/// Whether the line names a mass and a position, with any separator.
bool names_columns(std::string_view line);

}  // namespace potentia::detail::io::particles
