"""Heats an fcc metal at zero pressure, and plots its lattice constant.

usage: python thermal_expansion.py POTENTIAL ELEMENT PLOT.png
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from ase.build import bulk

import potentia

potential, element, plot = sys.argv[1:]
cubes = 6
crystal = potentia.relax(potential, bulk(element, "fcc", cubic=True).repeat(cubes), cell="iso").atoms
temperatures = np.arange(0, 1001, 100)
lengths = [crystal.cell[0, 0] / cubes]
print(f"    0 K  a = {lengths[0]:.4f} angstrom")

# One run is steered through all the temperatures, so its noise never repeats.
run = potentia.Dynamics.from_atoms(potential, crystal, dt=0.005, langevin=0, pressure=0)
for temperature in temperatures[1:]:
    run.advance(200, ramp_to=temperature)
    run.advance(200)
    volume = np.mean([run.advance(20).volume for _ in range(150)])
    lengths.append(volume ** (1 / 3) / cubes)
    print(f"{temperature:5} K  a = {lengths[-1]:.4f} angstrom")

curve = np.polynomial.Polynomial.fit(temperatures, lengths, 2)
print(f"linear expansion at 300 K: {1e6 * curve.deriv()(300) / curve(300):.1f}e-6 / K")
plt.plot(temperatures, lengths, "o", *curve.linspace(), "-")
plt.xlabel("temperature / K")
plt.ylabel("lattice constant / angstrom")
plt.title(f"Thermal expansion of {element}")
plt.savefig(plot)
