#include <cli/commands.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <potentia/core/simd.hpp>

#include <KokkosKernels_config.h>
#include <nlohmann/json.hpp>

namespace potentia::cli {
namespace {

#ifdef POTENTIA_HAS_MPI
constexpr bool has_mpi = true;
#else
constexpr bool has_mpi = false;
#endif

std::string device_name() {
#ifdef KOKKOS_ENABLE_CUDA
  return Kokkos::Cuda().cuda_device_prop().name;
#elif defined(KOKKOS_ENABLE_HIP) && !POTENTIA_KOKKOS_3
  return Kokkos::HIP::hip_device_prop().name;
#else
  return std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace> ? "CPU" : "accelerator";
#endif
}

constexpr bool on_cpu = detail::on_host<Kokkos::DefaultExecutionSpace>;

/// The instructions that the host's kernels are compiled for.
constexpr std::string_view vectors =
#if defined(__x86_64__)
    POTENTIA_VECTOR_BYTES == 64   ? "AVX-512"
    : POTENTIA_VECTOR_BYTES == 32 ? "AVX2"
                                  : "SSE2";
#elif defined(__aarch64__)
    "NEON";
#else
    "the compiler's choice";
#endif

/// Kokkos Kernels' name for the library that makes the default back end's matrix products fast, and whether it has it.
constexpr std::pair<const char*, bool> blas =
#if defined(KOKKOS_ENABLE_CUDA) && defined(KOKKOSKERNELS_ENABLE_TPL_CUBLAS)
    {"CUBLAS", true};
#elif defined(KOKKOS_ENABLE_CUDA)
    {"CUBLAS", false};
#elif defined(KOKKOS_ENABLE_HIP) && defined(KOKKOSKERNELS_ENABLE_TPL_ROCBLAS)
    {"ROCBLAS", true};
#elif defined(KOKKOS_ENABLE_HIP)
        {"ROCBLAS", false};
#elif defined(KOKKOSKERNELS_ENABLE_TPL_MKL)
        {"MKL", true};
#elif defined(KOKKOS_ENABLE_SYCL)
        {"MKL", false};
#elif defined(KOKKOSKERNELS_ENABLE_TPL_BLAS)
        {"BLAS", true};
#else
        {"BLAS", false};
#endif

/// What makes this build slow, each with its remedy. cmake/PotentiaSpeed.cmake says the same before the build.
std::vector<std::string> causes_of_slowness() {
  std::vector<std::string> causes;
#ifndef __OPTIMIZE__
  causes.emplace_back("No optimisation: configure with -DCMAKE_BUILD_TYPE=Release.");
#endif
  if (on_cpu && vectors == "SSE2")
    causes.emplace_back("No vector instructions beyond SSE2: configure with -DPOTENTIA_HOST_ARCH=native.");
  if (std::string_view(Kokkos::DefaultExecutionSpace::name()) == "Serial")
    causes.emplace_back("No threads: use a Kokkos that is built with -DKokkos_ENABLE_OPENMP=ON.");
  if (!blas.second)
    causes.push_back(detail::concatenate("No BLAS for radial and projectors: use a Kokkos Kernels that is built with ",
                                         "-DKokkosKernels_ENABLE_TPL_", blas.first, "=ON."));
  return causes;
}

}  // namespace

void with_kokkos(const std::function<void()>& command) {
  // Kokkos's advice on thread binding would be noise before every result. Its environment variables still apply.
  char name[] = "potentia", quiet[] = "--kokkos-disable-warnings";
  char* words[] = {name, quiet, nullptr};
  int count = 2;
  const Kokkos::ScopeGuard guard(count, words);
  command();
}

void run_info(bool json) {
  const Json info = {{"version", POTENTIA_VERSION},
                     {"kokkos", detail::concatenate(KOKKOS_VERSION / 10000, '.', KOKKOS_VERSION / 100 % 100, '.',
                                                    KOKKOS_VERSION % 100)},
                     {"compiler", POTENTIA_COMPILER},
                     {"host_arch", *POTENTIA_HOST_ARCH != '\0' ? POTENTIA_HOST_ARCH : "the compiler's default"},
                     {"vectors", vectors},
                     {"blas", blas.second ? blas.first : "none"},
                     {"backend", Kokkos::DefaultExecutionSpace::name()},
                     {"device", device_name()},
                     {"host_threads", Kokkos::DefaultHostExecutionSpace().concurrency()},
                     {"mpi", has_mpi},
                     {"ranks", ranks::count()},
                     {"slow", causes_of_slowness()}};
  if (json) return print_json(info);
  for (const auto& item : info.items())
    for (const Json& value : item.value())  // a list gives a line for each entry
      std::printf("%-13s %s\n", item.key().c_str(),
                  (value.is_string() ? value.get<std::string>() : value.dump()).c_str());
}

}  // namespace potentia::cli
