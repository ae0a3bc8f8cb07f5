#include <setup/particle_units.hpp>

#include <potentia/io/writing.hpp>

namespace potentia::setup {
namespace {

using namespace detail;
using namespace detail::io::particles;

/// In the order of UnitSystem. The G for km/s is that of Long Wang's McLuster, and the one for pc/Myr is PeTar's.
const SystemOfUnits systems_of_units[] = {{1, {}},
                                          {G_in_si, {1, 1, 1}},
                                          {0.00430091733, {solar_mass, parsec, 1000}},
                                          {0.00449830997959438, {solar_mass, parsec, parsec / (1e6 * year)}},
                                          {4.30091733e-6, {solar_mass, 1000 * parsec, 1000}}};

/// Rescales the values that each(scale) passes to scale(value, factor).
template <class Each>
void rescale(const TableFile& file, const Each& each) {
  bool overflows = false;
  each([&](double& value, double factor) { value *= factor, overflows |= !std::isfinite(value); });
  if (file.shares.any(overflows)) fail(file.path, ": a value overflows a double when its unit is converted");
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
  if (!are_mixed) return common;
  rescale(file, [&](const auto& scale) {
    for (std::size_t c = 0; c < units.size(); ++c)
      for (Vec3& vector : *vectors) scale(vector[c], units[c].in_si / common.value_or(1));
  });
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

}  // namespace

const SystemOfUnits& system_of_units(UnitSystem system) { return systems_of_units[static_cast<int>(system)]; }

void convert_units(TableFile& file, const ParticleUnits& units) {
  ParticleTable& table = file.table;
  const auto factor_to = [](const std::optional<double>& wanted, std::optional<double>& present) {
    const double factor = wanted && present ? *present / *wanted : 1;
    if (wanted) present = wanted;
    return factor;
  };
  const double of_mass = factor_to(units.mass, table.units.mass),
               of_length = factor_to(units.length, table.units.length);
  const double of_speed = factor_to(units.speed, table.units.speed);
  rescale(file, [&](const auto& scale) {
    for (double& mass : table.masses) scale(mass, of_mass);
    for (double& softening : table.softenings) scale(softening, of_length);
    for (const auto& [vectors, factor] :
         {std::pair(&table.positions, of_length), std::pair(&table.velocities, of_speed)})
      for (Vec3& vector : *vectors)
        for (double& value : vector) scale(value, factor);
  });
}

std::optional<double> G_of_labels(const TableFile& file) {
  const auto& [mass, length, labelled_speed] = file.table.units;
  const auto speed = !labelled_speed && !file.has_velocities ? 1000 : labelled_speed;
  if (!mass || !length || !speed) return {};
  if (const auto system = system_of({mass, length, speed})) return systems_of_units[*system].G;
  return G_in_si * *mass / (*length * *speed * *speed);
}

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
    rescale(file, [&](const auto& scale) {
      for (double& softening : table.softenings) scale(softening, unit.in_si / length.value_or(1));
    });
  }
  if (table.units.mass == 1 && table.units.length == 1 && (table.units.speed || !file.has_velocities))
    convert_units(file, {1, 1, 1});
  return doubt;
}

}  // namespace potentia::setup
