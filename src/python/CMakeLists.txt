potentia_check_shareable(shareable)
if(NOT shareable)
  message(FATAL_ERROR "The Python extension needs a Kokkos built with CMAKE_POSITION_INDEPENDENT_CODE=ON.")
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS NOMINSIZE atoms.cpp augmentation.cpp forces.cpp md.cpp gravity.cpp
                    grid.cpp module.cpp nbody.cpp particle_files.cpp projectors.cpp pseudopotential.cpp resident.cpp)
potentia_configure(_native)
potentia_compile_in_groups(_native)
target_link_libraries(_native PRIVATE potentia_runtime Potentia::eam Potentia::field Potentia::gravity Potentia::grid
                                      Potentia::io Potentia::meam Potentia::nbody Potentia::projectors)
target_sources(_native PRIVATE batches.cpp potentials.cpp rebound.cpp)
target_link_libraries(_native PRIVATE potentia_rebound)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  potentia_export_only(_native PyInit__native)
endif()
if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION potentia)
endif()
