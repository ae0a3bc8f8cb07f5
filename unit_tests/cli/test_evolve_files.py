"""The states of evolve: how they continue, snapshots, checkpoints and --resume."""

import gzip
import json
import signal
from pathlib import Path

from command import wait_until
from test_evolve import BINARY, G_KMS, LEAPFROG, EvolveTest, rows_in

STORED = Path(__file__).parent / "stored"


def without_run(path):
    """All of a state but the line that names the command's input."""
    return [line for line in path.read_text().splitlines() if not line.startswith("# run:")]


class States(EvolveTest):
    def test_a_state_brings_its_options_and_continues_bit_for_bit(self):
        rows = self.cluster.read_text().splitlines()
        text = "".join(f"{k} {row} {k / 100}\n" for k, row in enumerate(rows))
        labelled = self.write("labelled.txt", "id m[1e3*Msun] x[pc] y z vx[km/s] vy vz eps\n" + text)
        whole = self.folder / "whole.txt"
        for table, options in (
            (self.cluster, []),
            (self.cluster, ["--eta=0.01", "--softening=0.1", "--kernel=spline", "--precision=fast", "--G=2"]),
            (self.cluster, [*LEAPFROG, "--method=fmm", "--units=msun-pc-myr", "--external=nfw:30,2@0.1,0,0"]),
            (labelled, ["--dt=0.01", "--external=plummer:1,1", "--external=logarithmic:0.3,1,0.9"]),
        ):
            with self.subTest(options):
                expected = self.evolve(table, 0.7, *options, "--final", whole, "--overwrite")
                self.evolve(table, 0.1, *options, "--final", self.state, "--overwrite")
                self.evolve(self.state, 0.35, *options, "--final", self.state)
                found = self.evolve(self.state, 0.7, "--final", self.state)
                self.assertEqual(without_run(self.state), without_run(whole))
                self.assertEqual(found["log"][-1], expected["log"][-1])
                sums = self.result("gravity", self.state, warning="")
                self.assertEqual(sums["G"], expected["G"])
                self.assert_close(sums["potential_energy"], expected["potential_energy"], 1e-13)

    def test_gravity_converts_a_states_units_and_says_what_an_option_overrules(self):
        options = ["--units=msun-pc-kms", "--softening=1.5"]
        self.evolve(self.binary, 0, *options, "--final", self.state)
        found = self.result("gravity", self.state, "--units=msun-kpc-kms", warning="")
        self.assert_close(found["potential_energy"], -16 * G_KMS / 2.5, 1e-14)
        self.assert_close(found["softening"], 1.5e-3, 1e-14)
        self.result("gravity", self.state, "--G=1", warning="the state records a G of 0.0043")
        self.result("gravity", self.state, "--kernel=spline", warning="its kernel, plummer, is not used")

    def test_other_options_are_refused_unless_they_are_meant(self):
        self.evolve(self.binary, 1, "--units=msun-pc-kms", "--external=nfw:1,2", "--final", self.state)
        for options, message in (
            (["--eta=0.01"], "with --eta 0.02"),
            (["--G=1"], "with --G 0.00430091733"),
            (["--softening=1"], "without --softening"),
            (["--external=none"], "with --external nfw:mass=1,a=2"),
            (LEAPFROG, "with --integrator hermite"),
        ):
            self.assert_refused(["evolve", self.state, "--until=2", *options], "the state is from a run " + message)
            found = self.evolve(self.state, 2, *options, "--change-options")
            self.assertEqual((found["units"], found["log"][0]["blocks"]), ("msun-pc-kms", 0))
            self.assertEqual(found["external"], None if "--external=none" in options else "nfw:mass=1,a=2")
        self.assert_refused(["evolve", self.state, "--until=2", "--units=si", "--change-options"], "its run keeps")

    def test_an_edited_state_starts_afresh_from_its_values(self):
        self.evolve(self.binary, 1, "--final", self.state)
        text, end = self.state.read_text(), self.folder / "end.txt"
        for edited, options in (
            (text.replace("\n4 ", "\n5 ", 1), []),
            (text.replace("# memory", "1 9 0 0 0 0 0\n# memory"), []),
            (text + "1 9 0 0 0 0 0\n", []),
            (text.replace("# G: 1", "# G: 2"), ["--G=2"]),
            (text[: text.index("# memory")], []),
            (text[:-20], []),
        ):
            self.evolve(self.write("edited.txt", edited), 2, "--final", end, warning="has been edited")
            found = rows_in(end)
            plain = "".join(" ".join(map(repr, row)) + "\n" for row in rows_in(self.folder / "edited.txt"))
            self.evolve(self.write("plain.txt", plain), 2, *options, "--start-time=1", "--final", end, "--overwrite")
            self.assertEqual(found, rows_in(end))
            end.unlink()

    def test_a_damaged_state_is_refused(self):
        self.evolve(self.binary, 1, "--final", self.state)
        text = self.state.read_text()
        for damaged, message in (
            (text[: text.rindex("\n4 ") + 1], "cut short"),
            (text[: text.index("# memory") - 1], "cut short"),
            (text + text, "a second state starts here"),
            (text.replace("state: 1", "state: 2"), "formats up to 1"),
            (text.replace("time: 1", "time: soon"), "the state's time is 'soon'"),
            (text.replace("eta: 0.02", "eta: -1"), "that the state records, --eta is -1"),
            (text.replace("# G: 1", "# G: 1\n# G: 2"), "gives its G twice"),
        ):
            self.assert_refused(["evolve", self.write("damaged.txt", damaged), "--until=2"], message)

    def test_a_state_is_one_system_whatever_its_rows_look_like(self):
        table = self.write("pairs.txt", "".join(f"{1 + k % 2} {k} {k * k} 0 0 0 0\n" for k in range(4)))
        self.evolve(table, 0.1, "--all-rows", "--final", self.state)
        self.assertEqual(self.evolve(self.state, 0.2)["n"], 4)

    def test_windows_line_ends_and_gzip_leave_it_exact(self):
        packed = self.folder / "state.txt.gz"
        self.evolve(self.cluster, 0.1, "--final", packed)
        self.state.write_bytes(gzip.decompress(packed.read_bytes()).replace(b"\n", b"\r\n"))
        expected = self.evolve(self.cluster, 0.2)["log"][-1]
        self.assertEqual([self.evolve(path, 0.2)["log"][-1] for path in (packed, self.state)], [expected] * 2)

    def test_stored_states_continue_as_they_did(self):
        """Neither the files nor these values, from the release that wrote them, may ever change."""
        for name, (steps, first_position) in {
            "evolve_1_hermite.txt": (108, [0.40216164111263997, 0.6669401554211059, 0.06669401554211059]),
            "evolve_1_leapfrog.txt": (300, [0.4210020828831051, 0.7523083828094992, 0.06919724795413544]),
        }.items():
            found = self.evolve(STORED / name, 1, "--final", self.state, "--overwrite")
            self.assertEqual(found["particle_steps"], steps)
            self.assert_close(rows_in(self.state)[0][1:4], first_position, 1e-12)


class Snapshots(EvolveTest):
    def snapshots(self):
        return {path.name: path.read_text() for path in self.folder.glob("snap*")}

    def test_each_is_a_state_and_a_continued_run_adds_the_same_ones(self):
        options = ["--snapshots", self.folder / "snap.txt", "--every=0.1"]
        self.evolve(self.cluster, 0.7, *options)
        whole = self.snapshots()
        self.assertEqual(sorted(whole), [f"snap_00000{k}.txt" for k in range(8)])
        self.assertIn("# time: 0.3\n", whole["snap_000003.txt"])
        for k in (5, 6, 7):
            (self.folder / f"snap_00000{k}.txt").unlink()
        self.evolve(self.folder / "snap_000003.txt", 0.7, *options)
        self.assertEqual(self.snapshots(), whole)

    def test_another_runs_files_are_moved_unless_they_may_be_replaced(self):
        options = ["--snapshots", self.folder / "snap", "--every=1"]
        self.evolve(self.binary, 1, *options)
        older = self.snapshots()
        self.evolve(self.binary, 1, *options, "--G=2", warning="so it is moved to")
        self.assertEqual({name: self.snapshots()[name + ".1"] for name in older}, older)
        self.evolve(self.binary, 1, *options, "--overwrite")
        self.assertEqual(len(self.snapshots()), 4)
        self.assertEqual({name: self.snapshots()[name] for name in older}, older)

    def test_a_later_state_is_moved(self):
        self.evolve(self.binary, 2, "--final", self.state)
        older = self.state.read_text()
        self.evolve(self.binary, 1, "--final", self.state, warning="it holds a state of a later time")
        self.assertEqual((self.folder / "state.txt.1").read_text(), older)


class Resume(EvolveTest):
    def setUp(self):
        super().setUp()
        self.options = ["--softening=0.05", "--final", self.state, "--resume"]

    def time_in_state(self):
        return float(self.state.read_text().partition("# time: ")[2].split()[0])

    def test_after_a_signal_or_a_kill_it_ends_as_an_unbroken_run(self):
        for number, checkpoint in ((signal.SIGUSR1, []), (signal.SIGKILL, ["--checkpoint=0"])):
            run = self.start("evolve", self.cluster, "--until=1e9", *self.options, *checkpoint, lines=5)
            self.assertTrue(not checkpoint or wait_until(self.state.exists))
            run.send_signal(number)
            message = run.communicate()[1]
            time = self.time_in_state()
            if not checkpoint:
                self.assertEqual(run.returncode, 1)
                self.assertEqual(float(message.partition("interrupted at time ")[2].partition(";")[0]), time)
            self.assertEqual(self.evolve(self.cluster, time + 0.5, *self.options)["resumed_at"], time)
            found = self.state.read_text()
            self.state.unlink()
            self.assertIsNone(self.evolve(self.cluster, time + 0.5, *self.options)["resumed_at"])
            self.assertEqual(found, self.state.read_text())
            self.state.unlink()

    def test_an_interrupted_run_prints_its_json(self):
        run = self.start("evolve", self.cluster, "--until=1e9", *self.options, "--checkpoint=0", "--json", lines=0)
        self.assertTrue(wait_until(self.state.exists))
        run.send_signal(signal.SIGINT)
        found = json.loads(run.communicate()[0])
        self.assertIn("interrupted at time", found["error"])
        self.assertEqual(found["log"][-1]["time"], self.time_in_state())

    def test_a_finished_run_takes_no_step_and_another_run_is_refused(self):
        first = self.evolve(self.cluster, 1, *self.options)
        text = self.state.read_text()
        self.assertEqual(self.evolve(self.cluster, 1, *self.options)["log"], first["log"][-1:])
        for arguments, message in (
            ([self.cluster, "--until=2", "--min-dt=1e-9"], "it is from a run without --min-dt"),
            ([self.write("other.txt", BINARY), "--until=2"], "it is from a run from other particles"),
            ([self.cluster, "--until=0.5"], "the run is at time 1, which is past --until 0.5"),
        ):
            self.assert_refused(["evolve", *arguments, *self.options], "cannot resume, since " + message)
        self.assertEqual(self.state.read_text(), text)
        self.assertEqual(self.evolve(self.state, 1.5, *self.options)["resumed_at"], 1)
