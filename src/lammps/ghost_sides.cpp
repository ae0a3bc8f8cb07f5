#include <lammps/ghost_sides.hpp>

#include <atom.h>
#include <comm.h>
#include <domain.h>
#include <lammps.h>

#include <algorithm>
#include <cmath>

namespace potentia::lammps {

void GhostSides::begin(const LAMMPS_NS::LAMMPS& lammps) {
  const LAMMPS_NS::Domain& box = *lammps.domain;
  constexpr double steps = 1 << 20;  // on so coarse a grid, adding a whole number is exact
  for (int c = 0; c < 3; ++c) {
    const double middle = box.triclinic != 0 ? (box.sublo_lamda[c] + box.subhi_lamda[c]) / 2
                                             : ((box.sublo[c] + box.subhi[c]) / 2 - box.boxlo[c]) / box.prd[c];
    own_[2 - c] = std::round(middle * steps) / steps;
  }
  own_[3] = lammps.comm->me;
  owned_ = lammps.atom->nlocal;
  places_.resize(lammps.atom->nghost);
}

void GhostSides::pack(int count, const int* atoms, double* buffer, const int* shift) const {
  for (int i = 0; i < count; ++i) {
    Place place = atoms[i] < owned_ ? own_ : places_[atoms[i] - owned_];
    for (int c = 0; c < 3 && shift != nullptr; ++c) place[2 - c] += shift[c];
    buffer = std::copy(place.begin(), place.end(), buffer);
  }
}

void GhostSides::unpack(int count, int first, const double* buffer) {
  for (int i = 0; i < count; ++i, buffer += width) std::copy_n(buffer, width, places_[first - owned_ + i].begin());
}

}  // namespace potentia::lammps
