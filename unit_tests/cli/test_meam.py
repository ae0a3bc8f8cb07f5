"""MEAM in eam, md and relax. Its reference crystals follow the Rose curve, which gives the known answers."""

import math
from pathlib import Path

from command import MetalTest, on, read_frames

FILES = Path(__file__).resolve().parents[1] / "made_up"
LIBRARY, PARAMETERS = ["--potential", FILES / "library.meam"], ["--potential", FILES / "CuNi.meam"]
MEAM = [*LIBRARY, *PARAMETERS, "--elements", "Cu,Ni"]


def rose(energy, alpha, scale, cubic=0):
    a = alpha * (scale - 1)
    return -energy * (1 + a + cubic * a**3) * math.exp(-a)


class MeamTest(MetalTest):
    def fcc(self, names, edge, shift=0):
        sites = [(shift, 0, 0), (0.5, 0.5, 0), (0.5, 0, 0.5), (0, 0.5, 0.5)]
        rows = "".join(
            f"{name} {x * edge} {y * edge} {z * edge}\n" for name, (x, y, z) in zip(names, sites, strict=True)
        )
        return self.write("fcc.xyz", f'4\nLattice="{edge} 0 0 0 {edge} 0 0 0 {edge}"\n{rows}')


class Meam(MeamTest):
    def test_each_element_and_their_alloy_follow_the_rose_curve(self):
        found = self.result("eam", self.fcc(["Cu"] * 4, 3.6 * 0.96), *MEAM, warning="")
        self.assertEqual((found["style"], found["precision"]), ("meam", "double"))
        self.assert_close(found["energies"], [rose(3.5, 5.1, 0.96, 0.04)] * 4, 1e-8)
        found = self.result("eam", self.fcc(["Ni"] * 4, 3.5 * 1.02), *MEAM, "--precision=mixed", warning="")
        self.assertEqual(found["precision"], "mixed")
        self.assert_close(found["energy"], 4 * rose(4.4, 5, 1.02), 1e-5)
        a = 2 * 2.46 / math.sqrt(3)
        alloy = self.write("b2.xyz", f'2\nLattice="{a} 0 0 0 {a} 0 0 0 {a}"\nNi 0 0 0\nCu {a / 2} {a / 2} {a / 2}\n')
        self.assert_close(self.result("eam", alloy, *MEAM)["energy"], 2 * -3.85, 1e-8)

    def test_densities_that_pass_a_float_take_double_and_say_so(self):
        steep = self.write("steep.meam", "'Cu' 'fcc' 12 29 63.5 5.1 3.9 2.1 80 2.3 3.6 3.5 0.9 1 2.6 3.1 2.2 1 3\n")
        arguments = ["eam", self.fcc(["Cu"] * 4, 3.6, 0.01), "--potential", steep, "--elements=Cu"]
        found = self.result(*arguments, "--precision=mixed", warning="double precision is used")
        self.assertEqual((found["precision"], found["forces"]), ("double", self.result(*arguments)["forces"]))

    def test_other_spellings_give_the_same_bits(self):
        def evaluate(*options, names=("Ni", "Cu", "Cu", "Ni")):
            return self.result("eam", self.fcc(names, 3.6, 0.05), *options, warning="")

        expected = evaluate(*MEAM)
        for options in (
            [*MEAM, "--style=meam"],
            [*MEAM, "--style=meam/c"],
            [*LIBRARY, "--elements", "cu NI", *PARAMETERS],
            [*LIBRARY, *PARAMETERS, "--elements=Cu", "--elements=Ni"],
        ):
            self.assertEqual(evaluate(*options), expected)
        self.assertEqual(evaluate(*MEAM, "--types=Ni,Cu", names="1221"), expected)
        self.assertNotEqual(evaluate(*LIBRARY, *PARAMETERS, "--elements=Ni,Cu")["energy"], expected["energy"])

    def test_a_library_alone_has_the_default_parameters(self):
        crystal = self.fcc(["Ag"] * 4, 4.1 * 0.98)
        for parameters in ([], ["--potential=NULL"]):
            found = self.result("eam", crystal, *LIBRARY, *parameters, "--elements=Ag", warning="")
            self.assert_close(found["energy"], 4 * rose(2.9, 5.8, 0.98), 1e-8)

    def test_refusals(self):
        for options, message in [
            ([*LIBRARY, *PARAMETERS], "needs --elements: the list between the two files"),
            (LIBRARY, "The library has Ag, Cu, Ni"),
            ([*LIBRARY, "--style=meam"], "needs --elements"),
            ([*PARAMETERS, *LIBRARY], "CuNi.meam:2: this is a MEAM parameter file; give the library first"),
            ([*PARAMETERS, *LIBRARY, "--elements=Cu,Ni"], "give the library first"),
            ([*MEAM, *PARAMETERS], "at most two files"),
            ([*MEAM, "--style=eam/alloy"], "this is a MEAM library, which does not fit --style eam/alloy"),
            ([*LIBRARY, "--elements=Cu,Au"], "without an entry for 'Au'"),
            ([*LIBRARY, "--elements=Ni"], "the element 'Cu' is not in the potential, which has Ni"),
            ([*LIBRARY, "--potential=absent", "--elements=Cu"], "absent: cannot read"),
            ([*MEAM, "--zbl=0.5,2"], "--zbl is for EAM"),
            ([*self.potential, "--elements=Cu"], "this is an EAM file, which names its own elements"),
        ]:
            with self.subTest(message):
                self.assert_refused(["eam", self.crystal, *options], message)
        self.assert_refused(["eam", self.fcc("1221", 3.6), *MEAM], "name the types with --types, from Cu, Ni")

    def test_relax_finds_the_reference_crystal(self):
        found = self.result("relax", self.fcc(["Ni"] * 4, 3.6, 0.03), *MEAM, "--cell=iso", "--fmax=1e-6", warning="")
        self.assert_close([found["energy"], found["cell"][0][0]], [4 * -4.4, 3.5], 1e-6)

    def test_md_has_the_librarys_masses_and_resumes_only_with_the_same_potential(self):
        state, start = self.folder / "state.xyz", self.fcc(["Ni", "Cu", "Cu", "Ni"], 3.55)
        job = ["md", start, "--dt=0.002", "--steps=20", "--langevin=600", "--pressure=0", "--final", state, "--resume"]
        job += ["--replicate=2,2,2"]
        self.result(*job, *MEAM, warning="")
        self.assertEqual(read_frames(state)[0]["masses"][:2], [58.7, 63.5])
        self.assertEqual(self.result(*job, *MEAM)["resumed_at"], 20)
        self.assert_refused([*job, *LIBRARY, *PARAMETERS, "--elements=Ni,Cu"], "a run with --elements Cu,Ni")
        changed = self.write("changed", PARAMETERS[1].read_text().replace("3.85", "3.9"))
        for parameters in (changed, "NULL"):
            options = [*LIBRARY, "--potential", parameters, "--elements=Cu,Ni"]
            self.assert_refused([*job, *options], "a run with another potential")


class MeamOnRanks(MeamTest):
    def test_the_rank_count_changes_only_the_rounding(self):
        start = self.fcc(["Ni", "Cu", "Cu", "Ni"], 3.6, 0.05)
        md = ["md", start, *MEAM, "--replicate=4,3,2", "--dt=0.002", "--steps=20", "--temperature=900"]

        def results():
            once, last = self.result("eam", start, *MEAM), self.result(*md)["thermo"][-1]
            return [once["forces"], once["energies"], once["virials"]], list(last.values())

        alone = results()
        self.launcher = on(3)
        for found, expected in zip(results(), alone, strict=True):
            self.assert_close(found, expected, 1e-10)
