"""What evaluate and relax share: the way through a list, and what they say of failures."""

import math
import sys
from collections.abc import Callable, Sequence, Sized
from functools import cache
from typing import Any, TypeAlias

from . import _native
from ._files import Elements
from ._kinds import warn_caller
from ._native import ConvergenceError, Error
from ._potential import PotentialOrPaths, version_of
from ._progress import ProgressLine
from ._results import Result, results_of

Progress: TypeAlias = bool | Callable[[int], object] | None
_Work: TypeAlias = Callable[[_native.Batches, _native.StructureList, Callable[[int], object] | None], dict[str, Any]]


@cache
def _needing_ase() -> tuple[Any, Any, Any]:
    """Imported once and on demand: ASE is optional, and an import statement in every call would be slow."""
    from ase import Atoms

    from ._atoms import check_elements
    from ._parts import parts_of

    return Atoms, check_elements, parts_of


def run_in_parts(
    potential: PotentialOrPaths,
    style: str | None,
    elements: Elements | None,
    structures: Any,
    progress: Progress,
    work: _Work,
    kind: type[Result],
    relaxes: bool,
) -> Any:
    """Returns a result of that kind for one Atoms, and a list of them for an iterable."""
    Atoms, check_elements, parts_of = _needing_ase()
    is_single = isinstance(structures, Atoms)
    if not is_single and (isinstance(structures, str) or not _is_iterable(structures)):
        raise TypeError(f"structures must be an ase.Atoms or a list of them, not {type(structures).__name__}")
    check_elements(elements)
    version = version_of(potential, style, elements)
    given = [structures] if is_single else structures
    results: list[Any] = []
    past_table: dict[int, int] = {}
    line, total = ProgressLine(), len(given) if isinstance(given, Sized) else None
    if progress is None:
        progress = not is_single and sys.stderr is not None and sys.stderr.isatty()

    def tell(done_in_part: int) -> None:
        done = len(results) + done_in_part
        if callable(progress):
            progress(done)
        elif total:
            line.show(f"{done} of {total} structures", done / total)
        else:
            line.show(f"{done} structures", None)

    renamed = version.names(elements)
    try:
        for part in parts_of(given, relaxes):
            found = work(
                version.batches, part.packed(version.native, renamed), tell if callable(progress) or progress else None
            )
            for place, atom in found["past_table"].items():
                past_table[len(results) + place] = atom
            results += results_of(part, found, kind, relaxes)
    finally:
        line.clear()
    if is_single:
        return _only(results[0], past_table.get(0))
    _warn_of(results, past_table, relaxes)
    return results


def _is_iterable(value: Any) -> bool:
    return hasattr(value, "__iter__") or hasattr(value, "__getitem__")


def _only(result: Any, atom_past_table: int | None) -> Any:
    if atom_past_table is not None:
        _native.warn_past_table(atom_past_table)
    if result.error is None:
        return result
    if math.isnan(result.energy):
        raise Error(result.error)
    error = ConvergenceError(result.error)
    error.result = result
    raise error


def _warn_of(results: list[Any], past_table: dict[int, int], relaxes: bool) -> None:
    def places(some: Sequence[int]) -> str:
        more = ", ..." if len(some) > 5 else ""
        return f"{len(some)} of {len(results)} structures ({', '.join(map(str, some[:5]))}{more}, counted from 0)"

    if past_table:
        warn_caller(
            f"in {places(sorted(past_table))} a density is past the end of the embedding table, "
            "so their energies are extrapolated"
        )
    if failed := [place for place, result in enumerate(results) if result.error is not None]:
        warn_caller(
            f"{places(failed)} {'failed or did not converge' if relaxes else 'failed'}; see each result's error. "
            f"The first is: {results[failed[0]].error}"
        )
