// The one place that knows the hardware: what counts as device code, how many lanes run in step, and which
// instructions are fast. Kernels name no vendor.
#pragma once

#include <potentia/core/kokkos_compat.hpp>

/// Set in the compiler's pass for the device, and not in its pass for the host.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define POTENTIA_DEVICE_CODE 1
#else
#define POTENTIA_DEVICE_CODE 0
#endif

#define POTENTIA_PRAGMA(text) _Pragma(#text)
#if POTENTIA_DEVICE_CODE
#define POTENTIA_SIMD POTENTIA_PRAGMA(unroll)
#define POTENTIA_SIMD_SUM(...) POTENTIA_PRAGMA(unroll)
#define POTENTIA_UNROLL(n) POTENTIA_PRAGMA(unroll n)
#define POTENTIA_UNROLL_ALL POTENTIA_PRAGMA(unroll)
#else
/// Precedes a loop with independent iterations: vectorised on the host, unrolled on a device.
#define POTENTIA_SIMD POTENTIA_PRAGMA(omp simd)
#define POTENTIA_SIMD_SUM(...) POTENTIA_PRAGMA(omp simd reduction(+ : __VA_ARGS__))
/// These two unroll on a device only.
#define POTENTIA_UNROLL(n)
#define POTENTIA_UNROLL_ALL
#endif

/// Follows the parameters of a lambda that must be inlined for speed. With AddressSanitizer, g++ takes tens of minutes
/// over a function that holds thousands of them.
#ifdef __SANITIZE_ADDRESS__
#define POTENTIA_INLINE_LAMBDA
#else
#define POTENTIA_INLINE_LAMBDA __attribute__((always_inline))
#endif

/// For functions and loops that only host kernels use.
#define POTENTIA_HOST_INLINE inline __attribute__((always_inline))
#if defined(__NVCC__)
#define POTENTIA_UNROLL_ON_HOST
#else
#define POTENTIA_UNROLL_ON_HOST POTENTIA_PRAGMA(GCC unroll 8)
#endif

namespace potentia::detail {

/// Which of its two forms a kernel takes. In the vector form, a thread works alone and fills vector registers. In the
/// lane form, a team's threads run in warps and share scratch. A device needs the lane form, and a host is faster with
/// the vector form. The tests choose the lane form for a host space, and so run a GPU's kernels without a GPU.
template <class Exec>
inline constexpr bool vector_form = on_host<Exec>;

/// The lanes that a device runs in step: a warp, a wavefront or a sub-group.
#ifdef KOKKOS_ENABLE_HIP
inline constexpr int device_warp_size = Kokkos::Impl::HIPTraits::WarpSize;  // 32 or 64, by architecture
#else
inline constexpr int device_warp_size = 32;
#endif

/// The same for either form. In the vector form a thread runs alone.
template <class Exec>
inline constexpr int warp_size = vector_form<Exec> ? 1 : device_warp_size;

/// About how many multiprocessors or compute units a device has.
template <class Exec>
int multiprocessors(const Exec& exec) {
  return exec.concurrency() / 2048;
}

/// Asks the compiler to leave registers for `Teams` teams of `Threads` threads on one multiprocessor.
/// HIP wants that as the number of wavefronts on each of a compute unit's four SIMD units.
template <int Threads, int Teams>
#ifdef KOKKOS_ENABLE_HIP
using ResidentTeams =
    Kokkos::LaunchBounds<Threads, (Threads * Teams + 4 * device_warp_size - 1) / (4 * device_warp_size)>;
#else
using ResidentTeams = Kokkos::LaunchBounds<Threads, Teams>;
#endif

/// The bounds of a launch over a range. Without any, HIP plans for teams of 1024 threads, which have 128 registers
/// each.
#ifdef KOKKOS_ENABLE_HIP
using RangeBounds = Kokkos::LaunchBounds<256, 1>;
#else
using RangeBounds = Kokkos::LaunchBounds<>;
#endif

/// The position of the lowest set bit of a word that is not zero.
template <class Word>
KOKKOS_FORCEINLINE_FUNCTION int lowest_bit(Word word) {
#ifdef __CUDA_ARCH__
  return (sizeof(Word) == 4 ? __ffs(word) : __ffsll(word)) - 1;
#else
  return __builtin_ctzll(word);
#endif
}

KOKKOS_FORCEINLINE_FUNCTION int count_bits(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return __builtin_popcount(word);
#endif
}

/// The number of zeros above the highest set bit of a word that is not zero.
KOKKOS_FORCEINLINE_FUNCTION int leading_zeros(std::uint64_t word) {
#ifdef __CUDA_ARCH__
  return __clzll(word);
#else
  return __builtin_clzll(word);
#endif
}

/// Adds one to a counter in a team's scratch, atomically. CUDA is told where the counter lies, which is far faster.
KOKKOS_FORCEINLINE_FUNCTION void increment_in_scratch(int& counter) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isShared(&counter));
  atomicAdd(&counter, 1);
#else
  Kokkos::atomic_add(&counter, 1);
#endif
}

/// Copies from a device's memory into a team's scratch, which go on while the thread works. A thread starts some,
/// closes them as a group, and later waits until only its last `Open` groups may be unfinished. A barrier then shows
/// the values to the team. Where the hardware has no such copies, start() is complete when it returns.
struct ScratchCopies {
  /// T has 8 or 16 bytes, and both addresses are aligned to that.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void start(T* to, const T* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    const auto place = static_cast<unsigned>(__cvta_generic_to_shared(to));
    if constexpr (sizeof(T) == 16)
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(place), "l"(from) : "memory");
    else
      asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(place), "l"(from) : "memory");
#else
    *to = *from;
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION static void close_group() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
  }

  template <int Open>
  KOKKOS_FORCEINLINE_FUNCTION static void wait() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(Open) : "memory");
#endif
  }
};

/// What the lanes of a warp do together. Every lane must take part in each call. The last branch of each is for a
/// device compiler's pass for the host, and never runs.
template <class Exec>
struct WarpInstructions {
  /// One bit for each lane, which is set where `vote` is.
  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t ballot(bool vote) {
#if defined(__CUDA_ARCH__)
    return __ballot_sync(~0U, vote);
#elif defined(__HIP_DEVICE_COMPILE__)
    return __ballot(vote);
#elif defined(__SYCL_DEVICE_ONLY__)
    std::uint32_t bits = 0;
    sycl::ext::oneapi::group_ballot(sycl::ext::oneapi::this_work_item::get_sub_group(), vote).extract_bits(bits);
    return bits;
#else
    return vote ? 1 : 0;
#endif
  }

  /// The value that another lane holds.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T shuffle(T value, [[maybe_unused]] int lane) {
#if defined(__CUDA_ARCH__)
    return __shfl_sync(~0U, value, lane);
#elif defined(__HIP_DEVICE_COMPILE__)
    return __shfl(value, lane);
#elif defined(__SYCL_DEVICE_ONLY__)
    return sycl::select_from_group(sycl::ext::oneapi::this_work_item::get_sub_group(), value, lane);
#else
    return value;
#endif
  }

  /// Makes what each lane wrote to scratch visible to the others, in a team of one warp.
  KOKKOS_FORCEINLINE_FUNCTION static void barrier() {
#if defined(__CUDA_ARCH__)
    __syncwarp();
#elif defined(__HIP_DEVICE_COMPILE__)
    __syncthreads();
#elif defined(__SYCL_DEVICE_ONLY__)
    sycl::group_barrier(sycl::ext::oneapi::this_work_item::get_sub_group());
#endif
  }
};

#if POTENTIA_DEVICE_CODE
/// The device's fast 1/sqrt(x), which is good to about 22 bits for a float or a double.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real device_inverse_sqrt(Real x) {
#if defined(__CUDA_ARCH__)
  Real y;
  if constexpr (sizeof(Real) == 8)
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  else
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
#elif defined(__HIP_DEVICE_COMPILE__)
  if constexpr (sizeof(Real) == 8)
    return __builtin_amdgcn_rsq(x);
  else
    return __builtin_amdgcn_rsqf(x);
#else
  return sycl::rsqrt(x);
#endif
}
#endif

}  // namespace potentia::detail
