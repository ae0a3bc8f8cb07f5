// The ZBL overlay, against its formula and against finite differences.
#include "eam/evaluate.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(ZblOverlay);

EamPotential screened(EamPotential potential, double inner, double outer) {
  add_zbl(potential, inner, outer);
  return potential;
}

/// A crystal in which two pairs are close: one of them across the cell's face.
Structure struck_alloy(const std::vector<std::string>& elements) {
  Structure structure = warm_alloy(3, elements);
  const auto place_near = [&](int atom, int target, const Vec3& d) {
    for (int v = 0; v < 3; ++v) structure.positions[atom][v] = structure.positions[target][v] + d[v];
  };
  place_near(41, 40, {0.5, 0.4, -0.3});
  place_near(35, 0, {structure.cell.vectors[0][0] - 1.1, 0.6, 0.5});
  return structure;
}

Values difference(Values a, const Values& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
  return a;
}

// The values are those of LAMMPS 22 Jul 2025, with `pair_style zbl 0.5 2.0` and `pair_coeff * * 29 29`.
TYPED_TEST(ZblOverlay, AddsLammpsEnergyAndForceToADimer) {
  const EamPotential plain = TightBinding().tabulate();
  for (const auto& [r, energy, force] : {Vec3{0.3, 5821.52240180687, 47606.3408527728},
                                         Vec3{1.5, 7.74916783023102, 52.5652408525746}, Vec3{2.0, 0, 0}}) {
    Structure dimer;
    dimer.type_names = {"Cu"}, dimer.types = {0, 0}, dimer.positions = {{0, 0, 0}, {r, 0, 0}};
    const EamResults with = Evaluator<TypeParam>(screened(plain, 0.5, 2), dimer, full)();
    const EamResults without = Evaluator<TypeParam>(plain, dimer, full)();
    EXPECT_NEAR(with.energy[0] - without.energy[0], energy, 1e-10 * std::max(1.0, energy));
    EXPECT_TRUE(
        within(difference(with.forces, without.forces), {-force, 0, 0, force, 0, 0}, 1e-10 * std::max(1.0, force)));
    EXPECT_NEAR(with.virial[0] - without.virial[0], r * force, 1e-10 * std::max(1.0, force));
  }
}

TYPED_TEST(ZblOverlay, ForcesAreTheEnergysGradient) {
  const EamPotential plain = TightBinding().tabulate(alloy), potential = screened(plain, 1, 2.6);
  const auto overlay = [&](const Structure& structure, Values EamResults::*part) {
    return difference(Evaluator<TypeParam>(potential, structure, full)().*part,
                      Evaluator<TypeParam>(plain, structure, full)().*part);
  };
  const Structure structure = struck_alloy(alloy);
  const Values forces = overlay(structure, &EamResults::forces);
  constexpr double step = 1e-5;
  for (const int atom : {0, 7, 41}) {
    Structure ahead = structure, behind = structure;
    ahead.positions[atom][1] += step, behind.positions[atom][1] -= step;
    const double slope =
        (overlay(ahead, &EamResults::energy)[0] - overlay(behind, &EamResults::energy)[0]) / (2 * step);
    EXPECT_NEAR(forces[3 * atom + 1], -slope, 1e-6 * std::max(1.0, std::abs(slope))) << atom;
    EXPECT_GT(std::abs(slope), 1e-4) << atom;
  }
}

TYPED_TEST(ZblOverlay, IsTheSameThroughEveryKindOfCall) {
  for (const std::vector<std::string>& elements : {alloy, {"Cu"}}) {
    const Structure structure = struck_alloy(elements);
    const EamPotential potential = screened(TightBinding().tabulate(elements), 1, 2.6);
    const EamResults expected = Evaluator<TypeParam>(potential, structure, full)();
    const auto check = [&](ListForm kind, PairListing listing) {
      for (const EamPrecision precision : {full, mixed}) {
        Evaluator<TypeParam> evaluate(potential, structure, precision, kind, listing);
        for (const int wanted : {int{want_forces}, want_forces | want_energy, int{want_virial}, int{want_all}})
          for (const bool add : {false, true}) check_results(evaluate(wanted, add), expected, precision, wanted);
      }
    };
    check(ListForm::own, PairListing::full);
    check(ListForm::own_with_ghosts, PairListing::full);
    check(ListForm::pairs_once, PairListing::full);
    for (const PairListing listing : {PairListing::full, PairListing::half, PairListing::half_newton_off})
      check(ListForm::padded, listing);
  }
}

TYPED_TEST(ZblOverlay, RefusesWhatMakesNoSense) {
  const EamPotential sound = screened(TightBinding().tabulate(alloy), 1, 2);
  const auto check = [&](const char* cause, const auto& change) {
    EamPotential potential = sound;
    EXPECT_TRUE(refuses([&] { change(potential), Eam<TypeParam>(TypeParam(), potential, alloy); }, cause));
  };
  check("inner <= outer", [](EamPotential& p) { p.zbl.inner = 3; });
  check("the potential's cutoff", [](EamPotential& p) { p.zbl.outer = 2 * p.cutoff; });
  check("for each pair", [](EamPotential& p) { p.zbl.pairs[1].pop_back(); });
  check("the same for a-b", [](EamPotential& p) { p.zbl.pairs[0][1].strength = 1; });
  check("'Ni2' is not a chemical symbol", [](EamPotential& p) { p.elements[1].name = "Ni2", add_zbl(p, 1, 2); });
}

}  // namespace
}  // namespace potentia::test
