// The GRAPE-6 calls, as ph4 and phiGRAPE make them.
#include "dropin/entry_point.hpp"
#include "gravity/fields.hpp"

namespace potentia::test {
namespace {

/// Every argument goes by reference, as from Fortran.
template <class... Arguments>
int g6(const char* function, const Arguments*... arguments) {
  return entry_point<int(const Arguments*...)>("g6", function)(arguments...);
}

/// Star i has the index 1000 - 3 i. It was at `cluster`'s place at time 1, with an acceleration and a jerk.
class GrapeHost {
 public:
  static constexpr int id = 0;
  static constexpr Vec3 a{0.3, 0, -0.1}, jerk{0, 0.6, 0.2};

  GrapeHost() { g6("g6_open_", &id); }
  GrapeHost(const GrapeHost&) = delete;
  GrapeHost& operator=(const GrapeHost&) = delete;
  ~GrapeHost() { close_(&id); }

  static int index_of(int i) { return 1000 - 3 * i; }

  void set(const Cluster& cluster, int i) const {
    const int index = index_of(i);
    const double time = 1, step = 0.5, share = i % 2;
    const Vec3 none{}, a2 = detail::scaled(a, share / 2), j6 = detail::scaled(jerk, share / 6);
    set_(&id, &i, &index, &time, &step, &cluster.masses[i], none.data(), j6.data(), a2.data(),
         cluster.velocities[i].data(), cluster.positions[i].data());
  }

  static Cluster at_time(Cluster cluster, double time, int count) {
    const double dt = time - 1;
    for (int i = 0; i < count; ++i) {
      const Mat3 rates{cluster.velocities[i], detail::scaled(a, i % 2), detail::scaled(jerk, i % 2)};
      const Vec3 moved = detail::combine({dt, dt * dt / 2, dt * dt * dt / 6}, rates);
      cluster.positions[i] = detail::combine({1, 1, 0}, {cluster.positions[i], moved, {}});
      cluster.velocities[i] = detail::combine({1, dt, dt * dt / 2}, rates);
    }
    cluster.masses.resize(count), cluster.positions.resize(count), cluster.velocities.resize(count);
    return cluster;
  }

  /// The field of the first `nj` stars on the first `ni`. Returns the nearest neighbours.
  std::vector<int> expect_field(const Cluster& cluster, double time, int nj, int ni, double bound = 1e-11) const {
    const Cluster now = at_time(cluster, time, nj);
    const double eps2 = 1e-4;
    std::vector<int> index(ni), nearest(ni);
    for (int i = 0; i < ni; ++i) index[i] = index_of(i);
    const Values h2(ni, 0.25);
    Fields found{Values(ni), Values(std::size_t{3} * ni), Values(std::size_t{3} * ni)};
    const double *x = now.positions[0].data(), *v = now.velocities[0].data();
    g6("g6_set_ti_", &id, &time);
    entry_point<void(const int*, const int*, const int*, const int*, const double*, const double*, const double*,
                     const double*, const double*, const double*, const double*)>("g6", "g6calc_firsthalf_")(
        &id, &nj, &ni, index.data(), x, v, x, x, x, &eps2, h2.data());
    EXPECT_EQ(g6("g6calc_lasthalf2_", &id, &nj, &ni, index.data(), x, v, &eps2, h2.data(), found.acceleration.data(),
                 found.jerk.data(), found.potential.data(), nearest.data()),
              0);
    Fields again = found;
    again.potential.assign(ni, 0);
    g6("g6calc_lasthalf_", &id, &nj, &ni, index.data(), x, v, &eps2, h2.data(), again.acceleration.data(),
       again.jerk.data(), again.potential.data());
    EXPECT_EQ(again.potential, found.potential);
    const OnDevice<Host> data(now);
    const Fields exact = fields_from<Host>(ni, 3, [&](const auto& out) {
      Gravity<Host>({1, 0.01}).field_on(Host(), data.particles(), upload<Host>(everyone(ni)), out);
    });
    EXPECT_LT(relative_errors(found.potential, exact.potential, 1).rms, bound);
    EXPECT_LT(relative_errors(found.acceleration, exact.acceleration, 3).rms, bound);
    EXPECT_LT(relative_errors(found.jerk, exact.jerk, 3).rms, 10 * bound);
    return nearest;
  }

 private:
  using D = const double*;
  int (*set_)(const int*, const int*, const int*, D, D, D, D, D, D, D,
              D) = entry_point<std::remove_pointer_t<decltype(set_)>>("g6", "g6_set_j_particle_");
  int (*close_)(const int*) = entry_point<int(const int*)>("g6", "g6_close_");
};

TEST(Grape6, SumsPredictedStarsAndListsTheirNeighbours) {
  Cluster cluster = plummer(900);
  const GrapeHost host;
  EXPECT_EQ(g6("g6_npipes_"), 256);
  for (const char* idle : {"g6_set_tunit_", "g6_set_xunit_", "g6_flush_jp_buffer_", "g6_reset_", "g6_reset_fofpga_"})
    EXPECT_EQ(g6(idle, &host.id), 0);
  for (int i = 99; i >= 0; --i) host.set(cluster, i);
  host.expect_field(cluster, 1, 100, 3);
  // More stars arrive, one is set twice, and the last ones are then left out.
  host.set(cluster, 7);
  cluster.masses[7] *= 50;
  for (int i = 7; i < 900; ++i) host.set(cluster, i);
  host.expect_field(cluster, 1.25, 900, 300);
  cluster.positions[5][0] += 0.1;
  host.set(cluster, 5);
  const std::vector<int> nearest = host.expect_field(cluster, 1.125, 801, 20);

  const Cluster now = host.at_time(cluster, 1.125, 801);
  EXPECT_EQ(g6("g6_read_neighbour_list_", &host.id), 0);
  int overflows = 0;
  for (int i = 0; i < 20; ++i) {
    std::vector<int> expected;
    std::pair<double, int> closest{HUGE_VAL, -1};
    for (int j = 800; j >= 0; --j) {
      const double r = detail::norm(detail::combine({1, -1, 0}, {now.positions[j], now.positions[i], {}}));
      if (j != i && r <= 0.5) expected.push_back(host.index_of(j));
      if (j != i) closest = std::min(closest, {r, host.index_of(j)});
    }
    EXPECT_EQ(nearest[i], closest.second);
    const int room = 30, count = static_cast<int>(expected.size());
    int length = -1;
    std::vector<int> list(room + 1, 7777);
    EXPECT_EQ(g6("g6_get_neighbour_list_", &host.id, &i, &room, &length, list.data()), count >= room ? 1 : 0);
    EXPECT_EQ(length, count);
    expected.resize(std::min(count, room));
    expected.resize(room + 1, 7777);
    EXPECT_EQ(list, expected);
    overflows += count > room ? 1 : 0;
  }
  EXPECT_GT(overflows, 0);
}

TEST(Grape6, TakesMoreThan131072StarsInEitherPrecision) {
  const Cluster cluster = plummer(140000);
  for (const char* precision : {"fast", "double"}) {
    setenv("POTENTIA_G6_PRECISION", precision, 1);
    const GrapeHost host;
    unsetenv("POTENTIA_G6_PRECISION");
    for (int i = 0; i < 140000; ++i) host.set(cluster, i);
    host.expect_field(cluster, 1.01, 140000, 5, precision[0] == 'f' ? 1e-6 : 1e-11);
  }
}

TEST(Grape6, BadInputEndsTheProgramWithItsCause) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  Cluster cluster = plummer(2);
  cluster.velocities[1][0] = NAN;
  EXPECT_EXIT(GrapeHost().set(cluster, 1), testing::ExitedWithCode(1), "particle 997: a value is not finite");
}

}  // namespace
}  // namespace potentia::test
