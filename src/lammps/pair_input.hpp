// The part of a style that takes what all potentials have in LAMMPS's input: the precision, the scale and the files.
#pragma once

#include <lammps/stand_in.hpp>
#include <potentia/forces/results.hpp>
#include <potentia/io/text.hpp>

#include <functional>

namespace potentia::lammps {

class PairInput : public StandIn {
 public:
  PairInput(LAMMPS* lammps, const std::string& original_name, ForcePrecision precision);
  ~PairInput() override;

  void settings(int count, char** words) override;
  void coeff(int count, char** words) override;
  /// "scale", for fix adapt and compute fep.
  void* extract(const char* name, int& dimensions) override;

 protected:
  void allocate() override;
  /// Takes the arguments of a pair_coeff command. All ranks must throw the same Error, or none.
  virtual void take_line(CoeffLine line) = 0;

  /// The text for CoeffLine::files.
  std::shared_ptr<const std::string> load_file(const std::string& name);
  /// Gives all ranks the file that one of a line's words names.
  detail::io::TextFile shared_file(const CoeffLine& line, std::size_t word);
  /// Returns whether `parse` has taken the line's files. If it refuses them, the original gets the line.
  bool parse_or_hand_over(const CoeffLine& line, const std::function<void()>& parse);
  void show_warnings(const detail::io::Warnings& warnings) const;
  /// For a line that names an element or NULL for each type. The masses are null for NULL types.
  void take_types(const std::vector<std::optional<double>>& masses, bool keeps_masses = false);
  void reset_scale();

  ForcePrecision precision() const { return precision_; }

  double** scale_ = nullptr;
  /// Why Potentia's reader has refused a file in use. Only the original then has all coefficients.
  std::optional<std::string> refusal_;
  /// Counts the commands that may have changed the potential or the precision.
  int revision_ = 0;

 private:
  ForcePrecision default_precision_, precision_;
};

}  // namespace potentia::lammps
