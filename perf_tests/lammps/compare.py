"""Times LAMMPS's whole loop with its own accelerated styles and with the plugin, in turn.

Set LAMMPS_PLUGIN_PATH, and LAMMPS_POTENTIALS to a folder with Cu_u3.eam, CuNi.eam.alloy and Ni.adp.
"""

import argparse
import re
import statistics
import subprocess
import sys
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("lammps", nargs="+", help="the command, such as: -- mpirun -n 2 lmp")
parser.add_argument("--workload", choices=["copper", "adp", "npt", "cascade", "sgcmc"], default="copper")
parser.add_argument("--cells", help="along each edge; 80 gives 2,048,000 atoms")
parser.add_argument("--steps")
parser.add_argument("--turns", type=int, default=5)
parser.add_argument("--gpu", action="store_true", help="use the KOKKOS package with full lists")
options = parser.parse_args()

TOLERANCES = {"potentia": 1e-9, "potentia/mixed": 1e-5}
PEERS = ["kk"] if options.gpu else ["opt", "omp"]
IS_ALLOY = options.workload in ("cascade", "sgcmc")
TUNED = ["kk tuned"] if options.gpu and not IS_ALLOY else []


def run(variant: str) -> tuple[float, float]:
    """The milliseconds of a step, and the last total energy."""
    suffix, path = variant.split()[0], Path(__file__).with_name("alloy.in" if IS_ALLOY else "metal.in")
    command = [*options.lammps, "-log", "none", "-in", str(path), "-sf", suffix]
    for name in ("workload", "cells", "steps"):
        if value := getattr(options, name):
            command += ["-var", name, value]
    if variant in TUNED:
        command += ["-var", "tuned", "yes"]
    if options.gpu:
        command += ["-k", "on", "g", "1", "-pk", "kokkos", "newton", "off", "neigh", "full"]
    output = subprocess.run(command, capture_output=True, text=True, check=False)
    found = re.search(r"\n(.*)\nLoop time of (\S+) on \d+ procs for (\d+) steps", output.stdout)
    if not found or ("(Potentia " in output.stdout) != (suffix in TOLERANCES):
        sys.exit(f"-sf {variant} did not run as it should:\n{output.stdout}{output.stderr}")
    return 1e3 * float(found[2]) / int(found[3]), float(found[1].split()[4])


turns = [{variant: run(variant) for variant in [*PEERS, *TUNED, *TOLERANCES]} for _ in range(options.turns)]
times = {variant: statistics.median(turn[variant][0] for turn in turns) for variant in turns[0]}
for variant, time in times.items():
    error = abs(turns[0][variant][1] / turns[0][PEERS[0]][1] - 1)
    speed_up = min(times[peer] for peer in PEERS) / time
    print(f"{options.workload} {variant:15} {time:8.3f} ms  {speed_up:5.2f}x  energy off by {error:.0e}")
    if error > TOLERANCES.get(variant, 1e-9):
        sys.exit("That energy is wrong.")
