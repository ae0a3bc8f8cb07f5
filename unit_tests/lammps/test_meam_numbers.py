"""Compares MEAM's energies, forces and virials, in total and for each atom, with those of LAMMPS's own pair style.

It tries the command if POTENTIA_PROGRAM names it, and the plugin if LAMMPS_PLUGIN_PATH is set. The slow tests need a
folder: NIST_POTENTIALS names the potential_LAMMPS folder of NIST's library, and MEAM_POTENTIALS the potentials of a
LAMMPS with MEAM.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import meam_cases as cases
from runs import run

TOLERANCE = 1e-9
BAR_PER_EV_PER_CUBIC_ANGSTROM = 1.6021765e6  # as in LAMMPS
PROGRAM = os.environ.get("POTENTIA_PROGRAM")
REFERENCE = Path(os.environ.get("POTENTIA_REFERENCE", Path(__file__).resolve().parents[3] / "shared" / "reference"))


class Refused(Exception):
    pass


def needs(variable):
    return unittest.skipUnless(variable in os.environ, f"{variable} does not name a folder of potentials")


def lammps_results(jobs, folder, suffix=None):
    """One run of LAMMPS evaluates all jobs, which are a potential, a structure and its data file."""
    lines = []
    for number, (potential, structure, data) in enumerate(jobs):
        lines += ["clear", "units metal", "newton on", "boundary " + " ".join("fp"[p] for p in structure.periodic)]
        lines += [f'read_data "{data}"', "pair_style meam", potential.pair_coeff(structure.types)]
        # LAMMPS finds a screening atom beyond the cutoff only if it is in the skin.
        lines += ["neighbor 2 bin", "compute e all pe/atom", "compute s all stress/atom NULL pair"]
        lines += ["compute p all pressure NULL pair", "thermo_style custom pe c_p[*]"]
        lines += [f'dump d all custom 1 "{folder}/{number}.dump" fx fy fz c_e c_s[*]']
        lines += ["dump_modify d sort id format float %.17g", "run 0 post no"]
        lines += ['print "TOTALS $(pe:%.17g) ' + " ".join(f"$(c_p[{c}]*vol:%.17g)" for c in range(1, 7)) + '"']
    done = run("\n".join(lines) + "\n", suffix)
    if done.returncode != 0:
        raise Refused(done.stdout[done.stdout.find("ERROR") :].splitlines()[0])
    if suffix:
        assert done.stdout.count("double precision,") == len(jobs) and "hands the work" not in done.stdout, done.stdout
    totals = [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("TOTALS")]
    for number, (energy, *virial) in enumerate(totals):
        rows = [[*map(float, line.split())] for line in (folder / f"{number}.dump").read_text().splitlines()[9:]]
        yield {
            "energy": float(energy),
            "virial": [float(value) / BAR_PER_EV_PER_CUBIC_ANGSTROM for value in virial],
            "forces": [row[:3] for row in rows],
            "energies": [row[3] for row in rows],
            "virials": [[-value / BAR_PER_EV_PER_CUBIC_ANGSTROM for value in row[4:]] for row in rows],
        }


def command_results(jobs):
    for potential, structure, data in jobs:
        command = [PROGRAM, "eam", data, "--json", "--no-mpi", "--potential", potential.library]
        command += ["--potential", potential.parameters] if potential.parameters else []
        command += ["--elements", ",".join(potential.elements), "--types", ",".join(structure.types)]
        command += ["--pbc", ",".join("01"[p] for p in structure.periodic)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        if done.returncode != 0:
            raise Refused(f"{structure.name}: {done.stderr}")
        yield json.loads(done.stdout)


def deviations(found, expected):
    """For each quantity, the largest error: relative to that atom's or total's largest component, or to 1."""

    def of_row(row, wanted):
        row, wanted = ([x] if isinstance(x, float | int) else x for x in (row, wanted))
        errors = [abs(a - b) / max(1, *map(abs, wanted)) for a, b in zip(row, wanted, strict=True)]
        return max(errors) if all(map(math.isfinite, errors)) else math.inf

    totals = {key: of_row(found[key], expected[key]) for key in ("energy", "virial")}
    per_atom = {key: zip(found[key], expected[key], strict=True) for key in ("forces", "energies", "virials")}
    return totals | {key: max(of_row(*rows) for rows in per_atom[key]) for key in per_atom}


@unittest.skipUnless(PROGRAM or "LAMMPS_PLUGIN_PATH" in os.environ, "neither the command nor the plugin is named")
class MeamNumbers(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.worst = {}

    def compare(self, potentials, count=None):
        """On the first `count` structures of each potential. Raises Refused if LAMMPS's own style does not run."""
        pairs = [(potential, one) for potential in potentials for one in cases.structures(potential)[:count]]
        jobs = [(*pair, pair[1].write_data(self.folder / f"{number}.data")) for number, pair in enumerate(pairs)]
        expected = list(lammps_results(jobs, self.folder))
        fronts = {"command": command_results(jobs)} if PROGRAM else {}
        if "LAMMPS_PLUGIN_PATH" in os.environ:
            fronts["plugin"] = lammps_results(jobs, self.folder, "potentia")
        for front, results in fronts.items():
            with self.subTest(f"{front}, from {potentials[0].name}"):
                faults = []
                for (potential, structure), found, wanted in zip(pairs, results, expected, strict=True):
                    errors = deviations(found, wanted)
                    for key, error in errors.items():
                        self.worst[front, key] = max(self.worst.get((front, key), 0), error)
                    if max(errors.values()) > TOLERANCE:
                        faults.append(f"{potential.name}, {structure.name}: {errors}")
                self.assertFalse(faults, "\n" + "\n".join(faults))

    def compare_all_that_lammps_runs(self, potentials):
        count = 0
        for potential in potentials:
            try:
                self.compare([potential])
                count += 1
            except Refused as refusal:
                print(f"LAMMPS does not run {potential.name}: {refusal}", file=sys.stderr)
        print(f"LAMMPS runs {count} of {len(potentials)}. The largest deviations:", file=sys.stderr)
        for (front, key), error in self.worst.items():
            print(f"  {front}, {key}: {error:.1e}", file=sys.stderr)
        self.assertGreater(count, 0)

    def test_every_lattice_and_keyword(self):
        self.compare(cases.invented(self.folder), count=2)

    @unittest.skipUnless(
        REFERENCE.is_dir() or "POTENTIA_REQUIRE_REFERENCE" in os.environ,
        "the reference cases are absent; set POTENTIA_REFERENCE",
    )
    def test_the_reference_potentials(self):
        self.compare(cases.reference(REFERENCE.resolve() / "meam"))

    @needs("NIST_POTENTIALS")
    def test_the_library_of_nist(self):
        self.compare_all_that_lammps_runs(cases.of_nist(Path(os.environ["NIST_POTENTIALS"]).resolve()))

    @needs("MEAM_POTENTIALS")
    def test_the_potentials_of_lammps(self):
        self.compare_all_that_lammps_runs(cases.of_lammps(Path(os.environ["MEAM_POTENTIALS"]).resolve()))
