import tracemalloc

import numpy as np
import pytest
from conftest import on_gpu
from numpy.testing import assert_allclose

import potentia

FIELD = {"strength": (0.3, -0.2, 0.5), "grid_vectors": [[0.2, 0.1, 0], [0, 0.3, 0], [0.1, 0, 0.4]], "begin": (1, 2, 3)}


def potential(shape):
    indices = np.moveaxis(np.indices(shape[-3:]), 0, -1) + FIELD["begin"]
    return indices @ np.array(FIELD["grid_vectors"]) @ FIELD["strength"]


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_strided_slices_follow_the_formula(place, dtype):
    psi = np.random.default_rng(1).normal(size=(2, 5, 6, 8)) * (1 + 2j if "complex" in dtype else 1)
    psi = psi.astype(dtype)
    for part in (np.s_[:], np.s_[1, 1:, ::2, :7], np.s_[:0]):
        out, expected = place.put(psi), psi.copy()
        potentia.add_linear_field(out[part], place.put(psi)[part], **FIELD)
        expected[part] += potential(psi[part].shape) * psi[part]
        assert_allclose(place.get(out), expected, atol=200 * np.finfo(dtype).eps)


def test_reversed_broadcast_and_overlapping_arrays():
    start = np.random.default_rng(2).normal(size=(4, 5, 7))
    for to, source in [(np.s_[::-1], np.s_[:, ::-1]), (np.s_[..., 1:], np.s_[..., :-1]), (np.s_[:], np.s_[:])]:
        array, expected = start.copy(), start.copy()
        potentia.add_linear_field(array[to], array[source], **FIELD)
        expected[to] += potential(start[to].shape) * start[source]
        assert_allclose(array, expected, atol=1e-14)
    out = np.zeros((4, 5, 7), complex)
    potentia.add_linear_field(out, np.broadcast_to(2, out.shape), **FIELD)
    assert_allclose(out, 2 * potential(out.shape), atol=1e-14)


def test_arrays_are_not_copied():
    out, psi = np.zeros((2, 100, 100, 100))
    tracemalloc.start()
    potentia.add_linear_field(out[:, ::2], psi.T[:, ::2], **FIELD)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < psi.nbytes / 100


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_work_on_another_stream_comes_first(library):
    xp = on_gpu(library)
    stream = xp.cuda.Stream(non_blocking=True) if library == "cupy" else xp.cuda.stream(xp.cuda.Stream())
    options = {"dtype": xp.float64} | ({} if library == "cupy" else {"device": "cuda"})
    with stream:
        for _ in range(3):
            psi, out = xp.zeros((512, 512, 512), **options), xp.zeros((512, 512, 512), **options)
            for _ in range(100):
                psi += 1
            potentia.add_linear_field(out, psi, strength=(1, 0, 0), grid_vectors=np.zeros((3, 3)), origin=(-1, 0, 0))
            assert float(out.min()) == 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"out": [[[0.0]]]}, "must be an array"),
        ({"out": np.zeros((2, 2, 2), int)}, "the type of out"),
        ({"out": np.broadcast_to(0.0, (2, 2, 2))}, "read-only"),
        ({"out": np.zeros((2, 2)), "psi": np.zeros((2, 2))}, "2 axes"),
        ({"psi": np.zeros((2, 2, 3))}, "psi has extents"),
        ({"psi": np.zeros((2, 2, 2), complex)}, "does not convert"),
        ({"psi": None}, "psi"),
        ({"strength": (0, np.nan, 0)}, "finite"),
        ({"grid_vectors": (1, 1, 1)}, "grid_vectors has the shape"),
        ({"begin": (0.5, 0, 0)}, "does not convert"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(potentia.Error, match=message):
        potentia.add_linear_field(**{"out": np.zeros((2, 2, 2)), "psi": np.ones((2, 2, 2)), **FIELD, **change})
