#include <potentia/io/writing.hpp>
#include <potentia/io/xyz_columns.hpp>
#include <setup/structure.hpp>

#include <algorithm>

namespace potentia::setup {
namespace {

using namespace detail;

/// Flags may fix atoms, and three numbers may be velocities.
void refuse_unnamed_columns(const StructureFile& file, const Purpose& purpose, const Front& front) {
  if (!file.last_column_is_unnamed || purpose.kind == Purpose::evaluation) return;
  const AtomColumn& column = file.structure.columns.back();
  bool has_flags = false, has_vectors = false, has_other_numbers = false;
  for (const std::string& value : column.values) {
    int numbers = 0;
    for (const std::string_view word : io::split(value, " ,")) {
      const bool is_number = io::is_number(word), is_flag = io::to_flag(word).has_value();
      numbers += is_number ? 1 : 0;
      has_flags |= is_flag && !is_number;
      has_other_numbers |= is_number && (!is_flag || word.find('.') != io::npos);
    }
    has_vectors |= numbers >= 3;
  }
  if (column.kind == 'I' && !has_other_numbers) has_flags = true;
  if (has_flags || (has_vectors && purpose.needs_velocities()))
    fail(file.path, ": nothing names the columns after x, y and z, which may ",
         has_flags ? "fix atoms" : "be velocities", "; name them as in ",
         front.option("properties", concatenate("species:S:1:pos:R:3:", has_flags ? "move_mask:L:" : "vel:R:",
                                                has_flags ? column.width : 3)));
}

/// Leaves either velocities or momenta. ASE changes only the momenta, and carries a velocity column along as it was. So
/// the velocities, which hold a state's exact bits, are kept only if the momenta say the same.
void choose_momenta_or_velocities(StructureFile& file, bool is_of_interest, const Front& front) {
  Structure& s = file.structure;
  const std::vector<double>& masses = s.masses.empty() ? file.implied_masses : s.masses;
  if (!s.velocities.empty()) {
    bool same = !masses.empty(), alike = same;
    for (std::size_t i = 0; i < masses.size(); ++i) {
      const Vec3 expected = io::ase_momentum(s.velocities[i], masses[i]);
      same &= s.momenta[i] == expected;
      // ASE writes eight decimals.
      alike &= norm(combine({1, -1, 0}, {s.momenta[i], expected, {}})) <= 1e-5 * norm(expected) + 1e-6;
    }
    (same ? s.momenta : s.velocities) = {};
    if (!alike && is_of_interest)
      front.warn(file.path + ": the velocities and the momenta disagree; as in ASE, the momenta are used");
  }
  for (Vec3& momentum : s.momenta) momentum = scaled(momentum, io::ase_speed);
}

/// Velocities are in angstrom/ps if they are too fast for angstrom/fs. In that unit 100 would be 3% of the speed of
/// light. A data file is LAMMPS's own input for the potential, so there it is enough that 0.2 would be a million K.
bool speeds_need_no_unit(const StructureFile& file) {
  const bool is_data = file.format == StructureFile::Format::lammps_data;
  double fastest = 0;
  for (const Vec3& velocity : file.structure.velocities) fastest = std::max(fastest, norm(velocity));
  const bool is_in_angstrom = file.length_doubt.empty() && file.units.length.value_or(1) == 1;
  return fastest == 0 || (is_in_angstrom && fastest >= (is_data ? 0.2 : 100));
}

/// Under a name that no run takes for a velocity in a known unit.
void pass_velocities_on_as_they_are(Structure& s) {
  AtomColumn column{"vel", 'R', 3};
  for (const Vec3& velocity : s.velocities) {
    std::string text;
    io::append_vector(text, velocity);
    column.values.push_back(text.substr(1));
  }
  s.columns.push_back(std::move(column));
}

void settle_velocities(StructureFile& file, std::optional<double> given, const Purpose& purpose, const Front& front) {
  Structure& s = file.structure;
  const bool is_of_interest = purpose.needs_masses() && !purpose.draws_velocities;
  std::optional<double> unit = file.units.speed;
  if (!s.momenta.empty()) choose_momenta_or_velocities(file, is_of_interest, front), unit = 1;
  if (unit && given && std::abs(*given / *unit - 1) > 1e-9 && is_of_interest)
    front.warn(concatenate(file.path, ": the file states the unit of its velocities, so ",
                           front.option("velocity_unit"), " has no effect"));
  if (!unit) unit = given;
  if (!unit && !speeds_need_no_unit(file)) {
    if (purpose.needs_velocities() || (is_of_interest && purpose.writes_data_file))
      fail(file.path,
           ": the file does not state the unit of its velocities. LAMMPS's metal units mean angstrom/ps, but "
           "GPUMD, libAtoms and LAMMPS's real units mean angstrom/fs; settle it with ",
           front.option("velocity_unit", "A/ps"), " or A/fs");
    if (is_of_interest) pass_velocities_on_as_they_are(s);
    s.velocities = {};
  }
  for (Vec3& velocity : s.velocities) velocity = scaled(velocity, unit.value_or(1));
  for (const auto* vectors : {&s.velocities, &s.momenta})
    for (const Vec3& vector : *vectors)
      if (!is_finite(vector)) fail(file.path, ": in angstrom/ps, a velocity is past the range of a double");
}

/// LAMMPS's time is in the unit that its velocities have. Without one, it is in ps if that gives a likely time step.
void take_lammps_time(StructureFile& file, double time, std::optional<double> speed_unit, const Purpose& purpose,
                      const Front& front) {
  constexpr double longest_step = 0.05;  // in ps
  std::optional<double> unit = file.units.time;
  if (!unit && speed_unit) unit = 1 / *speed_unit;
  if (!unit && std::abs(time) <= longest_step * static_cast<double>(file.structure.step)) unit = 1;
  if (!unit && purpose.needs_masses())
    fail(file.path, ": the time ", time, " may be in ps or in fs; settle it with ",
         front.option("velocity_unit", "A/ps"), " or A/fs");
  if (unit && std::isfinite(time * *unit)) file.structure.time = time * *unit;
}

void settle_clock(StructureFile& file, const StructureOptions& options, std::optional<double> speed_unit,
                  const Purpose& purpose, const Front& front) {
  if (options.first_step) {
    if (*options.first_step < 0) fail(front.option("first_step"), " is negative");
    file.structure.step = *options.first_step;
    file.structure.time.reset();
    file.structure.continuation.reset();
    return;
  }
  if (!file.clock_doubt.empty() && purpose.kind == Purpose::dynamics)
    fail(file.clock_doubt, "; say where the run starts with ", front.option("first_step", "0"));
  if (file.lammps_time && !file.structure.time) take_lammps_time(file, *file.lammps_time, speed_unit, purpose, front);
}

bool has_moving_fixed_atom(const Structure& s) {
  const std::vector<Vec3>& motion = s.velocities.empty() ? s.momenta : s.velocities;
  for (std::size_t i = 0; i < std::min(s.fixed.size(), motion.size()); ++i)
    for (int c = 0; c < 3; ++c)
      if (s.fixed[i][c] && motion[i][c] != 0) return true;
  return false;
}

}  // namespace

void settle_motion(StructureFile& file, const StructureOptions& options, const Purpose& purpose, const Front& front) {
  std::optional<double> given;
  if (options.velocity_unit) given = options.velocity_unit == VelocityUnit::angstrom_per_fs ? 1000 : 1;
  refuse_unnamed_columns(file, purpose, front);
  settle_velocities(file, given, purpose, front);
  settle_clock(file, options, file.units.speed ? file.units.speed : given, purpose, front);
  if (purpose.needs_velocities() && has_moving_fixed_atom(file.structure))
    front.warn(file.path + ": a fixed atom has a velocity, which is set to zero");
}

}  // namespace potentia::setup
