#include <potentia/batch.hpp>
#include <potentia/md/minimizer.hpp>

#include "eam/evaluate.hpp"
#include "md/structures.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(Batches);

const std::vector<std::string> batch_elements{"Cu", "Ni", "Ag"};

Structure rattled_fcc(int cells, double lattice_constant, const std::vector<std::string>& elements, int seed) {
  Structure structure = fcc(cells, lattice_constant, elements);
  rattle(structure, 0.06, seed);
  return structure;
}

/// Periodic cells of several sizes, shapes and compositions.
std::vector<Structure> mixed_crystals() {
  std::vector<Structure> list{rattled_fcc(2, 3.7, {"Ni", "Cu"}, 1), rattled_fcc(1, 3.5, {"Cu"}, 2),
                              strained(rattled_fcc(1, 3.6, {"Ag", "Ni"}, 3), {{{1, 0, 0}, {0.1, 1, 0}, {0, 0.05, 1}}}),
                              rattled_fcc(1, 3.6, {"Ni"}, 4)};
  // The same lattice by skewed vectors, with atoms far outside the cell.
  Structure& skewed = list.back();
  skewed.cell.vectors[1][0] += 3 * 3.6;
  skewed.positions[2][2] += 7 * 3.6;
  list.push_back(
      {{{{{0, 1.8, 1.8}, {1.8, 0, 1.8}, {1.8, 1.8, 0}}}, {true, true, true}}, {"Cu"}, {0}, {{0, 0, 0}}, {}, {}});
  return list;
}

/// Those, a slab with fixed atoms, a cluster and no atoms.
std::vector<Structure> mixed_structures() {
  std::vector<Structure> list = mixed_crystals();
  Structure slab = rattled_fcc(1, 3.6, {"Cu", "Ag"}, 5);
  slab.cell.periodic[2] = false;
  slab.fixed = {{true, true, true}, {false, false, true}, {}, {}};
  list.push_back(slab);
  list.push_back({{}, {"", "Ni"}, {1, 1, 1}, {{0, 0, 0}, {2.9, 0, 0}, {1, 2.9, 0}}, {}, {}});
  list.emplace_back();
  return list;
}

void expect_same(const ForceResults& found, const ForceResults& alone, double tolerance) {
  EXPECT_NEAR(found.totals.energy, alone.totals.energy, tolerance);
  for (int k = 0; k < 6; ++k) EXPECT_NEAR(found.totals.virial[k], alone.totals.virial[k], 10 * tolerance);
  ASSERT_EQ(found.forces.size(), alone.forces.size());
  ASSERT_EQ(found.energies.size(), alone.energies.size());
  for (std::size_t i = 0; i < alone.forces.size(); ++i) {
    for (int c = 0; c < 3; ++c) EXPECT_NEAR(found.forces[i][c], alone.forces[i][c], tolerance);
    EXPECT_NEAR(found.energies[i], alone.energies[i], tolerance);
    for (int k = 0; k < 6; ++k) EXPECT_NEAR(found.virials[i][k], alone.virials[i][k], tolerance);
  }
  EXPECT_EQ(found.status.atom_past_table, alone.status.atom_past_table);
}

template <class Exec>
void expect_single_results(const PotentialRef<Host>& on_host, const PotentialRef<Exec>& potential,
                           ForcePrecision precision) {
  const std::vector<Structure> list = mixed_structures();
  for (const Index atoms_per_part : {1000, 10}) {
    const auto found = evaluate(Exec(), potential, list, precision, {true, {}, atoms_per_part});
    ASSERT_EQ(found.size(), list.size());
    for (std::size_t k = 0; k < list.size(); ++k) {
      SCOPED_TRACE(k);
      Relaxation<Host> alone(Host(), on_host, list[k]);
      EXPECT_EQ(found[k].error, "");
      expect_same(found[k].results, alone.results(Host()), precision == full ? 1e-10 : 2e-3);
      const double stress = alone.advance(Host(), 0).stress[3];
      EXPECT_TRUE(std::isnan(stress) ? std::isnan(found[k].stress[3]) : std::abs(found[k].stress[3] - stress) < 20);
    }
  }
}

TYPED_TEST(Batches, EvaluationEqualsSingleCalls) {
  EamPotential adp = with_angular_terms(TightBinding().tabulate(batch_elements, 500));
  adp.zbl = {2.4, 2.7, std::vector(3, std::vector(3, zbl_pair(29, 28)))};
  const EamPotential eam = TightBinding().tabulate(batch_elements, 500);
  const MeamPotential meam = made_up_meam(batch_elements);
  expect_single_results<TypeParam>(eam, eam, mixed);
  expect_single_results<TypeParam>(adp, adp, full);
  expect_single_results<TypeParam>(meam, meam, full);
}

template <class Exec>
void expect_single_minima(const PotentialRef<Host>& on_host, const PotentialRef<Exec>& potential,
                          const std::vector<Structure>& list, const RelaxOptions& settings) {
  const auto found = relax(Exec(), potential, list, settings, 1000, {true});
  for (std::size_t k = 0; k < list.size(); ++k) {
    SCOPED_TRACE(k);
    Relaxation<Host> alone(Host(), on_host, list[k], settings);
    const RelaxReport report = alone.converge(Host());
    const Structure end = alone.state(Host());
    EXPECT_EQ(found[k].error, "");
    EXPECT_TRUE(found[k].report.converged);
    EXPECT_LE(found[k].report.fmax, settings.fmax);
    EXPECT_NEAR(found[k].report.steps, report.steps, 2);
    EXPECT_NEAR(found[k].report.energy, report.energy, 1e-9);
    EXPECT_EQ(found[k].report.cell.vectors, found[k].structure.cell.vectors);
    EXPECT_EQ(found[k].structure.type_names, end.type_names);
    for (std::size_t i = 0; i < end.positions.size(); ++i)
      for (int c = 0; c < 3; ++c) EXPECT_NEAR(found[k].structure.positions[i][c], end.positions[i][c], 1e-5);
    for (int c = 0; c < 9; ++c)
      EXPECT_NEAR(found[k].report.cell.vectors[c / 3][c % 3], end.cell.vectors[c / 3][c % 3], 1e-5);
    expect_same(found[k].results, Relaxation<Host>(Host(), on_host, found[k].structure).results(Host()), 1e-10);
  }
}

// So thin a skin makes the cells build their lists again, each at its own steps.
TYPED_TEST(Batches, RelaxationEqualsSingleCalls) {
  const EamPotential potential = TightBinding().tabulate(batch_elements, 500);
  expect_single_minima<TypeParam>(potential, potential, mixed_structures(), {1e-7, CellFreedom::fixed, 0, 0.15});
  expect_single_minima<TypeParam>(potential, potential, mixed_crystals(),
                                  {1e-7, CellFreedom::full, 0, 0.15, full, AxisPressures{3e4, std::nullopt, 0}});
}

// Several warps share the large cell, and its rows outgrow their room as it shrinks.
TYPED_TEST(Batches, ALargeCellShrinks) {
  TightBinding model;
  model.fade_start = 3.7, model.cutoff = 4.4;
  const EamPotential potential = model.tabulate({"Cu"}, 500);
  expect_single_minima<TypeParam>(potential, potential,
                                  {rattled_fcc(4, 3.9, {"Cu"}, 1), rattled_fcc(1, 3.6, {"Cu"}, 2)},
                                  {1e-6, CellFreedom::iso, 1e6, 0.5});
}

TYPED_TEST(Batches, MeamRelaxesAsInSingleCalls) {
  const MeamPotential potential = made_up_meam({"Cu", "Ni"});
  expect_single_minima<TypeParam>(potential, potential,
                                  {rattled_fcc(1, 3.7, {"Cu"}, 1), rattled_fcc(1, 3.5, {"Ni", "Cu"}, 2)},
                                  {1e-7, CellFreedom::iso, 1e4});
}

TYPED_TEST(Batches, ACellsBitsDoNotDependOnTheOthers) {
  const EamPotential potential = TightBinding().tabulate(batch_elements, 500);
  std::vector<Structure> list = mixed_crystals();
  list.erase(list.begin());
  const RelaxOptions settings{1e-5, CellFreedom::aniso, 0, 0.2};
  const auto first = relax(TypeParam(), potential, list, settings);
  const auto second = relax(TypeParam(), potential, {list.rbegin(), list.rend()}, settings, 10000, {false, {}, 8});
  for (std::size_t k = 0; k < list.size(); ++k) {
    EXPECT_EQ(first[k].structure.positions, second[list.size() - 1 - k].structure.positions);
    EXPECT_EQ(first[k].report.steps, second[list.size() - 1 - k].report.steps);
  }
}

TYPED_TEST(Batches, ABadCellIsReportedAndTheRestGoOn) {
  const EamPotential potential = TightBinding().tabulate(batch_elements, 500);
  const Structure good = rattled_fcc(1, 3.6, {"Cu"}, 1);
  std::vector<Structure> list(16, good);
  list[1].positions[3] = good.positions[2];
  list[3].type_names = {"Xe"};
  list[5].positions[1][0] = NAN;
  list[7].types[2] = 5;
  list[9].cell.vectors[2] = good.cell.vectors[1];
  list[11].types.pop_back();
  list[13] = strained(good, {{{1e-3, 0, 0}, {0, 1e-3, 0}, {0, 0, 1e-3}}});
  list[15].type_names = {""};
  const std::string causes[] = {
      "atom 2 lies at the same place", "no element 'Xe'",         "position of atom 1", "type of atom 2",
      "finite and independent",        "3 types for 4 positions", "too thin",           "type of atom 0"};
  const auto evaluated = evaluate(TypeParam(), potential, list);
  const auto relaxed = relax(TypeParam(), potential, list);
  for (std::size_t k = 0; k < list.size(); k += 2) {
    SCOPED_TRACE(k);
    EXPECT_EQ(evaluated[k].error + relaxed[k].error, "");
    EXPECT_EQ(evaluated[k].results.forces, evaluated[0].results.forces);
    EXPECT_NEAR(relaxed[k].report.energy, 4 * TightBinding().fcc_energy(3.6), 1e-5);
    EXPECT_NE(evaluated[k + 1].error.find(causes[k / 2]), std::string::npos) << evaluated[k + 1].error;
    EXPECT_NE(relaxed[k + 1].error.find(causes[k / 2]), std::string::npos) << relaxed[k + 1].error;
    EXPECT_TRUE(std::isnan(evaluated[k + 1].results.totals.energy) && std::isnan(relaxed[k + 1].report.energy));
    EXPECT_FALSE(relaxed[k + 1].report.converged);
  }
}

TYPED_TEST(Batches, EachCellHasItsOwnStatusAndItsOwnEnd) {
  EamPotential potential = TightBinding().tabulate({"Cu"}, 500);
  potential.rho_max = 30;
  const Structure usual = rattled_fcc(1, 3.6, {"Cu"}, 1), dense = fcc(1, 3);
  const auto evaluated = evaluate(TypeParam(), potential, {usual, dense, usual, dense});
  for (std::size_t k = 0; k < 4; ++k) EXPECT_EQ(evaluated[k].results.status.atom_past_table.has_value(), k % 2 == 1);

  const auto few_steps = relax(TypeParam(), potential, {usual, fcc(1, 3.6)}, {}, 2);
  EXPECT_NE(few_steps[0].error.find("has not converged in 2 steps"), std::string::npos);
  EXPECT_LT(few_steps[0].report.energy, evaluated[0].results.totals.energy);
  EXPECT_TRUE(few_steps[1].report.converged && few_steps[1].report.steps == 0);

  Structure cluster = usual;
  cluster.cell.periodic = {};
  const auto free_cells = relax(TypeParam(), potential, {cluster, usual, dense}, {1e-5, CellFreedom::iso});
  EXPECT_NE(free_cells[0].error.find("none of its axes is periodic"), std::string::npos);
  EXPECT_NEAR(free_cells[1].report.energy, free_cells[2].report.energy, 1e-8);
  EXPECT_TRUE(free_cells[2].results.status.atom_past_table && !free_cells[1].results.status.atom_past_table);
}

/// Notes how many threads the launches of a force field would take.
struct ThreadCounter final : detail::ForceField<Host> {
  int* threads;
  explicit ThreadCounter(int* count) : threads(count) {}
  detail::FieldNeeds needs() const override { return {1}; }
  std::string fingerprint() const override { return {}; }
  void begin(const Host& exec, PositionsRef<Host>, ViewRef<Host, const int*>, const Neighbors<Host>&,
             const ForceOutputs<Host>& outputs, const Index*) override {
    std::fill_n((*outputs.forces).wide.data(), (*outputs.forces).wide.size(), 0);
    *threads = detail::threads_of(exec);
  }
  void copy(const Host&, detail::AtomRange) override {}
  void second_pass(const Host&, detail::AtomRange) override {}
  ForceTotals finish(const Host&) override { return {}; }
  ForceStatus check(const Host&) override { return {}; }
};

TEST(HostThreads, ASmallSystemTakesOneAndALargeOneAll) {
  for (const int cells : {5, 6}) {
    int threads = 0;
    const auto make_field = [&](const auto&) { return std::make_unique<ThreadCounter>(&threads); };
    const detail::md::Minimizer<Host> run(std::make_unique<detail::md::Processes<Host>>(), Host(), make_field,
                                          fcc(cells, 3.6), {});
    EXPECT_EQ(threads, cells == 5 ? 1 : Host().concurrency());
    EXPECT_EQ(detail::threads_of(Host()), Host().concurrency());
  }
}

// The large structure gets all threads, or on a device a single call, and the small ones keep their places.
TYPED_TEST(Batches, ALargeStructureAmongSmallOnes) {
  TightBinding model;
  model.fade_start = 3, model.cutoff = 3.4;
  const std::vector<Structure> list{fcc(1, 3.5), fcc(11, 3.6), fcc(1, 3.7)};
  const auto found = evaluate(TypeParam(), model.tabulate(), list);
  for (std::size_t k = 0; k < 3; ++k)
    EXPECT_NEAR(found[k].results.totals.energy / static_cast<double>(list[k].types.size()),
                model.fcc_energy(3.5 + 0.1 * static_cast<double>(k)), 1e-8);
}

TYPED_TEST(Batches, ProgressCountsAndMayEndTheBatch) {
  const EamPotential potential = TightBinding().tabulate({"Cu"}, 500);
  const std::vector list(5, rattled_fcc(1, 3.6, {"Cu"}, 1));
  detail::batch::Batch<TypeParam> batch(potential, {"Cu"}, full);
  const BatchOptions stops{false, [](Index) { detail::fail("enough"); }};
  EXPECT_TRUE(refuses([&] { batch.relax(TypeParam(), list, {}, 100, stops); }, "enough"));
  std::vector<Index> counts;
  const auto found = batch.relax(TypeParam(), list, {}, 100, {false, [&](Index done) { counts.push_back(done); }});
  EXPECT_TRUE(std::is_sorted(counts.begin(), counts.end()));
  EXPECT_EQ(counts.back(), 5);
  EXPECT_TRUE(found[4].report.converged);

  EXPECT_TRUE(evaluate(TypeParam(), potential, {}).empty());
  EXPECT_TRUE(refuses([&] { relax(TypeParam(), potential, list, {0}); }, "fmax is 0"));
  EXPECT_TRUE(refuses(
      [&] {
        relax(TypeParam(), potential, list, {1e-5, CellFreedom::fixed, 1});
      },
      "needs a cell that"));
  EXPECT_TRUE(refuses([&] { evaluate(TypeParam(), EamPotential{}, list); }, "the potential needs"));
}

}  // namespace
}  // namespace potentia::test
