import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Array, Place, dtype_of, host_array
from ._files import Paths, path_list
from ._foreign import require_plain_numbers


def _matrices(place: Place, name: str, value: Array) -> object:
    is_complex = "complex" in dtype_of(value if hasattr(value, "dtype") else np.asarray(value))
    return place.read_optional(name, value, "complex128" if is_complex else "float64")


class Projectors:
    """The plane-wave projectors of a crystal at one k-point, in hartree atomic units and complex128.

    Rows run over atoms, then each species' radial projectors, then m = -l ... l. Wave functions are [band][G].
    Matrices are [atom][row][row], of which each atom uses the top left corner.

    Attributes:
        miller: [G][3], the G-vectors in use.
        first_rows: Atom a has the rows from first_rows[a] up to first_rows[a + 1].
        d_matrices, q_matrices: The species' own D and Q.
    """

    def __init__(
        self,
        pseudopotentials: Paths,
        cell: ArrayLike,
        species: ArrayLike,
        positions: ArrayLike,
        *,
        cutoff: float,
        k: ArrayLike = (0, 0, 0),
        miller: ArrayLike | None = None,
    ) -> None:
        """
        Args:
            pseudopotentials: A UPF file for each species.
            cell: Lattice vectors in bohr, one a row.
            species: Per atom, an index into pseudopotentials.
            positions, k: Fractional.
            cutoff: The largest |G + k|, in 1/bohr.
            miller: Your own G-vectors, in any order. The default is the whole sphere, by increasing length.
        """
        require_plain_numbers(cutoff=cutoff)
        self._inner = _native.Projectors(
            path_list(pseudopotentials),
            cutoff,
            host_array("cell", cell, "float64", [3, 3]).tolist(),
            host_array("species", species, "int32", [None]).tolist(),
            host_array("positions", positions, "float64", [None, 3]).tolist(),
            host_array("k", k, "float64", [3]).tolist(),
            None if miller is None else host_array("miller", miller, "int32", [None, 3]).tolist(),
        )
        indices, first_rows = self._inner.layout()
        self.miller: NDArray[np.int32] = np.array(indices, np.int32).reshape(-1, 3)
        self.first_rows: NDArray[np.int64] = np.array(first_rows)
        width = np.diff(first_rows).max(initial=0)
        d, q = (np.reshape(flat, (len(first_rows) - 1, width, width)) for flat in self._inner.matrices())
        self.d_matrices: NDArray[np.float64] = d
        self.q_matrices: NDArray[np.float64] = q

    def values(self, *, like: Array | None = None) -> Array:
        """beta[row][G], on the GPU if `like` is an array there."""
        place = Place(like)
        beta = place.zeros([int(self.first_rows[-1]), len(self.miller)], "complex128")
        self._inner.values(place.export(beta))
        return beta

    def project(self, psi: Array) -> Array:
        """<beta|psi>, as [band][row]."""
        place = Place(psi)
        psi = place.take("psi", psi, "complex128")
        result = place.zeros([*psi.shape[:1], int(self.first_rows[-1])], "complex128")
        self._inner.project(place.export(psi), place.export(result))
        return result

    def apply(self, psi: Array, out: Array | None = None, *, d: Array | None = None) -> Array:
        """Adds beta D beta^H psi to out, or to zeros, and returns that. D defaults to the species' own."""
        place = Place(psi, out, d)
        given, psi = psi, place.take("psi", psi, "complex128")
        result = place.zeros(psi.shape, "complex128") if out is None else out
        with place.updating("out", result) as target:
            psi = place.copy(psi) if given is out else place.apart_from(psi, target)
            self._inner.apply(place.export(psi), place.export(target), _matrices(place, "d", d))
        return result

    def forces(
        self, psi: Array, occupations: Array, eigenvalues: Array = None, *, d: Array = None, q: Array = None
    ) -> Array:
        """[atom][3], from the energy sum over n of occupations[n] <psi_n|beta (D - eigenvalues[n] Q) beta^H|psi_n>.

        Without eigenvalues Q is left out. D and Q are held fixed, and default to the species' own.
        """
        place = Place(psi, occupations, eigenvalues, d, q)
        result = place.zeros([len(self.first_rows) - 1, 3])
        self._derivatives(place, psi, occupations, eigenvalues, d, q, result)
        return result

    def stress(
        self, psi: Array, occupations: Array, eigenvalues: Array = None, *, d: Array = None, q: Array = None
    ) -> NDArray[np.float64]:
        """[3][3], on the host: the derivative of that energy by strain, over the volume."""
        place = Place(psi, occupations, eigenvalues, d, q)
        return np.array(self._derivatives(place, psi, occupations, eigenvalues, d, q, None))

    def _derivatives(
        self, place: Place, psi: Array, occupations: Array, eigenvalues: Array, d: Array, q: Array, forces: Array
    ) -> list[list[float]]:
        return self._inner.derivatives(
            place.read("psi", psi, "complex128"),
            place.read("occupations", occupations),
            place.read_optional("eigenvalues", eigenvalues),
            _matrices(place, "d", d),
            _matrices(place, "q", q),
            place.export(forces),
        )
