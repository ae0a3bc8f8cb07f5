#include <setup/overlap.hpp>

#include <potentia/neighbors/reduced_cell.hpp>

#include <algorithm>
#include <map>

namespace potentia::setup {
namespace {

using namespace detail;
using namespace detail::neighbors;

constexpr double bond_length = 2.6;  // in angstrom; no pair that is further apart counts as an overlap
constexpr std::size_t crowd = 64;    // in one bin; the neighbour list has more to say about such a structure

/// An atom or its periodic image, near the face of the cell that goes through the origin.
struct NearFace {
  Vec3 position;
  bool is_beyond;
};
using Bins = std::map<Vec3, std::vector<NearFace>>;  // cubes of one bond length

/// Empty if a bin is crowded.
Bins atoms_near_face(const Structure& structure, std::size_t axis) {
  const Mat3 frame = reduced_cell(structure.cell).vectors, inverse = dual(frame);
  const double thickness = 1 / norm(inverse[axis]);
  Bins bins;
  for (const Vec3& position : structure.positions) {
    Vec3 fractional = project(inverse, combine({1, -1, 0}, {position, structure.origin, {}}));
    for (double& along : fractional) along -= std::floor(along);
    for (const bool is_beyond : {false, true}) {
      if (is_beyond) fractional[axis] -= 1;
      if (!(std::abs(fractional[axis]) * thickness < 2 * bond_length)) continue;
      const Vec3 image = combine(fractional, frame), bin = scaled(image, 1 / bond_length);
      if (!is_finite(bin)) continue;
      std::vector<NearFace>& atoms = bins[{std::floor(bin[0]), std::floor(bin[1]), std::floor(bin[2])}];
      atoms.push_back({image, is_beyond});
      if (atoms.size() > crowd) return {};
    }
  }
  return bins;
}

std::optional<double> overlap_across(const Bins& bins) {
  double across = bond_length, within = bond_length;
  for (const auto& [bin, atoms] : bins)
    for (int step = 13; step < 27; ++step) {  // this bin, and half of those around it
      const int x = step / 9 - 1, y = step / 3 % 3 - 1, z = step % 3 - 1;
      const auto other = bins.find({bin[0] + x, bin[1] + y, bin[2] + z});
      if (other == bins.end()) continue;
      for (const NearFace& a : atoms)
        for (const NearFace& b : other->second) {
          double& shortest = a.is_beyond == b.is_beyond ? within : across;
          const Vec3 d = combine({1, -1, 0}, {a.position, b.position, {}});
          if (&a != &b) shortest = std::min(shortest, std::sqrt(dot(d, d)));
        }
    }
  return across < 0.85 * within ? std::optional(across) : std::nullopt;
}

}  // namespace

std::optional<double> overlap_across_face(const Structure& structure, std::size_t axis) {
  return overlap_across(atoms_near_face(structure, axis));
}

}  // namespace potentia::setup
