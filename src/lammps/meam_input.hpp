// The part of the MEAM style that takes its pair_coeff line, and knows which runs must be left to LAMMPS.
#pragma once

#include <lammps/pair_plan.hpp>
#include <potentia/meam/potential.hpp>

namespace potentia::lammps {

class MeamInput : public virtual PairPlan {
 public:
  double init_one(int i, int j) override;
  std::optional<Obstacle> obstacle() const override;

 protected:
  MeamInput();

  void take_line(CoeffLine line) override;
  double cutoff() const override { return potential_.cutoff; }
  bool takes_half_list() const override { return false; }
  bool reaches_past_cutoff() const override { return true; }
  void plan_run() override;
  const char* step_obstacle() const override;

  const MeamPotential& potential() const { return potential_; }
  /// Types count from 1, and a NULL type has an empty name.
  const std::vector<std::string>& element_of_type() const { return element_of_type_; }

 private:
  std::size_t find_parameter_file(const Words& words) const;
  bool has_element(int type) const { return !element_of_type_[type].empty(); }
  bool excludes_some_pairs() const;
  bool may_have_bonds() const;

  MeamPotential potential_;
  std::vector<std::string> element_of_type_;
  int pairs_awaited_ = 0;  // from a hybrid style's calls of init_one()
};

}  // namespace potentia::lammps
