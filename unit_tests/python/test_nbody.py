"""N-body runs: against closed forms, against REBOUND's IAS15, and stored."""

import copy
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from test_interrupts import interrupted_soon

import potentia
from potentia.external import NFW, Hernquist, Logarithmic, MiyamotoNagai, Plummer, PointMass

# They go round a circle at an angular velocity of 1.
BINARY = (4, [[1, 0, 0], [-1, 0, 0]], [[0, 1, 0], [0, -1, 0]])
INTEGRATORS = [{"eta": 1e-3}, {"integrator": "leapfrog", "dt": 3e-3}]


def cluster(n, seed=1):
    random = np.random.default_rng(seed)
    return random.uniform(0.5, 1.5, n) / n, random.normal(0, 0.5, (n, 3)), random.normal(0, 0.4, (n, 3))


@pytest.mark.parametrize("options", INTEGRATORS)
def test_a_circle(place, options):
    run = potentia.NBody(*map(place.put, BINARY), time=1, **options)
    run.advance_to(3)
    x, v = run.state()
    along = np.array([[np.cos(2), np.sin(2), 0], [-np.sin(2), np.cos(2), 0]])
    assert_allclose([place.get(x)[0], place.get(v)[0]], along, atol=1e-5)
    assert_array_equal(place.get(run.state().velocity), place.get(v))
    totals = run.totals()
    assert_allclose([run.energy(), totals.kinetic_energy, totals.potential_energy], [-4, 4, -8], rtol=1e-5)
    assert_allclose([run.momentum(), run.angular_momentum()], [[0, 0, 0], [0, 0, 8]], atol=1e-5)
    assert (run.time, run.particle_steps, run.mass.tolist()) == (3, 2 * run.blocks, [4, 4])


def test_the_energy_is_that_of_gravity_with_the_same_options():
    particles = cluster(40)
    for options in ({"G": 3, "softening": 0.3, "kernel": "spline"}, {"softening": np.linspace(0, 0.2, 40)}):
        expected = potentia.gravity(*particles, **options)
        found = potentia.NBody(*particles, **options).energy()
        assert found == pytest.approx(expected.potential_energy + expected.kinetic_energy, rel=1e-13)


def test_external_models_alone_and_in_a_sum():
    at = {"centre": (1, 1, 1)}  # from which the star is at R = 3 and z = 4
    models = {
        PointMass(5, **at): -2,
        Plummer(13, 12, **at): -2,
        Hernquist(3, 1, **at): -1,
        NFW(5, a=5, **at): -2 * np.log(2),
        MiyamotoNagai(7, 1, 3, **at): -14 / np.sqrt(45),
        Logarithmic(2, 1, 2, **at): 2 * np.log(14),
    }
    sums = [(sum(models), sum(models.values())), (list(models), sum(models.values())), ("nfw:5,5@1,1,1", -np.log(4))]
    for field, energy in [*models.items(), *sums, ([], 0)]:
        assert potentia.NBody(1, [[4, 1, 5]], [[0, 0, 0]], G=2, external=field).energy() == pytest.approx(energy, 1e-14)


def with_ias15(mass, position, velocity, time, softening=0.0, field=None):
    rebound = pytest.importorskip("rebound")
    simulation = rebound.Simulation()
    simulation.integrator, simulation.softening = "ias15", softening
    for m, (x, y, z), (vx, vy, vz) in zip(mass, position, velocity, strict=True):
        simulation.add(m=m, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)

    def add_field(_):
        for p in simulation.particles:
            p.ax, p.ay, p.az = np.array([p.ax, p.ay, p.az]) + field(np.array(p.xyz))

    if field:
        simulation.additional_forces = add_field
    simulation.integrate(time)
    return np.array([[p.xyz, p.vxyz] for p in simulation.particles]).swapaxes(0, 1)


def error_against(expected, particles, time, **options):
    run = potentia.NBody(*particles, **options)
    run.advance_to(time)
    return np.abs(np.array(run.state()) - expected).max()


def test_hermite_converges_on_ias15_at_fourth_order():
    particles = cluster(32)
    expected = with_ias15(*particles, 1.0)
    coarse, fine = (error_against(expected, particles, 1.0, eta=eta) for eta in (0.016, 0.001))
    assert fine < 1e-6
    assert coarse / fine > 4**3.5  # the steps go as the root of eta


def test_leapfrog_converges_on_ias15_at_second_order():
    mass, *rest = cluster(32)
    particles = (np.where(np.arange(32) % 4 == 0, 0, mass), *rest)  # with tracers
    expected = with_ias15(*particles, 1.0, softening=0.1)
    options = {"integrator": "leapfrog", "softening": 0.1}
    coarse, fine = (error_against(expected, particles, 1.0, dt=dt, **options) for dt in (0.004, 0.001))
    assert fine < 1e-4
    assert coarse / fine == pytest.approx(16, rel=0.02)


def test_a_disc_and_a_halo_act_as_in_ias15():
    def field(x):
        r, height = np.linalg.norm(x), np.hypot(x[2], 0.3)
        disc = -2 * x * [1, 1, 1 + 1 / height] / (x[0] ** 2 + x[1] ** 2 + (1 + height) ** 2) ** 1.5
        return disc - 5 * x * (np.log1p(r / 3) - r / (r + 3)) / r**3

    particles = cluster(4)
    expected = with_ias15(*particles, 2.0, field=field)
    assert error_against(expected, particles, 2.0, eta=1e-3, external=MiyamotoNagai(2, 1, 0.3) + NFW(5, 3)) < 1e-6


@pytest.mark.parametrize("options", INTEGRATORS)
def test_a_pickle_a_copy_and_a_file_continue_exactly(options, tmp_path):
    run = potentia.NBody(*cluster(16), G=2, softening=np.linspace(0.1, 0.2, 16), external=NFW(1, 2), **options)
    run.advance_to(0.1)
    for name in ("state.txt", "state.txt", "state.txt.gz"):
        run.save(tmp_path / name)
    assert_array_equal(np.loadtxt(tmp_path / "state.txt.gz")[:, 1:7], np.hstack(run.state()))
    table = potentia.read_particles(tmp_path / "state.txt")
    assert (table.G, table.time, table.kernel, table.softening[-1]) == (2, 0.1, "plummer", 0.2)

    program = Path(os.environ.get("POTENTIA_BIN", Path(sys.executable).parent)) / "potentia"
    subprocess.run([program, "evolve", "state.txt", "--until=0.1", "--final=again.txt"], cwd=tmp_path, check=True)
    others = [pickle.loads(pickle.dumps(run)), copy.deepcopy(run)]
    others += [potentia.NBody.load(path) for path in tmp_path.iterdir()]
    assert len(others) == 5
    for each in [run, *others]:
        each.advance_to(0.3)
        assert_array_equal(each.state(), run.state())
        assert each.particle_steps == run.particle_steps


def test_an_edited_file_starts_afresh_and_a_plain_table_is_refused(tmp_path):
    path = tmp_path / "state.txt"
    potentia.NBody(*BINARY, softening=0.5, kernel="spline").save(path)
    table = potentia.read_particles(path)
    assert (table.softening, table.kernel) == (0.5, "spline")
    path.write_text(path.read_text().replace("\n4 ", "\n1 "))
    with pytest.warns(RuntimeWarning, match="has been edited"):
        assert potentia.NBody.load(path).energy() == 0.5
    np.savetxt(path, np.loadtxt(path))
    with pytest.raises(potentia.Error, match="no state of a run"):
        potentia.NBody.load(path)


def test_a_pair_that_falls_together_is_named():
    run = potentia.NBody([0, 4, 4], [[50, 0, 0], [1, 0, 0], [-1, 0, 0]], np.zeros((3, 3)), min_dt=1e-7)
    with pytest.raises(potentia.StepTooShort, match="^row [12] .* from row [12]; .* smaller min_dt$") as caught:
        run.advance_to(9)
    error = pickle.loads(pickle.dumps(caught.value))
    assert ({error.particle, error.neighbor}, error.floor) == ({1, 2}, 1e-7)
    assert run.time == pytest.approx(np.pi / np.sqrt(8), rel=1e-4)
    assert error.distance == pytest.approx(np.ptp(run.state().position[1:, 0]), rel=1e-3)


def test_a_signal_and_the_progress_function_pause_it_without_changing_it():
    run, times = potentia.NBody(*BINARY), []
    with interrupted_soon():
        run.advance_to(1e12, progress=True)

    def stop(time):
        times.append((time, run.energy()))
        raise StopIteration

    with pytest.raises(StopIteration):
        run.advance_to(1e12, progress=stop)
    assert times == [(run.time, run.energy())]
    unbroken = potentia.NBody(*BINARY)
    unbroken.advance_to(run.time)
    assert_array_equal(unbroken.state(), run.state())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"integrator": "rk4"}, "expected one of hermite, leapfrog"),
        ({"integrator": "leapfrog"}, "integrator='leapfrog' requires dt"),
        ({"method": "fmm"}, "requires integrator='leapfrog'"),
        ({"dt": -1}, "dt is -1"),
        ({"eta": np.nan}, "eta is nan"),
        ({"time": np.inf}, "the time is inf"),
        ({"softening": [1, 2, 3]}, "softening has the shape"),
        ({"external": print}, "expected models of potentia.external"),
        ({"external": Plummer(np.inf, 1)}, "in place of a finite number"),
        ({"device": "tpu"}, "expected one of auto"),
        ({"velocity": None}, "give zeros"),
        ({"velocity": [[0, 0, 0]]}, "velocity has the shape"),
        ({"mass": [1, -1]}, "particle 1"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(potentia.Error, match=message):
        potentia.NBody(**{**dict(zip(("mass", "position", "velocity"), BINARY, strict=True)), **options})


def test_what_has_no_effect_or_cannot_be_done():
    with pytest.warns(RuntimeWarning, match="eta has no effect"):
        run = potentia.NBody(*BINARY, integrator="leapfrog", dt=0.1, eta=0.1)
    for time in (-1, np.nan):
        with pytest.raises(potentia.Error, match="the time is"):
            run.advance_to(time)
    with pytest.raises(AttributeError):
        run.dt = 1
    assert potentia.NBody(1, [], []).state().position.shape == (0, 3)


def test_the_example_keeps_its_energy_and_draws_tails(tmp_path):
    pytest.importorskip("matplotlib")
    command = [sys.executable, ROOT / "examples" / "tidal_tails.py", "--stars=100", "--until=150"]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert (tmp_path / "tidal_tails.png").read_bytes().startswith(b"\x89PNG")
    error, lost = map(float, re.search(r"changed by (\S+) .*; (\d+) stars", output).groups())
    assert error < 1e-3
    assert 0 < lost < 100
