"""The start of a run, from plain arrays."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import host_array, to_host
from ._files import Elements
from ._kinds import warn_caller
from ._native import Error
from ._potential import PotentialOrPaths, version_of


def one_name_each(symbols: Sequence[str]) -> list[str]:
    if isinstance(symbols, str):
        raise TypeError(f"symbols must list a name for each atom, as in ['Cu'] * 32, but it is the string {symbols!r}")
    return list(symbols)


def _fixed_coordinates(fixed: ArrayLike | None, count: int) -> NDArray[np.bool_]:
    if fixed is None:
        return np.zeros((0, 3), bool)
    flags = to_host("fixed", fixed)
    if flags.dtype != bool or flags.shape not in ((count,), (count, 3)):
        raise Error(f"fixed must be True or False for each of the {count} atoms, or for each of their x, y and z")
    return np.broadcast_to(flags if flags.ndim == 2 else flags[:, None], (count, 3)).copy()


class Start:
    """The checked arrays. The native side has the positions and velocities. A run may change types and masses."""

    def __init__(
        self,
        symbols: Sequence[str],
        positions: ArrayLike,
        cell: ArrayLike | None,
        pbc: bool | ArrayLike,
        velocities: ArrayLike | None = None,
        masses: ArrayLike | None = None,
        fixed: ArrayLike | None = None,
        step: int = 0,
        time: float | None = None,
        continuation: str | None = None,
        types: NDArray[np.integer[Any]] | None = None,
    ) -> None:
        """With `types`, the symbols are those of the types, and not of the atoms."""
        names = np.array(list(symbols), str)
        if types is None:
            names, types = np.unique(names, return_inverse=True)
        self.types = types
        self.elements: list[str] = names.tolist()
        if "" in self.elements:
            raise Error("an atom has an empty symbol")
        flags = to_host("pbc", pbc)
        if flags.shape not in ((), (3,)) or flags.dtype.kind not in "biuf":
            raise Error("pbc must be one flag or three")
        if cell is None and flags.ndim > 0 and flags.any():
            warn_caller("pbc has no effect without a cell")
        if not 0 <= operator.index(step) < 2**62:
            raise Error(f"step is {step}, expected 0 to 2^62")
        self.periodic = [cell is not None and bool(flag) for flag in np.broadcast_to(flags, 3)]
        self.masses = np.array([] if masses is None else host_array("masses", masses, "float64", [len(self.types)]))
        self.fixed = _fixed_coordinates(fixed, len(self.types))
        self.native: _native.Structure | None = _native.Structure(
            host_array("cell", np.zeros((3, 3)) if cell is None else cell, "float64", [3, 3]).tolist(),
            self.periodic,
            self.types.astype(np.int32),
            host_array("positions", positions, "float64", [None, 3]),
            host_array("velocities", [] if velocities is None else velocities, "float64", [None, 3]),
            self.masses,
            self.fixed,
            operator.index(step),
            time,
            continuation,
        )

    def choose_potential(
        self, potential: PotentialOrPaths, style: str | None, elements: Elements | None, precision: str
    ) -> _native.ChosenPotential:
        """The elements then have their usual spelling."""
        version = version_of(potential, style, elements)
        names = [version.renamed.get(name, name) for name in self.elements]
        chosen = _native.ChosenPotential(version.native, names, precision)
        self.elements = chosen.elements
        return chosen

    def hand_over(self) -> _native.Structure:
        """Gives up the native copy, which a run needs only to start."""
        structure, self.native = self.native, None
        assert structure is not None
        return structure

    def slice(self, potential: _native.ChosenPotential) -> int:
        """The steps between two looks for Ctrl-C: under a second's worth."""
        atom_steps = (400_000_000 if _native.backend == "Cuda" else 1_000_000) // potential.step_cost
        return max(1, min(atom_steps // (len(self.types) + 1), 1000))
