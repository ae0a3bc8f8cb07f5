"""MEAM wherever Python takes a potential."""

import json
import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from ase.build import bulk
from ase.io import read
from numpy.testing import assert_allclose
from test_fronts_agree import PROGRAM

import potentia

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
FILES = [Path(__file__).parents[1] / "made_up" / name for name in ("library.meam", "CuNi.meam")]
LIBRARY, PARAMETERS = FILES
ELEMENTS = ["Cu", "Ni"]


def alloy():
    atoms = bulk("Cu", a=3.55, cubic=True).repeat((2, 2, 1))
    atoms.symbols[::3] = "Ni"
    atoms.rattle(0.1)
    return atoms


def energy_with(*files, **options):
    return potentia.ase.MEAM(*files, **options).get_potential_energy(alloy())


def command(tmp_path, name, *options):
    """What it gives for the alloy, and the alloy as its file has it."""
    alloy().write(tmp_path / "alloy.extxyz")
    potential = ["--potential", LIBRARY, "--potential", PARAMETERS, "--elements=Cu,Ni"]
    printed = subprocess.check_output([PROGRAM, name, tmp_path / "alloy.extxyz", *potential, *options, "--json"])
    return json.loads(printed), read(tmp_path / "alloy.extxyz")


def test_the_calculator_agrees_with_the_command(tmp_path):
    expected, atoms = command(tmp_path, "eam")
    for precision, tolerance in (("double", 1e-11), ("mixed", 1e-3)):
        atoms.calc = potentia.ase.MEAM(FILES, elements=ELEMENTS, precision=precision)
        virials = -atoms.get_stresses()[:, [0, 1, 2, 5, 4, 3]] * atoms.get_volume()
        for key, found in (
            ("forces", atoms.get_forces()),
            ("energies", atoms.get_potential_energies()),
            ("virials", virials),
        ):
            assert_allclose(found, expected[key], atol=tolerance, rtol=0)
        assert_allclose(atoms.get_stress(), atoms.get_stresses().sum(0), atol=tolerance)


def test_dynamics_agree_with_the_command_and_a_pickle_needs_no_files(tmp_path):
    expected, atoms = command(tmp_path, "md", "--dt=0.002", "--steps=25", "--langevin=800", "--pressure=0")
    files = [shutil.copy(file, tmp_path) for file in FILES]
    options = {"dt": 0.002, "langevin": 800, "pressure": 0, "elements": ELEMENTS}
    run = potentia.Dynamics(files, atoms.get_chemical_symbols(), atoms.positions, atoms.cell.array, **options)
    run.advance(10)
    stored, through_atoms = pickle.dumps(run), potentia.Dynamics.from_atoms(files, run.to_atoms(), **options)
    for file in files:
        Path(file).unlink()
    for onward in (pickle.loads(stored), through_atoms, run):
        row = onward.advance(15)
        assert_allclose([row.pe, row.ke, row.volume], [expected["thermo"][-1][k] for k in ("pe", "ke", "volume")], 1e-9)


def test_relax_finds_the_reference_crystal():
    relaxed = potentia.relax(FILES, bulk("Ni", a=3.6, cubic=True), cell="iso", elements=ELEMENTS)
    assert_allclose([relaxed.energy, relaxed.atoms.cell[0, 0]], [4 * -4.4, 3.5], 1e-6)


def test_spellings_of_the_files_and_the_elements(tmp_path):
    expected = energy_with(FILES, elements=ELEMENTS)
    for elements in (("Cu", "Ni"), np.array(ELEMENTS), "Cu Ni", "cu,ni"):
        assert energy_with(FILES, "meam/c", elements=elements) == expected
    assert potentia.ase.EAM(FILES, elements=ELEMENTS).get_potential_energy(alloy()) == expected
    alone = {energy_with(files, elements=ELEMENTS) for files in (LIBRARY, [LIBRARY, None], [LIBRARY, "NULL"])}
    assert len(alone) == 1 and expected not in alone

    files, elements = [tmp_path / "renamed", PARAMETERS], ["Cu", "Ni=Ni4"]
    files[0].write_text(LIBRARY.read_text().replace("'Ni'", "'Ni4'"))
    assert energy_with(files, elements=elements) == expected
    run = potentia.Dynamics.from_atoms(files, alloy(), dt=0.001, elements=elements)
    assert run.advance(0).pe == pytest.approx(expected, rel=1e-13)


def test_the_order_of_the_elements_is_a_parameter():
    atoms = alloy()
    atoms.calc = potentia.ase.MEAM(FILES, elements=ELEMENTS)
    before = atoms.get_potential_energy()
    atoms.calc.set(elements=["Ni", "Cu"])
    stored = json.loads(json.dumps(atoms.calc.todict()))
    assert atoms.get_potential_energy() == energy_with(**stored) != before


def test_the_elements_are_never_guessed(metal):
    for elements in (None, [], {"Cu": "Cu", "Ni": "Ni"}):
        with pytest.raises(potentia.Error, match="needs elements: the list between the two files"):
            potentia.relax(FILES, alloy(), elements=elements)
    with pytest.raises(TypeError, match="elements must list"):
        energy_with(FILES, elements={"Cu", "Ni"})
    with pytest.raises(potentia.Error, match="one symbol several names"):
        energy_with(FILES, elements=["Cu=Cu", "Cu=Ni"])
    with pytest.raises(potentia.Error, match="this is an EAM file"):
        potentia.Dynamics.from_atoms(metal, alloy(), dt=0.001, elements=ELEMENTS)
