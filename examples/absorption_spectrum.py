"""Benzene's absorption spectrum for light that is polarised in the ring's plane, by GPAW's real-time TDDFT.

usage: python absorption_spectrum.py [STEPS]
It writes spectrum.dat and spectrum.svg. The 1250 steps of 8 attoseconds take about 12 minutes on one core.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from ase.build import molecule
from gpaw import GPAW
from gpaw.mpi import world
from gpaw.tddft import TDDFT, DipoleMomentWriter, photoabsorption_spectrum

import potentia.gpaw

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1250

atoms = molecule("C6H6")
atoms.center(vacuum=5)
atoms.calc = GPAW(mode="fd", h=0.27, nbands=15, symmetry={"point_group": False}, txt="ground.txt")
atoms.get_potential_energy()
atoms.calc.write("benzene.gpw", mode="all")

td = TDDFT("benzene.gpw", solver=potentia.gpaw.CSCG(), txt="td.txt")
DipoleMomentWriter(td, "dipole.dat")
td.absorption_kick([1e-5, 0, 0])
td.propagate(8, steps)
photoabsorption_spectrum("dipole.dat", "spectrum.dat", width=0.25, e_max=20)

if world.rank == 0:
    energy, strength = np.loadtxt("spectrum.dat", usecols=(0, 1), unpack=True)
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(7, 2.8), layout="constrained")
    axes.plot(energy, strength)
    axes.set(xlabel="Photon energy (eV)", ylabel="Dipole strength (1/eV)", xlim=(0, 20))
    figure.savefig("spectrum.svg", metadata={"Date": None})
