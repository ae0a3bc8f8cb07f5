#include <cli/eam_system.hpp>
#include <cli/output.hpp>

#include <potentia/md.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <csignal>
#include <filesystem>

namespace potentia::cli {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

volatile std::sig_atomic_t interrupted = 0;

/// The first signal lets the run stop in good order; a second one kills it.
void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM})
    std::signal(number, [](int caught) {
      interrupted = 1;
      std::signal(caught, SIG_DFL);
    });
}

DynamicsOptions options_of(const MdArguments& arguments) {
  DynamicsOptions options;
  options.dt = arguments.dt;
  options.skin = arguments.skin;
  if (arguments.precision == "mixed") options.precision = EamPrecision::mixed;
  options.initial_temperature = arguments.temperature;
  if (arguments.langevin) options.thermostat = Langevin{*arguments.langevin, arguments.damping};
  options.seed = arguments.seed;
  return options;
}

/// Steps between looks at the terminal: well under a second's worth. It depends on no clock, since it affects rounding.
std::int64_t slice_of(std::size_t atoms) {
  const std::int64_t atom_steps = detail::on_host<Exec> ? 1000000 : 400000000;
  return std::clamp<std::int64_t>(atom_steps / static_cast<std::int64_t>(atoms + 1), 1, 1000);
}

void print_row(const Thermo& row) {
  std::printf("%10lld %18.10g %18.10g %12.4f %14.4f\n", static_cast<long long>(row.step), row.pe, row.ke, row.temp,
              row.press);
  flush_output();
}

void refuse_shared_path(const MdArguments& arguments) {
  if (arguments.trajectory.empty()) return;
  const auto resolved = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  for (const std::string& other : {arguments.structure, arguments.final_state})
    if (!other.empty() && resolved(other) == resolved(arguments.trajectory))
      detail::fail(other, ": the trajectory would overwrite this file; give it a name of its own");
}

}  // namespace

void run_md(const MdArguments& arguments, bool json) {
  refuse_shared_path(arguments);
  EamSystem system = load_system(arguments);
  system.structure = replicated(system.structure, arguments.replicate);
  const std::size_t atoms = system.structure.positions.size();
  const Exec exec;
  std::optional<Dynamics<Exec>> run;
  blame(arguments.structure, [&] { run.emplace(exec, system.potential, system.structure, options_of(arguments)); });
  system.structure = {};
  std::optional<OutputFile> trajectory, final_state;
  if (!arguments.trajectory.empty()) trajectory.emplace(arguments.trajectory);
  if (!arguments.final_state.empty()) final_state.emplace(arguments.final_state);

  catch_interrupts();
  if (!json)
    std::printf("%zu atoms, style %s, %s precision\n%10s %18s %18s %12s %14s\n", atoms, system.style.c_str(),
                arguments.precision.c_str(), "step", "pe/eV", "ke/eV", "temp/K", "press/bar");
  Progress progress;
  Json rows = Json::array();
  Thermo now = run->advance(exec, 0);
  const std::int64_t first = now.step;
  const std::int64_t last = first + arguments.steps;
  const auto is_due = [&](std::int64_t every) { return now.step == first || (every > 0 && now.step % every == 0); };
  const auto steps_to = [&](std::int64_t every) { return every > 0 ? every - now.step % every : INT64_MAX; };
  double seconds = 0;
  bool warned = false;
  while (true) {
    const bool is_last = now.step == last || interrupted != 0;
    if (!warned && run->status().atom_past_table) {
      progress.clear();
      warn_past_table(run->status().atom_past_table);
      warned = true;
    }
    if (trajectory && is_due(arguments.every)) {
      trajectory->write(to_extxyz(run->state(exec)));
      trajectory->publish();
    }
    if (is_due(arguments.thermo) || is_last) {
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
                                       steps_to(trajectory ? arguments.every : 0)}));
    seconds += clock.seconds();
  }

  if (final_state) {
    final_state->write(to_extxyz(run->state(exec)));
    final_state->publish();
  }
  if (now.step != last)
    detail::fail("interrupted at step ", now.step, final_state ? "; continue from " + arguments.final_state : "");
  const double rate = seconds > 0 ? static_cast<double>(atoms) * static_cast<double>(arguments.steps) / seconds : 0;
  if (json)
    print_json({{"n", atoms},
                {"style", system.style},
                {"precision", arguments.precision},
                {"thermo", rows},
                {"list_builds", run->list_builds()},
                {"atom_steps_per_second", rate}});
  else
    std::printf("%.4g atom-steps/s, %lld list builds\n", rate, static_cast<long long>(run->list_builds()));
}

}  // namespace potentia::cli
