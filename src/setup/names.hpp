// The words by which users choose styles, formats and methods.
#pragma once

#include <potentia/io.hpp>

#include <algorithm>

namespace potentia {

// Their own headers need Kokkos.
enum class CellFreedom;
enum class GravityKernel;
enum class GravityMethod;
enum class GravityPrecision;
enum class NBodyIntegrator;
enum class Quadrature;

namespace setup {

template <class Enum>
struct Choices {
  const char* option;
  std::vector<std::string> names;  ///< In the order of the enumerators.
  int first = 0;                   ///< The enumerator that the first name stands for.

  const std::string& name_of(Enum value) const { return names.at(static_cast<int>(value) - first); }
  Enum at(const std::string& name) const {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) detail::fail(option, " is '", name, "', expected one of ", detail::joined(names));
    return static_cast<Enum>(first + (found - names.begin()));
  }
  std::optional<Enum> if_given(const std::optional<std::string>& name) const {
    return name ? std::optional(at(*name)) : std::nullopt;
  }
};

/// LAMMPS's pair styles. The first four are in the order of EamStyle, and meam/c is an old name of meam.
enum class PotentialStyle { eam, eam_alloy, eam_fs, adp, meam, meam_c };
inline const Choices<PotentialStyle> potential_styles{"style", {"eam", "eam/alloy", "eam/fs", "adp", "meam", "meam/c"}};

inline const Choices<ForcePrecision> force_precisions{"precision", {"double", "mixed"}};
inline const Choices<VelocityUnit> velocity_units{"velocity_unit", {"A/ps", "A/fs"}};
inline const Choices<LengthUnit> length_units{"length_unit", {"A", "bohr", "nm"}};
inline const Choices<CellFreedom> cell_freedoms{"cell", {"fixed", "iso", "aniso", "full"}};
inline const Choices<CellFreedom> barostats{"barostat", {"iso", "aniso"}, 1};
inline const Choices<ParticleFormat> particle_formats{"format",
                                                      {"nbody6", "mcluster-table", "petar", "amuse-txt", "npy"}};
inline const Choices<GravityMethod> gravity_methods{"method", {"direct", "fmm"}};
inline const Choices<GravityPrecision> gravity_precisions{"precision", {"double", "fast"}};
inline const Choices<GravityKernel> gravity_kernels{"kernel", {"plummer", "spline"}};
inline const Choices<NBodyIntegrator> nbody_integrators{"integrator", {"hermite", "leapfrog"}};
inline const Choices<Quadrature> quadratures{"quadrature", {"sirius", "qe"}};

enum class UnitSystem { nbody, si, msun_pc_kms, msun_pc_myr, msun_kpc_kms };
inline const Choices<UnitSystem> unit_systems{"units", {"nbody", "si", "msun-pc-kms", "msun-pc-myr", "msun-kpc-kms"}};

}  // namespace setup
}  // namespace potentia
