// The decisions of a relaxation: L-BFGS over the atoms and the cell's modes, within a trust radius.
//
// It goes by forces alone. Near a minimum the energy's changes drown in its rounding, and the mean of the forces
// before and after a step tells well enough whether that step went downhill. So each step is one force call.
//
// It sees only sums over the atoms. A single system keeps it on the host, and a batch keeps one for each cell on the
// device. A step is plan(), Descend, take(), the forces, MeasureDescent and observe().
#pragma once

#include <potentia/md/cell_modes.hpp>
#include <potentia/md/descent.hpp>
#include <potentia/md/stall.hpp>

namespace potentia::detail::md {

/// What a report says of the search.
struct SearchOutcome {
  bool has_converged, has_stalled;
  Index steps;
  double largest_force, cell_residual;
};

class Search {
 public:
  Search() = default;
  KOKKOS_FUNCTION Search(double fmax, double atoms, const CellModes& modes)
      : fmax_(fmax), cell_length_(sqrt(2 * greater(atoms, 1.0))), modes_(modes) {}

  KOKKOS_FUNCTION const CellModes& modes() const { return modes_; }
  KOKKOS_FUNCTION Index steps() const { return steps_; }
  KOKKOS_FUNCTION bool is_over() const { return has_converged() || has_stalled_; }
  KOKKOS_FUNCTION SearchOutcome outcome() const {
    return {has_converged(), has_stalled_, steps_, largest_force_, cell_residual()};
  }
  /// The slots of the history that have ever been written, and the slot of the present step. That is -1 at the start.
  KOKKOS_FUNCTION int filled() const { return filled_; }
  KOKKOS_FUNCTION int slot() const { return slot_; }
  /// Whether the present step is the first in the sum that MeasureDescent keeps.
  KOKKOS_FUNCTION bool starts_travel() const { return stall_.starts_window(); }

  /// Lets a search that has stalled try again.
  void resume() {
    if (has_stalled_) stall_ = {}, has_stalled_ = false;
  }
  /// Forgets everything but the number of steps.
  void forget() {
    const Index steps = steps_;
    *this = Search(fmax_, cell_length_ * cell_length_ / 2, modes_);
    steps_ = steps;
  }

  /// Chooses the model's step and its slot.
  KOKKOS_FUNCTION void plan() {
    slot_ = model_.free_slot();
    model_.next(planned_);
    bound_ = planned_.force * largest_force_;
    for (int k = 0; k < filled_; ++k)
      bound_ += fabs(planned_.step[k]) * slots_[k].longest_step + fabs(planned_.change[k]) * slots_[k].largest_change;
    for (int m = 0; m < modes_.size(); ++m) {
      double sum = planned_.force * cell_force_[m];
      for (int k = 0; k < filled_; ++k)
        sum += planned_.step[k] * slots_[k].cell_step[m] + planned_.change[k] * slots_[k].cell_change[m];
      slots_[slot_].cell_step[m] = sum;
    }
  }
  KOKKOS_FUNCTION const Combination& planned() const { return planned_; }
  /// A bound on each coordinate's move in the step.
  double longest_move() const { return lesser(bound_, radius_); }
  /// Most steps are surely within the radius, which saves waiting for their length.
  bool is_surely_short() const { return greater(bound_, cell_step_length()) <= radius_; }
  /// The factor that shortens the step to the radius, if a coordinate would move by `longest` in it.
  KOKKOS_FUNCTION double factor_for(double longest) const {
    return lesser(radius_ / greater(longest, cell_step_length()), 1.0);
  }

  /// Counts the step, which has been shortened by the factor, and returns the amounts by which it strains the cell.
  KOKKOS_FUNCTION CellModes::Amounts take(double factor) {
    ++steps_;
    filled_ = greater(filled_, slot_ + 1);
    CellModes::Amounts strains;
    for (int m = 0; m < modes_.size(); ++m) strains[m] = (slots_[slot_].cell_step[m] *= factor) / cell_length_;
    return strains;
  }

  KOKKOS_FUNCTION static bool can_follow(const MeasureDescent::Total& atoms) {
    return atoms.force2.value < double{FLT_MAX};
  }

  /// Takes in the forces after a step, or at the start. A fixed cell needs no virial.
  KOKKOS_FUNCTION void observe(const MeasureDescent::Total& atoms, const Matrix& vectors, const double* virial) {
    const double force_before = largest_force_;
    largest_force_ = sqrt(atoms.force2.value);
    const CellModes::Amounts forces = modes_.forces(vectors, virial);
    for (int m = 0; m < modes_.size(); ++m) {
      if (slot_ >= 0) slots_[slot_].cell_change[m] = cell_force_[m] - forces[m] / cell_length_;
      cell_force_[m] = forces[m] / cell_length_;
    }
    if (slot_ < 0) return;
    Slot& slot = slots_[slot_];
    slot.longest_step = atoms.step.value;
    slot.largest_change = force_before + largest_force_;

    Products products;
    POTENTIA_UNROLL_ALL
    for (int k = 0; k < history_slots; ++k) {
      products.step_force[k] = with_cell(atoms.sums[2 * k], slots_[k].cell_step, cell_force_);
      products.change_force[k] = with_cell(atoms.sums[2 * k + 1], slots_[k].cell_change, cell_force_);
    }
    products.step_change = with_cell(atoms.sums[MeasureDescent::step_change], slot.cell_step, slot.cell_change);
    products.change_change = with_cell(atoms.sums[MeasureDescent::change_change], slot.cell_change, slot.cell_change);
    model_.learn(products);

    // The radius shrinks after a step that went uphill, and widens after any other. An uphill step is not undone, since
    // the model learns from it.
    const double work = products.step_force[slot_] + products.step_change / 2;  // of the mean force
    const double length = greater(slot.longest_step, cell_step_length());
    watch_for_stall(atoms, work, length);
    radius_ = lesser(work < 0 ? 0.5 * length : 1.5 * radius_, lesser(widest_radius, stall_.widest_radius()));
    radius_ = greater(radius_, narrowest_radius);
  }

 private:
  /// No coordinate moves further in one step, in angstrom. That keeps the atoms in the basin that they start in.
  static constexpr double widest_radius = 0.1, narrowest_radius = 1e-9;
  /// To compare a strain with the radius, it is multiplied by this length, in angstrom.
  static constexpr double strain_length = 5;

  /// The cell's part of one step of the history, and bounds on the atoms' coordinates in it.
  struct Slot {
    CellModes::Amounts cell_step, cell_change;
    double longest_step = 0, largest_change = 0;
  };

  KOKKOS_FUNCTION void watch_for_stall(const MeasureDescent::Total& atoms, double work, double length) {
    const CellModes::Amounts& step = slots_[slot_].cell_step;
    if (starts_travel()) cell_travel_ = {};
    cell_travel_.merge(step);
    const StallWatch::Step seen{work,
                                with_cell(atoms.sums[MeasureDescent::force_force], cell_force_, cell_force_),
                                with_cell(atoms.sums[MeasureDescent::step_step], step, step),
                                with_cell(atoms.sums[MeasureDescent::travel_travel], cell_travel_, cell_travel_),
                                greater(largest_force_, cell_residual()),
                                length,
                                model_.compliance()};
    has_stalled_ = stall_.is_seen_after(seen) && !has_converged();
  }

  KOKKOS_FUNCTION double with_cell(double of_atoms, const CellModes::Amounts& a, const CellModes::Amounts& b) const {
    for (int m = 0; m < modes_.size(); ++m) of_atoms += a[m] * b[m];
    return of_atoms;
  }
  KOKKOS_FUNCTION double largest_of(const CellModes::Amounts& amounts) const {
    Largest largest;
    for (int m = 0; m < modes_.size(); ++m) largest.note(amounts[m]);
    return largest.value;
  }
  KOKKOS_FUNCTION double cell_step_length() const {
    return largest_of(slots_[slot_].cell_step) / cell_length_ * strain_length;
  }
  /// The force along a mode, over the root of the number of atoms.
  KOKKOS_FUNCTION double cell_residual() const { return largest_of(cell_force_) * sqrt(2.0); }
  KOKKOS_FUNCTION bool has_converged() const { return largest_force_ <= fmax_ && cell_residual() <= fmax_; }

  double fmax_ = 0;
  /// A mode's coordinate is its strain times this length, which makes it about as stiff as an atom.
  double cell_length_ = 1;
  CellModes modes_;
  Lbfgs model_;
  Slot slots_[history_slots];
  int filled_ = 0, slot_ = -1;
  Combination planned_;
  double bound_ = 0, radius_ = widest_radius, largest_force_ = 0;
  CellModes::Amounts cell_force_, cell_travel_;
  StallWatch stall_;
  bool has_stalled_ = false;
  Index steps_ = 0;
};

}  // namespace potentia::detail::md
