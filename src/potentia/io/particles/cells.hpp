// Splitting a table's lines into cells.
#pragma once

#include <potentia/io/paged_file.hpp>

namespace potentia::detail::io::particles {

/// A separator is a tab, comma, semicolon or bar, each of which ends exactly one cell, or this one. As in Fortran's
/// list-directed input, it stands for any run of blanks with at most one comma in it.
inline constexpr char list_separator = ' ';

/// Replaces `cells` by the line's, without their quotes. A separator in quotes is text.
void split_cells(std::string_view line, char separator, Words& cells);
/// The same for names and units, which stay whole in brackets and around the operators of "m * s**-1".
Words split_labels(std::string_view line, char separator);

/// The line up to a '#' that is not in quotes, and starts no spreadsheet's error value, such as #N/A.
std::string_view without_remark(std::string_view line);
/// A line that starts with '#', unless that starts such a value.
bool is_comment(std::string_view line);
/// A line with nothing but blanks and separators, or a rule such as "-----".
bool is_empty_row(std::string_view line);
/// Moves to the next line that is neither of those, if there is one.
bool next_row(PagedText& file);

/// The number of cells up to the last that is not empty.
std::size_t filled_width(const Words& cells);

}  // namespace potentia::detail::io::particles
