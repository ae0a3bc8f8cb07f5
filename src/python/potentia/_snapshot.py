"""Atoms as they were at some time. ASE's own copy and comparison take longer than the forces on a small cell."""

import copy
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import all_changes

_IMMUTABLE = (str, int, float, bool, type(None))
_WATCHED_ARRAYS = [name for name in all_changes if name not in ("cell", "pbc")]


def _differ(old: Any, new: Any, tolerance: float) -> bool:
    if old is None or new is None:
        return old is not new
    if old.shape != new.shape:
        return True
    if old.dtype == new.dtype and old.tobytes() == new.tobytes():
        return False
    return not np.abs(np.subtract(old, new, dtype=float)).max(initial=0) <= tolerance


class Snapshot:
    """Holds all that Atoms.copy keeps, and makes that copy on demand."""

    __slots__ = ("_celldisp", "_constraints", "_copy", "arrays", "cell", "info", "pbc")

    def __init__(self, atoms: Any) -> None:
        self._copy = None
        if type(atoms) is not Atoms:  # a subclass may hold more
            atoms = self._copy = atoms.copy()
        self.arrays = {name: values.copy() for name, values in atoms.arrays.items()}
        self.cell, self.pbc, self._celldisp = atoms.cell.array.copy(), atoms.pbc.copy(), atoms.get_celldisp()
        self._constraints = copy.deepcopy(atoms.constraints) if atoms.constraints else []
        self.info = dict(atoms.info)
        for key, value in self.info.items():
            if type(value) not in _IMMUTABLE:
                self.info[key] = copy.deepcopy(value)

    def atoms(self) -> Any:
        """It takes over the snapshot's arrays, so call it once."""
        if self._copy is not None:
            return self._copy
        atoms = Atoms(cell=self.cell, pbc=self.pbc, info=self.info, celldisp=self._celldisp)
        atoms.arrays, atoms.constraints = self.arrays, self._constraints
        return atoms

    def changes(self, atoms: Any, tolerance: float) -> list[str]:
        """What ASE's compare_atoms would find."""
        arrays = atoms.arrays
        found = [name for name in _WATCHED_ARRAYS if _differ(self.arrays.get(name), arrays.get(name), tolerance)]
        if _differ(self.cell, atoms.cell.array, tolerance):
            found.append("cell")
        if _differ(self.pbc, atoms.pbc, tolerance):
            found.append("pbc")
        return found
