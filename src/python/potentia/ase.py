"""A calculator for the Atomic Simulation Environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator, PropertyNotImplementedError, all_changes
from ase.data import chemical_symbols

from . import _native
from ._arrays import host_array
from ._files import Paths, is_mixed, path_list, read_potential, warn_past_table

__all__ = ["EAM"]

_VOIGT = [0, 1, 2, 5, 4, 3]  # from xx yy zz xy xz yz


class EAM(Calculator):  # type: ignore[misc]
    """Embedded-atom energies, forces and stress with LAMMPS's numbers. It runs on the GPU if the build has one.

    Args:
        potential: A setfl, Finnis-Sinclair or funcfl file, or a list of funcfl files to mix.
        style: "eam", "eam/alloy" or "eam/fs". By default the file's contents tell.
        precision: "double" or "mixed".
        skin: The neighbour list is kept until atoms have closed in by this much, or the cell changes.

    Attributes:
        list_builds: How often the list was built for the present elements.
    """

    implemented_properties = ["energy", "free_energy", "energies", "forces", "stress", "stresses"]

    def __init__(
        self, potential: Paths, style: str | None = None, precision: str = "double", *, skin: float = 0.5, **kwargs: Any
    ) -> None:
        self._paths, self._style, self._mixed, self._skin = path_list(potential), style, is_mixed(precision), skin
        self._potential: _native.Potential | None = read_potential(self._paths, style, [])
        self._eam: _native.Eam | None = None
        self._numbers = self._elements = self._types = np.empty(0, np.int32)
        self._asked: set[str] = set()
        self.list_builds = 0
        super().__init__(**kwargs)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_potential": None, "_eam": None}

    def _prepared_for(self, numbers: Any) -> _native.Eam:
        if self._eam is not None and np.array_equal(numbers, self._numbers):
            return self._eam
        elements, types = np.unique(numbers, return_inverse=True)
        if self._eam is None or not np.array_equal(elements, self._elements):
            names = [chemical_symbols[number] for number in elements]
            if self._potential is None or len(self._paths) > 1:  # the grid of a mixture depends on the files in use
                self._potential = read_potential(self._paths, self._style, names)
            self._eam = _native.Eam(self._potential, names, self._mixed, self._skin)
        self._numbers, self._elements, self._types = numbers.copy(), elements, types.astype(np.int32)
        return self._eam

    def calculate(
        self,
        atoms: Atoms | None = None,
        properties: Sequence[str] = ("energy",),
        system_changes: Sequence[str] = all_changes,
    ) -> None:
        """Finds the energy and forces, and whatever else has been asked for since this calculator was made."""
        super().calculate(atoms, properties, system_changes)
        now: Any = self.atoms
        n, volume = len(now), float(now.cell.volume)
        self.results: dict[str, Any] = {}
        self._asked.update(properties)
        if volume == 0 and {"stress", "stresses"} & set(properties):
            raise PropertyNotImplementedError("the stress needs a cell with a volume")
        with_stress = volume > 0 and "stress" in self._asked
        forces = np.empty((n, 3))
        positions = host_array("positions", now.positions, "float64", [None, 3])
        energies = np.empty(n) if "energies" in self._asked else None
        virials = np.empty((n, 6)) if volume > 0 and "stresses" in self._asked else None
        energy, virial, past_table, self.list_builds = self._prepared_for(now.numbers).compute(
            now.cell.array.tolist(), now.pbc.tolist(), positions, self._types, with_stress, forces, energies, virials
        )
        self.results = {"energy": energy, "free_energy": energy, "forces": forces}
        if energies is not None:
            self.results["energies"] = energies
        if with_stress:
            self.results["stress"] = -np.array(virial)[_VOIGT] / volume
        if virials is not None:
            self.results["stresses"] = -virials[:, _VOIGT] / volume
        if past_table is not None:
            warn_past_table(past_table)
