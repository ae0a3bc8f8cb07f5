"""The precision, the forms of pair_coeff, the commands that read a pair style, and what is refused."""

import re
import tempfile
import unittest
from pathlib import Path

from runs import (
    INPUTS,
    KOKKOS,
    POTENTIALS,
    LammpsCase,
    before_run,
    launch,
    run,
    run_both,
    thermo_columns,
    without_kokkos,
)

FUNCFL = (INPUTS / "funcfl.in").read_text()
ALLOY = (INPUTS / "alloy.in").read_text()
ADP = (INPUTS / "adp.in").read_text()


class Precision(LammpsCase):
    def test_mixed_is_close_but_not_the_same(self):
        for name in ("funcfl", "alloy", "finnis_sinclair", "adp", "hybrid_null", "exclusions_newton_on"):
            with self.subTest(name):
                text = (INPUTS / f"{name}.in").read_text()
                mixed, expected = run(text, "potentia/mixed", ranks=2), run(text, ranks=2)
                self.assert_same_thermo(mixed, expected, 1e-3)
                energies = [dict(thermo_columns(result.stdout))["PotEng"][0] for result in (mixed, expected)]
                self.assertLess(abs(energies[0] / energies[1] - 1), 1e-5)
                self.assertGreater(abs(energies[0] / energies[1] - 1), 1e-12)

    def test_the_argument_wins_over_the_suffix(self):
        def with_argument(word, suffix):
            return run(FUNCFL.replace("pair_style eam", f"pair_style eam {word}"), suffix)

        self.assert_same_thermo(with_argument("double", "potentia/mixed"), run(FUNCFL))
        self.assertIn("mixed precision", with_argument("mixed", "potentia").stdout)
        self.assert_stops(with_argument("single", "potentia"), "double or mixed")


class Coefficients(LammpsCase):
    def test_eam_potentia_takes_any_file_with_elements(self):
        for text in (FUNCFL, ALLOY, ADP, (INPUTS / "finnis_sinclair.in").read_text()):
            with self.subTest(text):
                general = re.sub(r"pair_style .*", "pair_style eam/potentia", text).replace("u3.eam", "u3.eam Cu")
                # This form keeps the masses that the input has set.
                self.assert_same_thermo(run(general), run(before_run(text, "mass * 50")))

    def test_that_form_ignores_the_two_types(self):
        general = FUNCFL.replace("pair_style eam", "pair_style eam/potentia").replace(
            "* * Cu_u3.eam", "1 1 Cu_u3.eam Cu"
        )
        self.assert_same_thermo(run(general), run(before_run(FUNCFL, "mass * 50")))

    def test_that_form_sets_the_masses_that_are_missing(self):
        text = "units metal\nregion box block 0 9 0 9 0 9\ncreate_box 2 box\nmass 2 7\npair_style eam/potentia\n"
        result = run(text + "pair_coeff * * CuNi.eam.alloy Cu Ni\ninfo system coeffs\nwrite_data /dev/stdout\n")
        self.assertRegex(result.stdout, r"Masses\s+1 63.546\s+2 7\n")

    def test_a_file_without_units_is_used_as_it_is(self):
        with tempfile.TemporaryDirectory() as folder:
            original = (POTENTIALS / "Cu_u3.eam").read_text()
            for units, tag in (("real", ""), ("real", "UNITS: real"), ("metal", "UNITS: real")):
                with self.subTest(units=units, tag=tag):
                    path = Path(folder) / "Cu.eam"
                    path.write_text(original.replace("UNITS: metal", tag), newline="\r\n")
                    text = f"variable units index {units}\n" + FUNCFL.replace("Cu_u3.eam", str(path))
                    self.assert_same_thermo(*run_both(text, ranks=2))

    def test_bad_lines_are_named(self):
        cases = [
            (ALLOY.replace("Cu Ni Cu", "Cu Fe Cu"), "no element 'Fe', only Ni, Cu"),
            (ALLOY.replace("Cu Ni Cu", "Cu Ni"), "each of the 3 atom types"),
            (ALLOY.replace("Cu Ni Cu", "NULL NULL NULL"), "every type is NULL"),
            (ALLOY.replace("CuNi.eam.alloy", "missing.eam"), "cannot open the potential file missing.eam"),
            ("variable types index 2\n" + FUNCFL.replace("* *", "1 2"), "a type with itself"),
        ]
        for text, cause in cases:
            with self.subTest(cause):
                self.assert_stops(run(text, "potentia"), cause)


class OtherCommands(LammpsCase):
    def test_restart_files_pass_between_the_styles(self):
        with tempfile.TemporaryDirectory() as folder:
            save = f"{ALLOY}write_restart {folder}/state\n"
            resume = f"read_restart {folder}/state\npair_style eam/alloy\npair_coeff * * CuNi.eam.alloy Cu Ni Cu\n"
            resume += "include report.inc\nfix motion all nve\nrun 20\n"
            self.assertEqual(run(save, "potentia").returncode, 0)
            from_plugin = run(resume)
            self.assertEqual(run(save).returncode, 0)
            self.assert_same_thermo(run(resume, "potentia"), from_plugin)

    @without_kokkos
    def test_pair_write_gives_the_pair_term(self):
        # LAMMPS's own style adds a share of the first atom's embedding energy, unless that atom has no neighbours.
        text = "units metal\nregion box block 0 20 0 20 0 20\ncreate_box 2 box\ncreate_atoms 1 single 1 1 1\n"
        text += "pair_style eam/alloy\npair_coeff * * CuNi.eam.alloy Cu Ni\nrun 0\n"
        tables = []
        for suffix in (None, "potentia"):
            with tempfile.TemporaryDirectory() as folder:
                run(f"{text}pair_write 1 2 30 r 1 6 {folder}/table PAIR\n", suffix)
                tables.append([float(word) for word in Path(folder, "table").read_text().split()[-120:]])
        for expected, found in zip(*tables, strict=True):
            self.assertAlmostEqual(found, expected, delta=1e-9)

    @without_kokkos
    def test_threads_and_the_openmp_package(self):
        for name in ("alloy", "overlay_zbl", "exclusions_newton_on", "meam_hybrid"):
            with self.subTest(name):
                text = (INPUTS / f"{name}.in").read_text()
                self.assert_same_thermo(run(text, "hybrid potentia omp", OMP_NUM_THREADS="3"), run(text))

    @unittest.skipUnless(KOKKOS, "this is for the KOKKOS package")
    def test_both_suffixes_may_be_named(self):
        self.assert_same_thermo(run(ALLOY, "hybrid potentia kk"), run(ALLOY))

    @unittest.skipUnless(KOKKOS, "this is for the KOKKOS package")
    def test_exchanges_on_the_host_and_on_the_device(self):
        for place in ("no", "device"):
            for text in (ADP, (INPUTS / "hybrid_null.in").read_text()):
                with self.subTest(place=place, text=text):
                    package = ("-pk", "kokkos", "newton", "off", "neigh", "full", "comm/pair/forward", place)
                    found = launch(text, "-k", "on", *KOKKOS, "-sf", "potentia", *package)
                    self.assert_same_thermo(found, run(text))


class Faults(LammpsCase):
    def test_atoms_at_one_place_are_named_by_id(self):
        text = before_run(FUNCFL, "set atom 700 x 5 y 5 z 5\nset atom 701 x 5 y 5 z 5")
        self.assert_stops(run(text, "potentia"), "atom 700 lies at the same place as another")

    def test_atoms_at_one_place_stop_a_run_even_if_they_are_held(self):
        commands = "set atom 700 x 5 y 5 z 5\nset atom 701 x 5 y 5 z 5\ngroup twins id 700 701\n"
        text = before_run(FUNCFL, commands + "fix hold twins setforce 0 0 0")
        self.assert_stops(run(text, "potentia"), "atom 700 lies at the same place as another")

    def test_atoms_at_one_place_may_be_deleted_after_a_first_look(self):
        commands = "set atom 700 x 5 y 5 z 5\nset atom 701 x 5 y 5 z 5\nthermo_style custom step atoms\nrun 0\n"
        text = before_run(FUNCFL, commands + "group twins id 700 701\ndelete_atoms group twins")
        found = run(text, "potentia")
        self.assert_same_thermo(found, run(text))
        self.assertRegex(found.stdout, "WARNING.*atom 700 lies at the same place as another")

    def test_a_density_past_the_table_warns_once(self):
        text = "variable spacing index 2.2\nvariable timestep index 0.0005\n" + FUNCFL
        found = run(text, "potentia")
        self.assert_same_thermo(found, run(text))
        self.assertEqual(found.stdout.count("exceeded rhomax"), 1)
