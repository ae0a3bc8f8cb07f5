// The half of a pair style that takes LAMMPS's input: pair_style, pair_coeff, and what the other commands need of it.
#pragma once

#include <lammps/coefficients.hpp>

#include <pair.h>

#include <memory>

namespace potentia::lammps {

class PairInput : public LAMMPS_NS::Pair {
 public:
  PairInput(LAMMPS_NS::LAMMPS* lammps, EamStyle style, EamPrecision precision);
  ~PairInput() override;

  void settings(int count, char** words) override;
  void coeff(int count, char** words) override;
  void init_style() override;
  double init_one(int i, int j) override;
  /// "scale", for fix adapt and compute fep.
  void* extract(const char* name, int& dimensions) override;

 protected:
  /// Asks LAMMPS for its neighbour list.
  virtual void request_list() = 0;
  /// Whether a compute of this style needs the pair style to ask for LAMMPS's list.
  virtual bool compute_needs_list(const std::string& style) const;

  bool uses_lammps_list() const { return uses_lammps_list_; }
  EamPrecision precision() const { return precision_; }
  /// A new object whenever the input has changed the tables or the precision.
  const std::shared_ptr<const TypeTables>& tables();
  /// The factor on all forces and energies. Throws if it differs between pairs of types.
  double common_scale() const;

  /// These two raise a LAMMPS error: for a cause that all ranks have found, and for one that only this rank may know.
  [[noreturn]] void stop_all(const std::string& cause) const;
  [[noreturn]] void stop_one(const std::string& cause) const;
  void warn(const std::string& message) const;

 private:
  void allocate();
  detail::io::EamFiles read_file(const std::string& name, std::optional<EamStyle> style);
  void assign_funcfl(char** words);
  void assign_all(char** words);
  bool input_needs_lammps_list();

  EamStyle style_;
  EamPrecision default_precision_, precision_;
  std::optional<Coefficients> coefficients_;
  TypePairs acts_, acts_in_tables_;
  std::shared_ptr<const TypeTables> tables_;
  double** scale_ = nullptr;
  bool uses_lammps_list_ = false;
  std::string logged_summary_;
};

}  // namespace potentia::lammps
