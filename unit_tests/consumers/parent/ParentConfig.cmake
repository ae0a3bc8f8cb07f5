include(CMakeFindDependencyMacro)
find_dependency(Potentia)
include(${CMAKE_CURRENT_LIST_DIR}/ParentTargets.cmake)
