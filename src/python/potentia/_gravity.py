import atexit
import math
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from . import _native
from ._arrays import Array, Place, to_host
from ._gravity_arguments import (
    DEFAULT_TOLERANCE,
    FIELDS,
    Settings,
    Targets,
    choose_fields,
    is_one_number,
    numbers,
    sums_on_gpu,
    vectors,
)
from ._native import Error
from ._sealed import Sealed


@dataclass(frozen=True, eq=False)
class GravityResult:
    """A field that was not asked for is None. So is what needs velocities without them, the potential energy W with
    `targets` or `at`, and the virial ratio K/|W| when W = 0.

    Attributes:
        n, kinetic_energy: Of all particles, whatever the targets.
        coincident_pairs: Those left out for being at one place: pairs of particles with mass, or with `targets` or
            `at`, pairs of a target and a particle with mass.
        method, device: Those that ran: "direct" or "fmm", and "host" or "gpu".
        tolerance: None unless method="fmm" was asked for.
    """

    n: int
    precision: str
    G: float
    softening: Array
    potential_energy: float | None
    kinetic_energy: float | None
    virial_ratio: float | None
    coincident_pairs: int
    potential: Array
    acceleration: Array
    jerk: Array
    method: str
    tolerance: float | None
    kernel: str
    device: str


def _particle_arrays(mass: Array, position: Array, velocity: Array, softening: Array) -> dict[str, Array]:
    """The particles' arguments that decide where a call runs. A single softening does not."""
    arrays = {"mass": mass, "position": position, "velocity": velocity}
    return arrays if is_one_number("softening", softening) else {**arrays, "softening": softening}


def _for_caller(place: Place, result: GravityResult) -> GravityResult:
    return replace(result, **{name: place.give(getattr(result, name)) for name in FIELDS})


# The sources of the last gravity() call, with the key of the calls that may use their workspace again. A call takes
# them out while it runs, so that no two share them.
_spare: deque[tuple[object, _native.GravitySources]] = deque(maxlen=1)
atexit.register(_spare.clear)
_MOST_KEPT = 1 << 24  # particles or targets


def _take_spare(key: object) -> _native.GravitySources | None:
    """Frees those with another key."""
    with suppress(IndexError):
        kept_for, sources = _spare.pop()
        if kept_for == key:
            return sources
    return None


class _Prepared:
    """The extension's sources, with what a result says of them."""

    def __init__(
        self,
        settings: Settings,
        mass: Array,
        position: Array,
        velocity: Array,
        softening: Array,
        targets: Targets,
        keeps_velocity: bool,
        may_soften_points: bool,
        takes_spare: bool = False,
    ) -> None:
        """`targets` are those to choose the device for."""
        self.settings, self.softening, place = settings, softening, targets.place
        is_common = is_one_number("softening", softening)
        is_softened = not is_common or to_host("softening", softening) != 0
        options = settings.checked(bool(is_softened or may_soften_points))
        position = vectors(place, "position", position)
        self.n = n = len(position)
        mass = numbers(place, "mass", mass, n)
        self.kinetic_energy = None
        if velocity is not None:
            velocity = vectors(place, "velocity", velocity, n)
            self.kinetic_energy = float((mass * (velocity * velocity).sum(1)).sum()) / 2
        own = None if is_common else numbers(place, "softening", softening, n)
        count = n if targets.count is None else targets.count
        self.on_gpu = sums_on_gpu(settings.device, place.is_gpu, n, count)
        common = softening if own is None else 0.0
        if hasattr(common, "__dlpack__"):
            common = to_host("softening", common)[()]
        # A workspace only grows, so the key holds the rough size of the problem.
        self.size = max(n, count)
        exact = replace(settings, G=float(settings.G), tolerance=float(settings.tolerance))
        self.key = (exact, type(common), common, self.on_gpu, self.size.bit_length())
        spare = _take_spare(self.key) if takes_spare else None
        self.native = spare or _native.GravitySources(options, common, self.on_gpu)
        self.native.prepare(*self._export(place, mass, position, velocity if keeps_velocity else None, own))
        if not math.isfinite(self.kinetic_energy or 0.0):
            raise Error("a velocity is not finite, or in these units the kinetic energy overflows a double")

    def _export(self, place: Place, *arrays: Array) -> list[object]:
        """The extension copies a host array to the GPU in one piece, so it must have no gaps."""
        if self.on_gpu and not place.is_gpu:
            return [None if array is None else np.ascontiguousarray(array) for array in arrays]
        return [place.export(array) for array in arrays]

    def evaluate(self, targets: Targets, wanted: list[str]) -> GravityResult:
        if targets.place.is_gpu and not self.on_gpu:
            raise Error("an argument is on the GPU, but the sources are on the host; prepare them with device='gpu'")
        count = self.n if targets.count is None else targets.count
        shapes = ([count], [count, 3], [count, 3])
        out = [targets.place.zeros(s) if name in wanted else None for name, s in zip(FIELDS, shapes, strict=True)]
        arrays = (targets.indices, targets.points, targets.velocity, targets.softening, *out)
        energy, coincident, used_fmm = self.native.evaluate(*self._export(targets.place, *arrays))
        settings, kinetic = self.settings, self.kinetic_energy
        asked_for_fmm = settings.method == "fmm"
        return GravityResult(
            n=self.n,
            precision="double" if asked_for_fmm else settings.precision,
            G=settings.G,
            softening=self.softening,
            potential_energy=energy,
            kinetic_energy=kinetic,
            virial_ratio=None if kinetic is None or not energy else kinetic / abs(energy),
            coincident_pairs=coincident,
            potential=out[0],
            acceleration=out[1],
            jerk=out[2],
            method="fmm" if used_fmm else "direct",
            tolerance=settings.tolerance if asked_for_fmm else None,
            kernel=settings.kernel,
            device="gpu" if self.on_gpu else "host",
        )


def gravity(
    mass: Array,
    position: Array,
    velocity: Array | None = None,
    *,
    G: float = 1.0,
    softening: Array = 0.0,
    precision: str = "double",
    method: str = "direct",
    tolerance: float = DEFAULT_TOLERANCE,
    kernel: str = "plummer",
    targets: Array | None = None,
    at: Array | None = None,
    at_velocity: Array | None = None,
    at_softening: Array | None = None,
    fields: str | Iterable[str] | None = None,
    device: str = "auto",
) -> GravityResult:
    """The energies and the field of particles, in any units. Pairs at one place add nothing, unless they are softened.

    The workspace of the last call is kept for the next, if it had at most 2^24 particles. A small call frees it.

    Args:
        mass: [particle], or one number for all.
        position, velocity: [particle][3].
        softening: One number, or [particle].
        precision: Of the direct method: "double", or "fast" for floats between groups that are well apart.
        method: "direct" sums over all pairs. "fmm" is the fast multipole method, whose time grows as N; it takes the
            direct sum in double for jerks, small problems and tolerances below 1e-6.
        tolerance: For "fmm": a bound of at most 1e-2 on the rms relative errors of acceleration and potential.
        kernel: With "plummer" the softening is the Plummer length, and a pair takes the rms of its two. With "spline"
            it is the radius from which Gadget's cubic spline is Newtonian, and a pair takes the larger.
        targets: Indices of the particles whose field is wanted, in place of all.
        at: [point][3], separate points whose field is wanted.
        at_velocity: [point][3], for the jerk at those points.
        at_softening: One number, or [point]. By default a point feels each particle with that particle's softening.
        fields: Which of "potential", "acceleration" and "jerk" to compute. By default the first two, and with the
            direct method also the jerk if there are velocities. () gives the energies alone, in a fraction of the time.
        device: "host", "gpu", or "auto" for the GPU if an array is there or the work is worth the copy.
    """
    settings = Settings(G, precision, method, tolerance, kernel, device)
    particles = _particle_arrays(mass, position, velocity, softening)
    with Place(targets=targets, at=at, at_velocity=at_velocity, at_softening=at_softening, **particles) as place:
        where = Targets(place, targets, at, at_velocity, at_softening)
        wanted = choose_fields(fields, method, velocity is not None, where)
        prepared = _Prepared(
            settings,
            mass,
            position,
            velocity,
            softening,
            where,
            "jerk" in wanted,
            at_softening is not None,
            takes_spare=True,
        )
        result = prepared.evaluate(where, wanted)
    if prepared.size <= _MOST_KEPT:
        _spare.append((prepared.key, prepared.native))
    return _for_caller(place, result)


class GravitySources(Sealed):
    """Particles that are checked, copied and sorted once, and then serve many calls of evaluate().

    The arguments are those of gravity(), and the arrays are free to change afterwards. device="auto" chooses as for
    the field on all particles.
    """

    def __init__(
        self,
        mass: Array,
        position: Array,
        velocity: Array | None = None,
        *,
        G: float = 1.0,
        softening: Array = 0.0,
        precision: str = "double",
        method: str = "direct",
        tolerance: float = DEFAULT_TOLERANCE,
        kernel: str = "plummer",
        device: str = "auto",
    ) -> None:
        settings = Settings(G, precision, method, tolerance, kernel, device)
        with Place(**_particle_arrays(mass, position, velocity, softening)) as place:
            everywhere = Targets(place, None, None, None, None)
            self._prepared = _Prepared(
                settings, mass, position, velocity, softening, everywhere, keeps_velocity=True, may_soften_points=True
            )
        self._kinds = place.kinds

    def evaluate(
        self,
        *,
        targets: Array | None = None,
        at: Array | None = None,
        at_velocity: Array | None = None,
        at_softening: Array | None = None,
        fields: str | Iterable[str] | None = None,
    ) -> GravityResult:
        """What gravity() gives with these arguments."""
        prepared = self._prepared
        moving = prepared.kinetic_energy is not None
        with Place(targets=targets, at=at, at_velocity=at_velocity, at_softening=at_softening, **self._kinds) as place:
            where = Targets(place, targets, at, at_velocity, at_softening)
            result = prepared.evaluate(where, choose_fields(fields, prepared.settings.method, moving, where))
        return _for_caller(place, result)
