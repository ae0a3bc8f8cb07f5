"""Particle files."""

import os
import warnings
from dataclasses import dataclass

from . import _native
from ._arrays import Array, choice

_FORMATS = ("nbody6", "mcluster-table", "petar", "amuse-txt", "npy")  # in the order of ParticleFormat
_UNITS = ("nbody", "si", "msun-pc-kms", "msun-pc-myr")


@dataclass(frozen=True, eq=False)
class Particles:
    """What a file holds, under the names that gravity() takes.

    Attributes:
        velocity: None if the file has none.
        softening: [particle], or 0.0 if the file has no such column.
        G: That of the units that were asked for, or of the file's labels, or else 1.
    """

    mass: Array
    position: Array
    velocity: Array
    softening: Array
    G: float
    format: str


def read_particles(path: str | os.PathLike[str], format: str | None = None, *, units: str | None = None) -> Particles:
    """Reads what the command `potentia gravity` reads. What it leaves out or has to assume gives a RuntimeWarning.

    Args:
        format: "nbody6", "mcluster-table", "petar", "amuse-txt" or "npy". By default the contents tell.
        units: "nbody", "si", "msun-pc-kms" or "msun-pc-myr". It sets G, and converts the columns that have a unit.
    """
    code = None if format is None else choice("format", format, _FORMATS)
    if units is not None:
        choice("units", units, _UNITS)
    mass, position, velocity, softening, code, G, messages = _native.read_particles(os.fsencode(path), code, units)
    for message in messages:
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    velocity = velocity if len(velocity) == len(mass) else None
    return Particles(mass, position, velocity, softening if len(softening) else 0.0, G, _FORMATS[code])
