// The half of an EAM style that takes LAMMPS's input: pair_style, pair_coeff, and what the other commands need of it.
#pragma once

#include <lammps/coefficients.hpp>
#include <lammps/stand_in.hpp>

namespace potentia::lammps {

class PairInput : public StandIn {
 public:
  PairInput(LAMMPS* lammps, EamStyle style, EamPrecision precision);
  ~PairInput() override;

  void settings(int count, char** words) override;
  void coeff(int count, char** words) override;
  void init_style() override;
  double init_one(int i, int j) override;
  /// "scale", for fix adapt and compute fep.
  void* extract(const char* name, int& dimensions) override;
  std::optional<Obstacle> obstacle() const override;

  bool uses_lammps_list() const { return uses_lammps_list_; }
  /// Whether the coming run's passes can add a ZBL term of that reach.
  bool can_add_zbl(double outer) const;
  /// Its pairs go by atom type, and may be filled in until the first step. Null is for none.
  void add_zbl(const Zbl* by_type) { zbl_ = by_type, has_stale_tables_ = true; }

 protected:
  /// Asks LAMMPS for its neighbour list.
  virtual void request_list() = 0;
  /// The styles of the computes for which the pair style must ask for LAMMPS's list.
  virtual std::string_view computes_needing_list() const;

  EamPrecision precision() const { return precision_; }
  /// A new object whenever the input has changed the tables or the precision.
  const std::shared_ptr<const TypeTables>& tables();
  /// The factor on all forces and energies, unless it differs between pairs of types.
  std::optional<double> common_scale() const;
  /// Whether the original does the present step, or else did the last.
  bool is_originals_turn() const { return hands_over_run() || !common_scale(); }
  bool refuses_file() const { return refusal_.has_value(); }
  bool has_spare_list() const { return has_spare_list_; }
  bool lends_to_sgcmc() const { return lends_to_sgcmc_; }
  void run_original(int eflag, int vflag);

 private:
  void allocate() override;
  std::shared_ptr<const std::string> load_file(const std::string& name);
  detail::io::EamFiles parse_file(const CoeffLine& line, std::optional<EamStyle> style);
  /// Gives nothing if Potentia's reader refuses the file. The original then has the line.
  std::optional<detail::io::EamFiles> parse_or_hand_over(const CoeffLine& line);
  void assign_funcfl(CoeffLine line);
  void assign_all(CoeffLine line);
  void keep_for_original(const CoeffLine& line, EamStyle style);
  bool needs_list() const;
  bool may_be_scaled() const;

  EamStyle style_;
  EamPrecision default_precision_, precision_;
  std::optional<Coefficients> coefficients_;
  std::map<std::string, std::shared_ptr<const std::string>> funcfl_texts_;
  std::optional<std::string> refusal_;  // of a file in use, by Potentia's reader
  TypePairs acts_, acts_in_tables_;
  const Zbl* zbl_ = nullptr;
  Zbl zbl_in_tables_;
  std::shared_ptr<const TypeTables> tables_;
  double** scale_ = nullptr;
  bool has_stale_tables_ = true, uses_lammps_list_ = false, has_spare_list_ = false, lends_to_sgcmc_ = false;
};

/// Potentia's EAM and ADP styles: the pair style, or sub-styles of a hybrid one.
std::vector<PairInput*> eam_styles(LAMMPS* lammps);

}  // namespace potentia::lammps
