"""Measures what a long run of copper needs: memory to write and read, time for checkpoints, and a true temperature."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("potential", type=Path, help="an EAM file for copper")
parser.add_argument("potentia", nargs="+", help="the command, such as: -- mpirun -n 2 potentia")
parser.add_argument("--cells", type=int, default=40, help="along each edge, for all but the temperature")
parser.add_argument("--steps", type=int, default=40_000, help="for the temperature")
options = parser.parse_args()

CELL = '4\nLattice="3.66 0 0 0 3.66 0 0 0 3.66"\nCu 0 0 0\nCu 1.83 1.83 0\nCu 1.83 0 1.83\nCu 0 1.83 1.83\n'


def command(name: str, *arguments: object) -> list[str]:
    return [*options.potentia, name, *map(str, arguments), f"--potential={options.potential}"]


def cost_of(name: str, *arguments: object) -> tuple[float, float]:
    """The seconds and the peak MB of the largest process, as the medians of three runs."""
    costs = []
    for _ in range(3):
        begin = time.perf_counter()
        with subprocess.Popen(command(name, *arguments), stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(f"{name} has failed")
        costs.append((time.perf_counter() - begin, usage.ru_maxrss * 1024e-6))
    return statistics.median(cost[0] for cost in costs), statistics.median(cost[1] for cost in costs)


def mean_of(values: list[float]) -> str:
    """With the standard error of twenty blocks."""
    size = len(values) // 20
    blocks = [statistics.fmean(values[k * size : (k + 1) * size]) for k in range(20)]
    return f"{statistics.fmean(blocks):.2f} +- {statistics.stdev(blocks) / 20**0.5:.2f}"


with tempfile.TemporaryDirectory(dir=".") as name:
    cell, state, frames = (Path(name) / file for file in ("cell.xyz", "state", "frames.xyz"))
    cell.write_text(CELL)
    warm = [cell, "--dt=0.005", "--temperature=800", "--overwrite"]
    large = [*warm, "--replicate=" + ",".join(3 * [str(options.cells)])]
    seconds, memory = cost_of("md", *large, "--steps=3")
    print(f"{4 * options.cells**3} atoms without output: {memory:.0f} MB")
    for form in (["--final-format=lammps-data"], ["--columns=forces,energies,stresses"], []):
        with_state, peak = cost_of("md", *large, "--steps=3", "--final", state, *form)
        more, label = with_state - seconds, " ".join(["--final", *form])
        print(f"{label:43} {peak / memory - 1:+.1%} memory, {more:.2f} s, {more / 600:.3%} of ten minutes")
    subprocess.run(
        command("md", *large, "--steps=15", "--every=1", "--trajectory", frames), check=True, capture_output=True
    )
    for path in (state, frames):
        print(
            "eam on a file of {:.0f} MB: {:.2f} s, {:.0f} MB".format(path.stat().st_size / 1e6, *cost_of("eam", path))
        )

    bath = [*warm, "--replicate=8,8,8", "--langevin=800", f"--steps={options.steps + 1000}", "--thermo=5", "--json"]
    for barostat in ([], ["--pressure=0"]):
        rows = json.loads(subprocess.check_output(command("md", *bath, *barostat)))["thermo"][201:]
        temperature, pressure = (mean_of([row[key] for row in rows]) for key in ("temp", "press"))
        print(f"2048 atoms with --langevin=800 {' '.join(barostat)}: {temperature} K, {pressure} bar", flush=True)
