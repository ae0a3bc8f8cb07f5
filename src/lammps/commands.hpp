// What the plugin does ahead of some of LAMMPS's commands, which themselves stay as they are.
#pragma once

#include <lammps.h>

namespace potentia::lammps {

/// A run says so if `-sf potentia` has no effect on it, and `balance` gets LAMMPS's neighbour list if it weighs by it.
void watch_commands(LAMMPS_NS::LAMMPS* lammps);

}  // namespace potentia::lammps
