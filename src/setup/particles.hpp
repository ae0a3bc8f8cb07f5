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
  enum class Source { option, labels, fallback } source_of_G = Source::option;
};

ParticleSystem load_particles(const std::string& path, const GravityInput& input, const Front& front);

/// Brings the components of each vector, and the softenings, to one unit, and notes the units in the table. A label
/// that is not known leaves its quantity as it is, and without a unit. Returns the first such doubt, if there is one.
std::string apply_unit_labels(detail::io::particles::TableFile& file, std::optional<double> unlabelled_length,
                              const Front& front);

}  // namespace potentia::setup
