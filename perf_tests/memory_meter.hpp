#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <mutex>

namespace potentia::bench {

/// The most memory that Views held at once while it lived, beyond what they held at its start.
class MemoryMeter {
 public:
  MemoryMeter() {
    held = most = 0;
    Kokkos::Tools::Experimental::set_allocate_data_callback(
        [](Kokkos_Profiling_SpaceHandle, const char*, const void*, std::uint64_t size) {
          const std::lock_guard lock(counting);
          most = std::max(most, held += static_cast<double>(size));
        });
    Kokkos::Tools::Experimental::set_deallocate_data_callback(
        [](Kokkos_Profiling_SpaceHandle, const char*, const void*, std::uint64_t size) {
          const std::lock_guard lock(counting);
          held -= static_cast<double>(size);
        });
  }
  MemoryMeter(const MemoryMeter&) = delete;
  MemoryMeter& operator=(const MemoryMeter&) = delete;
  ~MemoryMeter() {
    Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
    Kokkos::Tools::Experimental::set_deallocate_data_callback(nullptr);
  }
  static double peak_bytes() { return most; }

 private:
  static inline double held = 0, most = 0;
  static inline std::mutex counting;  // on OpenMP, all threads report their scratch memory at once
};

}  // namespace potentia::bench
