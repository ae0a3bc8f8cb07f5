// Extended XYZ, as ASE and OVITO write it.
#include <potentia/io.hpp>

#include <potentia/io/structure_formats.hpp>

#include <algorithm>
#include <charconv>
#include <map>

namespace potentia {
namespace detail {
namespace {

constexpr double ase_speed = 98.22694788464063;  // sqrt(eV/amu), in angstrom/ps

/// Takes a word, or whatever stands in quotes or brackets, off the front.
std::string_view take_item(std::string_view& rest) {
  const std::size_t kind = rest.empty() ? npos : std::string_view("\"'{[").find(rest[0]);
  std::size_t begin = 0;
  std::size_t end = std::min(rest.find_first_of(" \t\r="), rest.size());
  if (kind != npos) {
    int depth = 1;
    std::size_t i = 1;
    for (; i < rest.size(); ++i) {
      if (rest[i] == '\\')
        ++i;
      else if (rest[i] == "\"'}]"[kind] && --depth == 0)
        break;
      else if (kind >= 2 && rest[i] == rest[0])
        ++depth;
    }
    if (i < rest.size()) begin = 1, end = i;
  }
  const std::string_view item = rest.substr(begin, end - begin);
  rest = trimmed(rest.substr(end + begin));
  return item;
}

/// The comment line's key=value pairs, with lower-case keys. Free text has none.
std::map<std::string, std::string_view> read_pairs(std::string_view line) {
  std::map<std::string, std::string_view> pairs;
  for (std::string_view rest = trimmed(line); !rest.empty();) {
    const std::string key = lower_case(take_item(rest));
    if (rest.empty() || rest[0] != '=') continue;
    rest = trimmed(rest.substr(1));
    pairs[key] = take_item(rest);
  }
  return pairs;
}

struct Columns {
  std::size_t count = 4, species = 0, position = 1, velocity = npos, momentum = npos;
  bool declared = false;
};

Columns read_columns(const TextFile& file, std::string_view properties) {
  const Words parts = split(properties, ":");
  if (parts.size() % 3 != 0) file.fail("Properties must be name:type:count triples, not ", quote(properties));
  Columns columns{0, npos, npos, npos, npos, true};
  for (std::size_t i = 0; i < parts.size(); i += 3) {
    const std::string name = lower_case(parts[i]);
    const auto width = file.integer(parts[i + 2], "a width in Properties", 1, 1000000);
    const auto claim = [&](std::size_t& column, int expected) {
      if (width != expected) file.fail("Properties gives ", name, " ", width, " columns, expected ", expected);
      column = columns.count;
    };
    if (name == "species" || ((name == "z" || name == "element") && columns.species == npos)) claim(columns.species, 1);
    if (name == "pos" || name == "positions") claim(columns.position, 3);
    if (name == "velo" || name == "vel" || name == "velocity" || name == "velocities") claim(columns.velocity, 3);
    if (name == "momenta") claim(columns.momentum, 3);
    columns.count += width;
  }
  if (columns.species == npos || columns.position == npos) file.fail("Properties needs species and pos columns");
  return columns;
}

Cell read_cell(const TextFile& file, const std::map<std::string, std::string_view>& pairs) {
  constexpr std::string_view separators = " \t[],";
  Cell cell;
  if (const auto lattice = pairs.find("lattice"); lattice != pairs.end()) {
    const Words words = split(lattice->second, separators);
    if (words.size() != 9)
      file.fail("Lattice has ", words.size(), " values, expected 9 in quotes, with decimal points");
    for (std::size_t c = 0; c < 3; ++c) cell.vectors[c] = read_vector(file, words, 3 * c, "Lattice");
    cell.periodic = {true, true, true};
  }
  if (const auto pbc = pairs.find("pbc"); pbc != pairs.end()) {
    const Words words = split(pbc->second, separators);
    if (words.size() != 3) file.fail("pbc has ", words.size(), " values, expected 3 in quotes");
    for (int c = 0; c < 3; ++c) {
      const std::string flag = lower_case(words[c]);
      cell.periodic[c] = flag == "t" || flag == "true" || flag == "1";
      if (!cell.periodic[c] && flag != "f" && flag != "false" && flag != "0")
        file.fail("pbc: ", quote(words[c]), " is neither T nor F");
    }
  }
  if (!spans_space(periodic_frame(cell))) file.fail("the periodic axes need independent vectors in Lattice");
  return cell;
}

Structure read_frame(TextFile& file) {
  const auto count = file.integer(trimmed(file.line()), "the atom count that starts a frame", 0, INT32_MAX);
  const auto pairs = read_pairs(file.require_line("the comment line"));
  const auto properties = pairs.find("properties");
  const Columns columns = properties == pairs.end() ? Columns{} : read_columns(file, properties->second);
  Structure frame;
  frame.cell = read_cell(file, pairs);
  if (const auto step = pairs.find("step"); step != pairs.end())
    frame.step = std::clamp<std::int64_t>(to_integer(step->second).value_or(0), 0, INT64_MAX / 2);

  std::map<std::string_view, int> type_of;
  Words words;
  for (std::int64_t i = 0; i < count; ++i) {
    if (!file.next_words(words)) file.fail("the file ends after ", i, " of ", count, " atoms");
    if (words.size() < columns.count || (columns.declared && words.size() > columns.count))
      file.fail("atom ", i + 1, " of ", count, " has ", words.size(), " columns, expected ", columns.count);
    const auto [type, is_new] = type_of.try_emplace(words[columns.species], static_cast<int>(type_of.size()));
    if (is_new) {
      const auto atomic_number = to_integer(type->first);
      frame.type_names.push_back(atomic_number ? element_symbol(*atomic_number) : std::string(type->first));
    }
    frame.types.push_back(type->second);
    frame.positions.push_back(read_vector(file, words, columns.position, "a position"));
    if (columns.velocity != npos)
      frame.velocities.push_back(read_vector(file, words, columns.velocity, "a velocity"));
    else if (columns.momentum != npos)
      frame.momenta.push_back(scaled(read_vector(file, words, columns.momentum, "a momentum"), ase_speed));
    if (!frame.momenta.empty() && !is_finite(frame.momenta.back()))
      file.fail("the momentum is past the range of a double");
  }
  return frame;
}

void append(std::string& text, const Vec3& vector) {
  for (const double value : vector) {
    char digits[32];
    text += ' ';
    text.append(digits, std::to_chars(digits, digits + sizeof(digits), value).ptr);
  }
}

}  // namespace

Structure read_xyz(TextFile& file) {
  Structure frame = read_frame(file);
  for (Words words; file.next_words(words);) frame = read_frame(file);
  return frame;
}

}  // namespace detail

std::string to_extxyz(const Structure& structure) {
  using namespace detail;
  const std::size_t n = structure.positions.size();
  const bool has_momenta = structure.velocities.empty() && !structure.momenta.empty();
  const std::vector<Vec3>& motion = has_momenta ? structure.momenta : structure.velocities;
  const bool moving = !motion.empty();
  if (structure.types.size() != n || (moving && motion.size() != n))
    fail("potentia::to_extxyz: ", structure.types.size(), " types and ", motion.size(), " velocities or momenta for ",
         n, " positions");
  if (!is_finite(structure.cell.vectors) || !spans_space(periodic_frame(structure.cell)))
    fail("potentia::to_extxyz: the cell must be finite, and its periodic vectors independent");
  std::vector<bool> is_word;
  for (const std::string& name : structure.type_names)
    is_word.push_back(!name.empty() && name.find_first_of(concatenate(blanks, '#')) == std::string::npos);

  std::string text = concatenate(n, '\n');
  if (structure.cell.vectors != Mat3{}) {
    std::string lattice;
    for (const Vec3& vector : structure.cell.vectors) append(lattice, vector);
    text += "Lattice=\"" + lattice.substr(1) + "\" ";
  }
  const auto flag = [&](int c) { return structure.cell.periodic[c] ? 'T' : 'F'; };
  text += concatenate("Properties=species:S:1:pos:R:3",
                      has_momenta ? ":momenta:R:3"
                      : moving    ? ":velo:R:3"
                                  : "",
                      " pbc=\"", flag(0), ' ', flag(1), ' ', flag(2), "\" step=", structure.step, '\n');
  for (std::size_t i = 0; i < n; ++i) {
    const auto type = static_cast<std::size_t>(structure.types[i]);
    if (type >= is_word.size() || !is_word[type])
      fail("potentia::to_extxyz: the type of atom ", i, " needs a name of one word");
    if (!is_finite(structure.positions[i]) || (moving && !is_finite(motion[i])))
      fail("potentia::to_extxyz: the position or velocity of atom ", i, " is not finite");
    text += structure.type_names[type];
    append(text, structure.positions[i]);
    if (moving) append(text, scaled(motion[i], has_momenta ? 1 / ase_speed : 1));
    text += '\n';
  }
  return text;
}

}  // namespace potentia
