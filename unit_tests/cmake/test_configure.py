"""Configures Potentia against stand-ins for installed packages. Nothing is compiled against them."""

import os
import platform
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CMAKE = os.environ.get("CMAKE", "cmake")
PARTS_OFF = [f"-DPOTENTIA_{part}=OFF" for part in "BUILD_PROGRAM BUILD_IO BUILD_TESTS BUILD_EXAMPLES USE_MPI".split()]
FAST = "-DPOTENTIA_HOST_ARCH=x86-64-v3" if platform.machine() == "x86_64" else "-DPOTENTIA_HOST_ARCH="

KOKKOS = """
if("CUDA" IN_LIST Kokkos_DEVICES AND NOT TARGET CUDA::cudart)
  message(SEND_ERROR "Like conda-forge's, this Kokkos needs the CUDA toolkit first.")
endif()
foreach(device IN LISTS Kokkos_DEVICES)
  set(Kokkos_ENABLE_${device} ON)
endforeach()
set(Kokkos_VERSION 4.7.1)
add_library(Kokkos::kokkos INTERFACE IMPORTED)
add_library(Kokkos::kokkoscore INTERFACE IMPORTED)
target_compile_options(Kokkos::kokkoscore INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${kokkos_option}>")
"""
KERNELS = """
add_library(${kernels_target} INTERFACE IMPORTED)
target_include_directories(${kernels_target} INTERFACE ${CMAKE_CURRENT_LIST_DIR})
"""
# Every real header ends so, with a BLAS or without.
KERNELS_HEADER = """
#if defined(KOKKOSKERNELS_ENABLE_TPL_MKL)
#if !defined(KOKKOSKERNELS_ENABLE_TPL_BLAS)
#define KOKKOSKERNELS_ENABLE_TPL_BLAS
#endif
#endif
"""


class Configure(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def install(self, devices="OPENMP;SERIAL", library="BLAS", kokkos_option="", kernels="Kokkos::kokkoskernels"):
        files = {
            "KokkosConfig.cmake": f'set(Kokkos_DEVICES {devices})\nset(kokkos_option "{kokkos_option}")\n{KOKKOS}',
            "KokkosKernelsConfig.cmake": f"set(kernels_target {kernels})\n{KERNELS}",
            "KokkosKernels_config.h": f"#define KOKKOSKERNELS_ENABLE_TPL_{library}\n{KERNELS_HEADER}",
            "FindCUDAToolkit.cmake": "add_library(CUDA::cudart INTERFACE IMPORTED)",
        }
        for name, text in files.items():
            (self.folder / name).write_text(text)

    def configure(self, *options, source=ROOT):
        found_here = [f"-D{name}={self.folder}" for name in ("Kokkos_DIR", "KokkosKernels_DIR", "CMAKE_MODULE_PATH")]
        command = [CMAKE, "-S", source, "-B", self.folder / f"build-{source.name}", *found_here, *options]
        result = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "CXXFLAGS": ""})
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def causes(self, *options):
        lines = self.configure(*PARTS_OFF, *options).splitlines()
        return [line.split(":")[0].strip(" -") for line in lines if line.lstrip().startswith("- No ")]

    def test_each_cause_of_a_slow_build_is_named_until_it_is_mended(self):
        self.install(devices="SERIAL", library="CBLAS")
        slow = ["No optimisation", "No threads", "No BLAS for radial and projectors"]
        self.assertEqual(self.causes(FAST, "-DCMAKE_BUILD_TYPE=Debug"), slow)
        self.install(library="MKL")
        self.assertEqual(self.causes("-DCMAKE_BUILD_TYPE=Release"), [])

    @unittest.skipUnless(platform.machine() == "x86_64", "only x86 has its vectors off by default")
    def test_vector_instructions_count_whoever_asks_for_them(self):
        self.install()
        self.assertEqual(self.causes(), ["No vector instructions beyond SSE2"])
        self.assertEqual(self.causes("-DPOTENTIA_HOST_ARCH=x86-64-v2"), ["No vector instructions beyond SSE2"])
        self.assertEqual(self.causes("-DPOTENTIA_HOST_ARCH=", "-DCMAKE_CXX_FLAGS=-mavx2"), [])
        self.install(kokkos_option="-march=core-avx2;-mtune=core-avx2")
        self.assertEqual(self.causes("-DCMAKE_CXX_FLAGS="), [])

    def test_the_kokkos_kernels_of_trilinos_serve_with_their_blas(self):
        self.install(kernels="KokkosKernels::all_libs")
        self.assertEqual(self.causes(FAST), [])

    def test_a_parent_project_gets_the_plane_waves_from_either_kind_of_kokkos_kernels(self):
        parent = self.folder / "parent"
        parent.mkdir()
        for kernels in ("Kokkos::kokkoskernels", "KokkosKernels::all_libs"):
            for finds_first in ("", "find_package(Kokkos)\nfind_package(KokkosKernels)"):
                self.install(kernels=kernels)
                lines = ["cmake_minimum_required(VERSION 3.21)", "project(Parent CXX)", finds_first]
                lines += [f'add_subdirectory("{ROOT}" potentia)', "get_target_property(type Potentia::projectors TYPE)"]
                (parent / "CMakeLists.txt").write_text("\n".join(lines))
                self.configure("-UPOTENTIA_USE_KOKKOS_KERNELS", source=parent)

    def test_a_gpu_build_needs_the_toolkit_first_and_only_its_own_blas(self):
        self.install(devices="CUDA;SERIAL")
        self.assertIn("-DKokkosKernels_ENABLE_TPL_CUBLAS=ON", self.configure(*PARTS_OFF))
        self.install(devices="CUDA;SERIAL", library="CUBLAS")
        self.assertEqual(self.causes(), [])
        self.configure(source=ROOT / "cmake/probe")
        installed = (self.folder / f"build-{ROOT.name}/PotentiaConfig.cmake").read_text()
        self.assertRegex(installed, r'(?s)if\("ON" STREQUAL "ON"\).*CUDAToolkit.*find_dependency\(Kokkos ')
