"""The command evolve: its options, and what it takes from a table."""

import json
import math
import random
import struct

from command import CommandTest

G_KMS, G_MYR, MYR_IN_UNIT = 0.00430091733, 0.00449830997959438, 0.9777922216807891
# With G = 1 these go round a circle at an angular velocity of 1.
BINARY = "4 1 0 0 0 1 0\n4 -1 0 0 0 -1 0\n"
LEAPFROG = ["--integrator=leapfrog", "--dt=0.003"]


def rows_in(path):
    """As numpy.loadtxt reads them."""
    lines = [line.partition("#")[0].split() for line in path.read_text().splitlines()]
    return [[*map(float, words)] for words in lines if words]


class EvolveTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.binary, self.state = self.write("binary.txt", BINARY), self.folder / "state.txt"
        draw = random.Random(1)
        rows = [[draw.uniform(0.02, 0.1), *(draw.gauss(0, 0.5) for _ in range(6))] for _ in range(16)]
        self.cluster = self.write("cluster.txt", "".join(" ".join(map(repr, row)) + "\n" for row in rows))

    def evolve(self, table, until, *options, warning=""):
        return self.result("evolve", table, f"--until={until}", *options, warning=warning)


class Runs(EvolveTest):
    def test_both_integrators_follow_a_circle(self):
        for options in (["--eta=0.001"], LEAPFROG):
            found = self.evolve(self.binary, 2, *options, "--final", self.state, "--overwrite", "--log-every=0.5")
            x, y = math.cos(2), math.sin(2)
            self.assert_close(rows_in(self.state), [[4, x, y, 0, -y, x, 0], [4, -x, -y, 0, y, -x, 0]], 1e-5)
            self.assertEqual([row["time"] for row in found["log"]], [0, 0.5, 1, 1.5, 2])
            totals = [found[key] for key in ("energy", "kinetic_energy", "momentum", "angular_momentum")]
            self.assert_close(totals, [-4, 4, [0, 0, 0], [0, 0, 8]], 1e-5)
            self.assertEqual(found["energy_error"], (found["energy"] + 4) / 4)
        self.assertEqual((found["blocks"], found["particle_steps"], found["eta"]), (666, 1332, None))

    def test_the_table_says_its_options_and_its_unit_of_time(self):
        lines = self.call("evolve", self.binary, "--until=1", "--units=msun-pc-kms").stdout.splitlines()
        self.assertIn("--integrator hermite --eta 0.02", lines[1])
        self.assertIn("msun-pc-kms; that of time is 0.977792 Myr", lines[2])
        self.assertEqual([float(line.split()[0]) for line in lines[4:-1]], [k / 10 for k in range(11)])

    def test_the_energy_is_that_of_gravity_with_the_same_options(self):
        for options in (["--G=3", "--softening=0.5", "--kernel=spline"], ["--units=msun-kpc-kms", "--precision=fast"]):
            expected = self.result("gravity", self.cluster, *options)["potential_energy"]
            self.assert_close(self.evolve(self.cluster, 0, *options)["potential_energy"], expected, 1e-13)
        found = self.evolve(self.cluster, 0.01, *LEAPFROG, "--method=fmm", "--tolerance=1e-4")
        self.assertEqual((found["method"], found["tolerance"], found["precision"]), ("fmm", 1e-4, None))

    def test_external_models_alone_and_in_a_sum(self):
        star = self.write("star.txt", "1 4 1 5 0 0 0\n")  # at R = 3 and z = 4 from the centre
        models = {
            "point-mass:5": -2,
            "plummer:13,12": -2,
            "hernquist:a=1,mass=3": -1,
            "NFW:5,5": -2 * math.log(2),
            "miyamoto_nagai:7,1,3": -14 / math.sqrt(45),
            "logarithmic:2,1,2": 2 * math.log(14),
            "logarithmic:1": math.log(5),
        }
        for names in [*([name] for name in models), list(models)]:
            found = self.evolve(star, 0, "--G=2", *(f"--external={name}@1,1,1" for name in names))
            self.assert_close(found["external_energy"], sum(models[name] for name in names), 1e-14)

    def test_options_that_make_no_sense(self):
        for options, message, status in (
            (["--integrator=leapfrog"], "--integrator leapfrog requires --dt", 1),
            (["--method=fmm"], "--method fmm requires --integrator leapfrog", 1),
            (["--eta=0"], "not a number above zero", 2),
            (["--external=king:1"], "does not start with one of point-mass", 2),
            (["--external=nfw:1"], "needs one value for each of mass, a", 2),
            (["--external=nfw:1,2,3"], "needs one value for each of mass, a", 2),
            (["--external=nfw:1,x"], "has 'x' in place of a finite number", 2),
            (["--external=nfw:1,2@3"], "three values after the @", 2),
            (["--every=1"], "--every requires --snapshots", 2),
            (["--log-every=1e-20"], "is too short", 1),
            (["--final", self.folder / "end.npy"], "a state is a text table", 1),
            (["--final", self.binary], "would overwrite this particle table", 1),
            (["--snapshots", self.folder, "--every=1"], "needs a file's name", 1),
        ):
            self.assert_refused(["evolve", self.binary, "--until=1", *options], message, status)
        self.evolve(self.binary, 0, *LEAPFROG, "--eta=0.1", warning="--eta has no effect")

    def test_a_table_without_velocities_must_say_that_it_is_at_rest(self):
        table = self.write("cold.txt", "4 1 0 0\n4 -1 0 0\n")
        self.assert_refused(["evolve", table, "--until=1"], "or give --at-rest")
        self.assert_close(self.evolve(table, 0.5, "--at-rest")["energy"], -8, 1e-5)


class Times(EvolveTest):
    def test_a_files_own_time_is_the_start(self):
        header = "m[Msun] x[pc] y[pc] z[pc] vx[km/s] vy[km/s] vz[km/s]"
        with_time = BINARY.replace("\n", " 2.5\n")
        for text, time in (
            ("2 2.5\n" + BINARY, 2.5),
            ("2\n2.5\n" + BINARY, 2.5),
            ("0 2 2.5\n" + BINARY, 2.5),
            ("# t = 2.5\n" + BINARY, 2.5),
            ("# Snapshot 7 at time: 2.5, by us\n" + BINARY, 2.5),
            ("# crossing time = 2.5\n# time step 0.1\n# Time: 12:30:00\n" + BINARY, 0),
            ("m x y z vx vy vz time\n" + with_time, 2.5),
            (f"{header} t[Myr]\n" + with_time, 2.5 / MYR_IN_UNIT),
            (f"{header} time_Myr\n" + with_time, 2.5 / MYR_IN_UNIT),
            (f"# time = 2500 kyr\n{header}\n" + BINARY, 2.5 / MYR_IN_UNIT),
            (f"# T [Myr] = 2.5\n{header}\n" + BINARY, 2.5 / MYR_IN_UNIT),
        ):
            with self.subTest(text):
                found = self.evolve(self.write("table.txt", text), 3)
                self.assert_close(found["start_time"], time, 1e-14)
                self.assertEqual(found["time"], 3)

    def test_a_time_in_doubt_or_past_the_end_is_refused(self):
        for text, message in (
            ("# t = 1\n2 2\n" + BINARY, "it gives two times, 1 and 2; settle it with --start-time"),
            ("# t = 1 Myr\n" + BINARY, "its time is in 'Myr', which cannot be converted"),
            ("0 2 7\n" + BINARY, "are at time 7, which is past --until 3"),
        ):
            table = self.write("table.txt", text)
            self.assert_refused(["evolve", table, "--until=3"], message)
            self.assertEqual(self.evolve(table, 3, "--start-time=2.9")["start_time"], 2.9)
            self.assertEqual(self.result("gravity", table, warning="")["n"], 2)

    def test_petars_time_ids_and_place_in_the_galaxy(self):
        rows = "".join(f"{row} 0 0 {17 + k}{' 0' * 11}\n" for k, row in enumerate(BINARY.splitlines()))
        table = self.write("data.3", "3 2 12.5 8000 0 0 0 220 0\n" + rows)
        found = self.evolve(table, 12.5, "--units=msun-pc-myr", "--external=logarithmic:220", "--final", self.state)
        self.assertEqual((found["G"], found["time_unit_myr"]), (G_MYR, 1))
        self.assertEqual(rows_in(self.state), [[4, 8001, 0, 0, 0, 221, 0, 17], [4, 7999, 0, 0, 0, 219, 0, 18]])
        self.assertEqual(self.evolve(table, 12.5, warning="cluster's own frame")["momentum"], [0, 0, 0])


class Floor(EvolveTest):
    ROWS = ("0 50 0 0 0 0 0", "4 1 0 0 0 0 0", "4 -1 0 0 0 0 0")

    def fall(self, table, *options):
        done = self.call("evolve", table, "--until=9", "--json", *options, cwd=self.folder)
        self.assertEqual(done.returncode, 1, done.stderr)
        found = json.loads(done.stdout)
        self.assertEqual(done.stderr, f"potentia: {found['error']}\n")
        self.assertEqual(sorted(found["close_pair"]["rows"]), [1, 2])
        self.assert_close(found["time"], math.pi / math.sqrt(8), 1e-4)  # the time of free fall
        return found

    def test_the_pair_is_named_also_after_a_state(self):
        for header, labels, names in (
            ("", ("", "", ""), ("row 1", "row 2")),
            ("id ", ("5", "18446744073709551615", "007"), ("id 18446744073709551615", "id 007")),
            ("id ", ("a", "b", "c"), ("id b", "id c")),
            ("name,", ("Sun,", '"α ""Cen"" #1",', '"B, \\ 2",'), ("'α \"Cen\" #1'", "'B, \\ 2'")),
            ("id name ", ("1 Sun", "2 Castor", "3 Pollux"), ("'Castor' (id 2)", "'Pollux' (id 3)")),
        ):
            rows = "".join(f"{label} {row}\n" for label, row in zip(labels, self.ROWS, strict=True))
            self.evolve(self.write("fall.txt", f"{header}m x y z vx vy vz\n{rows}"), 0.5, "--final", self.state)
            found = self.fall(self.state, "--final", self.state)
            for name in names:
                self.assertIn(name, found["error"])
            self.assertIn(f"the state is in {self.state}", found["error"])
            self.assertEqual(len(rows_in(self.state)), 3)
            self.state.unlink()

    def test_an_arrays_ids_and_names_are_kept(self):
        fields = [("id", "<u8"), ("name", "<U2"), ("mass", "<f8"), ("pos", "<f8", (3,)), ("vel", "<f8", (3,))]
        header = repr({"descr": fields, "fortran_order": False, "shape": (3,)}).encode() + b"\n"
        data = b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header
        for k, (name, row) in enumerate(zip(("a", "β☉", "c"), self.ROWS, strict=True)):
            data += struct.pack("<Q8s7d", 2**63 + k, name.encode("utf-32-le"), *map(float, row.split()))
        (self.folder / "fall.npy").write_bytes(data)
        self.assertIn(f"'β☉' (id {2**63 + 1})", self.fall("fall.npy")["error"])

    def test_without_final_the_state_gets_a_free_name_and_goes_on_with_a_softening(self):
        table = self.write("fall.txt", "\n".join(self.ROWS))
        for name in ("stopped-state.txt", "stopped-state-2.txt"):
            stop = self.fall(table, "--min-dt=1e-6")
            self.assertIn(f"the state is in {name}", stop["error"])
        found = self.evolve(self.folder / name, 1.2, "--softening=0.1", "--change-options")
        self.assertEqual((found["start_time"], found["min_dt"]), (stop["time"], 1e-6))
