"""Relaxes random fcc alloys together with their cells, and plots their mixing energies."""

import argparse
import time

import matplotlib.pyplot as plt
import numpy as np
from ase import Atoms
from ase.build import bulk

import potentia

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("potential", nargs="+", help="an EAM or ADP file, several funcfl files, or MEAM's two files")
parser.add_argument("--elements", help="those to mix, as in Cu,Ni; the default is all of the potential's")
parser.add_argument("--meam-elements", help="for MEAM, the list between the two files in LAMMPS's pair_coeff")
parser.add_argument("--count", type=int, default=2000, help="the number of alloys")
parser.add_argument("--cubes", type=int, default=2, help="along each edge of a cell; a cube has four atoms")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--plot", default="alloys.png")
options = parser.parse_args()

potential = potentia.Potential.read(options.potential, elements=options.meam_elements)
elements = options.elements.split(",") if options.elements else [name.capitalize() for name in potential.elements]
if len(set(elements)) < max(2, len(elements)) or options.count < 1 or options.cubes < 1:
    parser.error("it takes two or more different elements, and a count and cubes above zero")

# The mixing energy is measured from each element's own fcc crystal, found from the best of a range of spacings.
pure = []
for element in elements:
    trials = [bulk(element, "fcc", a=a, cubic=True) for a in np.arange(3.4, 5.3, 0.1)]
    best = min(potentia.evaluate(potential, trials), key=lambda result: result.energy)
    pure.append(potentia.relax(potential, best.atoms, cell="iso"))
pure_energies = np.array([result.energy / 4 for result in pure])
pure_lengths = np.array([result.atoms.cell[0, 0] for result in pure])

# Every alloy has at least one atom of two of the elements, and starts from the mean of their lattice constants.
chance = np.random.default_rng(options.seed)
sites = bulk("Cu", a=1, cubic=True).repeat(options.cubes)
numbers = Atoms(elements).numbers
alloys: list[Atoms] = []
shares = []
while len(alloys) < options.count:
    counts = chance.multinomial(len(sites), chance.dirichlet(np.ones(len(elements))))
    if np.count_nonzero(counts) > 1:
        shares.append(counts / len(sites))
        a = shares[-1] @ pure_lengths
        species = chance.permutation(np.repeat(numbers, counts))
        alloys.append(Atoms(species, a * sites.positions, cell=a * sites.cell, pbc=True))

start = time.perf_counter()
results = potentia.relax(potential, alloys, cell="aniso", fmax=1e-4)
seconds = time.perf_counter() - start
good = np.flatnonzero([result.converged for result in results])
print(f"{len(good)} of {len(alloys)} alloys of {len(sites)} atoms have converged, in {seconds:.2f} s")

mixing = 1000 * (np.array([result.energy for result in results]) / len(sites) - np.array(shares) @ pure_energies)
ranked = good[np.argsort(mixing[good])]
for title, places in (("lowest", ranked[:3]), ("highest", ranked[-3:])):
    for place in places:
        print(f"{title:8} {alloys[place].get_chemical_formula():24} {mixing[place]:8.2f} meV/atom")

panels = elements[1:] if len(elements) == 2 else elements
figure, axes = plt.subplots(1, len(panels), sharey=True, squeeze=False, figsize=(2 + 3.5 * len(panels), 4))
for axis, element in zip(axes[0], panels, strict=True):
    axis.plot(np.array(shares)[good, elements.index(element)], mixing[good], ".", markersize=3, alpha=0.5)
    axis.axhline(0, color="gray", linewidth=0.5)
    axis.set(xlabel=f"share of {element}", xlim=(0, 1))
axes[0, 0].set_ylabel("mixing energy / meV per atom")
figure.suptitle(f"{len(good)} random {'-'.join(elements)} alloys")
figure.savefig(options.plot, bbox_inches="tight")
