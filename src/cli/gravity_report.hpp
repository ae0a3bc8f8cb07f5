// The results of a gravity run, and the forms in which they are printed and written. The functions are collective.
#pragma once

#include <cli/commands.hpp>
#include <cli/output_file.hpp>
#include <setup/particles.hpp>

#include <cmath>

namespace potentia::cli {

/// Both are NaN without velocities.
struct KineticEnergy {
  double total = NAN;
  double internal = NAN;  ///< In the frame of the centre of mass.
};

/// Of all ranks' particles, which have velocities.
KineticEnergy kinetic_energy(const ParticleTable& table);

struct GravityUnits {
  double G = 1;
  /// What is printed after a value.
  std::string of_G{}, of_length{}, of_energy = " (in the file's units)";
};

GravityUnits units_in_report(const setup::ParticleSystem& system, const GravityArguments& arguments);

struct GravityReport {
  std::size_t n = 0;
  ParticleFormat format{};
  std::vector<std::string> columns;
  GravityUnits units;
  std::string kernel;
  double softening = 0;
  bool has_own_softenings = false, has_jerk = false, used_fmm = false;
  std::optional<double> tolerance;  ///< If the multipole method was asked for.
  KineticEnergy kinetic;
  double energy = 0;
  std::int64_t coincident = 0;
  std::vector<double> potential, acceleration, jerk;  ///< Of this rank's share.

  bool is_finite() const;  ///< On this rank.
};

/// A row for each particle: in NumPy's format if the path ends in .npy, and otherwise as text.
void write_fields(std::optional<OutputFile>& file, const std::string& path, const GravityReport& report);
void print_report(const GravityReport& report, const GravityArguments& arguments, bool json);

}  // namespace potentia::cli
