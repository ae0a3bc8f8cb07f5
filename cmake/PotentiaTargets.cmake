set(potentia_arch_option "")
if(POTENTIA_HOST_ARCH STREQUAL "native" AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ppc64)")
  set(potentia_arch_option -mcpu=native)  # only some compilers take -march=native there
elseif(POTENTIA_HOST_ARCH)
  set(potentia_arch_option -march=${POTENTIA_HOST_ARCH})
endif()
set_property(GLOBAL PROPERTY POTENTIA_ARCH_OPTION ${potentia_arch_option})

# Compiler settings for one of Potentia's own targets. None of them reaches a consumer.
function(potentia_configure target)
  target_compile_features(${target} PUBLIC cxx_std_17)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    get_property(arch_option GLOBAL PROPERTY POTENTIA_ARCH_OPTION)
    # In its pass for an AMD GPU, clang takes -fopenmp-simd for OpenMP offloading and calls a runtime that is not there.
    set(simd_option -fopenmp-simd)
    if(Kokkos_ENABLE_HIP)
      set(simd_option "SHELL:-Xarch_host -fopenmp-simd")
    endif()
    # Without -fno-math-errno a loop with a square root runs at scalar speed. -ffast-math would drop the NaN checks.
    target_compile_options(${target} PRIVATE -fno-math-errno -ffp-contract=fast ${simd_option} -Wall -Wextra -Wno-psabi
                           ${arch_option})
  endif()
endfunction()

# For targets whose sources spend most of their compile time in the same headers. -DCMAKE_UNITY_BUILD=OFF undoes it.
function(potentia_compile_in_groups)
  if(NOT DEFINED CMAKE_UNITY_BUILD AND NOT potentia_has_gpu)
    set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
  endif()
endfunction()

# Makes a target Potentia::NAME, both here and as a component of the installed package.
function(potentia_export target name)
  add_library(Potentia::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY POTENTIA_COMPONENTS ${name})
  if(POTENTIA_INSTALL)
    install(TARGETS ${target} EXPORT Potentia-${name})
    install(EXPORT Potentia-${name} NAMESPACE Potentia:: FILE ${name}.cmake
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Potentia/targets)
  endif()
endfunction()

# potentia_add_module(NAME SOURCES ... NEEDS ...) makes the library Potentia::NAME, a part of Potentia::potentia.
function(potentia_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;NEEDS")
  add_library(potentia_${name} STATIC ${module_SOURCES})
  potentia_configure(potentia_${name})
  set_target_properties(potentia_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(potentia_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
                                                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(potentia_${name} PUBLIC ${module_NEEDS})
  target_link_libraries(potentia INTERFACE potentia_${name})
  potentia_export(potentia_${name} ${name})
endfunction()

# Makes a shared library export only the symbols that match the patterns, so that it loads beside another Kokkos.
# Hidden visibility alone would leak those of Kokkos.
function(potentia_export_only target)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${ARGN}; local: *; };\n")
  # Never unloaded, since OpenMP's threads and the handler that ends Kokkos outlive a dlclose().
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:-z,nodelete)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

# potentia_add_c_library(NAME SOURCES ... NEEDS ... EXPORTS ...) makes the shared library Potentia::NAME, whose users need
# neither Kokkos nor C++.
function(potentia_add_c_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" "" "SOURCES;NEEDS;EXPORTS")
  add_library(potentia_${name} SHARED ${library_SOURCES})
  potentia_configure(potentia_${name})
  set_target_properties(potentia_${name} PROPERTIES SOVERSION 0 INTERFACE_COMPILE_FEATURES "")
  target_link_libraries(potentia_${name} PRIVATE potentia_runtime ${library_NEEDS})
  potentia_export_only(potentia_${name} ${library_EXPORTS})
  potentia_export(potentia_${name} ${name})
endfunction()
