"""Chains of Dynamics objects, and pickled ones."""

import copy
import pickle

import ase.io
import numpy as np
import pytest
from ase.build import bulk
from ase.constraints import FixAtoms
from conftest import ROOT
from numpy.testing import assert_allclose

import potentia

BATH = {"dt": 0.002, "langevin": 300, "damping": 0.05}


@pytest.fixture
def atoms():
    atoms = bulk("Cu", a=3.6, cubic=True).repeat(3)
    atoms.symbols[::3] = "Ni"
    return atoms


@pytest.mark.parametrize("steps, links", [(1, 700), (50, 40)])
def test_a_chain_of_new_objects_samples_the_temperature(metal, atoms, steps, links):
    positions, velocities, found = atoms.positions, None, []
    for _ in range(links):
        run = potentia.Dynamics(metal, atoms.symbols, positions, atoms.cell, velocities=velocities, **BATH)
        found.append(run.advance(steps).temp)
        positions, velocities = run.state()
    assert np.mean(found[links // 4 :]) == pytest.approx(300, rel=0.07)  # four standard errors


@pytest.mark.parametrize("stored", [False, True])
def test_atoms_whose_info_is_never_renewed_get_new_noise(metal, atoms, stored):
    if stored:
        atoms = ase.io.read(ROOT / "unit_tests/cli/stored/format_2.extxyz")
    else:
        atoms = potentia.Dynamics.from_atoms(metal, atoms, temperature=300, **BATH).to_atoms()
    keys = set()
    for _ in range(4):
        run = potentia.Dynamics.from_atoms(metal, atoms, **BATH)
        run.advance(3)
        end = run.to_atoms()
        atoms.positions, atoms.arrays["momenta"] = end.positions, end.get_momenta()
        keys.add(run.continuation.split(":")[1])
    assert len(keys) == 4


def test_the_noise_goes_on_through_arrays_and_through_a_file_of_ase(metal, atoms, tmp_path):
    run = potentia.Dynamics.from_atoms(metal, atoms, temperature=300, seed=4, **BATH)
    run.advance(10)
    middle = run.to_atoms()
    middle.wrap()
    ase.io.write(tmp_path / "state.xyz", middle)
    positions, velocities = run.state()
    arrays = {"velocities": velocities, "masses": atoms.get_masses(), "step": 10, "continuation": run.continuation}
    others = [
        potentia.Dynamics(metal, atoms.symbols, positions, run.cell, seed=4, **arrays, **BATH),
        potentia.Dynamics.from_atoms(metal, ase.io.read(tmp_path / "state.xyz"), seed=4, **BATH),
    ]
    expected = run.advance(10)
    for other in others:
        assert other.advance(10) == pytest.approx(expected, rel=1e-6)
    with pytest.raises(potentia.Error, match="continuation is 'x'"):
        potentia.Dynamics.from_atoms(metal, atoms, continuation="x", **BATH)


class Logged(potentia.Dynamics):
    pass


@pytest.mark.parametrize("steps", [0, 13])
def test_a_pickled_run_goes_on_as_the_run_does_without_the_potentials_file(metal, atoms, steps):
    atoms.set_tags(range(len(atoms)))
    atoms.set_constraint(FixAtoms([5]))
    run = Logged.from_atoms(metal, atoms, temperature=500, seed=9, pressure=1e4, precision="mixed", **BATH)
    run.rows = [run.advance(steps, ramp_to=400)]
    run.dt, run.barostat = 0.001, "aniso"
    stored = pickle.dumps(run)
    metal.unlink()
    others = [pickle.loads(stored), copy.deepcopy(run), copy.copy(run)]
    for more in (0, 20):
        expected = run.advance(more)
        for other in others:
            row = other.advance(more)
            assert (*row, row.time, row.volume) == pytest.approx((*expected, expected.time, expected.volume), rel=1e-5)
    for other in others:
        assert (type(other), other.rows, other.langevin, other.barostat) == (Logged, run.rows, 400, "aniso")
        assert_allclose(other.to_atoms().positions, run.to_atoms().positions, atol=1e-6)
        assert other.to_atoms().get_tags().tolist() == atoms.get_tags().tolist()


def test_a_pickled_run_keeps_its_symbols_and_its_kind_of_array(metal):
    jax = pytest.importorskip("jax")
    with jax.enable_x64():
        run = potentia.Dynamics(metal, ["ni", "Cu", "CU"], 2.5 * jax.numpy.eye(3), dt=0.001)
        again = pickle.loads(pickle.dumps(run))
        assert isinstance(again.forces(), jax.Array)
        assert_allclose(again.forces(), run.forces(), atol=1e-13)
    assert again.to_atoms().get_chemical_symbols() == ["Ni", "Cu", "Cu"]
