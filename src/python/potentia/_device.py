"""The one rule by which a call or an object chooses between the host and the GPU."""

from . import _native
from ._arrays import choice
from ._native import Error


def check_device(device: str) -> None:
    choice("device", device, ("auto", "host", "gpu"))
    if device == "gpu" and not _native.has_gpu:
        raise Error(f"device is 'gpu', but this build of Potentia has no GPU back end, only {_native.backend}")


def runs_on_gpu(device: str, *, has_gpu_arrays: bool, is_worth_copying: bool) -> bool:
    """Arrays on the GPU keep the work there. For host arrays `device` decides, and "auto" goes by the amount of work.

    A kernel without the argument `device` is the case of "auto" with work that is never worth copying: see Place.
    """
    check_device(device)
    if device == "host" and has_gpu_arrays:
        raise Error("device is 'host', but an argument is on the GPU")
    return _native.has_gpu and (device == "gpu" or has_gpu_arrays or (device == "auto" and is_worth_copying))
