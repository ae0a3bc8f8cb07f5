// The force fields that a caller has written. They share one full list, which is apart from the potential's.
#pragma once

#include <potentia/force_field.hpp>
#include <potentia/forces/results.hpp>
#include <potentia/md/atoms.hpp>
#include <potentia/neighbors.hpp>

namespace potentia::detail {

/// The step and the time that the fields are told.
struct Moment {
  Index step = 0;
  double time = 0;
};

template <class Exec>
class CallerForces {
 public:
  using Field = potentia::ForceField<Exec>;

  /// `type_of_kind` is empty if the kinds are the types.
  CallerForces(std::vector<int> type_of_kind, double skin) : host_type_of_kind_(std::move(type_of_kind)), skin_(skin) {}

  std::vector<Field*> fields;

  bool conserves_momentum() const;
  /// The longest cutoff, as of the last evaluation.
  double reach() const { return reach_; }
  Index builds() const { return builds_; }

  /// Adds the fields' forces to the atoms'.
  void add_forces(const Exec& exec, md::AtomArrays<Exec>& atoms, const Cell& cell, Moment now, bool only_forces);
  /// Of the last evaluation, which gave more than forces. Throws for a result that is not finite. Waits.
  ForceTotals sum_totals(const Exec& exec, const md::AtomArrays<Exec>& atoms);
  void add_per_atom(const Exec& exec, Span<double> energies, Span<double> virials) const;

  /// Evaluates again at the same positions, and puts the new forces in the place of those that the atoms last got.
  /// Returns whether the forces or the totals changed by more than rounding. If it throws, nothing has changed. Waits.
  bool renew_forces(const Exec& exec, md::AtomArrays<Exec>& atoms, const Cell& cell, Moment now);
  /// As sum_totals() or renew_forces() last found them.
  const ForceTotals& totals() const { return totals_; }

 private:
  void keep_potential_forces(const Exec& exec, const md::AtomArrays<Exec>& atoms);
  /// Leaves the forces in `forces_`.
  void compute(const Exec& exec, const md::AtomArrays<Exec>& atoms, const Cell& cell, Moment now, bool only_forces);
  WalkedList current_list(const Exec& exec, const md::AtomArrays<Exec>& atoms, const Cell& cell);
  const int* types_of(const Exec& exec, const md::AtomArrays<Exec>& atoms);
  /// Sets the totals, and returns whether `forces_` differ from those that the atoms last got.
  bool tally(const Exec& exec, const md::AtomArrays<Exec>& atoms);

  std::vector<int> host_type_of_kind_;
  double skin_, reach_ = 0;
  Index builds_ = 0;
  ForceTotals totals_;
  std::optional<NeighborList<Exec>> list_;
  Buffer<Exec, Packet<double, 4>> sites_{"potentia::md::caller_sites"};
  Buffer<Exec, int> type_of_kind_{"potentia::md::type_of_kind"}, types_{"potentia::md::caller_types"};
  /// From the last evaluation of the totals. Subtracting a field's large force from the sum would not give them back.
  Buffer<Exec, double> potential_forces_{"potentia::md::potential_forces"};
  Buffer<Exec, double> forces_{"potentia::md::caller_forces"};
  Buffer<Exec, double> energies_{"potentia::md::caller_energies"}, virials_{"potentia::md::caller_virials"};
};

}  // namespace potentia::detail
