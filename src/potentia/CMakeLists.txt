add_library(potentia INTERFACE)

potentia_add_module(field SOURCES field/linear_field.cpp NEEDS Kokkos::kokkos)
potentia_add_module(grid SOURCES grid/hamiltonian.cpp grid/laplacian.cpp grid/sphere_plan.cpp NEEDS Potentia::field)
potentia_add_module(gravity SOURCES gravity/gravity.cpp gravity/direct/direct_sum.cpp
                                    gravity/multipole/modes/any_spline.cpp gravity/multipole/modes/common_plummer.cpp
                                    gravity/multipole/modes/own_plummer.cpp gravity/multipole/forest.cpp
                                    gravity/multipole/multipole_sum.cpp
                                    gravity/multipole/tree.cpp gravity/regular/regular_sum.cpp
                                    gravity/resident/block_sum.cpp gravity/resident/resident_sources.cpp
                    NEEDS Kokkos::kokkos)
potentia_add_module(nbody SOURCES nbody/nbody.cpp NEEDS Potentia::gravity)
potentia_add_module(md SOURCES neighbors/list.cpp md/caller_atoms.cpp md/caller_forces.cpp
                               md/dynamics.cpp md/relaxation.cpp md/simulation.cpp batch/batch.cpp
                    NEEDS Kokkos::kokkos)
potentia_add_module(eam SOURCES eam/eam.cpp eam/mixed_precision.cpp NEEDS Potentia::md)
potentia_add_module(meam SOURCES meam/meam.cpp meam/mixed_precision.cpp meam/pair_function.cpp meam/tables.cpp
                    NEEDS Potentia::md)
# Interleaves the long chains of the square roots, which otherwise stall an x86 core.
target_compile_options(potentia_gravity PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure;-funroll-loops>")
# Unrolled, the regular force's loops run out of registers. The resident sources' are unrolled by hand.
set_source_files_properties(gravity/regular/regular_sum.cpp gravity/resident/block_sum.cpp
                            gravity/resident/resident_sources.cpp PROPERTIES
                            COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-unroll-loops>)
# Without this, g++ does not vectorise the table look-ups. gravity must do without, for hosts that trap exceptions.
foreach(module md eam meam)
  target_compile_options(potentia_${module} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-trapping-math>)
endforeach()

if(POTENTIA_USE_KOKKOS_KERNELS)
  potentia_add_module(radial SOURCES core/gemm.cpp radial/bessel.cpp radial/grid.cpp radial/plan.cpp
                      NEEDS Kokkos::kokkos Kokkos::kokkoskernels)
  # Kokkos Kernels' own products take a minute to optimise, and do not run where it has a BLAS.
  if(potentia_has_blas AND NOT potentia_has_gpu AND CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    set_source_files_properties(core/gemm.cpp PROPERTIES COMPILE_OPTIONS -Og)
  endif()
  potentia_add_module(projectors
                      SOURCES augmentation/atomic_fields.cpp augmentation/augmentation.cpp augmentation/channels.cpp
                              augmentation/structure_sums.cpp projectors/operator.cpp projectors/phases.cpp
                              projectors/sphere.cpp projectors/tables.cpp projectors/transform_table.cpp
                      NEEDS Potentia::radial)
endif()

if(POTENTIA_BUILD_IO)
  find_package(FastFloat REQUIRED)
  find_package(pugixml REQUIRED)
  find_package(ZLIB REQUIRED)
  potentia_add_module(io SOURCES io/byte_stream.cpp io/eam_files.cpp io/elements.cpp io/frame_stream.cpp
                                 io/frames.cpp io/lammps.cpp
                                 io/lammps_data.cpp io/lammps_data_writer.cpp io/lammps_dump.cpp io/line_stream.cpp
                                 io/meam_files.cpp io/meam_library.cpp io/meam_parameters.cpp
                                 io/npy.cpp io/own_keys.cpp io/paged_file.cpp
                                 io/particles/array_file.cpp io/particles/cells.cpp
                                 io/particles/columns.cpp io/particles/header.cpp io/particles/other_rows.cpp
                                 io/particles/state_file.cpp io/particles/stated_time.cpp
                                 io/particles/table_file.cpp io/particles/text_table.cpp io/particles/units.cpp
                                 io/structure.cpp io/text.cpp io/upf/document.cpp io/upf/read.cpp io/upf/version_1.cpp
                                 io/upf/version_2.cpp io/xyz.cpp io/xyz_columns.cpp io/xyz_comment.cpp
                                 io/xyz_free_text.cpp io/xyz_names.cpp io/xyz_writer.cpp)
  potentia_compile_in_groups(potentia_io)
  # fast_float is only headers, so users of the installed library do not need it.
  target_link_libraries(potentia_io PRIVATE pugixml::pugixml ZLIB::ZLIB $<BUILD_INTERFACE:FastFloat::fast_float>)
endif()

if(POTENTIA_USE_MPI)
  potentia_add_module(mpi SOURCES mpi/communicator.cpp mpi/gravity.cpp mpi/nbody.cpp
                      NEEDS Potentia::eam Potentia::meam Potentia::nbody MPI::MPI_CXX)
  target_sources(potentia_mpi PRIVATE mpi/md/bisection.cpp mpi/md/bricks.cpp mpi/md/directions.cpp mpi/md/dynamics.cpp)
  if(POTENTIA_USE_KOKKOS_KERNELS)
    target_sources(potentia_mpi PRIVATE mpi/augmentation.cpp mpi/projectors.cpp)
    target_link_libraries(potentia_mpi PUBLIC Potentia::projectors)
  endif()
endif()

potentia_export(potentia potentia)
