# The crystal for MEAM, in three types unless an input sets that. LAMMPS's own style is slow, so the runs are short.
# It also needs a thick skin, since it finds the atoms that screen from beyond the cutoff only there.
variable types index 3
variable spacing index 3.7
variable steps index 12
variable files index "library.meam AlS SiS MgS CuS FeS AlSiMgCuFe.meam"
include crystal.inc
neighbor 1 bin
neigh_modify every 5 check no
