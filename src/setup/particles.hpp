// From what a particle table says to particles in one system of units, and the G that goes with it.
#pragma once

#include <setup/particle_units.hpp>

namespace potentia::setup {

struct GravityInput {
  std::optional<ParticleFormat> format{};
  ParticleOptions reading{};
  std::optional<UnitSystem> units{};  ///< Converts labelled columns. Others are taken to be in these units.
  std::optional<double> G{};
  detail::io::Shares shares{};  ///< Each of several processes gets a share of the particles.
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

}  // namespace potentia::setup
