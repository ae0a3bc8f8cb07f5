"""potentia.gpaw.CSCG against GPAW's own, on any number of ranks. Start them with unit_tests/gpaw/run."""

import os
import sys
import unittest
from unittest import mock

import numpy as np
from cases import STEP, TIGHT, Laser, propagate
from gpaw.mpi import world
from gpaw.tddft.abc import PML, LinearAbsorbingBoundary, P4AbsorbingBoundary
from gpaw.tddft.ehrenfest import EhrenfestVelocityVerlet
from gpaw.tddft.solvers import CSCG, BiCGStab
from gpaw.xc import XC

import potentia.gpaw

CENTRE = np.array([[2.6, 2.8, 3.0]])


def move_atoms(td, steps):
    td.atoms.set_velocities(0.05 * np.random.default_rng(1).normal(size=(len(td.atoms), 3)))
    dynamics = EhrenfestVelocityVerlet(td, setups="hgh" if td.propagator.todict()["name"] == "EFSICN_HGH" else "paw")
    for _ in range(steps):
        dynamics.propagate(STEP)


class Comparison(unittest.TestCase):
    def compare(self, name, obstacle=None, peer=CSCG, tight=TIGHT, **options):
        """Without an obstacle, GPAW's own solver must not run at all."""
        options.setdefault("parallel", {"domain": world.size})
        expected, _ = propagate(name, peer(**tight), **options)
        solver = potentia.gpaw.CSCG(**tight, device=os.environ.get("POTENTIA_TEST_DEVICE", "auto"))
        with mock.patch.object(CSCG, "solve", autospec=True, side_effect=CSCG.solve) as gpaws_solve:
            found, messages = propagate(name, solver, **options)
        self.assertLess(world.max_scalar(np.abs(found - expected).max()), 1e-9)
        self.assertEqual(gpaws_solve.called, obstacle is not None)
        self.assertEqual(world.sum_scalar(len(messages)), int(obstacle is not None))
        if obstacle is not None:
            self.assertIn(obstacle, solver.obstacle)
            self.assertTrue(all(obstacle in message for message in messages))


class Quick(Comparison):
    def test_a_kick_and_a_laser(self):
        self.compare("water", td_potential=Laser())

    def test_a_solve_that_fails_raises_as_in_gpaw(self):
        with self.assertRaisesRegex(RuntimeError, "in 2 iterations"):
            propagate("water", potentia.gpaw.CSCG(max_iterations=2), steps=1)

    def test_a_term_that_only_the_comparison_can_find(self):
        def add_a_term(td):
            apply = td.wfs.kin.apply

            def with_a_term(psi, out, phases):
                apply(psi, out, phases)
                if world.rank == world.size - 1:
                    out[:, 0, 0, 0] += 1e-6 * psi[:, 0, 0, 0]

            td.wfs.kin.apply = with_a_term

        self.compare("water", "a term that Potentia does not know", steps=1, prepare=add_a_term)


class Covered(Comparison):
    def test_a_kick(self):
        self.compare("water")

    def test_the_other_crank_nicolson_propagators(self):
        self.compare("water", propagator="ECN", td_potential=Laser())
        self.compare("water", propagator="ETRSCN", steps=3)

    def test_spin(self):
        self.compare("radical", td_potential=Laser())

    def test_a_skewed_open_cell(self):
        self.compare("triclinic", td_potential=Laser())

    def test_a_skewed_periodic_cell(self):
        self.compare("silicon", td_potential=Laser())

    def test_k_points_with_real_phases(self):
        self.compare("chain", td_potential=Laser())

    def test_k_points_with_complex_phases(self):
        self.compare("far apart", kick=(2e-4, 1e-4, 0))

    def test_k_points_at_which_gpaws_cscg_does_not_converge(self):
        self.compare("silicon, k-points", peer=BiCGStab)

    def test_absorbing_boundaries(self):
        for boundary in LinearAbsorbingBoundary(1.5, 0.1, CENTRE), P4AbsorbingBoundary(1.5, 0.1, CENTRE, 1.0):
            self.compare("water", prepare=lambda td, boundary=boundary: td.set_absorbing_boundary(boundary))

    def test_other_stencils(self):
        self.compare("radius 1")
        self.compare("radius 6")

    def test_a_hubbard_term_within_dh(self):
        self.compare("hubbard")

    def test_atoms_that_move(self):
        self.compare("water", propagator="EFSICN_HGH", advance=move_atoms, steps=2)


@unittest.skipIf(world.size == 1, "needs several ranks")
class Divided(Comparison):
    def test_domains_along_each_axis(self):
        for domain in np.eye(3, dtype=int) * (world.size - 1) + 1:
            self.compare("silicon, k-points", peer=BiCGStab, steps=2, parallel={"domain": tuple(domain)})

    def test_bands(self):
        self.compare("water", td_potential=Laser(), parallel={"band": world.size})

    def test_k_points(self):
        self.compare("chain", parallel={"kpt": world.size})


class HandedOver(Comparison):
    def test_ehrenfest_dynamics(self):
        self.compare("water", "EhrenfestPAWSICN", propagator="EFSICN", advance=move_atoms, steps=1)

    def test_a_meta_gga(self):
        """conda-forge's GPAW has no libxc, which its meta-GGAs need. So this takes one that is written in Python."""

        def use_a_meta_gga(td):
            xc = XC("2D-MGGA", parameters=np.array([1, 6.5, 0, 1, 1, -1, 0, 1]))
            xc.initialize(td.density, td.hamiltonian, td.wfs)
            xc.set_positions(td.spos_ac)
            td.hamiltonian.xc = xc

        self.compare("water", "meta-GGA", steps=1, prepare=use_a_meta_gga)

    def test_a_perfectly_matched_layer(self):
        self.compare("water", "PML", steps=2, prepare=lambda td: td.set_absorbing_boundary(PML(3.5, 1e-4)))

    def test_the_krylov_propagator(self):
        self.compare("water", "Krylov", propagator="SIKE", steps=1)

    def test_a_term_that_switches_on_later(self):
        def add_a_term(td):
            apply = td.td_hamiltonian.apply

            def with_a_term(kpt, psi, out, calculate_P_ani=True):
                apply(kpt, psi, out, calculate_P_ani)
                out += 0.1 * td.time * psi

            td.td_hamiltonian.apply = with_a_term

        self.compare("water", "a Hamiltonian of its own", steps=2, prepare=add_a_term)


if __name__ == "__main__":
    # The other ranks would wait for one that has failed.
    if not unittest.main(warnings="ignore", failfast=world.size > 1, exit=False).result.wasSuccessful():
        world.abort(1) if world.size > 1 else sys.exit(1)
