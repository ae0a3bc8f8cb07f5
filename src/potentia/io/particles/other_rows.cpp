#include <potentia/io/particles/other_rows.hpp>

#include <potentia/core/fingerprint.hpp>

#include <algorithm>
#include <utility>

namespace potentia::detail::io::particles {
namespace {

constexpr std::size_t few_bodies = 4;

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

/// Whether the rows are copies of their first `period`. Hashes stand in for the copies, which no process holds whole.
bool masses_repeat(const TableFile& file, std::int64_t period) {
  struct Copies {
    std::int64_t rows_left;
    std::uint64_t first, present;
    bool has_first, differ;
  };
  const auto compare = [&](Copies& copies) {
    for (auto mass = file.table.masses.begin(); mass != file.table.masses.end() && !copies.differ; ++mass) {
      copies.present = mixed_in(copies.present, *mass == 0 ? 0 : bits_in(*mass));
      if (--copies.rows_left == 0)
        copies = {period, copies.present, 0, true, copies.has_first && copies.present != copies.first};
    }
  };
  return !file.shares.in_turn(Copies{period, 0, 0, false, false}, compare).differ;
}

std::string snapshot_advice(const Front& front) {
  return ", so the file seems to hold several snapshots. Give each a file of its own; or if all rows are one system, "
         "give " +
         front.option("all_rows", "true");
}

}  // namespace

RowWatch::RowWatch(const PagedText& file, const std::vector<std::string>& columns, const Front& front)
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
  if (after_gap_) end_block(), block_.line = last_line_;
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

void RowWatch::see_particle(double mass, const Vec3& position) {
  mass_before_last_ = std::exchange(mass_, mass_ + mass);
  block_.rows += 1, block_.mass += mass;
  if (first_positions_.size() < few_bodies) first_positions_.push_back(position);
}

/// From one snapshot to the next, stars lose some mass and a few escape. A galaxy's components differ by far more.
void RowWatch::end_block() {
  const auto are_alike = [](double a, double b) { return a <= 2 * b && b <= 2 * a; };
  const Block &now = block_, &before = block_before_;
  if (alike_line_ == 0 && std::min(now.rows, before.rows) >= 2 && are_alike(now.rows, before.rows) &&
      are_alike(now.mass / now.rows, before.mass / before.rows))
    alike_line_ = now.line;
  block_before_ = std::exchange(block_, {});
}

/// As a spreadsheet sums its columns. Among a few bodies, one may well be as heavy as the others together.
bool RowWatch::ends_with_total(const TableFile::Seen& seen) const {
  if (rows_ < 3 || !(mass_before_last_ > 0 && std::abs(seen.last_mass / mass_before_last_ - 1) < 1e-5)) return false;
  if (rows_ > few_bodies) return true;
  Vec3 rest = seen.last_position;
  for (std::size_t i = 0; i + 1 < rows_; ++i) rest = combine({1, -1, 0}, {rest, first_positions_[i], {}});
  return norm(rest) <= 1e-5 * (norm(seen.last_position) + norm(first_positions_[0]));
}

void RowWatch::finish(const TableFile& result) {
  if (ends_with_total(result.seen)) refuse_total(last_line_);
  if (id_.has_changed || !time_.first.empty()) return;  // each row has an id of its own, or all have one time
  end_block();
  if (alike_line_ > 0) refuse_snapshot(alike_line_, "after a gap, a block of rows starts that is like the one before");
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
  if (file.seen.masses_are_equal) return;
  const std::int64_t rows = file.seen.rows;
  // Rows that are several copies of one list are also a prime number of copies of some list.
  for (std::int64_t copies = 2, rest = rows; rest > 1; ++copies) {
    if (copies * copies > rest) copies = rest;
    if (rest % copies != 0) continue;
    if (masses_repeat(file, rows / copies))
      fail(file.path, ": the same masses start again after ", rows / copies, " rows", snapshot_advice(front));
    while (rest % copies == 0) rest /= copies;
  }
}

}  // namespace potentia::detail::io::particles
