"""Particles that stay where the sums run, for an integrator with individual time steps."""

from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array, host_array
from ._gravity_arguments import DEFAULT_TOLERANCE, Settings, is_one_number, one_for_each, one_number, sums_on_gpu
from ._kinds import result_kind
from ._sealed import Sealed


class BlockField(NamedTuple):
    """NumPy arrays, in the targets' order.

    Attributes:
        jerk: None for points without velocities.
        nearest, distance: The nearest other particle, without softening; or -1 and infinity.
    """

    potential: Array
    acceleration: Array
    jerk: Array
    nearest: Array
    distance: Array


def _ready(name: str, value: Array, dtype: str, *shape: int | None) -> Any:
    """A call takes microseconds, so an array that is already right goes through with few checks."""
    is_plain = type(value) is np.ndarray and value.dtype == dtype and value.flags.carray
    if is_plain and value.ndim == len(shape) and value.shape[1:] == shape[1:] and shape[0] in (None, len(value)):
        return value
    return host_array(name, value, dtype, shape)


def _vectors(name: str, value: Array, count: int | None) -> Any:
    return None if value is None else _ready(name, value, "float64", count, 3)


def _indices(name: str, value: Array) -> Any:
    if type(value) is np.ndarray and value.dtype == np.int64 and value.ndim == 1:
        narrow = value.astype(np.int32)
        if (narrow == value).all():
            return narrow
    return _ready(name, value, "int32", None)


def _numbers(name: str, value: Array, count: int) -> Any:
    """One number fills the array."""
    if value is None:
        return None
    if isinstance(value, float):
        return np.full(count, value)
    is_list = type(value) is np.ndarray and value.ndim == 1
    return _ready(name, value, "float64", count) if is_list else one_for_each(name, value, count)


class ResidentSources(Sealed):
    """Each particle has a time of its own. update() replaces a few, and evaluate() predicts them all, as
    x + v dt + a dt^2 / 2 + jerk dt^3 / 6, and takes the direct sum on a few.

    Args:
        mass, time, softening: [particle], or one number for all.
        position, velocity, acceleration, jerk: [particle][3]. The last two are zero if they are left out.
        G, precision, kernel, device: As for gravity().
    """

    def __init__(
        self,
        mass: Array,
        position: Array,
        velocity: Array,
        acceleration: Array | None = None,
        jerk: Array | None = None,
        *,
        time: Array = 0.0,
        G: float = 1.0,
        softening: Array = 0.0,
        precision: str = "double",
        kernel: str = "plummer",
        device: str = "auto",
    ) -> None:
        settings = Settings(G, precision, "direct", DEFAULT_TOLERANCE, kernel, device)
        options = settings.checked(any_softening=True)
        kind = result_kind(mass=mass, position=position, velocity=velocity, acceleration=acceleration, jerk=jerk)
        position = _ready("position", position, "float64", None, 3)
        is_common = is_one_number("softening", softening)
        on_gpu = sums_on_gpu(device, kind.gpu is not None, len(position), len(position))
        self._native = _native.ResidentSources(options, one_number("softening", softening) if is_common else 0, on_gpu)
        self._store(None, mass, position, velocity, acceleration, jerk, time, None if is_common else softening)

    def update(
        self,
        indices: Array,
        mass: Array,
        position: Array,
        velocity: Array,
        acceleration: Array | None = None,
        jerk: Array | None = None,
        *,
        time: Array,
        softening: Array | None = None,
    ) -> None:
        """Replaces the listed particles, each of which may be listed once. They keep their softening by default."""
        self._store(_indices("indices", indices), mass, position, velocity, acceleration, jerk, time, softening)

    def _store(
        self,
        indices: Any,
        mass: Array,
        position: Array,
        velocity: Array,
        acceleration: Array,
        jerk: Array,
        time: Array,
        softening: Array,
    ) -> None:
        n = len(position if indices is None else indices)
        self._native.store(
            indices,
            _numbers("mass", mass, n),
            _ready("position", position, "float64", n, 3),
            _ready("velocity", velocity, "float64", n, 3),
            _vectors("acceleration", acceleration, n),
            _vectors("jerk", jerk, n),
            _numbers("time", time, n),
            _numbers("softening", softening, n),
        )

    def evaluate(
        self,
        time: float,
        targets: Array | None = None,
        *,
        at: Array | None = None,
        at_velocity: Array | None = None,
        at_softening: Array | None = None,
    ) -> BlockField:
        """The field at that time, on the particles that `targets` lists or at separate points, as for gravity()."""
        if (targets is None) == (at is None) or at is None and not (at_velocity is None and at_softening is None):
            raise _native.Error("give either targets, or at with its at_velocity and at_softening")
        time = time if isinstance(time, float) else one_number("time", time)
        indices = None if targets is None else _indices("targets", targets)
        points = _vectors("at", at, None)
        n = len(points if indices is None else indices)
        jerk = np.empty((n, 3)) if at is None or at_velocity is not None else None
        field = BlockField(np.empty(n), np.empty((n, 3)), jerk, np.empty(n, np.int32), np.empty(n))
        velocity, softening = _vectors("at_velocity", at_velocity, n), _numbers("at_softening", at_softening, n)
        self._native.evaluate(time, indices, points, velocity, softening, *field)
        return field
