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

std::string data_header(const Structure& s, const LammpsBox& box, const std::vector<double>& type_masses) {
  std::string text = concatenate(own_data_title, " step = ", s.step);
  if (s.time) append_number(text += ", time =", *s.time);
  text += ", boundary =";
  for (const bool is_periodic : s.cell.periodic) text += is_periodic ? " p" : " f";
  text += concatenate(", units = metal\n\n", s.positions.size(), " atoms\n", type_masses.size(), " atom types\n\n");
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

Warnings lammps_data_losses(const Structure& s) {
  Warnings losses;
  if (!is_upright(box_of(s.cell)))
    losses.emplace_back("the system is rotated, so that a lies along x and b in the xy plane");
  if (!s.fixed.empty()) losses.emplace_back("a data file cannot say which atoms are fixed");
  if (!s.ids.empty() && !has_lammps_ids(s))
    losses.emplace_back("LAMMPS cannot take the atoms' ids, so they are numbered anew");
  std::vector<double> type_masses(s.type_names.size());
  take_masses_of_atoms(s, type_masses);
  for (std::size_t i = 0; i < s.masses.size(); ++i) {
    if (s.masses[i] == type_masses[s.types[i]]) continue;
    losses.emplace_back("a data file has one mass for each type, which is that of its first atom");
    break;
  }
  return losses;
}

std::string lammps_data_text(const Structure& s, std::vector<double> type_masses) {
  take_masses_of_atoms(s, type_masses);
  const LammpsBox box(s);
  const Wrapper wrapper({box.vectors, s.cell.periodic}, box.origin);
  const bool has_ids = has_lammps_ids(s);
  const auto id = [&](std::size_t i) { return has_ids ? std::to_string(s.ids[i]) : std::to_string(i + 1); };
  const std::size_t n = s.positions.size();
  std::string text = data_header(s, box, type_masses);
  if (n > 0) text += "\nAtoms # atomic\n\n";
  for (std::size_t i = 0; i < n; ++i) {
    Vec3 position = project(box.rotation, s.positions[i]);
    const Vec3 image = wrapper.wrap(position);
    append_number(text += id(i), s.types[i] + 1);
    append_vector(text, position);
    for (const double flag : image) append_number(text, static_cast<std::int64_t>(flag));
    text += '\n';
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
