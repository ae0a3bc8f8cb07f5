"""Runs the command as a user does. POTENTIA_PROGRAM names the program."""

import array
import ast
import json
import os
import resource
import shlex
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

PROGRAM = os.environ["POTENTIA_PROGRAM"]
REFERENCE = Path(os.environ.get("POTENTIA_REFERENCE", Path(__file__).resolve().parents[3] / "shared" / "reference"))
needs_reference = unittest.skipUnless(
    REFERENCE.is_dir() or "POTENTIA_REQUIRE_REFERENCE" in os.environ,
    "the reference cases are absent; set POTENTIA_REFERENCE",
)


def on(ranks):
    """The launcher for so many ranks."""
    return (Path(__file__).resolve().parents[1] / "mpi" / "launch", os.environ["MPIEXEC"], "-n", ranks)


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def in_own_mounts(script):
    """A launcher whose shell script may mount what no other process sees. The script finds the command in "$@"."""
    return ("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh")


def can_mount():
    trial = in_own_mounts(f"mount -t tmpfs none {tempfile.gettempdir()}")
    return shutil.which("unshare") and subprocess.run(trial, capture_output=True, check=False).returncode == 0


def flat(values):
    return [x for value in values for x in flat(value)] if isinstance(values, list) else [values]


def wait_until(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def read_npy(path):
    """The shape and the values, with a complex one as two."""
    data = path.read_bytes()
    end = data.index(b"\n", 10) + 1
    header = ast.literal_eval(data[10:end].decode())
    return header["shape"], array.array("i" if header["descr"] == "<i4" else "d", data[end:]).tolist()


def read_frames(path):
    """Each frame of an extended XYZ file as its keys, with each column's rows under that column's name."""
    lines, frames = path.read_text().splitlines(), []
    while lines:
        count = int(lines[0])
        frame = dict(pair.split("=", 1) for pair in shlex.split(lines[1]))
        rows, parts = [line.split() for line in lines[2 : 2 + count]], frame["Properties"].split(":")
        for name, kind, width in zip(parts[::3], parts[1::3], map(int, parts[2::3]), strict=True):
            convert = {"R": float, "I": int}.get(kind, str)
            frame[name] = [convert(row[0]) if width == 1 else [*map(convert, row[:width])] for row in rows]
            rows = [row[width:] for row in rows]
        assert rows == [[]] * count
        frames.append(frame)
        lines = lines[2 + count :]
    return frames


def cases(module):
    paths = sorted((REFERENCE / module).glob("*/case.json"))
    assert paths, f"there are no cases in {REFERENCE / module}"
    for path in paths:
        yield path.parent, json.loads(path.read_text())


class CommandTest(unittest.TestCase):
    launcher = ()

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def command(self, *arguments):
        return [*map(str, [*self.launcher, PROGRAM, *arguments])]

    def call(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 600, **options}
        return subprocess.run(self.command(*arguments), text=True, check=False, **options)

    def start(self, *arguments, lines=1, **options):
        """A run that has printed so many lines."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen(self.command(*arguments), text=True, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.terminate)
        for _ in range(lines):
            process.stdout.readline()
        return process

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def result(self, *arguments, warning=None, **options):
        """`warning` is a part of the one warning that is expected, or "" for none. By default any may come."""
        done = self.call(*arguments, "--json", **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        if warning is not None:
            lines = [line for line in done.stderr.splitlines() if line.startswith("potentia:")]
            self.assertEqual([warning in line for line in lines], [True] if warning else [], done.stderr)
            self.assertEqual(["potentia: warning: " + text for text in json.loads(done.stdout)["warnings"]], lines)
        return json.loads(done.stdout)

    def assert_refused(self, arguments, message, status=1, **options):
        # After a failure, Open MPI would wait a second for ranks that have already ended.
        options["env"] = {**options.get("env", os.environ), "OMPI_MCA_odls_base_sigkill_timeout": "0"}
        done = self.call(*arguments, **options)
        # A launcher adds lines of its own.
        lines = [line for line in done.stderr.splitlines() if not self.launcher or line.startswith("potentia:")]
        self.assertEqual((done.returncode, done.stdout or "", len(lines)), (status, "", 1), done.stderr)
        self.assertIn(message, lines[0])

    def assert_close(self, found, expected, tolerance, floor=0.0):
        found, expected = flat(found), flat(expected)
        self.assertEqual(len(found), len(expected))
        error = max(abs(a - b) for a, b in zip(found, expected, strict=False))
        self.assertLessEqual(error, tolerance * max(floor, *map(abs, expected)))


class MetalTest(CommandTest):
    """A made-up metal: F = -rho, a density of (4 - r)^3 / 20, and phi = (4 - r)^3 / 10 + (3 - r)^3 / r below 3."""

    def setUp(self):
        super().setUp()
        radii = [0.01 * k for k in range(401)]
        tables = [
            [-0.1 * k for k in range(100)],
            [(4 - r) ** 3 / 20 for r in radii],
            [r * (4 - r) ** 3 / 10 + max(3 - r, 0) ** 3 for r in radii],
        ]
        body = "".join(" ".join(map(repr, table)) + "\n" for table in tables)
        self.potential = ["--potential", self.write("metal", f"\n\n\n1 Cu\n100 0.1 401 0.01 4\n29 63.5\n{body}")]
        # In the alloy, nickel's F is twice copper's.
        lines = body.splitlines(keepends=True)
        nickel = " ".join(repr(2 * value) for value in tables[0]) + "\n" + lines[1]
        text = f"\n\n\n2 Cu Ni\n100 0.1 401 0.01 4\n29 63.5\n{lines[0]}{lines[1]}28 58.7\n{nickel}{lines[2] * 3}"
        self.alloy = ["--potential", self.write("alloy", text)]
        self.dimer = self.write("dimer.xyz", "2\n\nCu 0 0 0\nCu 2 0 0\n")
        atoms = "Cu 0 0 0\nCu 1.8 1.8 0\nCu 1.8 0 1.8\nCu 0 1.8 1.8\n"
        self.crystal = self.write("crystal.xyz", f'4\nLattice="3.6 0 0 0 3.6 0 0 0 3.6"\n{atoms}')
        self.md = ["md", *self.potential, "--dt", 0.002]
