// The commands and their arguments. This header keeps Kokkos and the argument parser out of each other's sources.
#pragma once

#include <cli/ranks.hpp>
#include <setup/nbody_settings.hpp>
#include <setup/particles.hpp>
#include <setup/potentials.hpp>
#include <setup/pressure.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace potentia::cli {

struct StructureArguments {
  std::string structure;
  StructureOptions reading;
  enum class Frames { last, chosen, all } frames = Frames::last;  ///< The first is without --frame.
  bool takes_all_frames = false;                                  ///< Whether the command has --frame all.
};

/// Of the commands that take a structure and its potential.
struct MetalArguments : StructureArguments {
  std::vector<std::string> potentials, elements;
  std::optional<std::string> style;
  std::string precision = "double";
  std::optional<std::array<double, 2>> zbl;
  std::map<std::string, double> masses;
  bool per_atom = false;

  setup::PotentialInput potential_input() const {
    return {potentials, setup::potential_styles.if_given(style), elements};
  }
};

/// Of the commands that can be stopped and resumed.
struct CheckpointArguments {
  std::string final_state;
  std::optional<double> checkpoint;
  bool resume = false, overwrite = false;
};

/// Of the commands that move the atoms.
struct RunArguments : MetalArguments, CheckpointArguments {
  double skin = 1;
  std::vector<int> replicate{1, 1, 1};
  std::optional<setup::Pressure> pressure;
  std::string final_format = "extxyz";
  std::string trajectory;  ///< Only md has one.
  std::vector<std::string> columns;
  bool wrap = false;

  bool wants_data_file() const { return final_format == "lammps-data"; }
};

struct MdArguments : RunArguments {
  std::int64_t steps = 0, thermo = 100, every = 100;
  double dt = 0;
  std::optional<double> temperature, langevin, damping, ramp_to, barostat_damping;
  std::optional<std::string> barostat;
  bool zero_momentum = false;
  std::uint64_t seed = 1;

  static constexpr double usual_damping = 0.1;  ///< Of the thermostat and of the barostat.
  bool has_barostat() const { return pressure || barostat; }
};

struct RelaxArguments : RunArguments {
  std::optional<double> fmax;
  std::int64_t steps = 10000;
  std::optional<std::string> cell;
};

/// Of the commands that sum the gravity of a particle table.
struct ParticleArguments {
  std::string file;
  ParticleOptions reading;
  std::optional<std::string> format, units, method, kernel, precision;
  std::optional<double> G, tolerance;

  setup::GravityInput input() const {
    return {setup::particle_formats.if_given(format), reading, setup::unit_systems.if_given(units), G, ranks::shares()};
  }
};

struct GravityArguments : ParticleArguments {
  bool per_particle = false;
  std::string output;

  bool wants_fields() const { return per_particle || !output.empty(); }
};

struct EvolveArguments : ParticleArguments, CheckpointArguments {
  double until = 0;
  setup::NBodySettings settings;  ///< Those that gravity lacks.
  std::optional<double> start_time, every, log_every;
  std::string snapshots;
  bool at_rest = false, change_options = false;
};

struct ProjectorArguments : StructureArguments {
  std::string output, quadrature = "qe";
  std::map<std::string, std::string> pseudos;
  Vec3 k{};
  double cutoff = 0;
};

/// Runs a command between the start and the end of Kokkos.
void with_kokkos(const std::function<void()>& command);

// These print their results, and throw for bad input.
void run_eam(const MetalArguments& arguments, bool json);
void run_md(const MdArguments& arguments, bool json);
void run_relax(const RelaxArguments& arguments, bool json);
void run_gravity(const GravityArguments& arguments, bool json);
void run_evolve(const EvolveArguments& arguments, bool json);
void run_projectors(const ProjectorArguments& arguments, bool json);
void run_demo(bool json);
void run_info(bool json);

}  // namespace potentia::cli
