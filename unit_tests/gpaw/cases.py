"""Small ground states, and runs of GPAW's TDDFT from them. They need not be converged, as both solvers share them."""

import functools
import warnings

import numpy as np
from ase import Atoms
from ase.build import bulk, molecule
from gpaw import GPAW
from gpaw.mpi import world
from gpaw.tddft import TDDFT

TIGHT = {"tolerance": 1e-13, "eps": 1e-30}
STEP = 8.0


class Laser:
    def strength(self, time):
        return np.array([0.004, -0.003, 0.005]) * np.sin(0.5 * time)


def in_a_box(name, cell=(5.2, 5.6, 6), **settings):
    atoms = molecule(name, cell=cell, **settings)
    atoms.center()
    atoms.translate([0.1, 0.05, -0.1])
    return atoms


def systems():
    grid = {"gpts": (16, 16, 20)}
    chain = Atoms("LiH", [(3, 3, 0.1), (3.1, 3, 1.9)], cell=(6, 6, 3.6), pbc=(False, False, True))
    triclinic = [(6.4, 0.3, 0), (1.4, 6.2, 0.2), (-0.6, 0.9, 6.4)]
    silicon = bulk("Si")
    silicon.rattle(0.05)
    return {
        "water": (in_a_box("H2O"), {**grid, "nbands": 4}),
        "radical": (in_a_box("OH"), {**grid, "nbands": 4, "spinpol": True}),
        "triclinic": (in_a_box("H2O", triclinic), {"gpts": (20, 20, 20), "nbands": 4, "poissonsolver": {"name": "fd"}}),
        "radius 1": (in_a_box("H2"), {**grid, "nbands": 2, "mode": {"name": "fd", "nn": 1}}),
        "radius 6": (in_a_box("H2"), {**grid, "nbands": 2, "mode": {"name": "fd", "nn": 6}}),
        "hubbard": (in_a_box("H2O"), {**grid, "nbands": 4, "setups": {"O": ":p,4.0"}}),
        "silicon": (silicon, {"gpts": (12, 12, 12), "nbands": 4}),
        "silicon, k-points": (silicon, {"gpts": (12, 12, 12), "nbands": 4, "kpts": (2, 1, 3)}),
        "chain": (chain, {"gpts": (16, 16, 12), "nbands": 2, "kpts": {"size": (1, 1, 2), "gamma": True}}),
        "far apart": (in_a_box("H2", (7, 7, 9), pbc=True), {"gpts": (20, 20, 24), "nbands": 1, "kpts": (1, 1, 3)}),
    }


@functools.cache
def ground_state(name):
    atoms, settings = systems()[name]
    loose = {"energy": np.inf, "density": np.inf, "eigenstates": 1e-3}
    atoms.calc = GPAW(**{"mode": "fd", **settings}, symmetry={"point_group": False}, convergence=loose, txt=None)
    atoms.get_potential_energy()
    path = f"{name} on {world.size}.gpw"
    atoms.calc.write(path, "all")
    return path


def bands_of(td):
    return np.array([kpt.psit_nG for kpt in td.wfs.kpt_u])


def propagate(name, solver, steps=20, kick=(2e-4, 1e-4, -1e-4), prepare=lambda td: None, advance=None, **options):
    """Returns this rank's bands, and Potentia's warnings."""
    path = ground_state(name)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        td = TDDFT(path, solver=solver, txt=None, **options)
        prepare(td)
        if kick is not None:
            td.absorption_kick(kick)
        advance(td, steps) if advance else td.propagate(STEP, steps)
    return bands_of(td), [str(warning.message) for warning in caught if "Potentia" in str(warning.message)]
