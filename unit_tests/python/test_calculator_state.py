"""The calculator's own record of the atoms behaves as ASE's copy and comparison do."""

import numpy as np
import pytest
from ase import Atoms, units
from ase.build import bulk
from ase.calculators.calculator import compare_atoms
from ase.constraints import FixAtoms
from ase.filters import UnitCellFilter
from ase.io import read
from ase.md import VelocityVerlet
from ase.optimize import BFGS
from numpy.testing import assert_allclose, assert_array_equal

import potentia


@pytest.fixture
def atoms(metal):
    atoms = bulk("Cu", a=3.6, cubic=True).repeat((2, 1, 1))
    atoms.symbols[0] = "Ni"
    atoms.rattle(0.05, seed=1)
    atoms.calc = potentia.ase.EAM(metal)
    return atoms


@pytest.mark.parametrize(
    "change",
    [
        lambda a: None,
        lambda a: np.add.at(a.positions, (3, 1), 1e-12),
        lambda a: np.add.at(a.positions, (0, 0), 1e-16),
        lambda a: np.put(a.numbers, 2, 28),
        lambda a: np.put(a.cell.array, 1, 0.1),
        lambda a: np.put(a.pbc, 2, False),
        lambda a: a.set_initial_charges(np.zeros(8)),
        lambda a: a.set_initial_magnetic_moments(np.ones((8, 3))),
        lambda a: a.set_tags(1),
        lambda a: a.pop(),
        lambda a: a.append("Cu"),
        lambda a: a.arrays.update(numbers=a.numbers.astype(np.int32)),
        lambda a: a.arrays.update(positions=np.asfortranarray(a.positions + np.eye(8, 3) / 9)),
        lambda a: a.arrays.update(positions=a.positions.astype(np.float32)),
    ],
)
@pytest.mark.parametrize("looks", [False, True])
def test_it_notices_what_ase_does(metal, atoms, change, looks):
    atoms.get_forces()
    before = atoms.copy()
    assert not looks or atoms.calc.atoms == before
    change(atoms)
    assert sorted(atoms.calc.check_state(atoms)) == sorted(compare_atoms(before, atoms))
    assert_allclose(atoms.get_forces(), potentia.evaluate(metal, atoms).forces, atol=1e-9)


def test_its_atoms_are_a_whole_copy_from_the_time_of_the_calculation(atoms):
    atoms.set_constraint(FixAtoms([1]))
    atoms.set_tags(range(8))
    atoms.set_celldisp([1, 2, 3])
    atoms.info.update(name="a", history=[1])
    expected, energy = atoms.copy(), atoms.get_potential_energy()
    atoms.rattle(0.1)
    atoms.set_tags(0)
    atoms.info["history"].append(2)
    atoms.constraints[0].index[0] = 5
    for kept in (atoms.calc.atoms, atoms.calc.get_atoms()):
        assert kept == expected and kept.info == expected.info and kept.constraints[0].index.tolist() == [1]
        assert_array_equal(kept.get_tags(), range(8))
        assert_array_equal(kept.get_celldisp(), expected.get_celldisp())
    assert atoms.calc.get_potential_energy() == energy
    assert atoms.calc.get_stress().shape == (6,) and atoms.calc.atoms == expected
    atoms.calc.ignored_changes = {"positions"}
    assert atoms.get_potential_energy() == energy
    atoms.calc.reset()
    assert (atoms.calc.atoms, atoms.calc.results) == (None, {})


def test_a_subclass_of_atoms_stays_one(atoms):
    class Own(Atoms):
        pass

    assert atoms.calc.get_potential_energy(Own(atoms)) == pytest.approx(atoms.get_potential_energy())
    atoms.calc.calculate(Own(atoms))
    assert type(atoms.calc.atoms) is Own


def test_ase_optimises_and_integrates_with_it(metal, atoms, tmp_path):
    expected = potentia.relax(metal, atoms, cell="full").energy
    run = potentia.Dynamics.from_atoms(metal, atoms, dt=0.001)
    VelocityVerlet(atoms, units.fs, trajectory=str(tmp_path / "md.traj")).run(10)
    frames = read(tmp_path / "md.traj", ":")
    assert frames[-1].get_potential_energy() == pytest.approx(run.advance(10).pe, abs=1e-6)
    assert BFGS(UnitCellFilter(atoms), logfile=None).run(1e-4, 200)
    assert atoms.get_potential_energy() == pytest.approx(expected, abs=1e-5)
