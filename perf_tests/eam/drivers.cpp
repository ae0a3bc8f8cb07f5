// Steps at constant pressure, and relaxation steps.
#include <potentia/relax.hpp>

#include "eam/workloads.hpp"
#include "memory_meter.hpp"

namespace potentia::bench {
namespace {

using namespace metals;

/// From a new list, in which no pair can have been missed.
double fresh_energy(const Workload& w, const Structure& structure) {
  return Dynamics<Exec>(Exec(), w.potential, structure, {0.001, 0, w.options.precision}).advance(Exec(), 0).pe;
}

/// As the NVE rows, but held at 800 K and zero pressure.
void npt_steps(benchmark::State& state, int cells, EamPrecision precision, double barostat_damping) {
  auto w = make_workload(state, cells, precision, System::copper);
  if (!w) return;
  w->options.thermostat = Langevin{800, 0.1};
  w->options.barostat = Barostat{0, CellFreedom::iso, barostat_damping};
  std::optional<Dynamics<Exec>> run(std::in_place, Exec(), w->potential, w->structure, w->options);
  run->advance(Exec(), 20);
  const Thermo end = time_steps(state, w->structure, *run).end;
  const Structure last = run->state(Exec());
  run.reset();
  const bool is_held = std::abs(end.temp - 800) < 40 && std::abs(end.press) < 3000;
  require_small(state, is_held ? std::abs(fresh_energy(*w, last) / end.pe - 1) : NAN, precision == full ? 1e-11 : 1e-6);
}

/// The mean step of a whole relaxation of rattled copper that lacks every 997th atom, with its list builds and report.
void relaxation_steps(benchmark::State& state, int cells, CellFreedom freedom) {
  auto w = make_workload(state, cells, full, System::copper);
  if (!w) return;
  Structure& start = w->structure;
  rattle(start, 0.1, 1);
  for (auto i = static_cast<Index>(start.positions.size()) - 1; i >= 0; i -= 997) {
    start.positions[i] = start.positions.back();
    start.positions.pop_back(), start.types.pop_back();
  }
  Relaxation<Exec>(Exec(), w->potential, start, {1e-6, freedom}).advance(Exec(), 3);  // loads the kernels
  const auto atoms = static_cast<double>(start.positions.size());
  std::optional<MemoryMeter> meter(std::in_place);
  std::optional<Relaxation<Exec>> run(std::in_place, Exec(), w->potential, start, RelaxOptions{1e-6, freedom});
  meter.reset();
  state.counters["bytes/atom"] = MemoryMeter::peak_bytes() / atoms;
  RelaxReport report;
  while (state.KeepRunning()) {
    const double seconds = seconds_for([&] { report = run->advance(Exec(), 2000); });
    state.SetIterationTime(seconds / static_cast<double>(report.steps));
  }
  state.counters["steps"] = static_cast<double>(report.steps);
  state.counters["builds"] = static_cast<double>(run->list_builds() - 1);
  const Structure last = run->state(Exec());
  run.reset();
  require_small(state, report.converged ? std::abs(fresh_energy(*w, last) / report.energy - 1) : NAN, 1e-11);
}

}  // namespace

void add_drivers() {
  const double damping = Barostat{}.damping;
  for (const int cells : {20, 80}) {
    const int size = 4 * cells * cells * cells;
    const auto row = [&](const char* group, const char* name) {
      const bool is_large = detail::on_host<Exec> && cells > 20;
      return detail::concatenate(is_large ? "large/" : "", group, is_large ? '_' : '/', name, '_', size);
    };
    add(row("npt", "md_double"), npt_steps, cells, full, damping);
    add(row("npt", "md_mixed"), npt_steps, cells, mixed, damping);
    // So short a time constant makes the barostat act on every step.
    add(row("npt", "every_step_double"), npt_steps, cells, full, 0.025);
    add(row("relax", "fixed_cell"), relaxation_steps, cells, CellFreedom::fixed);
    add(row("relax", "full_cell"), relaxation_steps, cells, CellFreedom::full);
  }
}

}  // namespace potentia::bench
