"""Relaxation of atoms and cell, of one structure or of many at once."""

import operator
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._batches import Progress, run_in_parts
from ._files import Elements
from ._foreign import require_plain_numbers
from ._native import Error
from ._potential import PotentialOrPaths
from ._pressure import Pressure, pressures_of
from ._results import Result

if TYPE_CHECKING:
    from ase import Atoms


@dataclass(frozen=True)
class RelaxResult(Result):
    """If the structure was refused or blew up, the numbers are NaN and `atoms` is the start.

    Attributes:
        atoms: A copy with the new positions and cell, which knows its energy, forces and stress in ASE's units.
        energy: In eV, without pressure times volume.
        fmax: The largest force on an atom, over its free coordinates, in eV/angstrom.
        stress, forces: As in EvaluateResult. Fixed atoms have their forces too.
        error: Why it has not converged, or None.
    """

    atoms: "Atoms"
    converged: bool
    steps: int
    energy: float
    fmax: float
    stress: NDArray[np.float64]
    forces: NDArray[np.float64]
    error: str | None = None


def relax(
    potential: PotentialOrPaths,
    structures: "Atoms | Iterable[Atoms] | None" = None,
    *,
    fmax: float = 1e-5,
    cell: str | None = None,
    pressure: Pressure = 0.0,
    steps: int = 10_000,
    style: str | None = None,
    precision: str = "double",
    skin: float = 1.0,
    elements: Elements | None = None,
    progress: Progress = None,
    atoms: "Atoms | Iterable[Atoms] | None" = None,
) -> Any:
    """Finds the nearest minimum with L-BFGS, on the GPU if the build has one. The structures stay as they are.

    One Atoms gives one RelaxResult, or raises; ConvergenceError if it does not converge. A list, or any other iterable,
    gives a list of them in its order. Each converges on its own. One that does not, or is refused, gets an `error`, and
    one warning counts such structures.

    Args:
        potential, style, precision, elements, progress: As for evaluate.
        structures: Their constraints may fix atoms along x, y and z. Those still follow a free cell.
        fmax: The largest force that may remain, in eV/angstrom; and for a free cell of N atoms, the largest
            stress off the pressure, times the volume over sqrt(N), in eV.
        cell: How the periodic axes may change: "fixed", "iso", "aniso" or "full". The default is "fixed", or "aniso"
            with three pressures.
        pressure: On a free cell, in bar: one number, or one for each axis, where None holds that axis.
        steps: The most that each structure may take.
        atoms: Another name for `structures`.
    """
    if (structures is None) == (atoms is None):
        raise TypeError("relax takes the structures once, after the potential")
    require_plain_numbers(fmax=fmax, skin=skin)
    if not isinstance(cell, str | None):
        raise TypeError(f"cell is {cell!r}, expected a word for how the cell may change, such as 'aniso'")
    if operator.index(steps) < 0:
        raise Error(f"steps is {steps}, expected zero or more")
    pressures = pressures_of(pressure) or None  # zero also suits a fixed cell

    def work(batches: _native.Batches, part: _native.StructureList, tell: Any) -> dict[str, Any]:
        return batches.relax(part, precision, fmax, cell, pressures, skin, min(steps, sys.maxsize), tell)

    given = structures if atoms is None else atoms
    return run_in_parts(potential, style, elements, given, progress, work, RelaxResult, relaxes=True)
