// Particle tables. The four formats differ only in what stands above the rows.
#include <potentia/io.hpp>

#include <potentia/io/text.hpp>

#include <algorithm>
#include <array>

namespace potentia {
namespace detail {
namespace {

constexpr std::array<std::string_view, 7> quantities = {"mass", "x", "y", "z", "vx", "vy", "vz"};

std::string_view unquoted(std::string_view field) {
  const bool has_quotes = field.size() > 1 && field.front() == '"' && field.back() == '"';
  return has_quotes ? field.substr(1, field.size() - 2) : field;
}

/// Splits at commas or semicolons if the line has any, and otherwise at blanks. Empty fields at the end are dropped.
void split_fields(std::string_view line, Words& fields) {
  const char separator = line.find(';') != npos ? ';' : ',';
  if (line.find(separator) == npos) {
    split(line, fields);
  } else {
    fields.clear();
    for (std::size_t begin = 0; begin <= line.size();) {
      const std::size_t end = std::min(line.find(separator, begin), line.size());
      fields.push_back(trimmed(line.substr(begin, end - begin)));
      begin = end + 1;
    }
  }
  for (std::string_view& field : fields) field = unquoted(field);
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

/// The line without its comment. A spreadsheet's error value looks like one, and would drop a particle.
std::string_view data_of(const TextFile& file) {
  for (const std::string_view error : {"#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?", "#N/A"})
    if (trimmed(file.line()).substr(0, error.size()) == error) file.fail(quote(error), " is not a number");
  return before_comment(file.line());
}

/// A row's values. Fortran takes commas and blanks mixed, but "1,5 2,5" more likely has decimal commas.
void split_row(const TextFile& file, Words& fields) {
  const std::string_view line = data_of(file);
  split_fields(line, fields);
  const auto has_blank = [](std::string_view field) { return field.find_first_of(blanks) != npos; };
  if (line.find(';') != npos || std::none_of(fields.begin(), fields.end(), has_blank)) return;
  for (const std::string_view word : split(line))
    if (word.find(',') != npos && to_integer(word.substr(0, word.find(','))) &&
        to_integer(word.substr(word.find(',') + 1, 1)))
      file.fail(quote(word), " may have a decimal comma; use a decimal point, or one kind of separator");
  split(line, fields, " \t\r,");
}

/// Joins the pieces of units such as "m * s**-1", and a name with its "[unit]".
std::vector<std::string> split_labels(std::string_view line) {
  Words fields;
  split_fields(line.substr(std::min(line.find_first_not_of("# \t"), line.size())), fields);
  std::vector<std::string> labels;
  bool continues = false;
  for (const std::string_view field : fields) {
    const bool is_operator = field == "*" || field == "/";
    if (!labels.empty() && (continues || is_operator || field.find_first_of("[(") == 0))
      labels.back() += field;
    else
      labels.push_back(lower_case(field));
    continues = is_operator;
  }
  return labels;
}

/// What the lines above the rows say.
struct Header {
  std::array<std::size_t, 7> columns{0, 1, 2, 3, 4, 5, 6};
  std::vector<std::string> units;
  std::int64_t names_line = 0;
  bool has_units_line = false;
  std::optional<std::int64_t> announced;  ///< The number of particles.
  /// A line that names some columns away from their usual places, but not all that are needed.
  std::int64_t doubtful_line = 0;
  std::size_t doubtful_width = 0;

  /// Takes the line as the column names if it has a mass and a position.
  bool read_names(const TextFile& file) {
    const std::vector<std::string> labels = split_labels(file.line());
    std::array<std::size_t, 7> found{npos, npos, npos, npos, npos, npos, npos};
    std::vector<std::string> bracketed;
    std::string repeated;
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const std::size_t bracket = labels[i].find_first_of("[(");
      std::string name = labels[i].substr(0, bracket);
      name.erase(std::remove_if(name.begin(), name.end(), [](char c) { return c == '_' || c == ' '; }), name.end());
      bracketed.push_back(bracket == npos ? "" : labels[i].substr(bracket + 1, labels[i].size() - bracket - 2));
      const auto* const quantity = std::find(quantities.begin(), quantities.end(), name == "m" ? "mass" : name);
      if (quantity == quantities.end()) continue;
      std::size_t& column = found[quantity - quantities.begin()];
      if (column != npos) repeated = name;
      column = i;
    }
    if (std::count(found.begin(), found.begin() + 4, npos) > 0) {
      for (std::size_t q = 0; q < found.size(); ++q)
        if (found[q] != npos && found[q] != q) doubtful_line = file.line_number(), doubtful_width = labels.size();
      return false;
    }
    if (!repeated.empty()) file.fail("two columns are named ", repeated);
    const auto missing = std::count(found.begin() + 4, found.end(), npos);
    if (missing == 1 || missing == 2) file.fail("the header names only some of vx, vy and vz");
    // A remark such as "# columns: m x y z vx vy vz" has words before the first column.
    const auto lead =
        std::find_if(labels.begin(), labels.end(), [](const std::string& s) { return !s.empty() && s.back() == ':'; });
    const std::size_t skipped = lead == labels.end() ? 0 : lead - labels.begin() + 1;
    if (skipped <= *std::min_element(found.begin(), found.end())) {
      for (std::size_t& column : found) column -= column == npos ? 0 : skipped;
      bracketed.erase(bracketed.begin(), bracketed.begin() + static_cast<std::ptrdiff_t>(skipped));
    }
    columns = found;
    units = bracketed;
    names_line = file.line_number();
    return true;
  }

  void read_units(const TextFile& file) {
    if (names_line == 0 || has_units_line) return;
    if (auto labels = split_labels(file.line());
        labels.size() == units.size() && !to_number(labels[columns[0]], Notation::fortran)) {
      units = std::move(labels);
      has_units_line = true;
    }
  }

  bool is_si() const { return !units.empty() && units[columns[0]] == "kg" && units[columns[1]] == "m"; }
  bool has_velocities() const { return columns[4] != npos; }
  std::size_t needed() const {
    return 1 + *std::max_element(columns.begin(), columns.begin() + (has_velocities() ? 7 : 4));
  }
};

bool next_row(TextFile& file, Words& fields) {
  while (file.next_line()) {
    split_row(file, fields);
    if (!fields.empty()) return true;
  }
  return false;
}

/// Leaves the first line of numbers as the current one.
Header read_header(TextFile& file, Words& fields) {
  Header header;
  while (file.next_line()) {
    split_fields(data_of(file), fields);
    const auto is_number = [](std::string_view field) { return to_number(field, Notation::fortran).has_value(); };
    const bool starts_with_digit = !fields.empty() && fields[0].find_first_of("+-.0123456789") == 0;
    if (starts_with_digit || std::any_of(fields.begin(), fields.end(), is_number)) {
      split_row(file, fields);
      if (header.names_line == 0 && header.doubtful_width == fields.size())
        file.fail_at(header.doubtful_line, "this seems to name the columns, but not all of mass, x, y and z");
      return header;
    }
    if (header.read_names(file)) continue;
    if (!fields.empty() && header.names_line == 0)
      file.fail("expected numbers, a '#' comment, or column names that include mass, x, y and z");
    header.read_units(file);
  }
  file.fail("the file has no particles");
}

/// PeTar's first line is: file id, N, time, and with an external potential six offsets.
bool is_petar_header(const Words& fields) {
  return (fields.size() == 3 || fields.size() == 9) && to_integer(fields[0]) && to_integer(fields[1]);
}

ParticleFormat detect_format(TextFile& file, const Header& header, const Words& first) {
  if (header.has_units_line) return ParticleFormat::amuse_txt;
  if (header.names_line > 0)
    return header.units[header.columns[0]] == "msun" ? ParticleFormat::mcluster_table : ParticleFormat::nbody6;
  if (!is_petar_header(first)) return ParticleFormat::nbody6;
  const std::size_t here = file.line().data() - file.text().data();
  Words second;
  const bool differs = next_row(file, second) ? second.size() != first.size() : first.size() == 3;
  std::int64_t rows = second.empty() ? 0 : 1;
  while (!differs && next_row(file, second)) ++rows;
  file.seek(here);
  if (!differs && rows > 0 && to_integer(first[1]) == rows) file.fail("the first line may be a particle or a header");
  return differs ? ParticleFormat::petar : ParticleFormat::nbody6;
}

/// Reads up to the first particle, if there is one, and settles the format.
Header read_start(TextFile& file, Words& fields, std::optional<ParticleFormat>& format) {
  try {
    Header header = read_header(file, fields);
    const ParticleFormat found = format ? *format : detect_format(file, header, fields);
    if (found == ParticleFormat::amuse_txt && header.names_line == 0)
      file.fail("amuse-txt needs a '#' line above the rows that names the columns mass, x, y and z");
    if (found == ParticleFormat::petar) {
      if (!is_petar_header(fields)) file.fail("petar starts with a line of file id, N and time");
      header.announced = file.integer(fields[1], "N", 0, INT32_MAX);
      if (!next_row(file, fields)) fields.clear();
    }
    if (!fields.empty() && fields.size() < header.needed())
      file.fail("the row has ", fields.size(), " values, expected ", header.needed());
    format = found;
    return header;
  } catch (const Error& error) {
    if (format) throw;
    fail(error.what(), " (the formats are nbody6, mcluster-table, petar and amuse-txt)");
  }
}

}  // namespace
}  // namespace detail

ParticleTable read_particles(const std::string& path, std::optional<ParticleFormat> format) {
  using namespace detail;
  TextFile file(path);
  Words fields;
  const Header header = read_start(file, fields, format);
  ParticleTable table;
  table.format = *format;
  table.in_si_units = header.is_si();
  bool more = !fields.empty();
  const std::size_t width = fields.size();
  if (more && header.names_line > 0 && header.units.size() > width)
    file.fail("the row has ", fields.size(), " values, but line ", header.names_line, " names ", header.units.size(),
              " columns");
  for (; more; more = next_row(file, fields)) {
    if (fields.size() != width) file.fail("the row has ", fields.size(), " values, expected ", width);
    const auto value = [&](int quantity) {
      return file.finite_number(fields[header.columns[quantity]], quantities[quantity]);
    };
    table.masses.push_back(value(0));
    if (table.masses.back() < 0) file.fail("the mass is negative");
    table.positions.push_back({value(1), value(2), value(3)});
    if (header.has_velocities()) table.velocities.push_back({value(4), value(5), value(6)});
  }
  if (header.announced && *header.announced != static_cast<std::int64_t>(table.masses.size()))
    file.fail("the file has ", table.masses.size(), " particles, but its first line says ", *header.announced);
  return table;
}

}  // namespace potentia
