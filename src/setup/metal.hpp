// A structure together with its EAM potential.
#pragma once

#include <potentia/io/eam_files.hpp>
#include <setup/structure.hpp>

namespace potentia::setup {

using detail::io::EamFiles;

/// Refuses files whose style is in doubt, and gives their warnings.
void accept_potential(const EamFiles& files, const Front& front);

/// The potential for types with these names, which may differ from its own in letter case. Its elements take the
/// spelling that the names have.
EamPotential potential_for(const EamFiles& files, const Names& names);

using ZblRadii = std::array<double, 2>;  ///< The inner and the outer.

/// Adds the ZBL overlay for the elements with these names, or for all if there are no names.
void settle_zbl(EamPotential& potential, const ZblRadii& radii, const Names& names, const Front& front);

MassByName masses_of(const EamPotential& potential);

/// The precision that will run. It is inline because it needs Potentia::eam, which the rest of this layer does not.
inline EamPrecision settle_precision(EamPrecision wanted, const EamPotential& potential, const Names& names,
                                     const Front& front) {
  const auto warning = wanted == EamPrecision::mixed ? mixed_precision_warning(potential, names) : std::nullopt;
  if (!warning) return wanted;
  front.warn(*warning);
  return EamPrecision::double_precision;
}

inline std::string past_table_warning(std::int64_t atom) {
  return detail::concatenate("the density at atom ", atom,
                             " (counted from 0) is past the end of the embedding table, so its energy is extrapolated");
}

/// A file whose type names are all elements of the potential, or empty for types without atoms.
struct MetalSystem : StructureFile {
  EamPotential potential;
};

/// Takes a file through all the steps of structure.hpp.
MetalSystem settle_metal(StructureFile file, const EamFiles& files, const StructureOptions& options,
                         const MassByName& masses, const Purpose& purpose, const Front& front);

}  // namespace potentia::setup
