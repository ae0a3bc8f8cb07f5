"""Paths, and the potentials that they name."""

import os
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from ._native import Error

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str] | None]
Elements: TypeAlias = Mapping[str, str] | Sequence[str]

_NO_PARAMETER_FILE = "NULL"


def path_list(paths: Paths) -> list[str]:
    """Absolute, so that they outlast a change of directory. None and "NULL" stand for no MEAM parameter file."""
    listed = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str | os.PathLike) else [paths]
    if paths is None or not all(isinstance(path, str | os.PathLike | None) for path in listed):
        raise TypeError(f"the potential must be a path, a list of paths or one Potential, not {reprlib.repr(paths)}")
    return [
        _NO_PARAMETER_FILE if path in (None, _NO_PARAMETER_FILE) else os.path.abspath(path or "") for path in listed
    ]


def are_regular_files(paths: Paths) -> bool:
    return all(path == _NO_PARAMETER_FILE or os.path.isfile(path) for path in path_list(paths))


def plain_elements(elements: Elements | None) -> dict[str, str] | list[str] | None:
    """A dict or a list of plain strings. A set is refused, since the list's order matters."""
    if elements is None:
        return None
    if isinstance(elements, Mapping):
        return dict(elements)
    if isinstance(elements, str):
        return elements.replace(",", " ").split()
    if not hasattr(elements, "__getitem__") or not all(isinstance(name, str) for name in elements):
        raise TypeError(
            "elements must list a MEAM potential's elements, or map chemical symbols to a potential's names"
        )
    return [str(name) for name in elements]


def listed_names(elements: Elements | None) -> list[str]:
    """The elements that a MEAM parameter file counts, as the library names them."""
    plain = plain_elements(elements)
    return [item.rpartition("=")[2] for item in plain] if isinstance(plain, list) else []


def new_names(elements: Elements | None) -> dict[str, str]:
    """The potential's name for a symbol, from a mapping or from a list's items such as "Al=Als"."""
    plain = plain_elements(elements)
    if not isinstance(plain, list):
        return plain or {}
    pairs = [item.rpartition("=")[::2] for item in plain if "=" in item]
    if len(dict(pairs)) < len(pairs):
        raise Error(f"elements gives one symbol several names: {plain}")
    return dict(pairs)
