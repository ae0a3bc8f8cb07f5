// Writes extended XYZ. The reader knows Potentia's own frames by the order of their columns and keys.
#include <potentia/io/structure_formats.hpp>
#include <potentia/io/writing.hpp>

#include <algorithm>

namespace potentia {
namespace detail::io {
namespace {

void check_sizes(const Structure& s) {
  const std::size_t n = s.positions.size();
  const std::size_t motions = s.velocities.empty() ? s.momenta.size() : s.velocities.size();
  if (s.types.size() != n || (motions > 0 && motions != n))
    fail("potentia::to_extxyz: ", s.types.size(), " types and ", motions, " velocities or momenta for ", n,
         " positions");
  for (const std::size_t size : {s.masses.size(), s.fixed.size()})
    if (size > 0 && size != n) fail("potentia::to_extxyz: ", size, " entries in masses or fixed for ", n, " positions");
  if (!is_finite(s.cell.vectors) || !is_finite(s.origin) || !spans_space(periodic_frame(s.cell)))
    fail("potentia::to_extxyz: the cell must be finite, and its periodic vectors independent");
  if (!std::isfinite(s.time.value_or(0))) fail("potentia::to_extxyz: the time is not finite");
  std::vector<bool> is_word;
  for (const std::string& name : s.type_names)
    is_word.push_back(!name.empty() && name.find_first_of(concatenate(blanks, '#')) == npos);
  for (std::size_t i = 0; i < n; ++i)
    if (const auto type = static_cast<std::size_t>(s.types[i]); type >= is_word.size() || !is_word[type])
      fail("potentia::to_extxyz: the type of atom ", i, " needs a name of one word");
}

/// Empty unless the structure gives every atom a mass.
std::vector<double> masses_of_atoms(const Structure& s) {
  if (!s.masses.empty()) return s.masses;
  std::vector<double> masses;
  for (const int type : s.types) {
    const auto element = s.element_masses.find(s.type_names[type]);
    if (element == s.element_masses.end()) return {};
    masses.push_back(element->second);
  }
  return masses;
}

/// The key that names the numbered types, among them those without atoms.
std::string type_names_key(const Structure& s) {
  std::string names;
  for (const std::string& name : s.type_names) names += ' ' + (name.empty() ? "-" : name);
  return "type_names=" + in_quotes(trimmed(names));
}

std::string comment_line(const Structure& s, const std::vector<std::string>& keys, const std::string& properties,
                         const FrameResults& results) {
  std::string line;
  const auto add = [&](const std::string& key, const std::vector<double>& values) {
    std::string numbers;
    for (const double value : values) append_number(numbers, value);
    const char* quote = values.size() > 1 ? "\"" : "";
    line += concatenate(key, '=', quote, numbers.substr(1), quote, ' ');
  };
  const auto& [a, b, c] = s.cell.vectors;
  if (s.cell.vectors != Mat3{}) add("Lattice", {a[0], a[1], a[2], b[0], b[1], b[2], c[0], c[1], c[2]});
  for (const std::string& key : keys) line += key + ' ';
  if (s.origin != Vec3{}) add("Origin", {s.origin.begin(), s.origin.end()});
  // The key names its unit, since other programs' Time may be in fs.
  if (s.time) add("time_ps", {*s.time});
  for (const FrameResults::Entry& key : results.keys) add(key.name, key.values);
  const auto flag = [&](int axis) { return s.cell.periodic[axis] ? 'T' : 'F'; };
  return concatenate(line, "Properties=", properties, " pbc=\"", flag(0), ' ', flag(1), ' ', flag(2),
                     "\" step=", s.step, '\n');
}

}  // namespace

std::vector<const AtomColumn*> columns_to_write(const Structure& s) {
  for (const std::string& key : s.keys)
    if (key.find('\n') != npos) fail("potentia::to_extxyz: the key ", quote(key), " has a line break");
  std::vector<const AtomColumn*> columns;
  Words words;
  for (const AtomColumn& column : s.columns) {
    if (column.values.size() != s.positions.size()) continue;
    if (column.name.empty() || column.name != column_name(column.name) || column.width < 1 ||
        std::string_view("RILS").find(column.kind) == npos)
      fail("potentia::to_extxyz: the column ", quote(column.name), " needs a name of one word, a kind and a width");
    for (const std::string& value : column.values)
      if (split(value, words); static_cast<int>(words.size()) != column.width || value.find('\n') != npos)
        fail("potentia::to_extxyz: the column ", column.name, " has the value ", quote(value), ", expected ",
             column.width, " words on one line");
    columns.push_back(&column);
  }
  return columns;
}

bool needs_mask_with_axes(const Structure& structure) {
  return std::any_of(structure.fixed.begin(), structure.fixed.end(),
                     [](const auto& axes) { return axes[0] != axes[1] || axes[0] != axes[2]; });
}

FrameText frame_text(const Structure& s, bool mask_has_axes, const FrameResults& results) {
  check_sizes(s);
  const std::vector<double> masses = masses_of_atoms(s);
  const bool has_velocities = !s.velocities.empty(), has_masses = !masses.empty();
  const bool has_ids = !s.ids.empty() && s.ids.size() == s.positions.size();
  const bool has_momenta = has_velocities ? has_masses : !s.momenta.empty();
  const int mask_width = s.fixed.empty() ? 0 : mask_has_axes ? 3 : 1;
  const std::vector<const AtomColumn*> others = columns_to_write(s);
  const bool has_types =
      s.types_are_numbered && std::none_of(others.begin(), others.end(),
                                           [](const AtomColumn* column) { return lower_case(column->name) == "type"; });

  std::vector<std::string> keys = s.keys;
  if (has_types) keys.push_back(type_names_key(s));
  if (has_velocities && !has_momenta) keys.emplace_back("velocity_unit=A/ps");
  std::string properties = "species:S:1:pos:R:3";
  if (has_velocities) properties += ":velo:R:3";
  if (has_ids) properties += ":id:I:1";
  if (has_types) properties += ":type:I:1";
  if (mask_width > 0) properties += concatenate(":move_mask:L:", mask_width);
  if (has_masses) properties += ":masses:R:1";
  for (const AtomColumn* column : others) properties += property_of(*column);
  for (const auto& column : results.columns) properties += concatenate(':', column.name, ":R:", column.width);
  // The momenta come last: they follow from the velocities, so a file that is cut in its last number shows it.
  if (has_momenta) properties += ":momenta:R:3";

  FrameText text{comment_line(s, keys, properties, results), {}};
  for (std::size_t i = 0; i < s.positions.size(); ++i) {
    Vec3 momentum{};
    if (has_momenta)
      momentum = has_velocities ? ase_momentum(s.velocities[i], masses[i]) : scaled(s.momenta[i], 1 / ase_speed);
    if (has_masses && !(masses[i] > 0 && std::isfinite(masses[i])))
      fail("potentia::to_extxyz: the mass of atom ", i, " is ", masses[i]);
    if (!is_finite(s.positions[i]) || !is_finite(momentum) || (has_velocities && !is_finite(s.velocities[i])))
      fail("potentia::to_extxyz: the position or velocity of atom ", i, " is not finite");
    text.rows += s.type_names[s.types[i]];
    append_vector(text.rows, s.positions[i]);
    if (has_velocities) append_vector(text.rows, s.velocities[i]);
    if (has_ids) append_number(text.rows, s.ids[i]);
    if (has_types) append_number(text.rows, s.types[i] + 1);
    for (int c = 0; c < mask_width; ++c) text.rows += s.fixed[i][c] ? " F" : " T";
    if (has_masses) append_number(text.rows, masses[i]);
    for (const AtomColumn* column : others) text.rows.append(" ").append(column->values[i]);
    for (const auto& column : results.columns)
      for (std::size_t k = 0; k < column.width; ++k) append_number(text.rows, column.values[i * column.width + k]);
    if (has_momenta) append_vector(text.rows, momentum);
    text.rows += '\n';
  }
  return text;
}

}  // namespace detail::io

std::string to_extxyz(const Structure& structure) {
  const detail::io::FrameText text = detail::io::frame_text(structure, detail::io::needs_mask_with_axes(structure));
  return std::to_string(structure.positions.size()) + '\n' + text.comment + text.rows;
}

}  // namespace potentia
