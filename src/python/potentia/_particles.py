"""Particle files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from . import _native
from ._arrays import Array
from ._foreign import require_plain_numbers


@dataclass(frozen=True, eq=False)
class Particles:
    """What a file holds, under the names that gravity() takes.

    Attributes:
        velocity: None if the file has none.
        softening: [particle], or without such a column one number: the argument, a state's, or 0.0.
        G: The one that was given, or that of the units that were asked for, or of the file's labels, or else 1.
        columns: The names that the file's columns were read under, in their order.
        kernel: The form of the softening, which only the state of an N-body run records.
        time: The file's, in its unit of length over that of speed; 0.0 if it gives none, and None if that is in doubt.
    """

    mass: Array
    position: Array
    velocity: Array
    softening: Array
    G: float
    format: str
    columns: tuple[str, ...] = ()
    kernel: str = "plummer"
    time: float | None = 0.0


def read_particles(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    units: str | None = None,
    G: float | None = None,
    columns: str | Sequence[str] = "",
    softening: float | None = None,
    all_rows: bool = False,
) -> Particles:
    """Reads what the command `potentia gravity` reads. A file in doubt is refused, with the argument that settles it.

    Args:
        format: "nbody6", "mcluster-table", "petar", "amuse-txt" or "npy". By default the contents tell.
        units: "nbody", "si", "msun-pc-kms", "msun-pc-myr" or "msun-kpc-kms". It sets G, and converts the columns that
            have a unit.
        G: For the numbers as they are, or as `units` has converted them.
        columns: The columns' names, as in "id,m,x,y,z". A last "..." stands for all further columns.
        softening: For all particles, in place of a column.
        all_rows: Takes every row as a particle, whatever looks like a second snapshot or a total.
    """
    require_plain_numbers(G=G, softening=softening)
    names = columns if isinstance(columns, str) else ",".join(columns)
    mass, position, velocity, own, found_format, G, used, common, kernel, time = _native.read_particles(
        os.fsencode(path), format, units, G, names, bool(all_rows), softening
    )
    velocity = velocity if len(velocity) == len(mass) else None
    lengths = own if len(own) else common
    return Particles(mass, position, velocity, lengths, G, found_format, tuple(used), kernel, time)
