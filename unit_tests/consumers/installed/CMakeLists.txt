# A user of the installed C++ package. Each example links only the modules that it names.
cmake_minimum_required(VERSION 3.21)
project(InstalledConsumer CXX)

find_package(Potentia 0.2 REQUIRED)
add_executable(first ../../../examples/readme.cpp)
target_link_libraries(first PRIVATE Potentia::gravity)

enable_testing()
set(POTENTIA_BUILD_TESTS ON)
add_subdirectory(../../../examples examples)

get_target_property(include_folder Potentia::field INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB headers RELATIVE ${include_folder} ${include_folder}/potentia/*.hpp ${include_folder}/potentia.h)
foreach(header IN LISTS headers)
  string(MAKE_C_IDENTIFIER ${header} name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "#include <${header}>\n")
  list(APPEND alone ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endforeach()
add_library(each_header_alone OBJECT ${alone})
target_link_libraries(each_header_alone PRIVATE Potentia::potentia)

if(TARGET Potentia::c)
  add_executable(beside_kokkos beside_kokkos.cpp)
  set_target_properties(beside_kokkos PROPERTIES ENABLE_EXPORTS ON)
  target_link_libraries(beside_kokkos PRIVATE Potentia::c Kokkos::kokkos)
  add_test(NAME BesideKokkos COMMAND beside_kokkos)
endif()
