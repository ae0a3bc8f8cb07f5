#include <potentia/io/particles/other_rows.hpp>

#include <algorithm>
#include <numeric>

namespace potentia::detail::io::particles {
namespace {

bool is_time(std::string_view name) {
  const std::size_t cut = name.find('_');
  if (cut != npos && is_one_of(lower_case(name.substr(cut)), "_s _yr _myr _gyr _nb")) name = name.substr(0, cut);
  return name == "t" || is_one_of(lower_case(name), "time snapshot snap step timestep frame");  // T is a temperature
}

/// A comment such as "# t = 0.5" or "# Snapshot 2".
bool states_a_time(std::string_view comment) {
  const Words words = split(comment, " \t\r#=:,()[]");
  if (!words.empty() && lower_case(words[0]) == "snapshot") return true;
  for (std::size_t i = 0; i + 1 < words.size(); ++i)
    if ((is_time(words[i]) || (i == 0 && words[i] == "T")) && words[i + 1].find_first_of("+-.0123456789") == 0)
      return true;
  return false;
}

/// As a spreadsheet sums its columns. Among a few bodies, one may well be as heavy as the others together.
bool ends_with_total(const ParticleTable& table) {
  const std::size_t n = table.masses.size();
  if (n < 3) return false;
  const double mass = std::accumulate(table.masses.begin(), table.masses.end() - 1, 0.0);
  if (!(mass > 0 && std::abs(table.masses.back() / mass - 1) < 1e-5)) return false;
  if (n > 4) return true;
  Vec3 rest = table.positions.back();
  for (std::size_t i = 0; i + 1 < n; ++i) rest = combine({1, -1, 0}, {rest, table.positions[i], {}});
  return norm(rest) <= 1e-5 * (norm(table.positions.back()) + norm(table.positions[0]));
}

std::string snapshot_advice(const Front& front) {
  return ", so the file seems to hold several snapshots. Give each a file of its own; or if all rows are one system, "
         "give " +
         front.option("all_rows", "true");
}

}  // namespace

RowWatch::RowWatch(const TextFile& file, const std::vector<std::string>& columns, const Front& front)
    : file_(file), front_(front) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (time_.column == npos && is_time(columns[i])) time_.column = i;
    if (is_one_of(lower_case(columns[i]), "id key index") || (i == 0 && columns[i].empty())) id_.column = i;
  }
}

bool RowWatch::Watched::see(const Words& cells, bool is_first) {
  if (column >= cells.size() || cells[column].empty()) return false;
  if (is_first) first = cells[column];
  has_changed |= cells[column] != first;
  return has_changed && cells[column] == first;
}

void RowWatch::see_gap() {
  after_gap_ = true;
  const std::string_view line = file_.line();
  if (heading_line_ == 0 && is_comment(line) &&
      (states_a_time(line) || starts_with(line, "#COL:") || names_columns(line)))
    heading_line_ = file_.line_number();
}

void RowWatch::see_row(const Words& cells) {
  last_line_ = file_.line_number();
  if (heading_line_ > 0) refuse_snapshot(heading_line_, "a new heading stands here");
  if (after_gap_) blocks_.push_back({rows_, last_line_});
  after_gap_ = false;
  if (id_.see(cells, rows_ == 0)) refuse_snapshot(last_line_, "the first id comes again");
  time_.see(cells, rows_ == 0);
  if (time_.has_changed) refuse_snapshot(last_line_, "the time or step changes here");
  for (const std::string_view cell : cells)
    if (!cell.empty() && cell[0] > '9' &&
        is_one_of(plain_name(cell.substr(0, cell.find(':'))), "total totals grandtotal subtotal sum mean average"))
      refuse_total(last_line_);
  ++rows_;
}

void RowWatch::finish(const TableFile& result) const {
  if (ends_with_total(result.table)) refuse_total(last_line_);
  if (id_.has_changed || !time_.first.empty()) return;  // each row has an id of its own, or all have one time
  // From one snapshot to the next, stars lose some mass and a few escape. A galaxy's components differ by far more.
  const auto are_alike = [](double a, double b) { return a <= 2 * b && b <= 2 * a; };
  double size_before = 0, mean_before = 0;
  for (std::size_t k = 0; k < blocks_.size(); ++k) {
    const double* const masses = result.table.masses.data();
    const std::size_t first = blocks_[k].first_row, end = k + 1 < blocks_.size() ? blocks_[k + 1].first_row : rows_;
    const auto size = static_cast<double>(end - first);
    const double mean = std::accumulate(masses + first, masses + end, 0.0) / size;
    if (std::min(size, size_before) >= 2 && are_alike(size, size_before) && are_alike(mean, mean_before))
      refuse_snapshot(blocks_[k].line, "after a gap, a block of rows starts that is like the one before");
    size_before = size, mean_before = mean;
  }
  refuse_repeated_masses(result, front_);
}

void RowWatch::refuse_snapshot(std::int64_t line, std::string_view sign) const {
  file_.fail_at(line, sign, snapshot_advice(front_));
}

void RowWatch::refuse_total(std::int64_t line) const {
  file_.fail_at(line, "this row seems to be a total or mean of the others. Delete it; or if it is a particle, give ",
                front_.option("all_rows", "true"));
}

void refuse_repeated_masses(const TableFile& file, const Front& front) {
  const std::vector<double>& masses = file.table.masses;
  const auto repeat_after = [&](std::size_t rows) {
    return std::equal(masses.data() + rows, masses.data() + masses.size(), masses.data());
  };
  if (masses.empty() || repeat_after(1)) return;
  // Rows that are several copies of one list are also a prime number of copies of some list.
  for (std::size_t copies = 2, rest = masses.size(); rest > 1; ++copies) {
    if (rest % copies != 0) continue;
    if (repeat_after(masses.size() / copies))
      fail(file.path, ": the same masses start again after ", masses.size() / copies, " rows", snapshot_advice(front));
    while (rest % copies == 0) rest /= copies;
  }
}

}  // namespace potentia::detail::io::particles
