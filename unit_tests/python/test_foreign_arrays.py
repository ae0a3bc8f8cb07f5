"""Byte orders, masks, units, gradients and lazy signs are honoured or refused."""

import subprocess
import sys

import numpy as np
import pytest
from conftest import on_gpu
from numpy.testing import assert_allclose, assert_array_equal

import potentia

MASS, POSITION = np.array([1.0, 2.0]), np.array([[0.0, 0, 0], [0, 4, 0]])
# This adds 2 psi.
DOUBLING = {"strength": (2, 0, 0), "grid_vectors": np.zeros((3, 3)), "origin": (-1, 0, 0)}


def test_big_endian_arrays_convert(place, gaussian_upf):
    assert potentia.gravity(place.put(MASS), POSITION.astype(">f8")).potential_energy == -0.5
    assert potentia.gravity(MASS.astype(">i4"), POSITION.astype(">f4")).potential_energy == -0.5
    out = np.ones((2, 2, 2), ">c16")
    potentia.add_linear_field(out, np.full(out.shape, 1j, ">c8"), **DOUBLING)
    assert_array_equal(out, 1 + 2j)
    projectors = potentia.Projectors(
        gaussian_upf, 8 * np.eye(3, dtype=">f8"), np.zeros(1, ">i8"), [[0, 0, 0]], cutoff=2
    )
    psi, d = np.eye(2, len(projectors.miller)), np.full((1, 1, 1), 2 + 1j)
    assert_array_equal(projectors.apply(psi, d=d.astype(">c16")), projectors.apply(psi, d=d))


def test_masked_entries_are_refused():
    assert potentia.gravity(np.ma.array(MASS, mask=False), POSITION).potential_energy == -0.5
    masked = np.ma.masked_equal(POSITION, 4)
    for position in (masked, list(masked), [[0, 0, 0], [0, np.ma.masked, 0]]):
        with pytest.raises(potentia.Error, match="position has masked entries"):
            potentia.gravity(MASS, position)
    with pytest.raises(potentia.Error, match="out has masked entries"):
        potentia.add_linear_field(masked[None], np.ones((1, 2, 3)), **DOUBLING)


@pytest.mark.parametrize("library", ["astropy.units", "pint"])
def test_quantities_are_refused(library, metal):
    units = pytest.importorskip(library)
    units = units.UnitRegistry() if library == "pint" else units
    for call, name in [
        (lambda: potentia.gravity(MASS, POSITION * units.km), "position"),
        (lambda: potentia.gravity([1 * units.kg, 2 * units.g], POSITION), "mass"),
        (lambda: potentia.gravity(MASS, POSITION, softening=1 * units.km), "softening"),
        (lambda: potentia.Dynamics(metal, ["Cu", "Cu"], POSITION * units.nm, dt=1), "positions"),
        (lambda: potentia.Dynamics(metal, ["Cu", "Cu"], POSITION, dt=1 * units.fs), "dt"),
    ]:
        with pytest.raises(potentia.Error, match=f"{name} is a quantity in"):
            call()


@pytest.fixture(params=["cpu", "cuda"])
def tensor(request):
    torch = pytest.importorskip("torch") if request.param == "cpu" else on_gpu("torch")
    return lambda values, **options: torch.tensor(values, device=request.param, **options)


def test_tensors_keep_their_gradients(tensor):
    mass, position = tensor(MASS, requires_grad=True), tensor(POSITION, requires_grad=True)
    assert potentia.gravity(mass, 2 * position).potential_energy == -0.25
    assert mass.requires_grad and position.requires_grad


def test_lazy_conjugation_and_negation_are_resolved(tensor):
    values = np.full((2, 2, 2), 1 + 3j)
    for view, expected in [(lambda z: z.conj(), values.conj()), (lambda z: z.conj().imag, -values.imag)]:
        out = tensor(0 * expected)
        potentia.add_linear_field(out, view(tensor(values)), **DOUBLING)
        assert_allclose(out.cpu().numpy(), 2 * expected)
        out = view(tensor(values))
        potentia.add_linear_field(out, tensor(expected), **DOUBLING)
        assert_allclose(out.resolve_conj().resolve_neg().cpu().numpy(), 3 * expected)


def test_a_call_after_a_fork_raises(metal):
    script = f"""
import os, sys, numpy as np, potentia
position = np.random.default_rng(1).normal(size=(3000, 3))
run = potentia.Dynamics({str(metal)!r}, ["Cu"], [[0, 0, 0]], dt=0.001)
energy = potentia.gravity(np.ones(3000), position).potential_energy
if os.fork() == 0:
    try:
        potentia.gravity(np.ones(3000), position)
    except potentia.Error as error:
        del run
        sys.exit(0 if "spawn" in str(error) else 1)
    sys.exit(1)
assert os.wait()[1] == 0
assert potentia.gravity(np.ones(3000), position).potential_energy == energy
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
