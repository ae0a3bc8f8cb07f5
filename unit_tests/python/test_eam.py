import copy
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk
from ase.calculators.calculator import PropertyNotImplementedError
from ase.calculators.fd import calculate_numerical_forces, calculate_numerical_stress
from ase.constraints import FixAtoms
from ase.io import read
from conftest import ROOT
from numpy.testing import assert_allclose

import potentia


def alloy():
    atoms = bulk("Cu", a=3.6).repeat((2, 2, 3))
    atoms.symbols[::3] = "Ni"
    atoms.rattle(0.1, seed=1)
    return atoms


def test_forces_and_stress_are_derivatives_and_sums_of_their_parts(metal):
    atoms = alloy()
    atoms.calc = potentia.ase.EAM(metal)
    assert_allclose(atoms.get_forces(), calculate_numerical_forces(atoms, 1e-5), atol=1e-6)
    assert_allclose(atoms.get_stress(), calculate_numerical_stress(atoms, 1e-6), atol=1e-7)
    assert_allclose(atoms.get_potential_energies().sum(), atoms.get_potential_energy())
    assert_allclose(atoms.get_stresses().sum(0), atoms.get_stress())


def test_adp_adds_the_dipole_energy_and_its_derivatives(metal, tmp_path):
    r = 0.01 * np.arange(501)
    tables = [scale * (1 - r / 5) ** 4 for scale in (1.0, 0.5, -0.7, 0.0, 0.3, 0.2)]
    adp = tmp_path / "metal.txt"
    adp.write_text("\n".join([metal.read_text(), *(" ".join(map(str, table.tolist())) for table in tables)]))
    dimer = Atoms("Cu2", [[0, 0, 0], [0, 2.5, 0]])
    plain = potentia.ase.EAM(metal).get_potential_energy(dimer)
    for style in (None, "adp"):
        assert_allclose(potentia.ase.EAM(adp, style).get_potential_energy(dimer) - plain, (2.5 / 16) ** 2)
    atoms = alloy()
    atoms.calc = potentia.ase.EAM(adp)
    assert_allclose(atoms.get_forces(), calculate_numerical_forces(atoms, 1e-5), atol=1e-6)
    assert_allclose(atoms.get_stress(), calculate_numerical_stress(atoms, 1e-6), atol=1e-7)


def test_a_step_in_a_table_turns_mixed_precision_into_double_with_a_warning(metal):
    *rows, last = metal.read_text().splitlines()
    stepped = np.array(last.split(), float) + 3 * (np.arange(501) < 360)
    metal.write_text("\n".join([*rows, " ".join(map(str, stepped.tolist()))]))
    atoms = alloy()
    with pytest.warns(RuntimeWarning, match="pair table of Ni-Ni has a step"):
        forces = potentia.ase.EAM(metal, precision="mixed").get_forces(atoms)
    assert np.array_equal(forces, potentia.ase.EAM(metal).get_forces(atoms))
    with pytest.warns(RuntimeWarning, match="double precision is used"):
        potentia.Dynamics(metal, atoms.get_chemical_symbols(), atoms.positions, dt=0.001, precision="mixed")


def test_the_list_is_kept_and_follows_every_change(metal):
    atoms = alloy()
    atoms.calc = calculator = potentia.ase.EAM(str(metal))
    for _ in range(3):
        atoms.positions[0] += 0.01
        atoms.get_forces()
    assert calculator.list_builds == 1
    for change in (
        lambda: atoms.rattle(0.4),
        lambda: atoms.set_cell(atoms.cell * 1.1),
        lambda: atoms.set_pbc([True, False, True]),
        lambda: atoms.set_chemical_symbols(["Ni", "Cu"] * 6),
        lambda: atoms.set_chemical_symbols(["Ni"] * 12),
        atoms.pop,
    ):
        change()
        assert_allclose(atoms.get_forces(), potentia.ase.EAM([metal], "eam/alloy").get_forces(atoms), atol=1e-11)
    assert_allclose(copy.deepcopy(calculator).get_forces(alloy()), calculator.get_forces(alloy()), atol=1e-11)


def test_bad_and_empty_input(metal):
    calculator = potentia.ase.EAM(metal)
    assert calculator.get_potential_energy(Atoms()) == 0
    for atoms, message in [
        (Atoms("Au"), "no element 'Au'"),
        (Atoms("Cu2"), "same place"),
        (Atoms("Cu", [[np.nan, 0, 0]]), "not finite"),
        (Atoms("Cu", pbc=True), "independent"),
    ]:
        for _ in range(2):
            with pytest.raises(potentia.Error, match=message):
                calculator.get_potential_energy(atoms)
    with pytest.raises(PropertyNotImplementedError):
        calculator.get_stress(Atoms("Cu"))
    with pytest.warns(RuntimeWarning, match="past the end"):
        calculator.get_potential_energy(bulk("Cu", a=2))
    for arguments, message in [(["absent"], "cannot read"), ([[]], "no potential"), ([metal, "fs"], "eam/fs")]:
        with pytest.raises(potentia.Error, match=message):
            potentia.ase.EAM(*arguments)


def test_set_takes_effect_and_todict_is_true(metal, tmp_path):
    atoms = alloy()
    calculator = potentia.ase.EAM(metal, atoms=atoms, label="run")
    exact = atoms.get_potential_energy()
    assert calculator.todict() == {"potential": str(metal)}
    assert calculator.set(precision="double") == {} and calculator.results
    assert calculator.set(precision="mixed", skin=1) == {"precision": "mixed", "skin": 1}
    assert 0 < abs(atoms.get_potential_energy() - exact) < 1e-3
    other = tmp_path / "other"
    other.write_text(metal.read_text().replace("2 Cu Ni", "2 Ni Cu"))
    calculator.set(potential=other, precision="double")
    assert atoms.get_potential_energy() == potentia.ase.EAM(other, skin=1).get_potential_energy(atoms) != exact
    stored = json.loads(json.dumps(calculator.todict()))
    assert stored == {"potential": str(other), "skin": 1}
    assert potentia.ase.EAM(**stored).get_potential_energy(atoms) == atoms.get_potential_energy()
    for change, error in [
        ({"precison": "mixed"}, TypeError),
        ({"precision": "single"}, potentia.Error),
        ({"skin": -1}, potentia.Error),
        ({"potential": "absent"}, potentia.Error),
        ({"elements": {"Copper": "Cu"}}, potentia.Error),
    ]:
        with pytest.raises(error):
            calculator.set(**change)
        with pytest.raises(error):
            potentia.ase.EAM(**{"potential": metal, **change})
        assert calculator.todict() == stored


def test_symbols_map_to_the_potentials_names(metal, tmp_path):
    renamed = tmp_path / "renamed"
    renamed.write_text(metal.read_text().replace("2 Cu Ni", "2 Cu Ni_a"))
    atoms = alloy()
    atoms.calc = potentia.ase.EAM(renamed, elements={"Ni": "Ni_a"})
    assert atoms.get_potential_energy() == potentia.ase.EAM(metal).get_potential_energy(atoms)
    atoms.write(tmp_path / "atoms.traj")
    assert read(tmp_path / "atoms.traj").calc.parameters["elements"] == {"Ni": "Ni_a"}
    atoms.calc.set(elements={"Ni": "Cu"})
    copper = Atoms("Cu12", atoms.positions, cell=atoms.cell, pbc=True)
    assert atoms.get_potential_energy() == potentia.ase.EAM(metal).get_potential_energy(copper)


def test_a_potential_is_read_once_and_its_surplus_is_warned_of(metal, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=(metal.read_text() + "\n0.5 0.25\n",), daemon=True).start()
    with pytest.warns(RuntimeWarning, match="follow the last table"):
        calculator = potentia.ase.EAM(pipe)
    calculator.set(skin=0.1)
    for atoms in (alloy(), bulk("Ni")):
        assert calculator.get_potential_energy(atoms) == pytest.approx(
            potentia.ase.EAM(metal).get_potential_energy(atoms)
        )


def test_ase_and_the_command_read_each_others_states(metal, tmp_path):
    def start_of(atoms):
        atoms.write(tmp_path / "start.xyz")
        arguments = ["md", "start.xyz", "--potential", metal, "--dt=0.001", "--steps=20", "--final=end.xyz", "--json"]
        program = Path(os.environ.get("POTENTIA_BIN", Path(sys.executable).parent)) / "potentia"
        return json.loads(subprocess.check_output([program, *arguments], cwd=tmp_path))["thermo"]

    atoms = alloy()
    atoms.info["note"] = ""
    atoms.set_constraint(FixAtoms([0, 5]))
    atoms.set_momenta(np.random.default_rng(1).normal(size=(12, 3)))
    first, last = start_of(atoms)
    assert (first["ke"], first["pe"]) == pytest.approx(
        (atoms.get_kinetic_energy(), potentia.ase.EAM(metal).get_potential_energy(atoms)), rel=1e-6
    )
    end = read(tmp_path / "end.xyz")
    assert (end.get_kinetic_energy(), end.get_temperature()) == pytest.approx((last["ke"], last["temp"]), rel=1e-5)
    assert_allclose(end.positions[[0, 5]], atoms.positions[[0, 5]], atol=1e-8)
    end.set_momenta(2 * end.get_momenta())
    assert start_of(end)[0]["ke"] == pytest.approx(4 * last["ke"], rel=1e-6)


def test_reference_cases(cases):
    for case, _, folder in cases("eam"):
        atoms = read(folder / "structure.extxyz")
        files = [folder.parent / "potentials" / name for name in case["potential"]]
        for precision, tolerance in (("double", 1e-10), ("mixed", 1e-4)):
            atoms.calc = potentia.ase.EAM(files, precision=precision)
            found = {"forces": atoms.get_forces(), "energies": atoms.get_potential_energies()}
            if atoms.cell.volume > 0:
                found["virial"] = -atoms.get_stress()[[0, 1, 2, 5, 4, 3]] * atoms.get_volume()
            for key, values in found.items():
                assert_allclose(values, case[key], rtol=0, atol=tolerance * max(1, np.abs(case[key]).max()))


def test_the_example_finds_the_published_values_for_copper(reference, tmp_path):
    command = [sys.executable, ROOT / "examples/vacancy.py", reference / "eam/potentials/Cu_u3.eam", "Cu", "plot.png"]
    output = subprocess.check_output(command, cwd=tmp_path, text=True, env={**os.environ, "MPLBACKEND": "agg"})
    assert "a = 3.615 angstrom, E = -3.540 eV" in output
    assert float(output.split()[-2]) == pytest.approx(1.28, abs=0.011)
    assert (tmp_path / "plot.png").stat().st_size > 1000


def test_dynamics_conserves_the_energy(metal):
    atoms = alloy()
    run = potentia.Dynamics(metal, atoms.symbols, atoms.positions, atoms.cell, dt=0.0005, temperature=500)
    first, last = run.advance(0), run.advance(1200)
    assert (first.temp, last.step) == (pytest.approx(500), 1200)
    assert last.pe + last.ke == pytest.approx(first.pe + first.ke, abs=1e-3)
    atoms.positions, velocities = run.state()
    assert potentia.ase.EAM(metal).get_potential_energy(atoms) == pytest.approx(last.pe, abs=1e-10)
    assert_allclose(velocities.sum(0), 0, atol=1e-9)
    with pytest.raises(potentia.Error, match="steps is -1"):
        run.advance(-1)


def test_dynamics_follows_lammps(reference):
    atoms = read(reference / "eam/md/start.data", format="lammps-data", units="metal")
    speed = 98.22694788464063  # ASE's unit, in angstrom/ps
    potential, velocities = reference / "eam/potentials/Cu_u3.eam", atoms.get_velocities() * speed
    run = potentia.Dynamics(
        potential, ["Cu"] * len(atoms), atoms.positions, atoms.cell, dt=0.005, velocities=velocities
    )
    expected = json.loads((reference / "eam/md/thermo.json").read_text())["thermo"][-1]
    assert_allclose(run.advance(100), [expected[key] for key in potentia.Thermo._fields], rtol=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dt": 0}, "dt is 0"),
        ({"langevin": np.nan}, "temperature is nan"),
        ({"symbols": ["Cu"]}, "1 types for 2 positions"),
        ({"symbols": ["Cu", ""]}, "empty symbol"),
        ({"velocities": [[0, 0, 0], [0, np.inf, 0]]}, "velocity of atom 1"),
        ({"positions": np.zeros((2, 2))}, "positions has the shape"),
        ({"pbc": [True, False]}, "pbc"),
        ({"pbc": "FFF"}, "pbc"),
    ],
)
def test_dynamics_refuses_bad_arguments(metal, change, message):
    with pytest.raises(potentia.Error, match=message):
        potentia.Dynamics(metal, **{"symbols": ["Cu", "Ni"], "positions": np.eye(3)[:2], "dt": 0.001, **change})


@pytest.mark.parametrize("change", [{"damping": 1}, {"pbc": [True, True, False]}])
def test_dynamics_warns_of_arguments_without_effect(metal, change):
    with pytest.warns(RuntimeWarning, match="no effect"):
        potentia.Dynamics(metal, ["Cu"], [[0, 0, 0]], dt=0.001, **change)
