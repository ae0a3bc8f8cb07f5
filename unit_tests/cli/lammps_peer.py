"""Relaxations and constant-pressure runs by LAMMPS itself, with the structures that they start from.

LAMMPS names its command, and LAMMPS_POTENTIALS the folder of its potentials.
"""

import itertools
import os
import random
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

FCC = [(0, 0, 0), (0.5, 0.5, 0), (0.5, 0, 0.5), (0, 0.5, 0.5)]


@dataclass
class Metal:
    file: str
    style: str
    elements: list
    lattice_constant: float

    @property
    def path(self):
        return Path(os.environ["LAMMPS_POTENTIALS"]) / self.file


COPPER = Metal("Cu_mishin1.eam.alloy", "eam/alloy", ["Cu"], 3.615)
COPPER_NICKEL = Metal("CuNi.eam.alloy", "eam/alloy", ["Cu", "Ni"], 3.57)
NICKEL_ADP = Metal("Ni.adp", "adp", ["Ni"], 3.52)
ALUMINIUM_COPPER_ADP = Metal("AlCu.adp", "adp", ["Al", "Cu"], 4.0)


@dataclass
class Crystal:
    """An fcc block. A tenth of its atoms are the metal's second element, if it has one."""

    metal: Metal
    cubes: tuple
    vacancies: int = 0
    is_slab: bool = False  # open along z, with its lowest two layers fixed
    atoms: list = field(init=False)

    def __post_init__(self):
        a, chance = self.metal.lattice_constant, random.Random(1)
        sites = itertools.product(itertools.product(*map(range, self.cubes)), FCC)
        kinds = len(self.metal.elements)
        self.atoms = [
            (kinds if chance.random() < 0.1 else 1, [a * (cube[c] + site[c] + 0.25) for c in range(3)])
            for cube, site in sites
        ][self.vacancies :]
        self.lengths = [a * count for count in self.cubes]

    def write_xyz(self, path):
        x, y, z = self.lengths
        lines = [
            str(len(self.atoms)),
            f'Lattice="{x} 0 0 0 {y} 0 0 0 {z}" Properties=species:S:1:pos:R:3:move_mask:L:1 '
            f'pbc="T T {"F" if self.is_slab else "T"}"',
        ]
        for kind, (x, y, z) in self.atoms:
            is_fixed = self.is_slab and z < self.metal.lattice_constant
            lines.append(f"{self.metal.elements[kind - 1]} {x} {y} {z} {'F' if is_fixed else 'T'}")
        path.write_text("\n".join(lines) + "\n")
        return path

    def script(self):
        x, y, z = self.lengths
        lines = ["units metal", f"boundary p p {'f' if self.is_slab else 'p'}"]
        lines += [f"region cell prism 0 {x} 0 {y} 0 {z} 0 0 0", f"create_box {len(self.metal.elements)} cell"]
        lines += [f"create_atoms {kind} single {x} {y} {z} units box" for kind, (x, y, z) in self.atoms]
        lines += pair_lines(self.metal)
        if self.is_slab:
            lines += [f"region low block INF INF INF INF INF {self.metal.lattice_constant}", "group low region low"]
            lines += ["fix hold low setforce 0 0 0"]
        return lines


def pair_lines(metal, elements=None):
    return [f"pair_style {metal.style}", f'pair_coeff * * "{metal.path}" {" ".join(elements or metal.elements)}']


def run_lammps(lines, folder):
    """Returns what it printed, and the numbers on its line that starts with RESULT."""
    (folder / "lammps.in").write_text("\n".join(lines) + "\n")
    command = [Path(__file__).resolve().parents[1] / "mpi" / "launch", os.environ["LAMMPS"], "-in", "lammps.in"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    result = re.search(r"^RESULT (.*)", done.stdout, re.MULTILINE)
    assert result, done.stdout + done.stderr
    return done.stdout, [float(word) for word in result[1].split()]


def minimize(crystal, folder, fmax, cell="fixed", pressure=0):
    """The energy and the cell's lengths at the minimum, and the force calls in which cg gets to `fmax` or gives up.

    `pressure` is one number, or one for each axis, where None holds the axis.
    With a free cell cg stalls, since it keeps the first cell as its reference. So it is started again until it is done.
    """
    lines = [*crystal.script(), "neigh_modify delay 0", "min_style cg", "min_modify norm max"]
    if isinstance(pressure, tuple):
        axes = " ".join(f"{axis} {along}" for axis, along in zip("xyz", pressure, strict=True) if along is not None)
        lines += [f"fix cell all box/relax {axes} couple {'xy' if cell == 'iso' else 'none'}"]
    elif cell != "fixed":
        kind = {"full": "tri"}.get(cell, cell)
        axes = f"x {pressure} y {pressure} couple {'xy' if cell == 'iso' else 'none'}"
        lines += [f"fix cell all box/relax {axes if crystal.is_slab else f'{kind} {pressure}'}"]
    lines += [f"minimize 0 {fmax} 10000 100000", *["minimize 0 1e-9 1000 10000"] * 6, "compute e all pe pair"]
    lines += ["thermo_style custom step c_e", "run 0", 'print "RESULT $(c_e:%.12f) $(lx) $(ly) $(lz)"']
    output, (energy, *lengths) = run_lammps(lines, folder)
    return energy, lengths, int(re.search(r"force evaluations = \d+ (\d+)", output)[1])


def mean_volume(crystal, folder, temperature, pressure, barostat, dt, steps):
    """With fix npt, after a tenth as many steps that do not count."""
    lines = [*crystal.script(), "neighbor 1 bin", "neigh_modify delay 0", f"timestep {dt}"]
    lines += [f"velocity all create {2 * temperature} 1 mom yes"]
    lines += [f"fix move all npt temp {temperature} {temperature} 0.1 {barostat} {pressure} {pressure} 1"]
    lines += [f"run {steps // 10}", "reset_timestep 0", "variable volume equal vol"]
    lines += [f"fix mean all ave/time 1 {steps} {steps} v_volume", f"run {steps}", 'print "RESULT $(f_mean)"']
    return run_lammps(lines, folder)[1][0]
