// Readers and writers. They deal in plain host data, and throw a potentia::Error that names the file, line and cause.
#pragma once

#include <potentia/core/error.hpp>
#include <potentia/core/structure.hpp>
#include <potentia/eam/potential.hpp>
#include <potentia/projectors/pseudopotential.hpp>

#include <optional>
#include <string>
#include <vector>

namespace potentia {

/// Extended or plain XYZ, of which it reads the last frame, or a LAMMPS data file, whose atoms it orders by id.
Structure read_structure(const std::string& path);

/// One frame of extended XYZ, from which read_structure() gets back the same bits; momenta, to rounding.
std::string to_extxyz(const Structure& structure);

enum class EamStyle { funcfl, setfl, finnis_sinclair };  ///< LAMMPS's eam, eam/alloy and eam/fs.

/// The one style that the file fits.
EamStyle detect_eam_style(const std::string& path);

/// One setfl or Finnis-Sinclair file, or funcfl files, which are mixed on a common grid and named by atomic number.
/// That grid depends on the files in use, so `in_use`, if not empty, leaves out funcfl files for other elements.
EamPotential read_eam(const std::vector<std::string>& paths, EamStyle style,
                      const std::vector<std::string>& in_use = {});

/// UPF version 1 or 2, without spin-orbit coupling. D is converted to hartree.
Pseudopotential read_upf(const std::string& path);

enum class ParticleFormat { nbody6, mcluster_table, petar, amuse_txt };

struct ParticleTable {
  ParticleFormat format = ParticleFormat::nbody6;
  std::vector<double> masses;
  std::vector<Vec3> positions;
  std::vector<Vec3> velocities;  ///< Empty if a header names no such columns.
  bool in_si_units = false;      ///< By the file's own labels.
};

/// Without a format, the file's first lines tell which it is.
ParticleTable read_particles(const std::string& path, std::optional<ParticleFormat> format = {});

}  // namespace potentia
