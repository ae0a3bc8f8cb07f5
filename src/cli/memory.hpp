// Linux grants more memory than it has, and then kills the program. So work that cannot fit is refused beforehand.
#pragma once

#include <potentia/core/error.hpp>
#include <potentia/core/kokkos_compat.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace potentia::cli {

/// Takes the least that a process needs in the kernels' memory, and beside that on the host.
inline void require_memory(const std::string& what, double for_kernels, double on_host, int processes_on_node = 1) {
  const auto require = [&](const char* memory, double bytes, double room) {
    if (bytes > room)
      detail::fail("out of ", memory, " memory: ", what, " need at least ", 1e-9 * bytes, " GB, but a process has ",
                   1e-9 * room);
  };
  rlimit cap{};
  getrlimit(RLIMIT_AS, &cap);
  const double physical = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  require("host", on_host + (detail::on_host<Kokkos::DefaultExecutionSpace> ? for_kernels : 0),
          std::min(static_cast<double>(cap.rlim_cur), physical / processes_on_node));
#ifdef KOKKOS_ENABLE_CUDA
  if (std::size_t unused = 0, all = 0; cudaMemGetInfo(&unused, &all) == cudaSuccess)
    require("device", for_kernels, static_cast<double>(unused));
#endif
}

}  // namespace potentia::cli
