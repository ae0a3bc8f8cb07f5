#include <setup/particles.hpp>

#include <potentia/io/writing.hpp>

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

/// The place among the systems of units, if they are one of the physical ones.
std::optional<std::size_t> system_of(const ParticleUnits& units) {
  const auto is_near = [](const auto& a, const auto& b) { return a && b && std::abs(*a / *b - 1) < 1e-12; };
  for (std::size_t i = 0; i < std::size(systems_of_units); ++i)
    if (const auto& [mass, length, speed] = systems_of_units[i].units;
        is_near(units.mass, mass) && is_near(units.length, length) && is_near(units.speed, speed))
      return i;
  return {};
}

const std::pair<std::optional<double> ParticleUnits::*, std::string_view> si_names[] = {
    {&ParticleUnits::mass, "kg"}, {&ParticleUnits::length, "m"}, {&ParticleUnits::speed, "m/s"}};

ParticleUnits recorded_units(const std::string& path, const std::string& text) {
  const Names& names = unit_systems.names;
  if (const auto found = std::find(names.begin(), names.end(), text); found != names.end())
    return systems_of_units[found - names.begin()].units;
  ParticleUnits units;
  for (const std::string_view part : io::split(text, ",")) {
    const io::Words words = io::split(part);
    const double value = words.size() == 2 ? io::to_number(words[0], io::Notation::c).value_or(0) : 0;
    const auto* const name = std::find_if(std::begin(si_names), std::end(si_names),
                                          [&](const auto& si) { return value > 0 && si.second == words[1]; });
    if (name == std::end(si_names) || !std::isfinite(value))
      fail(path, ": the state's units are ", io::quote(text), ", expected one of ", joined(names));
    units.*name->first = value;
  }
  return units;
}

std::optional<double> G_of_labels(const ParticleTable& table) {
  const auto& [mass, length, labelled_speed] = table.units;
  const auto speed = !labelled_speed && table.velocities.empty() ? 1000 : labelled_speed;
  if (!mass || !length || !speed) return {};
  if (const auto system = system_of({mass, length, speed})) return systems_of_units[*system].G;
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

std::string text_of_units(const ParticleUnits& units) {
  if (const auto system = system_of(units)) return unit_systems.names[*system];
  Names parts;
  for (const auto& [member, name] : si_names)
    if (const std::optional<double>& unit = units.*member)
      parts.push_back(concatenate(io::number_text(*unit), ' ', name));
  return joined(parts);
}

std::optional<double> time_unit(const ParticleUnits& units) {
  return units.length && units.speed ? std::optional(*units.length / *units.speed) : std::nullopt;
}

double stated_time(const TableFile& file, const ParticleUnits& units, const Front& front) {
  if (file.state) return file.state->number("time").value_or(0);
  const std::string advice = "; settle it with " + front.option("start_time");
  std::optional<double> time;
  for (const auto& [number, label] : file.times) {
    double value = io::to_number(number, io::Notation::fortran).value_or(NAN);
    const Unit unit = read_unit(label, Dimension::time);
    if (value != 0 && unit.kind != Unit::none) {
      const std::optional<double> own_unit = time_unit(units);
      if (unit.kind == Unit::unknown || !own_unit)
        fail(file.path, ": its time is in ", io::quote(label), ", which cannot be converted to the particles' units",
             advice, unit.kind == Unit::unknown ? "" : " or " + front.option("units"));
      if (const double factor = unit.in_si / *own_unit; std::abs(factor - 1) > 1e-12) value *= factor;
    }
    if (!std::isfinite(value)) fail(file.path, ": its time, ", io::quote(number), ", is not a finite number", advice);
    if (time && std::abs(value - *time) > 1e-6 * std::abs(value))
      fail(file.path, ": it gives two times, ", *time, " and ", value, advice);
    time = value;
  }
  return time.value_or(0);
}

double recorded_softening(const TableFile& file, const ParticleUnits& units) {
  if (!file.state) return 0;
  const double softening = file.state->number("softening").value_or(0);
  if (softening < 0) fail(file.path, ": the state's softening is negative");
  const ParticleUnits own = recorded_units(file.path, file.state->text("units").value_or(""));
  return own.length && units.length ? softening * (*own.length / *units.length) : softening;
}

std::string apply_unit_labels(TableFile& file, std::optional<double> unlabelled_length, const Front& front) {
  ParticleTable& table = file.table;
  std::string doubt;
  table.units = {common_unit(file, 0, nullptr, doubt), common_unit(file, 1, &table.positions, doubt),
                 common_unit(file, first_velocity, &table.velocities, doubt)};
  if (const auto units = file.state ? file.state->text("units") : std::nullopt)
    convert_units(file, recorded_units(file.path, *units));
  if (file.state && file.has_softening_column && file.state->number("softening").value_or(0) != 0)
    fail(file.path, ": the state has a softening for all particles, and a column of them; remove one");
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
  ParticleSystem system = settle_particles(file, input, front);
  system.softening = input.reading.softening.value_or(recorded_softening(file, system.table.units));
  if (file.state) system.kernel = file.state->text("kernel");
  try {
    system.time = stated_time(file, system.table.units, front);
  } catch (const Error&) {
    system.time.reset();  // no sum depends on it
  }
  return system;
}

ParticleSystem settle_particles(TableFile& file, const GravityInput& input, const Front& front) {
  const std::string& path = file.path;
  if (!file.offsets_warning.empty()) front.warn(file.offsets_warning);
  const SystemOfUnits& system = systems_of_units[static_cast<int>(input.units.value_or(UnitSystem::nbody))];
  const std::string doubt = apply_unit_labels(file, system.units.length, front);
  const bool takes_numbers_as_they_are = input.units ? input.units == UnitSystem::nbody : input.G.has_value();
  if (!doubt.empty() && !takes_numbers_as_they_are)
    fail(path, ": ", doubt, "; to take the numbers as they are, give ", front.option("G"), " for their units",
         input.units ? ", and no system of units" : "");
  if (input.reading.softening && file.has_softening_column)
    front.warn(concatenate(path, ": its softening column is not used, since ", front.option("softening"), " is given"));
  const double recorded = file.state ? file.state->number("G").value_or(NAN) : NAN;
  const bool records_G = !std::isnan(recorded);
  const std::string own_units = text_of_units(file.table.units);
  const bool keeps_units = !input.units || own_units == unit_systems.name_of(*input.units);
  if (records_G && !input.G && keeps_units) return {std::move(file.table), recorded, ParticleSystem::Source::state};
  if (!input.units && !input.G) return with_own_G(file, front);

  const double G = input.G.value_or(system.G);
  if (records_G && G != recorded && (keeps_units || own_units.empty() || input.units == UnitSystem::nbody))
    front.warn(concatenate(path, ": the state records a G of ", recorded, ", but ", G, " is used, as ",
                           front.option(input.G ? "G" : "units"), " says"));
  const auto labelled = file.is_from_mcluster || records_G ? std::nullopt : G_of_labels(file.table);
  if (labelled && takes_numbers_as_they_are && !(std::abs(G / *labelled - 1) < 0.01))
    front.warn(concatenate(path, ": in the physical units of its labels G is ", *labelled, ", but ", G, " is used, as ",
                           front.option(input.G ? "G" : "units"), " says"));
  if (input.units == UnitSystem::nbody) file.table.units = {};
  convert_units(file, system.units);
  return {std::move(file.table), G};
}

}  // namespace potentia::setup
