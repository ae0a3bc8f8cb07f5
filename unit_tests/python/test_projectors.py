import numpy as np
import pytest
from ase.io import read
from numpy.testing import assert_allclose

import potentia


@pytest.fixture
def crystal(gaussian_upf):
    """The arguments for two atoms."""
    positions = [[0, 0, 0], [0.1, 0, 0]]
    return {
        "pseudopotentials": gaussian_upf,
        "cell": 12 * np.eye(3),
        "species": [0, 0],
        "positions": positions,
        "cutoff": 5,
    }


def test_gaussians_have_their_overlap_and_its_force(place, crystal):
    projectors = potentia.Projectors(**crystal, k=(0.1, 0, 0))
    beta = projectors.values(like=place.put([0.0]))
    overlap = np.exp(-(1.2**2) / 4)
    assert_allclose(place.get(projectors.project(beta)), [[1, overlap], [overlap, 1]], atol=1e-7)
    assert_allclose(projectors.d_matrices, [[[1.5]], [[1.5]]])
    host = place.get(beta).copy()
    applied = host[0] + overlap * host[1]
    assert_allclose(place.get(projectors.apply(beta[:1]))[0], 1.5 * applied, atol=1e-7)
    assert_allclose(place.get(projectors.forces(beta[:1], [2.0]))[1], [3 * 1.2 * overlap**2, 0, 0], atol=1e-6)
    assert_allclose(projectors.stress(beta[:1], [1.0], d=np.zeros((2, 1, 1))), np.zeros((3, 3)))
    assert projectors.apply(beta, beta, d=np.ones((2, 1, 1), complex)) is beta
    assert_allclose(place.get(beta)[0], host[0] + applied, atol=1e-7)


def test_reference_cases(place, cases):
    for case, load, folder in cases("projectors"):
        names = list(case["pseudo"])
        projectors = potentia.Projectors(
            [folder / path for path in case["pseudo"].values()],
            case["lattice_bohr"],
            [names.index(symbol) for symbol in read(folder / "structure.extxyz").symbols],
            case["positions_fractional"],
            cutoff=case["gk_cutoff"],
            k=case["k_fractional"],
            miller=load("miller"),
            quadrature="sirius",
        )
        psi = place.put(load("psi"))
        for found, name in ((projectors.project(psi), "beta_psi"), (projectors.apply(psi), "vnl_psi")):
            assert_allclose(place.get(found), load(name), rtol=0, atol=1e-12 * abs(load(name)).max(initial=0))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pseudopotentials": "absent.upf"}, "absent.upf: cannot read"),
        ({"species": [0, 1]}, "species 1"),
        ({"species": [0]}, "1 species for 2 positions"),
        ({"cell": np.zeros((3, 3))}, "independent"),
        ({"positions": [[0, 0, 0], [np.nan, 0, 0]]}, "finite"),
        ({"cutoff": 1e9}, "the limit"),
        ({"k": (np.inf, 0, 0)}, "finite"),
        ({"miller": [[999, 0, 0]]}, "past the tables"),
    ],
)
def test_bad_arguments(crystal, change, message):
    with pytest.raises(potentia.Error, match=message):
        potentia.Projectors(**{**crystal, **change})


@pytest.mark.parametrize("spins", [(), (2,)])
def test_one_band_needs_no_band_axis(place, crystal, ultrasoft_upf, spins):
    projectors = potentia.Projectors(**{**crystal, "pseudopotentials": ultrasoft_upf, "cutoff": 2}, spinors=bool(spins))
    bands = np.random.default_rng(1).normal(size=(1, *spins, len(projectors.miller), 2)) @ [1, 1j]
    psi = place.put(bands[0])

    def assert_same(found, expected):
        assert tuple(found.shape) == expected.shape
        assert_allclose(place.get(found), expected, rtol=0, atol=1e-13 * abs(expected).max())

    v_psi, s_psi = projectors.apply_h_and_s(bands)
    assert_same(projectors.project(psi), projectors.project(bands)[0])
    assert_same(projectors.apply(psi), v_psi[0])
    for found, expected in zip(projectors.apply_h_and_s(psi), (v_psi, s_psi), strict=True):
        assert_same(found, expected[0])
    for occupation, level in ((2, -0.3), (place.put([2.0]), place.put([-0.3]))):
        assert_same(projectors.density_matrix(psi, occupation), projectors.density_matrix(bands, [2]))
        assert_same(projectors.forces(psi, occupation, level), projectors.forces(bands, [2], [-0.3]))
        assert_same(place.put(projectors.stress(psi, occupation, level)), projectors.stress(bands, [2], [-0.3]))

    columns = place.put(np.ones((*psi.shape, 2), complex))
    out = columns[..., 1]
    assert projectors.apply(psi, out) is out
    assert_same(projectors.apply_h_and_s(psi, out)[1], s_psi[0])
    assert_same(columns, np.stack([bands[0] ** 0, 1 + 2 * v_psi[0]], axis=-1))
    both = place.put(bands)
    projectors.apply(both[0], both[0])
    assert_same(both, bands + v_psi)
    with pytest.raises(potentia.Error, match="occupations has extents"):
        projectors.density_matrix(psi, [1, 1])
    with pytest.raises(potentia.Error, match="psi has"):
        projectors.apply(1.0)


def test_bad_and_empty_bands(crystal):
    projectors = potentia.Projectors(**crystal, miller=[[0, 0, 0], [1, 0, 0]])
    assert projectors.apply(np.zeros((0, 2))).shape == (0, 2)
    with pytest.raises(potentia.Error, match="psi has extents"):
        projectors.project(np.ones((1, 3)))
    with pytest.raises(potentia.Error, match="occupations has extents"):
        projectors.forces(np.ones((1, 2)), [1, 1])
