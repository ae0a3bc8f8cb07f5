// On one rank Potentia takes the periodic images from the box. LAMMPS would still make ghost atoms at every
// reneighbouring, and index them on the host: a third of a step on a GPU. This turns that off until LAMMPS's next
// init(), which sets all of these values anew.
#pragma once

#include <lammps/input_needs.hpp>

#include <atom.h>
#include <comm_kokkos.h>
#include <domain.h>
#include <neighbor.h>
#include <update.h>

namespace potentia::lammps {

/// A swap is one of the messages, to the rank itself here, by which the ghosts are made and moved.
struct Swaps : LAMMPS_NS::CommKokkos {
  static void forget(LAMMPS_NS::CommKokkos& comm) {
    comm.*& Swaps::nswap = comm.*& Swaps::totalsend = 0;
    for (int& swaps_to_each_side : comm.*&Swaps::maxneed) swaps_to_each_side = 0;
    // LAMMPS would copy its index of the ghosts to the device after each reneighbouring, however little of it is in
    // use.
    if ((comm.*&Swaps::k_pbc).extent(0) > 0) comm.*& Swaps::k_pbc = {}, comm.*& Swaps::k_swap2 = {};
  }
};

inline bool can_skip_ghosts(LAMMPS* lammps) {
  return dynamic_cast<LAMMPS_NS::CommKokkos*>(lammps->comm) != nullptr && !may_read_ghosts(lammps);
}

/// Must follow each evaluation of the forces.
inline void skip_ghosts(LAMMPS* lammps) {
  LAMMPS_NS::Atom& atom = *lammps->atom;
  LAMMPS_NS::Domain& domain = *lammps->domain;
  Swaps::forget(*static_cast<LAMMPS_NS::CommKokkos*>(lammps->comm));
  atom.nghost = 0;
  // If the box changes, LAMMPS plans its swaps again at each reneighbouring. It has to be told of the change only to
  // shrink-wrap the box, and to sort the atoms. With no reach, the swaps are then empty. LAMMPS warns of a reach of 0.
  const bool changes = domain.box_change_size + domain.box_change_shape + domain.box_change_domain > 0;
  const bool is_shrink_wrapped = domain.nonperiodic == 2;
  const bool may_sort = atom.sortfreq > 0 && lammps->update->ntimestep + 1 >= atom.nextsort;
  domain.box_change = changes && (is_shrink_wrapped || may_sort);
  lammps->neighbor->cutneighmax = 1e-10;
}

}  // namespace potentia::lammps
