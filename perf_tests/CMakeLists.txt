find_package(benchmark REQUIRED)
add_executable(potentia_benchmarks main.cpp eam/eam.cpp field/field.cpp gravity/gravity.cpp projectors/projectors.cpp
                                   radial/radial.cpp)
potentia_configure(potentia_benchmarks)
target_include_directories(potentia_benchmarks PRIVATE .)
target_link_libraries(potentia_benchmarks PRIVATE Potentia::potentia potentia_support benchmark::benchmark)
