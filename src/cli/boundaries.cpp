#include <cli/boundaries.hpp>

#include <cli/output.hpp>
#include <cli/ranks.hpp>
#include <potentia/neighbors/reduced_cell.hpp>

#include <algorithm>
#include <map>

namespace potentia::cli {
namespace {

using namespace detail;
using namespace detail::neighbors;
using io::StructureFile;

constexpr double bond_length = 2.6;  // in angstrom; no pair that is further apart counts as an overlap
constexpr std::size_t crowd = 64;    // in one bin; the neighbour list has more to say about such a structure

/// An atom or its periodic image, near the face of the cell that goes through the origin.
struct NearFace {
  Vec3 position;
  bool is_beyond;
};
using Bins = std::map<Vec3, std::vector<NearFace>>;  // cubes of one bond length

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
      if (is_finite(bin))
        bins[{std::floor(bin[0]), std::floor(bin[1]), std::floor(bin[2])}].push_back({image, is_beyond});
    }
  }
  return bins;
}

/// The shortest distance across the face, if it is clearly shorter than any on one side of it.
std::optional<double> overlap_across(const Bins& bins) {
  if (std::any_of(bins.begin(), bins.end(), [](const auto& bin) { return bin.second.size() > crowd; })) return {};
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

void settle_boundaries(StructureFile& file, const EamArguments& arguments) {
  Cell& cell = file.structure.cell;
  if (arguments.pbc) {
    cell.periodic = *arguments.pbc;
    if (!spans_space(periodic_frame(cell)))
      fail(arguments.structure, ": --pbc makes an axis periodic for which the file has no cell vector");
    return;
  }
  const auto is_tiny = [](const Vec3& vector) { return norm(vector) < 1; };  // as with lengths in another unit
  // A file that states no boundaries has three periodic axes, or no cell at all.
  if (file.states_boundaries || ranks::rank() > 0 || std::all_of(cell.vectors.begin(), cell.vectors.end(), is_tiny))
    return;
  std::vector<int> axes;
  double shortest = bond_length;
  std::string flags = "1,1,1";
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto distance = overlap_across(atoms_near_face(file.structure, axis));
    if (!distance) continue;
    axes.push_back(static_cast<int>(axis) + 1);
    shortest = std::min(shortest, *distance);
    flags[2 * axis] = '0';
  }
  if (!axes.empty())
    warn(concatenate(arguments.structure, ": atoms overlap across the periodic boundary of ",
                     axes.size() > 1 ? "the axes " : "axis ", joined(axes), ", at ", shortest,
                     " angstrom. The file does not state its boundaries; if those are open, add --pbc ", flags));
}

}  // namespace potentia::cli
