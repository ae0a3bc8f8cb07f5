// How many of the host's threads take part in the launches that this thread makes.
#pragma once

#include <cstdint>

namespace potentia::detail {

enum class HostThreads {
  all,
  one,  ///< Launches over a range run on the calling thread.
  /// The same, within a launch whose threads each have a problem of their own. Kokkos allows no launch, fence or
  /// release of memory there, and its tools expect one caller. So nothing reaches Kokkos.
  one_of_many
};

inline thread_local HostThreads host_threads = HostThreads::all;

/// Sets host_threads while it lives. Within one_of_many it changes nothing.
class HostThreadsScope {
 public:
  explicit HostThreadsScope(HostThreads wanted) : before_(host_threads) {
    if (before_ != HostThreads::one_of_many) host_threads = wanted;
  }
  HostThreadsScope(const HostThreadsScope&) = delete;
  HostThreadsScope& operator=(const HostThreadsScope&) = delete;
  ~HostThreadsScope() { host_threads = before_; }

 private:
  HostThreads before_;
};

/// Up to this size, a step gains little from more threads. On a busy machine it loses much, since each of its launches
/// waits for the slowest.
inline constexpr std::int64_t most_atoms_for_one_thread = 512;

inline HostThreadsScope threads_for_atoms(std::int64_t atoms) {
  return HostThreadsScope(atoms <= most_atoms_for_one_thread ? HostThreads::one : HostThreads::all);
}

}  // namespace potentia::detail
