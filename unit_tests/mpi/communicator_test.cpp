// Errors on one rank, and transfers that take several messages.
#include <potentia/mpi/transfer.hpp>

#include "mpi/shares.hpp"

namespace potentia::test {
namespace {

using detail::mpi::Communicator;

TEST(Faults, AnErrorMeetsWhateverTheOthersDoNext) {
  Communicator comm(MPI_COMM_WORLD);
  double value = 1;
  const std::function<void()> operations[] = {[] {},
                                              [&] { comm.merged(detail::Sums<double, 2>()); },
                                              [&] { comm.merged(detail::Sums<double, 100>()); },
                                              [&] { comm.sum(&value, 1); },
                                              [&] { comm.require_same("f", "nothing", ""); },
                                              [&] { comm.from_all_ranks(Values(3)); },
                                              [&] { comm.in_turn(0, [](std::uint64_t before) { return before; }); }};
  const std::string place = ranks() > 1 ? detail::concatenate(" (on rank ", ranks() - 1, ")") : "";
  for (const auto& operation : operations) {
    const auto fail_with = [&](auto error) {
      return [&, error] { comm.together([&] { rank() + 1 == ranks() ? throw error : operation(); }); };
    };
    EXPECT_TRUE(refuses(fail_with(std::logic_error("a cause")), "a cause" + place));
    EXPECT_TRUE(refuses(fail_with("no class"), "not a std::exception" + place));
    EXPECT_THROW(fail_with(std::bad_alloc())(), detail::OutOfMemory);
  }
  EXPECT_EQ(comm.merged(detail::Sums<int, 1>{{1}})[0], ranks());
  detail::Sums<int, 100> large;
  large[99] = 1;
  EXPECT_EQ(comm.merged(large)[99], ranks());
}

TEST(Faults, AnErrorWithinATransferWaitsForItsEnd) {
  Communicator comm(MPI_COMM_WORLD);
  const detail::mpi::Route ring{{{(rank() + 1) % ranks(), 0, 1}}, {{(rank() + ranks() - 1) % ranks(), 0, 1}}};
  const int sent = rank();
  int arrived = -1;
  const auto pass_on = [&] {
    comm.start(ring, &sent, &arrived, sizeof(int));
    if (rank() == 0) throw Error("in between");
    comm.finish();
  };
  EXPECT_TRUE(refuses([&] { comm.together(pass_on); }, "in between"));
  EXPECT_EQ(arrived, ring.in[0].rank);
}

/// Each operation moves `n` values from the first rank to the last, or among all.
void check_long_messages(Communicator& comm, std::int64_t n) {
  const int last = ranks() - 1;
  const auto expect_counting = [n](const Values& values, double step) {
    ASSERT_EQ(static_cast<std::int64_t>(values.size()), n);
    std::int64_t wrong = 0;
    for (std::int64_t i = 0; i < n; ++i) wrong += values[i] == step * static_cast<double>(i) ? 0 : 1;
    EXPECT_EQ(wrong, 0);
  };
  Values own(rank() == 0 ? n : 0);
  std::iota(own.begin(), own.end(), 0.0);
  if (const Values row = comm.deliver(std::vector<int>(rank() == 0 ? 1 : 0, last), own, n); rank() == last)
    expect_counting(row, 1);
  own = comm.from_all_ranks(own);
  expect_counting(own, 1);
  comm.sum(own.data(), n);
  expect_counting(own, ranks());
}

TEST(LongMessages, AreCutAtAnyByte) {
  Communicator comm(MPI_COMM_WORLD, 100);
  check_long_messages(comm, 1001);

  const Values own = random_values(99, rank());
  const detail::mpi::Route ring{{{(rank() + 1) % ranks(), 0, 33}}, {{(rank() + ranks() - 1) % ranks(), 0, 33}}};
  const auto from = upload<Exec>(own), to = poisoned<Exec>(99);
  detail::mpi::Transfer<Exec> through_host(comm, false);
  through_host.exchange(Exec(), ring, from.data(), to.data(), 3);
  EXPECT_EQ(download(to), random_values(99, ring.in[0].rank));
}

/// It needs 7 GB on two ranks.
TEST(LongSumAndTransfers, PassTwoToTheThirtyOneBytes) {
  Communicator comm(MPI_COMM_WORLD);
  check_long_messages(comm, (1 << 28) + 1001);
}

}  // namespace
}  // namespace potentia::test
