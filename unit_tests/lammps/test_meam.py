"""What is special to MEAM: its reach, its forces on ghosts, its pair_coeff line and what it leaves to LAMMPS."""

import re
import tempfile
from pathlib import Path

from runs import POTENTIALS, LammpsCase, launch, run, run_both, thermo_columns

SMALL = 'variable shape index "block 0 6 0 3 0 3"\n'
COEFFICIENTS = "pair_coeff * * ${files} CuS AlS FeS\n"
HANDS_OVER = "Potentia hands the work to LAMMPS's own meam, since "


def alloy(lines="", style="meam", coefficients=COEFFICIENTS):
    return f"{SMALL}include meam.inc\npair_style {style}\n{coefficients}{lines}\ninclude heat.inc\n"


class Forces(LammpsCase):
    def test_atoms_beyond_the_cutoff_screen_without_a_skin(self):
        # With this Cmax, atoms screen from up to 1.15 cutoffs away.
        carbide = "pair_coeff * * library.meam Si C SiC.meam Si C C\n"
        lines = "displace_atoms all random 0.6 0.6 0.6 2 units box\nneigh_modify every 1\nneighbor 2 bin"
        thick = "newton on\nvariable spacing index 5.4\nvariable timestep index 0.0002\n" + alloy(
            lines, "meam", carbide
        )
        thin = thick.replace("neighbor 2", "neighbor 0")
        for ranks in (2, 1):
            expected = run(thick, ranks=ranks)
            self.assert_same_thermo(run(thin, "potentia", ranks=ranks), expected)
        with self.assertRaises(AssertionError):  # LAMMPS misses some of them
            self.assert_same_thermo(run(thin), expected)

    def test_the_rest_of_the_input_sees_the_cutoff_alone(self):
        lines = "neigh_modify every 1 check yes\ncompute pairs all rdf 5\nvariable more index c_pairs[5][2]"
        with tempfile.TemporaryDirectory() as folder:
            text = alloy(lines) + f"write_restart {folder}/state\nclear\nread_restart {folder}/state\ninfo comm\n"
            found, expected = run(text, "potentia", ranks=2), run(text, ranks=2)
        self.assert_same_thermo(found, expected)
        facts = "(?:Neighbor list builds|master list distance cutoff|Communication cutoff) = .*|WARNING.*"
        self.assertEqual(*(re.findall(facts, result.stdout) for result in (found, expected)))

    def test_newton_may_be_off_and_the_name_may_be_the_old_one(self):
        found = run("newton off\n" + alloy(style="meam/c"), "potentia", ranks=2)
        self.assert_same_thermo(found, run(alloy(), ranks=2))

    def test_newton_may_be_off_with_lammps_list(self):
        text = alloy("neigh_modify exclude group second all")
        self.assert_same_thermo(run("newton off\n" + text, "potentia"), run(text))

    def test_mixed_is_close_but_not_the_same(self):
        mixed, expected = run(alloy(), "potentia/mixed", ranks=2), run(alloy(), ranks=2)
        self.assert_same_thermo(mixed, expected, 1e-3)
        energies = [dict(thermo_columns(result.stdout))["PotEng"][0] for result in (mixed, expected)]
        self.assertLess(abs(energies[0] / energies[1] - 1), 1e-5)
        self.assertGreater(abs(energies[0] / energies[1] - 1), 1e-12)

    def test_atoms_at_one_place_stop_all_but_a_first_look(self):
        twins = "set atom 70*71 x 5 y 5 z 5\nrun 0"
        found = run(alloy(twins), "potentia")
        self.assertRegex(found.stdout, "(?s)WARNING.*atom 70 lies at the same place as another.*Loop time")
        self.assert_stops(found, "atom 70 lies at the same place as another")


class HandOver(LammpsCase):
    def assert_turns(self, text, *turns):
        """Each turn is a part of the cause for a hand-over, or the owner of the list that Potentia uses."""
        found, expected = run_both("newton on\n" + text, ranks=2)
        self.assert_same_thermo(found, expected)
        lines = re.findall(f"{HANDS_OVER}.*|\\S* neighbor list$", found.stdout, re.MULTILINE)
        for line, turn in zip(lines, turns, strict=True):
            self.assertIn(turn, line)

    def test_exclusions_unless_they_are_from_all_atoms(self):
        text = alloy("neigh_modify exclude type 1 2")
        text += (
            "neigh_modify exclude none exclude group second all\nrun 5\nneigh_modify exclude group third third\nrun 5\n"
        )
        self.assert_turns(text, "exclusions", "LAMMPS's", "exclusions")

    def test_bonds_unless_they_are_between_null_types(self):
        text = """units metal
            atom_style bond
            lattice fcc 3.615
            region box block 0 6 0 3 0 3
            create_box 2 box bond/types 1 extra/bond/per/atom 2 extra/special/per/atom 4
            create_atoms 1 box
            set atom 1*2 type 2
            mass 2 50
            pair_style hybrid meam lj/cut 4
            pair_coeff * * meam library.meam Cu NULL Cu NULL
            pair_coeff * 2 lj/cut 0.2 2.3
            bond_style zero
            bond_coeff *
            create_bonds single/bond 1 1 2
            variable steps index 5
            include heat.inc
            create_bonds single/bond 1 3 4
            run 5
            """
        self.assert_turns(text, "LAMMPS's", "bonds")

    def test_a_pair_of_types_that_the_hybrid_style_takes_away(self):
        lines = "pair_coeff * * meam ${files} CuS AlS NULL\npair_coeff * 3 lj/cut 0.2 2.3\n"
        text = alloy("", "hybrid meam lj/cut 4", lines)
        self.assert_turns(text + "pair_coeff 1 2 lj/cut 0.2 2.3\nrun 7\n", "Potentia's", "some pairs of its types")

    def test_a_scale_for_one_pair_of_types(self):
        text = alloy("variable lambda equal 1-0.3*(step>2&&step<9)\nfix fade all adapt 1 pair meam scale 1 2 v_lambda")
        found = run("newton on\n" + text, "potentia", ranks=2)
        self.assert_same_thermo(found, launch(text, ranks=2))  # meam/kk ignores the scale
        self.assertIn(HANDS_OVER + "the scale differs", found.stdout)

    def test_a_file_that_only_lammps_reads(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "odd.meam")
            path.write_text((POTENTIALS / "AlSiMgCuFe.meam").read_text() + "augt1 = 2\n")
            text = alloy(coefficients=f"pair_coeff * * library.meam AlS SiS MgS CuS FeS {path} CuS AlS FeS\n")
            self.assert_turns(f"{text}{COEFFICIENTS}run 5\n", "odd.meam:", "Potentia's")


class Lines(LammpsCase):
    def test_bad_lines_are_named(self):
        cases = [
            (
                "library.meam Cu Ni NULL Cu Ni Fe",
                "the element 'Fe' is not among those before the parameter file: Cu, Ni",
            ),
            ("library.meam Ni4 Ni.meam Ni4 Ni4", "each of the 3 atom types, but found 2 after Ni.meam"),
            ("library.meam Ni4 Ni.maem Ni4 NULL Ni4", "cannot open the parameter file Ni.maem"),
            ("missing.meam Cu NULL Cu Cu Cu", "cannot open the potential file missing.meam"),
        ]
        for words, cause in cases:
            with self.subTest(cause):
                self.assert_stops(run(alloy(coefficients=f"pair_coeff * * {words}\n"), "potentia"), cause)

    def test_files_are_not_converted_to_other_units(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "untagged.meam")
            path.write_text((POTENTIALS / "library.meam").read_text().replace("UNITS: metal", ""))
            text = "variable units index real\n" + alloy(coefficients=f"pair_coeff * * {path} Cu Ni NULL Cu Ni Cu\n")
            found, expected = run_both(text + COEFFICIENTS)
        for result in (found, expected):
            self.assertRegex(result.stdout, "ERROR.*requires metal units but real units are in use")
            result.returncode = 0
        self.assert_same_thermo(found, expected)
