# The LAMMPS plugin. It is a project of its own, since it is built for one LAMMPS:
#   cmake -S src/lammps -B build-lammps -DLAMMPS_ROOT=... && cmake --build build-lammps
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/describe_lammps.cmake)

if(lammps_PKG_KOKKOS)
  set(CMAKE_CXX_COMPILER ${lammps_CMAKE_CXX_COMPILER} CACHE STRING "LAMMPS's compiler")
  if(lammps_EXTERNAL_KOKKOS)
    set(Kokkos_DIR ${lammps_Kokkos_DIR} CACHE PATH "LAMMPS's Kokkos" FORCE)
  elseif(lammps_Kokkos_BINARY_DIR)
    set(Kokkos_DIR ${lammps_Kokkos_BINARY_DIR} CACHE PATH "LAMMPS's Kokkos" FORCE)
    list(APPEND CMAKE_PROGRAM_PATH ${lammps_headers}/../lib/kokkos/bin)  # for the scripts that call nvcc
  else()  # DOWNLOAD_KOKKOS
    set(Kokkos_ROOT ${LAMMPS_ROOT}/kokkos_build-prefix)
  endif()
endif()
project(PotentiaForLammps CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
if(lammps_CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD ${lammps_CMAKE_CXX_STANDARD})
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(POTENTIA_HOST_ARCH native CACHE STRING "The -march for Potentia's own code; empty for none")
set(POTENTIA_INSTALL OFF)
set(POTENTIA_USE_KOKKOS_KERNELS OFF)

get_filename_component(sources .. ABSOLUTE)
include(${sources}/../cmake/PotentiaFindKokkos.cmake)
find_package(FastFloat REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
add_subdirectory(${sources}/.. potentia EXCLUDE_FROM_ALL)
get_directory_property(potentia_version DIRECTORY ${sources}/.. DEFINITION PROJECT_VERSION)

# Of the file readers only those for potentials are taken, so the plugin does not need pugixml.
set(readers byte_stream.cpp eam_files.cpp elements.cpp meam_files.cpp meam_library.cpp meam_parameters.cpp text.cpp)
list(TRANSFORM readers PREPEND ${sources}/potentia/io/)
add_library(potentia_lammps_support OBJECT ${readers} ${sources}/runtime/runtime.cpp)
add_library(potentia_lammps_objects OBJECT commands.cpp eam_coefficients.cpp eam_input.cpp ghost_reach.cpp
            ghost_sides.cpp input_needs.cpp meam_input.cpp monte_carlo.cpp original.cpp pair_input.cpp pair_plan.cpp
            stand_in.cpp styles.cpp zbl_pair.cpp)
foreach(objects potentia_lammps_support potentia_lammps_objects)
  potentia_configure(${objects})
  potentia_compile_in_groups(${objects})
  target_link_libraries(${objects} PRIVATE Potentia::eam Potentia::meam FastFloat::fast_float ZLIB::ZLIB)
endforeach()
target_include_directories(potentia_lammps_objects PRIVATE no_mpi)
target_include_directories(potentia_lammps_objects SYSTEM PRIVATE ${lammps_headers})
target_compile_definitions(potentia_lammps_objects PRIVATE LAMMPS_${lammps_sizes} POTENTIA_VERSION="${potentia_version}")

add_library(potentia_lammps MODULE $<TARGET_OBJECTS:potentia_lammps_objects> $<TARGET_OBJECTS:potentia_lammps_support>)
target_link_libraries(potentia_lammps PRIVATE Threads::Threads ZLIB::ZLIB)

# LAMMPS loads the files in LAMMPS_PLUGIN_PATH whose names end in plugin.so.
add_library(potentiaplugin MODULE loader.cpp)
potentia_configure(potentiaplugin)
set_target_properties(potentiaplugin PROPERTIES PREFIX "")
target_include_directories(potentiaplugin SYSTEM PRIVATE ${lammps_headers})
target_link_libraries(potentiaplugin PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(potentiaplugin PRIVATE POTENTIA_LAMMPS_VERSION=${lammps_version}
                           POTENTIA_LAMMPS_LAST_VERSION=${lammps_last_version}
                           POTENTIA_LAMMPS_ID_BYTES=$<IF:$<STREQUAL:${lammps_sizes},BIGBIG>,8,4>
                           POTENTIA_STYLES_LIBRARY="$<TARGET_FILE_NAME:potentia_lammps>")

if(NOT lammps_PKG_KOKKOS)
  # The plugin holds a Kokkos of its own, and hides it from any that LAMMPS may have.
  target_link_libraries(potentia_lammps PRIVATE Potentia::eam Potentia::meam)
  potentia_export_only(potentia_lammps potentia_register_styles)
  return()
endif()

# There must be only one Kokkos in the process. So its libraries are not linked: LAMMPS provides their symbols.
# What Kokkos itself needs is linked, such as CUDA's shared runtime, of which nvcc would otherwise add a static copy.
add_dependencies(potentia_lammps potentia_eam potentia_meam)
target_link_libraries(potentia_lammps PRIVATE $<TARGET_FILE:potentia_eam> $<TARGET_FILE:potentia_meam>
                                              $<TARGET_FILE:potentia_md>
                                              $<TARGET_PROPERTY:Kokkos::kokkoscore,INTERFACE_LINK_LIBRARIES>)
target_link_options(potentia_lammps PRIVATE $<TARGET_PROPERTY:Kokkos::kokkoscore,INTERFACE_LINK_OPTIONS>)
target_include_directories(potentia_lammps_objects SYSTEM PRIVATE ${lammps_headers}/KOKKOS)
target_compile_definitions(potentia_lammps_objects PRIVATE LMP_KOKKOS)

# What the loader checks, as categories and settings of lammps_config_accelerator().
set(features "")
foreach(backend CUDA HIP SYCL OPENMP SERIAL)
  if(backend IN_LIST Kokkos_DEVICES)
    string(APPEND features "api=${backend} ")
  endif()
endforeach()
if(lammps_KOKKOS_PREC)
  string(TOLOWER ${lammps_KOKKOS_PREC} precision)
  string(TOUPPER ${lammps_KOKKOS_LAYOUT} layout)
  set(macro_for_double DOUBLE_DOUBLE)
  set(macro_for_mixed SINGLE_DOUBLE)
  set(macro_for_single SINGLE_SINGLE)
  target_compile_definitions(potentia_lammps_objects PRIVATE LMP_KOKKOS_${macro_for_${precision}}
                             LMP_KOKKOS_LAYOUT_${layout})
  string(APPEND features "precision=${precision} layout=${layout} ")
endif()
string(TOLOWER "${features}" features)
string(REGEX REPLACE "([a-z]+)=([a-z]+) " "{\"\\1\", \"\\2\"}, " features "${features}")
file(CONFIGURE OUTPUT kokkos_features.inc CONTENT "${features}\n")
target_include_directories(potentiaplugin PRIVATE ${PROJECT_BINARY_DIR})
target_compile_definitions(potentiaplugin PRIVATE LMP_KOKKOS)
