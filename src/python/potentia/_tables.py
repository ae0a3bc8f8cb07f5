"""The tables of an EAM or ADP potential, as checked arrays that cannot be written to."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arrays import host_array, to_host
from ._native import Error

Table: TypeAlias = NDArray[np.float64]

BY_PAIR = ("density", "pair", "dipole", "quadrupole")
TABLES = ("embedding", *BY_PAIR)
_FEWEST_POINTS, _MOST_POINTS = 5, 1 << 23


def frozen(array: Any) -> Table:
    """A copy in immutable memory, so that not even its flag can make it writable."""
    return np.frombuffer(array.tobytes()).reshape(array.shape)


def checked_table(name: str, values: Any, elements: tuple[str, ...], points: int | None) -> Table:
    """With `points` values in each table, if that is given. One element's table needs no axes for the elements."""
    n, given = len(elements), to_host(name, values)
    axes = 1 if name == "embedding" or (name == "density" and given.ndim < 3) else 2
    if n == 1 and given.ndim == 1:
        given = given.reshape([1] * axes + [len(given)])
    table = host_array(name, given, "float64", [*[n] * axes, points])
    if not _FEWEST_POINTS <= table.shape[-1] <= _MOST_POINTS:
        raise Error(f"{name} has {table.shape[-1]} points, expected {_FEWEST_POINTS} to {_MOST_POINTS}")

    def first_place(flags: Any) -> str:
        *owners, point = np.argwhere(flags)[0]
        return f"{'-'.join(elements[k] for k in owners)} at point {point}"

    if not np.isfinite(table).all():
        raise Error(f"{name} is not finite for {first_place(~np.isfinite(table))}")
    if name in ("embedding", "density"):
        return frozen(table)
    mirrored = table.swapaxes(0, 1)
    if not np.array_equal(table, mirrored):
        if (differs := ~np.isclose(table, mirrored, rtol=1e-12, atol=1e-12)).any():
            raise Error(f"{name}[a, b] must equal {name}[b, a], but they differ for {first_place(differs)}")
        table = (table + mirrored) / 2  # they differ by rounding
    return frozen(table)
