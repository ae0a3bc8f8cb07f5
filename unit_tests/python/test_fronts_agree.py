"""An Atoms that ASE has read from a file runs as the command runs that file."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ase.build import bulk
from ase.io import read
from numpy.testing import assert_allclose

import potentia

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
PROGRAM = Path(os.environ.get("POTENTIA_BIN", Path(sys.executable).parent)) / "potentia"
START = "Properties=species:S:1:pos:R:3"
FILES = {
    "a state of format 1": (f'{START}:velo:R:3 pbc="F F F" step=40', "1 2 3", "-1 0 0.5"),
    "a state with its unit": (f'a=b velocity_unit=A/ps {START}:velo:R:3 pbc="F F F" step=40', "1 2 3", "-1 0 0.5"),
    "ASE's momenta": (f"{START}:momenta:R:3", "1 2 3", "-1 0 0.5"),
    "GPUMD": (f"{START}:mass:R:1:vel:R:3", "65 0.001 0 0.002", "50 0 0.003 0"),
    "LAMMPS": (f"Timestep=40 Time=80 {START}:vel:R:3:mass:R:1", "0.001 0 0.002 65", "0 0.003 0 50"),
    "Atomsk": (f"{START}:mass:R:1:fixx:R:1:fixy:R:1:fixz:R:1", "65 1 1 1", "50 0 0 1"),
}


def written(tmp_path, comment, first, second):
    (tmp_path / "start.xyz").write_text(f"2\n{comment}\nCu 0 0 0 {first}\nNi 2.5 0 0 {second}\n")
    return tmp_path / "start.xyz"


@pytest.mark.parametrize("name", FILES)
def test_the_same_run(metal, tmp_path, name):
    path = written(tmp_path, *FILES[name])
    unit = {"velocity_unit": "A/fs"} if ":vel:" in FILES[name][0] else {}
    options = ["--dt=0.002", "--steps=25", "--langevin=800", "--json", *(["--velocity-unit=A/fs"] if unit else [])]
    expected = json.loads(subprocess.check_output([PROGRAM, "md", path, "--potential", metal, *options]))["thermo"][-1]
    run = potentia.Dynamics.from_atoms(metal, read(path), dt=0.002, langevin=800, **unit)
    run.advance(10)
    for onward in (potentia.Dynamics.from_atoms(metal, run.to_atoms(), dt=0.002, langevin=800), run):
        row = onward.advance(15)
        assert_allclose(
            [row.step, row.time, row.pe, row.ke], [expected[key] for key in ("step", "time", "pe", "ke")], 1e-10
        )


def test_the_same_doubts(metal, tmp_path):
    atoms = read(written(tmp_path, *FILES["GPUMD"]))
    with pytest.raises(potentia.Error, match="velocity_unit='A/ps'"):
        potentia.Dynamics.from_atoms(metal, atoms, dt=0.002)
    assert potentia.Dynamics.from_atoms(metal, atoms, dt=0.002, temperature=10).advance(0).temp == pytest.approx(10)
    with pytest.raises(potentia.Error, match="not angstrom"):
        potentia.relax(metal, read(written(tmp_path, "units=bohr", "", "")))
    with pytest.raises(potentia.Error, match="settle it with masses"):
        potentia.Dynamics.from_atoms(metal, bulk("H", "fcc", a=3.6), dt=0.002, elements={"H": "Cu"})


def test_relax_obeys_other_programs_flags(metal, tmp_path):
    moved = potentia.relax(metal, read(written(tmp_path, *FILES["Atomsk"]))).atoms.positions
    assert moved[0].tolist() == [0, 0, 0] and moved[1, 0] != 2.5


def test_symbols_match_in_any_letter_case(metal):
    runs = [
        potentia.Dynamics(metal, names, 2.5 * np.eye(3), dt=0.001) for names in (["cu", "NI", "Cu"], ["Cu", "Ni", "Cu"])
    ]
    assert runs[0].advance(5).pe == pytest.approx(runs[1].advance(5).pe, rel=1e-13)
    assert runs[0].to_atoms().get_chemical_symbols() == ["Cu", "Ni", "Cu"]


def test_an_attribute_without_effect_is_refused(metal):
    run = potentia.Dynamics(metal, ["Cu"], [[0, 0, 0]], dt=0.001)
    with pytest.raises(AttributeError, match="'temperature' that can be set; those that can are .*langevin"):
        run.temperature = 900
    for thing, name in ((potentia.GravitySources(1, [[0, 0, 0]]), "softening"), (potentia.ase.EAM(metal), "skin")):
        with pytest.raises(AttributeError, match=name):
            setattr(thing, name, 1)

    class Logged(potentia.Dynamics):
        pass

    own = Logged(metal, ["Cu"], [[0, 0, 0]], dt=0.001)
    own.rows = [own.advance(1)]
    assert own.rows[0].step == 1


def test_setting_the_potential_reads_a_rewritten_file(metal):
    atoms = bulk("Cu", a=3.6)
    atoms.calc = potentia.ase.EAM(metal)
    before = atoms.get_potential_energy()
    metal.write_text(metal.read_text().replace("2 Cu Ni", "2 Ni Cu"))
    atoms.calc.set(potential=metal)
    assert atoms.get_potential_energy() == potentia.ase.EAM(metal).get_potential_energy(atoms) != before
