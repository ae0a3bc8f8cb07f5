// fix sgcmc reads the tables and densities inside LAMMPS's EAM class. It is lent the original for that, while Potentia
// does the steps and keeps the original's densities up to date.
#pragma once

#include <pair.h>

namespace potentia::lammps {

/// For init_style(). The fix will find the original in place of the pair style when it is initialised.
void lend_to_sgcmc(LAMMPS_NS::LAMMPS* lammps, LAMMPS_NS::Pair& original);

/// The original's array of densities, with room for all atoms. All ranks must call this together.
double* densities_of(LAMMPS_NS::LAMMPS* lammps, LAMMPS_NS::Pair& original);

}  // namespace potentia::lammps
