// Linux grants more memory than it has, and then kills the program. So work that cannot fit is refused beforehand.
#pragma once

#include <cli/cgroup.hpp>
#include <potentia/core/error.hpp>
#include <potentia/core/kokkos_compat.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace potentia::cli {

/// Takes the least that a process needs in the kernels' memory, and beside that on the host. `groups` has the
/// control group of each process on this node that needs as much.
inline void require_memory(const std::string& what, double for_kernels, double on_host,
                           const std::vector<std::string>& groups = {own_memory_group()}) {
  const auto require = [&](const char* memory, double bytes, double room) {
    if (bytes > room)
      detail::fail("out of ", memory, " memory: ", what, " need at least ", 1e-9 * bytes, " GB, but a process has ",
                   1e-9 * room);
  };
  rlimit cap{};
  getrlimit(RLIMIT_AS, &cap);
  const double physical = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  require("host", on_host + (detail::on_host<Kokkos::DefaultExecutionSpace> ? for_kernels : 0),
          std::min({static_cast<double>(cap.rlim_cur), physical / static_cast<double>(groups.size()),
                    memory_limit_of(own_memory_group(), groups)}));
#ifdef KOKKOS_ENABLE_CUDA
  if (std::size_t unused = 0, all = 0; cudaMemGetInfo(&unused, &all) == cudaSuccess)
    require("device", for_kernels, static_cast<double>(unused));
#endif
}

}  // namespace potentia::cli
