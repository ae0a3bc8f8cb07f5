"""All that a structure file holds comes back from md and relax."""

import gzip

from command import MetalTest, read_frames
from test_structures import data, xyz

KEYS = 'Lattice="3.6 0 0 0 3.6 0 0 0 3.6" config=bulk note="Bob\'s = best" '
COLUMNS = ":type:I:1:group:I:1:label:S:1:fixx:R:1:fixy:R:1:fixz:R:1"
ROWS = ["Ni 0.1 0 0 3 7 a#1 1 1 1", "Cu 1.8 1.7 0 1 0 b 0 0 1", "Cu 1.8 0 1.9 2 5 c 0 0 0", "Cu 0 1.8 1.8 1 0 d 0 0 0"]


class WholeStructures(MetalTest):
    def setUp(self):
        super().setUp()
        self.state = self.folder / "state"
        self.runs = [
            ["md", *self.alloy, "--dt=0.002", "--steps=20", "--langevin=900"],
            ["relax", *self.alloy, "--fmax=0.01"],
        ]

    def assert_whole(self, frame, copies):
        self.assertEqual((frame["config"], frame["note"]), ("bulk", "Bob's = best"))
        self.assertEqual(frame["type"], [3, 1, 2, 1] * copies)
        self.assertEqual(frame["group"], [7, 0, 5, 0] * copies)
        self.assertEqual(frame["label"], ["a#1", "b", "c", "d"] * copies)
        self.assertEqual(frame["fixz"], [1, 1, 0, 0] * copies)
        self.assertEqual(["".join(mask) for mask in frame["move_mask"]], ["FFF", "TTF", "TTT", "TTT"] * copies)
        self.assertEqual((frame["pos"][0], frame["pos"][1][2]), ([0.1, 0, 0], 0))
        self.assertNotEqual(frame["pos"][1][1], 1.7)

    def test_in_place_and_in_copies(self):
        for run in self.runs:
            self.state.write_text(xyz(COLUMNS, *ROWS, keys=KEYS + "energy=-1 "))
            self.result(*run, self.state, "--replicate=2,2,1", "--final", self.state, warning="")
            self.result(*run, self.state, "--final", self.state, warning="")
            (frame,) = read_frames(self.state)
            self.assert_whole(frame, 4)
            self.assertNotIn("energy", frame)

    def test_in_a_trajectory_and_through_a_data_file(self):
        long_note = "x" * 190 + "\u00c5" * 30
        start = self.write("start", xyz(COLUMNS, *ROWS, keys=f"{KEYS}long={long_note} "))
        frames, options = self.folder / "frames", ["--final", self.state, "--final-format=lammps-data"]
        self.result(
            *self.runs[0], start, "--replicate=2,1,1", "--trajectory", frames, "--every=20", *options, warning="fixed"
        )
        self.assert_whole(read_frames(frames)[-1], 2)
        self.assertLess(max(map(len, self.state.read_bytes().splitlines())), 250)
        self.result(*self.runs[0], self.state, "--final", self.state, warning="")
        (frame,) = read_frames(self.state)
        self.assert_whole(frame, 2)
        self.assertEqual(frame["long"], long_note)

    def test_types_fixes_the_numbers_in_a_data_file(self):
        nickel = self.write("nickel", xyz("", "Ni 0 0 0", "Ni 2.5 0 0"))
        self.result(*self.runs[0], nickel, "--types=Cu,Ni", "--final", self.state, warning="")
        self.result(*self.runs[0], self.state, "--final", self.state, "--final-format=lammps-data", warning="")
        text = self.state.read_text()
        self.assertIn("1 63.5 # Cu\n2 58.7 # Ni\n", text)
        self.assertEqual([line.split()[1] for line in text.split("atomic")[1].splitlines()[2:4]], ["2", "2"])

    def test_a_data_file_keeps_its_molecules_charges_and_masses(self):
        full = data(["2 8 1 -0.5 1.8 1.8 0", "1 9 1 0.25 0 0 0"], mass=65).replace("Atoms", "Atoms # full")
        self.state.write_text(full)
        options = [*self.runs[1], self.state, "--final", self.state, "--final-format=lammps-data"]
        self.result(*options, warning="")
        text = self.state.read_text()
        self.assertIn("1 65 # Cu", text)
        rows = [line.split()[:4] for line in text.split("Atoms # full")[1].splitlines()[2:4]]
        self.assertEqual(rows, [["1", "9", "1", "0.25"], ["2", "8", "1", "-0.5"]])
        self.state.write_text(full + "Bonds\n\n1 1 1 2\n")
        self.assertIn("lose the sections", self.call(*options).stderr)
        self.assertIn("Bonds", self.state.read_text())

    def test_relax_leaves_velocities_without_a_unit_as_they_are(self):
        self.state.write_text(xyz(":velo:R:3", "Cu 0 0 0 0.002 0 0", "Cu 2.5 0 0 0 0 -0.001"))
        self.result(*self.runs[1], self.state, "--final", self.state, warning="")
        self.assertEqual(read_frames(self.state)[0]["vel"], [[0.002, 0, 0], [0, 0, -0.001]])
        self.assert_refused([*self.runs[0], self.state], "--velocity-unit")

    def test_a_data_file_needs_the_unit_of_the_velocities(self):
        start = self.write("start", xyz(":velo:R:3", "Cu 0 0 0 0.002 0 0", "Cu 2.5 0 0 0 0 -0.001"))
        relax = [*self.runs[1], start, "--final", self.state, "--final-format=lammps-data"]
        self.assert_refused(relax, "--velocity-unit")
        self.result(*relax, "--velocity-unit=A/fs", warning="")
        self.result(*self.runs[1], self.state, "--final", self.state, warning="")
        self.assertEqual(read_frames(self.state)[0]["velo"], [[2, 0, 0], [0, 0, -1]])

    def test_a_compressed_file_stays_compressed(self):
        packed = self.folder / "model.xyz.gz"
        packed.write_bytes(gzip.compress(xyz(COLUMNS, *ROWS, keys=KEYS).encode()))
        self.alloy[1].write_bytes(gzip.compress(self.alloy[1].read_bytes()))
        for _ in range(2):
            self.result(*self.runs[0], packed, "--final", packed, warning="")
        self.state.write_bytes(gzip.decompress(packed.read_bytes()))
        self.assert_whole(read_frames(self.state)[0], 1)
