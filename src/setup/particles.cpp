#include <setup/particles.hpp>

#include <numeric>

namespace potentia::setup {
namespace {

using namespace detail;
using namespace detail::io::particles;

/// McLuster writes its labels over N-body units too. The masses, which have six decimals, then add up to 1.
void settle_mcluster_units(TableFile& file, const Front& front) {
  constexpr double lightest_star = 0.05;
  const std::vector<double>& masses = file.table.masses;
  const auto n = static_cast<double>(file.seen.rows);
  const double total =
      file.shares.in_turn(0.0, [&](double& sum) { sum = std::accumulate(masses.begin(), masses.end(), sum); });
  if (std::abs(total - 1) <= 5e-7 * (n + 1))
    file.table.units = {};
  else if (total < 1 || total < lightest_star * n)
    fail(file.path, ": McLuster's header says Msun, pc and km/s also over N-body units, and masses that add up to ",
         total, " fit neither; settle it with ", front.option("units", "nbody"), " or msun-pc-kms");
}

ParticleSystem with_own_G(TableFile& file, const Front& front) {
  if (file.is_from_mcluster) settle_mcluster_units(file, front);
  if (const auto G = G_of_labels(file)) return {std::move(file.table), *G, ParticleSystem::Source::labels};
  const auto& [mass, length, speed] = file.table.units;
  const std::string advice = concatenate("; settle it with ", front.option("units"), " or ", front.option("G"));
  if (mass || length || speed) fail(file.path, ": only some columns have a unit, which leaves G in doubt", advice);
  if (file.remark_on_units > 0 && !file.is_from_mcluster)
    fail(file.path, ':', file.remark_on_units,
         ": this line speaks of units, but labels no columns, which leaves G in doubt", advice);
  return {std::move(file.table), 1, ParticleSystem::Source::fallback};
}

}  // namespace

ParticleSystem load_particles(const std::string& path, const GravityInput& input, const Front& front) {
  TableFile file = read_table_file(path, input.format, input.reading, front, input.shares);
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
  const SystemOfUnits& system = system_of_units(input.units.value_or(UnitSystem::nbody));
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
  const auto labelled = file.is_from_mcluster || records_G ? std::nullopt : G_of_labels(file);
  if (labelled && takes_numbers_as_they_are && !(std::abs(G / *labelled - 1) < 0.01))
    front.warn(concatenate(path, ": in the physical units of its labels G is ", *labelled, ", but ", G, " is used, as ",
                           front.option(input.G ? "G" : "units"), " says"));
  if (input.units == UnitSystem::nbody) file.table.units = {};
  convert_units(file, system.units);
  return {std::move(file.table), G};
}

}  // namespace potentia::setup
