from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, Place, choice, host_array
from ._foreign import dtype_of

_TYPES = ("float32", "float64", "complex64", "complex128")


def add_linear_field(
    out: Array | None,
    psi: Array,
    *,
    strength: ArrayLike,
    grid_vectors: ArrayLike,
    begin: ArrayLike = (0, 0, 0),
    origin: ArrayLike = (0, 0, 0),
) -> Array:
    """Adds (strength . (r - origin)) psi to out, in place, and returns None.

    With out=None it returns that term as a new array, in the precision of psi. JAX's arrays need this form.

    Args:
        out, psi: [x][y][z] or [band][x][y][z], real or complex, in single or double precision. They may be one array.
        strength: The Cartesian field.
        grid_vectors: Row c is lattice vector c over the global number of points along it.
        begin: The global index of the first point. Point i lies at r = sum over c of (i[c] + begin[c]) grid_vectors[c].
        origin: Where the potential is zero.
    """

    def add(target: Array, source: Array) -> None:
        _native.add_linear_field(
            place.export(target),
            place.export(source),
            host_array("strength", strength, "float64", [3]).tolist(),
            host_array("grid_vectors", grid_vectors, "float64", [3, 3]).tolist(),
            host_array("begin", begin, "int64", [3]).tolist(),
            host_array("origin", origin, "float64", [3]).tolist(),
        )

    with Place(out=out, psi=psi) as place:
        if out is not None:
            with place.updating("out", out) as target:
                choice("the type of out", dtype_of(target), _TYPES)
                add(target, place.apart_from(place.take("psi", psi, dtype_of(target)), target))
            return None
        source = place.view("psi", psi)
        dtype = dtype_of(source) if dtype_of(source) in _TYPES else "float64"
        result = place.zeros(source.shape, dtype)
        add(result, place.take("psi", source, dtype))
    return place.give(result)
