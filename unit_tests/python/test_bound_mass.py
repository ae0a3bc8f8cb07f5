"""The example that unbinds a halo, on snapshots as simulation codes write them."""

import re
import runpy
import struct

import h5py
import numpy as np
import pytest
from conftest import ROOT
from test_unbind import sphere

pytest.importorskip("pynbody")
# pynbody finds the age of a universe with h = 0, and a plot has one radius.
pytestmark = pytest.mark.filterwarnings("ignore:divide by zero", "ignore:Attempting to set identical")

KPC, SUN, G = 3.0856775814913673e21, 1.98842e33, 4.30091733e-6
UNITS = {"UnitLength_in_cm": KPC, "UnitMass_in_g": 1e10 * SUN, "UnitVelocity_in_cm_per_s": 1e5}
LEFT_OVER = {"Omega0": 0.3, "OmegaLambda": 0.7, "HubbleParam": 1.0, "Redshift": 0.0, "Time": 5.0}
# 1e8 suns in 400 particles, in kpc and km/s
_, POSITION, VELOCITY = sphere(400, mass=G * 1e8)
EACH, WHOLE = 1e8 / 400 / 1e10, ({"dm": 400}, pytest.approx([1e8, 1e8], rel=1e-5))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives the bound particles of each family, and the bound and the whole mass."""
    monkeypatch.chdir(tmp_path)
    main = runpy.run_path(ROOT / "examples/bound_mass.py")["main"]

    draw = main.__globals__["plot"]

    def results(*words, plots=False):
        main.__globals__["plot"] = draw if plots else lambda *_: None  # a plot takes longer than the rest
        main(list(words) + (["--softening=0.05"] if words else []))
        output = capsys.readouterr().out
        assert not plots or (tmp_path / "bound_mass.png").read_bytes().startswith(b"\x89PNG")
        bound = {family: int(count) for family, count in re.findall(r"(\w+): (\d+) of \d+ are", output)}
        return bound, [*map(float, re.search(r"bound mass: (\S+) of (\S+)", output).groups())]

    return results


def write_hdf5(path, position=POSITION, velocity=VELOCITY, **header):
    """As a script would, without ids."""
    with h5py.File(path, "w") as file:
        file.create_group("Header").attrs.update(header, MassTable=[0, EACH, 0, 0, 0, 0])
        file["PartType1/Coordinates"], file["PartType1/Velocities"] = position, velocity


def write_binary(path, position, velocity, parts):
    """Gadget's format 1, in a box of 100 kpc, with a cosmology left in the header."""
    counts, masses, totals = [0, len(position), 0, 0, 0, 0], [0, EACH, 0, 0, 0, 0], [0, 400, 0, 0, 0, 0]
    header = struct.pack("6i6d2d2i6I2i4d", *counts, *masses, 5, 0, 0, 0, *totals, 0, parts, 100, 0.3, 0.7, 1)
    arrays = position.astype("f4"), velocity.astype("f4"), np.arange(len(position), dtype="i4")
    blocks = [header.ljust(256, b"\0"), *(array.tobytes() for array in arrays)]
    path.write_bytes(b"".join(struct.pack(f"=i{len(b)}si", len(b), b, len(b)) for b in blocks))


def test_the_synthetic_halo_keeps_its_members_and_loses_the_stream(run):
    bound, masses = run(plots=True)
    assert bound == {"dm": pytest.approx(100_000, abs=12), "star": 0}
    assert masses == pytest.approx([1e12, 1.2e12], rel=2e-4)


@pytest.mark.parametrize(
    ("position", "header"),
    [
        (POSITION % 100, {"BoxSize": 100.0, "Omega0": 0.0, "HubbleParam": 0.0, "Time": 5.0}),  # on the box's corner
        (POSITION + 50, {**LEFT_OVER, "BoxSize": 100.0}),
        (POSITION, {**LEFT_OVER, "BoxSize": 0.0, "Time": 0.1}),
        (POSITION, {**LEFT_OVER, "BoxSize": 1.0, "Redshift": 9.0, "Time": 0.1, "ComovingIntegrationOn": 0}),
    ],
)
def test_a_run_that_is_not_cosmological(run, position, header):
    write_hdf5("snapshot.hdf5", position, **UNITS, **header)
    assert run("snapshot.hdf5") == WHOLE


def test_what_is_in_doubt_is_refused_with_the_option_that_settles_it(run):
    write_hdf5("snapshot.hdf5", **{**LEFT_OVER, "HubbleParam": 0.7})
    with pytest.raises(SystemExit, match="names no units; give --units"):
        run("snapshot.hdf5")
    with pytest.raises(SystemExit, match="--little-h 1 if not"):
        run("snapshot.hdf5", "--units", "1", "1e10", "1")
    assert run("snapshot.hdf5", "--units", "1", "1e10", "1", "--little-h=1") == WHOLE
    write_hdf5("snapshot.hdf5", **UNITS)
    with pytest.raises(SystemExit, match="only for a Gadget file that names no units"):
        run("snapshot.hdf5", "--units", "1", "1", "1")
    with pytest.raises(SystemExit, match="does not exist"):
        run("absent.hdf5")


@pytest.mark.parametrize("suffix", [".hdf5", ""])
def test_a_gadget_snapshot_in_parts(run, tmp_path, suffix):
    for i in range(2):
        part = tmp_path / f"snap.{i}{suffix}", POSITION[i::2] % 100, VELOCITY[i::2]
        write_hdf5(*part, NumFilesPerSnapshot=2, BoxSize=100.0, **UNITS) if suffix else write_binary(*part, 2)
    units = [] if suffix else ["--units", "1", "1e10", "1"]
    assert run("snap", *units) == run(f"snap.1{suffix}", *units) == WHOLE
    if units:
        with pytest.raises(SystemExit, match="names no units"):
            run("snap")
    (tmp_path / f"snap.1{suffix}").unlink()
    with pytest.raises(SystemExit, match="has 2 parts"):
        run("snap", *units)


def test_tipsy(run, tmp_path):
    """Its unit of speed makes G = 1."""
    rows = np.column_stack([np.full(400, 1 / 400), POSITION, VELOCITY / np.sqrt(G * 1e8), np.zeros((400, 2))])
    (tmp_path / "run.std").write_bytes(struct.pack(">d6i", 5, 400, 3, 0, 400, 0, 0) + rows.astype(">f4").tobytes())
    with pytest.raises(SystemExit, match="names no units; put the run's .param file"):
        run("run.std")
    (tmp_path / "run.param").write_text("dKpcUnit = 1\ndMsolUnit = 1e8\n")
    assert run("run.std") == WHOLE


@pytest.mark.parametrize("units_are_on", ["Header", "Parameters"])
def test_a_cosmological_snapshot_across_the_faces_of_its_box(run, units_are_on):
    """Light particles 100 kpc from a point of 1e12 suns, 1% below and above its escape speed, or slow but hot."""
    a, h, box = 0.25, 0.5, 10.0  # and lengths in Mpc / h
    escape, hubble_flow = np.sqrt(2 * G * 1e12 / 100), 100 * 0.1 * h * a**-1.5
    places, speeds = np.array([[-1.0, 0, 0], [1, 0, 0]]), np.array([[0.99], [1.01]]) * escape
    stored = {"Coordinates": 0.1 * h / a * places % box, "Velocities": (speeds - hubble_flow) * places / np.sqrt(a)}
    with h5py.File("snapshot.hdf5", "w") as file:
        file.create_group("Header").attrs.update(Time=a, Redshift=3, BoxSize=box, MassTable=[1e-9, 1e-9, 0, 0, 0, 0])
        parameters = {**UNITS, "UnitLength_in_cm": 1000 * KPC, "HubbleParam": h, "Omega0": 1.0, "OmegaLambda": 0.0}
        file.require_group(units_are_on).attrs.update(parameters)
        for name, values in stored.items():
            file[f"PartType1/{name}"] = values
            file[f"PartType0/{name}"] = np.roll(values, 1, axis=1) if name == "Coordinates" else 0 * values
            file[f"PartType5/{name}"] = np.zeros((1, 3))
        file["PartType0/InternalEnergy"] = np.array([0.8, 1.0]) * escape**2 / 2
        file["PartType5/Masses"] = [100 * h]
    bound, masses = run("snapshot.hdf5", plots=units_are_on == "Header")
    assert (bound, masses) == ({"gas": 1, "dm": 1, "bh": 1}, pytest.approx([1e12, 1e12], rel=1e-5))
