# Follows find_package(KokkosKernels). Installed on its own, it defines Kokkos::kokkoskernels; installed by Trilinos, it
# defines only KokkosKernels::all_libs. This gives the second the name of the first.
if(TARGET KokkosKernels::all_libs AND NOT TARGET Kokkos::kokkoskernels)
  add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
  get_target_property(_potentia_folders KokkosKernels::all_libs INTERFACE_INCLUDE_DIRECTORIES)
  if(_potentia_folders)
    target_include_directories(Kokkos::kokkoskernels INTERFACE ${_potentia_folders})
  endif()
  target_link_libraries(Kokkos::kokkoskernels INTERFACE KokkosKernels::all_libs)
endif()
