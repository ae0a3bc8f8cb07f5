"""Runs a real LAMMPS with and without the plugin.

LAMMPS and LAMMPS_PLUGIN_PATH name the program and the plugin's folder, and MPIEXEC the launcher of that program's MPI.
To test the KOKKOS package, set LAMMPS_KOKKOS to what follows `-k on`, such as "g 1" or "t 1".
"""

import os
import re
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INPUTS = Path(__file__).parent / "inputs"
KOKKOS = os.environ.get("LAMMPS_KOKKOS", "").split()
ON_GPU = "g" in KOKKOS
POTENTIALS = Path(os.environ.setdefault("LAMMPS_POTENTIALS", "/usr/share/lammps/potentials"))
without_kokkos = unittest.skipIf(KOKKOS, "this is for LAMMPS's plain arrays")


def before_run(text, commands):
    return text.replace("include heat.inc", f"{commands}\ninclude heat.inc")


def launch(text, *arguments, ranks=1, program=None, **environment):
    """Runs an input. Standard error is mixed into the result's stdout."""
    command = [program or os.environ["LAMMPS"], "-log", "none", "-nocite", *arguments]
    if ranks > 1:
        command = [os.environ["MPIEXEC"], "-n", str(ranks), *command]
    return subprocess.run(
        command,
        input=text,
        cwd=INPUTS,
        env={**os.environ, "OMP_NUM_THREADS": "1", **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        check=False,
    )


def run(text, suffix=None, *arguments, ranks=1, **environment):
    """Runs an input with a suffix, or with LAMMPS's own styles."""
    if KOKKOS:
        is_half = "newton on" in text or ("meam" in text and not suffix)  # meam/kk has no other choice
        lists = ["newton", "on", "neigh", "half"] if is_half else ["newton", "off", "neigh", "full"]
        arguments = ("-k", "on", *KOKKOS, "-pk", "kokkos", *lists, "gpu/aware", "off", *arguments)
        suffix = suffix or "kk"
    return launch(text, *(["-sf", *suffix.split()] if suffix else []), *arguments, ranks=ranks, **environment)


def run_both(text, ranks=1, reference=run):
    """Runs an input with the plugin and without, side by side: most of the time goes into waiting for MPI to start."""
    with ThreadPoolExecutor() as pool:
        expected = pool.submit(reference, text, ranks=ranks)
        return run(text, "potentia", ranks=ranks), expected.result()


def thermo_columns(output):
    """The names and values of the columns of every run."""
    columns = []
    for header, body in re.findall(r"^ *(Step .*?)\n(.*?)^Loop time", output, re.MULTILINE | re.DOTALL):
        rows = [[float(word) for word in line.split()] for line in body.splitlines() if re.match(r" *\d+ ", line)]
        columns += zip(header.split(), zip(*rows, strict=True), strict=True)
    return columns


class LammpsCase(unittest.TestCase):
    def assert_same_thermo(self, found, expected, tolerance=1e-9):
        """Each value is within the tolerance, relative to the largest of its column or to 1."""
        for result in (expected, found):
            self.assertEqual(result.returncode, 0, result.stdout)
        columns = thermo_columns(expected.stdout)
        self.assertTrue(columns, expected.stdout)
        for (name, values), (_, wanted) in zip(thermo_columns(found.stdout), columns, strict=True):
            bound = tolerance * max(1, *map(abs, wanted))
            for value, want in zip(values, wanted, strict=True):
                self.assertLessEqual(abs(value - want), bound, f"{name}: {values}, expected {wanted}")

    def assert_stops(self, result, cause):
        self.assertEqual(result.returncode, 1, result.stdout)
        self.assertRegex(result.stdout, f"ERROR.*potentia: .*{cause}")
