# Finds an installed Kokkos. conda-forge's CUDA build of it stops unless the CUDA toolkit has been found first, and
# nothing tells beforehand which build this will be.
find_package(CUDAToolkit QUIET)
find_package(Kokkos REQUIRED)
