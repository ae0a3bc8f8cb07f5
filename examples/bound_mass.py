"""Finds the bound mass of a halo in a snapshot, and plots it. Needs pynbody, which brings h5py and matplotlib.

Without a snapshot it writes one beside the plot: a halo of 1e12 solar masses, with a stream that passes through it.
"""

import argparse
import re
import shutil
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pynbody
from matplotlib.figure import Figure
from pynbody.snapshot.gadget import GadgetSnap
from pynbody.snapshot.swift import SwiftSnap

import potentia

G = 4.30091733e-6  # kpc (km/s)^2 for each solar mass


def gadget_header(path: Path) -> dict[str, Any]:
    """pynbody drops some of the header, such as the time. Gadget-4 has a part of it in Parameters."""
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            groups = [file[name] for name in ("Parameters", "Header") if name in file]
            return {key: value for group in groups for key, value in group.attrs.items()}
    if not GadgetSnap._can_load(path):
        return {}
    header = GadgetSnap(path).header
    renamed = {"Time": header.time, "Redshift": header.redshift, "NumFilesPerSnapshot": header.num_files}
    return {**vars(header), **renamed}


def lacks_ids(file: Any) -> list[Any]:
    groups = [group for name, group in file.items() if name.startswith("PartType")]
    return [group for group in groups if "Coordinates" in group and "ParticleIDs" not in group]


def with_ids(parts: list[Path], scratch: Path) -> list[Path]:
    """pynbody leaves out HDF5 particles that have no ids, so it gets copies of such files with ids added."""
    for part in filter(h5py.is_hdf5, parts):
        with h5py.File(part) as file:
            if lacks_ids(file):
                break
    else:
        return parts
    copies = [Path(shutil.copyfile(part, scratch / part.name)) for part in parts]
    for copy in copies:
        with h5py.File(copy, "r+") as file:
            for group in lacks_ids(file):
                group["ParticleIDs"] = np.arange(len(group["Coordinates"]))
    return copies


def load(path: Path, units: list[float] | None, scratch: Path) -> tuple[Any, dict[str, Any]]:
    """The whole snapshot, given one of its parts or their common stem, and its header if it has Gadget's."""
    path = next((p for p in (path, Path(f"{path}.0.hdf5"), Path(f"{path}.0")) if p.exists()), path)
    header = gadget_header(path) if path.is_file() else {}
    count = int(np.max(header.get("NumFilesPerSnapshot", 1)))
    if count > 1:
        name = re.fullmatch(r"(.*)\.\d+(\.hdf5)?", path.name)
        parts = [path.with_name(f"{name[1]}.{i}{name[2] or ''}") for i in range(count)] if name else []
        if name is None or not all(part.exists() for part in parts):
            sys.exit(f"{path}: the snapshot has {count} parts, which must be numbered from 0 and lie in one folder")
        path = with_ids(parts, scratch)[0].with_name(name[1])
    else:
        path = with_ids([path], scratch)[0]

    if units and (not header or "UnitLength_in_cm" in header):
        sys.exit("--units is only for a Gadget file that names no units")
    # Where a file names no units, pynbody would guess them.
    advice = "give --units 1 1e10 1 if they are kpc, 1e10 solar masses and km/s"
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "No readable param file")
        warnings.filterwarnings("ignore" if units else "error", "No unit information")
        if units:
            length, mass, speed = units
            chosen = {"pos": f"{length} kpc a h^-1", "mass": f"{mass} Msol h^-1", "vel": f"{speed} km s^-1 a^1/2"}
            pynbody.config_parser["gadget-units"].update(chosen)
        try:
            snapshot = pynbody.load(path)
        except RuntimeWarning:
            sys.exit(f"{path.name} names no units; " + (advice if header else "put the run's .param file beside it"))
        except OSError as error:
            sys.exit(str(error))
    if isinstance(snapshot, GadgetSnap) and not units:
        sys.exit(f"{path.name} names no units; {advice}")
    return snapshot, header


def settle_cosmology(snapshot: Any, header: dict[str, Any], h: float | None) -> bool:
    """Whether the run is cosmological. Gadget leaves a cosmology in other runs' headers, which misleads pynbody."""
    if not header or isinstance(snapshot, SwiftSnap):
        return all(key in snapshot.properties for key in ("a", "h", "omegaM0"))
    time, matter = header.get("Time", 0), header.get("Omega0", header.get("Omega_Matter", 0))
    is_scale_factor = abs(time * (1 + header["Redshift"]) - 1) < 1e-4 if "Redshift" in header else 0 < time <= 1
    is_cosmological = bool(header.get("ComovingIntegrationOn", matter > 0 and is_scale_factor))
    own_h = header.get("HubbleParam", 0) or 1
    if h is None and own_h != 1 and not is_cosmological:
        sys.exit(
            f"the run is not cosmological, but its HubbleParam is {own_h}; "
            f"give --little-h {own_h} if its masses and lengths are over h, and --little-h 1 if not"
        )
    snapshot.properties.update(a=time if is_cosmological else 1.0, h=h or own_h, omegaM0=matter)
    return is_cosmological


def physical(snapshot: Any, header: dict[str, Any], is_cosmological: bool) -> dict[str, Any]:
    """The arguments of potentia.unbind(), in solar masses, kpc and km/s."""
    properties = snapshot.properties
    context = snapshot.conversion_context()

    def plain(array: Any, unit: str, **overrides: float) -> Any:
        return np.asarray(array, float) * array.units.ratio(unit, **{**context, **overrides})

    arguments = {
        "mass": plain(snapshot["mass"], "Msol"),
        "position": plain(snapshot["pos"], "kpc"),
        "velocity": plain(snapshot["vel"], "km s^-1"),
        "thermal_energy": np.zeros(len(snapshot)),
    }
    if {"u", "temp"} & set(snapshot.gas.loadable_keys() if len(snapshot.gas) else ()):
        # Gadget's energies are physical, but pynbody gives them the scale factor of its velocities.
        overrides = {"a": 1.0} if header and not isinstance(snapshot, SwiftSnap) else {}
        gas = snapshot.gas.get_index_list(snapshot)
        arguments["thermal_energy"][gas] = plain(snapshot.gas["u"], "km^2 s^-2", **overrides)

    box = 0.0
    if "BoxSize" in header:
        box = header["BoxSize"] * snapshot["pos"].units.ratio("kpc", **context)
    elif "boxsize" in properties:
        box = properties["boxsize"].ratio("kpc", **context)
    # A box that cannot hold the particles is left over from another run.
    if np.all(box > 0) and np.all(np.ptp(arguments["position"], axis=0) <= 1.0001 * box):
        arguments["box"] = box
    if is_cosmological:
        a, matter = properties["a"], properties["omegaM0"]
        vacuum = properties.get("omegaL0", 1 - matter)
        arguments["hubble_rate"] = (
            0.1 * properties["h"] * np.sqrt(matter / a**3 + (1 - matter - vacuum) / a**2 + vacuum)
        )
    return arguments


def plot(halo: dict[str, Any], result: potentia.UnbindResult, path: Path) -> None:
    mass, is_bound = halo["mass"], result.bound
    offset = halo["position"] - (result.centre if is_bound.any() else halo["position"][0])
    if "box" in halo:
        offset -= halo["box"] * np.round(offset / halo["box"])
    drift = result.velocity if is_bound.any() else halo["velocity"].mean(0)
    radius = np.linalg.norm(offset, axis=1)
    speed = np.linalg.norm(halo["velocity"] - drift + halo.get("hubble_rate", 0) * offset, axis=1)
    outwards = radius.argsort()[1:]  # the first is the centre itself
    figure = Figure(figsize=(10, 4), layout="constrained")
    phase_space, profile = figure.subplots(1, 2, sharex=True)
    for label, chosen in (("bound", is_bound), ("unbound", ~is_bound)):
        shown = outwards[chosen[outwards]]
        sample = shown[:: 1 + len(radius) // 50_000]
        phase_space.plot(radius[sample], speed[sample], ".", markersize=1, alpha=0.3)
        profile.plot(radius[shown], mass[shown].cumsum(), label=f"{label}: {mass[chosen].sum():.3g}")
    phase_space.set(xscale="log", xlabel="radius / kpc", ylabel="speed / (km/s)")
    profile.set(yscale="log", xlabel="radius / kpc", ylabel="enclosed mass / solar masses")
    profile.legend()
    figure.savefig(path, dpi=150)


def write_synthetic_halo(path: Path) -> None:
    """A Plummer sphere of dark matter, and a stream of stars that is too fast to be bound to it."""
    random = np.random.default_rng(1)
    mass, scale, count, strangers = 1e12, 20.0, 100_000, 20_000

    def directions(n: int) -> Any:
        vectors = random.normal(size=(n, 3))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def escape_speed(position: Any) -> Any:
        return np.sqrt(2 * G * mass / np.hypot(np.linalg.norm(position, axis=1, keepdims=True), scale))

    position = scale / np.sqrt(random.uniform(0, 0.999, (count, 1)) ** (-2 / 3) - 1) * directions(count)
    # In Plummer's distribution function, (v / v_escape)^2 follows a beta distribution.
    velocity = escape_speed(position) * np.sqrt(random.beta(1.5, 4.5, (count, 1))) * directions(count)
    stream = random.normal(size=(strangers, 3)) * [100, 10, 10] + [0, 30, 0]
    # Its own mass holds the slowest part of the stream at first, so one pass is not enough.
    stream_velocity = escape_speed(stream) * random.uniform(1.03, 1.6, (strangers, 1)) * [1, 0, 0]
    each = mass / count / 1e10
    with h5py.File(path, "w") as file:
        file.create_group("Header").attrs.update(
            MassTable=[0, each, 0, 0, each, 0],
            NumPart_ThisFile=[0, count, 0, 0, strangers, 0],
            UnitLength_in_cm=pynbody.units.kpc.ratio("cm"),
            UnitMass_in_g=1e10 * pynbody.units.Msol.ratio("g"),
            UnitVelocity_in_cm_per_s=1e5,
        )
        for kind, x, v, first_id in ((1, position, velocity, 0), (4, stream, stream_velocity, count)):
            file[f"PartType{kind}/Coordinates"] = (x + 5000).astype("f4")
            file[f"PartType{kind}/Velocities"] = (v + [0, 400, -300]).astype("f4")
            file[f"PartType{kind}/ParticleIDs"] = first_id + np.arange(len(x))


def main(words: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("snapshot", nargs="?", type=Path, help="one halo, in a format of pynbody's: Gadget, tipsy, ...")
    parser.add_argument("--softening", type=float, default=0.5, help="Plummer-equivalent, in kpc; default: 0.5")
    parser.add_argument("--plot", type=Path, default=Path("bound_mass.png"), help="default: bound_mass.png")
    parser.add_argument(
        "--units",
        type=float,
        nargs=3,
        metavar=("KPC", "MSUN", "KMS"),
        help="those of length, mass and speed, for a Gadget file that names none",
    )
    parser.add_argument("--little-h", type=float, help="in place of a Gadget file's HubbleParam")
    arguments = parser.parse_args(words)
    path = arguments.snapshot or arguments.plot.with_name("synthetic_halo.hdf5")
    if arguments.snapshot is None:
        write_synthetic_halo(path)

    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        # pynbody remarks on each of Gadget's conventions that it applies.
        warnings.filterwarnings(
            "ignore", "Unable to (infer units|find cosmological)|Masses are either|Assuming default"
        )
        snapshot, header = load(path, arguments.units, Path(scratch))
        halo = physical(snapshot, header, settle_cosmology(snapshot, header, arguments.little_h))
    # 2.8 is Gadget's ratio of the spline's radius to the Plummer length.
    result = potentia.unbind(**halo, G=G, softening=2.8 * arguments.softening, kernel="spline")

    print(f"after {result.passes} passes")
    for family in snapshot.families():
        is_bound = result.bound[snapshot[family].get_index_list(snapshot)]
        print(f"{family}: {is_bound.sum()} of {len(is_bound)} are bound")
    print(f"bound mass: {result.mass:.5e} of {halo['mass'].sum():.5e} solar masses")
    plot(halo, result, arguments.plot)


if __name__ == "__main__":
    main(sys.argv[1:])
