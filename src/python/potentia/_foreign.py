"""What other libraries attach to their numbers: units, masks, gradients and lazy signs. NumPy would drop them."""

import sys
from typing import Any

import numpy as np

from ._native import Error


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def _unit_of(value: object) -> str:
    """Astropy and AMUSE call it `unit`; Pint, unyt and xarray call it `units`. In pandas either may be a column."""
    for unit in (getattr(value, "unit", None), getattr(value, "units", None)):
        if unit is not None and not type(unit).__module__.startswith("pandas"):
            return "" if str(unit) == "dimensionless" else str(unit)
    return ""


def require_plain(name: str, value: Any) -> None:
    """Refuses units and masked entries, also inside lists."""
    if value is None or type(value) in (float, int, complex, np.ndarray):
        return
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
    """The value, with a tensor as one whose memory holds its values. The caller's tensor stays as it is."""
    require_plain(name, value)
    return value.detach().resolve_conj().resolve_neg() if is_tensor(value) else value
