"""A Spack recipe for a checkout; docs/building.md says how to use it."""

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage


class Potentia(CMakePackage, CudaPackage, ROCmPackage):  # type: ignore[misc]
    """Kokkos kernels for the potentials of physics codes."""

    license("BSD-3-Clause")
    version("0.2.0")

    variant("kernels", default=True, description="Build radial and projectors, the command and the C libraries")
    variant("mpi", default=True, description="Build the mpi module")
    variant("openmp", default=True, description="Run the host's kernels on several threads")

    depends_on("cxx", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("fast-float", type="build")
    depends_on("pugixml +pic")
    depends_on("zlib-api")
    depends_on("cli11", when="+kernels", type="build")
    depends_on("nlohmann-json", when="+kernels", type="build")
    depends_on("mpi", when="+mpi")

    # Spack's Kokkos has only the back ends that are asked for.
    depends_on("kokkos@4: +pic +serial")
    depends_on("kokkos +openmp", when="+openmp")
    depends_on("kokkos +wrapper", when="+cuda %cxx=gcc")
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos +cuda cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
    for target in ROCmPackage.amdgpu_targets:
        depends_on(f"kokkos +rocm amdgpu_target={target}", when=f"+rocm amdgpu_target={target}")
    conflicts("+cuda", when="+rocm")
    conflicts("+cuda", when="cuda_arch=none", msg="name the card, such as cuda_arch=90")

    depends_on("kokkos-kernels +blas", when="+kernels")
    depends_on("kokkos-kernels +cuda +cublas", when="+kernels ^kokkos +cuda")
    depends_on("kokkos-kernels +rocblas", when="+kernels ^kokkos +rocm")

    def cxx_for_kokkos(self) -> str:
        """hipcc for AMD's GPUs, nvcc_wrapper for NVIDIA's, and otherwise Spack's own choice."""
        if self.spec.satisfies("^kokkos +rocm"):
            return str(self.spec["hip"].hipcc)
        return str(self["kokkos"].kokkos_cxx)

    def cmake_args(self) -> list[str]:
        return [
            self.define("CMAKE_CXX_COMPILER", self.cxx_for_kokkos()),
            self.define_from_variant("POTENTIA_USE_KOKKOS_KERNELS", "kernels"),
            self.define_from_variant("POTENTIA_BUILD_PROGRAM", "kernels"),
            self.define_from_variant("POTENTIA_BUILD_C", "kernels"),
            self.define_from_variant("POTENTIA_USE_MPI", "mpi"),
            self.define("POTENTIA_BUILD_TESTS", False),
            self.define("POTENTIA_BUILD_EXAMPLES", False),
        ]
