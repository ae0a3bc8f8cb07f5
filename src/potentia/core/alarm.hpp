// A flag that a kernel raises in the host's memory. It is far quicker than a reduction that finds nothing.
#pragma once

#include <potentia/core/buffer.hpp>

namespace potentia::detail {

/// The kernel's side.
struct Alarm {
  volatile int* flag;
  KOKKOS_FUNCTION void raise() const { *flag = 1; }
};

/// The owner's side.
template <class Exec>
class HostAlarm {
 public:
  /// No kernel that was given an earlier one may still be running.
  Alarm lowered(const Exec& exec) {
    flag_.resize(exec, 1)(0) = 0;
    return Alarm{flag_.data()};
  }

  /// Waits.
  bool is_raised(const Exec& exec) const {
    wait_for(exec);
    return *flag_.data() != 0;
  }

 private:
  Buffer<Exec, int, HostVisibleSpace<Exec>> flag_{"potentia::alarm"};
};

}  // namespace potentia::detail
