"""No run loses a file: trajectories grow, inputs stay, and permissions, devices and pipes are respected."""

import os
import stat
import subprocess
import threading

from command import MetalTest, read_frames


class OutputTest(MetalTest):
    def setUp(self):
        super().setUp()
        self.frames, self.state = self.folder / "frames.xyz", self.folder / "state.xyz"

    def run_from(self, start, steps, *options, **checks):
        bath = ["--langevin=500", "--trajectory", self.frames, "--every=5"]
        return self.result(*self.md, start, "--steps", steps, *bath, *options, **checks)

    def steps(self):
        return [int(frame["step"]) for frame in read_frames(self.frames)]

    def aside(self, number, path=None):
        return self.folder / f"{(path or self.frames).name}.{number}"


class Appending(OutputTest):
    def test_a_broken_run_leaves_the_trajectory_of_an_unbroken_one(self):
        self.run_from(self.crystal, 30)
        unbroken = read_frames(self.frames)
        self.run_from(self.crystal, 10, "--final", self.state, "--overwrite", warning="")
        earlier = self.frames.read_text()
        self.run_from(self.state, 7, "--final", self.state, warning="")
        self.run_from(self.state, 3, warning="")
        self.run_from(self.frames, 10, warning="only frame 4 ")
        self.assertTrue(self.frames.read_text().startswith(earlier))
        self.assertEqual(self.steps(), [0, 5, 10, 15, 20, 25, 30])
        self.assert_close([f["pos"] for f in read_frames(self.frames)], [f["pos"] for f in unbroken], 1e-12)

    def test_frames_past_an_older_state_are_set_aside_and_not_doubled(self):
        self.run_from(self.crystal, 10, "--final", self.state)
        self.run_from(self.state, 10)
        whole = self.frames.read_text()
        self.run_from(self.state, 0, warning=f"the 2 frames after that are moved to {self.frames}.1")
        self.assertEqual(self.frames.read_text() + self.aside(1).read_text(), whole)
        self.run_from(self.state, 10, warning="")
        self.run_from(self.state, 5, "--overwrite", warning="the 2 frames after that are replaced")
        self.assertEqual((self.steps(), self.aside(2).exists()), ([0, 5, 10, 15], False))


class SettingAside(OutputTest):
    def test_a_repeated_command_takes_the_first_free_numbers(self):
        self.aside(2).write_text("taken")
        self.run_from(self.crystal, 10, "--final", self.state, warning="")
        for number, state_number in ((1, 1), (3, 2)):
            self.frames.chmod(0o600)
            older = self.frames.read_text(), self.state.read_text()
            warnings = self.run_from(self.crystal, 5, "--final", self.state)["warnings"]
            aside = self.aside(number), self.aside(state_number, self.state)
            self.assertEqual([warning.split()[-1] for warning in warnings], [*map(str, aside)])
            self.assertEqual(tuple(path.read_text() for path in aside), older)
            self.assertEqual((self.steps(), stat.S_IMODE(self.frames.stat().st_mode)), ([0, 5], 0o600))
        self.run_from(self.crystal, 0, "--final", self.state, "--overwrite", warning="")
        self.assertEqual((self.aside(2).read_text(), len([*self.folder.glob("*.[0-9]")])), ("taken", 5))

    def test_only_frames_and_later_states_make_way_for_a_state(self):
        for form in ("extxyz", "lammps-data"):
            self.result(*self.md, self.crystal, "--steps=5", "--final", self.state, "--final-format", form, warning="")
            self.result(*self.md, self.state, "--steps=5", "--final", self.state, "--final-format", form, warning="")
            self.result("relax", self.crystal, *self.potential, "--final", self.state, warning="a later step")
            self.result("relax", self.crystal, *self.potential, "--final", self.state, warning="")
        self.state.write_text(2 * self.dimer.read_text())
        self.result(*self.md, self.crystal, "--steps=5", "--final", self.state, warning="it holds frames")
        self.assertEqual(self.aside(3, self.state).read_text(), 2 * self.dimer.read_text())

    def test_a_run_appends_only_to_the_frames_that_lead_up_to_it(self):
        nickel = self.write("nickel.xyz", self.crystal.read_text().replace("Cu", "Ni"))
        self.md = ["md", *self.alloy, "--dt=0.002"]
        for number, (start, seed) in enumerate(((nickel, 1), (self.crystal, 2)), 1):
            self.run_from(self.crystal, 10, "--overwrite")
            older = self.frames.read_text()
            self.result(*self.md, start, "--steps=10", "--langevin=500", "--seed", seed, "--final", self.state)
            self.run_from(self.state, 5, warning="do not lead up to this run's start")
            self.assertEqual((self.aside(number).read_text(), self.steps()), (older, [10, 15]))

    def test_atoms_may_be_swapped_or_relaxed_between_two_runs(self):
        self.md = ["md", *self.alloy, "--dt=0.002"]
        self.run_from(
            self.write("alloy.xyz", self.crystal.read_text().replace("Cu", "Ni", 1)), 5, "--final", self.state
        )
        self.state.write_text(self.state.read_text().replace("\nNi ", "\nCu ").replace("\nCu ", "\nNi ", 2))
        self.result("relax", self.state, *self.alloy, "--fmax=0.1", "--final", self.state)
        self.run_from(self.state, 5, warning="")
        self.assertEqual(self.steps(), [0, 5, 10])

    def test_a_link_stays_and_its_file_makes_way(self):
        target = self.write("target.xyz", "older")
        self.frames.symlink_to(target.name)
        self.run_from(self.crystal, 5, warning="target.xyz.1")
        self.assertEqual(
            (self.frames.is_symlink(), self.steps(), self.aside(1, target).read_text()), (True, [0, 5], "older")
        )


class Ensembles(OutputTest):
    def test_a_run_says_when_it_drops_the_thermostat_or_the_barostat(self):
        self.run_from(self.crystal, 5, "--pressure=10", "--final", self.state)
        for source in (self.state, self.frames):
            self.result(
                *self.md,
                source,
                "--frame=-1",
                "--steps=1",
                warning="--langevin 500 --pressure 10; without --langevin, the run is now NVE",
            )
        self.result(*self.md, self.state, "--steps=1", "--langevin=300", warning="the run is now NVT")
        self.result(*self.md, self.state, "--steps=1", "--final", self.state, warning="NVE")
        self.result(*self.md, self.state, "--steps=1", warning="")


class Trajectories(OutputTest):
    def test_a_torn_last_frame_is_skipped_and_replaced(self):
        for missing in (3, 40, 400):
            self.run_from(self.crystal, 10)
            os.truncate(self.frames, self.frames.stat().st_size - missing)
            self.result("eam", self.frames, *self.potential, "--frame=-1", warning="the last frame is cut short")
            self.assertEqual(self.run_from(self.frames, 10)["thermo"][0]["step"], 5)
            self.assertEqual(self.steps(), [0, 5, 10, 15])

    def test_a_new_or_empty_file_starts_with_the_first_step(self):
        self.result(*self.md, self.crystal, "--steps=7", "--final", self.state)
        for _ in range(2):
            self.run_from(self.state, 3, warning="")
            self.assertEqual(self.steps(), [7, 10])
            self.frames.write_text("")

    def test_a_continued_run_leaves_another_file_alone(self):
        self.result(*self.md, self.crystal, "--steps=5", "--final", self.state)
        for text in ("my notes\n", self.dimer.read_text()):
            self.frames.write_text(text)
            self.assert_refused([*self.md, self.state, "--steps=1", "--trajectory", self.frames], "of 4 atoms")
            self.assertEqual(self.frames.read_text(), text)


class Inputs(OutputTest):
    def test_no_output_replaces_an_input_by_any_name(self):
        self.run_from(self.crystal, 10)
        table = self.write("table", "1 0 0 0 0 0 0\n")
        md = [*self.md, "--steps=1"]
        for victim, arguments in [
            (self.potential[1], [*md, self.crystal, "--final"]),
            (self.potential[1], [*md, self.crystal, "--trajectory"]),
            (self.crystal, [*md, self.crystal, "--trajectory"]),
            (self.frames, [*md, self.frames, "--final"]),
            (self.frames, [*md, self.frames, "--frame=1", "--trajectory"]),
            (self.frames, [*md, self.crystal, "--trajectory", self.frames, "--final"]),
            (table, ["gravity", table, "--output"]),
        ]:
            before, soft, hard = victim.read_text(), self.folder / "soft", self.folder / "hard"
            soft.symlink_to(victim.name)
            os.link(victim, hard)
            for name in (victim.name, soft, hard):
                self.assert_refused([*arguments, name], "would overwrite", cwd=self.folder)
            self.assertEqual(victim.read_text(), before)
            soft.unlink()
            hard.unlink()
        self.assert_refused([*md, self.crystal, "--trajectory=new", "--final=./new"], "overwrite", cwd=self.folder)

    def pipe_with(self, source):
        path = self.folder / f"{source.name}.pipe"
        os.mkfifo(path)
        threading.Thread(target=path.write_text, args=(source.read_text(),), daemon=True).start()
        return path

    def test_inputs_may_be_pipes(self):
        expected = self.result("eam", self.crystal, *self.alloy)
        piped = ["eam", self.pipe_with(self.crystal), "--potential", self.pipe_with(self.alloy[1])]
        self.assertEqual(self.result(*piped, timeout=60), expected)
        found = self.result("gravity", "/dev/stdin", input="0 2 0\n1 0 0 0 0 0 0\n1 4 0 0 0 0 0\n")
        self.assertEqual(found["potential_energy"], -0.25)


class Destinations(OutputTest):
    def setUp(self):
        super().setUp()
        self.final = [*self.md, self.crystal, "--steps=0", "--final"]

    def test_permissions_are_kept_and_a_read_only_file_is_refused(self):
        self.state.write_text("older")
        self.state.chmod(0o444)
        self.assert_refused([*self.final, self.state], "Permission denied")
        self.assertEqual(self.state.read_text(), "older")
        self.state.chmod(0o640)
        self.result(*self.final, self.state)
        self.assertEqual((stat.S_IMODE(self.state.stat().st_mode), len(read_frames(self.state))), (0o640, 1))

    def test_a_link_stays_a_link(self):
        link = self.folder / "link"
        link.symlink_to(self.state.name)
        for _ in range(2):
            self.result(*self.final, link)
            self.assertEqual((link.is_symlink(), len(read_frames(self.state))), (True, 1))

    def test_open_streams_are_written_through(self):
        self.result(*self.final, "/dev/null", "--trajectory=/dev/null")
        self.result(*self.final, self.state)
        log = self.folder / "log"
        for name in ("/dev/stdout", "/dev/fd/{}", str(log)):
            log.write_text("earlier\n")
            with log.open("a") as stream:
                options = {"stdout": stream, "pass_fds": [stream.fileno()]}
                self.assertEqual(self.call(*self.final, name.format(stream.fileno()), **options).returncode, 0)
            self.assertRegex(log.read_text(), r"(?s)^earlier\n4 atoms.*list builds\n$")
            self.assertIn(self.state.read_text(), log.read_text())
        self.assertIn(self.state.read_text(), self.call(*self.final, "/dev/stdout", stdout=subprocess.PIPE).stdout)
