"""Pseudopotentials, and the tables made of them. The last few of each are kept, since every k-point needs the same."""

import atexit
import hashlib
import math
import os
import pickle
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import host_array, to_host
from ._native import Error


class RadialProjector(NamedTuple):
    """r beta(r) is r_beta up to the projector's own cutoff index, and then tail. j is 0 without spin-orbit coupling."""

    l: int
    j: float = 0.0
    r_beta: NDArray[np.float64] = np.zeros(0)
    tail: NDArray[np.float64] = np.zeros(0)


class AtomicOrbital(NamedTuple):
    label: str
    l: int
    j: float
    occupation: float
    r_chi: NDArray[np.float64]


def _empty() -> NDArray[np.float64]:
    return np.zeros(0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Pseudopotential:
    """One species, in hartree atomic units: what read_upf() gives, or your own arrays, which it copies.

    Only the mesh is required. A function of r has a value at each point of the mesh, or is empty if the species lacks
    it. Projectors and charges may end early, and are zero from there on.

    Attributes:
        valence: Z, which a local potential needs.
        is_coulomb: The local potential is -valence / r, and has no table.
        rab: The derivative of the mesh by its index. Augmentation charges and atomic fields need it.
        projectors: Each may also be given as a pair (l, r_beta).
        projector_points: How many points Quantum ESPRESSO takes of the projectors and charges; 0 for the longest one's.
        d, q: [projector][projector], and symmetric. q is zero for a norm-conserving species.
        charges: r^2 Q(r) under the keys (i, j, L), with i <= j.
        atomic_density: Times 4 pi r^2.
        fault: Why a part of the file was left empty. What needs that part raises this text.
    """

    element: str = "from arrays"
    functional: str = ""
    valence: float = math.nan
    is_paw: bool = False
    is_coulomb: bool = False
    mesh: NDArray[np.float64]
    rab: NDArray[np.float64] = field(default_factory=_empty)
    projectors: list[RadialProjector] = field(default_factory=list)
    projector_points: int = 0
    d: NDArray[np.float64] = field(default_factory=_empty)
    q: NDArray[np.float64] = field(default_factory=_empty)
    charges: dict[tuple[int, int, int], NDArray[np.float64]] = field(default_factory=dict)
    local_potential: NDArray[np.float64] = field(default_factory=_empty)
    core_density: NDArray[np.float64] = field(default_factory=_empty)
    atomic_density: NDArray[np.float64] = field(default_factory=_empty)
    orbitals: list[AtomicOrbital] = field(default_factory=list)
    fault: str = ""

    def __post_init__(self) -> None:
        """Checks the arrays' types and shapes. The kernels check their values."""
        mesh = _numbers("mesh", self.mesh, None)
        points, parts = len(mesh), vars(self)
        for name in ("rab", "local_potential", "core_density", "atomic_density"):
            parts[name] = _empty() if _is_absent(name, parts[name]) else _numbers(name, parts[name], points)
        projectors = [_projector(f"projector {i}", given, points) for i, given in enumerate(self.projectors)]
        if not isinstance(self.charges, Mapping):
            raise Error("charges must be a dict, with r^2 Q(r) under the keys (i, j, L)")
        n = len(projectors)
        if n > 0 and _is_absent("d", self.d):
            raise Error(f"the projectors need d, with the shape {(n, n)}")
        parts.update(
            mesh=mesh,
            projectors=projectors,
            d=_matrix("d", self.d, n),
            q=_matrix("q", self.q, n),
            charges=dict(_charge(key, values) for key, values in self.charges.items()),
            orbitals=[AtomicOrbital(*orbital) for orbital in self.orbitals],
            valence=float(_numbers("valence", self.valence)),
            projector_points=_integer("projector_points", self.projector_points),
        )
        if math.isnan(self.valence) and (self.is_coulomb or self.local_potential.size):
            raise Error("a local potential needs the valence")


Species: TypeAlias = str | os.PathLike[str] | Pseudopotential
"""A UPF file, or a Pseudopotential."""


def _numbers(name: str, value: object, *shape: int | None) -> NDArray[np.float64]:
    return np.array(host_array(name, value, "float64", shape))


def _integer(name: str, value: object) -> int:
    return int(host_array(name, value, "int32", ()))


def _is_absent(name: str, value: object) -> bool:
    return value is None or to_host(name, value).size == 0


def _matrix(name: str, value: object, n: int) -> NDArray[np.float64]:
    return np.zeros((n, n)) if _is_absent(name, value) else _numbers(name, value, n, n)


def _projector(name: str, given: Any, points: int) -> RadialProjector:
    if not isinstance(given, RadialProjector):
        if not isinstance(given, tuple | list) or len(given) != 2:
            raise Error(f"{name} must be a RadialProjector, or a pair (l, r_beta)")
        given = RadialProjector(l=given[0], r_beta=given[1])
    l, j = _integer(f"l of {name}", given.l), float(_numbers(f"j of {name}", given.j))
    r_beta, tail = _numbers(f"r_beta of {name}", given.r_beta, None), _numbers(f"tail of {name}", given.tail, None)
    if len(r_beta) + len(tail) > points:
        raise Error(f"{name} has {len(r_beta) + len(tail)} points, but the mesh has {points}")
    return RadialProjector(l, j, r_beta, tail)


def _charge(key: object, values: object) -> tuple[tuple[int, ...], NDArray[np.float64]]:
    name = f"charges[{key!r}]"
    return tuple(host_array(f"the key of {name}", key, "int32", [3]).tolist()), _numbers(name, values, None)


def pseudopotential_of(species: _native.Species) -> Pseudopotential:
    contents = species.contents()
    contents["projectors"] = [RadialProjector(*values) for values in contents["projectors"]]
    for name in "dq":
        contents[name] = contents[name].reshape(len(contents["projectors"]), -1) if contents[name].size else None
    return Pseudopotential(**contents)


def read_upf(path: str | os.PathLike[str]) -> Pseudopotential:
    """UPF 1, 2 or XML. A fault outside the projectors, D and Q gives a RuntimeWarning, and leaves a part empty."""
    species = pseudopotential_of(_native.read_upf(os.fsencode(path)))
    if species.fault:
        warnings.warn(species.fault, RuntimeWarning, stacklevel=2)
    return species


@dataclass(frozen=True)
class _ByContents:
    """A key for the cache. Files and arrays may change between calls, so a species is recognised by its contents."""

    digest: bytes
    source: Species = field(compare=False)


def _load(source: Species) -> _native.Species:
    if not isinstance(source, Pseudopotential):
        return _native.read_upf(os.fsencode(source))
    return _native.Species({**vars(source), "valence": 0.0 if math.isnan(source.valence) else source.valence})


@lru_cache(maxsize=32)
def _kept_species(key: _ByContents) -> _native.Species:
    return _load(key.source)


def _species(given: object) -> _native.Species:
    if isinstance(given, Pseudopotential):
        given = replace(given)  # which checks it again, since its lists may have changed
        return _kept_species(_ByContents(hashlib.sha256(pickle.dumps(vars(given))).digest(), given))
    if not isinstance(given, str | bytes | os.PathLike):
        raise TypeError(f"a species must be a UPF file's path or a Pseudopotential, not {type(given).__name__}")
    path = os.path.abspath(os.fsdecode(given))
    if os.path.isfile(path) and os.access(path, os.R_OK) and os.path.getsize(path) < 1e8:
        return _kept_species(_ByContents(os.fsencode(path) + hashlib.sha256(Path(path).read_bytes()).digest(), path))
    return _load(path)  # a pipe can be read only once, so it is not kept


def species_of(given: Species | Sequence[Species]) -> tuple[_native.Species, ...]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return (_species(given),)
    return tuple(map(_species, given))


@lru_cache(maxsize=8)
def projector_tables(species: tuple[_native.Species, ...], cutoff: float, as_qe: bool) -> _native.ProjectorTables:
    return _native.ProjectorTables(species, cutoff, as_qe)


atexit.register(_kept_species.cache_clear)
atexit.register(projector_tables.cache_clear)
