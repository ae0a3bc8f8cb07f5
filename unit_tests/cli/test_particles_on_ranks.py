"""gravity and evolve under mpirun, which MPIEXEC names, beside one process."""

import array
import gzip
import os
import random
import re
import signal
import struct
import unittest
from pathlib import Path

from command import can_mount, in_own_mounts, on, read_npy, wait_until
from test_evolve import LEAPFROG, EvolveTest, rows_in

# Files travel in pages of 256 KiB. So many comments put the rows that follow on another rank's page.
FILLER = ("# " + "z" * 997 + "\n") * 300


def draw_rows(count):
    draw = random.Random(2)
    return [[draw.uniform(1, 2) / count, *(draw.gauss(0, 1) for _ in range(6))] for _ in range(count)]


def text_of(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def npy_of(rows, by_columns):
    head = repr({"descr": "<f8", "fortran_order": by_columns, "shape": (len(rows), len(rows[0]))}).encode() + b"\n"
    values = [value for line in (zip(*rows, strict=True) if by_columns else rows) for value in line]
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(head)) + head + array.array("d", values).tobytes()


class ParticlesTest(EvolveTest):
    def with_ranks(self, ranks):
        self.launcher = on(ranks) if ranks > 1 else ()
        return self

    def assert_same_gravity(self, table, *options, **how):
        alone = self.with_ranks(1).result("gravity", table, "--per-particle", *options, **how)
        found = self.with_ranks(3).result("gravity", table, "--per-particle", *options, **how)
        self.assertEqual(list(found), list(alone))
        for key, value in alone.items():
            if value and key.startswith(("potential", "acceleration", "jerk", "virial")):
                self.assert_close(found[key], value, 1e-12, floor=1e-300)
            else:
                self.assertEqual(found[key], value, key)
        return found

    def assert_same_refusal(self, arguments, message):
        alone = self.with_ranks(1).call(*arguments).stderr.strip()
        self.assertIn(message, alone)
        done = self.with_ranks(3).call(*arguments, env={**os.environ, "OMPI_MCA_odls_base_sigkill_timeout": "0"})
        lines = [line for line in done.stderr.splitlines() if line.startswith("potentia:")]
        self.assertEqual((done.returncode, lines), (1, [alone]))

    def snapshots(self):
        return {path.name: rows_in(path) for path in self.folder.glob("snap*")}


class Quick(ParticlesTest):
    def test_a_table_of_several_pages_gives_what_one_process_gives(self):
        rows = text_of([[k, *row, 10 * k] for k, row in enumerate(draw_rows(50))]).splitlines(keepends=True)
        text = "id m[Msun] x[pc] y[kpc] z[pc] vx[km/s] vy vz eps[au]\n" + FILLER.join(
            map("".join, [rows[:3], rows[3:40], rows[40:]])
        )
        (self.folder / "packed").write_bytes(gzip.compress(text.encode()))
        self.assertEqual(self.assert_same_gravity(self.folder / "packed")["n"], 50)

    def test_an_array_by_columns_may_have_ids(self):
        # The first page ends among the first rank's ids.
        rows = [[*row, 0, k, 0.01] for k, row in enumerate(draw_rows(4000))]
        (self.folder / "ids.npy").write_bytes(npy_of(rows, True))
        found = self.assert_same_gravity(self.folder / "ids.npy", "--columns", "m,x,y,z,vx,vy,vz,other,id,eps")
        self.assertEqual(found["n"], 4000)

    def test_a_bad_row_of_the_last_rank_has_its_line(self):
        table = self.write("bad", text_of(draw_rows(20)) + 2 * FILLER + "1 2 x 4 5 6 7\n")
        self.assert_same_refusal(["gravity", table], ":621: y: 'x' is not a number")

    def test_a_checkpoint_goes_on_with_other_ranks_and_doubles_no_snapshot(self):
        options = [*LEAPFROG, "--softening=0.05", "--snapshots", self.folder / "snap", "--every=0.05"]
        unbroken = self.evolve(self.cluster, 0.2, *options)
        expected = self.snapshots()
        for name in expected:
            (self.folder / name).unlink()
        options += ["--final", self.state, "--resume"]
        self.with_ranks(2).evolve(self.cluster, 0.07, *options)
        checkpoint = self.state.read_text()
        self.with_ranks(1).evolve(self.cluster, 0.15, *options)
        self.state.write_text(checkpoint)  # as if that run had been killed
        found = self.with_ranks(3).evolve(self.cluster, 0.2, *options)
        self.assertEqual((found["n"], found["resumed_at"], found["blocks"]), (16, 0.07, unbroken["blocks"]))
        self.assert_close(found["energy"], unbroken["energy"], 1e-12)
        self.assertEqual(sorted(self.snapshots()), sorted(expected))
        for name, rows in self.snapshots().items():
            self.assert_close(rows, expected[name], 1e-12)

    def test_hermite_is_refused(self):
        self.with_ranks(2).assert_refused(["evolve", self.binary, "--until=1"], "cannot be divided among 2 ranks")


class LongRuns(ParticlesTest):
    def test_each_kind_of_file_is_divided(self):
        rows = draw_rows(6000)
        for name, contents in {
            "rows.npy": npy_of(rows, False),
            "columns.npy": npy_of(rows, True),
            "petar": ("0 6000 0.5\n" + text_of(rows)).encode(),
            "tabs": ("m\tx\ty\tz\tvx\tvy\tvz\n" + text_of(rows, "\t")).replace("\n", "\r").encode(),
            "typeset": ("\ufeff6000\n" + text_of(rows).replace(" -", " \u2212").rstrip()).encode(),
        }.items():
            (self.folder / name).write_bytes(contents)
            found = self.assert_same_gravity(self.folder / name)
            self.assert_close(found["kinetic_energy"], sum(r[0] * v * v / 2 for r in rows for v in r[4:]), 1e-12)
        self.assertEqual(self.assert_same_gravity("/dev/stdin", input=text_of(rows))["n"], 6000)
        self.assert_same_gravity(self.write("twice", 2 * ("m x y z vx vy vz\n" + text_of(rows[:2]))), "--all-rows")

    def test_few_particles_and_those_at_one_place(self):
        for text in ("1 0 0 0 1 0 0 0.5\n", 40 * "1 2 2 2 0 1 0 0\n"):
            table = self.write("few", "m x y z vx vy vz eps\n" + text)
            for method in ("--method=direct", "--method=fmm"):
                self.assert_same_gravity(table, method)
                self.evolve(table, 0.25, *LEAPFROG, method, "--final", self.state, "--overwrite", warning=None)
                moved = [
                    [m, x + vx / 4, y + vy / 4, z, vx, vy, *rest]
                    for m, x, y, z, vx, vy, *rest in ([*map(float, line.split())] for line in text.splitlines())
                ]
                self.assert_close(rows_in(self.state), moved, 1e-12)
        self.assert_same_gravity(self.write("none", "0 0 0.5\n"))

    def test_the_checks_on_the_whole_table_refuse_the_same(self):
        rows = draw_rows(30)
        for text, message in (
            ("", "the file is empty"),
            ("m x y z\n", "no particles"),
            (FILLER + "\0", ":301: this is not plain text"),
            (text_of(5 * rows[:7]), "the same masses start again after 7 rows"),
            (text_of(rows[:15]) + "\n" + text_of(rows[15:]), ":17: after a gap"),
            (text_of([*rows, [*map(sum, zip(*rows, strict=True))]]), ":31: this row seems to be a total"),
            (text_of([k, *row[1:]] for k, row in enumerate(rows)), "counts up from 0"),
            ("31\n" + text_of(rows), "has 30 particles, but its first line says 31"),
            ("m[kg] x[m] y[kpc] z[m]\n1 0 0 0\n2 1 1 1\n4 0 1e300 0\n", "overflows a double when"),
        ):
            self.assert_same_refusal(["gravity", self.write("bad", text)], message)
        self.assert_same_refusal(["gravity", self.folder / "absent"], "cannot read the file")

    def test_the_multipole_method_keeps_its_tolerance_in_the_inputs_order(self):
        table, fields = self.write("many", text_of(row[:4] for row in draw_rows(60000))), self.folder / "fields.npy"
        exact = self.result("gravity", table, "--output", fields)
        expected = read_npy(fields)[1]
        found = self.with_ranks(3).result("gravity", table, "--output", fields, "--method=fmm", warning="")
        shape, values = read_npy(fields)
        self.assertEqual((shape, found["method"]), ((60000, 4), "fmm"))
        self.assert_close(found["potential_energy"], exact["potential_energy"], 1e-3)
        errors = [
            sum((values[i + c] - expected[i + c]) ** 2 for c in (1, 2, 3)) / sum(a * a for a in expected[i + 1 : i + 4])
            for i in range(0, len(values), 4)
        ]
        self.assertLess(sum(errors) / len(errors), 1e-3**2)

    def test_a_state_has_the_text_that_one_process_writes(self):
        ids = [*range(9), "b"]  # only the last rank sees that they are no numbers
        rows = [[ids[k], f'"star {k}"', *row] for k, row in enumerate(draw_rows(10))]
        table = self.write("named", "id,name,m,x,y,z,vx,vy,vz\n" + text_of(rows, ","))
        texts = []
        for ranks in (1, 3):  # without gravity, only the energy depends on the order of a sum
            self.with_ranks(ranks).evolve(table, 0.01, *LEAPFROG, "--G=0", "--final", self.state)
            self.evolve(self.state, 0.02, "--final", self.state)
            texts.append(re.sub("# first_energy: .*", "", self.state.read_text()))
            self.state.unlink()
        self.assertIn('# "b" "star 9"\n# memory:', texts[0])
        self.assertEqual(texts[1], texts[0])

    def test_an_edited_state_starts_afresh(self):
        self.evolve(self.cluster, 0.01, *LEAPFROG, "--final", self.state)
        rows, _, memory = self.state.read_text().rpartition("# memory")
        self.state.write_text("".join(rows.splitlines(keepends=True)[:-1]) + "# memory" + memory)
        self.assertEqual(self.with_ranks(3).evolve(self.state, 0.02, warning="has been edited")["n"], 15)

    def test_a_signal_to_one_rank_saves_the_run(self):
        table = self.write("many", text_of(draw_rows(3000)))
        options = [*LEAPFROG, "--softening=0.05", "--final", self.state, "--resume"]
        for number, rank in ((signal.SIGTERM, -1), (signal.SIGINT, 0)):
            run = self.with_ranks(3).start("evolve", table, "--until=1e6", *options, lines=5)
            children = Path(f"/proc/{run.pid}/task/{run.pid}/children")
            if not children.exists():
                self.skipTest("this kernel does not list a process's children")
            os.kill(int(children.read_text().split()[rank]), number)
            message = run.communicate(timeout=60)[1]
            self.assertEqual((run.returncode, message.count("potentia:")), (1, 1), message)
            time = float(message.partition("interrupted at time ")[2].partition(";")[0])
            self.assertEqual(self.with_ranks(2).evolve(table, time + 0.01, *options)["resumed_at"], time)
            self.state.unlink()

    def test_a_checkpoint_outlasts_the_launcher(self):
        options = [*LEAPFROG, "--softening=0.05", "--final", self.state, "--resume"]
        run = self.with_ranks(2).start("evolve", self.cluster, "--until=1e6", *options, "--checkpoint=0", lines=0)
        self.assertTrue(wait_until(self.state.exists))
        run.terminate()
        run.communicate(timeout=60)
        time = float(self.state.read_text().partition("# time: ")[2].split()[0])
        self.assertEqual(self.with_ranks(1).evolve(self.cluster, time + 0.01, *options)["resumed_at"], time)

    def test_an_output_that_fails_ends_all_ranks(self):
        evolve = ["evolve", self.cluster, "--until=0.01", *LEAPFROG]
        for path, message in (("/dev/full", "No space left"), (self.folder / "absent" / "out", "No such file")):
            self.assert_same_refusal(["gravity", self.cluster, "--output", path], message)
            self.assert_same_refusal([*evolve, "--final", path], message)
        self.assert_same_refusal([*evolve, "--snapshots", self.folder / "absent" / "snap", "--every=1"], "No such file")

    @unittest.skipUnless(can_mount(), "a small disk cannot be mounted here")
    def test_snapshots_that_fill_the_disk_leave_room_for_the_state(self):
        disk = self.folder / "disk"
        disk.mkdir()
        script = (
            f'mount -t tmpfs -o size=64k none {disk} && "$@"; status=$?; cp {disk}/state {self.state}; exit $status'
        )
        self.launcher = (*in_own_mounts(script), *on(3))
        done = self.call(
            "evolve",
            self.cluster,
            "--until=1",
            *LEAPFROG,
            "--snapshots",
            disk / "snap",
            "--every=0.01",
            "--final",
            disk / "state",
        )
        self.assertEqual((done.returncode, done.stderr.count("potentia:")), (1, 1), done.stderr)
        self.assertIn("No space left", done.stderr)
        self.assertEqual(len(rows_in(self.state)), 16)
