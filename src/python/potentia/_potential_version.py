"""What a Potential holds between two changes."""

import hashlib
import marshal
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from . import _native
from ._files import Elements, Paths, listed_names, new_names, path_list, plain_elements
from ._native import Error
from ._tables import BY_PAIR, TABLES, frozen

_GRIDS = ("dr", "drho", "cutoff", "rho_max")


@dataclass(frozen=True, eq=False)
class Version:
    """A potential between two changes, with all that is derived from it. A change makes a new one.

    Attributes:
        by_receiver: Whether the density has an axis for the receiving element.
        source: The arguments that read this from files, if any do.
    """

    native: _native.Potential
    zbl: tuple[float, float] | None
    by_receiver: bool
    renamed: dict[str, str] = field(default_factory=dict)
    source: dict[str, Any] | None = None

    @cached_property
    def batches(self) -> _native.Batches:
        """Made on demand, since it starts Kokkos, after which a process cannot fork."""
        return _native.Batches(self.native)

    @cached_property
    def numbers(self) -> dict[str, Any]:
        """The masses, the cutoff, and any grids and tables."""
        found = self.native.describe()
        n = len(found["masses"])
        for name in found.keys() & {"masses", *TABLES}:
            found[name] = frozen(found[name].reshape({"masses": [n], "embedding": [n, -1]}.get(name, [n, n, -1])))
        if "density" in found and not self.by_receiver:
            found["density"] = frozen(found["density"][:, 0])
        return found

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(marshal.dumps((self.native.values(), self.zbl), 2)).hexdigest()[:16]

    def names(self, elements: Elements | None) -> dict[str, str]:
        """The potential's name for a symbol. A call's own `elements` act first."""
        return {**self.renamed, **{key: self.renamed.get(name, name) for key, name in new_names(elements).items()}}

    def varied(self, elements: Elements | None, zbl: tuple[float, float] | None) -> "Version":
        """With more names for its elements, and with that overlay in place of its own, if either is given."""
        if zbl is None and not new_names(elements):
            return self
        zbl = zbl or self.zbl
        native = _native.Potential.of_values(self.native.values(), self.native.style(), zbl)
        return Version(native, zbl, self.by_receiver, self.names(elements))


def version_of_files(
    files: Paths, style: str | None, elements: Elements | None, zbl: tuple[float, float] | None
) -> Version:
    paths = path_list(files)
    native = _native.Potential.read(paths, style, listed_names(elements), zbl)
    source = {
        "potential": paths[0] if isinstance(files, str | os.PathLike) else paths,
        "style": style,
        "elements": plain_elements(elements),
    }
    return Version(native, zbl, native.style() == "eam/fs", new_names(elements), None if zbl else source)


def version_of_tables(
    names: tuple[str, ...], numbers: Mapping[str, Any], zbl: tuple[float, float] | None, renamed: dict[str, str]
) -> Version:
    """From tables that have been checked one by one."""
    by_pair = [numbers[name] for name in BY_PAIR if numbers.get(name) is not None]
    if len(by_pair) == 3:
        raise Error("an ADP potential needs both dipole and quadrupole")
    by_receiver = by_pair[0].ndim == 3
    if not by_receiver:
        by_pair[0] = np.repeat(by_pair[0][:, None], len(names), axis=1)
    style = "adp" if len(by_pair) == 4 else "eam/fs" if by_receiver else "eam/alloy"
    grids = [numbers[name] for name in _GRIDS]
    native = _native.Potential.of_tables(
        names, list(numbers["masses"]), grids, numbers["embedding"], by_pair, style, zbl
    )
    return Version(native, zbl, by_receiver, renamed)
