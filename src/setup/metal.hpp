// A structure together with its potential.
#pragma once

#include <setup/potentials.hpp>
#include <setup/structure.hpp>

namespace potentia::setup {

inline std::string past_table_warning(std::int64_t atom) {
  return detail::concatenate("the density at atom ", atom,
                             " (counted from 0) is past the end of the embedding table, so its energy is extrapolated");
}

/// A file whose type names are all elements of the potential, or empty for types without atoms.
struct MetalSystem : StructureFile {
  Potential potential;
};

/// Takes a file through all the steps of structure.hpp. `elements` are the potential's, and masses_for(type names)
/// gives its masses.
void settle_frame(StructureFile& file, const Names& elements, const std::function<MassByName(const Names&)>& masses_for,
                  const StructureOptions& options, const MassByName& masses, const Purpose& purpose,
                  const Front& front);

/// The same, with the tables for the file's elements.
MetalSystem settle_metal(StructureFile file, const PotentialFiles& files, const StructureOptions& options,
                         const MassByName& masses, const Purpose& purpose, const Front& front);

}  // namespace potentia::setup
