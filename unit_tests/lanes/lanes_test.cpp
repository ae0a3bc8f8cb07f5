// Lanes must behave as a GPU does, and only Lanes may take the GPU's kernels on the host.
#include <potentia/core/warp.hpp>

#include <numeric>

#include "testing.hpp"

namespace potentia::test {

static_assert(detail::vector_form<OneThread> && detail::vector_form<Kokkos::DefaultHostExecutionSpace>);
static_assert(detail::warp_size<Lanes> == detail::device_warp_size);

namespace {

using detail::for_each_team;
using Member = detail::Team<Lanes>;

/// Each of 64 threads writes its rank to scratch, and then reads that of the opposite thread.
std::vector<int> mirrored_ranks(bool with_barrier) {
  std::vector<int> found(64);
  const auto mirror = [&](const Member& team) {
    auto& ranks = detail::team_scratch<int[64]>(team);
    ranks[team.team_rank()] = team.team_rank();
    if (with_barrier) team.team_barrier();
    found[team.team_rank()] = ranks[63 - team.team_rank()];
  };
  for_each_team<64>("mirror", Lanes(), 1, mirror, detail::scratch_bytes<int[64]>);
  return found;
}

TEST(LaneTeams, ShareScratchRightlyOnlyAcrossABarrier) {
  std::vector<int> expected(64);
  std::iota(expected.rbegin(), expected.rend(), 0);
  EXPECT_EQ(mirrored_ranks(true), expected);
  EXPECT_NE(mirrored_ranks(false), expected);
}

TEST(LaneTeams, VoteAndShuffleWithinEachWarp) {
  for_each_team<64>("warps", Lanes(), 1, [](const Member& team) {
    const detail::Warp<Lanes> warp(team);
    const int rank = team.team_rank(), first = rank - warp.lane();
    EXPECT_EQ(warp.ballot(rank % 3 == 0), first == 0 ? 0x49249249U : 0x92492492U);
    EXPECT_EQ(warp.from(31 - warp.lane(), rank), first + 31 - warp.lane());
    EXPECT_EQ(warp.sum(rank), 32 * first + 496);
  });
}

TEST(LaneTeams, DealALoopToTheLanesAndGiveEachTheSum) {
  int singles = 0;
  for_each_team<3, 4>("loops", Lanes(), 1, [&](const Member& team) {
    int total = -1;
    const auto add = [&](int i, int& sum) {
      EXPECT_EQ(i % 4, team.lane());
      sum += i * team.team_rank();
    };
    Kokkos::parallel_reduce(Kokkos::ThreadVectorRange(team, 10), add, total);
    EXPECT_EQ(total, 45 * team.team_rank());
    Kokkos::single(Kokkos::PerThread(team), [&] { ++singles; });
  });
  EXPECT_EQ(singles, 3);
}

TEST(LaneTeams, StopAKernelThatWouldHangOrOverrunItsScratch) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto diverge = [](const Member& team) {
    if (team.team_rank() > 0) team.team_barrier();
  };
  EXPECT_DEATH(for_each_team<32>("diverge", Lanes(), 1, diverge), "others do not reach");
  const auto overrun = [](const Member& team) { detail::team_scratch<double[9]>(team); };
  EXPECT_DEATH(for_each_team<32>("overrun", Lanes(), 1, overrun, 64), "more scratch");
}

}  // namespace
}  // namespace potentia::test
