#include <potentia/io/particles/cells.hpp>

#include <algorithm>

namespace potentia::detail::io::particles {
namespace {

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// Such as #N/A, #VALUE! or #NAME?, in any language.
bool starts_with_error_value(std::string_view text) {
  const std::string_view value = text.substr(0, text.find_first_of(" \t\r,;|"));
  const bool is_in_capitals = value.size() > 3 && value.find_first_of("abcdefghijklmnopqrstuvwxyz") == npos;
  return is_one_of(value, "#N/A #NV #N/D #N/B") || (is_in_capitals && (value.back() == '!' || value.back() == '?'));
}

/// Where the cell that starts at `begin` ends.
std::size_t end_of_cell(std::string_view line, std::size_t begin, char separator, bool keeps_brackets) {
  std::size_t i = begin;
  while (i < line.size() && line[i] == '"') i = std::min(line.find('"', i + 1), line.size() - 1) + 1;
  for (int depth = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (depth == 0 && (separator == list_separator ? is_blank(c) || c == ',' : c == separator)) break;
    if (keeps_brackets) depth = std::max(0, depth + int{c == '(' || c == '['} - int{c == ')' || c == ']'});
  }
  return i;
}

void split_line(std::string_view line, char separator, bool keeps_brackets, Words& cells) {
  cells.clear();
  const auto skip_blanks = [&](std::size_t i) {
    while (i < line.size() && is_blank(line[i]) && (separator != '\t' || line[i] != '\t')) ++i;
    return i;
  };
  for (std::size_t begin = 0; begin <= line.size();) {
    begin = skip_blanks(begin);
    if (separator == list_separator && begin == line.size()) return;
    const std::size_t end = end_of_cell(line, begin, separator, keeps_brackets);
    std::string_view cell = line.substr(begin, end - begin);
    while (!cell.empty() && is_blank(cell.back())) cell.remove_suffix(1);
    if (cell.size() > 1 && cell.front() == '"' && cell.back() == '"') cell = trimmed(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
    begin = skip_blanks(end);
    if (separator != list_separator || line.substr(begin, 1) == ",") ++begin;
  }
}

}  // namespace

void split_cells(std::string_view line, char separator, Words& cells) { split_line(line, separator, false, cells); }

Words split_labels(std::string_view line, char separator) {
  Words pieces, labels;
  split_line(line, separator, true, pieces);
  if (separator != list_separator) return pieces;
  // "x [pc]" is one label, but in a row of units each "[pc]" is its own.
  const bool brackets_stand_alone = !pieces.empty() && pieces[0].find_first_of("[(") == 0;
  bool after_operator = false;
  for (const std::string_view piece : pieces) {
    const bool is_operator = piece == "*" || piece == "/";
    const bool is_unit = !brackets_stand_alone && piece.find_first_of("[(") == 0;
    if (!labels.empty() && (after_operator || is_operator || is_unit))
      labels.back() = {labels.back().data(), piece.data() - labels.back().data() + piece.size()};
    else
      labels.push_back(piece);
    after_operator = is_operator;
  }
  return labels;
}

std::string_view without_remark(std::string_view line) {
  if (line.find('#') == npos) return line;
  bool in_quotes = false, has_text = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '#' && !in_quotes && has_text && !starts_with_error_value(line.substr(i))) return line.substr(0, i);
    in_quotes ^= line[i] == '"';
    has_text |= !is_blank(line[i]);
  }
  return line;
}

bool is_comment(std::string_view line) {
  line = trimmed(line);
  return starts_with(line, "#") && !starts_with_error_value(line);
}

bool is_empty_row(std::string_view line) {
  if (line.find_first_not_of(" \t\r\f\v,;|\"#:+=-`") != npos) return false;
  const bool is_rule = line.find("--") != npos || line.find("==") != npos || line.find("```") != npos;
  return is_rule || line.find_first_of("#:+=-`") == npos;
}

bool next_row(PagedText& file) {
  while (file.next_line())
    if (!is_empty_row(file.line()) && !is_comment(file.line())) return true;
  return false;
}

std::size_t filled_width(const Words& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

}  // namespace potentia::detail::io::particles
