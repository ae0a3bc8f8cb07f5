"""Finds the bound mass of a halo by iterative unbinding, and plots it. Needs h5py and matplotlib.

Without a snapshot it writes one beside the plot: a halo of 1e12 solar masses, with a stream that passes through it.
"""

import argparse
from pathlib import Path
from typing import Any

import gadget_snapshot
import h5py
import numpy as np
from matplotlib.figure import Figure

import potentia

G = 4.30091733e-6  # kpc (km/s)^2 for each solar mass


def unbind(halo: gadget_snapshot.Snapshot, softening: float) -> tuple[Any, Any, Any]:
    """Drops the particles of positive energy until there are none. Returns those left, their centre and velocity."""
    bound = np.arange(len(halo.mass))
    drift = np.median(halo.velocity, axis=0)  # interlopers would pull a mean off the halo's
    for count in range(1, len(bound) + 1):
        potential = potentia.gravity(
            halo.mass[bound],
            halo.position[bound],
            G=G,
            method="fmm",
            kernel="spline",
            softening=2.8 * softening,  # Gadget's ratio of the spline's radius to the Plummer length
            fields=["potential"],
        ).potential
        centre = halo.position[bound[potential.argmin()]]
        stays = ((halo.velocity[bound] - drift) ** 2).sum(1) / 2 + halo.thermal_energy[bound] + potential < 0
        bound = bound[stays]
        print(f"pass {count}: {len(bound)} particles are bound")
        if len(bound) == 0 or (stays.all() and count > 1):
            break
        drift = np.average(halo.velocity[bound], axis=0, weights=halo.mass[bound])
    return bound, centre, drift


def plot(halo: gadget_snapshot.Snapshot, is_bound: Any, centre: Any, drift: Any, path: Path) -> None:
    radius = np.linalg.norm(halo.position - centre, axis=1)
    speed = np.linalg.norm(halo.velocity - drift, axis=1)
    outwards = radius.argsort()[1:]  # the first is the centre itself
    figure = Figure(figsize=(10, 4), layout="constrained")
    phase_space, profile = figure.subplots(1, 2, sharex=True)
    for label, chosen in (("bound", is_bound), ("unbound", ~is_bound)):
        shown = outwards[chosen[outwards]]
        sample = shown[:: 1 + len(radius) // 50_000]
        phase_space.plot(radius[sample], speed[sample], ".", markersize=1, alpha=0.3)
        profile.plot(radius[shown], halo.mass[shown].cumsum(), label=f"{label}: {halo.mass[chosen].sum():.3g}")
    phase_space.set(xscale="log", xlabel="radius / kpc", ylabel="speed / (km/s)")
    profile.set(yscale="log", xlabel="radius / kpc", ylabel="enclosed mass / solar masses")
    profile.legend()
    figure.savefig(path, dpi=150)


def write_synthetic_halo(path: Path) -> None:
    """Dark matter (type 1) and stars (4) in a Plummer sphere, and a stream (2) that is too fast to be bound to it."""
    random = np.random.default_rng(1)
    mass, scale, count, stars, strangers = 1e12, 20.0, 100_000, 10_000, 20_000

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
    groups = {
        1: (position[stars:], velocity[stars:]),
        2: (stream, stream_velocity),
        4: (position[:stars], velocity[:stars]),
    }
    each = mass / count / 1e10
    with h5py.File(path, "w") as file:
        file.create_group("Header").attrs.update(
            MassTable=[0, each, each, 0, 0, 0],
            NumPart_ThisFile=[0, count - stars, strangers, 0, stars, 0],
            UnitLength_in_cm=gadget_snapshot.KPC,
            UnitMass_in_g=1e10 * gadget_snapshot.SOLAR_MASS,
            UnitVelocity_in_cm_per_s=gadget_snapshot.KM_PER_S,
        )
        for kind, (x, v) in groups.items():
            file[f"PartType{kind}/Coordinates"] = (x + 5000).astype("f4")
            file[f"PartType{kind}/Velocities"] = (v + [0, 400, -300]).astype("f4")
        file["PartType4/Masses"] = each * np.linspace(0.5, 1.5, stars, dtype="f4")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("snapshot", nargs="?", type=Path, help="a Gadget-style HDF5 file that holds one halo")
    parser.add_argument("--softening", type=float, default=0.5, help="Plummer-equivalent, in kpc; default: 0.5")
    parser.add_argument("--plot", type=Path, default=Path("bound_mass.png"), help="default: bound_mass.png")
    arguments = parser.parse_args()
    path = arguments.snapshot or arguments.plot.with_name("synthetic_halo.hdf5")
    if arguments.snapshot is None:
        write_synthetic_halo(path)

    halo = gadget_snapshot.read(str(path))
    bound, centre, drift = unbind(halo, arguments.softening)
    is_bound = np.zeros(len(halo.mass), bool)
    is_bound[bound] = True
    for kind in np.unique(halo.kind):
        print(f"type {kind}: {is_bound[halo.kind == kind].sum()} of {(halo.kind == kind).sum()} are bound")
    print(f"bound mass: {halo.mass[bound].sum():.5e} of {halo.mass.sum():.5e} solar masses")
    plot(halo, is_bound, centre, drift, arguments.plot)


if __name__ == "__main__":
    main()
