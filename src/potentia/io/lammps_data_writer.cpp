// Writes LAMMPS data files. LAMMPS wants a right-handed box with a along x and b in the xy plane, with small tilts and
// with all atoms inside.
#include <potentia/io/writing.hpp>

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

/// The same system in a box that LAMMPS takes.
struct LammpsBox {
  Mat3 rotation, vectors;
  Vec3 origin;

  explicit LammpsBox(const Structure& s) : vectors(box_of(s.cell)), origin(s.origin) {
    rotation = upright_rotation(vectors);
    for (int c = 0; c < 3; ++c)
      if (!s.cell.periodic[c]) enclose_atoms(s, c);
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
  void enclose_atoms(const Structure& s, int axis) {
    const bool is_given = spans_space(s.cell.vectors);
    const Vec3 normal = dual(vectors)[axis];
    const double margin = (is_given ? 1 : 10) * norm(normal);
    double least = s.positions.empty() ? 0 : INFINITY, most = -least;
    for (const Vec3& position : s.positions) {
      const double fraction = dot(normal, position) - dot(normal, origin);
      least = std::min(least, fraction), most = std::max(most, fraction);
    }
    const double low = is_given && least >= 0 ? 0 : least - margin, high = is_given && most < 1 ? 1 : most + margin;
    origin = combine({1, low, 0}, {origin, vectors[axis], {}});
    vectors[axis] = scaled(vectors[axis], high - low);
  }
};

bool has_lammps_ids(const Structure& s) {
  std::vector<std::int64_t> ids = s.ids;
  std::sort(ids.begin(), ids.end());
  return !ids.empty() && ids.size() == s.positions.size() && ids.front() > 0 && ids.back() <= INT32_MAX &&
         std::adjacent_find(ids.begin(), ids.end()) == ids.end();
}

/// A type has the mass of its first atom.
void take_masses_of_atoms(const Structure& s, std::vector<double>& type_masses) {
  for (std::size_t i = s.masses.size(); i-- > 0;) type_masses[s.types[i]] = s.masses[i];
}

bool has_several_masses_in_a_type(const Structure& s) {
  std::vector<double> type_masses(s.type_names.size());
  take_masses_of_atoms(s, type_masses);
  for (std::size_t i = 0; i < s.masses.size(); ++i)
    if (s.masses[i] != type_masses[s.types[i]]) return true;
  return false;
}

/// What an atom's line holds beside its id, type and place. Molecules and charges have their atom styles. The rest
/// goes into a comment.
struct FurtherColumns {
  const AtomColumn *molecules = nullptr, *charges = nullptr;
  std::vector<const AtomColumn*> others;
  bool has_mask, has_masses, has_odd_ids;

  explicit FurtherColumns(const Structure& s)
      : has_mask(!s.fixed.empty()),
        has_masses(has_several_masses_in_a_type(s)),
        has_odd_ids(!s.ids.empty() && !has_lammps_ids(s)) {
    for (const AtomColumn* column : columns_to_write(s)) {
      const bool is_one_number = column->width == 1 && (column->kind == 'I' || column->kind == 'R');
      if (is_one_number && column->name == "mol" && column->kind == 'I' && molecules == nullptr)
        molecules = column;
      else if (is_one_number && column->name == "q" && charges == nullptr)
        charges = column;
      else
        others.push_back(column);
    }
  }

  const char* style() const {
    return molecules != nullptr ? (charges != nullptr ? "full" : "molecular")
           : charges != nullptr ? "charge"
                                : "atomic";
  }

  /// The reader would take a column of one of these names for the species.
  static bool names_species(const AtomColumn& column) { return is_one_of(lower_case(column.name), "type element z"); }

  std::string properties() const {
    std::string text = concatenate(has_mask ? ":move_mask:L:3" : "", has_masses ? ":masses:R:1" : "",
                                   has_odd_ids ? ":input_id:I:1" : "");
    for (const AtomColumn* column : others)
      text += property_of({(names_species(*column) ? "input_" : "") + column->name, column->kind, column->width});
    return text.empty() ? text : "Properties=" + text.substr(1);
  }

  std::string comment(const Structure& s, std::size_t atom) const {
    std::string text;
    for (int c = 0; c < 3 && has_mask; ++c) text += s.fixed[atom][c] ? " F" : " T";
    if (has_masses) append_number(text, s.masses[atom]);
    if (has_odd_ids) append_number(text, s.ids[atom]);
    for (const AtomColumn* column : others) text.append(" ").append(column->values[atom]);
    return text.empty() ? text : " #" + text;
  }
};

/// A comment line of extended XYZ, in pieces between bars, since LAMMPS reads only short lines in a header.
std::string header_comments(const Structure& s, const FurtherColumns& further) {
  constexpr std::size_t piece = 200;
  std::string line = further.properties(), text;
  for (const std::string& key : s.keys) line += (line.empty() ? "" : " ") + key;
  for (std::size_t begin = 0, end = 0; begin < line.size(); begin = end) {
    end = std::min(begin + piece, line.size());
    while (end < line.size() && end < begin + piece + 3 && (line[end] & 0xC0) == 0x80)
      ++end;  // a UTF-8 character stays whole
    text += concatenate(own_data_comment, line.substr(begin, end - begin), "|\n");
  }
  return text;
}

std::string data_header(const Structure& s, const LammpsBox& box, const std::vector<double>& type_masses,
                        const FurtherColumns& further) {
  std::string text = concatenate(own_data_title, " step = ", s.step);
  if (s.time) append_number(text += ", time =", *s.time);
  text += ", boundary =";
  for (const bool is_periodic : s.cell.periodic) text += is_periodic ? " p" : " f";
  text += concatenate(", units = metal\n", header_comments(s, further), '\n', s.positions.size(), " atoms\n",
                      type_masses.size(), " atom types\n\n");
  for (int c = 0; c < 3; ++c) {
    append_number(text, box.origin[c]);
    append_number(text, box.origin[c] + box.vectors[c][c]);
    text += concatenate(' ', "xyz"[c], "lo ", "xyz"[c], "hi\n");
  }
  if (const Vec3 tilts{box.vectors[1][0], box.vectors[2][0], box.vectors[2][1]}; tilts != Vec3{}) {
    append_vector(text, tilts);
    text += " xy xz yz\n";
  }
  if (!type_masses.empty()) text += "\nMasses\n\n";
  for (std::size_t type = 0; type < type_masses.size(); ++type) {
    append_number(text += std::to_string(type + 1), type_masses[type]);
    text += s.type_names[type].empty() ? "\n" : " # " + s.type_names[type] + '\n';
  }
  return text;
}

}  // namespace

Warnings lammps_data_changes(const Structure& s) {
  Warnings changes;
  if (!is_upright(box_of(s.cell))) {
    if (needs_mask_with_axes(s))
      fail("a data file must rotate this cell, which would turn the axes along which atoms are fixed; write extxyz");
    changes.emplace_back("the system is rotated, so that a lies along x and b in the xy plane");
  }
  const FurtherColumns further(s);
  if (further.has_mask)
    changes.emplace_back("only comments say which atoms are fixed; Potentia reads those, but LAMMPS does not");
  if (further.has_odd_ids)
    changes.emplace_back("LAMMPS cannot take the atoms' ids, so they are numbered anew, with the old ids in comments");
  if (further.has_masses)
    changes.emplace_back(
        "LAMMPS has one mass for each type, which is that of its first atom; Potentia reads each atom's own from "
        "comments");
  return changes;
}

std::string lammps_data_text(const Structure& s, std::vector<double> type_masses) {
  take_masses_of_atoms(s, type_masses);
  const LammpsBox box(s);
  const Wrapper wrapper({box.vectors, s.cell.periodic}, box.origin);
  const bool has_ids = has_lammps_ids(s);
  const auto id = [&](std::size_t i) { return has_ids ? std::to_string(s.ids[i]) : std::to_string(i + 1); };
  const std::size_t n = s.positions.size();
  const FurtherColumns further(s);
  std::string text = data_header(s, box, type_masses, further);
  if (n > 0) text += concatenate("\nAtoms # ", further.style(), "\n\n");
  for (std::size_t i = 0; i < n; ++i) {
    Vec3 position = project(box.rotation, s.positions[i]);
    const Vec3 image = wrapper.wrap(position);
    text += id(i);
    if (further.molecules != nullptr) text.append(" ").append(further.molecules->values[i]);
    append_number(text, s.types[i] + 1);
    if (further.charges != nullptr) text.append(" ").append(further.charges->values[i]);
    append_vector(text, position);
    for (const double flag : image) append_number(text, static_cast<std::int64_t>(flag));
    text += further.comment(s, i) + '\n';
  }
  if (s.velocities.empty() && s.momenta.empty()) return text;
  text += "\nVelocities\n\n";
  for (std::size_t i = 0; i < n; ++i) {
    const double mass = s.masses.empty() ? type_masses[s.types[i]] : s.masses[i];
    const Vec3 velocity = s.velocities.empty() ? scaled(s.momenta[i], 1 / mass) : s.velocities[i];
    append_vector(text += id(i), project(box.rotation, velocity));
    text += '\n';
  }
  return text;
}

}  // namespace potentia::detail::io
