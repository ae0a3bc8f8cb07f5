"""Measures the longest time that Ctrl-C has to wait in a long call. The argument is an ultrasoft UPF file."""

import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

import potentia


def measure(name: str, call: Callable[[], object]) -> None:
    """A timer's signal is always pending, so its handler runs whenever that of Ctrl-C could."""
    looks = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: looks.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    call()
    signal.setitimer(signal.ITIMER_REAL, 0)
    looks.append(time.perf_counter())
    longest = max(later - earlier for earlier, later in pairwise(looks))
    print(f"{name:50} takes {looks[-1] - looks[0]:5.1f} s, and Ctrl-C waits at most {longest:.2f} s", flush=True)


chance = np.random.default_rng(1)
directions = chance.normal(size=(1_000_000, 3))
radii = (chance.uniform(0, 0.99, len(directions)) ** (-2 / 3) - 1) ** -0.5  # of a Plummer sphere
stars = directions * (radii / np.linalg.norm(directions, axis=1))[:, None]
for count, tolerance in ((1_000_000, 1e-3), (1_000_000, 1e-6), (100_000, 1e-7)):
    sum_of_all = partial(potentia.gravity, 1.0, stars[:count], method="fmm", tolerance=tolerance, device="host")
    measure(f"gravity of {count} stars to {tolerance}", sum_of_all)

crystal = sys.argv[1], 32 * np.eye(3), [0] * 216, chance.random((216, 3))
projectors = potentia.Projectors(*crystal, cutoff=4)
psi = np.ones((432, len(projectors.miller)), complex)
measure("Projectors.apply, 216 atoms and 432 bands", partial(projectors.apply, psi))
charges = potentia.Augmentation(*crystal, miller=potentia.gk_sphere(crystal[1], [0, 0, 0], 16))
measure("Augmentation.density of those atoms", partial(charges.density, projectors.density_matrix(psi[:1], [1.0])))
