// Writes extended XYZ. The reader knows Potentia's own frames by the order of their columns and keys.
#include <potentia/io/own_keys.hpp>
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

/// NaN for a type that has none.
std::vector<double> masses_of_types(const Structure& s) {
  std::vector<double> masses;
  for (const std::string& name : s.type_names) {
    const auto element = s.element_masses.find(name);
    masses.push_back(element != s.element_masses.end() ? element->second : NAN);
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
  for (const FrameResults::Key& key : results.keys) add(key.name, key.values);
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

FrameText::FrameText(const Structure& s, bool mask_has_axes, FrameResults results)
    : s_(s),
      results_(std::move(results)),
      type_masses_(masses_of_types(s)),
      mask_width_(s.fixed.empty() ? 0
                  : mask_has_axes ? 3
                                  : 1),
      has_velocities_(!s.velocities.empty()),
      has_ids_(!s.ids.empty() && s.ids.size() == s.positions.size()) {
  check_sizes(s);
  others_ = columns_to_write(s);
  const auto is_listed = [&](int type) { return !std::isnan(type_masses_[type]); };
  has_masses_ = !s.masses.empty() || (!s.types.empty() && std::all_of(s.types.begin(), s.types.end(), is_listed));
  has_momenta_ = has_velocities_ ? has_masses_ : !s.momenta.empty();
  const auto is_type = [](const AtomColumn* column) { return lower_case(column->name) == "type"; };
  has_types_ = s.types_are_numbered && std::none_of(others_.begin(), others_.end(), is_type);
}

std::string FrameText::head(std::int64_t atoms) const {
  std::vector<std::string> keys = keys_to_write(s_, s_.continuation);
  if (has_types_) keys.push_back(type_names_key(s_));
  if (has_velocities_ && !has_momenta_) keys.emplace_back("velocity_unit=A/ps");
  std::string properties = "species:S:1:pos:R:3";
  if (has_velocities_) properties += ":velo:R:3";
  if (has_ids_) properties += ":id:I:1";
  if (has_types_) properties += ":type:I:1";
  if (mask_width_ > 0) properties += concatenate(":move_mask:L:", mask_width_);
  if (has_masses_) properties += ":masses:R:1";
  for (const AtomColumn* column : others_) properties += property_of(*column);
  for (const auto& column : results_.columns) properties += concatenate(':', column.name, ":R:", column.width);
  // The momenta come last: they follow from the velocities, so a file that is cut in its last number shows it.
  if (has_momenta_) properties += ":momenta:R:3";
  return std::to_string(atoms) + '\n' + comment_line(s_, keys, properties, results_);
}

void FrameText::append_row(std::string& text, std::size_t i) const {
  const Structure& s = s_;
  const double mass = s.masses.empty() ? type_masses_[s.types[i]] : s.masses[i];
  Vec3 momentum{};
  if (has_momenta_)
    momentum = has_velocities_ ? ase_momentum(s.velocities[i], mass) : scaled(s.momenta[i], 1 / ase_speed);
  if (has_masses_ && !(mass > 0 && std::isfinite(mass)))
    fail("potentia::to_extxyz: the mass of atom ", i, " is ", mass);
  if (!is_finite(s.positions[i]) || !is_finite(momentum) || (has_velocities_ && !is_finite(s.velocities[i])))
    fail("potentia::to_extxyz: the position or velocity of atom ", i, " is not finite");
  text += s.type_names[s.types[i]];
  append_vector(text, s.positions[i]);
  if (has_velocities_) append_vector(text, s.velocities[i]);
  if (has_ids_) append_number(text, s.ids[i]);
  if (has_types_) append_number(text, s.types[i] + 1);
  for (int c = 0; c < mask_width_; ++c) text += s.fixed[i][c] ? " F" : " T";
  if (has_masses_) append_number(text, mass);
  for (const AtomColumn* column : others_) text.append(" ").append(column->values[i]);
  for (const auto& column : results_.columns)
    for (int k = 0; k < column.width; ++k) append_number(text, column.value(i, k));
  if (has_momenta_) append_vector(text, momentum);
  text += '\n';
}

}  // namespace detail::io

std::string to_extxyz(const Structure& structure) {
  const detail::io::FrameText frame(structure, detail::io::needs_mask_with_axes(structure));
  std::string text = frame.head(static_cast<std::int64_t>(structure.positions.size()));
  for (std::size_t atom = 0; atom < structure.positions.size(); ++atom) frame.append_row(text, atom);
  return text;
}

}  // namespace potentia
