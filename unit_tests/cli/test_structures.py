"""What a structure file says about types, boundaries, masses, velocities and constraints, and the options for those."""

from command import MetalTest, read_frames

EV_PER_MASS_SPEED2 = 1.0364269e-4
ASE_SPEED = 98.22694788464063


def xyz(columns, *rows, keys=""):
    return f"{len(rows)}\n{keys}Properties=species:S:1:pos:R:3{columns}\n" + "".join(f"{row}\n" for row in rows)


def data(atoms, *, title="", mass=63.5, height=3.6, rest=""):
    box = f"-1 2.6 xlo xhi\n0 3.6 ylo yhi\n0 {height} zlo zhi\n"
    rows = "".join(f"{atom}\n" for atom in atoms)
    return f"{title}\n\n{len(atoms)} atoms\n1 atom types\n{box}\nMasses\n\n1 {mass} # Cu\n\nAtoms\n\n{rows}\n{rest}"


class Types(MetalTest):
    def energy(self, species, *options, **checks):
        rows = [f"{name} {place}" for name, place in zip(species, ("0 0 0", "2 0 0", "5 0 0"), strict=True)]
        return self.result("eam", self.write("a.xyz", xyz("", *rows)), *self.alloy, *options, **checks)["energy"]

    def test_numbers_are_type_numbers(self):
        expected = self.energy(["Ni", "Cu", "Cu"])
        self.assertNotAlmostEqual(expected, self.energy(["Cu", "Ni", "Ni"]))
        self.assertEqual(self.energy([2, 1, 1], "--types=Cu,Ni", warning=""), expected)
        self.assertEqual(self.energy([2, 2, 2], "--types=Cu,Ni", warning=""), self.energy(["Ni"] * 3))
        self.assert_refused(["eam", self.write("one", xyz("", "1 0 0 0")), *self.alloy], "type 1 has no name")

    def test_numbers_that_fit_only_as_atomic_numbers_still_work(self):
        expected = self.energy(["Ni", "Cu", "Cu"])
        for options in ([], ["--types=Cu,Ni"]):
            self.assertEqual(self.energy([28, 29, 29], *options, warning=""), expected)
        self.assert_refused(["eam", self.write("gold", xyz("", "79 0 0 0")), *self.potential], "has no name")

    def test_renaming_by_order_is_said_or_if_in_doubt_refused(self):
        expected = self.energy(["Cu", "Ni", "Ni"])
        self.assertEqual(
            self.energy(["Cu", "X", "X"], "--types=Cu,Ni", warning="turns X into Ni, by the order"), expected
        )
        self.assertEqual(self.energy(["Cu", "X", "X"], "--types=X=Ni", warning=""), expected)
        self.assert_refused(["eam", self.folder / "a.xyz", *self.alloy, "--types=Ni,Cu"], "give pairs")

    def test_elements_match_in_any_letter_case(self):
        expected = self.energy(["Ni", "Cu", "Cu"])
        self.assertEqual(self.energy(["NI", "cu", "CU"], warning=""), expected)
        self.assertEqual(self.energy([2, 1, 1], "--types=cu,NI", warning=""), expected)
        self.write("alloy", self.alloy[1].read_text().replace("Cu Ni", "CU NI"))
        self.assertEqual(self.energy(["Ni", "CU", "Cu"], warning=""), expected)


class Boundaries(MetalTest):
    def test_a_slab_in_a_data_file(self):
        layers = ["1 1 0 0 0", "2 1 1.8 1.8 0", "3 1 0 1.8 1.8", "4 1 1.8 0 1.8"]
        self.result("eam", self.write("bulk", data(layers)), *self.potential, warning="")
        apart = self.result("eam", self.write("apart", data(layers, height=20)), *self.potential, warning="")
        tight = self.write("tight", data(layers, height=1.81))
        self.assert_refused(["eam", tight, *self.potential], "--pbc 1,1,0")
        self.result("eam", tight, *self.potential, "--pbc=1,1,1", warning="")
        for flags in ("1,1,0", "T,T,F", "p,p,s"):
            found = self.result("eam", tight, *self.potential, "--pbc", flags, warning="")
            self.assert_close(found["energy"], apart["energy"], 1e-13)

    def test_a_file_without_its_cell_is_given_one(self):
        bare = self.write(
            "bare.xyz", self.crystal.read_text().replace('Lattice="3.6 0 0 0 3.6 0 0 0 3.6"', " Atoms. Timestep: 0")
        )
        self.assert_refused(
            ["eam", bare, *self.potential], "--pbc 0,0,0 for a free cluster, or the cell with --lattice"
        )
        expected = self.result("eam", self.crystal, *self.potential)["energy"]
        for lattice in ("3.6,3.6,3.6", "3.6,0,0,3.6,3.6,0,0,0,3.6"):
            self.assert_close(
                self.result("eam", bare, *self.potential, "--lattice", lattice, warning="")["energy"], expected, 1e-13
            )
        in_nm = self.write("nm.xyz", "2\nlengths in nm\nCu 0 0 0\nCu 0.2 0 0\n")
        self.assert_refused(["eam", in_nm, *self.potential], "--length-unit")
        self.assert_close(
            self.result("eam", in_nm, *self.potential, "--length-unit=nm", warning="")["energy"], 0.5, 1e-8
        )

    def test_bad_flags(self):
        self.assert_refused(["eam", self.dimer, *self.potential, "--pbc=1,0,0"], "no cell vector")
        self.assert_refused(["eam", self.crystal, *self.potential, "--pbc=1,1"], "three values", 2)
        self.assert_refused(["eam", self.crystal, *self.potential, "--pbc=1,1,2"], "--pbc", 2)

    def test_a_skewed_cell_is_its_reduced_form(self):
        cells = [self.write(f"{k}", f'1\nLattice="3 0 0 {k} 3 0 {k} {k} 3"\nCu 0 0 0\n') for k in (0, 3000)]
        self.assert_close(*(self.result("eam", cell, *self.potential, warning="")["energy"] for cell in cells), 1e-12)


class Motion(MetalTest):
    def start_of(self, text, *options, **checks):
        return self.result(*self.md, self.write("start", text), "--steps=0", *options, **checks)["thermo"][0]

    def assert_doubt(self, text, option, *options):
        self.assert_refused([*self.md, self.write("start", text), "--steps=0", *options], option)

    def assert_ke(self, row, mass, speed):
        self.assert_close(row["ke"], EV_PER_MASS_SPEED2 * mass * speed**2 / 2, 1e-12)

    def test_masses_and_momenta(self):
        heavy, standard = xyz(":masses:R:1:momenta:R:3", "Cu 0 0 0 65 2 0 0"), xyz(":momenta:R:3", "Cu 0 0 0 2 0 0")
        self.assert_ke(self.start_of(heavy, warning=""), 65, 2 / 65 * ASE_SPEED)
        self.assert_ke(self.start_of(standard, warning=""), 63.546, 2 / 63.546 * ASE_SPEED)
        self.assert_ke(self.start_of(heavy, "--mass", "Cu=10", warning=""), 10, 2 / 65 * ASE_SPEED)
        misnamed = standard.replace("Cu", "H")
        self.assert_doubt(misnamed, "--mass Cu=63.546", "--types=Cu")
        self.assert_ke(self.start_of(misnamed, "--types=Cu", "--mass=Cu=60", warning=""), 60, 2 / 1.008 * ASE_SPEED)

    def test_a_data_files_masses_are_compared_with_the_potentials(self):
        def with_mass(mass):
            return data(["1 1 0 0 0"], mass=mass, rest="Velocities\n\n1 3 0 0\n")

        self.assert_ke(self.start_of(with_mass(63.546), warning=""), 63.5, 3)
        self.assert_doubt(with_mass(65), "--mass Cu=65")
        for option in ("Cu=65", "cu=65", "1=65"):
            self.assert_ke(self.start_of(with_mass(65), "--mass", option, warning=""), 65, 3)
        self.result("eam", self.folder / "start", *self.potential, warning="")

    def test_a_potential_with_a_far_off_mass(self):
        self.write("metal", self.potential[1].read_text().replace("29 63.5", "29 1"))
        self.result(*self.md, self.dimer, "--steps=0", warning="its standard mass is 63.546")

    def test_bad_masses(self):
        for option, status in (("Cu=0", 2), ("Cu", 2), ("Cu=nan", 2), ("Cu=1,Cu=2", 2), ("Au=63", 1)):
            self.assert_refused([*self.md, self.dimer, "--steps=0", "--mass", option], "--mass", status)

    def test_the_unit_of_velocities(self):
        foreign = xyz(":vel:R:3", "Cu 0 0 0 0.003 0 0")
        self.assert_doubt(foreign, "--velocity-unit")
        self.result("eam", self.folder / "start", *self.potential, warning="")
        self.assert_ke(self.start_of(foreign, "--velocity-unit=A/ps", warning=""), 63.5, 0.003)
        self.assert_ke(self.start_of(foreign, "--velocity-unit=A/fs", warning=""), 63.5, 3)
        self.start_of(foreign, "--temperature=10", warning="")
        real = data(["1 1 0 0 0"], title="timestep = 0, units = real", rest="Velocities\n\n1 0.003 0 0\n")
        for option, warning in (([], ""), (["--velocity-unit=A/fs"], ""), (["--velocity-unit=A/ps"], "states the")):
            self.assert_ke(self.start_of(real, *option, warning=warning), 63.5, 3)

    def test_a_dump_and_its_frames(self):
        head = "ITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS ff ff ff\n0 9\n0 9\n0 9\nITEM: ATOMS id type x y z\n"
        frames = [f"ITEM: TIMESTEP\n{10 * r}\n{head}1 1 0 0 0\n2 1 {r} 0 0\n" for r in (2, 3)]
        dump = self.write("dump", "".join(frames))
        for options, energy in (([], 0), (["--frame=0"], 0.5), (["--frame", "-2"], 0.5)):
            found = self.result("eam", dump, *self.potential, *options, warning="" if options else "only frame 1 ")
            self.assert_close(found["energy"], energy, 1e-5, floor=1)
        self.assertEqual(self.start_of("".join(frames), "--frame=0")["step"], 20)
        self.assert_refused(["eam", dump, *self.potential, "--frame=2"], "there is no frame 2")
        self.assert_refused(["eam", self.write("binary", "- of Ulm\0"), *self.potential], "ase convert")

    def test_counts_are_decimal(self):
        for text, steps in (("0100", 100), ("1e2", 100), ("+09", 9), ("0x10", 16)):
            rows = self.result(*self.md, self.crystal, "--steps", text, "--thermo=010")["thermo"]
            self.assertEqual((rows[1]["step"], rows[-1]["step"]), (min(10, steps), steps))
        self.assertEqual(self.result(*self.md, self.crystal, "--steps=0", "--replicate=010,1e0,1")["n"], 40)
        self.result(*self.md, self.crystal, "--steps=0", "--seed", 2**64 - 1)
        for option in ("--steps=1.5", "--steps=true", "--steps=1e30", "--steps=-1"):
            self.assert_refused([*self.md, self.crystal, option], "--steps", 2)


class Constraints(MetalTest):
    def test_fixed_atoms_ids_origin_and_masses_survive(self):
        places = [[-0.1, 0.0, 0.0], [1.8, 1.8, 0.1], [1.8, 0.0, 1.8], [0.0, 1.7, 1.8]]
        state = self.folder / "state.xyz"
        for masks in (["F", "T", "T", "T"], ["F F F", "T T T", "T T T", "T F T"]):
            rows = [f"Cu {' '.join(map(str, places[i]))} {7 - 2 * i} {60 + i} {masks[i]}" for i in range(4)]
            keys = 'Lattice="3.6 0 0 0 3.6 0 0 0 3.6" Origin="-1 0 0.5" '
            columns = f":id:I:1:masses:R:1:move_mask:L:{len(masks[0].split())}"
            start = self.write("start.xyz", xyz(columns, *rows, keys=keys))
            options = ["--steps=30", "--langevin=900", "--final", state, "--overwrite"]
            self.result(*self.md, start, "--replicate=2,1,1", "--temperature=900", *options, warning="")
            self.result(*self.md, state, *options, warning="")
            (end,) = read_frames(state)
            self.assertEqual(end["id"], [7, 5, 3, 1, 14, 12, 10, 8])
            self.assertEqual((end["Origin"], end["masses"]), ("-1 0 0.5", [60, 61, 62, 63] * 2))
            self.assertEqual([" ".join(mask) for mask in end["move_mask"]], masks * 2)
            for place, now, mask in zip(places, end["pos"], masks, strict=False):
                is_fixed = [flag == "F" for flag in (mask.split() * 3)[:3]]
                self.assertEqual([a == b for a, b in zip(place, now, strict=True)], is_fixed)
            for mass, velocity, momentum in zip(end["masses"], end["velo"], end["momenta"], strict=True):
                self.assert_close(momentum, [mass * v / ASE_SPEED for v in velocity], 1e-14)

    def test_a_fixed_atoms_velocity_is_dropped_with_a_warning(self):
        moving = self.write("moving", xyz(":move_mask:L:1:momenta:R:3", "Cu 0 0 0 F 1 0 0"))
        self.assertEqual(self.result(*self.md, moving, "--steps=0", warning="set to zero")["thermo"][0]["ke"], 0)
