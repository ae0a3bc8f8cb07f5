#include <potentia/io/lammps.hpp>

#include <algorithm>
#include <numeric>

namespace potentia::detail::io {

std::optional<FileUnits> lammps_units(std::string_view style) {
  constexpr double avogadro = 6.02214076e23;
  // In the style electron, a velocity is in bohr per atomic unit of time, but a time is in fs.
  const std::pair<std::string_view, FileUnits> styles[] = {
      {"metal", {1, 1, 1, 1}},
      {"real", {1, 1e3, 1e-3, 1}},
      {"si", {1e10, 1e-2, 1e12, 1e3 * avogadro}},
      {"cgs", {1e8, 1e-4, 1e12, avogadro}},
      {"electron", {angstrom_per_bohr, angstrom_per_bohr / 1.03275e-3, 1e-3, 1}},
      {"micro", {1e4, 1e-2, 1e6, 1e-12 * avogadro}},
      {"nano", {10, 1e-2, 1e3, 1e-18 * avogadro}}};
  for (const auto& [name, units] : styles)
    if (name == style) return units;
  return {};
}

void take_lammps_units(const TextFile& file, std::string_view style, StructureFile& result) {
  if (const auto units = lammps_units(lower_case(style)))
    result.units = *units;
  else
    result.length_doubt = concatenate(file.path(), ": the units are ", quote(style), ", which cannot be converted");
}

void order_by_id(const TextFile& file, const std::vector<std::int64_t>& lines, StructureFile& result) {
  const std::vector<std::int64_t>& ids = result.structure.ids;
  std::vector<int> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return ids[a] < ids[b]; });
  for (std::size_t i = 1; i < order.size(); ++i)
    if (ids[order[i]] == ids[order[i - 1]])
      file.fail_at(lines[order[i]], "the atom id ", ids[order[i]], " is used twice");
  const auto reorder = [&](auto& values) {
    if (values.empty()) return;
    auto unsorted = std::move(values);
    values = {};
    values.reserve(order.size());
    for (const int index : order) values.push_back(std::move(unsorted[index]));
  };
  for_each_atom_array(result.structure, reorder);
  reorder(result.images);
}

}  // namespace potentia::detail::io
