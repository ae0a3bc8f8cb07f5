#include "grid/problem.hpp"

#include <numeric>

namespace potentia::test {
namespace {

POTENTIA_SUITE(GridSolver);

double squared_norm(const double* values, Index count) {
  return std::inner_product(values, values + count, values, 0.0);
}

/// The largest |b - A x| / |b| of a band, by the plain loop.
double worst_residual(const GridProblem& p, double t, const Values& x, const Values& b) {
  Values r = p.product(1, {0, t}, x);
  for (std::size_t i = 0; i < r.size(); ++i) r[i] -= b[i];
  double worst = 0;
  for (std::size_t first = 0; first < r.size(); first += 2 * p.points()) {
    const double ratio = squared_norm(&r[first], 2 * p.points()) / squared_norm(&b[first], 2 * p.points());
    worst = ratio <= worst ? worst : ratio;
  }
  return std::sqrt(worst);
}

template <class Exec>
int check_solve(const GridProblem& p, double t, const Values& b, const SolverOptions& options) {
  const auto x = upload_bands<Exec>(Values(b.size()), p.grid.shape);
  const int iterations = p.make(Exec()).solve(Exec(), t, x, upload_bands<Exec>(b, p.grid.shape), options);
  EXPECT_LT(worst_residual(p, t, reals_of(x), b), 10 * options.tolerance);
  return iterations;
}

TYPED_TEST(GridSolver, ReachesEachToleranceWithAnAbsorbingPotential) {
  const GridProblem p({5, 6, 7}, {false, true, false}, 3, false, true);
  const Values b = p.random_bands(2, 3);
  EXPECT_LT(check_solve<TypeParam>(p, 0.05, b, {1e-3}), check_solve<TypeParam>(p, 0.05, b, {1e-13}));
}

TYPED_TEST(GridSolver, ConvergesAtAKPointWhereTheMatrixIsNotSymmetric) {
  GridProblem p({4, 5, 6}, {true, true, true}, 2, true, false);
  p.k = {0.25, 0.4, -0.1};
  check_solve<TypeParam>(p, 0.1, p.random_bands(2, 4), {1e-12});
}

TYPED_TEST(GridSolver, EachBandStopsForItselfWhateverItsSize) {
  const GridProblem p({4, 5, 6}, {}, 1, false, false);
  const Index reals = 2 * p.points();
  Values exact = p.random_bands(3, 5), guess(exact.size());
  for (Index i = 0; i < reals; ++i) {
    exact[i] *= 1e-60;
    guess[reals + i] = exact[reals + i];
    exact[2 * reals + i] *= 1e60;
  }
  const Values b = p.product(1, {0, 0.1}, exact);
  const auto x = upload_bands<TypeParam>(guess, p.grid.shape);
  EXPECT_GT(p.make(TypeParam()).solve(TypeParam(), 0.1, x, upload_bands<TypeParam>(b, p.grid.shape), {1e-9, 1000, 0}),
            5);
  const Values found = reals_of(x);
  EXPECT_LT(worst_residual(p, 0.1, found, b), 1e-8);
  EXPECT_TRUE(std::equal(&found[reals], &found[2 * reals], &exact[reals]));
}

/// Its square sums to zero, so plain CSCG would divide by zero: at once, or when it has solved for the constant.
TYPED_TEST(GridSolver, APlaneWaveTurnsByTheCayleyAngle) {
  const double energy = (1 - std::cos(detail::pi / 4)) / (0.55 * 0.55);
  GridHamiltonian<TypeParam> h(TypeParam(), {{4, 4, 8}, box_steps, {true, true, true}, 1});
  for (const double constant : {0.0, 1.0}) {
    const auto wave = [&](double angle) {
      Values values;
      for (int i = 0; i < 4 * 4 * 8; ++i)
        values.insert(values.end(), {constant + std::cos(detail::pi * (i % 8) / 4 + angle),
                                     std::sin(detail::pi * (i % 8) / 4 + angle)});
      return values;
    };
    const auto b = upload_bands<TypeParam>(wave(0), {4, 4, 8}), x = allocate<TypeParam, GridComplex>(1, 4, 4, 8);
    h.apply(TypeParam(), -0.4, b, b);
    EXPECT_LT(h.solve(TypeParam(), 0.4, x, b, {1e-13}), 40);
    EXPECT_TRUE(within(reals_of(x), wave(-2 * std::atan(0.4 * energy)), 1e-12));
  }
}

TYPED_TEST(GridSolver, ASingularSystemBreaksDown) {
  GridHamiltonian<TypeParam> h(TypeParam(), {{1, 1, 2}, box_steps});
  h.set_kinetic_factor(0);
  h.set_potential(TypeParam(), upload_as<TypeParam, GridComplex>({0, 2, 0, 2}, 1, 1, 2));
  const auto b = upload_bands<TypeParam>({1, 2, 3, 4}, {1, 1, 2}), x = allocate<TypeParam, GridComplex>(1, 1, 1, 2);
  EXPECT_TRUE(refuses([&] { h.solve(TypeParam(), 0.5, x, b); }, "band 0 broke down"));
}

TYPED_TEST(GridSolver, TimeStepsKeepTheNormAndGiveTheSameBitsAgain) {
  const TypeParam exec;
  const GridProblem p({4, 5, 4}, {true, false, false}, 2, false, false);
  const Values start = p.random_bands(1, 6);
  const auto norm_of = [&](const Values& psi) {
    return std::inner_product(psi.begin(), psi.end(), p.product(1, 0, psi).begin(), 0.0);
  };
  auto h = p.make(exec);
  const auto propagate = [&] {
    const auto psi = upload_bands<TypeParam>(start, p.grid.shape), b = upload_bands<TypeParam>(start, p.grid.shape);
    for (int step = 0; step < 3; ++step) {
      h.apply(exec, -0.03, psi, b);
      h.solve(exec, 0.03, psi, b, {1e-13});
    }
    return reals_of(psi);
  };
  const Values end = propagate();
  EXPECT_FALSE(within(end, start, 0.1));
  EXPECT_NEAR(norm_of(end) / norm_of(start), 1, 1e-12);
  EXPECT_EQ(propagate(), end);
}

TYPED_TEST(GridSolver, AFailureThrowsAndLeavesTheSolverUsable) {
  const GridProblem p({4, 5, 6}, {}, 2, false, false);
  auto h = p.make(TypeParam());
  const Values good = p.random_bands(2, 7);
  const auto solve = [&](const Values& b, const SolverOptions& options) {
    const auto x = upload_bands<TypeParam>(Values(b.size()), p.grid.shape);
    h.solve(TypeParam(), 0.05, x, upload_bands<TypeParam>(b, p.grid.shape), options);
    return reals_of(x);
  };
  EXPECT_THROW(solve(good, {1e-8, 3}), ConvergenceError);
  EXPECT_TRUE(refuses([&] { solve(good, {1e-8, 3}); }, "band 0 did not reach the tolerance 1e-08 in 3 iterations"));
  Values bad = good;
  bad.back() = NAN;
  EXPECT_TRUE(refuses([&] { solve(bad, {}); }, "band 1 has a value that is not finite"));
  std::fill(bad.begin() + 2 * p.points(), bad.end(), 0);
  EXPECT_TRUE(refuses([&] { solve(bad, {}); }, "band 1 has a right-hand side"));
  EXPECT_LT(worst_residual(p, 0.05, solve(good, {}), good), 1e-7);
}

/// Tests with too many steps or points for emulated lanes.
template <class Exec>
using GridRuns = InSpace<Exec>;
using TrueSpaces = std::conditional_t<detail::on_host<Kokkos::DefaultExecutionSpace>, testing::Types<Host>, Spaces>;
TYPED_TEST_SUITE(GridRuns, TrueSpaces, SpaceName);

TYPED_TEST(GridRuns, AStiffSystemOfSeveralBlocksMeetsTheTolerance) {
  const GridProblem p({30, 41, 23}, {}, 3, false, true);
  for (const double tolerance : {1e-5, 1e-11}) check_solve<TypeParam>(p, 3, p.random_bands(5, 9), {tolerance, 3000});
}

/// The updated residual of floats drifts in proportion to the operator's condition.
TYPED_TEST(GridRuns, AHugeNonLocalTermDoesNotSpoilTheTolerance) {
  GridProblem p({14, 15, 16}, {}, 3, false, false);
  p.dh[0] = 1e6;
  for (const double tolerance : {1e-3, 1e-5, 1e-8}) check_solve<TypeParam>(p, 0.16, p.random_bands(4, 11), {tolerance});
}

/// In float, these derail the recurrence.
TYPED_TEST(GridRuns, ResidualsWhoseSquaresNearlyVanishStillConverge) {
  const GridProblem p({14, 15, 16}, {}, 3, false, false);
  Values b = p.random_bands(8, 10);
  auto* band = reinterpret_cast<std::complex<double>*>(b.data());
  for (int n = 0; n < 8; ++n, band += p.points()) {
    const auto square = std::inner_product(band + 1, band + p.points(), band + 1, std::complex<double>());
    band[0] = std::sqrt(3e-6 * (n + 1) * squared_norm(b.data(), 2 * p.points()) - square);
  }
  for (Index first = 0; first < Index(b.size()); first += 2 * p.points())
    EXPECT_LT(check_solve<TypeParam>(p, 0.16, Values(&b[first], &b[first] + 2 * p.points()), {1e-9}), 200);
}

/// In a field E, the ground state of the oscillator r^2 / 2 swings as <x> = -E (1 - cos t).
TYPED_TEST(GridRuns, AnOscillatorSwingsInAField) {
  const TypeParam exec;
  constexpr int n = 25, steps = 100;
  constexpr double spacing = 0.4, centre = spacing * (n - 1) / 2, dt = 0.02, field = 0.1;
  const auto position = [](int i) {
    return Vec3{spacing * int{i / (n * n)} - centre, spacing * (i / n % n) - centre, spacing * (i % n) - centre};
  };
  Values potential, ground;
  for (int i = 0; i < n * n * n; ++i) {
    potential.push_back(detail::dot(position(i), position(i)) / 2);
    ground.insert(ground.end(), {std::exp(-potential.back()), 0});
  }
  GridHamiltonian<TypeParam> h(exec, {{n, n, n}, {{{spacing, 0, 0}, {0, spacing, 0}, {0, 0, spacing}}}, {}, 6});
  h.set_potential(exec, upload<TypeParam>(potential.data(), n, n, n));
  const auto psi = upload_bands<TypeParam>(ground, {n, n, n}), b = upload_bands<TypeParam>(ground, {n, n, n});
  h.apply_h(exec, psi, b);
  EXPECT_NEAR(std::inner_product(ground.begin(), ground.end(), reals_of(b).begin(), 0.0) /
                  squared_norm(ground.data(), Index(ground.size())),
              1.5, 1e-6);

  h.set_field({field, 0, 0}, {centre, centre, centre});
  for (int step = 0; step < steps; ++step) {
    h.apply(exec, -dt / 2, psi, b);
    h.solve(exec, dt / 2, psi, b, {1e-10});
  }
  const Values end = reals_of(psi);
  double norm = 0, moment = 0;
  for (int i = 0; i < n * n * n; ++i) {
    norm += squared_norm(&end[Index{2} * i], 2);
    moment += squared_norm(&end[Index{2} * i], 2) * position(i)[0];
  }
  EXPECT_NEAR(norm / squared_norm(ground.data(), Index(ground.size())), 1, 1e-7);
  // The scheme slows the swing between the levels 1.5 and 2.5 by 4.1 dt^2 / 4, which moves <x> by 7.4e-5.
  EXPECT_NEAR(moment / norm, -field * (1 - std::cos(steps * dt)), 1e-4);
}

}  // namespace
}  // namespace potentia::test
