// LAMMPS's metal units, and the pressure tensor in them.
#pragma once

#include <potentia/core/cell.hpp>

namespace potentia::detail::md {

// LAMMPS's values, which are not CODATA's current ones.
inline constexpr double boltzmann = 8.617343e-5;            // eV/K
inline constexpr double ev_per_mass_speed2 = 1.0364269e-4;  // eV per (g/mol)(angstrom/ps)^2
inline constexpr double bar_per_ev_density = 1.6021765e6;   // bar per eV/angstrom^3

/// Pressure times volume, in eV: xx yy zz xy xz yz.
using Virial = std::array<double, 6>;

/// The cell's volume. The vectors of open axes count as they are given.
inline double volume_of(const Cell& cell) { return std::abs(determinant(cell.vectors)); }

/// In bar, and positive under tension.
inline std::array<double, 6> stress_of(const Virial& virial, double volume) {
  std::array<double, 6> stress{};
  for (int k = 0; k < 6; ++k) stress[k] = volume > 0 ? (0 - virial[k]) / volume * bar_per_ev_density : NAN;
  return stress;
}

}  // namespace potentia::detail::md
