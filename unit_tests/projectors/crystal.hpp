#pragma once

#include <potentia/projectors.hpp>

#include "reference.hpp"

namespace potentia::test {

/// The input of a reference case.
struct Crystal {
  std::vector<Pseudopotential> species;
  ProjectorAtoms atoms;
  Vec3 k;
  std::vector<std::array<int, 3>> miller;
};

inline Crystal crystal_of(const Case& c) {
  const Structure structure = read_structure(c.path("structure.extxyz"));
  Crystal crystal{{}, {c.matrix("/lattice_bohr"), structure.types, {}}, c.vector("/k_fractional"), {}};
  for (const std::string& name : structure.type_names)
    crystal.species.push_back(read_upf(c.path(c.words("/pseudo/" + name)[0])));
  for (std::size_t a = 0; a < structure.types.size(); ++a)
    crystal.atoms.positions.push_back(c.vector("/positions_fractional/" + std::to_string(a)));
  const std::vector<int> indices = c.npy("miller").integers();
  for (std::size_t i = 0; i < indices.size(); i += 3)
    crystal.miller.push_back({indices[i], indices[i + 1], indices[i + 2]});
  return crystal;
}

}  // namespace potentia::test
