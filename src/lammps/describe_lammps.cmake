# Works out from LAMMPS_ROOT what the plugin must match. This comes before project(), since with the KOKKOS package that
# includes the compiler. It sets:
#   lammps_headers          the folder with pair.h
#   lammps_version          the number that lammps_version() gives, such as 20250722
#   lammps_last_version     the same, or one more if this may be a development version, which adds one
#   lammps_sizes            SMALLBIG or BIGBIG
#   lammps_PKG_KOKKOS       and some more entries of LAMMPS's CMake cache, if LAMMPS_ROOT is its build folder
set(LAMMPS_ROOT "" CACHE PATH "LAMMPS's CMake build folder, its source folder or its installation")
set(LAMMPS_SIZES "" CACHE STRING "smallbig or bigbig, if LAMMPS_ROOT does not tell")
set(LAMMPS_VERSION "" CACHE STRING "Such as 2025.7.22, if LAMMPS_ROOT does not tell")

set(root ${LAMMPS_ROOT})
if(EXISTS "${root}/CMakeCache.txt")
  # load_cache() would do, but quickstart also runs this file as a script, where that command is not allowed.
  foreach(name lammps_SOURCE_DIR LAMMPS_SIZES PKG_KOKKOS KOKKOS_PREC KOKKOS_LAYOUT EXTERNAL_KOKKOS Kokkos_DIR
               Kokkos_BINARY_DIR CMAKE_CXX_COMPILER CMAKE_CXX_STANDARD)
    file(STRINGS ${root}/CMakeCache.txt entry REGEX "^${name}:[A-Z]+=")
    string(REGEX REPLACE "^[^=]+=" "" lammps_${name} "${entry}")
  endforeach()
  get_filename_component(root "${lammps_lammps_SOURCE_DIR}" DIRECTORY)
  set(lammps_sizes ${lammps_LAMMPS_SIZES})
endif()

foreach(folder . src lammps include/lammps lammps/include/lammps)
  if(root AND EXISTS "${root}/${folder}/pair.h")
    get_filename_component(lammps_headers "${root}/${folder}" ABSOLUTE)
  endif()
endforeach()
if(NOT lammps_headers)
  message(FATAL_ERROR "LAMMPS_ROOT is '${LAMMPS_ROOT}', where LAMMPS's pair.h is not to be found. It must name LAMMPS's "
                      "CMake build folder, its source folder or its installation. See docs/lammps.md.")
endif()

# The sources have version.h, and an installation has a pkg-config file.
get_filename_component(prefix ${lammps_headers}/../.. ABSOLUTE)
file(GLOB package_files ${prefix}/pkgconfig/liblammps.pc ${prefix}/lib*/pkgconfig/liblammps.pc
     ${prefix}/lib/*/pkgconfig/liblammps.pc)
if(LAMMPS_VERSION)
  set(version ${LAMMPS_VERSION})
elseif(EXISTS ${lammps_headers}/version.h)
  file(READ ${lammps_headers}/version.h text)
  if(text MATCHES "LAMMPS_VERSION \"([0-9]+) ([A-Z][a-z][a-z])[a-z]* ([0-9]+)\"")
    set(months Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec)
    list(FIND months ${CMAKE_MATCH_2} month)
    math(EXPR month "${month} + 1")
    set(version ${CMAKE_MATCH_3}.${month}.${CMAKE_MATCH_1})
  endif()
  if(text MATCHES "LAMMPS_UPDATE \"Development\"")
    set(is_development ON)
  endif()
elseif(package_files)
  list(GET package_files 0 package_file)
  file(READ ${package_file} text)
  if(text MATCHES "Version: ([0-9.]+)")
    set(version ${CMAKE_MATCH_1})
  endif()
  if(text MATCHES "-DLAMMPS_([A-Z]+BIG)")
    set(lammps_sizes ${CMAKE_MATCH_1})
  endif()
endif()

if(NOT version MATCHES "^([0-9]+)\\.([0-9]+)\\.([0-9]+)")
  message(FATAL_ERROR "Nothing beside ${lammps_headers} tells LAMMPS's version. Give it like -DLAMMPS_VERSION=2025.7.22.")
endif()
math(EXPR lammps_version "${CMAKE_MATCH_1} * 10000 + ${CMAKE_MATCH_2} * 100 + ${CMAKE_MATCH_3}")
if(is_development)
  math(EXPR lammps_version "${lammps_version} + 1")
endif()
set(lammps_last_version ${lammps_version})
if(version MATCHES "\\.99$")  # a maintenance or a development branch
  math(EXPR lammps_last_version "${lammps_version} + 1")
endif()
if(lammps_version LESS 20250722)
  message(FATAL_ERROR "The plugin needs LAMMPS 22 Jul 2025 or later, but ${lammps_headers} is of ${version}.")
endif()

if(LAMMPS_SIZES)
  set(lammps_sizes ${LAMMPS_SIZES})
elseif(NOT lammps_sizes)
  set(lammps_sizes smallbig)
endif()
string(TOUPPER ${lammps_sizes} lammps_sizes)
