"""Unbinding. Each system is built so that its members are known."""

import numpy as np
import pytest

import potentia


def sphere(n, mass=1.0, scale=1.0, at=0.0, moving=0.0, seed=1):
    """A Plummer sphere within 10 scales, whose speeds are at most 0.7 of the escape speed, for G = 1."""
    random = np.random.default_rng(seed)
    directions = random.normal(size=(2, n, 3))
    directions /= np.linalg.norm(directions, axis=2, keepdims=True)
    radius = scale / np.sqrt(random.uniform(0, 0.98, (n, 1)) ** (-2 / 3) - 1)
    speed = np.sqrt(2 * mass / np.hypot(radius, scale)) * np.sqrt(random.beta(1.5, 4.5, (n, 1))).clip(0, 0.7)
    return np.full(n, mass / n), radius * directions[0] + at, speed * directions[1] + moving


def stream(n, mass, width, velocity, dispersion=0.3):
    random = np.random.default_rng(2)
    return np.full(n, mass / n), random.normal(size=(n, 3)) * width, random.normal(velocity, dispersion, (n, 3))


def joined(*parts):
    return [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]


def assert_first_are_bound(count, result):
    np.testing.assert_array_equal(result.bound, np.arange(len(result.bound)) < count)


def test_a_sphere_is_bound_in_any_frame_and_units():
    mass, position, velocity = sphere(500, at=1e3, moving=50)
    result = potentia.unbind(mass * 1e10, position * 4, velocity * 100, G=4e-6, softening=0.2)
    assert result.bound.dtype == bool and result.bound.all() and result.mass == pytest.approx(1e10)
    np.testing.assert_allclose(result.velocity, 100 * velocity.mean(0))
    assert np.linalg.norm(result.centre - 4e3) < 2


@pytest.mark.parametrize(
    "strangers",
    [
        stream(1500, 1.5, [100, 5, 5], [8, 0, 0]),  # debris that takes the mean and the median velocity with it
        stream(1500, 0.1, 1, [0, 9, 0]),  # most of the deepest particles, but little of their mass
        stream(150, 0.3, 0.7, [0, 0, 30]),  # a part of the deepest, which takes their mean with it
        stream(1500, 3, 30, [0, 0, 0], dispersion=40),  # a hot host
        stream(3, 3, 100, [5, 0, 0]),  # the heavy particles at the edge of a zoom
        stream(1, 0.2, 0.1, [20, 0, 0]),  # a kicked black hole, which outweighs the deepest
        sphere(1000, mass=2, scale=10, at=60, moving=3),  # a larger, shallower neighbour
    ],
)
def test_strangers_do_not_set_the_frame(strangers):
    assert_first_are_bound(600, potentia.unbind(*joined(sphere(600), strangers), softening=0.1))


def test_a_recoiling_black_hole_that_is_bound_does_not_set_the_frame():
    system = joined(sphere(2000), stream(1, 0.06, 0.1, [1.1, 0, 0], dispersion=0))
    assert potentia.unbind(*system, softening=0.1).bound.all()


def test_of_two_spheres_that_pass_through_each_other_one_is_found():
    result = potentia.unbind(*joined(sphere(500, moving=5), sphere(500, moving=-5, seed=3)), softening=0.1)
    assert sorted([result.bound[:500].sum(), result.bound[500:].sum()]) == [0, 500]


@pytest.mark.parametrize("light", [0, 1e-9])
def test_the_escape_speed_of_a_central_body(light):
    """Its own potential is next to nothing. Its satellites are 1% below or above the escape speed, or slow but hot."""
    _, position, direction = sphere(300)
    escape = np.sqrt(2 / np.linalg.norm(position, axis=1))
    fraction, heat = np.repeat([[0.99, 0.1, 1.01, 0.1], [0, 0.98, 0, 1.0]], 75, axis=1)
    velocity = direction * (fraction * escape / np.linalg.norm(direction, axis=1))[:, None]
    system = joined(([1.0], [[0, 0, 0]], [[0, 0, 0]]), (np.full(300, light), position, velocity))
    result = potentia.unbind(*system[:2], system[2] + 0.3, thermal_energy=np.append(0, heat * escape**2 / 2))
    assert_first_are_bound(151, result)
    assert result.centre.tolist() == [0, 0, 0]


@pytest.mark.parametrize("options", [{"softening": 0.05}, {"kernel": "spline", "softening": np.linspace(0, 0.2, 5000)}])
def test_what_is_left_is_bound_by_itself(options):
    mass, position, velocity = sphere(5000)
    velocity *= 1.5
    result = potentia.unbind(mass, position, velocity, **options)
    left = result.bound
    assert result.passes > 3 and 1000 < left.sum() < 4500
    assert (potentia.unbind(mass, position, velocity, method="direct", **options).bound != left).sum() <= 2
    lengths = np.broadcast_to(options["softening"], 5000)[left]
    potential = potentia.gravity(mass[left], position[left], **{**options, "softening": lengths}).potential
    assert (((velocity[left] - result.velocity) ** 2).sum(1) / 2 < -potential * (1 + 1e-4)).all()


@pytest.mark.parametrize("box", [50, [40, 60, 80]])
@pytest.mark.parametrize("at", [0, 0.5, [0, 0.5, 0.98]])
def test_a_sphere_anywhere_in_a_filled_box(box, at):
    box_, random = np.array(box), np.random.default_rng(4)
    filling = np.full(1000, 1e-3), random.uniform(size=(1000, 3)) * box_, random.normal(6, 1, (1000, 3))
    mass, position, velocity = joined(sphere(500, at=np.array(at) * box_), filling)
    for stored in (position % box_, position % box_ - box_ / 2, position + box_ * random.integers(-2, 3, (1500, 3))):
        result = potentia.unbind(mass, stored, velocity, softening=0.1, box=box)
        assert_first_are_bound(500, result)
        assert (stored == result.centre).all(1).any()


def test_the_hubble_flow_is_added_across_the_faces():
    mass, position, velocity = sphere(500)
    peculiar = mass, position % 50, velocity - 2 * position
    assert potentia.unbind(*peculiar, box=50, hubble_rate=2).bound.all()
    assert potentia.unbind(*peculiar, box=50).bound.sum() < 250


def test_two_bodies():
    for speed, is_bound in ((1.99, True), (3.0, False)):
        bound = potentia.unbind(1, [[0, 0, 0], [1, 0, 0]], [[0, 0, 0], [0, speed, 0]]).bound
        assert bound.tolist() == [is_bound] * 2


@pytest.mark.parametrize("system", [stream(300, 1, 1, 0, 50), sphere(50, mass=0), sphere(1), (1, [], [])])
def test_nothing_is_bound(system):
    result = potentia.unbind(*system, box=100)
    assert (result.bound.sum(), len(result.bound), result.mass, result.centre) == (0, len(system[1]), 0, None)


def test_the_mask_is_of_the_arguments_kind():
    library = pytest.importorskip("array_api_strict")
    arrays = [library.asarray(array) for array in sphere(200)]
    bound = potentia.unbind(*arrays, softening=0.1).bound
    assert type(bound) is type(arrays[0]) and library.all(bound)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"mass": [1, -1]}, "mass"),
        ({"mass": [1, 1, 1]}, "mass has the shape"),
        ({"position": [[0, 0, 0], [np.inf, 0, 0]], "box": 1}, "position is not finite in row 1"),
        ({"velocity": [[0, 0, 0], [0, 0, np.nan]]}, "velocity is not finite in row 1"),
        ({"velocity": [[0, 0, 0]]}, "velocity has the shape"),
        ({"thermal_energy": [0, -1]}, "thermal_energy is negative in row 1"),
        ({"hubble_rate": np.nan}, "hubble_rate is not finite"),
        ({"box": 0}, "expected lengths above 0, or None"),
        ({"box": [1, 2]}, "box has the shape"),
        ({"G": 0}, "G is 0"),
        ({"kernel": "cubic"}, "kernel is 'cubic'"),
    ],
)
def test_refusals(wrong, cause):
    with pytest.raises(potentia.Error, match=cause):
        potentia.unbind(**{"mass": 1, "position": np.eye(2, 3), "velocity": np.zeros((2, 3)), **wrong})
