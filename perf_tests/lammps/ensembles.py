"""Compares mean volumes with those of LAMMPS's fix npt, and the two ways to the bulk modulus with each other.

Set LAMMPS to its command, and LAMMPS_POTENTIALS to the folder of its potentials.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "unit_tests" / "cli"))
peer = import_module("lammps_peer")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("potentia", nargs="+", help="the command, such as: -- mpirun -n 3 potentia")
parser.add_argument("--steps", type=int, default=200_000)
options = parser.parse_args()

DT, NUDGE = 0.004, 5000  # in ps and bar
THERMAL_PRESSURE = 8.617343e-5 * 1.6021765e6  # k_B, in bar cubic angstrom per K
CASES = [
    (peer.COPPER, 800, 0, "iso"),
    (peer.COPPER_NICKEL, 600, 50_000, "aniso"),
    (peer.NICKEL_ADP, 800, 0, "iso"),
    (peer.ALUMINIUM_COPPER_ADP, 500, 50_000, "aniso"),
]


def volumes(start: Path, potential: Path, temperature: int, pressure: int, barostat: str, steps: int) -> list[float]:
    settings = {"potential": potential, "langevin": temperature, "pressure": pressure, "barostat": barostat}
    settings.update(dt=DT, steps=steps + 5000, thermo=10)
    command = [*options.potentia, "md", str(start), "--json", *(f"--{key}={value}" for key, value in settings.items())]
    return [row["volume"] for row in json.loads(subprocess.check_output(command))["thermo"][501:]]


def with_error(values: Sequence[float], measure: Callable[[Sequence[float]], float]) -> tuple[float, float]:
    """The standard error comes from twenty blocks."""
    size = len(values) // 20
    blocks = [measure(values[k * size : (k + 1) * size]) for k in range(20)]
    return statistics.fmean(blocks), statistics.stdev(blocks) / 20**0.5


with tempfile.TemporaryDirectory() as name:
    for metal, temperature, pressure, barostat in CASES:
        crystal = peer.Crystal(metal, (4, 4, 4))
        run = crystal.write_xyz(Path(name) / "start.xyz"), metal.path, temperature
        expected = peer.mean_volume(crystal, Path(name), temperature, pressure, barostat, DT, options.steps // 10)
        found = volumes(*run, pressure, barostat, options.steps)
        mean, error = with_error(found, statistics.fmean)
        variance, variance_error = with_error([(volume - mean) ** 2 for volume in found], statistics.fmean)
        from_variance = 1e-4 * THERMAL_PRESSURE * temperature * mean / variance
        # Both runs have the same noise, which cancels in their difference.
        low, high = (volumes(*run, pressure + sign * NUDGE, barostat, options.steps // 10) for sign in (-1, 1))
        change, change_error = with_error([a - b for a, b in zip(low, high, strict=True)], statistics.fmean)
        from_slope = 1e-4 * mean * 2 * NUDGE / change
        print(
            f"{metal.file:21} {temperature} K {pressure:5} bar {barostat:5}"
            f"  volume {100 * (mean / expected - 1):+.3f} +- {100 * error / mean:.3f}% off LAMMPS's"
            f"  B {from_variance:.1f} +- {from_variance * variance_error / variance:.1f} GPa from fluctuations,"
            f" {from_slope:.1f} +- {from_slope * change_error / change:.1f} from the slope",
            flush=True,
        )
