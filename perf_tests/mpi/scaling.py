"""Weak scaling of `potentia md` at 32,000 copper atoms a rank, beside as many independent single runs.

usage: scaling.py PROGRAM Cu_u3.eam [--ranks 1,2,4,8,16] [--steps 200] [--repeats 3]
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

CELL = (
    '4\nLattice="3.615 0 0 0 3.615 0 0 0 3.615"\nCu 0 0 0\nCu 1.8075 1.8075 0\nCu 1.8075 0 1.8075\nCu 0 1.8075 1.8075\n'
)


def copies_for(ranks: int) -> str:
    """20^3 cells for each rank, in a box as near to a cube as the count allows."""
    grid = [1, 1, 1]
    factor = 2
    while ranks > 1:
        while ranks % factor != 0:
            factor += 1
        grid[grid.index(min(grid))] *= factor
        ranks //= factor
    return ",".join(str(20 * parts) for parts in grid)


def run_together(commands: list[list[str]]) -> tuple[float, int]:
    """The sum of the runs' rates, and the list builds of the first."""
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1"}
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, env=one_thread) for command in commands]
    results = [json.loads(run.communicate()[0]) for run in runs]
    return sum(result["atom_steps_per_second"] for result in results), results[0]["list_builds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("potential")
    parser.add_argument("--ranks", default="1,2,4,8,16")
    parser.add_argument("--steps", default="200")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cell = Path(folder, "cell.xyz")
        cell.write_text(CELL)
        md = [options.program, "md", str(cell), "--potential", options.potential, "--steps", options.steps]
        md += ["--dt=0.005", "--temperature=1600", "--json", "--replicate"]
        print("ranks  ms a step  builds  independent  builds  share of their rate")
        for ranks in map(int, options.ranks.split(",")):
            jobs = [[["mpirun", "-n", str(ranks), *md, copies_for(ranks)]], [[*md, copies_for(1)]] * ranks]
            rounds = [[run_together(job) for job in jobs] for _ in range(options.repeats)]
            divided, alone = (3.2e7 * ranks / statistics.median(found[k][0] for found in rounds) for k in (0, 1))
            builds = [found[1] for found in rounds[0]]
            print(
                f"{ranks:5} {divided:10.2f} {builds[0]:7} {alone:12.2f} {builds[1]:7} {alone / divided:12.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
