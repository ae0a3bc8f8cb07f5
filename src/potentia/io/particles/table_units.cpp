#include <potentia/io/particles/table_units.hpp>

#include <algorithm>
#include <cmath>

namespace potentia::detail::io::particles {
namespace {

bool has_labels(const ParticleTable& table) { return table.units.mass || table.units.length || table.units.speed; }

void convert_softenings(TableFile& file, const std::string& where, const std::string& label) {
  const Unit unit = read_unit(label, Dimension::length);
  const std::optional<double> of_positions = file.table.units.length;
  if (unit.kind == Unit::none || file.table.softenings.empty()) return;
  if (unit.kind == Unit::unknown || !of_positions)
    return file.warnings.push_back(concatenate(where, "the softening's unit, ", quote(label),
                                               ", cannot be converted to the positions', so it is taken to be theirs"));
  for (double& softening : file.table.softenings) softening *= unit.in_si / *of_positions;
}

}  // namespace

void apply_labels(TableFile& file, const std::string& where, const std::vector<Column>& columns, const Places& places,
                  const std::string& softening_unit, double sun) {
  // The unit that the quantities [first, end) have in common, after converting any that differ from the first's.
  const auto common_unit = [&](std::size_t first, std::size_t end, std::vector<Vec3>* vectors) {
    std::optional<double> common;
    std::vector<Unit> units;
    for (std::size_t quantity = first; quantity < end; ++quantity) {
      const std::string& label = columns[places[quantity]].unit;
      units.push_back(read_unit(label, dimension_of(quantity), sun));
      if (!common && units.back().kind == Unit::physical) common = units.back().in_si;
      if (units.back().kind != Unit::unknown) continue;
      file.warnings.push_back(concatenate(where, "the unit of ", quantities[quantity], ", ", quote(label),
                                          ", is not known, so it is not converted"));
      return std::optional<double>();
    }
    for (std::size_t c = 0; c < units.size(); ++c) {
      if (units[c].kind != Unit::physical || units[c].in_si == *common) continue;
      for (Vec3& vector : *vectors) vector[c] *= units[c].in_si / *common;
    }
    return common;
  };
  ParticleTable& table = file.table;
  const bool has_velocities = places[first_velocity] != npos;
  table.units = {common_unit(0, 1, nullptr), common_unit(1, first_velocity, &table.positions),
                 has_velocities ? common_unit(first_velocity, places.size(), &table.velocities) : std::nullopt};
  convert_softenings(file, where, softening_unit);
  const bool in_kg_and_m = table.units.mass == 1 && table.units.length == 1;
  convert_units(file.path, table, in_kg_and_m ? ParticleUnits{1, 1, 1} : ParticleUnits{});
}

double adopt_system(TableFile& file, std::string_view name) {
  const auto* const system =
      std::find_if(unit_systems.begin(), unit_systems.end(), [&](const UnitSystem& one) { return one.name == name; });
  if (system == unit_systems.end()) fail("there is no system of units named ", quote(name));
  if (system->units.mass) {
    convert_units(file.path, file.table, system->units);
  } else {
    if (has_labels(file.table) && !file.has_mcluster_header)
      file.warnings.push_back(file.path + ": the columns are labelled with physical units, which nbody leaves aside");
    file.table.units = {};
  }
  return system->G;
}

std::optional<double> G_of_file(TableFile& file, std::string_view remedy) {
  const auto labelled = G_of_labels(file.table);
  if (labelled && !file.has_mcluster_header) return labelled;
  const auto warn = [&](const auto&... doubt) {
    file.warnings.push_back(concatenate(file.path, doubt..., ", so G is left at 1; ", remedy, " settles it"));
  };
  if (file.has_mcluster_header)
    warn(": McLuster's header says Msun, pc and km/s both over msun-pc-kms and over nbody units");
  else if (has_labels(file.table))
    warn(": only some columns have a known unit");
  else if (file.remark_on_units > 0)
    warn(":", file.remark_on_units, ": this line speaks of units, but labels no columns");
  return {};
}

}  // namespace potentia::detail::io::particles
