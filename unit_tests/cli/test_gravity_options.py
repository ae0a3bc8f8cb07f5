"""The methods, kernels and files of the gravity command."""

import array
import gzip
import math
import random

from command import CommandTest, flat, read_npy

PAIR = [[2, 0, 0, 0, 0, 0, 0], [3, 0, 4, 0, 1, 0, 0]]


def npy_bytes(rows):
    header = repr({"descr": "<f8", "fortran_order": False, "shape": (len(rows), len(rows[0]))}).ljust(117) + "\n"
    return b"\x93NUMPY\1\0\x76\0" + header.encode() + array.array("d", flat(rows)).tobytes()


class Options(CommandTest):
    def save(self, rows):
        (self.folder / "stars").write_bytes(npy_bytes(rows))
        return self.folder / "stars"

    def test_npy_in_and_out(self):
        output = self.folder / "fields.npy"
        found = self.result("gravity", self.save(PAIR), "--output", output, warning="")
        self.assertEqual((found["format"], found["potential_energy"], found["method"]), ("npy", -1.5, "direct"))
        shape, values = read_npy(output)
        self.assertEqual(shape, (2, 7))
        self.assert_close(values, [-0.75, 0, 3 / 16, 0, 3 / 64, 0, 0, -0.5, 0, -2 / 16, 0, -2 / 64, 0, 0], 1e-15)
        self.result("gravity", self.save([row[:4] for row in PAIR]), "--output", output, warning="")
        self.assertEqual(read_npy(output), ((2, 4), values[:4] + values[7:11]))

    def test_the_report_shows_the_columns_that_were_used(self):
        table = self.write("stars", "7 0 0 0 2\n9 0 4 0 3\n")
        self.assert_refused(["gravity", table], "--columns id,m")
        found = self.result("gravity", table, "--columns=id,x,y,z,m", warning="")
        self.assertEqual((found["potential_energy"], found["columns"]), (-1.5, ["id", "x", "y", "z", "m"]))
        self.assertRegex(self.call("gravity", self.save(PAIR)).stdout, r"\ncolumns +m,x,y,z,vx,vy,vz\n")

    def test_a_merger_of_equal_clusters_needs_all_rows(self):
        table = self.write("merger", "# first\n1 0 0 0\n1 1 0 0\n# second\n1 4 0 0\n1 5 0 0\n")
        self.assert_refused(["gravity", table], "--all-rows")
        found = self.result("gravity", table, "--all-rows", warning="")
        self.assert_close(found["potential_energy"], -(2 + 1 / 3 + 2 / 4 + 1 / 5), 1e-15)

    def test_gzip_is_read_if_it_is_whole(self):
        for content in (npy_bytes(PAIR), b"2 0 0 0\n3 0 4 0\n"):
            (self.folder / "stars").write_bytes(gzip.compress(content))
            self.assertEqual(self.result("gravity", self.folder / "stars", warning="")["potential_energy"], -1.5)
        (self.folder / "stars").write_bytes(gzip.compress(content)[:-9])
        self.assert_refused(["gravity", self.folder / "stars"], "gzip data are cut short")

    def test_npy_from_a_pipe(self):
        piped = {"input": npy_bytes(PAIR).decode("latin-1"), "encoding": "latin-1"}
        self.assertEqual(self.result("gravity", "/dev/stdin", **piped)["kinetic_energy"], 1.5)

    def test_k_in_the_centre_of_mass_frame_keeps_its_digits_at_any_drift(self):
        for drift in (0, 2**30):
            table = self.save([row[:4] + [row[4] + drift, drift, 0] for row in PAIR])
            found = self.result("gravity", table)
            self.assert_close([found["kinetic_energy_com"], found["virial_ratio_com"]], [0.6, 0.4], 1e-14)
        self.assertRegex(self.call("gravity", table).stdout, r"\nK in COM frame +0.6 ")
        self.assertIsNone(self.result("gravity", self.save([row[:4] for row in PAIR]))["kinetic_energy_com"])
        self.assertEqual(self.result("gravity", self.save([[0, 0, 0, 0, 1, 1, 1]]))["kinetic_energy_com"], 0)

    def test_a_softening_column_is_used_unless_the_option_overrides_it(self):
        table = self.write("soft", "m x y z eps\n2 0 0 0 8\n3 0 4 0 0\n")
        for options, energy, warning in [
            ([], -6 / math.sqrt(48), ""),
            (["--kernel=spline"], -6 * 28 / 15 / 8, ""),
            (["--softening=3"], -1.2, "its softening column is not used"),
        ]:
            found = self.result("gravity", table, *options, warning=warning)
            self.assert_close(found["potential_energy"], energy, 1e-14)
            self.assertEqual(found["per_particle_softening"], not warning)

    def test_fmm_holds_its_tolerance_and_says_that_it_leaves_out_the_jerks(self):
        draw = random.Random(1)
        rows = [[1.0] + [draw.gauss(0, 1) for _ in range(6)] for _ in range(100_000)]
        output = self.folder / "fields.npy"
        options = ["--method=fmm", "--tolerance=1e-4", "--output", output]
        found = self.result("gravity", self.save(rows), *options, warning="leaves out the jerks")
        shape, values = read_npy(output)
        self.assertEqual((found["method"], found["tolerance"], shape), ("fmm", 1e-4, (len(rows), 4)))
        self.assert_close(found["potential_energy"], math.fsum(values[::4]) / 2, 1e-4)
        errors = []
        for i in range(0, len(rows), 5000):
            exact = -sum(1 / math.dist(rows[i][1:4], row[1:4]) for row in rows if row is not rows[i])
            errors.append((values[4 * i] / exact - 1) ** 2)
        self.assertLessEqual(math.sqrt(sum(errors) / len(errors)), 1e-4)

    def test_a_small_problem_takes_the_direct_sum(self):
        found = self.result("gravity", self.save(PAIR), "--method=fmm", "--per-particle", warning="jerks")
        self.assertEqual((found["method"], found["tolerance"], found["jerk"]), ("direct", 1e-3, None))
        self.assertIn("direct, in place of fmm", self.call("gravity", self.save(PAIR), "--method=fmm").stdout)

    def test_options_without_effect_are_warned_of(self):
        for options, warning in [
            (["--tolerance=1e-4"], "--tolerance has no effect"),
            (["--method=fmm", "--precision=fast"], "--precision has no effect"),
            (["--method=fmm", "--tolerance=1e-7"], "below 1e-6"),
            (["--kernel=spline"], "no effect without a softening"),
            (["--kernel=spline", "--softening=4", "--method=fmm", "--tolerance=1e-2"], ""),
        ]:
            found = self.result("gravity", self.save(PAIR), *options, warning=warning)
            self.assert_close(found["potential_energy"], -1.5, 1e-14)

    def test_bad_options_are_refused(self):
        for option, message in [
            ("--method=tree", "direct,fmm"),
            ("--kernel=cubic", "plummer,spline"),
            ("--tolerance=0.1", "at most 1e-2"),
            ("--tolerance=0", "above zero"),
        ]:
            self.assert_refused(["gravity", self.save(PAIR), option], message, status=2)
