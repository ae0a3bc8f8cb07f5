"""Times LAMMPS's whole loop with its own accelerated styles and with the plugin, in turn.

Set LAMMPS_PLUGIN_PATH, and LAMMPS_POTENTIALS to a folder with Cu_u3.eam, CuNi.eam.alloy and Ni.adp.
The MEAM workloads read their files from meam/ in $POTENTIA_REFERENCE, or in ../shared/reference.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

INPUTS = {
    **dict.fromkeys(["copper", "adp", "npt"], "metal.in"),
    **dict.fromkeys(["cascade", "sgcmc"], "alloy.in"),
    **dict.fromkeys(["meam_copper", "meam_cantor"], "meam.in"),
}
REFERENCE = Path(os.environ.get("POTENTIA_REFERENCE", Path(__file__).resolve().parents[3] / "shared/reference"))

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("lammps", nargs="+", help="the command, such as: -- mpirun -n 2 lmp")
parser.add_argument("--workload", choices=INPUTS, default="copper")
parser.add_argument("--cells", help="along each edge; 80 gives 2,048,000 atoms")
parser.add_argument("--steps")
parser.add_argument("--skin", help="for MEAM; the default is 1")
parser.add_argument("--threads", help="also time the plugin on so many threads")
parser.add_argument("--turns", type=int, default=5)
parser.add_argument("--gpu", action="store_true", help="use the KOKKOS package")
options = parser.parse_args()

TOLERANCES = {"potentia": 1e-9, "potentia/mixed": 1e-5}
INPUT = INPUTS[options.workload]
IS_MEAM = INPUT == "meam.in"
PEERS = ["kk"] if options.gpu else ["plain"] if IS_MEAM else ["opt", "omp"]
TUNED = ["kk tuned"] if options.gpu and INPUT == "metal.in" else []
THREADED = [f"{suffix} threads" for suffix in TOLERANCES if options.threads]


def run(variant: str) -> tuple[float, float]:
    """The milliseconds of a step, and the last total energy."""
    suffix = variant.split()[0]
    command = [*options.lammps, "-log", "none", "-in", str(Path(__file__).with_name(INPUT))]
    command += ["-var", "folder", str(REFERENCE / "meam")]
    if suffix != "plain":
        command += ["-sf", suffix]
    for name in ("workload", "cells", "steps", "skin"):
        if value := getattr(options, name):
            command += ["-var", name, value]
    if variant in TUNED:
        command += ["-var", "tuned", "yes"]
    if options.gpu:
        lists = "newton on neigh half" if IS_MEAM else "newton off neigh full"  # meam/kk has no other choice
        command += ["-k", "on", "g", "1", "-pk", "kokkos", *lists.split()]
    environment = {**os.environ, "OMP_NUM_THREADS": options.threads} if variant in THREADED else None
    output = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    found = re.search(r"\n(.*)\nLoop time of (\S+) on \d+ procs for (\d+) steps", output.stdout)
    if not found or ("(Potentia " in output.stdout) != (suffix in TOLERANCES):
        sys.exit(f"-sf {variant} did not run as it should:\n{output.stdout}{output.stderr}")
    return 1e3 * float(found[2]) / int(found[3]), float(found[1].split()[4])


turns = [{variant: run(variant) for variant in [*PEERS, *TUNED, *TOLERANCES, *THREADED]} for _ in range(options.turns)]
times = {variant: statistics.median(turn[variant][0] for turn in turns) for variant in turns[0]}
for variant, time in times.items():
    error = abs(turns[0][variant][1] / turns[0][PEERS[0]][1] - 1)
    speed_up = min(times[peer] for peer in PEERS) / time
    print(f"{options.workload} {variant:22} {time:8.3f} ms  {speed_up:5.2f}x  energy off by {error:.0e}")
    if error > TOLERANCES.get(variant.split()[0], 1e-9):
        sys.exit("That energy is wrong.")
