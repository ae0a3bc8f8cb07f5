from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, Place, choice, dtype_of, host_array


def add_linear_field(
    out: Array,
    psi: Array,
    *,
    strength: ArrayLike,
    grid_vectors: ArrayLike,
    begin: ArrayLike = (0, 0, 0),
    origin: ArrayLike = (0, 0, 0),
) -> None:
    """Adds (strength . (r - origin)) psi to out, in place.

    Args:
        out, psi: [x][y][z] or [band][x][y][z], real or complex, in single or double precision. They may be one array.
        strength: The Cartesian field.
        grid_vectors: Row c is lattice vector c over the global number of points along it.
        begin: The global index of the first point. Point i lies at r = sum over c of (i[c] + begin[c]) grid_vectors[c].
        origin: Where the potential is zero.
    """
    place = Place(out, psi)
    with place.updating("out", out) as target:
        choice("the type of out", dtype_of(target), ("float32", "float64", "complex64", "complex128"))
        source = place.apart_from(place.take("psi", psi, dtype_of(target)), target)
        _native.add_linear_field(
            place.export(target),
            place.export(source),
            host_array("strength", strength, "float64", [3]).tolist(),
            host_array("grid_vectors", grid_vectors, "float64", [3, 3]).tolist(),
            host_array("begin", begin, "int64", [3]).tolist(),
            host_array("origin", origin, "float64", [3]).tolist(),
        )
