"""A plugin that does not fit says so, and LAMMPS goes on without it. unit_tests/lammps/run provides the misfits."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

from runs import INPUTS, KOKKOS, LammpsCase, launch, run

ALLOY = (INPUTS / "alloy.in").read_text()


class Loading(LammpsCase):
    def assert_goes_on_without(self, folder, cause):
        result = launch(ALLOY, "-sf", "potentia", ranks=2, LAMMPS_PLUGIN_PATH=str(folder))
        self.assertEqual(result.stdout.count("The Potentia plugin is not loaded"), 1, result.stdout)
        self.assertRegex(result.stdout, cause)
        self.assert_same_thermo(result, launch(ALLOY, ranks=2))

    def test_another_version(self):
        self.assert_goes_on_without(os.environ["PLUGIN_FOR_VERSION"], r"version 20300102, but this is version \d{8}")

    def test_another_integer_size(self):
        self.assert_goes_on_without(os.environ["PLUGIN_FOR_SIZES"], "atom IDs of 64 bits, but this LAMMPS has 32")

    def test_half_of_the_plugin(self):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(Path(os.environ["LAMMPS_PLUGIN_PATH"], "potentiaplugin.so"), folder)
            self.assert_goes_on_without(folder, "libpotentia_lammps.so: cannot open")

    @unittest.skipUnless(KOKKOS, "this is for the KOKKOS package")
    def test_the_kokkos_styles_take_over(self):
        text = "atom_style atomic\n" + ALLOY + "minimize 0 0 5 100\n"
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(Path(os.environ["LAMMPS_PLUGIN_PATH"], "potentiaplugin.so"), folder)
            found = run(text, "potentia", LAMMPS_PLUGIN_PATH=folder)
        self.assertEqual(found.stdout.count("The Potentia plugin is not loaded"), 1, found.stdout)
        self.assertIn("pair eam/alloy/kk", found.stdout)
        self.assert_same_thermo(found, run(text))

    def test_unloading_and_loading_again(self):
        path = Path(os.environ["LAMMPS_PLUGIN_PATH"], "potentiaplugin.so")
        found = launch(f"{ALLOY}plugin clear\nclear\nplugin load {path}\n{ALLOY}", "-sf", "potentia")
        self.assertEqual(found.stdout.count("Potentia's neighbor list"), 2, found.stdout)
        self.assert_same_thermo(found, launch(f"{ALLOY}clear\n{ALLOY}"))
