#pragma once

#include <Kokkos_Core.hpp>

namespace potentia::test {

/// Serial, if this Kokkos has it.
#ifdef KOKKOS_ENABLE_SERIAL
using OneThread = Kokkos::Serial;
#else
using OneThread = Kokkos::DefaultHostExecutionSpace;
#endif

}  // namespace potentia::test
