// The rows of a text table. The four formats differ only in what stands above them.
#include <potentia/io/particles/other_rows.hpp>

#include <algorithm>

namespace potentia::detail::io::particles {
namespace {

/// PeTar's first line is: file id, N, time, and with an external potential six offsets.
bool is_petar_header(const Words& cells) {
  return (cells.size() == 3 || cells.size() == 9) && to_integer(cells[0]) && to_integer(cells[1]);
}

/// N alone, or N and the time.
bool is_count_line(const Words& cells) {
  return !cells.empty() && filled_width(cells) <= 2 && to_whole_number(cells[0]) >= 0;
}

/// PeTar's rows have 20 values, or 24 or 34 with stellar evolution, and one more with an external potential. With
/// extended precision there are three more, after the position: what its doubles left out.
bool has_extended_positions(std::size_t width, bool has_external_potential) {
  const std::size_t plain = width - 3 - (has_external_potential ? 1 : 0);
  return plain == 20 || plain == 24 || plain == 34;
}

/// In such a row ten values follow the id, or eleven with an external potential. Any other row has none that is known.
std::size_t petar_id_place(std::size_t width, bool has_external_potential) {
  const bool is_known = has_extended_positions(width, has_external_potential) ||
                        has_extended_positions(width + 3, has_external_potential);
  return is_known ? width - (has_external_potential ? 12 : 11) : npos;
}

/// A spreadsheet doubles the quotes within a cell.
std::string text_in_cell(std::string_view cell) {
  std::string text(cell);
  for (std::size_t at = 0; (at = text.find("\"\"", at)) != npos; ++at) text.erase(at, 1);
  return text;
}

class RowReader {
 public:
  RowReader(PagedText& file, const ParticleOptions& options, const Front& front)
      : file_(file), options_(options), front_(front), header_(read_header(file, options, front)) {}

  TableFile read(std::optional<ParticleFormat> format) {
    read_titles();
    read_start(format);
    choose_kept_rows();
    RowWatch watch(file_, table_.columns, front_);
    for (bool more = !cells_.empty(); more; more = file_.next_line()) {
      if (is_empty_row(file_.line()) || is_comment(file_.line())) {
        header_.refuse_commented_name(file_, file_.line(), file_.line_number());
        state_ ? state_->see_gap() : watch.see_gap();
        continue;
      }
      split_row();
      after_heading_ = starts_another_table();
      if (after_heading_) {
        if (!options_.all_rows) watch.refuse_snapshot(file_.line_number(), "a new heading stands here");
        continue;
      }
      check_width();
      const bool is_watched = !options_.all_rows && !state_;
      if (is_watched) watch.see_row(cells_);
      read_row();
      if (is_watched) watch.see_particle(seen_.last_mass, seen_.last_position);
    }
    if (after_heading_) file_.fail("the file ends with a heading or with part of a row, so it seems to be cut short");
    if (state_) {
      finish_state(*state_);
    } else if (!options_.all_rows) {
      if (announced_ && *announced_ != seen_.rows)
        file_.fail("the file has ", seen_.rows, " particles, but its first line says ", *announced_, "; ",
                   front_.option("all_rows", "true"), " takes them as they are");
      watch.finish(result_);
    }
    if (comma_may_group_digits_ > 0)
      file_.fail_at(comma_may_group_digits_,
                    "a comma in a number may be a decimal comma or may group digits; use decimal points, or semicolons "
                    "between cells");
    if (!is_named() && options_.columns.empty()) result_.refuse_index_as_mass(front_);
    return std::move(result_);
  }

 private:
  bool is_named() const { return !header_.columns.empty(); }

  /// The lines above the rows may give the time, or the keys of a state.
  void read_titles() {
    const PagedText::Mark start = file_.mark();
    StateKeys keys(file_.path());
    for (file_.go_to({}); file_.next_line() && file_.line_number() < start.number;) {
      keys.see(file_.line());
      if (const auto time = time_in_title(file_.line())) result_.times.push_back(*time);
    }
    file_.go_to(start);
    if (keys) state_.emplace(file_, result_.state.emplace(keys));
  }

  /// With all_rows the count takes in further headings, so the last shares may come out shorter.
  void choose_kept_rows() {
    result_.shares = file_.shares();
    if (result_.shares.count == 1 || cells_.empty()) return;
    const PagedText::Mark start = file_.mark();
    std::int64_t rows = 1;
    while (next_row(file_)) ++rows;
    result_.kept = result_.shares.block_of(rows);
    file_.go_to(start);
    split_row();
  }

  /// A state is one system for sure, so it needs no watch for other rows.
  void finish_state(StateReader& state) {
    if (!options_.all_rows && state.is_cut_short(seen_.rows))
      file_.fail("the state ends before its line '# memory', so it seems to be cut short; ",
                 front_.option("all_rows", "true"), " takes the rows as they are");
    result_.memory = state.take_memory(seen_.rows, table_.masses.size());
  }

  void split_row() {
    const std::string_view line = without_remark(file_.line());
    split_cells(line, header_.separator, cells_);
    // In a name such as "star #3", the '#' starts no remark.
    if (line.size() < file_.line().size() && header_.separator != list_separator &&
        cells_.size() < header_.columns.size()) {
      Words whole;
      split_cells(file_.line(), header_.separator, whole);
      if (whole.size() == header_.columns.size()) cells_ = whole;
    }
    if (!is_named()) cells_.resize(filled_width(cells_));
    if (header_.separator == list_separator && line.find(',') != npos) refuse_decimal_commas(line);
  }

  /// Fortran takes commas and blanks mixed, but "1,5 2,5" more likely has decimal commas.
  void refuse_decimal_commas(std::string_view line) const {
    if (cells_.size() <= static_cast<std::size_t>(std::count(line.begin(), line.end(), ',')) + 1) return;
    for (const std::string_view word : split(line))
      if (const std::size_t comma = word.find(',');
          comma != npos && to_integer(word.substr(0, comma)) && to_integer(word.substr(comma + 1, 1)))
        file_.fail(quote(word), " may have a decimal comma; use a decimal point, or semicolons between cells");
  }

  void next_cells() {
    cells_.clear();
    if (next_row(file_)) split_row();
  }

  /// Reads up to the first particle, if there is one, and settles the format and the columns.
  void read_start(std::optional<ParticleFormat> format) {
    split_row();
    table_.format = format ? *format : detect_format();
    if (table_.format == ParticleFormat::amuse_txt && !is_named())
      file_.fail("amuse-txt needs a '#' line above the rows that names the columns mass, x, y and z");
    if (table_.format == ParticleFormat::petar)
      read_petar_header();
    else if (is_count_line(cells_))
      read_count();
    width_ = cells_.size();
    std::vector<Column> names = is_named() ? header_.columns : header_.unknown_names;
    const bool has_known_start = table_.format == ParticleFormat::petar || (format && width_ > softening_place);
    if (names.empty() && has_known_start && (width_ >= softening_place || cells_.empty()))
      names = usual_columns(softening_place);
    if (is_extended_) names.insert(names.begin() + first_velocity, {{"x_low", {}}, {"y_low", {}}, {"z_low", {}}});
    if (table_.format == ParticleFormat::petar && names.empty() && options_.columns.empty())
      file_.fail("the row has ", width_, " values, expected 7 or more");

    // Without names, columns that are empty in the first row only stand between the others.
    std::vector<std::size_t> filled;
    for (std::size_t i = 0; i < width_; ++i)
      (cells_[i].empty() && names.empty() ? empty_columns_ : filled).push_back(i);
    const std::size_t width = is_named() ? std::max(named_width(names), filled_width(cells_)) : filled.size();
    places_ = result_.place_columns(is_named() ? file_.message_at(header_.names_line) : file_.message(), names, width,
                                    options_, front_);
    const auto skip_empty_columns = [&](std::size_t& place) {
      if (place != npos && !empty_columns_.empty()) place = filled[place];
    };
    for (std::size_t& place : places_) skip_empty_columns(place);
    for (std::size_t* place : {&result_.id_place, &result_.name_place, &result_.time_place}) skip_empty_columns(*place);
    result_.is_from_amuse = header_.is_from_amuse, result_.is_from_mcluster = header_.is_from_mcluster;
    result_.remark_on_units = header_.remark_on_units;
  }

  ParticleFormat detect_format() {
    if (header_.has_units_line) return ParticleFormat::amuse_txt;
    for (const Column& column : header_.columns)
      if (column.quantity == 0 && lower_case(column.unit) == "msun") return ParticleFormat::mcluster_table;
    if (is_named() || !is_petar_header(cells_)) return ParticleFormat::nbody6;
    const std::size_t width = cells_.size();
    const PagedText::Mark start = file_.mark();
    next_cells();
    std::int64_t rows = cells_.empty() ? 0 : 1;
    const bool differs = rows > 0 ? cells_.size() != width : width == 3;
    while (!differs && next_row(file_)) ++rows;
    file_.go_to(start);
    split_row();
    if (!differs && rows > 0 && to_integer(cells_[1]) == rows)
      file_.fail("the first line may be a particle or PeTar's header; settle it with ",
                 front_.option("format", "nbody6"), " or petar");
    return differs ? ParticleFormat::petar : ParticleFormat::nbody6;
  }

  void read_petar_header() {
    if (!is_petar_header(cells_)) file_.fail("petar starts with a line of file id, N and time");
    announced_ = file_.integer(cells_[1], "N", 0, most_particles(file_.shares()));
    const bool has_offsets = cells_.size() == 9;
    result_.times.push_back({std::string(cells_[2])});
    for (std::size_t i = 3; i < cells_.size(); ++i)
      result_.offsets[i / 3 - 1][i % 3] = file_.number(cells_[i], "an offset");
    if (result_.offsets != std::array<Vec3, 2>{})
      result_.offsets_warning = file_.message(
          "as in PeTar, the particles stay in the cluster's own frame, without the offsets of its centre");
    next_cells();
    if (!is_named() && options_.columns.empty()) result_.id_place = petar_id_place(cells_.size(), has_offsets);
    is_extended_ = !is_named() && options_.columns.empty() && has_extended_positions(cells_.size(), has_offsets);
  }

  /// The time may follow on a line of its own.
  void read_count() {
    announced_ = to_whole_number(cells_[0]);
    if (filled_width(cells_) == 2) result_.times.push_back({std::string(cells_[1])});
    next_cells();
    if (filled_width(cells_) == 1 && is_number(cells_[0])) {
      result_.times.push_back({std::string(cells_[0])});
      next_cells();
    }
    if (cells_.empty()) file_.fail("the file has no particles");
  }

  bool starts_another_table() const {
    if (seen_.rows == 0) return false;
    const std::size_t width = filled_width(cells_);
    const bool is_time_line = after_heading_ && width == 1 && is_number(cells_[0]);
    if (announced_ && width != width_ &&
        (table_.format == ParticleFormat::petar ? is_petar_header(cells_) : is_count_line(cells_) || is_time_line))
      return true;
    return is_named() && places_[1] < width && !cells_[places_[1]].empty() && cells_[places_[1]][0] > '9' &&
           (names_columns(file_.line()) || is_units_row(cells_));
  }

  void check_width() const {
    if (is_named() && !header_.fits(cells_))
      file_.fail("the row has ", cells_.size(), " values, but line ", header_.names_line, " names ",
                 header_.columns.size(), " columns");
    // A stray separator inside a row pushes its last cell out. That goes unseen only if the last cell may be empty.
    const bool ends_with_quantity = is_named() && header_.columns.back().quantity != npos;
    const bool fills_the_names = is_named() && cells_.size() == header_.columns.size();
    if (cells_.size() != width_ && !fills_the_names && !ends_with_quantity)
      file_.fail("the row has ", cells_.size(), " values, expected ", width_);
    for (const std::size_t column : empty_columns_)
      if (!cells_[column].empty()) file_.fail("column ", column + 1, " has a value here, but none in the first row");
  }

  /// A table has either decimal points or decimal commas.
  double number_in(std::string_view cell, std::string_view what) {
    const std::size_t comma = cell.find(',');
    has_points_ = has_points_ || cell.find('.') != npos;
    if (has_points_ && (has_commas_ || comma != npos))
      file_.fail(what, ": ", quote(cell),
                 " is in doubt, since the table has numbers with points and numbers with commas");
    if (comma == npos) return file_.finite_number(cell, what);
    // Only "1,234" could also be a whole number.
    const auto whole = to_integer(cell.substr(0, comma));
    const bool may_group =
        header_.separator != ';' && cell.size() == comma + 4 && whole && *whole != 0 && std::abs(1.0 * *whole) < 1000;
    if (!has_commas_ || !may_group) comma_may_group_digits_ = may_group ? file_.line_number() : 0;
    has_commas_ = true;
    return file_.finite_number(concatenate(cell.substr(0, comma), '.', cell.substr(comma + 1)), what);
  }

  void read_row() {
    if (starts_with(trimmed(file_.line()), "#") && !is_named()) file_.fail(quote(cells_[0]), " is not a number");
    const auto value = [&](std::size_t quantity) {
      const double found =
          number_in(places_[quantity] < cells_.size() ? cells_[places_[quantity]] : "", quantities[quantity]);
      if (!is_extended_ || quantity == 0 || quantity >= first_velocity) return found;
      const double sum = found + file_.finite_number(cells_[3 + quantity], quantities[quantity]);
      if (!std::isfinite(sum)) file_.fail("the position is past the range of a double");
      return sum;
    };
    result_.add_particle(
        places_, value, [&] { return file_.message(); }, front_);
    result_.add_labels([&](std::size_t column) { return text_in_cell(column < cells_.size() ? cells_[column] : ""); });
    if (state_ && result_.keeps_last_row()) state_->see_row(table_.masses.size(), result_.labels);
  }

  PagedText& file_;
  const ParticleOptions& options_;
  const Front& front_;
  Header header_;
  std::optional<StateReader> state_;
  Places places_{};
  Words cells_;
  std::size_t width_ = 0;  // of the first row
  std::vector<std::size_t> empty_columns_;
  std::optional<std::int64_t> announced_;  // the number of particles
  bool is_extended_ = false, after_heading_ = false, has_points_ = false, has_commas_ = false;
  /// The line of the first comma in a number, until some comma is a decimal one for sure.
  std::int64_t comma_may_group_digits_ = 0;
  TableFile result_{file_.path(), {}};
  ParticleTable& table_ = result_.table;
  const TableFile::Seen& seen_ = result_.seen;
};

}  // namespace

TableFile read_text_table(PagedFile& file, std::optional<ParticleFormat> format, const ParticleOptions& options,
                          const Front& front) {
  PagedText text(file);
  return RowReader(text, options, front).read(format);
}

}  // namespace potentia::detail::io::particles
