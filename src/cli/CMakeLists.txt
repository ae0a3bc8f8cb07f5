find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# The sources without Kokkos stand apart, so that a device compiler never sees them.
add_library(potentia_front OBJECT cgroup.cpp checkpoints.cpp loaded_system.cpp evolve_files.cpp evolve_report.cpp
            evolve_start.cpp final_state.cpp frame_list.cpp frame_source.cpp gravity_report.cpp inputs.cpp interrupt.cpp
            joint_output.cpp launcher.cpp main.cpp options.cpp output.cpp output_file.cpp ranks.cpp run_record.cpp
            run_start.cpp state_writer.cpp supervisor.cpp trajectory.cpp trajectory_scan.cpp)
potentia_configure(potentia_front)
target_link_libraries(potentia_front PUBLIC Potentia::io nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11 ZLIB::ZLIB)
target_compile_definitions(potentia_front PUBLIC POTENTIA_VERSION="${PROJECT_VERSION}")

if(POTENTIA_USE_MPI)
  target_compile_definitions(potentia_front PUBLIC POTENTIA_HAS_MPI)
  target_link_libraries(potentia_front PUBLIC MPI::MPI_CXX)
endif()

add_executable(potentia_program demo.cpp demo_electrons.cpp demo_particles.cpp eam.cpp evolve.cpp gravity.cpp
               info.cpp md.cpp projectors.cpp relax.cpp)
potentia_configure(potentia_program)
potentia_compile_in_groups(potentia_front potentia_program)
set_target_properties(potentia_program PROPERTIES OUTPUT_NAME potentia)
target_link_libraries(potentia_program PRIVATE potentia_front potentia_support Potentia::potentia)
target_compile_definitions(potentia_program PRIVATE POTENTIA_HOST_ARCH="${POTENTIA_HOST_ARCH}"
                           POTENTIA_COMPILER="${CMAKE_CXX_COMPILER_ID}-${CMAKE_CXX_COMPILER_VERSION}")

if(SKBUILD)
  install(TARGETS potentia_program DESTINATION ${SKBUILD_SCRIPTS_DIR})
elseif(POTENTIA_INSTALL)
  install(TARGETS potentia_program)
endif()
