// All that stands above a table's rows: titles, comments, the columns' names and their units.
#pragma once

#include <potentia/io/particles/cells.hpp>
#include <potentia/io/particles/columns.hpp>

namespace potentia::detail::io::particles {

struct Header {
  char separator = list_separator;  ///< Of the rows.
  std::vector<Column> columns;      ///< Empty if the table does not name them.
  /// Labels that do not give the mass and the position. With the option `columns`, their units still count.
  std::vector<Column> unknown_names;
  std::int64_t names_line = 0;
  bool has_units_line = false;
  bool is_from_amuse = false, is_from_mcluster = false;
  std::int64_t remark_on_units = 0;  ///< The line of a comment or title that speaks of units.

  /// Whether a row has a cell for each column. Either may end with empty cells.
  bool fits(const Words& cells) const;
  /// Refuses a comment that could also be a particle whose first cell is a name such as "#3".
  void refuse_commented_name(const PagedText& file, std::string_view comment, std::int64_t line) const;
};

/// Leaves the first line of numbers as the current one.
Header read_header(PagedText& file, const ParticleOptions& options, const Front& front);

/// Whether the line names a mass and a position, with any separator.
bool names_columns(std::string_view line);
/// Such a row may have numbers too, as in "1e10 Msun".
bool is_units_row(const Words& cells);

}  // namespace potentia::detail::io::particles
