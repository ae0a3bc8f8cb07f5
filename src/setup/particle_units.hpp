// The units of a particle table: those that its labels or a state name, and how its values are converted.
#pragma once

#include <potentia/io/particles/table_file.hpp>
#include <setup/front.hpp>
#include <setup/names.hpp>

namespace potentia::setup {

struct SystemOfUnits {
  double G;
  ParticleUnits units;
};

const SystemOfUnits& system_of_units(UnitSystem system);
/// Absent unless the table has a unit for each of its quantities.
std::optional<double> G_of_labels(const detail::io::particles::TableFile& file);

/// Gives the table those of the units that are present. Values without a label are taken to be in them already.
void convert_units(detail::io::particles::TableFile& file, const ParticleUnits& units);
/// The softening that a state records for all particles, in the given units; or 0.
double recorded_softening(const detail::io::particles::TableFile& file, const ParticleUnits& units);

/// In seconds: the unit of length over that of speed.
std::optional<double> time_unit(const ParticleUnits& units);
/// The file's time in that unit, or 0 if it gives none. Refuses one that is in doubt.
double stated_time(const detail::io::particles::TableFile& file, const ParticleUnits& units, const Front& front);

/// As a state records them: the name of a system, or as in "1000 kg, 1 m, 0.5 m/s". It is empty without units.
std::string text_of_units(const ParticleUnits& units);

/// Brings the components of each vector, and the softenings, to one unit, and notes the units in the table. A label
/// that is not known leaves its quantity as it is, and without a unit. Returns the first such doubt, if there is one.
std::string apply_unit_labels(detail::io::particles::TableFile& file, std::optional<double> unlabelled_length,
                              const Front& front);

}  // namespace potentia::setup
