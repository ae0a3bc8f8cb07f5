"""Paths, and the EAM potentials that they name."""

import os
from collections.abc import Sequence
from typing import TypeAlias

from . import _native

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def path_list(paths: Paths) -> list[str]:
    """Absolute, so that they outlast a change of directory."""
    return [os.path.abspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def read_potential(paths: Paths, style: str | None) -> _native.Potential:
    return _native.Potential.read(path_list(paths), style)
