// The part of a style that plans a run: who does its steps, and on which neighbour list.
//
// Two kinds of class derive from PairPlan: one for each potential's input, such as EamInput, and one for each kind of
// LAMMPS's arrays, such as PlainPair. A style derives from one of each.
#pragma once

#include <lammps/pair_input.hpp>

namespace potentia::lammps {

class PairPlan : public PairInput {
 public:
  using PairInput::PairInput;

  void init_style() override;
  double init_one(int i, int j) override;
  std::optional<Obstacle> obstacle() const override;

  bool uses_lammps_list() const { return uses_lammps_list_; }
  /// How far from a rank's atoms the coming run needs ghosts, or 0 if LAMMPS's own choice will do. It is for after
  /// LAMMPS's init().
  virtual double ghost_reach() = 0;

 protected:
  /// What LAMMPS is told. Potentia's own list may reach further.
  virtual double cutoff() const = 0;
  virtual bool takes_half_list() const = 0;
  virtual bool reaches_past_cutoff() const { return false; }
  /// Ends init_style(), for what else a potential must plan.
  virtual void plan_run() {}
  /// Whether the coming run needs another force field than the last, although no pair_coeff line came between them.
  virtual bool run_changes_field();
  /// Why the original has to do the present step, or null. A run with such steps needs the spare lists.
  virtual const char* step_obstacle() const;
  /// Asks LAMMPS for its neighbour list.
  virtual void request_list() = 0;
  /// The styles of the computes for which the pair style must ask for LAMMPS's list.
  virtual std::string_view computes_needing_list() const { return ""; }

  /// A new number whenever the input has changed the force field.
  int field_revision();
  /// [i][j]: whether the style acts between two atom types. In a hybrid style it may not.
  const std::vector<std::vector<bool>>& acts() const { return acts_; }
  bool needs_list() const;
  bool may_be_scaled() const;
  /// The factor on all forces and energies, unless it differs between pairs of types.
  std::optional<double> common_scale() const;
  /// Whether the original does the present step, or did the last.
  bool is_originals_turn() const { return hands_over_run() || step_obstacle() != nullptr; }
  void run_original(int eflag, int vflag);

 private:
  std::vector<std::vector<bool>> acts_, acts_in_field_;
  bool is_new_run_ = true, uses_lammps_list_ = false;
};

}  // namespace potentia::lammps
