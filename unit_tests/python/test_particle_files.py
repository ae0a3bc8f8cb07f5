"""read_particles, above all on what NumPy itself saves."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import potentia

pytestmark = pytest.mark.filterwarnings("error")
ROWS = np.array([[2.0, 1, -2, 3, 4, 5, -6], [3, 0, 4, 0, 1, 0, 0], [1, -7, 8, 9, 0, 0, 2]])


@pytest.fixture
def read(tmp_path):
    """Saves the array, and reads it."""

    def saved(array, version=None, **options):
        with open(tmp_path / "stars", "wb") as file:
            np.lib.format.write_array(file, array, version)
        return potentia.read_particles(tmp_path / "stars", **options)

    return saved


def assert_rows(found):
    assert_array_equal(np.column_stack([found.mass, found.position, found.velocity]), ROWS)


@pytest.mark.parametrize("dtype", ["<f8", ">f8", "<f4", ">f4", "<i8", ">i2", "i1"])
def test_matrices(read, dtype):
    for version in ((1, 0), (2, 0), (3, 0)):
        for order in "CF":
            found = read(np.array(ROWS, dtype, order=order), version)
            assert_rows(found)
            assert (found.format, found.G, found.softening) == ("npy", 1, 0)
    assert read(ROWS[:, :4].astype(dtype)).velocity is None


@pytest.mark.parametrize("align", [False, True])
def test_records_with_vectors_and_other_fields(read, align):
    others = [("name", "U3"), ("flag", "?"), ("größe 'θ'", "c16"), ("born", "M8[ns]"), ("orbit", [("a", "f4", (2, 2))])]
    wanted = [("Velocities", ">f4", 3), (("its weight", "mass"), "u1"), ("pos", "f8", 3), ("eps", "f4")]
    records = np.zeros(3, np.dtype(others + wanted, align=align))
    records["mass"], records["pos"], records["Velocities"] = ROWS[:, 0], ROWS[:, 1:4], ROWS[:, 4:]
    records["eps"] = [0.5, 0, 2]
    for array in (records, records[["Velocities", "mass", "pos", "eps"]]):  # the second has gaps
        found = read(array, (3, 0))
        assert_rows(found)
        assert_array_equal(found.softening, [0.5, 0, 2])


def test_the_names_of_fields_carry_units(read):
    names = ["m [Msun]", "x_kpc", "y_kpc", "z_kpc", "vx (km/s)", "vy (km/s)", "vz (km/s)", "softening_pc"]
    records = np.rec.fromarrays([*ROWS.T, [100.0, 200, 300]], names=names)
    found = read(records)
    assert_rows(found)
    assert_allclose([found.G, *found.softening], [4.30091733e-6, 0.1, 0.2, 0.3], rtol=1e-7)
    found = read(records, units="msun-pc-kms")
    assert_allclose([found.G, found.position[0, 0], *found.softening], [4.30091733e-3, 1000, 100, 200, 300])


def test_a_text_table_goes_into_gravity(tmp_path):
    (tmp_path / "pair.csv").write_text("x,y,z,mass,eps\n0,0,0,2,3\n0,4,0,3,3\n")
    p = potentia.read_particles(str(tmp_path / "pair.csv"))
    found = potentia.gravity(p.mass, p.position, p.velocity, G=p.G, softening=p.softening)
    assert (p.format, found.potential_energy, found.kinetic_energy) == ("nbody6", pytest.approx(-1.2), None)


def test_reference_cases(cases):
    for case, _, folder in cases("gravity"):
        p = potentia.read_particles(folder / "particles.txt", units="si" if case["format"] == "amuse-txt" else "nbody")
        found = potentia.gravity(p.mass, p.position, p.velocity, G=case["G"], softening=case["softening"], fields=())
        assert p.format == case["format"]
        assert_allclose(found.potential_energy, case["potential_energy"], rtol=1e-13)
        assert_allclose(found.kinetic_energy, case["kinetic_energy"], rtol=1e-13)


def test_a_doubt_is_refused_with_the_argument_that_settles_it(read, tmp_path):
    wide = np.column_stack([np.ones(3), ROWS])
    with pytest.raises(potentia.Error, match="columns='id,m"):
        read(wide)
    found = read(wide, columns=["id", "m", "x", "y", "z", "vx", "vy", "vz"])
    assert_rows(found)
    assert found.columns[:2] == ("id", "m")
    with pytest.raises(potentia.Error, match="all_rows=True"):
        read(np.vstack([ROWS, ROWS]))
    assert len(read(np.vstack([ROWS, ROWS]), all_rows=True).mass) == 6
    (tmp_path / "halo").write_text("m x[kpc/h] y[kpc/h] z[kpc/h] h\n1 0 0 0 2\n")
    for options, argument in (({}, "softening=0"), ({"softening": 3}, "give G")):
        with pytest.raises(potentia.Error, match=argument):
            potentia.read_particles(tmp_path / "halo", **options)
    found = potentia.read_particles(tmp_path / "halo", softening=3, G=43009)
    assert (found.softening, found.G) == (3, 43009)


def test_warnings_name_the_callers_line(read):
    with pytest.warns(RuntimeWarning, match="there are no velocities") as caught:
        read(np.rec.fromarrays(ROWS.T, names="m,x,y,z,u,v,w"))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (ROWS[0], r"the shape \(7\), expected a row"),
        (ROWS[:, 1:4], r"the shape \(3, 3\)"),
        (np.stack([ROWS, ROWS]), r"the shape \(2, 3, 7\)"),
        (np.ones((7, 100)), "save its transpose"),
        (np.ones((4, 100)), "save its transpose"),
        (ROWS[:0], "no particles"),
        (ROWS.astype("f2"), "the type '<f2', expected float32, float64 or integers"),
        (ROWS.astype(complex), "the type '<c16'"),
        (ROWS.astype("U4"), "the type '<U4'"),
        (ROWS.astype(object), "pickled Python objects"),
        (-ROWS, "row 0: the mass is negative"),
        (np.where(ROWS == 9, np.nan, ROWS), "row 2: z is not finite"),
        (np.zeros(2, [("id", "i8"), ("pos", "f8", 3)]), "expected the fields mass, .* found 'id', 'pos'"),
        (np.zeros(2, [("mass", "S4"), ("pos", "f8", 3)]), "the field 'mass' has the type '.S4'"),
        (np.zeros(2, [("mass", "f8"), ("pos", "f8", 3), ("x", "f8")]), "two columns are named x"),
        (np.zeros((2, 2), [("mass", "f8"), ("pos", "f8", 3)]), "one record for each particle"),
    ],
)
def test_other_arrays_are_refused_with_the_cause(read, array, message):
    with pytest.raises(potentia.Error, match=message):
        read(array)


def test_other_files_and_arguments_are_refused(tmp_path, read):
    np.savez(tmp_path / "stars.npz", ROWS)
    with open(tmp_path / "two.npy", "wb") as file:
        np.save(file, ROWS)
        np.save(file, ROWS)
    for name, message in (("stars.npz", "numpy.savez"), ("two.npy", "several arrays"), ("absent", "cannot read")):
        with pytest.raises(potentia.Error, match=message):
            potentia.read_particles(tmp_path / name)
    for options, message in (
        ({"format": "petar"}, "is a .npy file"),
        ({"format": "csv"}, "npy"),
        ({"units": ""}, "si"),
    ):
        with pytest.raises(potentia.Error, match=message):
            read(ROWS, **options)
