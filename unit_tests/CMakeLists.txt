if(NOT TARGET Potentia::io)
  message(FATAL_ERROR "The tests need POTENTIA_BUILD_IO; or turn them off.")
endif()
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)

# The sources without Kokkos stand apart, so that a device compiler never sees them.
add_library(potentia_host_tests OBJECT reference.cpp io/particles_test.cpp io/potentials_test.cpp io/structure_test.cpp)
potentia_configure(potentia_host_tests)
target_include_directories(potentia_host_tests PUBLIC .)
target_link_libraries(potentia_host_tests PUBLIC Potentia::io potentia_support GTest::gtest
                      PRIVATE nlohmann_json::nlohmann_json)

add_executable(potentia_tests main.cpp core/math_test.cpp eam/eam_test.cpp field/field_test.cpp
               gravity/gravity_test.cpp md/md_test.cpp neighbors/neighbors_test.cpp)
if(TARGET Potentia::projectors)
  target_sources(potentia_tests PRIVATE projectors/projectors_test.cpp projectors/reference_test.cpp
                 radial/radial_test.cpp)
endif()
potentia_configure(potentia_tests)
target_link_libraries(potentia_tests PRIVATE potentia_host_tests Potentia::potentia)
# Test code is not timed, and compiles in half the time this way.
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(potentia_host_tests PRIVATE -O0)
  if(NOT "CUDA" IN_LIST Kokkos_DEVICES)  # nvcc takes only one -O
    target_compile_options(potentia_tests PRIVATE -O1)
  endif()
endif()

include(GoogleTest)
gtest_discover_tests(potentia_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_TYPES
                     PROPERTIES ENVIRONMENT OMP_PROC_BIND=false)

if(TARGET potentia_program)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  foreach(group General Gravity Metal Projectors)
    add_test(NAME CommandLine.${group} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/cli/test_commands.py ${group})
    set_tests_properties(CommandLine.${group} PROPERTIES ENVIRONMENT POTENTIA_PROGRAM=$<TARGET_FILE:potentia_program>)
  endforeach()
endif()
