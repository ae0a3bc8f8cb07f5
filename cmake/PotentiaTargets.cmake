# Compiler settings for one of Potentia's own targets. None of them reaches a consumer.
function(potentia_configure target)
  target_compile_features(${target} PUBLIC cxx_std_17)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    # Without -fno-math-errno a loop with a square root runs at scalar speed. -ffast-math would drop the NaN checks.
    target_compile_options(${target} PRIVATE -fno-math-errno -ffp-contract=fast -fopenmp-simd -Wall -Wextra)
    if(POTENTIA_HOST_ARCH)
      target_compile_options(${target} PRIVATE -march=${POTENTIA_HOST_ARCH})
    endif()
  endif()
endfunction()

# potentia_add_module(NAME SOURCES ... NEEDS ...) makes the library Potentia::NAME, a part of Potentia::potentia.
function(potentia_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;NEEDS")
  add_library(potentia_${name} STATIC ${module_SOURCES})
  add_library(Potentia::${name} ALIAS potentia_${name})
  potentia_configure(potentia_${name})
  set_target_properties(potentia_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(potentia_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(potentia_${name} PUBLIC ${module_NEEDS})
  target_link_libraries(potentia INTERFACE potentia_${name})
endfunction()
