"""Atoms as they were at some time. ASE's own copy and comparison take longer than the forces on a small cell."""

import copy
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import all_changes
from ase.constraints import FixAtoms, FixCartesian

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


def _copy_of_dict(items: dict[Any, Any]) -> dict[Any, Any]:
    """A deep copy, which is quick for plain values and for arrays of numbers."""
    copied = dict(items)
    for key, value in items.items():
        if type(value) is np.ndarray and not value.dtype.hasobject:
            copied[key] = value.copy()
        elif type(value) not in _IMMUTABLE:
            copied[key] = copy.deepcopy(value)
    return copied


def _copy_of_constraint(constraint: Any) -> Any:
    if type(constraint) not in (FixAtoms, FixCartesian):
        return copy.deepcopy(constraint)
    twin = object.__new__(type(constraint))
    vars(twin).update(_copy_of_dict(vars(constraint)))
    return twin


class Snapshot:
    """Holds all that Atoms.copy keeps, and makes that copy on demand."""

    __slots__ = ("_celldisp", "_constraints", "_copy", "arrays", "cell", "info", "pbc")

    def __init__(self, atoms: Any) -> None:
        self._copy = None
        if type(atoms) is not Atoms:  # a subclass may hold more
            atoms = self._copy = atoms.copy()
        self.arrays = {name: values.copy() for name, values in atoms.arrays.items()}
        self.cell, self.pbc, self._celldisp = atoms.cell.array.copy(), atoms.pbc.copy(), atoms.get_celldisp()
        self._constraints = [_copy_of_constraint(one) for one in atoms.constraints] if atoms.constraints else []
        self.info = _copy_of_dict(atoms.info) if atoms.info else {}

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
