#include <potentia/io/particles/header.hpp>

#include <algorithm>

namespace potentia::detail::io::particles {
namespace {

struct Line {
  std::string text;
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
  return read_labels(label_text(line), separator);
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

/// Outside a comment, words and numbers may also be a damaged row.
bool is_prose(std::string_view line) {
  const Words words = split(label_text(line), " \t\r#%,;:.=");
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
    return (is_number(word) && is_comment(line)) ||
           is_one_of(lower_case(word), "the of in on at to by for from with and is are two");
  });
}

class HeaderReader {
 public:
  HeaderReader(PagedText& file, const ParticleOptions& options, const Front& front)
      : file_(file), has_given_columns_(!options.columns.empty()), front_(front) {}

  Header read() {
    find_first_row();
    if (!read_amuse_columns() && !read_names()) {
      header_.separator = declared_.value_or(separator_of_numbers(first_row_));
      check_unread_lines();
      skip_column_numbers();
    }
    for (const Line& line : above_)
      if (line.number > header_.names_line) header_.refuse_commented_name(file_, line.text, line.number);
    for (const Line& line : above_)
      for (const std::string_view word : split(line.text, " \t\r,;:#\"()[]=."))
        if (is_one_of(lower_case(word), "msun m_sun solmass kg pc kpc parsec au km/s"))
          header_.remark_on_units = line.number;
    return header_;
  }

 private:
  /// Above a header, a line with a few numbers is a title. Otherwise it starts the table, as a count or as a row.
  void find_first_row() {
    constexpr int most_titles = 1000;  // so that a file of another kind is refused at once
    PagedText::Mark start{};
    std::size_t lines_above_start = 0;
    bool has_start = false, has_names = false, has_row = false;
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
      const bool is_count = numbers == words.size() && numbers <= 2;
      has_names |= is_names;
      has_row =
          has_names ? !is_names && numbers > 0 && !is_count && !is_units_row(words) : is_mostly_numbers && numbers >= 4;
      if (is_names) has_start = false;
      if (!has_start && is_mostly_numbers && (is_count || !has_names))
        has_start = true, start = file_.mark(), lines_above_start = above_.size();
      titles += is_comment(line) ? 0 : 1;
      if (!has_row) above_.push_back({std::string(line), file_.line_number(), is_names});
    }
    if (!has_row && !has_start) file_.fail("the file has no particles");
    first_row_ = file_.line();
    if (!has_start) return;
    file_.go_to(start);
    above_.resize(lines_above_start);
    if (!has_row) first_row_ = file_.line();
  }

  static Words cells_of(std::string_view line, char separator) {
    Words cells;
    split_cells(without_remark(line), separator, cells);
    return cells;
  }
  Words first_cells(char separator) const { return cells_of(first_row_, separator); }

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
    const bool has_index = starts_with(names.text, "\t") && !starts_with(first_row_, "\t");
    if (has_index || declared_ == '\t') return true;
    if (!header_.fits(first_cells('\t'))) return false;
    if (first_cells(list_separator).size() != columns_in(names.text, list_separator).size()) return true;
    // Both readings fit the first row, so the others decide.
    const PagedText::Mark start = file_.mark();
    const Words cells = first_cells('\t');
    bool is_regular = true;
    for (std::size_t i = 0; i < std::min(cells.size(), header_.columns.size()); ++i)
      is_regular &= header_.columns[i].quantity == npos || !cells[i].empty();
    while (is_regular && next_row(file_)) is_regular = cells_of(file_.line(), '\t').size() == cells.size();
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
    if (separator != list_separator && header_.fits(first_cells(separator))) return header_.separator = separator;
    const bool must_be_the_same =
        separator != list_separator && !is_comment(names.text) && first_row_.find(separator) != npos;
    header_.separator = must_be_the_same ? separator : declared_.value_or(separator_of_numbers(first_row_));
    if (header_.separator == list_separator && !header_.fits(first_cells(list_separator)) &&
        header_.fits(first_cells(',')))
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
        return header_.fits(first_cells(header_.separator));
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
    if (known == 0 || header_.has_units_line)
      file_.fail_at(line.number, "expected numbers, or a unit for each of the ", header_.columns.size(), " columns");
    for (std::size_t i = 0; i < std::min(labels.size(), header_.columns.size()); ++i)
      if (!labels[i].empty()) header_.columns[i].unit = labels[i];
    header_.has_units_line = true;
    header_.is_from_amuse = is_comment(line.text);
  }

  /// Without names the columns are m x y z vx vy vz. No line above them may suggest otherwise.
  void check_unread_lines() {
    const std::size_t width = filled_width(first_cells(header_.separator));
    const auto refuse = [&](const Line& line, const char* cause) {
      if (!has_given_columns_) file_.fail_at(line.number, cause, "; name the columns with ", front_.option("columns"));
    };
    std::string all_text;
    for (const Line& line : above_) {
      const char separator = line.text.find(',') != npos ? ',' : separator_of_numbers(line.text);
      const std::vector<Column> columns = columns_in(line.text, separator);
      const std::size_t labels = named_width(columns), mentions = quantities_mentioned(line.text).size();
      const bool stands_over_rows = is_comment(line.text) ? labels == width && &line == &above_.back()
                                                          : labels + 1 >= width && labels <= width + 1;
      if ((mentions >= 3 && (labels == width || 2 * mentions >= labels)) ||
          (stands_over_rows && !is_prose(line.text))) {
        refuse(line, "this seems to name the columns, but not all of mass, x, y and z");
        if (labels == width && header_.unknown_names.empty()) header_.unknown_names = columns;
      }
      all_text.append(line.text).append(" ");
    }
    const std::vector<std::size_t> order = quantities_mentioned(all_text);
    if (order.size() >= std::min(width, softening_place) && order.size() >= first_velocity &&
        !std::is_sorted(order.begin(), order.end()))
      refuse(above_.back(), "the comments name the quantities in another order than m x y z vx vy vz");
  }

  /// pandas names columns 0, 1, 2 ... if they have no names, after an empty cell for its index.
  void skip_column_numbers() {
    const char separator = file_.line().find('\t') != npos ? '\t' : header_.separator;
    const Words cells = cells_of(file_.line(), separator);
    const std::size_t first = !cells.empty() && cells[0].empty() ? 1 : 0, count = cells.size() - first;
    for (std::size_t i = 0; i < count; ++i)
      if (cells[first + i] != std::to_string(i)) return;
    if (count < first_velocity || (count < softening_place && file_.line().find(' ') != npos)) return;
    header_.separator = separator;
    if (first > 0 && (count == first_velocity || count == softening_place)) {
      header_.unknown_names = usual_columns(count);
      header_.unknown_names.emplace(header_.unknown_names.begin());
    }
    if (!next_row(file_)) file_.fail("the file has no particles");
  }

  PagedText& file_;
  bool has_given_columns_;
  const Front& front_;
  std::string first_row_;  // the current line, unless a count stands above the rows
  std::vector<Line> above_;
  std::optional<char> declared_;
  Header header_;
};

}  // namespace

bool Header::fits(const Words& cells) const {
  return cells.size() >= named_width(columns) && filled_width(cells) <= columns.size();
}

void Header::refuse_commented_name(const PagedText& file, std::string_view comment, std::int64_t line) const {
  if (separator == list_separator || columns.empty() || lower_case(columns[0].name).find("name") == npos) return;
  Words cells;
  split_cells(comment, separator, cells);
  const bool has_numbers = std::count_if(cells.begin(), cells.end(), is_number) >= 4;
  if (fits(cells) && has_numbers && cells[0].size() > 1 && cells[0][0] == '#' && cells[0][1] != ' ')
    file.fail_at(line,
                 "this may be a comment or a particle; put such a name in quotes, or a blank after a comment's '#'");
}

bool is_units_row(const Words& cells) {
  const auto is_length = [](std::string_view cell) {
    return read_unit(cell, Dimension::length).kind == Unit::physical;
  };
  return std::count_if(cells.begin(), cells.end(), is_length) >= 3;
}

bool names_columns(std::string_view line) {
  return line.find_first_of("mM") != npos && line.find_first_of("xX") != npos && separator_of_names(line);
}

Header read_header(PagedText& file, const ParticleOptions& options, const Front& front) {
  return HeaderReader(file, options, front).read();
}

}  // namespace potentia::detail::io::particles
