#include <potentia/batch.hpp>
#include <potentia/md/lbfgs.hpp>
#include <potentia/md/shortfall.hpp>
#include <potentia/relax.hpp>

#include <numeric>

#include "eam/evaluate.hpp"
#include "md/structures.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(Relaxations);

// Against the textbook's dense update, H <- (1 - s y / s.y) H (1 - y s / s.y) + s s / s.y, past a full history.
TEST(Lbfgs, GivesTheStepOfTheDenseUpdate) {
  using namespace detail::md;
  constexpr int n = 30;
  const auto dot = [](const Values& a, const Values& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const auto add = [](Values& to, double factor, const Values& from) {
    for (int i = 0; i < n; ++i) to[i] += factor * from[i];
  };
  std::vector<Values> s(history_slots, Values(n)), y = s;
  std::vector<int> order;
  Values f = random_values(n, 1);
  Lbfgs model;
  for (int step = 0; step < 25; ++step) {
    Combination d;
    model.next(d);
    Values found(n);
    add(found, d.force, f);
    for (int k = 0; k < history_slots; ++k) add(found, d.step[k], s[k]), add(found, d.change[k], y[k]);
    const std::function<Values(int, Values)> times_h = [&](int pairs, Values v) {
      Values result(n);
      if (pairs == 0)
        return add(result, dot(s[order.back()], y[order.back()]) / dot(y[order.back()], y[order.back()]), v), result;
      const Values &sk = s[order[pairs - 1]], &yk = y[order[pairs - 1]];
      const double along = dot(sk, v) / dot(sk, yk);
      add(v, -along, yk);
      result = times_h(pairs - 1, v);
      return add(result, along - dot(yk, result) / dot(sk, yk), sk), result;
    };
    if (step > 0) {
      EXPECT_TRUE(within(found, times_h(static_cast<int>(order.size()), f), 1e-9));
    }

    const int slot = model.free_slot();
    if (order.size() == history_slots) order.erase(order.begin());
    order.push_back(slot);
    s[slot] = found;
    for (int i = 0; i < n; ++i) f[i] -= y[slot][i] = (0.02 * i * i + 0.1) * found[i];
    Products products{{}, {}, dot(s[slot], y[slot]), dot(y[slot], y[slot])};
    for (int k = 0; k < history_slots; ++k)
      products.step_force[k] = dot(s[k], f), products.change_force[k] = dot(y[k], f);
    model.learn(products);
  }
}

// It starts where the energy curves down.
TYPED_TEST(Relaxations, ADimerFindsItsBondFromAfar) {
  const TightBinding model;
  const auto energy = [&](double r) { return 2 * model.pair(r) / 2 - 2 * std::sqrt(model.density(r)); };
  for (const double start : {1.2, 5.5}) {
    Relaxation<TypeParam> run(TypeParam(), model.tabulate(), {{}, {"Cu"}, {0, 0}, {{0, 0, 0}, {start, 0, 0}}, {}, {}});
    const RelaxReport report = run.converge(TypeParam(), 40);
    const Structure end = run.state(TypeParam());
    const double bond = end.positions[1][0] - end.positions[0][0];
    EXPECT_NEAR(report.energy, energy(bond), 1e-6);
    EXPECT_NEAR((energy(bond + 1e-4) - energy(bond - 1e-4)) / 2e-4, 0, 1e-4);
    EXPECT_TRUE(std::isnan(report.stress[0]));
  }
}

TYPED_TEST(Relaxations, AStrainedCrystalFindsItsLattice) {
  const TightBinding model;
  const Mat3 strain{{{1.04, 0, 0}, {0.03, 0.97, 0}, {-0.02, 0.04, 1.01}}};
  Structure start = strained(fcc(2, 3.6), strain);
  rattle(start, 0.1, 1);
  Relaxation<TypeParam> run(TypeParam(), model.tabulate(), start, {1e-8, CellFreedom::full});
  const RelaxReport report = run.converge(TypeParam(), 80);
  const double a = report.cell.vectors[0][0] / 2;
  EXPECT_TRUE(within(flat(std::vector(report.cell.vectors.begin(), report.cell.vectors.end())),
                     {2 * a, 0, 0, 0, 2 * a, 0, 0, 0, 2 * a}, 1e-8));
  EXPECT_NEAR(report.energy, 32 * model.fcc_energy(a), 1e-6);
  EXPECT_NEAR((model.fcc_energy(a + 1e-4) - model.fcc_energy(a - 1e-4)) / 2e-4, 0, 1e-5);
  EXPECT_LE(run.list_builds(), 2);
}

TYPED_TEST(Relaxations, EachFreedomOfTheCellMeetsThePressureInAnyOrientation) {
  const EamPotential potential = with_angular_terms(TightBinding().tabulate({"Cu", "Ni"}));
  const Structure start = alloy_with_vacancy(2, 0.05);
  const Mat3 rotation{{{0.36, 0.48, -0.8}, {-0.8, 0.6, 0}, {0.48, 0.64, 0.6}}};
  for (const CellFreedom cell : {CellFreedom::iso, CellFreedom::aniso, CellFreedom::full}) {
    const RelaxOptions options{1e-8, cell, 2e4};
    const RelaxReport report = Relaxation<TypeParam>(TypeParam(), potential, start, options).converge(TypeParam());
    const auto& stress = report.stress;
    const Mat3& vectors = report.cell.vectors;
    EXPECT_NEAR(stress[0] + stress[1] + stress[2], -6e4, 0.01);
    EXPECT_EQ(std::abs(stress[0] - stress[2]) < 0.01, cell != CellFreedom::iso);
    EXPECT_EQ(std::abs(vectors[0][0] - vectors[2][2]) < 1e-12, cell == CellFreedom::iso);
    EXPECT_EQ(std::hypot(stress[3], stress[4], stress[5]) < 0.01, cell == CellFreedom::full);
    EXPECT_EQ(vectors[1][0] == 0, cell != CellFreedom::full);
    EXPECT_NEAR(
        Relaxation<TypeParam>(TypeParam(), potential, strained(start, rotation), options).converge(TypeParam()).energy,
        report.energy, 1e-7);
  }
}

TYPED_TEST(Relaxations, FixedCoordinatesStayAndTheReportIsTrue) {
  const EamPotential potential = TightBinding().tabulate({"Cu", "Ni"});
  Structure start = alloy_with_vacancy(3, 0.2);
  start.cell.periodic[2] = false;
  for (int i = 0; i < 107; ++i) start.fixed.push_back({i < 10, false, i < 30}), start.velocities.push_back({1, 2, 3});
  for (const EamPrecision precision : {full, mixed}) {
    // So thin a skin would show a pair that the bound on the moves let through.
    Relaxation<TypeParam> run(TypeParam(), potential, start, {precision == full ? 1e-9 : 1e-4, {}, 0, 0.1, precision});
    const RelaxReport report = run.converge(TypeParam(), 400);
    const Structure end = run.state(TypeParam());
    const EamResults fresh = Evaluator<TypeParam>(potential, end, precision)();
    double largest = 0;
    for (int i = 0; i < 107; ++i) {
      Vec3 force{};
      for (int c = 0; c < 3; ++c) {
        EXPECT_EQ(end.positions[i][c] == start.positions[i][c], start.fixed[i][c]);
        force[c] = start.fixed[i][c] ? 0 : fresh.forces[3 * i + c];
      }
      largest = std::max(largest, detail::norm(force));
    }
    EXPECT_NEAR(report.fmax, largest, precision == full ? 1e-12 : 2e-5);
    EXPECT_NEAR(report.energy, fresh.energy[0], precision == full ? 1e-10 : 1e-3);
    EXPECT_EQ(report.force_calls, report.steps + 2);
    EXPECT_EQ(end.velocities, start.velocities);
  }
}

TYPED_TEST(Relaxations, FailsWithoutConvergenceAndGoesOn) {
  const EamPotential potential = TightBinding().tabulate({"Cu", "Ni"});
  const Structure start = alloy_with_vacancy(2, 0.1);
  Relaxation<TypeParam> run(TypeParam(), potential, start);
  EXPECT_FALSE(run.advance(TypeParam(), 2).converged);
  EXPECT_TRUE(refuses([&] { run.converge(TypeParam(), 3); }, "has not converged in 5 steps"));
  const RelaxReport whole = Relaxation<TypeParam>(TypeParam(), potential, start).converge(TypeParam());
  EXPECT_EQ(run.converge(TypeParam()).steps, whole.steps);
  EXPECT_EQ(Relaxation<TypeParam>(TypeParam(), potential, run.state(TypeParam())).converge(TypeParam()).steps, 0);
  EXPECT_TRUE(Relaxation<TypeParam>(TypeParam(), potential, {}).converge(TypeParam()).converged);
}

// Two copper atoms repel each other with a constant force up to the cutoff, and a nickel atom pulls them together.
TYPED_TEST(Relaxations, StallsAtAKinkWithTheKinksEnergy) {
  EamPotential potential = TightBinding().tabulate({"Cu", "Ni"});
  const double cutoff = potential.cutoff;
  for (int a = 0; a < 2; ++a) {
    EamElement& element = potential.elements[a];
    element.embedding.assign(element.embedding.size(), 0);
    for (int b = 0; b < 2; ++b)
      for (std::size_t k = 0; k < element.pair[b].size(); ++k) {
        const double r = potential.dr * static_cast<double>(k);
        element.pair[b][k] = r * (a == b ? 3 * (cutoff - r) : (r - 2.5) * (r - 2.5));
      }
  }
  const Structure chain{{}, {"Cu", "Ni"}, {0, 1, 0}, {{-3.4, 0, 0}, {0, 0, 0}, {3.3, 0, 0}}, {}, {}};
  Relaxation<TypeParam> run(TypeParam(), potential, chain);
  const RelaxReport report = run.advance(TypeParam(), 10000);
  EXPECT_TRUE(report.stalled && !report.converged);
  EXPECT_TRUE(run.advance(TypeParam(), 0).stalled);
  EXPECT_LT(report.steps, 200);  // of the 10,000 that it may take
  EXPECT_NE(detail::md::shortfall(report).find("the potential's force jumps"), std::string::npos);
  EXPECT_NEAR(report.energy, 2 * std::pow(cutoff / 2 - 2.5, 2), 1e-3);
  const Relaxed in_batch = relax(TypeParam(), potential, {chain, chain})[1];
  EXPECT_TRUE(in_batch.report.stalled);
  EXPECT_NEAR(in_batch.report.energy, report.energy, 1e-5);
}

/// A smooth model whose pair force jumps by `jump` at a cutoff that lies within copper's third shell of neighbours.
EamPotential with_jump_at_cutoff(double jump) {
  TightBinding model;
  model.fade_start = 3.7, model.cutoff = 4.4;
  EamPotential potential = model.tabulate({"Cu", "Ni"}, 1000);
  for (EamElement& element : potential.elements)
    for (std::vector<double>& table : element.pair)
      for (std::size_t k = 0; k < table.size(); ++k) {
        const double r = potential.dr * static_cast<double>(k);
        table[k] += r * jump * (model.cutoff - r);
      }
  return potential;
}

TEST(Stalling, DisorderedCellsStopOnceTheEnergyNoLongerFalls) {
  const EamPotential potential = with_jump_at_cutoff(0.02);
  for (int seed = 1; seed <= 6; ++seed) {
    Structure start = alloy_with_vacancy(3, 0);
    start = strained(start, {{{0.97, 0, 0}, {0, 0.97, 0}, {0, 0, 0.97}}});
    rattle(start, 0.25, seed);
    Relaxation<Host> run(Host(), potential, start);
    const RelaxReport report = run.advance(Host(), 10000);
    EXPECT_TRUE(report.stalled);
    EXPECT_LT(report.steps, 300);
    double lowest = report.energy;
    for (int more = 0; more < 3; ++more) lowest = std::min(lowest, run.advance(Host(), 10000).energy);
    EXPECT_NEAR(lowest, report.energy, 1e-3);
  }
}

// A long wire takes many steps, and a random packing passes many barriers, on which the force grows again.
TEST(Stalling, SmoothPotentialsNeverDo) {
  Structure wire = fcc(1, 3.6);
  wire.cell = {};
  for (int i = 4; i < 160; ++i)
    wire.positions.push_back({wire.positions[i - 4][0] + 3.6, wire.positions[i - 4][1], wire.positions[i - 4][2]});
  wire.types.resize(160);
  rattle(wire, 0.05, 1);
  EXPECT_GT(Relaxation<Host>(Host(), TightBinding().tabulate(), wire, {1e-9}).converge(Host()).steps, 500);
  for (int seed = 1; seed <= 3; ++seed) {
    Structure packing = fcc(3, 3.7, {"Cu", "Ni"});
    rattle(packing, 1, seed);
    const RelaxOptions options{1e-9, CellFreedom::full};
    EXPECT_TRUE(Relaxation<Host>(Host(), made_up_meam({"Cu", "Ni"}), packing, options).advance(Host(), 5000).converged);
  }
}

// Strained crystals that are almost symmetric pass saddle points, and whole shells of neighbours reach the cutoff at
// once.
TEST(Stalling, StrainedCrystalsStallOnlyIfTheForceJumps) {
  std::vector<Structure> list;
  const Values random = random_values(1200, 1);
  for (std::size_t k = 0; k < 400; ++k) {
    const double along = 1.05 + 0.25 * random[3 * k], up = 1.05 + 0.25 * random[3 * k + 1];
    list.push_back(strained(fcc(1, 3.7, {"Cu", "Ni"}), {{{along, 0, 0}, {0, k % 3 == 0 ? 1 : along, 0}, {0, 0, up}}}));
    rattle(list.back(), std::pow(10.0, -7 - 7 * random[3 * k + 2]) / 2, k);
  }
  const RelaxOptions options{1e-8, CellFreedom::aniso, 0, 1, full, AxisPressures{2e5, 2e5, std::nullopt}};
  for (const Relaxed& cell : relax(Host(), TightBinding().tabulate({"Cu", "Ni"}), list, options))
    EXPECT_EQ(cell.error, "");
  int stalls = 0;
  for (const Relaxed& cell : relax(Host(), with_jump_at_cutoff(0.05), list, options, 700)) {
    EXPECT_TRUE(cell.report.converged || cell.report.stalled) << cell.error;
    stalls += cell.report.stalled ? 1 : 0;
  }
  EXPECT_GT(stalls, 10);
}

TYPED_TEST(Relaxations, EachAxisMeetsItsPressureOrIsHeld) {
  const EamPotential potential = TightBinding().tabulate({"Cu", "Ni"});
  const Structure start = alloy_with_vacancy(2, 0.05);
  const auto relaxed = [&](CellFreedom cell, const AxisPressures& pressures) {
    return Relaxation<TypeParam>(TypeParam(), potential, start, {1e-8, cell, 0, 1, full, pressures})
        .converge(TypeParam());
  };
  const RelaxReport unequal = relaxed(CellFreedom::aniso, {2e4, -1e4, 0});
  EXPECT_TRUE(within({unequal.stress[0], unequal.stress[1], unequal.stress[2]}, {-2e4, 1e4, 0}, 1e-3));

  // A film on a substrate: a and b are held, and c may tilt.
  const RelaxReport film = relaxed(CellFreedom::full, {std::nullopt, std::nullopt, 5e3});
  EXPECT_EQ(std::tuple(film.cell.vectors[0], film.cell.vectors[1]),
            std::tuple(start.cell.vectors[0], start.cell.vectors[1]));
  EXPECT_TRUE(within({film.stress[2], film.stress[4], film.stress[5]}, {-5e3, 0, 0}, 1e-3));

  const RelaxReport sheet = relaxed(CellFreedom::iso, {1e4, 1e4, std::nullopt});
  EXPECT_EQ(sheet.cell.vectors[2], start.cell.vectors[2]);
  EXPECT_NEAR(sheet.cell.vectors[0][0], sheet.cell.vectors[1][1], 1e-12);
  EXPECT_NEAR(sheet.stress[0] + sheet.stress[1], -2e4, 0.01);

  EXPECT_TRUE(refuses([&] { relaxed(CellFreedom::iso, {0, 1, 0}); }, "different pressures"));
  EXPECT_TRUE(refuses([&] { relaxed(CellFreedom::aniso, {}); }, "all of its axes are held"));
  EXPECT_TRUE(refuses([&] { relaxed(CellFreedom::fixed, {0, 0, 0}); }, "needs a cell that is free"));
  Structure slab = start;
  slab.cell.periodic[2] = false;
  const RelaxOptions presses_vacuum{1e-8, CellFreedom::aniso, 0, 1, full, AxisPressures{0, 0, 1}};
  EXPECT_TRUE(
      refuses([&] { Relaxation<TypeParam>(TypeParam(), potential, slab, presses_vacuum); }, "c is not periodic"));
}

TYPED_TEST(Relaxations, RefusesBadInput) {
  const EamPotential potential = TightBinding().tabulate();
  Structure start = fcc(1, 3.6);
  const auto refuses_with = [&](const RelaxOptions& options, const std::string& part) {
    return refuses([&] { Relaxation<TypeParam>(TypeParam(), potential, start, options).converge(TypeParam()); }, part);
  };
  EXPECT_TRUE(refuses_with({0}, "fmax is 0"));
  EXPECT_TRUE(refuses_with({1e-4, CellFreedom::fixed, 10}, "needs a cell that is free"));
  EXPECT_TRUE(refuses_with({1e-4, CellFreedom::iso, -1e6}, "cannot hold it at this pressure"));
  start.positions[1] = start.positions[0];
  EXPECT_TRUE(refuses_with({}, "atom 0 lies at the same place"));
}

}  // namespace
}  // namespace potentia::test
