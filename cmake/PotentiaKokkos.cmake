# Finds Kokkos and Kokkos Kernels. An enclosing project's own copies win, and nothing is ever downloaded.
set(POTENTIA_REQUIRE_BACKEND "" CACHE STRING "A Kokkos back end that must be enabled: SERIAL, OPENMP, CUDA, ...")

if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
  if(Kokkos_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "Potentia needs Kokkos 3.4 or later, but ${Kokkos_DIR} holds ${Kokkos_VERSION}.")
  endif()
  if(POTENTIA_REQUIRE_BACKEND AND NOT POTENTIA_REQUIRE_BACKEND IN_LIST Kokkos_DEVICES)
    message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} has the back ends ${Kokkos_DEVICES}, but this build needs "
                        "${POTENTIA_REQUIRE_BACKEND}. Point CMAKE_PREFIX_PATH at another, in a new build folder.")
  endif()
endif()

if(POTENTIA_USE_KOKKOS_KERNELS AND NOT TARGET Kokkos::kokkoskernels)
  find_package(KokkosKernels REQUIRED)
endif()
