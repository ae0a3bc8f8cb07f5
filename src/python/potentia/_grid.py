"""A Hamiltonian on a real-space grid, and its Crank-Nicolson solver."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, Place, batch, choice, host_array
from ._device import runs_on_gpu
from ._foreign import dtype_of, require_plain_numbers
from ._native import Error
from ._sealed import Sealed


@dataclass(frozen=True)
class GridDomain:
    """One process's part of a grid that is cut along its axes. All processes then make the same calls in order.

    Both functions get flat NumPy arrays of float64, which last only until they return.

    Attributes:
        begin, shape: The domain's first point in the whole grid, and its numbers of points.
        exchange: exchange(axis, to_lower, to_upper, from_lower, from_upper) sends the first two arrays to the
            neighbours along that axis, across a periodic boundary too, and fills the other two from them.
            Where an open axis ends, both arrays of that side are None.
        sum: sum(values) replaces each value by its sum over the domains, in place.
    """

    begin: ArrayLike
    shape: ArrayLike
    exchange: Callable[[int, Any, Any, Any, Any], object]
    sum: Callable[[Any], object]


def _three(name: str, value: ArrayLike, dtype: str = "float64") -> Any:
    return host_array(name, value, dtype, [3]).tolist()


def _real_or_complex(array: Array) -> str:
    return "complex128" if "complex" in dtype_of(array) else "float64"


class GridHamiltonian(Sealed):
    """H = -1/2 Laplacian + V + E . (r - origin) + |p> dH <p|, and S = 1 + |p> dO <p|, in hartree atomic units.

    It starts with the kinetic term alone. Bands are [band][x][y][z] or [x][y][z], and results are in double precision.

    Attributes:
        iterations: The most that a band took in the last solve.
    """

    iterations: int

    def __init__(
        self,
        shape: ArrayLike,
        grid_vectors: ArrayLike,
        *,
        periodic: bool | Sequence[bool] = False,
        radius: int = 3,
        directions: Iterable[tuple[ArrayLike, float]] = (),
        domain: GridDomain | None = None,
        device: str = "auto",
    ) -> None:
        """
        Args:
            shape: The whole grid's numbers of points.
            grid_vectors: Row c is the step along axis c. Point i lies at r = sum over c of i[c] grid_vectors[c].
            periodic: For all axes, or for each. Beyond the ends of the others, psi is zero.
            radius: The stencil's reach, 1 to 6.
            directions: (step, weight) for each second derivative of a code's own Laplacian on a skewed cell.
            device: "host" or "gpu". "auto" takes the GPU if this build has one. Host arrays are copied to it and back.
        """
        if np.shape(periodic) not in ((), (3,)) or not np.isin(np.asarray(periodic), (0, 1)).all():
            raise Error(f"periodic is {periodic!r}, expected True or False for all axes or for each of three")
        self._on_gpu = runs_on_gpu(device, has_gpu_arrays=False, is_worth_copying=True)
        self._domain = domain  # the extension only borrows its functions
        self._inner = _native.GridHamiltonian(
            _three("shape", shape, "int64"),
            host_array("grid_vectors", grid_vectors, "float64", [3, 3]).tolist(),
            np.broadcast_to(np.asarray(periodic, bool), 3).tolist(),
            int(host_array("radius", radius, "int32", [])),
            [(_three("a direction's step", step, "int32"), float(weight)) for step, weight in directions],
            _three("the domain's begin", domain.begin if domain else (0, 0, 0), "int64"),
            _three("the domain's shape", domain.shape if domain else shape, "int64"),
            domain.exchange if domain else None,
            domain.sum if domain else None,
            self._on_gpu,
        )
        self._publish(iterations=0)

    def set_k_point(self, k: ArrayLike) -> None:
        """One period along axis c multiplies psi by exp(2 pi i k[c])."""
        self._inner.set_k_point(_three("k", k))

    def set_kinetic_factor(self, factor: float) -> None:
        """Makes the kinetic term -factor times the Laplacian. It starts at 1/2. A kick has none."""
        require_plain_numbers(factor=factor)
        self._inner.set_kinetic_factor(factor)

    def set_field(self, strength: ArrayLike, origin: ArrayLike = (0, 0, 0)) -> None:
        """A uniform Cartesian field. Its terms within the spheres belong into dH."""
        self._inner.set_field(_three("strength", strength), _three("origin", origin))

    def set_potential(self, potential: Array | None) -> None:
        """Copies V[x][y][z], which is real or complex. None stands for zero."""
        if potential is None:
            return self._inner.set_potential(None)
        with Place(potential=potential) as place:
            given = place.view("potential", potential)
            self._inner.set_potential(place.export(self._take(place, "potential", given, _real_or_complex(given))))

    def set_projectors(self, spheres: Iterable[tuple[Array, Array]]) -> None:
        """Copies each atom's (points[point][3], values[point][projector]), and sets dH and dO to zero.

        Points are indices into the whole grid. Beyond a periodic boundary they continue past the shape, or below zero.
        Points beyond an open boundary or in another domain are ignored. Every domain lists all atoms.
        """
        atoms = []
        for atom, (points, values) in enumerate(spheres):
            points = host_array(f"the points of atom {atom}", points, "int32", [None, 3])
            atoms.append((points, host_array(f"the values of atom {atom}", values, "float64", [len(points), None])))
        self._inner.set_projectors(atoms)

    def set_matrices(self, dH: Array, dO: Array) -> None:
        """Copies the real symmetric matrices [atom][i][j], whose width is the most projectors that an atom has."""
        with Place(dH=dH, dO=dO) as place:
            dH, dO = self._take(place, "dH", dH, "float64"), self._take(place, "dO", dO, "float64")
            self._inner.set_matrices(place.export(dH), place.export(dO))

    def apply_h(self, psi: Array) -> Array:
        """H psi. Real bands need a real potential, and k = 0 or 1/2 along each periodic axis."""
        return self._apply(None, psi)

    def apply_s(self, psi: Array) -> Array:
        """S psi."""
        return self._apply(0.0, psi)

    def apply(self, t: float, psi: Array) -> Array:
        """(S + i t H) psi, which is complex."""
        require_plain_numbers(t=t)
        return self._apply(t, psi, "complex128")

    def solve(
        self,
        t: float,
        b: Array,
        guess: Array,
        *,
        in_place: bool = False,
        tolerance: float = 1e-8,
        max_iterations: int = 1000,
        eps: float = 1e-15,
    ) -> Array:
        """The x with (S + i t H) x = b. If a band does not converge it raises ConvergenceError.

        Args:
            in_place: Writes x over the guess, which must then be complex128, and returns that array.
            tolerance: A band stops when its residual r has |r^T r| < tolerance^2 |b^T b|, and |r| < 10 tolerance |b|.
            eps: The solve fails if a band's |b|^2 is at most this.
        """
        require_plain_numbers(t=t, tolerance=tolerance, eps=eps)
        limit = min(operator.index(max_iterations), np.iinfo("int32").max)

        def solve_in(x: Array) -> None:
            right = batch("b", self._take(place, "b", b, "complex128"), 4)
            working = self._without_gaps(place, x)
            right = place.apart_from(right, working, counts_same=True)
            iterations = self._inner.solve(t, place.export(working), place.export(right), tolerance, limit, eps)
            self._publish(iterations=iterations)
            if working is not x:
                x[...] = working

        with Place(guess=guess, b=b) as place:
            if in_place:
                with place.updating("guess", guess) as target:
                    choice("the type of guess", dtype_of(target), ["complex128"])
                    solve_in(batch("guess", target, 4))
                return guess
            given = place.take("guess", guess, "complex128")
            x = place.zeros(batch("guess", given, 4).shape, "complex128")
            x += given
            solve_in(x)
            x = x if given.ndim == 4 else x[0]
        return place.give(x)

    def _apply(self, t: float | None, psi: Array, dtype: str | None = None) -> Array:
        with Place(psi=psi) as place:
            given = place.view("psi", psi)
            bands = batch("psi", self._take(place, "psi", given, dtype or _real_or_complex(given)), 4)
            out = place.zeros(bands.shape, dtype_of(bands))  # with all four axes, since a slice of JAX's is a copy
            self._inner.apply(t, place.export(bands), place.export(out))
            out = out if given.ndim == 4 else out[0]
        return place.give(out)

    def _take(self, place: Place, name: str, value: Array, dtype: str) -> Array:
        return self._without_gaps(place, place.take(name, value, dtype))

    def _without_gaps(self, place: Place, array: Array) -> Array:
        """A host array goes to the GPU in one piece."""
        return np.ascontiguousarray(array) if self._on_gpu and not place.is_gpu else array
