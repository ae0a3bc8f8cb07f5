#include <potentia/io/elements.hpp>
#include <setup/elements.hpp>
#include <setup/structure.hpp>

#include <algorithm>
#include <utility>

namespace potentia::setup {
namespace {

using namespace detail;
using MassOfType = std::vector<std::optional<double>>;

constexpr double rounding = 1e-3, far_off = 0.2;  // relative differences of two masses

bool differ(double a, double b, double share) { return std::abs(a - b) > share * b; }

std::optional<double> mass_in(const MassByName& masses, const std::string& name) {
  const auto found = masses.find(name);
  return found == masses.end() ? std::nullopt : std::optional(found->second);
}

/// A type's number counts for more than its element.
MassOfType given_by_type(const Structure& s, const MassByName& given, const MassByName& defaults, const Front& front) {
  Names elements;
  for (const auto& element : defaults) elements.push_back(element.first);
  MassOfType masses(s.type_names.size());
  for (const auto& [key, mass] : given) {
    const std::string name = usual_spelling(key, elements);
    bool is_used = false;
    for (std::size_t type = 0; type < masses.size(); ++type) {
      const bool is_number = s.types_are_numbered && key == std::to_string(type + 1);
      if (is_number || (name == s.type_names[type] && !masses[type])) masses[type] = mass;
      is_used |= is_number || name == s.type_names[type];
    }
    if (!is_used && !find_element(elements, name))
      fail(front.option("masses"), ": '", key,
           "' is neither an element of the potential nor a type number of the structure");
    if (!is_used) front.warn(concatenate(front.option("masses"), ": the structure has no ", key));
  }
  return masses;
}

/// ASE calls a dump's types H and He unless it is told better, and a new name does not change their masses.
void take_implied_masses(StructureFile& file, MassOfType settled, const Front& front) {
  Structure& s = file.structure;
  s.masses = std::move(file.implied_masses);
  for (std::size_t i = 0; i < s.masses.size(); ++i) {
    if (std::exchange(settled[s.types[i]], s.masses[i])) continue;
    const std::string& name = s.type_names[s.types[i]];
    if (const auto own = io::standard_mass(name); own && differ(s.masses[i], *own, far_off))
      fail(file.path, ": the atoms that become ", name, " have ASE's mass for their old name, ", s.masses[i],
           ", and not ", *own, "; settle it with ", front.option("masses", concatenate(name, '=', *own)));
  }
}

/// In LAMMPS the potential's masses replace a data file's, unless the input sets them again. So they hold if the two
/// agree. Otherwise a run is refused; and where nothing is run, or there is no potential, the file's are kept.
void judge_listed_masses(StructureFile& file, MassOfType& chosen, const MassByName& defaults, const Purpose& purpose,
                         const Front& front) {
  const Structure& s = file.structure;
  const std::vector<bool> has_atoms = types_with_atoms(s);
  bool keeps_listed = false;
  for (std::size_t type = 0; type < chosen.size(); ++type) {
    const std::string& name = s.type_names[type];
    const auto usual = defaults.empty() ? io::standard_mass(name) : mass_in(defaults, name);
    const double listed = file.listed_masses[type];
    if (chosen[type] || !has_atoms[type] || !usual || !(listed > 0) || !differ(*usual, listed, rounding)) continue;
    if (purpose.kind == Purpose::dynamics && !defaults.empty())
      fail(file.path, ": the file gives ", name, " the mass ", listed, ", but the potential gives it ", *usual,
           "; choose one, as in ", front.option("masses", concatenate(name, '=', listed)));
    keeps_listed = true;
  }
  for (std::size_t type = 0; type < chosen.size() && keeps_listed; ++type)
    if (!chosen[type] && file.listed_masses[type] > 0) chosen[type] = file.listed_masses[type];
}

void warn_of_odd_default_masses(const Structure& s, const MassOfType& chosen, const MassByName& defaults,
                                const Front& front) {
  const std::vector<bool> has_atoms = types_with_atoms(s);
  for (std::size_t type = 0; type < chosen.size(); ++type) {
    const std::string& name = s.type_names[type];
    const auto used = mass_in(defaults, name), standard = io::standard_mass(name);
    if (!chosen[type] && has_atoms[type] && used && standard && differ(*used, *standard, far_off))
      front.warn(concatenate("the potential gives ", name, " the mass ", *used, ", though its standard mass is ",
                             *standard, ". As in LAMMPS, the potential's is used; ", front.option("masses"),
                             " sets another"));
  }
}

void apply_chosen_masses(StructureFile& file, const MassOfType& chosen, const MassByName& defaults) {
  Structure& s = file.structure;
  const bool file_has_masses = !s.masses.empty();
  turn_momenta_into_velocities(s);  // the atoms keep their velocities, as they do with a velocity column
  s.masses.resize(s.types.size());
  for (std::size_t i = 0; i < s.types.size(); ++i) {
    const auto& mass = chosen[s.types[i]];
    if (!mass && file_has_masses) continue;
    s.masses[i] = mass ? *mass : mass_in(defaults, s.type_names[s.types[i]]).value_or(0);
    if (!(s.masses[i] > 0)) fail(file.path, ": atom type ", s.types[i] + 1, " has no mass above zero");
  }
}

}  // namespace

void turn_momenta_into_velocities(Structure& s) {
  if (s.masses.empty() || s.momenta.empty()) return;
  for (std::size_t i = 0; i < s.momenta.size(); ++i) s.momenta[i] = scaled(s.momenta[i], 1 / s.masses[i]);
  s.velocities = std::exchange(s.momenta, {});
}

void settle_masses(StructureFile& file, const MassByName& given, const MassByName& defaults, const Purpose& purpose,
                   const Front& front) {
  Structure& s = file.structure;
  for (std::vector<double>* masses : {&s.masses, &file.listed_masses})
    for (double& mass : *masses)
      if (!std::isfinite(mass *= file.units.mass.value_or(1)))
        fail(file.path, ": in g/mol, a mass is past the range of a double");
  MassOfType chosen = given_by_type(s, given, defaults, front);
  if (!purpose.needs_masses()) return;
  front.warn_of(file.mass_warnings);
  if (s.masses.empty() && !file.implied_masses.empty()) take_implied_masses(file, chosen, front);
  if (s.masses.empty() && !file.listed_masses.empty()) judge_listed_masses(file, chosen, defaults, purpose, front);
  if (s.masses.empty() && file.listed_masses.empty() && purpose.kind == Purpose::dynamics)
    warn_of_odd_default_masses(s, chosen, defaults, front);
  if (std::any_of(chosen.begin(), chosen.end(), [](const auto& mass) { return mass.has_value(); }))
    apply_chosen_masses(file, chosen, defaults);
}

}  // namespace potentia::setup
