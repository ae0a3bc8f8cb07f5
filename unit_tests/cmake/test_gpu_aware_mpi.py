"""Which question communicator.cpp asks an MPI that knows both CUDA and ROCm. Only the preprocessor runs."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"


class GpuAwareMpi(unittest.TestCase):
    def questions(self, back_end):
        headers = {
            "Kokkos_Macros.hpp": f"#define KOKKOS_ENABLE_{back_end}\n",
            "mpi.h": "#define OPEN_MPI 1\n",
            "mpi-ext.h": "#define MPIX_CUDA_AWARE_SUPPORT 1\n#define MPIX_ROCM_AWARE_SUPPORT 1\n",
        }
        with tempfile.TemporaryDirectory() as folder:
            for name, text in headers.items():
                (Path(folder) / name).write_text(text)
            source = SOURCES / "potentia/mpi/communicator.cpp"
            command = [os.environ.get("CXX", "c++"), "-std=c++17", "-E", "-I", folder, "-I", SOURCES, source]
            return re.findall(r"MPIX_Query_(\w+)_support", subprocess.check_output(command, text=True))

    def test_it_is_asked_only_about_the_gpus_of_this_build(self):
        for back_end, asked in {"CUDA": ["cuda"], "HIP": ["rocm"], "SYCL": [], "OPENMP": []}.items():
            self.assertEqual(self.questions(back_end), asked, back_end)
