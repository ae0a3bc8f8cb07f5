"""Times LAMMPS's whole loop with its own accelerated styles and with the plugin, in turn.

Set LAMMPS_PLUGIN_PATH, and LAMMPS_POTENTIALS to a folder with Cu_u3.eam and Ni.adp.
"""

import argparse
import re
import statistics
import subprocess
import sys
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("lammps", nargs="+", help="the command, such as: -- mpirun -n 2 lmp")
parser.add_argument("--workload", choices=["copper", "adp", "npt"], default="copper")
parser.add_argument("--cells", default="20", help="along each edge; 80 gives 2,048,000 atoms")
parser.add_argument("--steps", default="100")
parser.add_argument("--turns", type=int, default=5)
parser.add_argument("--gpu", action="store_true", help="use the KOKKOS package with full lists")
options = parser.parse_args()

TOLERANCES = {"potentia": 1e-9, "potentia/mixed": 1e-5}
PEERS = ["kk"] if options.gpu else ["opt", "omp"]


def run(suffix: str) -> tuple[float, float]:
    """The milliseconds of a step, and the last total energy."""
    command = [*options.lammps, "-log", "none", "-in", str(Path(__file__).with_name("metal.in")), "-sf", suffix]
    for name in ("workload", "cells", "steps"):
        command += ["-var", name, getattr(options, name)]
    if options.gpu:
        command += ["-k", "on", "g", "1", "-pk", "kokkos", "newton", "off", "neigh", "full"]
    output = subprocess.run(command, capture_output=True, text=True, check=False)
    found = re.search(r"\n(.*)\nLoop time of (\S+)", output.stdout)
    if not found or ("(Potentia " in output.stdout) != (suffix in TOLERANCES):
        sys.exit(f"-sf {suffix} did not run as it should:\n{output.stdout}{output.stderr}")
    return 1e3 * float(found[2]) / int(options.steps), float(found[1].split()[4])


turns = [{suffix: run(suffix) for suffix in [*PEERS, *TOLERANCES]} for _ in range(options.turns)]
times = {suffix: statistics.median(turn[suffix][0] for turn in turns) for suffix in turns[0]}
for suffix, time in times.items():
    error = abs(turns[0][suffix][1] / turns[0][PEERS[0]][1] - 1)
    speed_up = min(times[peer] for peer in PEERS) / time
    print(
        f"{options.workload} {options.cells}^3 {suffix:15} {time:8.3f} ms  {speed_up:5.2f}x  energy off by {error:.0e}"
    )
    if error > TOLERANCES.get(suffix, 1e-9):
        sys.exit("That energy is wrong.")
