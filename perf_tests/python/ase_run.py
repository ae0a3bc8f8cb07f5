"""Times whole runs of ASE's own MD and optimiser, with Potentia's calculator and with LAMMPS's, in CPU time.

usage: OMP_NUM_THREADS=1 ase_run.py CuNi.eam.alloy
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from ase import units
from ase.build import bulk
from ase.calculators.lammpslib import LAMMPSlib
from ase.md.verlet import VelocityVerlet
from ase.optimize import FIRE

from potentia.ase import EAM

path = sys.argv[1]
RUNS: dict[str, Callable[[Any], Any]] = {
    "MD, 100 steps": lambda atoms: VelocityVerlet(atoms, 5 * units.fs).run(100),
    "FIRE to 1e-3": lambda atoms: FIRE(atoms, logfile=None).run(fmax=1e-3),
}


def lammps() -> Any:
    return LAMMPSlib(lmpcmds=["pair_style eam/alloy", f"pair_coeff * * {path} Cu"], keep_alive=True)


def timed(run: Callable[[Any], Any], calculator: Callable[[], Any]) -> tuple[float, float]:
    """The seconds from making the calculator to the end of the run, and the last energy."""
    atoms = bulk("Cu", a=3.615, cubic=True).repeat(5)
    atoms.rattle(0.1, seed=1)
    start = time.process_time()
    atoms.calc = calculator()
    run(atoms)
    return time.process_time() - start, atoms.get_potential_energy()


for name, run in RUNS.items():
    turns = [(timed(run, lambda: EAM(path)), timed(run, lammps)) for _ in range(5)]
    for (_, energy), (_, expected) in turns:
        np.testing.assert_allclose(energy, expected, rtol=1e-9)
    own, peer = (statistics.median(seconds for seconds, _ in side) for side in zip(*turns, strict=True))
    print(f"{name:14} Potentia {own:.3f} s, LAMMPS {peer:.3f} s, speed-up {peer / own:.1f}")
