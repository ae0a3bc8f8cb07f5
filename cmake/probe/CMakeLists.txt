# Configures only if an installed Kokkos and Kokkos Kernels suit quickstart.
cmake_minimum_required(VERSION 3.21)
project(PotentiaProbe CXX)
include(../PotentiaFindKokkos.cmake)
find_package(KokkosKernels REQUIRED)
if(Kokkos_DIR MATCHES "^(/usr)?/lib" AND NOT "OPENMP" IN_LIST Kokkos_DEVICES)
  message(FATAL_ERROR "The distribution's Kokkos has no OpenMP back end.")
endif()
