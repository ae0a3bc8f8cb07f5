# Finds Kokkos, Kokkos Kernels and MPI. An enclosing project's own copies win, and nothing is ever downloaded.
set(POTENTIA_REQUIRE_BACKEND "" CACHE STRING "A Kokkos back end that must be enabled: SERIAL, OPENMP, CUDA, ...")

if(NOT TARGET Kokkos::kokkos)
  include(${CMAKE_CURRENT_LIST_DIR}/PotentiaFindKokkos.cmake)
  if(Kokkos_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "Potentia needs Kokkos 3.4 or later, but ${Kokkos_DIR} holds ${Kokkos_VERSION}.")
  endif()
  if(POTENTIA_REQUIRE_BACKEND AND NOT POTENTIA_REQUIRE_BACKEND IN_LIST Kokkos_DEVICES)
    message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} has the back ends ${Kokkos_DEVICES}, but this build needs "
                        "${POTENTIA_REQUIRE_BACKEND}. Point CMAKE_PREFIX_PATH at another, in a new build folder.")
  endif()
endif()
get_target_property(kokkos_is_installed Kokkos::kokkos IMPORTED)

# As a subproject, Potentia does without Kokkos Kernels if there is none. An installed one cannot belong to a Kokkos that
# the enclosing project builds.
set(has_kernels OFF)
if(TARGET Kokkos::kokkoskernels OR TARGET KokkosKernels::all_libs)
  set(has_kernels ON)
elseif(NOT PROJECT_IS_TOP_LEVEL AND NOT DEFINED POTENTIA_USE_KOKKOS_KERNELS AND kokkos_is_installed)
  find_package(KokkosKernels QUIET)
  set(has_kernels ${KokkosKernels_FOUND})
endif()
set(by_default OFF)
if(PROJECT_IS_TOP_LEVEL OR has_kernels)
  set(by_default ON)
endif()
option(POTENTIA_USE_KOKKOS_KERNELS "Build radial and projectors, which need Kokkos Kernels" ${by_default})
if(POTENTIA_USE_KOKKOS_KERNELS AND NOT has_kernels)
  find_package(KokkosKernels REQUIRED)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/PotentiaKernelsTarget.cmake)

set(MPI_CXX_SKIP_MPICXX ON)
set(by_default OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED POTENTIA_USE_MPI)
  find_package(MPI QUIET COMPONENTS CXX)
  set(by_default ${MPI_CXX_FOUND})
endif()
option(POTENTIA_USE_MPI "Build the mpi module, and let the command run on several ranks" ${by_default})
if(POTENTIA_USE_MPI AND NOT TARGET MPI::MPI_CXX)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()

# Whether Kokkos can go into a shared library, which a static one without position-independent code cannot.
function(potentia_check_shareable result)
  set(${result} ON PARENT_SCOPE)
  get_target_property(type Kokkos::kokkoscore TYPE)
  if(kokkos_is_installed AND type STREQUAL STATIC_LIBRARY AND CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
    get_target_property(archive Kokkos::kokkoscore LOCATION)
    file(WRITE ${PROJECT_BINARY_DIR}/shareable.cpp "")
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -shared -fPIC shareable.cpp -o shareable.so
                            -Wl,--whole-archive,${archive},--no-whole-archive
                    WORKING_DIRECTORY ${PROJECT_BINARY_DIR} RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(failed)
      message(WARNING "The C and drop-in libraries need a Kokkos built with CMAKE_POSITION_INDEPENDENT_CODE=ON.")
      set(${result} OFF PARENT_SCOPE)
    endif()
  endif()
endfunction()

set(by_default OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED POTENTIA_BUILD_C AND POTENTIA_BUILD_IO AND POTENTIA_USE_KOKKOS_KERNELS
   AND CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  potentia_check_shareable(by_default)
endif()
option(POTENTIA_BUILD_C "Build the C library, the Fortran module and the drop-in libraries" ${by_default})

foreach(part PROGRAM C PYTHON)
  if(POTENTIA_BUILD_${part} AND NOT (POTENTIA_BUILD_IO AND POTENTIA_USE_KOKKOS_KERNELS))
    message(FATAL_ERROR "POTENTIA_BUILD_${part} needs POTENTIA_BUILD_IO and POTENTIA_USE_KOKKOS_KERNELS; or turn it off.")
  endif()
endforeach()
