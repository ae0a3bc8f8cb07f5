"""Every file in inputs/ gives the same thermo lines with the plugin as without, on one rank and on two.

Phrases in an input's comments say what is expected of the log, and with which LAMMPS the input can be run.
"""

import re

from runs import INPUTS, KOKKOS, ON_GPU, LammpsCase, launch, run, run_both


class Inputs(LammpsCase):
    def compare(self, path, ranks):
        text = path.read_text()
        if KOKKOS and "Not for KOKKOS" in text:
            self.skipTest("LAMMPS's own style cannot do this with KOKKOS")
        found, expected = run_both(text, ranks, launch if "Compare without KOKKOS" in text else run)
        if (KOKKOS or "Needs TALLY" in text) and "not enabled in this LAMMPS binary" in expected.stdout:
            self.skipTest("this LAMMPS lacks a package")
        self.assert_same_thermo(found, expected)
        if cause := re.search(r"Hands over, (since [^.;]*)", text):
            self.assertRegex(found.stdout, f"Potentia hands the work to LAMMPS's own .*{cause[1]}")
            return
        self.assertNotRegex(found.stdout, "hands the work|not in use")
        needs_list = "LAMMPS's list." in text or (ON_GPU and "LAMMPS's list on a GPU" in text)
        arrays, owner = "KOKKOS" if KOKKOS else "host", "LAMMPS" if needs_list else "Potentia"
        self.assertIn(f"double precision, {arrays} arrays, {owner}'s neighbor list", found.stdout)


for path in INPUTS.glob("*.in"):
    for ranks in (1, 2):
        setattr(Inputs, f"test_{path.stem}_on_{ranks}", lambda self, path=path, ranks=ranks: self.compare(path, ranks))
