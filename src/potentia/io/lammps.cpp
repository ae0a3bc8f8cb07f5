#include <potentia/io/lammps.hpp>

#include <algorithm>
#include <numeric>

namespace potentia::detail::io {
namespace {

/// In angstrom, ps and g/mol.
struct UnitStyle {
  std::string_view name;
  double length, time, mass;
};

constexpr double avogadro = 6.02214076e23;
constexpr UnitStyle unit_styles[] = {{"metal", 1, 1, 1},
                                     {"real", 1, 1e-3, 1},
                                     {"si", 1e10, 1e12, 1e3 * avogadro},
                                     {"cgs", 1e8, 1e12, avogadro},
                                     {"electron", 0.529177210903, 1.03275e-3, 1},  // the time is that of velocities
                                     {"micro", 1e4, 1e6, 1e-12 * avogadro},
                                     {"nano", 10, 1e3, 1e-18 * avogadro},
                                     {"lj", 1, 1, 1}};

const UnitStyle* find_unit_style(std::string_view name) {
  for (const UnitStyle& style : unit_styles)
    if (style.name == name) return &style;
  return nullptr;
}

template <class T>
void reorder(std::vector<T>& values, const std::vector<int>& order) {
  if (values.empty()) return;
  std::vector<T> sorted;
  sorted.reserve(order.size());
  for (const int index : order) sorted.push_back(values[index]);
  values = std::move(sorted);
}

}  // namespace

bool is_lammps_unit_style(std::string_view name) { return find_unit_style(name) != nullptr; }

void convert_lammps_units(const TextFile& file, std::string_view style, StructureFile& result) {
  const UnitStyle* const units = find_unit_style(style);
  if (units == nullptr || style == "lj") {
    result.warnings.push_back(concatenate(file.path(), ": the units are ", quote(style),
                                          ", which cannot be converted; the values are taken as in metal units"));
    return;
  }
  const auto convert = [&](Vec3& vector, double factor) {
    vector = scaled(vector, factor);
    if (!is_finite(vector)) fail(file.path(), ": in angstrom and ps, a value is past the range of a double");
  };
  Structure& s = result.structure;
  convert(s.origin, units->length);
  for (Vec3& vector : s.cell.vectors) convert(vector, units->length);
  for (Vec3& position : s.positions) convert(position, units->length);
  for (Vec3& velocity : s.velocities) convert(velocity, units->length / units->time);
  for (std::vector<double>* masses : {&s.masses, &result.listed_masses})
    for (double& mass : *masses) mass *= units->mass;
  result.velocity_unit_is = StructureFile::VelocityUnitIs::stated;
  result.stated_velocity_unit = units->length / units->time;
}

Vec3 shifted_by_image(const TextFile& file, const Vec3& position, std::string_view flag, const Vec3& vector) {
  const auto cells = static_cast<double>(file.integer(flag, "an image flag", INT32_MIN, INT32_MAX));
  Vec3 shifted = position;
  for (int v = 0; v < 3; ++v) shifted[v] += cells * vector[v];
  if (!is_finite(shifted)) file.fail("the image flags take the position past the range of a double");
  return shifted;
}

void order_by_id(const TextFile& file, const std::vector<std::int64_t>& lines, Structure& s) {
  std::vector<int> order(s.ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return s.ids[a] < s.ids[b]; });
  for (std::size_t i = 1; i < order.size(); ++i)
    if (s.ids[order[i]] == s.ids[order[i - 1]])
      file.fail_at(lines[order[i]], "the atom id ", s.ids[order[i]], " is used twice");
  reorder(s.ids, order);
  reorder(s.types, order);
  reorder(s.positions, order);
  reorder(s.velocities, order);
  reorder(s.masses, order);
}

}  // namespace potentia::detail::io
