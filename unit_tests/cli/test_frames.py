"""--frame all, and the notice that a command takes only the last frame of many."""

import gzip
import json
import os
import resource
import signal
import subprocess

from command import MetalTest, limited, on, read_frames

SITES = [(0, 0, 0), (0.5, 0.5, 0), (0.5, 0, 0.5), (0, 0.5, 0.5)]


def crystal(name, species, a=3.6):
    """A row of fcc cubes with four species each. The first atom is off its site, and the second is fixed."""
    rows = [
        f"{element} {a * (i // 4 + x) + 0.1 * (i == 0)} {a * y} {a * z} {'F' if i == 1 else 'T'} {10 + i}\n"
        for i, element in enumerate(species)
        for x, y, z in [SITES[i % 4]]
    ]
    keys = f'Lattice="{a * (len(species) // 4)} 0 0 0 {a} 0 0 0 {a}" name="{name}" energy=99'
    return f"{len(rows)}\n{keys} Properties=species:S:1:pos:R:3:move_mask:L:1:tag:I:1\n{''.join(rows)}"


def dump(step, distance, units=""):
    box = "ITEM: BOX BOUNDS ff ff ff\n0 20\n0 20\n0 20\n"
    atoms = f"ITEM: ATOMS id type x y z\n2 2 {distance} 0 0\n1 1 0 0 0\n"
    return f"{units}ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n2\n{box}{atoms}"


FRAMES = [
    crystal("pure copper", ["Cu"] * 4),
    crystal("alloy", ["Ni", "Cu", "cu", "Ni"] * 2, 3.5),
    "2\nname=dimer\nNi 0 0 0\nCu 0 2.2 0\n",
    crystal("nickel", ["Ni"] * 4, 3.7),
]


class ListTest(MetalTest):
    def setUp(self):
        super().setUp()
        self.list, self.final = self.write("list.xyz", "".join(FRAMES)), self.folder / "final.xyz"

    def failure(self, *arguments, **options):
        done = self.call(*arguments, "--frame=all", "--json", **options)
        self.assertEqual(done.returncode, 1, done.stderr)
        return json.loads(done.stdout), done.stderr

    def assert_evaluates_as_single_calls(self, path, count, *options):
        frames = self.result("eam", path, *options, "--frame=all", warning="")["frames"]
        self.assertEqual([frame["frame"] for frame in frames], [*range(count)])
        for k, frame in enumerate(frames):
            single = self.result("eam", path, *options, "--frame", k, warning="")
            self.assertEqual((frame["n"], frame["precision"]), (single["n"], single["precision"]))
            for key in ("energy", "virial", "forces", "energies", "virials"):
                self.assert_close(frame[key], single[key], 1e-12, floor=1)
        return frames


class Results(ListTest):
    def test_each_frame_is_evaluated_as_in_a_single_call(self):
        frames = self.assert_evaluates_as_single_calls(self.list, 4, *self.alloy, "--zbl=1,2.6")
        rows = self.call("eam", self.list, *self.alloy, "--zbl=1,2.6", "--frame=all").stdout.splitlines()
        self.assertEqual({len(row.split()) for row in rows}, {11})
        expected = [[frame["frame"], frame["n"], frame["energy"]] for frame in frames]
        self.assert_close([[*map(float, row.split()[:3])] for row in rows[1:]], expected, 1e-10)
        atoms = self.call("eam", self.list, *self.alloy, "--frame=all", "--per-atom").stdout
        self.assertEqual((atoms.count(" Cu "), atoms.count(" Ni ")), (9, 9))

    def test_funcfl_files_keep_the_grid_of_each_frames_elements(self):
        options = []
        for number, points in ((29, 41), (28, 17)):
            radii = [4 * k / (points - 1) for k in range(points)]
            tables = [[-(k**0.5) for k in range(50)], *([2**-r * (4 - r) ** 3 / n for r in radii] for n in (90, 20))]
            body = "".join(" ".join(map(repr, table)) + "\n" for table in tables)
            head = f"\n{number} 60 3.6 fcc\n50 0.1 {points} {radii[1]} 4\n"
            options += ["--potential", self.write(f"{number}.eam", head + body)]
        self.assert_evaluates_as_single_calls(self.list, 4, *options)

    def test_dumps_gzip_and_pipes(self):
        text = dump(0, 0.2, "ITEM: UNITS\nnano\n") + dump(10, 0.25) + "\n" + dump(20, 0.3)
        options = [*self.alloy, "--types=Cu,Ni"]
        frames = self.assert_evaluates_as_single_calls(self.write("dump", text), 3, *options)
        (self.folder / "packed").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode()))
        self.assertEqual(self.result("eam", self.folder / "packed", *options, "--frame=all")["frames"], frames)
        self.assertEqual(self.result("eam", "/dev/stdin", *options, "--frame=all", input=text)["frames"], frames)

    def test_each_frame_is_relaxed_and_written_as_in_a_single_call(self):
        path = self.write("crystals.xyz", FRAMES[0] + FRAMES[1] + FRAMES[3])
        # Under a higher pressure nickel passes a saddle point, where rounding chooses the way.
        options = [*self.alloy, "--pressure=5e4,5e4,fixed", "--replicate=1,2,1", "--fmax=1e-8", "--wrap"]
        options += ["--columns=forces,stresses", "--mass=Ni=60"]
        found = self.result("relax", path, *options, "--frame=all", "--final", self.final)
        self.assertEqual(found["failed"], 0)
        for k, (report, frame) in enumerate(zip(found["frames"], read_frames(self.final), strict=True)):
            single = self.result("relax", path, *options, "--frame", k, "--final", self.folder / "one.xyz")
            expected = read_frames(self.folder / "one.xyz")[0]
            self.assertEqual((report["n"], report["converged"]), (single["n"], True))
            self.assert_close([report["energy"], report["cell"]], [single["energy"], single["cell"]], 1e-7)
            self.assertEqual({*frame, "potentia_run"}, {*expected})
            for key in ("Properties", "name", "tag", "move_mask", "species"):
                self.assertEqual(frame[key], expected[key])
            for key in ("forces", "stresses"):
                self.assert_close(frame[key], expected[key], 1e-6, floor=1)
            self.assertEqual(float(frame["energy"]), report["energy"])

    def test_a_long_list_keeps_its_order_across_parts(self):
        distances = [2 + k / 4000 for k in range(4000)]
        path = self.write("long.xyz", "".join(f"2\n\nCu 0 0 0\nCu {r} 0 0\n" for r in distances))
        one_thread = {**os.environ, "OMP_NUM_THREADS": "1"}
        frames = self.result("eam", path, *self.potential, "--frame=all", env=one_thread)["frames"]
        self.assert_close([frame["energy"] for frame in frames], [(3 - r) ** 3 / r for r in distances], 1e-5)

    def test_a_pair_of_types_need_fit_only_some_frames(self):
        path = self.write("renamed.xyz", "".join(FRAMES).replace("Ni", "X"))
        expected = self.result("eam", self.list, *self.alloy, "--frame=all")["frames"]
        self.assertEqual(self.result("eam", path, *self.alloy, "--frame=all", "--types=X=Ni")["frames"], expected)
        self.assertIn("no frame has that species", self.failure("eam", self.list, *self.alloy, "--types=Cy=Ni")[1])


class Failures(ListTest):
    def test_a_bad_frame_keeps_its_place_and_costs_no_other(self):
        good = FRAMES[0]
        for bad, cause, atoms in [
            (good.replace("Cu", "Fe"), "'Fe' is not in the potential", 4),
            ("2\nname=same\nCu 1 1 1\nCu 1 1 1\n", "atom", 2),
            (good.replace(" 1.8 ", " 1,8 ", 1), "'1,8'", 0),
            ("5" + good[1:], "should have 5 atoms, but has lines for 4", 0),
            ("3" + good[1:], "should have 3 atoms, but has lines for 4", 0),
        ]:
            with self.subTest(cause):
                path = self.write("bad.xyz", good + bad + good)
                for command in (["eam"], ["relax", "--final", self.final, "--overwrite"]):
                    found, messages = self.failure(*command, path, *self.alloy)
                    first, failed, last = found["frames"]
                    self.assertEqual((found["failed"], failed["energy"], last), (1, None, {**first, "frame": 2}))
                    self.assertIn(cause, failed["error"])
                    self.assertIn(f"frame 1: {failed['error']}", messages)
                frames = read_frames(self.final)
                self.assertEqual([len(frame["pos"]) for frame in frames], [4, atoms, 4])
                self.assertEqual([frame.get("potentia_error") for frame in frames], [None, failed["error"], None])
                self.assertNotIn("energy", frames[1])

    def test_a_species_number_has_one_meaning_in_all_frames(self):
        path = self.write("numbers.xyz", "".join(f"2\n\n{first} 0 0 0\n1 2 0 0\n" for first in (0, 1, 0)))
        frames = self.failure("eam", path, *self.alloy, "--types=Cu,Ni")[0]["frames"]
        self.assertEqual(["from 0 or from 1" in frame.get("error", "") for frame in frames], [False, True, False])

    def test_a_file_that_is_cut_anywhere_keeps_its_whole_frames(self):
        for whole, options in ((FRAMES[0], []), (dump(0, 2), ["--types=Cu,Ni"])):
            for end in (1, 9, len(whole) // 2, whole.rindex("\n", 0, -1) + 1, whole.rindex("\n", 0, -1) + 2, -6):
                path = self.write("cut", whole * 2 + whole[:end])
                frames = self.failure("eam", path, *self.alloy, *options)[0]["frames"]
                self.assertEqual(["error" in frame for frame in frames], [False, False, True], end)
        self.result(
            "eam", self.write("cut", FRAMES[0] * 2 + FRAMES[0][:-1]), *self.alloy, "--frame=all", warning="newline"
        )
        path.write_bytes(gzip.compress(FRAMES[0].encode() * 500)[:-12])
        found = self.failure("relax", path, *self.alloy, "--steps=0", "--fmax=10", "--final", self.final)[0]
        self.assertIn("gzip data are cut short", found["error"])
        self.assertEqual(len(read_frames(self.final)), len(found["frames"]))
        self.assertGreater(len(found["frames"]), 100)

    def test_frames_that_have_not_converged_fail_and_can_go_on(self):
        found, messages = self.failure("relax", self.list, *self.alloy, "--steps=1", "--final", self.final)
        self.assertEqual([(frame["converged"], frame["steps"]) for frame in found["frames"]], [(False, 1)] * 4)
        self.assertIn("frame 3: the relaxation has not converged in 1 step", messages)
        self.result("relax", self.final, *self.alloy, "--frame=all", "--final", self.folder / "next.xyz")
        self.assertNotIn("potentia_error", (self.folder / "next.xyz").read_text())

    def test_no_input_and_no_older_list_is_lost(self):
        relax = ["relax", self.list, *self.alloy, "--frame=all", "--final"]
        (self.folder / "link").symlink_to(self.list)
        for name in (self.list, self.folder / "link", self.alloy[1]):
            self.assert_refused([*relax, name, "--overwrite"], "would overwrite")
        self.final.write_text(FRAMES[0] * 2)
        # LLVM's OpenMP library needs a file of 1024 bytes to start.
        self.assert_refused([*relax, self.final], "cannot write", preexec_fn=limited(resource.RLIMIT_FSIZE, 1024))
        self.assertEqual([path.read_text() for path in self.folder.glob("final*")], [FRAMES[0] * 2])
        self.result(*relax, self.final, warning="moved to")
        self.assertEqual((self.folder / "final.xyz.1").read_text(), FRAMES[0] * 2)
        self.assertEqual(self.list.read_text(), "".join(FRAMES))
        self.result(*relax, self.folder / "final.gz", warning="")
        self.assertEqual(gzip.decompress((self.folder / "final.gz").read_bytes()), self.final.read_bytes())

    def test_a_signal_keeps_the_frames_that_are_done(self):
        endless = subprocess.Popen(["yes", FRAMES[0][:-1]], stdout=subprocess.PIPE)
        self.addCleanup(endless.__exit__, None, None, None)
        self.addCleanup(endless.kill)
        relax = ["relax", "/dev/stdin", *self.alloy, "--frame=all", "--fmax=10", "--final", self.final]
        process = self.start(*relax, stdin=endless.stdout, lines=2, env={**os.environ, "OMP_NUM_THREADS": "1"})
        process.send_signal(signal.SIGINT)
        messages = process.communicate()[1]
        count = self.final.read_text().count("pure copper")
        self.assertEqual((process.returncode, count > 0), (1, True))
        self.assertIn(f"interrupted at frame {count}; {self.final} holds the frames before it", messages)

    def test_options_for_one_structure_are_refused(self):
        relax = ["relax", self.list, *self.alloy, "--frame=all", "--final", self.final]
        for option in ("--resume", "--checkpoint=5", "--final-format=lammps-data"):
            self.assert_refused([*relax, option], "one structure", 2)
        self.assert_refused([*self.md, self.list, "--steps=1", "--frame=all"], "only eam and relax", 2)
        self.assert_refused(["eam", self.list, *self.alloy, "--frame=each"], "nor all", 2)


class LastFrame(ListTest):
    def test_the_default_says_which_frame_it_takes(self):
        notice = "the file has 4 frames, of which only frame 3 (counted from 0) is used; --frame N chooses one"
        for command in (["eam"], ["relax"], ["md", "--dt=0.001", "--steps=1"]):
            found = self.result(*command, self.list, *self.alloy, warning=notice)
            self.assertEqual((found["frame"], found["frame_count"]), (3, 4))
            self.assertEqual("--frame all" in found["warnings"][0], command[0] != "md")
            self.assertEqual(self.result(*command, self.list, *self.alloy, "--frame=-3", warning="")["frame"], 1)


class OnRanks(ListTest):
    def test_several_ranks_refuse_a_list(self):
        self.launcher = on(2)
        self.assert_refused(["eam", self.list, *self.alloy, "--frame=all"], "runs as one process")
        self.assertEqual(self.result("eam", self.list, *self.alloy, warning="4 frames")["frame"], 3)
