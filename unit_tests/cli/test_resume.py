"""The same command, killed at any moment and repeated with --resume, ends as one unbroken run."""

import contextlib
import gzip
import json
import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

from command import MetalTest, can_mount, in_own_mounts, limited, read_frames, wait_until


def send_to_run(process, number):
    """To a launcher's ranks, as a batch system does, or else to the process. It may have ended."""
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    with contextlib.suppress(ProcessLookupError):
        for pid in (children.read_text().split() if children.exists() else []) or [process.pid]:
            os.kill(int(pid), number)


class ResumeTest(MetalTest):
    def setUp(self):
        super().setUp()
        self.state, self.frames = self.folder / "state.xyz", self.folder / "frames.xyz"
        self.bath = ["--temperature=300", "--langevin=600:200", "--damping=0.02", "--seed=5"]

    def job(self, *options, start=None, steps=40, copies="2,2,2", every=5):
        files = ["--trajectory", self.frames, "--every", every, "--final", self.state]
        return [*self.md, start or self.crystal, "--replicate", copies, "--steps", steps, *files, *options]

    def unbroken(self, arguments):
        """The run's frames and state. The folder is then as it was."""
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        self.result(*arguments)
        ends = read_frames(self.frames), self.state.read_bytes()
        for path in self.folder.iterdir():
            path.unlink()
        for path, contents in before.items():
            path.write_bytes(contents)
        return ends

    def assert_same_text(self, found, expected):
        """Up to the rounding of its numbers."""
        words = [text.replace(b'"', b" ").replace(b"=", b" ").split() for text in (found, expected)]
        for a, b in zip(*words, strict=True):
            if a != b:
                self.assertAlmostEqual(float(a), float(b), delta=1e-8)

    def assert_ends_as(self, unbroken):
        frames, found = unbroken[0], read_frames(self.frames)
        self.assertEqual([frame["step"] for frame in found], [frame["step"] for frame in frames])
        for key in ("pos", "velo"):
            self.assert_close([frame[key] for frame in found], [frame[key] for frame in frames], 1e-9)
        self.assertEqual(found[-1]["Properties"], frames[-1]["Properties"])
        unpacked = gzip.decompress if self.state.suffix == ".gz" else bytes
        self.assert_same_text(unpacked(self.state.read_bytes()), unpacked(unbroken[1]))
        self.assertEqual([*self.folder.glob("*.part"), *self.folder.glob("*.[0-9]")], [])

    def stop_after(self, arguments, steps):
        """Stops a run of 32 atoms after about so many more steps, by a limit on a file's size. Returns its step."""
        older = self.frames.stat().st_size if self.frames.exists() else 0
        frame_bytes = 200 * 32 + 500
        room = older + frame_bytes * (steps // 5)
        done = self.call(*arguments, "--json", preexec_fn=limited(resource.RLIMIT_FSIZE, room))
        self.assertIn("frames.xyz: cannot write the file", json.loads(done.stdout)["error"])
        return json.loads(done.stdout)["thermo"][-1]["step"]


class Kills(ResumeTest):
    def kill_at_random(self, arguments, seed, watched):
        """Each attempt gets a signal at some moment after it has changed the watched file. Returns their number."""
        chance = random.Random(seed)

        def stamp():
            with contextlib.suppress(FileNotFoundError):
                return watched.stat().st_mtime_ns

        for attempt in range(6):
            before = stamp()
            process = self.start(*arguments, lines=0, stdout=subprocess.DEVNULL)
            while process.poll() is None and stamp() == before:
                time.sleep(0.001)
            time.sleep(chance.uniform(0, 0.03))
            if process.poll() is None:
                send_to_run(process, chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGUSR1]))
            if process.wait(timeout=120) == 0:
                return attempt
        self.result(*arguments)
        return 6

    def test_md_with_a_ramp_and_a_barostat(self):
        kills = 0
        for seed, options in enumerate((["--checkpoint=0.005"], ["--checkpoint=0", "--wrap", "--zero-momentum"], [])):
            with self.subTest(options):
                job = self.job(*self.bath, "--pressure=1e4", *options, steps=1500, copies="4,3,3", every=25)
                unbroken = self.unbroken(job)
                kills += self.kill_at_random([*job, "--resume"], seed, self.frames)
                self.assert_ends_as(unbroken)
                self.frames.unlink()
                self.state.unlink()
        self.assertGreater(kills, 0)


class Resuming(ResumeTest):
    def check(self, job):
        unbroken = self.unbroken(job)
        job = [*job, "--resume"]
        self.stop_after(job, 10)
        step = self.stop_after(job, 10)
        found = self.result(*job, warning="")
        self.assertEqual((found["resumed_at"], found["thermo"][0]["step"]), (step, step))
        self.assertLess(step, found["thermo"][-1]["step"])
        self.assert_ends_as(unbroken)
        frames = self.frames.read_bytes()
        self.assertEqual(len(self.result(*job, warning="")["thermo"]), 1)
        self.assertEqual(self.frames.read_bytes(), frames)
        self.assert_ends_as(unbroken)

    def test_after_failed_writes_and_once_more_at_the_end(self):
        self.check(self.job(*self.bath, "--pressure=1e4", "--barostat=aniso"))

    def test_the_options_for_reading_do_not_act_twice(self):
        rows = "A 0 0 0 0.001 0 0 F\nB 1.8 1.8 0 0 0 0 T\nA 1.8 0 1.8 0 0.002 0 T\nA 0 1.8 1.8 0 0 0 T\n"
        self.state.write_text(f"4\nwords\n{rows}")
        reading = ["--types=A=Cu,B=Cu", "--lattice=3.6,3.6,3.6", "--velocity-unit=A/fs", "--first-step=3"]
        reading += ["--properties=species:S:1:pos:R:3:vel:R:3:tag:L:1", "--mass=Cu=70"]
        self.check(self.job("--langevin=500:300", *reading, start=self.state))

    def test_a_compressed_state(self):
        self.state = self.folder / "state.xyz.gz"
        self.check(self.job(*self.bath))

    def test_a_data_file_that_turns_the_cell_and_sorts_the_atoms(self):
        rows = "Cu 0 0 0 9\nCu -1.8 1.8 0 2\nCu 0 1.8 1.8 5\nCu -1.8 0 1.8 1\n"
        start = self.write(
            "start.xyz", f'4\nLattice="0 3.6 0 -3.6 0 0 0 0 3.6" Properties=species:S:1:pos:R:3:id:I:1\n{rows}'
        )
        job = self.job(*self.bath, "--final-format=lammps-data", start=start)
        unbroken = self.unbroken(job)
        self.stop_after(job, 15)
        self.assertIsNotNone(self.result(*job, "--resume")["resumed_at"])
        self.assert_ends_as(unbroken)

    def test_a_run_from_the_trajectory_that_it_appends_to(self):
        self.result(*self.job(*self.bath, steps=10))
        self.check(self.job("--langevin=200:700", start=self.frames, copies="1,1,1"))

    def test_a_finished_run_leaves_the_frames_of_the_next_alone(self):
        first, end = self.job(*self.bath, "--resume", steps=10), self.folder / "end.xyz"
        second = [*self.md, self.state, "--langevin=200", "--steps=10", "--trajectory", self.frames, "--every=5"]
        for _ in range(2):
            self.result(*first, warning="")
            self.result(*second, "--final", end, "--resume", warning="")
        self.assertEqual([frame["step"] for frame in read_frames(self.frames)], ["0", "5", "10", "15", "20"])

    def test_more_steps_extend_a_run_without_a_ramp(self):
        unbroken = self.unbroken(self.job("--langevin=300"))
        self.assertIsNone(self.result(*self.job("--langevin=300", "--resume", steps=12))["resumed_at"])
        self.assertEqual(self.result(*self.job("--langevin=300", "--resume"), warning="")["resumed_at"], 12)
        self.assert_ends_as(unbroken)
        self.assert_refused(self.job("--langevin=300", "--resume", steps=39), "has taken 40 steps")

    def test_the_checkpoint_of_another_run_is_refused_and_stays(self):
        self.stop_after(self.job(*self.bath), 15)
        files = self.state.read_bytes(), self.frames.read_bytes()
        other = self.write("other.xyz", self.crystal.read_text().replace("Cu 0 0 0", "Cu 0.01 0 0"))
        for job, message in [
            (self.job(*self.bath, steps=50), "with --steps 40"),
            (self.job(*self.bath, copies="2,2,1"), "with --replicate 2,2,2"),
            (self.job(*self.bath[:3]), "with --seed 5"),
            (self.job(*self.bath, "--pressure=0"), "without --barostat"),
            (self.job(*self.bath, "--zbl=0.5,2"), "without --zbl"),
            (self.job(*self.bath, "--mass=Cu=60"), "options for reading"),
            (self.job(*self.bath, start=other), "from another structure"),
            (["md", *self.alloy, *self.job(*self.bath)[3:]], "with another potential"),
            (["relax", self.crystal, *self.potential, "--final", self.state], "a run of md"),
        ]:
            self.assert_refused([*job, "--resume"], message)
        self.assertEqual((self.state.read_bytes(), self.frames.read_bytes()), files)
        self.state.write_bytes(files[0][:-3])
        self.assert_refused([*self.job(*self.bath), "--resume"], "it is cut short")
        self.assert_refused([*self.md, self.crystal, "--steps=1", "--resume"], "requires --final", 2)
        self.assert_refused([*self.md, self.crystal, "--steps=1", "--resume", "--final=/dev/null"], "regular file")

    def test_the_pressure_of_each_axis_belongs_to_the_run(self):
        job = self.job(*self.bath, "--pressure=1e4,0,fixed")
        self.stop_after(job, 15)
        for other in ("1e4,fixed,0", "1e4,0,0"):
            self.assert_refused(self.job(*self.bath, "--pressure", other, "--resume"), "with --pressure 10000,0,fixed")
        self.assertIsNotNone(self.result(*job, "--barostat=aniso", "--resume")["resumed_at"])

    def test_a_checkpoint_does_not_change_the_bits(self):
        job = self.job(*self.bath, "--columns=forces,stresses", "--thermo=1")
        frames, state = self.unbroken(job)
        self.result(*job, "--checkpoint=0")
        self.assertEqual((read_frames(self.frames), self.state.read_bytes()), (frames, state))


class Relaxations(ResumeTest):
    def test_a_relaxation_goes_on_and_counts_all_its_steps(self):
        start = self.write("start.xyz", self.crystal.read_text().replace("Cu 0 0 0", "Cu 0.2 0.1 0"))
        job = ["relax", start, *self.potential, "--replicate=2,2,1", "--cell=iso", "--pressure=1e5", "--fmax=1e-10"]
        job += ["--final", self.state, "--resume"]
        expected = self.result(*job[:-3])
        self.assertIn("not converged in 3 steps", self.call(*job, "--steps=3").stderr)
        self.assertIn("not converged in 5 steps", self.call(*job, "--steps=5").stderr)
        found = self.result(*job)
        self.assertEqual((found["n"], found["resumed_at"], found["converged"]), (16, 5, True))
        self.assert_close(found["energy"], expected["energy"], 1e-9)
        state = self.state.read_bytes()
        self.assertEqual(self.result(*job)["steps"], found["steps"])
        self.assertEqual(self.state.read_bytes(), state)

    def test_a_long_relaxation_has_checkpoints_and_prints_its_report_on_a_signal(self):
        start = self.write("start.xyz", self.crystal.read_text().replace("Cu 0 0 0", "Cu 0.2 0.1 0"))
        # No relaxation reaches this force, and the system is large enough to look for signals before it stalls.
        job = ["relax", start, *self.potential, "--replicate=13,13,13", "--fmax=1e-300", "--final", self.state]
        process = self.start(*job, "--checkpoint=0", "--json", lines=0)
        self.assertTrue(wait_until(self.state.exists))
        send_to_run(process, signal.SIGUSR2)
        report = json.loads(process.communicate(timeout=120)[0])
        self.assertIn(f"done:{report['steps']}", read_frames(self.state)[0]["potentia_run"])


class FullDisk(ResumeTest):
    def test_the_state_fits_after_the_trajectory_has_filled_the_disk(self):
        """The disk is a small one in memory, which only the run sees."""
        if not can_mount():
            self.skipTest("this machine does not let a process mount a disk of its own")
        job, disk = self.job(*self.bath, copies="4,4,4", steps=100), self.folder / "disk"
        unbroken = self.unbroken(job)
        disk.mkdir()
        names = {self.state: disk / self.state.name, self.frames: disk / self.frames.name}
        launcher = in_own_mounts(f'mount -t tmpfs -o size=400k none {disk} && {{ "$@"; cp {disk}/* {self.folder}; }}')
        command = [*launcher, *self.command(*(names.get(word, word) for word in job), "--json")]
        error = json.loads(subprocess.run(command, capture_output=True, timeout=600, check=True).stdout)["error"]
        self.assertRegex(
            error, rf"frames.xyz: .*No space left on device; stopped at step {read_frames(self.state)[0]['step']};"
        )
        self.result(*job, "--resume", warning="")
        self.assert_ends_as(unbroken)
