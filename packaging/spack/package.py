"""A Spack recipe for a checkout; docs/building.md says how to use it."""

from spack.package import depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Potentia(CMakePackage):  # type: ignore[misc]
    """Kokkos kernels for the potentials of physics codes."""

    license("BSD-3-Clause")
    version("0.1.0")

    variant("kernels", default=True, description="Build radial and projectors, the command and the C libraries")
    variant("mpi", default=True, description="Build the mpi module")

    depends_on("cxx", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("kokkos@4: +pic")
    depends_on("pugixml +pic")
    depends_on("kokkos-kernels +blas", when="+kernels")
    depends_on("kokkos-kernels +cuda +cublas", when="+kernels ^kokkos +cuda")
    depends_on("cli11", when="+kernels", type="build")
    depends_on("nlohmann-json", when="+kernels", type="build")
    depends_on("mpi", when="+mpi")

    def cmake_args(self) -> list[str]:
        return [
            self.define("CMAKE_CXX_COMPILER", self["kokkos"].kokkos_cxx),  # nvcc_wrapper, for CUDA
            self.define_from_variant("POTENTIA_USE_KOKKOS_KERNELS", "kernels"),
            self.define_from_variant("POTENTIA_BUILD_PROGRAM", "kernels"),
            self.define_from_variant("POTENTIA_BUILD_C", "kernels"),
            self.define_from_variant("POTENTIA_USE_MPI", "mpi"),
            self.define("POTENTIA_BUILD_TESTS", False),
            self.define("POTENTIA_BUILD_EXAMPLES", False),
        ]
