// The schedule of block steps (McMillan 1986; Makino 1991). Times count in units of the longest step, and a particle of
// level k has the step 2^-k. Its time is always a multiple of its step. So the particles that are due at a time are
// those from some level on, and in a list that begins with the deepest level they come first.
#pragma once

#include <potentia/gravity/resident/block.hpp>

namespace potentia::detail::nbody {

inline constexpr int step_levels = 64;

KOKKOS_FORCEINLINE_FUNCTION double step_of(int level) { return bit_cast<double>(Index{1023 - level} << 52); }

/// The lowest level whose step divides the time.
KOKKOS_FORCEINLINE_FUNCTION int lowest_due_level(double time) {
  if (time == 0) return 0;
  const auto bits = bit_cast<std::uint64_t>(time);
  return greater(1075 - static_cast<int>(bits >> 52) - lowest_bit(bits | std::uint64_t{1} << 52), 0);
}

/// The step that follows one of `level`, which ended at `time`. It may shrink by any factor, and double once.
/// Returns step_levels if no level is deep enough.
KOKKOS_FORCEINLINE_FUNCTION int next_level(int level, double wanted_ratio2, double time) {
  if (wanted_ratio2 >= 4) return level > lowest_due_level(time) ? level - 1 : level;
  for (; level < step_levels && !(wanted_ratio2 >= 1); wanted_ratio2 *= 4) ++level;
  return level;
}

/// How far a run has come. It stays in the execution space's memory, so the host need not wait for a block.
struct Clock {
  static constexpr int nobody = INT32_MAX;

  gravity::BlockSize next;  // without targets once a particle has failed
  double time;              // of the last block
  Index blocks, particle_steps;
  int failed;  // the first particle whose step fell below the floor
  int finished_teams;
  int population[step_levels];
  int arrivals[step_levels];  // of the block's particles, by their new levels

  /// Gives each level's first place in the list, and plans the block after the one at `now`.
  KOKKOS_FUNCTION void plan(double now, const int* counts, int* first, bool has_failed) {
    int deepest = 0, before = 0;
    POTENTIA_UNROLL(16)
    for (int level = step_levels - 1; level >= 0; --level) {
      first[level] = before;
      before += counts[level];
      if (counts[level] > 0) deepest = greater(deepest, level);
    }
    time = now;
    const double then = now + step_of(deepest);
    const int lowest = lowest_due_level(then);
    next = {has_failed ? 0 : first[lowest] + counts[lowest], then};
  }
};

/// Where a particle of the block goes in the list.
struct alignas(16) Move {
  int particle, level, rank;
};

/// For a thread that closes a block alone.
struct NoBarrier {
  KOKKOS_FUNCTION void operator()() const {}
};

/// What kernels see of the schedule. The order within a level is left to chance, since no sum depends on it.
struct Schedule {
  Clock* clock;
  int* order;
  Move* moves;

  struct Scratch {
    int counts[step_levels], first[step_levels];
  };

  KOKKOS_FORCEINLINE_FUNCTION void note(int slot, int particle, int level) const {
    moves[slot] = {particle, level, Kokkos::atomic_fetch_add(&clock->arrivals[level], 1)};
  }

  /// Ends a block whose particles have all been noted. Some threads share the work, and meet at barrier().
  template <class Barrier>
  KOKKOS_FORCEINLINE_FUNCTION void close(const gravity::BlockSize& block, int thread, int threads, Scratch& scratch,
                                         const Barrier& barrier) const {
    const int lowest = lowest_due_level(block.time);
    const bool has_failed = clock->failed != Clock::nobody;
    for (int level = thread; level < step_levels; level += threads) {
      const int arrived = clock->arrivals[level], stayed = clock->population[level];
      scratch.counts[level] = clock->population[level] = level >= lowest ? arrived : stayed;
      clock->arrivals[level] = 0;
    }
    barrier();
    if (thread == 0) {
      clock->plan(block.time, scratch.counts, scratch.first, has_failed);
      clock->finished_teams = 0;
    }
    if (thread == threads - 1) ++clock->blocks, clock->particle_steps += block.count;
    barrier();
    constexpr int ahead = 4;  // loads in flight
    for (int slot = thread; slot < block.count; slot += ahead * threads) {
      Move some[ahead];
      for (int k = 0; k < ahead; ++k) some[k] = moves[lesser(slot + k * threads, block.count - 1)];
      for (int k = 0; k < ahead; ++k)
        if (slot + k * threads < block.count) order[scratch.first[some[k].level] + some[k].rank] = some[k].particle;
    }
  }
};

}  // namespace potentia::detail::nbody
