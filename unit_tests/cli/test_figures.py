"""The GPU figures of the README and the manual are those of docs/results.txt."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COPPER = "eam/md_double_2048000"


def figures(root, *arguments):
    command = [sys.executable, "-B", root / "scripts/figures.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


class Manual(unittest.TestCase):
    def test_nothing_is_stale(self):
        done = figures(ROOT, "--check")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)


class ChangedCopy(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        for part in ("docs", "scripts"):
            shutil.copytree(ROOT / part, self.root / part)
        shutil.copy(ROOT / "README.md", self.root)

    def read(self, name):
        return (self.root / name).read_text("utf-8")

    def write(self, name, text):
        (self.root / name).write_text(text, "utf-8")

    def replace(self, name, old, new):
        self.assertIn(old, self.read(name))
        self.write(name, self.read(name).replace(old, new, 1))

    def copper_line(self):
        return next(line for line in self.read("docs/results.txt").splitlines() if line.startswith(COPPER))

    def stale(self):
        done = figures(self.root, "--check")
        self.assertEqual((done.returncode, done.stderr), (int(bool(done.stdout)), ""))
        return {line.split()[0] for line in done.stdout.splitlines()}

    def take(self, runs, backend="Cuda", card="H100"):
        runs = [{"run_name": f"{COPPER}/iterations:1/manual_time", "time_unit": "us", **run} for run in runs]
        self.write("run.json", json.dumps({"context": {"backend": backend}, "benchmarks": runs}))
        return figures(self.root, "--take", card, self.root / "run.json")

    def assert_refused(self, done, words):
        self.assertEqual(done.returncode, 1)
        self.assertIn(words, done.stderr)
        self.assertNotIn("Traceback", done.stderr)

    def test_a_changed_result_is_caught_and_reaches_every_page(self):
        self.replace("docs/results.txt", self.copper_line(), f"{COPPER} H100 ms=2.00 peer=900 G_pairs/s=1")
        self.replace("docs/results.txt", " tuned=", " tuned=9")  # of the plugin's first row
        expected = {"README.md", "docs/lammps.md", "docs/performance.md", "docs/speedups.svg"}
        self.assertEqual(self.stale(), expected)
        self.assertEqual(self.stale(), expected, "the check must write nothing")
        figures(self.root)
        self.assertEqual(self.stale(), set())
        self.assertIn(f"| `{COPPER}` | 2.00 | 1024 | 900 | 450 |", self.read("docs/performance.md"))
        self.assertIn(" to 450<!--", self.read("README.md"))
        self.assertIn(f" to 450 for {COPPER}]", self.read("README.md"))

    def test_a_figure_changed_in_a_sentence_a_table_or_a_chart_is_caught(self):
        self.replace("README.md", "<!--=", "1<!--=")
        self.replace("docs/performance.md", f"| `{COPPER}` | ", f"| `{COPPER}` | 1")
        self.replace("docs/gravity-error.svg", 'cx="', 'cx="1')
        self.assertEqual(self.stale(), {"README.md", "docs/performance.md", "docs/gravity-error.svg"})

    def test_a_run_renews_the_time_and_counters_but_not_the_peer(self):
        self.replace("docs/results.txt", self.copper_line(), f"{COPPER} H100 ms=2.45 peer=4.74 G_pairs/s=36.7")
        runs = [{"real_time": time, "G pairs/s": 72.84} for time in (1200.0, 1234.0, 9000.0)]
        done = self.take([*runs, {"real_time": 1.0, "G pairs/s": 1.0, "aggregate_name": "stddev"}])
        self.assertIn("radial/lapw", done.stdout, "rows that the run lacks are named")
        self.assertEqual(self.copper_line(), f"{COPPER} H100 ms=1.23 peer=4.74 G_pairs/s=72.8")
        self.assertEqual(self.stale(), set())

    def test_unfit_runs_change_nothing(self):
        before = self.read("docs/results.txt")
        self.assert_refused(self.take([{"real_time": 1.0}], backend="OpenMP"), "not on a GPU")
        self.assert_refused(self.take([{"real_time": 1.0}], card="A100"), "on the card A100")
        self.assert_refused(self.take([{"error_occurred": True, "error_message": "wrong result"}]), "wrong result")
        self.assert_refused(self.take([{"real_time": 0.0}]), "expected a positive number")
        self.assert_refused(self.take([{}]), "not a JSON file of Google Benchmark")
        self.assertEqual(self.read("docs/results.txt"), before)

    def test_faulty_formulas_are_refused(self):
        for page, words in {
            "1<!--= ms no/row-->": "docs/new.md: the results have no row no/row",
            f"1<!--= weight {COPPER}-->": "no weight",
            "1<!--= ms-->": "not a formula",
            f"one<!--= ms {COPPER}-->": "no number before it",
            "<!--columns: ; ms @-->\n\n| A | B |\n|---|---|\n| nameless | 1 |\n": "expected a row's name",
        }.items():
            with self.subTest(page):
                self.write("docs/new.md", page)
                self.assert_refused(figures(self.root, "--check"), words)

    def test_a_row_may_stand_only_once(self):
        self.write("docs/results.txt", self.read("docs/results.txt") + self.copper_line())
        self.assert_refused(figures(self.root, "--check"), "stands twice")
