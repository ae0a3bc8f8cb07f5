#include <cli/md_start.hpp>

#include <cli/output.hpp>
#include <potentia/io/elements.hpp>

#include <algorithm>
#include <utility>

namespace potentia::cli {
namespace {

using detail::concatenate;
using MassOfType = std::vector<std::optional<double>>;

constexpr double rounding = 1e-3, far_off = 0.2;  // relative differences of two masses

std::optional<double> mass_in(const EamPotential& potential, const std::string& name) {
  for (const EamElement& element : potential.elements)
    if (element.name == name) return element.mass;
  return {};
}

/// A type's number counts for more than its element.
MassOfType given_masses(const EamSystem& system, const MdArguments& arguments) {
  const std::vector<std::string>& names = system.structure.type_names;
  MassOfType given(names.size());
  for (const auto& [key, mass] : arguments.masses) {
    bool is_used = false;
    for (std::size_t type = 0; type < names.size(); ++type) {
      const bool is_number = system.structure.types_are_numbered && key == std::to_string(type + 1);
      if (is_number || (key == names[type] && !given[type])) given[type] = mass;
      is_used |= is_number || key == names[type];
    }
    if (!is_used && !mass_in(system.potential, key))
      detail::fail("--mass: '", key, "' is neither an element of the potential nor a type number of the structure");
    if (!is_used) warn("--mass: the structure has no " + key);
  }
  return given;
}

/// For atoms that take the potential's mass, as they do in LAMMPS.
void warn_of_odd_masses(const EamSystem& system, const MdArguments& arguments, const MassOfType& given) {
  const std::vector<bool> has_atoms = types_with_atoms(system.structure);
  for (std::size_t type = 0; type < given.size(); ++type) {
    if (given[type] || !has_atoms[type]) continue;
    const std::string& name = system.structure.type_names[type];
    const double used = *mass_in(system.potential, name);
    const bool is_listed = !system.listed_masses.empty();
    const auto other = is_listed ? system.listed_masses[type] : detail::io::standard_mass(name);
    if (other && std::abs(used - *other) > (is_listed ? rounding : far_off) * *other)
      warn(concatenate("the potential gives ", name, " the mass ", used, ", but ",
                       is_listed ? arguments.structure + " gives it " : "its standard mass is ", *other,
                       ". The potential's is used; --mass ", name, "=MASS settles it"));
  }
}

/// ASE calls a dump's types H and He unless it is told better, and --types does not change their masses.
void warn_of_odd_standard_masses(const EamSystem& system, const MdArguments& arguments, MassOfType settled) {
  const Structure& s = system.structure;
  for (std::size_t i = 0; i < s.types.size(); ++i) {
    if (std::exchange(settled[s.types[i]], s.masses[i])) continue;
    const std::string& name = s.type_names[s.types[i]];
    if (const double other = *mass_in(system.potential, name); std::abs(other - s.masses[i]) > far_off * s.masses[i])
      warn(concatenate("the potential gives ", name, " the mass ", other, ", but the momenta in ", arguments.structure,
                       " go with ASE's ", s.masses[i], ". That is used; --mass ", name, "=MASS settles it"));
  }
}

void apply_masses(EamSystem& system, const MassOfType& given) {
  Structure& s = system.structure;
  const bool file_has_masses = !s.masses.empty();
  if (file_has_masses && !s.momenta.empty()) {
    // The momenta belong to the file's masses. The atoms keep their velocities, as they do with a velocity column.
    for (std::size_t i = 0; i < s.momenta.size(); ++i) s.momenta[i] = detail::scaled(s.momenta[i], 1 / s.masses[i]);
    std::swap(s.velocities, s.momenta);
  }
  s.masses.resize(s.types.size());
  for (std::size_t i = 0; i < s.types.size(); ++i)
    if (const auto& mass = given[s.types[i]]; mass || !file_has_masses)
      s.masses[i] = mass ? *mass : *mass_in(system.potential, s.type_names[s.types[i]]);
}

bool has_moving_fixed_atom(const Structure& s) {
  const std::vector<Vec3>& motion = s.velocities.empty() ? s.momenta : s.velocities;
  for (std::size_t i = 0; i < std::min(s.fixed.size(), motion.size()); ++i)
    for (int c = 0; c < 3; ++c)
      if (s.fixed[i][c] && motion[i][c] != 0) return true;
  return false;
}

bool is_anchored_on_all_axes(const Structure& s) {
  const auto is_anchored = [&](int c) {
    return std::any_of(s.fixed.begin(), s.fixed.end(), [c](const auto& axes) { return axes[c]; });
  };
  return is_anchored(0) && is_anchored(1) && is_anchored(2);
}

}  // namespace

void settle_masses_and_motion(EamSystem& system, const MdArguments& arguments) {
  const MassOfType given = given_masses(system, arguments);
  if (system.structure.masses.empty()) warn_of_odd_masses(system, arguments, given);
  if (system.masses_are_standard) warn_of_odd_standard_masses(system, arguments, given);
  if (!arguments.masses.empty()) apply_masses(system, given);
  warn_of(system.dynamics_warnings);
  if (arguments.zero_momentum && is_anchored_on_all_axes(system.structure))
    warn("--zero-momentum has no effect, since fixed atoms hold the others along every axis");
  if (arguments.temperature) return;
  warn_of(system.velocity_warnings);
  if (has_moving_fixed_atom(system.structure))
    warn(arguments.structure + ": an atom that move_mask fixes has a velocity, which is set to zero");
}

}  // namespace potentia::cli
