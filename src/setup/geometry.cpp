#include <potentia/io/xyz_names.hpp>
#include <setup/names.hpp>
#include <setup/overlap.hpp>
#include <setup/structure.hpp>

#include <algorithm>

namespace potentia::setup {
namespace {

using namespace detail;

double length_unit_of(const StructureFile& file, const StructureOptions& options, const Front& front) {
  const std::string& name = length_units.name_of(options.length_unit.value_or(LengthUnit::angstrom));
  const double given = io::length_unit_named(name).value_or(1);
  if (!options.length_unit && !file.length_doubt.empty())
    fail(file.length_doubt, "; settle it with ", front.option("length_unit", "A"), ", bohr or nm");
  if (!file.units.length || !file.length_doubt.empty()) return given;
  if (options.length_unit && given != *file.units.length)
    front.warn(concatenate(file.path, ": the file states the unit of its lengths, so ", front.option("length_unit"),
                           " has no effect"));
  return *file.units.length;
}

/// LAMMPS's dump xyz of two or three atoms in the xy plane, with its default of numbers for species.
bool is_flat_molecule(const StructureFile& file) {
  const std::vector<Vec3>& places = file.structure.positions;
  const auto is_level = [&](const Vec3& place) { return place[2] == places[0][2]; };
  return !file.species_numbers.empty() && places.size() >= 2 && places.size() <= 3 &&
         std::all_of(places.begin(), places.end(), is_level) && file.structure.cell.periodic == std::array<bool, 3>{};
}

/// As in LAMMPS, an atom along an open axis is where the box has it, however often it crossed a periodic boundary.
void apply_image_flags(StructureFile& file) {
  Structure& s = file.structure;
  for (std::size_t i = 0; i < file.images.size(); ++i)
    for (int c = 0; c < 3; ++c) {
      if (s.cell.periodic[c] == file.positions_are_unwrapped) continue;
      const double cells = file.positions_are_unwrapped ? -file.images[i][c] : file.images[i][c];
      for (int v = 0; v < 3; ++v) s.positions[i][v] += cells * s.cell.vectors[c][v];
    }
  file.images = {};
}

void scale_lengths(StructureFile& file, double unit) {
  const auto convert = [&](Vec3& vector) {
    vector = scaled(vector, unit);
    if (!is_finite(vector)) fail(file.path, ": unwrapped and in angstrom, a position is past the range of a double");
  };
  convert(file.structure.origin);
  for (Vec3& vector : file.structure.cell.vectors) convert(vector);
  for (Vec3& position : file.structure.positions) convert(position);
}

void look_for_open_axes(const StructureFile& file, const Front& front) {
  const Mat3& vectors = file.structure.cell.vectors;
  // The neighbour list has more to say about a cell whose lengths are in another unit.
  if (std::all_of(vectors.begin(), vectors.end(), [](const Vec3& vector) { return norm(vector) < 1; })) return;
  std::vector<int> axes;
  double shortest = INFINITY;
  std::string flags = "1,1,1";
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto distance = overlap_across_face(file.structure, axis);
    if (!distance) continue;
    axes.push_back(static_cast<int>(axis) + 1);
    shortest = std::min(shortest, *distance);
    flags[2 * axis] = '0';
  }
  if (axes.empty()) return;
  const std::string overlap =
      concatenate(file.path, ": atoms overlap across the periodic boundary of ",
                  axes.size() > 1 ? "the axes " : "axis ", joined(axes), ", at ", shortest, " angstrom");
  // In extended XYZ, a Lattice without pbc means three periodic axes.
  if (file.format != StructureFile::Format::xyz)
    fail(overlap, ", and the file does not state its boundaries; settle them with ", front.option("pbc", flags),
         " or 1,1,1");
  front.warn(concatenate(overlap, "; if that is meant to be open, give ", front.option("pbc", flags)));
}

}  // namespace

void settle_geometry(StructureFile& file, const StructureOptions& options, const Front& front) {
  const double unit = length_unit_of(file, options, front);
  if (!file.cell_doubt.empty() && !options.pbc && !options.lattice && !is_flat_molecule(file))
    fail(file.cell_doubt, "; give ", front.option("pbc", "0,0,0"), " for a free cluster, or the cell with ",
         front.option("lattice"));
  Cell& cell = file.structure.cell;
  const bool has_no_cell = cell.vectors == Mat3{} && cell.periodic == std::array<bool, 3>{};
  if (options.lattice && (!file.states_boundaries || has_no_cell)) cell.periodic = {true, true, true};
  if (options.pbc) cell.periodic = *options.pbc;
  apply_image_flags(file);
  scale_lengths(file, unit);
  if (options.lattice) cell.vectors = *options.lattice;
  if (!is_finite(cell.vectors) || !spans_space(periodic_frame(cell)))
    fail(file.path, ": an axis is periodic, but has no cell vector of its own; ", front.option("lattice"),
         " gives the cell");
  if (!file.states_boundaries && !options.pbc && !options.lattice) look_for_open_axes(file, front);
}

}  // namespace potentia::setup
