"""Fixed potentials for NBody's argument `external`. They add up, with + or in a list.

Each lies around its `centre`. Below, r is the distance from that, R the distance from its z axis, and G the run's.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import ClassVar

from ._arrays import host_array
from ._gravity_arguments import one_number
from ._native import Error

__all__ = ["NFW", "Field", "Hernquist", "Logarithmic", "MiyamotoNagai", "Plummer", "PointMass", "Sum"]


class Field:
    """One of the models, or a sum of them."""

    def __add__(self, other: "Field") -> "Sum":
        return Sum((self, other)) if isinstance(other, Field) else NotImplemented

    def __radd__(self, other: int) -> "Field":
        if not isinstance(other, int) or other != 0:  # sum() starts with 0
            return NotImplemented
        return self


@dataclass(frozen=True)
class Sum(Field):
    terms: tuple[Field, ...]


@dataclass(frozen=True)
class _Model(Field):
    _name: ClassVar[str]
    centre: Sequence[float] = field(default=(0.0, 0.0, 0.0), kw_only=True)


@dataclass(frozen=True)
class PointMass(_Model):
    """-G mass / r"""

    _name = "point-mass"
    mass: float


@dataclass(frozen=True)
class Plummer(_Model):
    """-G mass / sqrt(r^2 + a^2)"""

    _name = "plummer"
    mass: float
    a: float


@dataclass(frozen=True)
class Hernquist(_Model):
    """-G mass / (r + a)"""

    _name = "hernquist"
    mass: float
    a: float


@dataclass(frozen=True)
class NFW(_Model):
    """-G mass ln(1 + r / a) / r. The mass is 4 pi rho_0 a^3, not the virial mass."""

    _name = "nfw"
    mass: float
    a: float


@dataclass(frozen=True)
class MiyamotoNagai(_Model):
    """-G mass / sqrt(R^2 + (a + sqrt(z^2 + b^2))^2)"""

    _name = "miyamoto-nagai"
    mass: float
    a: float
    b: float


@dataclass(frozen=True)
class Logarithmic(_Model):
    """v0^2 ln(core^2 + R^2 + z^2 / q^2) / 2"""

    _name = "logarithmic"
    v0: float
    core: float = 0.0
    q: float = 1.0


def _as_text(external: Field | str | Iterable[Field | str]) -> str:
    """In the words of the command's --external, which a string has already."""
    if isinstance(external, str):
        return external
    if isinstance(external, _Model):
        names = [item.name for item in fields(external) if item.name != "centre"]
        values = [one_number(name, getattr(external, name)) for name in names]
        centre = host_array("centre", external.centre, "float64", (3,)).tolist()
        return f"{external._name}:{','.join(map(repr, values))}@{','.join(map(repr, centre))}"
    terms = external.terms if isinstance(external, Sum) else external
    if not isinstance(terms, Iterable):
        raise Error(f"external has a {type(terms).__name__}, expected models of potentia.external")
    return ";".join(map(_as_text, terms))
