"""A Potential that is read once or made from arrays, changed, and pickled."""

import copy
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk
from ase.db import connect
from ase.io import read
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal

import potentia
from potentia import Potential
from potentia.ase import EAM

MEAM_FILES = [ROOT / "unit_tests/made_up" / name for name in ("library.meam", "CuNi.meam")]
STORED = ROOT / "unit_tests/python/stored"
R, RHO = 0.5 * np.arange(11), 5.0 * np.arange(8)


@pytest.fixture
def atoms():
    atoms = bulk("Cu", a=3.6, cubic=True).repeat(2)
    atoms.symbols[::3] = "Ni"
    atoms.rattle(0.05, seed=1)
    return atoms


def dimer(symbols="CuNi", distance=2.2):
    return Atoms(symbols, [[0, 0, 0], [distance, 0, 0]])


def straight(**changes):
    """Straight lines, which the interpolation gives exactly."""
    arguments = {
        "embedding": [-1 * RHO, -2 * RHO],
        "density": [5 - R, 3 * (5 - R)],
        "pair": np.multiply.outer([[1, 4], [4, 2]], 5 - R),
        "dr": 0.5,
        "drho": 5.0,
    }
    return Potential(changes.pop("elements", ["Cu", "Ni"]), **{**arguments, **changes})


def energy(potential, atoms, **options):
    return potentia.evaluate(potential, atoms, **options).energy


def test_tables_from_arrays_give_their_closed_forms():
    r, gap = 2.2, 2.8
    plain = -1 * 3 * gap - 2 * 1 * gap + 4 * gap / r
    assert (straight().style, energy(straight(), dimer())) == ("eam/alloy", pytest.approx(plain))
    by_receiver = straight(density=np.multiply.outer([[1, 5], [7, 3]], 5 - R))
    assert (by_receiver.style, by_receiver.density.shape) == ("eam/fs", (2, 2, 11))
    assert energy(by_receiver, dimer()) == pytest.approx(-1 * 7 * gap - 2 * 5 * gap + 4 * gap / r)
    ones = np.multiply.outer(np.ones((2, 2)), 5 - R)
    angular = straight(dipole=0.1 * ones, quadrupole=0.01 * ones)
    extra = (0.1 * gap * r) ** 2 + 2 / 3 * (0.01 * gap * r * r) ** 2
    assert (angular.style, energy(angular, dimer())) == ("adp", pytest.approx(plain + extra))
    angular.update(dipole=None, quadrupole=None)
    assert (angular.dipole, energy(angular, dimer())) == (None, pytest.approx(plain))
    copper = Potential(["Cu"], embedding=-RHO, density=5 - R, pair=list(5 - R), dr=0.5, drho=5)
    assert energy(copper, dimer("Cu2")) == pytest.approx(-2 * gap + gap / r)
    assert (copper.cutoff, copper.masses.tolist(), copper.elements) == (5, [63.546], ("Cu",))
    assert_array_equal(copper.r, R)
    assert_array_equal(copper.rho, RHO)


@pytest.mark.parametrize("kind", ["eam", "meam"])
def test_it_is_taken_wherever_a_path_is(metal, atoms, kind):
    files, named = (metal, {}) if kind == "eam" else (MEAM_FILES, {"elements": ["Cu", "Ni"]})
    potential = Potential.read(files, **named)
    for options in ({}, named, {"style": potential.style}):
        assert_array_equal(EAM(potential, **options).get_forces(atoms), EAM(files, **named).get_forces(atoms))
        assert potentia.relax(potential, atoms, **options).energy == potentia.relax(files, atoms, **named).energy
    runs = [potentia.Dynamics.from_atoms(one, atoms, dt=0.002, temperature=500, **named) for one in (potential, files)]
    assert runs[0].advance(10) == runs[1].advance(10)
    for options in ({"style": "adp"}, {"elements": ["Ni", "Cu"]}):
        with pytest.raises(potentia.Error, match="but the Potential"):
            energy(potential, atoms, **options)


def test_it_remembers_the_names_of_the_symbols(metal, atoms, tmp_path):
    other = tmp_path / "renamed"
    other.write_text(metal.read_text().replace("2 Cu Ni", "2 CU Ni_a"))
    potential, expected = Potential.read(other, elements={"Ni": "Ni_a"}), pytest.approx(energy(metal, atoms))
    for one in (potential, pickle.loads(pickle.dumps(potential))):
        one.pair = one.pair
        run = potentia.Dynamics.from_atoms(one, atoms, dt=0.001)
        assert [energy(one, atoms), EAM(one).get_potential_energy(atoms), run.advance(0).pe] == [expected] * 3
        assert run.to_atoms().get_chemical_symbols() == atoms.get_chemical_symbols()
        assert energy(one, dimer("CuCo"), elements={"Co": "Ni"}) == pytest.approx(energy(metal, dimer()))


def test_a_files_tables_make_the_same_potential(metal, atoms):
    first = Potential.read(metal)
    assert_allclose(first.density[1], 1.2 * (5 - first.r) ** 3 / 12)
    names = ["embedding", "density", "pair", "dr", "drho", "cutoff", "masses"]
    second = Potential(first.elements, **{name: getattr(first, name) for name in names})
    assert_array_equal(potentia.evaluate(second, atoms).forces, potentia.evaluate(first, atoms).forces)


def test_everything_that_holds_it_follows_a_change_but_a_running_dynamics(metal, atoms):
    potential = Potential.read(metal)
    atoms.calc = calculator = EAM(potential)
    run = potentia.Dynamics.from_atoms(potential, atoms, dt=0.001)
    before, twins = atoms.get_potential_energy(), [copy.copy(potential), copy.deepcopy(potential)]
    potentia.relax(potential, [atoms])
    for step in (1, 2, 3):
        potential.embedding = potential.embedding + 0.5
        if step == 2:
            assert calculator.results == {} and calculator.calculation_required(atoms, ["energy"])
        expected = pytest.approx(before + 16 * step)
        assert atoms.get_potential_energy() == expected and calculator.get_potential_energy() == expected
        assert energy(potential, atoms) == expected
        assert potentia.relax(potential, atoms, fmax=100).energy == expected
        assert potentia.Dynamics.from_atoms(potential, atoms, dt=0.001).advance(0).pe == expected
    assert [run.advance(0).pe, *(energy(twin, atoms) for twin in twins)] == [pytest.approx(before)] * 3

    held, again = pickle.loads(pickle.dumps((potential, calculator)))
    assert again.results["energy"] == calculator.results["energy"]
    held.embedding = held.embedding + 0.5
    assert again.get_potential_energy(atoms) == pytest.approx(before + 64)
    calculator.set(potential=metal)
    potential.pair = 2 * potential.pair
    assert atoms.get_potential_energy() == pytest.approx(before)


def test_no_write_to_an_array_is_lost():
    given = np.array([-RHO, -RHO])
    potential = straight(embedding=given)
    before = energy(potential, dimer())
    given *= 2  # it was copied
    for name in ("embedding", "density", "pair", "masses", "r", "rho"):
        with pytest.raises(ValueError, match="read-only"):
            getattr(potential, name)[0] += 1
        with pytest.raises(ValueError, match="WRITEABLE"):
            getattr(potential, name).flags.writeable = True
    for name in ("cutoff", "masses", "dr", "zbl", "pairs"):
        with pytest.raises(AttributeError):
            setattr(potential, name, 1)
    assert energy(potential, dimer()) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pair": np.multiply.outer([[1, 4], [3, 2]], 5 - R)}, "differ for Cu-Ni at point 0"),
        ({"pair": np.ones((2, 11))}, "pair has the shape"),
        ({"pair": np.ones((2, 2, 12))}, "pair has the shape"),
        ({"pair": np.ones((2, 2, 11), complex)}, "complex"),
        ({"embedding": np.ones((3, 8))}, "embedding has the shape"),
        ({"embedding": np.ones((2, 4))}, "embedding has"),
        ({"embedding": None}, "embedding"),
        ({"density": [5 - R, np.where(R == 1, np.nan, R)]}, "not finite for Ni at point 2"),
        ({"dipole": np.ones((2, 2, 11))}, "both dipole and quadrupole"),
    ],
)
def test_bad_tables_are_refused_and_change_nothing(change, message):
    with pytest.raises(potentia.Error, match=message):
        straight(**change)
    potential = straight()
    with pytest.raises(potentia.Error, match=message):
        potential.update(**{"embedding": np.zeros((2, 8)), **change})
    assert energy(potential, dimer()) == energy(straight(), dimer())


def test_other_bad_arguments():
    for change, message in [
        ({"dr": 0}, "dr is 0"),
        ({"drho": np.inf}, "drho is inf"),
        ({"cutoff": 7}, "tables end at r = 5"),
        ({"masses": [1, -1]}, "mass of Ni"),
        ({"elements": ["Cu", "Cu"]}, "different names"),
        ({"elements": ["Cu", "Q"]}, "give masses"),
        ({"zbl": (1, 6)}, "cutoff"),
    ]:
        with pytest.raises(potentia.Error, match=message):
            straight(**change)
    with pytest.raises(TypeError, match="no table"):
        straight().update(cutoff=4)
    meam = Potential.read(MEAM_FILES, elements=["Cu", "Ni"])
    assert not hasattr(meam, "pair") and meam.cutoff > 0
    with pytest.raises(potentia.Error, match="no tables"):
        meam.pair = np.ones((2, 2, 11))
    with pytest.raises(potentia.Error, match="MEAM blends in"):
        Potential.read(MEAM_FILES, elements=["Cu", "Ni"], zbl=(1, 2))


def test_zbl_is_added_and_outlasts_changes_and_pickles(metal):
    def repulsion(r):
        x = r * (29**0.23 + 28**0.23) / 0.4685
        terms = np.array([0.18175, 0.50986, 0.28022, 0.02817]) @ np.exp(
            -np.array([3.1998, 0.94229, 0.4029, 0.20162]) * x
        )
        return 14.399645 * 29 * 28 / r * terms

    potential = Potential.read(metal, zbl=(1.5, 2))
    near, far = (energy(potential, dimer(distance=r)) - energy(metal, dimer(distance=r)) for r in (0.8, 1.2))
    assert near - far == pytest.approx(repulsion(0.8) - repulsion(1.2))  # the switch adds a constant
    close = dimer(distance=0.8)
    expected = pytest.approx(energy(potential, close))
    potential.pair = potential.pair
    run = pickle.loads(pickle.dumps(potentia.Dynamics.from_atoms(potential, close, dt=0.001)))
    again = pickle.loads(pickle.dumps(potential))
    assert [run.advance(0).pe, energy(again, close), EAM(again).get_potential_energy(close)] == [expected] * 3


def test_a_pickle_needs_no_files(metal, funcfls, atoms):
    ones = np.ones((2, 2, 11))
    potentials = [Potential.read(metal), Potential.read(funcfls), Potential.read(MEAM_FILES, elements=["Cu", "Ni"])]
    potentials += [straight(density=0.01 * ones, dipole=ones, quadrupole=ones)]
    for path in (metal, *funcfls):
        path.unlink()
    for potential in potentials:
        for twin in (pickle.loads(pickle.dumps(potential)), copy.deepcopy(potential)):
            assert (twin.style, twin.elements) == (potential.style, potential.elements)
            assert potential.style == "meam" or twin.density.shape == potential.density.shape
            for structure in (atoms, bulk("Cu"), bulk("Ni")):
                assert energy(twin, structure) == energy(potential, structure)
    with pytest.raises(potentia.Error, match="format 2"):
        Potential.__new__(Potential).__setstate__({"format": 2})


def test_stored_pickles_still_open(tmp_path, monkeypatch):
    """Never write these files again. Each holds objects together with the energy that they gave for a dimer."""
    potentials = pickle.loads((STORED / "potentials_1.pickle").read_bytes())
    assert [potential.style for potential, _ in potentials] == ["eam/alloy", "eam/fs", "adp", "eam", "meam"]
    for potential, expected in potentials:
        assert energy(potential, dimer(distance=1.8)) == pytest.approx(expected, rel=1e-10)

    calculator, run, result, expected = pickle.loads((STORED / "before_potentials.pickle").read_bytes())
    assert (calculator.atoms, calculator.results["energy"], result.energy) == (dimer(), expected, expected)
    assert run.advance(0).pe == pytest.approx(expected)
    monkeypatch.chdir(STORED)
    assert calculator.get_potential_energy(dimer("NiCu")) == pytest.approx(expected)


def test_trajectories_and_databases_take_its_calculator(metal, atoms, tmp_path):
    potential = Potential.read(metal)
    atoms.calc = EAM(potential, skin=1)
    assert atoms.calc.todict() == {"potential": str(metal), "skin": 1}
    described = []
    for number in range(2):
        potential.pair = 1.1 * potential.pair
        expected = atoms.get_potential_energy()
        described.append(json.loads(json.dumps(atoms.calc.todict())))
        for name in (f"{number}.traj", f"{number}.db", f"{number}.json", f"{number}.extxyz"):
            atoms.write(tmp_path / name)
            assert read(tmp_path / name).get_potential_energy() == pytest.approx(expected)
        assert connect(tmp_path / f"{number}.db").get(1).calculator_parameters == described[-1]
    assert described[0] != described[1]
    with pytest.raises(potentia.Error, match="only describes"):
        EAM(**described[0])


def test_a_process_may_still_fork_after_reading(metal):
    code = f"""
import multiprocessing, potentia
from ase.build import bulk
potential = potentia.Potential.read({str(metal)!r})
potential.pair = potential.pair
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(potentia.relax, (potential, [bulk("Cu")]))[0].atoms.get_potential_energy())
"""
    printed = subprocess.check_output([sys.executable, "-c", code], timeout=120)
    assert float(printed) == pytest.approx(energy(metal, bulk("Cu")))


def test_read_takes_a_potential_and_gives_a_copy(metal):
    original, close = Potential.read(metal), dimer(distance=0.8)
    before, twin = energy(original, close), Potential.read(original)
    overlaid = Potential.read(original, zbl=(1, 2))
    assert energy(overlaid, close) == energy(Potential.read(metal, zbl=(1, 2)), close) != before
    renamed = Potential.read(overlaid, elements={"Au": "Cu"})
    assert energy(renamed, dimer("AuNi", 0.8)) == energy(overlaid, close)
    original.pair = 2 * original.pair
    assert energy(twin, close) == before != energy(original, close)


def test_what_is_no_potential_is_refused_by_name(atoms):
    for wrong in (None, 3, atoms, [straight(), straight()]):
        for use in (Potential.read, EAM, lambda potential: potentia.evaluate(potential, atoms)):
            with pytest.raises(TypeError, match="must be a path, a list of paths or one Potential"):
                use(wrong)
