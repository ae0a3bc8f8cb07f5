"""The code in the manual: Python and the command are run, and the rest must be taken from files that CI compiles.

Commands that build or install are in blocks marked `console`. CI runs them in its own steps, if it can.
A block marked `text` is output. If it comes next after a Python block, it must be what that block prints.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ase.build import bulk

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCES = {
    "bash": "*.sbatch",
    "c": "*.c",
    "cmake": "CMakeLists.txt",
    "cpp": "*.cpp",
    "fortran": "*.f90",
    "lammps": "*.in",
    "python": "*.py",
}


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def lines_of(text):
    return [line.strip() for line in text.splitlines() if line.strip()]


@pytest.fixture
def folder(tmp_path, metal, ultrasoft_upf):
    """Made-up files under the names that the manual uses."""
    metal.rename(tmp_path / "CuNi.eam.alloy")
    shutil.copytree(ROOT / "unit_tests/made_up", tmp_path, dirs_exist_ok=True)
    ultrasoft_upf.rename(tmp_path / "Si.upf")
    bulk("Cu", a=3.6, cubic=True).write(tmp_path / "cell.extxyz")
    bulk("Cu", a=3.6, cubic=True).write(tmp_path / "cell.data", format="lammps-data")
    bulk("Si").write(tmp_path / "si.extxyz")
    (tmp_path / "fort.10").write_text("2 0 0 0 0 0 0\n3 0 4 0 1 0 0\n")
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code(page, folder):
    path = os.pathsep.join([os.environ.get("POTENTIA_BIN", str(Path(sys.executable).parent)), os.environ["PATH"]])
    printed = None
    for language, code in blocks(page):
        printed_before, printed = printed, None
        if language == "text":
            assert printed_before in (None, code)
        elif language == "sh":
            command = [ROOT / "unit_tests/mpi/launch", "sh", "-ec", code]
            subprocess.run(command, cwd=folder, check=True, env={**os.environ, "PATH": path})
        elif language == "python" and "potentia.gpaw" not in code:  # unit_tests/gpaw/run has GPAW
            if all(f"import {name}" not in code or importlib.util.find_spec(name) for name in ("jax", "rebound")):
                printed = subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)
        elif language != "console":
            files = [file for part in ("examples", "unit_tests") for file in (ROOT / part).rglob(SOURCES[language])]
            texts = [iter(lines_of(file.read_text())) for file in files]
            assert any(all(line in text for line in lines_of(code)) for text in texts), code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
