# The headers, the package configuration and the archive. Targets install themselves.
include(CMakePackageConfigHelpers)
get_property(components GLOBAL PROPERTY POTENTIA_COMPONENTS)

set(headers field.hpp grid.hpp gravity.hpp nbody.hpp eam.hpp meam.hpp md.hpp force_field.hpp relax.hpp batch.hpp neighbors.hpp radial.hpp projectors.hpp augmentation.hpp
    core/backend.hpp core/cell.hpp core/error.hpp core/host_threads.hpp core/kokkos_compat.hpp core/launch.hpp core/math.hpp core/owner.hpp core/region.hpp
    core/structure.hpp    core/stack_ref.hpp core/view_ref.hpp eam/potential.hpp forces/force_field.hpp forces/outputs.hpp forces/potential_ref.hpp forces/results.hpp nbody/external_field.hpp neighbors/listing.hpp neighbors/rows.hpp
    meam/potential.hpp projectors/pseudopotential.hpp)
foreach(optional io mpi)
  if(optional IN_LIST components)
    list(APPEND headers ${optional}.hpp)
  endif()
endforeach()
foreach(header IN LISTS headers)
  get_filename_component(folder ${header} DIRECTORY)
  install(FILES src/potentia/${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/potentia/${folder})
endforeach()

set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/Potentia)
configure_package_config_file(cmake/PotentiaConfig.cmake.in PotentiaConfig.cmake INSTALL_DESTINATION ${destination})
write_basic_package_version_file(PotentiaConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/PotentiaConfig.cmake ${PROJECT_BINARY_DIR}/PotentiaConfigVersion.cmake
              cmake/PotentiaKernelsTarget.cmake
        DESTINATION ${destination})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/potentia)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_NAME potentia)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
