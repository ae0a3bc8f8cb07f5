"""Times small cells of rattled copper: one call against LAMMPS's minimize, ASE's get_forces, NPT steps and lists.

usage: small_cells.py Cu_u3.eam [LMP]

Each figure is the least of several runs. LAMMPS stops at the same largest force on an atom, and the two energies are
checked. It has two times, both without reading files: that of the whole command `minimize`, which needs a LAMMPS of
May 2022 or later, and that of its loop alone, which leaves out the first neighbour list and forces. The lists run in a
process for each number of threads.
"""

import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ase.build import bulk

import potentia
from potentia.ase import EAM

FMAX, SINGLES = 1e-5, 20
path = Path(sys.argv[1]).resolve()
potential = potentia.Potential.read(path)


def rattled(count: int, cubes: int = 2) -> list[Any]:
    crystal = bulk("Cu", a=3.615, cubic=True).repeat(cubes)
    cells = [crystal.copy() for _ in range(count)]
    for seed, atoms in enumerate(cells, 1):
        atoms.rattle(0.05, seed=seed)
    return cells


def least_time(work: Callable[..., object], *arguments: Any, runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def minimize_in_lammps(program: str, atoms: Any, has_timer: bool, runs: int = 20) -> tuple[float, float, float]:
    """The least times of the command and of its loop, and the energy."""
    style, names = ("eam", "") if potential.style == "eam" else (potential.style, "Cu")
    clock = "timer" if has_timer else "equal 0"
    script = f"""clear
        units metal
        read_data cell.data
        pair_style {style}
        pair_coeff * * "{path}" {names}
        neighbor 1.0 bin
        min_modify norm max
        variable begin {clock}
        minimize 0 {FMAX} 10000 10000
        variable end {clock}
        print "took $(v_end - v_begin) to reach $(pe:%.12f)"
    """
    with tempfile.TemporaryDirectory() as folder:
        atoms.write(Path(folder) / "cell.data", format="lammps-data")
        output = subprocess.check_output([program, "-log", "none"], input=script * runs, cwd=folder, text=True)
    assert output.count("Stopping criterion = force tolerance") == runs
    whole, energy = np.array(re.findall(r"took (\S+) to reach (\S+)", output), float).min(0)
    return whole, min(map(float, re.findall(r"Loop time of (\S+)", output))), energy


def time_single_relaxations(program: str | None) -> None:
    cells = rattled(SINGLES)
    ours = np.mean([least_time(lambda a: potentia.relax(potential, a, fmax=FMAX), one, runs=20) for one in cells])
    whole = np.mean(
        [least_time(lambda a: potentia.relax(potential, a, fmax=FMAX).atoms, one, runs=20) for one in cells]
    )
    print(f"relax, 32 atoms:       {1e3 * ours:8.3f} ms, or {1e3 * whole:.3f} ms with the result's Atoms")
    if program is None:
        print("LAMMPS's lmp is not on the PATH")
        return
    trial = subprocess.run([program, "-log", "none"], input=b"variable t timer\n", capture_output=True, check=False)
    commands, loops, energies = np.transpose([minimize_in_lammps(program, one, trial.returncode == 0) for one in cells])
    assert np.allclose(energies, [result.energy for result in potentia.relax(potential, cells)], rtol=0, atol=1e-7)
    for name, seconds in (("LAMMPS's minimize:", commands.mean()), ("  its loop alone:", loops.mean())):
        print(
            f"{name:22} {1e3 * seconds:8.3f} ms, {seconds / ours:.1f} times as long" if seconds else f"{name} no timer"
        )


def time_get_forces() -> None:
    atoms = rattled(1)[0]
    atoms.calc = EAM(potential)
    moves = itertools.cycle(np.random.default_rng(1).normal(0, 1e-4, (100, 32, 3)))

    def move_and_ask() -> None:
        for _ in range(100):
            atoms.positions += next(moves)
            atoms.get_forces()

    seconds = least_time(move_and_ask, runs=100) / 100
    assert np.allclose(atoms.get_forces(), potentia.evaluate(potential, atoms).forces, rtol=0, atol=1e-10)
    print(f"a move and get_forces: {1e6 * seconds:8.1f} microseconds")


def time_npt_steps() -> None:
    """A small run takes one thread, so other programs cost it no more than their share of a core."""
    run = potentia.Dynamics.from_atoms(potential, rattled(1, 4)[0], dt=0.005, langevin=300, pressure=0)
    for count in (0, os.cpu_count() or 1):
        others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
        try:
            seconds = least_time(run.advance, 3000, runs=3)
        finally:
            for other in others:
                other.kill()
                other.wait()
        print(f"NPT, 256 atoms:        {3000 / seconds:8.0f} steps a second, beside {count} busy programs")


def time_lists(threads: str) -> None:
    for call, (count, cubes) in itertools.product((potentia.evaluate, potentia.relax), ((2000, 2), (200, 4))):
        cells = rattled(count, cubes)
        assert np.isclose(call(potential, cells)[-1].energy, call(potential, cells[-1]).energy, rtol=1e-9)
        together = least_time(call, potential, cells, runs=5) / count
        alone = np.mean([least_time(call, potential, one, runs=5) for one in cells[:100]])
        print(
            f"{threads:>3} threads, {call.__name__:8} {count:5} cells of {len(cells[0]):3} atoms: "
            f"{1e3 * together:7.3f} ms a cell in a list, {1e3 * alone:7.3f} ms in a single call"
        )


if sys.argv[2:] == ["--lists"]:
    time_lists(os.environ["OMP_NUM_THREADS"])
else:
    time_npt_steps()
    os.environ["OMP_NUM_THREADS"] = "1"  # for LAMMPS; Potentia gives so small a cell one thread anyway
    time_single_relaxations(shutil.which(sys.argv[2] if sys.argv[2:] else "lmp"))
    time_get_forces()
    sys.stdout.flush()
    for threads in sorted({1, os.cpu_count() or 1}):
        environment = {**os.environ, "OMP_NUM_THREADS": str(threads)}
        subprocess.run([sys.executable, __file__, path, "--lists"], env=environment, check=True)
