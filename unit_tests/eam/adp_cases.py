"""Has LAMMPS compute ADP cases, and writes them in the form of the EAM reference cases.

usage: adp_cases.py LAMMPS POTENTIALS_FOLDER OUTPUT_FOLDER
"""

import itertools
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

ELEMENTS = {"Ni.adp": ["Ni"], "AlCu.adp": ["Al", "Cu"]}
BAR_PER_EV_DENSITY = 1.6021765e6
FCC = [(0, 0, 0), (0.5, 0.5, 0), (0.5, 0, 0.5), (0, 0.5, 0.5)]

# name: potential, cell, periodic axes, cubes along each axis, atoms in a cube
CASES = {
    "nickel": ("Ni.adp", [[14.1, 0, 0], [0, 14.1, 0], [0, 0, 17.6]], "ppp", (4, 4, 5), FCC),
    "alloy_triclinic": ("AlCu.adp", [[15.6, 0, 0], [2.1, 11.7, 0], [-1.7, 1.2, 11.5]], "ppp", (4, 3, 3), FCC),
    "alloy_slab": ("AlCu.adp", [[11.7, 0, 0], [0.9, 7.8, 0], [0, 0, 11.7]], "ppf", (3, 2, 3), FCC),
    "alloy_tiny": ("AlCu.adp", [[3.9, 0, 0], [0.4, 3.8, 0], [-0.3, 0.5, 4.0]], "ppp", (1, 1, 1), FCC),
    "one_atom": ("Ni.adp", [[2.5, 0, 0], [1.1, 2.2, 0], [1.2, 0.8, 2.0]], "ppp", (1, 1, 1), FCC[:1]),
    "past_table": ("Ni.adp", [[5.0, 0, 0], [0, 5.0, 0], [0, 0, 5.0]], "ppp", (2, 2, 2), FCC),
}


def rattled_crystal(cell, cubes, basis, types):
    """Returns each atom's type and position."""
    atoms = []
    for cube, site in itertools.product(itertools.product(*map(range, cubes)), basis):
        fractions = [(cube[c] + site[c] + 0.25 + random.uniform(-0.04, 0.04)) / cubes[c] for c in range(3)]
        position = [sum(fractions[c] * cell[c][v] for c in range(3)) for v in range(3)]
        atoms.append((random.randrange(types) + 1, position))
    return atoms


def words(values):
    return " ".join(map(str, values))


def run_lammps(lammps, folder, potential, cell, boundary, atoms):
    """Returns each atom's force, energy and virial."""
    (lx, _, _), (xy, ly, _), (xz, yz, lz) = cell
    created = "\n".join(f"create_atoms {kind} single {words(x)} units box" for kind, x in atoms)
    script = f"""units metal
        boundary {words(boundary)}
        region cell prism 0 {lx} 0 {ly} 0 {lz} {xy} {xz} {yz} units box
        create_box {len(ELEMENTS[potential])} cell
        {created}
        pair_style adp
        pair_coeff * * ../potentials/{potential} {words(ELEMENTS[potential])}
        compute e all pe/atom
        compute w all stress/atom NULL virial
        dump rows all custom 1 rows.dump fx fy fz c_e c_w[*]
        dump_modify rows sort id format float %.17g
        run 0
        """
    (folder / "lammps.in").write_text(script)
    subprocess.run([lammps, "-in", "lammps.in", "-screen", "none"], cwd=folder, check=True)
    rows = [list(map(float, line.split())) for line in (folder / "rows.dump").read_text().splitlines()[9:]]
    assert len(rows) == len(atoms)
    return [r[:3] for r in rows], [r[3] for r in rows], [[-w / BAR_PER_EV_DENSITY for w in r[4:]] for r in rows]


def write_case(lammps, folder, potential, cell, boundary, cubes, basis):
    folder.mkdir(exist_ok=True)
    atoms = rattled_crystal(cell, cubes, basis, len(ELEMENTS[potential]))
    forces, energies, virials = run_lammps(lammps, folder, potential, cell, boundary, atoms)
    case = {"potential": [potential], "style": "adp", "forces": forces, "energies": energies, "virials": virials}
    case.update(energy=sum(energies), virial=[sum(row[k] for row in virials) for k in range(6)])
    (folder / "case.json").write_text(json.dumps(case))
    periodic = words("T" if axis == "p" else "F" for axis in boundary)
    lines = [str(len(atoms)), f'Lattice="{words(itertools.chain(*cell))}" pbc="{periodic}"']
    lines += [f"{ELEMENTS[potential][kind - 1]} {words(x)}" for kind, x in atoms]
    (folder / "structure.extxyz").write_text("\n".join(lines) + "\n")


def main(lammps, potentials, output):
    random.seed(1)
    root = Path(output) / "eam"
    (root / "potentials").mkdir(parents=True, exist_ok=True)
    for name in ELEMENTS:
        shutil.copyfile(Path(potentials) / name, root / "potentials" / name)
    for name, case in CASES.items():
        write_case(lammps, root / name, *case)


if __name__ == "__main__":
    main(*sys.argv[1:])
