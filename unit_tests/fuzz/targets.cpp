// libFuzzer targets for the parsers; POTENTIA_FUZZ names one. Any outcome but sound data or a potentia::Error of one
// line is a finding.
#include <potentia/io.hpp>
#include <potentia/io/meam_files.hpp>
#include <potentia/meam/faults.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <map>

namespace {

using namespace potentia;

void ignore(const std::string& warning) {
  if (warning.find('\n') != std::string::npos) std::abort();
}

void require(bool holds) {
  if (!holds) std::abort();
}

std::string file_with(std::string_view bytes) {
  static const int descriptor = memfd_create("input", 0);
  require(ftruncate(descriptor, 0) == 0 &&
          pwrite(descriptor, bytes.data(), bytes.size(), 0) == static_cast<ssize_t>(bytes.size()));
  return "/proc/self/fd/" + std::to_string(descriptor);
}

bool all_finite(const std::vector<Vec3>& vectors) {
  return std::all_of(vectors.begin(), vectors.end(), [](const Vec3& v) { return detail::is_finite(v); });
}

void check_structure(const Structure& structure) {
  const std::size_t n = structure.positions.size();
  require(structure.types.size() == n && all_finite(structure.positions) && detail::is_finite(structure.cell.vectors));
  for (const auto* vectors : {&structure.velocities, &structure.momenta})
    require((vectors->empty() || vectors->size() == n) && all_finite(*vectors));
  for (const std::size_t size : {structure.masses.size(), structure.fixed.size(), structure.ids.size()})
    require(size == 0 || size == n);
  for (const AtomColumn& column : structure.columns) require(column.values.size() == n);
  for (const int type : structure.types) require(type >= 0 && type < static_cast<int>(structure.type_names.size()));
}

/// So that the files with velocities get past their refusal.
StructureOptions settled(std::int64_t frame = -1) { return {frame, VelocityUnit::angstrom_per_ps}; }

void fuzz_xyz(const std::string& path) {
  const Structure structure = read_structure(path, settled(), ignore);
  check_structure(structure);
  // Numbered types may have no names to write, and a velocity times a mass may overflow.
  for (const int type : structure.types)
    if (structure.type_names[type].empty()) return;
  for (const Vec3& velocity : structure.velocities)
    if (detail::norm(velocity) > 1e10) return;
  for (const double mass : structure.masses)
    if (mass > 1e10) return;
  for (const auto& element : structure.element_masses)
    if (element.second > 1e10) return;
  const std::string written = to_extxyz(structure);
  try {
    const Structure again = read_structure(file_with(written), {}, ignore);
    require(again.positions == structure.positions && again.velocities == structure.velocities &&
            again.fixed == structure.fixed && again.ids == structure.ids && again.origin == structure.origin &&
            again.time == structure.time && again.step == structure.step && again.keys == structure.keys);
  } catch (const Error&) {
    require(false);
  }
}

void fuzz_lammps_data(const std::string& path) { check_structure(read_structure(path, settled(), ignore)); }

void fuzz_lammps_dump(const std::string& path) {
  for (const std::int64_t frame : {-1, 0}) check_structure(read_structure(path, settled(frame), ignore));
}

void fuzz_eam(const std::string& path) {
  const EamPotential potential = read_eam({path}, std::nullopt, {}, ignore);
  for (const EamElement& element : potential.elements)
    require(element.density.size() == potential.elements.size() && element.pair.size() == element.density.size() &&
            element.pair[0].size() == element.density[0].size());
}

/// The input is a library, a line with '%' and a parameter file.
void fuzz_meam(const std::string& path) {
  using namespace detail::io;
  const std::string text = read_text(path);
  const std::size_t cut = text.find('%');
  TextFile library("library", text.substr(0, cut));
  std::optional<TextFile> parameters;
  if (cut != npos) parameters.emplace("parameters", text.substr(cut + 1));
  const std::vector<std::string> names = meam_library_names(library);
  Warnings warnings;
  const MeamPotential potential = parse_meam(library, parameters ? &*parameters : nullptr, names, warnings);
  require(potential.elements.size() == names.size() && !detail::meam::find_fault(potential));
  std::for_each(warnings.begin(), warnings.end(), ignore);
}

void fuzz_upf(const std::string& path) {
  const Pseudopotential species = read_upf(path);
  const std::size_t n = species.projectors.size();
  require(species.d.size() == n * n && (species.q.empty() || species.q.size() == n * n));
  for (const RadialProjector& projector : species.projectors)
    require(projector.r_beta.size() + projector.tail.size() <= species.mesh.size());
  for (const RadialCharge& charge : species.charges)
    require(charge.first <= charge.second && charge.second < static_cast<int>(n) &&
            charge.r2_q.size() == species.mesh.size());
  for (const auto* values : {&species.rab, &species.local_potential, &species.core_density, &species.atomic_density})
    require(values->empty() || values->size() == species.mesh.size());
}

void fuzz_particles(const std::string& path) {
  const ParticleTable table = read_particles(path, {}, ignore);
  require(table.positions.size() == table.masses.size() && all_finite(table.positions) && all_finite(table.velocities));
  require(table.softenings.empty() || table.softenings.size() == table.masses.size());
  for (const double softening : table.softenings) require(softening >= 0 && std::isfinite(softening));
  require(read_particles(path, table.format, ignore, {{}, true}).positions == table.positions);
  read_particles(path, {}, ignore, {"m,x,y,z,...", true});
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const auto target = std::map<std::string, void (*)(const std::string&)>{
      {"xyz", fuzz_xyz},
      {"lammps_data", fuzz_lammps_data},
      {"lammps_dump", fuzz_lammps_dump},
      {"eam", fuzz_eam},
      {"meam", fuzz_meam},
      {"upf", fuzz_upf},
      {"particles", fuzz_particles},
      {"npy", fuzz_particles}}.at(std::getenv("POTENTIA_FUZZ"));
  try {
    target(file_with({data, size}));
  } catch (const Error& error) {
    require(std::strchr(error.what(), '\n') == nullptr);
  }
  return 0;
}
