#include "eam/evaluate.hpp"

#include <algorithm>

namespace potentia::test {
namespace {

POTENTIA_SUITE(EmbeddedAtoms);

constexpr ListKind list_kinds[] = {ListKind::own,        ListKind::own_with_ghosts,
                                   ListKind::padded,     ListKind::padded_transposed,
                                   ListKind::compressed, ListKind::compressed_int};

const std::vector<std::string> alloy{"Cu", "Ni", "Fe"};

Structure warm_alloy(int cells, const std::vector<std::string>& elements = alloy) {
  Structure structure = fcc(cells, 3.6, elements);
  rattle(structure, 0.1, 1);
  return structure;
}

/// Every choice of outputs with Potentia's list, and all or only forces with each of the others.
template <class Exec>
void check_every_call(const EamPotential& potential, const Structure& structure, const EamResults& expected) {
  for (const EamPrecision precision : {full, mixed})
    for (const ListKind kind : list_kinds) {
      SCOPED_TRACE(static_cast<int>(kind));
      Evaluator<Exec> evaluate(potential, structure, precision, kind);
      for (int wanted = 1; wanted <= want_all; wanted += kind == ListKind::own ? 1 : want_all - 1)
        for (const bool add : {false, true}) check_results(evaluate(wanted, add), expected, precision, wanted);
    }
}

TYPED_TEST(EmbeddedAtoms, MatchLammpsThroughEveryKindOfCall) {
  POTENTIA_NEEDS_REFERENCE();
  for_each_case("eam", [](const Case& c) {
    const EamResults expected{c.numbers("/forces"), c.numbers("/energies"), c.numbers("/virials"), c.numbers("/energy"),
                              c.numbers("/virial")};
    const EamPotential potential = c.potential();
    check_every_call<TypeParam>(potential, read_structure(c.path("structure.extxyz")), expected);
    if (c.has("structure.data"))
      check_results(Evaluator<TypeParam>(potential, read_structure(c.path("structure.data")), full)(), expected, full);
  });
}

TYPED_TEST(EmbeddedAtoms, EveryKindOfCallAgreesOnADenseAlloy) {
  TightBinding model;
  model.cutoff = 7.5;  // over 128 neighbours, where the masks end
  const EamPotential potential = model.tabulate(alloy);
  const Structure structure = warm_alloy(2);
  check_every_call<TypeParam>(potential, structure, Evaluator<TypeParam>(potential, structure, full)());
}

TYPED_TEST(EmbeddedAtoms, ACrystalHasItsLatticeSum) {
  const TightBinding copper;
  for (const int cells : {1, 5}) {
    const EamResults found = Evaluator<TypeParam>(copper.tabulate(), fcc(cells, 3.615), full)();
    EXPECT_TRUE(within(found.energies, Values(found.energies.size(), copper.fcc_energy(3.615)), 1e-9));
    EXPECT_LT(largest(found.forces), 1e-12);
  }
  EXPECT_NEAR(copper.fcc_energy(3.615), -3.544, 5e-4);
}

TYPED_TEST(EmbeddedAtoms, ForcesAndVirialAreDerivativesOfTheEnergy) {
  const EamPotential potential = TightBinding().tabulate(alloy);
  const Structure structure = warm_alloy(2);
  const auto slope = [&](const auto& change) {
    constexpr double step = 1e-5;
    double difference = 0;
    for (const double sign : {1, -1}) {
      Structure changed = structure;
      change(changed, sign * step);
      difference += sign * Evaluator<TypeParam>(potential, changed, full)(want_energy).energy[0];
    }
    return difference / (2 * step);
  };
  const EamResults found = Evaluator<TypeParam>(potential, structure, full)();
  for (int i = 0; i < 96; i += 7)
    EXPECT_NEAR(found.forces[i], -slope([&](Structure& s, double h) { s.positions[i / 3][i % 3] += h; }), 1e-7);
  constexpr int axes[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
  for (int k = 0; k < 6; ++k)
    EXPECT_NEAR(found.virial[k], -slope([&](Structure& s, double h) {
                  for (Vec3& x : s.positions) x[axes[k][0]] += h * x[axes[k][1]];
                  for (Vec3& x : s.cell.vectors) x[axes[k][0]] += h * x[axes[k][1]];
                }),
                1e-5);
}

TYPED_TEST(EmbeddedAtoms, AreInvariantUnderRotationTranslationAndPermutation) {
  const EamPotential potential = TightBinding().tabulate(alloy);
  const Structure structure = warm_alloy(4);
  const Mat3 rotation{{{2. / 3, -1. / 3, 2. / 3}, {2. / 3, 2. / 3, -1. / 3}, {-1. / 3, 2. / 3, 2. / 3}}};
  Structure moved = structure;
  for (Vec3& vector : moved.cell.vectors) vector = detail::project(rotation, vector);
  for (Vec3& x : moved.positions) x = detail::project(rotation, {x[0] + 100, x[1] - 7, x[2]});
  std::reverse(moved.positions.begin(), moved.positions.end());
  std::reverse(moved.types.begin(), moved.types.end());
  Evaluator<TypeParam> evaluate(potential, structure, full);
  const EamResults first = evaluate(), found = Evaluator<TypeParam>(potential, moved, full)();
  EXPECT_TRUE(within(found.energies, {first.energies.rbegin(), first.energies.rend()}, 1e-11));
  EXPECT_EQ(Evaluator<TypeParam>(potential, structure, full)().forces, first.forces)
      << "the same input must give the same bits";
}

TYPED_TEST(EmbeddedAtoms, MixedPrecisionHoldsInHugeBoxes) {
  const EamPotential potential = TightBinding().tabulate(alloy);
  for (const double edge : {1e3, 1e6})
    for (const double centre : {0.0, 0.77 * edge}) {
      Structure cluster = warm_alloy(3);
      cluster.cell.vectors = {{{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}}};
      for (Vec3& x : cluster.positions) x = {x[0] + centre - 5, x[1] + centre - 5, x[2] + centre - 5};
      check_results(Evaluator<TypeParam>(potential, cluster, mixed)(), Evaluator<TypeParam>(potential, cluster, full)(),
                    mixed);
    }
}

TYPED_TEST(EmbeddedAtoms, TakeFloatViews) {
  const EamPotential potential = TightBinding().tabulate();
  Structure structure = warm_alloy(3, {"Cu"});
  for (Vec3& x : structure.positions)
    for (double& component : x) component = std::round(component * 0x1p18) * 0x1p-18;  // exact in a float
  for (const EamPrecision precision : {full, mixed})
    check_results(Evaluator<TypeParam, float>(potential, structure, precision)(want_all, true),
                  Evaluator<TypeParam>(potential, structure, full)(), mixed);
}

TYPED_TEST(EmbeddedAtoms, ReportADensityPastTheTableOnAForceOnlyStep) {
  const EamPotential potential = TightBinding().tabulate();
  Evaluator<TypeParam> normal(potential, fcc(2, 3.6), full), squeezed(potential, fcc(2, 2.2), full);
  normal(want_forces);
  squeezed(want_forces);
  EXPECT_EQ(normal.eam.check(TypeParam()).atom_past_table, std::nullopt);
  EXPECT_EQ(squeezed.eam.check(TypeParam()).atom_past_table, 0);
  EXPECT_EQ(squeezed.eam.check(TypeParam()).atom_past_table, std::nullopt);
}

TYPED_TEST(EmbeddedAtoms, RefuseBadContentsByAtom) {
  const TypeParam exec;
  const EamPotential potential = TightBinding().tabulate();
  EXPECT_TRUE(refuses([&] { Eam<TypeParam>(exec, potential, {"cu"}); }, "no element 'cu', only Cu"));
  EXPECT_TRUE(refuses([&] { Eam<TypeParam>(exec, {}, {}); }, "positive"));
  for (const EamPrecision precision : {full, mixed}) {
    Eam<TypeParam> eam(exec, potential, {"", "Cu"}, precision);
    EXPECT_TRUE(refuses([&] { eam.forces(exec, {}); }, "densities() must come first"));
    const auto run = [&](double distance, const std::vector<int>& types, const std::vector<int>& offsets,
                         const std::vector<int>& indices) {
      const auto starts = upload<TypeParam>(offsets), entries = upload<TypeParam>(indices);
      eam.densities(exec, upload<TypeParam>(std::vector<Vec3>{{0, 0, 0}, {distance, 0, 0}}), upload<TypeParam>(types),
                    Neighbors<TypeParam>::compressed(starts, entries));
      eam.forces(exec, {});
      eam.check(exec);
    };
    EXPECT_TRUE(refuses([&] { run(2, {1, 0}, {0, 1, 2}, {1, 0}); }, "the type of atom 1"));
    EXPECT_TRUE(refuses([&] { run(NAN, {1, 1}, {0, 1, 2}, {1, 0}); }, "the position of atom 1"));
    EXPECT_TRUE(refuses([&] { run(2, {1, 1}, {0, 1, 2}, {1, -4}); }, "the neighbours of atom 1"));
    EXPECT_TRUE(refuses([&] { run(2, {1, 1}, {0, 1, 9}, {1, 0}); }, "the neighbours of atom 1"));
    EXPECT_TRUE(refuses([&] { run(0, {1, 1}, {0, 1, 2}, {1, 0}); }, "atom 0 lies at the same place"));
    EXPECT_TRUE(refuses([&] { run(2, {1, 1}, {0, 1}, {1}); }, "a ghost near it got no F'"));
    EXPECT_TRUE(refuses([&] { run(2, {1}, {0, 1, 2}, {1, 0}); }, "types has extents (1), expected (2)"));
    EXPECT_NO_THROW(run(2, {1, 1}, {0, 1, 2}, {1, 0}));
  }
  EXPECT_EQ(Evaluator<TypeParam>(potential, Structure{}, full)().energy, Values{0});
}

}  // namespace
}  // namespace potentia::test
