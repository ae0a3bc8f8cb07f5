#pragma once

#include <string>
#include <vector>

namespace potentia {

struct RadialProjector {
  int l = 0;
  std::vector<double> r_beta;  ///< r beta(r) on the first points of the mesh. It is zero on the rest.
};

/// The non-local part of one species' pseudopotential, in hartree atomic units. It may have no projectors.
struct Pseudopotential {
  std::string element;
  std::vector<double> mesh;
  std::vector<RadialProjector> projectors;
  std::vector<double> d;  ///< [projector][projector]
  std::vector<double> q;  ///< The augmentation charges of an ultrasoft or PAW potential, shaped like d; else empty.
};

}  // namespace potentia
