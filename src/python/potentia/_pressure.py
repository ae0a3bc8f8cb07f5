"""The argument `pressure` of relax and Dynamics, as plain numbers. The extension knows what they mean."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, SupportsFloat, TypeAlias

from ._foreign import require_plain_numbers
from ._native import Error

Pressure: TypeAlias = float | Sequence[float | None]


def _number(value: Any) -> float | None:
    if value is None:
        return None
    require_plain_numbers(pressure=value)
    if isinstance(value, str) or getattr(value, "ndim", 0) != 0 or not isinstance(value, SupportsFloat):
        raise TypeError(f"pressure must be one number or three, where None holds an axis, but it has {value!r}")
    return float(value)


def pressures_of(pressure: Any) -> Pressure | None:
    """None, one number, or a tuple with the pressure of each axis."""
    is_ordered = isinstance(pressure, Iterable) and not isinstance(pressure, str | Mapping | Set)
    if not is_ordered or getattr(pressure, "ndim", 1) == 0:
        return _number(pressure)
    values = tuple(_number(value) for value in pressure)
    if len(values) != 3:
        raise Error(f"pressure has {len(values)} values, expected one number or three")
    return values
