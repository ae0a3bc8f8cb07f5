"""What Potentia leaves to LAMMPS's own styles and list, and what it says about that. More cases are in inputs/."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from runs import INPUTS, POTENTIALS, LammpsCase, before_run, run, run_both, without_kokkos

FUNCFL = (INPUTS / "funcfl.in").read_text()
ALLOY = (INPUTS / "alloy.in").read_text()
HANDS_OVER = "Potentia hands the work to LAMMPS's own"
NOT_IN_USE = "Potentia is not in use for pair style"


def with_longer_line(name, line, words, folder):
    """A copy of a potential file, with more words at the end of one line."""
    lines = (POTENTIALS / name).read_text().splitlines()
    lines[line] += f" {words}"
    path = Path(folder, name)
    path.write_text("\n".join(lines) + "\n")
    return str(path)


class RefusedFiles(LammpsCase):
    def assert_handed_over(self, text, cause):
        found, expected = run_both(text, ranks=2)
        self.assert_same_thermo(found, expected)
        self.assertRegex(found.stdout, f"{HANDS_OVER} .*{cause}")
        self.assertEqual(found.stdout.count(HANDS_OVER), 1, found.stdout)
        return found

    def test_more_numbers_on_the_grid_line(self):
        with tempfile.TemporaryDirectory() as folder:
            path = with_longer_line("CuNi.eam.alloy", 4, "1.0 7", folder)
            text = ALLOY.replace("CuNi.eam.alloy", path) + "pair_coeff * * CuNi.eam.alloy Ni Cu Ni\nrun 10\n"
            found = self.assert_handed_over(text, "CuNi.eam.alloy:5: the sixth value")
        self.assertIn("Potentia's neighbor list", found.stdout)  # in the second run

    def test_one_of_several_funcfl_files(self):
        with tempfile.TemporaryDirectory() as folder:
            path = with_longer_line("Ni_u3.eam", 2, "0.1", folder)
            lines = f"pair_coeff 1 1 Cu_u3.eam\nmass 1 40\npair_coeff 2 2 {path}\npair_coeff 3 3 Au_u3.eam"
            text = "variable types index 3\n" + re.sub("pair_coeff .*", lines, FUNCFL)
            self.assert_handed_over(text, "Ni_u3.eam:3: the sixth value")

    def test_a_zero_byte_in_a_comment(self):
        with tempfile.TemporaryDirectory() as folder:
            path = with_longer_line("CuNi.eam.alloy", 1, "\0", folder)
            self.assert_handed_over(ALLOY.replace("CuNi.eam.alloy", path), "CuNi.eam.alloy:2: this is not plain text")

    def test_a_file_of_another_style(self):
        self.assert_handed_over(
            ALLOY.replace("CuNi.eam.alloy Cu Ni Cu", "AlCu.adp Al Cu Al"), "this is an ADP potential"
        )

    def test_a_file_that_lammps_refuses_too(self):
        found = run(ALLOY.replace("CuNi.eam.alloy", "Cu_u3.eam"), "potentia")
        self.assertEqual(found.returncode, 1, found.stdout)
        self.assertRegex(found.stdout, r"(?s)Cu_u3.eam:\d+: .*ERROR")


class Original(LammpsCase):
    @without_kokkos
    def test_it_gets_the_file_as_it_was_read(self):
        half = "variable half equal 0.5\nfix fade all adapt 1 pair {} scale 2 2 v_half"
        expected = run(before_run(ALLOY, "mass * 50\n" + half.format("eam/alloy")))
        with tempfile.TemporaryDirectory() as folder:
            path = with_longer_line("CuNi.eam.alloy", 0, "", folder)
            text = ALLOY.replace("CuNi.eam.alloy", path).replace("pair_style eam/alloy", "pair_style eam/potentia")
            found = run(before_run(text, f"shell rm {path}\n" + half.format("eam/potentia")), TMPDIR=folder)
            self.assertEqual(list(Path(folder).glob("CuNi*")), [])
        self.assert_same_thermo(found, expected)

    @without_kokkos
    def test_a_forked_pool_after_a_first_run(self):
        prefix = Path(os.environ["LAMMPS"]).parent.parent
        if not list(prefix.glob("lib/python*/site-packages/lammps")):
            self.skipTest("this LAMMPS has no Python module")
        environment = {**os.environ, "OMP_NUM_THREADS": "1", "LD_LIBRARY_PATH": str(prefix / "lib")}
        command = [prefix / "bin/python", INPUTS / "forked_pool.py"]
        outputs = [
            subprocess.check_output([*command, *suffix], env=environment, text=True, timeout=120)
            for suffix in ([], ["-sf", "potentia"])
        ]
        expected, found = ([float(word) for word in output.splitlines()[-1].split()] for output in outputs)
        for energy, wanted in zip(found, expected, strict=True):
            self.assertAlmostEqual(energy, wanted, delta=1e-9)
        self.assertRegex(outputs[1], f"{HANDS_OVER} eam, since this process was forked")


@without_kokkos
class Balance(LammpsCase):
    CRYSTAL_AND_GAS = """units metal
        lattice fcc 3.6
        region box block 0 20 0 4 0 4
        create_box 1 box
        region solid block 0 4.9 0 4 0 4
        create_atoms 1 region solid
        lattice sc 4.8
        region gas block 22 68 0 14 0 14 units box
        create_atoms 1 region gas
        pair_style eam
        pair_coeff * * Cu_u3.eam
        velocity all create 300 1 loop geom
        fix motion all nve
        """

    def assert_same_split(self, commands):
        text = self.CRYSTAL_AND_GAS + commands
        found, expected = run_both(text, ranks=2)
        self.assert_same_thermo(found, expected, 1e-7)  # of eight digits
        shares = [re.findall(r"^(?:Nlocal:|  x cuts:).*", result.stdout, re.MULTILINE) for result in (found, expected)]
        self.assertEqual(*shares)
        return re.findall(r"(\w+)'s neighbor list", found.stdout)

    def test_the_command_counts_lammps_neighbors(self):
        lists = self.assert_same_split("run 0\nbalance 1.0 shift x 20 1.0 weight neigh 1.0\nrun 5\n")
        self.assertEqual(lists, ["Potentia", "LAMMPS", "Potentia"])

    def test_the_fix_takes_lammps_list_only_to_weigh_by_it(self):
        commands = "fix split all balance 5 1.0 shift x 20 1.0 {}\nrun 10\n"
        self.assertEqual(self.assert_same_split(commands.format("weight neigh 1.0")), ["LAMMPS"])
        self.assertEqual(self.assert_same_split(commands.format("")), ["Potentia"])


class Notices(LammpsCase):
    def notices(self, style, lines, suffix="potentia"):
        text = re.sub("pair_style .*\npair_coeff .*", f"pair_style {style}\n{lines}", FUNCFL) + "run 0\n"
        found = run(text, suffix)
        self.assertEqual(found.returncode, 0, found.stdout)
        return re.findall(f"{NOT_IN_USE} (.*?)\\. ", found.stdout)

    @without_kokkos
    def test_another_style_is_named_once(self):
        self.assertEqual(self.notices("eam/alloy/opt", "pair_coeff * * CuNi.eam.alloy Cu"), ["eam/alloy/opt"])
        self.assertEqual(self.notices("eam/he", "pair_coeff * * PdHHe.eam.he Pd"), ["eam/he"])
        self.assertEqual(self.notices("lj/cut 5", "pair_coeff * * 0.1 2.3"), ["lj/cut"])
        lines = "pair_coeff * * eam Cu_u3.eam\npair_coeff * * eam/opt Cu_u3.eam"
        self.assertEqual(self.notices("hybrid/overlay eam eam/opt", lines), ["eam/opt"])

    def test_nothing_is_said_without_the_suffix(self):
        self.assertEqual(self.notices("eam", "pair_coeff * * Cu_u3.eam", suffix=None), [])

    def test_zbl_alone_is_lammps_own_with_its_restart_files(self):
        with tempfile.TemporaryDirectory() as folder:
            text = re.sub("pair_style .*\npair_coeff .*", "pair_style zbl 2 3\npair_coeff * * 29 29", FUNCFL)
            text += f"write_restart {folder}/state\nclear\nread_restart {folder}/state\nrun 0\n"
            found = run(text, "potentia")
            self.assert_same_thermo(found, run(text))
        self.assertIn(f"{NOT_IN_USE} zbl", found.stdout)
