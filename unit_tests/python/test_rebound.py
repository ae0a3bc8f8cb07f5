"""Potentia as REBOUND's gravity. Right is what REBOUND gives with its own."""

import copy
import ctypes
import gc
import os
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import potentia

rebound = pytest.importorskip("rebound")


def cluster(n=60, integrator="leapfrog", **settings):
    random = np.random.default_rng(1)
    simulation = rebound.Simulation()
    simulation.integrator, simulation.dt, simulation.testparticle_hidewarnings = integrator, 0.01, 1
    for (x, y, z), (vx, vy, vz) in random.normal(size=(n, 2, 3)) * [[1], [0.3]]:
        simulation.add(m=random.uniform(0.5, 1.5) / n, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    for name, value in {"softening": 0.05, **settings}.items():
        setattr(simulation, name, value)
    return simulation


def planets(integrator="whfast", **options):
    simulation = rebound.Simulation()
    simulation.integrator, simulation.dt, simulation.G = integrator, 0.01, 4
    for name, value in options.items():
        setattr(simulation.integrator, name, value)
    simulation.add(m=1)
    for i in range(1, 7):
        simulation.add(m=1e-3, a=1.5**i, e=0.05, inc=0.02 * i, f=2 * i)
    simulation.move_to_com()
    return simulation


def attached(simulation, **options):
    potentia.rebound.attach(simulation, **options)
    return simulation


def positions(simulation):
    xyz = np.zeros((simulation.N, 3))
    simulation.serialize_particle_data(xyz=xyz)
    return xyz


def accelerations(simulation):
    rebound.clibrebound.reb_simulation_update_acceleration(ctypes.byref(simulation))
    return np.array([(p.ax, p.ay, p.az) for p in simulation.particles])


def assert_same_run(ours, own, until=0.5):
    for simulation in (ours, own):
        simulation.integrate(until)
    assert ours.gravity == "custom"
    np.testing.assert_allclose(positions(ours), positions(own), rtol=0, atol=1e-13, equal_nan=False)


@pytest.mark.parametrize("integrator", ["leapfrog", "ias15"])
def test_a_cluster_matches_to_rounding(integrator):
    assert_same_run(attached(cluster(integrator=integrator, G=2)), cluster(integrator=integrator, G=2))


@pytest.mark.parametrize(
    "options",
    [{"coordinates": name} for name in ("jacobi", "democraticheliocentric", "whds", "barycentric")]
    + [{"corrector": 11, "safe_mode": 0}, {"kernel": "composition"}, {"integrator": "saba"}, {"integrator": "bs"}],
    ids=str,
)
def test_planets_match_to_rounding(options):
    assert_same_run(attached(planets(**options)), planets(**options))


@pytest.mark.parametrize("ignored", [0, 1, 2])
@pytest.mark.parametrize("kind", [0, 1])
@pytest.mark.parametrize("active", [0, 1, 2, 5, 12])
def test_test_particles_and_ignored_terms(active, kind, ignored):
    settings = {"N_active": active, "testparticle_type": kind, "gravity_ignore": ignored, "G": -3, "softening": -0.3}
    ours, own = (accelerations(s) for s in (attached(cluster(12, **settings)), cluster(12, **settings)))
    np.testing.assert_allclose(ours, own, rtol=0, atol=1e-14, equal_nan=False)


@pytest.mark.parametrize("n", [1, 2])
def test_the_fewest_particles(n):
    assert_same_run(attached(cluster(n)), cluster(n))


@pytest.mark.parametrize(
    ("options", "bound"),
    [({"method": "fmm"}, 1e-3), ({"method": "fmm", "tolerance": 1e-2}, 1e-2), ({"precision": "fast"}, 1e-5)],
)
def test_approximate_sums_keep_their_error(options, bound):
    simulation = cluster(40000 if potentia._native.has_gpu else 6000)  # fewer would get the direct sum in double
    exact, ours = accelerations(simulation), accelerations(attached(simulation, **options))
    error = np.sqrt(np.mean(((ours - exact) ** 2).sum(1) / (exact**2).sum(1)))
    assert 1e-12 < error < bound


def test_the_multipole_method_leaves_the_pull_of_a_star_exact():
    """WHFast subtracts that pull again, so an error in it would swamp the disc's own gravity."""
    simulation = cluster(6000)
    simulation.particles[0].m = 1e6
    exact, ours = accelerations(simulation), accelerations(attached(simulation, method="fmm"))
    assert np.sqrt(np.mean((ours - exact) ** 2)) < 1e-3


@pytest.mark.parametrize("integrator", ["leapfrog", "ias15", "whfast"])
def test_additional_forces_are_called_and_may_call_potentia(integrator):
    def drag(pointer):
        assert potentia.gravity(1, [[0, 0, 0], [1, 0, 0]]).potential_energy == -1
        for particle in pointer.contents.particles:
            particle.ax -= 0.1 * particle.vx

    ours, own, free = attached(planets(integrator)), planets(integrator), planets(integrator)
    for simulation in (ours, own):
        simulation.additional_forces, simulation.force_is_velocity_dependent = drag, 1
    assert_same_run(ours, own, 0.1)
    free.integrate(0.1)
    assert np.abs(positions(ours) - positions(free)).max() > 1e-4


def test_later_changes_are_followed():
    ours, own = attached(rebound.Simulation()), rebound.Simulation()
    gc.collect()
    changes = [
        lambda s: [s.add(m=0.1, x=i, y=i * i % 5, vz=0.1 * i) for i in range(200)],
        lambda s: setattr(s, "integrator", "leapfrog"),
        lambda s: setattr(s, "dt", 0.01),
        lambda s: setattr(s, "G", 3),
        lambda s: setattr(s, "softening", 0.5),
        lambda s: s.remove(0),
        lambda s: setattr(s.particles[3], "m", 2),
        lambda s: (setattr(s, "testparticle_type", 1), setattr(s, "N_active", 4)),
    ]
    for count, change in enumerate(changes, 1):
        change(ours), change(own)
        assert_same_run(ours, own, 0.02 * count)


def test_particles_that_merge_during_a_run():
    ours, own = attached(cluster()), cluster()
    for simulation in (ours, own):
        simulation.collision, simulation.collision_resolve, simulation.rand_seed = "direct", "merge", 1
        for particle in simulation.particles:
            particle.r = 0.15
    assert_same_run(ours, own)
    assert ours.N < 60


def test_simulations_keep_their_own_settings():
    pairs = [(attached(cluster(softening=length)), cluster(softening=length)) for length in (0.1, 0.5)]
    for until in (0.1, 0.2):
        for ours, own in pairs:
            assert_same_run(ours, own, until)


REFUSED = {
    "ghost boxes": lambda s: setattr(s, "N_ghost_z", 1),
    "variational particles": lambda s: s.add_variation(),
    "MEGNO": lambda s: s.init_megno(),
    "MERCURIUS": lambda s: setattr(s, "integrator", "mercurius"),
    "TRACE": lambda s: setattr(s, "integrator", "trace"),
    "EOS": lambda s: setattr(s, "integrator", "eos"),
    "mass of particle 3 is -1": lambda s: setattr(s.particles[3], "m", -1),
    "position of particle 0": lambda s: setattr(s.particles[0], "y", np.nan),
    "G is inf": lambda s: setattr(s, "G", np.inf),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_before_and_after_attaching(cause):
    before, after = planets(), attached(planets())
    REFUSED[cause](before), REFUSED[cause](after)
    with pytest.raises(potentia.Error, match=cause):
        attached(before)
    assert before.gravity == "basic"
    for run in (after.integrate, after.steps):
        with pytest.raises(potentia.Error, match=cause):
            run(1)
    assert after.t == 0


@pytest.mark.skipif(rebound.__version__ < "5.2.2", reason="this REBOUND cannot set a heartbeat from Python")
def test_a_refusal_during_a_run_keeps_the_last_step():
    def add_ghosts(pointer):
        pointer.contents.N_ghost_x = int(pointer.contents.steps_done >= 3)

    ours, own = attached(cluster()), cluster()
    ours.heartbeat = add_ghosts
    with pytest.raises(RuntimeError, match="Potentia: ghost boxes"):
        ours.steps(10)
    own.steps(3)
    ours.heartbeat, ours.N_ghost_x = lambda _: None, 0
    assert ours.t == own.t
    assert_same_run(ours, own)


@pytest.mark.parametrize(
    "options", [{"integrator": "leapfrog", "order": 4}, {"integrator": "ias15"}, {"integrator": "bs"}, {"corrector": 5}]
)
def test_a_failure_within_a_step_is_raised(options):
    simulation = attached(planets(**options))
    simulation.additional_forces = lambda pointer: setattr(pointer.contents, "N_ghost_y", 1)
    with pytest.raises(RuntimeError, match="Potentia: ghost boxes"):
        simulation.integrate(1)
    assert simulation.steps_done == 1


def test_an_overflow_is_raised():
    simulation = attached(cluster(G=1e300))
    simulation.particles[2].m = 1e300
    with pytest.raises(RuntimeError, match="Potentia: .* overflows a double"):
        simulation.steps(5)


@pytest.mark.parametrize("options", [{"kernel": "lazy"}, {"integrator": "saba", "type": "cm_4"}], ids=str)
def test_an_integrator_that_replaces_the_gravity_says_so(options):
    with pytest.raises(RuntimeError, match="its own gravity in Potentia's place"):
        attached(planets(**options)).integrate(1)


def test_bad_arguments():
    simulation = planets()
    for options in ({"method": "tree"}, {"precision": "half"}, {"method": "fmm", "tolerance": 0.5}):
        with pytest.raises(potentia.Error, match="expected"):
            attached(simulation, **options)
    with pytest.raises(TypeError, match="expected a rebound.Simulation"):
        attached([])
    with pytest.warns(RuntimeWarning, match="tolerance has no effect"):
        attached(simulation, tolerance=1e-4)


@pytest.mark.parametrize("version", ["4.6.0", "5.3.0", "5.20.0", "6.0.0"])
def test_an_unknown_version_is_refused(version, monkeypatch):
    monkeypatch.setattr(rebound, "__version__", version)
    with pytest.raises(potentia.Error, match=f"REBOUND {version}, but Potentia knows only"):
        attached(planets())


def test_a_copy_is_attached_and_outlives_the_original():
    twin = attached(cluster()).copy().copy()
    gc.collect()
    assert_same_run(twin, cluster())


@pytest.mark.filterwarnings("ignore:The simulation might not be synchronized")
def test_what_is_saved_runs_without_potentia(tmp_path):
    once, archive = str(tmp_path / "once.bin"), str(tmp_path / "archive.bin")
    ours, own = attached(planets(corrector=5, safe_mode=0)), planets(corrector=5, safe_mode=0)
    ours.save_to_file(once)
    loaded = [pickle.loads(pickle.dumps(ours)), copy.deepcopy(ours), rebound.Simulation(once)]
    ours.save_to_file(archive, step=20)
    assert_same_run(ours, own)
    snapshots = rebound.Simulationarchive(archive)
    assert len(snapshots) == 3
    for simulation in (*loaded, *snapshots):
        assert simulation.gravity == "basic"
        simulation.integrate(0.5)
        np.testing.assert_allclose(positions(simulation), positions(own), rtol=0, atol=1e-13)
    assert_same_run(attached(rebound.Simulation(once)), own)


@pytest.mark.parametrize("detach", [lambda s: potentia.rebound.detach(s), lambda s: setattr(s, "gravity", "basic")])
def test_detaching(detach):
    simulation, own = attached(attached(planets(), method="fmm")), planets("mercurius")
    detach(simulation)
    simulation.integrator = "mercurius"
    simulation.integrate(0.5), own.integrate(0.5)
    assert (positions(simulation) == positions(own)).all()


def test_from_c(tmp_path):
    library = Path(os.environ.get("POTENTIA_BIN", tmp_path)).parent / "lib/libpotentia_c.so"
    if not library.exists():
        pytest.skip("the C library is not beside POTENTIA_BIN")
    site, program = Path(rebound.__libpath__).parent, tmp_path / "program"
    if not (site / "src/rebound.h").exists():
        pytest.skip("this REBOUND is installed without its headers")
    source = ROOT / "unit_tests/python/rebound_from_c.c"
    includes = [f"-I{ROOT / 'src/c'}", f"-I{site / 'src'}"]  # REBOUND's wheel has its headers there
    libraries = [library, rebound.__libpath__, f"-Wl,-rpath,{library.parent}:{site}", "-lm"]
    subprocess.run(["cc", source, *includes, *libraries, "-o", program], check=True)
    run = subprocess.run([program], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "")
    assert run.stderr.count("Potentia: ghost boxes") == 2
