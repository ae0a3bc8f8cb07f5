#include <setup/replicate.hpp>

#include <potentia/io/structure_file.hpp>

#include <algorithm>

namespace potentia::setup {

using namespace detail;

std::int64_t replicated_size(const Structure& structure, const std::vector<int>& copies, std::int64_t most,
                             const Front& front) {
  const double count = 1.0 * copies[0] * copies[1] * copies[2],
               atoms = count * static_cast<double>(structure.positions.size());
  const std::string option = front.option("replicate");
  if (atoms > static_cast<double>(most)) fail(option, " gives ", atoms, " atoms; the limit is ", most);
  for (int c = 0; c < 3; ++c)
    if (copies[c] > 1 && !structure.cell.periodic[c])
      fail(option, ": axis ", c + 1, " of the structure is not periodic");
  for (const std::int64_t id : structure.ids)
    if (count > 1 && std::abs(static_cast<double>(id)) * count > 0x1p60)
      fail(option, ": the atom ids are too large to number the copies");
  return static_cast<std::int64_t>(atoms);
}

Structure replicated(Structure s, const std::vector<int>& copies, std::int64_t first, std::int64_t end) {
  const auto n = static_cast<std::int64_t>(s.positions.size());
  // As in LAMMPS, each copy adds the largest id.
  std::int64_t id_offset = 0;
  if (!s.ids.empty() && end > n) {
    const auto [least, most] = std::minmax_element(s.ids.begin(), s.ids.end());
    id_offset = *most + std::max<std::int64_t>(1 - *least, 0);
  }
  io::for_each_atom_array(s, [&](auto& values) {
    if (values.empty() || (first == 0 && end == n)) return;
    auto original = std::move(values);
    values = {};
    values.reserve(end - first);
    for (std::int64_t atom = first; atom < end; ++atom) values.push_back(original[atom % n]);
  });
  for (std::int64_t atom = first; atom < end; ++atom) {
    const std::int64_t copy = atom / n, row = copy / copies[0], layer = row / copies[1];
    const Vec3 cells{static_cast<double>(copy % copies[0]), static_cast<double>(row % copies[1]),
                     static_cast<double>(layer)};
    const Vec3 shift = combine(cells, s.cell.vectors);
    for (int c = 0; c < 3; ++c) s.positions[atom - first][c] += shift[c];
    if (!s.ids.empty()) s.ids[atom - first] += copy * id_offset;
  }
  for (int c = 0; c < 3; ++c) s.cell.vectors[c] = scaled(s.cell.vectors[c], copies[c]);
  return s;
}

}  // namespace potentia::setup
