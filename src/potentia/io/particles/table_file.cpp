// The rows of a particle table. The four text formats differ only in what stands above them.
#include <potentia/io/particles/table_file.hpp>

#include <potentia/io/npy.hpp>
#include <potentia/io/particles/array_file.hpp>
#include <potentia/io/particles/snapshots.hpp>
#include <potentia/io/particles/softening.hpp>
#include <potentia/io/particles/table_units.hpp>

#include <algorithm>

namespace potentia {
namespace detail::io::particles {
namespace {

/// PeTar's first line is: file id, N, time, and with an external potential six offsets.
bool is_petar_header(const Words& cells) {
  return (cells.size() == 3 || cells.size() == 9) && to_integer(cells[0]) && to_integer(cells[1]);
}

/// PeTar's rows have 20 values, or 24 or 34 with stellar evolution, and one more with an external potential. With
/// extended precision there are three more, after the position: what its doubles left out.
bool has_extended_positions(std::size_t width, bool has_external_potential) {
  const std::size_t plain = width - 3 - (has_external_potential ? 1 : 0);
  return plain == 20 || plain == 24 || plain == 34;
}

class RowReader {
 public:
  explicit RowReader(TextFile& file) : file_(file) { result_.path = file.path(); }

  TableFile read(std::optional<ParticleFormat> format) {
    try {
      read_start(format);
    } catch (const Error& error) {
      if (format) throw;
      fail(error.what(), " (the formats are nbody6, mcluster-table, petar and amuse-txt)");
    }
    SnapshotWatch snapshots(file_, header_);
    for (bool more = !cells_.empty(); more; more = file_.next_line()) {
      if (is_empty_row(file_.line()) || is_comment(file_.line())) {
        snapshots.see_gap();
        if (header_.may_be_a_row(file_.line())) result_.warnings.push_back(file_.message(commented_row));
        continue;
      }
      try {
        read_row();
      } catch (const Error&) {
        if (announced_ && is_petar_header(cells_)) snapshots.refuse(file_.line_number(), "a new header stands here");
        snapshots.refuse_second_header();
        throw;
      }
      snapshots.see_row(cells_);
    }
    if (announced_ && *announced_ != static_cast<std::int64_t>(table_.masses.size()))
      file_.fail("the file has ", table_.masses.size(), " particles, but its first line says ", *announced_);
    snapshots.finish(table_.masses, result_.warnings);
    warn_of_index_as_mass();
    result_.has_mcluster_header = header_.is_from_mcluster;
    result_.remark_on_units = header_.remark_on_units;
    if (is_named())
      apply_labels(result_, file_.message_at(header_.names_line), header_.columns, places_, softening_.unit,
                   header_.is_from_amuse ? amuse_solar_mass : solar_mass);
    return std::move(result_);
  }

 private:
  bool is_named() const { return !header_.columns.empty(); }
  bool has_velocities() const { return places_[first_velocity] != npos; }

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
        file_.fail(quote(word), " may have a decimal comma; use a decimal point, or one kind of separator");
  }

  /// Reads up to the first particle, if there is one, and settles the format and the columns.
  void read_start(std::optional<ParticleFormat> format) {
    header_ = read_header(file_, result_.warnings);
    places_ = header_.places;
    softening_ = find_softening(file_.message_at(header_.names_line), header_.columns, result_.warnings);
    split_row();
    table_.format = format ? *format : detect_format();
    if (table_.format == ParticleFormat::amuse_txt && !is_named())
      file_.fail("amuse-txt needs a '#' line above the rows that names the columns mass, x, y and z");
    if (table_.format == ParticleFormat::petar) read_petar_header();
    width_ = cells_.size();
    if (!is_named() && (!cells_.empty() || !announced_)) place_unnamed_columns();
    if (is_named() && !has_velocities() && header_.columns.size() >= quantities.size())
      result_.warnings.push_back(
          file_.message_at(header_.names_line, "no columns are named vx, vy and vz, so there are no velocities"));
  }

  ParticleFormat detect_format() {
    if (header_.has_units_line) return ParticleFormat::amuse_txt;
    if (is_named()) {
      const bool in_suns = lower_case(header_.columns[places_[0]].unit) == "msun";
      return in_suns ? ParticleFormat::mcluster_table : ParticleFormat::nbody6;
    }
    if (!is_petar_header(cells_)) return ParticleFormat::nbody6;
    const Words first = cells_;
    const TextFile::Mark start = file_.mark();
    std::int64_t rows = next_row(file_) ? 1 : 0;
    if (rows > 0) split_row();
    const bool differs = rows > 0 ? cells_.size() != first.size() : first.size() == 3;
    while (!differs && next_row(file_)) ++rows;
    file_.go_to(start);
    cells_ = first;
    if (!differs && rows > 0 && to_integer(first[1]) == rows)
      file_.fail("the first line may be a particle or a header");
    return differs ? ParticleFormat::petar : ParticleFormat::nbody6;
  }

  void read_petar_header() {
    if (!is_petar_header(cells_)) file_.fail("petar starts with a line of file id, N and time");
    announced_ = file_.integer(cells_[1], "N", 0, INT32_MAX);
    const bool has_offsets = cells_.size() == 9;
    if (std::any_of(cells_.begin() + 3, cells_.end(), [&](auto cell) { return file_.number(cell, "an offset") != 0; }))
      result_.warnings.push_back(
          file_.message("the offsets of the cluster's centre are not added, so K is that in the cluster's own frame"));
    cells_.clear();
    if (next_row(file_)) split_row();
    is_extended_ = !is_named() && has_extended_positions(cells_.size(), has_offsets);
    if (is_extended_) places_ = {0, 1, 2, 3, 7, 8, 9};
  }

  /// Without names, the quantities are the first seven columns that are not empty.
  void place_unnamed_columns() {
    std::vector<std::size_t> filled;
    for (std::size_t i = 0; i < cells_.size(); ++i)
      if (!cells_[i].empty()) filled.push_back(i);
    if (width_ < places_.size()) file_.fail("the row has ", width_, " values, expected ", places_.size());
    if (announced_ || filled.size() < places_.size()) return;
    std::copy_n(filled.begin(), places_.size(), places_.begin());
    for (std::size_t i = 0; i < places_.back(); ++i)
      if (cells_[i].empty()) empty_columns_.push_back(i);
    if (filled.size() > places_.size())
      result_.warnings.push_back(file_.message("no header names the ", filled.size(),
                                               " columns, so the first seven are taken as m x y z vx vy vz"));
  }

  void read_row() {
    split_row();
    if (!cells_.empty() && starts_with(trimmed(file_.line()), "#")) file_.fail(quote(cells_[0]), " is not a number");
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
    const auto value = [&](int quantity) {
      return file_.finite_number(cells_[places_[quantity]], quantities[quantity]);
    };
    const double mass = value(0);
    if (mass < 0) file_.fail("the mass is negative");
    Vec3 position{value(1), value(2), value(3)};
    for (int c = 0; c < 3 && is_extended_; ++c) position[c] += file_.finite_number(cells_[4 + c], quantities[1 + c]);
    if (!is_finite(position)) file_.fail("the position is past the range of a double");
    table_.masses.push_back(mass);
    table_.positions.push_back(position);
    if (has_velocities()) table_.velocities.push_back({value(4), value(5), value(6)});
    if (softening_.column != npos)
      softening_.take(to_number(cells_[softening_.column], Notation::fortran), result_,
                      [&] { return file_.message(); });
  }

  void warn_of_index_as_mass() {
    const std::vector<double>& masses = table_.masses;
    if (places_[0] != 0 || masses.size() < 2 || masses[0] != 0) return;
    if (std::adjacent_find(masses.begin(), masses.end(), [](double a, double b) { return b != a + 1; }) == masses.end())
      result_.warnings.push_back(file_.path() + ": the masses are 0, 1, ..., as if the first column were an index");
  }

  TextFile& file_;
  Header header_;
  Places places_{};
  SofteningColumn softening_;
  Words cells_;
  std::size_t width_ = 0;  // of the first row
  std::vector<std::size_t> empty_columns_;
  std::optional<std::int64_t> announced_;  // PeTar's number of particles
  bool is_extended_ = false;
  TableFile result_;
  ParticleTable& table_ = result_.table;
};

}  // namespace

TableFile read_table_file(const std::string& path, std::optional<ParticleFormat> format) {
  std::string bytes = read_bytes(path, [&](std::string_view start) {
    if (starts_with(start, "PK\3\4"))
      fail(path, ": this is an archive, such as numpy.savez writes; save one array with numpy.save");
    if (starts_with(start, "\x89HDF"))
      fail(path, ": this is an HDF5 file; read it with h5py, and save its particles with numpy.save");
    if (format && (format == ParticleFormat::npy) != is_npy(start))
      fail(path,
           is_npy(start) ? ": this is a .npy file, not a text table" : ": this does not start as a .npy file does");
    return is_npy(start);
  });
  if (is_npy(bytes)) return read_array_file(path, bytes);
  TextFile file(path, std::move(bytes));
  return RowReader(file).read(format);
}

}  // namespace detail::io::particles

ParticleTable read_particles(const std::string& path, std::optional<ParticleFormat> format,
                             const WarningHandler& warn) {
  detail::io::particles::TableFile result = detail::io::particles::read_table_file(path, format);
  detail::io::pass_on(result.warnings, warn);
  return std::move(result.table);
}

}  // namespace potentia
