// Potential files that have been read once, and give a potential for any choice of elements.
#pragma once

#include <potentia/io/text.hpp>

namespace potentia::detail::io {

/// The energy unit of LAMMPS's `units real`, rounded as it is there.
inline constexpr double kcal_per_mol_per_ev = 23.060549;

struct EamGrids {
  std::int64_t rho_points, r_points;
  double drho, dr, cutoff;
  double rho_max() const { return static_cast<double>(rho_points - 1) * drho; }
  double r_max() const { return static_cast<double>(r_points - 1) * dr; }
};

/// One element's file, before it is mixed with others.
struct Funcfl {
  std::string name;
  double mass = 0;
  EamGrids grids{};
  std::vector<double> embedding, charge, density;
};

/// Resamples the files on a common grid, and forms the pair tables from their charges.
EamPotential mix(const std::vector<Funcfl>& files);
/// The same for those of the files whose elements are in use, or for all if there are none.
EamPotential mix(const std::vector<Funcfl>& files, const std::vector<std::string>& in_use);

/// The two halves of read_eam().
class EamFiles {
 public:
  using Opener = std::function<TextFile(const std::string& path)>;

  /// A file that states its units is converted to those of which `units_per_ev` make an eV. Others stay as they are.
  EamFiles(
      const std::vector<std::string>& paths, std::optional<EamStyle> style,
      const Opener& open = [](const std::string& path) { return TextFile(path); }, double units_per_ev = 1);

  EamStyle style() const { return style_; }
  const Warnings& warnings() const { return warnings_; }
  /// Empty, or why a style that was found from the contents may be wrong.
  const std::string& style_doubt() const { return style_doubt_; }
  const std::vector<Funcfl>& funcfls() const { return funcfls_; }
  std::vector<std::string> element_names() const;
  EamPotential potential(const std::vector<std::string>& in_use = {}) const;

 private:
  void read(TextFile& file, double units_per_ev);
  /// Refuses values after the last table if they show another style, and otherwise warns of them.
  void judge_surplus(TextFile& file, bool style_is_given);

  EamStyle style_ = EamStyle::funcfl;
  EamPotential alloy_;
  std::vector<Funcfl> funcfls_;
  Warnings warnings_;
  std::string style_doubt_;
};

}  // namespace potentia::detail::io
