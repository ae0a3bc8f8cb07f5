// Named regions for Kokkos's profiling tools.
#pragma once

#include <potentia/core/kokkos_compat.hpp>

#include <utility>

namespace potentia::detail {

/// A region that is open while the object lives. It does not wait for the device.
/// A public call names itself, as in potentia::Eam::compute, and a phase its module, as in potentia::eam::density.
class ProfilingRegion {
 public:
  explicit ProfilingRegion(const char* name) {
    if (host_threads != HostThreads::one_of_many) Kokkos::Profiling::pushRegion(name);
  }
  ProfilingRegion(const ProfilingRegion&) = delete;
  ProfilingRegion& operator=(const ProfilingRegion&) = delete;
  ~ProfilingRegion() {
    if (host_threads != HostThreads::one_of_many) Kokkos::Profiling::popRegion();
  }

  /// Lets a constructor make its state within a region: state_(ProfilingRegion("potentia::Eam"), arguments...).
  operator std::in_place_t() const { return std::in_place; }
};

}  // namespace potentia::detail
