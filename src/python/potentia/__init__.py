"""Kernels for the potentials of physics codes.

It takes the arrays of NumPy, JAX, PyTorch, CuPy and any other library with DLPack, and returns the same kind.
A call runs where its arrays are, on the host or on the GPU, and uses their memory directly.
Gravity also copies host arrays to the GPU, if the work is worth it. A call is complete when it returns.
Bad arguments and files raise potentia.Error, which is a ValueError.
"""

import importlib
from types import ModuleType

from . import external
from ._augmentation import AtomicFields, Augmentation
from ._evaluate import EvaluateResult, evaluate
from ._field import add_linear_field
from ._gravity import GravityResult, GravitySources, gravity
from ._grid import GridDomain, GridHamiltonian
from ._md import Dynamics, Thermo
from ._native import ConvergenceError, Error, backend
from ._native import version as __version__
from ._nbody import NBody, NBodyState, NBodyTotals, StepTooShort
from ._particles import Particles, read_particles
from ._potential import Potential
from ._projectors import Projectors, gk_sphere
from ._pseudopotential import Pseudopotential, RadialProjector, read_upf
from ._radial import bessel_transform, evaluate_spline, potential_integrals, spline, spline_inner_products
from ._relax import RelaxResult, relax
from ._resident import BlockField, ResidentSources
from ._unbind import UnbindResult, unbind

__all__ = [
    "AtomicFields",
    "Augmentation",
    "BlockField",
    "ConvergenceError",
    "Dynamics",
    "Error",
    "EvaluateResult",
    "GravityResult",
    "GravitySources",
    "GridDomain",
    "GridHamiltonian",
    "NBody",
    "NBodyState",
    "NBodyTotals",
    "Particles",
    "Potential",
    "Projectors",
    "Pseudopotential",
    "RadialProjector",
    "RelaxResult",
    "ResidentSources",
    "StepTooShort",
    "Thermo",
    "UnbindResult",
    "__version__",
    "add_linear_field",
    "backend",
    "bessel_transform",
    "evaluate",
    "evaluate_spline",
    "external",
    "gk_sphere",
    "gravity",
    "potential_integrals",
    "read_particles",
    "read_upf",
    "relax",
    "spline",
    "spline_inner_products",
    "unbind",
]


def __getattr__(name: str) -> ModuleType:
    if name not in ("ase", "gpaw", "rebound"):  # imported on demand, since these packages are optional
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f".{name}", __name__)
