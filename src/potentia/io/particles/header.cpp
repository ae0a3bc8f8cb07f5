#include <potentia/io/particles/header.hpp>

#include <algorithm>

namespace potentia::detail::io::particles {
namespace {

struct Line {
  std::string_view text;
  std::int64_t number;
  bool names_columns;
};

/// Before the separator is known.
Words loose_words(std::string_view line) { return split(without_remark(line), " \t\r\f\v,;|\""); }

/// The line without the marks of a comment, and without an opening such as "columns:".
std::string_view label_text(std::string_view line) {
  if (const std::size_t mark = line.find_first_not_of(" \t"); mark != npos && (line[mark] == '#' || line[mark] == '%'))
    line.remove_prefix(std::min(line.find_first_not_of("#% ", mark), line.size()));
  line = line.substr(0, line.find(" #"));
  const std::size_t colon = line.find(": ");
  const std::string_view opening = line.substr(0, colon);
  const bool has_opening =
      colon != npos && opening.find_first_of(",;\t") == npos && quantities_mentioned(opening).empty();
  return has_opening ? line.substr(colon + 2) : line;
}

std::vector<Column> columns_in(std::string_view line, char separator) {
  std::vector<Column> columns;
  for (const std::string_view label : split_labels(label_text(line), separator)) columns.push_back(read_label(label));
  return columns;
}

/// Without the empty cells that a spreadsheet pads a line with.
std::size_t named_width(const std::vector<Column>& columns) {
  std::size_t width = columns.size();
  while (width > 0 && columns[width - 1].name.empty()) --width;
  return width;
}

std::optional<char> separator_of_names(std::string_view line, std::optional<char> declared = {}) {
  for (const char separator : {declared.value_or('\t'), '\t', ';', ',', '|', list_separator})
    if (has_mass_and_position(columns_in(line, separator))) return separator;
  return {};
}

char separator_of_numbers(std::string_view row) {
  const std::size_t at = without_remark(row).find_first_of(";|");
  return at == npos ? list_separator : row[at];
}

/// A spreadsheet's "sep=;".
std::optional<char> declared_separator(std::string_view line) {
  if (starts_with(line, "\"")) line.remove_prefix(1);
  const bool declares = line.size() > 4 && lower_case(line.substr(0, 4)) == "sep=";
  return declares ? std::optional(line[4]) : std::nullopt;
}

class HeaderReader {
 public:
  HeaderReader(TextFile& file, Warnings& warnings) : file_(file), warnings_(warnings) {}

  Header read() {
    find_first_row();
    if (!read_amuse_columns() && !read_names()) {
      header_.separator = declared_.value_or(separator_of_numbers(file_.line()));
      check_unread_lines();
      skip_column_numbers();
    }
    if (!header_.columns.empty()) header_.places = find_places(file_.message_at(header_.names_line), header_.columns);
    for (const Line& line : above_)
      if (line.number > header_.names_line && header_.may_be_a_row(line.text))
        warnings_.push_back(file_.message_at(line.number, commented_row));
    for (const Line& line : above_)
      for (const std::string_view word : split(line.text, " \t\r,;:#\"()[]=."))
        if (is_one_of(lower_case(word), "msun m_sun solmass kg pc kpc parsec au km/s"))
          header_.remark_on_units = line.number;
    return header_;
  }

 private:
  /// Above a header, a line with a few numbers is a title. Without a header, it starts the table.
  void find_first_row() {
    constexpr int most_titles = 1000;  // so that a file of another kind is refused at once
    std::optional<TextFile::Mark> start;
    std::size_t lines_above_start = 0;
    bool has_names = false, has_row = false;
    for (int titles = 0; !has_row && titles < most_titles && file_.next_line();) {
      const std::string_view line = file_.line();
      if (is_empty_row(line)) continue;
      if (const auto separator = declared_separator(line)) {
        declared_ = separator;
        continue;
      }
      const Words words = is_comment(line) ? Words{} : loose_words(line);
      const auto numbers = static_cast<std::size_t>(std::count_if(words.begin(), words.end(), is_number));
      const bool is_names = names_columns(line);
      const bool is_mostly_numbers = !is_names && 2 * numbers > words.size();
      has_names |= is_names;
      has_row = has_names ? !is_names && numbers > 0 && !is_units_row(words) : is_mostly_numbers && numbers >= 4;
      if (!start && is_mostly_numbers) start = file_.mark(), lines_above_start = above_.size();
      titles += is_comment(line) ? 0 : 1;
      if (!has_row) above_.push_back({line, file_.line_number(), is_names});
    }
    if (!has_names && start) {
      file_.go_to(*start);
      above_.resize(lines_above_start);
    } else if (!has_row) {
      file_.fail("the file has no particles");
    }
  }

  /// Such a row may have numbers too, as in "1e10 Msun".
  static bool is_units_row(const Words& words) {
    const auto is_length = [](std::string_view word) {
      return read_unit(word, Dimension::length).kind == Unit::physical;
    };
    return std::count_if(words.begin(), words.end(), is_length) >= 3;
  }

  Words current_row(char separator) const {
    Words cells;
    split_cells(without_remark(file_.line()), separator, cells);
    return cells;
  }

  /// AMUSE's own text format has a line for each column: #COL:index:name:on:factor:system:m:kg:s:...
  bool read_amuse_columns() {
    for (const Line& line : above_) {
      const Words parts = split(line.text, ":\r");
      const bool is_key = parts.size() == 2 && parts[0] == "#KEY IN COLUMN" && trimmed(parts[1]) != "-1";
      if (!is_key && (parts.size() < 9 || parts[0] != "#COL")) continue;
      const auto index = to_integer(trimmed(parts[1]));
      if (!index || *index < 0 || *index >= 10000)
        file_.fail_at(line.number, "the column's index is ", quote(parts[1]));
      if (*index >= static_cast<std::int64_t>(header_.columns.size())) header_.columns.resize(*index + 1);
      Column& column = header_.columns[*index] = read_label(is_key ? "key" : parts[2]);
      if (!is_key && parts.back().find("S.I.") != npos)
        column.unit = concatenate(parts[4], " m^", parts[6], " kg^", parts[7], " s^", parts[8]);
      header_.names_line = line.number;
    }
    return header_.is_from_amuse = header_.has_units_line = !header_.columns.empty();
  }

  /// Tabs may end one cell each, as pandas writes them, or line up the columns, as McLuster does.
  bool tabs_end_cells(const Line& names) {
    const bool has_index = starts_with(names.text, "\t") && !starts_with(file_.line(), "\t");
    if (has_index || declared_ == '\t') return true;
    if (!header_.fits(current_row('\t'))) return false;
    if (current_row(list_separator).size() != columns_in(names.text, list_separator).size()) return true;
    // Both readings fit the first row, so the others decide.
    const TextFile::Mark start = file_.mark();
    const Words cells = current_row('\t');
    bool is_regular = true;
    for (std::size_t i = 0; i < std::min(cells.size(), header_.columns.size()); ++i)
      is_regular &= header_.columns[i].quantity == npos || !cells[i].empty();
    while (is_regular && next_row(file_)) is_regular = current_row('\t').size() == cells.size();
    file_.go_to(start);
    return is_regular;
  }

  /// Takes the line as the names, and settles the rows' separator. That may differ: NumPy writes the header as it is
  /// given. Returns the names' own separator.
  char take_names(const Line& names) {
    char separator = *separator_of_names(names.text, declared_);
    header_.columns = columns_in(names.text, separator);
    header_.names_line = names.number;
    if (separator == '\t' && !tabs_end_cells(names) && has_mass_and_position(columns_in(names.text, list_separator))) {
      separator = list_separator;
      header_.columns = columns_in(names.text, separator);
    }
    if (separator != list_separator && header_.fits(current_row(separator))) return header_.separator = separator;
    const bool must_be_the_same =
        separator != list_separator && !is_comment(names.text) && file_.line().find(separator) != npos;
    header_.separator = must_be_the_same ? separator : declared_.value_or(separator_of_numbers(file_.line()));
    if (header_.separator == list_separator && !header_.fits(current_row(list_separator)) &&
        header_.fits(current_row(',')))
      header_.separator = ',';
    return separator;
  }

  /// Comments may also speak of mass, x, y and z. A line that is no comment comes first, then one that fits the rows.
  bool read_names() {
    constexpr std::size_t most_candidates = 8;
    std::vector<std::size_t> candidates;
    for (std::size_t i = above_.size(); i-- > 0 && candidates.size() < most_candidates;)
      if (above_[i].names_columns) candidates.push_back(i);
    if (candidates.empty()) return false;
    auto chosen =
        std::find_if(candidates.begin(), candidates.end(), [&](std::size_t i) { return !is_comment(above_[i].text); });
    if (chosen == candidates.end())
      chosen = std::find_if(candidates.begin(), candidates.end(), [&](std::size_t i) {
        take_names(above_[i]);
        return header_.fits(current_row(header_.separator));
      });
    const std::size_t names = chosen == candidates.end() ? candidates[0] : *chosen;
    const char separator = take_names(above_[names]);
    header_.is_from_mcluster = starts_with(label_text(above_[names].text), "Mass_[Msun]");
    for (std::size_t i = 0; i < names; ++i) read_ecsv_unit(above_[i].text);
    for (std::size_t i = names + 1; i < above_.size(); ++i) read_units(above_[i], separator);
    return true;
  }

  /// Astropy's ECSV has comments such as "# - {name: x, unit: pc, datatype: float64}".
  void read_ecsv_unit(std::string_view line) {
    const Words parts = split(line, "{,}");
    if (parts.size() < 3 || !starts_with(parts[1], "name: ") || !starts_with(parts[2], " unit: ")) return;
    for (Column& column : header_.columns)
      if (column.name == parts[1].substr(6)) column.unit = parts[2].substr(7);
  }

  void read_units(const Line& line, char separator) {
    Words labels = split_labels(label_text(line.text), separator);
    if (labels.size() != header_.columns.size())
      if (const Words spaced = split_labels(label_text(line.text), list_separator);
          spaced.size() == header_.columns.size())
        labels = spaced;
    const bool fits = labels.size() >= header_.columns.size() ? header_.fits(labels)
                                                              : separator != list_separator && labels.size() > 3;
    int known = 0, unknown = 0;
    for (std::size_t i = 0; fits && i < std::min(labels.size(), header_.columns.size()); ++i) {
      const std::size_t quantity = header_.columns[i].quantity;
      if (quantity == npos || labels[i].empty() || is_number(labels[i])) continue;
      ++(read_unit(labels[i], dimension_of(quantity)).kind == Unit::unknown ? unknown : known);
    }
    if (is_comment(line.text) && (known <= unknown || header_.has_units_line)) return;
    if (known + unknown == 0 || header_.has_units_line)
      file_.fail_at(line.number, "expected numbers, or a unit for each of the ", header_.columns.size(), " columns");
    for (std::size_t i = 0; i < std::min(labels.size(), header_.columns.size()); ++i)
      if (!labels[i].empty()) header_.columns[i].unit = labels[i];
    header_.has_units_line = true;
    header_.is_from_amuse = is_comment(line.text);
  }

  void check_unread_line(const Line& line, std::size_t width) {
    const std::vector<Column> columns = columns_in(line.text, separator_of_numbers(line.text));
    const std::size_t labels = named_width(columns), mentions = quantities_mentioned(line.text).size();
    std::size_t in_place = 0, out_of_place = 0;
    for (std::size_t i = 0; labels == width && i < labels; ++i)
      if (columns[i].quantity != npos) ++(columns[i].quantity == i ? in_place : out_of_place);
    const bool lacks_only_mass = in_place == 6 && columns[0].name.find_first_of("mM") == 0;  // as with Mstar
    const bool seems_a_header = out_of_place > 0 || (mentions >= 3 && (labels == width || 2 * mentions >= labels));
    if (seems_a_header && !lacks_only_mass) file_.fail_at(line.number, incomplete_names);
    if (lacks_only_mass || (is_comment(line.text) && labels == width && &line == &above_.back()))
      warnings_.push_back(
          file_.message_at(line.number, "this line may name the columns, but they are taken as m x y z vx vy vz"));
    else if (!is_comment(line.text) && labels + 1 >= width)
      file_.fail_at(line.number, "expected numbers, a '#' comment, or column names that include mass, x, y and z");
    else if (!is_comment(line.text))
      warnings_.push_back(file_.message_at(line.number, "this line is taken as a title"));
  }

  /// Without names the columns are m x y z vx vy vz. No line above them may say otherwise.
  void check_unread_lines() {
    const std::size_t width = filled_width(current_row(header_.separator));
    std::string all_text;
    for (const Line& line : above_) {
      check_unread_line(line, width);
      all_text.append(line.text).append(" ");
    }
    const std::vector<std::size_t> order = quantities_mentioned(all_text);
    if (order.size() == quantities.size() && !std::is_sorted(order.begin(), order.end()))
      warnings_.push_back(file_.path() +
                          ": the comments name the quantities in another order, but no one line names the columns, so "
                          "they are taken as m x y z vx vy vz");
  }

  /// pandas names columns 0, 1, 2 ... if they have no names, after an empty cell for its index.
  void skip_column_numbers() {
    const char separator = file_.line().find('\t') != npos ? '\t' : header_.separator;
    const Words cells = current_row(separator);
    const std::size_t first = !cells.empty() && cells[0].empty() ? 1 : 0;
    for (std::size_t i = first; i < cells.size(); ++i)
      if (cells[i] != std::to_string(i - first)) return;
    if (cells.size() < first + quantities.size()) return;
    warnings_.push_back(
        file_.message("this line is taken as the numbers of the columns, and those as m x y z vx vy vz"));
    header_.separator = separator;
    header_.columns.resize(cells.size());
    for (std::size_t q = 0; q < quantities.size(); ++q) header_.columns[first + q] = read_label(quantities[q]);
    header_.names_line = file_.line_number();
    if (!next_row(file_)) file_.fail("the file has no particles");
  }

  TextFile& file_;
  Warnings& warnings_;
  std::vector<Line> above_;
  std::optional<char> declared_;
  Header header_;
};

}  // namespace

bool Header::fits(const Words& cells) const {
  return cells.size() >= named_width(columns) && filled_width(cells) <= columns.size();
}

bool Header::may_be_a_row(std::string_view comment) const {
  if (separator == list_separator || columns.empty() || lower_case(columns[0].name).find("name") == npos) return false;
  Words cells;
  split_cells(comment, separator, cells);
  return fits(cells) && is_number(cells[places[0]]);
}

bool names_columns(std::string_view line) {
  return line.find_first_of("mM") != npos && line.find_first_of("xX") != npos && separator_of_names(line);
}

Header read_header(TextFile& file, Warnings& warnings) { return HeaderReader(file, warnings).read(); }

}  // namespace potentia::detail::io::particles
