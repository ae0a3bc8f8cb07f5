#include <cli/evolve_files.hpp>
#include <cli/evolve_report.hpp>
#include <cli/interrupt.hpp>
#include <cli/ranks.hpp>
#include <cli/supervisor.hpp>
#include <potentia/io/writing.hpp>
#include <setup/nbody_run.hpp>

#ifdef POTENTIA_HAS_MPI
#include <potentia/mpi.hpp>
#endif

#include <utility>

namespace potentia::cli {
namespace {

/// By default the rows come with the snapshots, or else about ten times, if they cost little beside the steps.
std::optional<double> log_interval(const EvolveArguments& arguments, const setup::NBodySystem& system) {
  if (arguments.log_every) return *arguments.log_every > 0 ? arguments.log_every : std::nullopt;
  if (arguments.every) return arguments.every;
  const bool is_leapfrog = system.settings.at("integrator") == "leapfrog";
  const double least = std::max({(arguments.until - system.time) / 10, 1e-9 * std::abs(arguments.until),
                                 is_leapfrog ? 20 * setup::number_in(system.settings, "dt") : 0});
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const double digit : {1, 2, 5, 10})
    if (decade > 0 && digit * decade >= 0.99 * least) return digit * decade;
  return {};
}

using NBodySpace = Kokkos::DefaultExecutionSpace;

NBody<NBodySpace> start_run(const NBodyState& share, const NBodyOptions& options) {
#ifdef POTENTIA_HAS_MPI
  if (ranks::count() > 1) return mpi::NBody<NBodySpace>(MPI_COMM_WORLD, NBodySpace(), share, options);
#endif
  return NBody<NBodySpace>(NBodySpace(), share, options);
}

class EvolveCommand {
 public:
  EvolveCommand(const EvolveArguments& arguments, bool json)
      : arguments_(arguments),
        json_(json),
        start_(arguments),
        first_time_(system_.time),
        files_(arguments, start_),
        report_(arguments, start_, json),
        rows_(log_interval(arguments, system_), first_time_, arguments.until, "--log-every") {
    NBodyOptions options = setup::nbody_options(system_.settings);
    options.gravity.progress = [this](double /*fraction*/) {
      if (!may_drop_sum_ || !interrupted()) return;
      has_dropped_sum_ = true;
      throw SumDropped();
    };
    blame(start_.path, [&] { run_.emplace(start_run(setup::nbody_state(system_), options)); });
    first_steps_ = run_->counts().particle_steps;
    if (run_->is_continued()) return;
    if (system_.is_state && !system_.has_changed_options) warn(setup::fresh_start_warning(start_.path));
    system_.first_energy.reset();
  }

  void run() {
    if (arguments_.every) take_state();  // whose size the files need
    files_.begin();
    const auto place = [&] { return "time " + detail::io::number_text(run_->time()); };
    const auto advice = [&](bool is_saved) {
      if (!has_hit_floor_) return files_.advice();
      return is_saved ? "; the state is in " + saved_in_ + ", and --change-options lets it go on with other options"
                      : std::string();
    };
    const auto print_summary = [&](const std::string& error) {
      report_.print_summary(run_->time(), run_->counts().particle_steps - first_steps_, seconds_, error);
    };
    const auto steps = [&] { unless_a_sum_is_dropped(&EvolveCommand::take_steps); };
    supervise({steps, [&] { save_at_end(); }, place, advice, print_summary}, json_);
    print_summary({});
  }

 private:
  /// A signal does not wait for the end of a long sum. The run stays at its last step.
  struct SumDropped : std::exception {};

  void unless_a_sum_is_dropped(void (EvolveCommand::*work)()) {
    may_drop_sum_ = true;
    try {
      (this->*work)();
    } catch (const SumDropped&) {
      return;  // and the supervisor finds the signal
    } catch (const Error&) {
      // On several ranks, that is what one rank's exception becomes for all.
      if (!ranks::any(std::exchange(has_dropped_sum_, false))) throw;
    }
  }

  void take_steps() {
    Progress progress;
    report_.print_head();
    while (true) {
      const double time = run_->time();
      const bool is_stopped = stop_is_requested(), is_last = is_stopped || time == arguments_.until;
      if (is_stopped && files_) return;  // there may be time for only one file
      if ((time == first_time_ || is_last || time == rows_.time()) && !report_.has_row_at(time)) {
        progress.clear();
        add_row();
      }
      while (rows_.time() <= time) rows_.next();
      if (time == files_.next_snapshot()) files_.write_snapshot(take_state());
      if (is_last) return;
      if (time > first_time_ && files_.is_checkpoint_due()) files_.write_final(take_state());
      advance_to(std::min({arguments_.until, rows_.time(), files_.next_snapshot()}), progress);
    }
  }

  /// Pauses for a signal or a checkpoint. If one rank does, all do.
  void advance_to(double time, Progress& progress) {
    const double before = run_->time();
    const auto go_on = [&](double reached) {
      progress.show("evolve", (reached - first_time_) / (arguments_.until - first_time_));
      return !interrupted() && (reached <= before || !files_.is_checkpoint_due_here());
    };
    const Stopwatch clock;
    try {
      run_->advance_to(NBodySpace(), time, go_on);
      seconds_ += clock.seconds();
    } catch (const StepTooShort& error) {
      seconds_ += clock.seconds();
      has_hit_floor_ = true;
      report_.note_close_pair(error.particle, error.neighbor, error.distance);
      throw Halt(setup::short_step_message(error, system_, front));
    }
  }

  void add_row() {
    const NBodyTotals totals = run_->totals(NBodySpace());
    if (!std::isfinite(totals.energy()))
      detail::fail(start_.path, ": at time ", run_->time(), " the energy overflows a double");
    if (!system_.first_energy) system_.first_energy = totals.energy();
    report_.add({run_->time(), totals.kinetic, totals.potential, totals.external, totals.momentum,
                 totals.angular_momentum, run_->counts().blocks, run_->counts().particle_steps});
  }

  setup::NBodySystem& take_state() {
    setup::move_to_state(system_, run_->state(NBodySpace()));
    system_.run.clear();
    return system_;
  }

  void save_at_end() {
    may_drop_sum_ = false;
    if (files_) {
      files_.write_final(take_state());
      saved_in_ = arguments_.final_state;
    } else if (has_hit_floor_) {
      saved_in_ = files_.write_rescue(take_state());
    }
    if (json_ && !report_.has_row_at(run_->time())) unless_a_sum_is_dropped(&EvolveCommand::add_row);
  }

  const EvolveArguments& arguments_;
  bool json_;
  EvolveStart start_;
  setup::NBodySystem& system_ = start_.system;  // which follows the run whenever a file is written
  double first_time_;
  EvolveFiles files_;
  EvolveReport report_;
  Multiples rows_;
  std::optional<NBody<NBodySpace>> run_;
  std::int64_t first_steps_ = 0;
  double seconds_ = 0;  // in the steps alone
  bool has_hit_floor_ = false, may_drop_sum_ = false, has_dropped_sum_ = false;
  std::string saved_in_;
};

}  // namespace

void run_evolve(const EvolveArguments& arguments, bool json) { EvolveCommand(arguments, json).run(); }

}  // namespace potentia::cli
