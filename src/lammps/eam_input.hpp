// The part of an EAM style that takes its pair_coeff lines, and makes a run's tables from them.
#pragma once

#include <lammps/eam_coefficients.hpp>
#include <lammps/pair_plan.hpp>

namespace potentia::lammps {

/// LAMMPS's name for the style.
const std::string& name_of(EamStyle style);

class EamInput : public virtual PairPlan {
 public:
  std::optional<Obstacle> obstacle() const override;

  /// Whether the coming run's passes can add a ZBL term of that reach.
  bool can_add_zbl(double outer) const;
  /// Its pairs go by atom type, and may be filled in until the first step. Null is for none.
  void add_zbl(const Zbl* by_type) { zbl_ = by_type; }

 protected:
  explicit EamInput(EamStyle style);

  double cutoff() const override { return coefficients_->cutoff(); }
  bool takes_half_list() const override { return true; }
  void plan_run() override;
  bool run_changes_field() override;

  const TypeTables& tables();
  bool lends_to_sgcmc() const { return lends_to_sgcmc_; }

  void allocate() override;
  void take_line(CoeffLine line) override;

 private:
  detail::io::EamFiles parse_file(const CoeffLine& line, std::optional<EamStyle> style);
  void assign_funcfl(CoeffLine line);
  void assign_all(CoeffLine line);
  void keep_for_original(const CoeffLine& line, EamStyle style);

  EamStyle style_;
  std::optional<Coefficients> coefficients_;
  std::map<std::string, std::shared_ptr<const std::string>> funcfl_texts_;
  const Zbl* zbl_ = nullptr;
  bool lends_to_sgcmc_ = false;

  std::optional<TypeTables> tables_;
  Zbl zbl_in_tables_;
  int revision_in_tables_ = -1;
};

}  // namespace potentia::lammps
