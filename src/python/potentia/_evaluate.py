"""Energies, forces and stresses, of one structure or of many at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._batches import Progress, run_in_parts
from ._files import Elements
from ._potential import PotentialOrPaths
from ._results import Result

if TYPE_CHECKING:
    from ase import Atoms


@dataclass(frozen=True)
class EvaluateResult(Result):
    """The numbers are NaN if the structure was refused.

    Attributes:
        atoms: A copy, which knows its energy, forces and stress in ASE's units.
        energy: In eV.
        forces: From the potential, in eV/angstrom. Constraints do not change them.
        stress: In bar: xx yy zz xy xz yz, positive under tension. It is NaN if the cell has no volume.
        error: Why the structure was refused, or None.
        energies, stresses: With per_atom, each atom's share of the energy and of the stress.
    """

    atoms: "Atoms"
    energy: float
    forces: NDArray[np.float64]
    stress: NDArray[np.float64]
    error: str | None = None
    energies: NDArray[np.float64] | None = None
    stresses: NDArray[np.float64] | None = None


def evaluate(
    potential: PotentialOrPaths,
    structures: "Atoms | Iterable[Atoms]",
    *,
    per_atom: bool = False,
    style: str | None = None,
    precision: str = "double",
    elements: Elements | None = None,
    progress: Progress = None,
) -> Any:
    """The energy, forces and stress, on the GPU if the build has one. The structures stay as they are.

    One Atoms gives one EvaluateResult, or raises. A list, or any other iterable, gives a list of them in its order.
    A structure of a list that is refused gets NaN and an `error`, and one warning counts such structures.

    Args:
        potential, style, precision, elements: As for potentia.ase.EAM. A Potential saves reading the files each time.
        per_atom: Also gives each atom's energy and stress.
        progress: Whether a line on standard error tells how far a list is. By default it does on a terminal.
            A function is called with the number of structures that are done; an exception from it ends the call.
    """

    def work(batches: _native.Batches, part: _native.StructureList, tell: Any) -> dict[str, Any]:
        return batches.evaluate(part, precision, bool(per_atom), tell)

    return run_in_parts(potential, style, elements, structures, progress, work, EvaluateResult, relaxes=False)
