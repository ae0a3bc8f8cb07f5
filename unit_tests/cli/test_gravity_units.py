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

    def test_labels_that_play_no_part_in_g_are_warned_of(self):
        mcluster = "#Mass_[Msun] x_[pc] y_[pc] z_[pc] vx_[km/s] vy_[km/s] vz_[km/s]"
        for header, options, warning in [
            (mcluster, [], "McLuster's header"),
            (mcluster, ["--units=nbody"], ""),
            (mcluster, ["--G=1"], ""),
            ("m[Msun] x y z vx vy vz", [], "only some columns"),
            ("# in Msun, pc and km/s", [], "speaks of units"),
            (self.labelled("Msun", "pc", "km/s"), ["--G=1"], "G is 0.00430092"),
            (self.labelled("Msun", "pc", "km/s"), ["--units=nbody"], "physical units"),
        ]:
            found = self.result("gravity", self.binary(header, 1, 2, 3), *options, warning=warning)
            self.assertEqual((found["potential_energy"], found["kinetic_energy"]), (-0.5, 9))
