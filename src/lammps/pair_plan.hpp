// The part of an EAM style that plans a run: who does its steps, on which neighbour list, and with which tables.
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
  /// Whether the coming run's passes can add a ZBL term of that reach.
  bool can_add_zbl(double outer) const;
  /// Its pairs go by atom type, and may be filled in until the first step. Null is for none.
  void add_zbl(const Zbl* by_type) { zbl_ = by_type; }

 protected:
  /// Asks LAMMPS for its neighbour list.
  virtual void request_list() = 0;
  /// The styles of the computes for which the pair style must ask for LAMMPS's list.
  virtual std::string_view computes_needing_list() const;

  /// A new object whenever the input has changed the tables or the precision.
  const std::shared_ptr<const TypeTables>& tables();
  /// The factor on all forces and energies, unless it differs between pairs of types.
  std::optional<double> common_scale() const;
  /// Whether the original does the present step, or did the last.
  bool is_originals_turn() const { return hands_over_run() || !common_scale(); }
  bool has_spare_list() const { return has_spare_list_; }
  bool lends_to_sgcmc() const { return lends_to_sgcmc_; }
  void run_original(int eflag, int vflag);

 private:
  bool needs_list() const;
  bool may_be_scaled() const;

  TypePairs acts_;
  const Zbl* zbl_ = nullptr;
  bool is_new_run_ = true, uses_lammps_list_ = false, has_spare_list_ = false, lends_to_sgcmc_ = false;

  std::shared_ptr<const TypeTables> tables_;
  TypePairs acts_in_tables_;
  Zbl zbl_in_tables_;
  int revision_in_tables_ = -1;
};

/// Potentia's EAM and ADP styles: the pair style, or sub-styles of a hybrid one.
std::vector<PairPlan*> eam_styles(LAMMPS* lammps);

}  // namespace potentia::lammps
