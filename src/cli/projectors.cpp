#include <cli/commands.hpp>
#include <cli/inputs.hpp>
#include <cli/memory.hpp>
#include <cli/output.hpp>
#include <cli/output_file.hpp>
#include <cli/ranks.hpp>

#include <potentia/projectors.hpp>
#include <setup/elements.hpp>
#include <setup/structure.hpp>
#include <support/transfer.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>

namespace potentia::cli {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using detail::io::angstrom_per_bohr;
using ranks::bytes_of;

constexpr double most_output_bytes = 32e9;

constexpr std::array<const char*, 3> output_names = {"miller.npy", "beta.npy", "d_matrix.npy"};

setup::Names names_with_pseudos(const ProjectorArguments& arguments) {
  setup::Names names;
  for (const auto& pseudo : arguments.pseudos) names.push_back(pseudo.first);
  return names;
}

setup::StructureFile read_crystal(const ProjectorArguments& arguments) {
  setup::StructureFile file = read_structure_alone(arguments);
  setup::settle_geometry(file, arguments.reading, front);
  setup::settle_types(file, arguments.reading, names_with_pseudos(arguments), front);
  setup::warn_of_file(file, front);
  if (file.structure.cell.periodic != std::array{true, true, true} && detail::spans_space(file.structure.cell.vectors))
    warn(arguments.structure + ": the file has an open axis, but plane waves are periodic along all three");
  return file;
}

std::vector<Pseudopotential> read_species(const ProjectorArguments& arguments, const Structure& structure) {
  std::vector<Pseudopotential> species(structure.type_names.size());
  std::vector<bool> is_read(species.size());
  std::map<std::string, Pseudopotential> by_path;
  const setup::Names names = names_with_pseudos(arguments);
  for (const int type : structure.types) {
    if (is_read[type]) continue;
    is_read[type] = true;
    const std::string& given = structure.type_names[type];
    const std::string name = given.empty() ? std::to_string(type + 1) : given;
    const auto place = setup::find_element(names, name);
    if (!place)
      detail::fail(arguments.structure, ": the species '", name, "' has no pseudopotential; add --pseudo ", name,
                   "=FILE");
    const auto path = arguments.pseudos.find(names[*place]);
    if (by_path.count(path->second) == 0) by_path[path->second] = read_upf(path->second);
    species[type] = by_path[path->second];
    if (detail::has_spin_orbit(species[type]))
      detail::fail(path->second,
                   ": this pseudopotential has spin-orbit coupling, which needs spinors; the library has ",
                   "them, but this command takes only scalar-relativistic files");
    if (!given.empty() &&
        !detail::io::starts_with(detail::io::lower_case(given), detail::io::lower_case(species[type].element)))
      warn(path->second + " is for " + species[type].element + ", but is used for " + name);
  }
  return species;
}

ProjectorAtoms in_bohr(const std::string& path, const Structure& structure) {
  const Mat3& cell = structure.cell.vectors;
  if (!detail::spans_space(cell)) detail::fail(path, ":2: plane waves need a Lattice of three independent vectors");
  ProjectorAtoms atoms{{}, structure.types, {}};
  for (int c = 0; c < 3; ++c) atoms.cell[c] = detail::scaled(cell[c], 1 / angstrom_per_bohr);
  const Mat3 inverse = detail::dual(cell);
  for (const Vec3& position : structure.positions) atoms.positions.push_back(detail::project(inverse, position));
  return atoms;
}

int rows_of(const Pseudopotential& species) {
  int rows = 0;
  for (const RadialProjector& projector : species.projectors) rows += 2 * projector.l + 1;
  return rows;
}

/// The atoms' D as the blocks of one matrix.
std::vector<double> whole_d(Projectors<Exec>& projectors) {
  const auto view = projectors.d_matrices(Exec());
  const std::vector<double> blocks = support::download(view);
  const auto width = static_cast<std::int64_t>(view.extent(1));
  const auto& first = projectors.first_rows();
  std::vector<double> d(projectors.rows() * projectors.rows());
  for (std::int64_t atom = 0; atom + 1 < static_cast<std::int64_t>(first.size()); ++atom)
    for (auto i = first[atom]; i < first[atom + 1]; ++i)
      for (auto j = first[atom]; j < first[atom + 1]; ++j)
        d[i * projectors.rows() + j] = blocks[(atom * width + i - first[atom]) * width + j - first[atom]];
  return d;
}

}  // namespace

void run_projectors(const ProjectorArguments& arguments, bool json) {
  const Exec exec;
  const std::filesystem::path folder = arguments.output;
  for (const char* name : output_names) {
    refuse_overwriting("--output", folder / name, "structure", arguments.structure);
    for (const auto& pseudo : arguments.pseudos)
      refuse_overwriting("--output", folder / name, "pseudopotential", pseudo.second);
  }
  const setup::StructureFile crystal = read_crystal(arguments);
  const Structure& structure = crystal.structure;
  const ProjectorAtoms atoms = in_bohr(arguments.structure, structure);
  const std::vector<Pseudopotential> species = read_species(arguments, structure);
  double row_count = 0;
  for (const int type : atoms.species) row_count += rows_of(species[type]);
  const double sphere =
      std::abs(detail::determinant(atoms.cell)) * std::pow(arguments.cutoff, 3) / (6 * detail::pi * detail::pi);
  const double bytes = row_count * (16 * sphere + 8 * row_count);
  if (bytes > most_output_bytes)
    detail::fail("the output would take about ", bytes, " bytes; the limit is ", most_output_bytes,
                 " (--cutoff is |G + k| in 1/bohr, not an energy)");

  double type_rows = 0;
  for (const Pseudopotential& one : species) type_rows += rows_of(one);
  require_memory("the projectors", sphere * (16 * (row_count + type_rows) + 24), bytes + 12 * sphere);

  const ProjectorTables<Exec> tables(exec, species, arguments.cutoff, setup::quadratures.at(arguments.quadrature));
  const auto miller = gk_sphere(atoms.cell, arguments.k, arguments.cutoff);
  Projectors<Exec> projectors(exec, tables, atoms, arguments.k, support::upload<Exec>(miller));
  const auto rows = static_cast<std::size_t>(projectors.rows());
  const auto beta = support::allocate<Exec, Kokkos::complex<double>>(rows, miller.size());
  projectors.values(exec, beta);

  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) detail::fail(arguments.output, ": cannot make the folder: ", error.message());
  OutputFile miller_file(folder / output_names[0]), beta_file(folder / output_names[1]),
      d_file(folder / output_names[2]);
  write_npy(miller_file, "<i4", miller.size(), 3, bytes_of(miller));
  write_npy(beta_file, "<c16", rows, miller.size(), bytes_of(support::download(beta)));
  write_npy(d_file, "<f8", rows, rows, bytes_of(whole_d(projectors)));
  for (OutputFile* file : {&miller_file, &beta_file, &d_file}) file->publish();
  warn_of_other_frames(arguments, crystal);

  if (json)
    print_json(with_frame(
        {{"n", atoms.species.size()}, {"num_gkvec", miller.size()}, {"num_beta", rows}, {"output", arguments.output}},
        crystal));
  else
    std::printf(
        "atoms       %zu\nG-vectors   %zu\nprojectors  %zu\nwritten to  %s: miller.npy, beta.npy, d_matrix.npy "
        "(hartree)\n",
        atoms.species.size(), miller.size(), rows, arguments.output.c_str());
}

}  // namespace potentia::cli
