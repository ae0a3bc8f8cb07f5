"""Getting and setting the atoms of a Dynamics, and a pressure for each of its axes."""

import os
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from ase.build import bulk
from ase.units import bar
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal

import potentia

VOIGT = [0, 1, 2, 5, 4, 3]
BATH = {"dt": 0.002, "langevin": 300, "seed": 4}


@pytest.fixture
def copper():
    atoms = bulk("Cu", a=3.6, cubic=True).repeat(2)
    atoms.rattle(0.05, seed=1)
    atoms.set_momenta(np.random.default_rng(1).normal(size=(32, 3)))
    return atoms


def test_a_run_with_set_atoms_goes_on_like_a_new_one(metal, copper, place):
    start = ["Ni", "Cu"] * 16
    run = potentia.Dynamics(metal, start, place.put(copper.positions), copper.cell.array, dt=0.002, temperature=300)
    run.advance(5)
    assert (run.elements, run.symbols, place.get(run.species).tolist()) == (("Cu", "Ni"), (*start,), [1, 0] * 16)

    positions, velocities = copper.positions[::-1].copy(), np.random.default_rng(2).normal(size=(3, 32))
    run.positions, run.velocities = place.put(positions), place.put(velocities).T
    run.species = place.put([0] * 20 + [1] * 12)
    assert_array_equal(place.get(run.positions), positions)
    assert_array_equal(place.get(run.velocities), velocities.T)
    symbols = ["Cu"] * 20 + ["Ni"] * 12
    fresh = potentia.Dynamics(metal, symbols, positions, copper.cell.array, dt=0.002, velocities=velocities.T, step=5)
    assert run.advance(10) == pytest.approx(fresh.advance(10), rel=1e-9)
    for name in ("forces", "energies", "stresses"):
        assert_allclose(place.get(getattr(run, name)()), getattr(fresh, name)(), rtol=1e-8, atol=1e-9)


def test_each_atoms_energy_and_stress(metal, copper):
    run = potentia.Dynamics.from_atoms(metal, copper, **BATH)
    row = run.advance(5)
    assert run.energies().sum() == pytest.approx(row.pe, rel=1e-12)
    assert_allclose(run.stresses().sum(0), row.stress * row.volume, rtol=1e-10)

    run.langevin, run.velocities = None, np.zeros((32, 3))
    atoms = run.to_atoms()
    atoms.calc = potentia.ase.EAM(metal)
    assert_allclose(run.energies(), atoms.get_potential_energies(), atol=1e-12)
    assert_allclose(run.stresses()[:, VOIGT], atoms.get_stresses() * row.volume / bar, rtol=1e-6, atol=1e-3)


def test_a_new_element_comes_in_with_its_mass_and_is_stored(metal, copper):
    potential = potentia.Potential.read(metal)
    run, untouched = (potentia.Dynamics.from_atoms(potential, copper, **BATH) for _ in range(2))
    potential.pair = 2 * potential.pair  # which reaches neither run
    run.advance(3)
    run = pickle.loads(pickle.dumps(run))
    run.symbols = ["ni"] * 4 + ["Cu"] * 28

    alloy = run.to_atoms()
    assert (alloy.get_chemical_formula(), alloy.has("masses")) == ("Cu28Ni4", False)
    for other in (pickle.loads(pickle.dumps(run)), potentia.Dynamics.from_atoms(metal, alloy, **BATH)):
        assert other.symbols == run.symbols
        assert other.advance(0) == pytest.approx(run.advance(0), rel=1e-7)

    run.species = np.zeros(32, int)
    untouched.advance(3)
    assert run.advance(10) == pytest.approx(untouched.advance(10), rel=1e-9)


def test_a_swap_moves_the_masses_and_can_be_undone(metal, copper):
    masses = [2.0, 2.0, 65.0] + [63.0] * 29
    run = potentia.Dynamics(metal, ["Ni"] * 2 + ["Cu"] * 30, copper.positions, copper.cell, masses=masses, **BATH)
    before, species = run.advance(5), run.species
    run.species = species[[2, 1, 0, *range(3, 32)]]
    assert run.to_atoms().get_masses()[:4].tolist() == [60, 2, 2, 63]  # copper has isotopes, so the potential's counts
    run.species = species
    assert run.advance(0) == pytest.approx(before, rel=1e-12)

    run.symbols = ["Cu"] * 32
    again = pickle.loads(pickle.dumps(run))
    again.symbols = ["Ni"] * 32
    assert_array_equal(again.to_atoms().get_masses(), 2)


def test_renamed_elements_get_their_symbols(metal, copper):
    copper.symbols[:] = "Au"
    copper.set_masses([63] * 32)
    run = potentia.Dynamics.from_atoms(metal, copper, elements={"Au": "Cu", "Pt": "Ni"}, dt=0.001)
    run.symbols = ["Pt"] + ["Au"] * 31
    assert (run.symbols[:2], run.to_atoms().get_chemical_formula()) == (("Ni", "Cu"), "Au31Pt")
    assert run.to_atoms().get_masses()[:2] == pytest.approx([58.69, 63], abs=0.01)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("positions", np.zeros((31, 3)), r"positions has the shape \(31, 3\), expected \(32, 3\)"),
        ("positions", np.zeros((32, 3)), "same place"),
        ("velocities", np.full((32, 3), np.nan), "velocity of atom 0 is not finite"),
        ("species", [-1] * 32, "from 0 to 1, for Cu, Ni"),
        ("species", [0.5] * 32, "does not convert"),
        ("symbols", ["Fe"] * 32, "no element 'Fe', only Cu, Ni"),
        ("symbols", ["Ni"], "shape"),
        ("pressure", (0, 0), "expected one number or three"),
        ("pressure", (None, None, None), "held"),
    ],
)
def test_a_refusal_leaves_the_run_as_it_was(metal, copper, name, value, cause):
    run, untouched = (potentia.Dynamics.from_atoms(metal, copper, **BATH) for _ in range(2))
    with pytest.raises(potentia.Error, match=cause):
        setattr(run, name, value)
    assert run.advance(3) == pytest.approx(untouched.advance(3), rel=1e-10)


def test_a_change_in_place_is_refused(metal, copper):
    with pytest.raises(ValueError, match="read-only"):
        potentia.Dynamics.from_atoms(metal, copper, dt=0.001).positions[0] = 0


def test_a_pickle_without_the_whole_potential_goes_on(metal, copper):
    copper.symbols[:3] = "Ni"
    run = potentia.Dynamics.from_atoms(metal, copper, pressure=0, **BATH)
    state = run.__getstate__()
    del state["element_masses"], state["atoms"]["types"]
    state["atoms"]["symbols"] = np.array(run.symbols)
    state["attributes"]["_barostat"] = "iso"
    for name in ("_whole", "_renamed", "_precision", "_has_set_species"):
        del state["attributes"][name]
    old = potentia.Dynamics.__new__(potentia.Dynamics)
    old.__setstate__(state)
    old.symbols = run.symbols = ["Cu", "Ni"] * 16
    assert old.advance(10) == pytest.approx(run.advance(10), rel=1e-9)


def test_a_held_axis_stays_when_steering_and_in_a_pickle(metal, copper):
    run = potentia.Dynamics.from_atoms(metal, copper, pressure=[0, 1e4, None], **BATH)
    run = pickle.loads(pickle.dumps(run))
    assert (run.pressure, run.barostat) == ((0, 1e4, None), "aniso")
    run.advance(30)
    first = np.diag(run.cell)
    assert (first == 7.2).tolist() == [False, False, True]
    run.pressure = (None, 0, 0)
    run.advance(30)
    assert (np.diag(run.cell) == first).tolist() == [True, False, False]
    run.pressure = 0
    assert run.barostat == "iso"


def test_the_manuals_tensile_test_gives_coppers_youngs_modulus(monkeypatch, capsys):
    folder = Path(os.environ.get("LAMMPS_POTENTIALS", "/usr/share/lammps/potentials"))
    if not (folder / "CuNi.eam.alloy").exists():
        pytest.skip("LAMMPS's potentials are absent; set LAMMPS_POTENTIALS to their folder")
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.MULTILINE | re.DOTALL)
    monkeypatch.chdir(folder)
    names = {}
    exec(next(code for code in blocks if "Young" in code), names)
    moduli = re.findall(r"(\d+) GPa", capsys.readouterr().out)
    assert [float(modulus) for modulus in moduli] == pytest.approx([67] * 3, abs=1.5)
    assert_allclose(names["run"].stress()[1:], 0, atol=0.01 * names["run"].stress()[0])


@pytest.mark.parametrize("pressure", ["100", "0,0,fixed", (0, 0, "fixed"), np.eye(3), {0, 1, 2}, {"x": 0}])
def test_a_pressure_that_is_not_numbers_is_refused_by_name(metal, copper, pressure):
    run = potentia.Dynamics.from_atoms(metal, copper, **BATH)
    for use in (
        lambda: potentia.relax(metal, copper, cell="aniso", pressure=pressure),
        lambda: potentia.Dynamics.from_atoms(metal, copper, pressure=pressure, **BATH),
        lambda: setattr(run, "pressure", pressure),
    ):
        with pytest.raises(TypeError, match="pressure must be one number or three, where None holds an axis"):
            use()


def test_a_run_keeps_its_own_copy_of_the_pressure(metal, copper):
    one = np.array(100)
    run = potentia.Dynamics.from_atoms(metal, copper, pressure=one, **BATH)
    one += 1
    assert repr(run.pressure) == "100.0"
    for three in (np.array([0, 5, None]), iter([np.int64(0), np.float32(5), None])):
        run.pressure = three
        assert repr(run.pressure) == "(0.0, 5.0, None)"


def test_one_string_is_not_taken_letter_by_letter(metal, copper):
    with pytest.raises(TypeError, match="a name for each atom.*'Cu32'"):
        potentia.Dynamics(metal, "Cu32", copper.positions, dt=0.002)
    with pytest.raises(TypeError, match="a name for each atom.*'Ni'"):
        potentia.Dynamics.from_atoms(metal, copper, dt=0.002).symbols = "Ni"
