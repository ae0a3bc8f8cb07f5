#include <setup/particles.hpp>

#include <numeric>

namespace potentia::setup {
namespace {

using namespace detail;
using namespace detail::io::particles;

struct SystemOfUnits {
  double G;
  ParticleUnits units;
};

/// In the order of UnitSystem. The G for km/s is that of Long Wang's McLuster, and the one for pc/Myr is PeTar's.
const SystemOfUnits systems_of_units[] = {{1, {}},
                                          {G_in_si, {1, 1, 1}},
                                          {0.00430091733, {solar_mass, parsec, 1000}},
                                          {0.00449830997959438, {solar_mass, parsec, parsec / (1e6 * year)}},
                                          {4.30091733e-6, {solar_mass, 1000 * parsec, 1000}}};

void rescale(const std::string& path, double& value, double factor) {
  value *= factor;
  if (!std::isfinite(value)) fail(path, ": a value overflows a double when its unit is converted");
}

/// Gives the table those of the units that are present. Values without a label are taken to be in them already.
void convert_units(TableFile& file, const ParticleUnits& units) {
  ParticleTable& table = file.table;
  const auto factor_to = [](const std::optional<double>& wanted, std::optional<double>& present) {
    const double factor = wanted && present ? *present / *wanted : 1;
    if (wanted) present = wanted;
    return factor;
  };
  const double of_mass = factor_to(units.mass, table.units.mass),
               of_length = factor_to(units.length, table.units.length);
  for (double& mass : table.masses) rescale(file.path, mass, of_mass);
  for (double& softening : table.softenings) rescale(file.path, softening, of_length);
  for (const auto& [vectors, factor] : {std::pair(&table.positions, of_length),
                                        std::pair(&table.velocities, factor_to(units.speed, table.units.speed))})
    for (Vec3& vector : *vectors)
      for (double& value : vector) rescale(file.path, value, factor);
}

/// The unit of the first labelled component, into which the others are converted. An unlabelled one is in it too.
std::optional<double> common_unit(TableFile& file, std::size_t first, std::vector<Vec3>* vectors, std::string& doubt) {
  std::vector<Unit> units;
  std::optional<double> common;
  bool are_mixed = false, lacks_label = false;
  for (std::size_t quantity = first; quantity < first + (vectors != nullptr ? 3 : 1); ++quantity) {
    const std::string& label = file.unit_labels[quantity];
    const Unit unit = units.emplace_back(
        read_unit(label, dimension_of(quantity), file.is_from_amuse ? amuse_solar_mass : solar_mass));
    if (unit.kind == Unit::unknown) {
      if (doubt.empty())
        doubt = concatenate("the unit of ", quantities[quantity], ", ", io::quote(label), ", cannot be converted");
      return {};
    }
    if (unit.kind == Unit::physical && !common) common = unit.in_si;
    are_mixed |= unit.kind == Unit::physical && unit.in_si != common;
    lacks_label |= unit.kind == Unit::none;
  }
  if (are_mixed && lacks_label)
    fail(file.path, ": two components of a vector have different units, and the third has none; label it");
  for (std::size_t c = 0; c < units.size() && are_mixed; ++c)
    for (Vec3& vector : *vectors) rescale(file.path, vector[c], units[c].in_si / common.value_or(1));
  return common;
}

std::optional<double> G_of_labels(const ParticleTable& table) {
  const auto& [mass, length, labelled_speed] = table.units;
  const auto speed = !labelled_speed && table.velocities.empty() ? 1000 : labelled_speed;
  if (!mass || !length || !speed) return {};
  const auto is_near = [](double a, const std::optional<double>& b) { return b && std::abs(a / *b - 1) < 1e-12; };
  for (const auto& [G, units] : systems_of_units)
    if (is_near(*mass, units.mass) && is_near(*length, units.length) && is_near(*speed, units.speed)) return G;
  return G_in_si * *mass / (*length * *speed * *speed);
}

/// McLuster writes its labels over N-body units too. The masses, which have six decimals, then add up to 1.
void settle_mcluster_units(TableFile& file, const Front& front) {
  constexpr double lightest_star = 0.05;
  const std::vector<double>& masses = file.table.masses;
  const auto n = static_cast<double>(masses.size());
  const double total = std::accumulate(masses.begin(), masses.end(), 0.0);
  if (std::abs(total - 1) <= 5e-7 * (n + 1))
    file.table.units = {};
  else if (total < 1 || total < lightest_star * n)
    fail(file.path, ": McLuster's header says Msun, pc and km/s also over N-body units, and masses that add up to ",
         total, " fit neither; settle it with ", front.option("units", "nbody"), " or msun-pc-kms");
}

ParticleSystem with_own_G(TableFile& file, const Front& front) {
  if (file.is_from_mcluster) settle_mcluster_units(file, front);
  if (const auto G = G_of_labels(file.table)) return {std::move(file.table), *G, ParticleSystem::Source::labels};
  const auto& [mass, length, speed] = file.table.units;
  const std::string advice = concatenate("; settle it with ", front.option("units"), " or ", front.option("G"));
  if (mass || length || speed) fail(file.path, ": only some columns have a unit, which leaves G in doubt", advice);
  if (file.remark_on_units > 0 && !file.is_from_mcluster)
    fail(file.path, ':', file.remark_on_units,
         ": this line speaks of units, but labels no columns, which leaves G in doubt", advice);
  return {std::move(file.table), 1, ParticleSystem::Source::fallback};
}

}  // namespace

std::string apply_unit_labels(TableFile& file, std::optional<double> unlabelled_length, const Front& front) {
  ParticleTable& table = file.table;
  std::string doubt;
  table.units = {common_unit(file, 0, nullptr, doubt), common_unit(file, 1, &table.positions, doubt),
                 common_unit(file, first_velocity, &table.velocities, doubt)};
  const std::string& label = file.unit_labels[softening_place];
  if (const Unit unit = read_unit(label, Dimension::length); unit.kind != Unit::none && label != file.unit_labels[1]) {
    const std::optional<double> length = table.units.length ? table.units.length : unlabelled_length;
    if (unit.kind == Unit::unknown || !length)
      fail(file.path, ": the softening's unit, ", io::quote(label),
           ", cannot be converted to that of the positions; label those, or give ", front.option("softening"));
    for (double& softening : table.softenings) rescale(file.path, softening, unit.in_si / *length);
  }
  if (table.units.mass == 1 && table.units.length == 1 && (table.units.speed || table.velocities.empty()))
    convert_units(file, {1, 1, 1});
  return doubt;
}

ParticleSystem load_particles(const std::string& path, const GravityInput& input, const Front& front) {
  TableFile file = read_table_file(path, input.format, input.reading, front);
  const SystemOfUnits& system = systems_of_units[static_cast<int>(input.units.value_or(UnitSystem::nbody))];
  const std::string doubt = apply_unit_labels(file, system.units.length, front);
  const bool takes_numbers_as_they_are = input.units ? input.units == UnitSystem::nbody : input.G.has_value();
  if (!doubt.empty() && !takes_numbers_as_they_are)
    fail(path, ": ", doubt, "; to take the numbers as they are, give ", front.option("G"), " for their units",
         input.units ? ", and no system of units" : "");
  if (input.reading.softening && file.has_softening_column)
    front.warn(concatenate(path, ": its softening column is not used, since ", front.option("softening"), " is given"));
  if (!input.units && !input.G) return with_own_G(file, front);

  const double G = input.G.value_or(system.G);
  const auto labelled = file.is_from_mcluster ? std::nullopt : G_of_labels(file.table);
  if (labelled && takes_numbers_as_they_are && !(std::abs(G / *labelled - 1) < 0.01))
    front.warn(concatenate(path, ": in the physical units of its labels G is ", *labelled, ", but ", G, " is used, as ",
                           front.option(input.G ? "G" : "units"), " says"));
  if (input.units == UnitSystem::nbody) file.table.units = {};
  convert_units(file, system.units);
  return {std::move(file.table), G};
}

}  // namespace potentia::setup
