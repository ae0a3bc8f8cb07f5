// Output never changes a run, and a stored state continues it bit for bit.
#include "nbody/runs.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(Continuing);

std::vector<NBodyOptions> every_integrator() {
  std::vector<NBodyOptions> all{by_hermite(0.02, {1, 0.01}), by_hermite(0.02, {1, 0.01, fast}),
                                by_leapfrog(0.01, {1, 0.01})};
  all[1].dt = 0.03;
  all[1].external = all[2].external = {ExternalPotential::hernquist(1, 1)};
  return all;
}

NBodyState cluster_with_tracers() {
  NBodyState start = at_start(plummer_in_equilibrium(70));
  start.mass[3] = start.mass[40] = 0;
  start.time = 0.7;
  return start;
}

TYPED_TEST(Continuing, GivesTheBitsOfOneRun) {
  const NBodyState start = cluster_with_tracers();
  for (const NBodyOptions& options : every_integrator()) {
    NBody<TypeParam> whole(TypeParam(), start, options);
    EXPECT_FALSE(whole.is_continued());
    EXPECT_EQ(whole.state(TypeParam()).position, start.position);
    whole.advance_to(TypeParam(), 0.8234);
    const NBodyState expected = whole.state(TypeParam());

    NBody<TypeParam> watched(TypeParam(), start, options);
    NBodyState stored = start;
    for (const double time : {0.7, 0.7317, 0.76, 0.8234}) {
      watched.advance_to(TypeParam(), time);
      watched.totals(TypeParam());
      NBody<TypeParam> part(TypeParam(), stored, options);
      EXPECT_EQ(part.is_continued(), time > 0.7);
      EXPECT_EQ(part.state(TypeParam()).position, stored.position);
      part.advance_to(TypeParam(), time);
      stored = part.state(TypeParam());
      EXPECT_EQ(part.counts().particle_steps, watched.counts().particle_steps);
    }
    for (const NBodyState& found : {stored, watched.state(TypeParam())}) {
      EXPECT_EQ(found.position, expected.position);
      EXPECT_EQ(found.velocity, expected.velocity);
      EXPECT_EQ(found.memory.fingerprint, expected.memory.fingerprint);
    }
  }
}

TYPED_TEST(Continuing, AnEditedStateStartsAfreshFromItsValues) {
  for (NBodyOptions options : every_integrator()) {
    const NBodyState stored = evolved<TypeParam>(kepler_orbit(0.3, 0), options, 0.1234);
    NBodyState kicked = stored, damaged = stored;
    kicked.velocity[1][0] += 1e-12;
    damaged.memory.particles.pop_back();
    for (const NBodyState& state : {kicked, damaged}) {
      NBody<TypeParam> run(TypeParam(), state, options);
      EXPECT_FALSE(run.is_continued());
      EXPECT_EQ(run.state(TypeParam()).velocity, state.velocity);
    }
    options.gravity.softening *= 2;
    EXPECT_FALSE(NBody<TypeParam>(TypeParam(), stored, options).is_continued());
  }
}

TYPED_TEST(Continuing, APausedRunGoesOn) {
  for (const NBodyOptions& options : {by_hermite(), by_leapfrog(0.01)}) {
    NBody<TypeParam> run(TypeParam(), kepler_orbit(0.3, 0), options);
    double reported = 0;
    EXPECT_FALSE(run.advance_to(TypeParam(), 1e12, [&](double time) { return reported = time, false; }));
    EXPECT_GT(reported, 0);
    EXPECT_EQ(run.time(), reported);
    const NBodyState end = evolved<TypeParam>(run.state(TypeParam()), options, reported + 0.1);
    EXPECT_EQ(end.position, evolved<TypeParam>(kepler_orbit(0.3, 0), options, reported + 0.1).position);
  }
}

TYPED_TEST(Continuing, ViewsGoInAndOut) {
  const Cluster cluster = plummer_in_equilibrium(5);
  const OnDevice<TypeParam> data(cluster, Values(5, 0.1));
  NBody<TypeParam> run(TypeParam(), data.particles());
  run.advance_to(TypeParam(), 0.1);
  run.copy_state(TypeParam(), data.position, data.velocity);
  const NBodyState expected = evolved<TypeParam>(at_start(cluster), by_hermite(0.02, {1, 0.1}), 0.1);
  EXPECT_EQ(download(data.position), download(upload<TypeParam>(expected.position)));
  EXPECT_EQ(download(data.velocity), download(upload<TypeParam>(expected.velocity)));
}

}  // namespace
}  // namespace potentia::test
