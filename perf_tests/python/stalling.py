"""Counts the force calls until a relaxation ends, with a potential whose force jumps at its cutoff, beside LAMMPS's cg.

usage: stalling.py CuNi.eam.alloy [LMP]
"""

import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from ase import Atom
from ase.build import bulk

import potentia

path = Path(sys.argv[1]).resolve()
program = sys.argv[2] if sys.argv[2:] else "lmp"
potential = potentia.Potential.read(path)


def interstitial(cubes: int, place: tuple[float, float, float]) -> Any:
    return bulk("Ni", a=3.52, cubic=True).repeat(cubes) + Atom("Ni", place)


def liquid(seed: int) -> Any:
    atoms = bulk("Ni", a=3.75, cubic=True).repeat(4)
    atoms.symbols[np.random.default_rng(seed).random(len(atoms)) < 0.5] = "Cu"
    run = potentia.Dynamics.from_atoms(potential, atoms, dt=0.003, langevin=3000, seed=seed)
    run.advance(1500)
    atoms.positions = run.positions
    return atoms


def minimize_in_lammps(atoms: Any) -> tuple[int, int, float]:
    """The iterations, the force calls and the energy."""
    script = f"""units metal
        read_data cell.data
        pair_style eam/alloy
        pair_coeff * * "{path}" Cu Ni
        min_modify norm max
        minimize 0 1e-5 10000 100000
        print "reached $(pe:%.12f)"
    """
    with tempfile.TemporaryDirectory() as folder:
        atoms.write(Path(folder) / "cell.data", format="lammps-data", specorder=["Cu", "Ni"])
        output = subprocess.check_output([program, "-log", "none"], input=script, cwd=folder, text=True)
    iterations, calls = re.findall(r"force evaluations = (\d+) (\d+)", output)[0]
    return int(iterations), int(calls), float(re.findall(r"reached (-\S+)", output)[0])


cases = {
    f"{name} interstitial, {4 * cubes**3 + 1} atoms": interstitial(cubes, place)
    for name, place in (("octahedral", (1.76, 0, 0)), ("off-site", (0.9, 0.8, 0.1)))
    for cubes in (3, 4, 5)
}
cases |= {f"glass {seed}, 256 atoms": liquid(seed) for seed in range(1, 7)}
with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    results = potentia.relax(potential, cases.values())
for (name, atoms), result in zip(cases.items(), results, strict=True):
    assert result.converged or "stalled" in result.error
    iterations, calls, energy = minimize_in_lammps(atoms)
    print(
        f"{name:36} {'converged' if result.converged else 'stalled':9} after {result.steps:4} force calls; "
        f"LAMMPS {calls:5} in {iterations:5} iterations; energy {result.energy - energy:+.1e} eV from LAMMPS's"
    )
