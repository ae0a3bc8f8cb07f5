#include <potentia/io/particles/snapshots.hpp>

#include <algorithm>

namespace potentia::detail::io::particles {
namespace {

bool is_time(std::string_view name) {
  const std::size_t cut = name.find('_');
  if (cut != npos && is_one_of(lower_case(name.substr(cut)), "_ _s _yr _myr _gyr _nb")) name = name.substr(0, cut);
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

bool repeats_after(const std::vector<double>& masses, std::size_t period) {
  return period >= 2 && period < masses.size() && masses.size() % period == 0 &&
         std::equal(masses.begin() + static_cast<std::ptrdiff_t>(period), masses.end(), masses.begin());
}

}  // namespace

SnapshotWatch::SnapshotWatch(const TextFile& file, const Header& header) : file_(file) {
  for (std::size_t i = 0; i < header.columns.size(); ++i) {
    const std::string& name = header.columns[i].name;
    if (time_.column == npos && is_time(name)) time_.column = i;
    if (is_one_of(lower_case(name), "id key")) id_.column = i;
    if (i == 0 && name.empty()) index_.column = i;
  }
}

void SnapshotWatch::Watched::see(const Words& cells, std::int64_t line, std::size_t row) {
  if (column >= cells.size() || cells[column].empty()) return;
  if (row == 0) first = cells[column];
  const bool differs = cells[column] != first;
  if (differs && changes_at == 0) changes_at = line;
  if (!differs && changes_at > 0 && returns_at == 0) returns_at = line, period = row;
}

void SnapshotWatch::see_gap() {
  after_gap_ = rows_ > 0;
  const std::string_view line = file_.line();
  if (after_gap_ && heading_line_ == 0 && is_comment(line) &&
      (states_a_time(line) || starts_with(line, "#COL:") || names_columns(line)))
    heading_line_ = file_.line_number();
}

void SnapshotWatch::see_row(const Words& cells) {
  if (heading_line_ > 0) refuse(heading_line_, "a new heading stands here");
  if (after_gap_) blocks_.emplace_back(rows_, file_.line_number());
  after_gap_ = false;
  for (Watched* watched : {&time_, &id_, &index_}) watched->see(cells, file_.line_number(), rows_);
  if (id_.returns_at > 0) refuse(id_.returns_at, "the first id comes again");
  ++rows_;
}

void SnapshotWatch::finish(const std::vector<double>& masses, Warnings& warnings) const {
  if (time_.changes_at > 0) {
    // An integrator with block time steps gives each particle of one snapshot a time of its own.
    if (id_.changes_at == 0) refuse(time_.changes_at, "the time or step changes here");
    warnings.push_back(file_.message_at(time_.changes_at, "the particles are not all at the same time"));
  }
  bool blocks_are_alike = !blocks_.empty() && (blocks_.size() + 1) * blocks_[0].first == rows_;
  for (std::size_t k = 0; k < blocks_.size(); ++k) blocks_are_alike &= blocks_[k].first == (k + 1) * blocks_[0].first;
  if (blocks_are_alike && repeats_after(masses, blocks_[0].first))
    refuse(blocks_[0].second, "the same masses start again after a gap");

  const std::size_t period =
      masses.empty() ? 0 : std::find(masses.begin() + 1, masses.end(), masses[0]) - masses.begin();
  if (index_.returns_at > 0 && repeats_after(masses, index_.period))
    refuse(index_.returns_at, "the index and the masses start again");
  const auto warn = [&](const char* sign) {
    warnings.push_back(concatenate(file_.path(), ": ", sign,
                                   ", as with several snapshots in one file; all rows are taken as one system"));
  };
  if (id_.changes_at > 0) return;  // each particle has an id of its own
  if (index_.returns_at > 0)
    warn("the index starts again");
  else if (repeats_after(masses, period))
    warn("the masses start again");
  else if (!blocks_.empty() && blocks_[0].first >= 2 && rows_ - blocks_.back().first >= 2)
    warn("gaps divide the rows into blocks");
}

void SnapshotWatch::refuse_second_header() const {
  if (rows_ == 0) return;
  if (heading_line_ > 0 || names_columns(file_.line()))
    refuse(heading_line_ > 0 ? heading_line_ : file_.line_number(), "a new heading stands here");
}

void SnapshotWatch::refuse(std::int64_t line, std::string_view sign) const {
  file_.fail_at(line, sign, ", so the file seems to hold several snapshots; give each a file of its own");
}

}  // namespace potentia::detail::io::particles
