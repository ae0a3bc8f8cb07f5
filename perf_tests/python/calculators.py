"""Times a force call after a small move through ASE, for Potentia and for those of its peers that are installed.

usage: calculators.py CuNi.eam.alloy [CELLS...]
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from ase.build import bulk

from potentia.ase import EAM

path = sys.argv[1]


def from_ase() -> Any:
    from ase.calculators.eam import EAM as Peer

    return Peer(potential=path, form="alloy")


def from_matscipy() -> Any:
    from matscipy.calculators.eam import EAM as Peer

    return Peer(path)


def from_lammps() -> Any:
    from ase.calculators.lammpslib import LAMMPSlib

    return LAMMPSlib(lmpcmds=["pair_style eam/alloy", f"pair_coeff * * {path} Cu"], keep_alive=True)


CALCULATORS: dict[str, Callable[[], Any]] = {
    "Potentia": lambda: EAM(path),
    "Potentia, mixed": lambda: EAM(path, precision="mixed"),
    "ASE": from_ase,
    "matscipy": from_matscipy,
    "LAMMPS": from_lammps,
}

for cells in map(int, sys.argv[2:] or ["5", "20"]):
    for name, make in CALCULATORS.items():
        atoms = bulk("Cu", a=3.615, cubic=True).repeat(cells)
        atoms.rattle(0.05, seed=1)
        times: list[float] = []
        try:
            atoms.calc = make()
            atoms.get_forces()
        except ImportError as error:
            print(f"{name}: {error}")
            continue
        while len(times) < 21 and sum(times) < 10:
            atoms.rattle(0.001, seed=len(times))
            start = time.perf_counter()
            forces = atoms.get_forces()
            times.append(time.perf_counter() - start)
        apart = np.abs(forces - EAM(path).get_forces(atoms)).max()
        print(f"{len(atoms):7} atoms  {name:16} {1e3 * statistics.median(times):10.2f} ms  forces within {apart:.0e}")
