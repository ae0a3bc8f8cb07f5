// The pair styles that Potentia stands in for.
#pragma once

#include <lammps/input_needs.hpp>

#include <pair.h>

namespace potentia::lammps {

/// The pair style, or the sub-styles of a hybrid one, whose names start as one of setup::potential_styles does. They
/// need not be Potentia's.
std::vector<LAMMPS_NS::Pair*> related_styles(LAMMPS* lammps);

/// Those among them that are of one of the plugin's classes.
template <class Style>
std::vector<Style*> own_styles(LAMMPS* lammps) {
  std::vector<Style*> found;
  for (LAMMPS_NS::Pair* style : related_styles(lammps))
    if (auto* own = dynamic_cast<Style*>(style)) found.push_back(own);
  return found;
}

}  // namespace potentia::lammps
