# Shared by the program, the tests and the benchmarks. It is no part of the library.
add_library(potentia_support STATIC EXCLUDE_FROM_ALL host_list.cpp mass_models.cpp problems.cpp regular_force.cpp)
potentia_configure(potentia_support)
target_include_directories(potentia_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(potentia_support INTERFACE POTENTIA_DEFAULT_REFERENCE="${PROJECT_SOURCE_DIR}/../shared/reference")
