#include "eam/evaluate.hpp"

#include <algorithm>
#include <random>

namespace potentia::test {
namespace {

POTENTIA_SUITE(EmbeddedAtoms);

constexpr std::pair<ListForm, PairListing> list_kinds[] = {{ListForm::own, PairListing::full},
                                                           {ListForm::own_with_ghosts, PairListing::full},
                                                           {ListForm::pairs_once, PairListing::full},
                                                           {ListForm::padded, PairListing::full},
                                                           {ListForm::padded_transposed, PairListing::full},
                                                           {ListForm::compressed, PairListing::full},
                                                           {ListForm::compressed_int, PairListing::full},
                                                           {ListForm::padded_transposed, PairListing::half},
                                                           {ListForm::compressed, PairListing::half},
                                                           {ListForm::padded, PairListing::half_newton_off}};

/// The same made-up alloy without and with angular terms.
std::array<EamPotential, 2> both_models(const TightBinding& model = {}, const std::vector<std::string>& names = alloy) {
  return {model.tabulate(names), with_angular_terms(model.tabulate(names))};
}

/// Every choice of outputs with Potentia's list, and all or only forces with each of the others.
template <class Exec>
void check_every_call(const EamPotential& potential, const Structure& structure, const EamResults& expected) {
  for (const EamPrecision precision : {full, mixed})
    for (const auto& [kind, listing] : list_kinds) {
      SCOPED_TRACE(10 * static_cast<int>(kind) + static_cast<int>(listing));
      Evaluator<Exec> evaluate(potential, structure, precision, kind, listing);
      for (int wanted = 1; wanted <= want_all; wanted += kind == ListForm::own ? 1 : want_all - 1)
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
  const Structure structure = warm_alloy(2);
  for (const EamPotential& potential : both_models(model))
    check_every_call<TypeParam>(potential, structure, Evaluator<TypeParam>(potential, structure, full)());
}

TYPED_TEST(EmbeddedAtoms, EveryKindOfCallAgreesWhenThreadsShareAtomsInRandomOrder) {
  TightBinding model;
  model.fade_start = 3.8, model.cutoff = 4.6;
  Structure structure = warm_alloy(5, {"Cu"});
  std::shuffle(structure.positions.begin(), structure.positions.end(), std::mt19937(1));
  for (const EamPotential& potential : both_models(model, {"Cu"})) {
    // A full list is the one that no two threads share.
    check_every_call<TypeParam>(potential, structure,
                                Evaluator<TypeParam>(potential, structure, full, ListForm::compressed)());
  }
}

TYPED_TEST(EmbeddedAtoms, TheBitsDoNotDependOnEarlierCalls) {
  TightBinding model;
  model.cutoff = 10.5;  // far more pairs than the host's cache holds, and rows that are longer than its blocks
  const Structure structure = warm_alloy(4);
  for (const EamPotential& potential : both_models(model)) {
    Evaluator<TypeParam> evaluate(potential, structure, full, ListForm::own);
    const EamResults first = evaluate();
    check_results(Evaluator<TypeParam>(potential, structure, full, ListForm::compressed)(), first, full);
    for (const int before : {want_all, want_forces}) {
      evaluate(before);
      const EamResults again = evaluate();
      EXPECT_EQ(std::tie(again.forces, again.energies, again.virials),
                std::tie(first.forces, first.energies, first.virials));
    }
  }
}

TYPED_TEST(EmbeddedAtoms, AngularTermsFollowThePaper) {
  const auto [plain, angular] = both_models();
  Structure cluster = warm_alloy(2);
  cluster.cell = {};
  Values expected = Evaluator<TypeParam>(plain, cluster, full)().energies;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    Vec3 mu{};
    Mat3 lambda{};
    for (std::size_t j = 0; j < expected.size(); ++j) {
      const Vec3 d = detail::combine({1, -1, 0}, {cluster.positions[j], cluster.positions[i], {}});
      const int a = cluster.types[i], b = cluster.types[j];
      for (int v = 0; v < 3; ++v) {
        mu[v] += dipole_function(a, b, detail::norm(d), plain.cutoff) * d[v];
        for (int w = 0; w < 3; ++w)
          lambda[v][w] += quadrupole_function(a, b, detail::norm(d), plain.cutoff) * d[v] * d[w];
      }
    }
    expected[i] += detail::dot(mu, mu) / 2 - std::pow(lambda[0][0] + lambda[1][1] + lambda[2][2], 2) / 6;
    for (const Vec3& row : lambda) expected[i] += detail::dot(row, row) / 2;
  }
  EXPECT_TRUE(within(Evaluator<TypeParam>(angular, cluster, full)().energies, expected, 1e-10));
}

TYPED_TEST(EmbeddedAtoms, AboveItsTableFIsStraightInEamAndFlatInAdp) {
  for (EamPotential potential : both_models({}, {"Cu"})) {
    // F = -rho up to 4, in a crystal that has no dipoles or quadrupoles.
    potential.drho = 1, potential.rho_max = 4;
    potential.elements[0].embedding = {0, -1, -2, -3, -4};
    potential.elements[0].pair[0].assign(potential.elements[0].pair[0].size(), 0);
    const double energy = Evaluator<TypeParam>(potential, fcc(1, 3.6), full)().energies[0];
    if (potential.elements[0].dipole.empty())
      EXPECT_LT(energy, -15);
    else
      EXPECT_NEAR(energy, -4, 1e-12);
  }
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

template <class Exec>
void check_derivatives(const EamPotential& potential) {
  const Structure structure = warm_alloy(2);
  const auto slope = [&](const auto& change) {
    constexpr double step = 1e-5;
    double difference = 0;
    for (const double sign : {1, -1}) {
      Structure changed = structure;
      change(changed, sign * step);
      difference += sign * Evaluator<Exec>(potential, changed, full)(want_energy).energy[0];
    }
    return difference / (2 * step);
  };
  const EamResults found = Evaluator<Exec>(potential, structure, full)();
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

TYPED_TEST(EmbeddedAtoms, ForcesAndVirialAreDerivativesOfTheEnergy) {
  for (const EamPotential& potential : both_models()) check_derivatives<TypeParam>(potential);
}

template <class Exec>
void check_invariance(const EamPotential& potential) {
  const Structure structure = warm_alloy(4);
  const Mat3 rotation{{{2. / 3, -1. / 3, 2. / 3}, {2. / 3, 2. / 3, -1. / 3}, {-1. / 3, 2. / 3, 2. / 3}}};
  Structure moved = structure;
  for (Vec3& vector : moved.cell.vectors) vector = detail::project(rotation, vector);
  for (Vec3& x : moved.positions) x = detail::project(rotation, {x[0] + 100, x[1] - 7, x[2]});
  std::reverse(moved.positions.begin(), moved.positions.end());
  std::reverse(moved.types.begin(), moved.types.end());
  Evaluator<Exec> evaluate(potential, structure, full);
  const EamResults first = evaluate(), found = Evaluator<Exec>(potential, moved, full)();
  EXPECT_TRUE(within(found.energies, {first.energies.rbegin(), first.energies.rend()}, 1e-11));
  EXPECT_EQ(Evaluator<Exec>(potential, structure, full)().forces, first.forces)
      << "the same input must give the same bits";
}

TYPED_TEST(EmbeddedAtoms, AreInvariantUnderRotationTranslationAndPermutation) {
  for (const EamPotential& potential : both_models()) check_invariance<TypeParam>(potential);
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

TYPED_TEST(EmbeddedAtoms, MixedPrecisionKeepsItsBoundOnTablesWithStepsAndRaggedSlopes) {
  const auto [smooth, angular] = both_models();
  EXPECT_EQ(mixed_precision_warning(smooth, alloy), std::nullopt);
  EXPECT_EQ(mixed_precision_warning(angular, alloy), std::nullopt);
  EamPotential ragged = TightBinding().tabulate(alloy, 10000), stepped = smooth, stepped_dipole = angular;
  for (std::size_t k = 0; k < 10000; k += 5) ragged.elements[0].pair[0][k] += 2e-3;
  // Both steps lie among the second neighbours, at 3.6 angstrom.
  for (std::size_t k = 0; k < 1741; ++k) {
    stepped.elements[1].density[0][k] += 0.3;
    stepped_dipole.elements[2].dipole[2][k] += 0.3;
  }
  const Structure structure = warm_alloy(6);
  for (const auto& [potential, table] :
       {std::pair(ragged, "pair table of Cu-Cu"), std::pair(stepped, "density table of Ni-Cu"),
        std::pair(stepped_dipole, "dipole table of Fe-Fe")}) {
    EXPECT_NE(mixed_precision_warning(potential, alloy).value_or("").find(table), std::string::npos) << table;
    check_results(Evaluator<TypeParam>(potential, structure, mixed)(),
                  Evaluator<TypeParam>(potential, structure, full)(), mixed);
  }
  EXPECT_EQ(mixed_precision_warning(ragged, {"Ni", "Fe"}), std::nullopt) << "only the elements in use count";
  EXPECT_TRUE(refuses([] { mixed_precision_warning({}, {}); }, "positive"));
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
  EamPotential lopsided = with_angular_terms(potential);
  lopsided.elements[0].quadrupole.clear();
  EXPECT_TRUE(refuses([&] { Eam<TypeParam>(exec, lopsided, {}); }, "a table of each kind"));
  for (const auto& variant : {std::pair(full, PairListing::full), std::pair(mixed, PairListing::full),
                              std::pair(full, PairListing::half), std::pair(mixed, PairListing::half_newton_off)}) {
    Eam<TypeParam> eam(exec, potential, {"", "Cu"}, variant.first);
    EXPECT_TRUE(refuses([&] { eam.forces(exec, {}); }, "densities() must come first"));
    const auto run = [&](double distance, const std::vector<int>& types, const std::vector<int>& offsets,
                         const std::vector<int>& indices) {
      const auto starts = upload<TypeParam>(offsets), entries = upload<TypeParam>(indices);
      eam.densities(exec, upload<TypeParam>(std::vector<Vec3>{{0, 0, 0}, {distance, 0, 0}}), upload<TypeParam>(types),
                    Neighbors<TypeParam>::compressed(starts, entries, variant.second));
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
    const auto first = upload<TypeParam>(std::vector<int>{0});
    EXPECT_TRUE(refuses([&] { eam.pack(exec, first, poisoned<TypeParam>(2)); }, "extents (2), expected (1)"));
    EXPECT_TRUE(refuses([&] { eam.add_densities(exec, first, poisoned<TypeParam>(1)); },
                        variant.second == PairListing::half ? "must come before" : "only a list with"));
  }
  EXPECT_EQ(Evaluator<TypeParam>(potential, Structure{}, full)().energy, Values{0});
}

}  // namespace
}  // namespace potentia::test
