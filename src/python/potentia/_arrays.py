"""Brings arguments into the forms that the extension takes, with a copy only where one is needed."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._foreign import is_tensor, plain
from ._native import Error

Array: TypeAlias = Any
"""An array of NumPy, CuPy or PyTorch. An input may also be anything that NumPy converts."""

_ON_GPU = (2, 13)  # DLPack's codes for CUDA and its managed memory
_DEFAULT_STREAM = 1
_KINDS = ("int", "float", "complex")


def _is_on_gpu(value: object) -> bool:
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] in _ON_GPU


def dtype_of(array: Array) -> str:
    """Whatever its byte order."""
    return str(getattr(array.dtype, "name", array.dtype)).removeprefix("torch.")


def _require_convertible(name: str, array: Array, dtype: str) -> None:
    """Refuses a conversion that would drop fractions or imaginary parts, or wrap an index."""
    if 0 in array.shape:
        return
    found = dtype_of(array)
    allowed = _KINDS[: 1 + next(i for i, kind in enumerate(_KINDS) if kind in dtype)]
    if not any(kind in found for kind in allowed):
        raise Error(f"{name} is of type {found}, which does not convert to {dtype}")
    if found != dtype and "int" in dtype:
        limit = np.iinfo(dtype)
        if int(array.min()) < limit.min or int(array.max()) > limit.max:
            raise Error(f"{name} has a value outside the range of {dtype}")


def _is_usable(array: Array) -> bool:
    """Whether the strides go forward in whole elements, from an aligned start. A tensor's always do."""
    if not hasattr(array, "strides") or array.size == 0:
        return True
    start = array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr
    steps = [stride for stride, extent in zip(array.strides, array.shape, strict=True) if extent > 1]
    return all(step > 0 for step in steps) and all(step % array.itemsize == 0 for step in (start, *array.strides))


def host_array(name: str, value: object, dtype: str, shape: Sequence[int | None]) -> Any:
    """A contiguous NumPy array of that shape, in which None stands for any extent."""
    array = np.asarray(plain(name, value))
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
    """Where a call runs: on the GPU if one of its arrays is there. The others are then copied over."""

    def __init__(self, *values: object) -> None:
        like: Any = next(filter(_is_on_gpu, values), None)
        self._library: Any = np
        self._options = {}
        self._gpu: Any = None
        if like is None:
            return
        libraries = {"cupy": "ndarray", "torch": "Tensor"}
        name = next((n for n, t in libraries.items() if isinstance(like, getattr(sys.modules.get(n), t, ()))), None)
        if name is None:
            raise Error(f"a GPU array must be CuPy's or PyTorch's, not {type(like)}")
        self._library = sys.modules[name]
        self._gpu = like.device
        if name == "torch":
            self._options = {"device": like.device}

    @property
    def is_gpu(self) -> bool:
        return self._gpu is not None

    def _on_its_gpu(self) -> AbstractContextManager[object]:
        """The libraries allocate on the current GPU, which need not be that of the arrays."""
        if self._gpu is None:
            return nullcontext()
        context: AbstractContextManager[object] = self._library.cuda.device(self._gpu) if self._options else self._gpu
        return context

    def zeros(self, shape: Sequence[int], dtype: str = "float64") -> Array:
        with self._on_its_gpu():
            return self._library.zeros(tuple(shape), dtype=getattr(self._library, dtype), **self._options)

    def repeat(self, number: Array, count: int) -> Array:
        """Takes an array without axes."""
        with self._on_its_gpu():
            return self.zeros([count]) + number

    def copy(self, array: Array) -> Array:
        with self._on_its_gpu():
            return array.clone() if is_tensor(array) else array.copy()

    def take(self, name: str, value: Array, dtype: str = "float64") -> Array:
        """An input as an array of this place."""
        array = plain(name, value)
        array = array if _is_on_gpu(array) else np.asarray(array)
        _require_convertible(name, array, dtype)
        if isinstance(array, np.ndarray):
            array = np.asarray(array, dtype)  # the other libraries take only this machine's byte order
        array = array if _is_usable(array) else self.copy(array)
        with self._on_its_gpu():
            return self._library.asarray(array, dtype=getattr(self._library, dtype), **self._options)

    def export(self, array: Array) -> object:
        """For the extension. The array's library orders its own stream before the default one, where the work is."""
        if array is None or self._library is np:
            return array
        with self._on_its_gpu():
            return array.__dlpack__(stream=_DEFAULT_STREAM)

    def read(self, name: str, value: Array, dtype: str = "float64") -> object:
        return self.export(self.take(name, value, dtype))

    def read_optional(self, name: str, value: Array, dtype: str = "float64") -> object:
        return None if value is None else self.read(name, value, dtype)

    @contextmanager
    def updating(self, name: str, value: Array) -> Iterator[Array]:
        """An array to change in place. If the extension cannot use its memory, it works on a copy that goes back."""
        if not hasattr(value, "__dlpack__"):
            raise Error(f"{name} must be an array, since it is changed in place")
        if _is_on_gpu(value) == (self._library is np):
            raise Error(f"{name} is on the host, but another argument is on the GPU")
        resolved = plain(name, value)
        array = resolved if _is_on_gpu(value) else np.asarray(resolved)
        if isinstance(array, np.ndarray) and not array.flags.writeable:
            raise Error(f"{name} is read-only")
        strides = value.stride() if is_tensor(value) else array.strides
        if 0 not in array.shape and any(s == 0 and n > 1 for s, n in zip(strides, array.shape, strict=True)):
            raise Error(f"{name} is a broadcast, whose elements share their memory")
        working = array if _is_usable(array) else self.copy(array)
        if isinstance(working, np.ndarray) and not working.dtype.isnative:
            working = working.astype(dtype_of(working))
        yield working
        if working is not array:
            array[...] = working
        if is_tensor(value) and (value.is_conj() or value.is_neg()):
            value.detach().copy_(resolved)

    def apart_from(self, array: Array, changed: Array) -> Array:
        """The array, or a copy if changing the other would change it elsewhere than in the same element."""
        return self.copy(array) if _native.overlap(self.export(array), self.export(changed)) else array
