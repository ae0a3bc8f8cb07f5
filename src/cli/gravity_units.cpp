#include <cli/gravity_units.hpp>

#include <cli/output.hpp>
#include <potentia/io/particles/units.hpp>

#include <algorithm>

namespace potentia::cli {
namespace {

using namespace detail::io::particles;

bool has_labels(const ParticleTable& table) { return table.units.mass || table.units.length || table.units.speed; }

double G_of_system(TableFile& file, const GravityArguments& arguments) {
  const UnitSystem& system = *std::find_if(unit_systems.begin(), unit_systems.end(),
                                           [&](const UnitSystem& one) { return one.name == arguments.units; });
  if (!system.units.mass) {
    if (has_labels(file.table) && !file.has_mcluster_header)
      warn(arguments.file + ": the columns are labelled with physical units, which --units nbody leaves aside");
    file.table.in_si_units = false;
  } else {
    convert_units(arguments.file, file.table, system.units);
  }
  return system.G;
}

void warn_of_other_G(const TableFile& file, const GravityArguments& arguments) {
  const auto labelled = G_of_labels(file.table);
  if (labelled && !file.has_mcluster_header && !(std::abs(*arguments.G / *labelled - 1) < 0.01))
    warn(detail::concatenate(arguments.file, ": in the units of its labels G is ", *labelled, ", but --G ",
                             *arguments.G, " is used; --units converts the columns"));
}

std::optional<double> G_of_file(const TableFile& file, const std::string& path) {
  const auto labelled = G_of_labels(file.table);
  if (labelled && !file.has_mcluster_header) return labelled;
  if (file.has_mcluster_header)
    warn(path +
         ": McLuster's header says Msun, pc and km/s even over N-body units, so G is left at 1; --units msun-pc-kms or "
         "--units nbody settles it");
  else if (has_labels(file.table))
    warn(path + ": only some columns have a known unit, so G is left at 1; --units or --G settles it");
  else if (file.remark_on_units > 0)
    warn(detail::concatenate(path, ":", file.remark_on_units,
                             ": this line speaks of units, but labels no columns, so G is left at 1; --units or --G "
                             "settles it"));
  return {};
}

}  // namespace

GravityUnits settle_units(TableFile& file, const GravityArguments& arguments) {
  GravityUnits units;
  if (!arguments.units.empty()) {
    units.G = arguments.G.value_or(G_of_system(file, arguments));
    units.of_energy = " (in " + arguments.units + " units)";
  } else if (arguments.G) {
    units.G = *arguments.G;
    warn_of_other_G(file, arguments);
  } else {
    const auto G = G_of_file(file, arguments.file);
    units.G = G.value_or(1);
    units.of_G = G ? " (for the units that the file's labels name)" : " (the default; --G or --units sets it)";
  }
  if (file.table.in_si_units) return {units.G, " m^3/(kg s^2)", " m", " J"};
  return units;
}

}  // namespace potentia::cli
