"""Reads a Gadget-style HDF5 snapshot into physical kpc, km/s and solar masses."""

import sys
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np

KPC, KM_PER_S, SOLAR_MASS = 3.0856775814913673e21, 1e5, 1.98841e33  # in cm, cm/s and g


@dataclass
class Snapshot:
    kind: Any  # the number of each particle's PartType group
    mass: Any
    position: Any
    velocity: Any  # with the Hubble flow
    thermal_energy: Any  # for each unit of mass


def _attributes(file: Any) -> dict[str, Any]:
    """Gadget-4 keeps its units in Parameters, and Arepo in Header."""
    return {
        key: value
        for name in ("Parameters", "Units", "Header")
        if name in file
        for key, value in file[name].attrs.items()
    }


def _unit(attributes: dict[str, Any], name: str, gizmo_name: str, default: float) -> float:
    if name not in attributes and gizmo_name not in attributes:
        print(f"The file has no {name}, so Gadget's default of {default:g} is taken.", file=sys.stderr)
    return float(attributes.get(name, attributes.get(gizmo_name, default)))


def read(path: str) -> Snapshot:
    with h5py.File(path) as file:
        header = _attributes(file)
        if "MassTable" not in header or "Unit length in cgs (U_L)" in header:
            sys.exit(f"{path}: this is no snapshot in Gadget's conventions")
        if header.get("NumFilesPerSnapshot", 1) > 1:
            sys.exit(f"{path}: this is one of the snapshot's {header['NumFilesPerSnapshot']} files; join them first")
        is_cosmological = bool(header.get("ComovingIntegrationOn", header.get("Omega0", 0) > 0))
        a = float(header["Time"]) if is_cosmological else 1.0
        h = float(header.get("HubbleParam", 0)) or 1.0
        # Gadget stores lengths comoving and over h, masses over h, and peculiar velocities over sqrt(a).
        length = _unit(header, "UnitLength_in_cm", "UnitLength_In_CGS", 3.085678e21) * a / h
        weight = _unit(header, "UnitMass_in_g", "UnitMass_In_CGS", 1.989e43) / h
        speed = _unit(header, "UnitVelocity_in_cm_per_s", "UnitVelocity_In_CGS", 1e5)

        def in_cgs(dataset: Any, unit: float) -> Any:
            """A dataset's own attributes come before the header's."""
            own = dataset.attrs
            if own.get("to_cgs", 0) > 0:
                unit = own["to_cgs"] * a ** own.get("a_scaling", 0) * h ** own.get("h_scaling", 0)
            return unit * dataset[...].astype(float)

        parts = []
        for kind, common_mass in enumerate(header["MassTable"]):
            group = file.get(f"PartType{kind}", {})
            if "Coordinates" not in group:
                continue
            ones = np.ones(len(group["Coordinates"]))
            mass = in_cgs(group["Masses"], weight) if "Masses" in group else common_mass * weight * ones
            heat = in_cgs(group["InternalEnergy"], speed**2) if "InternalEnergy" in group else 0 * ones
            position, velocity = in_cgs(group["Coordinates"], length), in_cgs(group["Velocities"], speed * a**0.5)
            parts.append((kind * ones.astype(int), mass / SOLAR_MASS, position / KPC, velocity / KM_PER_S, heat / 1e10))
    if not parts:
        sys.exit(f"{path}: the file has no particles")
    snapshot = Snapshot(*map(np.concatenate, zip(*parts, strict=True)))

    if is_cosmological:
        box = float(header["BoxSize"]) * length / KPC
        # The halo may lie across the faces of the periodic box, so its middle is a mean of angles.
        middle = box / (2 * np.pi) * np.angle(np.exp(2j * np.pi / box * snapshot.position).mean(0))
        snapshot.position = (snapshot.position - middle + box / 2) % box - box / 2
        matter, vacuum = header["Omega0"], header["OmegaLambda"]
        hubble_rate = 0.1 * h * np.sqrt(matter / a**3 + (1 - matter - vacuum) / a**2 + vacuum)  # in km/s per kpc
        snapshot.velocity += hubble_rate * snapshot.position
    return snapshot
