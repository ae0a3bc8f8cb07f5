"""Paths, and the EAM potentials that they name."""

import os
import warnings
from collections.abc import Sequence
from typing import TypeAlias

from . import _native
from ._arrays import choice

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def path_list(paths: Paths) -> list[str]:
    """Absolute, so that they outlast a change of directory."""
    return [os.path.abspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def read_potential(paths: Paths, style: str | None) -> _native.Potential:
    code = None if style is None else choice("style", style, ("eam", "eam/alloy", "eam/fs", "adp"))
    potential = _native.Potential.read(path_list(paths), code)
    for message in potential.warnings():
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return potential


def is_mixed(precision: str) -> bool:
    return bool(choice("precision", precision, ("double", "mixed")))


def runs_mixed(precision: str, potential: _native.Potential, elements: Sequence[str]) -> bool:
    """Like is_mixed, but it warns and gives False if the tables of these elements need double precision."""
    if not is_mixed(precision):
        return False
    message = potential.mixed_precision_warning(elements)
    if message is not None:
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return message is None


def warn_past_table(atom: int) -> None:
    message = f"the density at atom {atom} is past the end of the embedding table, so its energy is extrapolated"
    warnings.warn(message, RuntimeWarning, stacklevel=3)
