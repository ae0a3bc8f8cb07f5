from collections.abc import Sequence
from typing import Any

version: str
backend: str
has_gpu: bool

class Error(ValueError): ...

def overlap(a: Any, b: Any, /) -> bool: ...
def add_linear_field(out: Any, psi: Any, strength: Any, grid_vectors: Any, begin: Any, origin: Any, /) -> None: ...
def spline(x: Any, values: Any, coefficients: Any, /) -> None: ...
def inner_products(x: Any, f: Any, g: Any, pairs: Any, power: int, result: Any) -> None: ...
def potential_integrals(x: Any, u: Any, v: Any, triples: Any, power: int, result: Any, /) -> None: ...
def read_particles(
    path: bytes, format: int | None, units: str | None
) -> tuple[Any, Any, Any, Any, int, float, list[str]]: ...

class GravitySources:
    def __init__(
        self, G: float, softening: float, fast: bool, fmm: bool, tolerance: float, spline: bool, on_gpu: bool, /
    ) -> None: ...
    def prepare(self, mass: Any, position: Any, velocity: Any, softening: Any) -> None: ...
    def evaluate(
        self, targets: Any, at: Any, velocity: Any, softening: Any, potential: Any, acceleration: Any, jerk: Any
    ) -> tuple[float | None, int, bool]: ...

class Projectors:
    def __init__(
        self, paths: Sequence[str], cutoff: float, cell: Any, species: Any, positions: Any, k: Any, miller: Any
    ) -> None: ...
    def layout(self) -> tuple[list[list[int]], list[int]]: ...
    def matrices(self) -> list[list[float]]: ...
    def values(self, beta: Any, /) -> None: ...
    def project(self, psi: Any, out: Any, /) -> None: ...
    def apply(self, psi: Any, out: Any, d: Any) -> None: ...
    def derivatives(
        self, psi: Any, occupations: Any, eigenvalues: Any, d: Any, q: Any, forces: Any
    ) -> list[list[float]]: ...

class Potential:
    @staticmethod
    def read(paths: Sequence[str], style: int | None) -> Potential: ...
    def warnings(self) -> list[str]: ...
    def mixed_precision_warning(self, elements: Sequence[str], /) -> str | None: ...

class Eam:
    def __init__(self, potential: Potential, elements: Sequence[str], mixed: bool, skin: float, /) -> None: ...
    def compute(
        self,
        cell: Any,
        periodic: Any,
        positions: Any,
        types: Any,
        with_virial: bool,
        forces: Any,
        energies: Any,
        virials: Any,
    ) -> tuple[float, list[float], int | None, int]: ...

class DynamicsOptions:
    def __init__(
        self,
        dt: float,
        skin: float,
        mixed: bool,
        temperature: float | None,
        langevin: float | None,
        damping: float,
        seed: int,
    ) -> None: ...

class Dynamics:
    def __init__(
        self,
        potential: Potential,
        elements: Sequence[str],
        types: Any,
        cell: Any,
        periodic: Any,
        positions: Any,
        velocities: Any,
        options: DynamicsOptions,
        /,
    ) -> None: ...
    def advance(self, steps: int, /) -> tuple[int, float, float, float, float, int | None]: ...
    def state(self, out: Any, /) -> None: ...
