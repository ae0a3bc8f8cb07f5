#pragma once

#include <potentia/projectors.hpp>
#include <support/problems.hpp>

namespace potentia::bench {

/// Silicon's diamond lattice. The benchmarks give each atom 18 projectors, as in SIRIUS's Si511Ge example.
inline ProjectorAtoms silicon(int cells) {
  const double edge = 10.26 * cells;
  ProjectorAtoms atoms{{{{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}}}, {}, {}};
  for (const Vec3& site : support::fcc(cells, 1.0 / cells).positions)
    for (const double shift : {0.0, 0.25 / cells})
      atoms.positions.push_back({site[0] + shift, site[1] + shift, site[2] + shift});
  atoms.species.resize(atoms.positions.size());
  return atoms;
}

}  // namespace potentia::bench
