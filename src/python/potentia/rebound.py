"""Potentia as the gravity of a REBOUND simulation."""

import ctypes
import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rebound

from . import _native
from ._gravity_arguments import DEFAULT_TOLERANCE, Settings

__all__ = ["attach", "detach"]


def _address(simulation: rebound.Simulation) -> int:
    if not isinstance(simulation, rebound.Simulation):
        raise TypeError(f"simulation is a {type(simulation).__name__}, expected a rebound.Simulation")
    return ctypes.addressof(simulation)


@contextmanager
def _guarded(simulation: rebound.Simulation, will_step: bool = False) -> Iterator[bool]:
    """What is saved or copied meanwhile has REBOUND's basic gravity. Yields whether the simulation was attached."""
    is_attached = _native.rebound_guard(_address(simulation), will_step)
    try:
        yield is_attached
    finally:
        if is_attached:
            _native.rebound_end_guard(_address(simulation))


@functools.cache
def _guarded_class(base: Any) -> Any:
    """A subclass that guards each call in which REBOUND can take a step, or save or copy the simulation."""
    if hasattr(base, "_is_guarded_by_potentia"):
        return base

    def guarded(name: str, will_step: bool) -> Any:
        method = getattr(base, name)

        @functools.wraps(method)
        def call(self: rebound.Simulation, *arguments: Any, **keywords: Any) -> Any:
            with _guarded(self, will_step):
                return method(self, *arguments, **keywords)

        return call

    @functools.wraps(base.copy)
    def copy(self: rebound.Simulation) -> rebound.Simulation:
        with _guarded(self) as is_attached:
            twin = base.copy(self)
        if is_attached:
            _native.rebound_attach_like(_address(twin), _address(self))
            _add_guards(twin)
        return twin

    members = {name: guarded(name, True) for name in ("integrate", "steps")}
    members |= {name: guarded(name, False) for name in ("save_to_file", "__reduce__")}
    members |= {"copy": copy, "_is_guarded_by_potentia": True, "__slots__": (), "__doc__": base.__doc__}
    return type(base)(base.__name__, (base,), members)


def _add_guards(simulation: rebound.Simulation) -> None:
    simulation.__class__ = _guarded_class(simulation.__class__)


def attach(
    simulation: rebound.Simulation,
    method: str = "direct",
    tolerance: float = DEFAULT_TOLERANCE,
    precision: str = "double",
) -> None:
    """From now on Potentia computes the simulation's gravity, on the GPU if the build has one.

    Each step follows the simulation's present particles, G, softening, N_active, testparticle_type and
    additional_forces. Ghost boxes, variational particles and integrators with a gravity of their own are refused, now
    or when they are set later. A copy() is attached too. A file or a pickle has REBOUND's basic gravity.

    Args:
        method, tolerance, precision: As in potentia.gravity().
    """
    address = _address(simulation)
    options = Settings(1.0, precision, method, tolerance, "plummer", "auto").checked(any_softening=False)
    report_error = ctypes.cast(rebound.clibrebound.reb_simulation_error, ctypes.c_void_p).value or 0
    _native.rebound_attach(address, rebound.__version__, ctypes.sizeof(rebound.Simulation), report_error, options)
    _add_guards(simulation)


def detach(simulation: rebound.Simulation) -> None:
    """Gives an attached simulation REBOUND's basic gravity back."""
    _native.rebound_detach(_address(simulation))
