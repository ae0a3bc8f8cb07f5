"""Steering a run, relaxing, and the way from and to ASE."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ase.build import bulk
from ase.constraints import FixAtoms, FixBondLength, FixCartesian, FixCom, FixedLine, FixedPlane, FixScaled
from ase.io import read
from ase.units import bar
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal

import potentia

VOIGT = [0, 1, 2, 5, 4, 3]


@pytest.fixture
def atoms():
    atoms = bulk("Cu", a=3.6, cubic=True).repeat(2)
    atoms.symbols[::3] = "Ni"
    atoms.rattle(0.05, seed=1)
    atoms.set_masses(np.linspace(40, 80, 32))
    atoms.set_momenta(np.random.default_rng(1).normal(size=(32, 3)))
    return atoms


def test_a_row_still_unpacks_to_five_and_has_more(metal, atoms):
    row = potentia.Dynamics.from_atoms(metal, atoms, dt=0.002, step=10).advance(0)
    step, pe, ke, temp, press = row
    assert row == potentia.Thermo(step, pe, ke, temp, press)
    atoms.calc = potentia.ase.EAM(metal)
    assert (step, row.time, row.volume) == pytest.approx((10, 0.02, atoms.get_volume()))
    assert (pe, ke) == pytest.approx((atoms.get_potential_energy(), atoms.get_kinetic_energy()), rel=1e-6)
    assert_allclose(row.stress[VOIGT], atoms.get_stress(include_ideal_gas=True) / bar, rtol=1e-6, atol=0.01)
    assert pickle.loads(pickle.dumps(row)).time == row.time


def test_atoms_go_in_and_come_out_whole(metal, atoms):
    atoms.pbc = [True, False, True]
    atoms.set_tags(range(32))
    atoms.set_constraint(
        [FixAtoms([0, -1]), FixCartesian(1, [1, 0, 0]), FixedPlane(2, [0, 0, 2]), FixedLine(3, [0, 1, 0])]
    )
    atoms.constraints.append(FixScaled(4, [0, 1, 0]))
    run = potentia.Dynamics.from_atoms(metal, atoms, dt=0.001)
    row, end = run.advance(20), run.to_atoms()
    stayed = np.zeros((32, 3), bool)
    stayed[[0, -1]], stayed[1, 0], stayed[2, 2], stayed[3, ::2], stayed[4, 1] = [True] * 5
    assert_array_equal(end.positions == atoms.positions, stayed)
    assert (end.get_tags().tolist(), end.pbc.tolist(), len(end.constraints)) == ([*range(32)], [True, False, True], 5)
    assert (end.get_potential_energy(), end.get_kinetic_energy()) == pytest.approx((row.pe, row.ke), rel=1e-6)
    fresh = end.copy()
    fresh.calc = potentia.ase.EAM(metal)
    assert_allclose(run.forces(), fresh.get_forces(apply_constraint=False), atol=1e-11)
    assert_allclose(end.get_stress(), fresh.get_stress(), atol=1e-12)
    assert_array_equal(run.stress(), row.stress)

    plain = potentia.Dynamics(
        metal, atoms.symbols, atoms.positions, atoms.cell, dt=0.001, fixed=stayed, temperature=300
    )
    again = potentia.Dynamics.from_atoms(metal, plain.to_atoms(), dt=0.001)
    assert plain.to_atoms().get_masses().tolist() == [60] * 32
    assert again.advance(5) == pytest.approx(plain.advance(5))


def test_a_chain_of_objects_equals_one_steered_run(metal, atoms):
    atoms.set_constraint(FixCom())
    run = potentia.Dynamics.from_atoms(metal, atoms, dt=0.001)
    for settings in (
        {"dt": 0.002, "langevin": 600, "damping": 0.05},
        {"dt": 0.001, "langevin": 300, "pressure": 1e4, "barostat": "aniso", "barostat_damping": 0.02},
        {"dt": 0.001, "pressure": None, "langevin": None},
    ):
        for name, value in settings.items():
            setattr(run, name, value)
        assert {name: getattr(run, name) for name in settings} == settings
        link = potentia.Dynamics.from_atoms(
            metal, atoms, **{"damping": 0.05 if settings["langevin"] else 0.1, **settings}
        )
        found, expected = link.advance(13), run.advance(13)
        assert (*found, found.time, found.volume) == pytest.approx(
            (*expected, expected.time, expected.volume), rel=1e-9
        )
        atoms = link.to_atoms()
    assert_allclose(atoms.get_momenta().sum(0), 0, atol=1e-10)


def test_a_ramp_ends_at_its_temperature(metal, atoms):
    ramped, steered = (potentia.Dynamics.from_atoms(metal, atoms, dt=0.001, langevin=900) for _ in range(2))
    ramped.advance(1200, ramp_to=300)  # more than one slice
    assert ramped.langevin == 300
    for step in range(1, 1201):
        steered.langevin = 900 - step / 2
        steered.advance(1)
    assert ramped.advance(5) == pytest.approx(steered.advance(5), rel=1e-6)


def test_the_atoms_follow_a_new_cell_and_a_refusal_changes_nothing(metal, atoms):
    run = potentia.Dynamics.from_atoms(metal, atoms, dt=0.001)
    run.cell = run.cell @ [[1.02, 0.01, 0], [0, 1, 0], [0, 0, 0.99]]
    atoms.set_cell(run.cell, scale_atoms=True)
    assert_allclose(run.state()[0], atoms.positions, atol=1e-13)
    for name, value, message in [
        ("dt", 0, "dt is 0"),
        ("langevin", -1, "temperature is -1"),
        ("pressure", 0, "needs a thermostat"),
        ("barostat", "full", "iso, aniso"),
        ("cell", np.zeros((3, 3)), "independent"),
    ]:
        before = getattr(run, name)
        with pytest.raises(potentia.Error, match=message):
            setattr(run, name, value)
        assert_array_equal(getattr(run, name), before)
    with pytest.raises(ValueError, match="read-only"):
        run.cell[0, 0] = 9
    with pytest.raises(potentia.Error, match="needs a thermostat"):
        run.advance(5, ramp_to=300)
    assert run.advance(0).pe == pytest.approx(potentia.ase.EAM(metal).get_potential_energy(atoms))


def test_what_cannot_be_kept_is_refused(metal, atoms):
    for constraints in ([FixBondLength(0, 1)], [FixedPlane(0, [1, 1, 0])], [FixCom(), FixAtoms([0])]):
        atoms.set_constraint(constraints)
        with pytest.raises(potentia.Error, match="cannot be kept"):
            potentia.Dynamics.from_atoms(metal, atoms, dt=0.001)
        with pytest.raises(potentia.Error, match="cannot be kept"):
            potentia.relax(metal, atoms)
    for change, message in [({"fixed": [0, 1]}, "True or False"), ({"masses": [1]}, "masses"), ({"step": -1}, "step")]:
        with pytest.raises(potentia.Error, match=message):
            potentia.Dynamics(metal, ["Cu", "Ni"], np.eye(3)[:2], dt=0.001, **change)


def test_relax_meets_its_tolerance_or_raises(metal, atoms):
    atoms.set_constraint(FixAtoms([0]))
    start = atoms.copy()
    result = potentia.relax(metal, atoms, fmax=1e-7, cell="full", pressure=1e4)
    assert atoms == start and result.converged
    fresh = result.atoms.copy()
    fresh.calc = potentia.ase.EAM(metal)
    assert result.energy == pytest.approx(fresh.get_potential_energy()) == result.atoms.get_potential_energy()
    assert np.linalg.norm(fresh.get_forces(), axis=1).max() == pytest.approx(result.fmax, abs=1e-11)
    assert_allclose([result.stress, fresh.get_stress() / bar], [[-1e4] * 3 + [0] * 3] * 2, atol=0.05)
    assert_allclose(fresh.get_scaled_positions()[0], start.get_scaled_positions()[0], atol=1e-12)
    with pytest.raises(potentia.ConvergenceError, match="not converged in 3 steps") as raised:
        potentia.relax(metal, atoms, steps=3)
    assert not raised.value.result.converged


def test_the_calculator_keeps_its_list_under_a_small_strain(metal, atoms):
    atoms.calc = calculator = potentia.ase.EAM(metal)
    builds = []
    for _ in range(12):
        atoms.set_cell(atoms.cell * 0.99, scale_atoms=True)
        assert_allclose(atoms.get_stress(), potentia.ase.EAM(metal).get_stress(atoms), atol=1e-11)
        builds.append(calculator.list_builds)
    assert builds == [1] * 10 + [2] * 2  # 0.99^10 of the range is below the cutoff


def test_ase_reads_the_results_in_a_frame(metal, atoms, tmp_path):
    atoms.write(tmp_path / "start.xyz")
    program = Path(os.environ.get("POTENTIA_BIN", Path(sys.executable).parent)) / "potentia"
    options = ["--dt=0.001", "--steps=7", "--columns=forces,energies,stresses", "--wrap", "--final=end.xyz"]
    subprocess.run([program, "md", "start.xyz", "--potential", metal, *options], cwd=tmp_path, check=True)
    end = read(tmp_path / "end.xyz")
    calculator = potentia.ase.EAM(metal)
    for name in ("energy", "forces", "energies", "stress", "stresses"):
        assert_allclose(end.calc.results[name], calculator.get_property(name, end), atol=1e-10)
    row = potentia.Dynamics.from_atoms(metal, end, dt=0.002).advance(1)
    assert (row.step, row.time) == (8, pytest.approx(0.009))


def test_the_example_finds_the_expansion_of_copper(reference, tmp_path):
    command = [
        sys.executable,
        ROOT / "examples/thermal_expansion.py",
        reference / "eam/potentials/Cu_u3.eam",
        "Cu",
        "a.png",
    ]
    output = subprocess.check_output(command, cwd=tmp_path, text=True, env={**os.environ, "MPLBACKEND": "agg"})
    lengths = {int(words[0]): float(words[4]) for words in map(str.split, output.splitlines()[:-1])}
    # From LAMMPS's fix npt.
    assert [lengths[0], lengths[300], lengths[1000]] == pytest.approx([3.615, 3.6329, 3.6817], abs=1.5e-3)
    assert (tmp_path / "a.png").stat().st_size > 1000
