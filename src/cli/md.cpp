#include <cli/eam_system.hpp>
#include <cli/interrupt.hpp>
#include <cli/md_files.hpp>
#include <cli/md_start.hpp>
#include <cli/memory.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <potentia/md.hpp>
#include <potentia/neighbors/limits.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>

#ifdef POTENTIA_HAS_MPI
#include <potentia/mpi.hpp>
#endif

namespace potentia::cli {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

DynamicsOptions options_of(const MdArguments& arguments, EamPrecision precision) {
  DynamicsOptions options;
  options.dt = arguments.dt;
  options.skin = arguments.skin;
  options.precision = precision;
  options.initial_temperature = arguments.temperature;
  if (arguments.langevin) options.thermostat = Langevin{*arguments.langevin, arguments.damping};
  options.seed = arguments.seed;
  return options;
}

/// Steps between looks for a signal: under a second's worth, and half that where a launcher will not wait for long.
/// It depends on no clock, since it affects rounding.
std::int64_t slice_of(std::int64_t atoms) {
  const std::int64_t atom_steps = (detail::on_host<Exec> ? 1000000 : 400000000) / std::min(ranks::count(), 2);
  return std::clamp<std::int64_t>(atom_steps / (atoms / ranks::count() + 1), 1, 1000);
}

void print_row(const Thermo& row) {
  std::printf("%10lld %18.10g %18.10g %12.4f %14.4f\n", static_cast<long long>(row.step), row.pe, row.ke, row.temp,
              row.press);
  flush_output();
}

void refuse_oversized(const EamSystem& system, std::int64_t atoms, double skin) {
  const Structure& start = system.structure;
  const double neighbors = detail::neighbors::mean_neighbors(
      start.cell, static_cast<std::int64_t>(start.positions.size()), system.potential.cutoff + skin);
  if (!(neighbors <= detail::neighbors::most_neighbors)) return;  // the list refuses this with a better reason
  const double own = static_cast<double>(atoms) / ranks::count();
  // A device has a full list. The host has a half list, and fills what that leaves of its pair cache.
  const double per_atom =
      detail::on_host<Exec> ? 300 + std::max(2 * neighbors, std::min(5 * neighbors, 750.0)) : 300 + 4 * neighbors;
  require_memory(detail::concatenate(atoms, " atoms"), own * per_atom, own * 28, ranks::count_on_this_node());
}

template <class Run, class... Communicator>
void simulate(const MdArguments& arguments, bool json, Communicator... comm) {
  EamSystem system = load_system(arguments);
  const std::int64_t atoms = replicated_size(system.structure, arguments.replicate);
  refuse_oversized(system, atoms, arguments.skin);
  MdFiles files(arguments, system, atoms);
  settle_masses_and_motion(system, arguments);
  const Exec exec;
  std::optional<Run> run;
  blame(arguments.structure, [&] {
    run.emplace(comm..., exec, system.potential, own_share(system.structure, arguments.replicate),
                options_of(arguments, system.precision));
  });
  system.structure = {};  // the run has its own copy
  const bool has_trajectory = !arguments.trajectory.empty(), has_final_state = !arguments.final_state.empty();
  files.open();

  catch_interrupts();
  if (!json)
    std::printf("%lld atoms, style %s, %s precision\n%10s %18s %18s %12s %14s\n", static_cast<long long>(atoms),
                system.style.c_str(), system.precision_name(), "step", "pe/eV", "ke/eV", "temp/K", "press/bar");
  Progress progress;
  Json rows = Json::array();
  Thermo now = run->advance(exec, 0);
  const std::int64_t first = now.step;
  const std::int64_t last = first + arguments.steps;
  const auto steps_to = [&](std::int64_t every) { return every > 0 ? every - now.step % every : INT64_MAX; };
  double seconds = 0;
  bool warned = false;
  while (true) {
    const bool is_stopped = ranks::any(interrupted()), is_last = is_stopped || now.step == last;
    if (!warned && run->status().atom_past_table) {
      progress.clear();
      warn_past_table(run->status().atom_past_table);
      warned = true;
    }
    if (is_stopped && has_final_state) break;  // there may be time for only one file
    if (files.wants_frame(now.step)) files.write_frame(run->state(exec));
    if (now.step == first || is_last || (arguments.thermo > 0 && now.step % arguments.thermo == 0)) {
      progress.clear();
      if (json)
        rows.push_back({{"step", now.step}, {"pe", now.pe}, {"ke", now.ke}, {"temp", now.temp}, {"press", now.press}});
      else
        print_row(now);
    }
    if (is_last) break;
    progress.show("md", static_cast<double>(now.step - first) / static_cast<double>(arguments.steps));
    const Stopwatch clock;
    now = run->advance(exec, std::min({last - now.step, slice_of(atoms), steps_to(arguments.thermo),
                                       steps_to(has_trajectory ? arguments.every : 0)}));
    seconds += clock.seconds();
  }

  if (has_final_state) files.write_final_state(run->state(exec));
  if (ranks::any(stop_catching_interrupts()))
    detail::fail("interrupted at step ", now.step, has_final_state ? "; continue from " + arguments.final_state : "");
  const double rate = seconds > 0 ? static_cast<double>(atoms) * static_cast<double>(arguments.steps) / seconds : 0;
  if (json)
    print_json({{"n", atoms},
                {"style", system.style},
                {"precision", system.precision_name()},
                {"ranks", ranks::count()},
                {"thermo", rows},
                {"list_builds", run->list_builds()},
                {"atom_steps_per_second", rate}});
  else
    std::printf("%.4g atom-steps/s, %lld list builds\n", rate, static_cast<long long>(run->list_builds()));
}

}  // namespace

void run_md(const MdArguments& arguments, bool json) {
#ifdef POTENTIA_HAS_MPI
  if (ranks::count() > 1) return simulate<mpi::Dynamics<Exec>>(arguments, json, MPI_COMM_WORLD);
#endif
  simulate<Dynamics<Exec>>(arguments, json);
}

}  // namespace potentia::cli
