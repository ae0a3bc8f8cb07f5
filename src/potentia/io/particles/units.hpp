// Units as tables label them.
#pragma once

#include <potentia/io/text.hpp>

#include <array>

namespace potentia::detail::io::particles {

inline constexpr double parsec = 3.0856775814913673e16, year = 31557600;  // in m and s; the year is Julian
/// AMUSE is what labels files in SI, and these are its values.
inline constexpr double G_in_si = 6.67428e-11, amuse_solar_mass = 1.98892e30;
/// The Sun's GM is known far better than G, so it sets the solar mass.
inline constexpr double solar_mass = 1.32712440018e20 / G_in_si;

enum class Dimension { mass, length, speed, time };

struct Unit {
  enum Kind { none, physical, unknown } kind = none;  ///< N-body units are `none`, like an empty label.
  double in_si = 1;
};

/// Reads labels such as "Msun", "1e10 Msun", "km/s", "km s-1", "kms" and "1000.0 * m * s**-1".
Unit read_unit(std::string_view label, Dimension dimension, double sun = solar_mass);

}  // namespace potentia::detail::io::particles
