# Says so if this configuration gives a slow build. `potentia info` says the same of the finished one.
include(CheckCXXSourceCompiles)

# Whether Potentia's code will be compiled for x86 without AVX2. Every 64-bit ARM processor has NEON.
function(potentia_lacks_vectors result)
  get_directory_property(directory_options COMPILE_OPTIONS)
  get_target_property(kokkos_options Kokkos::kokkoscore INTERFACE_COMPILE_OPTIONS)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  # In the order of the compiler's command line, where the last one wins.
  string(REGEX MATCHALL "[ ;:]-(m[a-z]|x[A-Z])[A-Za-z0-9=+._-]*" machine_options
         " ${CMAKE_CXX_FLAGS_${type}} ${directory_options} ${potentia_arch_option} ${kokkos_options}")
  list(FILTER machine_options EXCLUDE REGEX "^.?$|-mllvm")
  list(TRANSFORM machine_options REPLACE "^[ :]" "")
  list(JOIN machine_options " " CMAKE_REQUIRED_FLAGS)
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  check_cxx_source_compiles("
    #if !defined(__x86_64__) || defined(__AVX2__)
    #error This build has vector instructions.
    #endif
    int main() {}" POTENTIA_LACKS_VECTORS)
  set(${result} ${POTENTIA_LACKS_VECTORS} PARENT_SCOPE)
  unset(POTENTIA_LACKS_VECTORS CACHE)  # the flags may change before the next run
endfunction()

# Whether Kokkos Kernels was built with one of the libraries, which are a regular expression of its names for them.
function(potentia_kernels_have libraries result)
  get_target_property(folders Kokkos::kokkoskernels INTERFACE_INCLUDE_DIRECTORIES)
  list(TRANSFORM folders REPLACE "^\\$<BUILD_INTERFACE:|>$" "")
  find_file(header KokkosKernels_config.h PATHS ${folders} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
  set(${result} OFF PARENT_SCOPE)
  if(header)
    file(READ ${header} settings)
    # The header also defines TPL_BLAS under a condition, where MKL or ArmPL stands for it.
    string(REGEX REPLACE "#if !defined\\(KOKKOSKERNELS_ENABLE_TPL_BLAS\\)\n[^\n]*" "" settings "${settings}")
    if(settings MATCHES "#define KOKKOSKERNELS_ENABLE_TPL_(${libraries})\n")
      set(${result} ON PARENT_SCOPE)
    endif()
  endif()
endfunction()

set(slow "")
set(blas_names "BLAS|MKL|ARMPL|ACCELERATE")
set(blas_option BLAS)
set(potentia_has_gpu OFF)
foreach(back_end "CUDA;CUBLAS" "HIP;ROCBLAS" "SYCL;MKL")
  list(GET back_end 0 name)
  if(Kokkos_ENABLE_${name})
    set(potentia_has_gpu ON)
    list(GET back_end 1 blas_names)
    set(blas_option ${blas_names})
  endif()
endforeach()

if(NOT CMAKE_CONFIGURATION_TYPES AND CMAKE_BUILD_TYPE MATCHES "^(Debug)?$" AND NOT CMAKE_CXX_FLAGS MATCHES "-O[1-3sf]")
  string(APPEND slow "\n  - No optimisation: configure with -DCMAKE_BUILD_TYPE=Release.")
endif()
if(NOT potentia_has_gpu)
  potentia_lacks_vectors(lacks_vectors)
  if(lacks_vectors)
    string(APPEND slow "\n  - No vector instructions beyond SSE2: configure with -DPOTENTIA_HOST_ARCH=native.")
  endif()
  if(Kokkos_ENABLE_SERIAL AND NOT Kokkos_ENABLE_OPENMP AND NOT Kokkos_ENABLE_THREADS)
    string(APPEND slow "\n  - No threads: use a Kokkos that is built with -DKokkos_ENABLE_OPENMP=ON.")
  endif()
endif()
if(POTENTIA_USE_KOKKOS_KERNELS)
  potentia_kernels_have(${blas_names} potentia_has_blas)
  if(NOT potentia_has_blas)
    string(APPEND slow "\n  - No BLAS for radial and projectors: use a Kokkos Kernels that is built with "
                       "-DKokkosKernels_ENABLE_TPL_${blas_option}=ON.")
  endif()
endif()

# An enclosing project may have chosen these settings, so it gets a notice and no warning.
if(slow AND PROJECT_IS_TOP_LEVEL)
  message(WARNING "This build of Potentia will be slow.${slow}")
elseif(slow)
  message(NOTICE "This build of Potentia will be slow.${slow}")
endif()
