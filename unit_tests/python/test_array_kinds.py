"""Every call takes the arrays of any library with DLPack, and returns the same kind."""

import gc
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import on_gpu
from numpy.testing import assert_allclose, assert_array_equal

import potentia

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
needs_dlpack_1 = pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="NumPy is older than 2.1")

MASS, POSITION = np.array([1.0, 2.0]), np.array([[0.0, 0, 0], [0, 4, 0]])
POTENTIAL = [-0.5, -0.25]
# This adds 2 psi.
DOUBLING = {"strength": (2, 0, 0), "grid_vectors": np.zeros((3, 3)), "origin": (-1, 0, 0)}
CELL = np.array([[6, 0.3, 0], [-0.5, 6.5, 0.2], [0.4, 0, 7]])


class Bare:
    """An array with DLPack's two methods and nothing else."""

    def __init__(self, inner):
        self.inner = inner

    def __dlpack__(self, **options):
        return self.inner.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()


class BareBeforeVersion1(Bare):
    def __dlpack__(self, stream=None):
        return self.inner.__dlpack__(stream=stream)


def with_namespace(from_dlpack):
    """A class like Bare, with a way back."""

    class Wrapped(Bare):
        def __array_namespace__(self):
            return SimpleNamespace(from_dlpack=lambda array: Wrapped(from_dlpack(array)))

    return Wrapped


@pytest.fixture
def jax():
    """In double precision, with new arrays on the host."""
    jax = pytest.importorskip("jax")
    before = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", True)
    with jax.default_device(jax.devices("cpu")[0]):
        yield jax
    jax.config.update("jax_enable_x64", before)


def jax_device(jax, side):
    if side == "gpu" and on_gpu("jax").default_backend() != "gpu":
        pytest.skip("this JAX has no GPU")
    return jax.devices(side)[0]


def kind_named(request, name):
    """put() copies a NumPy array to the kind. get() checks a result's type and device, and copies it back."""
    library, side = name.split("-")

    def kind(put, is_right, get):
        def checked(result):
            assert is_right(result), type(result)
            return get(result)

        return SimpleNamespace(put=lambda values: put(np.array(values)), get=checked, on_gpu=side == "gpu")

    if library == "jax":
        jax = request.getfixturevalue("jax")
        device = jax_device(jax, side)
        return kind(lambda a: jax.device_put(a, device), lambda a: a.devices() == {device}, np.array)
    if library == "torch":
        torch = pytest.importorskip("torch") if side == "cpu" else on_gpu("torch")
        device = "cuda" if side == "gpu" else "cpu"
        return kind(
            lambda a: torch.tensor(a, device=device), lambda a: a.device.type == device, lambda a: a.cpu().numpy()
        )
    if library == "strict":
        xp = pytest.importorskip("array_api_strict")
        return kind(xp.asarray, lambda a: a.__array_namespace__() is xp, np.from_dlpack)
    xp = np if side == "cpu" else on_gpu("cupy")
    get = np.array if side == "cpu" else xp.asnumpy
    if library == "cupy":
        return kind(xp.array, lambda a: isinstance(a, xp.ndarray), get)
    if library == "bare":
        return kind(lambda a: Bare(xp.array(a)), lambda a: type(a) is np.ndarray, np.array)
    wrapped = with_namespace(xp.from_dlpack)
    return kind(lambda a: wrapped(xp.array(a)), lambda a: isinstance(a, wrapped), lambda a: get(a.inner))


MUTABLE = ["namespace-cpu", "strict-cpu", "torch-cpu", "namespace-gpu", "torch-gpu", "cupy-gpu"]


@pytest.fixture(params=[*MUTABLE, "bare-cpu", "jax-cpu", "bare-gpu", "jax-gpu"])
def kind(request):
    return kind_named(request, request.param)


def assert_like_numpy(kind, calls):
    """calls(put) gives named results. Each must be of the kind, with the type and the values that NumPy's have."""
    expected = calls(np.array)
    for name, result in calls(kind.put).items():
        if "stress" in name and kind.on_gpu:
            assert type(result) is np.ndarray
        else:
            result = kind.get(result)
        assert (result.dtype, result.shape) == (expected[name].dtype, expected[name].shape), name
        scale = np.abs(expected[name]).max()
        assert scale > 0, name
        assert_allclose(result, expected[name], rtol=0, atol=1e-12 * scale, err_msg=name)


def waves(*shape):
    return np.random.default_rng(1).normal(size=(*shape, 2)) @ [1, 1j]


def test_field_and_radial(kind):
    def calls(put):
        r = np.linspace(0.1, 20, 50)
        x, f = put(r), put(np.exp(-r))
        u = potentia.spline(x, f)
        field = {"strength": put([1, 2, 3]), "grid_vectors": put(CELL), "begin": put([1, 0, 2])}
        return {
            "field": potentia.add_linear_field(None, put(waves(2, 3, 4)), **field),
            "spline": u,
            "its value": potentia.evaluate_spline(x, u, put([[1.5], [2]])),
            "products": potentia.spline_inner_products(x, u, u, pairs=put([[0, 0]])),
            "integrals": potentia.potential_integrals(x, u, u, put([[0, 0, 0]])),
            "bessel": potentia.bessel_transform(x, f, 1, put([1, 2])),
        }

    assert_like_numpy(kind, calls)


@pytest.mark.parametrize("spins", [(), (2,)])
def test_projectors(kind, spins, ultrasoft_upf):
    def calls(put):
        k = put([0.1, 0, 0])
        crystal = (ultrasoft_upf, put(CELL), put([0, 0]), put([[0.1, 0.2, 0.3], [0.6, 0.4, 0.2]]))
        projectors = potentia.Projectors(*crystal, cutoff=2, k=k, spinors=bool(spins))
        assert type(projectors.miller) is np.ndarray
        psi, weights, d = put(waves(3, *spins, len(projectors.miller))), put([1, 2, 3]), put([[[2.0]], [[3.0]]])
        h_psi, s_psi = projectors.apply_h_and_s(psi, q=d)
        return {
            "sphere": potentia.gk_sphere(put(CELL), k, 2),
            "values": projectors.values(like=psi),
            "project": projectors.project(psi),
            "apply": projectors.apply(psi, d=d),
            "one band": projectors.apply(put(waves(*spins, len(projectors.miller)))),
            "h_psi": h_psi,
            "s_psi": s_psi,
            "density_matrix": projectors.density_matrix(psi, weights),
            "forces": projectors.forces(psi, weights, weights),
            "stress": projectors.stress(psi, weights),
            **({"spin_blocks": projectors.spin_blocks(d)} if spins else {}),
        }

    assert_like_numpy(kind, calls)


def test_augmentation(kind, ultrasoft_upf):
    def calls(put):
        miller = potentia.gk_sphere(CELL, (0, 0, 0), 2)
        crystal = (ultrasoft_upf, put(CELL), put([0]), put([[0.1, 0.2, 0.3]]))
        charges, fields = (
            make(*crystal, miller=put(miller)) for make in (potentia.Augmentation, potentia.AtomicFields)
        )
        rho, potential = put([[[2.0]]]), put(waves(len(miller)))
        return {
            "density": charges.density(rho),
            "d": charges.d_matrices(potential),
            "q": charges.q_matrices(like=rho),
            "forces": charges.forces(rho, potential),
            "stress": charges.stress(rho, potential),
            "local_potential": fields.local_potential(like=rho),
            "local_forces": fields.local_forces(potential),
            "local_stress": fields.local_stress(potential),
        }

    assert_like_numpy(kind, calls)


def test_gravity(kind):
    def calls(put):
        particles = (put(MASS), put(POSITION), put([[0, 0, 0], [1, 0, 0]]))
        found = potentia.gravity(*particles, softening=put([0.5, 1]))
        assert found.kinetic_energy == 1
        sources = potentia.GravitySources(*particles, softening=put(3.0))
        assert_allclose(sources.evaluate(fields=()).potential_energy, -2 / 5, rtol=1e-14)
        return {
            "potential": found.potential,
            "acceleration": found.acceleration,
            "jerk": found.jerk,
            "of the sources' kind": sources.evaluate(targets=[1]).potential,
            "of the targets' kind": potentia.gravity(MASS, POSITION, at=put([[1, 1, 1]])).potential,
        }

    assert_like_numpy(kind, calls)


def test_nbody(kind):
    def calls(put):
        run = potentia.NBody(put(MASS), put(POSITION), put([[0, 0, 0], [1, 0, 0]]), softening=put([0.5, 1]))
        run.advance_to(0.5)
        return run.state()._asdict()

    assert_like_numpy(kind, calls)


def test_dynamics(kind, metal):
    def calls(put):
        arrays = {"velocities": put(POSITION), "masses": put([60, 50]), "fixed": put([True, False])}
        run = potentia.Dynamics(metal, ["Cu", "Ni"], put(POSITION), put(2 * CELL), put([True] * 3), dt=0.001, **arrays)
        run.cell = put(2.01 * CELL)
        run.advance(2)
        run.positions, run.velocities, run.species = put(0.9 * POSITION), put(2 * POSITION), put([1, 0])
        positions, velocities = run.state()
        found = {"positions": positions, "velocities": velocities, "forces": run.forces(), "stress": run.stress()}
        return {**found, "species": run.species, "energies": run.energies(), "per atom": run.stresses()}

    assert_like_numpy(kind, calls)


def test_empty_arrays(kind):
    assert kind.get(potentia.gravity(1, kind.put(np.zeros((0, 3)))).acceleration).shape == (0, 3)


def test_results_outlive_the_call_and_share_no_memory(kind):
    results = [potentia.gravity(kind.put(k * MASS), kind.put(POSITION)).potential for k in range(4)]
    for k, result in enumerate(results):
        assert_allclose(kind.get(result), k * np.array(POTENTIAL), rtol=1e-14)


@needs_dlpack_1
@pytest.mark.parametrize("name", MUTABLE)
def test_out_changes_in_place(request, name, gaussian_upf):
    kind = kind_named(request, name)
    out = kind.put(np.ones((2, 2, 2)))
    assert potentia.add_linear_field(out, out, **DOUBLING) is None
    assert_array_equal(kind.get(out), 3)
    projectors = potentia.Projectors(gaussian_upf, CELL, [0], [[0, 0, 0]], cutoff=2)
    psi = waves(2, len(projectors.miller))
    out = kind.put(psi)
    assert projectors.apply(psi, out) is out
    assert_allclose(kind.get(out), psi + projectors.apply(psi), rtol=1e-12)


@pytest.mark.parametrize(
    ("first", "second", "winner"),
    [
        ("bare-cpu", "namespace-cpu", 0),
        ("namespace-cpu", "bare-cpu", 0),
        ("torch-cpu", "jax-cpu", 0),
        ("torch-cpu", "jax-gpu", 1),
        ("jax-cpu", "torch-gpu", 1),
        ("jax-cpu", "cupy-gpu", 1),
        ("jax-gpu", "cupy-gpu", 0),
        ("jax-gpu", "torch-gpu", 0),
        ("jax-gpu", "bare-gpu", 0),
        ("torch-gpu", "cupy-gpu", 0),
        ("cupy-gpu", "torch-gpu", 0),
        ("namespace-gpu", "torch-gpu", 0),
    ],
)
def test_the_first_gpu_array_or_else_the_first_array_sets_the_kind(request, first, second, winner):
    kinds = [kind_named(request, name) for name in (first, second)]
    found = potentia.gravity(kinds[0].put(MASS.astype("float32")), kinds[1].put(POSITION))
    assert_allclose(kinds[winner].get(found.potential), POTENTIAL, rtol=1e-14)


def test_a_top_level_from_dlpack_gets_aligned_results(monkeypatch):
    def from_dlpack(array):
        assert array.ctypes.data % 64 == 0
        return Bare(array)

    monkeypatch.setitem(sys.modules, "made_up", SimpleNamespace(from_dlpack=from_dlpack))
    made_up = type("Tensor", (Bare,), {"__module__": "made_up.tensor"})
    assert_allclose(potentia.gravity(MASS, made_up(POSITION)).potential.inner, POTENTIAL, rtol=1e-14)
    assert_array_equal(potentia.gk_sphere(made_up(CELL), (0, 0, 0), 0).inner, [[0, 0, 0]])


def test_a_way_back_that_fails_gives_numpy():
    def refuse(array):
        raise TypeError("expected a capsule")

    potential = potentia.gravity(MASS, with_namespace(refuse)(POSITION)).potential
    assert type(potential) is np.ndarray
    assert_allclose(potential, POTENTIAL, rtol=1e-14)


def test_sources_do_not_keep_their_arrays_alive():
    position = Bare(POSITION.copy())
    sources, alive = potentia.GravitySources(MASS, position), weakref.ref(position.inner)
    del position
    gc.collect()
    assert alive() is None
    assert_allclose(sources.evaluate().potential, POTENTIAL, rtol=1e-14)


@needs_dlpack_1
@pytest.mark.parametrize("side", ["cpu", "gpu"])
def test_read_only_exports_are_read_but_never_written(side):
    xp = np if side == "cpu" else on_gpu("cupy")
    arrays = [BareBeforeVersion1(xp.ones((2, 2, 2)))]
    if side == "cpu":
        arrays.append(Bare(np.broadcast_to(np.ones((2, 2, 2)), (2, 2, 2))))
    for array in arrays:
        assert_array_equal(potentia.add_linear_field(None, array, **DOUBLING), 2)
        with pytest.raises(potentia.Error, match="out is read-only.*pass out=None"):
            potentia.add_linear_field(array, array, **DOUBLING)
        assert (array.inner == 1).all()


def test_an_old_export_is_written_if_numpy_gets_the_same_memory():
    class Shared(BareBeforeVersion1):
        def __array__(self, dtype=None, copy=None):
            return self.inner

    class Copied(BareBeforeVersion1):
        def __array__(self, dtype=None, copy=None):
            return self.inner.copy()

    out = np.ones((2, 2, 2))
    potentia.add_linear_field(Shared(out), out, **DOUBLING)
    with pytest.raises(potentia.Error, match="out is read-only"):
        potentia.add_linear_field(Copied(out), out, **DOUBLING)
    assert_array_equal(out, 3)


def reporting(memory, array):
    """A host array that claims to be in that kind of DLPack's memory."""
    return type("Elsewhere", (Bare,), {"__dlpack_device__": lambda self: (memory, 0)})(array)


def test_pinned_memory_is_read_and_other_devices_are_copied_but_not_written():
    assert potentia.gravity(MASS, reporting(3, POSITION)).potential_energy == -0.5
    for memory, name in [(10, "ROCm"), (8, "Metal"), (99, "DLPack type 99")]:
        found = potentia.gravity(MASS, reporting(memory, POSITION)).potential
        assert type(found) is np.ndarray
        assert_allclose(found, POTENTIAL, rtol=1e-14)
        out = reporting(memory, np.ones((2, 2, 2)))
        with pytest.raises(potentia.Error, match=rf"out is on a device that Potentia cannot write to \({name}\)"):
            potentia.add_linear_field(out, np.ones((2, 2, 2)), **DOUBLING)
    with pytest.raises(potentia.Error, match="position cannot be read"):
        potentia.gravity(MASS, Bare(POSITION.astype(">f8")))


@pytest.mark.skipif(potentia.backend == "Cuda", reason="this build has a GPU back end")
def test_a_build_without_a_gpu_refuses_gpu_arrays():
    with pytest.raises(potentia.Error, match="position is on the GPU, but this build of Potentia has no GPU back end"):
        potentia.gravity(MASS, reporting(2, POSITION))


def test_without_cupy_pytorch_works_for_other_gpu_arrays_and_without_both_the_host_does(monkeypatch):
    position = Bare(on_gpu("torch").tensor(POSITION, device="cuda"))
    monkeypatch.setitem(sys.modules, "cupy", None)
    found = potentia.gravity(MASS, position)
    assert found.device == "gpu"
    assert_allclose(found.potential, POTENTIAL, rtol=1e-14)
    with monkeypatch.context() as patch, pytest.warns(RuntimeWarning, match="install CuPy or PyTorch"):
        patch.setattr(sys.modules["torch"].cuda, "is_available", lambda: False)
        assert_allclose(potentia.gravity(MASS, position).potential, POTENTIAL, rtol=1e-14)


@pytest.mark.parametrize("side", ["cpu", "gpu"])
class TestJax:
    @pytest.fixture
    def put(self, jax, side):
        device = jax_device(jax, side)
        return lambda values: jax.device_put(np.array(values), device)

    def test_it_is_never_written(self, put):
        out = put(np.ones((2, 2, 2)))
        with pytest.raises(potentia.Error, match="out is a JAX array.*pass out=None"):
            potentia.add_linear_field(out, out, **DOUBLING)
        assert_array_equal(potentia.add_linear_field(None, out, **DOUBLING), 2)
        assert_array_equal(out, 1)

    def test_without_x64_rounding_gives_a_warning(self, jax, put):
        jax.config.update("jax_enable_x64", False)
        with pytest.warns(RuntimeWarning, match="jax_enable_x64") as caught:
            found = potentia.gravity(MASS / 3, put(POSITION))
        assert caught[0].filename == __file__
        assert isinstance(found.potential, jax.Array) and found.potential.dtype == "float32"
        assert_array_equal(found.potential, np.float32(np.array(POTENTIAL) / 3))
        assert_allclose(found.potential_energy, -0.5 / 9, rtol=1e-14)
        assert not jax.config.jax_enable_x64
        # The field is computed in the precision of psi, so nothing is rounded.
        assert_array_equal(potentia.add_linear_field(None, put(np.ones((2, 2, 2))), **DOUBLING), 2)

    def test_narrow_types_convert(self, put):
        found = potentia.gravity(put(MASS).astype("bfloat16"), put(POSITION).astype("float16"))
        assert_allclose(found.potential, POTENTIAL, rtol=1e-14)

    def test_tracers_are_refused_and_constants_are_not(self, jax, put):
        position = put(POSITION)
        for transform in (jax.jit, jax.grad, jax.vmap):
            with pytest.raises(potentia.Error, match="mass is being traced.*pure_callback"):
                transform(lambda mass: potentia.gravity(mass, position).potential_energy)(put(MASS))
        assert_allclose(jax.jit(lambda: potentia.gravity(MASS, position).potential)(), POTENTIAL, rtol=1e-14)

    def test_a_callback_works_under_jit(self, jax, put):
        def potential(position):
            return potentia.gravity(MASS, np.asarray(position)).potential

        traced = jax.jit(lambda position: jax.pure_callback(potential, jax.ShapeDtypeStruct((2,), float), position))
        assert_allclose(traced(put(POSITION)), POTENTIAL, rtol=1e-14)

    def test_queued_work_comes_first(self, jax, put, side):
        edge = 256 if side == "gpu" else 32
        count = jax.jit(lambda psi: jax.lax.fori_loop(0, 200, lambda _, psi: psi + 1, psi))
        psi = count(put(np.zeros((edge, edge, edge))))
        assert_array_equal(potentia.add_linear_field(None, psi, **DOUBLING), 400)

    def test_a_deleted_array_is_refused(self, put):
        position = put(POSITION)
        position.delete()
        with pytest.raises(potentia.Error, match="position has been deleted"):
            potentia.gravity(MASS, position)


def test_jax_results_stay_on_their_device_and_sharded_arrays_are_refused(jax):
    devices = jax.devices("cpu")[:2]
    if len(devices) < 2:
        pytest.skip("JAX has one CPU device")
    assert potentia.gravity(MASS, jax.device_put(POSITION, devices[1])).potential.devices() == {devices[1]}
    sharding = jax.sharding.NamedSharding(jax.sharding.Mesh(devices, ["x"]), jax.sharding.PartitionSpec("x"))
    with pytest.raises(potentia.Error, match="position is sharded.*jax.device_put"):
        potentia.gravity(MASS, jax.device_put(POSITION, sharding))


@pytest.mark.parametrize("side", ["cpu", "gpu"])
class TestTorch:
    @pytest.fixture
    def put(self, request, side):
        return kind_named(request, f"torch-{side}").put

    def test_narrow_types_convert_but_are_not_written(self, put):
        found = potentia.gravity(put(MASS).bfloat16(), put(POSITION).half())
        assert_allclose(found.potential.cpu().numpy(), POTENTIAL, rtol=1e-14)
        out = put(np.ones((2, 2, 2))).bfloat16()
        with pytest.raises(potentia.Error, match="the type of out is bfloat16"):
            potentia.add_linear_field(out, out, **DOUBLING)

    def test_backward_notices_a_change_in_place(self, put):
        weight, out = put(1.0).requires_grad_(), put(np.ones((2, 2, 2)))
        loss = (weight * out).sum()
        potentia.add_linear_field(out, out, **DOUBLING)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()

    def test_tensors_without_plain_memory_are_refused(self, put):
        with pytest.raises(potentia.Error, match="position is a sparse tensor"):
            potentia.gravity(MASS, put(POSITION).to_sparse())
        with pytest.raises(potentia.Error, match="position cannot be read"):
            potentia.gravity(MASS, put(POSITION).to("meta"))


def test_a_pinned_tensor_is_a_host_array():
    position = on_gpu("torch").tensor(POSITION).pin_memory()
    assert_allclose(potentia.gravity(MASS, position).potential.numpy(), POTENTIAL, rtol=1e-14)
    assert_allclose(potentia.gravity(MASS, position, device="gpu").potential.numpy(), POTENTIAL, rtol=1e-14)


def test_another_librarys_stream_comes_first():
    """CuPy holds the working arrays, while PyTorch is still filling the argument on a stream of its own."""
    torch, cupy = on_gpu("torch"), on_gpu("cupy")
    wrapped = with_namespace(torch.from_dlpack)
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        psi = torch.zeros((256, 512, 512), dtype=torch.int32, device="cuda")
        for _ in range(100):
            psi += 1
        assert float(potentia.add_linear_field(None, wrapped(psi), **DOUBLING).inner.min()) == 200
