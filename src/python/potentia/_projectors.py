from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Array, Place, batch, host_array
from ._crystal import WORKSPACE_BYTES, InCrystal, cell_vectors, miller_indices
from ._foreign import dtype_of, require_plain_numbers
from ._kinds import result_kind
from ._native import Error
from ._pseudopotential import Species, projector_tables


def _k_point(k: ArrayLike) -> Any:
    return host_array("k", k, "float64", [3]).tolist()


def _for_each_band(place: Place, name: str, value: Array) -> object:
    """A single band's may be a plain number."""
    return None if value is None else place.export(batch(name, place.take(name, value), 1))


def gk_sphere(cell: ArrayLike, k: ArrayLike, cutoff: float, *, gamma_half_sphere: bool = False) -> Array:
    """The Miller indices [G][3] with |G + k| <= cutoff, by increasing length.

    Args:
        cell: Lattice vectors in bohr, one a row.
        k: Fractional.
        gamma_half_sphere: At k = 0, keeps G = 0 and those whose first index that is not zero is positive.
    """
    require_plain_numbers(cutoff=cutoff)
    if gamma_half_sphere and any(_k_point(k)):
        raise Error("a half sphere needs k = 0")
    miller: NDArray[np.int32] = _native.gk_sphere(cell_vectors(cell), _k_point(k), cutoff)
    if gamma_half_sphere:
        miller = miller[np.sign(miller) @ [4, 2, 1] >= 0]
    return result_kind(cell=cell, k=k).give(miller)


class Projectors(InCrystal[_native.Projectors]):
    """The plane-wave projectors of a crystal at one k-point, in hartree atomic units and complex128.

    Rows run over atoms, then each species' radial projectors, then m = -l ... l. Wave functions are [band][G].
    Matrices are [atom][row][row], of which each atom uses the top left corner.

    With spinors, wave functions are [band][2][G], and matrices are spin blocks [atom][2][2][row][row]. A matrix
    without spin axes then goes through spin_blocks().

    One band may be given as [G], or with spinors as [2][G]. Its occupation and eigenvalue may then be plain numbers,
    and results have no band axis either.

    Attributes, which are NumPy arrays:
        miller: [G][3], the G-vectors in use.
        first_rows: Atom a has the rows from first_rows[a] up to first_rows[a + 1].
        row_labels: [row][4], each row's atom, radial projector, l and m.
        d_matrices, q_matrices: The species' own D and Q. With "qe", Q is the integral of the charges, as in pw.x.
    """

    first_rows: NDArray[np.int64]
    row_labels: NDArray[np.int32]
    d_matrices: NDArray[Any]
    q_matrices: NDArray[Any]

    def __init__(
        self,
        pseudopotentials: Species | Sequence[Species],
        cell: ArrayLike,
        species: ArrayLike,
        positions: ArrayLike,
        *,
        cutoff: float,
        k: ArrayLike = (0, 0, 0),
        miller: ArrayLike | None = None,
        quadrature: str = "qe",
        spinors: bool = False,
        gamma_half_sphere: bool = False,
        workspace_bytes: int = WORKSPACE_BYTES,
    ) -> None:
        """Objects with the same pseudopotentials, cutoff and quadrature share their radial tables.

        Args:
            pseudopotentials: A UPF file or a Pseudopotential for each species.
            cell: Lattice vectors in bohr, one a row.
            species: Per atom, an index into pseudopotentials.
            positions, k: Fractional.
            cutoff: The largest |G + k|, in 1/bohr.
            miller: Your own G-vectors, in any order. The default is what gk_sphere() gives.
            quadrature: "qe" or "sirius": whose radial integrals, and whose Q, to reproduce.
            spinors: Two spin components for each band, which files with spin-orbit coupling need.
            gamma_half_sphere: At k = 0, with psi(-G) = conj(psi(G)): the G-vectors hold only one of each G and -G.
            workspace_bytes: The most memory for beta and its products. If beta fits, it is kept between calls.
        """
        require_plain_numbers(cutoff=cutoff)
        self._cutoff, self._as_qe, self._k = cutoff, _native.is_qe(quadrature), _k_point(k)
        self._spins = (2,) if spinors else ()
        self._tables: _native.ProjectorTables | None = None
        if miller is None:
            miller = gk_sphere(cell_vectors(cell), self._k, cutoff, gamma_half_sphere=gamma_half_sphere)
        super().__init__(pseudopotentials, cell, species, positions, miller, gamma_half_sphere, workspace_bytes)
        first_rows, row_labels = self._inner.layout()
        self._publish(first_rows=first_rows, row_labels=row_labels)
        width = int(np.diff(first_rows).max(initial=0))
        self._block = (width, width)
        d, q = (flat.reshape(self._atoms, *self._block) for flat in self._inner.matrices())
        if spinors:
            d, q = self.spin_blocks(d), self.spin_blocks(q)
        self._publish(d_matrices=d, q_matrices=q)

    def set_k_point(self, k: ArrayLike, miller: ArrayLike | None = None) -> None:
        """Moves to another k-point, and keeps the workspace."""
        k = _k_point(k)
        if miller is None:
            miller = gk_sphere(self._cell, k, self._cutoff, gamma_half_sphere=self._is_half)
        indices = miller_indices(miller)
        self._inner.set_k_point(k, indices)
        self._k = k
        self._publish(miller=indices)

    def spin_blocks(self, d: Array) -> Array:
        """P (D_0 + D . sigma) P as [atom][2][2][row][row], where P projects each row onto its j.

        Args:
            d: Real. D_0 as [atom][row][row], or D_0, D_x, D_y and D_z as [4][atom][row][row].
        """
        with Place(d=d) as place:
            blocks = place.zeros([4 * self._atoms, *self._block], "complex128")
            self._inner.spin_blocks(place.export(batch("d", place.take("d", d), 4)), place.export(blocks))
            result = blocks.reshape(self._atoms, 2, 2, *self._block)
        return place.give(result)

    def values(self, *, like: Array | None = None) -> Array:
        """beta[row][G], in the library and on the device of the array `like`. The default is NumPy."""
        with Place(like=like) as place:
            beta = place.zeros([int(self.first_rows[-1]), len(self.miller)], "complex128")
            self._inner.values(place.export(beta))
        return place.give(beta)

    def project(self, psi: Array) -> Array:
        """<beta|psi>, as [band][row] or with spinors [band][2][row]."""
        with Place(psi=psi) as place:
            psi = place.take("psi", psi, "complex128")
            waves, rows = self._rows("psi", psi), int(self.first_rows[-1])
            result = place.zeros([*waves.shape[:1], rows], "complex128")
            self._inner.project(place.export(waves), place.export(result))
            result = result.reshape(*psi.shape[:-1], rows)
        return place.give(result)

    def apply(self, psi: Array, out: Array | None = None, *, d: Array | None = None) -> Array:
        """Adds beta D beta^H psi to out, or to zeros, and returns that. D defaults to the species' own."""
        with Place(psi=psi, out=out, d=d) as place, self._adding(place, psi, out) as (waves, target, shape):
            self._inner.apply(place.export(waves), place.export(target), self._matrices(place, "d", d))
            result = target.reshape(shape) if out is None else None
        return place.give(result) if out is None else out

    def apply_h_and_s(
        self, psi: Array, out: Array | None = None, *, d: Array | None = None, q: Array | None = None
    ) -> tuple[Array, Array]:
        """What apply() gives, and from the same projection S psi = psi + beta Q beta^H psi."""
        with Place(psi=psi, out=out, d=d, q=q) as place, self._adding(place, psi, out) as (waves, target, shape):
            overlap = place.zeros(waves.shape, "complex128")
            matrices = self._matrices(place, "d", d), self._matrices(place, "q", q)
            self._inner.apply_h_and_s(place.export(waves), place.export(target), place.export(overlap), *matrices)
            result, overlap = target.reshape(shape) if out is None else None, overlap.reshape(shape)
        return place.give(result) if out is None else out, place.give(overlap)

    def density_matrix(self, psi: Array, occupations: Array) -> Array:
        """Re sum over n of occupations[n] <psi_n|beta_i> <beta_j|psi_n>, as [atom][i][j].

        With spinors it is [4][atom][i][j]: the charge, and the magnetisation along x, y and z.
        """
        with Place(psi=psi, occupations=occupations) as place:
            result = place.zeros([4 if self._spins else 1, self._atoms, *self._block])
            self._inner.density_matrix(
                self._waves(place, psi), _for_each_band(place, "occupations", occupations), place.export(result)
            )
            result = result if self._spins else result[0]
        return place.give(result)

    def forces(
        self, psi: Array, occupations: Array, eigenvalues: Array = None, *, d: Array = None, q: Array = None
    ) -> Array:
        """[atom][3], from the energy sum over n of occupations[n] <psi_n|beta (D - eigenvalues[n] Q) beta^H|psi_n>.

        Without eigenvalues Q is left out. D and Q are held fixed, and default to the species' own.
        """
        with Place(psi=psi, occupations=occupations, eigenvalues=eigenvalues, d=d, q=q) as place:
            result = place.zeros([self._atoms, 3])
            self._derivatives(place, psi, occupations, eigenvalues, d, q, result)
        return place.give(result)

    def stress(
        self, psi: Array, occupations: Array, eigenvalues: Array = None, *, d: Array = None, q: Array = None
    ) -> Array:
        """[3][3], on the host: the derivative of that energy by strain, over the volume."""
        with Place(psi=psi, occupations=occupations, eigenvalues=eigenvalues, d=d, q=q) as place:
            stress = self._derivatives(place, psi, occupations, eigenvalues, d, q, None)
        return place.kind.give_stress(stress)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_tables": None}

    def _build(self, cell: Any, miller: NDArray[np.int32]) -> _native.Projectors:
        self._tables = self._tables or projector_tables(self._species, float(self._cutoff), self._as_qe)
        options = self._workspace_bytes, self._is_half, bool(self._spins)
        return _native.Projectors(self._tables, cell, self._types, self._positions, self._k, miller, *options)

    def _rows(self, name: str, array: Array) -> Array:
        """The extension takes a row for each band, or with spinors two."""
        if not self._spins:
            return batch(name, array, 2)
        if array.ndim not in (2, 3) or array.shape[-2] != 2:
            raise Error(f"{name} has the shape {tuple(array.shape)}, but spinors are [band][2][G] or [2][G]")
        return array if array.ndim == 2 else array.reshape(2 * array.shape[0], array.shape[2])

    def _waves(self, place: Place, psi: Array) -> object:
        return place.export(self._rows("psi", place.take("psi", psi, "complex128")))

    def _matrices(self, place: Place, name: str, value: Array) -> object:
        if value is None:
            return None
        array = place.view(name, value)
        array = place.take(name, array, "complex128" if "complex" in dtype_of(array) else "float64")
        leading = [(self._atoms,), (self._atoms, 2, 2)]
        if self._spins and tuple(array.shape[:-2]) not in leading:
            raise Error(
                f"{name} has the shape {tuple(array.shape)}, expected [atom][2][2][row][row] or [atom][row][row]"
            )
        is_blocks = bool(self._spins) and array.ndim == 5
        return place.export(array.reshape(4 * self._atoms, *array.shape[-2:]) if is_blocks else array)

    @contextmanager
    def _adding(self, place: Place, psi: Array, out: Array | None) -> Iterator[tuple[Array, Array, tuple[int, ...]]]:
        """Gives psi and a separate array to add to, as the extension takes them, and the caller's shape of psi."""
        psi = place.take("psi", psi, "complex128")
        if out is None:
            waves = self._rows("psi", psi)
            yield waves, place.zeros(waves.shape, "complex128"), tuple(psi.shape)
            return
        with place.updating("out", out) as target:
            psi = place.apart_from(psi, target, counts_same=True)
            waves, rows = self._rows("psi", psi), self._rows("out", target)
            yield waves, rows, tuple(psi.shape)
            if target.ndim == 3:  # the rows may be a copy
                target[...] = rows.reshape(tuple(target.shape))

    def _derivatives(
        self, place: Place, psi: Array, occupations: Array, eigenvalues: Array, d: Array, q: Array, forces: Array
    ) -> list[list[float]]:
        return self._inner.derivatives(
            self._waves(place, psi),
            _for_each_band(place, "occupations", occupations),
            _for_each_band(place, "eigenvalues", eigenvalues),
            self._matrices(place, "d", d),
            self._matrices(place, "q", q),
            place.export(forces),
        )
