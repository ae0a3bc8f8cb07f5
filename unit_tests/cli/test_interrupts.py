"""Ctrl-C, a terminal that closes, and a batch system's signals."""

import json
import os
import select
import signal
import time

from command import MetalTest, read_frames, wait_until


class InterruptTest(MetalTest):
    def setUp(self):
        super().setUp()
        self.state, self.frames = self.folder / "state.xyz", self.folder / "frames.xyz"
        # A row and a frame each step: the output soon fills any buffer, and the run looks for a signal often.
        each_step = ["--thermo=1", "--every=1", "--trajectory", self.frames, "--overwrite"]
        self.endless = [*self.md, self.crystal, "--steps", 10**9, *each_step]

    def start_with_state(self, **options):
        return self.start(*self.endless, "--final", self.state, **options)

    def assert_continues(self, messages, source):
        """The files are whole, and a run from `source` starts at the step that the message names."""
        self.assertEqual(len(self.frames.read_text().splitlines()) % 6, 0)
        self.assertEqual(list(self.folder.glob("*.part")), [])
        step = self.result(*self.md, source, "--steps", 1)["thermo"][0]["step"]
        self.assertRegex(messages, rf"interrupted at step {step}\b")


class Interrupts(InterruptTest):
    def assert_stops(self, process, source):
        """Reads none of the standard output."""
        self.assertEqual(process.wait(timeout=60), 1)
        self.assert_continues(process.stderr.read(), source)

    def wait_until_stuck(self):
        def is_stuck():
            size = self.frames.stat().st_size
            time.sleep(0.3)
            return size == self.frames.stat().st_size

        self.assertTrue(wait_until(is_stuck))

    def test_each_signal_leaves_a_state(self):
        for name in ("INT", "TERM", "HUP", "USR1", "USR2", "XCPU"):
            process = self.start_with_state(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
            process.send_signal(getattr(signal, "SIG" + name))
            self.assert_stops(process, self.state)

    def test_under_nohup_a_run_outlasts_its_terminal(self):
        process = self.start_with_state(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        process.send_signal(signal.SIGHUP)
        self.wait_until_stuck()
        self.assertIsNone(process.poll())

    def test_json_has_the_rows_up_to_the_state(self):
        process = self.start(*self.endless, "--final", self.state, "--json", lines=0)
        self.assertTrue(wait_until(self.frames.exists))
        process.terminate()
        printed = json.loads(process.communicate(timeout=60)[0])
        self.assertEqual(
            [row["step"] for row in printed["thermo"]], [*range(int(read_frames(self.state)[0]["step"]) + 1)]
        )
        self.assertIn("interrupted at step", printed["error"])

    def test_a_trajectory_whose_reader_has_stopped_reading(self):
        os.mkfifo(self.frames)
        reader = os.open(self.frames, os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        process = self.start(*self.endless, "--replicate=12,12,12", "--final", self.state, lines=0)
        self.assertTrue(select.select([reader], [], [], 60)[0])  # the first frame is more than a pipe holds
        process.terminate()
        self.assertEqual((process.wait(timeout=60), len(read_frames(self.state))), (1, 1))

    def test_without_a_final_state_the_last_frame_continues(self):
        process = self.start(*self.endless)
        process.send_signal(signal.SIGINT)
        self.assert_stops(process, self.frames)

    def test_a_reader_that_has_stopped_reading(self):
        process = self.start_with_state()
        self.wait_until_stuck()
        process.send_signal(signal.SIGINT)
        self.assert_stops(process, self.state)

    def test_a_reader_that_ends_too_as_tee_does(self):
        process = self.start_with_state()
        process.send_signal(signal.SIGINT)
        process.stdout.close()
        self.assert_stops(process, self.state)

    def start_with_state_in_a_pipe(self):
        """A run that cannot end until its state is read."""
        os.mkfifo(self.state)
        self.addCleanup(os.close, os.open(self.state, os.O_RDONLY | os.O_NONBLOCK))
        return self.start(*self.md, self.crystal, "--replicate=12,12,12", "--steps", 10**9, "--final", self.state)

    def test_a_signal_that_is_repeated_at_once_as_by_timeout(self):
        process = self.start_with_state_in_a_pipe()
        with self.state.open() as state:
            process.terminate()
            time.sleep(0.05)  # or the kernel would merge the two
            process.terminate()
            self.assertEqual(len(state.readlines()), 2 + 4 * 12**3)
        self.assertEqual(process.wait(timeout=60), 1)

    def test_a_later_signal_kills_a_run_that_cannot_stop(self):
        process = self.start_with_state_in_a_pipe()
        self.assertTrue(wait_until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None))
        self.assertEqual(process.returncode, -signal.SIGINT)

    def test_warnings_that_repeat_do_not_cut_the_state_short(self):
        process = self.start_with_state_in_a_pipe()
        with self.state.open() as state:
            for number in (signal.SIGXCPU, signal.SIGXCPU, signal.SIGTERM):
                process.send_signal(number)
                time.sleep(0.6)
            self.assertEqual(len(state.readlines()), 2 + 4 * 12**3)
        self.assertEqual(process.wait(timeout=60), 1)

    def test_a_signal_never_cuts_the_output_of_a_run_that_succeeds(self):
        process = self.start(*self.md, self.crystal, "--steps=2000", "--thermo=1", "--json", lines=0)
        process.stdout.read(1)  # the rest is more than a pipe holds
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(timeout=60), -signal.SIGINT)

    def test_a_killed_run_leaves_the_older_state_and_no_draft(self):
        self.state.write_text("older")
        process = self.start_with_state()
        process.kill()
        process.wait()
        self.assertEqual((self.state.read_text(), list(self.folder.glob("*.part"))), ("older", []))
