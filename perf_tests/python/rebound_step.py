"""Times a leapfrog step of a Plummer sphere in REBOUND, with its tree at an opening angle of 0.5 and with Potentia.

usage: OMP_NUM_THREADS=1 rebound_step.py [PARTICLES]

The times are CPU times, and PyPI's REBOUND has one thread. The error is the rms relative one of the accelerations.
"""

import statistics
import sys
import time
from typing import Any

import numpy as np
import rebound

import potentia
import potentia.rebound

SOFTENING = 1e-3
count = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
random = np.random.default_rng(1)
directions = random.normal(size=(count, 3))
radii = (random.uniform(0, 0.999, (count, 1)) ** (-2 / 3) - 1) ** -0.5
position = radii * directions / np.linalg.norm(directions, axis=1, keepdims=True)
sample = np.arange(0, count, 1 + count // 5000)
exact = potentia.gravity(1 / count, position, softening=SOFTENING, targets=sample).acceleration


def sphere() -> Any:
    simulation = rebound.Simulation()
    simulation.integrator, simulation.dt, simulation.softening = "leapfrog", 1e-3, SOFTENING
    simulation.root_size = 2.1 * np.abs(position).max()
    for x, y, z in position.tolist():
        simulation.add(m=1 / count, x=x, y=y, z=z)
    return simulation


def measure(simulation: Any, steps: int) -> tuple[float, float]:
    """The median time of a step, and the error. The particles start at rest, so the first force is at `position`."""
    simulation.steps(1)
    found = np.array([(p.ax, p.ay, p.az) for p in (simulation.particles[i] for i in sample.tolist())])
    error = np.sqrt(np.mean(((found - exact) ** 2).sum(1) / (exact**2).sum(1)))
    times = []
    for _ in range(steps):
        start = time.process_time()
        simulation.steps(1)
        times.append(time.process_time() - start)
    return statistics.median(times), error


tree = sphere()
tree.gravity, tree.opening_angle2 = "tree", 0.25
tree_time, tree_error = measure(tree, 3)
print(f"REBOUND {rebound.__version__}'s tree    {tree_time:8.4f} s  error {tree_error:.1e}")
for tolerance in (1e-3, 3e-3, 1e-2):
    ours = sphere()
    potentia.rebound.attach(ours, method="fmm", tolerance=tolerance)
    seconds, error = measure(ours, 9)
    if error > tolerance:
        sys.exit(f"the error of {error} misses the tolerance of {tolerance}")
    print(f"Potentia, tolerance {tolerance:.0e} {seconds:8.4f} s  error {error:.1e}  {tree_time / seconds:.1f}x")
