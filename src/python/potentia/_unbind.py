"""The particles of a halo, a satellite or a cluster that their own gravity binds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import Array, host_array, to_host
from ._device import runs_on_gpu
from ._gravity import gravity
from ._gravity_arguments import DEFAULT_TOLERANCE, is_one_number, one_for_each, one_number
from ._kinds import kind_of, leading_kind
from ._native import Error

_CORE_SIZE = 100  # the deepest particles, whose velocity is that of the first pass
_FMM_TOLERANCE = 1e-4

_Potential = Callable[..., Any]  # of positions, among all particles or the listed ones


@dataclass(frozen=True, eq=False)
class UnbindResult:
    """If nothing is bound, the centre and the velocity are None.

    Attributes:
        bound: [particle], true for those that are bound.
        mass: Their mass.
        centre: [3], the given position of the deepest of them, or of a central body that dominates them.
        velocity: [3], that of their centre of mass.
        passes: How many times particles were tested.
    """

    bound: Array
    mass: float
    centre: Array
    velocity: Array
    passes: int


def _require_finite(**arrays: Any) -> None:
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            row = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0, 0]
            raise Error(f"{name} is not finite" + (f" in row {row}" if np.ndim(array) else ""))


def _nearest_images(position: Any, centre: Any, box: Any) -> Any:
    return position - box * np.round((position - centre) / box)


def _opposite_widest_gaps(position: Any, box: Any) -> Any:
    """The centre of a box whose faces lie, along each axis, in the widest gap between the particles."""
    ordered = np.sort(position % box, axis=0)
    gaps = np.diff(ordered, axis=0, append=ordered[:1] + box)
    widest = gaps.argmax(0), np.arange(3)
    return ordered[widest] + gaps[widest] / 2 + box / 2


def _unwrapped(position: Any, box: Any, potential_of: _Potential) -> tuple[Any, Any]:
    """Each particle's image that is nearest to the deepest particle, and the potential of those images."""
    rough = _nearest_images(position, _opposite_widest_gaps(position, box), box)
    potential = potential_of(rough)
    position = _nearest_images(rough, rough[potential.argmin()], box)
    return position, potential if (position == rough).all() else potential_of(position)


def _mean(velocity: Any, mass: Any) -> Any:
    return np.average(velocity, axis=0, weights=mass if mass.any() else None)


def _kinetic_energy(velocity: Any, frame: Any) -> Any:
    return ((velocity - frame) ** 2).sum(-1) / 2


def _core_velocity(mass: Any, velocity: Any, potential: Any) -> Any:
    """The core's mean velocity, without the particles that only pass through it.

    Its members are those that are bound in the best of these frames: the mean of all, and each particle's own.
    """
    weight = mass if mass.any() else np.ones(len(mass))
    frames = np.vstack([_mean(velocity, mass), velocity])
    is_bound = _kinetic_energy(velocity, frames[:, None]) + potential < 0
    members = is_bound[(is_bound * weight).sum(1).argmax()]
    return _mean(velocity[members], mass[members]) if members.any() else frames[0]


def _start(mass: Any, position: Any, velocity: Any, potential: Any, potential_of: _Potential) -> tuple[Any, int | None]:
    """The velocity of the first pass's frame, and the central body if there is one.

    That body makes most of the core's potential and moves with it, as a black hole does in a cusp. Since no particle
    feels itself, its own potential may be shallow, or zero.
    """
    core = np.argsort(potential, kind="stable")[:_CORE_SIZE]
    distance = np.linalg.norm(position - position[core[0]], axis=1)
    heaviest = int(np.where(distance <= distance[core].max(), mass, 0).argmax())
    others = core[core != heaviest]
    if mass[heaviest] <= mass[others].sum():
        return _core_velocity(mass[core], velocity[core], potential[core]), None
    frame, depth = _core_velocity(mass[others], velocity[others], potential[others]), np.median(potential[others])
    its_share = potential_of(position, np.append(others, heaviest))[:-1] - potential_of(position, others)
    is_central = np.median(its_share) < depth / 2 and _kinetic_energy(velocity[heaviest], frame) + depth < 0
    return (velocity[heaviest], heaviest) if is_central else (frame, None)


def unbind(
    mass: Array,
    position: Array,
    velocity: Array,
    *,
    G: float = 1.0,
    softening: Array = 0.0,
    kernel: str = "plummer",
    box: Array | None = None,
    thermal_energy: Array = 0.0,
    hubble_rate: float = 0.0,
    method: str = "fmm",
    tolerance: float | None = None,
    device: str = "auto",
) -> UnbindResult:
    """Finds the bound system around the deepest particles, by removing those of positive energy until none is left.

    The first pass measures velocities against the 100 deepest particles, and later ones against the centre of mass of
    those that are left. The potential is that of the particles that are left, and is zero at infinity.

    Args:
        mass: [particle], or one number for all.
        position, velocity: [particle][3]. They are physical, not comoving.
        G, softening, kernel, method, device: As in gravity().
        box: The length of a periodic box, or three lengths. Each particle counts once, at its image that is nearest to
            the deepest particle.
        thermal_energy: For each unit of mass: one number, or [particle].
        hubble_rate: Adds the Hubble flow, this rate times the position, to peculiar velocities.
        tolerance: For "fmm": 1e-4 by default.
    """
    arrays = {"mass": mass, "position": position, "velocity": velocity}
    kind = leading_kind([kind_of(name, value) for name, value in arrays.items()])
    if runs_on_gpu(device, has_gpu_arrays=kind.gpu is not None, is_worth_copying=False):
        device = "gpu"  # the sums below get copies on the host, and "auto" would go by their size
    position = given_position = host_array("position", position, "float64", [None, 3])
    n = len(position)
    velocity = host_array("velocity", velocity, "float64", [n or None, 3])
    mass, heat = one_for_each("mass", mass, n), one_for_each("thermal_energy", thermal_energy, n)
    own_softening = None if is_one_number("softening", softening) else one_for_each("softening", softening, n)
    hubble_rate = one_number("hubble_rate", hubble_rate)
    _require_finite(position=position, velocity=velocity, thermal_energy=heat, hubble_rate=hubble_rate)
    if (heat < 0).any():
        raise Error(f"thermal_energy is negative in row {(heat < 0).argmax()}")
    if box is not None:
        box = one_for_each("box", box, 3)
        if not (np.isfinite(box) & (box > 0)).all():
            raise Error(f"box is {box.tolist()}, expected lengths above 0, or None if space is not periodic")
    if tolerance is None:
        tolerance = _FMM_TOLERANCE if method == "fmm" else DEFAULT_TOLERANCE
    options: dict[str, Any] = {"G": G, "kernel": kernel, "method": method, "tolerance": tolerance, "device": device}

    def potential_of(places: Any, rows: Any = ...) -> Any:
        lengths = to_host("softening", softening)[()] if own_softening is None else own_softening[rows]
        return gravity(mass[rows], places[rows], softening=lengths, fields="potential", **options).potential

    if box is None or n == 0:
        potential = potential_of(position)
    else:
        position, potential = _unwrapped(position, box, potential_of)
    if not G > 0:
        raise Error(f"G is {G}, expected a number above 0")
    is_bound = np.zeros(n, bool)
    if n < 2:
        return UnbindResult(kind.give(is_bound), 0.0, None, None, 0)

    moving = velocity + hubble_rate * (position - position[potential.argmin()])
    frame, central = _start(mass, position, moving, potential, potential_of)
    left, passes = np.arange(n), 0
    while True:
        stays = (_kinetic_energy(moving[left], frame) + heat[left] + potential < 0) | (left == central)
        left, passes = left[stays], passes + 1
        if len(left) < 2:
            return UnbindResult(kind.give(is_bound), 0.0, None, None, passes)
        if not stays.all():
            potential = potential_of(position, left)
        elif passes > 1:
            break
        frame = _mean(moving[left], mass[left])

    is_bound[left] = True
    centre = given_position[left[potential.argmin()] if central is None else central].copy()
    drift = _mean(velocity[left], mass[left])
    return UnbindResult(kind.give(is_bound), float(mass[left].sum()), kind.give(centre), kind.give(drift), passes)
