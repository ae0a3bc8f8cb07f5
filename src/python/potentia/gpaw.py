"""A solver for GPAW's real-time TDDFT: TDDFT("ground.gpw", solver=potentia.gpaw.CSCG())."""

import os
import platform
import zlib
from typing import Any

import numpy as np
from gpaw.tddft.solvers import CSCG as GpawCSCG

from . import _native
from ._device import check_device
from ._gpaw_operator import Operator, obstacle_in
from ._kinds import warn_caller

__all__ = ["CSCG"]

_AGREEMENT = 1e-12  # of the two products, relative to their largest value


class CSCG(GpawCSCG):  # type: ignore[misc]
    """Solves GPAW's Crank-Nicolson systems with Potentia, and hands any other system to GPAW's own CSCG.

    Args:
        tolerance, max_iterations, eps: As for GPAW's CSCG.
        device: "host" or "gpu". "auto" takes the GPU if this build of Potentia has one, and no two ranks share it.

    Attributes:
        obstacle: Why GPAW's own solver did the last solve, or None if Potentia did it.
    """

    def __init__(
        self, tolerance: float = 1e-8, max_iterations: int = 1000, eps: float = 1e-15, *, device: str = "auto"
    ) -> None:
        super().__init__(tolerance, max_iterations, eps)
        check_device(device)
        self.obstacle: str | None = None
        self._device = device
        self._operator: Operator | None = None
        self._has_told = False
        self._mismatch: str | None = None

    def initialize(self, gd: Any, timer: Any) -> None:
        super().initialize(gd, timer)
        self._operator = self._mismatch = None

    def solve(self, A: Any, x: Any, b: Any, **options: Any) -> int:
        """Overwrites the guess x, and returns the most iterations that a band took."""
        self.obstacle = obstacle_in(A) or self._mismatch or self._load(A, x)
        if self.obstacle is not None or self._operator is None:
            self._tell(options.get("world"))
            return int(super().solve(A, x, b, **options))

        hamiltonian = self._operator.hamiltonian
        if self.timer is not None:
            self.timer.start("CSCG")
        try:
            _improve_guess(A, x, b)
            hamiltonian.solve(
                A.time_step / 2, b, x, in_place=True, tolerance=self.tol, max_iterations=self.max_iter, eps=self.eps
            )
        finally:
            if self.timer is not None:
                self.timer.stop("CSCG")
        self.iterations = hamiltonian.iterations
        return self.iterations

    def _load(self, A: Any, x: Any) -> str | None:
        """Gives Potentia the propagator's present operator. Each new kind of operator is compared with GPAW's."""
        if self._operator is None or self._operator.wfs is not A.wfs:
            self._operator = Operator(A.wfs, _device_of_rank(A.wfs.world, self._device))
        if self._operator.update(A) and not self._agrees(A, x.shape):
            self._mismatch = "its operator has a term that Potentia does not know"
        return self._mismatch

    def _agrees(self, A: Any, shape: tuple[int, ...]) -> bool:
        """Random bands weigh every term, even one that acts only in the vacuum. GPAW's product needs all bands."""
        assert self._operator is not None
        probe = np.random.default_rng(0).random((*shape, 2)).view(complex)[..., 0]
        expected = np.empty_like(probe)
        A.dot(probe, expected)
        found = self._operator.hamiltonian.apply(A.time_step / 2, probe[:2])
        error, size = (np.abs(values).max(initial=0) for values in (found - expected[:2], expected[:2]))
        return bool(self.gd.comm.sum_scalar(float(not error <= _AGREEMENT * size)) == 0)

    def _tell(self, world: Any) -> None:
        """A mismatch may be that of one spin or k-point, which rank 0 does not hold."""
        speaks = world is None or world.rank == 0 or (self._mismatch is not None and self.gd.comm.rank == 0)
        if speaks and not self._has_told:
            warn_caller(f"Potentia leaves this solve to GPAW's own CSCG, since {self.obstacle}")
        self._has_told = True


def _improve_guess(A: Any, x: Any, b: Any) -> None:
    """Starts the first solve of a SICN step from the old bands, each turned by the phase that an eigenstate would gain.

    GPAW's own guess takes an Euler step with an approximate inverse of S, which leaves a residual of a few percent.
    For an eigenstate, <psi|b> is 1 - i t energy, and the step multiplies psi by that over its conjugate.
    """
    for old, right in zip(getattr(A, "old_kpt_u", None) or (), A.tmp_kpt_u, strict=False):
        if b is right.psit_nG:
            overlaps = np.array([np.vdot(psi, band) for psi, band in zip(old.psit_nG, b, strict=True)], complex)
            A.gd.comm.sum(overlaps)
            np.multiply(old.psit_nG, np.exp(2j * np.angle(overlaps))[:, None, None, None], out=x)


def _device_of_rank(world: Any, device: str) -> str:
    """Gives the ranks the GPUs in turn, and one thread each unless told otherwise. It must precede the first call."""
    if world.size == 1:
        return device
    if "OMP_NUM_THREADS" not in os.environ:
        os.environ.setdefault("KOKKOS_NUM_THREADS", "1")
    if not _native.has_gpu:
        return device
    own = np.array([zlib.crc32(f"{platform.node()} {_native.take_gpu(world.rank)}".encode())])
    gpus = np.empty(world.size, own.dtype)
    world.all_gather(own, gpus)
    # Ranks that share a GPU wait for each other's turns on it, and are slower than on their cores.
    return "host" if device == "auto" and len(set(gpus)) < world.size else device
