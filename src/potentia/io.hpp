// Readers and writers. They deal in plain host data, and throw a potentia::Error that names the file, line and cause.
// A reader opens each file once, so a path may name a pipe. Any file may be compressed with gzip.
#pragma once

#include <potentia/core/error.hpp>
#include <potentia/core/structure.hpp>
#include <potentia/eam/potential.hpp>
#include <potentia/meam/potential.hpp>
#include <potentia/projectors/pseudopotential.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace potentia {

/// Is given one line for each thing that is worth knowing but leaves no doubt. Without one, they go to standard error.
using WarningHandler = std::function<void(const std::string&)>;

enum class VelocityUnit { angstrom_per_ps, angstrom_per_fs };
enum class LengthUnit { angstrom, bohr, nm };

/// A file whose meaning is in doubt is refused, with the name of the option here that settles it.
struct StructureOptions {
  std::int64_t frame = -1;                      ///< Counts from 0, or if negative back from the end.
  std::optional<VelocityUnit> velocity_unit{};  ///< For a file that does not state its own.
  std::optional<LengthUnit> length_unit{};      ///< The same.
  /// The rest take the place of what the file says.
  std::optional<std::array<bool, 3>> pbc{};  ///< The periodic axes.
  std::optional<Mat3> lattice{};             ///< The cell's vectors, in angstrom. The atoms stay where they are.
  std::vector<std::string> types{};          ///< The elements of types 1, 2, ...; or new names, as in "X=Cu".
  std::string properties{};                  ///< An XYZ file's columns, as its key Properties would name them.
  std::optional<std::int64_t> first_step{};
};

/// Extended or plain XYZ, or a LAMMPS data file or text dump, whose atoms it orders by id.
Structure read_structure(const std::string& path, const StructureOptions& options = {},
                         const WarningHandler& warn = {});

/// One frame of extended XYZ, from which read_structure() gets back the same bits; momenta, to rounding.
/// With velocities and masses it also writes momenta, which are what ASE reads.
std::string to_extxyz(const Structure& structure);

enum class EamStyle { funcfl, setfl, finnis_sinclair, adp };  ///< LAMMPS's eam, eam/alloy, eam/fs and adp.

/// The one style that the file fits.
EamStyle detect_eam_style(const std::string& path);

/// One setfl, Finnis-Sinclair or ADP file, or funcfl files, which are mixed on a common grid and named by atomic
/// number. That grid depends on the files in use, so `in_use`, if not empty, leaves out funcfl files for other
/// elements. Without a style, the first file's contents tell it.
EamPotential read_eam(const std::vector<std::string>& paths, std::optional<EamStyle> style,
                      const std::vector<std::string>& in_use = {}, const WarningHandler& warn = {});

/// Adds the ZBL repulsion between all elements, whose names must be chemical symbols. If `in_use` is not empty, the
/// other elements may have any name.
void add_zbl(EamPotential& potential, double inner, double outer, const std::vector<std::string>& in_use = {});

/// The library and, unless LAMMPS would be given NULL, the parameter file of `pair_style meam`. `elements` is the list
/// between the two in LAMMPS's pair_coeff: the parameter file's indices count its names, so their order matters.
MeamPotential read_meam(const std::string& library, const std::optional<std::string>& parameters,
                        const std::vector<std::string>& elements, const WarningHandler& warn = {});

/// UPF version 1 or 2, or its XML form. D and the local potential are converted to hartree. See also
/// Pseudopotential::fault.
Pseudopotential read_upf(const std::string& path);

enum class ParticleFormat { nbody6, mcluster_table, petar, amuse_txt, npy };

/// Each is absent unless the file labels that quantity with a physical unit.
struct ParticleUnits {
  std::optional<double> mass{}, length{}, speed{};  ///< In kg, m and m/s.
};

struct ParticleTable {
  ParticleFormat format = ParticleFormat::nbody6;
  std::vector<double> masses;
  std::vector<Vec3> positions;
  std::vector<Vec3> velocities;        ///< Empty if the file has no such columns.
  ParticleUnits units{};               ///< Of the values above. With kg and m, velocities are converted to m/s.
  std::vector<double> softenings{};    ///< In the positions' unit. Empty if the file has no such column.
  std::vector<std::string> columns{};  ///< The names that the file's columns were read under, in their order.
};

/// A table whose meaning is in doubt is refused, with the name of the option here that settles it.
struct ParticleOptions {
  /// The columns' names in place of a header's, as in "id,m,x,y,z". A last "..." stands for all further columns.
  std::string columns{};
  bool all_rows = false;  ///< Takes every row as a particle, whatever looks like a second snapshot or a total.
  std::optional<double> softening{};  ///< For all particles, in place of a column.
};

/// A text table, or an array that NumPy saved. Without a format, the file's first lines tell which it is.
ParticleTable read_particles(const std::string& path, std::optional<ParticleFormat> format = {},
                             const WarningHandler& warn = {}, const ParticleOptions& options = {});

}  // namespace potentia
