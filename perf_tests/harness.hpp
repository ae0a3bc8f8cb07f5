// Timing as for the originals: wall clock from a call to the end of a wait for the device, after a warm-up.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>
#include <support/problems.hpp>
#include <support/transfer.hpp>

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <string>

namespace potentia::bench {

using Exec = Kokkos::DefaultExecutionSpace;
using detail::Index;
using namespace support;

template <class Call>
double seconds_for(const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  Exec().fence();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Reports the median of `repeats` calls, and returns it.
template <class Call>
double time_calls(benchmark::State& state, int repeats, const Call& call) {
  // The warm-up outlasts the driver's clearing of the memory that the row before freed, which takes bandwidth.
  for (double warm = 0; warm < 0.3;) warm += seconds_for(call);
  std::vector<double> times(repeats);
  while (state.KeepRunning()) {
    for (double& time : times) time = seconds_for(call);
    std::sort(times.begin(), times.end());
    state.SetIterationTime(times[times.size() / 2]);
  }
  return times[times.size() / 2];
}

/// A row whose result is wrong counts as an error, and has no time.
inline void require_small(benchmark::State& state, double error, double tolerance) {
  state.counters["error"] = error;
  if (!(error <= tolerance)) state.SkipWithError(detail::concatenate("wrong result: the error is ", error).c_str());
}

/// The larger of two errors; a NaN wins.
inline double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

template <class Function, class... Arguments>
void add(const std::string& name, Function function, Arguments... arguments) {
  benchmark::RegisterBenchmark(name.c_str(), function, arguments...)
      ->UseManualTime()
      ->Iterations(1)
      ->Unit(benchmark::kMillisecond);
}

/// A value in [0.01, 1.01) that looks random, for arrays too large to fill from the host.
KOKKOS_INLINE_FUNCTION double scrambled(Index i) {
  return static_cast<double>(static_cast<std::uint64_t>(i) * 0x9E3779B97F4A7C15ULL >> 11) * 0x1p-53 + 0.01;
}

template <class Real>
struct Scramble {
  Real* values;
  KOKKOS_FUNCTION void operator()(Index i) const { values[i] = static_cast<Real>(scrambled(i)); }
};

/// Real number i of the result is scrambled(i).
template <class T, class... Extents>
auto scrambled_array(Extents... extents) {
  using Real = typename detail::RealOf<T>::type;
  const auto view = allocate<Exec, T>(extents...);
  detail::for_each("scramble", Exec(), view.size() * (sizeof(T) / sizeof(Real)),
                   Scramble<Real>{reinterpret_cast<Real*>(view.data())});
  return view;
}

/// The element at a flat offset.
template <class View>
auto element(const View& view, Index offset) {
  using T = typename View::value_type;
  return download(Kokkos::View<T*, typename View::memory_space, detail::Unmanaged>(view.data() + offset, 1))[0];
}

/// Offsets spread over an array, with its first and last.
inline std::vector<Index> sample_offsets(std::size_t size, int count = 64) {
  std::vector<Index> offsets(count);
  for (int i = 0; i < count; ++i) offsets[i] = static_cast<Index>(size - 1) * i / (count - 1);
  return offsets;
}

void add_field();
void add_grid();
void add_radial();
void add_projectors();
void add_augmentation();
void add_gravity();
void add_multipoles();
void add_regular_force();
void add_nbody();
void add_eam();
void add_meam();
void add_drivers();
void add_batches();
void add_readers();

}  // namespace potentia::bench
