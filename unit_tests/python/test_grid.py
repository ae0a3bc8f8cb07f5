import numpy as np
import pytest

import potentia

SHAPE, STEPS = (6, 5, 8), np.diag([0.5, 0.4, 0.6])
POINTS = np.array([[0, 0, 7], [0, 1, 8], [2, 2, -1], [-1, 0, 0]])  # the last is beyond an open end


def random(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=(*shape, 2)).view(complex)[..., 0]


def dense(k, potential, values, dH, dO):
    """H and S as matrices, for three-point differences on a grid that is periodic along z."""

    def second(n, phase=0):
        ahead = np.eye(n, k=1) + phase * np.eye(n, k=1 - n)
        return ahead + ahead.conj().T - 2 * np.eye(n)

    x, y, z = (np.eye(n) for n in SHAPE)
    terms = [(second(6) / 0.25, y, z), (x, second(5) / 0.16, z), (x, y, second(8, np.exp(2j * np.pi * k)) / 0.36)]
    h = -sum(np.kron(np.kron(a, b), c) for a, b, c in terms) / 2 + np.diag(potential.ravel())
    bras = np.zeros((2, *SHAPE), complex)
    for (i, j, l), value in zip(POINTS[:3], values, strict=False):
        bras[:, i, j, l % 8] += value * np.exp(2j * np.pi * k * (l // 8))
    bras = bras.reshape(2, -1)
    return h + 0.12 * bras.conj().T @ dH @ bras, np.eye(240) + 0.12 * bras.conj().T @ dO @ bras


@pytest.mark.parametrize("k", [0, 0.3])
def test_products_and_solves_match_dense_matrices(place, k):
    potential, values = random(*SHAPE, seed=1).real - (0.1j if k else 0), random(4, 2).real
    dH, dO = np.array([[1, 0.3], [0.3, -2]]), np.array([[0.5, 0.1], [0.1, 0.2]])
    h = potentia.GridHamiltonian(SHAPE, STEPS, periodic=(False, False, True), radius=1)
    h.set_k_point([0, 0, k])
    h.set_potential(place.put(potential))
    h.set_field([0, 0.2, 0], origin=[0, 1, 0])
    h.set_projectors([(place.put(POINTS), place.put(values))])
    h.set_matrices(place.put([dH]), [dO])
    H, S = dense(k, potential + 0.2 * (0.4 * np.arange(5)[:, None] - 1), values, dH, dO)

    def expect(found, matrix, bands):
        assert type(found) is type(place.put(bands))
        np.testing.assert_allclose(place.get(found).reshape(-1, 240), bands.reshape(-1, 240) @ matrix.T, atol=1e-10)

    psi = random(3, *SHAPE)
    expect(h.apply_h(place.put(psi)), H, psi)
    expect(h.apply_s(place.put(psi)[::2]), S, psi[::2])
    expect(h.apply(0.2, place.put(psi[0].real)), S + 0.2j * H, psi[0].real)
    inverse = np.linalg.inv(S + 0.2j * H)
    expect(h.solve(0.2, place.put(psi), place.put(np.zeros(psi.shape)), tolerance=1e-13), inverse, psi)
    assert 5 < h.iterations < 200
    if k == 0:
        found = h.apply_h(place.put(psi.real))
        assert place.get(found).dtype == np.float64
        expect(found, H, psi.real)


def test_a_solve_in_place_takes_a_slice_that_is_its_own_right_side(place):
    h = potentia.GridHamiltonian(SHAPE, STEPS)
    psi = random(4, *SHAPE)
    bands = place.put(psi)
    part = bands[::2]
    assert h.solve(0.1, part, part, in_place=True, tolerance=1e-12) is part
    np.testing.assert_allclose(place.get(h.apply(0.1, bands[::2])), psi[::2], atol=1e-10)
    np.testing.assert_array_equal(place.get(bands)[1::2], psi[1::2])


def test_jax_gets_its_own_arrays_back():
    jax = pytest.importorskip("jax")
    with jax.enable_x64():
        h, psi = potentia.GridHamiltonian(SHAPE, STEPS), jax.numpy.asarray(random(*SHAPE))
        x = h.solve(0.1, h.apply(0.1, psi), 0 * psi, tolerance=1e-12)
        assert isinstance(x, jax.Array)
        np.testing.assert_allclose(x, psi, atol=1e-10)


def test_two_domains_that_hold_the_same_values_make_a_shorter_period():
    def exchange(axis, to_lower, to_upper, from_lower, from_upper):
        assert axis == 0
        from_lower[:], from_upper[:] = to_upper, to_lower

    def double(values):
        values *= 2

    domain = potentia.GridDomain((6, 0, 0), SHAPE, exchange, double)
    half = potentia.GridHamiltonian((12, 5, 8), STEPS, periodic=True, domain=domain)
    psi = random(2, *SHAPE)
    b = potentia.GridHamiltonian(SHAPE, STEPS, periodic=True).apply(0.1, psi)
    np.testing.assert_allclose(half.solve(0.1, b, b, tolerance=1e-12), psi, atol=1e-10)


def test_an_exception_in_a_domains_function_reaches_the_caller():
    def exchange(*_):
        raise KeyError("no neighbour")

    domain = potentia.GridDomain((0, 0, 0), SHAPE, exchange, lambda values: np.multiply(values, 2, out=values))
    with pytest.raises(KeyError, match="no neighbour"):
        potentia.GridHamiltonian((12, 5, 8), STEPS, domain=domain).apply_h(np.ones(SHAPE))


def test_a_solve_that_fails_raises():
    psi = random(*SHAPE)
    with pytest.raises(potentia.ConvergenceError, match="in 2 iterations") as caught:
        potentia.GridHamiltonian(SHAPE, STEPS).solve(1, psi, psi, max_iterations=2)
    assert isinstance(caught.value, RuntimeError)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda h: potentia.GridHamiltonian((4, 4), STEPS), "shape has the shape"),
        (lambda h: potentia.GridHamiltonian((4.5, 4, 4), STEPS), "does not convert"),
        (lambda h: potentia.GridHamiltonian(SHAPE, STEPS, periodic="no"), "periodic is 'no'"),
        (lambda h: potentia.GridHamiltonian(SHAPE, STEPS, radius=0), "the radius is 0"),
        (lambda h: potentia.GridHamiltonian(SHAPE, STEPS, device="cuda"), "device is 'cuda'"),
        (lambda h: h.apply_h(np.ones((6, 5))), "psi has 2 axes"),
        (lambda h: h.apply_h(np.ones((6, 8, 5))), r"psi has extents \(1, 6, 8, 5\)"),
        (lambda h: h.set_potential(np.ones((6, 5, 7))), "potential has extents"),
        (lambda h: h.set_projectors([(POINTS, np.ones((3, 2)))]), "the values of atom 0"),
        (lambda h: h.set_matrices(np.ones((1, 2, 2)), np.ones((1, 2, 2))), "dH has extents"),
        (lambda h: h.solve(1, np.ones(SHAPE), np.ones(SHAPE), in_place=True), "the type of guess"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(potentia.Error, match=message):
        call(potentia.GridHamiltonian(SHAPE, STEPS))
