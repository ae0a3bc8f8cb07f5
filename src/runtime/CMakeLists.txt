# Each shared library has a copy of its own.
find_package(Threads REQUIRED)
add_library(potentia_runtime STATIC runtime.cpp)
potentia_configure(potentia_runtime)
set_target_properties(potentia_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(potentia_runtime PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(potentia_runtime PUBLIC POTENTIA_VERSION="${PROJECT_VERSION}")
target_link_libraries(potentia_runtime PUBLIC Kokkos::kokkos Threads::Threads)
