"""MEAM potentials, and structures that try them. Invented potentials cover every lattice and keyword."""

import itertools
import json
import math
import random
from dataclasses import dataclass
from pathlib import Path

# The distance between nearest neighbours, in a library's lattice constants, where it is not 1.
SPACINGS = {"fcc": math.sqrt(1 / 2), "bcc": math.sqrt(3 / 4), "dia": math.sqrt(3 / 16), "dia3": math.sqrt(3 / 16)}
NEIGHBORS = {"fcc": 12, "bcc": 8, "hcp": 12, "sc": 6, "dia": 4, "dia3": 4, "dim": 1, "lin": 2, "zig": 2, "tri": 2}
ALLOY_LATTICES = [*NEIGHBORS, "b1", "b2", "c11", "l12", "ch4"]
FCC = [(0, 0, 0), (0.5, 0.5, 0), (0.5, 0, 0.5), (0, 0.5, 0.5)]
BCC = [(0, 0, 0), (0.5, 0.5, 0.5)]


@dataclass
class Potential:
    name: str
    library: Path
    elements: list
    parameters: Path | None

    def pair_coeff(self, types):
        files = f'"{self.library}"', f'"{self.parameters}"' if self.parameters else "NULL"
        return f"pair_coeff * * {files[0]} {' '.join(self.elements)} {files[1]} {' '.join(types)}"

    def spacing(self):
        """The mean of its elements' distances between nearest neighbours."""
        lines = self.library.read_text(errors="replace").splitlines()
        words = " ".join(line.split("#")[0] for line in lines).replace("'", " ").split()
        starts = [words.index(element) for element in self.elements]
        return sum(float(words[at + 10]) * SPACINGS.get(words[at + 1], 1) for at in starts) / len(starts)


@dataclass
class Structure:
    name: str
    types: list  # the element of each type
    atoms: list  # a type from 1, and a position
    lengths: list
    tilts: tuple = (0, 0, 0)
    periodic: tuple = (True, True, True)

    def write_data(self, path):
        lines = [self.name, "", f"{len(self.atoms)} atoms", f"{len(self.types)} atom types"]
        lines += [f"0 {length!r} {axis}lo {axis}hi" for axis, length in zip("xyz", self.lengths, strict=True)]
        lines += ["{!r} {!r} {!r} xy xz yz".format(*self.tilts), "", "Atoms # atomic", ""]
        lines += [f"{i} {kind} {x!r} {y!r} {z!r}" for i, (kind, (x, y, z)) in enumerate(self.atoms, 1)]
        path.write_text("\n".join(lines) + "\n")
        return path


def crystal(name, types, basis, edge, cubes, vacancies=0, shear=0.0, is_slab=False, rattle=0.07):
    """A random alloy, with each atom moved by up to `rattle` times the cube's edge along each axis."""
    chance = random.Random(name)
    atoms = []
    for cube, site in itertools.product(itertools.product(*map(range, cubes)), basis):
        x, y, z = (edge * (cube[c] + site[c] + 0.25 + chance.uniform(-rattle, rattle)) for c in range(3))
        atoms.append((chance.randint(1, len(types)), (x + shear * (y - z), y + shear * z, z)))
    x, y, z = (edge * count for count in cubes)
    kept = chance.sample(atoms, len(atoms) - vacancies)
    return Structure(name, types, kept, [x, y, z], (shear * y, -shear * z, shear * z), (True, True, not is_slab))


def dimers(types, spacing):
    """Each pair of types at distances from inside the ZBL blend to past the cutoff, and an atom alone."""
    pairs = itertools.combinations_with_replacement(range(1, len(types) + 1), 2)
    distances = [spacing * (0.36 + 0.0917 * k) for k in range(20)]
    places = itertools.product(range(10, 200, 20), repeat=3)
    atoms = [(1, next(places))]
    for ((first, second), r), (x, y, z) in zip(itertools.product(pairs, distances), places, strict=False):
        atoms += [(first, (x, y, z)), (second, (x + 2 / 7 * r, y + 3 / 7 * r, z - 6 / 7 * r))]
    return Structure("dimers", types, atoms, [200] * 3, periodic=(False,) * 3)


def structures(potential):
    """The types are in another order than the potential's elements, and one structure leaves an element out."""
    types, d = potential.elements[::-1], max(potential.spacing(), 1.8)
    fcc, bcc = d / SPACINGS["fcc"], d / SPACINGS["bcc"]
    return [
        crystal("fcc with vacancies", types, FCC, fcc, (3, 3, 3), vacancies=5, shear=0.05),
        dimers(types, d),
        crystal("bcc with vacancies", types[:-1] or types, BCC, bcc, (4, 3, 3), vacancies=3),
        crystal("surface", types, FCC, fcc, (2, 3, 3), vacancies=2, is_slab=True),
        crystal("compressed", types, FCC, 0.8 * fcc, (3, 2, 2), vacancies=1),
        crystal("porous", types, FCC, 1.15 * fcc, (3, 3, 3), vacancies=50),
        crystal("perfect", types, FCC, fcc, (2, 2, 2), rattle=0),
        crystal("small cell", types, BCC, bcc, (1, 1, 1), shear=0.2),
        crystal("one atom", types[:1], BCC[:1], d, (1, 1, 1), shear=0.3),
    ]


def invented_entry(name, lattice, ibar, chance):
    def some(low, high, count=1):
        return " ".join(f"{chance.uniform(low, high):.4f}" for _ in range(count))

    alat = chance.uniform(2.3, 2.7) / SPACINGS.get(lattice, 1)
    # With betas far apart, exp(Gamma / 2) grows so large that the energy is lost in rounding.
    beta = chance.uniform(2.5, 4.5)
    return (
        f"'{name}' '{lattice}' {NEIGHBORS[lattice]} {chance.randint(6, 42)} {some(12, 96)}\n"
        f"{some(4, 5.5)} {some(beta - 0.4, beta + 0.4, 4)} {alat:.4f} {some(3, 5)} {some(0.5, 1.1)}\n"
        f"1 {some(-3, 4, 3)} {some(0.7, 1.4)} {ibar}\n"
    )


def invented_settings(count, alloy_lattices, nn2, chance):
    """The lines for each pair and triple of so many elements. Some are left out, and some give way to others."""
    lines = [f"rho0({count}) = 1.3", "re(1,1) = 2.45"]
    for i, j in itertools.combinations_with_replacement(range(1, count + 1), 2):
        ranges = {"attrac": (0, 0.1), "repuls": (0, 0.1)}
        if i < j:
            lines += [f"lattce({i},{j}) = '{next(alloy_lattices)}'"]
            ranges |= {"Ec": (3, 5), "re": (2.3, 2.7), "alpha": (4, 5.5), "delta": (-0.5, 0.5)}
        lines += [f"{key}({i},{j}) = {chance.uniform(*ranges[key]):.4f}" for key in ranges if chance.random() < 0.6]
        lines += [f"nn2({j},{i}) = {nn2 if i < j else chance.choice([nn2, nn2, 1 - nn2])}"]
        lines += [f"zbl({j},{i}) = {chance.randint(0, 1)}", f"theta({j},{i}) = {chance.uniform(85, 125):.2f}"]
        for k in range(1, count + 1):
            lines += [f"Cmin({i},{j},{k}) = {chance.uniform(0.2, 0.9):.3f}"]
            lines += [f"Cmax({i},{j},{k}) = {chance.uniform(1.4, 3.2):.3f}"] * (chance.random() < 0.6)
    return lines


def invented(folder, seed=0):
    """Each lattice of an alloy comes up with and without nn2, and each lattice of an element several times."""
    settings = [
        "rc = 4.2",
        "ialloy = 1\nerose_form = 1\naugt1 = 0\nemb_lin_neg = 1\nbkgd_dyn = 1",
        "ialloy = 2\nerose_form = 2\ngsmooth_factor = 0.5\nrc = 4.6\ndelr = 0.8",
        "mixture_ref_t = 1\ndelr = 0.3",
        "mixture_ref_t = 1\nialloy = 1\nemb_lin_neg = 1",
    ]
    chance = random.Random(seed)

    def rounds(choices):
        return itertools.cycle(chance.sample(list(choices), len(choices)))

    own, ibars, alloys = rounds(NEIGHBORS), rounds([0, 1, 3, 4, -5, 3, -5]), rounds(ALLOY_LATTICES)
    names, potentials = ["Cu", "Ni", "Si"], []
    for nn2, (number, text) in itertools.product((0, 1), enumerate(settings)):
        name = f"invented_{seed}_{nn2}_{number}"
        library, parameters = folder / f"{name}.library", folder / f"{name}.parameters"
        library.write_text("".join(invented_entry(element, next(own), next(ibars), chance) for element in names[::-1]))
        lines = [text, *invented_settings(len(names), alloys, nn2, chance)]
        if "mixture_ref_t" in text:
            # With different angles LAMMPS's forces are not its energy's gradient: it takes one atom's angle for both.
            lines += [f"theta({i},{i}) = 112" for i in (1, 2, 3)]
        parameters.write_text("\n".join(lines) + "\n")
        potentials.append(Potential(name, library, names, parameters))
    return [*potentials, Potential(f"invented_{seed}_without_parameters", library, names, None)]


def reference(folder):
    cantor = ["Co", "Ni", "Cr", "Fe", "Mn"]
    return [
        Potential("cu", folder / "cu/library.meam", ["Cu"], folder / "cu/Cu.meam"),
        Potential("cantor", folder / "cantor/library.meam", cantor, folder / "cantor/CoNiCrFeMn.meam"),
    ]


def of_lammps(folder):
    """Those in LAMMPS's folder of potentials."""
    library = folder / "library.meam"
    lists = {"AlSiMgCuFe": "AlS SiS MgS CuS FeS", "SiC": "Si C", "Ni": "Ni4", "Cu": "Cu", "Bi": "Bi", "WL": "WL"}
    potentials = [Potential(name, library, lists[name].split(), folder / f"{name}.meam") for name in lists]
    name, elements = "MoCoNiVFeAlCr_2nn", ["Mo", "Co", "Ni", "V", "Fe", "Al", "Cr"]
    potentials.append(Potential(name, folder / "library_2nn.meam", elements, folder / f"{name}.meam"))
    potentials.append(Potential("eight elements", library, ["Al", "Si", "C", "Fe", "Mg", "Ni", "W", "Au"], None))
    return [potential for potential in potentials if (potential.parameters or library).exists()]


def of_nist(folder):
    """The MEAM entries of NIST's potential_LAMMPS folder whose files are there: NAME.json, and the folder NAME."""

    def listed(value):
        return value if isinstance(value, list) else [value]

    potentials = []
    for path in sorted(folder.glob("*.json")):
        record, files = json.loads(path.read_text())["potential-LAMMPS"], path.with_suffix("")
        if record["pair_style"]["type"] in ("meam", "meam/c") and files.is_dir():
            terms = listed(listed(record["pair_coeff"])[0]["term"])
            library, *parameters = (files / term["file"] for term in terms if "file" in term)
            elements = [word for term in terms for word in term.get("option", "").split() if word != "NULL"]
            potentials.append(Potential(path.stem, library, elements, parameters[0] if parameters else None))
    return potentials
