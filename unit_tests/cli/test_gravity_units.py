"""G and the units of a particle table."""

import math

from command import CommandTest

G_KMS, G_MYR = 0.00430091733, 0.00449830997959438


class Units(CommandTest):
    def binary(self, header, mass, distance, speed):
        rows = "".join(f"{mass} {sign * distance / 2} 0 0 0 {sign * speed} 0\n" for sign in (1, -1))
        return self.write("binary", f"{header}\n{rows}")

    def labelled(self, mass, length, speed):
        return f"# m[{mass}] " + " ".join([f"{c}[{length}]" for c in "xyz"] + [f"v{c}[{speed}]" for c in "xyz"])

    def test_a_circular_orbit_is_in_equilibrium_in_any_labelled_units(self):
        speed = math.sqrt(1.32712440018e20 / (2 * 149597870700))  # of two suns, one au apart, in m/s
        sun, au_in_pc = 1.988416e30, math.pi / 648000
        for units, values in [
            (("Msun", "pc", "km/s"), (1, au_in_pc, speed / 1000)),
            (("Msun", "pc", "pc/Myr"), (1, au_in_pc, speed / 977.7922)),
            (("Msun", "AU", "AU/yr"), (1, 1, speed / 4740.470)),
            (("kg", "m", "km/s"), (sun, 149597870700, speed / 1000)),
            (("g", "cm", "cm/s"), (sun * 1000, 149597870700e2, speed * 100)),
        ]:
            table = self.binary(self.labelled(*units), *values)
            # PeTar's G is 4e-5 below the one that the Sun's GM gives.
            self.assert_close(self.result("gravity", table, warning="")["virial_ratio"], 0.5, 5e-5)
            for system, G in (("si", 6.67428e-11), ("msun-pc-kms", G_KMS), ("msun-pc-myr", G_MYR)):
                found = self.result("gravity", table, "--units", system, warning="")
                self.assertEqual(found["G"], G)
                self.assert_close(found["virial_ratio"], 0.5, 5e-5)
            self.assert_close(found["potential_energy"], -G_MYR / au_in_pc, 1e-6)

    def test_units_name_the_system_of_a_table_without_labels(self):
        table = self.binary("", 1, 2, 3)
        for system, G in (("nbody", 1), ("msun-pc-kms", G_KMS)):
            found = self.result("gravity", table, "--units", system, warning="")
            self.assertEqual((found["potential_energy"], found["kinetic_energy"]), (-G / 2, 9))
        self.assertEqual(self.result("gravity", table, "--units=msun-pc-kms", "--G=4")["potential_energy"], -2)

    def test_labels_that_leave_g_in_doubt_are_refused_until_an_option_settles_it(self):
        for header, cause, option in [
            ("m[Msun] x y z vx vy vz", "only some columns", "--units=nbody"),
            ("m[kg] x[m] y[m] z[m] vx vy vz", "only some columns", "--G=1"),
            ("# in Msun, pc and km/s", "speaks of units", "--G=1"),
            (self.labelled("1e10 Msun/h", "kpc/h", "km/s"), "cannot be converted", "--G=1"),
        ]:
            table = self.binary(header, 1, 2, 3)
            self.assert_refused(["gravity", table], cause)
            found = self.result("gravity", table, option, warning="")
            self.assertEqual((found["potential_energy"], found["kinetic_energy"]), (-0.5, 9))
        self.assert_refused(["gravity", table, "--units=msun-kpc-kms"], "give --G")
        partly = self.result("gravity", self.binary("m x[pc] y z vx vy vz", 1, 2000, 3), "--units=msun-kpc-kms")
        self.assert_close(partly["potential_energy"], -G_KMS / 2000, 1e-14)

    def test_an_option_that_contradicts_the_labels_is_obeyed_with_a_warning(self):
        table = self.binary(self.labelled("Msun", "pc", "km/s"), 1, 2, 3)
        for option in ("--G=1", "--units=nbody"):
            self.assertEqual(self.result("gravity", table, option, warning="G is 0.00430092")["potential_energy"], -0.5)

    def test_mclusters_masses_tell_its_units(self):
        header = "#Mass_[Msun] x_[pc] y_[pc] z_[pc] vx_[km/s] vy_[km/s] vz_[km/s]"
        for mass, G in ((0.5, 1), (0.8, G_KMS)):
            self.assertEqual(self.result("gravity", self.binary(header, mass, 2, 3), warning="")["G"], G)
        some_rows = self.binary(header, 0.001, 2, 3)
        self.assert_refused(["gravity", some_rows], "settle it with --units nbody or msun-pc-kms")
        self.assertEqual(self.result("gravity", some_rows, "--units=nbody", warning="")["G"], 1)
