import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import potentia

TABLE = np.array([[2.0, 0, 0, 0, 0, 0, 0], [3, 0, 4, 0, 1, 0, 0]])


def test_two_bodies_from_the_columns_of_a_table(place):
    table = place.put(TABLE)
    found = potentia.gravity(table[:, 0], table[:, 1:4], table[:, 4:], G=2)
    assert_allclose([found.n, found.potential_energy, found.kinetic_energy, found.virial_ratio], [2, -3, 1.5, 0.5])
    assert_allclose(place.get(found.potential), [-1.5, -1])
    assert_allclose(place.get(found.acceleration)[0], [0, 0.375, 0])
    assert_allclose(place.get(found.jerk)[0], [6 / 64, 0, 0])


def test_what_is_undefined_is_none():
    still = potentia.gravity([2, 3], [[0, 0, 0], [0, 4, 0]], softening=3)
    assert (still.potential_energy, still.kinetic_energy, still.jerk) == (pytest.approx(-1.2), None, None)
    assert potentia.gravity([1], [[0, 0, 0]], [[1, 0, 0]]).virial_ratio is None
    assert potentia.gravity([], [], []).acceleration.shape == (0, 3)
    twins = potentia.gravity([1, 1], np.ones((2, 3)), fields=())
    assert (twins.coincident_pairs, twins.potential) == (1, None)


def test_reference_cases(place, cases):
    for case, load, folder in cases("gravity"):
        if case["format"] == "nbody6":
            table = place.put(np.loadtxt(folder / "particles.txt", ndmin=2))
            for precision, tolerance in (("double", 1e-13), ("fast", 5e-7)):
                options = {"G": case["G"], "softening": case["softening"], "precision": precision}
                found = potentia.gravity(table[:, 0], table[:, 1:4], table[:, 4:7], **options)
                assert_allclose(found.potential_energy, case["potential_energy"], rtol=tolerance)
                assert_allclose(found.kinetic_energy, case["kinetic_energy"], rtol=1e-13)
                assert_allclose(place.get(found.potential), load("potential"), rtol=tolerance)


def test_a_call_does_not_depend_on_the_one_before(place):
    chance = np.random.default_rng(1)
    first, second = place.put(chance.normal(size=(6000, 3))), place.put(chance.uniform(size=(5000, 3)))
    softened = {"softening": 0.1}
    changes = [{}, {"G": 2}, {"tolerance": 1e-2}, {"softening": np.float32(0.1)}, {"kernel": "spline"}]
    for options in ({"method": "fmm", **softened, **change} for change in changes):
        potentia.gravity(3.0, first, first, method="fmm", **softened)
        found, fresh = (
            potentia.gravity(1.0, second, **options),
            potentia.GravitySources(1.0, second, **options).evaluate(),
        )
        assert found.potential_energy == fresh.potential_energy
        assert np.array_equal(place.get(found.acceleration), place.get(fresh.acceleration))


@pytest.mark.parametrize("field", ["potential", "acceleration", "jerk"])
def test_each_field_is_refused_if_it_overflows(place, field):
    pair = place.put(np.array([[0.0, 0, 0], [0, 0, 1e-9]]))
    with pytest.raises(potentia.Error, match="overflow"):
        potentia.gravity(1e300, pair, pair, targets=[1], fields=field)
    assert np.isfinite(place.get(getattr(potentia.gravity(1.0, pair, pair, targets=[1], fields=field), field))).all()


def test_other_threads_run_meanwhile_and_may_call():
    position = np.random.default_rng(1).normal(size=(20000, 3))
    mass, started, turns = np.ones(len(position)), threading.Event(), 0

    options = potentia._native.GravityOptions.checked(1, "double", "direct", 1e-3, "plummer", False)
    sources = potentia._native.GravitySources(options, 0, False)
    sources.prepare(mass, position, None, None)

    def energy():
        started.set()
        return sources.evaluate(*[None] * 7)[0]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that this thread runs only if the other lets go of the GIL
    try:
        with ThreadPoolExecutor() as pool:
            future = pool.submit(energy)
            started.wait()
            turns += not future.done()
            assert potentia.gravity(mass, position, fields=(), device="host").potential_energy == future.result()
    finally:
        sys.setswitchinterval(interval)
    assert turns == 1


def test_the_process_ends_cleanly_after_a_first_call_from_a_thread():
    program = """
import threading, potentia
thread = threading.Thread(target=potentia.gravity, args=([1], [[0, 0, 0]]))
thread.start(); thread.join()
print(potentia.gravity([1, 1], [[0, 0, 0], [0, 0, 4]]).potential_energy)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "-0.25\n", "")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mass": [1, -1]}, "particle 1: its mass"),
        ({"mass": [1, 1, 1]}, "mass has extents"),
        ({"mass": [[1, 1]]}, "mass has extents"),
        ({"mass": None}, "mass"),
        ({"mass": ["a", "b"]}, "does not convert"),
        ({"mass": [1e300, 1e300]}, "overflow"),
        ({"position": [[0, 0, 0], [np.inf, 0, 0]]}, "its position"),
        ({"position": np.zeros((3, 2))}, "position has extents"),
        ({"velocity": [[0, 0, 0], [np.nan, 0, 0]]}, "its velocity"),
        ({"velocity": [[0, 0, 0], [np.nan, 0, 0]], "fields": ()}, "velocity is not finite"),
        ({"G": np.nan}, "G is nan"),
        ({"softening": -1}, "softening"),
        ({"precision": "single"}, "double, fast"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(potentia.Error, match=message):
        potentia.gravity(**{"mass": TABLE[:, 0], "position": TABLE[:, 1:4], **change})
