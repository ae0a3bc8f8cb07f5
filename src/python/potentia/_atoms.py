"""To and from ASE's Atoms. Only those who use ASE import this module."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from ase import Atoms, units
from ase.calculators.singlepoint import SinglePointCalculator
from ase.constraints import FixAtoms, FixCartesian, FixCom, FixedLine, FixedPlane, FixScaled
from ase.data import atomic_masses, chemical_symbols
from numpy.typing import NDArray

from . import _native
from ._files import Elements, new_names
from ._native import Error
from ._structure import Start

VOIGT = [0, 1, 2, 5, 4, 3]  # from xx yy zz xy xz yz
PICOSECOND = 1000 * units.fs
_RESULT_KEYS = ("energy", "free_energy", "potential_energy", "stress", "virial", "potentia_error")
_RESULT_ARRAYS = ("forces", "energies", "stresses", "virials")
_PER_ATOM_CONSTRAINTS = (FixAtoms, FixCartesian, FixScaled, FixedPlane, FixedLine)


def check_elements(elements: Elements | None) -> None:
    for symbol, name in new_names(elements).items():
        if symbol not in chemical_symbols or not (isinstance(name, str) and name):
            raise Error(f"elements maps {symbol!r} to {name!r}, expected a chemical symbol and a name")


def names_of(atoms: Any, elements: Elements | None) -> list[str]:
    """Each atom's name in the potential."""
    if not isinstance(atoms, Atoms):
        raise TypeError(f"atoms must be an ase.Atoms, not {type(atoms).__name__}")
    check_elements(elements)
    renamed = new_names(elements)
    return [renamed.get(symbol, symbol) for symbol in atoms.get_chemical_symbols()]


@dataclass(frozen=True)
class Contents:
    """What the atoms' arrays and info say, beside ASE's constraints. An array is empty if they do not give it."""

    velocities: NDArray[np.float64]
    masses: NDArray[np.float64]
    fixed: NDArray[np.bool_]
    step: int
    time: float | None
    continuation: str | None
    velocity_arrays: list[str]
    outdated_keys: list[str]


def contents_of(
    atoms: Any,
    names: list[str],
    velocity_unit: str | None,
    takes_velocities: bool,
    takes_masses: bool,
    takes_clock: bool,
) -> Contents:
    """A flag is False if an argument takes the place of what the atoms say."""
    elements, types = np.unique(np.array(names, str), return_inverse=True)
    arrays = {
        name: np.ascontiguousarray(values if values.ndim == 2 else values[:, None], float)
        for name, values in atoms.arrays.items()
        if name != "positions" and values.ndim <= 2 and values.dtype.kind in "biuf" and _native.is_known_column(name)
    }
    info = {
        key: ascii(str(value))[1:-1] if np.isscalar(value) else "-"
        for key, value in atoms.info.items()
        if isinstance(key, str) and key.isascii() and value is not None
    }
    standard = atomic_masses[atoms.numbers]
    flags = takes_velocities, takes_masses, takes_clock
    return Contents(
        **_native.read_atoms(elements.tolist(), types.astype(np.int32), standard, arrays, info, velocity_unit, *flags)
    )


def holds_center(atoms: Any) -> bool:
    return any(type(constraint) is FixCom for constraint in atoms.constraints)


def _axes_held(atoms: Any, constraint: Any) -> NDArray[np.bool_] | None:
    """Of each atom, by what the constraint leaves of a force along x, y and z. None if it turns one aside."""
    held = np.zeros((len(atoms), 3), bool)
    if type(constraint) is FixAtoms:
        held[constraint.index] = True
        return held
    for axis, direction in enumerate(np.eye(3)):
        forces = np.tile(direction, (len(atoms), 1))
        constraint.adjust_forces(atoms, forces)
        held[:, axis] = np.abs(forces).max(1) < 1e-12
        if not np.allclose(forces[~held[:, axis]], direction, rtol=0, atol=1e-12):
            return None
    return held


def fixed_coordinates(atoms: Any, from_arrays: NDArray[np.bool_], may_hold_center: bool) -> NDArray[np.bool_] | None:
    """Adds the constraints to the flags of Contents. Refuses any that a run could not keep."""
    fixed = from_arrays.copy() if from_arrays.size else np.zeros((len(atoms), 3), bool)
    for constraint in atoms.constraints:
        kind = type(constraint)
        if kind is FixCom and may_hold_center:
            continue
        try:
            held = _axes_held(atoms, constraint) if kind in _PER_ATOM_CONSTRAINTS else None
        except IndexError as error:
            raise Error(f"the constraint {kind.__name__} names an atom that is not there: {error}") from None
        if held is None:
            raise Error(
                f"the constraint {kind.__name__} cannot be kept; atoms can be fixed only along x, y and z, by "
                + ", ".join(known.__name__ for known in _PER_ATOM_CONSTRAINTS)
            )
        fixed |= held
    if fixed.any() and holds_center(atoms):
        raise Error("FixCom cannot be kept beside fixed atoms")
    return fixed if fixed.any() else None


def constraints_of(start: Start, zero_momentum: bool) -> list[Any]:
    constraints = []
    for mask in np.unique(start.fixed[start.fixed.any(1)], axis=0):
        indices = np.flatnonzero((start.fixed == mask).all(1))
        constraints.append(FixAtoms(indices) if mask.all() else FixCartesian(indices, mask))
    return constraints or ([FixCom()] if zero_momentum else [])


def atoms_like(start: Start, zero_momentum: bool) -> Any:
    """With the elements, boundaries and constraints of a run that was made from arrays."""
    for name in (start.elements[k] for k in np.unique(start.types)):
        if name not in chemical_symbols:
            raise Error(f"{name!r} is no chemical symbol, which ASE needs; use from_atoms with elements")
    atoms = Atoms([start.elements[k] for k in start.types], pbc=start.periodic)
    atoms.set_constraint(constraints_of(start, zero_momentum))
    return atoms


def template_of(atoms: Any, contents: Contents, start: Start, zero_momentum: bool, keeps_constraints: bool) -> Any:
    """A copy for a run's results to go into, without what the run will outdate."""
    template = atoms.copy()
    for key in contents.outdated_keys:
        del template.info[key]
    for name in contents.velocity_arrays:
        if name != "velo":
            del template.arrays[name]
    if not keeps_constraints or contents.fixed.any():
        template.set_constraint(constraints_of(start, zero_momentum))
    return template


def symbol_of(name: str, renamed: dict[str, str]) -> str | None:
    """The chemical symbol that a name in the potential stands for."""
    symbols = [symbol for symbol, other in renamed.items() if other.lower() == name.lower()]
    return next((symbol for symbol in (*symbols, name) if symbol in chemical_symbols), None)


def standard_masses(names: list[str], renamed: dict[str, str]) -> dict[str, float]:
    """ASE's, for those of the names that are or have a symbol."""
    symbols = {name: name if name in chemical_symbols else symbol_of(name, renamed) for name in names}
    return {name: float(atomic_masses[chemical_symbols.index(symbol)]) for name, symbol in symbols.items() if symbol}


def set_names(atoms: Any, names: list[str], renamed: dict[str, str]) -> None:
    """Gives another symbol to each atom whose own does not stand for its name in the potential."""
    symbols = atoms.get_chemical_symbols()
    for i, (symbol, name) in enumerate(zip(symbols, names, strict=True)):
        if renamed.get(symbol, symbol).lower() != name.lower():
            symbols[i] = symbol_of(name, renamed)
            if symbols[i] is None:
                raise Error(f"{name!r} is no chemical symbol, which ASE needs; use from_atoms with elements")
    atoms.set_chemical_symbols(symbols)


def moved_copy(template: Any, positions: Any, cell: Any) -> Any:
    atoms = template.copy()
    atoms.positions[:] = positions
    atoms.cell[:] = cell
    return atoms


def attach_results(atoms: Any, run: _native.Dynamics) -> None:
    attach_values(atoms, *run.results())


def attach_values(atoms: Any, energy: float, virial: Any, forces: Any) -> None:
    """They replace older results in the info and the arrays, beside which ASE could not write the atoms."""
    for key in _RESULT_KEYS:
        atoms.info.pop(key, None)
    for name in _RESULT_ARRAYS:
        atoms.arrays.pop(name, None)
    volume = atoms.cell.volume
    stress = -np.array(virial)[VOIGT] / volume if volume > 0 else None
    atoms.calc = SinglePointCalculator(atoms, energy=energy, free_energy=energy, forces=forces, stress=stress)


def attach_per_atom(atoms: Any, energies: Any, stresses: Any) -> None:
    """Adds to what attach_values has given. The stresses are in bar, and in Potentia's order."""
    atoms.calc.results["energies"] = energies
    if "stress" in atoms.calc.results:
        atoms.calc.results["stresses"] = stresses[:, VOIGT] / _native.bar_per_ev_density  # not ASE's digits
