"""The manual's opening examples: the C++ stands in the file that the page names, and the output shown is real.

In a `console` block, a line that starts with "$ " is a command, and the lines below it are its output. An output or
one of its lines may be cut short with "...". The commands that are run here are `potentia` and the built examples.
"""

import os
import re
import subprocess
import unittest
from pathlib import Path

from command import PROGRAM, REFERENCE, CommandTest, needs_reference

ROOT = Path(__file__).resolve().parents[2]
MODULES = (
    "field",
    "grid",
    "radial",
    "projectors",
    "augmentation",
    "eam",
    "meam",
    "md",
    "batches",
    "gravity",
    "nbody",
    "cpp",
)
# The manual's names for files among the reference cases.
FILES = {
    "As.pbe-n-kjpaw_psl.0.2.upf": "projectors/pseudo/As.pbe-n-kjpaw_psl.0.2.upf",
    "Si.pz-vbc.UPF": "projectors/pseudo/Si.pz-vbc.UPF",
    "Cu_u3.eam": "eam/potentials/Cu_u3.eam",
    "CuNi.eam.alloy": "eam/potentials/CuNi.eam.alloy",
    "library.meam": "meam/cu/library.meam",
    "Cu.meam": "meam/cu/Cu.meam",
    "copper.data": "eam/md/start.data",
}
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?)")


def text_of(page):
    return (ROOT / "docs" / f"{page}.md").read_text()


def first_block(page, language):
    return re.search(rf"^```{language}\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)


def transcript(page):
    """The commands of the page's first `console` block, each with its output."""
    return dict(part.split("\n", 1) for part in re.split(r"^\$ ", first_block(page, "console")[1], flags=re.M)[1:])


class Excerpts(unittest.TestCase):
    def test_each_opening_is_from_the_example_that_it_names_and_runs(self):
        for page in MODULES:
            with self.subTest(page):
                excerpt = first_block(page, "cpp")
                name = re.search(r"\(\.\./examples/(\w+)\.cpp\)", text_of(page)[: excerpt.start()])[1]
                source = map(str.strip, (ROOT / "examples" / f"{name}.cpp").read_text().splitlines())
                for line in filter(None, map(str.strip, excerpt[1].splitlines())):
                    self.assertTrue(line in source, f"{name}.cpp lacks this line, or has it earlier: {line}")
                self.assertEqual([command.split()[0] for command in transcript(page)], [f"example_{name}"])


class Outputs(CommandTest):
    def assert_same_line(self, shown, printed):
        """Another processor may round a number's last digit the other way, or change its ninth."""
        words = shown.removesuffix(" ...").split()
        printed_words = printed.split()[: len(words) if shown.endswith(" ...") else None]
        expected, found = NUMBER.split(" ".join(words)), NUMBER.split(" ".join(printed_words))
        self.assertEqual(expected[::2], found[::2], printed)
        for a, b in zip(expected[1::2], found[1::2], strict=True):
            last_digit = 10.0 ** -len(a.partition(".")[2]) if "." in a else 0
            self.assertAlmostEqual(float(a), float(b), delta=1.5 * last_digit + 1e-9 * abs(float(a)), msg=printed)

    def check(self, page):
        self.write("cell.extxyz", transcript("command-line")["cat cell.extxyz"])
        command, shown = transcript(page).popitem()
        # One process must print what several do, and every build can run that.
        name, *arguments = re.sub(r"^mpirun -n \d+ ", "", command).split()
        program = Path(PROGRAM) if name == "potentia" else Path(PROGRAM).parent / name
        if not program.exists():
            self.skipTest(f"{name} is not built")
        arguments = [REFERENCE.resolve() / FILES[word] if word in FILES else word for word in arguments]
        quiet = {**os.environ, "OMP_PROC_BIND": "false"}  # or Kokkos prints its advice on binding threads
        done = subprocess.run(
            [program.resolve(), *arguments], cwd=self.folder, env=quiet, capture_output=True, text=True, timeout=600
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        lines, printed = shown.splitlines(), done.stdout.splitlines()
        if lines[-1] == "...":
            lines, printed = lines[:-1], printed[: len(lines) - 1]
        self.assertEqual(len(lines), len(printed), done.stdout)
        for pair in zip(lines, printed, strict=True):
            self.assert_same_line(*pair)

    def test_pages_that_need_no_files(self):
        for page in ("field", "grid", "radial", "gravity", "nbody", "cpp"):
            with self.subTest(page):
                self.check(page)

    @needs_reference
    def test_pages_that_read_files(self):
        for page in ("projectors", "augmentation", "eam", "meam", "md", "command-line", "mpi"):
            with self.subTest(page):
                self.check(page)
