"""The example that unbinds a halo."""

import re
import subprocess
import sys

import h5py
import numpy as np
import pytest
from conftest import ROOT

KPC, SUN, G = 3.0856775814913673e21, 1.98841e33, 4.30091733e-6


def run(folder, *arguments):
    """The number of passes, the bound particles of each type, and the bound and the whole mass."""
    command = [sys.executable, "-B", ROOT / "examples/bound_mass.py", *arguments]
    output = subprocess.check_output(command, cwd=folder, text=True)
    assert (folder / "bound_mass.png").read_bytes().startswith(b"\x89PNG")
    bound = {int(kind): int(count) for kind, count in re.findall(r"type (\d): (\d+)", output)}
    return output.count("pass "), bound, [*map(float, re.search(r"bound mass: (\S+) of (\S+)", output).groups())]


def test_the_synthetic_halo_keeps_its_members_and_loses_the_stream(tmp_path):
    passes, bound, masses = run(tmp_path)
    assert passes > 2
    assert bound == {1: pytest.approx(90_000, abs=10), 2: 0, 4: pytest.approx(10_000, abs=2)}
    assert masses == pytest.approx([1e12, 1.2e12], rel=2e-4)
    assert run(tmp_path, "synthetic_halo.hdf5")[1] == bound


@pytest.mark.parametrize("units_are_on", ["Header", "Parameters", "datasets"])
def test_a_cosmological_snapshot_across_the_faces_of_its_box(tmp_path, units_are_on):
    """Light particles 100 kpc from a point of 1e12 suns, 1% below and above its escape speed, or slow but hot."""
    a, h, box = 0.25, 0.5, 10.0  # and lengths in Mpc / h
    escape, hubble_flow = np.sqrt(2 * G * 1e12 / 100), 100 * 0.1 * h * a**-1.5
    places, speeds = np.array([[-1.0, 0, 0], [1, 0, 0]]), np.array([[0.99], [1.01]]) * escape
    stored = {"Coordinates": 0.1 * h / a * places % box, "Velocities": (speeds - hubble_flow) * places / np.sqrt(a)}
    scalings = {"Coordinates": (1000 * KPC, 1, -1), "Velocities": (1e5, 0.5, 0)}
    with h5py.File(tmp_path / "snapshot.hdf5", "w") as file:
        header = {"Time": a, "HubbleParam": h, "BoxSize": box, "Omega0": 1.0, "OmegaLambda": 0.0}
        file.create_group("Header").attrs.update(header, MassTable=[1e-9, 1e-9, 0, 0, 0, 0])
        units = {"UnitLength_in_cm": 1000 * KPC, "UnitMass_in_g": 1e10 * SUN, "UnitVelocity_in_cm_per_s": 1e5}
        if units_are_on == "datasets":
            units["UnitVelocity_in_cm_per_s"] = 1e3  # the datasets' own must win
        file.require_group("Parameters" if units_are_on == "Parameters" else "Header").attrs.update(units)
        for name, values in stored.items():
            file[f"PartType1/{name}"] = values
            file[f"PartType0/{name}"] = np.roll(values, 1, axis=1) if name == "Coordinates" else 0 * values
            file[f"PartType5/{name}"] = np.zeros((1, 3))
            for kind in (0, 1, 5) if units_are_on == "datasets" else ():
                keys = ("to_cgs", "a_scaling", "h_scaling")
                file[f"PartType{kind}/{name}"].attrs.update(zip(keys, scalings[name], strict=True))
        file["PartType0/InternalEnergy"] = np.array([0.8, 1.0]) * escape**2 / 2
        if units_are_on == "datasets":
            file["PartType0/InternalEnergy"].attrs["to_cgs"] = 1e10
        file["PartType5/Masses"] = [100 * h]
    _, bound, masses = run(tmp_path, "snapshot.hdf5")
    assert (bound, masses) == ({0: 1, 1: 1, 5: 1}, pytest.approx([1e12, 1e12], rel=1e-5))
