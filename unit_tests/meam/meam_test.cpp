#include "meam/evaluate.hpp"
#include "meam/plain_sums.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(ModifiedAtoms);

const std::vector<std::string> eight_names{"A", "B", "C", "D", "E", "F", "G", "H"};

/// Made-up elements whose numbers all differ, so that a swapped index shows. Second neighbours are partly screened.
/// The variants take each weighting with each G.
MeamPotential varied_meam(int elements, int variant = 2) {
  constexpr int ibars[] = {3, 0, -5, 1, 4};
  MeamPotential potential;
  for (int a = 0; a < elements; ++a) {
    const MeamReference reference{a == 1 ? MeamLattice::hcp : MeamLattice::fcc, 3.5 + 0.1 * a, 2.55 - 0.02 * a,
                                  5.1 - 0.1 * a};
    potential.elements.push_back({eight_names[a],
                                  60,
                                  29 - a,
                                  reference,
                                  0.9 + 0.02 * a,
                                  {3.8 + 0.1 * a, 2.2 - 0.1 * a, 5 - 0.2 * a, 2 + 0.3 * a},
                                  {2.7 + 0.2 * a, 3 - 0.3 * a, variant % 2 == 0 ? 2.0 + a : -7.0 + 0.5 * a},
                                  1 + 0.05 * a,
                                  ibars[(variant + a) % 5]});
    for (int b = 0; b <= a; ++b)
      for (int k = 0; k < elements; ++k)
        potential.screening[{b, a, k}] = {0.3 + 0.23 * ((a + 2 * b + 3 * k) % 5), 2 + 0.5 * ((2 * a + b + k) % 4)};
  }
  potential.cutoff = 4.4, potential.cutoff_width = 0.3;
  potential.ialloy = variant % 3;
  potential.mixture_ref_t = variant % 4 == 1, potential.emb_lin_neg = variant % 4 < 2;
  return potential;
}

Structure with_vacancy(int elements, int cells = 2, double lattice_constant = 3.6, double sigma = 0.15) {
  Structure crystal = fcc(cells, lattice_constant, {eight_names.begin(), eight_names.begin() + elements});
  rattle(crystal, sigma, 1);
  crystal.positions.pop_back(), crystal.types.pop_back();
  return crystal;
}

Structure opened(Structure structure) {
  structure.cell.periodic = {};
  return structure;
}

/// A crystal, a free cluster, a cell much smaller than the cutoff, and a slab.
std::vector<Structure> meam_structures(int elements) {
  Structure thin = with_vacancy(elements, 1, 3.3), slab = with_vacancy(elements, 2, 4.1, 0.35);
  thin.cell.vectors[2][0] = 1.1;
  slab.cell.periodic[2] = false;
  return {with_vacancy(elements), opened(with_vacancy(elements, 2, 3.5, 0.25)), thin, slab};
}

void check_same(const MeamResults& found, const MeamResults& expected, double tolerance) {
  EXPECT_NEAR(found.energy, expected.energy, tolerance * std::max(1.0, std::abs(expected.energy)));
  for (const auto part : {&MeamResults::virial, &MeamResults::forces, &MeamResults::energies, &MeamResults::virials})
    EXPECT_TRUE(within(found.*part, expected.*part, tolerance * std::max(1.0, largest(expected.*part))));
}

template <class Move>
Structure with_points_moved(Structure structure, const Move& move) {
  for (Vec3& x : structure.positions) x = move(x);
  for (Vec3& x : structure.cell.vectors) x = move(x);
  return structure;
}

constexpr int virial_axes[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};

TYPED_TEST(ModifiedAtoms, GiveTheEnergiesOfThePlainSums) {
  for (int variant = 0; variant < 6; ++variant) {
    const int elements = variant == 2 ? 1 : variant == 5 ? 8 : 3;
    const MeamPotential potential = varied_meam(elements, variant);
    const PlainMeam plain(potential);
    Meam<TypeParam> meam(TypeParam(), potential, with_vacancy(elements).type_names);
    for (const Structure& structure : meam_structures(elements)) {
      SCOPED_TRACE(variant);
      const MeamResults found = evaluate_meam(meam, structure, MeamList::own, false);
      const Values expected = plain.energies(structure);
      EXPECT_TRUE(within(found.energies, expected, 1e-11));
      EXPECT_NEAR(found.energy, std::accumulate(expected.begin(), expected.end(), 0.0), 1e-10);
    }
  }
}

TYPED_TEST(ModifiedAtoms, GiveTheGradientOfTheirEnergy) {
  constexpr double h = 2e-6;
  for (int variant = 0; variant < 6; ++variant) {
    const int elements = variant == 2 ? 1 : 3;
    const MeamPotential potential = varied_meam(elements, variant);
    Meam<TypeParam> meam(TypeParam(), potential, with_vacancy(elements).type_names);
    Meam<Host> on_host(Host(), potential, with_vacancy(elements).type_names);
    const auto slope = [&](const auto& displaced) {
      return (evaluate_meam(on_host, displaced(h)).energy - evaluate_meam(on_host, displaced(-h)).energy) / (2 * h);
    };
    for (const Structure& structure : meam_structures(elements)) {
      SCOPED_TRACE(variant);
      const MeamResults found = evaluate_meam(meam, structure);
      // Along a random direction, every force counts.
      const Values direction = random_values(found.forces.size(), variant);
      const double work = slope([&](double step) {
        Structure moved = structure;
        for (std::size_t i = 0; i < direction.size(); ++i) moved.positions[i / 3][i % 3] += step * direction[i];
        return moved;
      });
      EXPECT_NEAR(std::inner_product(direction.begin(), direction.end(), found.forces.begin(), 0.0), -work, 1e-6);
      for (int k = 0; k < 6; ++k) {
        const double by_strain = slope([&](double step) {
          return with_points_moved(structure, [&](Vec3 x) {
            x[virial_axes[k][0]] += step * x[virial_axes[k][1]];
            return x;
          });
        });
        double sum = 0;
        for (std::size_t i = k; i < found.virials.size(); i += 6) sum += found.virials[i];
        EXPECT_NEAR(found.virial[k], -by_strain, 1e-5);
        EXPECT_NEAR(sum, found.virial[k], 1e-10);
      }
    }
  }
}

TYPED_TEST(ModifiedAtoms, TurnWithTheStructure) {
  const Mat3 rotation{{{2. / 3, -1. / 3, 2. / 3}, {2. / 3, 2. / 3, -1. / 3}, {-1. / 3, 2. / 3, 2. / 3}}};
  const auto turned = [&](const Vec3& x) { return detail::combine(x, rotation); };
  const MeamPotential potential = varied_meam(3, 1);
  const Structure structure = with_vacancy(3);
  const MeamResults before = evaluate_meam<TypeParam>(potential, structure);
  const MeamResults after = evaluate_meam<TypeParam>(potential, with_points_moved(structure, turned));
  std::vector<Vec3> expected;
  for (std::size_t i = 0; i < before.forces.size(); i += 3)
    expected.push_back(turned({before.forces[i], before.forces[i + 1], before.forces[i + 2]}));
  EXPECT_TRUE(within(after.energies, before.energies, 1e-11));
  EXPECT_TRUE(within(after.forces, flat(expected), 1e-10));
}

TYPED_TEST(ModifiedAtoms, GiveTheSameWithEveryListAndPrecision) {
  const MeamPotential potential = varied_meam(3, 0);
  const Structure structure = with_vacancy(3);
  const MeamResults expected = evaluate_meam(potential, structure);
  Meam<TypeParam> meam(TypeParam(), potential, structure.type_names);
  for (const MeamList form :
       {MeamList::own, MeamList::own_with_ghosts, MeamList::padded_transposed, MeamList::compressed})
    check_same(evaluate_meam(meam, structure, form), expected, 1e-11);
  check_same(evaluate_meam<TypeParam>(potential, structure, ForcePrecision::mixed), expected, 1e-4);
}

TYPED_TEST(ModifiedAtoms, GiveTheSameBitsOnARerunAndAddToTheOutputs) {
  // On the host, these are enough atoms for two threads.
  const Structure structure = with_vacancy(2, 4);
  const MeamPotential potential = varied_meam(2);
  Meam<TypeParam> meam(TypeParam(), potential, structure.type_names);
  const MeamResults first = evaluate_meam(meam, structure);
  check_same(evaluate_meam(meam, structure), first, 0);
  check_same(evaluate_meam<Host>(potential, structure), first, 1e-11);

  const auto x = upload<TypeParam>(structure.positions);
  NeighborList<TypeParam> list(structure.cell, meam.reach(), 0, ListKind::full);
  list.update(TypeParam(), x);
  const auto forces = upload_as<TypeParam, float>(first.forces, x.extent(0), 3);
  meam.compute(TypeParam(), x, upload<TypeParam>(structure.types), list.neighbors(), {forces, {}, {}, true});
  Values twice = first.forces;
  for (double& force : twice) force *= 2;
  EXPECT_TRUE(within(reals_of(forces), twice, 1e-5));
}

TYPED_TEST(ModifiedAtoms, LetAnAtomBeyondTheCutoffScreen) {
  MeamPotential potential = varied_meam(1);
  potential.screening[{0, 0, 0}] = {2.5, 4}, potential.cutoff_width = 0.1;
  // The third atom is 4.67 from the first, and its ellipse has C = 3.44.
  Structure trimer = opened(with_vacancy(1, 1));
  trimer.positions = {{0, 0, 0}, {4.25, 0, 0}, {3.2, 3.4, 0}};
  const Values screened = evaluate_meam<TypeParam>(potential, trimer).energies;
  EXPECT_TRUE(within(screened, PlainMeam(potential).energies(trimer), 1e-12));
  trimer.positions[2][1] = 20;
  const Values unscreened = evaluate_meam<TypeParam>(potential, trimer).energies;
  EXPECT_GT(std::abs(screened[0] - unscreened[0]), 1e-3);
  EXPECT_EQ(unscreened[2], 0);
}

TYPED_TEST(ModifiedAtoms, TakeAtomsInALineAndOnTheLimitsOfScreening) {
  MeamPotential potential = varied_meam(1);
  Structure crystal = fcc(2, 3.6, {"A"}), line = opened(crystal);
  for (std::size_t i = 0; i < line.positions.size(); ++i)
    line.positions[i] = detail::scaled({1.2, 0.8, 1.4}, double(i));
  // Atoms in a line have C = 0, and the crystal has C = 1 and C = 3.
  for (const MeamScreening limits : {MeamScreening{0, 2.8}, {1, 3}, {-0.5, 0.8}}) {
    potential.screening[{0, 0, 0}] = limits;
    for (const Structure& structure : {crystal, line})
      EXPECT_TRUE(within(evaluate_meam<TypeParam>(potential, structure).energies,
                         PlainMeam(potential).energies(structure), 1e-11));
    EXPECT_LT(largest(evaluate_meam<TypeParam>(potential, crystal).forces), 1e-11);
  }
}

TYPED_TEST(ModifiedAtoms, TakeScreeningThatClosesNoPair) {
  // On a device, an atom has more triples than can be listed at once.
  MeamPotential potential = varied_meam(1);
  potential.screening[{0, 0, 0}] = {-4, 4};
  const Structure crystal = with_vacancy(1);
  const MeamResults found = evaluate_meam<TypeParam>(potential, crystal);
  EXPECT_TRUE(within(found.energies, PlainMeam(potential).energies(crystal), 1e-11));
  check_same(found, evaluate_meam(potential, crystal), 1e-11);
}

TYPED_TEST(ModifiedAtoms, TakeCrowdedAtomsAndHugeForces) {
  // On a device, the inner atoms have more neighbours than fit into scratch. Two atoms nearly touch.
  const MeamPotential potential = varied_meam(2);
  Structure crowd = opened(with_vacancy(2, 3, 2.2));
  crowd.positions[1] = detail::combine({1, 1, 0}, {crowd.positions[0], {0.02, 0.01, 0.03}, {}});
  const MeamResults expected = evaluate_meam(potential, crowd);
  EXPECT_GT(largest(expected.forces), 1e6);
  EXPECT_TRUE(within(expected.energies, PlainMeam(potential).energies(crowd), 1e-9));
  Meam<TypeParam> meam(TypeParam(), potential, crowd.type_names);
  for (const MeamList form : {MeamList::own, MeamList::compressed})
    check_same(evaluate_meam(meam, crowd, form), expected, 1e-12);
}

TYPED_TEST(ModifiedAtoms, GiveNoEnergyForAtomsAtOnePlace) {
  const TypeParam exec;
  Meam<TypeParam> meam(exec, varied_meam(1), {"A"});
  const auto x = upload<TypeParam>(std::vector<Vec3>{{0, 0, 0}, {2.5, 0, 0}, {0, 0, 0}});
  NeighborList<TypeParam> list(Cell{}, meam.reach(), 0, ListKind::full);
  list.update(exec, x);
  const auto energies = allocate<TypeParam, double>(3);
  meam.compute(exec, x, upload<TypeParam>(std::vector<int>(3)), list.neighbors(), {{}, energies});
  const Values found = reals_of(energies);
  EXPECT_TRUE(std::isnan(found[0]) && std::isfinite(found[1]) && std::isnan(found[2]));
  EXPECT_TRUE(refuses([&] { meam.check(exec); }, "atom 0 lies at the same place"));
}

TYPED_TEST(ModifiedAtoms, RefuseBadInputByName) {
  const TypeParam exec;
  const MeamPotential potential = varied_meam(1);
  EXPECT_TRUE(refuses([&] { Meam<TypeParam>(exec, potential, {"a"}); }, "no element 'a', only A"));
  Meam<TypeParam> meam(exec, potential, {"", "A"});
  const auto run = [&](double distance, const std::vector<int>& types, const std::vector<int>& offsets,
                       const std::vector<int>& indices, PairListing listing = PairListing::full) {
    const auto starts = upload<TypeParam>(offsets), entries = upload<TypeParam>(indices),
               kinds = upload<TypeParam>(types);
    const auto x = upload<TypeParam>(std::vector<Vec3>{{0, 0, 0}, {distance, 0, 0}});
    meam.compute(exec, x, kinds, Neighbors<TypeParam>::compressed(starts, entries, listing), {});
    meam.check(exec);
  };
  EXPECT_TRUE(refuses([&] { run(2, {1, 0}, {0, 1, 2}, {1, 0}); }, "Meam: the type of atom 1"));
  EXPECT_TRUE(refuses([&] { run(NAN, {1, 1}, {0, 1, 2}, {1, 0}); }, "the position of atom 1"));
  EXPECT_TRUE(refuses([&] { run(2, {1, 1}, {0, 1, 2}, {1, -4}); }, "the neighbours of atom 1"));
  EXPECT_TRUE(refuses([&] { run(2, {1, 1}, {0, 1, 3}, {1, 0}); }, "the neighbours of atom 1"));
  EXPECT_TRUE(refuses(
      [&] {
        run(2, {1, 1}, {0, 0, 1025}, std::vector<int>(1025));
      },
      "reach of atom 1; the limit is 1024"));
  EXPECT_TRUE(refuses([&] { run(2, {1, 1}, {0, 1, 1}, {1}, PairListing::half); }, "needs a full list"));
  EXPECT_TRUE(refuses([&] { run(2, {1}, {0, 1, 2}, {1, 0}); }, "types has extents (1), expected (2)"));
  EXPECT_NO_THROW(run(2, {1, 1}, {0, 1, 2}, {1, 0}));

  const auto with_list = [&](double cutoff, ListKind kind, std::size_t atoms) {
    const auto x = upload<TypeParam>(std::vector<Vec3>(atoms));
    NeighborList<TypeParam> list(Cell{}, cutoff, 0, kind);
    list.update(exec, x);
    return meam.compute(exec, x, upload<TypeParam>(std::vector<int>(atoms, 1)), list.neighbors(),
                        {{}, {}, {}, false, true});
  };
  EXPECT_TRUE(refuses([&] { with_list(meam.reach(), ListKind::fastest, 1); }, "ListKind::full"));
  EXPECT_TRUE(refuses([&] { with_list(meam.reach() - 0.01, ListKind::full, 1); }, "reach()"));
  const auto dimer = upload<TypeParam>(std::vector<Vec3>{{0, 0, 0}, {2.5, 0, 0}});
  NeighborList<TypeParam> with_ghost(Cell{}, meam.reach(), 0);
  with_ghost.update(exec, dimer, 1);
  const auto both_types = upload<TypeParam>(std::vector<int>(2, 1));
  EXPECT_TRUE(refuses([&] { meam.compute(exec, dimer, both_types, with_ghost.neighbors(), {}); }, "ListKind::full"));
  for (const std::size_t atoms : {0, 1}) EXPECT_EQ(with_list(meam.reach(), ListKind::full, atoms).energy, 0);
}

}  // namespace
}  // namespace potentia::test
