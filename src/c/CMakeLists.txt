# An object library, so that a test can also link it into a program that starts Kokkos itself.
add_library(potentia_c_objects OBJECT augmentation.cpp boundary.cpp eam.cpp field.cpp gravity.cpp grid.cpp
                                      md.cpp meam.cpp nbody.cpp projectors.cpp radial.cpp relax.cpp species.cpp)
potentia_configure(potentia_c_objects)
potentia_compile_in_groups(potentia_c_objects)
set_target_properties(potentia_c_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(potentia_c_objects PUBLIC potentia_runtime Potentia::eam Potentia::field Potentia::gravity
                                                Potentia::grid Potentia::io Potentia::meam Potentia::nbody Potentia::projectors)
target_link_libraries(potentia_c_objects PUBLIC potentia_rebound)

potentia_add_c_library(c NEEDS potentia_c_objects EXPORTS potentia_*)
target_include_directories(potentia_c INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# A compiled module fits one compiler only, so the consumer compiles it.
add_library(potentia_fortran INTERFACE)
target_sources(potentia_fortran INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/potentia.f90>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/potentia.f90>)
target_link_libraries(potentia_fortran INTERFACE potentia_c)
potentia_export(potentia_fortran fortran)

if(POTENTIA_INSTALL)
  install(FILES potentia.h potentia.f90 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endif()
