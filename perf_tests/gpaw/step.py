"""Times GPAW's whole TDDFT step with its own CSCG and with Potentia's, in turn, and splits what is left of the step.

usage: [mpiexec -n 2 gpaw] python step.py benzene|water [kick|laser] [--turns 5] [--steps 2] [--device host|gpu]

The ground state is kept in the working folder.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
from ase.build import molecule
from gpaw import GPAW
from gpaw.mpi import world
from gpaw.tddft import TDDFT
from gpaw.tddft.solvers import CSCG

import potentia.gpaw

STEP = 8.0  # attoseconds
PARTS = {"solve": "CSCG", "Poisson": "Poisson", "XC on the grid": "XC 3D grid", "atomic terms": "Atomic"}
PARTS |= {"rest of H": "Hamiltonian", "density": "Density", "right-hand side": "Apply time-dependent operators"}


class Laser:
    """0.05 V/angstrom at 2.7 eV, along x."""

    def strength(self, time: float) -> Any:
        return np.array([1e-3 * np.sin(0.1 * time), 0, 0])


def ground_state(name: str) -> str:
    path = f"{name}.gpw"
    if not Path(path).exists():
        atoms = molecule({"benzene": "C6H6", "water": "H2O"}[name])
        atoms.center(vacuum=5)
        grid: dict[str, Any] = {"h": 0.27, "nbands": 15}
        if name == "water":
            atoms.cell = [20.8] * 3
            atoms.center()
            grid = {"gpts": [104] * 3, "nbands": 4}
        atoms.calc = GPAW(mode="fd", symmetry={"point_group": False}, txt=None, **grid)
        atoms.get_potential_energy()
        atoms.calc.write(path, "all")
    return path


def start(path: str, field: str, solver: Any) -> Any:
    td = TDDFT(path, solver=solver, td_potential=Laser() if field == "laser" else None, txt=None)
    if field == "kick":
        td.absorption_kick([1e-5, 0, 0])
    td.propagate(STEP, 1)
    return td


def clock(td: Any) -> Any:
    """The time now, and in each part. GPAW's timers nest, and a part's time leaves out the parts within it."""
    seconds = dict.fromkeys(PARTS.values(), 0.0)
    for path, total in td.timer.timers.items():
        named = [name for name in path if name in seconds]
        if path[-1] in seconds and "CSCG" not in path[:-1]:
            seconds[named[-1]] += total
            if len(named) > 1:
                seconds[named[-2]] -= total
    return np.array([time.perf_counter(), *seconds.values()])


def time_steps(td: Any, steps: int) -> Any:
    before = clock(td)
    td.propagate(STEP, steps)
    return (clock(td) - before) / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("molecule", choices=["benzene", "water"])
    parser.add_argument("field", choices=["kick", "laser"], nargs="?", default="kick")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()

    path = ground_state(options.molecule)
    runs = [start(path, options.field, solver) for solver in (CSCG(), potentia.gpaw.CSCG(device=options.device))]
    times = np.array([[time_steps(td, options.steps) for td in runs] for _ in range(options.turns)])
    difference = world.max_scalar(np.abs(runs[0].wfs.kpt_u[0].psit_nG - runs[1].wfs.kpt_u[0].psit_nG).max())
    if runs[1].solver.obstacle is not None or not difference < 1e-5:
        raise SystemExit(f"wrong result: psi differs by {difference}; obstacle: {runs[1].solver.obstacle}")
    if world.rank == 0:
        gpaw, own = np.median(times, axis=0)
        step, solve = np.median(times[:, 0, :2] / times[:, 1, :2], axis=0)
        print(f"{options.molecule}, {options.field}, {world.size} ranks, {potentia.backend}, device {options.device}")
        print(f"the step gains {step:.2f}x, and the solve {solve:.1f}x; psi differs by {difference:.0e}")
        print(f"{'ms a step':16} {'GPAW':>8} {'Potentia':>8}")
        rows = [("whole step", gpaw[0], own[0]), *zip(PARTS, gpaw[1:], own[1:], strict=True)]
        for name, *values in [*rows, ("other", 2 * gpaw[0] - gpaw.sum(), 2 * own[0] - own.sum())]:
            print(f"{name:16} {1e3 * values[0]:8.0f} {1e3 * values[1]:8.0f}")


if __name__ == "__main__":
    main()
