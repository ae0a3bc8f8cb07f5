"""Methods, kernels, targets, fields, devices and prepared sources, against sums in NumPy."""

import numpy as np
import pytest
from conftest import on_gpu
from numpy.testing import assert_allclose, assert_array_equal

import potentia

pytestmark = pytest.mark.filterwarnings("error")
HAS_GPU = potentia.backend == "Cuda"
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="this build has no GPU back end")
LARGE = 100_000  # enough for the multipole method on any back end


@pytest.fixture(params=["host", pytest.param("gpu", marks=needs_gpu)])
def device(request):
    return request.param


def table(n, seed=1):
    """Mass, position, velocity and softening, as strided views of one array."""
    rows = np.random.default_rng(seed).normal(size=(n, 8))
    rows[:, 0], rows[:, 7] = np.exp(rows[:, 0]) / n, 0.1 * abs(rows[:, 7])
    return rows[:, 0], rows[:, 1:4], rows[:, 4:7], rows[:, 7]


def plummer_sums(mass, position, velocity, softening, at, at_velocity, at_softening):
    """A point that is at a particle's place is taken to be that particle."""
    d, u = position - at[:, None], velocity - at_velocity[:, None]
    r2 = (d * d).sum(2)
    s2 = r2 + (softening**2 + (softening if at_softening is None else np.reshape(at_softening, (-1, 1))) ** 2) / 2
    s = np.sqrt(np.where(r2 > 0, s2, np.inf))[..., None]
    m = mass[:, None]
    jerk = m * (u - 3 * (d * u).sum(2, keepdims=True) * d / s**2) / s**3
    return -(m / s).sum((1, 2)), (m * d / s**3).sum(1), jerk.sum(1)


def assert_fields(found, expected, get=np.asarray):
    for field, values in zip((found.potential, found.acceleration, found.jerk), expected, strict=True):
        assert_allclose(get(field), values, rtol=0, atol=1e-12 * abs(values).max())


def rms_error(found, expected):
    found, expected = (np.reshape(a, (len(a), -1)) for a in (found, expected))
    return np.sqrt(np.mean(((found - expected) ** 2).sum(1) / (expected**2).sum(1)))


def check_all_kinds_of_targets(evaluate, put=np.asarray, get=np.asarray):
    m, x, v, eps = table(300)
    everywhere = plummer_sums(m, x, v, eps, x, v, eps)
    found = evaluate()
    assert_fields(found, everywhere, get)
    assert found.potential_energy == pytest.approx(m @ everywhere[0] / 2, rel=1e-13)

    listed = np.array([299, 0, 7, 7])
    found = evaluate(targets=put(listed))
    assert_fields(found, [field[listed] for field in everywhere], get)
    assert (found.n, found.potential_energy, found.virial_ratio) == (300, None, None)
    assert found.kinetic_energy == pytest.approx(m @ (v * v).sum(1) / 2)

    _, at, at_velocity, at_eps = table(500, seed=2)
    for given, meant in ((None, None), (0, 0), (0.25, 0.25), (put(at_eps), at_eps)):
        found = evaluate(at=put(at), at_velocity=put(at_velocity), at_softening=given)
        assert_fields(found, plummer_sums(m, x, v, eps, at, at_velocity, meant), get)
    assert (evaluate(at=put(at)).jerk, found.potential_energy) == (None, None)
    assert tuple(evaluate(at=[]).acceleration.shape) == tuple(evaluate(targets=[]).acceleration.shape) == (0, 3)


@pytest.mark.parametrize("kernel", ["plummer", "spline"])
def test_one_softening_and_a_list_of_it_give_the_same_field_at_points(kernel):
    one, listed = (potentia.gravity(1, [[0, 0, 0]], softening=s, at=[[0.5, 0, 0]], kernel=kernel) for s in (1.0, [1.0]))
    assert_allclose([*listed.potential, *listed.acceleration[0]], [*one.potential, *one.acceleration[0]], rtol=1e-15)


def test_pynbodys_arrays_without_a_unit_are_plain_numbers():
    def array_in(unit):
        return np.array([[0.0, 0, 0], [2, 0, 0]]).view(type("SimArray", (np.ndarray,), {"units": unit}))

    assert potentia.gravity(0.5, array_in(type("NoUnit", (), {})())).potential_energy == -0.125
    with pytest.raises(potentia.Error, match="a quantity in kpc"):
        potentia.gravity(0.5, array_in("kpc"))


def test_targets_and_points(place):
    m, x, v, eps = map(place.put, table(300))
    check_all_kinds_of_targets(lambda **more: potentia.gravity(m, x, v, softening=eps, **more), place.put, place.get)


def test_strided_numpy_arrays_on_either_device(device):
    m, x, v, eps = table(300)
    x = np.asfortranarray(x)
    check_all_kinds_of_targets(lambda **more: potentia.gravity(m, x, v, softening=eps, device=device, **more))
    found = potentia.gravity(m, x, device=device)
    assert (found.device, type(found.potential)) == (device, np.ndarray)


def test_prepared_sources_outlast_their_arrays(device):
    m, x, v, eps = table(300)
    sources = potentia.GravitySources(m, x, v, softening=eps, device=device)
    for array in (m, x, v, eps):
        array[...] = np.nan
    with pytest.raises(potentia.Error, match="target 0: its index"):
        sources.evaluate(targets=[300])
    check_all_kinds_of_targets(sources.evaluate)


def test_prepared_sources_answer_in_their_own_library(place):
    m, x, v, eps = map(place.put, table(300))
    check_all_kinds_of_targets(potentia.GravitySources(m, x, v, softening=eps).evaluate, get=place.get)


def test_one_mass_for_all(place):
    x = place.put(table(50)[1])
    one, each = potentia.gravity(0.5, x, x), potentia.gravity(np.full(50, 0.5), x, x)
    assert (one.n, one.potential_energy, one.kinetic_energy) == (50, each.potential_energy, each.kinetic_energy)
    assert_array_equal(place.get(one.acceleration), place.get(each.acceleration))


def test_the_spline_takes_the_larger_radius_and_is_newtonian_outside_it(device):
    def pair(distance, softening):
        return potentia.gravity(1, [[0, 0, 0], [distance, 0, 0]], softening=softening, kernel="spline", device=device)

    assert pair(0, [2, 1]).potential_energy == pytest.approx(-2.8 / 2)
    assert pair(1, [0, 2]).potential_energy == pytest.approx(-28 / 15 / 2)
    assert_allclose(pair(4, 4).acceleration[0], [1 / 16, 0, 0])
    assert pair(4, 4).kernel == "spline"


@pytest.mark.parametrize("fields", ["potential", ("acceleration",), ["jerk", "potential"], ()])
def test_only_the_chosen_fields_come_back(fields):
    particles = table(40)[:3]
    found, whole = potentia.gravity(*particles, fields=fields), potentia.gravity(*particles)
    assert found.potential_energy == whole.potential_energy
    for name in ("potential", "acceleration", "jerk"):
        if name in fields:
            assert_allclose(getattr(found, name), getattr(whole, name), rtol=1e-13)
        else:
            assert getattr(found, name) is None


@pytest.mark.parametrize(("tolerance", "kernel"), [(1e-2, "plummer"), (1e-5, "spline")])
def test_the_multipole_method_holds_its_tolerance(device, tolerance, kernel):
    m, x, v, eps = table(LARGE)
    options = {"softening": eps / 10, "kernel": kernel, "device": device}
    exact = potentia.GravitySources(m, x, **options)
    sources = potentia.GravitySources(m, x, v, method="fmm", tolerance=tolerance, **options)
    sample, points = np.arange(0, LARGE, 200), table(LARGE, seed=2)[1]
    found = potentia.gravity(m, x, v, method="fmm", tolerance=tolerance, **options)
    assert (found.tolerance, found.jerk) == (tolerance, None)
    assert found.potential_energy == pytest.approx(m @ found.potential / 2, rel=tolerance)
    assert_array_equal(sources.evaluate().acceleration, found.acceleration)
    at_points = sources.evaluate(at=points), exact.evaluate(at=points[sample])
    for approximate, expected in ((found, exact.evaluate(targets=sample)), at_points):
        assert (approximate.method, expected.method) == ("fmm", "direct")
        for name in ("potential", "acceleration"):
            assert rms_error(getattr(approximate, name)[sample], getattr(expected, name)) <= tolerance


def test_a_jerk_takes_the_direct_sum_with_a_warning_at_the_callers_line():
    particles = table(40)[:3]
    with pytest.warns(RuntimeWarning, match="only the direct sum gives jerks") as caught:
        found = potentia.gravity(*particles, method="fmm", fields=["jerk"])
    assert (found.method, caught[0].filename) == ("direct", __file__)
    assert_array_equal(found.jerk, potentia.gravity(*particles).jerk)


@pytest.mark.parametrize(
    "idle",
    [{"tolerance": 1e-4}, {"precision": "fast", "method": "fmm"}, {"at_velocity": [[0, 0, 1]], "at": [[0, 0, 9]]}],
)
def test_arguments_without_effect_are_warned_of(idle):
    with pytest.warns(RuntimeWarning, match=f"{next(iter(idle))} has no effect"):
        potentia.gravity(1, [[0, 0, 0]], **idle)


def test_auto_takes_the_gpu_for_work_that_is_worth_the_copy():
    m, x, _, _ = table(4096)
    large = potentia.gravity(m, x)
    assert large.device == ("gpu" if HAS_GPU else "host")
    assert_allclose(large.potential, potentia.gravity(m, x, device="host").potential, rtol=1e-13)
    assert potentia.gravity(m[:100], x[:100]).device == potentia.gravity(m, x, targets=[0]).device == "host"


@pytest.mark.parametrize(
    "call",
    [
        potentia.gravity,
        potentia.GravitySources,
        potentia.ResidentSources,
        potentia.NBody,
        lambda *particles, device: potentia.unbind(*particles, G=1, softening=0.1, kernel="plummer", device=device),
    ],
)
def test_all_choose_their_device_by_one_rule(call):
    x = np.eye(3)
    with pytest.raises(potentia.Error, match="device is 'cuda', expected one of auto, host, gpu"):
        call(1, x, x, device="cuda")
    if HAS_GPU:
        with pytest.raises(potentia.Error, match="device is 'host', but an argument is on the GPU"):
            call(1, x, on_gpu("torch").tensor(x, device="cuda"), device="host")
    else:
        with pytest.raises(potentia.Error, match="device is 'gpu', but this build of Potentia has no GPU back end"):
            call(1, x, x, device="gpu")


def test_gpu_arrays_do_not_go_to_the_host():
    x = on_gpu("cupy").eye(3)
    with pytest.raises(potentia.Error, match="device is 'host', but an argument is on the GPU"):
        potentia.gravity(1, x, device="host")
    with pytest.raises(potentia.Error, match="the sources are on the host"):
        potentia.GravitySources(1, [[0, 0, 0]]).evaluate(at=x)
    for found in (
        potentia.gravity(2, [[0, 0, 0]], at=x),
        potentia.GravitySources(2, [[0, 0, 0]], device="gpu").evaluate(at=x),
    ):
        assert_allclose(found.potential.get(), -2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": "tree"}, "direct, fmm"),
        ({"kernel": "cubic"}, "plummer, spline"),
        ({"device": "cuda"}, "auto, host, gpu"),
        ({"method": "fmm", "tolerance": 0.1}, "the tolerance is 0.1"),
        ({"method": "fmm", "tolerance": 0}, "the tolerance is 0"),
        ({"softening": [1, 1, 1]}, r"softening has extents \(3,\), expected \(2,\)"),
        ({"softening": [1, -1]}, "particle 1: its softening"),
        ({"fields": ["force"]}, "potential, acceleration, jerk"),
        ({"fields": "jerk"}, "the jerk needs the particles' velocity"),
        ({"fields": "jerk", "velocity": np.ones((2, 3)), "at": [[1, 1, 1]]}, "the jerk needs at_velocity"),
        ({"targets": [0], "fields": ()}, "a field must be asked for"),
        ({"targets": [0], "at": [[1, 1, 1]]}, "not both"),
        ({"targets": [0, -1]}, "target 1: its index is out of range"),
        ({"targets": [0.5]}, "does not convert to int32"),
        ({"targets": [True, False]}, "targets is of type bool"),
        ({"targets": 1}, "expected a list of indices"),
        ({"at": [1, 1, 1]}, r"at has extents \(3,\), expected \(any, 3\)"),
        ({"at": [[np.nan, 0, 0]]}, "target 0: its position"),
        ({"at_softening": 1}, "at, which is not given"),
        ({"velocity": np.ones((3, 3)), "method": "fmm"}, "velocity has extents"),
    ],
)
def test_bad_options(change, message):
    with pytest.raises(potentia.Error, match=message):
        potentia.gravity(1, [[0, 0, 0], [0, 4, 0]], **change)
