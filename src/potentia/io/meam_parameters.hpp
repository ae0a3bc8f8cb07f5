// A MEAM parameter file: lines such as `Cmin(1,1,2) = 0.8`, whose indices count the elements that the caller chose.
#pragma once

#include <potentia/io/meam_library.hpp>

#include <map>

namespace potentia::detail::io {

struct MeamValue {
  double number;  ///< For a lattice, its place in MeamLattice.
  std::int64_t line;
};
using MeamSettings = std::map<meam::Setting, MeamValue>;

/// Whether the line starts with a keyword, or else looks like `name(1,2) = value`.
bool is_meam_setting(std::string_view line);

/// The last of a repeated setting counts.
MeamSettings read_meam_settings(TextFile& file, const std::vector<std::string>& elements);

/// Warns of those that LAMMPS passes over, if using them would change the potential.
void apply_settings(const MeamSettings& settings, const TextPlace& file, MeamPotential& potential, Warnings& warnings);

}  // namespace potentia::detail::io
