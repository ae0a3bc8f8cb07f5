"""A signal ends a long call from within, and the object stays usable."""

import signal
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose

import potentia


class Alarm(Exception):
    pass


@contextmanager
def interrupted_soon():
    def ring(*_):
        raise Alarm

    older = signal.signal(signal.SIGALRM, ring)
    try:
        with pytest.raises(Alarm):
            signal.setitimer(signal.ITIMER_REAL, 0.15)
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, older)


def test_a_precise_multipole_sum():
    positions = np.random.default_rng(1).normal(size=(2_000_000, 3))  # which would take minutes
    sources = potentia.GravitySources(1.0, positions, method="fmm", tolerance=1e-6, device="host")
    with interrupted_soon():
        sources.evaluate()
    expected = -np.sum(1 / np.linalg.norm(positions[1:] - positions[0], axis=1))
    assert sources.evaluate(targets=[0]).potential[0] == pytest.approx(expected, rel=1e-6)


def test_the_projectors_stop_before_their_output_is_complete(gaussian_upf):
    positions = np.random.default_rng(1).random((12_000, 3))
    projectors = potentia.Projectors([gaussian_upf], 12 * np.eye(3), [0] * len(positions), positions, cutoff=6)
    psi = np.ones((2000, len(projectors.miller)), complex)
    expected, out = projectors.apply(psi[:1]), np.zeros_like(psi)
    with interrupted_soon():
        projectors.apply(psi, out)
    assert not np.allclose(out[-1], expected[0])
    assert_allclose(projectors.apply(psi[:1]), expected, rtol=1e-12)


@pytest.mark.parametrize("half", [False, True])
def test_a_product_in_parts_equals_that_of_few_bands(gaussian_upf, half):
    chance = np.random.default_rng(1)
    positions = chance.random((1000, 3))
    projectors = potentia.Projectors(
        gaussian_upf, 12 * np.eye(3), [0] * 1000, positions, cutoff=6, gamma_half_sphere=half
    )
    psi = chance.normal(size=(1000, len(projectors.miller))).astype(complex)
    few = projectors.apply(psi[-3:])
    assert_allclose(projectors.apply(psi)[-3:], few, atol=1e-12 * abs(few).max())


def test_a_density_in_rounds_equals_that_of_few_g_vectors(ultrasoft_upf):
    chance, cell = np.random.default_rng(1), 30 * np.eye(3)
    atoms, miller = ([0] * 20_000, chance.random((20_000, 3))), potentia.gk_sphere(cell, [0, 0, 0], 8)
    rho = chance.random((20_000, 1, 1))
    few = potentia.Augmentation(ultrasoft_upf, cell, *atoms, miller=miller[::499]).density(rho)
    found = potentia.Augmentation(ultrasoft_upf, cell, *atoms, miller=miller).density(rho)
    assert_allclose(found[::499], few, atol=1e-8 * abs(few).max())
