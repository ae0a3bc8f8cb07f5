"""Tests of the installed package. Those that take `place` also run on the GPU, with CuPy and PyTorch."""

import json
import math
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import potentia

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = Path(os.environ.get("POTENTIA_REFERENCE", ROOT.parent / "shared" / "reference"))

# JAX would take most of the GPU's memory for itself. A second CPU device lets a test shard an array.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")


def on_gpu(library):
    if potentia.backend != "Cuda":
        pytest.skip("this build has no GPU back end")
    return pytest.importorskip(library)


@pytest.fixture(params=["numpy", "cupy", "torch"])
def place(request):
    """put() copies a NumPy array to the library, and get() back."""
    if request.param == "numpy":
        return SimpleNamespace(put=np.array, get=np.asarray)
    library = on_gpu(request.param)
    if request.param == "cupy":
        return SimpleNamespace(put=library.array, get=lambda array: array.get())
    return SimpleNamespace(put=lambda a: library.tensor(np.array(a), device="cuda"), get=lambda a: a.cpu().numpy())


@pytest.fixture
def reference():
    if not REFERENCE.is_dir() and "POTENTIA_REQUIRE_REFERENCE" not in os.environ:
        pytest.skip("the reference cases are absent; set POTENTIA_REFERENCE to their folder")
    return REFERENCE


@pytest.fixture
def cases(reference):
    """Yields each case of a module as its description, a loader of its arrays, and its folder."""

    def of(module):
        paths = sorted((reference / module).glob("*/case.json"))
        assert paths
        for path in paths:
            yield json.loads(path.read_text()), lambda name, p=path: np.load(p.parent / f"{name}.npy"), path.parent

    return of


@pytest.fixture
def metal(tmp_path):
    """A made-up setfl file for Cu and Ni."""
    r, rho = 0.01 * np.arange(501), 0.05 * np.arange(2000)
    rows = ["", "", "", "2 Cu Ni", "2000 0.05 501 0.01 5"]
    for number, scale in ((29, 1.0), (28, 1.2)):
        rows += [f"{number} 60", 0.002 * rho**2 - 0.2 * scale * rho, scale * (5 - r) ** 3 / 12]
    rows += [r * scale * (5 - r) ** 8 / 6000 for scale in (1.0, 1.1, 1.3)]
    path = tmp_path / "metal.eam.alloy"
    path.write_text("\n".join(row if isinstance(row, str) else " ".join(map(str, row.tolist())) for row in rows))
    return path


@pytest.fixture
def pseudo():
    folder = Path(os.environ.get("ESPRESSO_PSEUDO", "/usr/share/espresso/pseudo"))
    if not (folder / "Si_r.upf").exists() and "POTENTIA_REQUIRE_REFERENCE" not in os.environ:
        pytest.skip("Quantum ESPRESSO's UPF files are absent; install quantum-espresso-data, or set ESPRESSO_PSEUDO")
    return folder


@pytest.fixture
def funcfls(tmp_path):
    """Made-up funcfl files for Cu and Ni, on different grids."""
    paths = [tmp_path / "Cu.eam", tmp_path / "Ni.eam"]
    for path, number, dr, scale in zip(paths, (29, 28), (0.01, 0.04), (1.0, 1.2), strict=True):
        r, rho = dr * np.arange(round(5 / dr) + 2), 5 * dr * np.arange(round(20 / dr))
        near = np.maximum(5 - r, 0)
        tables = [0.002 * rho**2 - 0.2 * scale * rho, np.sqrt(scale * 2.5 / 86000) * near**4, scale * near**3 / 12]
        head = f"\n{number} 60\n{len(rho)} {5 * dr} {len(r)} {dr} 5\n"
        path.write_text(head + "\n".join(" ".join(map(str, table.tolist())) for table in tables))
    return paths


@pytest.fixture
def gaussian_upf(tmp_path):
    """One normalised Gaussian projector, with D = 1.5."""
    r = 0.02 * np.arange(500)
    mesh, beta = (" ".join(map(str, a.tolist())) for a in (r, 2 * np.pi**-0.25 * r * np.exp(-r * r / 2)))
    path = tmp_path / "gaussian.upf"
    path.write_text(
        f'<UPF><PP_HEADER mesh_size="500" number_of_proj="1"/><PP_MESH><PP_R>{mesh}</PP_R></PP_MESH><PP_NONLOCAL>'
        f'<PP_BETA.1 angular_momentum="0">{beta}</PP_BETA.1><PP_DIJ>3</PP_DIJ></PP_NONLOCAL></UPF>'
    )
    return path


@pytest.fixture
def ultrasoft_upf(gaussian_upf):
    """The same projector, whose square is its charge, with Z = 2 and the local potential of a Gaussian charge."""
    r = 0.02 * np.arange(500)
    local = [-4 * math.erf(x) / x if x else -8 / np.sqrt(np.pi) for x in r]
    charge, local, rab = (
        " ".join(map(str, a)) for a in (4 * np.pi**-0.5 * r * r * np.exp(-r * r), local, [0.02] * 500)
    )
    path = gaussian_upf.with_name("ultrasoft.upf")
    path.write_text(
        gaussian_upf.read_text()
        .replace("mesh_size", 'z_valence="2" mesh_size')
        .replace("</PP_MESH>", f"<PP_RAB>{rab}</PP_RAB></PP_MESH><PP_LOCAL>{local}</PP_LOCAL>")
        .replace(
            "</PP_DIJ>", f"</PP_DIJ><PP_AUGMENTATION><PP_Q>1</PP_Q><PP_QIJ.1.1>{charge}</PP_QIJ.1.1></PP_AUGMENTATION>"
        )
    )
    return path
