// Many small cells at once.
#include <potentia/batch.hpp>
#include <potentia/batch/packed/relaxation.hpp>

#include "eam/workloads.hpp"

namespace potentia::bench {
namespace {

constexpr int cells_in_batch = 1024;

std::vector<Structure> rattled_copies(const Structure& crystal) {
  std::vector<Structure> list(cells_in_batch, crystal);
  for (int k = 0; k < cells_in_batch; ++k) rattle(list[k], 0.1, k + 1);
  return list;
}

/// The seconds for the first steps of all cells, with their list builds, from atoms that are on the device. A host
/// has no such stage, so there it is a whole call.
template <class Space>
double seconds_for_steps(const EamPotential& potential, const std::vector<Structure>& list,
                         const RelaxOptions& settings, int steps) {
  using namespace detail::batch;
  const Space exec;
  if constexpr (detail::vector_form<Space>) {
    return seconds_for([&] { relax(exec, potential, list, settings, steps); });
  } else {
    Part part;
    for (const Structure& structure : list) part.add(structure, {0});
    const auto field = detail::make_force_field(exec, potential, {"Cu"}, settings.precision);
    PackedCells<Space> cells;
    PackedRelaxation<Space> relaxation;
    double seconds = 0;
    for (int round = 0; round < 3; ++round) {  // the first ones load the kernels and allocate
      cells.load(exec, *field, part, settings.skin);
      relaxation.start(exec, cells, {std::vector<int>(part.types.size()), {}}, settings, steps);
      seconds = seconds_for([&] {
        for (int done = 0; done < steps; done += relaxation.steps_per_look)
          relaxation.advance(exec, cells, std::min(int{relaxation.steps_per_look}, steps - done));
      });
    }
    return seconds;
  }
}

/// The mean of 50 steps. No cell can reach so small a force, and the check shows that each took all of them.
void batch_steps(benchmark::State& state, int cells) {
  constexpr int steps = 50;
  const auto w = metals::make_workload(state, cells, metals::full, metals::System::copper);
  if (!w) return;
  const std::vector<Structure> list = rattled_copies(w->structure);
  const RelaxOptions settings{1e-30};
  while (state.KeepRunning())
    state.SetIterationTime(seconds_for_steps<Exec>(w->potential, list, settings, steps) / steps);
  const double perfect = evaluate(Exec(), w->potential, {w->structure})[0].results.totals.energy;
  double error = 0;
  for (const Relaxed& cell : relax(Exec(), w->potential, list, settings, steps))
    error = worse(cell.report.steps == steps ? std::abs(cell.report.energy / perfect - 1) : NAN, error);
  require_small(state, error, 1e-10);
}

/// A whole call from host structures to host results, with tables that are kept. Each cell finds the perfect crystal.
void whole_relaxation(benchmark::State& state, int cells, CellFreedom freedom) {
  const auto w = metals::make_workload(state, cells, metals::full, metals::System::copper);
  if (!w) return;
  const std::vector<Structure> list = rattled_copies(w->structure);
  const RelaxOptions settings{1e-5, freedom};
  detail::batch::Batch<Exec> batch(w->potential, {"Cu"}, settings.precision);
  std::vector<Relaxed> found;
  time_calls(state, 3, [&] { found = batch.relax(Exec(), list, settings, 1000, {}); });
  const double perfect = Relaxation<Exec>(Exec(), w->potential, w->structure, settings).converge(Exec()).energy;
  double error = 0, steps = 0;
  for (const Relaxed& cell : found) {
    error = worse(cell.report.converged ? std::abs(cell.report.energy / perfect - 1) : NAN, error);
    steps += static_cast<double>(cell.report.steps);
  }
  state.counters["steps"] = steps / cells_in_batch;
  require_small(state, error, 1e-10);
}

void whole_evaluation(benchmark::State& state, int cells) {
  const auto w = metals::make_workload(state, cells, metals::full, metals::System::copper);
  if (!w) return;
  const std::vector<Structure> list = rattled_copies(w->structure);
  detail::batch::Batch<Exec> batch(w->potential, {"Cu"}, metals::full);
  std::vector<Evaluated> found;
  time_calls(state, 5, [&] { found = batch.evaluate(Exec(), list, {}); });
  double error = 0;
  for (const Index k : sample_offsets(list.size(), 8)) {
    const double alone = Relaxation<Exec>(Exec(), w->potential, list[k]).advance(Exec(), 0).energy;
    error = worse(std::abs(found[k].results.totals.energy / alone - 1), error);
  }
  require_small(state, error, 1e-12);
}

}  // namespace

void add_batches() {
  for (const int cells : {2, 4}) {
    const auto row = [&](const char* name) {
      return detail::concatenate("batch/", name, '_', cells_in_batch, 'x', 4 * cells * cells * cells);
    };
    add(row("relax"), batch_steps, cells);
    add(row("whole_evaluate"), whole_evaluation, cells);
    add(row("whole_relax"), whole_relaxation, cells, CellFreedom::fixed);
    add(row("whole_relax_full_cell"), whole_relaxation, cells, CellFreedom::full);
  }
}

}  // namespace potentia::bench
