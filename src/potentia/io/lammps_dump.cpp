// LAMMPS's text dumps, of the styles atom and custom. A frame is a list of items, of which ATOMS is the last.
#include <potentia/io/lammps.hpp>
#include <potentia/io/xyz_names.hpp>

#include <algorithm>
#include <map>

namespace potentia::detail::io {
namespace {

using Triple = std::array<std::size_t, 3>;

/// Where each quantity stands in an atom's line, or npos.
class DumpColumns {
 public:
  DumpColumns(const TextFile& file, const Words& names, StructureFile& result) : count(names.size()), names_(names) {
    id = take("id"), type = take("type"), mass = take("mass");
    name = take("typelabel");
    if (const std::size_t element = take("element"); element != npos) name = element;
    if (type == npos && name == npos) file.fail("the dump needs a type or an element column");
    velocity = take_triple(file, "v", "");
    image = take_triple(file, "i", "");
    // Of several forms of the position, the later one here is used.
    for (const std::string form : {"s", "", "su", "u"})
      if (const auto found = take_triple(file, "", form))
        (form.find('u') != npos ? unwrapped : wrapped) = Position{*found, form.find('s') != npos};
    if (!wrapped && !unwrapped) file.fail("the dump needs the columns x y z, xu yu zu, xs ys zs or xsu ysu zsu");
    result.positions_are_unwrapped = unwrapped.has_value();
    for (std::size_t i = 0; i < count; ++i) {
      if (names_[i].empty() || meaning_of_column(names_[i]).quantity == ColumnMeaning::result) continue;
      others.push_back(i);
      result.structure.columns.push_back({column_name(names_[i])});
    }
  }

  struct Position {
    Triple columns;
    bool is_scaled;
  };

  std::size_t count, id, type, name, mass;
  std::optional<Position> wrapped, unwrapped;
  std::optional<Triple> velocity, image;
  std::vector<std::size_t> others;  // for each of the structure's columns

 private:
  std::size_t take(std::string_view wanted) {
    const auto found = std::find(names_.begin(), names_.end(), wanted);
    if (found == names_.end()) return npos;
    *found = {};
    return found - names_.begin();
  }

  std::optional<Triple> take_triple(const TextFile& file, const std::string& before, const std::string& after) {
    const auto of = [&](char axis) { return concatenate(before, axis, after); };
    const Triple found{take(of('x')), take(of('y')), take(of('z'))};
    const auto missing = std::count(found.begin(), found.end(), npos);
    if (missing == 1 || missing == 2) file.fail("the dump has only some of ", of('x'), ", ", of('y'), " and ", of('z'));
    return missing == 0 ? std::optional(found) : std::nullopt;
  }

  Words names_;  // those not yet taken
};

/// The words after "ITEM:".
std::string item_in(const TextPlace& place, std::string_view line) {
  const Words words = split(line);
  std::string item = with_blanks(words.data() + 1, words.data() + words.size());
  const bool is_known = is_one_of(item, "TIMESTEP TIME UNITS") || item == "NUMBER OF ATOMS" ||
                        starts_with(item, "BOX BOUNDS") || starts_with(item, "ATOMS ") || item == "ATOMS";
  if (words[0] != "ITEM:" || !is_known)
    place.fail("expected an ITEM of a dump of the style atom or custom, not ", quote(trimmed(line)));
  return item;
}

class DumpReader {
 public:
  explicit DumpReader(TextFile& file) : file_(file) {}

  StructureFile read_frame() {
    StructureFile result;
    result.format = StructureFile::Format::lammps_dump;
    std::int64_t count = 0;
    for (std::string item = current_item(); !starts_with(item, "ATOMS"); item = current_item()) {
      if (starts_with(item, "BOX BOUNDS")) {
        read_box(result);
      } else {
        file_.require_words("the value of ITEM: " + item);
        if (item == "TIMESTEP") result.structure.step = integer("the time step", INT64_MAX / 2);
        if (item == "TIME") result.lammps_time = file_.finite_number(trimmed(file_.line()), "the time");
        if (item == "NUMBER OF ATOMS") count = integer("the number of atoms", INT32_MAX);
      }
      file_.require_words("ITEM: ATOMS");
    }
    if (!spans_space(result.structure.cell.vectors)) file_.fail("the frame has no box with a volume before its atoms");
    read_atoms(count, result);
    check_mass_column(file_, result);
    return result;
  }

 private:
  std::string current_item() const { return item_in(file_, file_.line()); }

  std::int64_t integer(const char* what, std::int64_t most) const {
    return file_.integer(trimmed(file_.line()), what, 0, most);
  }

  void read_box(StructureFile& result) {
    const Words title = split(file_.line());
    const auto says = [&](std::string_view word) { return std::find(title.begin(), title.end(), word) != title.end(); };
    const std::size_t width = says("abc") ? 4 : says("xy") ? 3 : 2;
    Structure& s = result.structure;
    const std::size_t first_flag = width == 4 ? 5 : width == 3 ? 6 : 3;
    result.states_boundaries = title.size() == first_flag + 3;
    Mat3 rows{};
    for (int c = 0; c < 3; ++c) {
      s.cell.periodic[c] = !result.states_boundaries || title[first_flag + c] == "pp";
      const Words words = file_.require_words("the end of the box");
      if (words.size() != width) file_.fail("a line of the box has ", words.size(), " values, expected ", width);
      for (std::size_t i = 0; i < width; ++i)
        (i < 3 ? rows[c][i] : s.origin[c]) = file_.finite_number(words[i], "the box");
    }
    if (width == 4) {
      s.cell.vectors = rows;
      return;
    }
    // The bounds are those of an upright box around the tilted cell.
    const double xy = rows[0][2], xz = rows[1][2], yz = rows[2][2];
    s.origin = {rows[0][0] - std::min({0.0, xy, xz, xy + xz}), rows[1][0] - std::min(0.0, yz), rows[2][0]};
    s.cell.vectors = {{{rows[0][1] - std::max({0.0, xy, xz, xy + xz}) - s.origin[0], 0, 0},
                       {xy, rows[1][1] - std::max(0.0, yz) - s.origin[1], 0},
                       {xz, yz, rows[2][1] - s.origin[2]}}};
  }

  Vec3 vector_at(const Words& words, const Triple& columns, const char* what) const {
    return read_vector(file_, {words[columns[0]], words[columns[1]], words[columns[2]]}, 0, what);
  }

  Vec3 position_of(const Words& words, const DumpColumns::Position& form, const Structure& s) const {
    Vec3 position = vector_at(words, form.columns, "a position");
    if (form.is_scaled) position = combine({1, 1, 0}, {combine(position, s.cell.vectors), s.origin, {}});
    if (!is_finite(position)) file_.fail("the position is past the range of a double");
    return position;
  }

  void read_place(const Words& words, const DumpColumns& columns, StructureFile& result) const {
    Structure& s = result.structure;
    s.positions.push_back(position_of(words, columns.unwrapped ? *columns.unwrapped : *columns.wrapped, s));
    if (const auto& image = columns.image) {
      result.images.push_back(read_image_flags(file_, {words[(*image)[0]], words[(*image)[1]], words[(*image)[2]]}));
    } else if (columns.wrapped && columns.unwrapped) {
      const Vec3 shift = combine({1, -1, 0}, {s.positions.back(), position_of(words, *columns.wrapped, s), {}});
      for (double& cells : result.images.emplace_back(project(dual(s.cell.vectors), shift))) cells = std::round(cells);
    }
  }

  /// Types are numbered, unless the dump has only their names.
  int type_of(const Words& words, const DumpColumns& columns, Structure& s, std::map<std::string_view, int>& named) {
    const std::string_view name = words[columns.name != npos ? columns.name : columns.type];
    const int type = s.types_are_numbered
                         ? static_cast<int>(file_.integer(words[columns.type], "the atom type", 1, most_types) - 1)
                         : named.try_emplace(name, static_cast<int>(named.size())).first->second;
    if (type >= static_cast<int>(s.type_names.size())) s.type_names.resize(type + 1);
    if (s.types_are_numbered && columns.name == npos) return type;
    if (!s.type_names[type].empty() && s.type_names[type] != name)
      file_.fail("atom type ", type + 1, " is both ", quote(s.type_names[type]), " and ", quote(name));
    s.type_names[type] = name;
    return type;
  }

  void read_atoms(std::int64_t count, StructureFile& result) {
    Words words = split(file_.line());
    const DumpColumns columns(file_, Words(words.begin() + 2, words.end()), result);
    Structure& s = result.structure;
    std::map<std::string_view, int> named;
    std::vector<std::int64_t> lines;
    for (std::int64_t i = 0; i < count; ++i) {
      if (!file_.next_words(words)) file_.fail("the file ends after ", i, " of ", count, " atoms");
      if (words.size() != columns.count)
        file_.fail("atom ", i + 1, " of ", count, " has ", words.size(), " columns, expected ", columns.count);
      if (i == 0) s.types_are_numbered = columns.type != npos && to_integer(words[columns.type]);
      s.types.push_back(type_of(words, columns, s, named));
      read_place(words, columns, result);
      if (columns.velocity) s.velocities.push_back(vector_at(words, *columns.velocity, "a velocity"));
      if (columns.mass != npos) s.masses.push_back(file_.finite_number(words[columns.mass], "a mass"));
      if (columns.id != npos) s.ids.push_back(file_.integer(words[columns.id], "the atom id", 0, INT64_MAX));
      for (std::size_t k = 0; k < columns.others.size(); ++k)
        s.columns[k].values.emplace_back(words[columns.others[k]]);
      lines.push_back(file_.line_number());
    }
    for (AtomColumn& column : s.columns) infer_kind(column);
    if (columns.id != npos) order_by_id(file_, lines, result);
  }

  TextFile& file_;
};

}  // namespace

bool skip_dump_frame(LineStream& lines, FrameHead& head) {
  std::int64_t count = -1;
  for (std::string item; !starts_with(item = item_in(lines, lines.line()), "ATOMS");) {
    for (int i = 0; i < (starts_with(item, "BOX BOUNDS") ? 3 : 1); ++i)
      if (!lines.next_filled_line()) return false;
    const std::string_view value = trimmed(lines.line());
    if (item == "NUMBER OF ATOMS") count = lines.integer(value, "the number of atoms", 0, INT32_MAX);
    if (item == "TIMESTEP") head.dump_step = value;
    if (item == "UNITS") head.lammps_units = value;
    if (!lines.next_filled_line()) return false;
  }
  if (count < 0) lines.fail("ITEM: NUMBER OF ATOMS must come before ITEM: ATOMS");
  for (std::int64_t i = 0; i < count; ++i) {
    if (!lines.next_filled_line()) return false;
    if (starts_with(lines.line(), "ITEM:")) lines.fail("the frame ends after ", i, " of ", count, " atoms");
  }
  return true;
}

StructureFile read_lammps_dump(TextFile& file) { return DumpReader(file).read_frame(); }

}  // namespace potentia::detail::io
