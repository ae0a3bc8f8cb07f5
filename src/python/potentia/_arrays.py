"""Brings arguments into the forms that the extension takes, with a copy only where one is needed."""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._foreign import dtype_of, is_from, is_narrow, is_tensor, note_change, plain
from ._kinds import NUMPY, REFUSALS, Jax, Kind, Other, aligned_zeros, allocator_for, kind_of, leading_kind
from ._native import Error

Array: TypeAlias = Any
"""An array of NumPy, JAX, PyTorch, CuPy or another library with DLPack. An input may also be a number or a list."""

_DEFAULT_STREAM = 1  # DLPack's number for CUDA's default stream
_NUMBER_TYPES = ("int", "float", "complex")  # each converts to those after it


def _require_convertible(name: str, array: Array, dtype: str) -> None:
    """Refuses a conversion that would drop fractions or imaginary parts, or wrap an index."""
    if 0 in array.shape:
        return
    found = dtype_of(array)
    allowed = _NUMBER_TYPES[: 1 + next(i for i, kind in enumerate(_NUMBER_TYPES) if kind in dtype)]
    if not any(kind in found for kind in allowed):
        raise Error(f"{name} is of type {found}, which does not convert to {dtype}")
    if found != dtype and "int" in dtype:
        limit = np.iinfo(dtype)
        if int(array.min()) < limit.min or int(array.max()) > limit.max:
            raise Error(f"{name} has a value outside the range of {dtype}")


def _is_usable(array: Array) -> bool:
    """Whether the strides go forward in whole elements, from an aligned start. PyTorch's and JAX's always do."""
    if not (isinstance(array, np.ndarray) or is_from("cupy", "ndarray", array)) or array.size == 0:
        return True
    start = array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr
    steps = [stride for stride, extent in zip(array.strides, array.shape, strict=True) if extent > 1]
    return all(step > 0 for step in steps) and all(step % array.itemsize == 0 for step in (start, *array.strides))


def _is_exported_writable(array: Array, **options: int) -> bool:
    """Whether DLPack allows writing to the array. Exports before version 1.0 cannot say, and count as read-only."""
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    try:
        capsule = array.__dlpack__(max_version=(1, 0), **options)
        tensor = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    except REFUSALS:
        return False
    # In a DLManagedTensorVersioned the flags follow the version and two pointers.
    flags = ctypes.c_uint64.from_address(tensor + 8 + 2 * ctypes.sizeof(ctypes.c_void_p)).value
    read_only, is_copy = 1, 2
    return flags & (read_only | is_copy) == 0


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Adds the argument's name to another library's refusal."""
    try:
        yield
    except REFUSALS as error:
        raise Error(f"{name} cannot be read: {error}") from error


def to_host(name: str, value: object) -> Any:
    """The value as a NumPy array, which shares its memory if that is on the host."""
    kind = kind_of(name, value)
    array = plain(name, value)
    if kind is NUMPY:
        return np.asarray(array)
    with _reading(name):
        return kind.to_host(array)


def host_array(name: str, value: object, dtype: str, shape: Sequence[int | None]) -> Any:
    """A contiguous NumPy array of that shape, in which None stands for any extent."""
    array = to_host(name, value)
    _require_convertible(name, array, dtype)
    if array.shape == (0,) and shape[0] is None:
        array = array.reshape([extent or 0 for extent in shape])
    if array.ndim != len(shape) or any(a != b and b is not None for a, b in zip(array.shape, shape, strict=True)):
        raise Error(f"{name} has the shape {array.shape}, expected {tuple(shape)}".replace("None", "any"))
    return np.require(array, dtype, ["C", "A"])


def batch(name: str, array: Array, axes: int) -> Array:
    """The array with that many axes, of which the first may have been left out."""
    if array.ndim not in (axes - 1, axes):
        raise Error(f"{name} has {array.ndim} axes, expected {axes}")
    return array if array.ndim == axes else array[None]


def choice(name: str, value: str, choices: Sequence[str]) -> int:
    if value not in choices:
        raise Error(f"{name} is {value!r}, expected one of {', '.join(choices)}")
    return choices.index(value)


class Place:
    """Where a call runs: on the GPU if one of its arrays is there. The others are then copied over.

    A call does all its work on arrays within `with Place(...) as place`, where they belong to one library, the
    allocator. After that block, place.give() turns each result into the caller's kind.

    Attributes:
        kinds: That of each argument.
        kind: That of the results.
    """

    def __init__(self, **arguments: object) -> None:
        self.kinds = {name: kind_of(name, value) for name, value in arguments.items()}
        for name, kind in self.kinds.items():
            if kind.obstacle:
                raise Error(f"{name} {kind.obstacle}")
            if kind.gpu is not None and not _native.has_gpu:
                raise Error(
                    f"{name} is on the GPU, but this build of Potentia has no GPU back end; copy it to the host"
                )
        self.kind = leading_kind(self.kinds.values())
        self._allocator = allocator_for(self.kinds.values())
        self.is_gpu = self._allocator.gpu is not None
        self._borrowed: list[Array] = []  # other libraries' arrays, kept alive until the allocator's work is done

    def __enter__(self) -> "Place":
        self._active = self._allocator.active()
        self._active.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if any(self._must_borrow(kind) for kind in self.kinds.values()):
                self._allocator.wait()
        finally:
            self._borrowed.clear()
            self._active.__exit__(None, None, None)

    def _must_borrow(self, kind: Kind) -> bool:
        return kind.gpu is not None and type(kind) is not type(self._allocator)

    def give(self, result: Array) -> Array:
        return self.kind.give(result)

    def zeros(self, shape: Sequence[int], dtype: str = "float64") -> Array:
        if self.is_gpu or self.kind is NUMPY:
            return self._allocator.zeros(tuple(shape), dtype)
        return aligned_zeros(tuple(shape), dtype)

    def repeat(self, number: Array, count: int) -> Array:
        """Takes an array without axes."""
        return self.zeros([count]) + number

    def copy(self, array: Array) -> Array:
        return array.clone() if is_tensor(array) else array.copy()

    def view(self, name: str, value: Array) -> Array:
        """An argument with its own type and on its own side, as an array of NumPy or of the allocator."""
        kind = kind_of(name, value)
        if kind.gpu is None or not self.is_gpu:
            return to_host(name, value)
        array = plain(name, value)
        if not self._must_borrow(kind):
            return array
        self._borrowed.append(array)
        with _reading(name):
            return self._allocator.borrow(array)

    def take(self, name: str, value: Array, dtype: str = "float64") -> Array:
        """An input as an array of this place."""
        array = self.view(name, value)
        _require_convertible(name, array, dtype)
        if isinstance(array, np.ndarray):
            array = np.asarray(array, dtype)  # the other libraries take only this machine's byte order
        return self._allocator.convert(array if _is_usable(array) else self.copy(array), dtype)

    def export(self, array: Array) -> object:
        """For the extension. The array's library orders its own stream before the default one, where the work is."""
        return array.__dlpack__(stream=_DEFAULT_STREAM) if self.is_gpu and array is not None else array

    def read(self, name: str, value: Array, dtype: str = "float64") -> object:
        return self.export(self.take(name, value, dtype))

    def read_optional(self, name: str, value: Array, dtype: str = "float64") -> object:
        return None if value is None else self.read(name, value, dtype)

    def _writable_view(self, name: str, value: Array) -> Array:
        kind, instead = kind_of(name, value), f"pass {name}=None, and add the result to your array"
        if isinstance(kind, Jax):
            raise Error(f"{name} is a JAX array, which cannot be changed in place; {instead}")
        if not hasattr(value, "__dlpack__"):
            raise Error(f"{name} must be an array, since it is changed in place")
        if kind.other_device:
            raise Error(f"{name} is on a device that Potentia cannot write to ({kind.other_device}); {instead}")
        if kind.gpu is None and self.is_gpu:
            raise Error(f"{name} is on the host, but another argument is on the GPU")
        if kind.gpu != self._allocator.gpu:
            raise Error(f"{name} is on GPU {kind.gpu}, where this call does not run; {instead}")
        if is_narrow(value):
            raise Error(f"the type of {name} is {dtype_of(value)}, in which Potentia does not compute")
        array = self.view(name, value)
        if self.is_gpu:
            is_writable = not isinstance(kind, Other) or _is_exported_writable(value, stream=_DEFAULT_STREAM)
        else:
            if isinstance(kind, Other) and not array.flags.writeable:
                # An old DLPack export is read-only, but NumPy's own protocols may give the same memory for writing.
                direct = np.asarray(value)
                array = direct if direct.ctypes.data == array.ctypes.data else array
            is_writable = array.flags.writeable
        if not is_writable:
            cause = ", or its DLPack is older than version 1.0" if isinstance(kind, Other) else ""
            raise Error(f"{name} is read-only{cause}; {instead}")
        return array

    @contextmanager
    def updating(self, name: str, value: Array) -> Iterator[Array]:
        """An array to change in place. If the extension cannot use its memory, it works on a copy that goes back."""
        is_lazy = is_tensor(value) and (value.is_conj() or value.is_neg())
        resolved = value.detach().resolve_conj().resolve_neg() if is_lazy else value
        array = self._writable_view(name, resolved)
        strides = value.stride() if is_tensor(value) else array.strides
        if 0 not in array.shape and any(s == 0 and n > 1 for s, n in zip(strides, array.shape, strict=True)):
            raise Error(f"{name} is a broadcast, whose elements share their memory")
        working = array if _is_usable(array) else self.copy(array)
        if isinstance(working, np.ndarray) and not working.dtype.isnative:
            working = working.astype(dtype_of(working))
        yield working
        if working is not array:
            array[...] = working
        if is_lazy:
            self._allocator.wait()
            value.detach().copy_(resolved)
        elif is_tensor(value):
            note_change(value)

    def apart_from(self, array: Array, changed: Array, *, counts_same: bool = False) -> Array:
        """The array, or a copy if it overlaps the other. The very same elements overlap only with `counts_same`."""
        return self.copy(array) if _native.overlap(self.export(array), self.export(changed), counts_same) else array
