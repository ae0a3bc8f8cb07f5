"""A calculator for the Atomic Simulation Environment."""

import copy
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator, PropertyNotImplementedError, all_changes
from ase.data import chemical_symbols

from . import _native
from ._arrays import host_array
from ._atoms import VOIGT, check_elements
from ._files import Elements, are_regular_files, listed_names, path_list, plain_elements
from ._foreign import require_plain_numbers
from ._native import Error
from ._potential import Potential, PotentialOrPaths, stored_parameters, version_of
from ._potential_version import Version
from ._snapshot import Snapshot

__all__ = ["EAM", "MEAM"]

_COMMON_KEYWORDS = ("restart", "ignore_bad_restart_file", "label", "atoms", "directory")


def _checked(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters as plain values, which ASE can store in a trajectory or a database. A Potential stays one."""
    known = ["potential", *EAM.default_parameters]
    for key in parameters:
        if key not in known:
            raise TypeError(f"EAM has no parameter {key!r}; it has {', '.join(known)}")
    potential, skin, elements = parameters["potential"], parameters["skin"], parameters["elements"]
    _native.check_precision(parameters["precision"])
    require_plain_numbers(skin=skin)
    if not (math.isfinite(skin) and skin >= 0):
        raise Error(f"skin is {skin}, expected zero or more")
    check_elements(elements)
    if isinstance(potential, Mapping):
        raise Error("potential only describes a Potential that no files hold; give the Potential, which can be pickled")
    if not isinstance(potential, Potential):
        paths = path_list(potential)
        potential = paths[0] if isinstance(potential, str | os.PathLike) else paths
    return {**parameters, "potential": potential, "skin": float(skin), "elements": plain_elements(elements)}


def _source(parameters: Mapping[str, Any]) -> tuple[PotentialOrPaths, str | None, list[str]]:
    """All that reading the files depends on."""
    return parameters["potential"], parameters["style"], listed_names(parameters["elements"])


def _volume(cell: list[list[float]]) -> float:
    """Far quicker than NumPy's determinant."""
    (a, b, c), (d, e, f), (g, h, i) = cell
    return abs(a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g))


class EAM(Calculator):  # type: ignore[misc]
    """EAM, ADP and MEAM energies, forces and stress with LAMMPS's numbers. It runs on the GPU if the build has one.

    Args:
        potential: A setfl, Finnis-Sinclair, ADP or funcfl file, or a list of funcfl files to mix. For MEAM, the
            library and the parameter file in a list, or the library alone. Or a potentia.Potential, whose
            changes the calculator follows.
        style: "eam", "eam/alloy", "eam/fs", "adp", "meam" or "meam/c". By default the file's contents tell.
        precision: "double" or "mixed".
        skin: The neighbour list is kept until atoms have closed in by this much; the cell's strain counts.
        elements: For EAM, the potential's name for a chemical symbol, where the two differ, as in {"Fe": "Fe1"}.
            MEAM needs the list between the two files in LAMMPS's pair_coeff, in its order, as in ["Co", "Ni", "Cr"].
            An item such as "Fe=Fe1" gives a symbol and the library's name for it.

    `set` changes any of these, and `todict` gives them. Other keywords are those of every ASE calculator.

    Attributes:
        list_builds: How often the list was built for the present elements.
    """

    implemented_properties = ["energy", "free_energy", "energies", "forces", "stress", "stresses"]
    default_parameters = {"style": None, "precision": "double", "skin": 0.5, "elements": None}

    def __init__(
        self,
        potential: PotentialOrPaths,
        style: str | None = None,
        precision: str = "double",
        *,
        skin: float = 0.5,
        elements: Elements | None = None,
        **kwargs: Any,
    ) -> None:
        self._in_use: dict[str, Any] = {}  # the parameters that the two objects below were made with
        self._potential: Version | None = None
        self._forces: _native.Forces | None = None
        self._numbers = self._elements = self._types = np.empty(0, np.int32)
        self._asked: set[str] = set()
        self._last: Any = None  # the atoms of the last calculation: an Atoms, or a Snapshot until they are asked for
        self._results: dict[str, Any] = {}
        self.list_builds = 0
        common = {key: kwargs.pop(key) for key in _COMMON_KEYWORDS if key in kwargs}
        atoms = common.pop("atoms", None)
        super().__init__(**common)
        self.set(potential=potential, style=style, precision=precision, skin=skin, elements=elements, **kwargs)
        if atoms is not None:
            atoms.calc = self

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "potential" or name in EAM.default_parameters:
            raise AttributeError(f"{name} is a parameter; change it with set({name}=...)")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        kept = {"atoms": self.atoms, "results": self.results, "_in_use": {}, "_potential": None, "_forces": None}
        return {**{name: value for name, value in vars(self).items() if name not in ("_last", "_results")}, **kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            object.__setattr__(self, name, value)
        if isinstance(self.parameters["potential"], Potential):
            self._use(self.parameters)

    @property
    def atoms(self) -> Any:
        """A copy of the atoms of the last calculation, or None."""
        if isinstance(self._last, Snapshot):
            self._last = self._last.atoms()
        return self._last

    @atoms.setter
    def atoms(self, atoms: Any) -> None:
        self._last = atoms

    @property
    def results(self) -> dict[str, Any]:
        """Of the last calculation. They are gone once the Potential has been changed."""
        potential = self._in_use.get("potential")
        if isinstance(potential, Potential) and potential._version is not self._potential:
            self._potential, self._forces, self._results = potential._version, None, {}
        return self._results

    @results.setter
    def results(self, results: dict[str, Any]) -> None:
        self._results = results

    def check_state(self, atoms: Atoms, tol: float = 1e-15) -> list[str]:
        if not isinstance(self._last, Snapshot):
            return list(super().check_state(atoms, tol))
        return [name for name in self._last.changes(atoms, tol) if name not in self.ignored_changes]

    def todict(self, skip_default: bool = True) -> dict[str, Any]:
        """A Potential stands there as its files. If it differs from any files, it is only described."""
        stored: dict[str, Any] = super().todict(skip_default)
        if isinstance(stored["potential"], Potential):
            stored.update(copy.deepcopy(stored_parameters(stored["potential"], self.parameters["elements"])))
        return stored

    def set(self, **kwargs: Any) -> dict[str, Any]:
        """Changes parameters, and returns those that changed. After an error all are as they were.

        A `potential` is read again even if its name is the same, since a fit may have rewritten the file.
        """
        if not kwargs:
            return {}
        wanted = _checked({**self.parameters, **kwargs})
        changed = {key: value for key, value in wanted.items() if value != self.parameters.get(key)}
        names_files = "potential" in kwargs and not isinstance(wanted["potential"], Potential)
        reads_again = names_files and are_regular_files(wanted["potential"])
        self._use(wanted, reads_again)
        self.parameters.update(wanted)
        if changed or reads_again:
            self.reset()
        return changed

    def _use(self, parameters: Mapping[str, Any], reads_again: bool = False) -> Version:
        """Reads the files only if it must, since a pipe can be read only once."""
        has_changed = parameters != self._in_use
        if self._potential is None or reads_again or (has_changed and _source(parameters) != _source(self._in_use)):
            self._potential, self._forces = version_of(*_source(parameters)), None
        if has_changed:
            self._forces = None
            self._in_use = {k: v if isinstance(v, Potential) else copy.deepcopy(v) for k, v in parameters.items()}
        return self._potential

    def _prepared_for(self, numbers: Any) -> _native.Forces:
        potential = self._use(self.parameters)
        is_alike = numbers.dtype == self._numbers.dtype and numbers.tobytes() == self._numbers.tobytes()
        if self._forces is not None and is_alike:
            return self._forces
        elements, types = np.unique(numbers, return_inverse=True)
        if self._forces is None or not np.array_equal(elements, self._elements):
            renamed = potential.names(self.parameters["elements"])
            names = [renamed.get(chemical_symbols[number], chemical_symbols[number]) for number in elements]
            chosen = _native.ChosenPotential(potential.native, names, self.parameters["precision"])
            self._forces = _native.Forces(chosen, self.parameters["skin"])
        self._numbers, self._elements, self._types = numbers.copy(), elements, types.astype(np.int32)
        return self._forces

    def calculate(
        self,
        atoms: Atoms | None = None,
        properties: Sequence[str] = ("energy",),
        system_changes: Sequence[str] = all_changes,
    ) -> None:
        """Finds the energy and forces, and whatever else has been asked for since this calculator was made."""
        if self.directory != ".":
            super().calculate(None, properties, system_changes)  # which makes the directory
        now: Any = self.atoms if atoms is None else atoms
        if atoms is not None:
            self.atoms = Snapshot(atoms)
        self.results = {}
        results, asked = self.results, self._asked  # reading them takes up a changed Potential
        asked.update(properties)
        cell = now.cell.array.tolist()
        volume = _volume(cell) if "stress" in asked or "stresses" in asked else 0
        if volume == 0 and ("stress" in properties or "stresses" in properties):
            raise PropertyNotImplementedError("the stress needs a cell with a volume")
        positions = now.positions
        n = len(positions)
        if not (type(positions) is np.ndarray and positions.dtype == float and positions.shape == (n, 3)):
            positions = host_array("positions", positions, "float64", [None, 3])
        with_stress = volume > 0 and "stress" in asked
        forces = np.empty((n, 3))
        energies = np.empty(n) if "energies" in asked else None
        virials = np.empty((n, 6)) if volume > 0 and "stresses" in asked else None
        energy, virial, past_table, builds = self._prepared_for(now.numbers).compute(
            cell,
            now.pbc.tolist(),
            np.ascontiguousarray(positions),
            self._types,
            with_stress,
            forces,
            energies,
            virials,
        )
        self.list_builds = builds
        results.update(energy=energy, free_energy=energy, forces=forces)
        if energies is not None:
            results["energies"] = energies
        if with_stress:
            results["stress"] = np.array([-virial[k] / volume for k in VOIGT])
        if virials is not None:
            results["stresses"] = -virials[:, VOIGT] / volume
        if past_table is not None:
            _native.warn_past_table(past_table)


class MEAM(EAM):
    """The same calculator under MEAM's name, as in MEAM(["library.meam", "NiCr.meam"], elements=["Ni", "Cr"])."""
