add_library(potentia INTERFACE)
add_library(Potentia::potentia ALIAS potentia)

potentia_add_module(field SOURCES field/linear_field.cpp NEEDS Kokkos::kokkos)
potentia_add_module(gravity SOURCES gravity/gravity.cpp NEEDS Kokkos::kokkos)
potentia_add_module(eam SOURCES neighbors/list.cpp eam/eam.cpp md/dynamics.cpp NEEDS Kokkos::kokkos)

if(POTENTIA_USE_KOKKOS_KERNELS)
  potentia_add_module(radial SOURCES core/gemm.cpp radial/grid.cpp radial/plan.cpp
                      NEEDS Kokkos::kokkos Kokkos::kokkoskernels)
  potentia_add_module(projectors
                      SOURCES projectors/operator.cpp projectors/phases.cpp projectors/sphere.cpp projectors/tables.cpp
                      NEEDS Potentia::radial)
endif()

if(POTENTIA_BUILD_IO)
  find_package(pugixml REQUIRED)
  potentia_add_module(io SOURCES io/eam_files.cpp io/lammps_data.cpp io/particles.cpp io/structure.cpp io/text.cpp
                                 io/upf.cpp io/xyz.cpp)
  target_link_libraries(potentia_io PRIVATE pugixml::pugixml)
endif()
