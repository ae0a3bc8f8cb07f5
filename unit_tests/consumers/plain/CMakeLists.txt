# Users of the installed package who have neither C++ nor Kokkos.
cmake_minimum_required(VERSION 3.21)
project(PlainConsumers C Fortran)

find_package(Potentia REQUIRED)
enable_testing()
set(CMAKE_C_STANDARD 99)
add_compile_definitions(_GNU_SOURCE)  # for feenableexcept
add_compile_options(-pedantic-errors $<$<COMPILE_LANGUAGE:Fortran>:-std=f2018>)

# The exit status counts as well as the output.
function(add_consumer name source library output)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES Fortran_MODULE_DIRECTORY modules_${name})
  target_link_libraries(${name} PRIVATE Potentia::${library} m)
  add_test(NAME ${name} COMMAND sh -c "$<TARGET_FILE:${name}> 2>&1; echo status $?")
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}")
endfunction()

set(examples ../../../examples)
add_consumer(c ${examples}/gravity.c c "^W = -0.1250 on [A-Za-z]+\npotentia_gravity_energy: mass is null\nstatus 0")
add_consumer(c_sources ${examples}/sources.c c "^W = -0.94, potential at the centre -2.38, by fmm\nstatus 0")
add_consumer(c_orbit ${examples}/orbit.c c "^x = -1.5000, E = -0.5000\nstatus 0")
add_consumer(c_copper ${examples}/copper.c c
             "^a = 3.6200 angstrom, -3.5400 eV an atom\na = 3.6(2[5-9]|3[0-9]) angstrom at (2[89]|3[01])[0-9] K\nstatus 0")
add_consumer(fortran ${examples}/radial.f90 fortran "^norm 1.000000, <r> 1.500000\nstatus 0")
add_consumer(fortran_modules modules.f90 fortran "^passed\nstatus 0")
add_consumer(mcluster mcluster.c mcluster "^-1.500000\npotentia: gpupot: particle 1: its position is not finite\nstatus 1")
add_consumer(nbody6 nbody6.f90 nbody6 "^ 0.7500 0.5000\nstatus 0")
add_consumer(nbody6pp nbody6pp.f90 nbody6pp "^ 0.5000 9.0000\nstatus 0")
add_consumer(sirius sirius.c sirius "^2.666667 0.000000 -3.000000\nstatus 0")
