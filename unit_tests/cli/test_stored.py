"""States that each release has written open whole, and continue as they did in that release."""

from pathlib import Path

from command import MetalTest, read_frames

STORED = Path(__file__).parent / "stored"
BATH = ["--langevin=800", "--seed=3", "--dt=0.002"]
# After 25 more steps, from the release that wrote the file: the potential energy, and the last atom's velocity.
# Neither the files nor these values may ever change.
ENDS = {
    "format_1.extxyz": (0.047409476039687315, [0.27339560717551187, 5.729977653670695, -1.118909022459631]),
    "format_2.extxyz": (-0.7658375896009599, [-0.8403362154788089, -4.808681696315034, -1.4560388152940598]),
    "format_2.data": (-0.6909558212972731, [-3.627332500176282, -3.9008723015751943, -0.13012796850538408]),
    "format_3.extxyz": (-0.7917732288866406, [4.6759533910880595, 1.8088926615984617, 3.269574109794107]),
}


class StoredStates(MetalTest):
    def setUp(self):
        super().setUp()
        self.state = self.folder / "state.xyz"

    def run_on(self, name, start, steps, *options):
        barostat = [] if name == "format_1.extxyz" else ["--pressure=1000"]
        arguments = [*self.alloy, *BATH, *barostat, "--steps", steps, "--final", self.state, "--overwrite", *options]
        return self.result("md", start, *arguments, warning="")["thermo"][-1]

    def test_each_continues_with_its_noise_also_through_a_new_state(self):
        for name, (energy, velocity) in ENDS.items():
            for first_part in (25, 11):
                with self.subTest(name, first_part=first_part):
                    self.run_on(name, STORED / name, first_part)
                    self.assert_close(self.run_on(name, self.state, 25 - first_part)["pe"], energy, 1e-12)
                    self.assert_close(read_frames(self.state)[0]["velo"][-1], velocity, 1e-12)

    def test_format_1_ends_with_the_kinetic_energy_of_its_release(self):
        """That release took it from the whole step's velocities, as a run without a thermostat does."""
        self.run_on("format_1.extxyz", STORED / "format_1.extxyz", 25)
        row = self.result("md", self.state, *self.alloy, "--dt=0.002", "--steps=0", warning="NVE")["thermo"][0]
        self.assert_close(row["ke"], 0.1354538074743944, 1e-12)

    def test_each_opens_whole(self):
        for name in ("format_1.extxyz", "format_2.extxyz", "format_3.extxyz"):
            self.run_on(name, STORED / name, 0)
            (stored,), (written,) = read_frames(STORED / name), read_frames(self.state)
            self.assertEqual(written["potentia_format"], "3")
            for key in stored.keys() - {"Properties", "potentia_run", "pos"}:
                self.assertEqual(written[key], stored[key], f"{key} of {name}")
            self.assert_close(written["pos"], stored["pos"], 1e-15)

    def test_an_older_trajectory_gets_new_frames_after_its_own(self):
        for name in ("format_1.extxyz", "format_2.extxyz"):
            frames = self.write("frames.xyz", (STORED / name).read_text())
            self.run_on(name, STORED / name, 20, "--trajectory", frames, "--every=10")
            self.assertTrue(frames.read_text().startswith((STORED / name).read_text()))
            self.assertEqual(len(read_frames(frames)), 3)

    def test_a_later_format_and_a_damaged_key_are_refused(self):
        text = (STORED / "format_3.extxyz").read_text()
        for old, new, message in (("format=3", "format=4", "formats up to 3"), ("ted:3b", "ted:x", "is damaged")):
            start = self.write("start.xyz", text.replace(old, new))
            self.assert_refused(["md", start, *self.alloy, *BATH, "--steps=1"], message)
