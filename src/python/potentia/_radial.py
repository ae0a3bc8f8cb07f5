from . import _native
from ._arrays import Array, Place, batch
from ._native import Error


def _indices(place: Place, name: str, value: Array, width: int) -> Array:
    indices = place.take(name, value, "int32")
    return indices.reshape(0, width) if tuple(indices.shape) == (0,) else batch(name, indices, 2)


def spline(x: Array, values: Array) -> Array:
    """The not-a-knot cubic splines through values[function][point], on at least four increasing points x.

    Returns:
        [function][4][point]: a, b, c and d of a + b t + c t^2 + d t^3, with t = r - x[point].
    """
    with Place(x=x, values=values) as place:
        values = batch("values", place.take("values", values), 2)
        coefficients = place.zeros([values.shape[0], 4, values.shape[1]])
        _native.spline(place.read("x", x), place.export(values), place.export(coefficients))
    return place.give(coefficients)


def evaluate_spline(x: Array, coefficients: Array, r: Array, *, derivative: int = 0) -> Array:
    """Splines at the points r, or their first or second derivatives. Outside the grid the nearest cubic continues.

    Args:
        coefficients: As spline() returns them, or [4][point] for one function.
        r: Of any shape, which the result has after its axis of functions.
    """
    with Place(x=x, coefficients=coefficients, r=r) as place:
        given, r = place.take("coefficients", coefficients), place.take("r", r)
        splines, points = batch("coefficients", given, 3), r.reshape(-1)
        result = place.zeros([len(splines), len(points)])
        _native.evaluate_spline(
            place.read("x", x), place.export(splines), place.export(points), derivative, place.export(result)
        )
        result = result.reshape((*given.shape[:-2], *r.shape))
    return place.give(result)


def spline_inner_products(x: Array, f: Array, g: Array, *, pairs: Array | None = None, power: int = 2) -> Array:
    """The integrals of f g r^power over the grid, for power 0, 1 or 2.

    Args:
        f, g: Coefficients, as spline() returns them.
        pairs: [pair][2], an index into f and one into g.

    Returns:
        [pair], or [f][g] without pairs.
    """
    with Place(x=x, f=f, g=g, pairs=pairs) as place:
        f, g = batch("f", place.take("f", f), 3), batch("g", place.take("g", g), 3)
        if pairs is not None:
            pairs = _indices(place, "pairs", pairs, 2)
        result = place.zeros([len(f), len(g)] if pairs is None else [len(pairs)])
        _native.inner_products(
            place.read("x", x), place.export(f), place.export(g), place.export(pairs), power, place.export(result)
        )
    return place.give(result)


def potential_integrals(x: Array, u: Array, v: Array, triples: Array, *, power: int = 2) -> Array:
    """<u_i|V_k|u_j> with the weight r^power. As in SIRIUS, the product u_j V_k is cut after t^3 in each segment.

    Args:
        u, v: Coefficients, as spline() returns them, or [atom] of those for atoms that share the grid.
        triples: [entry][3], each (i, k, j).

    Returns:
        [entry], or [atom][entry].
    """
    with Place(x=x, u=u, v=v, triples=triples) as place:
        given = place.take("u", u)
        u, v = batch("u", given, 4), batch("v", place.take("v", v), 4)
        triples = _indices(place, "triples", triples, 3)
        result = place.zeros([len(u), len(triples)])
        _native.potential_integrals(
            place.read("x", x), place.export(u), place.export(v), place.export(triples), power, place.export(result)
        )
        result = result if given.ndim == 4 else result[0]
    return place.give(result)


def bessel_transform(
    r: Array,
    f: Array,
    l: int,
    q: Array,
    *,
    power: int = 2,
    derivative: bool = False,
    quadrature: str | None = None,
    rab: Array | None = None,
) -> Array:
    """The integrals of f(r) j_l(q r) r^power over the grid, or their derivatives by q.

    Args:
        f: [point], or [function][point].
        quadrature: "sirius" splines both factors. "qe" is Simpson's rule in the index of the point.
            The default is "qe" with `rab`, and "sirius" without.
        rab: The derivative of r by that index, for "qe".

    Returns:
        [q], or [function][q].
    """
    if quadrature is not None and _native.is_qe(quadrature) != (rab is not None):
        raise Error('rab goes with quadrature="qe": give both or neither')
    with Place(r=r, f=f, q=q, rab=rab) as place:
        given, q = place.take("f", f), place.take("q", q)
        f = batch("f", given, 2)
        result = place.zeros([len(f), *q.shape[:1]])
        _native.bessel_transform(
            place.read("r", r),
            place.read_optional("rab", rab),
            power,
            l,
            derivative,
            place.export(f),
            place.export(q),
            place.export(result),
        )
        result = result if given.ndim == 2 else result[0]
    return place.give(result)
