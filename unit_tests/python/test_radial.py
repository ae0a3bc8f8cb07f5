import numpy as np
import pytest
from numpy.testing import assert_allclose

import potentia

X = np.array([0, 0.5, 1.5, 1.75, 2])


def test_polynomials_have_their_integrals(place):
    powers = potentia.spline(X, place.put([X**0, X**9, X, X**9, X**2])[::2])
    assert_allclose(place.get(powers)[2, :, 1], [0.25, 1, 1, 0], atol=1e-14)
    degrees = np.add.outer(range(3), range(3)) + 2
    assert_allclose(place.get(potentia.spline_inner_products(X, powers, powers, power=1)), 2.0**degrees / degrees)
    assert_allclose(place.get(potentia.spline_inner_products(X, powers, powers[1:], pairs=[[2, 0]])), [64 / 6])
    assert_allclose(place.get(potentia.potential_integrals(X, powers, powers, [[2, 1, 1]], power=0)), [32 / 5])
    assert potentia.potential_integrals(X, powers[None], powers[None], []).shape == (1, 0)
    assert potentia.spline_inner_products(X, powers[:0], powers).shape == (0, 3)
    assert potentia.spline_inner_products(X, powers, powers, pairs=[]).shape == (0,)


def test_a_cubic_is_evaluated_with_its_derivatives_also_outside_the_grid(place):
    splines, r = potentia.spline(X, place.put([X**3, X])), np.array([[-1, 0.2, 0.5], [1.6, 2, 3]])
    for derivative, expected in enumerate(([r**3, r], [3 * r**2, r**0], [6 * r, 0 * r])):
        assert_allclose(place.get(potentia.evaluate_spline(X, splines, r, derivative=derivative)), expected, atol=1e-12)
    one = place.get(potentia.evaluate_spline(X, splines[0], 0.3))
    assert one.shape == () and one == pytest.approx(0.027)
    assert potentia.evaluate_spline(X, splines, []).shape == (2, 0)
    with pytest.raises(potentia.Error, match="derivative"):
        potentia.evaluate_spline(X, splines, r, derivative=3)
    with pytest.raises(potentia.Error, match="coefficients has extents"):
        potentia.evaluate_spline(X[:4], splines, r)


def test_reference_cases(place, cases):
    for _, load, folder in cases("radial"):
        if (folder / "all_exact.npy").exists():
            x = load("x")
            f, g = potentia.spline(x, place.put(load("f_values"))), place.put(load("g_coef"))
            for m in range(3):
                for kind, pairs in (("all", None), ("pairs", load("pairs"))):
                    found = place.get(potentia.spline_inner_products(x, f, g, pairs=pairs, power=m))
                    assert np.all(abs(found - load(f"{kind}_exact")[m]) <= 1e-13 * load(f"{kind}_scale")[m])


def test_a_value_that_is_not_finite_spoils_only_its_own_function():
    f = potentia.spline(X, [X, [0, np.nan, 0, 0, 0]])
    assert np.isnan(potentia.spline_inner_products(X, f, f)).tolist() == [[False, True], [True, True]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": X[::-1]}, "increasing"),
        ({"x": X[:3]}, "at least 4"),
        ({"x": [0, 1, 2, 3, np.inf]}, "finite"),
        ({"x": X[:4]}, "f has extents"),
        ({"f": X}, "f has 1 axes"),
        ({"pairs": [[0, 1]]}, "uses index 1"),
        ({"pairs": [[-1, 0]]}, "is -1"),
        ({"pairs": [[2**32, 0]]}, "outside the range"),
        ({"pairs": [[0.5, 0]]}, "does not convert"),
        ({"pairs": [[0, 0, 0]]}, "pairs has extents"),
        ({"power": 3}, "power is 3"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(potentia.Error, match=message):
        potentia.spline_inner_products(**{"x": X, "f": np.ones((1, 4, 5)), "g": np.ones((1, 4, 5)), **change})
