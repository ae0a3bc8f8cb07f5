"""relax, and md's barostat, ramps and outputs."""

import json
import math
import signal

from command import MetalTest, flat, read_frames

BOLTZMANN = 8.617343e-5


class DriverTest(MetalTest):
    def setUp(self):
        super().setUp()
        self.state, self.frames = self.folder / "state.xyz", self.folder / "frames.xyz"
        atoms = "Cu 0.1 0 0 F\nNi 1.9 1.8 0.1 T\nCu 1.8 -0.1 1.8 T\nCu 0 1.8 1.7 T\n"
        keys = 'Lattice="3.6 0 0 0.1 3.7 0 0 0 3.5" Properties=species:S:1:pos:R:3:move_mask:L:1'
        self.rattled = self.write("rattled.xyz", f"4\n{keys}\n{atoms}")


class Relax(DriverTest):
    def test_a_dimer_finds_its_bond(self):
        found = self.result("relax", self.dimer, *self.potential, "--fmax=1e-9", "--final", self.state, warning="")
        # E = (3 - r)^3 / r below 3, and flat beyond.
        (a, _, _), (b, _, _) = read_frames(self.state)[0]["pos"]
        self.assertGreater(b - a, 2.999)
        self.assertEqual((found["converged"], found["stress"]), (True, None))
        self.assertAlmostEqual(found["energy"], 0, 10)
        self.assertIn("converged        yes", self.call("relax", self.dimer, *self.potential).stdout)

    def test_the_cell_meets_the_pressure_and_the_state_is_the_one_reported(self):
        options = ["--cell=full", "--pressure=2e5", "--fmax=1e-8", "--replicate=2,2,2", "--final", self.state]
        found = self.result("relax", self.rattled, *self.alloy, *options, warning="")
        self.assert_close(found["stress"], [-2e5] * 3 + [0] * 3, 1e-7)
        self.assertLessEqual(found["fmax"], 1e-8)
        frame = read_frames(self.state)[0]
        self.assertEqual([*map(float, frame["Lattice"].split())], flat(found["cell"]))
        self.assertEqual(frame["move_mask"], ["F", "T", "T", "T"] * 8)
        self.assert_close(self.result("eam", self.state, *self.alloy)["energy"], found["energy"], 1e-12)

    def test_each_axis_meets_its_own_pressure_or_is_held(self):
        for text in ("2e5,fixed,1.9e5", "200000, Fixed, +190000"):
            found = self.result("relax", self.rattled, *self.alloy, "--fmax=1e-8", "--pressure", text, warning="")
            self.assert_close([found["stress"][0], found["stress"][2]], [-2e5, -1.9e5], 1e-7)
            self.assertEqual(found["cell"][1][1:], [3.7, 0])  # its tilt follows a

    def test_pressures_that_are_in_doubt_are_refused(self):
        relax = ["relax", self.crystal, *self.potential]
        for text in ("1,5", "10,000", "0,0,0,0", "0,"):
            self.assert_refused([*relax, "--cell=iso", "--pressure", text], "write numbers as 1.5", status=2)
        for text in ("fixed", "0,,0", "0,0,free", "0,nan,0", "1;2;3"):
            self.assert_refused([*relax, "--cell=iso", "--pressure", text], "is not a finite number", status=2)
        for words in (["--pressure", 0, 0, "fixed"], ["--pressure=0", -1, 0], ["--pressure", "0,", "0,", "fixed"]):
            self.assert_refused([*relax, *words], "with commas and no blanks", status=2)
        self.assert_refused([*relax, "--pressure=1,000,000"], "between its thousands", status=2)
        self.assert_refused([*relax, "--cell=fixed", "--pressure=0,0,fixed"], "requires --cell", status=2)
        self.assert_refused([*relax, "--pressure=fixed,fixed,fixed"], "all of its axes are held")
        self.assert_refused([*relax, "--cell=iso", "--pressure=0,1,fixed"], "cannot have different pressures")
        self.assert_refused([*relax, "--pbc=1,1,0", "--pressure=0,0,5"], "axis c is not periodic")

    def test_it_fails_without_convergence_and_says_how_far_it_came(self):
        done = self.call("relax", self.rattled, *self.alloy, "--steps=2", "--final", self.state, "--json")
        found = json.loads(done.stdout)
        self.assertEqual((done.returncode, found["converged"], found["steps"]), (1, False, 2))
        self.assertRegex(done.stderr, "has not converged in 2 steps: the largest force is .* continue from")
        self.assertTrue(self.result("relax", self.state, *self.alloy)["converged"])

    def test_refusals(self):
        relax = ["relax", self.dimer, *self.potential]
        self.assert_refused([*relax, "--pressure=1"], "requires --cell", status=2)
        self.assert_refused([*relax, "--fmax=0"], "above zero", status=2)
        self.assert_refused([*relax, "--cell=iso"], "none of its axes is periodic")
        self.assert_refused([*relax, "--final", self.potential[1]], "potential")
        self.assert_refused([*relax, "--final", self.state, "--columns=stresses"], "need a cell with a volume")


class Ensembles(DriverTest):
    def setUp(self):
        super().setUp()
        self.block = [*self.md, self.crystal, "--replicate=3,2,2"]

    def test_a_continued_run_at_constant_pressure_equals_an_unbroken_one(self):
        bath = ["--langevin=600", "--pressure=2e5", "--barostat=aniso", "--barostat-damping=0.05", "--zero-momentum"]
        whole = self.result(*self.block, *bath, "--temperature=900", "--steps=40", warning="")
        self.assertNotEqual(whole["cell"][1][1], whole["cell"][2][2])
        for options in (
            ["--final-format=extxyz"],
            ["--wrap", "--columns=forces,virials"],
            ["--final-format=lammps-data"],
        ):
            self.result(*self.block, *bath, "--temperature=900", "--steps=17", "--final", self.state, *options)
            rest = self.result(*self.md, self.state, *bath, "--steps=23", warning="")
            for key, expected in whole["thermo"][-1].items():
                self.assert_close(rest["thermo"][-1][key], expected, 1e-9)

    def test_the_barostat_takes_a_pressure_for_each_axis(self):
        options = ["--langevin=1", "--pressure=2e5,fixed,1.9e5", "--barostat-damping=0.02", "--steps=500"]
        found = self.result(*self.block, *options, warning="")
        self.assert_close(found["thermo"][-1]["stress"][0:3:2], [-2e5, -1.9e5], 0.01)
        self.assertEqual(found["cell"][1], [0, 7.2, 0])

    def test_rows_have_the_time_the_volume_and_the_stress(self):
        self.result(*self.block, "--temperature=900", "--steps=10", "--final", self.state)
        arguments = ["md", *self.potential, self.state, "--dt=0.001", "--steps=5"]
        row = self.result(*arguments)["thermo"][-1]
        self.assert_close([row["time"], row["volume"]], [0.025, 12 * 3.6**3], 1e-14)
        self.assert_close(sum(row["stress"][:3]), -3 * row["press"], 1e-14)
        self.assert_close([*map(float, self.call(*arguments).stdout.splitlines()[-2].split())], [*row.values()], 1e-6)

    def test_the_degrees_of_freedom_follow_the_momentum(self):
        for options, count in (([], 141), (["--langevin=900"], 144), (["--langevin=900", "--zero-momentum"], 141)):
            first, last = self.result(*self.block, "--temperature=900", "--steps=5", *options)["thermo"]
            self.assert_close([first["temp"], 2 * last["ke"] / BOLTZMANN / last["temp"]], [900, count], 1e-12)
        self.result("md", *self.alloy, self.rattled, "--dt=0.001", "--steps=1", "--zero-momentum", warning="no effect")

    def test_a_ramp_runs_from_the_first_step_to_the_last(self):
        options = ["--replicate=5,5,5", "--langevin=3000:300", "--damping=0.002", "--steps=60", "--thermo=20"]
        for row, expected in zip(
            self.result(*self.md, self.crystal, *options)["thermo"][1:], (2100, 1200, 300), strict=True
        ):
            self.assertAlmostEqual(row["temp"] / expected, 1.03, delta=0.17)  # it lags by a step or so

    def test_frames_carry_results_and_can_be_wrapped(self):
        options = ["--temperature=3000", "--steps=20", "--every=20", "--trajectory", self.frames]
        self.result(*self.block, *options)
        plain = read_frames(self.frames)[-1]
        self.result(*self.block, *options, "--wrap", "--columns=stresses,virials,energies,forces")
        frame, found = read_frames(self.frames)[-1], self.result("eam", self.frames, *self.potential)
        lengths = [10.8, 7.2, 7.2]
        self.assertLess(min(flat(plain["pos"])), 0)
        self.assert_close(frame["pos"], [[x % a for x, a in zip(p, lengths, strict=True)] for p in plain["pos"]], 1e-12)
        for key in ("forces", "energies", "virials"):
            self.assert_close(frame[key], found[key], 1e-10)
        stresses = [[-w[k] / math.prod(lengths) for k in (0, 1, 2, 5, 4, 3)] for w in found["virials"]]
        self.assert_close(frame["stresses"], stresses, 1e-10)
        self.assert_close(float(frame["energy"]), found["energy"], 1e-12)

    def test_refusals(self):
        md = [*self.block, "--steps=1"]
        for options in (["--pressure=0"], ["--barostat=iso"]):
            self.assert_refused([*md, *options], "requires --langevin", status=2)
        self.assert_refused([*md, "--langevin=300", "--barostat-damping=1"], "requires --pressure", status=2)
        for text in ("300:", ":300", "1:2:3", "300:-1", "nan"):
            self.assert_refused([*md, f"--langevin={text}"], "3000:300", status=2)
        self.assert_refused([*self.md, self.dimer, "--steps=1", "--langevin=1", "--pressure=0"], "none of its axes")
        self.result(*md, "--columns=forces", warning="no effect")


class DataFiles(DriverTest):
    def test_any_cell_comes_back_as_the_same_system(self):
        atoms = "Ni 0.1 0 9 1 2 3\nCu 1.9 -5.4 8.1 0 0 1\nCu 1.8 -0.1 7.2 -2 0 0\n"
        for keys, warning in (
            ('Lattice="3.6 0 0 9.1 3.7 0 0 -4 3.5" Origin="1 2 3"', ""),
            ('Lattice="3.6 0 0 0 3.7 0 0 0 -3.5"', ""),
            ('Lattice="0 3.6 1 3.7 0 0 1 0 3.5"', "rotated"),
            ('Lattice="3.6 0 0 0 3.7 0 5 0 3.5" pbc="T T F"', ""),
            ('Lattice="0 0 0 0 0 0 1 0 3.5" pbc="F F T"', "rotated"),
            ("", ""),
        ):
            with self.subTest(keys):
                start = self.write("start.xyz", f"3\n{keys} Properties=species:S:1:pos:R:3:velo:R:3 step=7\n{atoms}")
                md = ["md", *self.alloy, "--dt=0.001", "--velocity-unit=A/ps"]
                self.result(
                    *md,
                    start,
                    "--steps=0",
                    "--mass=Ni=30",
                    "--final",
                    self.state,
                    "--final-format=lammps-data",
                    warning=warning,
                )
                expected = self.result(*md, start, "--steps=9", "--mass=Ni=30", warning="")["thermo"][-1]
                found = self.result(*md, self.state, "--steps=9", warning="")["thermo"][-1]
                for key in ("step", "time", "pe", "ke"):
                    self.assert_close(found[key], expected[key], 1e-11)

    def test_what_only_comments_hold_is_warned_of(self):
        options = ["--final", self.state, "--final-format=lammps-data"]
        self.result("relax", self.rattled, *self.alloy, *options, warning="which atoms are fixed")
        isotopes = self.write(
            "isotopes.xyz", "2\nProperties=species:S:1:pos:R:3:masses:R:1\nCu 0 0 0 63\nCu 2 0 0 65\n"
        )
        self.result("relax", isotopes, *self.potential, *options, warning="one mass for each type")
        self.result(*self.md, self.state, "--steps=0", "--final", self.state, warning="")
        self.assertEqual(read_frames(self.state)[0]["masses"], [63, 65])


class Interrupts(DriverTest):
    def test_an_interrupted_ramp_says_how_it_goes_on(self):
        process = self.start(
            *self.md, self.crystal, "--steps=1000000000", "--langevin=0:1000", "--thermo=1", "--final", self.state
        )
        process.send_signal(signal.SIGINT)
        message = process.communicate(timeout=60)[1]
        step = int(read_frames(self.state)[0]["step"])
        words = message.split()
        self.assertEqual(int(words[words.index("--steps") + 1]), 10**9 - step)
        self.assert_close([*map(float, words[words.index("--langevin") + 1].split(":"))], [step * 1e-6, 1000], 1e-15)
