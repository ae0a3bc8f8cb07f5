// The commands and their arguments. This header keeps Kokkos and the argument parser out of each other's sources.
#pragma once

#include <potentia/io.hpp>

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
};

struct EamArguments : StructureArguments {
  std::optional<std::array<bool, 3>> pbc;
  std::vector<std::string> potentials, types;
  std::string style, precision = "double";
  bool per_atom = false;
};

/// Of the commands that move the atoms.
struct RunArguments : EamArguments {
  double skin = 1;
  std::vector<int> replicate{1, 1, 1};
  std::optional<double> pressure;
  std::string final_state, final_format = "extxyz";
  std::vector<std::string> columns;
  bool wrap = false;

  bool wants_data_file() const { return final_format == "lammps-data"; }
};

struct MdArguments : RunArguments {
  std::int64_t steps = 0, thermo = 100, every = 100;
  double dt = 0, damping = 0.1;
  std::optional<double> temperature, langevin, ramp_to, barostat_damping;
  std::optional<std::string> barostat;
  bool zero_momentum = false;
  std::map<std::string, double> masses;
  std::uint64_t seed = 1;
  std::string trajectory;
};

struct RelaxArguments : RunArguments {
  std::optional<double> fmax;
  std::int64_t steps = 10000;
  std::string cell = "fixed";
};

struct GravityArguments {
  std::string file, format, units, method = "direct", kernel = "plummer";
  std::optional<std::string> precision;
  std::optional<double> G, softening, tolerance;
  bool per_particle = false;
  std::string output;

  bool wants_fields() const { return per_particle || !output.empty(); }
};

struct ProjectorArguments : StructureArguments {
  std::string output;
  std::map<std::string, std::string> pseudos;
  Vec3 k{};
  double cutoff = 0;
};

inline const std::map<std::string, EamStyle> eam_styles = {{"eam", EamStyle::funcfl},
                                                           {"eam/alloy", EamStyle::setfl},
                                                           {"eam/fs", EamStyle::finnis_sinclair},
                                                           {"adp", EamStyle::adp}};

inline const std::map<std::string, ParticleFormat> particle_formats = {
    {"nbody6", ParticleFormat::nbody6},
    {"mcluster-table", ParticleFormat::mcluster_table},
    {"petar", ParticleFormat::petar},
    {"amuse-txt", ParticleFormat::amuse_txt},
    {"npy", ParticleFormat::npy}};

template <class Value>
std::string name_of(Value value, const std::map<std::string, Value>& names) {
  for (const auto& [name, candidate] : names)
    if (candidate == value) return name;
  return {};
}

/// Runs a command between the start and the end of Kokkos.
void with_kokkos(const std::function<void()>& command);

// These print their results, and throw for bad input.
void run_eam(const EamArguments& arguments, bool json);
void run_md(const MdArguments& arguments, bool json);
void run_relax(const RelaxArguments& arguments, bool json);
void run_gravity(const GravityArguments& arguments, bool json);
void run_projectors(const ProjectorArguments& arguments, bool json);
void run_demo(bool json);
void run_info(bool json);

}  // namespace potentia::cli
