"""ResidentSources against gravity() on particles that the test predicts itself."""

import numpy as np
import pytest

import potentia

DEVICES = ["host"] + (["gpu"] if potentia._native.has_gpu else [])


@pytest.fixture
def stars():
    random = np.random.default_rng(1)
    return random.uniform(size=300), *random.normal(size=(4, 300, 3))


@pytest.mark.parametrize("device", DEVICES)
def test_a_block_gets_the_field_of_the_predicted_particles(stars, device):
    m, x, v, a, j = stars
    softening = np.linspace(0, 0.1, 300)
    sources = potentia.ResidentSources(m, x, v, time=1, G=2, softening=softening, device=device)
    changed = np.array([7, 250, 3])
    sources.update(changed, m[changed], x[changed], v[changed], a[changed], j[changed].tolist(), time=1.25)
    now, speed = x + 0.5 * v, v.copy()
    now[changed] = (x + v / 4 + a / 32 + j / 384)[changed]
    speed[changed] = (v + a / 4 + j / 32)[changed]

    for where in ({"targets": [3, 100]}, {"at": x[:5].astype(np.float32), "at_velocity": v[:10:2]}):
        found = sources.evaluate(1.5, **where)
        expected = potentia.gravity(m, now, speed, G=2, softening=softening, **where)
        for name in ("potential", "acceleration", "jerk"):
            np.testing.assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-10)
    apart = np.linalg.norm(now - now[100], axis=1)
    found = sources.evaluate(1.5, [100])
    assert found.nearest[0] == apart.argsort()[1]
    assert found.distance[0] == pytest.approx(np.sort(apart)[1])
    assert sources.evaluate(0, at=x).jerk is None
    assert sources.evaluate(0, []).acceleration.shape == (0, 3)


def test_bad_arguments_are_named(stars):
    m, x, v, _, _ = stars
    sources = potentia.ResidentSources(1, x, v, softening=np.float32(0.5))
    for call, cause in [
        (lambda: sources.evaluate(0), "either targets"),
        (lambda: sources.evaluate(0, [300]), "out of range"),
        (lambda: sources.evaluate(0, np.array([2**32])), "outside the range"),
        (lambda: sources.evaluate(0, np.array([0.5])), "does not convert"),
        (lambda: sources.update([1, 2], 1.0, x[:3], v[:2], time=0), "position has the shape"),
        (lambda: sources.update([1, 2], -m[:2], x[:2], v[:2], time=0), "negative"),
    ]:
        with pytest.raises(potentia.Error, match=cause):
            call()
