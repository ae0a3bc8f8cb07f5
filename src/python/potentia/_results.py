"""What evaluate and relax return. A result makes its Atoms when it is first asked for it, since that is slow."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ._parts import Part


class Result:
    """The base of a dataclass that has the field `atoms`."""

    def __getattr__(self, name: str) -> Any:
        own = vars(self)
        if name != "atoms" or "_recipe" not in own:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return own.setdefault("atoms", _atoms_of(*own["_recipe"]))

    def __getstate__(self) -> dict[str, Any]:
        return {"atoms": self.atoms, **{name: value for name, value in vars(self).items() if name != "_recipe"}}


def _atoms_of(snapshot: Any, found: dict[str, Any] | None, place: int, rows: slice) -> Any:
    from . import _atoms

    atoms = snapshot.atoms()
    if found is not None:
        if "cells" in found:
            atoms.positions[:] = found["positions"][rows]
            atoms.cell[:] = found["cells"][3 * place : 3 * place + 3]
        _atoms.attach_values(atoms, found["energy"][place], found["virial"][place], found["forces"][rows])
        if "energies" in found:
            _atoms.attach_per_atom(atoms, found["energies"][rows], found["stresses"][rows])
    return atoms


def results_of(part: "Part", found: dict[str, Any], kind: type[Result], relaxes: bool) -> list[Any]:
    """`found` is what the extension has made of the part."""
    errors, starts, energies = {**found["errors"], **part.refusals}, part.starts, found["energy"]
    # Copies, since a caller may write to them before asking for the Atoms.
    per_atom = {name: found[name].copy() for name in ("forces", "energies", "stresses") if name in found}
    results = []
    for place, (snapshot, energy, stress) in enumerate(zip(part.snapshots, energies, found["stress"], strict=True)):
        rows = slice(starts[place], starts[place + 1])
        result = object.__new__(kind)
        own = vars(result)
        own.update(energy=energy, stress=stress, error=errors.get(place))
        for name, values in per_atom.items():
            own[name] = values[rows]
        if relaxes:
            own.update(converged=place not in errors, steps=found["steps"][place], fmax=found["fmax"][place])
        if place in part.refusals:
            _blank(own, len(snapshot.arrays["numbers"]))
        own["_recipe"] = snapshot, None if math.isnan(own["energy"]) else found, place, rows
        results.append(result)
    return results


def _blank(own: dict[str, Any], atoms: int) -> None:
    """Puts NaN in place of the numbers of an empty structure."""
    for name in own.keys() & {"energy", "fmax"}:
        own[name] = math.nan
    for name in own.keys() & {"forces", "energies", "stresses"}:
        own[name] = np.full((atoms, *own[name].shape[1:]), math.nan)
    own["stress"] = np.full(6, math.nan)
