#include "grid/problem.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(GridOperator);

template <class Exec>
void check_products(const GridProblem& p, Index bands) {
  const Exec exec;
  auto h = p.make(exec);
  const Values values = p.random_bands(bands, 5);
  const auto psi = upload_bands<Exec>(values, p.grid.shape);
  const auto check = [&](double s, std::complex<double> c, const auto& apply) {
    const auto out = upload_bands<Exec>(Values(values.size(), NAN), p.grid.shape);
    apply(out);
    const Values expected = p.product(s, c, values);
    EXPECT_TRUE(within(reals_of(out), expected, 1e-14 * largest(expected))) << s << " S + " << c << " H";
  };
  check(0, 1, [&](const auto& out) { h.apply_h(exec, psi, out); });
  check(1, 0, [&](const auto& out) { h.apply_s(exec, psi, out); });
  check(1, {0, 0.3}, [&](const auto& out) { h.apply(exec, 0.3, psi, out); });
}

TYPED_TEST(GridOperator, MatchesAPlainLoopAtEveryRadiusAndBoundary) {
  for (int radius = 1; radius <= 6; ++radius)
    for (const bool is_skewed : {false, true}) {
      const int axes = (2 * radius + int(is_skewed)) % 8;  // each choice of periodic ones comes up
      SCOPED_TRACE(detail::concatenate("radius ", radius, ", skewed ", is_skewed, ", periodic ", axes));
      GridProblem p({13, 7, 9}, {(axes & 1) != 0, (axes & 2) != 0, (axes & 4) != 0}, radius, is_skewed,
                    radius % 2 == 0);
      p.k = {0.2, -1.35, 0.41};
      check_products<TypeParam>(p, 2);
    }
}

TYPED_TEST(GridOperator, SpansSeveralTilesAndPieces) {
  check_products<TypeParam>(GridProblem({4, 67, 53}, {}, 3, false, false), 1);
  check_products<TypeParam>(GridProblem({3, 18, 33}, {true, true, true}, 5, true, true), 1);
}

TYPED_TEST(GridOperator, GoesRoundAnAxisThatIsShorterThanTheStencil) {
  for (const GridShape& shape : {GridShape{1, 1, 1}, {1, 2, 5}, {3, 1, 2}}) {
    GridProblem p(shape, {true, true, true}, 4, true, false);
    p.k = {0.1, 0.3, -0.25};
    check_products<TypeParam>(p, 3);
    check_products<TypeParam>(GridProblem(shape, {}, 4, true, false), 3);
  }
}

TYPED_TEST(GridOperator, AKickHasNoKineticTerm) {
  GridProblem p({6, 7, 8}, {true, false, true}, 3, true, false);
  p.kinetic = 0;
  check_products<TypeParam>(p, 2);
}

TYPED_TEST(GridOperator, TakesAnOddNumberOfRealBands) {
  for (const bool is_periodic : {false, true}) {
    GridProblem p({6, 7, 8}, {is_periodic, false, is_periodic}, 2, true, false);
    p.k = {0.5, 0.3, 0};
    const GridDomain whole{{}, p.grid.shape};
    Values values = p.random_bands(3, 6);
    for (std::size_t i = 1; i < values.size(); i += 2) values[i] = 0;
    const auto psi = upload_bands<TypeParam, double>(p.part_of(values, whole, 1), p.grid.shape);
    const auto out = poisoned<TypeParam>(4, 6, 7, 8);
    p.make(TypeParam()).apply_h(TypeParam(), psi, Kokkos::subview(out, between(0, 3), ALL, ALL, ALL));
    Values found = reals_of(out);
    EXPECT_TRUE(std::isnan(found[psi.size()]));
    found.resize(psi.size());
    EXPECT_TRUE(within(found, p.part_of(p.product(0, 1, values), whole, 1), 1e-12));
  }
}

TYPED_TEST(GridOperator, TakesColumnMajorViewsAndWorksInPlace) {
  const GridProblem p({5, 6, 7}, {}, 3, false, true);
  const Values values = p.random_bands(3, 7);
  Values reversed(values.size());
  const auto place = [](Index i) { return ((i % 7 * 6 + i / 7 % 6) * 5 + i / 42 % 5) * 3 + i / 210; };
  for (Index i = 0; i < 630; ++i) std::copy_n(&values[2 * i], 2, &reversed[2 * place(i)]);
  const auto memory = upload_as<TypeParam, GridComplex>(reversed, 630);
  const Kokkos::View<GridComplex****, Kokkos::LayoutLeft, typename TypeParam::memory_space, detail::Unmanaged> psi(
      memory.data(), 3, 5, 6, 7);
  auto h = p.make(TypeParam());
  const auto out = poisoned<TypeParam, GridComplex>(3, 5, 6, 7);
  h.apply_h(TypeParam(), psi, out);
  EXPECT_TRUE(within(reals_of(out), p.product(0, 1, values), 1e-12));
  h.apply_h(TypeParam(), psi, psi);
  const Values found = reals_of(memory), expected = reals_of(out);
  for (Index i = 0; i < 630; ++i) ASSERT_EQ(found[2 * place(i)], expected[2 * i]) << i;
}

TYPED_TEST(GridOperator, APlaneWaveHasItsKineticEnergyOnAnyCell) {
  const Mat3 hexagonal{{{0.4, 0, 0}, {-0.2, 0.2 * std::sqrt(3.0), 0}, {0, 0, 0.5}}};
  const Mat3 bcc{{{-0.3, 0.3, 0.3}, {0.3, -0.3, 0.3}, {0.3, 0.3, -0.3}}};
  const Mat3 triclinic{{{0.4, 0.03, -0.05}, {0.31, 0.5, 0.02}, {-0.1, 0.17, -0.45}}};
  const Vec3 k{0.2, -0.3, 0.1}, turns{0.2 / 10, (1 - 0.3) / 12, 0.1 / 8};  // for each step
  Values values;
  for (int x = 0; x < 10; ++x)
    for (int i = 0, y = 0; i < 96; y = ++i / 8) {
      const double angle = 2 * detail::pi * (x * turns[0] + y * turns[1] + i % 8 * turns[2]);
      values.insert(values.end(), {std::cos(angle), std::sin(angle)});
    }
  for (const Mat3& steps : {box_steps, fcc_steps, hexagonal, bcc, triclinic}) {
    GridHamiltonian<TypeParam> h(TypeParam(), {{10, 12, 8}, steps, {true, true, true}, 6});
    h.set_k_point(k);
    const auto psi = upload_bands<TypeParam>(values, {10, 12, 8});
    h.apply_h(TypeParam(), psi, psi);
    const double energy = 0.5 * std::pow(2 * detail::pi * detail::norm(detail::combine(turns, detail::dual(steps))), 2);
    Values expected = values;
    for (double& value : expected) value *= energy;
    // At the largest step in phase, 0.57, the twelfth-order difference is off by 0.57^12 / 84084 = 1.4e-8.
    EXPECT_TRUE(within(reals_of(psi), expected, 3e-8 * energy));
  }
}

TYPED_TEST(GridOperator, SettersReplaceWhatWasSet) {
  const TypeParam exec;
  GridProblem p({5, 6, 7}, {}, 2, false, true);
  auto h = p.make(exec);
  const Values values = p.random_bands(1, 8);
  const auto psi = upload_bands<TypeParam>(values, p.grid.shape), out = upload_bands<TypeParam>(values, p.grid.shape);
  h.apply_h(exec, psi, out);
  p.strength = {0.5, 0, 0};
  h.set_field(p.strength, p.origin);
  h.apply_h(exec, psi, out);
  EXPECT_TRUE(within(reals_of(out), p.product(0, 1, values), 1e-12));
  p.atoms.clear();
  p.potential.assign(p.potential.size(), 0);
  h.set_potential(exec);
  h.set_projectors(exec, {});
  h.apply_h(exec, psi, out);
  EXPECT_TRUE(within(reals_of(out), p.product(0, 1, values), 1e-12));
  h.apply_h(exec, allocate<TypeParam, double>(0, 5, 6, 7), allocate<TypeParam, double>(0, 5, 6, 7));
}

TEST(GridArguments, AreRefusedWithTheirCause) {
  const Host exec;
  const auto refuses_grid = [&](const RealSpaceGrid& grid, const char* part) {
    return refuses([&] { GridHamiltonian<Host>(exec, grid); }, part);
  };
  EXPECT_TRUE(refuses_grid({{4, 0, 4}, box_steps}, "axis 1 has 0 points"));
  EXPECT_TRUE(refuses_grid({{2000, 2000, 2000}, box_steps}, "the limit is"));
  EXPECT_TRUE(refuses_grid({{4, 4, 4}, {}}, "independent"));
  EXPECT_TRUE(refuses_grid({{4, 4, 4}, box_steps, {}, 7}, "the radius is 7"));
  EXPECT_TRUE(refuses_grid({{4, 4, 4}, box_steps, {}, 3, {{{2, 0, 0}, 1}}}, "26 neighbours"));
  EXPECT_TRUE(refuses_grid({{4, 4, 4}, box_steps, {}, 3, {{{1, 0, 0}, 1}, {{-1, 0, 0}, 1}}}, "twice"));
  EXPECT_TRUE(refuses_grid({{4, 4, 4}, box_steps, {}, 3, {{{1, 0, 0}, 4}}}, "do not add up"));
  EXPECT_TRUE(refuses([&] { GridHamiltonian<Host>(exec, {{4, 4, 8}, box_steps}, {{}, {4, 4, 4}}); }, "needs exchange"));

  GridProblem p({4, 5, 6}, {true, false, false}, 2, false, true);
  auto h = p.make(exec);
  const auto real = allocate<Host, double>(2, 4, 5, 6);
  const auto psi = allocate<Host, GridComplex>(2, 4, 5, 6), other = allocate<Host, GridComplex>(2, 4, 6, 5);
  EXPECT_TRUE(refuses([&] { h.apply_h(exec, psi, other); }, "out has extents (2, 4, 6, 5), expected (2, 4, 5, 6)"));
  EXPECT_TRUE(refuses([&] { h.apply_h(exec, psi, real); }, "both be real or both complex"));
  EXPECT_TRUE(refuses([&] { h.apply_h(exec, real, real); }, "the potential is complex"));
  h.set_k_point({0.25, 0, 0});
  EXPECT_TRUE(refuses([&] { h.apply_s(exec, real, real); }, "Bloch phases"));
  EXPECT_TRUE(refuses([&] { h.apply(exec, NAN, psi, psi); }, "t must be finite"));
  EXPECT_TRUE(refuses([&] { h.solve(exec, 1, psi, psi); }, "the same array"));
  EXPECT_TRUE(refuses([&] { h.solve(exec, 1, psi, psi, {0}); }, "the tolerance is 0"));
  EXPECT_TRUE(refuses([&] { h.set_potential(exec, allocate<Host, double>(4, 5, 5)); }, "potential has extents"));
  EXPECT_TRUE(refuses([&] { h.set_projectors(exec, {{2, {{0, 0, 0}}, {1}}}); }, "atom 0 has 1 values"));
  EXPECT_TRUE(refuses([&] { h.set_projectors(exec, {{1, {{0, 0, 0}}, {NAN}}}); }, "not finite"));
  p.dh[2 * 169 + 1] += 0.1;
  EXPECT_TRUE(refuses([&] { p.make(exec); }, "dH of atom 2 is not finite and symmetric"));
}

}  // namespace
}  // namespace potentia::test
