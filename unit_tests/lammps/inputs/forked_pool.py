"""Prints copper's energy at three lattice constants: one from this process, and then two from a forked worker."""

import multiprocessing
import sys

from lammps import lammps


def energy(spacing):
    with lammps(cmdargs=["-log", "none", "-nonbuf", *sys.argv[1:]]) as run:
        run.commands_list(["units metal", f"lattice fcc {spacing}", "region box block 0 3 0 3 0 3", "create_box 1 box"])
        run.commands_list(["create_atoms 1 box", "pair_style eam", "pair_coeff * * Cu_u3.eam", "run 0"])
        return run.get_thermo("pe")


first = energy(3.6)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(first, *pool.map(energy, [3.5, 3.7]))
