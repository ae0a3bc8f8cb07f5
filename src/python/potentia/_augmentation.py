from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Array, Place, batch
from ._crystal import WORKSPACE_BYTES, InCrystal
from ._pseudopotential import Species

_LOCAL_POTENTIAL, _CORE_DENSITY, _ATOMIC_DENSITY = range(3)


class Augmentation(InCrystal[_native.Augmentation]):
    """The augmentation charges of ultrasoft and PAW atoms, in hartree atomic units.

    Fields are complex [G], with f(r) = sum over G of f(G) exp(i G . r). Matrices are real [atom][row][row], with the
    rows of Projectors. Both may have a first axis of spin components, which the results then have too.
    """

    def __init__(
        self,
        pseudopotentials: Species | Sequence[Species],
        cell: ArrayLike,
        species: ArrayLike,
        positions: ArrayLike,
        *,
        miller: ArrayLike,
        gamma_half_sphere: bool = False,
        workspace_bytes: int = WORKSPACE_BYTES,
    ) -> None:
        """The arguments are those of Projectors. miller[G][3] holds the G-vectors of the density, in any order."""
        super().__init__(pseudopotentials, cell, species, positions, miller, gamma_half_sphere, workspace_bytes)
        self._matrices = (self._atoms, self._inner.width(), self._inner.width())

    def density(self, density_matrix: Array) -> Array:
        """The augmentation part of the density, for what Projectors.density_matrix() gives."""
        with Place(density_matrix=density_matrix) as place:
            given = place.take("density_matrix", density_matrix)
            rho = batch("density_matrix", given, 4)
            result = place.zeros([len(rho), len(self.miller)], "complex128")
            self._inner.density(place.export(rho), place.export(result))
            result = result if given.ndim == 4 else result[0]
        return place.give(result)

    def d_matrices(self, potential: Array) -> Array:
        """The screened D: the species' own, plus the integral of the potential with each Q_ij.

        Of four components, which are the charge and the magnetisation, only the first gets the species' own D.
        """
        with Place(potential=potential) as place:
            given = place.take("potential", potential, "complex128")
            field = batch("potential", given, 2)
            result = place.zeros([len(field), *self._matrices])
            self._inner.d_matrices(place.export(field), place.export(result))
            result = result if given.ndim == 2 else result[0]
        return place.give(result)

    def q_matrices(self, *, like: Array | None = None) -> Array:
        """Q_ij(G = 0), from which pw.x builds S, as Projectors does by default."""
        with Place(like=like) as place:
            result = place.zeros(self._matrices)
            self._inner.q_matrices(place.export(result))
        return place.give(result)

    def forces(self, density_matrix: Array, potential: Array) -> Array:
        """[atom][3], from the energy of the augmentation density in that potential, summed over spin components."""
        with Place(density_matrix=density_matrix, potential=potential) as place:
            result = place.zeros([self._atoms, 3])
            self._derivatives(place, density_matrix, potential, result)
        return place.give(result)

    def stress(self, density_matrix: Array, potential: Array) -> Array:
        """[3][3], on the host: the derivative of that energy by strain over the volume, at fixed arguments."""
        with Place(density_matrix=density_matrix, potential=potential) as place:
            stress = self._derivatives(place, density_matrix, potential, None)
        return place.kind.give_stress(stress)

    def _build(self, cell: Any, miller: NDArray[np.int32]) -> _native.Augmentation:
        options = self._workspace_bytes, self._is_half
        return _native.Augmentation(self._species, cell, self._types, self._positions, miller, *options)

    def _derivatives(self, place: Place, density_matrix: Array, potential: Array, forces: Array) -> list[list[float]]:
        rho = batch("density_matrix", place.take("density_matrix", density_matrix), 4)
        field = batch("potential", place.take("potential", potential, "complex128"), 2)
        return self._inner.derivatives(place.export(rho), place.export(field), place.export(forces))


class AtomicFields(InCrystal[_native.AtomicFields]):
    """The local potential and the core and atomic densities of a crystal, as complex [G] in hartree atomic units.

    A field is in the library and on the device of the array `like`. The default is NumPy.

    Forces are [atom][3]. They and the stresses are derivatives of volume * sum over G of field(G) conj(argument(G)),
    with volume * argument(G) held fixed.
    """

    def __init__(
        self,
        pseudopotentials: Species | Sequence[Species],
        cell: ArrayLike,
        species: ArrayLike,
        positions: ArrayLike,
        *,
        miller: ArrayLike,
        gamma_half_sphere: bool = False,
    ) -> None:
        """The arguments are those of Augmentation."""
        super().__init__(pseudopotentials, cell, species, positions, miller, gamma_half_sphere, WORKSPACE_BYTES)

    def local_potential(self, *, like: Array | None = None) -> Array:
        """At G = 0 the Coulomb part is left out."""
        return self._values(_LOCAL_POTENTIAL, like)

    def core_density(self, *, like: Array | None = None) -> Array:
        return self._values(_CORE_DENSITY, like)

    def atomic_density(self, *, like: Array | None = None) -> Array:
        """The valence charge of the free atoms, which is not rescaled to the number of electrons."""
        return self._values(_ATOMIC_DENSITY, like)

    def local_forces(self, density: Array) -> Array:
        """Of the local potential, for the whole valence density."""
        return self._forces(_LOCAL_POTENTIAL, "density", density)

    def core_forces(self, potential: Array) -> Array:
        """Of the core density, for the exchange-correlation potential."""
        return self._forces(_CORE_DENSITY, "potential", potential)

    def atomic_forces(self, potential: Array) -> Array:
        """Of the atomic density. For the last change of the potential, they correct unconverged forces."""
        return self._forces(_ATOMIC_DENSITY, "potential", potential)

    def local_stress(self, density: Array) -> Array:
        return self._stress(_LOCAL_POTENTIAL, "density", density)

    def core_stress(self, potential: Array) -> Array:
        return self._stress(_CORE_DENSITY, "potential", potential)

    def _build(self, cell: Any, miller: NDArray[np.int32]) -> _native.AtomicFields:
        options = self._workspace_bytes, self._is_half
        return _native.AtomicFields(self._species, cell, self._types, self._positions, miller, *options)

    def _values(self, field: int, like: Array | None) -> Array:
        with Place(like=like) as place:
            result = place.zeros([len(self.miller)], "complex128")
            self._inner.values(field, place.export(result))
        return place.give(result)

    def _forces(self, field: int, name: str, partner: Array) -> Array:
        with Place(**{name: partner}) as place:
            result = place.zeros([self._atoms, 3])
            self._derivatives(field, place, name, partner, result)
        return place.give(result)

    def _stress(self, field: int, name: str, partner: Array) -> Array:
        with Place(**{name: partner}) as place:
            stress = self._derivatives(field, place, name, partner, None)
        return place.kind.give_stress(stress)

    def _derivatives(self, field: int, place: Place, name: str, partner: Array, forces: Array) -> list[list[float]]:
        values = place.take(name, partner, "complex128")
        if tuple(values.shape) != (len(self.miller),):
            raise _native.Error(f"{name} has the shape {tuple(values.shape)}, expected {(len(self.miller),)}")
        return self._inner.derivatives(field, place.export(values), place.export(forces))
