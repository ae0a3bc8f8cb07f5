import math
from dataclasses import dataclass

from . import _native
from ._arrays import Array, Place, choice
from ._foreign import require_plain_numbers
from ._native import Error


@dataclass(frozen=True, eq=False)
class GravityResult:
    """What needs velocities is None without them, and so is the virial ratio K/|W| when W = 0."""

    n: int
    precision: str
    G: float
    softening: float
    potential_energy: float
    kinetic_energy: float | None
    virial_ratio: float | None
    coincident_pairs: int
    potential: Array
    acceleration: Array
    jerk: Array


def _vectors(place: Place, name: str, value: Array) -> Array:
    array = place.take(name, value)
    return array.reshape(0, 3) if tuple(array.shape) == (0,) else array


def gravity(
    mass: Array,
    position: Array,
    velocity: Array | None = None,
    *,
    G: float = 1.0,
    softening: float = 0.0,
    precision: str = "double",
    per_particle: bool = True,
) -> GravityResult:
    """Direct sums over all pairs, in any units. Pairs at one place add nothing, unless they are softened.

    Args:
        mass: [particle].
        position, velocity: [particle][3].
        softening: The Plummer length.
        precision: "double", or "fast" for floats between groups that are well apart.
        per_particle: False leaves the potential, acceleration and jerk None, and takes a fraction of the time.
    """
    fast = bool(choice("precision", precision, ("double", "fast")))
    require_plain_numbers(G=G, softening=softening)
    place = Place(mass, position, velocity)
    mass = place.take("mass", mass)
    position = _vectors(place, "position", position)
    velocity = None if velocity is None else _vectors(place, "velocity", velocity)
    n = math.prod(mass.shape)
    fields = [
        place.zeros(shape) if per_particle and wanted else None
        for shape, wanted in (([n], True), ([n, 3], True), ([n, 3], velocity is not None))
    ]
    mass_in, position_in, velocity_in, *out = map(place.export, (mass, position, velocity, *fields))
    energy, coincident = _native.gravity(mass_in, position_in, velocity_in, G, softening, fast, *out)
    kinetic = None if velocity is None else float((mass * (velocity * velocity).sum(1)).sum()) / 2
    largest = [float(abs(field).max()) for field in fields if field is not None and n > 0]
    if not all(map(math.isfinite, [energy, kinetic or 0.0, *largest])):
        raise Error("a velocity is not finite, or in these units the results overflow a double")
    ratio = None if kinetic is None or energy == 0 else kinetic / abs(energy)
    return GravityResult(n, precision, G, softening, energy, kinetic, ratio, coincident, *fields)
