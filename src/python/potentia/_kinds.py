"""The kinds of array: how to read those of each library, how to make new ones, and how to give results back.

No library is imported here unless the caller's arrays need it.

array-api-compat 1.16 knows nothing of streams, the current GPU or JAX's precision, so it would save only 34 lines here.
With it a small call on JAX's CPU arrays took 570 microseconds in place of 340, and committed the result to its device.
"""

import importlib
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

import numpy as np

from ._foreign import dtype_of, is_from, is_tensor, require_concrete
from ._native import Error

# DLPack's codes for kinds of memory. Host memory includes that which CUDA, ROCm or a TPU has pinned.
_HOST_MEMORY = (1, 3, 11, 20)
_CUDA_MEMORY = (2, 13)
_OTHER_MEMORY = {4: "OpenCL", 7: "Vulkan", 8: "Metal", 10: "ROCm", 14: "oneAPI"}

# Some libraries copy or refuse host memory whose address is not a multiple of this.
_ALIGNMENT = 64

# What libraries raise when they cannot export or import an array.
REFUSALS = (AttributeError, BufferError, RuntimeError, TypeError, ValueError)


def warn_caller(message: str) -> None:
    """A RuntimeWarning that points at the nearest line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RuntimeWarning, stacklevel=level)


def aligned_zeros(shape: Sequence[int], dtype: str) -> Any:
    size = int(np.prod(shape, dtype=object)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % _ALIGNMENT
    return memory[start : start + size].view(dtype).reshape(shape)


class Kind:
    """An array's library and device. It does not keep the array alive. This base class stands for NumPy.

    Attributes:
        gpu: The number of the CUDA device that holds the array, or None.
        other_device: The name of its device if kernels cannot reach it, or "". It is then copied to the host.
        obstacle: Why no kernel can work on the array, or "". A copy to the host may still be possible.
    """

    gpu: int | None = None
    other_device = ""
    obstacle = ""

    def _locate(self, array: Any) -> None:
        """Sets at most one of the three attributes."""
        try:
            memory, number = array.__dlpack_device__()
        except REFUSALS as error:
            self.obstacle = f"cannot be read: {error}"
            return
        if memory in _CUDA_MEMORY:
            self.gpu = number
        elif memory not in _HOST_MEMORY:
            self.other_device = _OTHER_MEMORY.get(memory, f"DLPack type {int(memory)}")

    def to_host(self, array: Any) -> Any:
        """An array of this kind as a NumPy array, which shares its memory if that is on the host."""
        return np.asarray(array)

    def _convert_result(self, array: Any) -> Any:
        return array

    def give(self, array: Any) -> Any:
        """A finished result, of whatever library, as an array of this kind."""
        if array is None:
            return None
        result = self._convert_result(array)
        if dtype_of(array) in ("float64", "complex128") and dtype_of(result).endswith(("float32", "complex64")):
            advice = 'set jax.config.update("jax_enable_x64", True)' if isinstance(self, Jax) else "pass NumPy arrays"
            warn_caller(f"the library of the arguments rounds results to single precision; to keep all digits {advice}")
        return result

    def give_stress(self, stress: Any) -> Any:
        """A stress stays on the host, so for arguments on the GPU it is a NumPy array."""
        return self.give(np.array(stress)) if self.gpu is None else np.array(stress)


class Allocator(Kind):
    """A kind whose library can also hold the converted inputs and the results while a call runs."""

    def active(self) -> AbstractContextManager[object]:
        """The methods below, and arithmetic on their arrays, must run within this."""
        return nullcontext()

    def zeros(self, shape: Sequence[int], dtype: str) -> Any:
        return np.zeros(shape, dtype)

    def convert(self, array: Any, dtype: str) -> Any:
        """Takes an array of this library or of NumPy, and copies it only if its type or its device differs."""
        return np.asarray(array, dtype)

    def borrow(self, array: Any) -> Any:
        """A view of another library's array on the GPU."""
        raise NotImplementedError

    def wait(self) -> None:
        """Waits for this library's queued work, before another library uses the same memory."""


NUMPY = Allocator()


class CuPy(Allocator):
    def __init__(self, array: Any) -> None:
        self._cupy: Any = sys.modules["cupy"]
        self._device = array.device
        self._locate(array)

    def to_host(self, array: Any) -> Any:
        return array.get()

    def _convert_result(self, array: Any) -> Any:
        with self.active():
            return self._cupy.asarray(array)

    def active(self) -> AbstractContextManager[object]:
        context: AbstractContextManager[object] = self._device
        return context

    def zeros(self, shape: Sequence[int], dtype: str) -> Any:
        return self._cupy.zeros(shape, dtype=dtype)

    def convert(self, array: Any, dtype: str) -> Any:
        return self._cupy.asarray(array, dtype=dtype)

    def borrow(self, array: Any) -> Any:
        return self._cupy.from_dlpack(array)

    def wait(self) -> None:
        self._cupy.cuda.get_current_stream().synchronize()


class Torch(Allocator):
    def __init__(self, array: Any) -> None:
        self._torch: Any = sys.modules["torch"]
        self._device = array.device
        self._locate(array)
        if array.layout != self._torch.strided:
            self.obstacle = "is a sparse tensor; pass its to_dense()"

    def to_host(self, array: Any) -> Any:
        return array.cpu().numpy()

    def _convert_result(self, array: Any) -> Any:
        if isinstance(array, np.ndarray):
            return self._torch.from_numpy(array).to(self._device)
        return array if is_tensor(array) else self.borrow(array)

    def active(self) -> AbstractContextManager[object]:
        context: AbstractContextManager[object] = self._torch.cuda.device(self._device)
        return context

    def zeros(self, shape: Sequence[int], dtype: str) -> Any:
        return self._torch.zeros(shape, dtype=getattr(self._torch, dtype), device=self._device)

    def convert(self, array: Any, dtype: str) -> Any:
        if isinstance(array, np.ndarray) and not array.flags.writeable:
            array = array.copy()  # PyTorch warns of read-only memory
        return self._torch.asarray(array, dtype=getattr(self._torch, dtype), device=self._device)

    def borrow(self, array: Any) -> Any:
        return self._torch.from_dlpack(array)

    def wait(self) -> None:
        self._torch.cuda.current_stream().synchronize()


class Jax(Allocator):
    """On the GPU the kernels fill new JAX arrays, before JAX or the caller has read them. No other is ever written."""

    def __init__(self, array: Any) -> None:
        self._jax: Any = sys.modules["jax"]
        self._device, *others = sorted(array.sharding.device_set, key=lambda device: device.id)
        # JAX moves an array to where it is needed, unless the array is committed to a device.
        self._is_committed = getattr(array, "committed", True)
        self._locate(array)
        if others:
            self.obstacle = "is sharded over several devices; gather it with jax.device_put(array, jax.devices()[0])"

    def _convert_result(self, array: Any) -> Any:
        """Without jax_enable_x64 each of the three ways gives single precision."""
        jax = self._jax
        if isinstance(array, np.ndarray):
            with jax.default_device(self._device):
                return jax.device_put(array, self._device if self._is_committed else None)
        if isinstance(array, jax.Array):
            return array.astype(jax.dtypes.canonicalize_dtype(array.dtype))
        return jax.numpy.from_dlpack(array)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Turns double precision on, and makes real arrays even while a function is being traced."""
        jax = self._jax
        switches = jax if hasattr(jax, "enable_x64") else importlib.import_module("jax.experimental")  # an older JAX
        with switches.enable_x64(True), jax.ensure_compile_time_eval(), jax.default_device(self._device):
            yield

    def zeros(self, shape: Sequence[int], dtype: str) -> Any:
        return self.convert(self._jax.numpy.zeros(shape, dtype), dtype)

    def convert(self, array: Any, dtype: str) -> Any:
        array = self._jax.numpy.asarray(array, dtype)
        is_placed = array.devices() == {self._device} and not self._is_committed
        return array if is_placed else self._jax.device_put(array, self._device)


class Other(Kind):
    """Any other array with DLPack's two methods."""

    def __init__(self, array: Any) -> None:
        self._locate(array)
        self._device = getattr(array, "device", None)
        libraries: list[Any] = [sys.modules.get(type(array).__module__.partition(".")[0])]
        if hasattr(array, "__array_namespace__"):
            libraries.insert(0, array.__array_namespace__())
        self._importers = [library.from_dlpack for library in libraries if hasattr(library, "from_dlpack")]

    def to_host(self, array: Any) -> Any:
        if self.gpu is not None and (helper := installed_allocator(self.gpu)):
            with helper.active():
                return helper.to_host(helper.borrow(array))
        is_on_host = self.gpu is None and not self.other_device and not self.obstacle
        options: dict[str, Any] = {} if is_on_host else {"device": "cpu"}
        try:
            return np.from_dlpack(array, **options)
        except REFUSALS:
            if not hasattr(array, "__array__"):
                raise
            return np.asarray(array)

    def _convert_result(self, array: Any) -> Any:
        for from_dlpack in self._importers:
            with suppress(*REFUSALS):
                result = from_dlpack(self._ready_to_import(array))
                is_elsewhere = hasattr(result, "to_device") and getattr(result, "device", None) != self._device
                return result.to_device(self._device) if is_elsewhere and self._device is not None else result
        return kind_of("the result", array).to_host(array)

    def _ready_to_import(self, array: Any) -> Any:
        """The result on this kind's side, since from_dlpack does not move it, and on the host also aligned."""
        if not isinstance(array, np.ndarray):
            return array
        if self.gpu is not None and (helper := installed_allocator(self.gpu)):
            with helper.active():
                array = helper.convert(array, dtype_of(array))
                helper.wait()
        elif array.ctypes.data % _ALIGNMENT != 0:
            unaligned, array = array, aligned_zeros(array.shape, dtype_of(array))
            array[...] = unaligned
        return array


def kind_of(name: str, value: Any) -> Kind:
    """Numbers, lists and all else without DLPack's methods count as NumPy's. A Kind stands for itself."""
    if value is None or isinstance(value, np.ndarray | np.generic):
        return NUMPY
    if isinstance(value, Kind):
        return value
    require_concrete(name, value)
    if is_tensor(value):
        return Torch(value)
    if is_from("cupy", "ndarray", value):
        return CuPy(value)
    if is_from("jax", "Array", value):
        if value.is_deleted():
            raise Error(f"{name} has been deleted, or donated to a function of JAX")
        return Jax(value)
    return Other(value) if hasattr(value, "__dlpack__") and hasattr(value, "__dlpack_device__") else NUMPY


def leading_kind(kinds: Iterable[Kind]) -> Kind:
    """The kind of a call's results: the first that is on the GPU, or else the first that is not NumPy.

    Results do not go back to another device, which may have no double precision.
    """
    reachable = (kind for kind in kinds if not kind.other_device)
    return min(reachable, key=lambda kind: (kind.gpu is None, kind is NUMPY), default=NUMPY)


def result_kind(**values: object) -> Kind:
    """For a call that copies its arguments to the host. Results do not go back to a device with an obstacle."""
    kinds = [kind_of(name, value) for name, value in values.items()]
    return leading_kind(kind for kind in kinds if not kind.obstacle)


def installed_allocator(gpu: int) -> Allocator | None:
    """CuPy or else PyTorch on that GPU, to work for a library that Potentia does not know."""
    with suppress(ImportError, RuntimeError):
        cupy = importlib.import_module("cupy")
        with cupy.cuda.Device(gpu):
            return CuPy(cupy.empty(1))
    with suppress(ImportError):
        torch = importlib.import_module("torch")
        if torch.cuda.is_available():
            return Torch(torch.empty(1, device=f"cuda:{gpu}"))
    return None


def allocator_for(kinds: Iterable[Kind]) -> Allocator:
    """The library that holds a call's working arrays. CuPy goes before PyTorch, which cannot view a reversed array."""
    on_gpu = [kind for kind in kinds if kind.gpu is not None]
    if not on_gpu:
        return NUMPY
    if known := [kind for kind in on_gpu if isinstance(kind, CuPy | Torch)]:
        return min(known, key=lambda kind: isinstance(kind, Torch))
    first = on_gpu[0]
    if isinstance(first, Jax) and all(isinstance(kind, Jax) for kind in on_gpu):
        return first
    if helper := installed_allocator(first.gpu or 0):
        return helper
    warn_caller("these GPU arrays are copied to the host; to use them where they are, install CuPy or PyTorch")
    return NUMPY
