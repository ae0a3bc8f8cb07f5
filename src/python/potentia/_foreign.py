"""What other libraries attach to their numbers: units, masks, gradients and lazy signs. NumPy would drop them."""

import sys
from typing import Any

import numpy as np

from ._native import Error


def is_from(module: str, class_name: str, value: object) -> bool:
    """isinstance without an import: if the module has not been loaded, none of its objects exists."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def is_tensor(value: object) -> bool:
    return is_from("torch", "Tensor", value)


def dtype_of(array: Any) -> str:
    """The name of the array's type, such as "float64", whatever its library and byte order."""
    dtype = getattr(array, "dtype", "")
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def require_concrete(name: str, value: object) -> None:
    """Refuses the placeholders that JAX passes to a function while it traces it."""
    if is_from("jax.core", "Tracer", value):
        raise Error(
            f"{name} is being traced by jax.jit, grad or vmap, and has no values to read; "
            "call Potentia outside the traced function, or through jax.pure_callback"
        )


def _unit_of(value: object) -> str:
    """Astropy and AMUSE call it `unit`; Pint, unyt, xarray and pynbody `units`. In pandas either may be a column."""
    for unit in (getattr(value, "unit", None), getattr(value, "units", None)):
        if unit is not None and not type(unit).__module__.startswith("pandas"):
            # pynbody has NoUnit for an array without one, and writes the unit 1 as a number.
            is_none = type(unit).__name__ == "NoUnit" or str(unit) in ("dimensionless", "1", "1.00e+00")
            return "" if is_none else str(unit)
    return ""


def require_plain(name: str, value: Any) -> None:
    """Refuses units, masked entries and JAX's tracers, also inside lists."""
    if value is None or type(value) in (float, int, complex, np.ndarray):
        return
    require_concrete(name, value)
    if isinstance(value, list | tuple):
        for item in value:
            require_plain(name, item)
    elif unit := _unit_of(value):
        raise Error(f"{name} is a quantity in {unit}; give plain numbers, in the units that this call works in")
    elif isinstance(value, np.ndarray) and np.any(getattr(value, "mask", False)):
        raise Error(f"{name} has masked entries; leave them out, or fill them")


def require_plain_numbers(**values: object) -> None:
    for name, value in values.items():
        require_plain(name, value)


def plain(name: str, value: Any) -> Any:
    """The value in a form that other libraries can read. The caller's array stays as it is.

    A tensor loses its gradient, and gets memory that holds its true values. Narrow types become single precision.
    """
    require_plain(name, value)
    if is_tensor(value):
        value = value.detach().resolve_conj().resolve_neg()
        if is_narrow(value):
            return value.to(sys.modules["torch"].complex64) if value.is_complex() else value.float()
    elif is_from("jax", "Array", value) and is_narrow(value):
        with sys.modules["jax"].ensure_compile_time_eval():
            return value.astype("float32")
    return value


def is_narrow(array: Any) -> bool:
    """Whether its numbers have less than single precision, as float16, bfloat16 and the 8-bit floats do."""
    return dtype_of(array).startswith(("float16", "bfloat16", "float8", "float4", "complex32"))


def note_change(tensor: Any) -> None:
    """Tells PyTorch that a tensor was written, so that backward() raises if it needs the old values."""
    increment_version = getattr(sys.modules["torch"].autograd.graph, "increment_version", None)
    if increment_version is not None and not tensor.is_inference():
        increment_version(tensor)
