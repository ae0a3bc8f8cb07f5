// What an EAM style's pair_coeff lines have said, and the tables that follow from it. Atom types count from 1.
#pragma once

#include <potentia/io/eam_files.hpp>

#include <map>

namespace potentia::lammps {

/// [i][j]: whether the pair style acts between two atom types. In a hybrid style it may not.
using TypePairs = std::vector<std::vector<bool>>;

/// A row of Zbl::pairs in a form that can be compared.
std::vector<double> numbers_of(const std::vector<ZblPair>& row);

struct TypeTables {
  EamPotential potential;
  /// [type]: an index into the potential's elements, or negative for a type that takes no part.
  std::vector<int> element;

  /// The same as names, for Eam.
  std::vector<std::string> element_names() const;
};

class Coefficients {
 public:
  explicit Coefficients(int types) : element_(types + 1, -1) {}

  /// pair_style eam takes one funcfl file for each type. A file is read only once.
  bool has_funcfl(const std::string& path) const { return funcfl_of_path_.count(path) > 0; }
  void add_funcfl(const std::string& path, const detail::io::Funcfl& file);
  void assign_funcfl(int type, const std::string& path);

  /// The other styles take one file, and an element or NULL for each type. This replaces all that was said before.
  void assign_all(EamPotential potential, const std::vector<std::string>& names);

  int types() const { return static_cast<int>(element_.size()) - 1; }
  bool has_element(int type) const { return element_[type] >= 0; }
  double mass(int type) const;
  double cutoff() const;

  /// The pairs of `zbl` go by atom type.
  TypeTables tables(const TypePairs& acts, const Zbl& zbl) const;

 private:
  std::vector<int> element_;  // [type]: an index into the funcfl files if there are any, and else into the alloy
  std::vector<detail::io::Funcfl> funcfls_;
  std::map<std::string, int> funcfl_of_path_;
  EamPotential alloy_;
};

}  // namespace potentia::lammps
