"""Checks the arguments of a gravity call, and chooses its device and its fields."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from . import _native
from ._arrays import Array, Place, choice, host_array, to_host
from ._device import runs_on_gpu
from ._foreign import require_plain, require_plain_numbers
from ._kinds import warn_caller
from ._native import Error

FIELDS = ("potential", "acceleration", "jerk")
DEFAULT_TOLERANCE = 1e-3

# Allocations and launches on a GPU take about as long as this many pairs on the host.
_FEWEST_PAIRS_FOR_GPU = 1 << 22
# And the copy of a particle or a point takes about as long as this many.
_FEWEST_PARTNERS_FOR_GPU = 32


def is_one_number(name: str, value: Array) -> bool:
    require_plain(name, value)
    return bool((value if hasattr(value, "ndim") else to_host(name, value)).ndim == 0)


def one_number(name: str, value: Array) -> float:
    return float(host_array(name, value, "float64", ()))


def one_for_each(name: str, value: Array, count: int) -> Array:
    """A NumPy array [count], which one number fills."""
    if is_one_number(name, value):
        return np.full(count, one_number(name, value))
    return host_array(name, value, "float64", (count,))


def vectors(place: Place, name: str, value: Array, count: int | None = None) -> Array:
    """An array [count][3]."""
    array = place.take(name, value)
    shape = tuple(array.shape)
    if shape == (0,):
        array, shape = array.reshape(0, 3), (0, 3)
    if len(shape) != 2 or shape[1] != 3 or count not in (None, shape[0]):
        raise Error(f"{name} has extents {shape}, expected ({'any' if count is None else count}, 3)")
    return array


def numbers(place: Place, name: str, value: Array, count: int) -> Array:
    """An array [count], which one number fills."""
    array = place.take(name, value)
    if tuple(array.shape) not in ((), (count,)):
        raise Error(f"{name} has extents {tuple(array.shape)}, expected ({count},) or one number")
    return array if array.ndim == 1 else place.repeat(array, count)


@dataclass(frozen=True)
class Settings:
    G: float
    precision: str
    method: str
    tolerance: float
    kernel: str
    device: str

    def checked(self, any_softening: bool) -> _native.GravityOptions:
        require_plain_numbers(G=self.G, tolerance=self.tolerance)
        return _native.GravityOptions.checked(
            self.G, self.precision, self.method, self.tolerance, self.kernel, any_softening
        )


def sums_on_gpu(device: str, has_gpu_arrays: bool, sources: int, targets: int) -> bool:
    is_large = sources * targets >= _FEWEST_PAIRS_FOR_GPU and min(sources, targets) >= _FEWEST_PARTNERS_FOR_GPU
    return runs_on_gpu(device, has_gpu_arrays=has_gpu_arrays, is_worth_copying=is_large)


class Targets:
    """Where the field is wanted: on all particles, on those that `indices` lists, or at `points`."""

    def __init__(self, place: Place, targets: Array, at: Array, at_velocity: Array, at_softening: Array) -> None:
        if targets is not None and at is not None:
            raise Error("give either targets or at, not both")
        if at is None and (at_velocity is not None or at_softening is not None):
            raise Error("at_velocity and at_softening belong to the points of at, which is not given")
        self.place = place
        self.indices = self.points = self.velocity = self.softening = None
        self.count: int | None = None  # for all particles
        if targets is not None:
            self.indices = self.place.take("targets", targets, "int32")
            if self.indices.ndim != 1:
                raise Error(f"targets has extents {tuple(self.indices.shape)}, expected a list of indices")
            self.count = len(self.indices)
        if at is not None:
            self.points = vectors(self.place, "at", at)
            self.count = len(self.points)
            if at_velocity is not None:
                self.velocity = vectors(self.place, "at_velocity", at_velocity, self.count)
            if at_softening is not None:
                self.softening = numbers(self.place, "at_softening", at_softening, self.count)


def choose_fields(fields: str | Iterable[str] | None, method: str, moving: bool, targets: Targets) -> list[str]:
    can_jerk = moving and (targets.points is None or targets.velocity is not None)
    if fields is None:
        fields = FIELDS if can_jerk and method == "direct" else FIELDS[:2]
    chosen = [fields] if isinstance(fields, str) else list(fields)
    for name in chosen:
        choice("a name in fields", name, FIELDS)
    if not chosen and targets.count is not None:
        raise Error("with targets or at there is no energy, so a field must be asked for")
    if "jerk" in chosen and not can_jerk:
        raise Error("the jerk needs " + ("at_velocity" if moving else "the particles' velocity"))
    if "jerk" in chosen and method == "fmm":
        warn_caller("only the direct sum gives jerks, so it is taken in place of method='fmm'")
    if "jerk" not in chosen and targets.velocity is not None:
        warn_caller("at_velocity has no effect, since the jerk is not computed")
    return chosen
