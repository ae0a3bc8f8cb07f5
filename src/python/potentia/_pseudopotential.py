"""UPF files, and the tables made of them. The last few of each are kept, since every k-point needs the same."""

import atexit
import hashlib
import os
import warnings
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._files import Paths, path_list


class RadialProjector(NamedTuple):
    """r beta(r) is r_beta up to the projector's own cutoff index, and then tail. j is 0 without spin-orbit coupling."""

    l: int
    j: float
    r_beta: NDArray[np.float64]
    tail: NDArray[np.float64]


class AtomicOrbital(NamedTuple):
    label: str
    l: int
    j: float
    occupation: float
    r_chi: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Pseudopotential:
    """What a UPF file holds, in hartree atomic units. A function of r is empty if the file lacks it.

    Attributes:
        rab: The derivative of the mesh by its index.
        d, q: [projector][projector]. q is zero for a norm-conserving species.
        charges: r^2 Q(r) under the keys (i, j, L), with i <= j.
        projector_points: How many points Quantum ESPRESSO takes of the projectors and charges.
        is_coulomb: The local potential is -valence / r, and has no table.
        atomic_density: Times 4 pi r^2.
    """

    element: str
    functional: str
    valence: float
    is_paw: bool
    is_coulomb: bool
    mesh: NDArray[np.float64]
    rab: NDArray[np.float64]
    projectors: list[RadialProjector]
    projector_points: int
    d: NDArray[np.float64]
    q: NDArray[np.float64]
    charges: dict[tuple[int, int, int], NDArray[np.float64]]
    local_potential: NDArray[np.float64]
    core_density: NDArray[np.float64]
    atomic_density: NDArray[np.float64]
    orbitals: list[AtomicOrbital]


def read_upf(path: str | os.PathLike[str]) -> Pseudopotential:
    """UPF 1, 2 or XML. A fault outside the projectors, D and Q gives a RuntimeWarning, and leaves a part empty."""
    contents = _native.read_upf(os.fsencode(path)).contents()
    if fault := contents.pop("fault"):
        warnings.warn(fault, RuntimeWarning, stacklevel=2)
    contents["projectors"] = [RadialProjector(*values) for values in contents["projectors"]]
    contents["orbitals"] = [AtomicOrbital(*values) for values in contents["orbitals"]]
    shape = (len(contents["projectors"]),) * 2
    for name in "dq":
        contents[name] = contents[name].reshape(shape) if contents[name].size else np.zeros(shape)
    return Pseudopotential(**contents)


@lru_cache(maxsize=32)
def _kept_species(path: str, digest: bytes) -> _native.Species:
    return _native.read_upf(os.fsencode(path))


def _species(path: str) -> _native.Species:
    """A file is recognised by its contents. A pipe can be read only once, so it is not kept."""
    if os.path.isfile(path) and os.access(path, os.R_OK) and os.path.getsize(path) < 1e8:
        return _kept_species(path, hashlib.sha256(Path(path).read_bytes()).digest())
    return _native.read_upf(os.fsencode(path))


def species_of(paths: Paths) -> tuple[_native.Species, ...]:
    return tuple(_species(path) for path in path_list(paths))


@lru_cache(maxsize=8)
def projector_tables(species: tuple[_native.Species, ...], cutoff: float, as_qe: bool) -> _native.ProjectorTables:
    return _native.ProjectorTables(species, cutoff, as_qe)


atexit.register(_kept_species.cache_clear)
atexit.register(projector_tables.cache_clear)
