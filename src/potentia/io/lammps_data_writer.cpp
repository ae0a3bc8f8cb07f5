// Writes LAMMPS data files. LAMMPS wants a right-handed box with a along x and b in the xy plane, with small tilts and
// with all atoms inside.
#include <potentia/io/lammps_data_writer.hpp>

#include <potentia/io/own_keys.hpp>

#include <algorithm>

namespace potentia::detail::io {
namespace {

bool is_upright(const Mat3& box) {
  return box[0][1] == 0 && box[0][2] == 0 && box[1][2] == 0 && box[0][0] > 0 && box[1][1] > 0;
}

/// Its rows are the directions that become x, y and z.
Mat3 upright_rotation(const Mat3& box) {
  if (is_upright(box)) return {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const Vec3 normal = cross(box[0], box[1]);
  const Vec3 x = scaled(box[0], 1 / norm(box[0])), z = scaled(normal, 1 / norm(normal));
  return {x, cross(z, x), z};
}

bool are_lammps_ids(std::vector<std::int64_t> ids, std::int64_t copies) {
  std::sort(ids.begin(), ids.end());
  return ids.front() > 0 && ids.back() <= INT32_MAX / copies && std::adjacent_find(ids.begin(), ids.end()) == ids.end();
}

/// The reader would take a column of one of these names for the species.
bool names_species(const AtomColumn& column) { return is_one_of(lower_case(column.name), "type element z"); }

}  // namespace

DataLayout::DataLayout(const Structure& start, std::int64_t copies, std::vector<double> default_masses)
    : atoms(copies * static_cast<std::int64_t>(start.positions.size())),
      type_masses(std::move(default_masses)),
      has_lammps_ids(!start.ids.empty() && are_lammps_ids(start.ids, copies)),
      has_odd_ids(!start.ids.empty() && !has_lammps_ids) {
  // A type has the mass of its first atom.
  for (std::size_t i = start.masses.size(); i-- > 0;) type_masses[start.types[i]] = start.masses[i];
  for (std::size_t i = 0; i < start.masses.size(); ++i)
    has_several_masses_in_a_type |= start.masses[i] != type_masses[start.types[i]];
}

Warnings lammps_data_changes(const Structure& start, const DataLayout& layout) {
  Warnings changes;
  if (!is_upright(box_of(start.cell))) {
    if (needs_mask_with_axes(start))
      fail("a data file must rotate this cell, which would turn the axes along which atoms are fixed; write extxyz");
    changes.emplace_back("the system is rotated, so that a lies along x and b in the xy plane");
  }
  if (!start.fixed.empty())
    changes.emplace_back("only comments say which atoms are fixed; Potentia reads those, but LAMMPS does not");
  if (layout.has_odd_ids)
    changes.emplace_back("LAMMPS cannot take the atoms' ids, so they are numbered anew, with the old ids in comments");
  if (layout.has_several_masses_in_a_type)
    changes.emplace_back(
        "LAMMPS has one mass for each type, which is that of its first atom; Potentia reads each atom's own from "
        "comments");
  return changes;
}

DataText::Box::Box(const Structure& s, const LargestOfAll& largest)
    : rotation(upright_rotation(box_of(s.cell))), vectors(box_of(s.cell)), origin(s.origin) {
  for (int c = 0; c < 3; ++c)
    if (!s.cell.periodic[c]) enclose_atoms(s, c, largest);
  if (determinant(vectors) < 0) {
    origin = combine({1, 1, 0}, {origin, vectors[2], {}});
    vectors[2] = scaled(vectors[2], -1);
  }
  origin = project(rotation, origin);
  for (Vec3& vector : vectors) vector = project(rotation, vector);
  vectors[0][1] = vectors[0][2] = vectors[1][2] = 0;
  for (const auto& [tilted, along] : {std::pair{2, 1}, {2, 0}, {1, 0}})
    if (const double tilt = vectors[tilted][along] / vectors[along][along];
        s.cell.periodic[along] && std::abs(tilt) > 0.5)
      vectors[tilted] = combine({1, -std::round(tilt), 0}, {vectors[tilted], vectors[along], {}});
}

/// A given box grows only if it must. A missing one leaves so much room that the atoms cannot feel their images.
void DataText::Box::enclose_atoms(const Structure& s, int axis, const LargestOfAll& largest) {
  const bool is_given = spans_space(s.cell.vectors);
  const Vec3 normal = dual(vectors)[axis];
  const double margin = (is_given ? 1 : 10) * norm(normal);
  double least = INFINITY, most = -least;
  for (const Vec3& position : s.positions) {
    const double fraction = dot(normal, position) - dot(normal, origin);
    least = std::min(least, fraction), most = std::max(most, fraction);
  }
  least = -largest(-least), most = largest(most);
  if (least > most) least = most = 0;  // there are no atoms
  const double low = is_given && least >= 0 ? 0 : least - margin, high = is_given && most < 1 ? 1 : most + margin;
  origin = combine({1, low, 0}, {origin, vectors[axis], {}});
  vectors[axis] = scaled(vectors[axis], high - low);
}

DataText::DataText(const Structure& share, std::int64_t first_atom, const DataLayout& layout,
                   const LargestOfAll& largest)
    : s_(share),
      first_atom_(first_atom),
      layout_(layout),
      box_(share, largest),
      wrapper_({box_.vectors, share.cell.periodic}, box_.origin) {
  for (const AtomColumn* column : columns_to_write(share)) {
    const bool is_one_number = column->width == 1 && (column->kind == 'I' || column->kind == 'R');
    if (is_one_number && column->name == "mol" && column->kind == 'I' && molecules_ == nullptr)
      molecules_ = column;
    else if (is_one_number && column->name == "q" && charges_ == nullptr)
      charges_ = column;
    else
      others_.push_back(column);
  }
}

/// Of the comment after each atom.
std::string DataText::properties() const {
  std::string text =
      concatenate(s_.fixed.empty() ? "" : ":move_mask:L:3", layout_.has_several_masses_in_a_type ? ":masses:R:1" : "",
                  layout_.has_odd_ids ? ":input_id:I:1" : "");
  for (const AtomColumn* column : others_)
    text += property_of({(names_species(*column) ? "input_" : "") + column->name, column->kind, column->width});
  return text.empty() ? text : "Properties=" + text.substr(1);
}

/// A comment line of extended XYZ, in pieces between bars, since LAMMPS reads only short lines in a header.
std::string DataText::comments() const {
  // A fingerprint would not fit the same atoms in a box with other vectors.
  std::optional<Continuation> continuation = s_.continuation;
  for (int c = 0; c < 3 && continuation; ++c)
    if (s_.cell.periodic[c] && box_.vectors[c] != s_.cell.vectors[c]) continuation->fingerprint.reset();

  constexpr std::size_t piece = 200;
  std::string line = properties(), text;
  for (const std::string& key : keys_to_write(s_, continuation)) line += (line.empty() ? "" : " ") + key;
  for (std::size_t begin = 0, end = 0; begin < line.size(); begin = end) {
    end = std::min(begin + piece, line.size());
    while (end < line.size() && end < begin + piece + 3 && (line[end] & 0xC0) == 0x80)
      ++end;  // a UTF-8 character stays whole
    text += concatenate(own_data_comment, line.substr(begin, end - begin), "|\n");
  }
  return text;
}

std::string DataText::head() const {
  const std::vector<double>& type_masses = layout_.type_masses;
  std::string text = concatenate(own_data_title, " step = ", s_.step);
  if (s_.time) append_number(text += ", time =", *s_.time);
  text += ", boundary =";
  for (const bool is_periodic : s_.cell.periodic) text += is_periodic ? " p" : " f";
  text += concatenate(", units = metal\n", comments(), '\n', layout_.atoms, " atoms\n", type_masses.size(),
                      " atom types\n\n");
  for (int c = 0; c < 3; ++c) {
    append_number(text, box_.origin[c]);
    append_number(text, box_.origin[c] + box_.vectors[c][c]);
    text += concatenate(' ', "xyz"[c], "lo ", "xyz"[c], "hi\n");
  }
  if (const Vec3 tilts{box_.vectors[1][0], box_.vectors[2][0], box_.vectors[2][1]}; tilts != Vec3{}) {
    append_vector(text, tilts);
    text += " xy xz yz\n";
  }
  if (!type_masses.empty()) text += "\nMasses\n\n";
  for (std::size_t type = 0; type < type_masses.size(); ++type) {
    append_number(text += std::to_string(type + 1), type_masses[type]);
    text += s_.type_names[type].empty() ? "\n" : " # " + s_.type_names[type] + '\n';
  }
  const char* const style = molecules_ != nullptr ? (charges_ != nullptr ? "full" : "molecular")
                            : charges_ != nullptr ? "charge"
                                                  : "atomic";
  return layout_.atoms > 0 ? concatenate(text, "\nAtoms # ", style, "\n\n") : text;
}

std::string DataText::id_of(std::size_t atom) const {
  return std::to_string(layout_.has_lammps_ids ? s_.ids[atom] : first_atom_ + static_cast<std::int64_t>(atom) + 1);
}

void DataText::append_atom(std::string& text, std::size_t atom) const {
  Vec3 position = project(box_.rotation, s_.positions[atom]);
  const Vec3 image = wrapper_.wrap(position);
  text += id_of(atom);
  if (molecules_ != nullptr) text.append(" ").append(molecules_->values[atom]);
  append_number(text, s_.types[atom] + 1);
  if (charges_ != nullptr) text.append(" ").append(charges_->values[atom]);
  append_vector(text, position);
  for (const double flag : image) append_number(text, static_cast<std::int64_t>(flag));

  std::string comment;
  for (int c = 0; c < 3 && !s_.fixed.empty(); ++c) comment += s_.fixed[atom][c] ? " F" : " T";
  if (layout_.has_several_masses_in_a_type) append_number(comment, s_.masses[atom]);
  if (layout_.has_odd_ids) append_number(comment, s_.ids[atom]);
  for (const AtomColumn* column : others_) comment.append(" ").append(column->values[atom]);
  if (!comment.empty()) text.append(" #").append(comment);
  text += '\n';
}

void DataText::append_velocity(std::string& text, std::size_t atom) const {
  const double mass = s_.masses.empty() ? layout_.type_masses[s_.types[atom]] : s_.masses[atom];
  const Vec3 velocity = s_.velocities.empty() ? scaled(s_.momenta[atom], 1 / mass) : s_.velocities[atom];
  append_vector(text += id_of(atom), project(box_.rotation, velocity));
  text += '\n';
}

}  // namespace potentia::detail::io
