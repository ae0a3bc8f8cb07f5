"""Reading and setting the atoms of a molecular dynamics run."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Array, Place, to_host
from ._kinds import NUMPY, Kind, kind_of
from ._native import Error
from ._potential import Potential
from ._sealed import Sealed
from ._structure import Start, one_name_each


def _place_for(kind: Kind) -> Place:
    """Arrays that the run cannot reach go through the host."""
    is_reachable = not kind.obstacle and (kind.gpu is None or _native.has_gpu)
    return Place(array=kind if is_reachable else NUMPY)


def _one_for_each_atom(name: str, array: Array, shape: tuple[int, ...]) -> Array:
    if tuple(array.shape) != shape:
        raise Error(f"{name} has the shape {tuple(array.shape)}, expected {shape}")
    return array


def read_only(array: Array) -> Array:
    """A change in place would not reach the run. Only NumPy can forbid it."""
    if isinstance(array, np.ndarray):
        array.flags.writeable = False
    return array


class AtomArrays(Sealed):
    """The per-atom arrays of Dynamics, which sets these attributes."""

    _inner: _native.Dynamics
    _start: Start
    _kind: Kind
    _potential: _native.ChosenPotential
    _whole: Potential | None  # with the elements that a change of species may bring in
    _renamed: dict[str, str]
    _has_set_species: bool

    def _take_in(self, new: list[str]) -> None:
        """Gives the run the tables of more elements."""
        raise NotImplementedError

    def _fetch(self, copy: Callable[..., None], **widths: int | None) -> list[Array]:
        """New arrays of the run's kind, with a row of that width for each atom, which `copy` fills."""
        count = len(self._start.types)
        with _place_for(self._kind) as place:
            arrays = {name: place.zeros([count, width] if width else [count]) for name, width in widths.items()}
            copy(**{name: place.export(array) for name, array in arrays.items()})
        return [self._kind.give(array) for array in arrays.values()]

    def _set_vectors(self, name: str, values: ArrayLike) -> None:
        with _place_for(kind_of(name, values)) as place:
            array = _one_for_each_atom(name, place.take(name, values), (len(self._start.types), 3))
            self._inner.set_atoms(**{name: place.export(place.copy(array.reshape(-1)))})

    def state(self) -> tuple[Array, Array]:
        """Copies of the positions, which are never wrapped into the cell, and of the velocities."""
        positions, velocities = self._fetch(self._inner.copy_state, positions=3, velocities=3)
        return positions, velocities

    @property
    def positions(self) -> Array:
        """A copy, in angstrom. Assign a whole array to move the atoms, fixed ones too."""
        return read_only(*self._fetch(self._inner.copy_state, positions=3))

    @positions.setter
    def positions(self, values: ArrayLike) -> None:
        self._set_vectors("positions", values)

    @property
    def velocities(self) -> Array:
        """A copy, in angstrom/ps. Assign a whole array to change them. Fixed coordinates stay at rest."""
        return read_only(*self._fetch(self._inner.copy_state, velocities=3))

    @velocities.setter
    def velocities(self, values: ArrayLike) -> None:
        self._set_vectors("velocities", values)

    @property
    def elements(self) -> tuple[str, ...]:
        """All of the potential's elements, in its order, whether the run has atoms of them or not."""
        names = self._potential.elements if self._whole is None else self._whole.elements
        return tuple(dict.fromkeys(_native.usual_spellings(names, names)))

    def _species_of(self, names: Sequence[str]) -> NDArray[np.int32]:
        elements = self.elements
        spelled = _native.usual_spellings(names, elements)
        if unknown := [name for name in spelled if name not in elements]:
            raise Error(f"the potential has no element {unknown[0]!r}, only {', '.join(elements)}")
        return np.array([elements.index(name) for name in spelled], np.int32)

    @property
    def species(self) -> Array:
        """A copy of each atom's index into `elements`. Assign a whole array, of indices or of names, to change them.

        An atom that changes keeps its velocity. It takes the mass that its new element's atoms have, or the element's
        own if they have several or there are none.
        """
        with _place_for(self._kind) as place:
            types = place.zeros([len(self._start.types)], "int32")
            self._inner.copy_state(types=place.export(types))
            species = place.take("species", self._species_of(self._start.elements), "int32")[types]
        return read_only(self._kind.give(species))

    @species.setter
    def species(self, values: ArrayLike | Sequence[str]) -> None:
        kind, elements = kind_of("species", values), self.elements
        if kind is NUMPY and (names := to_host("species", values)).dtype.kind in "UO":
            different, places = np.unique(names.astype(str), return_inverse=True)
            values = self._species_of([self._renamed.get(name, name) for name in different.tolist()])[places]
        with _place_for(kind) as place:
            species = _one_for_each_atom("species", place.take("species", values, "int32"), (len(self._start.types),))
            if len(species) > 0 and not 0 <= int(species.min()) <= int(species.max()) < len(elements):
                raise Error(f"species must lie from 0 to {len(elements) - 1}, for {', '.join(elements)}")
            absent = [(k, name) for k, name in enumerate(elements) if name not in self._start.elements]
            if new := [name for k, name in absent if bool((species == k).any())]:
                self._take_in(new)
            known = self._start.elements
            type_of = np.array([known.index(name) if name in known else -1 for name in elements])
            self._inner.set_atoms(types=place.export(place.take("species", type_of, "int32")[species]))
        self._has_set_species = True

    @property
    def symbols(self) -> tuple[str, ...]:
        """Each atom's element, by its name in the potential. Setting them is the same as setting `species`."""
        types = np.zeros(len(self._start.types), np.int32)
        self._inner.copy_state(types=types)
        return tuple(np.array(self._start.elements, str)[types].tolist())

    @symbols.setter
    def symbols(self, names: Sequence[str]) -> None:
        self.species = one_name_each(names)

    def forces(self) -> Array:
        """From the potential, in eV/angstrom. Fixed atoms have theirs too."""
        return self._fetch(self._inner.copy_results, forces=3)[0]

    def energies(self) -> Array:
        """Each atom's potential energy, in eV."""
        return self._fetch(self._inner.copy_results, energies=None)[0]

    def stresses(self) -> Array:
        """Each atom's stress times volume, in bar cubic angstrom. Their sum is stress() times the cell's volume."""
        return self._fetch(self._inner.copy_results, stresses=6)[0]
