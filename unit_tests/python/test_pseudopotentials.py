"""Species from arrays, and plane-wave objects that change their cell or are copied."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import potentia

CELL = np.array([[6, 0.3, 0], [-0.5, 6.5, 0.2], [0.4, 0, 7]])
STRAINED = CELL @ [[0.9, 0.05, 0], [0, 1.1, 0], [0.02, 0, 0.8]]
POSITIONS = np.array([[0.1, 0.2, 0.3], [0.6, -0.4, 1.2]])
MILLER = potentia.gk_sphere(CELL, (0, 0, 0), 2)
R = 0.02 * np.arange(500)
R_BETA = 2 * np.pi**-0.25 * R * np.exp(-R * R / 2)


def objects(species, cell=CELL, positions=POSITIONS, miller=MILLER, k=(0.1, 0, 0.3), **options):
    crystal = (species, cell, [0, 0], positions)
    return [
        potentia.Projectors(*crystal, cutoff=2, k=k, miller=miller, **options),
        potentia.Augmentation(*crystal, miller=miller),
        potentia.AtomicFields(*crystal, miller=miller),
    ]


def numbers(projectors, charges, fields, put=np.array, get=np.asarray):
    """Results of all three, which depend on every part of a species and of the crystal."""
    potential = fields.local_potential(like=put([0.0]))
    d = charges.d_matrices(potential)
    arrays = [potential, fields.core_density(like=d), d, charges.density(d), projectors.values(like=d)]
    on_host = [projectors.d_matrices, projectors.q_matrices, charges.stress(d, potential)]
    return [*map(get, arrays), *on_host]


def assert_same(found, expected):
    for a, b in zip(found, expected, strict=True):
        assert_allclose(a, b, rtol=0, atol=1e-12 * abs(b).max())


@pytest.mark.parametrize(
    ("name", "options"),
    [("O.pz-kjpaw.UPF", {}), ("Rh.pbe-rrkjus_lb.UPF", {"quadrature": "sirius"}), ("Si_r.upf", {"spinors": True})],
)
def test_a_file_its_pseudopotential_and_its_arrays_give_the_same_bits(pseudo, name, options):
    read = potentia.read_upf(pseudo / name)
    names = "mesh rab d q local_potential core_density atomic_density".split()
    own = potentia.Pseudopotential(
        **{name: getattr(read, name).tolist() for name in names},
        projectors=[potentia.RadialProjector(l=p.l, j=p.j, r_beta=p.r_beta, tail=p.tail) for p in read.projectors],
        charges=read.charges,
        valence=read.valence,
        projector_points=read.projector_points,
    )
    results = []
    for species in (pseudo / name, [own], pickle.loads(pickle.dumps(read))):
        made = objects(species, **options)
        results.append([*numbers(*made), made[2].atomic_density()])
    for expected, *others in zip(*results, strict=True):
        for found in others:
            assert_array_equal(found, expected)


def test_the_fewest_arrays_mix_with_files_and_later_changes_reach_only_new_objects(place, gaussian_upf):
    given = place.put(R_BETA)
    species = potentia.Pseudopotential(mesh=R, projectors=[(0, given)], d=[[1.5]])
    given *= 2

    def both():
        return potentia.Projectors([gaussian_upf, species], CELL, [0, 1], np.zeros((2, 3)), cutoff=2)

    before = both()
    species.d[0, 0] = 4
    before.set_cell(CELL)
    assert_array_equal(*before.values())
    assert before.d_matrices.ravel().tolist() == [1.5, 1.5]
    assert both().d_matrices.ravel().tolist() == [1.5, 4]
    species.projectors.append((1, R_BETA))
    with pytest.raises(potentia.Error, match=r"d has the shape \(1, 1\), expected \(2, 2\)"):
        both()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mesh": [R]}, "mesh has the shape"),
        ({"mesh": R[::-1]}, "increasing"),
        ({"mesh": R - 1}, "the mesh starts below zero"),
        ({"mesh": R + 0j}, "mesh is of type complex128"),
        ({"rab": R[1:]}, r"rab has the shape \(499,\), expected \(500,\)"),
        ({"rab": None}, "needs rab"),
        ({"rab": R * np.nan}, "rab.*finite"),
        ({"projectors": [R_BETA]}, "projector 0 must be a RadialProjector, or a pair"),
        ({"projectors": [(0.5, R_BETA)]}, "l of projector 0 is of type float64"),
        ({"projectors": [(-1, R_BETA)]}, "l is -1"),
        ({"projectors": [(0, np.ones(501))]}, "projector 0 has 501 points, but the mesh has 500"),
        ({"projectors": [(0, R + np.inf)]}, "a projector is not finite"),
        ({"projectors": [potentia.RadialProjector(0, 1.5, R_BETA)]}, "l = 0 and j = 1.5"),
        ({"projector_points": 501}, "projector_points is 501"),
        ({"d": None}, "the projectors need d"),
        ({"d": [[np.nan]]}, "d and q must be finite"),
        ({"q": np.eye(2)}, "q has the shape"),
        ({"charges": [R]}, "charges must be a dict"),
        ({"charges": {(0, 0): R}}, r"the key of charges\[\(0, 0\)\]"),
        ({"charges": {(0, 1, 0): R}}, "0 <= first <= second < 1"),
        ({"charges": {(0, 0, 1): R}}, "does not fit their l"),
        ({"charges": {}}, "it has q, but not the charges"),
        ({"core_density": R[:99]}, "core_density has the shape"),
        ({"local_potential": R * np.nan}, "the local potential is not finite"),
        ({"valence": np.nan}, "a local potential needs the valence"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(ultrasoft_upf, change, message):
    with pytest.raises(potentia.Error, match=message):
        objects(dataclasses.replace(potentia.read_upf(ultrasoft_upf), **change))


def test_what_is_no_species_is_refused():
    for wrong in (None, [3], {"mesh": R}, [R]):
        with pytest.raises(TypeError, match="a UPF file's path or a Pseudopotential"):
            objects(wrong)


def test_a_new_cell_gives_what_a_new_object_gives(place, ultrasoft_upf):
    moved, k = objects(ultrasoft_upf, positions=0 * POSITIONS), (0.4, 0.2, 0)
    numbers(*moved, place.put, place.get)
    moved[0].set_k_point(k, MILLER)
    for each in moved:
        each.set_positions(POSITIONS)
        each.set_cell(STRAINED)
    assert_same(numbers(*moved, place.put, place.get), numbers(*objects(ultrasoft_upf, STRAINED, k=k)))
    moved[0].set_k_point(k)
    assert_array_equal(moved[0].miller, potentia.gk_sphere(STRAINED, k, 2))
    for each in moved:
        each.set_cell(CELL / 2, MILLER[::2])
    assert_same(numbers(*moved), numbers(*objects(ultrasoft_upf, CELL / 2, miller=MILLER[::2], k=k)))


def test_a_refused_cell_changes_nothing(ultrasoft_upf):
    made = objects(ultrasoft_upf)
    expected = numbers(*made)
    with pytest.raises(potentia.Error, match="past the tables"):
        made[0].set_cell(CELL / 10)
    for each in made:
        for cell, message in ((0 * CELL, "independent"), (CELL * np.nan, "finite"), (CELL / 1000, "G-vector")):
            with pytest.raises(potentia.Error, match=message):
                each.set_cell(cell, MILLER[:-1])
        with pytest.raises(potentia.Error, match="finite"):
            each.set_positions(POSITIONS * np.nan)
    assert_same(numbers(*made), expected)
    assert_same(numbers(*map(copy.copy, made)), expected)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_needs_no_file_and_changes_on_its_own(ultrasoft_upf, duplicate):
    originals = objects(ultrasoft_upf, positions=0 * POSITIONS, spinors=True)
    expected = numbers(*objects(ultrasoft_upf, STRAINED, spinors=True))
    ultrasoft_upf.unlink()
    for each in originals:
        each.set_cell(STRAINED)
        each.set_positions(POSITIONS)
    copies = [duplicate(each) for each in originals]
    for each in originals:
        each.set_positions(2 * POSITIONS)
    assert_same(numbers(*copies), expected)
