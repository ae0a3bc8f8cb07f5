// From what a particle table says to particles in one system of units, and the G that goes with it.
#pragma once

#include <potentia/io/particles/table_file.hpp>
#include <setup/front.hpp>
#include <setup/names.hpp>

namespace potentia::setup {

struct GravityInput {
  std::optional<ParticleFormat> format{};
  ParticleOptions reading{};
  std::optional<UnitSystem> units{};  ///< Converts labelled columns. Others are taken to be in these units.
  std::optional<double> G{};
};

struct ParticleSystem {
  ParticleTable table;  ///< It has no softenings if the option gives one.
  double G = 1;
  enum class Source { option, labels, fallback, state } source_of_G = Source::option;
  double softening = 0;                 ///< Of all particles: the option's, or a state's.
  std::optional<std::string> kernel{};  ///< That of a state's softening.
  std::optional<double> time{};         ///< Absent if it is in doubt.
};

ParticleSystem load_particles(const std::string& path, const GravityInput& input, const Front& front);
/// The same for a file that is read, whose table it takes. It settles only the table and G.
ParticleSystem settle_particles(detail::io::particles::TableFile& file, const GravityInput& input, const Front& front);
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
