#include <potentia/meam.hpp>

#include "eam/workloads.hpp"
#include "memory_meter.hpp"

namespace potentia::bench {
namespace {

struct MeamWorkload {
  MeamPotential potential;
  Structure structure;
};

/// Copper, or a random Cantor alloy. Without the potential's files the row is skipped.
std::optional<MeamWorkload> make_meam_workload(benchmark::State& state, bool is_alloy, int cells) {
  const std::string folder = reference_folder() + (is_alloy ? "/meam/cantor/" : "/meam/cu/");
  if (!std::filesystem::exists(folder)) {
    state.SkipWithError(("needs " + folder + "; set POTENTIA_REFERENCE").c_str());
    return {};
  }
  using Names = std::vector<std::string>;
  const Names elements = is_alloy ? Names{"Co", "Ni", "Cr", "Fe", "Mn"} : Names{"Cu"};
  return MeamWorkload{read_meam(folder + "library.meam", folder + (is_alloy ? "CoNiCrFeMn.meam" : "Cu.meam"), elements),
                      fcc(cells, is_alloy ? 3.595 : 3.615, elements)};
}

/// One whole step of 2 fs from 1600 K, as the mean of 200 after 20, with thermo every 100.
void meam_steps(benchmark::State& state, bool is_alloy, int cells, ForcePrecision precision) {
  const auto w = make_meam_workload(state, is_alloy, cells);
  if (!w) return;
  const auto atoms = static_cast<double>(w->structure.positions.size());
  std::optional<MemoryMeter> meter(std::in_place);
  Dynamics<Exec> run(Exec(), w->potential, w->structure, {0.002, 1, precision, 1600});
  const Thermo start = run.advance(Exec(), 0);
  run.advance(Exec(), 20);
  meter.reset();
  state.counters["bytes/atom"] = MemoryMeter::peak_bytes() / atoms;
  const Thermo end = metals::time_steps(state, w->structure, run).end;
  // Verlet's own offset at this step length is 1e-4 eV an atom; a missed pair or a wrong force shows far above it.
  require_small(state, std::abs(end.pe + end.ke - start.pe - start.ke) / atoms, 5e-4);
}

}  // namespace

void add_meam() {
  for (const bool is_alloy : {false, true}) {
    const auto add_row = [&](int cells, ForcePrecision precision) {
      const char* group = detail::on_host<Exec> && cells > 20 ? "large/meam_" : "meam/";
      add(detail::concatenate(group, precision == metals::mixed ? "md_mixed_" : "md_", is_alloy ? "cantor_" : "copper_",
                              4 * cells * cells * cells),
          meam_steps, is_alloy, cells, precision);
    };
    for (const int cells : {20, 37, 80}) add_row(cells, metals::full);
    for (const int cells : {20, 80}) add_row(cells, metals::mixed);
  }
}

}  // namespace potentia::bench
