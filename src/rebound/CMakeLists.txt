# Potentia as REBOUND's gravity, for the C and Python fronts. It needs neither REBOUND's headers nor its library.
add_library(potentia_rebound STATIC attachment.cpp forces.cpp simulation.cpp)
potentia_configure(potentia_rebound)
potentia_compile_in_groups(potentia_rebound)
set_target_properties(potentia_rebound PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(potentia_rebound PUBLIC potentia_runtime Potentia::gravity)
