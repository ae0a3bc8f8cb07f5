// The regular force and the mass-loss potentials, called as NBODY6 and NBODY6++GPU call them.
#include <dropin/gpu_choice.hpp>
#include <support/regular_force.hpp>

#include "dropin/entry_point.hpp"

namespace potentia::test {
namespace {

/// Passes every argument by reference, as Fortran does.
class FortranHost {
 public:
  explicit FortranHost(const char* name) : name_(name) {}

  template <class... Arguments>
  void operator()(const char* function, Arguments&&... arguments) const {
    entry_point<void(decltype(address_of(arguments))...)>(name_, function)(address_of(arguments)...);
  }

 private:
  static const void* address_of(const int& value) { return &value; }
  template <class T>
  static const void* address_of(const std::vector<T>& values) {
    return values.data();
  }

  const char* name_;
};

struct RegularBlock {
  static constexpr int lmax = 140, untouched = -99999;
  NeighborSpheres targets;
  int ni = static_cast<int>(targets.steps.size());
  Values acc = Values(3 * ni + 1, -1), jrk = acc, pot = Values(ni + 1, -1);
  std::vector<int> list = std::vector<int>(lmax * ni + 1, untouched);

  template <class... Flag>
  void ask(const FortranHost& host, int nnbmax, Flag... m_flag) {
    host("gpunb_regf_", ni, targets.radius2, targets.steps, targets.positions, targets.velocities, acc, jrk, pot,
         int{lmax}, nnbmax, list, m_flag...);
  }

  /// Returns how many lists overflowed.
  int check(const Cluster& cluster, int nnbmax) const {
    int overflows = 0;
    for (std::size_t i = 0; i < targets.steps.size(); ++i) {
      const RegularForce expected = direct_regular_force(cluster, targets, i);
      EXPECT_LE(expected.error_of(-pot[i], &acc[3 * i], &jrk[3 * i]), 1e-6);
      const int count = static_cast<int>(expected.neighbors.size()), *row = &list[i * lmax];
      EXPECT_EQ(row[0], count > nnbmax ? -count : count);
      EXPECT_TRUE(count > nnbmax || std::equal(row + 1, row + 1 + count, expected.neighbors.begin()));
      overflows += count > nnbmax ? 1 : 0;
    }
    EXPECT_TRUE(acc.back() == -1 && jrk.back() == -1 && pot.back() == -1 && list.back() == untouched);
    return overflows;
  }
};

TEST(GpunbDropIn, ServesNbody6ppThroughOverflowsAndASecondOpening) {
  const FortranHost host("nbody6pp");
  const int rank = 5, nnbmax = 105;
  host("gpunb_devinit_", rank);
  for (const auto& [n, ni, m_flag] : {std::array<int, 3>{1500, 300, 0}, {2501, 7, 1}}) {
    Cluster cluster = plummer(n, n);
    RegularBlock block{plummer_spheres(cluster, ni, 1.0 / 16)};
    block.targets.by_mass = m_flag != 0;
    for (double& h2 : block.targets.radius2) h2 *= m_flag != 0 ? 2 * n : 1;
    host("gpunb_open_", n + 10, rank);
    Cluster lent = cluster;
    host("gpunb_send_", n, lent.masses, lent.positions, lent.velocities);
    lent = {};
    block.ask(host, nnbmax, m_flag);
    EXPECT_GT(block.check(cluster, nnbmax), 0);
    for (int i = 0; i < ni; ++i)
      if (block.list[std::size_t{RegularBlock::lmax} * i] < 0) block.targets.radius2[i] /= 4;
    block.ask(host, nnbmax, m_flag);
    EXPECT_EQ(block.check(cluster, nnbmax), 0);

    testing::internal::CaptureStderr();
    host("gpunb_profile_", rank);
    host("gpunb_profile_", rank);
    const std::string report = testing::internal::GetCapturedStderr();
    EXPECT_EQ(report.rfind(detail::concatenate("[R.5 Potentia Reg.F ] Nsend 1  Ngrav 2  <Ni> ", 2 * ni)), 0U) << report;
    host("gpunb_close_");
  }
}

TEST(GpunbDropIn, ServesNbody6WithSpheresThatGrowWithMassAndKeepsWithinARow) {
  const FortranHost host("nbody6");
  // On a GPU, enough sources to go round the pinned memory.
  const int n = detail::on_host<Kokkos::DefaultExecutionSpace> ? 2000 : 1500000;
  Cluster cluster = plummer(n);
  for (int j = 0; j < n; j += 2) cluster.masses[j] *= 2;
  RegularBlock block{plummer_spheres(cluster, 12, 0)};
  block.targets.by_mass = true;
  for (int i = 0; i < block.ni; ++i) block.targets.radius2[i] *= 0.15 * i * n;
  host("gpunb_devinit_");
  host("gpunb_open_", n);
  host("gpunb_send_", n, cluster.masses, cluster.positions, cluster.velocities);
  block.ask(host, 1000);
  EXPECT_GT(block.check(cluster, RegularBlock::lmax - 1), 0);
  host("gpunb_close_");
}

TEST(MassLossDropIn, GivesThePotentialsOfListedStarsAmongEitherSetOfSources) {
  const FortranHost host("nbody6pp");
  const int n = 700, ishift = -4;
  const Cluster own = plummer(n, 2), regular = plummer(n, 3);
  host("gpunb_open_", n, 0);
  host("gpunb_send_", n, regular.masses, regular.positions, regular.velocities);
  host("gpupot_send_", 0, n, own.masses, own.positions);
  for (const auto& [function, cluster] : {std::pair("gpupot_dm_", &own), std::pair("gpupot_float_", &regular)}) {
    Values pot(4, -1);
    host(function, 0, 3, n, ishift, std::vector<int>{n + 4, 5, 77}, Values(3, 1e-4), pot);
    const Values expected{-direct_potential(*cluster, n - 1), -direct_potential(*cluster, 0),
                          -direct_potential(*cluster, 72), -1};
    EXPECT_TRUE(within(pot, expected, 5e-7)) << function;
  }
  host("gpunb_close_");
}

TEST(GpunbDropIn, EndsTheProgramForACallOutOfOrderOrABadValue) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const FortranHost host("nbody6pp");
  Cluster cluster = plummer(10);
  const auto send = [&] { host("gpunb_send_", 10, cluster.masses, cluster.positions, cluster.velocities); };
  const auto failed = testing::ExitedWithCode(1);
  EXPECT_EXIT(send(), failed, "potentia: gpunb_send_: gpunb_open_ must come first");
  host("gpunb_open_", 10, 0);
  EXPECT_EXIT(RegularBlock{plummer_spheres(cluster, 2, 0)}.ask(host, 9, 0), failed, "gpunb_send_ has not been called");
  cluster.velocities[6][0] = NAN;
  EXPECT_EXIT(send(), failed, "gpunb_send_: particle 6: its velocity is not finite");
  host("gpunb_close_");
}

TEST(GpuChoice, GoesByTheListOrTheRank) {
  using namespace dropin;
  EXPECT_EQ(listed_gpus(" 3  1,2\t", 4), (std::vector<int>{3, 1, 2}));
  EXPECT_TRUE(listed_gpus("", 4).empty());
  for (const char* list : {"4", "-1", "0 x", "1.5"})
    EXPECT_TRUE(refuses([&] { listed_gpus(list, 4); }, "the GPUs are numbered 0 to 3"));
  EXPECT_EQ(gpu_of_rank(6, {3}, 4, 0), 3);
  EXPECT_EQ(gpu_of_rank(0, {3, 1}, 4, 2), 3);
  EXPECT_EQ(gpu_of_rank(5, {3, 1}, 4, 0), 1);
  EXPECT_EQ(gpu_of_rank(6, {}, 4, 0), 2);
  EXPECT_EQ(gpu_of_rank(6, {}, 4, 1), 1);
}

}  // namespace
}  // namespace potentia::test
