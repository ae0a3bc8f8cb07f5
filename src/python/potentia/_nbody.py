"""N-body runs."""

import gzip
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array, Place, host_array
from ._gravity_arguments import DEFAULT_TOLERANCE, is_one_number, one_for_each, one_number, sums_on_gpu
from ._kinds import NUMPY, Kind, result_kind, warn_caller
from ._native import Error
from ._progress import ProgressLine
from ._sealed import Sealed
from .external import Field, _as_text

_DEFAULTS = {"precision": "double", "tolerance": DEFAULT_TOLERANCE, "eta": 0.02}


class StepTooShort(Error):
    """A particle needs a Hermite step below the floor. The run stays at its last block, and can be read and saved.

    Attributes:
        particle, neighbor: The rows of that particle and of the nearest other one with mass, or None if there is none.
        distance: Between the two.
        floor: The shortest step that the run takes.
    """

    def __init__(self, message: str, particle: int, neighbor: int | None, distance: float, floor: float) -> None:
        super().__init__(message, particle, neighbor, distance, floor)
        self.particle, self.neighbor, self.distance, self.floor = particle, neighbor, distance, floor

    def __str__(self) -> str:
        return str(self.args[0])


class NBodyState(NamedTuple):
    """Both are [particle][3], in the order in which the particles were given."""

    position: Array
    velocity: Array


@dataclass(frozen=True, eq=False)
class NBodyTotals:
    """The energy is the sum of the three parts. The vectors are NumPy arrays, and the second is about the origin."""

    energy: float
    kinetic_energy: float
    potential_energy: float
    external_energy: float
    momentum: Array
    angular_momentum: Array


class NBody(Sealed):
    """Moves particles under their own gravity and an external field, in any units.

    The steps do not depend on the times that are asked for, so output never changes a run. A run that is pickled,
    copied or saved continues exactly. G, softening, kernel, method, tolerance and precision are those of gravity().

    Args:
        mass: [particle], or one number for all. A particle without mass is a tracer.
        position, velocity: [particle][3]. They are copied.
        integrator: "hermite" is of fourth order, with a block step for each particle, and takes the direct sum only.
            "leapfrog" is kick-drift-kick, with the one step `dt`.
        eta: For "hermite": the factor under the root of Aarseth's criterion, as in NBODY6.
        dt: The step of "leapfrog", which needs it. For "hermite", the longest step.
        min_dt: For "hermite": a shorter step raises StepTooShort. By default the particles' time scale sets it.
        external: A model of potentia.external, or a sum or list of them.
        time: At the start. Its unit is that of length over that of speed.
        device: "host", "gpu", or "auto" for the GPU if an array is there or the particles are many.
    """

    def __init__(
        self,
        mass: Array,
        position: Array,
        velocity: Array,
        *,
        integrator: str = "hermite",
        eta: float = 0.02,
        dt: float | None = None,
        min_dt: float | None = None,
        external: Field | str | Iterable[Field | str] | None = None,
        time: float = 0.0,
        G: float = 1.0,
        softening: Array = 0.0,
        kernel: str = "plummer",
        method: str = "direct",
        tolerance: float = DEFAULT_TOLERANCE,
        precision: str = "double",
        device: str = "auto",
    ) -> None:
        if velocity is None:
            raise Error("velocity is None; for particles at rest, give zeros")
        is_common = is_one_number("softening", softening)
        kind = Place(mass=mass, position=position, velocity=velocity, softening=None if is_common else softening).kind
        position = host_array("position", position, "float64", (None, 3))
        count = len(position)
        velocity = host_array("velocity", velocity, "float64", (count or None, 3))
        own = np.zeros(0) if is_common else one_for_each("softening", softening, count)

        numbers = {"G": G, "tolerance": tolerance, "eta": eta, "dt": dt, "min_dt": min_dt}
        numbers["softening"] = softening if is_common else None
        settings: dict[str, Any] = {name: one_number(name, x) for name, x in numbers.items() if x is not None}
        settings.update(integrator=integrator, kernel=kernel, method=method, precision=precision)
        settings["external"] = "" if external is None else _as_text(external)
        # A default is left out, since an option without effect gets a warning.
        given = {name: str(value) for name, value in settings.items() if value != _DEFAULTS.get(name, ())}
        masses, start = one_for_each("mass", mass, count), one_number("time", time)
        self._start(_native.NBodySystem.of_arrays(masses, position, velocity, own, start, given), kind, device)

    def _start(self, system: _native.NBodySystem, kind: Kind, device: str) -> None:
        self._mass, self._kind, self._device = system.masses(), kind, device
        self._mass.flags.writeable = False
        self._on_gpu = sums_on_gpu(device, kind.gpu is not None, len(self._mass), len(self._mass))
        self._inner = _native.NBody(system, self._on_gpu)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, device: str = "auto") -> "NBody":
        """Continues the state that save() or the command `potentia evolve` has written, with its options."""
        run = cls.__new__(cls)
        run._start(_native.NBodySystem.of_state(os.fsencode(path), b""), NUMPY, device)
        if not run._inner.status()[3]:
            warn_caller(os.fsdecode(path) + _native.fresh_start_warning(""))
        return run

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a state, which is also an ordinary particle table. A name that ends in .gz is compressed."""
        text, target = self._inner.state_text(), Path(path).resolve()
        if target.suffix.lower() == ".gz":
            text = gzip.compress(text, compresslevel=1)
        if not target.is_file():
            target.write_bytes(text)
            return
        # An older state stays until the new one is whole.
        draft = target.with_name(f"{target.name}.potentia-{os.getpid()}.part")
        try:
            target.open("ab").close()  # which refuses a file that is read-only
            draft.write_bytes(text)
            draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in ("_inner", "_kind", "_mass")}
        # An array's library knows how to pickle its device.
        return {"attributes": kept, "state": self._inner.state_text(), "sample": self._kind.give(np.zeros(1, "f4"))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state["attributes"])
        system = _native.NBodySystem.of_state(b"the pickled run", state["state"])
        self._start(system, result_kind(position=state["sample"]), self._device)

    def advance_to(self, time: float, *, progress: bool | Callable[[float], object] = False) -> None:
        """Moves all particles to that time, which may not lie before the present one. Ctrl-C pauses the run.

        With progress=True a line on standard error tells how far it is. A function is called with the time reached,
        about ten times a second and at the end; an exception from it pauses the run too.
        """
        goal = one_number("time", time)
        line, first = ProgressLine(), self.time
        try:
            while True:
                if stop := self._inner.advance_towards(goal):
                    message, particle, neighbor, distance, floor = stop
                    raise StepTooShort(message, particle, None if neighbor < 0 else neighbor, distance, floor)
                reached = self.time
                if callable(progress):
                    progress(reached)
                elif progress and reached > first:
                    line.show(f"time {reached:.6g}", (reached - first) / (goal - first))
                if reached >= goal:
                    return
        finally:
            line.clear()

    def state(self) -> NBodyState:
        """New arrays of the positions and velocities at the present time, of the kind that the run was given."""
        with Place(position=self._kind) as place:
            arrays = [place.zeros([len(self._mass), 3]) for _ in range(2)]
            self._inner.copy_state(*map(place.export, arrays))
        return NBodyState(*map(place.give, arrays))

    def totals(self) -> NBodyTotals:
        """It takes one sum over the particles, by the run's method. For Hermite that sum is in double."""
        kinetic, potential, external, momentum, angular = self._inner.totals()
        energy = kinetic + potential + external
        if not np.isfinite(energy):
            raise Error("in these units the energy overflows a double")
        return NBodyTotals(energy, kinetic, potential, external, np.array(momentum), np.array(angular))

    def energy(self) -> float:
        """The total: kinetic, mutual and external."""
        return self.totals().energy

    def momentum(self) -> Array:
        return self.totals().momentum

    def angular_momentum(self) -> Array:
        """About the origin."""
        return self.totals().angular_momentum

    @property
    def time(self) -> float:
        return self._inner.status()[0]

    @property
    def blocks(self) -> int:
        """The block steps since the run's first start. Leapfrog's steps are blocks that hold every particle."""
        return self._inner.status()[1]

    @property
    def particle_steps(self) -> int:
        return self._inner.status()[2]

    @property
    def mass(self) -> Array:
        """[particle], as a read-only NumPy array."""
        return self._mass

    @property
    def device(self) -> str:
        """Where it runs: "host" or "gpu"."""
        return "gpu" if self._on_gpu else "host"
