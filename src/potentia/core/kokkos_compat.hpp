// The one place that knows how Kokkos versions and back ends differ.
#pragma once

#include <potentia/core/host_threads.hpp>

#include <Kokkos_Core.hpp>

#include <type_traits>

#define POTENTIA_KOKKOS_3 (KOKKOS_VERSION < 40000)
#define POTENTIA_GEMM_TAKES_INSTANCE (KOKKOS_VERSION >= 40100)

// clang-tidy saves time with POTENTIA_ONE_HOST_SPACE, since Serial has the same kernels as OpenMP.
#if defined(KOKKOS_ENABLE_SERIAL) && !(defined(POTENTIA_ONE_HOST_SPACE) && defined(KOKKOS_ENABLE_OPENMP))
#define POTENTIA_IF_SERIAL(M) M(Kokkos::Serial)
#else
#define POTENTIA_IF_SERIAL(M)
#endif
#if defined(KOKKOS_ENABLE_OPENMP) || defined(KOKKOS_ENABLE_THREADS)
#define POTENTIA_IF_THREADED(M) M(Kokkos::DefaultHostExecutionSpace)
#else
#define POTENTIA_IF_THREADED(M)
#endif
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL)
#define POTENTIA_IF_DEVICE(M) M(Kokkos::DefaultExecutionSpace)
#else
#define POTENTIA_IF_DEVICE(M)
#endif

/// Expands M(Space) for every enabled execution space: the ones for which the kernels are compiled.
#define POTENTIA_FOR_EACH_SPACE(M) POTENTIA_IF_SERIAL(M) POTENTIA_IF_THREADED(M) POTENTIA_IF_DEVICE(M)

namespace potentia::detail {

/// Whether Exec works in the host's memory. This decides copies and cost estimates; vector_form decides the kernels.
template <class Exec>
inline constexpr bool on_host = std::is_same_v<typename Exec::memory_space, Kokkos::HostSpace>;

/// Exec may derive from one of Kokkos's spaces, and Kokkos takes only its own.
template <class Exec>
const typename Exec::execution_space& kokkos_instance(const Exec& exec) {
  return exec;
}

/// Host memory that a device copies to and from without a detour.
#if !POTENTIA_KOKKOS_3
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#elif defined(KOKKOS_ENABLE_CUDA)
using PinnedSpace = Kokkos::CudaHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

/// Memory that the host reads without a copy, and that Exec's kernels can write.
template <class Exec>
using HostVisibleSpace = std::conditional_t<on_host<Exec>, Kokkos::HostSpace, PinnedSpace>;

template <class Exec>
void wait_for(const Exec& exec) {
  if (host_threads == HostThreads::one_of_many) return;
#if POTENTIA_KOKKOS_3
  exec.fence();
#else
  exec.fence("potentia::wait");
#endif
}

/// A Kokkos reducer for a Value whose default state is the identity and which has merge(const Value&).
/// If the result lies in a Space that a device can write to, Kokkos does not wait for it.
template <class Value, class Space = Kokkos::HostSpace>
class Merge {
 public:
  using reducer = Merge;
  using value_type = Value;
  using result_view_type = Kokkos::View<Value, Space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

  KOKKOS_FUNCTION explicit Merge(Value& result) : result_(&result) {}
  KOKKOS_FUNCTION void init(Value& value) const { value = Value{}; }
  KOKKOS_FUNCTION void join(Value& into, const Value& from) const { into.merge(from); }
#if POTENTIA_KOKKOS_3
  // Kokkos 3 calls only this overload, and silently sums without it.
  KOKKOS_FUNCTION void join(volatile Value& into, const volatile Value& from) const {
    const_cast<Value&>(into).merge(const_cast<const Value&>(from));
  }
#endif
  KOKKOS_FUNCTION Value& reference() const { return *result_; }
  KOKKOS_FUNCTION result_view_type view() const { return result_view_type(result_); }
  KOKKOS_FUNCTION bool references_scalar() const { return std::is_same_v<Space, Kokkos::HostSpace>; }

 private:
  Value* result_;
};

}  // namespace potentia::detail
