"""The time of one block of an integrator in Python: the field on 4 stars among 16,384, and their update."""

import statistics
import timeit
from collections.abc import Callable

import numpy as np

import potentia


def microseconds(call: Callable[[], object]) -> float:
    return 1e6 * statistics.median(timeit.repeat(call, number=1, repeat=1001))


random = np.random.default_rng(1)
mass, (position, velocity) = random.uniform(size=16384), random.normal(size=(2, 16384, 3))
sources = potentia.ResidentSources(mass, position, velocity, softening=1e-4)
block = np.array([5, 900, 7000, 16000])
m, x, v = mass[block], position[block], velocity[block]
field = sources.evaluate(0.0, block)
exact = potentia.gravity(mass, position, velocity, softening=1e-4, targets=block)
np.testing.assert_allclose(field.jerk, exact.jerk, rtol=1e-9)

evaluate = microseconds(lambda: sources.evaluate(0.0, block))
update = microseconds(lambda: sources.update(block, m, x, v, field.acceleration, field.jerk, time=0.0))
print(f"on {potentia.backend}: evaluate {evaluate:.0f} us, update {update:.0f} us")
