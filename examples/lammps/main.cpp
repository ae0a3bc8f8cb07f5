// LAMMPS with one more pair style. It takes LAMMPS's own arguments.
#include <force.h>
#include <input.h>
#include <lammps.h>

#include "pair_eam_potentia.hpp"

int main(int argc, char** argv) {
  using namespace LAMMPS_NS;
  MPI_Init(&argc, &argv);
  {
    LAMMPS lammps(argc, argv, MPI_COMM_WORLD);
    (*lammps.force->pair_map)["eam/potentia"] = [](LAMMPS* host) -> Pair* { return new PairEamPotentia(host); };
    lammps.input->file();
  }
  MPI_Finalize();
}
