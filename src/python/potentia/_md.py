import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import host_array
from ._files import Paths, read_potential, runs_mixed, warn_past_table
from ._foreign import require_plain_numbers
from ._native import Error

_DAMPING = 0.1


class Thermo(NamedTuple):
    """Energies are totals in eV, temp is in K, and press is in bar: NaN if the cell has no volume."""

    step: int
    pe: float
    ke: float
    temp: float
    press: float


class Dynamics:
    """Molecular dynamics with an EAM potential, in angstrom, eV and ps. It runs on the GPU if the build has one."""

    def __init__(
        self,
        potential: Paths,
        symbols: Sequence[str],
        positions: ArrayLike,
        cell: ArrayLike | None = None,
        pbc: bool | ArrayLike = True,
        *,
        dt: float,
        velocities: ArrayLike | None = None,
        temperature: float | None = None,
        langevin: float | None = None,
        damping: float = _DAMPING,
        seed: int = 1,
        style: str | None = None,
        precision: str = "double",
        skin: float = 1.0,
    ) -> None:
        """
        Args:
            potential, style, precision: As for potentia.ase.EAM. The potential also gives the masses.
            symbols: Each atom's element.
            cell, pbc: Lattice vectors, one a row, and which of them are periodic. No cell means a free cluster.
            velocities: In angstrom/ps, which is not ASE's unit. The default is rest.
            temperature: Replaces the velocities by random ones, in K.
            langevin, damping: A thermostat's temperature and time constant. Without one the energy is conserved.
        """
        names, types = np.unique(np.array(list(symbols), str), return_inverse=True)
        if "" in names:
            raise Error("an atom has an empty symbol")
        if np.shape(pbc) not in ((), (3,)) or np.asarray(pbc).dtype.kind not in "biuf":
            raise Error("pbc must be one flag or three")
        require_plain_numbers(dt=dt, temperature=temperature, langevin=langevin, damping=damping, skin=skin)
        if cell is None and np.ndim(pbc) > 0 and np.any(pbc):
            warnings.warn("pbc has no effect without a cell", RuntimeWarning, stacklevel=2)
        if langevin is None and damping != _DAMPING:
            warnings.warn("damping has no effect without langevin", RuntimeWarning, stacklevel=2)
        self._count = len(types)
        self._has_warned = False
        tables = read_potential(potential, style)
        mixed = runs_mixed(precision, tables, names.tolist())
        self._inner = _native.Dynamics(
            tables,
            names.tolist(),
            types.astype(np.int32),
            host_array("cell", np.zeros((3, 3)) if cell is None else cell, "float64", [3, 3]).tolist(),
            [cell is not None and bool(flag) for flag in np.broadcast_to(pbc, 3)],
            host_array("positions", positions, "float64", [None, 3]),
            host_array("velocities", [] if velocities is None else velocities, "float64", [None, 3]),
            _native.DynamicsOptions(dt, skin, mixed, temperature, langevin, damping, seed),
        )

    def advance(self, steps: int) -> Thermo:
        """Takes that many steps, which may be none, and reports on the last. Ctrl-C stops it between two steps."""
        atom_steps = 400_000_000 if _native.backend == "Cuda" else 1_000_000  # under a second's worth
        while True:
            part = min(steps, max(1, min(atom_steps // (self._count + 1), 1000)))
            step, pe, ke, temp, press, past_table = self._inner.advance(part)
            if past_table is not None and not self._has_warned:
                self._has_warned = True
                warn_past_table(past_table)
            steps -= part
            if steps == 0:
                return Thermo(step, pe, ke, temp, press)

    def state(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Copies of the positions, which are never wrapped into the cell, and of the velocities."""
        both = np.empty((2, self._count, 3))
        self._inner.state(both)
        return both[0], both[1]
