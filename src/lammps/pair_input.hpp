// The part of an EAM style that takes LAMMPS's input: pair_style, pair_coeff and the potential files.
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
  /// "scale", for fix adapt and compute fep.
  void* extract(const char* name, int& dimensions) override;

 protected:
  EamPrecision precision() const { return precision_; }
  const Coefficients& coefficients() const { return *coefficients_; }
  /// Why Potentia's reader has refused a file in use. Only the original then has all coefficients.
  const std::optional<std::string>& refusal() const { return refusal_; }
  /// Counts the commands that may have changed any of these.
  int revision() const { return revision_; }

  double** scale_ = nullptr;

 private:
  void allocate() override;
  std::shared_ptr<const std::string> load_file(const std::string& name);
  detail::io::EamFiles parse_file(const CoeffLine& line, std::optional<EamStyle> style);
  /// Gives nothing if Potentia's reader refuses the file. The original then has the line.
  std::optional<detail::io::EamFiles> parse_or_hand_over(const CoeffLine& line);
  void assign_funcfl(CoeffLine line);
  void assign_all(CoeffLine line);
  void keep_for_original(const CoeffLine& line, EamStyle style);

  EamStyle style_;
  EamPrecision default_precision_, precision_;
  std::optional<Coefficients> coefficients_;
  std::map<std::string, std::shared_ptr<const std::string>> funcfl_texts_;
  std::optional<std::string> refusal_;
  int revision_ = 0;
};

}  // namespace potentia::lammps
