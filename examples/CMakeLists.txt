# Builds an example if the modules that it NEEDS exist, and tests that it prints `output`.
# Its arguments are FILES among the reference cases; without those the test is skipped.
function(potentia_add_example name output)
  cmake_parse_arguments(PARSE_ARGV 2 example "" "" "NEEDS;FILES")
  foreach(module IN LISTS example_NEEDS)
    if(NOT TARGET ${module})
      return()
    endif()
  endforeach()
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE ${example_NEEDS})
  if(POTENTIA_BUILD_TESTS)
    add_test(NAME Example.${name}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-with-reference $<TARGET_FILE:example_${name}> ${example_FILES})
    set_tests_properties(Example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}" SKIP_RETURN_CODE 77)
  endif()
endfunction()

potentia_add_example(readme "W = -0.125" NEEDS Potentia::gravity)
potentia_add_example(field "last plane 0.0375, padding 0.0000" NEEDS Potentia::field)
potentia_add_example(grid "<z> = -0.050" NEEDS Potentia::grid)
potentia_add_example(radial "= 1.000000, .* = 0.000000, .* = 1.000000" NEEDS Potentia::radial)
potentia_add_example(gravity "W = -0.1250, a = 0.1250" NEEDS Potentia::gravity)
potentia_add_example(multipoles "W = -0.50, potential at the centre -1.000" NEEDS Potentia::gravity)
potentia_add_example(regular_force "3 in the sphere, a = 0.3849" NEEDS Potentia::gravity)
potentia_add_example(nbody "z = 1.00, energy 20.2956 before and 20.2956 after" NEEDS Potentia::nbody)
potentia_add_example(eam_host_code "energy -4.0000 eV, virial -48.0000 eV" NEEDS Potentia::eam)
potentia_add_example(eam "E = -1.810000 eV" NEEDS Potentia::eam Potentia::io
                     FILES eam/isolated_atom/structure.extxyz eam/potentials/Al_jnp.eam)
potentia_add_example(meam "E = -1768.005700 eV" NEEDS Potentia::meam Potentia::io
                     FILES eam/md/start.data meam/cu/library.meam meam/cu/Cu.meam)
potentia_add_example(heating "-3.5400 eV an atom at rest; 12\\.[34] " NEEDS Potentia::eam Potentia::io
                     FILES eam/md/start.data eam/potentials/Cu_u3.eam)
potentia_add_example(batch "3.615 3.602 .* 3.520 angstrom" NEEDS Potentia::eam Potentia::io FILES eam/potentials/CuNi.eam.alloy)
potentia_add_example(lennard_jones "a = 1.54 sigma, E = -8.6 epsilon" NEEDS Potentia::md)
potentia_add_example(indenter "depth 1.00 angstrom, load 3.0 " NEEDS Potentia::eam Potentia::io
                     FILES eam/potentials/Cu_u3.eam)
potentia_add_example(projectors "0  0  0.  <V_nl> = 0.220019 hartree" NEEDS Potentia::projectors Potentia::io
                     FILES projectors/pseudo/Si.pz-vbc.UPF)
potentia_add_example(augmentation "charge -0.166011, the file's Q_00 -0.166011" NEEDS Potentia::projectors Potentia::io
                     FILES projectors/pseudo/As.pbe-n-kjpaw_psl.0.2.upf)

if(TARGET Potentia::mpi AND TARGET Potentia::projectors)
  add_executable(example_mpi mpi.cpp)
  target_link_libraries(example_mpi PRIVATE Potentia::mpi Potentia::field)
  if(POTENTIA_BUILD_TESTS)
    add_test(NAME Example.mpi COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/../unit_tests/mpi/launch ${MPIEXEC_EXECUTABLE} -n 3
                                      $<TARGET_FILE:example_mpi>)
    set_tests_properties(Example.mpi PROPERTIES PASS_REGULAR_EXPRESSION "field 2208.0, <V_nl> = 1.50000")
  endif()
endif()
