// Relaxation steps on any system: L-BFGS over the atoms and the cell's modes, within a trust radius.
//
// It goes by forces alone. Near a minimum the energy's changes drown in its rounding, and the mean of the forces
// before and after a step tells well enough whether that step went downhill. So each step is one force call.
#pragma once

#include <potentia/core/queued_reduction.hpp>
#include <potentia/md/cell_modes.hpp>
#include <potentia/md/descent.hpp>
#include <potentia/md/driver.hpp>
#include <potentia/relax.hpp>

#include <numeric>
#include <utility>

namespace potentia::detail::md {

template <class Exec>
class Minimizer : public Driver<Exec> {
 public:
  Minimizer(std::unique_ptr<Processes<Exec>> processes, const Exec& exec, const MakeField<Exec>& make_field,
            const Structure& share, const RelaxOptions& options, const FromCaller<Exec>& own = {})
      : Driver<Exec>("Relaxation", std::move(processes), own.atom_count(share)),
        fmax_(options.fmax),
        velocities_(share.velocities),
        momenta_(share.momenta) {
    this->collectively([&] {
      this->require_same("the options", options.fmax, static_cast<int>(options.cell), options.pressure,
                         described(options.axis_pressures));
      require_positive("Relaxation", "fmax", options.fmax);
      this->simulation_.emplace("Relaxation", exec, this->processes(), make_field, std::nullopt, share, options.skin,
                                own);
      modes_ = CellModes("Relaxation", share.cell, options.cell, options.pressure, options.axis_pressures);
      atom_count_ = greater(this->simulation_->atom_count(), 1.0);
      evaluate(exec, Wanted::totals, nullptr, 0);
      // The history is added after the first evaluation, so that a divided system does not migrate its zeros.
      for (Slot& slot : slots_) {
        slot.steps = system().atoms.template carry<float>(exec, "potentia::md::steps");
        slot.changes = system().atoms.template carry<float>(exec, "potentia::md::force_changes");
      }
    });
  }

  RelaxReport advance(const Exec& exec, Index most_steps) {
    this->collectively([&] {
      this->check_steps(most_steps);
      this->fatally("advance", [&] { take_steps(exec, most_steps); });
    });
    const ForceTotals& totals = system().totals();
    return {has_converged(), is_stalled_,    steps_,          force_calls_,
            totals.energy,   largest_force_, cell_residual(), stress_of(totals.virial, volume_of(system().cell())),
            system().cell()};
  }

  /// Forgets the history and evaluates again, after the atoms or the forces were changed from outside.
  void restart(const Exec& exec) {
    model_ = {}, filled_ = 0, radius_ = widest_radius, path_ = 0;
    this->fatally("advance", [&] { evaluate(exec, Wanted::totals, nullptr, INFINITY); });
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
  /// No coordinate moves further in one step, in angstrom. That keeps the atoms in the basin that they start in.
  static constexpr double widest_radius = 0.1, narrowest_radius = 1e-9;
  /// To compare a strain with the radius, it is multiplied by this length, in angstrom.
  static constexpr double strain_length = 5;

  /// One step of the history, with the cell's part of each vector.
  struct Slot {
    Carried<Exec, float> steps, changes;
    CellModes::Amounts cell_step{}, cell_change{};
    double longest_step = 0, largest_change = 0;  // bounds on the atoms' coordinates
  };

  /// A mode's coordinate is its strain times this length, which makes it about as stiff as an atom.
  double cell_length() const { return std::sqrt(2 * atom_count_); }

  double cell_residual() const {
    Largest largest;
    for (const double force : cell_force_.value) largest.note(force * cell_length() / std::sqrt(atom_count_));
    return largest.value;
  }
  bool has_converged() const { return largest_force_ <= fmax_ && cell_residual() <= fmax_; }

  /// Finds the energy and the virial at the present positions, for a report.
  void find_totals(const Exec& exec) {
    system().evaluate(exec, Wanted::totals, 0);
    ++force_calls_;
  }

  void take_steps(const Exec& exec, Index most_steps) {
    const Wanted needed = modes_.size() > 0 ? Wanted::virial : Wanted::forces;
    is_stalled_ = false;
    try {
      for (Index i = 1; i <= most_steps && !has_converged() && !is_stalled_; ++i) {
        const ProfilingRegion region("potentia::md::relaxation_step");
        ++steps_;
        const int index = model_.free_slot();
        const double longest = move(exec, slots_[index]);
        filled_ = greater(filled_, index + 1);
        const Products products = evaluate(exec, i == most_steps ? Wanted::totals : needed, &slots_[index], longest);
        adapt_radius(slots_[index], products.step_force[index], products.step_change);
        model_.learn(products);
        is_stalled_ = steps_ % 200 == 0 && has_stalled();
        if (i < most_steps && (has_converged() || is_stalled_)) find_totals(exec);
      }
    } catch (const OutOfMemory&) {
      throw;
    } catch (const Error& error) {
      fail("the relaxation blew up at step ", steps_, ": ", cause_of(error));
    }
  }

  History history() const {
    const AtomArrays<Exec>& atoms = system().atoms;
    History h{atoms.flat(atoms.x), atoms.flat(atoms.f), *atoms.types, this->simulation_->mobilities(), {}, {}, filled_};
    for (int k = 0; k < filled_; ++k) {
      h.steps[k] = (*slots_[k].steps).data();
      h.changes[k] = (*slots_[k].changes).data();
    }
    return h;
  }

  double cell_step_length(const CellModes::Amounts& step) const {
    Largest longest;
    for (const double amount : step.value) longest.note(amount / cell_length() * strain_length);
    return longest.value;
  }

  /// Takes the model's step, shortened to the radius, and stores it in the slot. Returns a bound on the coordinates'
  /// moves.
  double move(const Exec& exec, Slot& slot) {
    const Combination d = model_.next();
    Descend descend{history(), d.force, {}, {}, (*slot.steps).data(), (*slot.changes).data(), false};
    CellModes::Amounts cell_step{};
    for (int m = 0; m < modes_.size(); ++m) cell_step[m] = d.force * cell_force_[m];
    double bound = d.force * largest_force_;
    for (int k = 0; k < history_slots; ++k) {
      descend.of_step[k] = d.step[k], descend.of_change[k] = d.change[k];
      bound += std::abs(d.step[k]) * slots_[k].longest_step + std::abs(d.change[k]) * slots_[k].largest_change;
      for (int m = 0; m < modes_.size(); ++m)
        cell_step[m] += d.step[k] * slots_[k].cell_step[m] + d.change[k] * slots_[k].cell_change[m];
    }
    // Most steps are surely short enough, which saves waiting for their length.
    const Index coordinates = 3 * system().atoms.count;
    descend.moves = greater(bound, cell_step_length(cell_step)) <= radius_;
    double factor = 1;
    if (descend.moves) {
      for_each("potentia::md::descend", exec, coordinates, descend);
    } else {
      Reduction own;
      own.largest[0] = reduce<Largest>("potentia::md::descend", exec, coordinates, descend).value;
      factor = lesser(radius_ / greater(this->processes().merged(own).largest[0], cell_step_length(cell_step)), 1.0);
      for_each("potentia::md::take_step", exec, coordinates,
               TakeStep{descend.history.x, descend.new_step, static_cast<float>(factor)});
    }
    CellModes::Amounts strains{};
    for (int m = 0; m < modes_.size(); ++m) strains[m] = (slot.cell_step[m] = factor * cell_step[m]) / cell_length();
    if (modes_.size() > 0) system().deform(exec, modes_.strained(system().cell(), strains));
    return lesser(bound, radius_);
  }

  /// Finds and takes in the new forces, after the step in `slot` if there is one. No coordinate has moved further than
  /// `longest` in it.
  Products evaluate(const Exec& exec, Wanted wanted, Slot* slot, double longest) {
    system().queue_forces(exec, wanted, 2 * longest);  // sqrt(3) times, with room for rounding and the step's strain
    ++force_calls_;
    descent_.start(
        "potentia::md::measure_descent", exec, system().atoms.count,
        MeasureDescent{history(), slot ? (*slot->steps).data() : nullptr, slot ? (*slot->changes).data() : nullptr});
    system().sum_totals(exec, wanted);
    const MeasureDescent::Total total = descent_.result(exec);
    Reduction all{{}, {total.force2.value, total.step.value}, {}};
    static_assert(sizeof(total.sums) <= sizeof(all.sums));
    std::copy(std::begin(total.sums.value), std::end(total.sums.value), all.sums.value);
    all = this->processes().merged(all);
    if (!(all.largest[0] < double{FLT_MAX})) {
      find_totals(exec);  // which names the atom, if it can
      fail("potentia::Relaxation: a force is too large to follow. Look for overlapping atoms");
    }

    const double force_before = std::exchange(largest_force_, std::sqrt(all.largest[0]));
    const CellModes::Amounts cell_force_before = cell_force_;
    cell_force_ = modes_.forces(Matrix(system().cell().vectors), system().totals().virial.data());
    for (double& force : cell_force_.value) force /= cell_length();
    if (slot == nullptr) return {};
    slot->longest_step = all.largest[1];
    slot->largest_change = force_before + largest_force_;
    for (int m = 0; m < modes_.size(); ++m) slot->cell_change[m] = cell_force_before[m] - cell_force_[m];

    const auto with_cell = [&](int sum, const CellModes::Amounts& a, const CellModes::Amounts& b) {
      return std::inner_product(a.value, a.value + CellModes::most, b.value, all.sums[sum]);
    };
    Products products;
    for (int k = 0; k < history_slots; ++k) {
      products.step_force[k] = with_cell(2 * k, slots_[k].cell_step, cell_force_);
      products.change_force[k] = with_cell(2 * k + 1, slots_[k].cell_change, cell_force_);
    }
    products.step_change = with_cell(2 * history_slots, slot->cell_step, slot->cell_change);
    products.change_change = with_cell(2 * history_slots + 1, slot->cell_change, slot->cell_change);
    return products;
  }

  /// Shrinks the radius after a step that went uphill, and widens it after any other. An uphill step is not undone,
  /// since the model learns from it.
  void adapt_radius(const Slot& slot, double step_force, double step_change) {
    const double work = step_force + step_change / 2;  // of the mean force
    const double length = greater(slot.longest_step, cell_step_length(slot.cell_step));
    radius_ = std::clamp(work < 0 ? 0.5 * length : 1.5 * radius_, narrowest_radius, widest_radius);
    path_ += length;
  }

  /// Whether the atoms have stopped moving although a force remains. That happens at a kink of the energy, where the
  /// force jumps. The sign is that all steps since the last call add up to less than one ordinary step under that
  /// force.
  bool has_stalled() {
    constexpr double usual_compliance = 0.1, short_path = 1e-2;  // in A^2/eV, and in angstrom
    const double path = std::exchange(path_, 0);
    return !has_converged() && path < lesser(usual_compliance * greater(largest_force_, cell_residual()), short_path);
  }

  double fmax_, atom_count_ = 0;
  std::vector<Vec3> velocities_, momenta_;  // the start's, which only pass through
  CellModes modes_;
  Lbfgs model_;
  QueuedReduction<Exec, MeasureDescent::Total> descent_;
  std::array<Slot, history_slots> slots_;
  int filled_ = 0;
  double radius_ = widest_radius, largest_force_ = 0;
  double path_ = 0;  // the lengths of the steps since the last look for a stall
  bool is_stalled_ = false;
  CellModes::Amounts cell_force_{};
  Index steps_ = 0, force_calls_ = 0;
};

}  // namespace potentia::detail::md
