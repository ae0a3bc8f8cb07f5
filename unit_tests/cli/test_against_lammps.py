"""Relaxed energies, mean volumes and data files, with LAMMPS itself as the judge."""

import statistics

import lammps_peer as peer
from command import CommandTest, on
from lammps_peer import Crystal

METALS = [(peer.COPPER, peer.COPPER_NICKEL), (peer.NICKEL_ADP, peer.ALUMINIUM_COPPER_ADP)]


class Minima(CommandTest):
    def check(self, crystal, cell="fixed", pressure=0):
        with self.subTest(f"{crystal.metal.file}, {cell}"):
            energy, _, force_calls = peer.minimize(crystal, self.folder, 1e-6, cell, pressure)
            start = crystal.write_xyz(self.folder / "start.xyz")
            options = ["--fmax=1e-6", "--cell", cell, *(["--pressure", pressure] if pressure else [])]
            found = self.result("relax", start, "--potential", crystal.metal.path, *options, warning="")
            self.assertAlmostEqual(found["energy"], energy, delta=1e-6)
            self.assertLessEqual(found["force_calls"], force_calls)

    def test_a_vacancy(self):
        for pure, _ in METALS:
            self.check(Crystal(pure, (4, 4, 4), vacancies=1))

    def test_a_surface(self):
        for pure, alloy in METALS:
            self.check(Crystal(pure, (2, 2, 6), is_slab=True))
            self.check(Crystal(alloy, (2, 2, 5), is_slab=True))

    def test_the_cell_of_an_alloy(self):
        for _, alloy in METALS:
            for cell, pressure in (("iso", 0), ("aniso", 2e4), ("full", 0)):
                self.check(Crystal(alloy, (3, 2, 2)), cell, pressure)

    def test_a_pressure_for_each_axis_is_that_of_box_relax(self):
        crystal = Crystal(peer.COPPER_NICKEL, (3, 2, 2))
        relax = ["relax", crystal.write_xyz(self.folder / "start.xyz"), "--potential", crystal.metal.path]
        for cell, pressure in ((None, (0, 0, None)), ("iso", (1e4, 1e4, None)), (None, (-1e4, 0, 0))):
            with self.subTest(pressure):
                energy, lengths, _ = peer.minimize(crystal, self.folder, 1e-6, cell, pressure)
                options = ["--pressure", ",".join("fixed" if along is None else str(along) for along in pressure)]
                found = self.result(*relax, "--fmax=1e-7", *options, *(["--cell", cell] if cell else []), warning="")
                self.assertAlmostEqual(found["energy"], energy, delta=1e-6)
                self.assert_close([found["cell"][c][c] for c in range(3)], lengths, 1e-7)

    def test_uniaxial_stress_gives_youngs_modulus(self):
        """The potential's authors give C11 = 169.9 and C12 = 122.6 GPa. A stretch with the sides held gives C11."""
        c11, c12, strain = 169.9e4, 122.6e4, 1e-4
        start = Crystal(peer.COPPER, (2, 2, 2)).write_xyz(self.folder / "start.xyz")
        relax = ["relax", start, "--potential", peer.COPPER.path, "--fmax=1e-9"]
        length = self.result(*relax, "--cell=iso", "--final", start)["cell"][0][0]
        for sides, modulus in (("0,0", (c11 - c12) * (c11 + 2 * c12) / (c11 + c12)), ("fixed,fixed", c11)):
            cell = self.result(*relax, f"--pressure={sides},{-modulus * strain}")["cell"]
            self.assert_close(cell[2][2] / length - 1, strain, 0.01)


class MinimaOnThreeRanks(Minima):
    launcher = on(3)


class Cascades(CommandTest):
    def test_zbl_is_lammps_overlay(self):
        for metal, numbers in ((peer.COPPER_NICKEL, (29, 28)), (peer.ALUMINIUM_COPPER_ADP, (13, 29))):
            crystal = Crystal(metal, (4, 4, 4))
            kind, (x, y, z) = crystal.atoms[0]
            crystal.atoms[1] = 3 - kind, [x + 0.9, y + 0.5, z + 0.3]
            lines = [*crystal.script(), f"pair_style hybrid/overlay {metal.style} zbl 1 2.9"]
            lines += [f'pair_coeff * * {metal.style} "{metal.path}" {" ".join(metal.elements)}']
            lines += [f"pair_coeff {i + 1} {j + 1} zbl {numbers[i]} {numbers[j]}" for i, j in ((0, 0), (0, 1), (1, 1))]
            lines += ["neigh_modify delay 0", "timestep 0.0002", "fix move all nve", "thermo_style custom pe ke press"]
            lines += ["run 100", 'print "RESULT $(pe) $(ke) $(press)"']
            options = ["--potential", metal.path, "--zbl=1,2.9", "--dt=0.0002", "--steps=100"]
            row = self.result("md", crystal.write_xyz(self.folder / "start.xyz"), *options)["thermo"][-1]
            for key, expected in zip(("pe", "ke", "press"), peer.run_lammps(lines, self.folder)[1], strict=True):
                self.assert_close([row[key]], [expected], 1e-9)

    def test_radii_that_make_no_sense_are_refused(self):
        start = Crystal(peer.COPPER, (2, 2, 2)).write_xyz(self.folder / "start.xyz")
        command = ["eam", start, "--potential", peer.COPPER.path]
        self.assert_refused([*command, "--zbl=2,1"], "--zbl has the radii 2 and 1")
        self.assert_refused([*command, "--zbl=1,9"], "the potential's cutoff")
        self.assert_refused([*command, "--zbl=1"], "expected INNER,OUTER", 2)


class CascadesOnThreeRanks(Cascades):
    launcher = on(3)


class DataFiles(CommandTest):
    def test_lammps_finds_the_same_energies(self):
        metal = peer.COPPER_NICKEL
        atoms = "Ni 0.1 0 9\nCu 1.9 -5.4 8.1\nCu 1.8 -0.1 6.2\n"
        for keys, boundary in (
            ('Lattice="0 3.6 1 3.7 7.2 0 1 0 4.5"', "p p p"),
            ('Lattice="3.6 0 0 0 3.7 0 5 0 3.5" pbc="T T F"', "p p f"),
            ("", "f f f"),
        ):
            start, state = self.write("start.xyz", f"3\n{keys}\n{atoms}"), self.folder / "state.data"
            options = ["--temperature=900", "--dt=0.001", "--steps=5", "--final", state, "--final-format=lammps-data"]
            row = self.result("md", start, "--potential", metal.path, *options)["thermo"][-1]
            lines = [
                "units metal",
                f"boundary {boundary}",
                "read_data state.data",
                *peer.pair_lines(metal, ["Ni", "Cu"]),
            ]
            lines += ["thermo_style custom pe ke", "run 0", 'print "RESULT $(pe) $(ke)"']
            self.assert_close(peer.run_lammps(lines, self.folder)[1], [row["pe"], row["ke"]], 1e-10)


class LongRuns(CommandTest):
    """perf_tests/lammps/ensembles.py does the same at length, and on several ranks."""

    def test_the_mean_volume_is_that_of_fix_npt(self):
        for metal, temperature, pressure, barostat in (
            (peer.COPPER, 800, 0, "iso"),
            (peer.NICKEL_ADP, 600, 5e4, "aniso"),
        ):
            crystal = Crystal(metal, (4, 4, 4))
            expected = peer.mean_volume(crystal, self.folder, temperature, pressure, barostat, 0.004, 10000)
            options = ["--langevin", temperature, "--pressure", pressure, "--barostat", barostat]
            options += ["--barostat-damping=0.04"]  # which keeps the sampling error to a fifth of the tolerance
            start = crystal.write_xyz(self.folder / "start.xyz")
            run = self.result(
                "md", start, "--potential", metal.path, *options, "--dt=0.004", "--steps=40000", "--thermo=10"
            )
            self.assert_close(statistics.fmean(row["volume"] for row in run["thermo"][100:]), expected, 1e-3)
