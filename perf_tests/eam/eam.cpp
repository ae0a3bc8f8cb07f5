#include <support/host_list.hpp>

#include "eam/workloads.hpp"
#include "memory_meter.hpp"

namespace potentia::bench {
namespace {

using namespace metals;

/// Within the cutoff, counted from both sides.
double pair_count(const Workload& w, const Structure& structure) {
  NeighborList<Exec> list(structure.cell, w.potential.cutoff);
  list.update(Exec(), upload<Exec>(structure.positions));
  return static_cast<double>(list.size());
}

/// One whole step, as the mean of 200 after 20, with thermo every 100.
void steps(benchmark::State& state, int cells, EamPrecision precision, System system) {
  const auto w = make_workload(state, cells, precision, system);
  if (!w) return;
  const auto atoms = static_cast<double>(w->structure.positions.size());
  std::optional<MemoryMeter> meter(std::in_place);
  std::optional<Dynamics<Exec>> run(std::in_place, Exec(), w->potential, w->structure, w->options);
  const Thermo start = run->advance(Exec(), 0);
  run->advance(Exec(), 20);
  meter.reset();
  state.counters["bytes/atom"] = MemoryMeter::peak_bytes() / atoms;
  const auto [seconds, end] = time_steps(state, w->structure, *run);
  const Structure last = run->state(Exec());
  run.reset();
  state.counters["G pairs/s"] = 1e-9 * pair_count(*w, last) / seconds;
  // Verlet's own offset at this step length is 1e-3 eV an atom; a missed pair or a wrong force shows far above it.
  require_small(state, std::abs(end.pe + end.ke - start.pe - start.ke) / atoms, 2e-3);
}

/// The slope of a line fitted to the total energy from step 1000 to 10,000, times that span, in eV per atom.
void drift(benchmark::State& state, EamPrecision precision) {
  const auto w = make_workload(state, 20, precision, System::copper);
  if (!w) return;
  Dynamics<Exec> run(Exec(), w->potential, w->structure, w->options);
  double moment = 0, spread = 0;
  while (state.KeepRunning())
    state.SetIterationTime(seconds_for([&] {
      for (Thermo now = run.advance(Exec(), 1000); now.step <= 10000; now = run.advance(Exec(), 100)) {
        const auto offset = static_cast<double>(now.step - 5500);
        moment += offset * (now.pe + now.ke);
        spread += offset * offset;
      }
    }));
  require_small(state, std::abs(moment / spread) * 9000 / static_cast<double>(w->structure.positions.size()), 2e-4);
}

enum class List { own, padded, compressed, half };

/// Forces alone on warm copper, with a list that is already built.
void passes(benchmark::State& state, int cells, EamPrecision precision, List kind) {
  auto w = make_workload(state, cells, precision, System::copper);
  if (!w) return;
  rattle(w->structure, 0.12, 1);
  Eam<Exec> eam(Exec(), w->potential, w->structure.type_names, precision);
  const auto x = upload<Exec>(w->structure.positions);
  const auto types = upload<Exec>(w->structure.types);
  const auto forces = allocate<Exec, double>(x.extent(0), 3);
  NeighborList<Exec> list(w->structure.cell, eam.cutoff(), w->options.skin);
  list.update(Exec(), x);
  Eam<Exec>(Exec(), w->potential, w->structure.type_names).compute(Exec(), x, types, list.neighbors(), {forces});
  const std::vector<double> expected = download(forces);
  Kokkos::deep_copy(forces, 0);

  double seconds = 0;
  std::vector<double> found;
  if (kind == List::own) {
    seconds = time_calls(state, 11, [&] { eam.compute(Exec(), x, types, list.neighbors(), {forces}); });
    found = download(forces);
  } else {
    const PairListing listing = kind == List::half ? PairListing::half : PairListing::full;
    const HostList host = make_host_list(w->structure, eam.cutoff() + w->options.skin, listing);
    std::size_t width = 0;
    const std::vector<int> rows = host.padded(width);
    const Kokkos::View<int**, Exec> table("table", x.extent(0),
                                          width);  // in the back end's default layout, as LAMMPS's
    Kokkos::deep_copy(table, upload<Exec>(rows.data(), x.extent(0), width));
    const auto all_x = upload<Exec>(host.positions);
    const auto all_types = upload<Exec>(host.types), owners = upload<Exec>(host.owners),
               ghosts = upload<Exec>(host.ghosts);
    const auto counts = upload<Exec>(host.counts()), indices = upload<Exec>(host.indices);
    const auto offsets = upload<Exec>(host.offsets);
    const auto buffer = allocate<Exec, double>(host.ghosts.size());
    const auto neighbors = kind == List::padded ? Neighbors<Exec>::padded(counts, table)
                                                : Neighbors<Exec>::compressed(offsets, indices, listing);
    const auto all_forces = allocate<Exec, double>(all_x.extent(0), 3);
    seconds = time_calls(state, 11, [&] {
      eam.densities(Exec(), all_x, all_types, neighbors);
      if (kind == List::half) {
        eam.pack_densities(Exec(), ghosts, buffer);
        eam.add_densities(Exec(), owners, buffer);
      }
      eam.pack(Exec(), owners, buffer);
      eam.unpack(Exec(), ghosts, buffer);
      eam.forces(Exec(), {all_forces});
    });
    found = download(all_forces);
    for (std::size_t i = 0; kind == List::half && i < 3 * host.ghosts.size(); ++i)
      found[3 * std::size_t(host.owners[i / 3]) + i % 3] += found[expected.size() + i];
  }
  state.counters["G pairs/s"] = 1e-9 * pair_count(*w, w->structure) / seconds;
  double error = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) error = worse(error, std::abs(found[i] - expected[i]));
  require_small(state, error, precision == mixed ? 1e-4 : 1e-10);
}

}  // namespace

void add_eam() {
  const std::string large = "large/";
  const std::string group = detail::on_host<Exec> ? large : "eam/";
  const int cells = detail::on_host<Exec> ? 20 : 80;
  const std::string size = std::to_string(4 * cells * cells * cells);
  add("eam/md_double_32000", steps, 20, full, System::copper);
  add("eam/md_mixed_32000", steps, 20, mixed, System::copper);
  add("eam/md_double_256000", steps, 40, full, System::copper);
  add(group + "md_double_2048000", steps, 80, full, System::copper);
  add(group + "md_mixed_2048000", steps, 80, mixed, System::copper);
  add("eam/md_copper_nickel_32000", steps, 20, full, System::copper_nickel);
  add("adp/md_double_32000", steps, 20, full, System::nickel_adp);
  add("adp/md_mixed_32000", steps, 20, mixed, System::nickel_adp);
  add((detail::on_host<Exec> ? "large/adp_" : "adp/") + std::string("md_double_2048000"), steps, 80, full,
      System::nickel_adp);
  add((detail::on_host<Exec> ? "large/adp_" : "adp/") + std::string("md_mixed_2048000"), steps, 80, mixed,
      System::nickel_adp);
  add(large + "md_double_1000188", steps, 63, full, System::copper);
  add(large + "md_mixed_1000188", steps, 63, mixed, System::copper);
  add("eam/md_alloy_" + size, steps, cells, full, System::alloy);
  add("eam/md_liquid_" + size, steps, cells, full, System::liquid);
  add("eam/md_triclinic_" + size, steps, cells, full, System::triclinic);
  add("eam/passes_own_list_" + size, passes, cells, full, List::own);
  add("eam/passes_padded_list_" + size, passes, cells, full, List::padded);
  add("eam/passes_csr_list_" + size, passes, cells, full, List::compressed);
  add("eam/passes_half_list_" + size, passes, cells, full, List::half);
  add(group + "drift_double_32000", drift, full);
  add(group + "drift_mixed_32000", drift, mixed);
  add(large + "md_double_20000844", steps, 171, full, System::copper);
  add(large + "md_double_50597348", steps, 233, full, System::copper);
}

}  // namespace potentia::bench
