#include <cli/interrupt.hpp>
#include <cli/runs.hpp>
#include <cli/trajectory.hpp>
#include <setup/idle_options.hpp>

namespace potentia::cli {
namespace {

DynamicsOptions options_of(const MdArguments& arguments, EamPrecision precision) {
  DynamicsOptions options;
  options.dt = arguments.dt;
  options.skin = arguments.skin;
  options.precision = precision;
  options.initial_temperature = arguments.temperature;
  if (arguments.langevin)
    options.thermostat = Langevin{*arguments.langevin, arguments.damping.value_or(Langevin{}.damping)};
  if (arguments.ramp_to) options.thermostat->ramp = Ramp{*arguments.ramp_to, arguments.steps};
  if (arguments.pressure || arguments.barostat)
    options.barostat = Barostat{arguments.pressure.value_or(0), setup::barostats.at(arguments.barostat.value_or("iso")),
                                arguments.barostat_damping.value_or(Barostat{}.damping)};
  options.seed = arguments.seed;
  options.zero_momentum = arguments.zero_momentum;
  return options;
}

void print_thermo_header() {
  std::printf("%10s %18s %18s %12s %14s %12s %14s", "step", "pe/eV", "ke/eV", "temp/K", "press/bar", "time/ps",
              "volume/A^3");
  for (const char* axes : {"xx", "yy", "zz", "xy", "xz", "yz"}) std::printf("    s%s/bar", axes);
  std::printf("\n");
}

void print_row(const Thermo& row) {
  std::printf("%10lld %18.10g %18.10g %12.4f %14.4f %12.8g %14.9g", static_cast<long long>(row.step), row.pe, row.ke,
              row.temp, row.press, row.time, row.volume);
  for (const double component : row.stress) std::printf(" %10.1f", component);
  std::printf("\n");
  flush_output();
}

Json json_row(const Thermo& row) {
  return {{"step", row.step},   {"pe", row.pe},     {"ke", row.ke},         {"temp", row.temp},
          {"press", row.press}, {"time", row.time}, {"volume", row.volume}, {"stress", runs::json_stress(row.stress)}};
}

/// How a run goes on that was stopped after so many steps.
std::string advice_to_continue(const MdArguments& arguments, std::int64_t steps_done) {
  if (arguments.final_state.empty()) return {};
  std::string advice = "; continue from " + arguments.final_state;
  if (!arguments.ramp_to || steps_done == arguments.steps) return advice;
  const double progress = static_cast<double>(steps_done) / static_cast<double>(arguments.steps);
  advice += detail::concatenate(" with --steps ", arguments.steps - steps_done, " --langevin");
  detail::io::append_number(advice, *arguments.langevin + progress * (*arguments.ramp_to - *arguments.langevin));
  return detail::concatenate(advice, ':', *arguments.ramp_to);
}

}  // namespace

void run_md(const MdArguments& arguments, bool json) {
  EamSystem system = load_system(arguments, {setup::Purpose::dynamics, true, arguments.temperature.has_value()});
  const std::int64_t atoms = replicated_size(system.structure, arguments.replicate);
  runs::refuse_oversized(system, atoms, arguments.skin, sizeof(Vec3));
  const bool has_trajectory = !arguments.trajectory.empty(), has_final_state = !arguments.final_state.empty();
  Trajectory trajectory(arguments, system, atoms);
  StateWriter writer(arguments, system, atoms, has_trajectory);
  if (arguments.zero_momentum) setup::check_zero_momentum(system.structure, front);
  const runs::Exec exec;
  auto run = runs::start(arguments, system, options_of(arguments, system.precision));
  system.structure = {};  // the run has its own copy
  writer.open();
  trajectory.open();

  catch_interrupts();
  if (!json) {
    std::printf("%lld atoms, style %s, %s precision\n", static_cast<long long>(atoms), system.style.c_str(),
                system.precision_name());
    print_thermo_header();
  }
  Progress progress;
  Json rows = Json::array();
  Thermo now = run.advance(exec, 0);
  const std::int64_t first = now.step;
  const std::int64_t last = first + arguments.steps;
  const auto steps_to = [&](std::int64_t every) { return every > 0 ? every - now.step % every : INT64_MAX; };
  double seconds = 0;
  bool warned = false;
  while (true) {
    const bool is_stopped = ranks::any(interrupted()), is_last = is_stopped || now.step == last;
    if (!warned && run.status().atom_past_table) {
      progress.clear();
      warn_past_table(run.status().atom_past_table);
      warned = true;
    }
    if (is_stopped && has_final_state) break;  // there may be time for only one file
    if (trajectory.wants_frame(now.step)) writer.write_frame(trajectory.file, runs::snapshot_of(run, arguments));
    if (now.step == first || is_last || (arguments.thermo > 0 && now.step % arguments.thermo == 0)) {
      progress.clear();
      if (json)
        rows.push_back(json_row(now));
      else
        print_row(now);
    }
    if (is_last) break;
    progress.show("md", static_cast<double>(now.step - first) / static_cast<double>(arguments.steps));
    const Stopwatch clock;
    now = run.advance(exec, std::min({last - now.step, runs::slice_of(atoms), steps_to(arguments.thermo),
                                      steps_to(has_trajectory ? arguments.every : 0)}));
    seconds += clock.seconds();
  }

  if (has_final_state) writer.write_final_state(runs::snapshot_of(run, arguments));
  if (ranks::any(stop_catching_interrupts()))
    detail::fail("interrupted at step ", now.step, advice_to_continue(arguments, now.step - first));
  const double rate = seconds > 0 ? static_cast<double>(atoms) * static_cast<double>(arguments.steps) / seconds : 0;
  if (json)
    print_json({{"n", atoms},
                {"style", system.style},
                {"precision", system.precision_name()},
                {"ranks", ranks::count()},
                {"thermo", rows},
                {"cell", run.cell().vectors},
                {"list_builds", run.list_builds()},
                {"atom_steps_per_second", rate}});
  else
    std::printf("%.4g atom-steps/s, %lld list builds\n", rate, static_cast<long long>(run.list_builds()));
}

}  // namespace potentia::cli
