// Stands in for MPI's header, which those of LAMMPS include.
//
// The plugin makes no MPI call: all its messages go through LAMMPS's Comm class. So one build of it fits a LAMMPS with
// any MPI, or with none. A communicator is an int in some MPIs and a pointer in others. Either takes up eight bytes in
// the LAMMPS class, since a pointer follows it, so the members that the plugin uses lie in the same places.
#pragma once

using MPI_Comm = void*;
static_assert(sizeof(MPI_Comm) == 8, "the LAMMPS plugin needs a 64-bit system");
