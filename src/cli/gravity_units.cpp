#include <cli/gravity_units.hpp>

#include <potentia/io/particles/table_units.hpp>

#include <cmath>

namespace potentia::cli {
namespace {

using namespace detail::io::particles;

void warn_of_other_G(TableFile& file, const GravityArguments& arguments) {
  const auto labelled = G_of_labels(file.table);
  if (labelled && !file.has_mcluster_header && !(std::abs(*arguments.G / *labelled - 1) < 0.01))
    file.warnings.push_back(detail::concatenate(arguments.file, ": in the units of its labels G is ", *labelled,
                                                ", but --G ", *arguments.G, " is used; --units converts the columns"));
}

}  // namespace

GravityUnits settle_units(TableFile& file, const GravityArguments& arguments) {
  GravityUnits units;
  if (!arguments.units.empty()) {
    units.G = arguments.G.value_or(adopt_system(file, arguments.units));
    units.of_energy = " (in " + arguments.units + " units)";
  } else if (arguments.G) {
    units.G = *arguments.G;
    warn_of_other_G(file, arguments);
  } else {
    const auto G = G_of_file(file, "--units or --G");
    units.G = G.value_or(1);
    units.of_G = G ? " (for the units that the file's labels name)" : " (the default; --G or --units sets it)";
  }
  const auto& [mass, length, speed] = file.table.units;
  if (mass == 1 && length == 1 && speed == 1) return {units.G, " m^3/(kg s^2)", " m", " J"};
  return units;
}

}  // namespace potentia::cli
