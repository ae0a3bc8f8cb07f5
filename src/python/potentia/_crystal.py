"""What the plane-wave classes share: a crystal, its G-vectors, and the extension's object that is built on them."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import host_array
from ._pseudopotential import Species, pseudopotential_of, species_of
from ._sealed import Sealed

WORKSPACE_BYTES = 1 << 30

Inner = TypeVar("Inner", _native.Projectors, _native.Augmentation, _native.AtomicFields)


def cell_vectors(cell: ArrayLike) -> Any:
    return host_array("cell", cell, "float64", [3, 3]).tolist()


def miller_indices(miller: ArrayLike) -> NDArray[np.int32]:
    return np.array(host_array("miller", miller, "int32", [None, 3]))


def _fractional(positions: ArrayLike) -> Any:
    return host_array("positions", positions, "float64", [None, 3]).tolist()


class InCrystal(Sealed, Generic[Inner]):
    """A copy or a pickle holds the pseudopotentials' arrays, so it needs no files, and it changes on its own."""

    miller: NDArray[np.int32]

    def __init__(
        self,
        pseudopotentials: Species | Sequence[Species],
        cell: ArrayLike,
        species: ArrayLike,
        positions: ArrayLike,
        miller: ArrayLike,
        is_half: bool,
        workspace_bytes: int,
    ) -> None:
        self._species = species_of(pseudopotentials)
        self._types = host_array("species", species, "int32", [None]).tolist()
        self._positions, self._atoms = _fractional(positions), len(self._types)
        self._is_half, self._workspace_bytes = bool(is_half), workspace_bytes
        self._place_in(cell, miller)

    def set_positions(self, positions: ArrayLike) -> None:
        """Moves the atoms to other fractional positions."""
        moved = _fractional(positions)
        self._inner.set_positions(moved)
        self._positions = moved

    def set_cell(self, cell: ArrayLike, miller: ArrayLike | None = None) -> None:
        """Moves to other lattice vectors, and keeps all that is fractional. After an error nothing has changed.

        Args:
            miller: Other G-vectors. By default the Miller indices stay, so that arrays over G keep their meaning.
        """
        self._place_in(cell, self.miller if miller is None else miller)

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name != "_inner"}
        return {**kept, "_species": [pseudopotential_of(one) for one in self._species]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _species=species_of(state["_species"]))
        self._place_in(self._cell, self.miller)

    def _place_in(self, cell: ArrayLike, miller: ArrayLike) -> None:
        vectors, indices = cell_vectors(cell), miller_indices(miller)
        self._inner: Inner = self._build(vectors, indices)
        self._cell: Any = vectors
        self._publish(miller=indices)

    def _build(self, cell: Any, miller: NDArray[np.int32]) -> Inner:
        raise NotImplementedError
