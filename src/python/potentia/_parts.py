"""A list of Atoms in parts, each of which the extension takes as one set of arrays. It needs ASE."""

import itertools
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from ase import Atoms
from numpy.typing import NDArray

from . import _atoms, _native
from ._native import Error
from ._snapshot import Snapshot

ATOMS_PER_PART = 1 << (21 if _native.has_gpu else 18)
_STRUCTURES_PER_PART = 1 << 16
_NO_POSITIONS, _NO_NUMBERS, _NO_FLAGS = np.zeros((0, 3)), np.zeros(0, np.int64), np.zeros((0, 3), bool)


@lru_cache(maxsize=64)
def _may_matter(arrays: tuple[str, ...], keys: tuple[Any, ...]) -> bool:
    """Whether arrays or info with these names can fix atoms, or state a unit or a format. Most do not."""
    states_something = any(word in str(key).lower() for key in keys for word in ("unit", "potentia_"))
    return states_something or any(_native.may_fix_atoms(name) for name in arrays)


def _fixed_coordinates(atoms: Any, relaxes: bool) -> NDArray[np.bool_] | None:
    """Raises for atoms that cannot be taken as they are."""
    positions, numbers = atoms.arrays["positions"], atoms.arrays["numbers"]
    if positions.shape != (*numbers.shape, 3) or positions.dtype.kind not in "fiu" or numbers.dtype.kind not in "iu":
        raise Error(f"the atoms have {positions.dtype} positions {positions.shape} for numbers {numbers.shape}")
    from_arrays: NDArray[np.bool_] = _NO_FLAGS
    if _may_matter(tuple(atoms.arrays) if relaxes else (), tuple(atoms.info)):
        from_arrays = _atoms.contents_of(atoms, ["X"] * len(atoms), None, False, False, False).fixed
    if relaxes and (from_arrays.size or atoms.constraints):
        return _atoms.fixed_coordinates(atoms, from_arrays, False)
    return None


class Part:
    """Some structures as they were when the list gave them.

    Attributes:
        starts: Where each structure's atoms start in the arrays of all, and at last their number.
        refusals: By place, why a structure was not taken. The extension gets an empty one in its place.
    """

    def __init__(self) -> None:
        self.snapshots: list[Snapshot] = []
        self.starts = [0]
        self.refusals: dict[int, str] = {}
        self._fixed: dict[int, NDArray[np.bool_]] = {}

    def add(self, atoms: Any, relaxes: bool) -> None:
        place, count = len(self.snapshots), 0
        try:
            if (fixed := _fixed_coordinates(atoms, relaxes)) is not None:
                self._fixed[place] = fixed
            count = len(atoms)
        except ValueError as error:
            self.refusals[place] = str(error)
        self.snapshots.append(Snapshot(atoms))
        self.starts.append(self.starts[-1] + count)

    def packed(self, potential: _native.Potential, renamed: dict[str, str]) -> _native.StructureList:
        snapshots, starts = self.snapshots, self.starts
        arrays = [one.arrays for place, one in enumerate(snapshots) if place not in self.refusals]
        fixed = np.zeros((starts[-1], 3), bool) if self._fixed else _NO_FLAGS
        for place, flags in self._fixed.items():
            fixed[starts[place] : starts[place + 1]] = flags
        return _native.StructureList(
            potential,
            renamed,
            [last - first for first, last in itertools.pairwise(starts)],
            np.concatenate([_NO_NUMBERS, *(one["numbers"] for one in arrays)], dtype=np.int64),
            np.concatenate([_NO_POSITIONS, *(one["positions"] for one in arrays)], dtype=float),
            np.array([one.cell for one in snapshots], float).reshape(-1, 3, 3),
            np.array([one.pbc for one in snapshots], bool).reshape(-1, 3),
            fixed,
        )


def parts_of(structures: Iterable[Any], relaxes: bool) -> Iterator[Part]:
    """There is at least one, which may be empty."""
    part = Part()
    for place, atoms in enumerate(structures):
        if not isinstance(atoms, Atoms):
            raise TypeError(f"structure {place} must be an ase.Atoms, not {type(atoms).__name__}")
        if part.starts[-1] >= ATOMS_PER_PART or len(part.snapshots) >= _STRUCTURES_PER_PART:
            yield part
            part = Part()
        part.add(atoms, relaxes)
    yield part
