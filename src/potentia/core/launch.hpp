// Labelled launches on the caller's instance.
#pragma once

#include <potentia/core/backend.hpp>
#include <potentia/core/region.hpp>
#include <potentia/core/view_ref.hpp>

namespace potentia::detail {

/// Passes the functor as a kernel argument. Without the hint a large one goes through constant memory, and waits.
template <class Policy>
auto with_functor_as_argument(const Policy& policy) {
  return Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

template <class Bounds = RangeBounds, class Exec>
auto range_of(const Exec& exec, Index count) {
  using Policy = Kokkos::RangePolicy<typename Exec::execution_space, Kokkos::IndexType<Index>, Bounds>;
  return with_functor_as_argument(Policy(exec, 0, count));
}

/// The threads that share a launch over a range.
template <class Exec>
int threads_of(const Exec& exec) {
  return on_host<Exec> && host_threads != HostThreads::all ? 1 : exec.concurrency();
}

/// Shows Kokkos's tools a loop that the calling thread runs in place of a launch.
class LoopInPlace {
 public:
  template <class Exec>
  LoopInPlace(const char* label, const Exec& exec)
      : is_shown_(host_threads == HostThreads::one && Kokkos::Profiling::profileLibraryLoaded()) {
    if (is_shown_)
      Kokkos::Profiling::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(kokkos_instance(exec)), &id_);
  }
  LoopInPlace(const LoopInPlace&) = delete;
  LoopInPlace& operator=(const LoopInPlace&) = delete;
  ~LoopInPlace() {
    if (is_shown_) Kokkos::Profiling::endParallelFor(id_);
  }

 private:
  bool is_shown_;
  std::uint64_t id_ = 0;
};

/// Calls functor(i, rest...) for all i on the calling thread, if host_threads says so. Returns whether it did.
template <class Exec, class Functor, class... Rest>
bool ran_in_place([[maybe_unused]] const char* label, [[maybe_unused]] const Exec& exec, [[maybe_unused]] Index count,
                  [[maybe_unused]] const Functor& functor, [[maybe_unused]] Rest&&... rest) {
  if constexpr (on_host<Exec>) {
    if (host_threads != HostThreads::all) {
      const LoopInPlace loop(label, exec);
      for (Index i = 0; i < count; ++i) functor(i, rest...);
      return true;
    }
  }
  return false;
}

template <class Bounds = RangeBounds, class Exec, class Functor>
void for_each(const char* label, const Exec& exec, Index count, const Functor& functor) {
  if (count > 0 && !ran_in_place(label, exec, count, functor))
    Kokkos::parallel_for(label, range_of<Bounds>(exec, count), functor);
}

/// A host's threads take the work on demand.
template <class Exec>
using OnDemand = Kokkos::Schedule<std::conditional_t<on_host<Exec>, Kokkos::Dynamic, Kokkos::Static>>;

/// for_each() for items whose cost varies along the range.
template <class Bounds = RangeBounds, class Exec, class Functor>
void for_each_uneven(const char* label, const Exec& exec, Index count, const Functor& functor) {
  using Policy = Kokkos::RangePolicy<typename Exec::execution_space, OnDemand<Exec>, Kokkos::IndexType<Index>, Bounds>;
  if (count > 0) Kokkos::parallel_for(label, with_functor_as_argument(Policy(exec, 0, count)), functor);
}

/// for_each() within a step that may be tiny. A host runs fewer than `fewest` items at once, on the calling
/// thread, since waking the others would take longer.
template <class Exec, class Functor>
void for_each_unless_few(const char* label, const Exec& exec, Index count, const Functor& functor, Index fewest = 256) {
  if constexpr (on_host<Exec>) {
    if (count < fewest) {
      for (Index i = 0; i < count; ++i) functor(i);
      return;
    }
  }
  for_each(label, exec, count, functor);
}

/// Merges what functor(i, value) adds to a Value over all i, and waits for the result.
template <class Value, class Exec, class Functor>
Value reduce(const char* label, const Exec& exec, Index count, const Functor& functor) {
  Value result{};
  if (count > 0 && !ran_in_place(label, exec, count, functor, result))
    Kokkos::parallel_reduce(label, range_of(exec, count), functor, Merge<Value>(result));
  wait_for(exec);
  return result;
}

/// The teams of an execution space. The tests give a host space teams as wide as a GPU's.
template <class Exec>
struct Teams {
  using Member = typename Kokkos::TeamPolicy<Exec>::member_type;

  template <class Bounds, class Functor>
  static void launch(const char* label, const Exec& exec, int teams, int threads, int lanes, int scratch,
                     const Functor& functor) {
    Kokkos::TeamPolicy<Exec, OnDemand<Exec>, Bounds> policy(exec, teams, threads, lanes);
    if (scratch > 0) policy.set_scratch_size(0, Kokkos::PerTeam(scratch));
    Kokkos::parallel_for(label, with_functor_as_argument(policy), functor);
  }
};

template <class Exec>
using Team = typename Teams<Exec>::Member;

/// Launches teams of Threads x Lanes. In the vector form both must be 1.
/// MinResident asks the compiler to leave registers for that many teams on a multiprocessor.
template <int Threads, int Lanes = 1, int MinResident = 1, class Bounds = ResidentTeams<Threads * Lanes, MinResident>,
          class Exec, class Functor>
void for_each_team(const char* label, const Exec& exec, Index teams, const Functor& functor, std::size_t scratch = 0) {
  if (teams <= 0) return;
  if (teams > INT32_MAX) fail(label, ": the problem needs ", teams, " teams; the limit is ", INT32_MAX);
  Teams<Exec>::template launch<Bounds>(label, exec, static_cast<int>(teams), Threads, Lanes, static_cast<int>(scratch),
                                       functor);
}

/// The bytes to request for team_scratch<T>.
template <class T>
inline constexpr std::size_t scratch_bytes = sizeof(T) + alignof(T);

/// For a size that is known only at run time. Request `Alignment` bytes more than that.
template <std::size_t Alignment, class Member>
KOKKOS_FUNCTION char* team_scratch_of_size(const Member& team, std::size_t bytes) {
  char* raw = static_cast<char*>(team.team_shmem().get_shmem(bytes + Alignment));
  return raw + (-reinterpret_cast<std::uintptr_t>(raw) & (Alignment - 1));
}

template <class T, class Member>
KOKKOS_FUNCTION T& team_scratch(const Member& team) {
  return *reinterpret_cast<T*>(team_scratch_of_size<alignof(T)>(team, sizeof(T)));
}

template <class T>
struct CountsToPlaces {
  Span<T> values;
  KOKKOS_FUNCTION void operator()(Index i, T& before, bool is_final) const {
    const T count = values(i);
    if (is_final) values(i) = before;
    before += count;
  }
};

/// Replaces each count by the sum of those before it.
template <class Exec, class T>
void exclusive_scan(const char* label, const Exec& exec, const Span<T>& counts) {
  if (!ran_in_place(label, exec, length(counts), CountsToPlaces<T>{counts}, T{}, true))
    Kokkos::parallel_scan(label, range_of(exec, length(counts)), CountsToPlaces<T>{counts});
}

/// N sums, for reduce() and Merge.
template <class T, int N>
struct Sums {
  T value[N] = {};
  KOKKOS_FUNCTION T& operator[](int i) { return value[i]; }
  KOKKOS_FUNCTION const T& operator[](int i) const { return value[i]; }
  KOKKOS_FUNCTION void merge(const Sums& other) {
    for (int i = 0; i < N; ++i) value[i] += other.value[i];
  }
};

/// The lowest row at which something was found, for reduce().
struct FirstRow {
  Index row = INT64_MAX;
  KOKKOS_FUNCTION void note(Index i) { row = i < row ? i : row; }
  KOKKOS_FUNCTION void merge(const FirstRow& other) { note(other.row); }
  KOKKOS_FUNCTION bool found() const { return row != INT64_MAX; }
};

}  // namespace potentia::detail
