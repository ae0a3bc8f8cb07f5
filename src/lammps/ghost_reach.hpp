// LAMMPS makes ghost atoms out to the pair cutoff and the skin. A potential may reach further than its cutoff, which
// must stay as it is for everything else in the input.
#pragma once

#include <lammps.h>

namespace potentia::lammps {

/// For init_style(). From now on, the ghosts reach as far as PairPlan::ghost_reach() of any style asks.
void widen_ghosts(LAMMPS_NS::LAMMPS* lammps);

}  // namespace potentia::lammps
