"""Relaxation of atoms and cell."""

import operator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._files import Elements, Paths
from ._foreign import require_plain_numbers
from ._native import ConvergenceError, Error
from ._structure import Start

if TYPE_CHECKING:
    from ase import Atoms


@dataclass(frozen=True)
class RelaxResult:
    """
    Attributes:
        atoms: A copy with the new positions and cell, which knows its energy, forces and stress.
        energy: In eV, without pressure times volume.
        fmax: The largest force on an atom, over its free coordinates, in eV/angstrom.
        stress: As in Thermo, in bar.
    """

    atoms: "Atoms"
    converged: bool
    steps: int
    energy: float
    fmax: float
    stress: NDArray[np.float64]


def relax(
    potential: Paths,
    atoms: "Atoms",
    *,
    fmax: float = 1e-5,
    cell: str = "fixed",
    pressure: float = 0.0,
    steps: int = 10_000,
    style: str | None = None,
    precision: str = "double",
    skin: float = 1.0,
    elements: Elements | None = None,
) -> RelaxResult:
    """Finds the nearest minimum with L-BFGS, on the GPU if the build has one. `atoms` stays as it is.

    Args:
        potential, style, precision, elements: As for potentia.ase.EAM.
        atoms: Its constraints may fix atoms along x, y and z. Those still follow a free cell.
        fmax: The largest force that may remain, in eV/angstrom; and for a free cell of N atoms, the largest
            stress off the pressure, times the volume over sqrt(N), in eV.
        cell: How the periodic axes may change: "fixed", "iso", "aniso" or "full".
        pressure: On a free cell, in bar.
        steps: Past so many it raises ConvergenceError.
    """
    from . import _atoms

    require_plain_numbers(fmax=fmax, pressure=pressure, skin=skin)
    if operator.index(steps) < 0:
        raise Error(f"steps is {steps}, expected zero or more")
    names = _atoms.names_of(atoms, elements)
    contents = _atoms.contents_of(atoms, names, None, takes_velocities=False, takes_masses=False, takes_clock=False)
    fixed = _atoms.fixed_coordinates(atoms, contents, False)
    start = Start(names, atoms.positions, atoms.cell.array, atoms.pbc, fixed=fixed)
    chosen = start.choose_potential(potential, style, elements, precision)
    run = _native.Relaxation(chosen, start.hand_over(), fmax, cell, pressure, skin)
    done = 0
    while True:
        report = run.advance(min(steps - done, start.slice(chosen)))
        converged, stalled, done, energy, force, stress, shortfall, past_table = report
        if converged or stalled or done == steps:
            break
    if past_table is not None:
        _native.warn_past_table(past_table)
    positions, _, vectors, *_ = run.state()
    relaxed = _atoms.moved_copy(atoms, positions, vectors)
    _atoms.attach_results(relaxed, run)
    result = RelaxResult(relaxed, converged, done, energy, force, np.array(stress))
    if not converged:
        error = ConvergenceError(shortfall)
        error.result = result
        raise error
    return result
