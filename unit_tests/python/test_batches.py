"""Lists of structures in evaluate and relax."""

import dataclasses
import io
import itertools
import os
import pickle
import subprocess
import sys
import time

import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk, fcc111
from ase.constraints import FixAtoms, FixBondLength
from ase.io import read
from ase.units import bar
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from test_interrupts import interrupted_soon

import potentia
from potentia import _parts
from potentia.ase import EAM

VOIGT = [0, 1, 2, 5, 4, 3]
MEAM_FILES = [ROOT / "unit_tests/made_up" / name for name in ("library.meam", "CuNi.meam")]


def cell(symbols="CuNi", repeats=2, seed=1):
    atoms = bulk("Cu", a=3.6, cubic=True).repeat(repeats)
    atoms.numbers = np.random.default_rng(seed).permutation(np.resize(Atoms(symbols).numbers, len(atoms)))
    atoms.rattle(0.05, seed=seed)
    return atoms


@pytest.fixture
def structures():
    slab = fcc111("Ni", (2, 2, 3), vacuum=6)
    slab.set_constraint(FixAtoms([0, 1]))
    return [cell(), cell("Cu", 1), slab, cell("Ni", (1, 2, 3)), Atoms("NiCu", [[0, 0, 0], [2.4, 0, 0]]), cell(seed=2)]


@pytest.fixture(params=["setfl", "funcfl", "meam"])
def potential(request, metal, funcfls):
    if request.param == "meam":
        return potentia.Potential.read(MEAM_FILES, elements=["Cu", "Ni"])
    return potentia.Potential.read(metal if request.param == "setfl" else funcfls)


def test_a_list_gives_what_the_calculator_does(potential, structures):
    results = potentia.evaluate(potential, structures, per_atom=True)
    for atoms, result in zip(structures, results, strict=True):
        calculator = EAM(potential)
        assert (result.error, result.energy) == (None, pytest.approx(calculator.get_potential_energy(atoms), rel=1e-12))
        assert_allclose(result.forces, calculator.get_forces(atoms), atol=1e-11)
        assert_allclose(result.energies, calculator.get_property("energies", atoms), atol=1e-11)
        assert result.atoms == atoms and result.atoms.get_potential_energy() == result.energy
        if atoms.cell.volume > 0:
            assert_allclose(result.atoms.get_stress(), calculator.get_stress(atoms), atol=1e-12)
            assert_allclose(result.stress[VOIGT], calculator.get_stress(atoms) / bar, rtol=1e-6, atol=1e-6)
            assert_allclose(result.stresses[:, VOIGT], calculator.get_stresses(atoms) / bar, rtol=1e-6, atol=1e-6)
        else:
            assert np.isnan(result.stress).all()


def test_a_list_relaxes_as_single_calls_do(potential, structures):
    results = potentia.relax(potential, structures, fmax=1e-4)
    again = potentia.evaluate(potential, [result.atoms for result in results])
    for atoms, result, check in zip(structures, results, again, strict=True):
        single = potentia.relax(potential, atoms=atoms, fmax=1e-4)
        assert (result.converged, result.error, result.energy) == (True, None, pytest.approx(single.energy, rel=1e-9))
        assert_allclose(result.atoms.positions, single.atoms.positions, atol=1e-3)
        assert_allclose(result.forces, check.forces, atol=1e-10)
        assert_allclose(result.stress, check.stress, atol=1e-5)
    assert_array_equal(results[2].atoms.positions[:2], structures[2].positions[:2])
    assert results[2].atoms.has("tags") and results[2].atoms.info.keys() == structures[2].info.keys()


def test_each_structure_gets_the_grid_of_its_own_funcfl_files(funcfls):
    copper, nickel = cell("Cu"), cell("Ni")
    found = [result.energy for result in potentia.evaluate(funcfls, [copper, cell(), nickel])]
    assert found[::2] == pytest.approx(
        [EAM(funcfls[0]).get_potential_energy(copper), EAM(funcfls[1]).get_potential_energy(nickel)], rel=1e-13
    )
    merged = potentia.Potential.read(funcfls)
    merged.pair = merged.pair
    on_one_grid = [result.energy for result in potentia.evaluate(merged, [copper, cell()])]
    assert on_one_grid[0] != pytest.approx(found[0], rel=1e-10) and on_one_grid[1] == pytest.approx(found[1], rel=1e-13)


@pytest.mark.parametrize(("rough", "stays_mixed"), [((1, 1), [True, False, False]), ((0, 1), [True, True, False])])
def test_only_structures_with_a_rough_table_fall_back_to_double(metal, rough, stays_mixed):
    potential, structures = potentia.Potential.read(metal), [cell("Cu"), cell("Ni"), cell()]
    pair = potential.pair.copy()
    pair[rough] = pair[rough[::-1]] = pair[rough] + 3 * (potential.r < 3.6)
    potential.pair = pair
    with pytest.warns(RuntimeWarning, match="has a step") as caught:
        mixed = potentia.evaluate(potential, structures, precision="mixed")
    assert len(caught) == 1
    exact = potentia.evaluate(potential, structures)
    assert [np.abs(a.forces - b.forces).max() > 1e-9 for a, b in zip(mixed, exact, strict=True)] == stays_mixed


def bad_structures():
    gold, doubled, lost, flat, foreign, uneven = (cell() for _ in range(6))
    gold.symbols[3] = "Au"
    doubled.positions[1] = doubled.positions[0]
    lost.positions[5, 1] = np.nan
    flat.cell[2] = 0
    foreign.info["Units"] = "bohr"
    uneven.arrays["positions"] = uneven.positions[:5]
    return {
        "'Au'": gold,
        "same place": doubled,
        "not finite": lost,
        "independent": flat,
        "not angstrom": foreign,
        "for numbers": uneven,
    }


@pytest.mark.parametrize("call", [potentia.evaluate, potentia.relax])
def test_a_bad_structure_keeps_its_place_and_ends_nothing(metal, call):
    potential, bad = potentia.Potential.read(metal), bad_structures()
    if call is potentia.relax:
        bad["cannot be kept"], bad["not there"] = cell(), cell()
        bad["cannot be kept"].set_constraint(FixBondLength(0, 1))
        bad["not there"].set_constraint(FixAtoms([99]))
    with pytest.warns(RuntimeWarning, match=rf"{len(bad)} of {2 * len(bad)} structures \(0, 2, 4.*'Au'") as caught:
        results = call(potential, [one for atoms in bad.values() for one in (atoms, cell())])
    assert len(caught) == 1 and caught[0].filename == __file__
    assert [result.energy for result in results[1::2]] == [pytest.approx(call(potential, cell()).energy)] * len(bad)
    for (message, atoms), result in zip(bad.items(), results[::2], strict=True):
        assert message in result.error and not getattr(result, "converged", False)
        assert np.isnan([result.energy, *result.stress, *result.forces.flat]).all() and result.forces.shape == (32, 3)
        assert result.atoms.calc is None
        assert_array_equal(result.atoms.positions, atoms.positions)
        with pytest.raises(potentia.Error, match=message) as raised:
            call(potential, atoms)
        assert not isinstance(raised.value, potentia.ConvergenceError)


def test_a_structure_that_does_not_converge_is_reported_as_far_as_it_came(metal):
    with pytest.warns(RuntimeWarning, match="1 of 2 structures .* not converged in 3 steps"):
        perfect, rattled = potentia.relax(metal, [bulk("Cu"), cell()], steps=3)
    assert (perfect.converged, perfect.steps, rattled.converged, rattled.steps) == (True, 0, False, 3)
    assert rattled.atoms.get_potential_energy() == rattled.energy < potentia.evaluate(metal, cell()).energy


def test_what_is_wrong_for_all_structures_raises(metal):
    for change, message in [
        ({"fmax": 0}, "fmax"),
        ({"cell": "free"}, "cell is 'free'"),
        ({"precision": "single"}, "precision"),
        ({"pressure": 1e4}, "fixed cell"),
        ({"pressure": (0, 0, None), "cell": "fixed"}, "fixed cell"),
        ({"pressure": (0, 0)}, "one number or three"),
        ({"pressure": (0, np.nan, 0)}, "pressure"),
    ]:
        for structures in ([cell()], []):
            with pytest.raises(potentia.Error, match=message):
                potentia.relax(metal, structures, **change)
    for structures in ([cell(), None], "cell.xyz", 3):
        with pytest.raises(TypeError, match="must be an ase"):
            potentia.evaluate(metal, structures)
    assert potentia.evaluate(metal, []) == [] and potentia.evaluate(metal, [Atoms()])[0].energy == 0
    with pytest.warns(RuntimeWarning, match=r"1 of 2 structures \(1, .* past the end"):
        potentia.evaluate(metal, [cell(), bulk("Cu", a=2)])


def test_each_axis_has_its_own_pressure_or_is_held(metal):
    start = cell()
    for pressure in ((0, 2e4, None), np.array([0, 2e4, None])):
        for result in (
            potentia.relax(metal, start, pressure=pressure),
            *potentia.relax(metal, [start], pressure=pressure),
        ):
            assert_allclose(result.stress[:2], [0, -2e4], atol=1)
            assert_array_equal(result.atoms.cell[2], start.cell[2])
    assert_allclose(potentia.relax(metal, start, pressure=np.zeros(3)).stress[:3], 0, atol=1)


def test_arrays_from_a_file_fix_atoms_in_a_list_too(metal):
    held = cell()
    held.set_array("move_mask", np.arange(32) > 3)
    free, result = potentia.relax(metal, [cell(), held])
    assert_array_equal(result.atoms.positions[:4], held.positions[:4])
    assert (free.atoms.positions != held.positions).all()


def test_a_generator_goes_in_parts_and_may_reuse_its_atoms(metal, monkeypatch):
    def moving():
        atoms = cell()
        for step in range(7):
            atoms.positions[0, 0] += 0.05
            atoms.info.setdefault("seen", []).append(step)
            yield atoms

    potential, told = potentia.Potential.read(metal), []
    expected = [potentia.evaluate(potential, atoms).energy for atoms in moving()]
    monkeypatch.setattr(_parts, "ATOMS_PER_PART", 64)
    results = potentia.evaluate(potential, moving(), progress=told.append)
    assert [result.energy for result in results] == pytest.approx(expected, rel=1e-12) and len(set(expected)) == 7
    assert {2, 4, 6, 7} <= set(told) and told == sorted(told)
    assert [len(result.atoms.info["seen"]) for result in results] == [*range(1, 8)]


def test_a_result_is_a_plain_value(metal):
    for call in (potentia.evaluate, potentia.relax):
        first, second = call(metal, [cell(), cell()])
        assert pickle.loads(pickle.dumps(first)).atoms == first.atoms is first.atoms
        assert dataclasses.replace(first, energy=0).atoms is first.atoms
        second.forces[:] = 7
        assert_allclose(second.atoms.get_forces(), first.forces, atol=1e-9)


def test_a_progress_function_may_call_potentia_itself(metal):
    potential, inner = potentia.Potential.read(metal), []
    results = potentia.relax(
        potential, [cell()] * 3, progress=lambda _: inner.append(potentia.relax(potential, cell()))
    )
    assert [result.energy for result in results] == [pytest.approx(inner[0].energy)] * 3


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_terminal_gets_a_progress_line(metal, monkeypatch, is_terminal):
    screen, ticks = io.StringIO(), itertools.count()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks))
    potentia.evaluate(metal, [cell()] * 3)
    assert ("3 of 3 structures: 100%" in screen.getvalue()) == is_terminal


def test_a_signal_ends_a_long_list_and_the_potential_stays_usable(metal):
    potential, large = potentia.Potential.read(metal), cell(repeats=6)
    expected = potentia.relax(potential, cell()).energy
    with interrupted_soon():
        potentia.relax(potential, itertools.repeat(large), fmax=1e-12)
    assert potentia.relax(potential, cell()).energy == expected


def test_the_example_finds_that_copper_and_nickel_mix_reluctantly(reference, tmp_path):
    path = reference / "eam/potentials/CuNi.eam.alloy"
    command = [sys.executable, ROOT / "examples/screen_alloys.py", path, "--count=40", "--plot=a.png"]
    output = subprocess.check_output(command, cwd=tmp_path, text=True, env={**os.environ, "MPLBACKEND": "agg"})
    assert "40 of 40 alloys" in output
    energies = [float(line.split()[-2]) for line in output.splitlines() if line.endswith("meV/atom")]
    assert len(energies) > 1 and 0 < min(energies) < max(energies) < 50
    assert (tmp_path / "a.png").stat().st_size > 1000


def test_a_results_atoms_know_each_atoms_energy_and_stress(potential, structures):
    for atoms, result in zip(structures, potentia.evaluate(potential, structures, per_atom=True), strict=True):
        result.energies[:] = result.stresses[:] = 0  # the caller's to change
        atoms.calc = EAM(potential)
        assert_allclose(result.atoms.get_potential_energies(), atoms.get_potential_energies(), atol=1e-12)
        if atoms.cell.volume > 0:
            assert_allclose(result.atoms.get_stresses(), atoms.get_stresses(), rtol=1e-10, atol=1e-14)
        else:
            assert "stresses" not in result.atoms.calc.results


def test_a_cell_that_is_no_word_is_refused(metal):
    with pytest.raises(TypeError, match="cell is True, expected a word"):
        potentia.relax(metal, cell(), cell=True)


@pytest.mark.parametrize("call", ["evaluate", "relax", "dynamics"])
def test_new_results_replace_those_that_the_atoms_carried(metal, tmp_path, call):
    start = cell()
    start.info.update(energy=5.0, virial=np.eye(3), potentia_error="not converged", dft_energy=7.0)
    start.arrays.update(forces=np.ones((32, 3)), virials=np.ones((32, 6)), dft_forces=np.ones((32, 3)))
    if call == "dynamics":
        atoms = potentia.Dynamics.from_atoms(metal, start, dt=0.002).to_atoms()
    else:
        atoms = getattr(potentia, call)(metal, [start])[0].atoms
    atoms.write(tmp_path / "result.extxyz")
    stored = read(tmp_path / "result.extxyz")
    assert_allclose(stored.get_forces(), potentia.evaluate(metal, atoms).forces, atol=1e-7)
    assert {*stored.info, *stored.arrays} & {*start.info, *start.arrays} == {
        "numbers",
        "positions",
        "dft_energy",
        "dft_forces",
    }
    assert start.info["energy"] == 5 and "forces" in start.arrays
