#include <support/host_list.hpp>

#include <algorithm>
#include <map>

namespace potentia::support {
namespace {

using namespace detail;

void add_ghosts(const Structure& structure, double range, HostList& list) {
  const Mat3 frame = periodic_frame(structure.cell);
  const Mat3 inverse = dual(frame);
  list.positions = structure.positions;
  list.types = structure.types;
  for (std::size_t atom = 0; atom < structure.positions.size(); ++atom) {
    const Vec3 fractional = project(inverse, structure.positions[atom]);
    std::array<int, 3> first{}, last{}, home{};
    for (int c = 0; c < 3; ++c) {
      if (!structure.cell.periodic[c]) continue;
      const double margin = range * norm(inverse[c]);
      home[c] = -static_cast<int>(std::floor(fractional[c]));
      first[c] = static_cast<int>(std::ceil(-margin - fractional[c]));
      last[c] = static_cast<int>(std::floor(1 + margin - fractional[c]));
    }
    for (int i = first[0]; i <= last[0]; ++i)
      for (int j = first[1]; j <= last[1]; ++j)
        for (int k = first[2]; k <= last[2]; ++k) {
          const Vec3 image =
              combine({1, 1, 0}, {structure.positions[atom], combine({1.0 * i, 1.0 * j, 1.0 * k}, frame), {}});
          if (std::array<int, 3>{i, j, k} == home) {
            list.positions[atom] = image;
            continue;
          }
          list.ghosts.push_back(static_cast<int>(list.positions.size()));
          list.owners.push_back(static_cast<int>(atom));
          list.positions.push_back(image);
          list.types.push_back(structure.types[atom]);
        }
  }
}

/// Whether the row of the owned atom i holds its neighbour j, which lies at d from it.
bool is_listed(const HostList& list, PairListing listing, int i, int j, const Vec3& d) {
  if (listing == PairListing::full) return j != i;
  const int ghost = j - static_cast<int>(list.positions.size() - list.ghosts.size());
  if (ghost < 0 || listing == PairListing::half_newton_off) return j > i;
  // No lattice vector is at right angles to this one, so of two opposite images exactly one passes.
  return list.owners[ghost] != i ? list.owners[ghost] > i : dot(d, {1, std::sqrt(2.0), pi}) > 0;
}

}  // namespace

std::vector<int> HostList::counts() const {
  std::vector<int> result;
  for (std::size_t i = 1; i < offsets.size(); ++i) result.push_back(static_cast<int>(offsets[i] - offsets[i - 1]));
  return result;
}

std::vector<int> HostList::padded(std::size_t& width) const {
  const std::vector<int> lengths = counts();
  width = lengths.empty() ? 0 : *std::max_element(lengths.begin(), lengths.end());
  std::vector<int> result(lengths.size() * width, -1);
  for (std::size_t i = 0; i < lengths.size(); ++i)
    std::copy_n(indices.data() + offsets[i], lengths[i], result.data() + i * width);
  return result;
}

HostList make_host_list(const Structure& structure, double range, PairListing listing) {
  HostList list;
  add_ghosts(structure, range, list);
  const auto bin_of = [&](const Vec3& x) {
    return Vec3{std::floor(x[2] / range), std::floor(x[1] / range), std::floor(x[0] / range)};
  };
  std::map<Vec3, std::vector<int>> bins;
  for (std::size_t j = 0; j < list.positions.size(); ++j)
    bins[bin_of(list.positions[j])].push_back(static_cast<int>(j));

  list.offsets.push_back(0);
  for (int i = 0; i < static_cast<int>(structure.positions.size()); ++i) {
    const Vec3& x = list.positions[i];
    const Vec3 home = bin_of(x);
    for (const double z : {-1, 0, 1})
      for (const double y : {-1, 0, 1}) {
        const Vec3 last{home[0] + z, home[1] + y, home[2] + 1};
        for (auto bin = bins.lower_bound({last[0], last[1], home[2] - 1}); bin != bins.end() && bin->first <= last;
             ++bin)
          for (const int j : bin->second) {
            const Vec3 d{list.positions[j][0] - x[0], list.positions[j][1] - x[1], list.positions[j][2] - x[2]};
            if (dot(d, d) < range * range && is_listed(list, listing, i, j, d)) list.indices.push_back(j);
          }
      }
    list.offsets.push_back(static_cast<std::int64_t>(list.indices.size()));
  }
  return list;
}

}  // namespace potentia::support
