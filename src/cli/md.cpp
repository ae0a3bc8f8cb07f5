#include <cli/runs.hpp>
#include <cli/supervisor.hpp>
#include <cli/trajectory.hpp>
#include <setup/idle_options.hpp>

namespace potentia::cli {
namespace {

/// The thermostat's temperature after so many of the run's steps.
double bath_temperature(const MdArguments& arguments, std::int64_t steps_done) {
  if (!arguments.ramp_to || steps_done == 0) return *arguments.langevin;
  const double progress = static_cast<double>(steps_done) / static_cast<double>(arguments.steps);
  return *arguments.langevin + progress * (*arguments.ramp_to - *arguments.langevin);
}

DynamicsOptions options_of(const MdArguments& arguments, const RunStart& start) {
  const std::int64_t steps_done = start.step - start.record.first_step;
  DynamicsOptions options;
  options.dt = arguments.dt;
  options.skin = arguments.skin;
  options.precision = start.system.precision;
  if (!start.is_resumed) options.initial_temperature = arguments.temperature;
  if (arguments.langevin)
    options.thermostat =
        Langevin{bath_temperature(arguments, steps_done), arguments.damping.value_or(MdArguments::usual_damping)};
  if (arguments.ramp_to) options.thermostat->ramp = Ramp{*arguments.ramp_to, arguments.steps - steps_done};
  if (arguments.has_barostat()) {
    options.barostat = setup::barostat_cell(arguments.pressure, arguments.barostat).applied_to(Barostat{});
    options.barostat->damping = arguments.barostat_damping.value_or(MdArguments::usual_damping);
  }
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

/// A state does not bring its thermostat along, which is easy to forget. This is the warning, or empty.
std::string change_of_ensemble(const MdArguments& arguments, const LoadedSystem& input) {
  const std::optional<RunRecord> earlier = RunRecord::parse(input.run_settings);
  const std::optional<Continuation>& continuation = input.structure.continuation;
  const auto had = [&](const char* option) { return earlier && earlier->options.count(option) > 0; };
  const auto as_typed = [&](const char* option) {
    return had(option) ? detail::concatenate(" --", option, ' ', earlier->options.at(option)) : std::string();
  };
  const bool had_thermostat =
      earlier ? had("langevin") : continuation && continuation->velocities == Continuation::Velocities::thermostatted;
  if (had_thermostat && !arguments.langevin)
    return detail::concatenate(input.path, ": the state is from a run with", earlier ? "" : " a thermostat",
                               as_typed("langevin"), as_typed("pressure"), "; without --langevin, the run is now NVE");
  if (!had("pressure") || arguments.has_barostat()) return {};
  return detail::concatenate(input.path, ": the state is from a run with", as_typed("pressure"),
                             "; without that, the run is now NVT");
}

/// The options that are left of a ramp.
std::string rest_of_ramp(const MdArguments& arguments, std::int64_t steps_done) {
  if (!arguments.ramp_to || steps_done == arguments.steps) return {};
  return detail::concatenate(" with --steps ", arguments.steps - steps_done, " --langevin ",
                             detail::io::number_text(bath_temperature(arguments, steps_done)), ':', *arguments.ramp_to);
}

class MdCommand {
 public:
  MdCommand(const MdArguments& arguments, RunStart& start, bool json)
      : arguments_(arguments),
        start_(start),
        json_(json),
        last_(start.record.first_step + arguments.steps),
        writer_(arguments, start),
        trajectory_(arguments, start, writer_),
        final_state_(arguments, start, writer_),
        run_(runs::start(arguments, start, options_of(arguments, start))),
        now_(run_.advance(runs::Exec(), 0)) {}

  void run() {
    final_state_.open();
    final_state_.begin(trajectory_.open());
    warn_of_other_frames(arguments_, start_.system);
    const auto advice = [&](bool is_saved) {
      const std::string ways = final_state_.advice();
      return is_saved && !ways.empty() ? ways + rest_of_ramp(arguments_, steps_done()) : ways;
    };
    const auto print_stopped = [&](const std::string& error) {
      // A run that fails on its first frame, with no state to save, has nothing to show.
      if (final_state_ || !rows_.empty()) print_summary(error);
    };
    const auto place = [&] { return detail::concatenate("step ", now_.step); };
    supervise({[&] { take_steps(); }, [&] { save_at_end(); }, place, advice, print_stopped}, json_);
    print_summary({});
  }

 private:
  std::int64_t steps_done() const { return now_.step - start_.record.first_step; }

  void take_steps() {
    Progress progress;
    if (!json_) print_head();
    // Frames that are added to the input make it another start, so a checkpoint must come before them.
    if (arguments_.resume && !start_.is_resumed && start_.appends_to_input) save();
    const auto steps_to = [&](std::int64_t every) { return every > 0 ? every - now_.step % every : INT64_MAX; };
    for (bool has_warned = false;;) {
      const bool is_stopped = stop_is_requested(), is_last = is_stopped || now_.step == last_;
      if (!has_warned && run_.status().atom_past_table) {
        progress.clear();
        warn_past_table(run_.status().atom_past_table);
        has_warned = true;
      }
      if (is_stopped && final_state_) return;  // there may be time for only one file
      if (trajectory_.wants_frame(now_.step)) trajectory_.write(runs::snapshot_of(run_, arguments_));
      if (now_.step == start_.step || is_last || (arguments_.thermo > 0 && now_.step % arguments_.thermo == 0)) {
        progress.clear();
        add_row();
      }
      if (is_last) return;
      if (now_.step > start_.step && final_state_.is_checkpoint_due()) save();

      progress.show("md", static_cast<double>(now_.step - start_.step) / static_cast<double>(last_ - start_.step));
      const Stopwatch clock;
      now_ =
          run_.advance(runs::Exec(), std::min({last_ - now_.step, runs::slice_of(start_), steps_to(arguments_.thermo),
                                               steps_to(arguments_.trajectory.empty() ? 0 : arguments_.every)}));
      seconds_ += clock.seconds();
    }
  }

  void save() {
    RunRecord record = start_.record;
    record.is_unfinished = now_.step < last_;
    const auto write = [&] { final_state_.write([&] { return runs::snapshot_of(run_, arguments_); }, record); };
    try {
      trajectory_.sync();
    } catch (const WriteError&) {
      write();
      throw;
    }
    write();
  }

  void save_at_end() {
    if (!final_state_ || (now_.step == last_ && final_state_.is_complete_at(now_.step, 0))) return;
    if (json_ && (rows_.empty() || rows_.back()["step"] != now_.step)) add_row();
    save();
  }

  void print_head() const {
    std::printf("%lld atoms, style %s, %s precision", static_cast<long long>(start_.atoms), start_.system.style.c_str(),
                start_.system.precision_name());
    if (start_.is_resumed)
      std::printf(", resumed at step %lld of %lld", static_cast<long long>(start_.step), static_cast<long long>(last_));
    std::printf("\n");
    print_thermo_header();
  }

  void add_row() {
    if (json_) return rows_.push_back(json_row(now_));
    ranks::on_first<WriteError>([&] { print_row(now_); });
  }

  void print_summary(const std::string& error) const {
    const double atom_steps = static_cast<double>(start_.atoms) * static_cast<double>(now_.step - start_.step);
    const double rate = seconds_ > 0 ? atom_steps / seconds_ : 0;
    if (!json_) {
      std::printf("%.4g atom-steps/s, %lld list builds\n", rate, static_cast<long long>(run_.list_builds()));
      return;
    }
    runs::print_results(arguments_, start_, start_.step, error,
                        {{"thermo", rows_},
                         {"cell", run_.cell().vectors},
                         {"list_builds", run_.list_builds()},
                         {"atom_steps_per_second", rate}});
  }

  const MdArguments& arguments_;
  const RunStart& start_;
  bool json_;
  std::int64_t last_;
  StateWriter writer_;
  Trajectory trajectory_;
  FinalState final_state_;
  Dynamics<runs::Exec> run_;
  Thermo now_;
  Json rows_ = Json::array();
  double seconds_ = 0;  // in the steps alone
};

}  // namespace

void run_md(const MdArguments& arguments, bool json) {
  RunStart start(arguments, RunRecord(arguments), {setup::Purpose::dynamics, true, arguments.temperature.has_value()});
  if (const std::int64_t done = start.step - start.record.first_step; done < 0 || done > arguments.steps)
    detail::fail(arguments.final_state, ": cannot resume, since the run has taken ", done, " steps, and --steps is ",
                 arguments.steps);
  runs::refuse_oversized(arguments, start.system.structure, start.system.potential, start.atoms, sizeof(Vec3));
  const std::string change = start.is_resumed ? "" : change_of_ensemble(arguments, start.system);
  if (arguments.zero_momentum) setup::check_zero_momentum(start.system.structure, front);
  MdCommand command(arguments, start, json);
  if (!change.empty()) warn(change);
  command.run();
}

}  // namespace potentia::cli
