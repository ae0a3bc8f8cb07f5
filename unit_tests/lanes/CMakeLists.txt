# potentia_lanes holds the execution space Lanes, and every module's kernels compiled for it.
add_library(potentia_fibers OBJECT team.cpp)
potentia_configure(potentia_fibers)
target_link_libraries(potentia_fibers PRIVATE Boost::context)

# A module's source file has kernels if it compiles something for each space.
set(sources "")
get_target_property(modules potentia INTERFACE_LINK_LIBRARIES)
foreach(module IN LISTS modules)
  get_target_property(files ${module} SOURCES)
  foreach(file IN LISTS files)
    get_filename_component(file ${file} ABSOLUTE BASE_DIR ${PROJECT_SOURCE_DIR}/src/potentia)
    file(STRINGS ${file} instances REGEX ^POTENTIA_FOR_EACH_SPACE)
    if(instances)
      list(APPEND sources ${file})
      set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${module})
    endif()
  endforeach()
endforeach()

add_library(potentia_lanes STATIC ${sources} $<TARGET_OBJECTS:potentia_fibers>)
potentia_configure(potentia_lanes)
if(NOT DEFINED CMAKE_UNITY_BUILD OR CMAKE_UNITY_BUILD)
  set_target_properties(potentia_lanes PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()
target_link_libraries(potentia_lanes PUBLIC Potentia::potentia PRIVATE Boost::context)
target_compile_options(potentia_lanes PRIVATE ${quick_to_compile} "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/kernels.hpp"
                                      INTERFACE "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/space.hpp")
target_compile_definitions(potentia_lanes INTERFACE POTENTIA_HAS_LANES)
