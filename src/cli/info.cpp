#include <cli/commands.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <Kokkos_Core.hpp>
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
#else
  return std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace> ? "CPU" : "accelerator";
#endif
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
                     {"backend", Kokkos::DefaultExecutionSpace::name()},
                     {"device", device_name()},
                     {"host_threads", Kokkos::DefaultHostExecutionSpace().concurrency()},
                     {"mpi", has_mpi},
                     {"ranks", ranks::count()}};
  if (json) return print_json(info);
  for (const auto& item : info.items())
    std::printf("%-13s %s\n", item.key().c_str(),
                (item.value().is_string() ? item.value().get<std::string>() : item.value().dump()).c_str());
}

}  // namespace potentia::cli
