if(NOT TARGET Potentia::io)
  message(FATAL_ERROR "The tests need POTENTIA_BUILD_IO; or turn them off.")
endif()
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)

# Test code is not timed, and compiles in half the time this way. nvcc takes only one -O.
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" AND NOT "CUDA" IN_LIST Kokkos_DEVICES)
  set(quick_to_compile -O1 $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
endif()

if(NOT potentia_has_gpu)
  find_package(Boost QUIET CONFIG COMPONENTS context)
endif()
option(POTENTIA_TEST_LANES "Also test a GPU's kernels on the host, which needs Boost.Context" ${Boost_FOUND})
if(POTENTIA_TEST_LANES)
  find_package(Boost REQUIRED CONFIG COMPONENTS context)
  add_subdirectory(lanes)
elseif(NOT potentia_has_gpu)
  message(STATUS "A GPU's kernels are not tested: that needs Boost.Context, and POTENTIA_TEST_LANES")
endif()

# potentia_add_tests(NAME TYPE SOURCES...)
function(potentia_add_tests name type)
  if(type STREQUAL EXECUTABLE)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE potentia_test_support Potentia::potentia)
  else()
    add_library(${name} ${type} ${ARGN})
  endif()
  potentia_configure(${name})
  potentia_compile_in_groups(${name})
  if(type STREQUAL EXECUTABLE)
    target_compile_options(${name} PRIVATE ${quick_to_compile})
  elseif(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(${name} PRIVATE -O0)
  endif()
endfunction()

# The sources without Kokkos stand apart, so that a device compiler never sees them.
potentia_add_tests(potentia_test_support STATIC reference.cpp)
target_include_directories(potentia_test_support PUBLIC .)
target_link_libraries(potentia_test_support PUBLIC Potentia::io potentia_support GTest::gtest
                      PRIVATE nlohmann_json::nlohmann_json)
potentia_add_tests(potentia_io_tests OBJECT io/meam_files_test.cpp io/npy_test.cpp io/numbers_test.cpp
                   io/particles_test.cpp io/potentials_test.cpp io/structure_test.cpp io/trajectories_test.cpp
                   io/upf_test.cpp setup/structure_test.cpp)
target_link_libraries(potentia_io_tests PRIVATE potentia_test_support)

potentia_add_tests(potentia_tests EXECUTABLE main.cpp batch/batch_test.cpp core/conduct_test.cpp core/math_test.cpp
                   core/simd_test.cpp core/sort_test.cpp eam/eam_test.cpp eam/two_band_test.cpp eam/zbl_test.cpp
                   field/field_test.cpp gravity/direct_test.cpp gravity/multipole_test.cpp gravity/prepared_test.cpp
                   gravity/regular_test.cpp gravity/resident_test.cpp gravity/spline_test.cpp grid/operator_test.cpp
                   grid/solver_test.cpp
                   meam/meam_test.cpp meam/rose_test.cpp md/ensemble_test.cpp md/md_test.cpp md/meam_drivers_test.cpp
                   md/embedding_test.cpp md/noise_test.cpp
                   md/relax_test.cpp
                   nbody/continuing_test.cpp nbody/external_test.cpp nbody/orbits_test.cpp neighbors/neighbors_test.cpp)
target_link_libraries(potentia_tests PRIVATE potentia_io_tests)
# Each group compiles Kokkos, GoogleTest and the tests' helpers again, so these are larger than usual.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set_target_properties(potentia_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 17)
endif()
if(POTENTIA_TEST_LANES)
  target_sources(potentia_tests PRIVATE lanes/lanes_test.cpp)
  target_link_libraries(potentia_tests PRIVATE potentia_lanes)
endif()
if(POTENTIA_USE_KOKKOS_KERNELS)
  target_sources(potentia_tests PRIVATE augmentation/augmentation_test.cpp augmentation/reference_test.cpp
                 core/gemm_test.cpp projectors/projectors_test.cpp projectors/reference_test.cpp
                 projectors/spinors_test.cpp radial/bessel_test.cpp radial/radial_test.cpp)
  target_compile_definitions(potentia_tests PRIVATE POTENTIA_HAS_KERNELS)
endif()
if(POTENTIA_BUILD_C)
  target_sources(potentia_tests PRIVATE c/drivers_test.cpp c/grid_test.cpp c/interface_test.cpp c/meam_test.cpp c/nbody_test.cpp
                 c/plane_waves_test.cpp c/sources_test.cpp dropin/dropin_test.cpp dropin/g6_test.cpp dropin/nbody6_test.cpp)
  target_link_libraries(potentia_tests PRIVATE potentia_c_objects ${CMAKE_DL_LIBS})
  target_compile_definitions(potentia_tests PRIVATE POTENTIA_LIBRARY_FOLDER="$<TARGET_FILE_DIR:potentia_sirius>")
  add_dependencies(potentia_tests potentia_g6 potentia_mcluster potentia_nbody6 potentia_nbody6pp potentia_sirius)
endif()

include(GoogleTest)
gtest_discover_tests(potentia_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_TYPES
                     PROPERTIES ENVIRONMENT OMP_PROC_BIND=false)

if(POTENTIA_USE_MPI)
  set(sources mpi/main.cpp mpi/drivers_test.cpp mpi/dynamics_test.cpp mpi/gravity_test.cpp mpi/grid_test.cpp
              mpi/meam_test.cpp mpi/communicator_test.cpp mpi/multipole_test.cpp mpi/nbody_test.cpp)
  if(POTENTIA_USE_KOKKOS_KERNELS)
    list(APPEND sources mpi/augmentation_test.cpp mpi/projectors_test.cpp)
  endif()
  list(APPEND sources mpi/balance_test.cpp)
  potentia_add_tests(potentia_mpi_tests EXECUTABLE ${sources})
  if(POTENTIA_TEST_LANES)
    potentia_add_tests(potentia_mpi_lane_tests EXECUTABLE ${sources})
    target_link_libraries(potentia_mpi_lane_tests PRIVATE potentia_lanes)
    add_test(NAME Ranks.3.Lanes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi/launch ${MPIEXEC_EXECUTABLE} -n 3
                                        $<TARGET_FILE:potentia_mpi_lane_tests> --gtest_brief=1 --gtest_filter=-LongSum*)
  endif()
  foreach(ranks 1 2 3 4 8)
    add_test(NAME Ranks.${ranks} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi/launch ${MPIEXEC_EXECUTABLE} -n ${ranks}
                                         $<TARGET_FILE:potentia_mpi_tests> --gtest_brief=1 --gtest_filter=-LongSum*)
  endforeach()
  # From ten ranks on, the crown over the other ranks' trees has a second level.
  add_test(NAME Ranks.10.LongSums COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi/launch ${MPIEXEC_EXECUTABLE} -n 10
                                          $<TARGET_FILE:potentia_mpi_tests> --gtest_brief=1 --gtest_filter=LongSumOnRanks.*)
  add_test(NAME Ranks.16.BalanceInLongRuns COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi/launch ${MPIEXEC_EXECUTABLE} -n 16
           $<TARGET_FILE:potentia_mpi_tests> --gtest_brief=1 --gtest_filter=Balance.*-*Fault*)
  add_test(NAME Ranks.2.LongSumAndTransfers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi/launch ${MPIEXEC_EXECUTABLE} -n 2
           $<TARGET_FILE:potentia_mpi_tests> --gtest_brief=1 --gtest_filter=LongSumAndTransfers.*)
endif()

# LAMMPS itself computes ADP cases, which the tests of the EAM reference cases then read.
find_package(Python3 COMPONENTS Interpreter)
find_program(POTENTIA_LAMMPS lmp)
find_path(POTENTIA_LAMMPS_POTENTIALS AlCu.adp PATHS ENV LAMMPS_POTENTIALS PATH_SUFFIXES share/lammps/potentials)
if(Python3_FOUND AND POTENTIA_LAMMPS AND POTENTIA_LAMMPS_POTENTIALS)
  set(launch ${CMAKE_CURRENT_SOURCE_DIR}/mpi/launch)
  set(cases ${CMAKE_CURRENT_BINARY_DIR}/adp_cases)
  add_test(NAME Adp.CasesFromLammps COMMAND ${launch} ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/eam/adp_cases.py
                                            ${POTENTIA_LAMMPS} ${POTENTIA_LAMMPS_POTENTIALS} ${cases})
  set_tests_properties(Adp.CasesFromLammps PROPERTIES FIXTURES_SETUP adp_cases)
  set(readers Adp.MatchesLammps)
  add_test(NAME Adp.MatchesLammps COMMAND potentia_tests --gtest_filter=*.MatchLammpsThrough*:*.RealFilesShowTheirStyle)
  if(POTENTIA_USE_MPI)
    list(APPEND readers Ranks.3.AdpMatchesLammps)
    add_test(NAME Ranks.3.AdpMatchesLammps COMMAND ${launch} ${MPIEXEC_EXECUTABLE} -n 3
                                                   $<TARGET_FILE:potentia_mpi_tests> --gtest_filter=DividedEam.MatchesLammps)
  endif()
  set_tests_properties(${readers} PROPERTIES FIXTURES_REQUIRED adp_cases
                       ENVIRONMENT "POTENTIA_REFERENCE=${cases};OMP_PROC_BIND=false")
else()
  message(STATUS "ADP, relaxation and NPT are not compared with LAMMPS: that needs Python, lmp, and its potentials in LAMMPS_POTENTIALS")
endif()

# The host's half list is shared among threads, so it is also tested with more of them than most machines have cores.
add_test(NAME EmbeddedAtoms.OnSevenThreads COMMAND potentia_tests --gtest_filter=EmbeddedAtoms/OpenMP.*ThreadsShare*:EmbeddedAtoms/OpenMP.TheBits*)
set_tests_properties(EmbeddedAtoms.OnSevenThreads PROPERTIES
                     ENVIRONMENT "OMP_NUM_THREADS=7;OMP_PROC_BIND=false;OMP_WAIT_POLICY=passive")

if(TARGET potentia_program)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  set(groups test_commands.General test_commands.Gravity test_commands.Metal test_commands.Projectors
             test_drivers test_evolve test_evolve_files test_figures test_gravity_options test_gravity_units test_interrupts test_limits test_manual
             test_frames.Failures test_frames.LastFrame test_frames.Results
             test_meam.Meam test_outputs test_resume test_stored test_structures test_whole_structures)
  if(POTENTIA_USE_MPI)
    list(APPEND groups test_frames.OnRanks test_launchers test_meam.MeamOnRanks test_ranks test_resume_on_ranks
         test_particles_on_ranks.Quick test_particles_on_ranks.LongRuns)
  endif()
  set(environment POTENTIA_PROGRAM=$<TARGET_FILE:potentia_program> MPIEXEC=${MPIEXEC_EXECUTABLE})
  if(POTENTIA_LAMMPS AND POTENTIA_LAMMPS_POTENTIALS)
    list(APPEND environment LAMMPS=${POTENTIA_LAMMPS} LAMMPS_POTENTIALS=${POTENTIA_LAMMPS_POTENTIALS})
    list(APPEND groups test_against_lammps.Minima test_against_lammps.DataFiles test_against_lammps.LongRuns
         test_against_lammps.Cascades)
    if(POTENTIA_USE_MPI)
      list(APPEND groups test_against_lammps.MinimaOnThreeRanks test_against_lammps.CascadesOnThreeRanks)
    endif()
  endif()
  foreach(group IN LISTS groups)
    add_test(NAME CommandLine.${group} COMMAND Python3::Interpreter -B -m unittest -v ${group}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli)
    set_tests_properties(CommandLine.${group} PROPERTIES ENVIRONMENT "${environment}")
  endforeach()
  if(POTENTIA_USE_MPI)
    set_tests_properties(CommandLine.test_ranks PROPERTIES COST 100) # the longest starts first
  endif()
endif()

if(Python3_FOUND AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME Configure COMMAND Python3::Interpreter -B -m unittest -v
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cmake)
  set_tests_properties(Configure PROPERTIES ENVIRONMENT CMAKE=${CMAKE_COMMAND})
endif()

# unit_tests/fuzz/run builds this with libFuzzer. Here it is only kept compiling.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  potentia_add_tests(potentia_fuzz_targets OBJECT fuzz/targets.cpp)
  target_link_libraries(potentia_fuzz_targets PRIVATE Potentia::io)
endif()
