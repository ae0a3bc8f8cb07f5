"""A potential that is read or made once, and used for many calls."""

import copy
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import host_array
from ._files import Elements, Paths, listed_names, new_names, plain_elements
from ._gravity_arguments import one_number
from ._native import Error
from ._potential_version import Version, version_of_files, version_of_tables
from ._sealed import Sealed
from ._tables import TABLES, Table, checked_table, frozen

_PICKLE_FORMAT = 1
_MOST_ELEMENTS = 255


def _radii(zbl: ArrayLike | None) -> tuple[float, float] | None:
    return None if zbl is None else tuple(host_array("zbl", zbl, "float64", [2]).tolist())


def _positive(name: str, value: Any) -> float:
    number = one_number(name, value)
    if not (math.isfinite(number) and number > 0):
        raise Error(f"{name} is {number}, expected a finite number above zero")
    return number


def _checked_names(elements: Sequence[str]) -> tuple[str, ...]:
    names = plain_elements(elements)
    if not isinstance(names, list):
        raise TypeError("elements must list the names of the tables' elements, in their order")
    if not 0 < len(names) <= _MOST_ELEMENTS or len(set(names)) < len(names) or "" in names:
        raise Error(f"elements is {names}, expected 1 to {_MOST_ELEMENTS} different names")
    return tuple(names)


def _checked_masses(masses: ArrayLike | None, names: tuple[str, ...]) -> list[float]:
    if masses is None:
        standard = {name: mass for name in names if (mass := _native.standard_mass(name)) is not None}
        if unknown := [name for name in names if name not in standard]:
            raise Error(f"{unknown[0]!r} is no chemical symbol, so it has no standard mass; give masses")
        return list(standard.values())
    given = host_array("masses", [masses] if np.isscalar(masses) else masses, "float64", [len(names)])
    return [_positive(f"the mass of {name}", mass) for name, mass in zip(names, given, strict=True)]


class Potential(Sealed):
    """An EAM, ADP or MEAM potential. Give it wherever a path is taken, and no call reads or tabulates it again.

    Potential.read takes files, and the constructor takes the tables of EAM or ADP. To change tables, assign to them or
    call `update`. The arrays that it hands out cannot be written to. Calculators that hold the potential, and all later
    calls, use the new tables. A Dynamics keeps the tables that it started with.

    A pickle or a copy holds all the numbers, so it needs no files, and it changes on its own.
    """

    def __init__(
        self,
        elements: Sequence[str],
        *,
        embedding: ArrayLike,
        density: ArrayLike,
        pair: ArrayLike,
        dr: float,
        drho: float,
        cutoff: float | None = None,
        masses: ArrayLike | None = None,
        dipole: ArrayLike | None = None,
        quadrupole: ArrayLike | None = None,
        zbl: ArrayLike | None = None,
    ) -> None:
        """The tables are those of a setfl, Finnis-Sinclair or ADP file, in angstrom and eV. They are copied.

        Args:
            elements: Their names, in the order of the tables. With only one, each table may be a plain list of values.
            embedding: [a][k] is F of element a, at the density k * drho.
            density: [a][k] is what an atom of a gives at the distance k * dr. In Finnis-Sinclair form, [a][b][k] is
                what it gives to an atom of b.
            pair: [a][b][k] is the distance TIMES the pair energy, as in the files. It is symmetric in a and b.
            cutoff: The default is the last point in r.
            masses: In g/mol. The default is the standard ones.
            dipole, quadrupole: u and w of an ADP potential, shaped as `pair` but without the factor r.
            zbl: The inner and outer radius of a ZBL repulsion, which is added to the tables.
        """
        names = _checked_names(elements)
        numbers: dict[str, Any] = {
            "masses": _checked_masses(masses, names),
            "dr": _positive("dr", dr),
            "drho": _positive("drho", drho),
            "embedding": checked_table("embedding", embedding, names, None),
            "density": checked_table("density", density, names, None),
        }
        points = numbers["density"].shape[-1]
        numbers["pair"] = checked_table("pair", pair, names, points)
        for name, values in (("dipole", dipole), ("quadrupole", quadrupole)):
            numbers[name] = None if values is None else checked_table(name, values, names, points)
        last = (points - 1) * numbers["dr"]
        numbers["cutoff"] = _positive("cutoff", last if cutoff is None else cutoff)
        numbers["rho_max"] = _positive("the last density", (numbers["embedding"].shape[-1] - 1) * numbers["drho"])
        # Published tables end up to two points short of their cutoff.
        if numbers["cutoff"] > last + 2.5 * numbers["dr"]:
            raise Error(f"cutoff is {cutoff}, but the tables end at r = {last:g}")
        self._version = version_of_tables(names, numbers, _radii(zbl), {})

    @classmethod
    def read(
        cls,
        files: "PotentialOrPaths",
        style: str | None = None,
        elements: Elements | None = None,
        *,
        zbl: ArrayLike | None = None,
    ) -> "Potential":
        """Reads the files once. A Potential in their place gives a copy.

        Args:
            files, style, elements: As for potentia.ase.EAM. Later calls need no `style` or `elements` again.
            zbl: The inner and outer radius of a ZBL repulsion, which is added to EAM or ADP.
        """
        for symbol, name in new_names(elements).items():
            if not (isinstance(symbol, str) and isinstance(name, str) and name):
                raise Error(f"elements maps {symbol!r} to {name!r}, expected a chemical symbol and a name")
        potential = cls.__new__(cls)
        if isinstance(files, Potential):
            potential._version = version_of(files, style, elements).varied(elements, _radii(zbl))
        else:
            potential._version = version_of_files(files, style, elements, _radii(zbl))
        return potential

    def update(self, **tables: ArrayLike | None) -> None:
        """Replaces any of embedding, density, pair, dipole and quadrupole at once. After an error all are as they were.

        The grids stay, so the numbers of points must too. Funcfl files become one set of tables, on their common grid.
        """
        if unknown := tables.keys() - set(TABLES):
            raise TypeError(f"{min(unknown)!r} is no table; the tables are {', '.join(TABLES)}")
        if not tables:
            return
        if self.style == "meam":
            raise Error("a MEAM potential has no tables to replace; change its files, and read them again")
        now, names = self._version, self.elements
        numbers = dict(now.numbers)
        for name, values in tables.items():
            points = now.numbers["embedding" if name == "embedding" else "pair"].shape[-1]
            is_dropped = values is None and name in ("dipole", "quadrupole")
            numbers[name] = None if is_dropped else checked_table(name, values, names, points)
        self._version = version_of_tables(names, numbers, now.zbl, now.renamed)

    @property
    def elements(self) -> tuple[str, ...]:
        """The potential's own names, in the order of its tables."""
        return tuple(self._version.native.elements())

    @property
    def style(self) -> str:
        """One of "eam", "eam/alloy", "eam/fs", "adp" and "meam"."""
        return self._version.native.style()

    @property
    def masses(self) -> Table:
        masses: Table = self._version.numbers["masses"]
        return masses.view()

    @property
    def cutoff(self) -> float:
        return float(self._version.numbers["cutoff"])

    @property
    def zbl(self) -> tuple[float, float] | None:
        return self._version.zbl

    @property
    def dr(self) -> float:
        return float(self._of_tables("dr"))

    @property
    def drho(self) -> float:
        return float(self._of_tables("drho"))

    @property
    def r(self) -> Table:
        """The distances of the tables' points."""
        return frozen(self.dr * np.arange(self.pair.shape[-1]))

    @property
    def rho(self) -> Table:
        """The densities of the embedding table's points."""
        return frozen(self.drho * np.arange(self.embedding.shape[-1]))

    @property
    def embedding(self) -> Table:
        return self._table("embedding")

    @embedding.setter
    def embedding(self, values: ArrayLike) -> None:
        self.update(embedding=values)

    @property
    def density(self) -> Table:
        return self._table("density")

    @density.setter
    def density(self, values: ArrayLike) -> None:
        self.update(density=values)

    @property
    def pair(self) -> Table:
        """The distance times the pair energy."""
        return self._table("pair")

    @pair.setter
    def pair(self, values: ArrayLike) -> None:
        self.update(pair=values)

    @property
    def dipole(self) -> Table | None:
        return self._table("dipole") if self.style == "adp" else None

    @dipole.setter
    def dipole(self, values: ArrayLike) -> None:
        self.update(dipole=values)

    @property
    def quadrupole(self) -> Table | None:
        return self._table("quadrupole") if self.style == "adp" else None

    @quadrupole.setter
    def quadrupole(self, values: ArrayLike) -> None:
        self.update(quadrupole=values)

    def _of_tables(self, name: str) -> Any:
        if self.style == "meam":
            raise AttributeError(f"a MEAM potential has no tables, and so no {name}")
        return self._version.numbers[name]

    def _table(self, name: str) -> Table:
        """A view, so that a caller who sets its shape does not change ours."""
        table: Table = self._of_tables(name)
        return table.view()

    def __repr__(self) -> str:
        return f"<Potential: {self.style} for {', '.join(self.elements)}>"

    def __copy__(self) -> "Potential":
        """The two can share a version, since that never changes."""
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> "Potential":
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(copy.deepcopy(self._attributes(), memo))
        return twin

    def _attributes(self) -> dict[str, Any]:
        """Those that a subclass has added."""
        return {name: value for name, value in vars(self).items() if name != "_version"}

    def __getstate__(self) -> dict[str, Any]:
        """Stored pickles must stay readable, so what a format holds never changes."""
        now = self._version
        return {
            "format": _PICKLE_FORMAT,
            "values": now.native.values(),
            "style": now.native.style(),
            "zbl": now.zbl,
            "by_receiver": now.by_receiver,
            "renamed": now.renamed,
            "attributes": self._attributes(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] > _PICKLE_FORMAT:
            raise Error(
                f"the pickled potential has format {state['format']}, "
                f"but this release knows only the formats up to {_PICKLE_FORMAT}"
            )
        native = _native.Potential.of_values(state["values"], state["style"], state["zbl"])
        vars(self).update(state["attributes"])
        self._version = Version(native, state["zbl"], state["by_receiver"], state["renamed"])


PotentialOrPaths: TypeAlias = Potential | Paths


def version_of(potential: PotentialOrPaths, style: str | None, elements: Elements | None) -> Version:
    """Reads files, or checks that a call's arguments agree with a Potential. `elements` renames nothing here."""
    listed = listed_names(elements)
    if not isinstance(potential, Potential):
        return version_of_files(potential, style, listed, None)
    if style is not None and style.replace("meam/c", "meam") != potential.style:
        raise Error(f"style is {style!r}, but the Potential's is {potential.style!r}; leave it out")
    if listed and [name.lower() for name in listed] != [name.lower() for name in potential.elements]:
        raise Error(f"elements lists {listed}, but the Potential has {list(potential.elements)}; leave it out")
    return potential._version


def stored_parameters(potential: Potential, elements: Elements | None) -> dict[str, Any]:
    """Plain values for a trajectory or a database: what would read the potential again, or else what tells it apart."""
    now = potential._version
    if now.source is not None and elements is None:
        return {key: value for key, value in now.source.items() if value is not None}
    return {"potential": {"style": potential.style, "elements": [*potential.elements], "fingerprint": now.fingerprint}}
