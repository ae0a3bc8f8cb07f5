// Relaxation steps on any system. The Search decides them.
#pragma once

#include <potentia/core/queued_reduction.hpp>
#include <potentia/md/driver.hpp>
#include <potentia/md/search.hpp>
#include <potentia/relax.hpp>

#include <utility>

namespace potentia::detail::md {

inline CellModes modes_for(const Cell& cell, const RelaxOptions& options) {
  return {"Relaxation", cell, options.cell, options.pressure, options.axis_pressures};
}

inline RelaxReport report_of(const SearchOutcome& outcome, Index force_calls, const ForceTotals& totals,
                             const Cell& cell) {
  return {outcome.has_converged,
          outcome.has_stalled,
          outcome.steps,
          force_calls,
          totals.energy,
          outcome.largest_force,
          outcome.cell_residual,
          stress_of(totals.virial, volume_of(cell)),
          cell};
}

template <class Exec>
class Minimizer : public Driver<Exec> {
 public:
  Minimizer(std::unique_ptr<Processes<Exec>> processes, const Exec& exec, const MakeField<Exec>& make_field,
            const Structure& share, const RelaxOptions& options, const FromCaller<Exec>& own = {})
      : Driver<Exec>("Relaxation", std::move(processes), own.atom_count(share)),
        velocities_(share.velocities),
        momenta_(share.momenta) {
    this->collectively([&] {
      this->require_same("the options", options.fmax, static_cast<int>(options.cell), options.pressure,
                         described(options.axis_pressures));
      require_positive("Relaxation", "fmax", options.fmax);
      this->simulation_.emplace("Relaxation", exec, this->processes(), make_field, std::nullopt, share, options.skin,
                                own);
      search_ = Search(options.fmax, this->simulation_->atom_count(), modes_for(share.cell, options));
      evaluate(exec, Wanted::totals, 0);
      // The history is added after the first evaluation, so that a divided system does not migrate its zeros.
      for (Slot& slot : slots_) {
        slot.steps = system().atoms.template carry<float>(exec, "potentia::md::steps");
        slot.changes = system().atoms.template carry<float>(exec, "potentia::md::force_changes");
      }
      travel_ = system().atoms.template carry<float>(exec, "potentia::md::travel");
    });
  }

  RelaxReport advance(const Exec& exec, Index most_steps) {
    this->collectively([&] {
      this->check_steps(most_steps);
      this->fatally("advance", [&] { take_steps(exec, most_steps); });
    });
    return report_of(search_.outcome(), force_calls_, system().totals(), system().cell());
  }

  /// Forgets the history and evaluates again, after the atoms or the forces were changed from outside.
  void restart(const Exec& exec) {
    search_.forget();
    this->fatally("advance", [&] { evaluate(exec, Wanted::totals, INFINITY); });
  }

  Structure state(const Exec& exec) const {
    Structure now;
    this->collectively([&] { now = this->simulation_->state(exec); });
    now.velocities = velocities_;
    now.momenta = momenta_;
    return now;
  }

  using Driver<Exec>::system;

 private:
  /// The atoms' part of one step of the history.
  struct Slot {
    Carried<Exec, float> steps, changes;
  };

  /// Finds the energy and the virial at the present positions, for a report.
  void find_totals(const Exec& exec) {
    system().evaluate(exec, Wanted::totals, 0);
    ++force_calls_;
  }

  void take_steps(const Exec& exec, Index most_steps) {
    const Wanted needed = search_.modes().size() > 0 ? Wanted::virial : Wanted::forces;
    if (most_steps > 0) search_.resume();
    const auto take_all = [&] {
      for (Index i = 1; i <= most_steps && !search_.is_over(); ++i) {
        const ProfilingRegion region("potentia::md::relaxation_step");
        move(exec);
        evaluate(exec, i == most_steps ? Wanted::totals : needed, search_.longest_move());
        if (i < most_steps && search_.is_over()) find_totals(exec);
      }
    };
    try {
      this->processes().together(take_all);
    } catch (const OutOfMemory&) {
      throw;
    } catch (const Error& error) {
      fail("the relaxation blew up at step ", search_.steps(), ": ", cause_of(error));
    }
  }

  History history() const {
    const AtomArrays<Exec>& atoms = system().atoms;
    History h{atoms.flat(atoms.x), atoms.flat(atoms.f), *atoms.types, this->simulation_->mobilities(), {}, {},
              search_.filled()};
    for (int k = 0; k < h.filled; ++k) {
      h.steps[k] = (*slots_[k].steps).data();
      h.changes[k] = (*slots_[k].changes).data();
    }
    return h;
  }

  /// Takes the model's step, shortened to the radius, and stores it.
  void move(const Exec& exec) {
    search_.plan();
    const Slot& slot = slots_[search_.slot()];
    const Descend descend{history(), search_.planned(), (*slot.steps).data(), (*slot.changes).data(),
                          search_.is_surely_short()};
    const Index coordinates = 3 * system().atoms.count;
    double factor = 1;
    if (descend.moves) {
      for_each("potentia::md::descend", exec, coordinates, descend);
    } else {
      Reduction own;
      own.largest[0] = reduce<Largest>("potentia::md::descend", exec, coordinates, descend).value;
      factor = search_.factor_for(this->processes().merged(own).largest[0]);
      for_each("potentia::md::take_step", exec, coordinates,
               TakeStep{descend.history.x, descend.new_step, static_cast<float>(factor)});
    }
    const CellModes::Amounts strains = search_.take(factor);
    if (search_.modes().size() > 0) system().deform(exec, search_.modes().strained(system().cell(), strains));
  }

  /// Finds and takes in the new forces. No coordinate has moved further than `longest` since the last ones.
  void evaluate(const Exec& exec, Wanted wanted, double longest) {
    system().queue_forces(exec, wanted, 2 * longest);  // sqrt(3) times, with room for rounding and the step's strain
    ++force_calls_;
    MeasureDescent measure{history(), nullptr, nullptr, nullptr, search_.starts_travel()};
    if (const int slot = search_.slot(); slot >= 0) {
      measure.new_step = measure.history.steps[slot], measure.new_change = measure.history.changes[slot];
      measure.travel = (*travel_).data();
    }
    descent_.start("potentia::md::measure_descent", exec, system().atoms.count, measure);
    system().sum_totals(exec, wanted);
    const MeasureDescent::Total total = over_all_processes(descent_.result(exec));
    if (!Search::can_follow(total)) {
      find_totals(exec);  // which names the atom, if it can
      fail("potentia::Relaxation: a force is too large to follow. Look for overlapping atoms");
    }
    search_.observe(total, Matrix(system().cell().vectors), system().totals().virial.data());
  }

  MeasureDescent::Total over_all_processes(MeasureDescent::Total total) const {
    Reduction all{{}, {total.force2.value, total.step.value}, {}};
    static_assert(sizeof(total.sums) <= sizeof(all.sums));
    std::copy_n(total.sums.value, MeasureDescent::sum_count, all.sums.value);
    all = this->processes().merged(all);
    std::copy_n(all.sums.value, MeasureDescent::sum_count, total.sums.value);
    return {total.sums, {all.largest[0]}, {all.largest[1]}};
  }

  std::vector<Vec3> velocities_, momenta_;  // the start's, which only pass through
  Search search_;
  QueuedReduction<Exec, MeasureDescent::Total> descent_;
  std::array<Slot, history_slots> slots_;
  Carried<Exec, float> travel_;
  Index force_calls_ = 0;
};

}  // namespace potentia::detail::md
