find_package(benchmark REQUIRED)
add_executable(potentia_benchmarks main.cpp augmentation/augmentation.cpp batch/batch.cpp eam/drivers.cpp eam/eam.cpp
                                   field/field.cpp grid/grid.cpp meam/meam.cpp
                                   gravity/gravity.cpp gravity/multipoles.cpp gravity/regular_force.cpp nbody/nbody.cpp
                                   projectors/projectors.cpp radial/radial.cpp io/readers.cpp)
potentia_configure(potentia_benchmarks)
potentia_compile_in_groups(potentia_benchmarks)
target_include_directories(potentia_benchmarks PRIVATE .)
target_link_libraries(potentia_benchmarks PRIVATE Potentia::potentia potentia_support benchmark::benchmark)
if(POTENTIA_BUILD_C)
  target_compile_definitions(potentia_benchmarks PRIVATE POTENTIA_HAS_DROP_INS)
  target_link_libraries(potentia_benchmarks PRIVATE Potentia::mcluster Potentia::nbody6pp Potentia::sirius)
endif()

if(POTENTIA_USE_MPI)
  add_executable(potentia_scaling mpi/scaling.cpp)
  potentia_configure(potentia_scaling)
  target_link_libraries(potentia_scaling PRIVATE Potentia::mpi Potentia::io potentia_support)
  add_executable(potentia_gravity_scaling mpi/gravity_scaling.cpp)
  potentia_configure(potentia_gravity_scaling)
  target_link_libraries(potentia_gravity_scaling PRIVATE Potentia::mpi potentia_support)
endif()
