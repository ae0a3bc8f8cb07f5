"""Each command's results and messages."""

import json
import math

from command import REFERENCE, CommandTest, MetalTest, cases, needs_reference, read_npy


class General(CommandTest):
    def test_the_demo_meets_its_known_answers(self):
        rows = self.result("demo")["kernels"]
        names = (
            "field radial projectors eam gravity multipole regular bessel spin-orbit augmentation adp meam relax npt"
        )
        self.assertEqual([row["kernel"] for row in rows], names.split())
        for row in rows:
            self.assert_close(row["computed"], row["known"], row["tolerance"])
            self.assertGreater(row["rate"], 0)

    def test_info_names_the_back_end(self):
        self.assertIn(self.result("info")["backend"], self.call("info").stdout)

    def test_bad_usage_has_status_2(self):
        self.assert_refused([], "subcommand", 2)
        self.assert_refused(["eam", "a.xyz"], "--potential", 2)
        self.assert_refused(["gravity", "a", "--softening", "nan"], "--softening", 2)
        self.assert_refused(["projectors", "a", "--pseudo", "Si=b", "--k=0,0", "--cutoff=1", "--output=c"], "--k", 2)

    def test_a_mistyped_subcommand_is_named(self):
        self.assert_refused(["gravty", "file"], "'gravty' is not a subcommand; they are eam, md, gravity", 2)

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            self.assertEqual(self.call("info", stdout=full).returncode, 1)


class Gravity(CommandTest):
    def test_two_bodies(self):
        table = self.write("pair", "2 0 0 0 0 0 0\n3 0 4 0 1 0 0\n")
        found = self.result("gravity", table, "--G", 2, "--output", self.folder / "fields")
        self.assert_close(
            [found[key] for key in ("n", "potential_energy", "kinetic_energy", "virial_ratio")],
            [2, -3, 1.5, 0.5],
            1e-15,
        )
        first_row = (self.folder / "fields").read_text().splitlines()[1]
        self.assert_close([float(x) for x in first_row.split()], [-1.5, 0, 0.375, 0, 6 / 64, 0, 0], 1e-15)
        self.assertRegex(self.call("gravity", table).stdout, r"\nG +1 ")

    def test_coincident_particles_are_counted(self):
        done = self.call("gravity", self.write("twins", "1 1 1 1 0 0 0\n" * 3), "--json")
        self.assertIn("3 coincident pairs", done.stderr)
        self.assertIsNone(json.loads(done.stdout)["virial_ratio"])

    def test_bad_files_leave_older_output_alone(self):
        old = self.write("old", "kept")
        self.assert_refused(
            ["gravity", self.write("cut", "1 0 0 0 0 0 0\n1 2"), "--output", old], "cut:2: the row has 2"
        )
        self.assert_refused(["gravity", self.folder / "absent"], "absent: cannot read the file")
        self.assertEqual(old.read_text(), "kept")

    @needs_reference
    def test_reference_cases(self):
        for folder, case in cases("gravity"):
            with self.subTest(folder.name):
                units = [] if case["format"] == "amuse-txt" else ["--G", case["G"]]
                found = self.result(
                    "gravity", folder / "particles.txt", *units, "--softening", case["softening"], "--per-particle"
                )
                self.assertEqual((found["n"], found["format"], found["G"]), (case["n"], case["format"], case["G"]))
                for key in ("potential_energy", "kinetic_energy"):
                    self.assert_close(found[key], case[key], 1e-13)
                for key in ("potential", "acceleration", "jerk"):
                    self.assert_close(
                        found[key], read_npy(folder / f"{key}.npy")[1], 1e-13 if key == "potential" else 1e-11
                    )


class Metal(MetalTest):
    def test_a_dimer_has_its_closed_form(self):
        found = self.result("eam", *self.potential, self.dimer)
        self.assert_close([found["energy"], found["forces"][1]], [0.5, 1.75, 0, 0], 1e-8)
        self.assertIn("0.5 eV", self.call("eam", *self.potential, self.dimer).stdout)

    def test_adp_is_detected_and_adds_its_terms(self):
        # With u = 0.5 and w = 0.25, each atom of the dimer gains (u r)^2 / 2 + (w r^2)^2 / 3.
        adp = self.write("metal.txt", self.potential[1].read_text() + "0.5 " * 401 + "\n" + "0.25 " * 401 + "\n")
        for style in ([], ["--style", "adp"]):
            found = self.result("eam", "--potential", adp, *style, self.dimer, warning="")
            self.assertEqual(found["style"], "adp")
            self.assert_close([found["energy"], found["forces"][1][0]], [0.5 + 1 + 2 / 3, 1.75 - 1 - 4 / 3], 1e-8)
        self.assert_refused(["eam", "--potential", adp, "--style", "eam/alloy", self.dimer], "whose style is adp")

    def test_a_step_in_a_table_turns_mixed_precision_into_double(self):
        mixed = [self.crystal, "--precision", "mixed"]
        self.assertEqual(self.result("eam", *self.potential, *mixed, warning="")["precision"], "mixed")
        *rows, last = self.potential[1].read_text().splitlines()
        values = [float(z) + 3 * (k < 360) for k, z in enumerate(last.split())]
        stepped = ["--potential", self.write("stepped", "\n".join([*rows, " ".join(map(repr, values))]))]
        for command in (["eam"], ["md", "--dt", 0.001, "--steps", 0]):
            found = self.result(*command, *stepped, *mixed, warning="pair table of Cu-Cu has a step")
            self.assertEqual(found["precision"], "double")

    def test_elements_are_matched_by_name(self):
        gold = self.write("gold.xyz", "2\n\nAu 0 0 0\nAu 2 0 0\n")
        self.assert_refused(["eam", *self.potential, gold], "'Au' is not in")
        self.assert_close(self.result("eam", *self.potential, "--types", "Cu", gold)["energy"], 0.5, 1e-8)

    def test_overlaps_are_refused_and_compression_is_warned_of(self):
        self.assert_refused(
            ["eam", *self.potential, self.write("same.xyz", "2\n\nCu 1 0 0\nCu 1 0 0\n")], "same.xyz: atom 0"
        )
        dense = self.write("dense.xyz", '1\nLattice="1 0 0 0 1 0 0 0 1"\nCu 0 0 0\n')
        self.assertIn("past the end", self.call("eam", *self.potential, dense).stderr)
        self.assertIn("past the end", self.call(*self.md, dense, "--steps", 1).stderr)

    def test_a_run_continues_from_its_final_state(self):
        bath = ["--langevin", 300, "--thermo", 10]
        start = [*self.md, self.crystal, *bath, "--replicate", "2,3,1", "--temperature", 500]
        frames, state = self.folder / "frames.xyz", self.folder / "state.xyz"
        whole = self.result(*start, "--steps", 25)
        self.result(*start, "--steps", 10, "--trajectory", frames, "--every", 5, "--final", state)
        self.assertEqual([row["step"] for row in whole["thermo"]], [0, 10, 20, 25])
        self.assertEqual(len(frames.read_text().splitlines()), 3 * 26)
        for source in (state, frames):
            last = self.result(*self.md, source, *bath, "--steps", 15)["thermo"][-1]
            self.assert_close(list(last.values()), list(whole["thermo"][-1].values()), 1e-10)

    def test_a_blow_up_keeps_the_frames_and_the_rows(self):
        frames = self.folder / "frames.xyz"
        arguments = ["md", *self.potential, self.dimer, "--dt", 5, "--steps", 9, "--trajectory", frames, "--json"]
        done = self.call(*arguments)
        printed = json.loads(done.stdout)
        self.assertEqual((done.returncode, [row["step"] for row in printed["thermo"]]), (1, [0]))
        self.assertIn("blew up at step 1: atom 0", printed["error"])
        self.assertIn("potentia: " + printed["error"], done.stderr)
        self.assertEqual(len(frames.read_text().splitlines()), 4)

    def test_replication_has_limits(self):
        self.assert_refused([*self.md, self.crystal, "--steps", 1, "--replicate", "9999,9999,9999"], "the limit is")
        self.assert_refused([*self.md, self.dimer, "--steps", 1, "--replicate", "1,2,1"], "not periodic")

    @needs_reference
    def test_reference_cases(self):
        for folder, case in cases("eam"):
            potentials = [f"--potential={folder.parent / 'potentials' / name}" for name in case["potential"]]
            for structure in folder.glob("structure.*"):
                with self.subTest(str(structure)):
                    found = self.result("eam", structure, *potentials, "--style", case["style"])
                    for key in ("energy", "virial", "forces", "energies", "virials"):
                        self.assert_close(found[key], case[key], 1e-10, floor=1)

    @needs_reference
    def test_reference_run(self):
        eam = REFERENCE / "eam"
        found = self.result(
            "md",
            eam / "md/start.data",
            "--potential",
            eam / "potentials/Cu_u3.eam",
            "--steps=100",
            "--dt=0.005",
            "--thermo=10",
        )
        expected = json.loads((eam / "md/thermo.json").read_text())
        for key in ("step", "pe", "ke", "temp", "press"):
            self.assert_close([row[key] for row in found["thermo"]], [row[key] for row in expected["thermo"]], 1e-9)


class Projectors(CommandTest):
    def test_a_gaussian_projector_is_normalised_and_bad_input_writes_nothing(self):
        radii = [0.02 * k for k in range(500)]
        beta = " ".join(repr(2 * math.pi**-0.25 * r * math.exp(-r * r / 2)) for r in radii)
        mesh = " ".join(map(repr, radii))
        text = (
            f'<UPF><PP_HEADER element="Si" mesh_size="500" number_of_proj="1"/><PP_MESH><PP_R>{mesh}</PP_R></PP_MESH>'
            f'<PP_NONLOCAL><PP_BETA.1 angular_momentum="0">{beta}</PP_BETA.1><PP_DIJ>3</PP_DIJ></PP_NONLOCAL></UPF>'
        )
        out = self.folder / "out"
        command = [
            "projectors",
            self.write("si.xyz", '1\nLattice="6 0 0 0 6 0 0 0 6"\nSi 1 2 3\n'),
            "--k=-0.2,0,0.1",
            "--cutoff=5",
            "--output",
            out,
        ]
        self.assert_refused([*command, "--pseudo", f"Si={self.write('cut.upf', text[:900])}"], "cut.upf:1: ")
        self.assert_refused([*command, "--pseudo", "C=c.upf"], "--pseudo Si=FILE")
        self.assertFalse(out.exists())
        self.result(*command, "--pseudo", f"Si={self.write('si.upf', text)}")
        self.assert_close(sum(x * x for x in read_npy(out / "beta.npy")[1]), 1, 1e-7)
        self.assertEqual(read_npy(out / "d_matrix.npy"), ((1, 1), [1.5]))

    def test_the_default_is_simpsons_rule_over_the_longest_projectors_points(self):
        # SIRIUS ends the first projector at its own index. Quantum ESPRESSO integrates r^2 up to r = 2.
        mesh = " ".join(str(0.25 * k) for k in range(9))
        betas = "".join(
            f'<PP_BETA.{i} angular_momentum="0" cutoff_radius_index="{points}">{mesh}</PP_BETA.{i}>'
            for i, points in ((1, 5), (2, 9))
        )
        upf = self.write(
            "si.upf",
            f'<UPF><PP_HEADER element="Si" mesh_size="9" number_of_proj="2"/><PP_MESH><PP_R>{mesh}</PP_R>'
            f"<PP_RAB>{'0.25 ' * 9}</PP_RAB></PP_MESH><PP_NONLOCAL>{betas}<PP_DIJ>1 0 0 1</PP_DIJ></PP_NONLOCAL></UPF>",
        )
        crystal = self.write("si.xyz", '1\nLattice="4 0 0 0 4 0 0 0 4" pbc="T T T" units=bohr\nSI 0 0 0\n')

        def first_projector(*options):
            self.result(
                "projectors",
                crystal,
                f"--pseudo=si={upf}",
                "--cutoff=0.1",
                "--output",
                self.folder,
                *options,
                warning="",
            )
            return read_npy(self.folder / "beta.npy")[1][0]

        self.assert_close(first_projector(), math.sqrt(4 * math.pi / 64) * 8 / 3, 1e-12)
        self.assertEqual(first_projector("--quadrature=qe"), first_projector())
        self.assertLess(first_projector("--quadrature=sirius"), first_projector() / 4)

    @needs_reference
    def test_reference_cases(self):
        def by_miller_index(folder):
            (rows, size), beta = read_npy(folder / "beta.npy")
            miller = read_npy(folder / "miller.npy")[1]
            order = sorted(range(size), key=lambda g: miller[3 * g : 3 * g + 3])
            return [miller[3 * g : 3 * g + 3] for g in order], [
                [beta[2 * (row * size + g) + part] for g in order for part in (0, 1)] for row in range(rows)
            ]

        for folder, case in cases("projectors"):
            with self.subTest(folder.name):
                pseudos = [f"--pseudo={name}={folder / path}" for name, path in case["pseudo"].items()]
                k = ",".join(map(str, case["k_fractional"]))
                self.result(
                    "projectors",
                    folder / case["structure"],
                    *pseudos,
                    f"--k={k}",
                    "--quadrature=sirius",
                    "--cutoff",
                    case["gk_cutoff"],
                    "--output",
                    self.folder,
                )
                (miller, beta), (expected_miller, expected_beta) = by_miller_index(self.folder), by_miller_index(folder)
                self.assertEqual((miller, len(beta)), (expected_miller, case["num_beta"]))
                for row, expected in zip(beta, expected_beta, strict=False):
                    self.assert_close(row, expected, 1e-12)
                self.assert_close(
                    read_npy(self.folder / "d_matrix.npy")[1], read_npy(folder / "d_matrix.npy")[1], 1e-12
                )
