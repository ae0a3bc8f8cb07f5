// What a user's pressure, and their word for the cell, mean for a relaxation and for the barostat.
#pragma once

#include <setup/front.hpp>
#include <setup/names.hpp>

#include <variant>

namespace potentia::setup {

/// In bar. An empty entry holds that axis. It is the type AxisPressures, whose own header needs Kokkos.
using ThreePressures = std::array<std::optional<double>, 3>;
/// One for all axes, or one for each.
using Pressure = std::variant<double, ThreePressures>;

/// The members that RelaxOptions and Barostat share. The drivers check the values, and that they suit the structure.
struct CellControl {
  CellFreedom cell;
  double pressure = 0;
  std::optional<ThreePressures> axis_pressures{};

  CellControl(CellFreedom freedom, const std::optional<Pressure>& given) : cell(freedom) {
    if (!given) return;
    if (const double* const one = std::get_if<double>(&*given))
      pressure = *one;
    else
      axis_pressures = std::get<ThreePressures>(*given);
  }

  /// A RelaxOptions or a Barostat, with these members replaced.
  template <class Options>
  Options applied_to(Options options) const {
    options.cell = cell;
    options.pressure = pressure;
    options.axis_pressures = axis_pressures;
    return options;
  }
};

inline bool is_per_axis(const std::optional<Pressure>& pressure) {
  return pressure && std::holds_alternative<ThreePressures>(*pressure);
}

/// Without a word the cell is fixed, or aniso if there are three pressures. A fixed cell takes no pressure, so a front
/// whose default is the number 0 passes none for that.
inline CellControl relaxation_cell(const std::optional<Pressure>& pressure, const std::optional<std::string>& cell,
                                   const Front& front) {
  const std::string word = cell.value_or(is_per_axis(pressure) ? "aniso" : "fixed");
  if (pressure && word == "fixed")
    detail::fail(front.option("pressure"), " requires ", front.option("cell", "iso"),
                 ", aniso or full, since a fixed cell cannot follow it");
  return {cell_freedoms.at(word), pressure};
}

/// Without a word the barostat is iso, or aniso if there are three pressures. Without a pressure it holds zero.
inline CellControl barostat_cell(const std::optional<Pressure>& pressure, const std::optional<std::string>& barostat) {
  return {barostats.at(barostat.value_or(is_per_axis(pressure) ? "aniso" : "iso")), pressure};
}

}  // namespace potentia::setup
