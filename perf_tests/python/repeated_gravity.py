"""Times a repeated multipole call from Python, beside the C++ benchmark of the same sphere and tolerance.

usage: repeated_gravity.py path/to/potentia_benchmarks

In a CUDA build it takes arrays of CuPy and PyTorch, where they are installed, and of NumPy, which must be copied.
"""

import importlib
import importlib.util
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import potentia

ON_GPU = potentia._native.has_gpu
COUNT = 1 << 20 if ON_GPU else 300_000


def cpp_milliseconds() -> float:
    command = [sys.argv[1], f"--benchmark_filter=^tolerance/plummer_{COUNT}_1e-3", "--benchmark_format=json"]
    report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return float(report["benchmarks"][0]["real_time"])


def python_milliseconds(mass: Any, position: Any) -> float:
    """The call waits for its results."""
    times = []
    for _ in range(101 if ON_GPU else 5):
        start = time.perf_counter()
        potentia.gravity(mass, position, method="fmm", tolerance=1e-3)
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


chance = np.random.default_rng(1)
directions = chance.normal(size=(COUNT, 3))
radii = (chance.uniform(0, 0.99, COUNT) ** (-2 / 3) - 1) ** -0.5  # of a Plummer sphere
stars = directions * (radii / np.linalg.norm(directions, axis=1))[:, None]

placers: dict[str, Callable[[Any], Any]] = {"numpy": np.asarray}
if ON_GPU:
    placers["cupy"] = lambda array: importlib.import_module("cupy").asarray(array)
    placers["torch"] = lambda array: importlib.import_module("torch").asarray(array, device="cuda")

cpp = cpp_milliseconds()
print(f"{COUNT} stars  C++    {cpp:8.2f} ms", flush=True)
for library, put in placers.items():
    if importlib.util.find_spec(library):
        python = python_milliseconds(put(np.full(COUNT, 1 / COUNT)), put(stars))
        print(f"{COUNT} stars  {library:6} {python:8.2f} ms, {python / cpp - 1:+.0%}", flush=True)
