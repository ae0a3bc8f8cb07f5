"""Relaxes a vacancy in an fcc metal, and plots its equation of state.

usage: python vacancy.py POTENTIAL ELEMENT PLOT.png
"""

import sys

import numpy as np
from ase.build import bulk
from ase.eos import EquationOfState
from ase.optimize import LBFGS
from ase.units import GPa

from potentia.ase import EAM

potential, element, plot = sys.argv[1:]
calculator = EAM(potential)

guess = bulk(element, "fcc").get_volume()
volumes = guess * np.linspace(0.96, 1.04, 9)
energies = [calculator.get_potential_energy(bulk(element, "fcc", a=(4 * v) ** (1 / 3))) for v in volumes]
state = EquationOfState(volumes, energies)
volume, cohesion, modulus = state.fit()
state.plot(plot)
a = (4 * volume) ** (1 / 3)
print(f"a = {a:.3f} angstrom, E = {cohesion:.3f} eV, B = {modulus / GPa:.0f} GPa")

crystal = bulk(element, "fcc", a=a, cubic=True).repeat(6)
del crystal[0]
crystal.calc = calculator
LBFGS(crystal, logfile=None).run(fmax=1e-4)
print(f"vacancy: {crystal.get_potential_energy() - len(crystal) * cohesion:.2f} eV")
