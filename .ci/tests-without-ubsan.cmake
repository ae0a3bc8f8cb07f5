# For CMAKE_PROJECT_INCLUDE. UBSan doubles the compile time of the tests' own code, so only ASan watches that.
add_compile_options($<$<IN_LIST:$<TARGET_PROPERTY:NAME>,potentia_tests$<SEMICOLON>potentia_mpi_tests$<SEMICOLON>potentia_mpi_lane_tests>:-fno-sanitize=undefined>)
